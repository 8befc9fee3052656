//! Empty: it is here so that `cargo test` compiles the library.
