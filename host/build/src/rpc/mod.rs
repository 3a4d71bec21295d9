//! Protocols: a typed client and a server trait for each, blocking and async.

mod client;
mod emit;
mod lower;
mod server;
mod text;

use avrolet::schema::SchemaBuf;

use crate::model::{Field, Type};

/// A protocol, as the items and types that stand for it.
pub struct Service<'s> {
    pub info: ProtocolInfo,
    table: SchemaBuf,
    one_way: Vec<&'s str>,
    /// The first of its items, which follow the order of [`Role::ALL`].
    first_item: usize,
    methods: Vec<Method<'s>>,
}

/// A protocol as generated code presents it to its peers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProtocolInfo {
    /// Its full name.
    pub name: String,
    /// Its JSON, without docs and unused types.
    pub text: String,
    /// The MD5 of the text.
    pub hash: [u8; 16],
}

/// One of the items of a protocol.
#[derive(Clone, Copy)]
pub enum Role {
    Definition,
    Client(Mode),
    Server(Mode),
}

#[derive(Clone, Copy)]
pub enum Mode {
    Blocking,
    Async,
}

impl Role {
    const ALL: [Self; 5] = [
        Self::Definition,
        Self::Client(Mode::Blocking),
        Self::Client(Mode::Async),
        Self::Server(Mode::Blocking),
        Self::Server(Mode::Async),
    ];

    fn suffix(self) -> &'static str {
        match self {
            Self::Definition => "",
            Self::Client(Mode::Blocking) => "Client",
            Self::Client(Mode::Async) => "AsyncClient",
            Self::Server(Mode::Blocking) => "Server",
            Self::Server(Mode::Async) => "AsyncServer",
        }
    }
}

impl Mode {
    /// What goes before `fn`, and after a call.
    fn keywords(self) -> (&'static str, &'static str) {
        match self {
            Self::Blocking => ("", ""),
            Self::Async => ("async ", ".await"),
        }
    }
}

struct Method<'s> {
    name: &'s str,
    ident: String,
    doc: Option<String>,
    one_way: bool,
    parameters: Vec<Field<'s>>,
    response: Type,
    /// The one declared error, or a union of several.
    errors: Option<Type>,
}
