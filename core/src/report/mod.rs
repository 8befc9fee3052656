//! What reports have in common: their options, their first lines, and tables as text, Markdown, HTML,
//! CSV or JSON.
//!
//! A report gets a [`Selection`](crate::analysis::Selection) from its [`Settings`], and puts its
//! findings beside a [`Summary`] in a struct that implements [`Report`].

mod amounts;
mod document;
mod keys;
mod settings;
mod summary;
mod weight;

pub use amounts::{Amount, Scale};
pub use document::html::{Application, html_document};
pub use document::{Cell, Document, Line, Report, Row, Sheet, Table};
pub use keys::Keys;
pub use settings::{Boilerplate, ListSettings, Percent, RowSettings, Settings, Style};
pub use summary::{Summary, ThreadName, caveat_lines, keep_heaviest};
pub use weight::NamedWeight;
