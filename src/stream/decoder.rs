//! Bytes in, events out.

use super::{Budget, Chunk, DefaultStack, Event, Frame, Nesting, Text};
use crate::schema::row::{Role, Row};
use crate::schema::{Field, Kind};
use crate::wire::read;
use crate::{Error, ErrorKind, Schema};

/// Turns bytes into [`Event`]s, in pieces of any size.
///
/// With the default stack it takes 116 bytes on a 32-bit machine.
#[derive(Clone, Debug)]
pub struct Decoder<'t, S = DefaultStack> {
    machine: Machine<'t>,
    stack: S,
}

impl<'t> Decoder<'t> {
    /// A decoder for values nested up to [`DEFAULT_DEPTH`](super::DEFAULT_DEPTH) levels.
    pub const fn new(schema: Schema<'t>) -> Self {
        Self::with_stack(schema, super::stack())
    }
}

impl<'t, S: AsMut<[Frame]>> Decoder<'t, S> {
    /// A decoder whose nesting limit is the length of [`stack`](super::stack).
    pub const fn with_stack(schema: Schema<'t>, stack: S) -> Self {
        Self { machine: Machine::new(schema), stack }
    }

    /// Replaces the limit on values that take no bytes.
    #[must_use]
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.machine.budget = budget;
        self
    }

    /// Takes the next event off the front of `input`.
    ///
    /// `None` means that all of `input` is used up and more is needed; the decoder remembers any
    /// half-read value. An error means that the data is malformed, and repeats until
    /// [`reset`](Self::reset). A datum starts at its first byte, or at [`begin`](Self::begin).
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "it takes the input")]
    pub fn next<'d>(&mut self, input: &mut &'d [u8]) -> Result<Option<Event<'d>>, Error> {
        self.machine.next(self.stack.as_mut(), input)
    }

    /// Like [`next`](Self::next) for a datum that is all in `input`: running out is an error.
    #[inline]
    pub fn pull<'d>(&mut self, input: &mut &'d [u8]) -> Result<Event<'d>, Error> {
        self.machine.pull(self.stack.as_mut(), input)
    }

    /// Starts a datum without waiting for a byte, for callers who know that one follows. A datum
    /// such as `null` has no bytes.
    pub fn begin(&mut self) {
        self.machine.begin();
    }

    /// Drops the rest of the value that the event just returned began or was a piece of.
    ///
    /// The next event is the one after that value. After a `Key` that is the next key, and after
    /// `Items` it is the one after the array or map. Skipped data is still checked.
    pub fn skip(&mut self) {
        self.machine.skip();
    }

    /// The field that the last event belongs to, if it is directly in a record.
    pub fn field(&self) -> Option<Field<'t>> {
        let slot = self.machine.table().node(self.machine.at.slot);
        (self.machine.at.depth > 0 && slot.row().info != 0).then_some(Field(slot))
    }

    /// The type of the last simple value, for its logical type or an enum's symbols.
    pub fn schema(&self) -> Schema<'t> {
        self.machine.table()
    }

    /// How many records, arrays and maps are open. One that has just begun does not count yet.
    pub fn depth(&self) -> usize {
        self.machine.at.depth.into()
    }

    /// How many bytes of the current datum have been decoded.
    pub fn offset(&self) -> usize {
        self.machine.offset as usize
    }

    /// Forgets the current datum, so that the next byte starts a new one.
    pub fn reset(&mut self) {
        self.machine.reset(self.stack.as_mut());
    }

    /// Says that the input has ended, which is an error inside a datum.
    pub fn finish(&self) -> Result<(), Error> {
        self.machine.finish()
    }
}

/// What the I/O adapters need from a plain or a resolving decoder.
pub trait Decode<'t> {
    /// See [`Decoder::next`].
    fn next<'d>(&mut self, input: &mut &'d [u8]) -> Result<Option<Event<'d>>, Error>
    where
        't: 'd;

    /// See [`Decoder::finish`].
    fn finish(&self) -> Result<(), Error>;

    /// If the last event came from a field's default, that default up to the event's end.
    fn played_default(&self) -> Option<&'t [u8]>;
}

impl<'t, S: AsMut<[Frame]>> Decode<'t> for Decoder<'t, S> {
    fn next<'d>(&mut self, input: &mut &'d [u8]) -> Result<Option<Event<'d>>, Error>
    where
        't: 'd,
    {
        Decoder::next(self, input)
    }

    fn finish(&self) -> Result<(), Error> {
        Decoder::finish(self)
    }

    fn played_default(&self) -> Option<&'t [u8]> {
        None
    }
}

