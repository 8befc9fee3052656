//! The type of a weight: its name, its unit and what it measures.

use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{Period, Quantity};

/// The unit of a weight.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Unit {
    /// Samples, each of which stands for one period.
    Samples,
    /// Nanoseconds.
    Nanoseconds,
    /// Microseconds.
    Microseconds,
    /// Milliseconds.
    Milliseconds,
    /// Seconds.
    Seconds,
    /// Bytes.
    Bytes,
    /// Anything else, such as `count` or `cycles`.
    Other(String),
}

impl Unit {
    /// The unit with this name or abbreviation.
    pub fn named(name: &str) -> Self {
        match name {
            "samples" | "sample" => Self::Samples,
            "nanoseconds" | "nanosecond" | "ns" => Self::Nanoseconds,
            "microseconds" | "microsecond" | "us" | "µs" => Self::Microseconds,
            "milliseconds" | "millisecond" | "ms" => Self::Milliseconds,
            "seconds" | "second" | "s" => Self::Seconds,
            "bytes" | "byte" => Self::Bytes,
            other => Self::Other(other.into()),
        }
    }

    /// A number of things, such as events or objects.
    pub fn count() -> Self {
        Self::Other("count".into())
    }

    /// Its name, in the plural.
    pub fn name(&self) -> &str {
        match self {
            Self::Samples => "samples",
            Self::Nanoseconds => "nanoseconds",
            Self::Microseconds => "microseconds",
            Self::Milliseconds => "milliseconds",
            Self::Seconds => "seconds",
            Self::Bytes => "bytes",
            Self::Other(name) => name,
        }
    }

    /// How long it is, if it is a unit of time.
    pub fn in_nanoseconds(&self) -> Option<f64> {
        match self {
            Self::Nanoseconds => Some(1.0),
            Self::Microseconds => Some(1e3),
            Self::Milliseconds => Some(1e6),
            Self::Seconds => Some(1e9),
            _ => None,
        }
    }
}

impl From<String> for Unit {
    fn from(name: String) -> Self {
        Self::named(&name)
    }
}

impl From<Unit> for String {
    fn from(unit: Unit) -> Self {
        unit.name().into()
    }
}

impl Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What a column of weights measures.
///
/// Its name and unit identify it, and only they count for equality: within a profile, weights that
/// share both can be summed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WeightType {
    /// The name by which users choose it, such as `samples`, `cpu` or `alloc_space`.
    pub name: String,
    /// Its unit.
    pub unit: Unit,
    /// What it measures.
    pub quantity: Quantity,
    /// How often that was sampled, where the period is constant. Samples of time that give none
    /// get the profile's [`interval`](super::Meta::interval) on import.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
}

impl WeightType {
    /// A weight of this name and unit. The usual names, such as `cpu`, `delay` and `inuse_space`,
    /// tell what it measures; for others, say so with [`WeightType::measuring`].
    pub fn new(name: &str, unit: Unit) -> Self {
        let quantity = Quantity::by_convention(name, &unit);
        Self { name: name.into(), unit, quantity, period: None }
    }

    /// The number of samples.
    pub fn samples() -> Self {
        Self {
            name: "samples".into(),
            unit: Unit::Samples,
            quantity: Quantity::Unknown,
            period: None,
        }
    }

    /// How often the last function of a stack was called there.
    pub fn calls() -> Self {
        Self::new("calls", Unit::count()).measuring(Quantity::Event("calls".into()))
    }

    /// Says what it measures.
    #[must_use]
    pub fn measuring(self, quantity: Quantity) -> Self {
        Self { quantity, ..self }
    }

    /// Whether the two are equal in what they measure and in their period too.
    pub fn is_exactly(&self, other: &Self) -> bool {
        let in_ms = |kind: &Self| kind.period.as_ref()?.in_milliseconds();
        let has_same_period =
            self.period == other.period || in_ms(self).is_some() && in_ms(self) == in_ms(other);
        self == other && self.quantity == other.quantity && has_same_period
    }

    /// What follows a number of it in a report: `bytes`, or `cycles` rather than `count`.
    pub fn unit_label(&self) -> &str {
        if self.unit == Unit::count() { &self.name } else { self.unit.name() }
    }
}

impl PartialEq for WeightType {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.unit == other.unit
    }
}

impl Eq for WeightType {}

impl Hash for WeightType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.unit).hash(state);
    }
}

/// `cpu (CPU time)`, for a message.
impl Display for WeightType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.quantity.to_string() {
            quantity if quantity == self.name || self.quantity == Quantity::Unknown => {
                f.write_str(&self.name)
            }
            quantity => write!(f, "{} ({quantity})", self.name),
        }
    }
}
