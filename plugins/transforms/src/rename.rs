//! Rewrites function names, and joins the functions whose names become equal.

use std::sync::LazyLock;

use indexmap::IndexMap;
use profpipe_core::model::{Func, FuncId, Profile, StrId};
use profpipe_core::plugin::{Context, OptionType, OptionValue, Pattern, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;

use super::filtering::{count_true, forget_source_texts};

register_outside_tests! {
    Plugin::transform::<Rename>("rename", "Rewrite function names, joining those that become equal")
        .with_options(Rename::OPTIONS)
        .changes_stacks()
        .reads_only_stacks()
}

profpipe_core::options! {
    struct Rename {
        /// `REGEX=>TEXT`: each match becomes TEXT, in which `$1` is the first group
        #[main]
        rule: Rule,
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Rule {
    pattern: Pattern,
    replacement: String,
}

impl OptionValue for Rule {
    const TYPE: OptionType = OptionType::Text;
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(rule: String) -> Result<Self, String> {
        static REFERENCE: LazyLock<Pattern> = LazyLock::new(|| {
            Pattern::new(r"\$(?:\$|\{([^}]*)\}|([0-9A-Za-z_]+))").expect("a constant")
        });
        let (pattern, replacement) =
            rule.split_once("=>").ok_or_else(|| format!("expected REGEX=>TEXT, found `{rule}`"))?;
        let pattern = Pattern::new(pattern)?;
        let is_group = |name: &str| match name.parse::<usize>() {
            Ok(number) => number < pattern.regex().captures_len(),
            Err(_) => pattern.regex().capture_names().any(|known| known == Some(name)),
        };
        // An unknown group would silently stand for nothing.
        let references = REFERENCE.regex().captures_iter(replacement);
        let mut names = references.filter_map(|found| found.get(1).or(found.get(2)));
        match names.find(|name| !is_group(name.as_str())) {
            Some(name) => Err(format!(
                "the pattern has no group `{}`; write `${{1}}x` for a group before a letter, and \
                 `$$` for a dollar sign",
                name.as_str()
            )),
            None => Ok(Self { pattern, replacement: replacement.into() }),
        }
    }
}

impl Transform for Rename {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let mut namesakes: IndexMap<StrId, Vec<FuncId>> = IndexMap::new();
        let mut is_renamed = Vec::new();
        for func in profile.funcs.ids() {
            let old = profile.func_name(func);
            let new = self.rule.apply(old);
            is_renamed.push(new != old);
            namesakes.entry(profile.strings.intern(&new)).or_default().push(func);
        }
        cx.summarize(format!("renamed {}", count(count_true(&is_renamed), "function")));
        if !profile.funcs.ids().any(|func| self.rule.pattern.is_match(profile.func_name(func))) {
            cx.summarize_unmatched(format!("`{}` matched nothing", self.rule.pattern.as_str()));
        }
        self.rewrite_recorded_names(profile);
        if !is_renamed.contains(&true) {
            return Ok(());
        }
        forget_source_texts(profile, &is_renamed);

        let mut successors: Vec<FuncId> = profile.funcs.ids().collect();
        for (name, funcs) in namesakes {
            if funcs.iter().any(|func| is_renamed[func.index()]) {
                rename(profile, &funcs, name, &mut successors);
            }
        }
        update_frames(profile, &successors, &is_renamed);
        profile.compact();
        Ok(())
    }
}

impl Rename {
    /// Folded stacks are written with these, so they must not keep what the rule removes.
    fn rewrite_recorded_names(&self, profile: &mut Profile) {
        for id in profile.frames.ids() {
            let mut frame = profile.frames.get(id);
            let Some(old) = frame.recorded_name.map(|name| &profile.strings[name]) else {
                continue;
            };
            let new = self.rule.apply(old);
            let name = self.rule.apply(profile.func_name(frame.func));
            frame.recorded_name = new.contains(&name).then(|| profile.strings.intern(&new));
            profile.frames.set(id, frame);
        }
    }
}

impl Rule {
    fn apply(&self, name: &str) -> String {
        self.pattern.regex().replace_all(name, &self.replacement).into_owned()
    }
}

/// Adds the renamed functions as new rows. Those that had one name all along stay apart.
fn rename(profile: &mut Profile, funcs: &[FuncId], name: StrId, successors: &mut [FuncId]) {
    let first_name = profile.funcs.get(funcs[0]).name;
    let are_joined = funcs.iter().any(|&func| profile.funcs.get(func).name != first_name);
    for group in funcs.chunks(if are_joined { funcs.len() } else { 1 }) {
        let first = profile.funcs.get(group[0]);
        let mut func = group.iter().map(|&func| profile.funcs.get(func)).fold(first, in_common);
        (func.name, func.system_name) = (name, None);
        let successor = profile.funcs.push(func);
        group.iter().for_each(|func| successors[func.index()] = successor);
    }
}

fn in_common(mut func: Func, other: Func) -> Func {
    func.resource.take_if(|resource| other.resource != Some(*resource));
    func.original_location.take_if(|location| other.original_location != Some(*location));
    if (func.source, func.line, func.column) != (other.source, other.line, other.column) {
        (func.line, func.column) = (None, None);
    }
    func.source.take_if(|source| other.source != Some(*source));
    func.is_unresolved &= other.is_unresolved;
    func.is_js &= other.is_js;
    func.relevant_for_js |= other.relevant_for_js;
    func
}

fn update_frames(profile: &mut Profile, successors: &[FuncId], is_renamed: &[bool]) {
    for id in profile.frames.ids() {
        let mut frame = profile.frames.get(id);
        let (old, new) = (frame.func, successors[frame.func.index()]);
        // An inlined call's symbol is its host's.
        if let Some(symbol) = frame.symbol
            && frame.inline_depth == 0
            && is_renamed[old.index()]
        {
            profile.symbols[symbol].name = profile.funcs.get(new).name;
        }
        if profile.funcs.get(new).source != profile.funcs.get(old).source {
            (frame.line, frame.column) = (None, None);
        }
        frame.func = new;
        profile.frames.set(id, frame);
    }
}
