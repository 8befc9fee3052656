//! Declares each option once, as a field.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::{OptionType, Pattern, Wildcards};

/// Declares a struct of options, and its constant `OPTIONS` for [`Plugin::with_options`](super::Plugin::with_options).
///
/// A field's doc comment is the option's help, and its type an [`OptionValue`]. An option that has
/// neither a default nor the type `Option` is required. The crate must depend on `serde`.
///
/// ```
/// # use profpipe_core::analysis::WeightOption;
/// profpipe_core::options! {
///     struct Prune {
///         /// The frames to keep
///         #[main]                   // `-t prune=VALUE` sets it
///         depth: usize = "20",      // the default, as on the command line
///         /// A note to add
///         note: Option<String>,
///         ..weight: WeightOption,   // all options of another such struct
///     }
/// }
/// let names = Prune::OPTIONS.iter().map(|option| option.name());
/// assert!(names.eq(["depth", "note", "weight"]));
/// ```
#[macro_export]
macro_rules! options {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $(
                $(#[doc = $doc:literal])+
                $(#[main $($is_main:lifetime)?])?
                $(#[shared($table:literal)])?
                $field_visibility:vis $field:ident: $type:ty $(= $default:literal)?,
            )*
            $(..$group_visibility:vis $group:ident: $group_type:ty,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(::serde::Deserialize)]
        $visibility struct $name {
            $($(#[doc = $doc])+ $field_visibility $field: $type,)*
            $(
                /// Further options.
                #[serde(flatten)]
                $group_visibility $group: $group_type,
            )*
        }

        impl $name {
            /// Its options, for its descriptor.
            pub const OPTIONS: &'static [$crate::plugin::OptionSpec] = {
                use $crate::plugin::OptionSpec;
                const OWN: &[OptionSpec] = &[$(
                    OptionSpec::of::<$type>(stringify!($field), concat!($($doc),+).trim_ascii())
                        $(.main($($is_main)?))?
                        $(.shared_with($table))?
                        $(.with_default($default))?,
                )*];
                const COUNT: usize = OWN.len() $(+ <$group_type>::OPTIONS.len())*;
                &OptionSpec::join::<COUNT>(&[OWN $(, <$group_type>::OPTIONS)*])
            };
        }
    };
}

/// A type that an option's field may have. Implement it for a type of your own.
pub trait OptionValue {
    /// How its value is read and checked, before it is deserialised.
    const TYPE: OptionType;
    /// Whether it may be left out.
    const IS_OPTIONAL: bool = false;
}

macro_rules! option_values {
    ($($type:ty: $option_type:expr;)*) => {$(
        impl OptionValue for $type {
            const TYPE: OptionType = $option_type;
        }
    )*};
}

option_values! {
    bool: OptionType::Bool;
    usize: OptionType::Integer;
    NonZeroUsize: OptionType::Integer;
    f64: OptionType::Number;
    String: OptionType::Text;
    PathBuf: OptionType::Path;
    Pattern: OptionType::Regex;
    Wildcards: OptionType::List(&OptionType::Text);
}

impl<T: OptionValue> OptionValue for Vec<T> {
    const TYPE: OptionType = OptionType::List(&T::TYPE);
}

impl<T: OptionValue> OptionValue for Option<T> {
    const TYPE: OptionType = T::TYPE;
    const IS_OPTIONAL: bool = true;
}
