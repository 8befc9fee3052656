//! The rows that a profile's weight can be split into.

use std::borrow::Cow;

use indexmap::IndexMap;
use profpipe_core::analysis::{NO_STACK, Selection, library_of, name_and_id, round_sum, tail};
use profpipe_core::model::{FrameId, StackId, ThreadId};
use profpipe_core::plugin::{OptionType, OptionValue};
use profpipe_core::report::{Amount, Keys};
use profpipe_core::wording::unknown;
use profpipe_core::{Error, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Grouping {
    Function,
    Line,
    Address,
    File,
    Library,
    Thread,
    Process,
    Category,
    Label(String),
}

impl OptionValue for Grouping {
    const TYPE: OptionType = OptionType::Text;
}

const GROUPINGS: [(&str, Grouping); 8] = [
    ("function", Grouping::Function),
    ("line", Grouping::Line),
    ("address", Grouping::Address),
    ("file", Grouping::File),
    ("library", Grouping::Library),
    ("thread", Grouping::Thread),
    ("process", Grouping::Process),
    ("category", Grouping::Category),
];

impl TryFrom<String> for Grouping {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let known = GROUPINGS.into_iter().find(|(name, _)| *name == text).map(|(_, it)| it);
        let names = GROUPINGS.into_iter().map(|(name, _)| name).chain(["label:KEY"]);
        known
            .or_else(|| text.strip_prefix("label:").map(|key| Self::Label(key.into())))
            .ok_or_else(|| unknown("grouping", &text, names))
    }
}

#[derive(Serialize)]
pub(crate) struct Group<'a> {
    pub name: Cow<'a, str>,
    #[serde(rename = "self")]
    pub own: Amount,
    pub total: Amount,
    /// Of a function, where the recorder counted them.
    pub calls: Option<Amount>,
    #[serde(flatten)]
    pub parts: Parts<'a>,
}

/// What a group's name is made of.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Parts<'a> {
    #[serde(flatten)]
    pub keys: Keys<'a>,
    pub address: Option<String>,
}

type Named<'a> = (Cow<'a, str>, Parts<'a>);
type Names<'a> = IndexMap<Cow<'a, str>, Parts<'a>, FxBuildHasher>;

fn named<'a>(name: impl Into<Cow<'a, str>>, keys: Keys<'a>) -> Option<Named<'a>> {
    Some((name.into(), Parts { keys, address: None }))
}

impl Grouping {
    pub(crate) fn groups<'a>(&self, selection: &'a Selection) -> Result<Vec<Group<'a>>> {
        let (profile, functions) = (selection.weighted.profile, selection.functions());
        let function = |frame| functions.get(functions.of(frame));
        let name = |frame| functions.name(functions.of(frame));
        let whole = |frame| named(name(frame), Keys::of(function(frame)));
        Ok(match self {
            Self::Function => with_calls(by_frame(selection, None, whole), selection),
            Self::Line => by_frame(selection, None, |frame| {
                let (it, file, line) =
                    (function(frame), functions.file_of(frame), functions.line_of(frame));
                let Some((path, number)) = file.zip(line) else {
                    return named(name(frame), Keys { line: None, ..Keys::of(it) });
                };
                // A namesake's place tells how much of the path it needs.
                let parts = name(frame)[it.name.len()..].split(['/', '\\']).count();
                named(
                    format!("{} {}:{number}", it.name, tail(path, parts)),
                    Keys { file, line, ..Keys::of(it) },
                )
            }),
            Self::Address => by_address(selection),
            Self::File => by_frame(selection, None, |frame| {
                let file = functions.file_of(frame);
                named(file.unwrap_or("(no file)"), Keys { file, ..Keys::default() })
            }),
            Self::Library => by_frame(selection, None, |frame| {
                let library = library_of(profile, &profile.frames.get(frame));
                named(library.unwrap_or("(no library)"), Keys { library, ..Keys::default() })
            }),
            Self::Category => by_frame(selection, Some("(no category)"), |frame| {
                named(
                    &profile.categories[profile.frames.get(frame).category?].name,
                    Keys::default(),
                )
            }),
            Self::Thread => {
                by_thread(selection, |thread| name_and_id(&profile.threads[thread]).into())
            }
            Self::Process => by_thread(selection, |thread| {
                let process = &profile.processes[profile.threads[thread].process];
                format!("{} ({})", process.name.as_deref().unwrap_or("process"), process.pid).into()
            }),
            Self::Label(key) => by_label(selection, key)?,
        })
    }
}

