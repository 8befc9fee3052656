//! What the page's script gets: the call tree and every sample, so that it can count any selection
//! exactly. `page/data.js` describes the same data for its reader.

use std::borrow::Cow;
use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::analysis::{CallTree, Function, NO_STACK, WeightedProfile, library_of, path_in};
use profpipe_core::model::{FrameId, Profile, StackId, ThreadId, WeightType, nanoseconds_since};
use profpipe_core::plugin::Context;
use profpipe_core::report::{
    Application, Boilerplate, Document, NamedWeight, Scale, html_document,
};
use profpipe_core::wording::printable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Serialize, Serializer};

use super::columns::{Integers, write_floats, write_length};

/// Each follows those that it imports.
const MODULES: [&str; 17] = [
    include_str!("../unpack.js"),
    include_str!("../search.js"),
    include_str!("page/data.js"),
    include_str!("page/dom.js"),
    include_str!("page/view.js"),
    include_str!("page/calls.js"),
    include_str!("page/selection.js"),
    include_str!("page/amounts.js"),
    include_str!("page/blocks.js"),
    include_str!("page/matches.js"),
    include_str!("page/changes.js"),
    include_str!("page/colors.js"),
    include_str!("page/graph.js"),
    include_str!("page/tables.js"),
    include_str!("page/strip.js"),
    include_str!("page/controls.js"),
    include_str!("page/main.js"),
];
/// In bytes. Mail and bug trackers commonly refuse more.
const LARGE_PAGE: usize = 25_000_000;
const NAME_WIDTH: usize = 200;

type Set<T> = IndexSet<T, FxBuildHasher>;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header<'a> {
    #[serde(serialize_with = "printable_texts")]
    pub threads: Vec<String>,
    pub first_thread: Option<usize>,
    /// None to leave it to the script, which counts idle in a hang.
    pub counts_idle: Option<bool>,
    pub is_diff: bool,
    pub is_per_second: bool,
    /// None unless a diff compares totals.
    pub judgement: Option<Judgement>,
    /// In nanoseconds.
    pub duration: Option<f64>,
    /// In milliseconds since 1970.
    pub date: Option<f64>,
    weights: Vec<Weight>,
    functions: Vec<ShownFunction<'a>>,
    /// Files, libraries, categories and labels. The first is empty, and stands for none.
    #[serde(serialize_with = "printable_texts")]
    texts: Set<Cow<'a, str>>,
    /// Keys and values among the texts. The first is empty.
    label_sets: Set<Vec<[usize; 2]>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Weight {
    pub name: String,
    pub details: String,
    pub scale: Scale,
    pub is_time_taken: bool,
    #[serde(skip)]
    rows: Rows,
}

/// Which of a diff's changes are beyond noise.
#[derive(Serialize)]
pub(crate) struct Judgement {
    pub busy: bool,
    /// By function: of its self weight and of its total; none where that was not tested.
    pub functions: Vec<[Option<bool>; 2]>,
    /// Each title's functions, with their changes.
    pub lists: Vec<(&'static str, Vec<(usize, f64)>)>,
}

/// The name, the line on which it starts or 0, and whether it is boilerplate.
type ShownFunction<'a> = (Cow<'a, str>, u32, u8);

/// What the page tells apart in a frame: function, file, line, library and category.
type Site = [usize; 5];

#[derive(Default)]
struct Rows {
    runs: Integers,
    threads: Integers,
    label_sets: Integers,
    /// 1 if idle, plus 2 on a diff's new side.
    flags: Integers,
    values: Vec<f64>,
    /// In nanoseconds, each since the row before. Shorter than the others unless all have a time.
    starts: Vec<f64>,
    /// Negative for a stretch that ends at its sample.
    lengths: Vec<f64>,
    last_start: f64,
}

/// One profile, and where its parts go in the page.
pub(crate) struct Recording<'s, 'a> {
    /// One for each of the page's weights.
    pub by_weight: &'s [&'a WeightedProfile<'a>],
    /// By function: its position in the page.
    pub functions: &'s [usize],
    /// Those that are shown, each with its position in the page.
    pub threads: &'s [(ThreadId, usize)],
    /// Where the page's clock starts; none to leave the times out.
    pub origin: Option<f64>,
    pub side: usize,
    pub factor: f64,
}

#[derive(Default)]
pub(crate) struct Explorer<'a> {
    pub header: Header<'a>,
    sites: Set<Site>,
    /// By run of [`CallTree::runs`].
    depths: Integers,
    lengths: Integers,
    /// The sites of all runs.
    frames: Integers,
}

