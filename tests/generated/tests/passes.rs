//! The quick pass takes the usual data, and gives just what the exact pass gives.

use std::fmt::Debug;

use avrolet::heapless;
use avrolet::record::codec::{self, Form, Int, Long, Plain, Value as Codec, ValueWriter, Writer};
use avrolet::wire::write;
use avrolet_test_support::random::{Value, damage};
use fastrand::Rng;
use generated_tests::cases;

#[test]
fn the_passes_agree_on_every_type() {
    let (mut valid, mut quick, mut quick_after_damage) = (0, 0, 0);
    let has_values =
        |text: &str| !text.contains(r#""type":[]"#) && !text.contains(r#""symbols":[]"#);
    for case in cases().into_iter().filter(|case| has_values(case.text)) {
        let rng = &mut Rng::with_seed(case.fingerprint);
        for _ in 0..60 {
            let value = Value::random(rng, case.schema);
            let bytes = value.encode();
            valid += usize::from((case.generated)(&bytes).is_ok());
            quick += usize::from((case.compare_passes)(&bytes));
            (case.compare_passes)(&value.encode_in_blocks(rng));
            quick_after_damage += usize::from((case.compare_passes)(&damage(rng, &bytes)));
        }
    }
    // It leaves arrays of items that take no bytes to the exact pass.
    assert!(quick * 100 >= valid * 95, "the quick pass read only {quick} of {valid} values");
    assert!(quick_after_damage > 1000, "{quick_after_damage}");
}

#[test]
fn the_passes_agree_at_the_edges_of_every_integer() {
    fn check<F: Form, T: for<'a> Codec<'a> + PartialEq + Debug>() {
        let powers = (0..64).flat_map(|bit| [1i64 << bit, -1 << bit]);
        for number in powers.flat_map(|power| [-1, 0, 1].map(|step| power.wrapping_add(step))) {
            let mut buf = [0; 10];
            let mut room = &mut buf[..];
            write::long(&mut room, number).unwrap();
            let len = 10 - room.len();
            let (bytes, mut value) = (&buf[..len], T::blank());
            let quick = codec::decode_quickly::<F>(&mut value, bytes).map(|_| value);
            assert_eq!(quick, codec::decode_default::<F, T>(bytes).ok(), "{number}");
            if let Some(value) = quick {
                check_each_size(bytes, |out| out.value::<F, _>(&value));
                let most = &mut vec![0; T::RESERVED];
                assert_eq!(codec::encode_quickly(&InForm::<F, T>(value, None), most), Ok(bytes));
            }
        }
    }
    macro_rules! each {
        ($($int:ty),*) => {$(
            check::<Int, $int>();
            check::<Long, $int>();
        )*};
    }
    each!(i8, u8, i16, u16, i32, u32, i64, u64);
}

#[test]
fn an_index_takes_a_second_byte_from_64_on() {
    let cases: [(usize, &[u8]); 4] =
        [(0, &[0]), (63, &[0x7e]), (64, &[0x80, 1]), (8192, &[0x80, 0x80, 1])];
    for (index, bytes) in cases {
        check_each_size(bytes, |out| out.branch::<Plain>(index, &()));
    }
}

#[test]
fn the_quick_pass_needs_no_more_room_than_an_array_can_take() {
    fn check<F: Form, T: for<'a> Codec<'a>>(largest: T, bytes: &[u8]) {
        check_each_size(bytes, |out| out.value::<F, _>(&largest));
        let buf = &mut vec![0; bytes.len()];
        assert_eq!(codec::encode_quickly(&InForm::<F, T>(largest, None), buf), Ok(bytes));
    }
    let (short, bytes) = ([i8::MIN; 2], [u8::MAX; 2]);
    check::<Plain, _>([0i8; 0], &[0]);
    check::<Plain, _>(short, &[4, 0xff, 1, 0xff, 1, 0]);
    check::<Plain, _>([true; 5], &[10, 1, 1, 1, 1, 1, 0]);
    check::<Plain, _>(heapless::Vec::<_, 2>::from(short), &[4, 0xff, 1, 0xff, 1, 0]);
    check::<Plain, _>(bytes, &[0xff, 0xff]);
    check::<Plain, _>(heapless::Vec::<_, 2>::from(bytes), &[4, 0xff, 0xff]);
    check::<Int, _>(bytes, &[4, 0xfe, 3, 0xfe, 3, 0]);
    check::<Int, _>(heapless::Vec::<_, 2>::from(bytes), &[4, 0xfe, 3, 0xfe, 3, 0]);
}

/// The exact pass writes `expected` to each buffer that can hold it, and gives its size otherwise.
fn check_each_size(expected: &[u8], write: impl Fn(&mut Writer<'_>) -> codec::Step) {
    for size in 0..expected.len() + 11 {
        let mut memory = vec![0xa5; size + 16];
        let result = codec::encode_with(&mut memory[..size], &write);
        if size < expected.len() {
            assert_eq!(result.map_err(|error| error.needed()), Err(Some(expected.len())));
        } else {
            assert_eq!(&memory[..result.unwrap()], expected);
        }
        assert!(memory[size.min(expected.len())..].iter().all(|&byte| byte == 0xa5));
    }
}

/// A value that is always written in the form `F`.
struct InForm<F, T>(T, Option<F>);

impl<'a, F: Form, T: Codec<'a>> Codec<'a> for InForm<F, T> {
    fn blank() -> Self {
        Self(T::blank(), None)
    }

    fn write<G: Form>(&self, out: &mut impl ValueWriter) -> codec::Step {
        out.value::<F, _>(&self.0)
    }

    fn read<G: Form>(&mut self, input: &mut impl codec::ValueReader<'a>) -> codec::Step {
        input.part::<F, _>(&mut self.0)
    }
}

#[test]
fn a_varint_that_is_cut_off_is_not_finished_from_beyond_the_input() {
    for len in 0..24 {
        // The byte after the input would end the varint.
        let memory = [vec![0x80; len], vec![0]].concat();
        assert_eq!(codec::decode_quickly::<Long>(&mut 0i64, &memory[..len]), None);
        let memory = [vec![0], memory].concat();
        assert_eq!(codec::decode_quickly::<Long>(&mut (0i32, 0i64), &memory[..=len]), None);
    }
}

#[test]
fn a_type_that_reserves_too_little_writes_nothing() {
    struct Careless;

    impl<'a> Codec<'a> for Careless {
        fn blank() -> Self {
            Self
        }

        fn write<F: Form>(&self, out: &mut impl ValueWriter) -> codec::Step {
            out.double(&1.5)
        }

        fn read<F: Form>(&mut self, _: &mut impl codec::ValueReader<'a>) -> codec::Step {
            Ok(())
        }
    }

    let mut memory = [0; 16];
    assert!(codec::encode_quickly(&Careless, &mut memory[..4]).is_err());
    assert_eq!(memory, [0; 16]);
    assert_eq!(codec::encode(&Careless, &mut memory), Ok(&1.5f64.to_le_bytes()[..]));
}
