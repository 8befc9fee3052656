//! Weights as people and programs read them.

use profpipe_core::model::Unit;
use serde::{Serialize, Serializer};

/// Twelve digits of a fraction, so that sums that should be equal are, in whatever order they
/// were added.
pub(super) fn settled(weight: f64) -> f64 {
    if weight.fract() == 0.0 {
        return weight + 0.0; // Turns -0 into 0.
    }
    format!("{weight:.11e}").parse().unwrap_or(weight)
}

/// A number that JSON shows without a fraction where it is whole.
#[derive(Clone, Copy)]
pub(super) struct Amount(pub f64);

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 as i64 {
            whole if whole as f64 == self.0 && whole != i64::MAX => serializer.serialize_i64(whole),
            _ => serializer.serialize_f64(self.0),
        }
    }
}

/// The one unit in which a report shows its weights.
pub(super) struct Scale {
    divisor: f64,
    suffix: String,
}

impl Scale {
    /// Time is shown in milliseconds, unless there is less than one.
    pub(super) fn new(unit: &Unit, total: f64) -> Self {
        let (divisor, suffix) = match unit.in_nanoseconds() {
            Some(length) if total.abs() * length >= 1e6 => (1e6 / length, " ms".into()),
            Some(length) => (1.0 / length, " ns".into()),
            None if *unit == Unit::Samples => (1.0, String::new()),
            None => (1.0, format!(" {unit}")),
        };
        Self { divisor, suffix }
    }

    /// A number of samples is bare; anything else has its unit.
    pub(super) fn show(&self, weight: f64) -> String {
        let number = weight / self.divisor;
        let rounded = match number.abs() {
            _ if number.fract() == 0.0 => number.to_string(),
            10.0.. => format!("{number:.1}"),
            _ => format!("{number:.2e}"),
        };
        format!("{}{}", rounded.parse().unwrap_or(number), self.suffix)
    }

    /// With the unit in any case.
    pub(super) fn spell(&self, weight: f64) -> String {
        self.show(weight) + if self.is_samples() { " samples" } else { "" }
    }

    pub(super) fn is_samples(&self) -> bool {
        self.suffix.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_shown_in_one_readable_unit() {
        for (unit, total, weight, shown) in [
            (Unit::Samples, 1e12, 1e12, "1000000000000"),
            (Unit::Samples, 1.0, 0.000_123_456, "0.000123"),
            (Unit::Nanoseconds, 2e9, 1_234_567_890.0, "1234.6 ms"),
            (Unit::Seconds, 2.0, 0.25, "250 ms"),
            (Unit::Microseconds, 20.0, 1.5, "1500 ns"),
            (Unit::Bytes, 9.0, -8.0, "-8 bytes"),
        ] {
            assert_eq!(Scale::new(&unit, total).show(weight), shown);
        }
    }

    #[test]
    fn sums_of_fractions_settle() {
        assert_eq!(settled(0.1 + 0.2), 0.3);
        assert_eq!(settled(9_007_199_254_740_991.0), 9_007_199_254_740_991.0);
    }
}
