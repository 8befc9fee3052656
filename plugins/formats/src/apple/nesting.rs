//! Works out which line of a thread calls which, and what each keeps for itself.
//!
//! Depth is the column of the count. Where a paste has lost the spaces, the guides and the counts
//! may still leave only one reading; if they leave two, that is an error.

use profpipe_core::{Error, Result};

/// Weights hold every whole number up to this.
const LARGEST_COUNT: u64 = 1 << 53;

/// The digits that a text starts with, and the rest.
pub(crate) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub(crate) fn parse_count(digits: &str) -> Result<u64> {
    let count = digits.parse().ok().filter(|&count| count <= LARGEST_COUNT);
    count.ok_or_else(|| Error::new("the count is too large"))
}

/// A line of the graph.
pub(crate) struct Row<C> {
    pub line: u64,
    pub column: usize,
    pub guides: usize,
    pub count: u64,
    /// What follows the count.
    pub call: C,
}

pub(crate) struct Node {
    /// The index of its caller's row; 0 for the thread's own.
    pub parent: usize,
    /// Its count, less its callees'.
    pub own: u64,
    pub has_callees: bool,
}

/// A row that later ones may still lie under.
struct Open {
    index: usize,
    /// The largest count that a line with these guides could have if it were not its callee.
    room_beside: u64,
}

/// One node for each row. The first row is the thread's.
pub(crate) fn nest<C>(rows: &[Row<C>], has_spacing: bool) -> Result<Vec<Node>> {
    let mut nodes = vec![Node { parent: 0, own: rows[0].count, has_callees: false }];
    let mut open = vec![Open { index: 0, room_beside: 0 }];
    for (index, row) in rows.iter().enumerate().skip(1) {
        let at_line = |cause: String| Error::new(cause).at(format!("line {}", row.line));
        let depth = match index {
            1 => Ok(1),
            _ if has_spacing => depth_by_column(row, rows[1].column, open.len()),
            _ => depth_by_guides(row, rows, &open),
        };
        open.truncate(depth.map_err(|cause| at_line(cause.into()))?);
        let Open { index: parent, room_beside } = open[open.len() - 1];
        let left = nodes[parent].own.checked_sub(row.count).ok_or_else(|| {
            let Row { line, count, .. } = rows[parent];
            let sum = count - nodes[parent].own + row.count;
            at_line(format!(
                "the counts under line {line} add up to {sum}, which exceeds its own count of {count}"
            ))
        })?;
        (nodes[parent].own, nodes[parent].has_callees) = (left, true);
        nodes.push(Node { parent, own: row.count, has_callees: false });
        let inherited = if row.guides == rows[parent].guides { room_beside } else { 0 };
        open.push(Open { index, room_beside: left.max(inherited) });
    }
    Ok(nodes)
}

fn depth_by_column<C>(
    row: &Row<C>,
    first_column: usize,
    deepest: usize,
) -> Result<usize, &'static str> {
    let indentation = row.column.checked_sub(first_column).filter(|columns| columns % 2 == 0);
    indentation.map(|columns| columns / 2 + 1).filter(|&depth| depth <= deepest).ok_or(
        "its indentation fits no line above it; lines are missing, or their spacing was changed",
    )
}

/// A line has one guide for each of its callers that has a later sibling.
fn depth_by_guides<C>(row: &Row<C>, rows: &[Row<C>], open: &[Open]) -> Result<usize, &'static str> {
    let previous = &open[open.len() - 1];
    let guides = rows[previous.index].guides;
    let depth = if row.guides < guides {
        let sibling = open.iter().rposition(|open| rows[open.index].guides <= row.guides);
        sibling.filter(|&depth| depth > 0 && rows[open[depth].index].guides == row.guides)
    } else {
        let is_callee =
            row.guides == guides + 1 || row.guides == guides && row.count > previous.room_beside;
        is_callee.then_some(open.len())
    };
    depth.ok_or(
        "the indentation is lost, and the counts do not show which line calls this one; \
         use the original report, or a copy from within a code fence",
    )
}
