//! What a plugin is made of: one of three traits, and a [`Plugin`] that describes it.

mod context;
mod descriptor;
mod messages;
mod options;
mod parts;
mod traits;

pub use context::Context;
#[doc(hidden)]
pub use descriptor::{
    Constructor, Instance, RecordingFolder, UnreadEndings, UnreadFolder, UnreadFormat,
};
pub use descriptor::{Kind, Match, Plugin};
pub use options::{OptionSpec, OptionType, Pattern};
#[doc(hidden)]
pub use parts::Part;
pub use traits::{Exporter, Importer, Takes, Transform};

#[doc(hidden)]
pub use crate::input::files::{is_file, is_folder};
pub use crate::input::side_files::{open_side_file, read_side_file};
pub use crate::input::{Input, Lines, Probe};
#[doc(hidden)]
pub use crate::input::{SeekableInput, too_large};

/// Makes a [`Plugin`] known to every program that links the crate in which this stands.
#[macro_export]
macro_rules! register {
    ($plugin:expr) => {
        $crate::inventory::submit! { $plugin }
    };
}
