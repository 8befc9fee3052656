//! The `profpipe` command.

fn main() {}
