//! The one place that decides which weights may be summed, compared or converted to time.

use super::{Period, Quantity, Unit, WeightType};

/// What a viewer takes for the interval where a file gives none.
const ASSUMED_INTERVAL_MS: f64 = 1.0;

impl WeightType {
    /// Whether it is CPU time or wall time, or samples of them. All of these add up.
    pub fn is_run_time(&self) -> bool {
        match &self.unit {
            Unit::Samples => self.quantity.is_time() || self.quantity == Quantity::Unknown,
            unit => self.quantity.is_time() && unit.in_nanoseconds().is_some(),
        }
    }

    /// Whether it is time that a program took, so that less of it means faster.
    pub fn is_time_taken(&self) -> bool {
        self.is_run_time() || self.quantity == Quantity::TracedTime
    }

    /// Whether it is time in which a thread may have run or waited. Where all of it is waiting,
    /// that is what a report is about, so none of it is idle.
    pub fn can_be_idle(&self) -> bool {
        use Quantity::{Time, TracedTime, Unknown, WallTime};
        matches!(self.quantity, WallTime | Time | TracedTime | Unknown)
            && (self.unit == Unit::Samples || self.unit.in_nanoseconds().is_some())
    }

    /// How long a weight of 1 is, if it is a time of known length.
    pub fn milliseconds_each(&self) -> Option<f64> {
        self.size().in_milliseconds()
    }

    /// Whether the two measure the same thing, so that their sum or difference means something.
    pub fn is_like(&self, other: &Self) -> bool {
        if self.is_run_time() || other.is_run_time() {
            return self.is_run_time() && other.is_run_time();
        }
        let is_same_quantity = match (&self.quantity, &other.quantity) {
            (Quantity::Unknown, _) | (_, Quantity::Unknown) => self.name == other.name,
            (own, theirs) => own == theirs,
        };
        is_same_quantity && self.size().unit.factor_to(&other.size().unit).is_some()
    }

    /// Whether it counts samples as equal, where `default` weighs each by its events.
    pub(crate) fn ignores_periods_of(&self, default: &Self) -> bool {
        self.unit == Unit::Samples
            && default.unit != Unit::Samples
            && matches!(default.quantity, Quantity::Event(_))
    }

    /// What a weight of 1 stands for.
    fn size(&self) -> Period {
        let period = self.period.clone().filter(|_| self.unit == Unit::Samples);
        period.unwrap_or_else(|| Period::new(1.0, self.unit.clone()))
    }
}

impl Unit {
    /// What a number of this unit is multiplied by to be in the other, if the two convert.
    pub fn factor_to(&self, other: &Self) -> Option<f64> {
        if self == other {
            Some(1.0)
        } else {
            Some(self.in_nanoseconds()? / other.in_nanoseconds()?)
        }
    }
}

/// One type of weight in which several alike ones can be summed or compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CommonScale {
    /// That type.
    pub kind: WeightType,
    /// For each of the types, what its weights are multiplied by.
    pub factors: Vec<f64>,
    /// The positions of those that count samples of an unknown length, which had to be assumed.
    pub assumed: Vec<usize>,
}

impl CommonScale {
    /// None unless all of them are alike.
    pub fn of(kinds: &[&WeightType]) -> Option<Self> {
        let first = *kinds.first()?;
        if !kinds.iter().all(|kind| first.is_like(kind)) {
            return None;
        }
        let mut scale =
            if first.is_run_time() { Self::of_run_times(kinds)? } else { Self::of_amounts(kinds)? };
        scale.kind.quantity =
            kinds.iter().fold(first.quantity.clone(), |sum, kind| sum.added_to(&kind.quantity));
        Some(scale)
    }

    /// The length that was taken for a sample of an unknown length.
    pub fn assumed_milliseconds(&self) -> f64 {
        match self.kind.unit {
            Unit::Samples => self.kind.milliseconds_each().unwrap_or(ASSUMED_INTERVAL_MS),
            _ => ASSUMED_INTERVAL_MS,
        }
    }

    /// Whether totals can be compared: samples of an unknown length can be with other samples, by
    /// their number, but not with a time.
    pub fn compares_totals(&self) -> bool {
        self.assumed.is_empty() || self.kind.unit == Unit::Samples
    }

