//! The stack table. It arrives interned, so it is appended with an offset and never hashed.

use profpipe_core::json::NO_INDEX;
use profpipe_core::model::{Builder, CategoryId, FrameId, Profile, StackId, Stacks};
use profpipe_core::{Error, Result};

use super::table::{check_length, out_of_range};
use super::wire::WireStacks;
use crate::firefox::categories::CategoryIds;

const TABLE: &str = "stackTable";
const ROWS_WORTH_TWO_CORES: usize = 1 << 20;

/// Where one of the file's stack tables lies in the model's.
#[derive(Clone, Copy, Default)]
pub(super) struct StackRange {
    start: usize,
    pub rows: usize,
}

impl StackRange {
    pub(super) fn get(self, index: usize) -> Option<StackId> {
        (index < self.rows).then(|| StackId::from_index(self.start + index))
    }
}

pub(super) fn append(
    wire: WireStacks,
    frame_ids: &[FrameId],
    stacks: &mut Stacks,
) -> Result<StackRange> {
    let range = StackRange { start: stacks.len(), rows: wire.length.unwrap_or(wire.frames.len()) };
    let prefix_column = if wire.prefixes_are_offsets { "prefixOffset" } else { "prefix" };
    check_length(TABLE, "frame", wire.frames.len(), range.rows)?;
    check_length(TABLE, prefix_column, wire.prefixes.len(), range.rows)?;

    let WireStacks { frames, prefixes, prefixes_are_offsets, .. } = wire;
    // Both columns are converted where they lie, since ids are as large as the file's indexes.
    let frames = || frames_of(frames, frame_ids);
    let parents = || parents_of(prefixes, prefixes_are_offsets, range);
    let (frames, parents) = match range.rows {
        ..ROWS_WORTH_TWO_CORES => (frames(), parents()),
        _ => rayon::join(frames, parents),
    };
    let frames = frames?;
    let parents = parents.map_err(|(row, prefix)| {
        let cause = format!("{prefix} is out of range: a stack's parent must be an earlier row");
        Error::new(cause).at(format!("{TABLE}.{prefix_column}[{row}]"))
    })?;
    stacks.append(parents, frames);
    Ok(range)
}

fn frames_of(indexes: Vec<u32>, ids: &[FrameId]) -> Result<Vec<FrameId>> {
    // The maximum is found many at once, unlike a position.
    if indexes.iter().copied().fold(0, u32::max) as usize >= ids.len()
        && let Some(row) = indexes.iter().position(|&frame| frame as usize >= ids.len())
    {
        return Err(
            out_of_range(indexes[row].cast_signed(), ids.len()).at(format!("{TABLE}.frame[{row}]"))
        );
    }
    Ok(indexes.into_iter().map(|frame| ids[frame as usize]).collect())
}

/// Or the first row whose prefix is no earlier one, and that prefix.
fn parents_of(
    prefixes: Vec<u32>,
    are_offsets: bool,
    range: StackRange,
) -> Result<Vec<Option<StackId>>, (usize, u32)> {
    let mut fault = None;
    let parent = |(row, prefix): (usize, u32)| {
        // An offset that reaches back too far wraps round, and so does not precede its row either.
        let parent = match (are_offsets, prefix) {
            (true, 0) | (_, NO_INDEX) => return None,
            (true, offset) => row.wrapping_sub(offset as usize),
            (false, prefix) => prefix as usize,
        };
        if parent >= row {
            fault.get_or_insert((row, prefix));
        }
        range.get(parent)
    };
    let parents = prefixes.into_iter().enumerate().map(parent).collect();
    fault.map_or(Ok(parents), Err)
}

/// Old files may have categories only in their stacks.
pub(super) fn frame_categories(
    wire: &WireStacks,
    frames: usize,
    ids: &CategoryIds,
) -> Result<Vec<Option<CategoryId>>> {
    let mut categories = vec![None; frames];
    let present = |number: Option<&u32>| number.copied().filter(|&number| number != NO_INDEX);
    for (row, (&frame, category)) in wire.frames.iter().zip(&wire.categories).enumerate() {
        if let Some(slot) = categories.get_mut(frame as usize) {
            let id = ids.get(present(Some(category)), present(wire.subcategories.get(row)));
            *slot = id.map_err(|error| error.at(format!("{TABLE}.category[{row}]")))?;
        }
    }
    Ok(categories)
}

/// Vernier calls a stack idle whatever its frame's category. Such a stack gets a frame of its own.
pub(super) fn keep_idleness(
    range: StackRange,
    categories: &[u32],
    ids: &CategoryIds,
    builder: &mut Builder,
) {
    let category_of = |row: usize| ids.get(categories.get(row).copied(), None).ok().flatten();
    for row in 0..categories.len() {
        let (Some(id), Some(category)) = (range.get(row), category_of(row)) else { continue };
        let profile = &builder.profile;
        let is_idle = |category: CategoryId| profile.categories[category].idle;
        let mut stack = profile.stacks.get(id);
        let mut frame = profile.frames.get(stack.frame);
        let inherited = || category_of(stack.parent?.index() - range.start);
        if frame.category.or_else(inherited).is_some_and(is_idle) != is_idle(category) {
            frame.category = Some(category);
            stack.frame = builder.frame(frame);
            builder.profile.stacks.set(id, stack);
        }
    }
}

/// From version 71 a frame says only that it is inlined; how deeply follows from its callers.
pub(super) fn recover_inline_depths(profile: &mut Profile) {
    let mut is_open: Vec<bool> =
        profile.frames.iter().map(|frame| frame.inline_depth > 0).collect();
    for stack in profile.stacks.iter() {
        if std::mem::take(&mut is_open[stack.frame.index()]) {
            let caller =
                stack.parent.map(|parent| profile.frames.get(profile.stacks.get(parent).frame));
            let mut frame = profile.frames.get(stack.frame);
            frame.inline_depth = caller.map_or(0, |caller| caller.inline_depth).saturating_add(1);
            profile.frames.set(stack.frame, frame);
        }
    }
}
