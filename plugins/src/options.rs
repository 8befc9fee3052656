//! Options that several plugins share.

use profpipe_core::plugin::{OptionSpec, OptionType};

/// For exporters that hold one weight; hand its value to `Profile::choose_weight`.
pub(crate) const WEIGHT: OptionSpec = OptionSpec::new(
    "weight",
    OptionType::Text,
    "The type of weight to use, such as `alloc_space`; by default the profile's first",
);
