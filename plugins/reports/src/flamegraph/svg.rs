//! Draws a graph, block by block. The picture is whole as it is; `page.js` fits it to the window,
//! and zooms and searches.

use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::model::{Caveat, WeightType};
use profpipe_core::report::Scale;
use profpipe_core::wording::{count, printable};

use super::graph::Graph;

const MODULES: [&str; 3] =
    [include_str!("../search.js"), include_str!("../unpack.js"), include_str!("page.js")];
const STYLE: &str = include_str!("page.css");

/// Where no script runs.
const PAGE_WIDTH: usize = 1200;
const MARGIN: usize = 10;
const AREA_WIDTH: usize = PAGE_WIDTH - 2 * MARGIN;
const TITLE_HEIGHT: usize = 30;
const FOOTER_HEIGHT: usize = 24;
const ROW_HEIGHT: usize = 16;
/// Between the blocks and the header or footer.
const GAP: usize = 4;
/// Of a character in the common monospaced fonts, at the size in `page.css`.
const COLUMN_WIDTH: f64 = 7.25;
// `page.js` has these three too.
const INDENT: f64 = 3.0;
const BASELINE: usize = 11;
/// From here on, most characters take two columns.
const FIRST_WIDE: char = '\u{2e80}';
/// In characters. A name is written again for each block that has it.
const LONGEST_NAME: usize = 1000;
const GONE_NAMED: usize = 3;
/// In characters.
const LONGEST_GONE_NAME: usize = 40;

pub(super) fn write(
    graph: &Graph,
    title: &str,
    caveats: &[Caveat],
    weight: &WeightType,
    is_icicle: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let layout = Layout::new(graph);
    let painter = Painter::new(graph, weight, layout.widths[0]);
    let mut notes = painter.notes(weight);
    notes.extend(caveats.iter().map(|caveat| format!("Caveat: {}.", caveat.text)));
    let deepest = layout.places().map(|place| place.depth).max().unwrap_or(0);
    let header = TITLE_HEIGHT + notes.len() * ROW_HEIGHT + GAP;
    let footer = header + (deepest + 1) * ROW_HEIGHT + 2 * GAP;
    let height = footer + FOOTER_HEIGHT;
    let title = escaped(&legible(title));
    let icicle = if is_icicle { r#" data-icicle="""# } else { "" };

    write!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{PAGE_WIDTH}" height="{height}" viewBox="0 0 {PAGE_WIDTH} {height}">
<title>{title}</title>
<style><![CDATA[
{STYLE}]]></style>
<rect class="paper" width="100%" height="100%"/>
<svg id="frames" x="{MARGIN}" width="{AREA_WIDTH}"{icicle}>
"#
    )?;
    let mut positions = vec![0; graph.blocks.len()];
    for (position, place) in layout.places().enumerate() {
        positions[place.block] = position;
        let row = if is_icicle { place.depth } else { deepest - place.depth };
        painter.draw(&place, header + GAP + row * ROW_HEIGHT, out)?;
    }
    // The header and the footer come last, since the blocks scroll beneath them.
    write!(
        out,
        r#"</svg>
<g id="header">
<rect class="paper" width="100%" height="{header}"/>
<rect class="rule" y="{header}" width="100%" height="1"/>
<text id="title" x="{MARGIN}" y="22">{title}</text>
"#
    )?;
    for (row, note) in notes.iter().enumerate() {
        let (y, note) = (TITLE_HEIGHT + row * ROW_HEIGHT + BASELINE, escaped(&legible(note)));
        writeln!(out, r#"<text class="note" x="{MARGIN}" y="{y}">{note}</text>"#)?;
    }
    let baseline = footer + GAP + BASELINE;
    let (stacks, script) = (searchable(graph, &positions)?, crate::script::joined(&MODULES));
    write!(
        out,
        r#"</g>
<g id="footer">
<rect class="paper" y="{footer}" width="100%" height="{FOOTER_HEIGHT}"/>
<text id="details" x="{MARGIN}" y="{baseline}"/>
</g>
<metadata id="stacks">{stacks}</metadata>
<script><![CDATA[
"use strict";
{script}]]></script>
</svg>
"#
    )?;
    Ok(())
}

/// All functions and runs, as `page.js` describes them. `positions` are the blocks' in the file.
fn searchable(graph: &Graph, positions: &[usize]) -> Result<String> {
    let mut used = IndexSet::new();
    let mut runs = Vec::with_capacity(graph.searchable.len());
    for run in &graph.searchable {
        let functions = Vec::from_iter(run.labels.iter().map(|&label| used.insert_full(label).0));
        runs.push((run.depth, run.weight, positions[run.block as usize], functions));
    }
    let name = |&label: &u32| legible(&cut(graph.names[label as usize], LONGEST_NAME));
    let json = serde_json::to_vec(&(Vec::from_iter(used.iter().map(name)), runs))?;
    crate::script::packed(|out| Ok(out.write_all(&json)?))
}

/// In whole steps of weight, so that the script can tell exactly what lies within what.
struct Place {
    block: usize,
    left: u64,
    width: u64,
    depth: usize,
}

/// Puts children side by side on their parent, in the order of their names.
struct Layout<'a> {
    graph: &'a Graph<'a>,
    /// By block.
    widths: Vec<u64>,
    /// All but the root, by parent and name.
    sorted: Vec<u32>,
}

