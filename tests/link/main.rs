//! Messages, frames and packets.

mod frames;
