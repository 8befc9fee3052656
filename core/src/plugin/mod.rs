//! What a plugin is made of: one of three traits, its options, and a [`Plugin`] that describes it.

mod byte_size;
mod context;
mod declare_options;
mod descriptor;
mod disassembler;
mod features;
mod format_rules;
mod messages;
mod options;
mod traits;
mod wildcards;

pub use byte_size::ByteSize;
pub use context::Context;
pub use declare_options::OptionValue;
pub(crate) use descriptor::{Effect, Instance};
pub use descriptor::{Kind, Match, Plugin, require_stacks};
pub use disassembler::{Disassembler, Instruction, Routine};
pub use features::Feature;
pub use format_rules::{FormatRules, NewIds, format_rules};
pub use options::{OptionSpec, OptionType, Pattern};
pub use traits::{Exporter, Importer, OutputSize, ProfileCount, ProfileStream, Transform};
pub use wildcards::{IdleLists, Wildcards};

pub use crate::input::files::{is_file, is_folder};
pub use crate::input::side_files::{is_isolated, is_within_reach, open_side_file, read_side_file};
pub use crate::input::{
    Input, Lines, Observer, Probe, RecordingFolder, SeekableInput, UnreadEndings, UnreadFolder,
    UnreadFormat, UnreadReport, ZstdStream, too_large, without_compression,
};

/// Makes a [`Plugin`] known to every program that links the crate in which this stands.
#[macro_export]
macro_rules! register {
    ($plugin:expr) => {
        $crate::inventory::submit! { $plugin }
    };
}

/// The same, but not in that crate's own unit tests. They then compile only the code that they call,
/// which for a large crate is several times faster.
#[macro_export]
macro_rules! register_outside_tests {
    ($plugin:expr) => {
        #[cfg(not(test))]
        $crate::register! { $plugin }
        #[cfg(test)]
        const _: () = _ = || $plugin;
    };
}
