//! Torn and damaged files.

use std::ops::Range;

use avrolet::Record;
use avrolet::container::{Codec, Damage, Fault, FileReader};
use proptest::prelude::*;
use sensors::Imu;

use crate::{
    ON_DEVICE, Outcome, config, device_read, host_file, host_read, imu_datums, seeking_read,
};

/// The place of each block, and the records before it.
fn blocks(file: &[u8]) -> Vec<(Range<u64>, u32)> {
    let (mut reader, mut blocks, mut records) = (FileReader::new(file).unwrap(), Vec::new(), 0);
    while let Some(block) = reader.next_raw_block().unwrap() {
        blocks.push((block.offset..block.end, records));
        records += block.count as u32;
    }
    blocks
}

fn all_readers(file: &[u8], buffer: usize, skip: bool) -> [Outcome; 3] {
    [
        host_read(file, Imu::SCHEMA, skip),
        seeking_read(file, Imu::SCHEMA, buffer, skip),
        device_read(file, Imu::SCHEMA, buffer, 7, skip),
    ]
}

#[test]
fn a_torn_tail_is_reported_after_all_whole_blocks() {
    for (codec, block_size) in [(Codec::Null, 600), (Codec::Deflate, 100), (Codec::Snappy, 100)] {
        let file = host_file(codec, block_size, 0..(block_size / 10) as u32);
        let blocks = blocks(&file);
        for len in 0..file.len() as u64 {
            let (damage, records) = match blocks.iter().find(|(place, _)| place.contains(&len)) {
                Some((place, records)) if place.start == len => (None, *records),
                Some((place, records)) => (Some((Fault::TornTail, place.start)), *records),
                None => (Some((if len < 4 { Fault::NotAvro } else { Fault::TornHeader }, 0)), 0),
            };
            let damage = damage.map(|(fault, offset)| Damage { fault, offset });
            let expected = Outcome { datums: imu_datums(0..records), damage, skipped: vec![] };
            for outcome in all_readers(&file[..len as usize], 450, false) {
                assert_eq!(outcome, expected, "{codec} cut at {len}");
            }
        }
    }
}

#[test]
fn a_tail_of_zeros_or_ones_yields_no_record() {
    for (codec, byte) in ON_DEVICE.into_iter().flat_map(|codec| [(codec, 0), (codec, 0xff)]) {
        let mut file = host_file(codec, 200, 0..50);
        let (last, records) = blocks(&file).pop().unwrap();
        file[last.start as usize + 3..].fill(byte);
        for outcome in all_readers(&file, 450, false) {
            assert_eq!(outcome.datums, imu_datums(0..records));
            assert_eq!(outcome.damage.unwrap().offset, last.start);
        }
        for outcome in all_readers(&file, 450, true) {
            assert_eq!(outcome.skipped, Vec::from_iter(Some(last.clone())));
        }
    }
}

#[test]
fn any_flipped_bit_in_a_snappy_block_loses_that_block_alone() {
    let file = host_file(Codec::Snappy, 100, 0..15);
    let blocks = blocks(&file);
    let [_, (place, first), (_, after), ..] = &blocks[..] else { panic!() };
    let datums = [imu_datums(0..*first), imu_datums(*after..15)].concat();
    let expected = Outcome { datums, damage: None, skipped: Vec::from_iter(Some(place.clone())) };
    for bit in place.start * 8..place.end * 8 {
        let mut file = file.clone();
        file[bit as usize / 8] ^= 1 << (bit % 8);
        let [host, seeking, pushed] = all_readers(&file, 450, true);
        // Some flips only choose another copy of the same bytes.
        if host.datums == imu_datums(0..15) {
            continue;
        }
        assert_eq!(host, expected, "bit {bit}");
        // Only the host looks for a block whose marker before it is damaged.
        assert!(bit / 8 >= place.end - 16 || seeking == expected, "bit {bit}");
        assert_eq!(pushed.skipped[0].start, place.start);
        assert!(pushed.datums.iter().all(|datum| expected.datums.contains(datum)));
    }
}

