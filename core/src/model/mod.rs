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
mod ids;
mod markers;
mod meta;
mod payload;
mod profile;
mod remap;
mod samples;
mod strings;
mod thread;
mod validate;
mod weight;

#[cfg(test)]
mod tests;

pub use builder::Builder;
pub use code::{
    Category, Frame, Frames, Func, Funcs, Lib, NativeSymbol, Resource, ResourceKind, Source,
    SourceLocation, Stack, Stacks,
};
pub use column::{Column, Columns};
pub(crate) use column::{exact_integer, json_number};
pub use ids::{
    CategoryId, FrameId, FuncId, Id, LibId, LocationId, PayloadId, ProcessId, ResourceId, SourceId,
    StackId, StrId, SymbolId, ThreadId,
};
pub use markers::{Marker, MarkerSchema, Markers, Phase};
#[doc(hidden)]
pub use meta::Sampling;
pub use meta::{Meta, Start, System};
pub use payload::{Payload, Typed};
pub use profile::Profile;
pub use samples::{CpuDeltas, Samples, Weights};
pub use strings::Strings;
pub use table::List;
pub use thread::{Counter, Pause, Process, Thread, Tid};
pub use weight::{Unit, WeightChoice, WeightType};

/// Metadata that the model has no field for, carried along untouched.
pub type Extra = serde_json::Map<String, serde_json::Value>;
