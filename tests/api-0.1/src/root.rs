//! The items at the top of the crate.

use std::convert::identity;
use std::fmt::{Debug, Display};
use std::io;
use std::process::ExitCode;

use profpipe::{Error, Result, serde_json};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Auto;

fn program() {
    let _: fn() -> ExitCode = profpipe::main;
}

fn error<Text: Display>() {
    functions! { Error {
        new: fn(Text) -> Error,
        usage: fn(Text) -> Error,
        at: fn(Error, Text) -> Error,
    }}
    implements! { Error: Auto + Clone + Debug + Display + Eq + std::error::Error }
    implements! { Error: From<io::Error> + From<serde_json::Error> }
}

fn result<T, E>() {
    let _: fn(Result<T>) -> std::result::Result<T, Error> = identity;
    let _: fn(Result<T, E>) -> std::result::Result<T, E> = identity;
}

fn json() {
    implements! { serde_json::Value: Serialize + DeserializeOwned }
}
