//! The format has no signature, so it is told by how its first fields are framed.

use profpipe_core::import::protobuf::{Field, fields};
use profpipe_core::plugin::{Match, Probe};
use prost::Message;

use super::wire;

pub(super) fn sniff(probe: &Probe) -> Match {
    let fitting = || fields(probe.bytes()).take_while(fits_profile);
    let mut strings = fitting().filter(|field| field.number == 6).filter_map(|field| field.body);
    if fitting().nth(1).is_some() && fitting().any(|field| is_known_message(&field)) {
        Match::Certain
    } else if strings.next().is_some_and(<[u8]>::is_empty) && strings.any(|later| later.len() > 1) {
        Match::Likely
    } else {
        Match::No
    }
}

/// Whether it is whole, and of the type that its number requires.
fn fits_profile(field: &Field) -> bool {
    field.is_whole
        && matches!((field.number, field.body), (1..=6 | 11 | 13, Some(_)) | (7..=10 | 12..=15, None))
}

/// No text holds the byte that starts a field 1 of integers, nor the one that numbers samples.
fn is_known_message(field: &Field) -> bool {
    let body = field.body.unwrap_or_default();
    match (field.number, body) {
        (1 | 11, [0x08, ..]) => wire::ValueType::decode(body).is_ok(),
        (2, [0x08 | 0x0a | 0x10 | 0x12, ..]) => {
            fields(body).all(|inner| inner.number <= 3) && wire::Sample::decode(body).is_ok()
        }
        (3, [0x08, ..]) => wire::Mapping::decode(body).is_ok(),
        (4, [0x08, ..]) => wire::Location::decode(body).is_ok(),
        (5, [0x08, ..]) => wire::Function::decode(body).is_ok(),
        _ => false,
    }
}
