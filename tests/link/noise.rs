//! Flipped, dropped and inserted bytes.

use avrolet::link::{Event, Learner, Message, Receiver};
use avrolet_test_support::random::{Rng, chunks, damage};
use sensors::{Env, Imu, Sample};

use crate::{SENSORS, catalog, events, sender};

const FRAMES: u32 = 1_000_000;

/// Which of the samples this is. It must be one, to the last bit.
fn index_of(message: Message<'_>) -> u32 {
    if message.is::<Imu>() {
        let imu: Imu = message.decode().unwrap();
        let index = (imu.seq - Imu::sample(0).seq) as u32;
        assert!(!index.is_multiple_of(5) && imu == Imu::sample(index));
        index
    } else {
        let env: Env = message.decode().unwrap();
        let index = ((env.t.0 - Env::sample(0).t.0) / 1000) as u32;
        assert!(index.is_multiple_of(5) && env == Env::sample(index));
        index
    }
}

#[test]
fn a_million_frames_give_no_wrong_record_and_a_fault_costs_at_most_two() {
    let (mut rng, mut sender) = (Rng::with_seed(6), sender(SENSORS));
    let mut receiver = Receiver::new(SENSORS, [0; 128]);
    let (mut arrived, mut may_be_lost) =
        (vec![false; FRAMES as usize], vec![false; FRAMES as usize]);
    let (mut line, mut faults) = (Vec::new(), 0);
    let mut note = |event: Event<'_>| {
        let Event::Record(message) = event else { panic!("{event:?}") };
        assert!(!std::mem::replace(&mut arrived[index_of(message) as usize], true));
    };
    for index in 0..FRAMES {
        let start = line.len();
        let frame = match index % 5 {
            0 => sender.frame(&Env::sample(index)),
            _ => sender.frame(&Imu::sample(index)),
        };
        line.extend(frame.unwrap());
        // The first and the last frame stay whole, so that the count of lost ones can be exact.
        while (1..FRAMES - 2).contains(&index) && rng.u8(..10) == 0 {
            let at = rng.usize(start..line.len());
            may_be_lost[index as usize] = true;
            // Only a fault in the closing zero reaches the next frame.
            may_be_lost[index as usize + 1] |= at == line.len() - 1;
            match rng.u8(..5) {
                0 => line[at] ^= 1 << rng.u8(..8),
                1 => line[at] = rng.u8(..),
                2 => drop(line.remove(at)),
                3 => line.insert(at, 0),
                _ => line.insert(at, rng.u8(..)),
            }
            faults += 1;
        }
        if index % 200 == 99 {
            line.drain(..).for_each(|byte| receiver.push(byte).map_or((), &mut note));
        } else if index % 200 == 199 {
            for mut piece in chunks(&mut rng, &std::mem::take(&mut line)) {
                while let Some(event) = receiver.feed(&mut piece) {
                    note(event);
                }
            }
        }
    }
    assert!(arrived.iter().zip(&may_be_lost).all(|(arrived, excused)| arrived | excused));
    let (lost, stats) = (arrived.iter().filter(|it| !**it).count() as u32, receiver.stats());
    assert!(faults > 100_000 && lost > 90_000 && lost <= 2 * faults);
    assert_eq!((stats.frames, stats.lost, stats.restarts), (FRAMES - lost, lost, 0));
    assert!(stats.damaged > 90_000);
}

#[test]
fn a_receiver_joins_at_any_byte() {
    let mut sender = sender(SENSORS);
    let frames = [1, 2, 3].map(|it| sender.frame(&Imu::sample(it)).unwrap().to_vec());
    for skip in 2..frames[0].len() {
        assert_eq!(events!(Receiver::new(SENSORS, [0; 80]), frames.concat()[skip..]).len(), 2);
    }
}

#[test]
fn a_learner_outlasts_damaged_announcements() {
    let (mut rng, mut line) = (Rng::with_seed(7), Vec::new());
    sender(SENSORS).send(&mut line, &Imu::sample(1)).unwrap();
    let own = <Imu as avrolet::Record>::SCHEMA_TEXT.replace("\"int\"", "\"long\"");
    let own = catalog(&[(1, &own)]);
    for _ in 0..200 {
        let mut receiver = Receiver::new(Learner::new(own, [0; 2048]), [0; 80]);
        events!(receiver, damage(&mut rng, &line));
        assert_eq!(crate::records(events!(receiver, line)).len(), 1);
    }
}
