//! Markers and their payloads.

use std::fmt::Debug;

use profpipe::model::{
    CategoryId, Columns, Extra, Marker, MarkerSchema, Markers, Payload, PayloadId, Phase, StackId,
    StrId, Typed,
};
use profpipe::serde_json::Value;

use crate::Auto;

fn marker() {
    fields! { Marker {
        name: StrId,
        phase: Phase,
        category: Option<CategoryId>,
        payload: Option<PayloadId>,
    }}
    functions! { Marker {
        new: fn(StrId, Phase, Option<f64>, Option<f64>) -> Marker,
        start: fn(&Marker) -> Option<f64>,
        end: fn(&Marker) -> Option<f64>,
    }}
    implements! { Marker: Auto + Copy + Debug }
}

fn phase() {
    variants! { exhaustive Phase { Instant, Interval, Start, End } }
    constant_patterns!(Phase::Instant);
    implements! { Phase: Auto + Copy + Debug + Eq }
}

fn markers() {
    fields! { Markers { columns: Columns } }
    functions! { Markers {
        len: fn(&Markers) -> usize,
        is_empty: fn(&Markers) -> bool,
        push: fn(&mut Markers, Marker),
        select: fn(&mut Markers, &[usize]),
    }}
    fn iter(markers: &Markers) -> impl ExactSizeIterator<Item = Marker> + Clone {
        Markers::iter(markers)
    }
    implements! { Markers: Auto + Clone + Debug + Default }
}

fn schema() {
    fields! { MarkerSchema { name: String, definition: Extra } }
    functions! { MarkerSchema { new: fn(&str, Extra) -> MarkerSchema } }
    implements! { MarkerSchema: Auto + Clone + Debug + PartialEq }
}

fn payload<Render: FnMut(Typed) -> Value>() {
    functions! { Payload {
        new: fn(Value, Vec<(Box<str>, Typed)>) -> Payload,
        typed: fn(&Payload) -> &[(Box<str>, Typed)],
        to_json: fn(&Payload, Render) -> Value,
    }}
    implements! { Payload: Auto + Clone + Debug + PartialEq }
}

fn typed() {
    variants! { Typed { String(StrId), Stack(Option<StackId>), Time(f64) } }
    constant_patterns!(Typed::Stack(None));
    implements! { Typed: Auto + Copy + Debug + PartialEq }
}
