//! Counting instructions and stack.

use core::hint::black_box;

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m::register::msp;
use cortex_m_semihosting::hprintln;

/// With `-icount shift=0`, on `mps2-an386`.
const INSTRUCTIONS_PER_TICK: f32 = 40.0;
const MAX_TICKS: u32 = 0xff_ffff;
const PAINTED_WORDS: usize = 16 * 1024;
const PAINT: u32 = 0xa5c3_3c5a;

/// What one call costs.
#[derive(Clone, Copy)]
pub struct Cost {
    /// The mean number of instructions.
    pub instructions: f32,
    /// The most bytes of stack.
    pub stack: usize,
}

/// Calls `job` with each index below `calls`, and takes away what an empty job costs.
pub fn measure(calls: usize, mut job: impl FnMut(usize)) -> Cost {
    let (cost, empty) = (run(calls, &mut job), run(calls, &mut |_| {}));
    Cost {
        instructions: cost.instructions - empty.instructions,
        stack: cost.stack.saturating_sub(empty.stack),
    }
}

/// Prints a figure for `cargo xtask bench`.
pub fn report(figure: impl core::fmt::Display, workload: &str, value: f32) {
    hprintln!("{} {} {}", figure, workload, (value + 0.5) as u32);
}

#[inline(never)]
fn run(calls: usize, job: &mut dyn FnMut(usize)) -> Cost {
    // SAFETY: nothing else uses the timer.
    let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(MAX_TICKS);
    timer.enable_counter();

    let top = msp::read() as *mut u32;
    let word = |depth: usize| top.wrapping_sub(depth);
    for depth in 1..=PAINTED_WORDS {
        // SAFETY: this is free stack, and no interrupt is enabled.
        unsafe { word(depth).write_volatile(PAINT) };
    }
    let job = black_box(job);
    let start = SYST::get_current();
    for index in 0..calls {
        job(index);
    }
    let ticks = start.wrapping_sub(SYST::get_current()) & MAX_TICKS;
    let mut depth = PAINTED_WORDS;
    // SAFETY: as above.
    while depth > 0 && unsafe { word(depth).read_volatile() } == PAINT {
        depth -= 1;
    }
    Cost { instructions: ticks as f32 * INSTRUCTIONS_PER_TICK / calls as f32, stack: 4 * depth }
}