impl<'a> Layout<'a> {
    fn new(graph: &'a Graph<'a>) -> Self {
        const FINEST: f64 = 1e15;
        let (blocks, amounts) = (&graph.blocks, &graph.now.amounts);
        let total = amounts[0].total;
        let fits = total <= FINEST && amounts.iter().all(|amount| amount.own.fract() == 0.0);
        let steps = |own: f64| if fits { own } else { (own / total * FINEST).round() } as u64;
        let mut widths: Vec<u64> = amounts.iter().map(|amount| steps(amount.own)).collect();
        for (index, block) in blocks.iter().enumerate().skip(1).rev() {
            widths[block.parent as usize] += widths[index];
        }
        widths[0] = widths[0].max(1);
        let mut sorted: Vec<u32> = (1..blocks.len() as u32).collect();
        sorted.sort_unstable_by_key(|&it| (blocks[it as usize].parent, graph.name(it as usize)));
        Self { graph, widths, sorted }
    }

    /// Each block is followed by all that stand on it, from left to right. The script relies on that.
    fn places(&self) -> impl Iterator<Item = Place> {
        let parent = |&block: &u32| self.graph.blocks[block as usize].parent as usize;
        let mut pending = vec![Place { block: 0, left: 0, width: self.widths[0], depth: 0 }];
        std::iter::from_fn(move || {
            let place = pending.pop()?;
            let from = self.sorted.partition_point(|it| parent(it) < place.block);
            let (first, mut left) = (pending.len(), place.left);
            for &child in self.sorted[from..].iter().take_while(|it| parent(it) == place.block) {
                let (block, width) = (child as usize, self.widths[child as usize]);
                pending.push(Place { block, left, width, depth: place.depth + 1 });
                left += width;
            }
            pending[first..].reverse();
            Some(place)
        })
    }
}

struct Painter<'a> {
    graph: &'a Graph<'a>,
    unit: String,
    scale: Scale,
    full_width: f64,
    largest_change: f64,
}

impl<'a> Painter<'a> {
    fn new(graph: &'a Graph<'a>, weight: &WeightType, full_width: u64) -> Self {
        let changes = (0..graph.blocks.len()).map_while(|block| change_of(graph, block));
        Self {
            graph,
            // The script takes the last parenthesis of a tooltip for the end of the name.
            unit: weight.unit_label().replace('(', "[").replace(')', "]"),
            scale: Scale::new(weight),
            full_width: full_width as f64,
            largest_change: changes.map(f64::abs).fold(0.0, f64::max),
        }
    }

    /// The lines under the title: how to read the picture, and what it lacks.
    fn notes(&self, weight: &WeightType) -> Vec<String> {
        let Graph { shape, now, before, .. } = self.graph;
        let mut notes = vec![format!("Weight: {weight}.")];
        if shape.inverted {
            notes[0] += " Inverted: from where samples end to their callers.";
        }
        if before.is_some() {
            notes.push(
                "Widths are the second profile's. A frame is red if its total grew, and blue if it shrank."
                    .into(),
            );
        }
        if !self.graph.gone.is_empty() {
            let gone = self.graph.gone.iter().take(GONE_NAMED).map(|(name, &weight)| {
                format!("{} (was {})", cut(name, LONGEST_GONE_NAME), self.scale.spell(weight))
            });
            let others = self.graph.gone.len().saturating_sub(GONE_NAMED);
            let gone =
                Vec::from_iter(gone.chain((others > 0).then(|| format!("and {others} more"))));
            notes.push(format!("Calls that are gone, and so not drawn: {}.", gone.join(", ")));
        }
        if now.is_cut || before.as_ref().is_some_and(|before| before.is_cut) {
            let levels = count(shape.max_depth, "level");
            notes.push(format!("Cut at {levels}: deeper weight stays with the last frame drawn."));
        }
        if shape.without_idle {
            let signed =
                |idle: f64| format!("{}{}", if idle < 0.0 { "-" } else { "" }, grouped(idle));
            let all = now.idle.abs() + now.amounts[0].total;
            let share = if all > 0.0 { 100.0 * now.idle.abs() / all } else { 0.0 };
            let was = before.as_ref().map(|before| format!("; was {}", signed(before.idle)));
            let (idle, unit, was) = (signed(now.idle), &self.unit, was.unwrap_or_default());
            notes
                .push(format!("Left out as idle: {idle} {unit}, {share:.2}% of the profile{was}."));
        }
        notes
    }