/// What the next call does first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Move on from a complete value.
    After,
    /// Read a value of type `node`.
    Value,
    /// Go down into the record, array or map at `node`.
    Enter,
    /// Start the next item, or read the count of a block.
    Item,
    KeyLength,
    Key,
    String,
    Bytes,
    /// Wait for a datum's first byte.
    Start,
}

/// A block's count and size may each take ten bytes.
const LONGEST_TOKEN: usize = 20;
const NOT_SKIPPING: u16 = u16::MAX;

/// The decoder without its stack, so that a second stack size adds no code.
#[derive(Clone, Debug)]
pub(crate) struct Machine<'t> {
    rows: &'t [[u8; 8]],
    pool: &'t [u8],
    pub at: Nesting,
    /// `at.slot`, or the chosen branch if that is a union.
    node: u16,
    /// The depth of the value that is being skipped.
    skipping: u16,
    phase: Phase,
    /// A token that is carried or a value that is skipped: one test keeps both off the fast path.
    detour: bool,
    /// Reads the next `bytes` that is not skipped as a `string`, or the reverse.
    pub swap_text: bool,
    carried: u8,
    carry: [u8; LONGEST_TOKEN],
    /// Bytes that are left of a string, key, bytes or fixed.
    remaining: u32,
    pub offset: u32,
    pub budget: Budget,
}

impl<'t> Machine<'t> {
    pub const fn new(schema: Schema<'t>) -> Self {
        Self {
            rows: schema.rows,
            pool: schema.pool,
            at: Nesting::new(schema.id),
            node: schema.id,
            skipping: NOT_SKIPPING,
            phase: Phase::Start,
            detour: false,
            swap_text: false,
            carried: 0,
            carry: [0; LONGEST_TOKEN],
            remaining: 0,
            offset: 0,
            budget: Budget::DEFAULT,
        }
    }

