//! Where a type of sample has the fields that are read of each of millions of events.

use super::events::{SAMPLED, sampled};
use super::metadata::{Type, Types};

/// Equal for the events of one chunk that differ in no more than their time and their amount.
pub(super) type SituationKey = (u64, u64, u64, u64, u64, u64);

/// Positions among the type's fields.
pub(super) struct Layout {
    /// In [`SAMPLED`].
    pub kind: usize,
    /// These two only where they are plain `long`s.
    pub start_time: Option<usize>,
    pub amount: Option<usize>,
    situation: [Option<usize>; 5],
}

impl Layout {
    pub(super) fn of(of_type: &Type, types: &Types) -> Option<Self> {
        let kind = sampled(&of_type.name)?;
        let (_, _, amount, class_field) = &SAMPLED[kind];
        let position = |name: &str| of_type.fields.iter().position(|field| field.name == name);
        let is_long = |&position: &usize| {
            let field = &of_type.fields[position];
            let is_plain = field.is_one_number && !field.is_pooled;
            is_plain && types.0.get(&field.type_id).is_some_and(|it| it.name == "long")
        };
        Some(Self {
            kind,
            start_time: position("startTime").filter(is_long),
            amount: amount.field().and_then(position).filter(is_long),
            situation: [
                position("stackTrace"),
                position("state"),
                position(class_field).or(position("object")),
                position("sampledThread"),
                position("eventThread"),
            ],
        })
    }

    /// `numbers` are by field.
    pub(super) fn situation_key(&self, type_id: u64, numbers: &[u64]) -> SituationKey {
        let [a, b, c, d, e] = self.situation.map(|position| position.map_or(0, |at| numbers[at]));
        (type_id, a, b, c, d, e)
    }
}
