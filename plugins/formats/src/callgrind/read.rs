//! Adds up a file's costs by function and line.

use indexmap::{IndexMap, IndexSet};
use profpipe_core::import::{Sums, program_of};
use profpipe_core::model::{
    Builder, CaveatKind, Frame, FrameId, Func, Lib, LibId, ResourceId, is_address,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::contexts::{CallContext, split_name};
use super::xdebug::Invocations;

/// Each costs a number for every line of every function.
const MOST_EVENTS: usize = 64;
const UNKNOWN: &str = "???";

/// Objects, files and functions are numbered apart.
#[derive(Clone, Copy)]
enum Space {
    Object,
    File,
    Function,
}

/// What one of a line's first columns is.
#[derive(Clone, Copy)]
enum Position {
    Line,
    Instruction,
    Other,
}

/// Positions in [`Reader::names`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    object: Option<u32>,
    file: Option<u32>,
    pub name: u32,
}

#[derive(Default)]
pub(super) struct Reader {
    pub builder: Builder,
    pub events: Vec<String>,
    pub pid: u64,
    pub program: String,
    pub names: IndexSet<Box<str>, FxBuildHasher>,
    pub contexts: IndexMap<Place, CallContext, FxBuildHasher>,
    /// By context and frame.
    pub own: Sums<(usize, FrameId)>,
    /// By the caller's context and frame, and the callee's context. The number of calls comes last.
    pub calls: Sums<(usize, FrameId, usize)>,
    pub invocations: Invocations,
    pub creator: String,
    pub is_xdebug: bool,
    /// By space.
    numbered: [FxHashMap<u64, u32>; 3],
    /// By name: the context that it had last, which as a rule is its only one.
    recent_contexts: Vec<Option<(Place, u32)>>,
    /// By name.
    libs: FxHashMap<u32, (LibId, ResourceId)>,
    /// By a function's frame and a line.
    lines: FxHashMap<(FrameId, u32), FrameId>,
    /// Of the first event: what the file says that it has, and what it has.
    stated: Option<f64>,
    sum: f64,
    /// Each with its last value.
    positions: Vec<(Position, u64)>,
    place: Place,
    has_function: bool,
    /// That of the place, once it has costs.
    context: Option<usize>,
    /// That of the lines, which differs from the function's in inlined code.
    file: Option<u32>,
    /// The object, the file and the name that the next call is to.
    callee: [Option<u32>; 3],
    /// The callee and the count, if the next costs are a call's.
    call: Option<(usize, f64)>,
    costs: Vec<f64>,
}

impl Reader {
    pub(super) fn ends_with_totals(&self) -> bool {
        self.creator.starts_with("callgrind") || self.is_xdebug
    }

    pub(super) fn read(&mut self, line: &str) -> Result<()> {
        let unknown = || {
            Error::new(format!(
                "expected costs, `key=value` or `key: value`, found {}",
                excerpt(line)
            ))
        };
        match line.bytes().next() {
            None | Some(b'#' | b'=') => return Ok(()),
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') => return self.cost_line(line),
            _ => {}
        }
        let (key, value) = line
            .split_at(line.bytes().position(|it| it == b'=' || it == b':').ok_or_else(unknown)?);
        match (key, value.split_at(1)) {
            (_, (":", value)) => self.header(key, value.trim())?,
            ("ob", (_, name)) => self.place.object = Some(self.name(Space::Object, name)?),
            ("fl", (_, name)) => {
                self.file = Some(self.name(Space::File, name)?);
                (self.place.file, self.context) = (self.file, None);
            }
            ("fi" | "fe", (_, name)) => self.file = Some(self.name(Space::File, name)?),
            ("fn", (_, name)) => {
                (self.place.name, self.file) = (self.name(Space::Function, name)?, self.place.file);
                (self.has_function, self.context) = (true, None);
            }
            ("cob", (_, name)) => self.callee[0] = Some(self.name(Space::Object, name)?),
            ("cfi" | "cfl", (_, name)) => self.callee[1] = Some(self.name(Space::File, name)?),
            ("cfn", (_, name)) => self.callee[2] = Some(self.name(Space::Function, name)?),
            ("calls" | "rcalls", (_, words)) => {
                let [object, file, name] = self.callee;
                let name = name.ok_or_else(|| Error::new("no `cfn=` says what is called"))?;
                let callee = self.context_of(Place {
                    object: object.or(self.place.object),
                    file: file.or(self.file),
                    name,
                });
                self.call = Some((
                    callee,
                    number(words.split_whitespace().next().unwrap_or_default())? as f64,
                ));
                self.callee = [None, None, Some(name)];
            }
            // These may give a name its number.
            ("jfi", (_, name)) => _ = self.name(Space::File, name)?,
            ("jfn", (_, name)) => _ = self.name(Space::Function, name)?,
            ("jump" | "jcnd", _) => {}
            _ => return Err(unknown()),
        }
        Ok(())
    }

