//! Sectors in memory, with counters, a journal and failures.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::rc::Rc;

use avrolet::log::Sector;
use embedded_sdmmc::{Block, BlockCount, BlockDevice, BlockIdx};

/// `None` is a sector of zeros.
type Sectors = HashMap<u32, Option<Rc<Sector>>>;

/// What a [`Card`] answers when it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CardError;

impl std::fmt::Display for CardError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("no answer")
    }
}

impl std::error::Error for CardError {}

/// One read or write that is to fail.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    /// How many succeed first.
    pub after: usize,
    /// Whether a write reaches the card although it fails.
    pub lands: bool,
}

#[derive(Default)]
struct State {
    len: u32,
    /// What copies of a card share, under what each has written since.
    base: Rc<Sectors>,
    changed: Sectors,
    /// Sectors that were never written repeat these.
    stale: Rc<Vec<Sector>>,
    reads: Vec<u32>,
    writes: Vec<(u32, Option<Rc<Sector>>)>,
    failure: Option<Failure>,
}

impl State {
    fn fails(&mut self) -> Option<Failure> {
        let failure = self.failure.take()?;
        self.failure = failure.after.checked_sub(1).map(|after| Failure { after, ..failure });
        self.failure.is_none().then_some(failure)
    }
}

/// A handle to a card. Clones are the same card; [`copy`](Self::copy) makes another.
#[derive(Clone, Default)]
pub struct Card(Rc<RefCell<State>>);

impl Card {
    /// A card of `len` sectors, filled with repeats of `stale`, or with zeros if that is empty.
    pub fn new(len: u32, stale: &[u8]) -> Self {
        let stale = Rc::new(stale.as_chunks().0.to_vec());
        Self(Rc::new(RefCell::new(State { len, stale, ..State::default() })))
    }

    /// Another card with the same contents and empty journals.
    pub fn copy(&self) -> Self {
        let mut state = self.0.borrow_mut();
        if state.changed.len() > 500 {
            let changed = std::mem::take(&mut state.changed);
            Rc::make_mut(&mut state.base).extend(changed);
        }
        let (base, changed, stale) =
            (state.base.clone(), state.changed.clone(), state.stale.clone());
        Self(Rc::new(RefCell::new(State {
            len: state.len,
            base,
            changed,
            stale,
            ..State::default()
        })))
    }

    /// Puts each card in the other's slot.
    pub fn swap(&self, other: &Self) {
        self.0.swap(&other.0);
    }

    /// Makes one later read or write fail.
    pub fn fail(&self, failure: Failure) {
        self.0.borrow_mut().failure = Some(failure);
    }

    /// The number of sectors.
    pub fn sectors(&self) -> u32 {
        self.0.borrow().len
    }

    /// A sector, with no trace in the journal.
    pub fn get(&self, index: u32) -> Sector {
        let state = self.0.borrow();
        assert!(index < state.len, "sector {index} is beyond the card");
        match state.changed.get(&index).or_else(|| state.base.get(&index)) {
            Some(Some(sector)) => **sector,
            None if !state.stale.is_empty() => state.stale[index as usize % state.stale.len()],
            _ => [0; 512],
        }
    }

    /// Sets a sector, with no trace in the journal.
    pub fn set(&self, index: u32, sector: &Sector) {
        assert!(index < self.sectors(), "sector {index} is beyond the card");
        self.0.borrow_mut().changed.insert(index, (*sector != [0; 512]).then(|| Rc::new(*sector)));
    }

    /// The sectors that were read since the last call.
    pub fn take_reads(&self) -> Vec<u32> {
        std::mem::take(&mut self.0.borrow_mut().reads)
    }

    /// The writes since the last call.
    pub fn take_writes(&self) -> impl ExactSizeIterator<Item = (u32, Sector)> + use<> {
        let writes = std::mem::take(&mut self.0.borrow_mut().writes).into_iter();
        writes.map(|(index, sector)| (index, sector.map_or([0; 512], |sector| *sector)))
    }

    /// How many writes [`take_writes`](Self::take_writes) would give.
    pub fn writes(&self) -> usize {
        self.0.borrow().writes.len()
    }

    /// Saves an image. Sectors that were never written are left as holes.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let (state, mut file) = (self.0.borrow(), File::create(path)?);
        file.set_len(u64::from(state.len) * 512)?;
        for &index in state.base.keys().chain(state.changed.keys()) {
            file.seek(SeekFrom::Start(u64::from(index) * 512))?;
            file.write_all(&self.get(index))?;
        }
        Ok(())
    }
}

impl BlockDevice for Card {
    type Error = CardError;

    fn read(&self, blocks: &mut [Block], start: BlockIdx) -> Result<(), CardError> {
        for (index, block) in (start.0..).zip(blocks) {
            if index >= self.sectors() || self.0.borrow_mut().fails().is_some() {
                block.contents.fill(0x5a);
                return Err(CardError);
            }
            block.contents = self.get(index);
            self.0.borrow_mut().reads.push(index);
        }
        Ok(())
    }

    fn write(&self, blocks: &[Block], start: BlockIdx) -> Result<(), CardError> {
        for (index, block) in (start.0..).zip(blocks) {
            if index >= self.sectors() {
                return Err(CardError);
            }
            let failure = self.0.borrow_mut().fails();
            if failure.is_none_or(|failure| failure.lands) {
                self.set(index, block);
                let mut state = self.0.borrow_mut();
                let sector = state.changed[&index].clone();
                state.writes.push((index, sector));
            }
            if failure.is_some() {
                return Err(CardError);
            }
        }
        Ok(())
    }

    fn num_blocks(&self) -> Result<BlockCount, CardError> {
        Ok(BlockCount(self.sectors()))
    }
}
