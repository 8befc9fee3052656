//! XML as a stream of elements, each told when it ends.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use profpipe_core::plugin::Lines;
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::Export;
use super::cells::Cell;

pub(super) struct Element<'a> {
    tag: &'a BytesStart<'a>,
    /// Its text, if it has no children.
    pub text: &'a str,
    /// What its children were turned into.
    pub children: &'a [Cell],
}

impl<'a> Element<'a> {
    pub(super) fn name(&self) -> &'a [u8] {
        self.tag.name().0
    }

    pub(super) fn attribute(&self, name: &str) -> Result<Option<Cow<'a, str>>> {
        let found = self.tag.try_get_attribute(name).map_err(Error::new)?;
        found.map(|it| it.normalized_value(XmlVersion::Implicit1_0).map_err(Error::new)).transpose()
    }
}

pub(super) fn walk(lines: Lines, export: &mut Export) -> Result<()> {
    let source = Source { lines, line: Vec::new(), position: 0, number: 0, failure: None };
    let mut reader = Reader::from_reader(source);
    let outcome = walk_events(&mut reader, export);
    let Source { number, failure, .. } = reader.into_inner();
    failure.map_or_else(|| outcome.map_err(|error| error.at(format!("line {number}"))), Err)
}

fn walk_events(reader: &mut Reader<Source>, export: &mut Export) -> Result<()> {
    let (mut buffer, mut text, mut values) = (Vec::new(), String::new(), Vec::new());
    // Each with the position of its first child's value.
    let mut open: Vec<(BytesStart, usize)> = Vec::new();
    loop {
        buffer.clear();
        let (tag, first_child) = match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => {
                open.push((tag.into_owned(), values.len()));
                text.clear();
                take_frame_references(reader.get_mut(), export, &mut values)?;
                continue;
            }
            Ok(Event::Empty(tag)) => {
                text.clear();
                (tag, values.len())
            }
            Ok(Event::End(_)) => open.pop().ok_or_else(|| Error::new("no element is open"))?,
            Ok(Event::Text(part)) => {
                text += &part.decode().map_err(Error::new)?;
                continue;
            }
            Ok(Event::GeneralRef(name)) => {
                let entity = format!("&{};", name.decode().map_err(Error::new)?);
                let unknown = |_| Error::new(format!("unknown entity {}", excerpt(&entity)));
                text += &unescape(&entity).map_err(unknown)?;
                continue;
            }
            Ok(Event::Eof) if open.is_empty() => return Ok(()),
            Ok(Event::Eof) => return Err(Error::new("the XML is cut short")),
            Ok(_) => continue,
            Err(error) => {
                return Err(Error::new(format!("the XML is damaged or cut short: {error}")));
            }
        };
        let value = export.element(Element {
            tag: &tag,
            text: text.trim(),
            children: &values[first_child..],
        })?;
        values.truncate(first_child);
        values.extend(value);
        take_frame_references(reader.get_mut(), export, &mut values)?;
    }
}

/// A quicker way for `<frame ref="ID"/>`, which is nine tenths of a file.
/// Only right after a tag, where the parser holds nothing of what follows.
fn take_frame_references(
    source: &mut Source,
    export: &mut Export,
    values: &mut Vec<Cell>,
) -> Result<()> {
    while let Some(rest) = source.line[source.position..].strip_prefix(b"<frame ref=\"") {
        let digits = rest.iter().take(18).take_while(|byte| byte.is_ascii_digit());
        let (id, length) =
            digits.fold((0, 0), |(id, n), it| (id * 10 + u64::from(it - b'0'), n + 1));
        let Some(after) = rest[length..].strip_prefix(b"\"/>").filter(|_| length > 0) else {
            break;
        };
        source.position = source.line.len() - after.len();
        values.extend(export.cells.earlier(id)?);
    }
    Ok(())
}

/// Decoded text, a line at a time, so that an error can name its line.
struct Source {
    lines: Lines,
    line: Vec<u8>,
    position: usize,
    number: u64,
    failure: Option<Error>,
}

impl BufRead for Source {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.line.len() && self.failure.is_none() {
            match self.lines.next_line() {
                Ok(Some((number, line))) => {
                    self.line.clear();
                    self.line.extend_from_slice(line.as_bytes());
                    self.line.push(b'\n');
                    (self.position, self.number) = (0, number);
                }
                Ok(None) => {}
                Err(error) => self.failure = Some(error),
            }
        }
        Ok(&self.line[self.position..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount;
    }
}

impl Read for Source {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
