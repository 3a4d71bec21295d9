//! A protocol's definition, and what its clients and servers share.

use super::{Method, Role, Service};
use crate::emit::Module;
use crate::emit::code::{self, Code};
use crate::facts::Facts;
use crate::model::{Body, Item, Type};

impl Module<'_> {
    pub fn protocol_item(&self, item: &Item<'_>, service: usize, role: Role) -> Code {
        let service = &self.model.services[service];
        match role {
            Role::Definition => self.definition(item, service),
            Role::Client(mode) => self.client(item, service, mode),
            Role::Server(mode) => self.server(item, service, mode),
        }
    }

    fn definition(&self, item: &Item<'_>, service: &Service<'_>) -> Code {
        let (name, definition) = (&item.ident, self.rpc("Definition"));
        let (rows, pool, node) = service.table.schema().parts();
        let one_way: Vec<_> = service.one_way.iter().map(|name| code::string(name)).collect();
        let doc = item.doc.clone().filter(|doc| !doc.trim().is_empty());
        let mut code = Code::default();
        code.doc(&doc.unwrap_or_else(|| format!("The Avro protocol {}.", service.info.name)));
        code.add(format!(
            "pub enum {name} {{}}

            impl {name} {{
            /// What a client or a server of this protocol is made from.
            pub const PROTOCOL: {definition}<'static> = {definition} {{
                text: {text},
                hash: {hash},
                one_way: &[{one_way}],
                table: {protocol}::from_table({schema}::from_parts(Self::ROWS, {pool}, {node})),
            }};

            const ROWS: &'static [[u8; 8]] = &[",
            text = code::string(&service.info.text),
            hash = code::bytes(&service.info.hash),
            one_way = one_way.join(", "),
            protocol = self.import("schema::Protocol"),
            schema = self.import("Schema"),
            pool = code::bytes(pool),
        ));
        code.add_all(rows.iter().map(|row| format!("{row:?},"))).add("];\n}");
        code
    }

    pub(super) fn rpc(&self, name: &str) -> String {
        self.import(&format!("rpc::{name}"))
    }

    /// The docs of a method, with those of its parameters.
    pub(super) fn method_doc(&self, method: &Method<'_>) -> Code {
        let mut code = Code::default();
        let doc = method.doc.clone().filter(|doc| !doc.trim().is_empty());
        code.doc(&doc.unwrap_or_else(|| format!("The message {}.", method.name)));
        for parameter in &method.parameters {
            if let Some(doc) = &parameter.doc {
                code.add("///").doc(&format!("{}: {doc}", parameter.name));
            }
        }
        code.add_all(method.one_way.then(|| "///\n/// It is one-way.".to_owned()));
        code
    }

    /// `, name: Type` for each parameter. What borrows has the lifetime `'a`.
    pub(super) fn parameter_list(&self, method: &Method<'_>) -> String {
        method.parameters.iter().map(|it| format!(", {}: {}", it.ident, self.ty(&it.ty))).collect()
    }

    pub(super) fn borrows(&self, ty: &Type) -> bool {
        Facts::of(ty, "", self.items).borrows
    }

    /// For each declared error, its branch and what wraps it in the method's type of errors.
    pub(super) fn error_branches(&self, method: &Method<'_>) -> Vec<(usize, String)> {
        let Some(Type::Item(index)) = method.errors else { return Vec::new() };
        let item = &self.items[index];
        let Body::Union(branches) = &item.body else { return vec![(1, String::new())] };
        (1..).zip(branches.iter().map(|it| format!("{}::{}", item.ident, it.ident))).collect()
    }
}
