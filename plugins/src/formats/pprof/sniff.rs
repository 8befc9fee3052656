//! The format has no signature, so it is told by how its first fields are framed.

use profpipe_core::plugin::{Match, Probe};
use prost::Message;

use super::wire;

pub(super) fn sniff(probe: &Probe) -> Match {
    let mut rest = probe.bytes();
    let fields: Vec<Field> = std::iter::from_fn(|| next_field(&mut rest)).collect();
    let mut strings = fields.iter().filter(|field| field.number == 6);
    let starts_a_string_table = strings.next().is_some_and(|first| first.body.is_empty());
    if fields.len() >= 2 && fields.iter().any(Field::is_known_message) {
        Match::Certain
    } else if starts_a_string_table && strings.any(|later| later.body.len() > 1) {
        Match::Likely
    } else {
        Match::No
    }
}

struct Field<'a> {
    number: u8,
    body: &'a [u8],
}

impl Field<'_> {
    /// No text holds the byte that starts a field 1 of integers, nor the one that numbers samples.
    fn is_known_message(&self) -> bool {
        match (self.number, self.body) {
            (1 | 11, [0x08, ..]) => wire::ValueType::decode(self.body).is_ok(),
            (2, [0x08 | 0x0a | 0x10 | 0x12, ..]) => wire::Sample::decode(self.body).is_ok(),
            (3, [0x08, ..]) => wire::Mapping::decode(self.body).is_ok(),
            (4, [0x08, ..]) => wire::Location::decode(self.body).is_ok(),
            (5, [0x08, ..]) => wire::Function::decode(self.body).is_ok(),
            _ => false,
        }
    }
}

/// The next field of a profile, if it is whole and of the type that its number requires.
fn next_field<'a>(rest: &mut &'a [u8]) -> Option<Field<'a>> {
    const INTEGER: u8 = 0;
    const DELIMITED: u8 = 2;
    let key = *rest.split_off_first()?;
    let number = key >> 3;
    let integer = prost::encoding::decode_varint(rest).ok()?;
    let body = match (number, key & 7) {
        (1..=6 | 11 | 13, DELIMITED) => rest.split_off(..usize::try_from(integer).ok()?)?,
        (7..=10 | 12..=15, INTEGER) => &[],
        _ => return None,
    };
    Some(Field { number, body })
}