    fn header(&mut self, key: &str, value: &str) -> Result<()> {
        let words = || value.split_whitespace();
        match key {
            "events" if !self.events.is_empty() && !words().eq(&self.events) => {
                return Err(Error::new(
                    "this part has other events than the one before; give each as a file of its own",
                ));
            }
            "events"
                if words().count() > MOST_EVENTS
                    || IndexSet::<&str>::from_iter(words()).len() < words().count() =>
            {
                return Err(Error::new(format!(
                    "expected at most {MOST_EVENTS} events, each once"
                )));
            }
            "events" => self.events = words().map(String::from).collect(),
            "positions" => {
                let position = |word| match word {
                    "line" => (Position::Line, 0),
                    "instr" => (Position::Instruction, 0),
                    _ => (Position::Other, 0),
                };
                self.positions = words().take(3).map(position).collect();
            }
            "creator" => {
                self.creator = value.into();
                self.is_xdebug = value.starts_with("xdebug");
            }
            "pid" => self.pid = value.parse().unwrap_or_default(),
            "cmd" => self.program = program_of(value).into(),
            "totals" => {
                *self.stated.get_or_insert(0.0) += words().next().map_or(Ok(0), number)? as f64
            }
            // Its own number is the time that passed, which is a little more.
            "summary" if self.is_xdebug => self.stated = Some(self.sum),
            _ => {}
        }
        Ok(())
    }

    /// `(1) name` gives a name a number, and `(1)` uses it.
    fn name(&mut self, space: Space, text: &str) -> Result<u32> {
        let numbered = &mut self.numbered[space as usize];
        let split = text.trim_start().strip_prefix('(').and_then(|rest| {
            let (id, rest) = split_number(rest)?;
            Some((id, rest.strip_prefix(')')?))
        });
        if let Some((id, "")) = split {
            return numbered.get(&id).copied().ok_or_else(|| {
                Error::new(format!("no earlier line gives a name the number {id}"))
            });
        }
        let name = split.map_or(text, |(_, name)| name).trim();
        let known = self.names.get_index_of(name);
        let name = known.unwrap_or_else(|| self.names.insert_full(name.into()).0) as u32;
        numbered.extend(split.map(|(id, _)| (id, name)));
        self.recent_contexts.resize(self.names.len(), None);
        Ok(name)
    }

    #[inline]
    fn context_of(&mut self, place: Place) -> usize {
        let recent = self.recent_contexts[place.name as usize];
        if let Some((_, context)) = recent.filter(|&(known, _)| known == place) {
            return context as usize;
        }
        let context = self.contexts.get_index_of(&place).unwrap_or_else(|| self.add_context(place));
        self.recent_contexts[place.name as usize] = Some((place, context as u32));
        context
    }

    fn add_context(&mut self, place: Place) -> usize {
        let (names, builder) = (&self.names, &mut self.builder);
        let text = |name: u32| &*names[name as usize];
        let is_known = |name: &u32| !matches!(text(*name), "" | UNKNOWN);
        let whole = text(place.name);
        let (name, is_deeper, _) =
            if self.is_xdebug { (whole, false, "") } else { split_name(whole) };
        let lib_of = |object| {
            *self.libs.entry(object).or_insert_with(|| {
                let lib = builder.lib(Lib::at(text(object)));
                (lib, builder.lib_resource(lib))
            })
        };
        let (lib, resource) = place.object.filter(is_known).map(lib_of).unzip();
        let mut func = Func::new(builder.string(name));
        func.resource = resource;
        func.source = place.file.filter(is_known).map(|file| builder.source_file(text(file)));
        func.is_unresolved = is_address(name);
        let mut frame = Frame::new(builder.func(func));
        frame.lib = lib;
        self.contexts.insert_full(place, CallContext { frame: builder.frame(frame), is_deeper }).0
    }

