//! The heaviest functions, lines, files, libraries, threads, processes, categories or labels.

use std::borrow::Cow;
use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::analysis::{NO_STACK, Selection, library_of, name_and_id, round_sum, tail};
use profpipe_core::model::{FrameId, Profile, StackId, ThreadId};
use profpipe_core::plugin::{Context, Exporter, OptionType, OptionValue, Plugin};
use profpipe_core::report::{
    Amount, Document, Line, ListSettings, Report, Row, Summary, Table, keep_heaviest,
};
use profpipe_core::wording::unknown;
use profpipe_core::{Error, Result};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

const SCREENFUL: usize = 25;

profpipe_core::register! {
    Plugin::exporter::<Top>("top", "The heaviest functions, lines, files, libraries, threads or labels", &[])
        .with_options(Top::OPTIONS)
        .report()
}

profpipe_core::options! {
    struct Top {
        /// What a row is: function, line, file, library, thread, process, category or label:KEY
        by: Grouping = "function",
        /// The column to sort by
        sort: Column = "self",
        ..list: ListSettings,
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Column {
    #[serde(rename = "self")]
    Own,
    Total,
}

impl OptionValue for Column {
    const TYPE: OptionType = OptionType::Choice(&["self", "total"]);
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) enum Grouping {
    Function,
    Line,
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

const GROUPINGS: [(&str, Grouping); 7] = [
    ("function", Grouping::Function),
    ("line", Grouping::Line),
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
pub(super) struct Group<'a> {
    pub name: Cow<'a, str>,
    #[serde(rename = "self")]
    pub own: Amount,
    pub total: Amount,
}

#[derive(Serialize)]
struct Ranking<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    rows: Vec<Group<'a>>,
    omitted: usize,
    #[serde(skip)]
    options: &'a Top,
}

impl Exporter for Top {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        profiles.iter().try_for_each(|profile| {
            let selection = self.list.select(profile, cx)?;
            let has_line = |frame| selection.functions().line_of(frame).is_some();
            if matches!(self.by, Grouping::Line) && !profile.frames.ids().any(has_line) {
                cx.warn(
                    "the profile does not say which lines ran, so each row is a whole function",
                );
            }
            let mut rows = self.by.groups(&selection)?;
            keep_heaviest(&mut rows, usize::MAX, |row| (row.total.0, &row.name));
            let most = self.list.most_rows(SCREENFUL, cx);
            let weight = |row: &Group| match self.sort {
                Column::Own => row.own.0,
                Column::Total => row.total.0,
            };
            let omitted = keep_heaviest(&mut rows, most, |row| (weight(row), ""));
            let summary = Summary::new(&selection);
            Ranking { summary, rows, omitted, options: self }.write(&self.list.settings, out, cx)
        })
    }
}

impl Grouping {
    pub(super) fn groups<'a>(&self, selection: &'a Selection) -> Result<Vec<Group<'a>>> {
        let (profile, functions) = (selection.weighted.profile, selection.functions());
        let function = |frame| functions.get(functions.of(frame));
        let name = |frame| functions.name(functions.of(frame));
        Ok(match self {
            Self::Function => by_frame(selection, None, |frame| Some(name(frame).into())),
            Self::Line => by_frame(selection, None, |frame| {
                let it = function(frame);
                Some(match (functions.file_of(frame), functions.line_of(frame)) {
                    (Some(file), Some(line)) => {
                        // A namesake's place tells how much of the path it needs.
                        let parts = name(frame)[it.name.len()..].split(['/', '\\']).count();
                        format!("{} {}:{line}", it.name, tail(file, parts)).into()
                    }
                    _ => name(frame).into(),
                })
            }),
            Self::File => by_frame(selection, None, |frame| {
                Some(functions.file_of(frame).unwrap_or("(no file)").into())
            }),
            Self::Library => by_frame(selection, None, |frame| {
                let library = library_of(profile, &profile.frames.get(frame));
                Some(library.unwrap_or("(no library)").into())
            }),
            Self::Category => by_frame(selection, Some("(no category)"), |frame| {
                Some(profile.categories[profile.frames.get(frame).category?].name.as_str().into())
            }),
            Self::Thread => {
                let names: Vec<String> = profile.threads.iter().map(name_and_id).collect();
                by_sample(selection, |thread, _| names[thread.index()].clone().into())
            }
            Self::Process => by_sample(selection, |thread, _| {
                let process = &profile.processes[profile.threads[thread].process];
                format!("{} ({})", process.name.as_deref().unwrap_or("process"), process.pid).into()
            }),
            Self::Label(key) => by_label(selection, key)?,
        })
    }
}

