//! `profpipe test`.

use std::env;
use std::path::{Path, PathBuf};

use clap::Args;
use profpipe_core::pipeline::{Pipeline, PipelineFile, Plan, Setup, Test, isolate};
use profpipe_core::wording::{count, printable};
use profpipe_core::{Error, Result};

use crate::console;
use crate::setup::UserFiles;
use crate::snapshots::{Captured, Store};
use crate::status::Status;

#[derive(Args)]
pub struct TestArgs {
    /// Pipeline files with `[[test]]` entries
    #[arg(required = true, value_name = "FILE.toml")]
    files: Vec<PathBuf>,

    /// Store the outputs as the new snapshots
    #[arg(long)]
    accept: bool,
}

#[derive(Default)]
struct Score {
    passed: usize,
    differing: usize,
    /// Those that did not run to their end.
    broken: usize,
}

pub fn run(args: &TestArgs, files: &UserFiles) -> Result<Status> {
    isolate();
    let (start, mut score) = (env::current_dir()?, Score::default());
    for path in &args.files {
        // From the file's own folder, every path in an output reads the same wherever that is.
        let folder = start.join(path.parent().unwrap_or(Path::new("")));
        env::set_current_dir(folder).map_err(|error| Error::usage(error).at(path.display()))?;
        run_file(path, args.accept, files, &mut score)?;
    }
    let Score { passed, differing, broken } = score;
    let all = count(passed + differing + broken, "test");
    if passed > 0 && differing + broken == 0 {
        return console::print(&format!("{all} passed\n"));
    }
    let advice =
        if differing > 0 { "; if the differences are right, store them with --accept" } else { "" };
    Err(Error::new(format!("{} of {all} failed{advice}", differing + broken)))
}

/// Finds the mistakes in a test, and reads no input.
pub fn prepare(file: &PipelineFile, test: &Test, files: &UserFiles) -> Result<(Setup, Pipeline)> {
    let prepared = || {
        let params = file.params_from(&test.arguments)?;
        let setup = files.load(file.plugins(&params)?.as_deref())?;
        let pipeline = setup.resolve_test(file, test, &params)?;
        let mut named = pipeline.clone();
        setup.name_exporters(&mut named)?;
        Plan::new(&setup, &named)?;
        Ok((setup, pipeline))
    };
    prepared().map_err(|error: Error| error.followed_by([format!("in the test `{}`", test.name)]))
}

fn run_file(path: &Path, accepts: bool, files: &UserFiles, score: &mut Score) -> Result<()> {
    let file = PipelineFile::read_as(Path::new(path.file_name().unwrap_or_default()), path)?;
    if file.tests.is_empty() {
        return Err(Error::usage("it has no `[[test]]`").at(path.display()));
    }
    let prepare = |test| prepare(&file, test, files);
    let prepared: Vec<_> = file.tests.iter().map(prepare).collect::<Result<_>>()?;
    let store = Store::new(Path::new(""), &path.file_stem().unwrap_or_default().to_string_lossy());
    for (test, (setup, pipeline)) in file.tests.iter().zip(prepared) {
        let say =
            |verdict: &str| print_line(&format!("{verdict:8}{}: {}", path.display(), test.name));
        let captured = match Captured::of(pipeline, &setup) {
            Ok(captured) => captured,
            Err(error) => {
                say("FAILED")?;
                console::error(&error);
                score.broken += 1;
                continue;
            }
        };
        let changes = store.changes(&test.file_name(), captured.texts())?;
        let passes = changes.is_empty() || accepts;
        say(if changes.is_empty() {
            "ok"
        } else if accepts {
            "stored"
        } else {
            "FAILED"
        })?;
        *(if passes { &mut score.passed } else { &mut score.differing }) += 1;
        for line in captured.messages().iter().chain(&captured.cx.remarks()) {
            print_line(&format!("  {line}"))?;
        }
        for change in changes {
            console::print(&change.diff())?;
            if accepts {
                change.accept()?;
            }
        }
    }
    for leftover in store.of_other_tests(&Vec::from_iter(file.tests.iter().map(Test::file_name)))? {
        let fate = if accepts { "removed" } else { "--accept removes it" };
        print_line(&format!("no test makes {} any more; {fate}", leftover.display()))?;
        if accepts {
            std::fs::remove_file(&leftover)
                .map_err(|error| Error::new(error).at(leftover.display()))?;
        }
    }
    Ok(())
}

fn print_line(line: &str) -> Result<Status> {
    console::print(&format!("{}\n", printable(line)))
}
