//! What importers have in common, and what the runner does to every profile that one returns.

mod call_graph;
mod enter_leave;
mod event_tables;
mod finish;
mod frames;
mod malformed;
mod perf_event;
pub mod protobuf;
pub mod recorded;
mod sums;
mod thread_frames;

pub use call_graph::CallGraph;
pub use enter_leave::Calls;
pub use event_tables::{EventTables, Row};
pub(crate) use finish::note_new_names;
pub use finish::{finish, program_of};
pub use frames::{KnownFrames, RecentStacks, as_caller, as_idle};
pub use malformed::{MalformedLines, refuse_carriage_returns, warn_of_replaced_text};
pub use perf_event::PerfEvent;
pub use sums::Sums;

use crate::model::CaveatKind;
use crate::plugin::Context;
use crate::wording::percent;

/// Nearly every recording has a few stacks that end early, or addresses without a name. Below this
/// share, the user need not act.
pub const HARMLESS_SHARE: f64 = 0.01;

/// Tells that a recorder lost samples, with a warning unless they are few beside those that it kept.
pub fn tell_of_lost_samples(text: &str, lost: usize, kept: usize, cx: &mut Context) {
    if (lost as f64) < (lost as f64 + kept as f64) * HARMLESS_SHARE {
        cx.note(text);
    } else {
        cx.warn(text);
    }
    cx.add_caveat(CaveatKind::LostSamples, text);
}

/// Tells that this share of the stacks lack their outer callers. `details` may say why, or what to do.
pub fn tell_of_cut_stacks(share: f64, details: &str, cx: &mut Context) {
    let headline = format!("{} of the stacks are cut short", percent(share));
    let caveat = format!("{headline}, so their outer callers' totals are too low");
    if share < HARMLESS_SHARE {
        cx.summarize(format!("{headline} (-v says why)"));
        cx.note(format!("{caveat}: {details}"));
    } else {
        cx.warn(format!("{caveat}: {details}"));
    }
    cx.add_caveat(CaveatKind::CutStacks, caveat);
}

/// The warning for an input that is valid, but empty.
pub const NO_SAMPLES: &str = "the file holds no samples";
