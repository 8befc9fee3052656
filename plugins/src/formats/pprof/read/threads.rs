//! Gives samples their labels, and sorts them into threads by those.

use profpipe_core::Result;
use profpipe_core::model::{
    Builder, Label, LabelSetId, LabelValue, Samples, StackId, Thread, ThreadId, Tid, WeightType,
    Weights,
};
use rustc_hash::FxHashMap;

use super::texts::Texts;
use super::wire;
use crate::formats::pprof::thread_labels::Identity;

pub(super) struct Threads<'a> {
    kinds: &'a [WeightType],
    by_identity: FxHashMap<Identity, ThreadId>,
    by_labels: FxHashMap<&'a [wire::Label], (ThreadId, Option<LabelSetId>)>,
}

impl<'a> Threads<'a> {
    pub(super) fn new(kinds: &'a [WeightType]) -> Self {
        Self { kinds, by_identity: FxHashMap::default(), by_labels: FxHashMap::default() }
    }

    pub(super) fn add(
        &mut self,
        stack: Option<StackId>,
        weights: &[f64],
        labels: &'a [wire::Label],
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<()> {
        let (thread, set) = match self.by_labels.get(labels) {
            Some(&known) => known,
            None => {
                let read =
                    labels.iter().filter_map(|label| read_label(label, builder, texts).transpose());
                let read: Vec<Label> = read.collect::<Result<_>>()?;
                let thread =
                    self.thread(Identity::of(&read, &builder.profile.strings), builder, texts)?;
                *self.by_labels.entry(labels).or_insert((thread, builder.labels(read)))
            }
        };
        let samples = &mut builder.profile.threads[thread].samples;
        samples.push(stack, None, weights);
        samples.set_labels(samples.len() - 1, set);
        Ok(())
    }

    /// A file without samples still says what it would have measured.
    pub(super) fn finish(mut self, builder: &mut Builder) {
        if self.by_identity.is_empty() {
            self.create(Identity::default(), builder);
        }
    }

    fn thread(
        &mut self,
        identity: Identity,
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<ThreadId> {
        if let Some(&thread) = self.by_identity.get(&identity) {
            return Ok(thread);
        }
        let size =
            |kind: &WeightType| size_of::<Weights>() + kind.name.len() + kind.unit.name().len();
        texts.spend(self.kinds.iter().map(size).sum())?;
        Ok(self.create(identity, builder))
    }

    fn create(&mut self, identity: Identity, builder: &mut Builder) -> ThreadId {
        let [name, tid, process_name, pid] = &identity.0;
        let process = builder.process(pid.as_deref().or(process_name.as_deref()).unwrap_or("0"));
        let known_name = &mut builder.profile.processes[process].name;
        *known_name = known_name.take().or_else(|| process_name.clone());
        // Without an id its name stands in, which is the same in the program's next profile.
        let id = tid.as_deref().or(name.as_deref()).unwrap_or("0");
        let mut thread = Thread::new(
            process,
            id.parse().map_or_else(|_| id.into(), Tid::Number),
            &identity.thread_name(),
        );
        thread.is_main = tid.is_some() && tid == pid;
        thread.samples = Samples::new(self.kinds.iter().cloned());
        *self.by_identity.entry(identity).or_insert(builder.profile.threads.push(thread))
    }
}

/// As pprof does, takes a label with neither a text, a number nor a unit for none.
fn read_label(
    label: &wire::Label,
    builder: &mut Builder,
    texts: &mut Texts,
) -> Result<Option<Label>> {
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
