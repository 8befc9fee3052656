//! Reaches every text of a profile, and says what it is.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{
    Column, Columns, Extra, FormatExtra, Label, LabelValue, Payload, Profile, Quantity,
    ResourceKind, Samples, StrId, Strings, Tid, Typed, Unit,
};

/// What a text of a profile is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextKind {
    /// The name of a function or a symbol.
    Function,
    /// The path, URL or name of a file.
    File,
    /// A site or a browser's extension.
    Host,
    /// The name of a program, perhaps with its arguments.
    Command,
    /// The name of a thread or its queue; in a dump also its state and its lock.
    Thread,
    /// The value of a label.
    Label,
    /// The name of a marker, or a value among its details or in a further column.
    Detail,
    /// The text of a source file, or where its source map is.
    Source,
    /// A text among a format's own data.
    FormatData,
    /// The recorder's vocabulary: ids, keys, units, categories, schemas and caveats.
    Term,
}

struct Rewriter<F> {
    rewrite: F,
    strings: Strings,
    /// One string may be used as several kinds.
    known: FxHashMap<(TextKind, StrId), StrId>,
}

impl Profile {
    /// Replaces every text by what `rewrite` gives for it. Ids of strings and functions from before
    /// the call are void.
    pub fn rewrite_texts(&mut self, rewrite: impl FnMut(TextKind, &str) -> String) {
        let strings = std::mem::take(&mut self.strings);
        let mut rewriter = Rewriter { rewrite, strings, known: FxHashMap::default() };
        rewriter.code(self);
        rewriter.labels(self);
        rewriter.markers(self);
        rewriter.threads(self);
        rewriter.meta(self);
        self.strings = rewriter.strings;
        self.compact_code();
    }
}