fn with_calls<'a>(mut groups: Vec<Group<'a>>, selection: &Selection) -> Vec<Group<'a>> {
    let (Some(counts), functions) = (selection.graph().counts(), selection.functions()) else {
        return groups;
    };
    let mut by_name: FxHashMap<&str, f64> = FxHashMap::default();
    for (frame, count) in counts.of_functions {
        *by_name.entry(functions.name(functions.of(frame))).or_default() += count;
    }
    groups.iter_mut().for_each(|group| {
        group.calls = Some(Amount(by_name.get(&*group.name).copied().unwrap_or(0.0)))
    });
    groups
}

/// An address is named after the real call, whatever was inlined there.
fn by_address<'a>(selection: &'a Selection) -> Vec<Group<'a>> {
    let (profile, functions) = (selection.weighted.profile, selection.functions());
    let mut outermost = FxHashMap::default();
    for (id, frame) in profile.frames.ids().zip(profile.frames.iter()) {
        let Some(address) = frame.address else { continue };
        let known = outermost.entry((frame.lib, address)).or_insert((frame.inline_depth, id));
        *known = (*known).min((frame.inline_depth, id));
    }
    by_frame(selection, None, |id| {
        let frame = profile.frames.get(id);
        let Some(address) = frame.address else {
            let function = functions.of(id);
            return named(
                functions.name(function),
                Keys { line: None, ..Keys::of(functions.get(function)) },
            );
        };
        let (_, host) = outermost[&(frame.lib, address)];
        let (function, library) = (functions.of(host), library_of(profile, &frame));
        let (file, line) = (functions.file_of(host), functions.line_of(host));
        let keys = Keys { file, line, library, ..Keys::of(functions.get(function)) };
        let name = format!("{address:#x} {}", functions.name(function));
        Some((name.into(), Parts { keys, address: Some(format!("{address:#x}")) }))
    })
}

/// A frame for which `name_of` has no name is in its caller's group, or else in `otherwise`.
fn by_frame<'a>(
    selection: &'a Selection,
    otherwise: Option<&'a str>,
    name_of: impl Fn(FrameId) -> Option<Named<'a>>,
) -> Vec<Group<'a>> {
    let (profile, tree) = (selection.weighted.profile, selection.tree());
    let rest = otherwise.unwrap_or(selection.functions().name(NO_STACK));
    let mut names = Names::from_iter([(rest.into(), Parts::default())]);
    let mut group_of = |(name, parts): Named<'a>| {
        let entry = names.entry(name);
        let group = entry.index() as u32;
        entry.or_insert(parts);
        group
    };
    let groups: Vec<Option<u32>> =
        profile.frames.ids().map(|id| name_of(id).map(&mut group_of)).collect();
    let innermost = |stack: StackId| profile.stacks.frames(stack).find_map(|it| groups[it.index()]);
    let own = tree.self_weights(names.len(), |stack| stack.and_then(innermost).unwrap_or(0));
    let mut totals = selection.graph().totals(names.len(), |frame| groups[frame.index()]);
    totals[0] = own[0];
    weighed(names, own, totals)
}

fn by_thread<'a>(
    selection: &Selection,
    name_of: impl Fn(ThreadId) -> Cow<'a, str>,
) -> Vec<Group<'a>> {
    let (mut names, mut weights) = (Names::default(), Vec::new());
    let mut groups = vec![None; selection.weighted.profile.threads.len()];
    for (thread, _, sample) in selection.rows() {
        let group = *groups[thread.index()]
            .get_or_insert_with(|| names.insert_full(name_of(thread), Parts::default()).0);
        weights.resize(names.len(), 0.0);
        weights[group] += sample.weight;
    }
    let weights: Vec<f64> = weights.into_iter().map(round_sum).collect();
    weighed(names, weights.clone(), weights)
}

fn by_label<'a>(selection: &'a Selection, key: &str) -> Result<Vec<Group<'a>>> {
    let mut by_key = crate::labels::weights_by_key(selection);
    let Some(by_value) = by_key.swap_remove(key) else {
        let cause = if by_key.is_empty() {
            "its samples have no labels".into()
        } else {
            unknown("label", key, by_key.into_keys())
        };
        return Err(Error::new(cause).at(selection.weighted.profile.input_name()));
    };
    let weights: Vec<f64> = by_value.values().copied().collect();
    let names = by_value.into_keys().map(|value| (value, Parts::default())).collect();
    Ok(weighed(names, weights.clone(), weights))
}

fn weighed(names: Names, own: Vec<f64>, totals: Vec<f64>) -> Vec<Group> {
    let groups = names.into_iter().zip(own.into_iter().zip(totals));
    let groups = groups.filter(|(_, weights)| *weights != (0.0, 0.0));
    let group = |((name, parts), (own, total))| Group {
        name,
        own: Amount(own),
        total: Amount(total),
        calls: None,
        parts,
    };
    groups.map(group).collect()
}
