//! The 32-byte entries of a directory, and the names of logs.

use super::{field, set_field};

pub type Entry = [u8; 32];
pub type ShortName = [u8; 11];

/// In an entry's first byte: it is free, and so are all after it.
pub const END: u8 = 0;
/// In an entry's first byte: it is free.
pub const DELETED: u8 = 0xe5;

pub const READ_ONLY: u8 = 0x01;
pub const VOLUME_LABEL: u8 = 0x08;
pub const DIRECTORY: u8 = 0x10;
pub const ARCHIVE: u8 = 0x20;
const LONG_NAME: u8 = 0x0f;

/// The long name has to fit one entry, which leaves five digits.
pub const MAX_NUMBER: u32 = 99_999;

/// The first byte of a long name that has one entry.
const ONLY_PART: u8 = 0x41;
/// Where the 13 UTF-16 units of a long name's entry are.
const UNITS: [usize; 13] = [1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30];

pub fn is_free(entry: &Entry) -> bool {
    matches!(entry[0], END | DELETED)
}

pub fn attributes(entry: &Entry) -> u8 {
    entry[11]
}

pub fn has_name(entry: &Entry, name: &ShortName) -> bool {
    entry.starts_with(name) && attributes(entry) & VOLUME_LABEL == 0
}

pub fn first_cluster(entry: &Entry, fat32: bool) -> u32 {
    field(entry, 26, 2) | if fat32 { field(entry, 20, 2) << 16 } else { 0 }
}

pub fn len(entry: &Entry) -> u32 {
    field(entry, 28, 4)
}

/// `now` is a time and a date, as FAT spells them.
pub fn new(name: &ShortName, attributes: u8, cluster: u32, now: u32) -> Entry {
    let mut entry = [0; 32];
    entry[..11].copy_from_slice(name);
    entry[11] = attributes;
    set_field(&mut entry, 14, 4, now);
    set_field(&mut entry, 20, 2, cluster >> 16);
    set_field(&mut entry, 26, 2, cluster);
    set_len(&mut entry, 0, now);
    entry
}

pub fn set_len(entry: &mut Entry, len: u32, now: u32) {
    set_field(entry, 18, 2, now >> 16);
    set_field(entry, 22, 4, now);
    set_field(entry, 28, 4, len);
}

/// The two entries of `LOG00001.avro`, whose short name is `LOG00001.AVR`.
pub fn new_log(mut number: u32, cluster: u32, now: u32) -> [Entry; 2] {
    let mut name = *b"LOG00000AVR";
    for digit in name[3..8].iter_mut().rev() {
        *digit += (number % 10) as u8;
        number /= 10;
    }
    let short = new(&name, ARCHIVE, cluster, now);
    let mut long = [0; 32];
    (long[0], long[11], long[13]) = (ONLY_PART, LONG_NAME, name_checksum(&short));
    for (offset, &unit) in UNITS.into_iter().zip(name[..8].iter().chain(b".avro")) {
        set_field(&mut long, offset, 2, unit.into());
    }
    [long, short]
}

/// The number in a log's long name, in whatever case a PC has left it.
pub fn long_number(entry: &Entry) -> Option<u32> {
    let name = UNITS.map(|offset| u8::try_from(field(entry, offset, 2)).unwrap_or_default());
    let is_long = entry[0] == ONLY_PART && attributes(entry) == LONG_NAME;
    number(&name).filter(|_| is_long && name[8..].eq_ignore_ascii_case(b".avro"))
}

/// The number in a short name that a log would have.
pub fn short_number(entry: &Entry) -> Option<u32> {
    number(entry).filter(|_| entry[8..11] == *b"AVR")
}

fn number(name: &[u8]) -> Option<u32> {
    let (prefix, rest) = name.split_first_chunk::<3>()?;
    let mut digits = rest.iter().take(5).map(|&digit| char::from(digit).to_digit(10));
    let number = digits.try_fold(0, |number, digit| Some(number * 10 + digit?));
    number.filter(|_| prefix.eq_ignore_ascii_case(b"LOG"))
}

/// Whether `long` is the long name of `short`, and not left over from another file.
pub fn belongs_to(long: &Entry, short: &Entry) -> bool {
    long[13] == name_checksum(short)
}

fn name_checksum(entry: &Entry) -> u8 {
    entry[..11].iter().fold(0, |sum: u8, &byte| sum.rotate_right(1).wrapping_add(byte))
}

/// A note of where a log ends, so that opening it need not follow its chain of clusters.
///
/// It lies in the free entry behind the log's own, and changes in the same write. A PC sees part
/// of a deleted name there, and may use the place; `check` tells when the note is out of date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TailNote {
    pub cluster: u32,
    pub check: u32,
}

impl TailNote {
    pub fn from_entry(entry: &Entry) -> Self {
        Self { cluster: field(entry, 1, 4), check: field(entry, 5, 4) }
    }

    pub fn to_entry(self) -> Entry {
        let mut entry = [0; 32];
        (entry[0], entry[11]) = (DELETED, LONG_NAME);
        set_field(&mut entry, 1, 4, self.cluster);
        set_field(&mut entry, 5, 4, self.check);
        entry
    }
}
