//! The one model that every importer fills, every transform reshapes and every exporter reads.
//!
//! A [`Profile`] holds tables that refer to each other by typed ids. Make one with a [`Builder`].
//! All times are milliseconds after the profile's [`Start`].

#[macro_use]
mod references;
#[macro_use]
mod table;

mod builder;
mod caveat;
mod clock;
mod code;
mod column;
mod common_weight;
mod counter;
mod ids;
mod labels;
mod markers;
mod meta;
mod outcome;
mod payload;
mod profile;
mod provenance;
mod quantity;
mod remap;
mod row_index;
mod samples;
mod scale;
mod strings;
mod texts;
mod thread;
mod validate;
mod weight;

#[cfg(test)]
mod tests;

pub use builder::Builder;
pub use caveat::{Caveat, CaveatKind, CaveatTally};
pub use clock::nanoseconds_since;
pub use code::{
    Category, Frame, Frames, Func, Funcs, Lib, NativeSymbol, Resource, ResourceKind, Source,
    SourceLocation, Stack, Stacks, is_address, is_hex,
};
pub use column::{Column, Columns};
pub(crate) use column::{exact_integer, json_number};
pub use common_weight::CommonWeight;
pub use counter::{Counter, CounterKind};
pub use ids::{
    CategoryId, FrameId, FuncId, Id, LabelSetId, LibId, LocationId, PayloadId, ProcessId,
    ResourceId, SourceId, StackId, StrId, SymbolId, ThreadId,
};
pub use labels::{Label, LabelSet, LabelValue};
pub use markers::{Marker, MarkerSchema, Markers, Phase};
pub use meta::{Extra, FormatExtra, Meta, Start};
pub use outcome::{Failure, Outcome, TIMER_NAME};
pub use payload::{Payload, Typed};
pub use profile::Profile;
pub use provenance::{Provenance, Side};
pub use quantity::{Period, Quantity};
pub use samples::{CpuDeltas, Samples, Weights};
pub use scale::CommonScale;
pub use strings::Strings;
pub use table::List;
pub use texts::TextKind;
pub use thread::{Pause, Process, System, Thread, Tid};
pub use weight::{Unit, WeightType};
