//! Learning the sender's schemas from its announcements, in the caller's memory.

mod entry;

use super::announce::Piece;
use super::schemas::{Knowledge, Place};
use super::{Catalog, Channel, Event, Message, Refusal, Topic, resized};
use crate::bytes::move_to_front;
use crate::resolve::{Plan, ResolveError};
use crate::schema::Cause;
use crate::wire::write;
use crate::{Error, ErrorKind, Schema};
use entry::{Entry, HEADER, Reader};

/// Parses the schemas that a sender announces, and resolves their records against a catalog.
///
/// The memory keeps a table and a plan for each schema that is not in the catalog, which together
/// take about as much as its text. The rest must hold the longest text while it arrives, and a
/// resolved record. A schema replaces the one that had its id.
#[derive(Debug)]
pub struct Learner<'c, M> {
    state: State<'c>,
    memory: M,
}

#[derive(Debug)]
struct State<'c> {
    catalog: Option<Catalog<'c>>,
    /// Entries fill the front of the memory.
    used: usize,
    /// The text that is arriving lies at its end.
    arriving: Option<Arriving>,
    /// The count of the sender's restarts when the first entry was made.
    epoch: u32,
    /// The latest announcement, and its digest.
    news: Option<(Arriving, Result<u64, Refusal>)>,
}

#[derive(Clone, Copy, Debug)]
struct Arriving {
    channel: Channel,
    total: usize,
    have: usize,
}

impl<'c, M: AsRef<[u8]> + AsMut<[u8]>> Learner<'c, M> {
    /// Reads each record as the schema of the catalog that the sender's resolves to.
    pub const fn new(catalog: Catalog<'c>, memory: M) -> Self {
        let mut learner = Self::any(memory);
        learner.state.catalog = Some(catalog);
        learner
    }

    /// Has no schemas of its own, and gives each record as it was sent.
    pub const fn any(memory: M) -> Self {
        Self {
            state: State { catalog: None, used: 0, arriving: None, epoch: 0, news: None },
            memory,
        }
    }
}

impl<M: AsRef<[u8]> + AsMut<[u8]>> Knowledge for Learner<'_, M> {
    const LEARNS: bool = true;

    #[inline]
    fn find(&self, channel: Channel) -> Option<Place> {
        self.state.find(self.memory.as_ref(), channel)
    }

    #[inline]
    fn read<'r>(&'r mut self, place: Place, id: u8, datum: &'r [u8]) -> Option<Event<'r>> {
        let Place::Learned(at) = place else {
            return self.state.catalog.as_mut()?.read(place, id, datum);
        };
        Some(match self.state.read(self.memory.as_mut(), at, datum)? {
            Ok(message) => Event::Record(message),
            Err(error) => Event::Unreadable { id, error },
        })
    }

    fn learn(&mut self, payload: &[u8], restarts: u32) -> bool {
        let memory = self.memory.as_mut();
        let piece = Piece::read(payload).ok();
        self.state.news = piece.and_then(|piece| self.state.take(memory, &piece, restarts));
        self.state.news.is_some()
    }

    fn news(&self) -> Option<Event<'_>> {
        let (Arriving { channel: Channel { id, .. }, total, .. }, outcome) = self.state.news?;
        let memory = self.memory.as_ref();
        Some(match outcome {
            Ok(digest) => {
                Event::Learned { id, digest, text: memory.get(memory.len().checked_sub(total)?..)? }
            }
            Err(reason) => Event::Refused { id, reason },
        })
    }
}

impl<'c> State<'c> {
    #[inline]
    fn find(&self, memory: &[u8], channel: Channel) -> Option<Place> {
        self.catalog.and_then(|catalog| catalog.find(channel)).or_else(|| {
            let mut entries = Entry::all(memory.get(..self.used)?);
            let (at, _) = entries.find(|(_, it)| Channel::new(it.id, it.digest) == channel)?;
            Some(Place::Learned(at))
        })
    }

