//! Small derived records that were written after the tuning, to check it.
//!
//! speed m4-3,m0-3 further.encode beats postcard.encode,micropb.encode mean 2.5 each 1.5
//! speed m4-3,m0-3 further.decode beats postcard.decode,micropb.decode mean 2 each 1.5
//! speed m4-s further.encode beats postcard.encode,micropb.encode mean 1 each 1
//! speed m4-s further.decode beats postcard.decode,micropb.decode mean 1 each 1
//! show cycles-3 further.encode beside postcard.encode,micropb.encode
//! show cycles-3 further.decode beside postcard.decode,micropb.decode
//! limit m4-3,m0-3,m4-s further.encode.stack to postcard.encode.stack,micropb.encode.stack
//! limit m4-3,m0-3,m4-s further.decode.stack to postcard.decode.stack,micropb.decode.stack
#![no_std]
#![no_main]

use bench::ordinary::*;
use bench::{Subject, Workload, each, jobs};

bench::case!(|| {
    each!(case: Air sensor("air"), Meter sensor("meter"), Uplink sensor("uplink"));
    each!(case: Pack sensor("pack"), Soil sensor("soil"), Joint sensor("joint"));
});

fn case<T: Subject>(work: &Workload<T>) {
    jobs::avrolet("further", work);
    jobs::postcard(work);
    jobs::micropb(work);
}
