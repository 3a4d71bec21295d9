//! What the device does for each message of schemas/device.avpr.

use avrolet::heapless::String;
use avrolet::rpc::{Call, Fault};

use super::demo::{Calibration, DeviceServer, OutOfRange};

const CALIBRATIONS: [Calibration; 2] =
    [Calibration { offset: -0.25, gain: 1.5 }, Calibration { offset: 0.125, gain: 0.75 }];

#[derive(Default)]
pub struct Sensor {
    rate: i32,
    log: String<200>,
}

impl DeviceServer for Sensor {
    fn set_rate(&mut self, _: &mut Call<'_>, hz: i32) -> Result<i32, Fault<OutOfRange>> {
        if !(1..=1000).contains(&hz) {
            return Err(OutOfRange { least: 1, most: 1000 }.into());
        }
        Ok(core::mem::replace(&mut self.rate, hz))
    }

    fn calibration(
        &mut self,
        _: &mut Call<'_>,
        channel: i32,
    ) -> Result<Calibration, Fault<OutOfRange>> {
        let found = usize::try_from(channel).ok().and_then(|channel| CALIBRATIONS.get(channel));
        Ok(*found.ok_or(OutOfRange { least: 0, most: 1 })?)
    }

    fn note(&mut self, _: &mut Call<'_>, text: &str) {
        let _ = self.log.push_str(text);
    }

    fn fetch_log<'a>(&'a mut self, _: &mut Call<'_>) -> Result<&'a str, Fault> {
        Ok(&self.log)
    }
}
