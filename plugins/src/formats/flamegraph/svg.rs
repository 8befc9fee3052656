//! Draws a graph. inferno makes the page, with its styles and the script that searches and zooms.
//!
//! The blocks are written here, because inferno takes them as folded lines: those cannot hold
//! every name or a fractional weight, and grow with the square of a stack's depth.

use std::io::Write;

use inferno::flamegraph::{Options, TextTruncateDirection, defaults, from_lines};
use profpipe_core::model::WeightType;
use profpipe_core::wording::printable;
use profpipe_core::{Error, Result};

use super::graph::{Block, Graph};

/// The width that inferno gives a page until its script fits it to the window.
const PAGE_WIDTH: f64 = 1200.0;
const ROW_HEIGHT: usize = defaults::FRAME_HEIGHT;
const TEXT_INDENT: f64 = 3.0;
/// In characters. A name is written again for each block that has it.
const LONGEST_NAME: usize = 1000;

pub(super) fn write(
    graph: &Graph,
    title: &str,
    weight: &WeightType,
    out: &mut dyn Write,
) -> Result<()> {
    let places = lay_out(graph);
    let page = Page::new(graph, &places, title, weight)?;
    let changes = graph.blocks.iter().map(|block| (block.now.own - block.before.own).abs());
    let painter = Painter {
        graph,
        // The script takes the last parenthesis of a tooltip for the end of the name.
        unit: weight.unit_label().replace('(', "[").replace(')', "]"),
        full_width: places[0].width as f64,
        bottom_row: page.bottom_row,
        largest_change: changes.fold(0.0, f64::max),
    };
    out.write_all(page.opening.as_bytes())?;
    for (block, place) in graph.blocks.iter().zip(&places) {
        painter.draw(block, place, out)?;
    }
    Ok(out.write_all(b"</svg></svg>\n")?)
}

/// The script zooms by whole numbers.
#[derive(Clone, Copy, Default)]
struct Place {
    left: u64,
    width: u64,
    depth: usize,
}

/// Puts callees side by side above their caller, in the order of their names.
fn lay_out(graph: &Graph) -> Vec<Place> {
    const FINEST: f64 = 1e15;
    let blocks = &graph.blocks;
    let total = blocks[0].now.total;
    let fits = total <= FINEST && blocks.iter().all(|block| block.now.own.fract() == 0.0);
    let steps = |weight: f64| if fits { weight } else { (weight / total * FINEST).round() } as u64;
    let mut places: Vec<Place> =
        blocks.iter().map(|b| Place { width: steps(b.now.own), ..Place::default() }).collect();
    let mut callees: Vec<usize> = (1..blocks.len()).collect();
    for &index in callees.iter().rev() {
        places[blocks[index].parent].width += places[index].width;
    }
    places[0].width = places[0].width.max(1);

    callees.sort_by_key(|&index| (blocks[index].parent, graph.name(&blocks[index])));
    for siblings in callees.chunk_by(|&a, &b| blocks[a].parent == blocks[b].parent) {
        let Place { mut left, depth, .. } = places[blocks[siblings[0]].parent];
        for &index in siblings {
            places[index] = Place { left, depth: depth + 1, ..places[index] };
            left += places[index].width;
        }
    }
    places
}

struct Page {
    /// All that precedes the first block.
    opening: String,
    bottom_row: usize,
}

impl Page {
    /// Has inferno draw one stack that is as wide and as high as the graph.
    fn new(graph: &Graph, places: &[Place], title: &str, weight: &WeightType) -> Result<Self> {
        let mut options = Options::default();
        options.title = legible(title);
        options.text_truncate_direction = TextTruncateDirection::Right;
        let key = " Widths are the second profile's. Red grew and blue shrank, not counting the frames above.";
        let key = if graph.is_comparison { key } else { "" };
        options.subtitle = Some(legible(&format!("Weight: {weight}.{key}")));
        let depth = places.iter().map(|place| place.depth).max().unwrap_or(0);
        let line = format!("{}f {}", "f;".repeat(depth.saturating_sub(1)), places[0].width);
        let mut svg = Vec::new();
        from_lines(&mut options, [&*line], &mut svg)?;
        Self::cut_from(&String::from_utf8_lossy(&svg)).ok_or_else(|| {
            Error::new("this version of inferno lays out its page in an unknown way")
        })
    }

