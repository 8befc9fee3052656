//! What real recorders write: in kept files, and in fresh recordings of `fixtures/programs/`.

mod bpf_and_dtrace;
mod compressed;
mod dotnet;
mod java;
mod lean;
mod native;
mod python;
mod ruby;
mod traces;

use serde_json::Value;

use crate::support::tools::{installed, with_program};
use crate::support::top::{Top, assert_near};
use crate::support::*;

fn input(name: &str) -> String {
    fixture(&format!("recorders/{name}"))
}

#[track_caller]
fn top(name: &str, flags: &str) -> Top {
    Sandbox::new().top(&input(name), flags)
}

#[track_caller]
fn info(sandbox: &Sandbox, file: &str) -> Value {
    sandbox.run(&["info", file, "--json"]).ok().json()
}

#[track_caller]
fn assert_info_shows(name: &str, flags: &[&str], words: &str) {
    let text = Sandbox::new().run(&[&["info", &input(name)], flags].concat()).ok().stdout;
    assert!(text.contains(words), "expected {words:?} in: {text}");
}
