//! A schema as a tree that is easy to make up and to change.

use avrolet::schema::SchemaBuf;
use fastrand::Rng;
use serde_json::{Value as Json, json};

/// A random schema.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) root: Type,
    pub(super) named: Vec<Named>,
    /// Makes each new name unique.
    serial: usize,
    allow_recursion: bool,
    /// The records that may contain themselves.
    recursive: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Primitive(&'static str),
    /// A base type, and the attributes of its logical type.
    Logical(&'static str, Json),
    /// An index into `Model::named`.
    Named(usize),
    Array(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
}

#[derive(Clone, Debug)]
pub(super) struct Named {
    pub name: String,
    pub aliases: Vec<String>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub(super) enum Body {
    /// A record whose fields are still being made.
    Open,
    Record(Vec<Field>),
    Enum {
        symbols: Vec<String>,
        default: Option<String>,
    },
    Fixed {
        size: usize,
        logical: Json,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub of: Type,
    pub has_default: bool,
    pub order: &'static str,
}

pub(super) const PRIMITIVES: [&str; 8] =
    ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];

impl Model {
    /// Any schema, mostly a record. Some are recursive.
    pub fn random(rng: &mut Rng) -> Self {
        let mut model = Self::empty(true);
        model.root = if rng.u8(..5) == 0 { model.any_type(rng, 3) } else { model.record(rng, 3) };
        model
    }

    /// A record that does not contain itself. Its names are in the namespaces `ns` and `ns.inner`.
    pub fn random_record(rng: &mut Rng) -> Self {
        let mut model = Self::empty(false);
        model.root = model.record(rng, 3);
        model
    }

    /// The schema as JSON.
    pub fn text(&self) -> String {
        self.json(&self.root, &mut vec![false; self.named.len()]).to_string()
    }

    /// The schema as JSON, without its fields' defaults.
    ///
    /// Java needs a writer's schema in this form: it checks the defaults again after it has applied
    /// the reader's aliases, and then refuses sound ones.
    pub fn text_without_defaults(&self) -> String {
        let mut plain = self.clone();
        for named in &mut plain.named {
            if let Body::Record(fields) = &mut named.body {
                fields.iter_mut().for_each(|field| field.has_default = false);
            }
        }
        plain.text()
    }

    /// Whether a record may contain itself.
    pub fn is_recursive(&self) -> bool {
        !self.recursive.is_empty()
    }

    /// The parsed schema.
    pub fn table(&self) -> SchemaBuf {
        let text = self.text();
        SchemaBuf::parse(&text).unwrap_or_else(|error| panic!("{error}: {text}"))
    }

    fn empty(allow_recursion: bool) -> Self {
        Self {
            root: Type::Primitive("null"),
            named: Vec::new(),
            serial: 0,
            allow_recursion,
            recursive: Vec::new(),
        }
    }

    pub(super) fn fresh(&mut self, prefix: &str) -> String {
        self.serial += 1;
        format!("{prefix}{}", self.serial)
    }

    pub(super) fn any_type(&mut self, rng: &mut Rng, depth: u8) -> Type {
        if depth > 0 && rng.u8(..5) == 0 { self.union(rng, depth) } else { self.branch(rng, depth) }
    }

    /// Any type but a union.
    pub(super) fn branch(&mut self, rng: &mut Rng, depth: u8) -> Type {
        match rng.u8(..if depth == 0 { 14 } else { 21 }) {
            ..9 => Type::Primitive(PRIMITIVES[rng.usize(..8)]),
            9 | 10 => logical(rng),
            11 => {
                let symbols: Vec<_> = (0..rng.usize(1..5)).map(|_| self.fresh("S")).collect();
                let default = rng.bool().then(|| symbols[rng.usize(..symbols.len())].clone());
                self.define(rng, Body::Enum { symbols, default })
            }
            12 => {
                let (size, logical) = match rng.u8(..6) {
                    0 => (16, json!({"logicalType": "uuid"})),
                    1 => (12, json!({"logicalType": "duration"})),
                    2 => (4, json!({"logicalType": "decimal", "precision": 9, "scale": 3})),
                    _ => (rng.usize(..6), json!({})),
                };
                self.define(rng, Body::Fixed { size, logical })
            }
            13 => self.reuse(rng, false).unwrap_or(Type::Primitive("int")),
            14 | 15 => Type::Array(self.any_type(rng, depth - 1).into()),
            16 => Type::Map(self.any_type(rng, depth - 1).into()),
            17 => Type::Array(self.reuse(rng, true).unwrap_or(Type::Primitive("long")).into()),
            _ => self.record(rng, depth - 1),
        }
    }

    pub(super) fn field(&mut self, rng: &mut Rng, depth: u8) -> Field {
        let order = ["descending", "ignore", "ascending"][rng.usize(..8).min(2)];
        let (name, of) = (self.fresh("f"), self.any_type(rng, depth));
        Field { name, aliases: Vec::new(), of, has_default: rng.bool(), order }
    }

    /// Drops the branches that a union may not have twice.
    pub(super) fn distinct(branches: Vec<Type>) -> Type {
        let key = |branch: &Type| match branch {
            Type::Primitive(name) | Type::Logical(name, _) => (*name, 0),
            Type::Named(index) => ("named", *index),
            Type::Array(_) => ("array", 0),
            _ => ("map", 0),
        };
        let mut seen = std::collections::HashSet::new();
        Type::Union(branches.into_iter().filter(|branch| seen.insert(key(branch))).collect())
    }

    fn union(&mut self, rng: &mut Rng, depth: u8) -> Type {
        let mut branches: Vec<_> = (0..rng.u8(1..4)).map(|_| self.branch(rng, depth - 1)).collect();
        if rng.bool() {
            branches.insert(rng.usize(..2), Type::Primitive("null"));
        }
        // Never first, so that a default and a shallow value can always end the recursion.
        branches.extend(self.reuse(rng, true).filter(|_| rng.u8(..4) == 0));
        Self::distinct(branches)
    }

    fn record(&mut self, rng: &mut Rng, depth: u8) -> Type {
        let (index, record) = (self.named.len(), self.define(rng, Body::Open));
        let count = if rng.u8(..20) == 0 { 0 } else { rng.u8(1..4 + 2 * depth) };
        self.named[index].body = Body::Record((0..count).map(|_| self.field(rng, depth)).collect());
        record
    }

    fn define(&mut self, rng: &mut Rng, body: Body) -> Type {
        let name = self.fresh(if rng.u8(..4) == 0 { "ns.inner.T" } else { "ns.T" });
        self.named.push(Named { name, aliases: Vec::new(), body });
        Type::Named(self.named.len() - 1)
    }

    fn reuse(&mut self, rng: &mut Rng, may_recur: bool) -> Option<Type> {
        let index = rng.choice(0..self.named.len())?;
        let is_open = matches!(self.named[index].body, Body::Open);
        self.recursive.extend((is_open && may_recur).then_some(index));
        (!is_open || may_recur && self.allow_recursion).then_some(Type::Named(index))
    }

    fn json(&self, of: &Type, defined: &mut [bool]) -> Json {
        match of {
            Type::Primitive(name) => json!(name),
            Type::Logical(base, attributes) => merge(json!({"type": base}), attributes),
            Type::Array(items) => json!({"type": "array", "items": self.json(items, defined)}),
            Type::Map(values) => json!({"type": "map", "values": self.json(values, defined)}),
            Type::Union(branches) => branches.iter().map(|it| self.json(it, defined)).collect(),
            Type::Named(index) if std::mem::replace(&mut defined[*index], true) => {
                json!(self.named[*index].name)
            }
            Type::Named(index) => {
                let Named { name, aliases, body } = &self.named[*index];
                merge(json!({"name": name, "aliases": aliases}), &self.body_json(body, defined))
            }
        }
    }

    fn body_json(&self, body: &Body, defined: &mut [bool]) -> Json {
        match body {
            Body::Open => unreachable!("every record is closed by now"),
            Body::Fixed { size, logical } => merge(json!({"type": "fixed", "size": size}), logical),
            Body::Enum { symbols, default: None } => json!({"type": "enum", "symbols": symbols}),
            Body::Enum { symbols, default } => {
                json!({"type": "enum", "symbols": symbols, "default": default})
            }
            Body::Record(fields) => {
                let field_json = |Field { name, aliases, of, has_default, order }: &Field| {
                    let of_json = self.json(of, defined);
                    let mut json =
                        json!({"name": name, "type": of_json, "aliases": aliases, "order": order});
                    if let Some(default) = self.default(of, 4).filter(|_| *has_default) {
                        json["default"] = default;
                    }
                    json
                };
                json!({"type": "record", "fields": fields.iter().map(field_json).collect::<Json>()})
            }
        }
    }

    /// A union's default is for its first branch, where Java has no faults.
    fn default(&self, of: &Type, depth: u8) -> Option<Json> {
        let inner = |of| self.default(of, depth.checked_sub(1)?);
        Some(match of {
            Type::Primitive("null") => Json::Null,
            Type::Primitive("boolean") => json!(true),
            Type::Primitive("int") | Type::Logical("int", _) => json!(70_000),
            Type::Primitive("long") | Type::Logical("long", _) => json!(5_000_000_000i64),
            Type::Primitive("float" | "double") => json!(-0.1),
            Type::Primitive(_) => json!("ÿ\u{1}z"),
            Type::Logical("string", _) => json!("123e4567-e89b-12d3-a456-426614174000"),
            // This is a valid decimal and a valid big-decimal.
            Type::Logical(..) => json!("\u{2}\u{7}\u{2}"),
            Type::Array(items) => inner(items).into_iter().collect(),
            Type::Map(values) => inner(values).map_or(json!({}), |value| json!({"é": value})),
            Type::Union(branches) => inner(branches.first()?)?,
            Type::Named(index) => match &self.named[*index].body {
                Body::Open => return None,
                // Java refuses a default that holds the record that it is defining.
                _ if self.recursive.contains(index) => return None,
                Body::Fixed { size, .. } => json!("\u{1}".repeat(*size)),
                Body::Enum { symbols, .. } => json!(symbols.last()),
                Body::Record(fields) => Json::Object(
                    (fields.iter().map(|field| Some((field.name.clone(), inner(&field.of)?))))
                        .collect::<Option<_>>()?,
                ),
            },
        })
    }
}

fn logical(rng: &mut Rng) -> Type {
    let (base, name) = [
        ("bytes", "decimal"),
        ("bytes", "big-decimal"),
        ("string", "uuid"),
        ("int", "date"),
        ("int", "time-millis"),
        ("long", "time-micros"),
        ("long", "timestamp-millis"),
        ("long", "timestamp-micros"),
        ("long", "timestamp-nanos"),
        ("long", "local-timestamp-millis"),
        ("long", "local-timestamp-micros"),
        ("long", "local-timestamp-nanos"),
    ][rng.usize(..12)];
    let decimal = json!({"logicalType": name, "precision": 12, "scale": 2});
    Type::Logical(base, if name == "decimal" { decimal } else { json!({"logicalType": name}) })
}

fn merge(mut object: Json, more: &Json) -> Json {
    for (key, value) in more.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object
}