    fn cut_from(svg: &str) -> Option<Self> {
        let frames = svg.find(r#"<svg id="frames""#)?;
        let (opening, blocks) = svg.split_at(frames + svg[frames..].find('>')? + 1);
        let (_, bottom) = blocks.split_once("<title>all (")?;
        let row = bottom.split_once(r#" y=""#)?.1.split('"').next()?;
        Some(Self { opening: opening.into(), bottom_row: row.parse().ok()? })
    }
}

struct Painter<'a> {
    graph: &'a Graph<'a>,
    unit: String,
    full_width: f64,
    bottom_row: usize,
    largest_change: f64,
}

impl Painter<'_> {
    fn draw(&self, block: &Block, place: &Place, out: &mut dyn Write) -> Result<()> {
        let name = legible(&cut(self.graph.name(block), LONGEST_NAME));
        let percent = |steps: u64| 100.0 * steps as f64 / self.full_width;
        let (x, width) = (percent(place.left), percent(place.width));
        let y = self.bottom_row.saturating_sub(place.depth * ROW_HEIGHT);
        let [red, green, blue] = self.color(block);
        let tooltip = escaped(&format!("{name} ({})", legible(&self.figures(block))));
        write!(out, "\n<g><title>{tooltip}</title>")?;
        write!(
            out,
            r#"<rect x="{x:.4}%" y="{y}" width="{width:.4}%" height="{}" "#,
            ROW_HEIGHT - 1
        )?;
        write!(out, r#"fill="rgb({red},{green},{blue})" "#)?;
        write!(out, r#"fg:x="{}" fg:w="{}"/>"#, place.left, place.width)?;
        let (x, baseline) = (x + 100.0 * TEXT_INDENT / PAGE_WIDTH, y + ROW_HEIGHT * 3 / 4 - 1);
        let label = escaped(&shortened(&name, width));
        Ok(write!(out, r#"<text x="{x:.4}%" y="{baseline}">{label}</text></g>"#)?)
    }

    fn figures(&self, block: &Block) -> String {
        let (now, before, all) =
            (block.now.total, block.before.total, self.graph.blocks[0].now.total);
        let share = if all > 0.0 { 100.0 * now / all } else { 100.0 };
        let figures = format!("{} {}, {share:.2}%", grouped(now), self.unit);
        if !self.graph.is_comparison {
            return figures;
        }
        let change = significant(now - before, now.max(before));
        let sign = if change < 0.0 { '-' } else { '+' };
        format!("{figures}; was {}, {sign}{}", grouped(before), grouped(change.abs()))
    }

    fn color(&self, block: &Block) -> [u8; 3] {
        if !self.graph.is_comparison {
            return warm_color(&cut(self.graph.name(block), LONGEST_NAME));
        }
        let change = significant(block.now.own - block.before.own, block.now.own);
        let pale = (235.0 - 145.0 * change.abs() / self.largest_change) as u8;
        match change {
            0.0 => [245; 3],
            ..0.0 => [pale, pale, 255],
            _ => [255, pale, pale],
        }
    }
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
    let pixels = width / 100.0 * PAGE_WIDTH - TEXT_INDENT;
    match (pixels / (defaults::FONT_SIZE as f64 * defaults::FONT_WIDTH)) as usize {
        0..3 => String::new(),
        room => cut(name, room),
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
    fn numbers_are_grouped_and_keep_their_fractions() {
        let numbers = [0.0, 999.0, 1000.0, 123456.25, 0.1 + 0.2, 1e-9, 1234567890123456.0];
        let expected =
            ["0", "999", "1,000", "123,456.25", "0.3", "0.000000001", "1,234,567,890,123,456"];
        assert_eq!(numbers.map(grouped), expected);
    }
}
