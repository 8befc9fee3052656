//! The lines on which a node's own samples were taken.

use profpipe_core::model::{Builder, Samples, StackId};
use rustc_hash::FxHashMap;

use super::nodes::Nodes;

/// The same calls, with the last one at this line, unless that is 0.
pub(crate) fn at_line(stack: StackId, line: i64, builder: &mut Builder) -> StackId {
    let Ok(line @ 1..) = u32::try_from(line) else { return stack };
    let row = builder.profile.stacks.get(stack);
    let mut frame = builder.profile.frames.get(row.frame);
    frame.line = Some(line);
    let frame = builder.frame(frame);
    builder.stack(row.parent, frame)
}

/// V8 counts a node's samples by line, but does not say which sample had which. They are spread
/// evenly, so that any stretch of time has the lines in their true shares on average.
/// `positions` are those of the samples' nodes.
pub(crate) fn spread_ticks(
    nodes: &Nodes,
    positions: impl Iterator<Item = usize>,
    samples: &mut Samples,
    builder: &mut Builder,
) {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    let ticked = || nodes.counted.iter().filter(|node| !node.ticks.is_empty());
    let mut by_node: FxHashMap<usize, Vec<(u32, u32)>> =
        ticked().map(|node| (node.position, Vec::new())).collect();
    for (row, position) in positions.enumerate() {
        let Some(rows) = by_node.get_mut(&position) else { continue };
        let order = (rows.len() as f64 * GOLDEN_RATIO).fract() * f64::from(u32::MAX);
        rows.push((order as u32, row as u32));
    }
    for node in ticked() {
        let mut rows = by_node.remove(&node.position).unwrap_or_default();
        let Some(stack) = rows.first().and_then(|&(_, row)| samples.stacks[row as usize]) else {
            continue;
        };
        rows.sort_unstable();
        // The two counts may differ by a few.
        let ticks: f64 = node.ticks.iter().map(|it| f64::from(it.ticks)).sum();
        let scale = (rows.len() as f64 / ticks).min(1.0);
        let (mut start, mut so_far) = (0, 0.0);
        for line in &node.ticks {
            so_far += f64::from(line.ticks);
            let end = ((so_far * scale).round() as usize).min(rows.len());
            let stack = Some(at_line(stack, line.line, builder));
            rows[start..end].iter().for_each(|&(_, row)| samples.stacks[row as usize] = stack);
            start = end;
        }
    }
}