#[test]
fn the_block_after_a_hole_is_kept() {
    for codec in Codec::ALL {
        let mut file = host_file(codec, 300, 0..100);
        let blocks = blocks(&file);
        let ((first, before), (kept, after)) = (&blocks[1], &blocks[3]);
        let end = kept.start as usize - if codec == Codec::Null { 4 } else { 0 };
        file[first.start as usize + 9..end].fill(0);
        let outcome = host_read(&file, Imu::SCHEMA, true);
        assert_eq!(outcome.skipped, Vec::from_iter(Some(first.start..kept.start)), "{codec}");
        assert_eq!(outcome.datums, [imu_datums(0..*before), imu_datums(*after..100)].concat());
    }
}

#[test]
fn a_block_that_claims_the_next_ones_costs_only_itself_in_pieces_of_any_size() {
    for (codec, invalid) in [(Codec::Deflate, &[0x07][..]), (Codec::Snappy, &[9, 0x01, 0xff])] {
        let mut file = host_file(codec, 100, 0..40);
        let (place, records) = blocks(&file).swap_remove(0);
        let kept = imu_datums(records..40);
        // One record in 500 bytes, of which only the first few are there.
        let block = [&[2, 0xe8, 0x07], invalid, &[0; 4], &file[file.len() - 16..]].concat();
        let skipped = place.start..place.start + block.len() as u64;
        file.splice(place.start as usize..place.start as usize, block);
        for piece in [1, 7, 100, file.len()] {
            let outcome = device_read(&file, Imu::SCHEMA, 450, piece, true);
            assert_eq!(outcome.skipped, Vec::from_iter(Some(skipped.clone())), "{codec} {piece}");
            assert_eq!(outcome.datums, kept);
        }
    }
}

#[test]
fn a_wrong_count_refuses_the_whole_block() {
    for (codec, change) in
        ON_DEVICE.into_iter().flat_map(|codec| [(codec, 2), (codec, -2), (codec, -128)])
    {
        let mut file = host_file(codec, 200, 0..20);
        let (place, records) = blocks(&file).swap_remove(1);
        file[place.start as usize] = file[place.start as usize].saturating_add_signed(change);
        for outcome in all_readers(&file, 450, false) {
            assert_eq!(outcome.datums, imu_datums(0..records));
            assert!(matches!(outcome.damage.unwrap().fault, Fault::Record(_)));
        }
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn no_damage_causes_a_panic_or_harms_a_block_before_it(
        codec in 0..6usize,
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        static FILES: std::sync::LazyLock<[Vec<u8>; 6]> =
            std::sync::LazyLock::new(|| Codec::ALL.map(|codec| host_file(codec, 500, 0..80)));
        let mut file = FILES[codec].clone();
        let blocks = blocks(&file);
        let places = changes.iter().map(|(place, _)| place.index(FILES[codec].len()));
        places.clone().zip(&changes).for_each(|(place, (_, byte))| file[place] = *byte);
        let first = places.min().unwrap() as u64;
        let safe = blocks.iter().rfind(|(place, _)| place.start <= first).map_or(0, |it| it.1);
        let outcomes = all_readers(&file, if codec == 0 { 450 } else { 600 }, true);
        for outcome in &outcomes[..if codec < 3 { 3 } else { 1 }] {
            prop_assert!(outcome.datums.starts_with(&imu_datums(0..safe)));
        }
    }
}

#[test]
fn of_two_schemas_the_host_takes_the_last_and_the_device_none() {
    let mut file = host_file(Codec::Null, 200, 0..3);
    file.splice(4..4, *b"\x02\x16avro.schema\x0a\"int\"");
    let [host, _, device] = all_readers(&file, 600, false);
    assert_eq!(host.datums, imu_datums(0..3));
    assert_eq!((device.datums.len(), device.damage.map(|it| it.offset)), (0, Some(0)));
}
