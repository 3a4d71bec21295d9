//! What the generator makes of protocols.

use avrolet::heapless::{String, Vec};
use avrolet::record::{Array, Map, TimestampMillis};
use avrolet::rpc::{Call, CallError, Fault, Stream};
use avrolet_build::{Builder, Generated, Source};
use rpc_tests::awkward::{self, CallDispatchError, CallDispatchType};
use rpc_tests::elsewhere;

use crate::line::{client, join, server};

fn generate(messages: &str) -> Result<Generated, std::string::String> {
    let text = format!(
        r#"{{"protocol": "P", "doc": "d", "types": [
        {{"type": "record", "name": "List", "fields": [{{"name": "next", "type": ["null", "List"]}}]}}],
        "messages": {{{messages}}}}}"#
    );
    Builder::new().generate_from(&[Source::new("p.avpr", text)]).map_err(|it| it.to_string())
}

#[test]
fn the_text_has_no_docs_or_unused_types_and_the_hash_is_its_md5() {
    let protocol =
        &generate(r#""m": {"doc": "d", "request": [], "response": "int"}"#).unwrap().protocols[0];
    assert_eq!(
        protocol.text,
        r#"{"protocol":"P","types":[],"messages":{"m":{"request":[],"response":"int"}}}"#
    );
    assert_eq!(u128::from_be_bytes(protocol.hash), 0xf0b49b360cbc905d429064d4f27f0b17);
}

#[test]
fn messages_that_cannot_be_typed_are_reported_with_their_place() {
    let recursive = generate(r#""m": {"request": [], "response": "List"}"#).unwrap();
    let warning = "p.avpr:3:27: the message P.m has a recursive type, and so no generated method";
    assert_eq!(recursive.warnings, [warning]);
    let error = generate(r#""m": {"request": [], "response": "int", "errors": ["List"]}"#);
    assert!(
        error
            .unwrap_err()
            .ends_with("has record List among its errors: declare it as an \"error\"")
    );
    let error = generate(r#""": {"request": [], "response": "int"}"#);
    assert!(error.unwrap_err().ends_with("the empty name is the ping"));
}

struct Awkward;

impl awkward::CallServer for Awkward {
    fn dispatch_2<'a>(
        &'a mut self,
        _: &mut Call<'_>,
        _: awkward::Fault,
        out: Option<i32>,
        _: awkward::Ok,
        kind: CallDispatchType<'a>,
        reply: Array<'a, u8, avrolet::record::codec::Long>,
    ) -> Result<Map<'a, &'a str, &'a str>, Fault<CallDispatchError<'a>>> {
        assert!(reply.iter().eq([200]));
        match (out, kind) {
            (None, CallDispatchType::String(at)) => {
                Err(CallDispatchError::Error2(elsewhere::Error { at }))?
            }
            _ => Ok(Map::new(&[("k", "v")])),
        }
    }

    fn r#match(&mut self, _: &mut Call<'_>, input: String<4>) -> Result<Vec<i32, 2>, Fault> {
        Ok([input.len() as i32].into())
    }

    fn a_b_c(
        &mut self,
        _: &mut Call<'_>,
    ) -> Result<awkward::CallABCResponse, Fault<elsewhere::Error<'_>>> {
        Ok(awkward::CallABCResponse::Int(4))
    }

    fn clone(&mut self, _: &mut Call<'_>) -> Result<TimestampMillis, Fault> {
        Ok(TimestampMillis(5))
    }
}

#[test]
fn names_that_clash_with_rust_or_with_ours_still_work() {
    let protocol = awkward::Call::PROTOCOL;
    let (client, server) =
        (client(protocol, Stream::stateful()), server(protocol, Stream::stateful()));
    let dispatch = |_: &mut _, call: Call<'_>| awkward::CallServer::dispatch(&mut Awkward, call);
    let mut calls = awkward::CallClient2(join(client, server, dispatch));
    let (fault, ok, kind) = (Default::default(), awkward::Ok::A, CallDispatchType::String("here"));
    let error = CallDispatchError::Error2(elsewhere::Error { at: "here" });
    assert_eq!(
        calls.dispatch_2(fault, None, ok, kind, Array::new(&[200])),
        Err(CallError::Declared(error))
    );
    assert_eq!(
        calls.dispatch_2(fault, Some(1), ok, kind, Array::new(&[200])).unwrap().get("k"),
        Some("v")
    );
    assert_eq!(calls.r#match("abc".try_into().unwrap()), Ok([3].into()));
    assert_eq!(calls.a_b_c(), Ok(awkward::CallABCResponse::Int(4)));
    assert_eq!(calls.clone(), Ok(TimestampMillis(5)));
}
