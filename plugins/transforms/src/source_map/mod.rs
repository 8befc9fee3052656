//! Gives bundled JavaScript its original names, files and lines.

mod bytecode;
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
use profpipe_core::{Error, Result, register_outside_tests};
use rustc_hash::FxHashSet;

use self::bytecode::{BYTECODE, Bytecode};
use self::find::Finder;
use self::script::{MapText, Script};

register_outside_tests! {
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
                let mut map = Map::parse(&script, &text)?;
                map.bytecode = (url == BYTECODE).then(|| Bytecode::parse(&text)).transpose()?;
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
    let with_columns = profile.frames.iter().filter(|frame| frame.column.is_some());
    let with_columns = FxHashSet::from_iter(with_columns.map(|frame| frame.func));
    for (id, func) in profile.funcs.ids().zip(profile.funcs.iter()) {
        let url = match (func.source, func.line, func.column) {
            (Some(source), Some(_), Some(_)) => &profile.strings[profile.sources[source].file],
            (None, Some(1), Some(_)) if with_columns.contains(&id) => BYTECODE,
            _ => continue,
        };
        if !is_mapped(profile, id) {
            let entry = scripts.entry(url.into());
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

/// That of a bundle runs the code of all its files.
fn is_top_level(profile: &Profile, id: FuncId) -> bool {
    let (func, name) = (profile.funcs.get(id), profile.func_name(id));
    let is_word = !name.is_empty() && name.chars().all(names::is_in_word);
    (func.line, func.column) == (Some(1), Some(1)) && (!is_word || name == "global")
}

struct Map<'a> {
    script: &'a Script,
    text: &'a MapText,
    map: SourceMap<'a>,
    /// In the order of the script. The crate's own index allocates by a line number in the file.
    tokens: Vec<Token>,
    bytecode: Option<Bytecode>,
}

impl<'a> Map<'a> {
    fn parse(script: &'a Script, text: &'a MapText) -> Result<Self> {
        let map = SourceMap::from_json_string(&text.json)
            .map_err(|cause| Error::new(cause).at(text.file.display()))?;
        Ok(Self { script, text, tokens: map.get_tokens().collect(), map, bytecode: None })
    }

    /// The tokens up to the one that covers a place. A map counts from 0, and the model from 1.
    fn up_to(&self, line: Option<u32>, column: Option<u32>) -> Option<&[Token]> {
        let place = (line?.checked_sub(1)?, column?.checked_sub(1)?);
        let end = self.tokens.partition_point(|it| (it.get_dst_line(), it.get_dst_col()) <= place);
        Some(&self.tokens[..end])
            .filter(|it| it.last().is_some_and(|it| it.get_dst_line() == place.0))
    }

    /// V8 gives a sample no column, which tells its place only if the line is from one line of a source.
    fn for_whole_line(&self, line: u32) -> Option<&Token> {
        let tokens = self.up_to(Some(line), Some(u32::MAX))?;
        let last = tokens.last()?;
        let origin = |token: &Token| (token.get_source_id(), token.get_src_line());
        let mut of_line =
            tokens.iter().rev().take_while(|it| it.get_dst_line() == last.get_dst_line());
        of_line.all(|token| origin(token) == origin(last)).then_some(last)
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
        if is_top_level(&builder.profile, id) {
            return None;
        }
        let column = func.column?.checked_sub(1)?;
        let (token, name) = if let Some(bytecode) = &self.bytecode {
            let tokens = bytecode.tokens_of(column, &self.tokens)?;
            let first = tokens.iter().find(|token| token.get_source_id().is_some())?;
            (first, bytecode.name(first))
        } else {
            let tokens = self.up_to(func.line, func.column)?;
            let before = names::original(name, column, tokens, &self.map, self.script);
            let rest = &self.tokens[tokens.len() - 1..];
            (
                tokens.last()?,
                before.or_else(|| names::following(name, column, rest, &self.map, self.script)),
            )
        };
        let location = self.location(token, builder)?;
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
        let token = match frame.column {
            Some(_) => self.up_to(frame.line, frame.column).and_then(<[Token]>::last),
            None => frame.line.and_then(|line| self.for_whole_line(line)),
        };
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
