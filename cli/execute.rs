//! Hands a pipeline to the runner, and reports how it went.

use std::sync::Arc;

use profpipe_core::Result;
use profpipe_core::pipeline::{Pipeline, Plan, RunOptions, Setup};
use profpipe_core::plugin::Context;

use crate::console::{self, Progress};
use crate::flags::SharedArgs;
use crate::names::SYMBOLICATE;
use crate::status::Status;

pub fn execute(pipeline: &Pipeline, args: &SharedArgs, setup: &Setup) -> Result<Status> {
    let plan = Plan::new(setup, pipeline)?;
    if args.print_pipeline {
        return console::print(&pipeline.to_toml());
    }
    let mut cx = Context::default();
    let outcome = plan.run(&run_options(args), &mut cx);
    let (status, _) = conclude(outcome, &cx, args)?;
    hint_at_symbolication(pipeline, &cx, args);
    Ok(status)
}

/// Commands symbolicate by default, so it is easy to miss that a pipeline file does not.
pub fn hint_at_symbolication(pipeline: &Pipeline, cx: &Context, args: &SharedArgs) {
    let mut transforms = pipeline.all_transforms().map(|stage| stage.plugin.as_deref());
    if cx.has_shown_addresses() && !args.quiet && !transforms.any(|it| it == Some(SYMBOLICATE)) {
        console::say(&format!(
            "hint: some functions have no name, and this pipeline has no `{SYMBOLICATE}` transform to look for them"
        ));
    }
}

pub fn run_options(args: &SharedArgs) -> RunOptions {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    RunOptions {
        strict: args.strict,
        max_input_bytes: args.max_input_size,
        color: !is_set("NO_COLOR")
            && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
            // Windows's console shows escape sequences as text until it is told otherwise.
            && anstyle_query::windows::enable_ansi_colors() != Some(false),
        observer: Arc::new(Progress::new(args)),
    }
}

/// Prints what the stages had to say, and gives the status.
pub fn conclude<T>(outcome: Result<T>, cx: &Context, args: &SharedArgs) -> Result<(Status, T)> {
    if args.verbose {
        cx.notes().iter().for_each(|note| console::say(&format!("note: {note}")));
    }
    if !args.quiet {
        cx.remarks().iter().for_each(|remark| console::say(remark));
    }
    // Under --strict a warning is the reason for the failure, so -q does not hide it.
    if !args.quiet || args.strict {
        cx.warnings().iter().for_each(|warning| console::say(&format!("warning: {warning}")));
    }
    let value = outcome?;
    if !args.quiet {
        console::say(&cx.summary().join("; "));
    }
    cx.tripped_gates().iter().for_each(|reason| console::say(&format!("gate tripped: {reason}")));
    Ok((if cx.tripped_gates().is_empty() { Status::Done } else { Status::GateTripped }, value))
}
