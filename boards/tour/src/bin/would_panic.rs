//! Must fail to link, which shows that the proof can fail.
#![no_std]
#![no_main]

tour::forbid_panics!();

#[tour::entry]
fn main() -> ! {
    tour::exit([0, 1][core::hint::black_box(0)])
}
