//! The toolkit that every plugin is built with, ours as much as yours. This crate knows no format.
//!
//! | Module | For |
//! |---|---|
//! | [`model`] | Profiles, and the builder that makes them |
//! | [`plugin`] | The three traits, descriptors, options and inputs |
//! | [`import`], [`json`] | What importers have in common |
//! | [`analysis`] | Which function is which, which samples count, and their call tree |
//! | [`report`] | Amounts and tables, as text, Markdown, HTML and JSON |
//! | [`wording`] | Pieces of messages |
//!
//! The `profpipe` crate re-exports these. The hidden modules serve its command line, and no plugin.

mod error;
mod input;
mod output;
mod text;

pub mod analysis;
pub mod import;
pub mod json;
pub mod model;
pub mod plugin;
pub mod report;
pub mod user_folders;
pub mod wording;

#[doc(hidden)]
pub mod cleanup;
#[doc(hidden)]
pub mod pipeline;

pub use error::{Error, Result};
// For `register!`.
#[doc(hidden)]
pub use inventory;
/// The JSON values that metadata, payloads and probes hold.
pub use serde_json;
