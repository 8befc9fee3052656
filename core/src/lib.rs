//! The profile model, the plugin traits and the pipeline runner. This crate knows no format.
//!
//! Plugin authors use [`model`] and [`plugin`], which the `profpipe` crate re-exports. Hidden
//! items serve profpipe's own crates and may change in any release.

mod error;
mod input;
mod output;

pub mod model;
pub mod plugin;

#[doc(hidden)]
pub mod cleanup;
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod pipeline;
#[doc(hidden)]
pub mod user_folders;
#[doc(hidden)]
pub mod wording;

pub use error::{Error, Result};
/// The JSON values that metadata, payloads and probes hold.
pub use serde_json;

#[doc(hidden)]
pub use inventory;
