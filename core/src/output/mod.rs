//! Where results go. A file is never left half written.

mod destination;
mod gzip;

pub(crate) use destination::{Destination, Opened};
pub(crate) use gzip::GzipWriter;
