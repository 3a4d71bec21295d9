//! The logger's interface: its state machine, driven by a blocking or an async storage.

use super::machine::{Commit, Machine, Request};
use super::{AsyncStorage, Config, LogError, Storage};
use crate::Error;
use crate::container::compress::{Compressor, Stored};
use crate::container::{Datum, SECTOR};

/// Appends records to `.avro` files, so that no power cut loses what was flushed.
///
/// After an error, or after a future was dropped, the next call goes on where that one stopped.
/// Dropping the logger does not flush.
#[derive(Debug)]
pub struct Logger<'a, S, C = Stored> {
    pub(super) machine: Machine<'a, C>,
    storage: S,
}

impl<'a, S, C: Compressor> Logger<'a, S, C> {
    /// A logger that has not yet touched its storage.
    ///
    /// 512 bytes of `buffer` hold a sector. The rest gathers records, and is the size of a block.
    /// Make it a multiple of 512 bytes: the larger it is, the faster a card takes it.
    #[inline]
    pub fn new(storage: S, config: Config<'a, C>, buffer: &'a mut [u8]) -> Result<Self, Error> {
        let (sector, records) = buffer.split_first_chunk_mut().ok_or(Error::too_small(SECTOR))?;
        Ok(Self { machine: Machine::new(config, sector, records), storage })
    }

    /// The storage, as for making room on it. Do not make the calls of [`Storage`] on it.
    pub fn storage(&mut self) -> &mut S {
        &mut self.storage
    }

    /// Gives the storage back, and forgets what was not flushed.
    pub fn into_storage(self) -> S {
        self.storage
    }
}

impl<S: Storage, C: Compressor> Logger<'_, S, C> {
    /// Continues the last file if it has the same header, is at most 256 KiB long and every block
    /// of it has the right checksum. Otherwise it starts the next one.
    ///
    /// The first write does this too. Call it to learn of a bad card before sampling starts.
    #[inline]
    pub fn open(&mut self) -> Result<(), LogError<S::Error>> {
        self.run(Commit::WhenDue)
    }

    /// Adds a record in RAM. If it does not fit there, the block is written and committed
    /// first.
    ///
    /// After an error the record has not been added.
    #[inline]
    pub fn append<D: Datum + ?Sized>(&mut self, record: &D) -> Result<(), LogError<S::Error>> {
        if self.machine.push_quickly(record) { Ok(()) } else { self.append_in_any_case(record) }
    }

    #[cold]
    #[inline(never)]
    fn append_in_any_case<D: Datum + ?Sized>(
        &mut self,
        record: &D,
    ) -> Result<(), LogError<S::Error>> {
        while !self.machine.push(record).map_err(LogError::Record)? {
            self.run(Commit::WhenDue)?;
        }
        Ok(())
    }

    /// Puts every record on the card. From its return on, a power cut cannot lose them.
    #[inline]
    pub fn flush(&mut self) -> Result<(), LogError<S::Error>> {
        self.machine.seal();
        self.run(Commit::Now)
    }

    /// Flushes, and starts a new file, unless the present one is new and still empty.
    pub fn rotate(&mut self) -> Result<(), LogError<S::Error>> {
        self.flush()?;
        self.machine.rotate();
        self.run(Commit::WhenDue)
    }

    #[inline(never)]
    pub(super) fn run(&mut self, commit: Commit) -> Result<(), LogError<S::Error>> {
        while let Some(request) = self.machine.request(commit, self.storage.default_file_size()) {
            let reply = match request {
                Request::OpenLast => self.storage.open_last(),
                Request::Read(offset, buf) => self.storage.read(offset, buf).map(|()| 0),
                Request::Create => self.storage.create().map(|()| 0),
                Request::Write(offset, sectors) => self.storage.write(offset, sectors).map(|()| 0),
                Request::Commit(offset, sectors, len) => {
                    self.storage.commit(offset, sectors, len).map(|()| 0)
                }
            };
            self.machine.complete(reply)?;
        }
        Ok(())
    }
}

impl<S: AsyncStorage, C: Compressor> Logger<'_, S, C> {
    /// See [`open`](Self::open).
    pub async fn open_async(&mut self) -> Result<(), LogError<S::Error>> {
        self.run_async(Commit::WhenDue).await
    }

    /// See [`append`](Self::append). If the future is dropped, the record has not been added.
    pub async fn append_async<D: Datum + ?Sized>(
        &mut self,
        record: &D,
    ) -> Result<(), LogError<S::Error>> {
        while !self.machine.push(record).map_err(LogError::Record)? {
            self.run_async(Commit::WhenDue).await?;
        }
        Ok(())
    }

    /// See [`flush`](Self::flush).
    pub async fn flush_async(&mut self) -> Result<(), LogError<S::Error>> {
        self.machine.seal();
        self.run_async(Commit::Now).await
    }

    /// See [`rotate`](Self::rotate).
    pub async fn rotate_async(&mut self) -> Result<(), LogError<S::Error>> {
        self.flush_async().await?;
        self.machine.rotate();
        self.run_async(Commit::WhenDue).await
    }

    pub(super) async fn run_async(&mut self, commit: Commit) -> Result<(), LogError<S::Error>> {
        while let Some(request) = self.machine.request(commit, self.storage.default_file_size()) {
            let storage = &mut self.storage;
            let reply = match request {
                Request::OpenLast => storage.open_last().await,
                Request::Read(offset, buf) => storage.read(offset, buf).await.map(|()| 0),
                Request::Create => storage.create().await.map(|()| 0),
                Request::Write(offset, sectors) => storage.write(offset, sectors).await.map(|()| 0),
                Request::Commit(offset, sectors, len) => {
                    storage.commit(offset, sectors, len).await.map(|()| 0)
                }
            };
            self.machine.complete(reply)?;
        }
        Ok(())
    }
}
