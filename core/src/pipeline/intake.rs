//! Takes a run's inputs through their own transforms and the shared ones. Of many inputs, each is
//! let go as soon as the stages allow.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexSet;

use super::branches::Flow;
use super::read_ahead::read_ahead;
use super::step::{Step, Stream};
use super::{Plan, RunOptions, Stage};
use crate::Result;
use crate::analysis::SampleCount;
use crate::model::{Profile, Side};
use crate::plugin::{Context, ProfileStream};
use crate::wording::count;

/// What the summary says of the inputs.
#[derive(Default)]
struct Census {
    formats: IndexSet<&'static str>,
    samples: SampleCount,
    threads: usize,
}

impl Census {
    fn add(&mut self, profile: &Profile) {
        self.formats.extend(profile.meta.provenance.format);
        profile.sample_tables().for_each(|table| self.samples.add(table));
        self.threads += profile.threads.len();
    }

    fn tell(self, files: &str, cx: &mut Context) {
        let formats = Vec::from_iter(self.formats).join(", ");
        let threads = count(self.threads, "thread");
        cx.summarize(format!("read {files} ({formats}: {} in {threads})", self.samples));
    }
}

impl Plan<'_> {
    /// Each stage runs by itself, and so shows its progress and its time.
    pub(super) fn take_in_one(
        &self,
        input: &Stage,
        options: &RunOptions,
        cx: &mut Context,
    ) -> Result<Flow> {
        let (reader, mut census) = (self.reader(), Census::default());
        let profile = reader.read(input, options, cx)?;
        census.add(&profile);
        census.tell(&reader.label_of(input), cx);
        self.check_replaced_input(&self.existing_outputs(), input, &profile)?;
        self.pipeline.skipped.tell(cx);

        let mut flow = Flow { profiles: vec![profile], has_unread_names: true };
        let branch = &self.input_branches[0].1;
        branch.iter().try_for_each(|step| flow.apply(step, options, cx))?;
        flow.profiles.iter_mut().for_each(|profile| self.amend_after(branch, profile));
        flow.has_unread_names = true;
        self.transforms.iter().try_for_each(|step| flow.apply(step, options, cx))?;
        Ok(flow)
    }

    /// The messages are those that running one stage after the other would give.
    pub(super) fn take_in_many<T>(
        &self,
        alternates_sides: bool,
        options: &RunOptions,
        cx: &mut Context,
        take: impl FnOnce(Stream, &RunOptions, &mut Context) -> Result<T>,
    ) -> Result<T> {
        let mut inputs = Vec::from_iter(&self.pipeline.inputs);
        if alternates_sides
            && self.steps().all(|step| !step.transform.takes_all())
            && !self.has_input_branches()
        {
            inputs = Side::in_turn(inputs, |input| input.side);
        }
        let files = count(inputs.len(), "file");
        let (reader, existing_outputs) = (self.reader(), self.existing_outputs());
        let unobserved = RunOptions { observer: Arc::new(()), ..options.clone() };
        let of_steps = Vec::from_iter(self.steps().map(|_| RefCell::new(cx.fork())));
        let (blank, mut of_taker, mut census) = (cx.fork(), cx.fork(), Census::default());

        let read = |position: usize| {
            let mut cx = blank.fork();
            (inputs[position], reader.read(inputs[position], &unobserved, &mut cx), cx)
        };
        let rows_of =
            |(_, profile, _): &(_, Result<Profile>, _)| profile.as_ref().map_or(0, Profile::bulk);
        let mut arrive = |(input, profile, forked): (&Stage, Result<Profile>, Context)| {
            cx.join(forked);
            let profile = profile?;
            census.add(&profile);
            self.check_replaced_input(&existing_outputs, input, &profile).map(|()| profile)
        };
        let outcome = options.observed(&format!("take in {files}"), None, || {
            read_ahead(inputs.len(), read, rows_of, |results| {
                let mut profiles = results.map(&mut arrive);
                let profiles = RefCell::new(&mut profiles as &mut ProfileStream);
                take(self.transformed(&profiles, &of_steps), &unobserved, &mut of_taker)
            })
        });

        census.tell(&files, cx);
        self.pipeline.skipped.tell(cx);
        let of_stages = of_steps.into_iter().map(RefCell::into_inner).chain([of_taker]);
        of_stages.for_each(|forked| cx.join_stage(forked));
        outcome
    }

    /// Those of the inputs, and then the shared ones.
    fn steps(&self) -> impl Iterator<Item = &Step<'_>> {
        self.input_branches.iter().flat_map(|(_, branch)| branch).chain(&self.transforms)
    }

    fn has_input_branches(&self) -> bool {
        self.input_branches.iter().any(|(_, branch)| !branch.is_empty())
    }

    /// `contexts` has one for each of [`Plan::steps`].
    fn transformed<'s>(
        &'s self,
        imported: &'s RefCell<&mut ProfileStream>,
        contexts: &'s [RefCell<Context>],
    ) -> Stream<'s> {
        let (of_branches, shared) = contexts.split_at(contexts.len() - self.transforms.len());
        let mut of_branches = of_branches.iter();
        let of_input = move |(files, branch): &'s (&[Stage], Vec<Step>)| {
            let own = std::iter::from_fn(|| imported.borrow_mut().next()).take(files.len());
            let stream = Stream::new(own).through_all(branch.iter().zip(&mut of_branches));
            stream.profiles.map(move |profile| {
                let mut profile = profile?;
                self.amend_after(branch, &mut profile);
                Ok(profile)
            })
        };
        let all = Stream::new(self.input_branches.iter().flat_map(of_input));
        all.through_all(self.transforms.iter().zip(shared))
    }

    fn amend_after(&self, branch: &[Step], profile: &mut Profile) {
        if let Some(amend) = self.amendment.as_ref().filter(|_| !branch.is_empty()) {
            amend(profile);
        }
    }
}
