//! What the logger needs of a medium.

use super::LogError;
use crate::container::SECTOR;

/// The unit that is written.
pub type Sector = [u8; SECTOR];

/// A sequence of log files, of which one at a time is open.
///
/// A call that failed is made again with the same arguments. If by then the file or its
/// uncommitted sectors may be gone, the storage must answer [`LogError::Replaced`].
pub trait Storage {
    /// The error of the device.
    type Error;

    /// Opens the newest log, and returns its length. 0 says that there is none to continue.
    fn open_last(&mut self) -> Result<u32, LogError<Self::Error>>;

    /// Fills `buf` from the committed part of the open log.
    fn read(&mut self, offset: u32, buf: &mut [u8]) -> Result<(), LogError<Self::Error>>;

    /// Opens a new, empty log. It must not be visible before its first commit.
    fn create(&mut self) -> Result<(), LogError<Self::Error>>;

    /// Writes the sector after the last one written, or the one that the last commit ended inside.
    /// The log's visible length must not change.
    fn write(&mut self, offset: u32, sector: &Sector) -> Result<(), LogError<Self::Error>>;

    /// Makes the written sectors durable, and then sets the log's length in one atomic step.
    fn commit(&mut self, len: u32) -> Result<(), LogError<Self::Error>>;
}

/// [`Storage`], with calls that wait. A call whose future was dropped is made again.
// Firmware executors run on one thread, so the futures need no `Send` bound.
#[allow(async_fn_in_trait)]
pub trait AsyncStorage {
    /// The error of the device.
    type Error;

    /// See [`Storage::open_last`].
    async fn open_last(&mut self) -> Result<u32, LogError<Self::Error>>;

    /// See [`Storage::read`].
    async fn read(&mut self, offset: u32, buf: &mut [u8]) -> Result<(), LogError<Self::Error>>;

    /// See [`Storage::create`].
    async fn create(&mut self) -> Result<(), LogError<Self::Error>>;

    /// See [`Storage::write`].
    async fn write(&mut self, offset: u32, sector: &Sector) -> Result<(), LogError<Self::Error>>;

    /// See [`Storage::commit`].
    async fn commit(&mut self, len: u32) -> Result<(), LogError<Self::Error>>;
}
