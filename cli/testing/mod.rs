//! The checks that the built-in plugins pass, for yours.
//!
//! ```no_run
//! use profpipe::testing::Conversion;
//!
//! Conversion::new("tests/app.log", &["--from", "tracelog"]).assert_all("plain");
//! ```
//!
//! They run in the test's own process, with every plugin that is linked into it, and panic to fail.

mod exercise;
mod mutations;
mod reencodings;
mod round_trips;

use std::path::{Path, PathBuf};

use clap::Parser;
use profpipe_core::Result;
use profpipe_core::pipeline::{Pipeline, Setup, as_file_name};

pub use self::exercise::Exerciser;
pub use self::mutations::mutant;
use crate::chain;
use crate::flags::ChainArgs;
use crate::names::SNAPSHOT;
use crate::setup::UserFiles;
use crate::snapshots::{Captured, Store};

const ACCEPT: &str = "PROFPIPE_ACCEPT";

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Flags {
    #[arg(long)]
    from: Option<String>,

    #[arg(long, default_value = SNAPSHOT)]
    to: String,

    #[command(flatten)]
    chain: ChainArgs,
}

/// An input, and how it is converted.
pub struct Conversion {
    input: PathBuf,
    pipeline: Pipeline,
    setup: Setup,
}

impl Conversion {
    /// `flags` are those of `profpipe convert`: `--from`, `-t`, `--set` and `--to`, which is
    /// `snapshot` by default. There are no default transforms, and no plugins.toml of the user's.
    #[track_caller]
    pub fn new(input: impl AsRef<Path>, flags: &[&str]) -> Self {
        let (input, setup) = (input.as_ref().to_owned(), built_in_setup());
        let mut flags = unwrap(Flags::try_parse_from(flags));
        flags.chain.no_default_transforms = true;
        let inputs = chain::inputs(std::slice::from_ref(&input), flags.from.as_deref());
        let outputs = vec![chain::stage("--to", Some(&flags.to), None)];
        let pipeline = unwrap(chain::build(inputs, outputs, &flags.chain, &setup));
        Self { input, pipeline, setup }
    }

    /// All four checks. `name` is that of the snapshot.
    #[track_caller]
    pub fn assert_all(&self, name: &str) {
        self.assert_snapshot(name);
        self.assert_reencodings();
        self.assert_mutations();
        self.assert_round_trips();
    }

    /// The warnings, and then the output as text, for a snapshot library of your choice.
    #[track_caller]
    pub fn snapshot(&self) -> String {
        self.capture().texts().into_iter().rev().map(|(_, text)| text).collect()
    }

    /// Compares the output and the warnings with their snapshots, in `snapshots/` beside the input.
    /// With `PROFPIPE_ACCEPT=1` in the environment, it stores them instead.
    #[track_caller]
    pub fn assert_snapshot(&self, name: &str) {
        let owner = self.input.file_name().unwrap_or_default().to_string_lossy();
        let store = Store::new(self.input.parent().unwrap_or(Path::new("")), &owner);
        let changes = unwrap(store.changes(&as_file_name(name), self.capture().texts()));
        if std::env::var(ACCEPT).is_ok_and(|value| value == "1") {
            return unwrap(changes.iter().try_for_each(|change| change.accept()));
        }
        let diffs = String::from_iter(changes.iter().map(|change| change.diff()));
        assert!(changes.is_empty(), "\n{diffs}If this is right, run the test with {ACCEPT}=1.");
    }

    #[track_caller]
    fn capture(&self) -> Captured {
        unwrap(Captured::of(self.pipeline.clone(), &self.setup))
    }
}

#[track_caller]
fn built_in_setup() -> Setup {
    unwrap(UserFiles::default().load(None))
}

/// With the message as users would see it.
#[track_caller]
fn unwrap<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
