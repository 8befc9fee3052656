//! Gives samples their labels, and sorts them into threads by those.

use profpipe_core::Result;
use profpipe_core::model::{Builder, Label, LabelSetId, LabelValue, Thread, ThreadId, Tid};
use rustc_hash::FxHashMap;

use super::texts::Texts;
use super::wire;
use crate::pprof::labels::Identity;
use crate::pprof::notes::IDLE_LABEL;

/// Roughly the memory that a thread takes, and each of its columns of weights.
const THREAD_BYTES: usize = 2 << 10;
const COLUMN_BYTES: usize = 400;

/// OpenTelemetry's attributes for a command's arguments, which may hold secrets.
const COMMAND_LINE_KEYS: [&str; 2] = ["process.command_line", "process.command_args"];

/// What a sample's labels say.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub thread: ThreadId,
    pub labels: Option<LabelSetId>,
    pub idle: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Threads {
    by_identity: FxHashMap<Identity, ThreadId>,
    by_labels: FxHashMap<Box<[wire::Label]>, Place>,
}

impl Threads {
    /// The thread and the labels of a sample that has so many weights.
    pub(crate) fn place(
        &mut self,
        labels: &[wire::Label],
        weights: usize,
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<Place> {
        if let Some(&known) = self.by_labels.get(labels) {
            return Ok(known);
        }
        let read = labels.iter().filter_map(|label| read_label(label, builder, texts).transpose());
        let mut read: Vec<Label> = read.collect::<Result<_>>()?;
        let strings = &builder.profile.strings;
        let mark = read.extract_if(.., |label| &strings[label.key] == IDLE_LABEL).last();
        let idle = mark.and_then(|label| label.value.text(strings).parse().ok());
        let identity = Identity::of(&read, &builder.profile.strings);
        texts.spend(size_of_val(labels))?;
        let thread = match self.by_identity.get(&identity) {
            Some(&thread) => thread,
            None => texts
                .spend(THREAD_BYTES + weights * COLUMN_BYTES)
                .map(|()| self.create(identity, builder))?,
        };
        Ok(*self.by_labels.entry(labels.into()).or_insert(Place {
            thread,
            labels: builder.labels(read),
            idle,
        }))
    }

    /// To be called when labels begin to refer to another table of strings.
    pub(crate) fn forget_labels(&mut self) {
        self.by_labels.clear();
    }

    /// A file without samples still says what it would have measured.
    pub(super) fn ensure_one(&mut self, builder: &mut Builder) {
        if self.by_identity.is_empty() {
            self.create(Identity::default(), builder);
        }
    }

    fn create(&mut self, identity: Identity, builder: &mut Builder) -> ThreadId {
        let [name, tid, process_name, pid] = &identity.0;
        let process = builder.process(pid.as_deref().or(process_name.as_deref()).unwrap_or("0"));
        let known_name = &mut builder.profile.processes[process].name;
        *known_name = known_name.take().or_else(|| process_name.clone());
        // Without an id its name stands in, which is the same in the program's next profile.
        let id = tid.as_deref().or(name.as_deref()).unwrap_or("0");
        let mut thread = Thread::new(process, Tid::parse(id), &identity.thread_name());
        thread.is_main = tid.is_some() && tid == pid;
        *self.by_identity.entry(identity).or_insert(builder.profile.threads.push(thread))
    }
}

/// As pprof does, takes a label with neither a text, a number nor a unit for none.
fn read_label(
    label: &wire::Label,
    builder: &mut Builder,
    texts: &mut Texts,
) -> Result<Option<Label>> {
    if COMMAND_LINE_KEYS.contains(&texts.get(label.key)?) {
        return Ok(None);
    }
    // Other formats spell out the texts of each set of labels.
    texts.spend(
        texts.get(label.key)?.len() + texts.get(label.text)?.len() + texts.get(label.unit)?.len(),
    )?;
    let key = texts.intern(label.key, builder)?.unwrap_or_else(|| builder.string(""));
    let value = match (texts.intern(label.text, builder)?, texts.intern(label.unit, builder)?) {
        (Some(text), _) => LabelValue::Text(text),
        (None, None) if label.number == 0 => return Ok(None),
        // Where a number has no unit, pprof takes its key for that.
        (None, unit) => {
            LabelValue::Number(label.number, unit.filter(|&unit| unit != key || label.number != 0))
        }
    };
    Ok(Some(Label::new(key, value)))
}
