//! `profpipe serve`.

use std::path::PathBuf;

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::{Plan, Setup, Stage};
use profpipe_core::plugin::Context;

use crate::chain;
use crate::execute::{conclude, execute, run_options};
use crate::flags::ChainArgs;
use crate::names::VIEWER_FORMAT;
use crate::server::{Server, ServerArgs};
use crate::status::Status;

#[derive(Args)]
pub struct ServeArgs {
    /// Profiles in any format; several are merged
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Read this format, instead of detecting it
    #[arg(long, value_name = "NAME")]
    from: Option<String>,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    chain: ChainArgs,
}

pub fn run(args: &ServeArgs, setup: &Setup) -> Result<Status> {
    let shared = &args.chain.shared;
    let inputs = chain::inputs(&args.inputs, args.from.as_deref());
    let pipeline =
        chain::build(inputs, vec![Stage::new(Some(VIEWER_FORMAT), None)], &args.chain, setup)?;
    if shared.print_pipeline {
        return execute(&pipeline, shared, setup);
    }
    let mut plan = Plan::new(setup, &pipeline)?;
    plan.capture_last_output();
    let server = Server::bind(&args.server)?;
    let mut cx = Context::default();
    let outcome = plan.run(&run_options(shared), &mut cx);
    let (_, profile) = conclude(outcome, &cx, shared)?;
    server.serve(profile, shared.quiet)
}
