//! `profpipe convert`.

use std::path::PathBuf;

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::Setup;

use crate::chain;
use crate::execute::execute;
use crate::flags::ChainArgs;
use crate::status::Status;

#[derive(Args)]
pub struct ConvertArgs {
    /// Profiles in any format, or folders of them; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Write here, in the format that the ending names; a further `.gz` compresses
    #[arg(short, long = "output", value_name = "OUTPUT")]
    outputs: Vec<PathBuf>,

    /// Read this format, instead of detecting it
    #[arg(long, value_name = "NAME")]
    from: Option<String>,

    /// Write this format, whatever the ending [default without -o: processed]
    #[arg(long, value_name = "NAME")]
    to: Option<String>,

    #[command(flatten)]
    chain: ChainArgs,
}

pub fn run(args: &ConvertArgs, setup: &Setup) -> Result<Status> {
    let output = |path| chain::stage("--to", args.to.as_deref(), path);
    let outputs = match &args.outputs[..] {
        [] => vec![output(None)],
        paths => paths.iter().cloned().map(Some).map(output).collect(),
    };
    let mut pipeline = chain::build(
        chain::inputs(&args.inputs, args.from.as_deref()),
        outputs,
        &args.chain,
        setup,
    )?;
    chain::sum_if_enough(&mut pipeline, setup)?;
    execute(&pipeline, &args.chain.shared, setup)
}
