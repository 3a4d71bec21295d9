//! One call of the RPC demo's protocol, from the first byte of the request to the last of the
//! response, with the copies of a port in memory.
//!
//! The client has the server's version (`same`), the same with another hash as Java has (`alike`),
//! or one whose request must be rewritten (`evolved`). `rpc.handshake` is the request that brings
//! its text. `rpc.state` is the size of a server without its buffers.
//!
//! show m4-3 rpc.serve
//! show m4-3 rpc.serve.stack
//! show m4-3 rpc.call
//! show m4-3 rpc.handshake
//! show m4-3 rpc.handshake.stack
//! show m4-3 rpc.state
#![no_std]
#![no_main]

#[path = "../rpc_parts.rs"]
mod rpc_parts;

use avrolet::heapless::{String, Vec};
use avrolet::rpc::{
    AnyVersion, Client, Connection, Definition, Frames, Framing, Io, Served, Server, Stream,
};
use bench::{measure, report};
use rpc_parts::demo::DeviceClient;
use rpc_parts::{Device, DeviceServer, Port, Sensor};

const CALLS: usize = 32;
type Bytes = Vec<u8, 4096>;

bench::case!(|| {
    let (before, after) = Device::PROTOCOL.text.split_once(r#"{"name":"hz""#).unwrap();
    let mut text = String::<1024>::new();
    for part in [before, r#"{"name":"slowly","type":"boolean"},{"name":"hz""#, after] {
        text.push_str(part).unwrap();
    }
    let alike = Definition { hash: &[1; 16], ..Device::PROTOCOL };
    let evolved = Definition { text: &text, ..alike };
    case("same-stream", Stream::stateful, Device::PROTOCOL, &[100]);
    case("alike-stream", Stream::stateful, alike, &[100]);
    case("evolved-stream", Stream::stateful, evolved, &[1, 100]);
    case("same-frames", Frames::new, Device::PROTOCOL, &[100]);
    case("evolved-frames", Frames::new, evolved, &[1, 100]);
});

/// Records a conversation, and then plays its requests to a new server and its responses to a new
/// client.
fn case<F: Framing>(name: &str, framing: fn() -> F, protocol: Definition<'_>, parameters: &[u8]) {
    let (mut requests, mut responses) = (Bytes::new(), Bytes::new());
    let [a, b, c, d, e, f] = &mut [[0; 1024]; 6];
    let mut sensor = Sensor::default();
    let mut server = Server::new(Device::PROTOCOL, framing(), AnyVersion::new(a), b, c);
    let mut client = Client::new(protocol, framing(), AnyVersion::new(d), e, f);
    let (mut served, mut read, mut output) = (0, 0, [0; 4096]);
    for _ in 0..=CALLS {
        client.start("setRate", &parameters).unwrap();
        while let Some(io) = client.step() {
            let count = match io {
                Io::Write(bytes) => {
                    requests.extend_from_slice(bytes).map(|()| bytes.len()).unwrap()
                }
                Io::Read(room) => embedded_io::Read::read(&mut &responses[read..], room)
                    .inspect(|count| read += count)
                    .unwrap(),
                Io::Flush => {
                    let mut port = Port { input: &requests[served..], output: &mut output };
                    let _ = server.serve(&mut port, |call| sensor.dispatch(call));
                    let unused = port.output.len();
                    responses.extend_from_slice(&output[..output.len() - unused]).unwrap();
                    served = requests.len();
                    0
                }
            };
            client.advance(count);
        }
    }

    let mut server = Server::new(Device::PROTOCOL, framing(), AnyVersion::new(a), b, c);
    let mut port = Port { input: &requests, output: &mut output };
    let mut serve = || server.serve(&mut port, |call| sensor.dispatch(call));
    if protocol.hash == Device::PROTOCOL.hash {
        assert_eq!(serve(), Ok(Served::Call));
    } else {
        assert_eq!(serve(), Ok(Served::Handshake));
        let cost = measure(1, |_| assert!(serve() == Ok(Served::Call)));
        report("rpc.handshake", name, cost.instructions);
        report("rpc.handshake.stack", name, cost.stack as f32);
    }
    let cost = measure(CALLS, |_| assert!(serve() == Ok(Served::Call)));
    report("rpc.serve", name, cost.instructions);
    report("rpc.serve.stack", name, cost.stack as f32);
    report("rpc.state", name, size_of_val(&server) as f32);

    let client = Client::new(protocol, framing(), AnyVersion::new(d), e, f);
    let mut device =
        DeviceClient(Connection::new(client, Port { input: &responses, output: &mut output }));
    assert_eq!(device.set_rate(50), Ok(0));
    let cost = measure(CALLS, |_| assert!(device.set_rate(50) == Ok(50)));
    report("rpc.call", name, cost.instructions);
}
