//! Adds up a file's costs by function and line.

use indexmap::{IndexMap, IndexSet};
use profpipe_core::import::{Sums, program_of};
use profpipe_core::model::{Builder, CaveatKind, FrameId, Lib, is_address};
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
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    Object,
    File,
    Function,
}

/// Positions in [`Reader::names`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    object: Option<usize>,
    file: Option<usize>,
    pub name: usize,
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
    numbered: FxHashMap<(Space, u64), usize>,
    /// Of the first event: what the file says that it has, and what it has.
    stated: Option<f64>,
    sum: f64,
    /// What each of a line's first columns is, and its last value.
    positions: Vec<(String, u64)>,
    place: Place,
    has_function: bool,
    /// That of the place, once it has costs.
    context: Option<usize>,
    /// That of the lines, which differs from the function's in inlined code.
    file: Option<usize>,
    /// The object, the file and the name that the next call is to.
    callee: [Option<usize>; 3],
    /// The callee and the count, if the next costs are a call's.
    call: Option<(usize, f64)>,
    costs: Vec<f64>,
}

impl Reader {
    pub(super) fn is_xdebug(&self) -> bool {
        self.creator.starts_with("xdebug")
    }

    pub(super) fn ends_with_totals(&self) -> bool {
        self.creator.starts_with("callgrind") || self.is_xdebug()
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
            "positions" => self.positions = words().take(3).map(|word| (word.into(), 0)).collect(),
            "creator" => self.creator = value.into(),
            "pid" => self.pid = value.parse().unwrap_or_default(),
            "cmd" => self.program = program_of(value).into(),
            "totals" => {
                *self.stated.get_or_insert(0.0) += words().next().map_or(Ok(0), number)? as f64
            }
            // Its own number is the time that passed, which is a little more.
            "summary" if self.is_xdebug() => self.stated = Some(self.sum),
            _ => {}
        }
        Ok(())
    }

    /// `(1) name` gives a name a number, and `(1)` uses it.
    fn name(&mut self, space: Space, text: &str) -> Result<usize> {
        let numbered = text.trim_start().strip_prefix('(').and_then(|rest| {
            let (id, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            Some((id.parse::<u64>().ok()?, rest.strip_prefix(')')?))
        });
        let (id, name) = numbered.map_or((None, text.trim()), |(id, name)| (Some(id), name.trim()));
        if let (Some(id), "") = (id, name) {
            let known = self.numbered.get(&(space, id)).copied();
            return known.ok_or_else(|| {
                Error::new(format!("no earlier line gives a name the number {id}"))
            });
        }
        let name =
            self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.into()).0);
        self.numbered.extend(id.map(|id| ((space, id), name)));
        Ok(name)
    }

    fn context_of(&mut self, place: Place) -> usize {
        if let Some(known) = self.contexts.get_index_of(&place) {
            return known;
        }
        let known = |name: Option<usize>| {
            name.map(|it| &*self.names[it]).filter(|&it| it != UNKNOWN && !it.is_empty())
        };
        let whole = &*self.names[place.name];
        let (name, is_deeper, _) =
            if self.is_xdebug() { (whole, false, "") } else { split_name(whole) };
        let lib = known(place.object).map(|path| self.builder.lib(Lib::at(path)));
        let mut frame = self.builder.native_frame(name, lib);
        let mut func = self.builder.profile.funcs.get(frame.func);
        (func.source, func.is_unresolved) =
            (known(place.file).map(|file| self.builder.source_file(file)), is_address(name));
        frame.func = self.builder.func(func);
        self.contexts
            .insert_full(place, CallContext { frame: self.builder.frame(frame), is_deeper })
            .0
    }

    fn cost_line(&mut self, line: &str) -> Result<()> {
        if !self.has_function {
            return Err(Error::new("no `fn=` says whose costs these are"));
        }
        let context = self.context.unwrap_or_else(|| self.context_of(self.place));
        self.context = Some(context);
        let (mut words, mut frame) = (
            line.split_ascii_whitespace(),
            self.builder.profile.frames.get(self.contexts[context].frame),
        );
        self.positions.extend(self.positions.is_empty().then(|| ("line".into(), 0)));
        for ((kind, last), word) in self.positions.iter_mut().zip(&mut words) {
            *last = match word.split_at_checked(1) {
                Some(("*", "")) => *last,
                Some(("+", step)) => last.wrapping_add(number(step)?),
                Some(("-", step)) => last.wrapping_sub(number(step)?),
                _ => number(word)?,
            };
            match &**kind {
                "line" if self.file == self.place.file => {
                    frame.line = u32::try_from(*last).ok().filter(|&line| line > 0)
                }
                "instr" => frame.address = Some(*last),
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
        if self.is_xdebug() && self.events.first().is_some_and(|event| event == "Time_(10ns)") {
            self.costs[0] *= 10.0;
        }
        let function = self.contexts[context].frame;
        // Without debug information, every line of a function is its one frame.
        let is_bare = frame.line.is_none() && frame.address.is_none();
        let frame = if is_bare { function } else { self.builder.frame(frame) };
        if let Some((callee, count)) = self.call.take() {
            self.costs.push(count);
            self.calls.add((context, frame, callee), &self.costs);
            if self.is_xdebug() {
                self.invocations.add_call(frame, self.contexts[callee].frame);
            }
        } else {
            self.sum += self.costs.first().unwrap_or(&0.0);
            self.own.add((context, frame), &self.costs);
            if self.is_xdebug() {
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

fn number(word: &str) -> Result<u64> {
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
