//! What the fuzz targets share.

use profpipe::testing::Exerciser;

thread_local! {
    static EXERCISER: Exerciser = Default::default();
}

/// Imports the bytes and, if they are valid, transforms and exports the profile in every way.
pub fn import(importer: &str, bytes: &[u8]) {
    EXERCISER.with(|exerciser| exerciser.run(importer, bytes));
}

/// Hands a symbol to every demangler.
pub fn demangle(symbol: &str) {
    EXERCISER.with(|exerciser| exerciser.demangle(symbol));
}