impl<F: FnMut(TextKind, &str) -> String> Rewriter<F> {
    fn texts<'t>(&mut self, kind: TextKind, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            *text = (self.rewrite)(kind, text);
        }
    }

    fn ids<'t>(&mut self, kind: TextKind, ids: impl IntoIterator<Item = &'t mut StrId>) {
        for id in ids {
            *id = *self.known.entry((kind, *id)).or_insert_with(|| {
                let new = (self.rewrite)(kind, &self.strings[*id]);
                self.strings.intern(&new)
            });
        }
    }

    fn json(&mut self, kind: TextKind, value: &mut Value) {
        match value {
            Value::String(text) => self.texts(kind, [text]),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(kind, item)),
            Value::Object(members) => self.members(kind, members),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn members(&mut self, kind: TextKind, members: &mut Extra) {
        for (key, mut value) in std::mem::take(members) {
            self.json(kind, &mut value);
            members.insert((self.rewrite)(TextKind::Term, &key), value);
        }
    }

    fn keys<T>(&mut self, map: &mut BTreeMap<String, T>) {
        for (key, value) in std::mem::take(map) {
            map.insert((self.rewrite)(TextKind::Term, &key), value);
        }
    }

    fn format_extra(&mut self, extra: &mut FormatExtra) {
        self.keys(extra);
        extra.values_mut().for_each(|members| self.members(TextKind::FormatData, members));
    }

    fn columns(&mut self, columns: &mut Columns) {
        self.keys(columns);
        for column in columns.values_mut() {
            if let Column::Values(values) = column {
                values.iter_mut().for_each(|value| self.json(TextKind::Detail, value));
            }
        }
    }

    fn unit(&mut self, unit: &mut Unit) {
        if let Unit::Other(name) = unit {
            self.texts(TextKind::Term, [name]);
        }
    }

    fn code(&mut self, profile: &mut Profile) {
        for lib in profile.libs.iter_mut() {
            let files = [&mut lib.name, &mut lib.path, &mut lib.debug_name, &mut lib.debug_path];
            self.texts(TextKind::File, files);
            self.texts(TextKind::Term, [&mut lib.breakpad_id]);
            self.texts(TextKind::Term, lib.code_id.iter_mut().chain(&mut lib.arch));
            self.format_extra(&mut lib.format_extra);
        }
        for resource in profile.resources.iter_mut() {
            let kind = match resource.kind {
                ResourceKind::Library | ResourceKind::Url => TextKind::File,
                // One of an unknown kind may be a site too.
                _ => TextKind::Host,
            };
            self.ids(kind, [&mut resource.name]);
            self.ids(TextKind::Host, &mut resource.host);
        }
        for source in profile.sources.iter_mut() {
            self.ids(TextKind::File, [&mut source.file]);
            self.ids(TextKind::Term, &mut source.id);
            self.ids(TextKind::Source, source.content.iter_mut().chain(&mut source.source_map_url));
        }
        self.ids(TextKind::Function, profile.symbols.iter_mut().map(|symbol| &mut symbol.name));
        self.ids(TextKind::Function, &mut profile.funcs.name);
        self.ids(TextKind::Function, profile.funcs.system_name.iter_mut().flatten());
        self.ids(TextKind::Function, profile.frames.recorded_name.iter_mut().flatten());
        for it in profile.categories.iter_mut() {
            self.texts(TextKind::Term, [&mut it.name, &mut it.color, &mut it.subcategory]);
        }
    }

    fn labels(&mut self, profile: &mut Profile) {
        const OF_DUMPS: [&str; 4] = [Label::STATE, Label::LOCK, Label::LOCK_OWNER, Label::DEADLOCK];
        let is_dump = profile.weight_types().iter().any(|kind| kind.quantity == Quantity::Threads);
        for set in profile.label_sets.iter_mut() {
            for label in &mut set.labels {
                let is_of_thread = is_dump && OF_DUMPS.contains(&&self.strings[label.key]);
                match &mut label.value {
                    LabelValue::Text(text) if is_of_thread => self.ids(TextKind::Thread, [text]),
                    LabelValue::Text(text) => self.ids(TextKind::Label, [text]),
                    LabelValue::Number(_, unit) => self.ids(TextKind::Term, unit),
                }
                self.ids(TextKind::Term, [&mut label.key]);
            }
            set.labels.sort_by_key(|label| &self.strings[label.key]);
        }
    }

    fn markers(&mut self, profile: &mut Profile) {
        for schema in &mut profile.marker_schemas {
            self.texts(TextKind::Term, [&mut schema.name]);
            self.members(TextKind::Term, &mut schema.definition);
        }
        for payload in profile.payloads.iter_mut() {
            let mut json = payload.to_json(|_| Value::Null);
            self.json(TextKind::Detail, &mut json);
            let mut typed = payload.typed().to_vec();
            for (pointer, value) in &mut typed {
                *pointer = self.pointer(pointer).into();
                if let Typed::String(id) = value {
                    self.ids(TextKind::Detail, [id]);
                }
            }
            *payload = Payload::new(json, typed);
        }
    }

    /// A JSON pointer follows the keys that it names.
    fn pointer(&mut self, pointer: &str) -> String {
        let rewritten = |escaped: &str| {
            let key = escaped.replace("~1", "/").replace("~0", "~");
            let key = (self.rewrite)(TextKind::Term, &key);
            format!("/{}", key.replace('~', "~0").replace('/', "~1"))
        };
        pointer.split('/').skip(1).map(rewritten).collect()
    }

    fn threads(&mut self, profile: &mut Profile) {
        for thread in profile.threads.iter_mut() {
            let process = profile.processes[thread.process].name.as_ref();
            for name in std::iter::once(&mut thread.name).chain(&mut thread.original_name) {
                let is_command = process == Some(name);
                self.texts(if is_command { TextKind::Command } else { TextKind::Thread }, [name]);
            }
            self.texts(TextKind::Thread, &mut thread.description);
            if let Tid::Text(text) = &mut thread.tid {
                self.texts(TextKind::Term, [text]);
            }
            self.texts(TextKind::Term, thread.pauses.iter_mut().map(|pause| &mut pause.reason));
            thread.tables.iter_mut().chain(&mut thread.call_graph).for_each(|it| self.table(it));
            self.ids(TextKind::Detail, &mut thread.markers.names);
            self.columns(&mut thread.markers.columns);
            self.format_extra(&mut thread.format_extra);
        }
        for process in profile.processes.iter_mut() {
            self.texts(TextKind::Command, &mut process.name);
            self.texts(TextKind::Term, std::iter::once(&mut process.pid).chain(&mut process.role));
        }
        for counter in &mut profile.counters {
            self.texts(TextKind::Term, [&mut counter.name, &mut counter.description]);
            self.unit(&mut counter.unit);
            self.columns(&mut counter.columns);
            self.format_extra(&mut counter.format_extra);
        }
    }

    fn table(&mut self, table: &mut Samples) {
        for kind in table.weights.iter_mut().map(|weights| &mut weights.kind) {
            self.texts(TextKind::Term, [&mut kind.name]);
            self.unit(&mut kind.unit);
            kind.period.iter_mut().for_each(|period| self.unit(&mut period.unit));
            if let Quantity::Event(name) = &mut kind.quantity {
                self.texts(TextKind::Term, [name]);
            }
        }
        table.cpu.iter_mut().for_each(|cpu| self.unit(&mut cpu.unit));
        self.columns(&mut table.columns);
    }

    fn meta(&mut self, profile: &mut Profile) {
        let meta = &mut profile.meta;
        self.texts(TextKind::Command, [&mut meta.product]);
        self.texts(TextKind::File, &mut meta.main_executable);
        self.texts(TextKind::Term, meta.caveats.iter_mut().map(|caveat| &mut caveat.text));
        self.format_extra(&mut meta.format_extra);
        // Last, so that what is stored does not depend on where the input lay.
        let provenance = &mut meta.provenance;
        self.texts(TextKind::Term, provenance.left_out.iter_mut().map(|(kind, _)| kind));
        self.texts(TextKind::Command, &mut provenance.title);
        for file in &mut provenance.files {
            *file = (self.rewrite)(TextKind::File, &file.to_string_lossy()).into();
        }
    }
}
