//! Runs the real tools.

use super::{Ran, Sandbox};

/// Runs a command whose words hold no spaces, and returns its output.
pub fn tool(sandbox: &Sandbox, line: &str) -> String {
    let words: Vec<&str> = line.split_whitespace().collect();
    Ran::of(sandbox.program(words[0]).args(&words[1..])).ok().stdout
}

/// Runs Go without the network and without the user's settings.
pub fn go(sandbox: &Sandbox, args: &[&str]) -> String {
    let mut command = sandbox.program("go");
    command.envs([
        ("GOTOOLCHAIN", "local"),
        ("GOPROXY", "off"),
        ("GOFLAGS", ""),
        ("CGO_ENABLED", "0"),
    ]);
    Ran::of(command.env("PPROF_TMPDIR", sandbox.path("pprof")).args(args)).ok().stdout
}

/// A folder with one of `fixtures/programs/`.
pub fn with_program(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, super::read(super::fixture(&format!("programs/{name}"))));
    sandbox
}

/// The path of what `.ci/tools` keeps off the PATH.
pub fn installed(path: &str) -> String {
    format!("{}/{path}", std::env::var("PROFPIPE_TOOLS").expect("source .ci/tools first"))
}
