//! The whole model as text, for tests. It depends on what a profile says, and not on the order of
//! its tables or on where it was read from.

mod code;
mod text;
mod threads;

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::model::{Failure, Lib, Profile, Start};
use profpipe_core::plugin::{Context, Exporter, Feature, Plugin};
use serde::Deserialize;

use self::code::Code;
use self::text::Text;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Snapshot>("snapshot", "The whole profile as stable text, for tests", &[".snap"])
        .takes_call_graphs()
        .plain_text()
        .with_features(&Feature::ALL)
}

#[derive(Deserialize)]
struct Snapshot {}

impl Exporter for Snapshot {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, _: &mut Context) -> Result<()> {
        let profile = &profiles[0];
        let mut text = Text(out);
        write_meta(profile, &mut text)?;
        write_libs(profile, &mut text)?;
        let code = Code::of(profile);
        code.write(&mut text)?;
        threads::write(profile, &code, &mut text)?;
        for schema in &profile.marker_schemas {
            text.line(0, format!("marker schema {}", schema.name))?;
            text.members(1, "", &schema.definition)?;
        }
        Ok(())
    }
}

fn write_meta(profile: &Profile, text: &mut Text) -> Result<()> {
    let meta = &profile.meta;
    text.line(0, "profile")?;
    text.field("product", Some(&meta.product).filter(|it| !it.is_empty()))?;
    text.field("main executable", meta.main_executable.as_ref())?;
    match meta.start {
        Start::Date(ms) => text.time("start, since 1970", Some(ms))?,
        start => text.time("start, on its clock", Some(start.ms()).filter(|&ms| ms != 0.0))?,
    }
    text.time("interval", meta.interval)?;
    text.time("recorded from", meta.recording_start)?;
    text.time("recorded until", meta.recording_end)?;
    text.time("duration", profile.duration())?;
    text.time("elapsed", meta.outcome.elapsed_ms)?;
    text.field("the command", meta.outcome.failure.map(Failure::wording))?;
    text.field("symbolicated", meta.symbolicated)?;
    for caveat in &meta.caveats {
        text.field(&format!("caveat ({:?})", caveat.kind), Some(&caveat.text))?;
    }
    text.format_extra(&meta.format_extra)
}

fn write_libs(profile: &Profile, text: &mut Text) -> Result<()> {
    let mut libs: Vec<&Lib> = profile.libs.iter().collect();
    libs.sort_by_key(|lib| (&lib.name, &lib.path, &lib.breakpad_id, &lib.code_id));
    libs.dedup();
    for lib in libs {
        let unless = |value: &String, usual: &str| Some(value.clone()).filter(|it| it != usual);
        text.line(0, format!("library {}", lib.name))?;
        text.field("path", unless(&lib.path, &lib.name))?;
        text.field("debug name", unless(&lib.debug_name, &lib.name))?;
        text.field("debug path", unless(&lib.debug_path, &lib.path))?;
        text.field("debug id", unless(&lib.breakpad_id, ""))?;
        text.field("code id", lib.code_id.as_ref())?;
        text.field("size", lib.size)?;
        text.field("architecture", lib.arch.as_ref())?;
        text.field("addresses", lib.has_file_offsets.then_some("offsets in the file"))?;
        text.format_extra(&lib.format_extra)?;
    }
    Ok(())
}