    pub fn table(&self) -> Schema<'t> {
        Schema::from_parts(self.rows, self.pool, self.node)
    }

    pub fn reset(&mut self, stack: &[Frame]) {
        self.at.reset(stack);
        self.budget.end_datum(self.offset);
        *self = Self { budget: self.budget, ..Self::new(self.table().node(self.at.slot)) };
    }

    pub fn finish(&self) -> Result<(), Error> {
        let whole = self.phase == Phase::Start || (self.phase, self.at.depth) == (Phase::After, 0);
        if whole { Ok(()) } else { Err(self.error(ErrorKind::Truncated)) }
    }

    pub fn skip(&mut self) {
        let depth = match self.phase {
            Phase::After | Phase::Start => return,
            Phase::Item => self.at.depth.saturating_sub(1),
            _ => self.at.depth,
        };
        (self.skipping, self.detour) = (depth.min(self.skipping), true);
    }

    pub fn is_between_datums(&self) -> bool {
        self.phase == Phase::Start
    }

    /// Between two items of an array or map, whether their block has another.
    pub fn has_item(&self) -> bool {
        self.phase != Phase::Enter && self.at.left > 0
    }

    pub fn begin(&mut self) {
        if self.phase == Phase::Start {
            self.phase = Phase::Value;
            self.budget.begin_datum();
        }
    }

    pub fn error(&self, kind: ErrorKind) -> Error {
        Error::new(kind, self.offset as usize).at(self.node)
    }

    pub fn pull<'d>(
        &mut self,
        stack: &mut [Frame],
        input: &mut &'d [u8],
    ) -> Result<Event<'d>, Error> {
        self.begin();
        self.next(stack, input)?.ok_or_else(|| self.error(ErrorKind::Truncated))
    }

    #[inline]
    pub fn next<'d>(
        &mut self,
        stack: &mut [Frame],
        input: &mut &'d [u8],
    ) -> Result<Option<Event<'d>>, Error> {
        if self.detour { self.take_detour(stack, input) } else { self.read(stack, input) }
    }

    #[cold]
    fn take_detour<'d>(
        &mut self,
        stack: &mut [Frame],
        input: &mut &'d [u8],
    ) -> Result<Option<Event<'d>>, Error> {
        loop {
            if self.phase == Phase::After && self.at.depth <= self.skipping {
                self.skipping = NOT_SKIPPING;
            }
            let event = if self.carried == 0 {
                self.read(stack, input)?
            } else {
                self.complete_token(stack, input)?
            };
            self.detour = self.carried != 0 || self.skipping != NOT_SKIPPING;
            match event {
                Some(_) if self.skipping != NOT_SKIPPING => {}
                None if !input.is_empty() => {}
                event => return Ok(event),
            }
        }
    }

    /// Adds one byte to the carried token and reads that, which carries it again if it is short.
    fn complete_token(
        &mut self,
        stack: &mut [Frame],
        input: &mut &[u8],
    ) -> Result<Option<Event<'static>>, Error> {
        let Some((&byte, rest)) = input.split_first() else { return Ok(None) };
        let (mut token, carried) = (self.carry, self.carried);
        *token.get_mut(usize::from(carried)).ok_or(self.error(ErrorKind::Varint))? = byte;
        self.carried = 0;
        let mut token = token.get(..=usize::from(carried)).unwrap_or_default();
        let event = self.read(stack, &mut token).inspect_err(|_| self.carried = carried)?;
        *input = rest;
        Ok(event.map(Event::detach))
    }

    #[inline(never)]
    fn read<'d>(
        &mut self,
        stack: &mut [Frame],
        input: &mut &'d [u8],
    ) -> Result<Option<Event<'d>>, Error> {
        let mut rest = *input;
        let result = self.step(stack, &mut rest);
        self.offset = self.offset.wrapping_add((input.len() - rest.len()) as u32);
        *input = rest;
        match result {
            Ok(event) => Ok(Some(event)),
            Err(kind) => self.stop(kind, input),
        }
    }

    #[cold]
    fn stop(
        &mut self,
        kind: ErrorKind,
        input: &mut &[u8],
    ) -> Result<Option<Event<'static>>, Error> {
        if kind != ErrorKind::Truncated {
            return Err(self.error(kind));
        }
        let token = core::mem::take(input);
        self.carry.iter_mut().zip(token).for_each(|(to, from)| *to = *from);
        self.carried = token.len().min(LONGEST_TOKEN) as u8;
        self.detour |= self.carried != 0;
        Ok(None)
    }

    /// Reads tokens up to the next event. A token that fails changes nothing.
    #[inline(always)]
    fn step<'d>(
        &mut self,
        stack: &mut [Frame],
        input: &mut &'d [u8],
    ) -> Result<Event<'d>, ErrorKind> {
        loop {
            match self.phase {
                Phase::After if self.at.depth == 0 => {
                    self.budget.end_datum(self.offset);
                    (self.node, self.phase, self.offset) = (self.at.slot, Phase::Start, 0);
                    return Ok(Event::End);
                }
                Phase::After => match Row::get(self.rows, self.at.slot)?.role() {
                    Role::Member => self.at.slot = self.at.slot.wrapping_add(1),
                    Role::LastMember => return Ok(self.leave(stack, Event::RecordEnd)),
                    Role::ArrayItem if self.at.left > 0 => self.at.left -= 1,
                    _ => {
                        self.phase = Phase::Item;
                        continue;
                    }
                },
                Phase::Value => match self.value(input)? {
                    Some(event) => return Ok(event),
                    None => continue,
                },
                Phase::Enter => {
                    let row = Row::get(self.rows, self.node)?;
                    if row.member_count(self.rows)? == 0 {
                        self.phase = Phase::After;
                        return Ok(Event::RecordEnd);
                    }
                    self.at.enter(stack, row.member(0))?;
                    if row.code != Kind::Record as u8 {
                        self.phase = Phase::Item;
                        continue;
                    }
                }
                Phase::Item => {
                    let is_map = Row::get(self.rows, self.at.slot)?.role() == Role::MapValue;
                    self.node = self.at.slot;
                    if self.at.left == 0 {
                        self.at.left = read::block(input)? as u32;
                        return Ok(match self.at.left {
                            0 if is_map => self.leave(stack, Event::MapEnd),
                            0 => self.leave(stack, Event::ArrayEnd),
                            count => Event::Items(count),
                        });
                    }
                    self.at.left -= 1;
                    if is_map {
                        self.phase = Phase::KeyLength;
                        continue;
                    }
                }
                Phase::KeyLength => {
                    (self.remaining, self.phase) = (read::len(input)? as u32, Phase::Key);
                    continue;
                }
                Phase::Key => return self.text(input, Phase::Value).map(Event::Key),
                Phase::String => return self.text(input, Phase::After).map(Event::String),
                Phase::Bytes => return self.bytes(input),
                Phase::Start if input.is_empty() => return Err(ErrorKind::Truncated),
                Phase::Start => {}
            }
            (self.node, self.phase) = (self.at.slot, Phase::Value);
        }
    }

    /// `None` is the start of a value that comes in pieces.
    #[inline(always)]
    fn value(&mut self, input: &mut &[u8]) -> Result<Option<Event<'static>>, ErrorKind> {
        let row = Row::get(self.rows, self.node)?;
        let (event, phase) = match row.kind()? {
            Kind::Null => (self.budget.spend(self.offset).map(|()| Event::Null)?, Phase::After),
            Kind::Boolean => (Event::Boolean(read::boolean(input)?), Phase::After),
            Kind::Int => (Event::Int(read::int(input)?), Phase::After),
            Kind::Long => (Event::Long(read::long(input)?), Phase::After),
            Kind::Float => (Event::Float(read::float(input)?), Phase::After),
            Kind::Double => (Event::Double(read::double(input)?), Phase::After),
            Kind::Enum => (Event::Enum(row.read_index(self.rows, input)?), Phase::After),
            kind @ (Kind::String | Kind::Bytes) => {
                let swapped = self.swap_text && self.skipping == NOT_SKIPPING;
                let is_text = (kind == Kind::String) != swapped;
                self.remaining = read::len(input)? as u32;
                self.phase = if is_text { Phase::String } else { Phase::Bytes };
                return Ok(None);
            }
            Kind::Fixed => {
                self.budget.spend(self.offset)?;
                (self.remaining, self.phase) = (row.fixed_size(self.rows)? as u32, Phase::Bytes);
                return Ok(None);
            }
            Kind::Union => {
                let index = row.read_index(self.rows, input)?;
                self.node = row.member(index);
                (Event::Branch(index), Phase::Value)
            }
            Kind::Record => {
                (self.budget.spend(self.offset).map(|()| Event::RecordStart)?, Phase::Enter)
            }
            Kind::Array => (Event::ArrayStart, Phase::Enter),
            Kind::Map => (Event::MapStart, Phase::Enter),
        };
        self.phase = phase;
        Ok(Some(event))
    }

    #[inline(always)]
    fn leave(&mut self, stack: &[Frame], event: Event<'static>) -> Event<'static> {
        self.at.leave(stack);
        (self.node, self.phase) = (self.at.slot, Phase::After);
        event
    }

    #[inline(always)]
    fn bytes<'d>(&mut self, input: &mut &'d [u8]) -> Result<Event<'d>, ErrorKind> {
        let data = self.available(input)?;
        self.consume(input, data.len(), Phase::After);
        Ok(Event::Bytes(Chunk { data, remaining: self.remaining }))
    }

    #[inline(always)]
    fn text<'d>(&mut self, input: &mut &'d [u8], then: Phase) -> Result<Text<'d>, ErrorKind> {
        let text = whole_characters(self.available(input)?, self.remaining)?;
        self.consume(input, text.len(), then);
        Ok(Text::new(text, self.remaining))
    }

    #[inline(always)]
    fn available<'d>(&self, input: &&'d [u8]) -> Result<&'d [u8], ErrorKind> {
        match input.get(..self.remaining as usize) {
            Some(all) => Ok(all),
            None if input.is_empty() => Err(ErrorKind::Truncated),
            None => Ok(input),
        }
    }

    #[inline(always)]
    fn consume(&mut self, input: &mut &[u8], len: usize, then: Phase) {
        *input = input.get(len..).unwrap_or_default();
        self.remaining = self.remaining.wrapping_sub(len as u32);
        if self.remaining == 0 {
            self.phase = then;
        }
    }
}

/// The text at the front of `bytes`, which start a string of `len` bytes.
///
/// What precedes a fault is given first, so that the fault has one offset however input is split.
fn whole_characters(bytes: &[u8], len: u32) -> Result<&str, ErrorKind> {
    str::from_utf8(bytes).or_else(|error| match bytes.get(..error.valid_up_to()) {
        Some(valid @ [_, ..]) => str::from_utf8(valid).map_err(|_| ErrorKind::Utf8),
        _ if error.error_len().is_none() && bytes.len() < len as usize => Err(ErrorKind::Truncated),
        _ => Err(ErrorKind::Utf8),
    })
}
