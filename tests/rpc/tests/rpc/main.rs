//! Clients and servers against each other, and against Java.

mod generator;
mod java;
mod line;
mod meters;
mod noisy;
mod stream;
mod versions;