    fn draw(&self, place: &Place, y: usize, out: &mut dyn Write) -> Result<()> {
        let name = cut(self.graph.name(place.block), LONGEST_NAME);
        let [red, green, blue] = self.color(place.block, &name);
        let name = legible(&name);
        let percent = |steps: u64| 100.0 * steps as f64 / self.full_width;
        let (x, width) = (percent(place.left), percent(place.width));
        let tooltip = escaped(&format!("{name} ({})", legible(&self.figures(place.block))));
        write!(out, "<g><title>{tooltip}</title>")?;
        write!(
            out,
            r#"<rect x="{x:.4}%" y="{y}" width="{width:.4}%" height="{}" "#,
            ROW_HEIGHT - 1
        )?;
        write!(out, r#"fill="rgb({red},{green},{blue})" "#)?;
        write!(out, r#"data-x="{}" data-w="{}"/>"#, place.left, place.width)?;
        let (label, y) = (escaped(&shortened(&name, width)), y + BASELINE);
        if !label.is_empty() {
            write!(out, r#"<text x="{x:.4}%" dx="{INDENT}" y="{y}">{label}</text>"#)?;
        }
        Ok(out.write_all(b"</g>\n")?)
    }

    fn figures(&self, block: usize) -> String {
        let [now, all] = [block, 0].map(|block| self.graph.now.amounts[block].total);
        let share = if all > 0.0 { 100.0 * now / all } else { 100.0 };
        let readable = match self.scale {
            Scale::Time(_) | Scale::Bytes if now >= 1000.0 => {
                format!(" = {}", self.scale.show(now))
            }
            _ => String::new(),
        };
        let figures = format!("{} {}{readable}, {share:.2}%", grouped(now), self.unit);
        let Some((before, change)) = self.graph.before.as_ref().zip(change_of(self.graph, block))
        else {
            return figures;
        };
        let before = before.amounts[block].total;
        let sign = if change < 0.0 { '-' } else { '+' };
        format!("{figures}; was {}, {sign}{}", grouped(before), grouped(change.abs()))
    }

    fn color(&self, block: usize, name: &str) -> [u8; 3] {
        let Some(change) = change_of(self.graph, block) else { return warm_color(name) };
        let pale = (235.0 - 145.0 * change.abs() / self.largest_change) as u8;
        match change {
            0.0 => [235; 3],
            ..0.0 => [pale, pale, 255],
            _ => [255, pale, pale],
        }
    }
}

/// None unless the graph is a comparison.
fn change_of(graph: &Graph, block: usize) -> Option<f64> {
    let [before, now] = [graph.before.as_ref()?, &graph.now].map(|side| side.amounts[block].total);
    Some(significant(now - before, now.max(before)))
}

/// Between red and yellow, and the same for a name in every graph.
fn warm_color(name: &str) -> [u8; 3] {
    let mix =
        |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x9e37_79b1).rotate_left(13);
    let [red, green, blue, _] = name.bytes().fold(1, mix).to_le_bytes();
    [225 + red % 31, 90 + green % 128, 30 + blue % 45]
}

/// Spells out the characters that would not be seen, or that XML forbids.
fn legible(text: &str) -> String {
    printable(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// What fits a block of this percentage, for viewers that run no script.
fn shortened(name: &str, width: f64) -> String {
    let room = ((width / 100.0 * AREA_WIDTH as f64 - INDENT) / COLUMN_WIDTH) as usize;
    let end_at = |room: usize| {
        let mut used = 0;
        name.find(|character| {
            used += if character < FIRST_WIDE { 1 } else { 2 };
            used > room
        })
    };
    match room {
        0..3 => String::new(),
        _ => match end_at(room).and_then(|_| end_at(room - 2)) {
            Some(end) => format!("{}..", &name[..end]),
            None => name.into(),
        },
    }
}

fn cut(name: &str, room: usize) -> String {
    match name.chars().nth(room) {
        None => name.into(),
        Some(_) => name.chars().take(room - 2).chain("..".chars()).collect(),
    }
}

/// Drops the noise that adding fractions leaves beyond the twelfth digit of `scale`.
fn significant(number: f64, scale: f64) -> f64 {
    let decimals = (11.0 - scale.log10().floor()).clamp(0.0, 300.0) as usize;
    format!("{number:.decimals$}").parse().unwrap_or(number)
}

/// `1,234.5`.
fn grouped(number: f64) -> String {
    let mut text = significant(number, number).abs().to_string();
    let whole = text.find('.').unwrap_or(text.len());
    for position in (1..whole).rev().skip(2).step_by(3) {
        text.insert(position, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_and_the_style_do_not_end_their_sections() {
        assert!(!MODULES.concat().contains("]]>") && !STYLE.contains("]]>"));
    }

    #[test]
    fn a_label_fits_its_block() {
        // 4% are 47 pixels, which hold the indent and six columns.
        let labels = ["abcdef", "abcdefg", "日本語", "日本語で"].map(|name| shortened(name, 4.0));
        assert_eq!(labels, ["abcdef", "abcd..", "日本語", "日本.."]);
        assert_eq!(shortened("a", 2.0), "");
    }

    #[test]
    fn numbers_are_grouped_and_keep_their_fractions() {
        let numbers = [0.0, 999.0, 1000.0, 123456.25, 0.1 + 0.2, 1e-9, 1234567890123456.0];
        let expected =
            ["0", "999", "1,000", "123,456.25", "0.3", "0.000000001", "1,234,567,890,123,456"];
        assert_eq!(numbers.map(grouped), expected);
    }
}