    /// A function's frame at a place within it.
    fn frame_at(&mut self, function: FrameId, line: Option<u32>, address: Option<u64>) -> FrameId {
        let mut intern = || {
            let mut frame = self.builder.profile.frames.get(function);
            (frame.line, frame.address) = (line, address);
            self.builder.frame(frame)
        };
        match (line, address) {
            (None, None) => function,
            (Some(line), None) => *self.lines.entry((function, line)).or_insert_with(intern),
            // An instruction is seldom listed twice.
            (_, Some(_)) => intern(),
        }
    }

    fn cost_line(&mut self, line: &str) -> Result<()> {
        if !self.has_function {
            return Err(Error::new("no `fn=` says whose costs these are"));
        }
        let context = self.context.unwrap_or_else(|| self.context_of(self.place));
        self.context = Some(context);
        let (mut words, mut line, mut address) = (line.split_ascii_whitespace(), None, None);
        if self.positions.is_empty() {
            self.positions.push((Position::Line, 0));
        }
        for ((position, last), word) in self.positions.iter_mut().zip(&mut words) {
            *last = match word.as_bytes() {
                b"*" => *last,
                [b'+', ..] => last.wrapping_add(number(&word[1..])?),
                [b'-', ..] => last.wrapping_sub(number(&word[1..])?),
                _ => number(word)?,
            };
            match position {
                Position::Line if self.file == self.place.file => {
                    line = u32::try_from(*last).ok().filter(|&line| line > 0)
                }
                Position::Instruction => address = Some(*last),
                _ => {}
            }
        }
        self.costs.clear();
        for word in words {
            self.costs.push(word.strip_prefix('-').map_or_else(
                || number(word).map(|it| it as f64),
                |size| number(size).map(|it| -(it as f64)),
            )?);
        }
        if self.costs.len() > self.events.len() {
            return Err(Error::new(format!(
                "it has {} costs for {} events",
                self.costs.len(),
                self.events.len()
            )));
        }
        self.costs.resize(self.events.len(), 0.0);
        if self.is_xdebug && self.events.first().is_some_and(|event| event == "Time_(10ns)") {
            self.costs[0] *= 10.0;
        }
        let function = self.contexts[context].frame;
        let frame = self.frame_at(function, line, address);
        if let Some((callee, count)) = self.call.take() {
            self.costs.push(count);
            self.calls.add((context, frame, callee), &self.costs);
            if self.is_xdebug {
                self.invocations.add_call(frame, self.contexts[callee].frame);
            }
        } else {
            self.sum += self.costs.first().unwrap_or(&0.0);
            self.own.add((context, frame), &self.costs);
            if self.is_xdebug {
                self.invocations.add(function, frame, &self.costs);
            }
        }
        Ok(())
    }

    pub(super) fn check_completeness(&self, cx: &mut Context) {
        let text = match self.stated {
            None if self.ends_with_totals() => {
                "the file ends before its totals, so it is cut short or its program was killed"
                    .into()
            }
            Some(stated) if stated != self.sum => format!(
                "the file's costs add up to {}, and not to its `totals` of {stated}",
                self.sum
            ),
            _ => return,
        };
        cx.caveat(CaveatKind::LostSamples, text);
    }
}

/// The digits that a text starts with, and the rest.
#[inline]
fn split_number(text: &str) -> Option<(u64, &str)> {
    let (mut number, mut length) = (0_u64, 0);
    for digit in text.bytes().take_while(u8::is_ascii_digit) {
        number = number.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
        length += 1;
    }
    (length > 0).then(|| (number, &text[length..]))
}

#[inline]
fn number(word: &str) -> Result<u64> {
    match split_number(word) {
        Some((number, "")) => Ok(number),
        _ => unusual_number(word),
    }
}

fn unusual_number(word: &str) -> Result<u64> {
    let number = word
        .strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16));
    // An old cachegrind writes a dot for nothing.
    number.or_else(|_| {
        if word == "." {
            Ok(0)
        } else {
            Err(Error::new(format!("{} is not a number", excerpt(word))))
        }
    })
}
