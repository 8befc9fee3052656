//! Weights as people and programs read them.

use serde::{Deserialize, Serialize, Serializer};

use super::Cell;
use crate::json::Number;
use crate::model::{Unit, WeightType};

const TIMES: [(f64, &str); 4] = [(1.0, "ns"), (1e3, "µs"), (1e6, "ms"), (1e9, "s")];
const SIZES: [(f64, &str); 5] = [
    (1.0, "bytes"),
    (1024.0, "KiB"),
    (1_048_576.0, "MiB"),
    (1_073_741_824.0, "GiB"),
    (1_099_511_627_776.0, "TiB"),
];

/// A number that JSON shows without a fraction where it is whole.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Amount(pub f64);

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Number(self.0).serialize(serializer)
    }
}

/// How a report shows the weights of one type.
#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "lowercase")]
pub enum Scale {
    /// A bare count of samples.
    Samples,
    /// With the nanoseconds that a weight of 1 lasts.
    Time(f64),
    /// In bytes, KiB and so on.
    Bytes,
    /// A count of something else, with its name.
    Count(String),
}

impl Scale {
    /// For a time that is no weight.
    pub const MILLISECONDS: Self = Self::Time(1e6);

    /// The scale that suits a type of weight.
    pub fn new(weight: &WeightType) -> Self {
        match (&weight.unit, weight.unit.in_nanoseconds()) {
            (_, Some(length)) => Self::Time(length),
            (Unit::Samples, _) => Self::Samples,
            (Unit::Bytes, _) => Self::Bytes,
            _ => Self::Count(weight.unit_label().into()),
        }
    }

    /// A number of samples is bare; anything else has its unit.
    pub fn show(&self, weight: f64) -> String {
        let in_largest_of = |units: &[(f64, &str)], amount: f64| {
            let fits = |unit: &&(f64, &str)| three_digits(amount.abs() / unit.0) >= 1.0;
            let (size, name) = units.iter().rfind(fits).unwrap_or(&units[0]);
            if amount == 0.0 {
                "0".into()
            } else {
                format!("{} {name}", three_digits(amount / size))
            }
        };
        match self {
            Self::Samples => rounded(weight).to_string(),
            Self::Time(length) => in_largest_of(&TIMES, weight * length),
            Self::Bytes => in_largest_of(&SIZES, weight),
            Self::Count(unit) => format!("{} {unit}", rounded(weight)),
        }
    }

    /// For a table.
    pub fn cell(&self, weight: f64) -> Cell {
        Cell::Amount(weight, self.clone())
    }

    /// With the unit in any case.
    pub fn spell(&self, weight: f64) -> String {
        self.show(weight) + if self.is_samples() { " samples" } else { "" }
    }

    /// Whether it shows bare counts of samples.
    pub fn is_samples(&self) -> bool {
        matches!(self, Self::Samples)
    }

    /// The unit for a column of weights up to `largest`, and what a weight is multiplied by to be in it.
    pub(super) fn unit_for(&self, largest: f64) -> (&str, f64) {
        let fitting = |units: &[(f64, &'static str)], each: f64| {
            let fits = |unit: &&(f64, &str)| largest * each >= 10.0 * unit.0;
            let unit = units.iter().rfind(fits).filter(|_| largest > 0.0);
            unit.map_or((self.own_unit(), 1.0), |&(size, name)| (name, each / size))
        };
        match self {
            Self::Time(length) => fitting(&TIMES, *length),
            Self::Bytes => fitting(&SIZES, 1.0),
            _ => (self.own_unit(), 1.0),
        }
    }

    /// That of the weights as they are; empty for samples.
    pub(super) fn own_unit(&self) -> &str {
        match self {
            Self::Samples => "",
            Self::Time(length) => TIMES.iter().find(|it| it.0 == *length).map_or("", |it| it.1),
            Self::Bytes => SIZES[0].1,
            Self::Count(unit) => unit,
        }
    }
}

/// A count, with as much of its fraction as matters.
pub(super) fn rounded(count: f64) -> f64 {
    match count.abs() {
        _ if count.fract() == 0.0 => count,
        10.0.. => (count * 10.0).round() / 10.0,
        _ => three_digits(count),
    }
}

/// Digits before the point are all kept.
fn three_digits(number: f64) -> f64 {
    if number.abs() >= 100.0 {
        number.round()
    } else {
        format!("{number:.2e}").parse().unwrap_or(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_read_as_people_write_them() {
        for (unit, weight, shown) in [
            (Unit::Samples, 1e12, "1000000000000"),
            (Unit::Samples, 0.000_123_456, "0.000123"),
            (Unit::Nanoseconds, 1_234_567_890.0, "1.23 s"),
            (Unit::Nanoseconds, 999_999_999.0, "1 s"),
            (Unit::Milliseconds, 1200.0, "1.2 s"),
            (Unit::Seconds, 0.25, "250 ms"),
            (Unit::Seconds, 7200.0, "7200 s"),
            (Unit::Microseconds, 1.5, "1.5 µs"),
            (Unit::count(), 400.0, "400 cycles"),
            (Unit::Bytes, -8.0, "-8 bytes"),
            (Unit::Bytes, 613_416_960.0, "585 MiB"),
            (Unit::Bytes, 0.0, "0"),
        ] {
            assert_eq!(Scale::new(&WeightType::new("cycles", unit)).show(weight), shown);
        }
    }
}
