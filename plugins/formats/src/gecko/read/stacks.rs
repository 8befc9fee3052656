//! One thread's frames and stacks, each added to the profile when it is first needed.
//!
//! A caller's address is the one to return to, which may lie in the next line or even the next
//! function. It is moved back by one, so one row of the file may become two of the profile.

use std::collections::BTreeSet;

use profpipe_core::Result;
use profpipe_core::model::{Builder, Frame, FrameId, Stack, StackId};

use super::super::wire::{ListedFrame, WireThread};
use super::code::Code;

pub(super) struct Stacks<'a, 'h> {
    pub code: &'a mut Code<'h>,
    pub builder: &'a mut Builder,
    /// The browser pages that have been met.
    pub pages: BTreeSet<u64>,
    wire: &'a WireThread,
    /// By string.
    locations: Vec<Option<Frame>>,
    /// By row, as a caller and as a leaf.
    frames: Vec<[Option<FrameId>; 2]>,
    callers: Vec<Option<StackId>>,
    leaves: Vec<Option<StackId>>,
}

impl<'a, 'h> Stacks<'a, 'h> {
    pub(super) fn new(
        wire: &'a WireThread,
        code: &'a mut Code<'h>,
        builder: &'a mut Builder,
    ) -> Self {
        Self {
            code,
            builder,
            pages: BTreeSet::new(),
            wire,
            locations: vec![None; wire.strings.len()],
            frames: vec![[None; 2]; wire.frames.len()],
            callers: vec![None; wire.stacks.len()],
            leaves: vec![None; wire.stacks.len()],
        }
    }

    pub(super) fn len(&self) -> usize {
        self.callers.len()
    }

    /// A stack that was interrupted, so that its last address is exact.
    pub(super) fn sampled(&mut self, row: usize) -> Result<Option<StackId>> {
        if self.leaves[row].is_none() {
            let (prefix, frame) = self.stack_row(row)?;
            let leaf = self.frame(frame, true)?;
            let exact = self.builder.profile.frames.get(leaf);
            self.leaves[row] = if self.as_caller(exact) == exact {
                self.called(row)?
            } else {
                let parent = prefix.map_or(Ok(None), |prefix| self.called(prefix))?;
                Some(self.builder.profile.stacks.push(Stack::new(parent, leaf)))
            };
        }
        Ok(self.leaves[row])
    }

    /// A stack in which every frame is a caller, as those of markers and allocations are.
    pub(super) fn called(&mut self, row: usize) -> Result<Option<StackId>> {
        let mut missing = Vec::new();
        let mut next = Some(row);
        while let Some(row) = next.filter(|&row| self.callers[row].is_none()) {
            if missing.len() == self.len() {
                return Err(self
                    .wire
                    .stacks
                    .row(row)
                    .error("prefix", "the stack is its own caller"));
            }
            let (prefix, frame) = self.stack_row(row)?;
            missing.push((row, frame));
            next = prefix;
        }
        let mut stack = next.and_then(|row| self.callers[row]);
        for (row, frame) in missing.into_iter().rev() {
            let frame = self.frame(frame, false)?;
            stack = Some(self.builder.profile.stacks.push(Stack::new(stack, frame)));
            self.callers[row] = stack;
        }
        Ok(stack)
    }

    /// The same for a stack that version 2 spells out in a marker.
    pub(super) fn listed(
        &mut self,
        frames: impl Iterator<Item = ListedFrame>,
    ) -> Result<Option<StackId>> {
        let mut stack = None;
        for listed in frames {
            let mut frame = self.code.frame(&listed.key, false, self.builder)?;
            frame.line = listed.line;
            self.categorise(&mut frame, listed.category, listed.subcategory);
            let frame = self.builder.frame(self.as_caller(frame));
            stack = Some(self.builder.stack(stack, frame));
        }
        Ok(stack)
    }

    fn stack_row(&self, row: usize) -> Result<(Option<usize>, usize)> {
        let row = self.wire.stacks.row(row);
        Ok((row.index("prefix", self.len())?, row.required_index("frame", self.frames.len())?))
    }

    fn frame(&mut self, number: usize, is_leaf: bool) -> Result<FrameId> {
        if let Some(id) = self.frames[number][usize::from(is_leaf)] {
            return Ok(id);
        }
        let row = self.wire.frames.row(number);
        let location = row.required_index("location", self.locations.len())?;
        let mut frame = match self.locations[location] {
            Some(frame) => frame,
            None => {
                let text = &self.wire.strings[location];
                self.code.frame(text, row.flag("relevantForJS"), self.builder)?
            }
        };
        self.locations[location] = Some(frame);
        (frame.line, frame.column) = (row.unsigned("line"), row.unsigned("column"));
        frame.page = row.value("innerWindowID")?.as_u64().unwrap_or(0);
        self.pages.insert(frame.page);
        self.categorise(&mut frame, row.unsigned("category"), row.unsigned("subcategory"));
        let id = self.builder.frame(if is_leaf { frame } else { self.as_caller(frame) });
        self.frames[number][usize::from(is_leaf)] = Some(id);
        Ok(id)
    }

    fn categorise(&mut self, frame: &mut Frame, category: Option<u32>, subcategory: Option<u32>) {
        let category = category.and_then(|value| self.code.header.categories.of_frame(value));
        frame.category = self.code.category(category, subcategory, self.builder);
    }

    fn as_caller(&self, mut frame: Frame) -> Frame {
        if frame.lib.is_some() && self.code.header.notes.is_none() {
            frame.address = frame.address.map(|address| address.saturating_sub(1));
        }
        frame
    }
}