impl Weight {
    pub(crate) fn new(profile: &Profile, kind: &WeightType) -> Self {
        let scale = match Scale::new(kind) {
            Scale::Count(unit) => Scale::Count(printable(&unit).into()),
            scale => scale,
        };
        Self {
            name: printable(&kind.name).into(),
            details: printable(&NamedWeight::new(profile, kind).details()).into(),
            scale,
            is_time_taken: kind.is_time_taken(),
            rows: Rows::default(),
        }
    }
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(
        functions: impl Iterator<Item = (&'a str, &'a Function<'a>)>,
        boilerplate: &Boilerplate,
        weights: Vec<Weight>,
    ) -> Self {
        let shown = |(name, it): (_, &Function)| {
            (printable(name), it.line.unwrap_or(0), u8::from(boilerplate.contains(it)))
        };
        let header = Header {
            weights,
            functions: functions.map(shown).collect(),
            texts: Set::from_iter(["".into()]),
            label_sets: Set::from_iter([Vec::new()]),
            ..Header::default()
        };
        Self { header, ..Self::default() }
    }

    pub(crate) fn add(&mut self, recording: Recording<'_, 'a>) {
        let runs = self.add_tree(&recording);
        let mut label_sets = FxHashMap::default();
        let Header { weights, texts, label_sets: known_sets, .. } = &mut self.header;
        for (weighted, Weight { rows, .. }) in recording.by_weight.iter().zip(weights) {
            let profile = weighted.profile;
            for &(thread, position) in recording.threads {
                let Some(table) = weighted.table(thread) else { continue };
                let samples = weighted.samples(thread).enumerate();
                for (row, sample) in samples.filter(|(_, sample)| sample.weight != 0.0) {
                    let set = table.labels(row);
                    rows.label_sets.push(*label_sets.entry(set).or_insert_with(|| {
                        let labels = profile.labels(set).iter().map(|label| {
                            [profile.strings[label.key].into(), label.value.text(&profile.strings)]
                                .map(|text| texts.insert_full(text).0)
                        });
                        known_sets.insert_full(labels.collect()).0
                    }));
                    rows.runs.push(runs[&sample.stack]);
                    rows.threads.push(position);
                    rows.flags.push(usize::from(sample.is_idle) + 2 * recording.side);
                    rows.values.push(sample.weight * recording.factor);
                    if let Some((origin, (start, end))) = recording.origin.zip(table.span(row)) {
                        let [start, end] = [start, end].map(|time| nanoseconds_since(origin, time));
                        rows.starts.push(start - std::mem::replace(&mut rows.last_start, start));
                        rows.lengths.push((end - start).copysign(table.stretch(row)));
                    }
                }
            }
        }
    }

    /// Returns the run in which each stack ends. The page's root is run 0.
    fn add_tree(&mut self, recording: &Recording<'_, 'a>) -> FxHashMap<Option<StackId>, usize> {
        let WeightedProfile { profile, functions, .. } = recording.by_weight[0];
        let samples = recording.by_weight.iter().flat_map(|weighted| {
            recording.threads.iter().flat_map(|&(thread, _)| weighted.samples(thread))
        });
        let tree = CallTree::new(&profile.stacks, samples.map(|it| (it.stack, it.weight)));
        let Self { header, sites, depths, lengths, frames } = self;
        let no_stack = sites.insert_full([recording.functions[NO_STACK as usize], 0, 0, 0, 0]).0;
        frames.push(no_stack);

        let mut site_of = |id: FrameId| {
            let mut text =
                |it: Option<&'a str>| header.texts.insert_full(it.unwrap_or("").into()).0;
            let frame = profile.frames.get(id);
            let site = [
                recording.functions[functions.of(id) as usize],
                text(functions.file_of(id).map(path_in)),
                functions.line_of(id).unwrap_or(0) as usize,
                text(library_of(profile, &frame)),
                text(frame.category.map(|it| profile.categories[it].name.as_str())),
            ];
            sites.insert_full(site).0 as u32
        };
        let (mut by_frame, mut runs) = (vec![None; profile.frames.len()], FxHashMap::default());
        let mut add_run = |depth, length, stack| {
            depths.push(depth);
            lengths.push(length);
            runs.insert(stack, depths.len());
        };
        add_run(1, 1, None);
        for (depth, run, stack) in tree.runs() {
            add_run(depth, run.len(), stack);
            for &id in run {
                frames.push(*by_frame[id.index()].get_or_insert_with(|| site_of(id)) as usize);
            }
        }
        runs
    }

    pub(crate) fn write(
        self,
        page: &Document,
        out: &mut dyn Write,
        cx: &mut Context,
    ) -> Result<()> {
        let data = crate::script::packed(|out| self.write_data(out))?;
        let body = include_str!("page/body.html").replace("{data}", &data);
        let script = crate::script::joined(&MODULES);
        let style = include_str!("page/explorer.css");
        let html = html_document(
            page,
            NAME_WIDTH,
            Some(Application { style, body: &body, script: &script }),
        );
        if html.len() > LARGE_PAGE {
            cx.summarize("the page is large; --max-size makes it smaller");
        }
        Ok(out.write_all(html.as_bytes())?)
    }

    fn write_data(self, out: &mut impl Write) -> Result<()> {
        let header = serde_json::to_vec(&self.header)?;
        write_length(header.len(), out)?;
        out.write_all(&header)?;
        for field in 0..Site::default().len() {
            let mut column = Integers::default();
            self.sites.iter().for_each(|site| column.push(site[field]));
            column.write(out)?;
        }
        for column in [&self.depths, &self.lengths, &self.frames] {
            column.write(out)?;
        }
        for Weight { rows, .. } in &self.header.weights {
            for column in [&rows.runs, &rows.threads, &rows.label_sets, &rows.flags] {
                column.write(out)?;
            }
            for column in [&rows.values, &rows.starts, &rows.lengths] {
                write_floats(column, out)?;
            }
        }
        Ok(())
    }
}

fn printable_texts<'t, S: Serializer, T: AsRef<str> + 't>(
    texts: impl IntoIterator<Item = &'t T>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(texts.into_iter().map(|text| printable(text.as_ref())))
}