    fn of_run_times(kinds: &[&WeightType]) -> Option<Self> {
        let first = kinds[0];
        let counts = || kinds.iter().filter(|kind| kind.unit == Unit::Samples);
        // Samples of so many cycles each tell no time, but it is plain that they differ.
        let periods = counts().filter_map(|kind| kind.period.as_ref());
        if !all_equal(periods.filter(|period| period.in_milliseconds().is_none())) {
            return None;
        }
        let lengths: Vec<Option<f64>> = kinds.iter().map(|kind| kind.milliseconds_each()).collect();
        let mut assumed: Vec<usize> =
            (0..kinds.len()).filter(|&at| lengths[at].is_none()).collect();
        if counts().count() == kinds.len() && all_equal(lengths.iter().flatten()) {
            let known = lengths.iter().position(Option::is_some);
            assumed.retain(|_| known.is_some());
            let kind =
                WeightType { period: kinds[known.unwrap_or(0)].period.clone(), ..first.clone() };
            return Some(Self { kind, factors: vec![1.0; kinds.len()], assumed });
        }
        if counts().count() == 0 && all_equal(kinds.iter().map(|kind| &kind.name)) {
            return Self::of_amounts(kinds);
        }
        let factors = lengths.iter().map(|ms| ms.unwrap_or(ASSUMED_INTERVAL_MS)).collect();
        Some(Self { kind: WeightType::new("time", Unit::Milliseconds), factors, assumed })
    }

    /// In the finest of their units.
    fn of_amounts(kinds: &[&WeightType]) -> Option<Self> {
        let sizes: Vec<Period> = kinds.iter().map(|kind| kind.size()).collect();
        let assumed = Vec::new();
        if all_equal(kinds.iter().map(|kind| &kind.unit).zip(&sizes)) {
            return Some(Self { kind: kinds[0].clone(), factors: vec![1.0; kinds.len()], assumed });
        }
        let length = |unit: &Unit| unit.in_nanoseconds().unwrap_or(1.0);
        let units = sizes.iter().map(|size| &size.unit);
        let unit = units.min_by(|a, b| length(a).total_cmp(&length(b)))?;
        let factors = sizes.iter().map(|size| Some(size.amount * size.unit.factor_to(unit)?));
        let name = match kinds.iter().find(|kind| kind.unit != Unit::Samples) {
            Some(kind) => kind.name.clone(),
            None => kinds[0].quantity.to_string(),
        };
        let kind = WeightType { name, unit: unit.clone(), ..kinds[0].clone() };
        Some(Self { kind, factors: factors.collect::<Option<_>>()?, assumed })
    }
}

fn all_equal<T: PartialEq>(mut items: impl Iterator<Item = T>) -> bool {
    items.next().is_none_or(|first| items.all(|item| item == first))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `name unit`, then perhaps a period's amount and unit, then perhaps `=event`.
    fn kind(text: &str) -> WeightType {
        let (text, event) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        let words: Vec<&str> = text.split_whitespace().collect();
        let mut kind = WeightType::new(words[0], Unit::named(words[1]));
        kind.period = words.get(2).map(|n| Period::new(n.parse().unwrap(), Unit::named(words[3])));
        event.into_iter().fold(kind, |kind, name| kind.measuring(Quantity::Event(name.into())))
    }

    fn common(a: &str, b: &str) -> Option<String> {
        let CommonScale { kind, factors, assumed } = CommonScale::of(&[&kind(a), &kind(b)])?;
        Some(format!("{kind} in {} {factors:?} {assumed:?}", kind.unit))
    }

    #[test]
    fn alike_weights_get_one_scale() {
        for (a, b, expected) in [
            ("samples samples", "samples samples", "samples in samples [1.0, 1.0] []"),
            ("samples samples", "samples samples 2 ms", "samples in samples [1.0, 1.0] [0]"),
            (
                "samples samples 500 us",
                "samples samples 2 ms",
                "time in milliseconds [0.5, 2.0] []",
            ),
            ("samples samples", "cpu ns", "time in milliseconds [1.0, 1e-6] [0]"),
            ("cpu ms", "wall s", "time in milliseconds [1.0, 1000.0] []"),
            ("cpu ms", "cpu us", "cpu (CPU time) in microseconds [1000.0, 1.0] []"),
            ("delay s", "off_cpu ms", "delay (waiting) in milliseconds [1000.0, 1.0] []"),
            ("faults count =faults", "faults count", "faults in count [1.0, 1.0] []"),
            (
                "samples samples 5 count =faults",
                "faults count =faults",
                "faults in count [5.0, 1.0] []",
            ),
            (
                "samples samples 5 count =faults",
                "samples samples 7 count =faults",
                "faults in count [5.0, 7.0] []",
            ),
        ] {
            assert_eq!(common(a, b).as_deref(), Some(expected), "{a}, {b}");
        }
    }

    #[test]
    fn unlike_weights_get_none() {
        for (a, b) in [
            ("cpu ns", "delay ns"),
            ("cpu ns", "gc_pause ns"),
            ("samples samples", "contentions count"),
            ("samples samples", "samples samples =faults"),
            ("samples samples 5 count", "samples samples 7 count"),
            ("cycles count =cycles", "cache-misses count =cache-misses"),
            ("alloc_space bytes", "inuse_space bytes"),
            ("alloc_space bytes", "alloc_objects count"),
            ("alloc_space bytes", "bytes bytes"),
        ] {
            assert_eq!((common(a, b), common(b, a)), (None, None), "{a}, {b}");
        }
    }
}
