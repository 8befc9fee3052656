//! Gives bundled JavaScript its original names, files and lines.

mod find;
mod fit;
mod names;
mod script;

use std::path::PathBuf;

use indexmap::IndexMap;
use oxc_sourcemap::{SourceMap, Token};
use profpipe_core::analysis::normalized;
use profpipe_core::model::{Builder, FrameId, FuncId, Profile, SourceId, SourceLocation};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result, register};

use self::find::Finder;
use self::script::{MapText, Script};

register! {
    Plugin::transform::<SourceMaps>("source-map", "Give bundled JavaScript its original names, files and lines")
        .with_options(SourceMaps::OPTIONS)
}

profpipe_core::options! {
    struct SourceMaps {
        /// A folder with the scripts or their source maps
        #[main]
        dir: Option<PathBuf>,
    }
}

/// What a profile has of one script.
#[derive(Default)]
struct Code {
    funcs: Vec<FuncId>,
    frames: Vec<FrameId>,
}

impl Transform for SourceMaps {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        if let Some(dir) = self.dir.as_ref().filter(|dir| !dir.is_dir()) {
            return Err(Error::new("is not a folder").at(dir.display()));
        }
        let scripts = code_by_script(profile);
        let finder = Finder::new(self.dir.as_deref(), scripts.keys());
        let mut builder = Builder::resume(std::mem::take(profile));
        let (mut mapped, mut renamed, mut has_failed) = (0, 0, false);
        for (url, code) in &scripts {
            let outcome = finder.script(url, cx.max_input_bytes()).and_then(|script| {
                let Some((script, text)) = script else { return Ok(()) };
                let map = Map::parse(&script, &text)?;
                if !fit::check(&map, code, &builder.profile)? {
                    cx.note(format!("without its script, nothing tells whether the map of {url} is of the build that ran"));
                }
                for &func in &code.funcs {
                    let name = builder.profile.funcs.get(func).name;
                    mapped += usize::from(map.rewrite_func(func, &mut builder).is_some());
                    renamed += usize::from(builder.profile.funcs.get(func).name != name);
                }
                code.frames.iter().for_each(|&frame| map.rewrite_frame(frame, &mut builder));
                Ok(())
            });
            if let Err(cause) = outcome {
                cx.warn(format!("{url} is not mapped: {cause}"));
                has_failed = true;
            }
        }
        *profile = builder.finish();
        if mapped > 0 {
            cx.summarize(format!("mapped {} and renamed {renamed}", count(mapped, "function")));
            profile.compact();
        } else if !has_failed {
            cx.warn("no source map covers any function; `-t source-map=DIR` names their folder");
        }
        Ok(())
    }
}

/// By URL. Only a function with a line and a column can be looked up.
fn code_by_script(profile: &Profile) -> IndexMap<String, Code> {
    let mut scripts: IndexMap<String, Code> = IndexMap::new();
    let mut script_of = vec![None; profile.funcs.len()];
    for (id, func) in profile.funcs.ids().zip(profile.funcs.iter()) {
        let Some(source) = func.source.filter(|_| func.line.and(func.column).is_some()) else {
            continue;
        };
        if !is_mapped(profile, id) {
            let entry = scripts.entry(profile.strings[profile.sources[source].file].into());
            script_of[id.index()] = Some(entry.index());
            entry.or_default().funcs.push(id);
        }
    }
    for frame in profile.frames.ids() {
        if let Some(script) = script_of[profile.func_of(frame).index()] {
            scripts[script].frames.push(frame);
        }
    }
    scripts
}

fn is_mapped(profile: &Profile, func: FuncId) -> bool {
    let func = profile.funcs.get(func);
    func.original_location.is_some_and(|at| Some(profile.locations[at].source) == func.source)
}

struct Map<'a> {
    script: &'a Script,
    text: &'a MapText,
    map: SourceMap<'a>,
    /// In the order of the script. The crate's own index allocates by a line number in the file.
    tokens: Vec<Token>,
}

impl<'a> Map<'a> {
    fn parse(script: &'a Script, text: &'a MapText) -> Result<Self> {
        let map = SourceMap::from_json_string(&text.json)
            .map_err(|cause| Error::new(cause).at(text.file.display()))?;
        Ok(Self { script, text, tokens: map.get_tokens().collect(), map })
    }

    /// The tokens up to the one that covers a place. A map counts from 0, and the model from 1.
    fn up_to(&self, line: Option<u32>, column: Option<u32>) -> Option<&[Token]> {
        let place = (line?.checked_sub(1)?, column?.checked_sub(1)?);
        let end = self.tokens.partition_point(|it| (it.get_dst_line(), it.get_dst_col()) <= place);
        Some(&self.tokens[..end])
            .filter(|it| it.last().is_some_and(|it| it.get_dst_line() == place.0))
    }

    fn location(&self, token: &Token, builder: &mut Builder) -> Option<SourceLocation> {
        let source = self.source(token.get_source_id()?, builder)?;
        let [line, column] = [token.get_src_line(), token.get_src_col()].map(|n| n.checked_add(1));
        Some(SourceLocation::new(source, line, column))
    }

    fn source(&self, id: u32, builder: &mut Builder) -> Option<SourceId> {
        let is_absolute = |file: &str| file.starts_with('/') || file.contains(':');
        let mut file = self.map.get_source(id)?.to_owned();
        let folder = self.text.file.parent()?.to_string_lossy();
        for base in [self.map.get_source_root().unwrap_or_default(), &folder] {
            if !base.is_empty() && !is_absolute(&file) {
                file = format!("{}/{file}", base.strip_suffix('/').unwrap_or(base));
            }
        }
        Some(builder.source_file(&normalized(&file)))
    }

    /// Reports and most formats know only one place, so the original replaces the script's.
    fn rewrite_func(&self, id: FuncId, builder: &mut Builder) -> Option<()> {
        let (mut func, name) = (builder.profile.funcs.get(id), builder.profile.func_name(id));
        // The top level of a bundle runs the code of all its files.
        if (func.line, func.column) == (Some(1), Some(1)) {
            return None;
        }
        let tokens = self.up_to(func.line, func.column)?;
        let name = names::original(name, func.column? - 1, tokens, &self.map, self.script);
        let location = self.location(tokens.last()?, builder)?;
        (func.source, func.line, func.column) =
            (Some(location.source), location.line, location.column);
        func.original_location = Some(builder.location(location));
        builder.profile.funcs.set(id, func);
        name.inspect(|name| builder.profile.rename_func(id, name));
        Some(())
    }

    fn rewrite_frame(&self, id: FrameId, builder: &mut Builder) {
        let mut frame = builder.profile.frames.get(id);
        if !is_mapped(&builder.profile, frame.func) {
            return;
        }
        let token = self.up_to(frame.line, frame.column).and_then(<[Token]>::last);
        let location = token.and_then(|token| self.location(token, builder));
        frame.recorded_name = None;
        frame.original_location = location.map(|location| builder.location(location));
        // A minifier may have inlined code from another file, whose line would mislead.
        let own =
            location.filter(|it| Some(it.source) == builder.profile.funcs.get(frame.func).source);
        (frame.line, frame.column) = own.map_or((None, None), |it| (it.line, it.column));
        builder.profile.frames.set(id, frame);
    }
}
