//! profpipe, and an importer for logs of lines like `12.5 worker main>parse`.

use profpipe::model::{Builder, Profile};
use profpipe::plugin::{Context, Importer, Input, OptionSpec, OptionType, Plugin};
use profpipe::{Error, Result};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Tracelog {
    separator: String,
}

impl Importer for Tracelog {
    fn import(&self, input: Input, _: &mut Context) -> Result<Profile> {
        let mut builder = Builder::new();
        let mut lines = input.lines();
        while let Some((number, line)) = lines.next_line()? {
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            let fault = |cause: &str| Error::new(cause).at(format!("line {number}"));
            let [time, thread, frames] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                return Err(fault("expected a time, a thread and a stack"));
            };
            let time: f64 = time.parse().map_err(|_| fault("the time is not a number"))?;
            let thread = builder.thread(1, thread, thread);
            let stack = builder.named_stack(frames.split(&self.separator));
            builder.sample(thread, stack, Some(time), 1.0);
        }
        Ok(builder.finish())
    }
}

profpipe::register! {
    Plugin::importer::<Tracelog>("tracelog", "Our own sampler's log", |probe| {
        probe.text().trim_start().starts_with("# tracelog").into()
    })
    .with_options(&[
        OptionSpec::new("separator", OptionType::Text, "What parts frames").with_default(">"),
    ])
}

fn main() -> std::process::ExitCode {
    profpipe::main()
}

#[test]
fn a_log_passes_the_checks_of_the_built_in_formats() {
    profpipe::testing::Conversion::new("tests/app.log", &[]).assert_all("detected");
}
