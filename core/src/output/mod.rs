//! Where results go. A file is never left half written.

mod destination;
mod gzip;
mod replacement;

use std::io::{BufWriter, Write};

pub(crate) use destination::{Destination, Opened, commit_all};

use crate::Result;

/// Lets `write` write to `out` through a buffer, and through gzip if asked to.
pub(crate) fn write_through(
    out: impl Write,
    is_gzipped: bool,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut buffered = BufWriter::with_capacity(64 << 10, out);
    if is_gzipped {
        let mut gzip = gzip::GzipWriter::new(&mut buffered)?;
        write(&mut gzip)?;
        gzip.finish()?;
    } else {
        write(&mut buffered)?;
    }
    Ok(buffered.flush()?)
}
