//! Sorts samples into threads by their labels, and keeps their other labels.

use profpipe_core::Result;
use profpipe_core::model::{Builder, Column, Samples, StackId, Thread, ThreadId, Tid, WeightType};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::texts::Texts;
use super::wire::Label;
use crate::formats::pprof::labels::{COLUMN, KeptLabel, THREAD_KEYS, UNLABELLED_THREAD};

/// A label for each of [`THREAD_KEYS`].
type Identity = [Option<Label>; 4];

pub(super) struct Threads<'a> {
    kinds: &'a [WeightType],
    known: FxHashMap<Identity, ThreadId>,
}

impl<'a> Threads<'a> {
    pub(super) fn new(kinds: &'a [WeightType]) -> Self {
        Self { kinds, known: FxHashMap::default() }
    }

    pub(super) fn add(
        &mut self,
        stack: Option<StackId>,
        weights: &[f64],
        labels: &[Label],
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<()> {
        let mut identity = Identity::default();
        let mut others = Vec::new();
        for label in labels {
            let key = texts.get(label.key)?;
            match THREAD_KEYS.iter().position(|keys| keys.contains(&key)) {
                Some(part) if identity[part].is_none() => identity[part] = Some(*label),
                _ => others.push(serde_json::to_value(kept(label, texts)?)?),
            }
        }
        let thread = match self.known.get(&identity) {
            Some(&thread) => thread,
            None => self.create(identity, builder, texts)?,
        };
        let samples = &mut builder.profile.threads[thread].samples;
        if !others.is_empty() && samples.columns.is_empty() {
            samples.columns.insert(COLUMN.into(), Column::Values(vec![Value::Null; samples.len()]));
        }
        if let Some(column) = samples.columns.get_mut(COLUMN) {
            column.push(if others.is_empty() { Value::Null } else { others.into() });
        }
        samples.push(stack, None, weights);
        Ok(())
    }

    fn create(
        &mut self,
        identity: Identity,
        builder: &mut Builder,
        texts: &mut Texts,
    ) -> Result<ThreadId> {
        let [name, tid, process_name, pid] = identity.map(|label| {
            let value = label.map(|label| match label.text {
                0 if label.number == 0 => Ok(String::new()),
                0 => Ok(label.number.to_string()),
                text => texts.copy(text),
            });
            value.transpose()
        });
        let (name, tid, process_name, pid) = (name?, tid?, process_name?, pid?);
        let (tid, pid) = (tid.filter(|id| !id.is_empty()), pid.filter(|id| !id.is_empty()));
        let name = name
            .or_else(|| tid.as_ref().map(|tid| format!("Thread {tid}")))
            .or_else(|| process_name.clone())
            .unwrap_or_else(|| UNLABELLED_THREAD.into());
        let is_main = tid.is_some() && tid == pid;
        let tid = match tid {
            Some(tid) => tid.parse().map_or(Tid::Text(tid), Tid::Number),
            None => Tid::Number(self.known.len() as i64),
        };
        let process = builder.process(pid.as_deref().or(process_name.as_deref()).unwrap_or("0"));
        let known_name = &mut builder.profile.processes[process].name;
        *known_name = known_name.take().or(process_name);

        texts
            .spend(self.kinds.iter().map(|kind| kind.name.len() + kind.unit.name().len()).sum())?;
        let mut thread = Thread::new(process, tid, &name);
        thread.is_main = is_main;
        thread.samples = Samples::new(self.kinds.iter().cloned());
        let thread = builder.profile.threads.push(thread);
        self.known.insert(identity, thread);
        Ok(thread)
    }
}

fn kept(label: &Label, texts: &mut Texts) -> Result<KeptLabel> {
    let key = texts.copy(label.key)?;
    Ok(match label.text {
        0 => KeptLabel::Number(key, label.number, texts.copy(label.unit)?),
        text => KeptLabel::Text(key, texts.copy(text)?),
    })
}
