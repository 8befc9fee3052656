//! Everything that the documentation of profpipe 0.1 shows, used from outside with its exact types.
//!
//! This crate is never edited: if it stops compiling, so may a plugin written for 0.1. A later
//! release adds a crate of its own. Nothing here is run.

#![allow(deprecated)]
#![allow(dead_code, clippy::type_complexity)]

use std::panic::{RefUnwindSafe, UnwindSafe};

/// Each function has this signature. A type parameter of the caller stands for a generic argument.
macro_rules! functions {
    ($owner:ty { $($name:ident: $signature:ty),+ $(,)? }) => {
        $(let _: $signature = <$owner>::$name;)+
    };
}

/// Each field is public and has this type. There may be others.
macro_rules! fields {
    ($owner:ty { $($name:ident: $type:ty),+ $(,)? }) => {
        $(let _: fn($owner) -> $type = |owner| owner.$name;)+
    };
}

/// Each variant can be made and matched. There may be others, unless the enum is `exhaustive`.
macro_rules! variants {
    (exhaustive $owner:ident { $($name:ident $(($payload:ty))?),+ $(,)? }) => {
        variants! { $owner { $($name $(($payload))?),+ } }
        let _ = |value: $owner| match value { $($owner::$name { .. } => {})+ };
    };
    ($owner:ident { $($name:ident $(($payload:ty))?),+ $(,)? }) => {$(
        let _ = || -> $owner { $owner::$name $((crate::any::<$payload>()))? };
        $(let _: fn($payload) -> $owner = $owner::$name;)?
        let _ = |value: $owner| matches!(value, $owner::$name { .. });
    )+};
}

/// Each type meets these bounds.
macro_rules! implements {
    ($($type:ty),+: $($bounds:tt)+) => {{
        fn check<Type: $($bounds)+>() {}
        $(check::<$type>();)+
    }};
}

/// A constant of each enum can be a pattern, which takes a derived `PartialEq`.
macro_rules! constant_patterns {
    ($($owner:ident::$name:ident $(($payload:expr))?),+) => {$({
        const VALUE: $owner = $owner::$name $(($payload))?;
        let _ = |value: $owner| matches!(value, VALUE);
    })+};
}

mod code;
mod markers;
mod plugin;
mod profile;
mod root;
mod samples;
mod tables;

/// All the auto traits.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

fn any<T>() -> T {
    unreachable!()
}
