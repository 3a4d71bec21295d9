//! Messages and frames for byte streams and packet radios.

mod channel;
pub mod frame;

pub use channel::Channel;