    fn read<'r>(
        &self,
        memory: &'r mut [u8],
        at: usize,
        datum: &'r [u8],
    ) -> Option<Result<Message<'r>, Error>>
    where
        'c: 'r,
    {
        let text = self.arriving.map_or(0, |it| it.total);
        let (entries, free) = memory.split_at_mut_checked(self.used)?;
        let entry = Entry::read(entries.get(at..)?)?;
        let (schema, steps) = entry.parts(entries.get(at..)?)?;
        let Entry { id, digest, .. } = entry;
        let topic = match entry.reader {
            Reader::Topic(index) => self.catalog?.0.get(usize::from(index))?,
            Reader::AsSent => return Some(Ok(Message { id, schema, digest, datum })),
            Reader::Refused => return Some(Err(Error::new(ErrorKind::Unresolved, 0))),
        };
        let plan = Plan::from_parts(schema, topic.schema, steps);
        let (room, _) = free.split_at_mut_checked(free.len().checked_sub(text)?)?;
        let datum = if plan.is_verbatim() { Ok(datum) } else { plan.rewrite(datum, room) };
        let whole = |room: usize| room.saturating_add(self.used).saturating_add(text);
        Some(datum.map(|datum| topic.message(id, datum)).map_err(|error| resized(error, whole)))
    }

    /// Adds a piece to the text, and gives the outcome once there is one.
    fn take(
        &mut self,
        memory: &mut [u8],
        piece: &Piece<'_>,
        restarts: u32,
    ) -> Option<(Arriving, Result<u64, Refusal>)> {
        let Piece { channel, total, offset, text } = *piece;
        if self.find(memory, channel).is_some() {
            return None;
        }
        // What came before a lost piece is kept, for the next announcement to go on from.
        let mut arriving = match self.arriving {
            Some(it) if (it.channel, it.total) == (channel, total) && offset <= it.have => it,
            _ if offset == 0 => {
                self.forget(memory, channel.id);
                Arriving { channel, total, have: 0 }
            }
            _ => return None,
        };
        self.arriving = None;
        let mut outcome = self.text_room(memory, total).map(drop);
        if outcome.is_err() && self.forget_earlier_firmware(restarts) {
            outcome = self.text_room(memory, total).map(drop);
        }
        let mut outcome = match outcome {
            Ok(()) => {
                let mut room = self.text_room(memory, total).ok()?.1.get_mut(offset..)?;
                write::fixed(&mut room, text).ok()?;
                arriving.have = arriving.have.max(offset.saturating_add(text.len()));
                if arriving.have < total {
                    self.arriving = Some(arriving);
                    return None;
                }
                self.prepare(memory, arriving)
            }
            Err(reason) => Err(reason),
        };
        let is_full = matches!(outcome, Err(Refusal::Memory { .. }));
        if is_full && arriving.have == total && self.forget_earlier_firmware(restarts) {
            outcome = self.prepare(memory, arriving);
        }
        match outcome {
            Ok(entry) => self.keep(memory, entry, restarts),
            // The next announcement may be sound.
            Err(Refusal::Invalid(_) | Refusal::Digest) => {}
            Err(_) => self.keep(memory, Entry::refused(channel), restarts),
        }
        Some((arriving, outcome.map(|entry| entry.digest)))
    }

    /// The room for the next entry's table and plan, and that for a text.
    fn text_room<'m>(
        &self,
        memory: &'m mut [u8],
        total: usize,
    ) -> Result<(&'m mut [u8], &'m mut [u8]), Refusal> {
        let free = memory.get_mut(self.used.saturating_add(HEADER)..).unwrap_or_default();
        let split = free.len().checked_sub(total).and_then(|at| free.split_at_mut_checked(at));
        split.ok_or(self.too_small(total, 0))
    }

    fn too_small(&self, text: usize, room: usize) -> Refusal {
        let needed = [self.used, text, room].into_iter().fold(HEADER, usize::saturating_add);
        Refusal::Memory { needed: needed.try_into().unwrap_or(u32::MAX) }
    }

    /// Puts the table and the plan of a whole text behind the place for the next entry's header.
    fn prepare(&self, memory: &mut [u8], text: Arriving) -> Result<Entry, Refusal> {
        let Arriving { channel, total, .. } = text;
        let (room, text) = self.text_room(memory, total)?;
        let (writer, room) =
            Schema::parse_writer(&*text, room).map_err(|error| match error.cause {
                Cause::Storage { needed } => self.too_small(total, needed as usize),
                cause => Refusal::Invalid(cause),
            })?;
        let too_small =
            |more: usize| self.too_small(total, more.saturating_add(writer.table_size()));
        let digest = writer.digest(room).map_err(|_| too_small(writer.canonical_scratch()))?;
        if Channel::new(channel.id, digest) != channel {
            return Err(Refusal::Digest);
        }
        let (reader, plan) = match self.catalog.map(|it| choose(it, channel.id, writer, room)) {
            None => (Reader::AsSent, 0),
            Some(Ok(chosen)) => chosen,
            Some(Err(Some(ResolveError::Scratch { needed }))) => {
                return Err(too_small(needed as usize));
            }
            Some(Err(error)) => return Err(Refusal::Unresolved(error)),
        };
        let (rows, pool, root) = writer.parts();
        let sizes = [size_of_val(rows), pool.len(), plan].map(|size| size as u32);
        Ok(Entry { digest, id: channel.id, reader, root, sizes })
    }

    fn keep(&mut self, memory: &mut [u8], entry: Entry, restarts: u32) {
        if self.used == 0 {
            self.epoch = restarts;
        }
        if entry.write(memory.get_mut(self.used..).unwrap_or_default()).is_some() {
            self.used = self.used.wrapping_add(entry.size());
        }
    }

    fn forget(&mut self, memory: &mut [u8], id: u8) {
        let entries = memory.get_mut(..self.used).unwrap_or_default();
        let Some((at, entry)) = Entry::all(entries).find(|(_, it)| it.id == id) else { return };
        move_to_front(entries.get_mut(at..).unwrap_or_default(), entry.size());
        self.used = self.used.saturating_sub(entry.size());
    }

    /// Makes room if the entries may be those of a firmware that has since been replaced.
    fn forget_earlier_firmware(&mut self, restarts: u32) -> bool {
        self.epoch != restarts && core::mem::take(&mut self.used) > 0
    }
}

/// Makes a plan at the front of `room` for the likeliest topic that the writer resolves to.
fn choose(
    catalog: Catalog<'_>,
    id: u8,
    writer: Schema<'_>,
    room: &mut [u8],
) -> Result<(Reader, usize), Option<ResolveError>> {
    let rank =
        |it: &Topic<'_>| 2 * u8::from(it.schema.name() != writer.name()) + u8::from(it.id != id);
    let mut first_error = None;
    for wanted in 0..4 {
        for (index, topic) in catalog.0.iter().enumerate().filter(|(_, it)| rank(it) == wanted) {
            match Plan::new(writer, topic.schema, room) {
                Ok((plan, _)) => {
                    return Ok((Reader::Topic(index as u8), size_of_val(plan.steps())));
                }
                Err(error @ ResolveError::Scratch { .. }) => return Err(Some(error)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
    }
    Err(first_error)
}
