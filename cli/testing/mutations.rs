//! No damage to an input causes a panic or an invalid profile.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::{Conversion, Exerciser, unwrap};
use crate::snapshots::read_uncompressed;

const MUTANTS: u64 = 150;
const ODD_VALUES: [&str; 18] = [
    "0",
    "1",
    "2",
    "-1",
    "-0.0",
    "0.5",
    "4294967295",
    "4294967296",
    "1000000000000",
    "9223372036854775807",
    "18446744073709551616",
    "1e308",
    "-1e308",
    "5e-324",
    "NaN",
    "null",
    "[]",
    "\"é\"",
];

impl Conversion {
    /// Takes 150 damaged copies of the input through its importer, and then through every transform
    /// and exporter. Returns how many were still profiles, and how many were refused.
    #[track_caller]
    pub fn assert_mutations(&self) -> (usize, usize) {
        let clean = unwrap(read_uncompressed(&self.input));
        let exerciser = unwrap(Exerciser::with(&self.pipeline));
        let (input, name) = (&self.pipeline.inputs[0], self.input.display());
        let importer = unwrap(self.setup.importer_of(input));
        assert!(exerciser.run_importer(&*importer, &clean), "{name} is refused as it stands");
        let mut valid = 0;
        for seed in 0..MUTANTS {
            let run = || exerciser.run_importer(&*importer, &mutant(&clean, seed));
            let outcome = catch_unwind(AssertUnwindSafe(run));
            assert!(
                outcome.is_ok(),
                "{name}: `testing::mutant(bytes, {seed})` causes the panic above"
            );
            valid += usize::from(outcome.unwrap_or_default());
        }
        (valid, MUTANTS as usize - valid)
    }
}

/// A damaged copy of some bytes, which is always the same for one seed.
pub fn mutant(clean: &[u8], seed: u64) -> Vec<u8> {
    let (mut bytes, mut random) = (clean.to_vec(), Rng::with_seed(seed));
    if !seed.is_multiple_of(3) && str::from_utf8(clean).is_err() {
        (0..random.u8(1..20)).for_each(|_| overwrite(&mut bytes, &mut random));
    } else if !bytes.is_empty() {
        (0..random.u8(1..3)).for_each(|_| mutate(&mut bytes, &mut random));
    }
    bytes
}

/// Mostly replaces a number, which keeps the file well-formed and so reaches deep into a reader.
fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..bytes.len());
    let run = |from: usize, is_in: fn(&u8) -> bool| {
        let start = from + bytes[from..].iter().position(is_in).unwrap_or(0);
        start..start + bytes[start..].iter().take_while(|byte| is_in(byte)).count()
    };
    let span = at..(at + random.usize(1..60)).min(bytes.len());
    let (range, replacement): (_, Vec<u8>) = match random.u8(..10) {
        0 => (at..at + 1, vec![random.u8(..)]),
        1 => (span, b" ".into()),
        2 => (at..at, bytes[span].into()),
        3 => (at + 1..bytes.len(), Vec::new()),
        4 => (run(at, u8::is_ascii_alphabetic), "λ".into()),
        _ => (run(at, u8::is_ascii_digit), ODD_VALUES[random.usize(..ODD_VALUES.len())].into()),
    };
    bytes.splice(range, replacement);
}

/// Overwrites a number of a binary file in place, so that what follows stays where it is.
fn overwrite(bytes: &mut [u8], random: &mut Rng) {
    let width = 1 << random.u8(..4);
    let values = [0, 1, 7, u64::MAX, u64::MAX >> 1, 1 << (8 * width - 1), random.u64(..)];
    let value = values[random.usize(..values.len())].to_le_bytes();
    let at = random.usize(..bytes.len()) / width * width;
    bytes[at..].iter_mut().zip(&value[..width]).for_each(|(byte, new)| *byte = *new);
}