/// A frame for which `name_of` has no name is in its caller's group, or else in `otherwise`.
fn by_frame<'a>(
    selection: &'a Selection,
    otherwise: Option<&'a str>,
    name_of: impl Fn(FrameId) -> Option<Cow<'a, str>>,
) -> Vec<Group<'a>> {
    let (profile, tree) = (selection.weighted.profile, selection.tree());
    let rest = otherwise.unwrap_or(selection.functions().name(NO_STACK));
    let mut names: IndexSet<Cow<str>, FxBuildHasher> = IndexSet::from_iter([rest.into()]);
    let groups: Vec<Option<u32>> =
        profile.frames.ids().map(|id| Some(names.insert_full(name_of(id)?).0 as u32)).collect();
    let innermost = |stack: StackId| profile.stacks.frames(stack).find_map(|it| groups[it.index()]);
    let own = tree.self_weights(names.len(), |stack| stack.and_then(innermost).unwrap_or(0));
    let mut totals = tree.total_weights(names.len(), |frame| groups[frame.index()]);
    totals[0] = own[0];
    weighed(names, own, totals)
}

fn by_sample<'a>(
    selection: &Selection,
    name_of: impl Fn(ThreadId, usize) -> Cow<'a, str>,
) -> Vec<Group<'a>> {
    let (mut names, mut weights) = (IndexSet::default(), Vec::new());
    for (thread, row, sample) in selection.rows() {
        let group = names.insert_full(name_of(thread, row)).0;
        weights.resize(names.len(), 0.0);
        weights[group] += sample.weight;
    }
    let weights: Vec<f64> = weights.into_iter().map(round_sum).collect();
    weighed(names, weights.clone(), weights)
}

fn by_label<'a>(selection: &'a Selection, key: &str) -> Result<Vec<Group<'a>>> {
    let profile = selection.weighted.profile;
    let keys = label_keys(profile);
    if !keys.contains(key) {
        let cause = if keys.is_empty() {
            "its samples have no labels".into()
        } else {
            unknown("label", key, keys)
        };
        return Err(Error::new(cause).at(profile.input_name()));
    }
    Ok(by_sample(selection, |thread, row| {
        let set = selection.weighted.table(thread).and_then(|table| table.labels(row));
        let labels = profile.labels(set).iter().filter(|label| &profile.strings[label.key] == key);
        let values = labels.map(|label| label.value.text(&profile.strings));
        let joined = values.reduce(|all, next| format!("{all}, {next}").into());
        joined.unwrap_or_else(|| format!("(no {key})").into())
    }))
}

pub(super) fn label_keys(profile: &Profile) -> IndexSet<&str> {
    let labels = profile.label_sets.iter().flat_map(|set| set.labels());
    labels.map(|label| &profile.strings[label.key]).collect()
}

fn weighed(
    names: IndexSet<Cow<str>, FxBuildHasher>,
    own: Vec<f64>,
    totals: Vec<f64>,
) -> Vec<Group> {
    let groups = names.into_iter().zip(own.into_iter().zip(totals));
    let groups = groups.filter(|(_, weights)| *weights != (0.0, 0.0));
    groups
        .map(|(name, (own, total))| Group { name, own: Amount(own), total: Amount(total) })
        .collect()
}

impl Report for Ranking<'_> {
    fn document(&self) -> Document {
        let row = |it: &Group| {
            let numbers = [it.own, it.total].map(|weight| self.summary.cells(weight)).concat();
            Row { numbers, label: Line::of_name(&*it.name) }
        };
        let column = match self.options.sort {
            Column::Own => "self",
            Column::Total => "total",
        };
        let title = format!("by {column} weight (% of {})", self.summary.whole());
        let columns = &["self %", "self", "total %", "total", "name"];
        let table = Table::new(Line::new(title), columns, self.rows.iter().map(row));
        self.summary.document(vec![table.omitting(self.omitted)])
    }
}
