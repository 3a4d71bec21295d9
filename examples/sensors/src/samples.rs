//! Values such as real sensors give.

use avrolet::record::{TimestampMicros, TimestampMillis};

use crate::{Cell, Env, Fix, Imu, Status, Track, Wave};

/// A type with an endless series of values, which are the same on every machine.
pub trait Sample {
    /// Value number `index`.
    fn sample(index: u32) -> Self;
}

/// Pseudo-random numbers that depend only on a seed.
pub struct Noise(pub u32);

impl Noise {
    /// A number from 0 to `count - 1`.
    pub fn below(&mut self, count: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9);
        let mixed = (self.0 ^ self.0 >> 16).wrapping_mul(0x85eb_ca6b);
        let mixed = (mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35);
        ((u64::from(mixed) * u64::from(count)) >> 32) as u32
    }

    /// A number from `middle - spread` to `middle + spread`.
    pub fn around(&mut self, middle: i32, spread: u16) -> i32 {
        middle - i32::from(spread) + self.below(2 * u32::from(spread) + 1) as i32
    }
}

/// One a millisecond.
fn micros(index: u32) -> TimestampMicros {
    TimestampMicros(1_798_900_000_000_000 + 1000 * i64::from(index))
}

/// One a second.
fn millis(index: u32) -> TimestampMillis {
    TimestampMillis(1_798_900_000_000 + 1000 * i64::from(index))
}

impl Sample for Imu {
    fn sample(index: u32) -> Self {
        let mut noise = Noise(index);
        Self {
            t: micros(index),
            seq: 100_000i32.wrapping_add_unsigned(index),
            ax: noise.around(0, 400),
            ay: noise.around(0, 400),
            az: noise.around(16_384, 400),
            gx: noise.around(0, 120),
            gy: noise.around(0, 120),
            gz: noise.around(0, 120),
            temp: 24.0 + noise.around(0, 8) as f32 / 16.0,
        }
    }
}

impl Sample for Env {
    fn sample(index: u32) -> Self {
        let drift = (index / 8 % 256) as f32;
        Self {
            device: "node-7f3a21".try_into().unwrap_or_default(),
            t: millis(index),
            temp: 21.5 + drift / 64.0,
            humidity: 48.0 - drift / 32.0,
            pressure: 1013.25 + drift / 128.0,
            battery_mv: (index % 4 != 3).then(|| Noise(index).around(3700, 20)),
            status: if index % 16 == 15 { Status::Warn } else { Status::Ok },
        }
    }
}

impl Sample for Track {
    fn sample(index: u32) -> Self {
        let mut noise = Noise(index);
        let fix = Fix {
            lat: 47.3769 + f64::from(index) * 1e-5,
            lon: 8.5417 + f64::from(index) * 2e-5,
            alt: 408.0 + noise.around(0, 40) as f32 / 4.0,
            sats: noise.around(9, 3),
        };
        let mut cells = avrolet::heapless::Vec::new();
        for _ in 0..=index % 6 {
            let id = noise.around(26_000_000, 5000).into();
            let _ = cells.push(Cell { id, rssi: noise.around(-85, 25) });
        }
        Self {
            t: millis(index),
            fix: (index % 8 != 7).then_some(fix),
            cells,
            moving: noise.below(2) == 1,
            note: "left the depot 4".try_into().ok().filter(|_| index % 4 == 1),
        }
    }
}

impl Sample for Wave {
    fn sample(index: u32) -> Self {
        let mut noise = Noise(index);
        let samples = core::array::from_fn::<_, 128, _>(|_| noise.around(0, 2047));
        Self { t: micros(index), channel: (index % 4) as i32, samples: samples.into() }
    }
}
