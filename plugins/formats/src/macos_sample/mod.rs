//! The reports of macOS's `sample` and Activity Monitor, also as pasted into a bug.

mod frames;
mod graph;
mod header;
mod line;
mod thread;

use profpipe_core::model::{Profile, Quantity, System};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result};
use serde::Deserialize;

use self::graph::Graph;
use self::header::Header;
use self::line::Line;
use super::apple::images::Image;

const GRAPH_TITLE: &str = "Call graph:";
const TITLES_AFTER_GRAPH: [&str; 3] =
    ["Total number in stack", "Sort by top of stack", "Binary Images:"];

profpipe_core::register_outside_tests! {
    Plugin::importer::<SampleImporter>("macos-sample", "Reports of macOS's `sample` and Activity Monitor", sniff)
        .with_endings(&[".txt"])
        .with_features(&[Threads, Libraries, Lines, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let may_be_one = [header::TITLE, "Thread_"].iter().any(|word| probe.text().contains(word));
    if probe.shows_json() || !may_be_one {
        return Match::No;
    }
    let mut follows_thread = false;
    for line in probe.text().lines().map(Line::new).filter(|line| !line.is_blank()) {
        if header::is_title(line.text) || follows_thread && line.count.is_some() {
            return Match::Certain;
        }
        if header::names_another_tool(line.text) {
            break;
        }
        follows_thread = line.is_thread();
    }
    Match::No
}

#[derive(Deserialize)]
struct SampleImporter {}

impl Importer for SampleImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut lines = input.lines();
        let (mut header, mut graph, mut images) = (Header::default(), Graph::default(), Vec::new());
        let (mut has_title, mut has_ended) = (false, false);
        while let Some((number, text)) = lines.next_line()? {
            let line = Line::new(text);
            let is_words = line.count.is_none();
            let is_title = is_words && line.text.starts_with(GRAPH_TITLE);
            if graph.has_threads() && is_words && (is_title || header::is_title(line.text)) {
                cx.warn(format!("line {number}: left out a second report; give it its own file"));
                break;
            } else if is_words && TITLES_AFTER_GRAPH.iter().any(|it| line.text.starts_with(it)) {
                has_ended = has_title || graph.has_threads();
            } else if has_ended {
                images.extend(Image::parse(line.text));
            } else if graph.has_threads() || line.is_thread() || has_title && line.is_frame() {
                graph.read(number, &line, cx)?;
            } else if line.is_frame() && line.names_library() {
                cx.warn("left out a frame above the first thread");
            } else {
                has_title |= is_title;
                header.read(line.text);
            }
        }
        if !graph.has_threads() {
            if !has_title && !header.has_title {
                return Err(Error::new("there is no call graph: no line is like `12 Thread_34`"));
            }
            cx.warn("the report has no samples: it is empty, or cut short before its first thread");
        }
        let mut profile = graph.finish(has_ended, &images, cx)?;
        profile.set_system(Some(System::MacOs));
        for thread in profile.threads.iter_mut() {
            thread.tables[0].weights[0].kind.quantity = Quantity::WallTime;
        }
        header.describe(&mut profile);
        Ok(profile)
    }
}
