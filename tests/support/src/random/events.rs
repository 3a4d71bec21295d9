//! Between values and the events of the streaming encoder and decoders.

use avrolet::Schema;
use avrolet::schema::{Field, Kind};
use avrolet::stream::Event;

use super::Value;

/// The events of a datum. Without `counted`, no array or map says how many items it has.
pub fn events(value: &Value, counted: bool) -> Vec<Event<'_>> {
    let mut all = Vec::new();
    push_events(value, counted, &mut all);
    all.push(Event::End);
    all
}

fn push_events<'v>(value: &'v Value, counted: bool, all: &mut Vec<Event<'v>>) {
    let items = |count: usize| (counted && count > 0).then_some(Event::Items(count as u32));
    let last = match value {
        Value::Null => Event::Null,
        Value::Boolean(value) => Event::Boolean(*value),
        Value::Int(value) => Event::Int(*value),
        Value::Long(value) => Event::Long(*value),
        Value::Float(bits) => Event::Float(f32::from_bits(*bits)),
        Value::Double(bits) => Event::Double(f64::from_bits(*bits)),
        Value::Bytes(bytes) | Value::Fixed(bytes) => Event::bytes(bytes),
        Value::String(text) => Event::string(text),
        Value::Enum(index) => Event::Enum(*index),
        Value::Record(fields) => {
            all.push(Event::RecordStart);
            fields.iter().for_each(|field| push_events(field, counted, all));
            Event::RecordEnd
        }
        Value::Array(values) => {
            all.extend([Event::ArrayStart].into_iter().chain(items(values.len())));
            values.iter().for_each(|value| push_events(value, counted, all));
            Event::ArrayEnd
        }
        Value::Map(entries) => {
            all.extend([Event::MapStart].into_iter().chain(items(entries.len())));
            for (key, value) in entries {
                all.push(Event::key(key));
                push_events(value, counted, all);
            }
            Event::MapEnd
        }
        Value::Union(index, value) => {
            all.push(Event::Branch(*index));
            return push_events(value, counted, all);
        }
    };
    all.push(last);
}

/// Builds values from a decoder's events, and panics on an event that is out of place.
#[derive(Default)]
pub struct Assembler {
    open: Vec<Open>,
    pieces: Vec<u8>,
    done: Option<Value>,
}

enum Open {
    /// Fields with their nodes, as a resolved record gives them in any order.
    Record(Vec<(u16, Value)>),
    Array(Vec<Value>),
    Map(Vec<(String, Value)>),
    Entry(String),
    Branch(u16),
}

impl Assembler {
    /// Takes an event with the decoder's `field()` and `schema()`. Gives the value at `End`.
    pub fn push(
        &mut self,
        event: Event<'_>,
        field: Option<Field<'_>>,
        schema: Schema<'_>,
    ) -> Option<Value> {
        if let Some(chunk) = event.chunk() {
            self.pieces.extend(chunk.data);
            if chunk.remaining > 0 {
                return None;
            }
        }
        let bytes = std::mem::take(&mut self.pieces);
        let text = || String::from_utf8(bytes.clone()).unwrap();
        let mut open = |open| {
            self.open.push(open);
            None
        };
        let value = match event {
            Event::End => return Some(self.done.take().expect("a value before the end")),
            Event::Items(_) => return None,
            Event::RecordStart => return open(Open::Record(Vec::new())),
            Event::ArrayStart => return open(Open::Array(Vec::new())),
            Event::MapStart => return open(Open::Map(Vec::new())),
            Event::Key(_) => return open(Open::Entry(text())),
            Event::Branch(index) => return open(Open::Branch(index)),
            Event::Null => Value::Null,
            Event::Boolean(value) => Value::Boolean(value),
            Event::Int(value) => Value::Int(value),
            Event::Long(value) => Value::Long(value),
            Event::Float(value) => Value::Float(value.to_bits()),
            Event::Double(value) => Value::Double(value.to_bits()),
            Event::Bytes(_) if schema.kind() == Kind::Fixed => Value::Fixed(bytes),
            Event::Bytes(_) => Value::Bytes(bytes),
            Event::String(_) => Value::String(text()),
            Event::Enum(index) => Value::Enum(index),
            Event::RecordEnd | Event::ArrayEnd | Event::MapEnd => match (event, self.open.pop()) {
                (Event::RecordEnd, Some(Open::Record(mut fields))) => {
                    fields.sort_by_key(|(node, _)| *node);
                    Value::Record(fields.into_iter().map(|(_, value)| value).collect())
                }
                (Event::ArrayEnd, Some(Open::Array(items))) => Value::Array(items),
                (Event::MapEnd, Some(Open::Map(entries))) => Value::Map(entries),
                _ => panic!("{event:?} ends nothing"),
            },
        };
        self.add(value, field);
        None
    }

    fn add(&mut self, value: Value, field: Option<Field<'_>>) {
        match self.open.last_mut() {
            None => assert!(self.done.replace(value).is_none() && field.is_none()),
            Some(Open::Record(fields)) => {
                fields.push((field.expect("a field").schema().id(), value))
            }
            Some(Open::Array(items)) => items.push(value),
            Some(Open::Map(_)) => panic!("a value without a key"),
            Some(&mut Open::Branch(index)) => {
                self.open.pop();
                self.add(Value::Union(index, value.into()), field);
            }
            Some(Open::Entry(key)) => {
                let key = std::mem::take(key);
                self.open.pop();
                let Some(Open::Map(entries)) = self.open.last_mut() else { panic!("a stray key") };
                entries.push((key, value));
            }
        }
    }
}
