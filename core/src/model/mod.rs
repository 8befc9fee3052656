//! The one model that every importer fills, every transform reshapes and every exporter reads.
//!
//! A [`Profile`] holds tables that refer to each other by typed ids. Make one with a [`Builder`].
//! All times are milliseconds after the profile's [`Start`].

#[macro_use]
mod references;
#[macro_use]
mod table;

mod builder;
mod clock;
mod code;
mod column;
mod conventions;
mod extra;
mod ids;
mod labels;
mod markers;
mod meta;
mod outcome;
mod payload;
mod profile;
mod quantity;
mod remap;
mod samples;
mod scale;
mod side;
mod strings;
mod thread;
mod validate;
mod weight;
mod weight_choice;

#[cfg(test)]
mod tests;

pub use builder::Builder;
pub use code::{
    Category, Frame, Frames, Func, Funcs, Lib, NativeSymbol, Resource, ResourceKind, Source,
    SourceLocation, Stack, Stacks,
};
pub use column::{Column, Columns};
pub(crate) use column::{exact_integer, json_number};
#[doc(hidden)]
pub use conventions::{is_address, program_of};
pub use extra::{Extra, FormatExtra};
pub use ids::{
    CategoryId, FrameId, FuncId, Id, LabelSetId, LibId, LocationId, PayloadId, ProcessId,
    ResourceId, SourceId, StackId, StrId, SymbolId, ThreadId,
};
pub use labels::{Label, LabelSet, LabelValue};
pub use markers::{Marker, MarkerSchema, Markers, Phase};
pub use meta::{Meta, Start, System};
pub use outcome::{Failure, Outcome, TIMER_NAME};
pub use payload::{Payload, Typed};
pub use profile::Profile;
pub use quantity::{Period, Quantity};
pub use samples::{CpuDeltas, Samples, Weights};
#[doc(hidden)]
pub use scale::CommonScale;
#[doc(hidden)]
pub use side::Side;
pub use strings::Strings;
pub use table::List;
pub use thread::{Counter, Pause, Process, Thread, Tid};
pub use weight::{Unit, WeightType};
pub use weight_choice::WeightChoice;
