//! `profpipe demangle`.

use std::io::{self, BufRead, Write};

use clap::Args;
use profpipe_core::Result;
use profpipe_core::pipeline::{Origin, Pipeline, Setup, Stage};
use profpipe_core::plugin::{Kind, Transform};

use crate::console;
use crate::names::{DEMANGLERS, RAW_NAMES};
use crate::status::Status;

#[derive(Args)]
pub struct DemangleArgs {
    /// Symbols; without any, those in the text on standard input are replaced
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Keep the suffixes that Lean's compiler adds, instead of folding them into flags
    #[arg(long)]
    raw: bool,
}

pub fn run(args: &DemangleArgs, setup: &Setup) -> Result<Status> {
    let mut pipeline = Pipeline {
        transforms: DEMANGLERS.map(|name| Stage::new(Some(name), None)).into(),
        ..Pipeline::default()
    };
    if args.raw {
        setup.set(&mut pipeline, RAW_NAMES.0, RAW_NAMES.1, "true", &Origin::flag("--raw"))?;
    }
    let build = |stage| setup.transform(setup.plugin_of(Kind::Transform, stage)?, stage);
    let demanglers = Demanglers(pipeline.transforms.iter().map(build).collect::<Result<_>>()?);
    if args.names.is_empty() {
        return console::finish_printing(
            demanglers.filter(io::stdin().lock(), io::stdout().lock()),
        );
    }
    let line = |name: &String| demanglers.demangle(name).unwrap_or_else(|| name.clone()) + "\n";
    console::print(&args.names.iter().map(line).collect::<String>())
}

struct Demanglers(Vec<Box<dyn Transform>>);

impl Demanglers {
    fn demangle(&self, symbol: &str) -> Option<String> {
        let name = self.0.iter().find_map(|demangler| demangler.demangle_name(symbol))?;
        // A Lean symbol can spell out any character, and so a control sequence.
        Some(profpipe_core::wording::printable(&name).into_owned())
    }

    /// Works a line at a time, so that it can follow a growing log. Other bytes pass unchanged.
    fn filter(&self, mut input: impl BufRead, mut out: impl Write) -> io::Result<()> {
        let in_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
        let mut line = Vec::new();
        while input.read_until(b'\n', &mut line)? > 0 {
            for word in line.chunk_by(|a, b| in_symbol(a) == in_symbol(b)) {
                // A full stop at the end belongs to the sentence.
                let symbol = str::from_utf8(word).unwrap_or_default().trim_end_matches('.');
                match self.demangle(symbol) {
                    Some(name) => {
                        out.write_all(&[name.as_bytes(), &word[symbol.len()..]].concat())?
                    }
                    None => out.write_all(word)?,
                }
            }
            line.clear();
        }
        out.flush()
    }
}
