//! A server for each version of the meter's protocol. Each notes the calls that it runs.

use avrolet::heapless;
use avrolet::rpc::{Call, Fault};
use rpc_tests::{new, old};

#[derive(Default)]
pub struct Meter {
    pub rate: i32,
    pub ran: Vec<String>,
}

impl Meter {
    pub fn as_old(&mut self, call: Call<'_>) {
        old::MeterServer::dispatch(self, call);
    }

    pub fn as_new(&mut self, call: Call<'_>) {
        embassy_futures::block_on(new::MeterAsyncServer::dispatch(self, call));
    }
}

impl old::MeterServer for Meter {
    fn set_rate<'a>(
        &'a mut self,
        call: &mut Call<'_>,
        hz: i32,
    ) -> Result<i32, Fault<old::MeterSetRateError<'a>>> {
        self.ran.push(format!("setRate {hz}"));
        if let Some(trace) = call.meta().get("trace") {
            call.set_meta(&[("seen", trace)]).unwrap();
        }
        match hz {
            0 => Err(old::MeterSetRateError::Locked(old::Locked { by: "ada" }))?,
            ..0 => Err(Fault::System("the clock is stuck")),
            1001.. => Err(old::MeterSetRateError::OutOfRange(old::OutOfRange { limit: 1000 }))?,
            _ => Ok(std::mem::replace(&mut self.rate, hz)),
        }
    }

    fn read(
        &mut self,
        _: &mut Call<'_>,
        channel: i32,
    ) -> Result<old::Reading, Fault<old::OutOfRange>> {
        match channel {
            0..4 => Ok(old::Reading { value: channel as f32 + 0.5, unit: old::Unit::Volt }),
            _ => Err(old::OutOfRange { limit: 3 })?,
        }
    }

    fn echo<'a>(&'a mut self, _: &mut Call<'_>, data: &'a [u8]) -> Result<&'a [u8], Fault> {
        self.ran.push(format!("echo {}", String::from_utf8_lossy(data)));
        Ok(data)
    }

    fn note(&mut self, _: &mut Call<'_>, text: &str) {
        self.ran.push(format!("note {text}"));
    }

    fn tare(&mut self, _: &mut Call<'_>, offset: i32) -> Result<(), Fault> {
        self.ran.push(format!("tare {offset}"));
        Ok(())
    }

    fn beep(&mut self, _: &mut Call<'_>, ms: i32) {
        self.ran.push(format!("beep {ms}"));
    }

    fn sleep(&mut self, _: &mut Call<'_>) {
        self.ran.push("sleep".into());
    }

    fn blink(&mut self, _: &mut Call<'_>) {
        self.ran.push("blink".into());
    }

    fn self_test(&mut self, _: &mut Call<'_>) -> Result<bool, Fault> {
        Ok(true)
    }
}

impl new::MeterAsyncServer for Meter {
    async fn set_rate<'a>(
        &'a mut self,
        _: &mut Call<'_>,
        persist: bool,
        hz: i64,
    ) -> Result<i32, Fault<new::MeterSetRateError<'a>>> {
        self.ran.push(format!("setRate {persist} {hz}"));
        embassy_futures::yield_now().await;
        match hz {
            0 => Err(new::MeterSetRateError::Overheated(new::Overheated { celsius: 90 }))?,
            1001.. => {
                Err(new::MeterSetRateError::OutOfRange(new::OutOfRange { limit: 1000, least: 2 }))?
            }
            _ => Ok(std::mem::replace(&mut self.rate, hz as i32)),
        }
    }

    async fn read<'a>(
        &'a mut self,
        _: &mut Call<'_>,
        channel: i32,
    ) -> Result<new::Reading<'a>, Fault<new::OutOfRange>> {
        let unit = if channel == 0 { new::Unit::Volt } else { new::Unit::Ohm };
        Ok(new::Reading { unit, label: "probe", value: 2.5 })
    }

    async fn echo<'a>(&'a mut self, _: &mut Call<'_>, data: &'a [u8]) -> Result<&'a [u8], Fault> {
        Ok(data)
    }

    async fn note(&mut self, _: &mut Call<'_>, level: i32, text: &str) {
        self.ran.push(format!("note {level} {text}"));
    }

    async fn tare(&mut self, _: &mut Call<'_>, offset: &str) -> Result<(), Fault> {
        self.ran.push(format!("tare {offset}"));
        Ok(())
    }

    async fn beep(&mut self, _: &mut Call<'_>, ms: &str) {
        self.ran.push(format!("beep {ms}"));
    }

    async fn sleep(&mut self, _: &mut Call<'_>) -> Result<(), Fault> {
        self.ran.push("sleep".into());
        Ok(())
    }

    async fn rename(&mut self, _: &mut Call<'_>, name: heapless::String<16>) -> Result<(), Fault> {
        self.ran.push(format!("rename {name}"));
        Ok(())
    }
}
