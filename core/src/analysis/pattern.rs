//! A pattern for functions: a name as any report prints it, or a regular expression.

use std::cell::Cell;

use indexmap::IndexSet;
use serde::Deserialize;

use super::functions::{Function, FunctionId, Functions, NO_STACK};
use super::names;
use super::places::Place;
use crate::model::Profile;
use crate::plugin::{Context, OptionType, OptionValue, Pattern};
use crate::wording::{count, printable};
use crate::{Error, Result};

/// An option's value that picks functions: a name as any report prints it, or a regular expression.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct NamePattern {
    text: String,
    /// Or why it is none.
    regex: Result<Pattern, String>,
    /// Whether some profile has a function of this name, so that it means that in all.
    is_name: Cell<bool>,
}

impl OptionValue for NamePattern {
    const TYPE: OptionType = OptionType::NamePattern;
}

impl From<String> for NamePattern {
    fn from(text: String) -> Self {
        Self { regex: Pattern::new(&text), is_name: names::is_operator(&text).into(), text }
    }
}

/// Whether a regular expression is also tried on a name with its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Arguments {
    /// For a transform.
    Always,
    /// In a report, `vector` must not count every function that takes one.
    IfSpelledOut,
}

/// What a pattern matches in one profile.
pub struct Matches {
    /// By frame: whether it matches.
    pub by_frame: Vec<bool>,
    /// Whether the samples without a stack do.
    pub no_stack: bool,
}

impl Matches {
    /// These frames, and no sample without a stack.
    pub fn of_frames(by_frame: Vec<bool>) -> Self {
        Self { by_frame, no_stack: false }
    }

    /// Those of which any frame matches.
    pub fn functions(&self, functions: &Functions) -> IndexSet<FunctionId> {
        let frames =
            functions.by_frame.iter().zip(&self.by_frame).filter(|(_, is_match)| **is_match);
        frames.map(|(&function, _)| function).chain(self.no_stack.then_some(NO_STACK)).collect()
    }

    /// Whether anything matches.
    pub fn any(&self) -> bool {
        self.no_stack || self.by_frame.contains(&true)
    }
}

impl NamePattern {
    /// As the user wrote it.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// For files and libraries, such as `libstdc++.so`.
    pub fn is_in(&self, text: &str) -> bool {
        text.contains(&self.text) || self.regex.as_ref().is_ok_and(|regex| regex.is_match(text))
    }

    /// Also where a report has escaped the name or cut its middle out.
    fn spells(&self, name: &str) -> bool {
        let is_cut = |(start, end): (&str, &str)| name.starts_with(start) && name.ends_with(end);
        name == self.text
            || self.text.contains('\\') && printable(name) == self.text
            || self.text.split_once('…').is_some_and(is_cut)
    }

    /// Whether it is this function's name and place.
    pub fn places(&self, function: &Function) -> bool {
        Place::after(&function.name, &self.text).is_some_and(|place| place.is_start_of(function))
    }

    /// Whether it is this function's name and one of its lines.
    pub fn is_line_of(&self, function: &Function) -> bool {
        Place::after(&function.name, &self.text)
            .is_some_and(|it| it.line.is_some() && it.holds(function))
    }

    /// As expressions, `operator|` would match everything, and `find?` also `findIdx`.
    pub fn is_ambiguous(&self) -> bool {
        !self.is_name.get() && self.text.contains(|c| "\\+*?()|[]{}^$".contains(c))
    }

    /// Call it for each of several profiles before any is matched.
    pub fn look_for_name(&self, profile: &Profile, functions: &Functions) {
        if self.is_ambiguous() {
            self.is_name.set(self.as_name(profile, functions).any());
        }
    }

    /// What it matches in this profile.
    pub fn matches(
        &self,
        profile: &Profile,
        functions: &Functions,
        arguments: Arguments,
    ) -> Matches {
        let mut matches = self.as_name(profile, functions);
        self.is_name.set(self.is_name.get() || self.is_ambiguous() && matches.any());
        let is_match = |name: &str| match &self.regex {
            _ if self.is_name.get() => false,
            Ok(regex) => regex.is_match(name),
            Err(_) => name.contains(&self.text),
        };
        let is_whole = arguments == Arguments::Always
            || self.regex.is_err()
            || ["\\(", "<"].iter().any(|start| self.text.contains(start));
        // A transform must not take nameless code for a function that its library is named after.
        let is_tried = |it: &Function| !it.is_unresolved || arguments == Arguments::IfSpelledOut;
        let by_function: Vec<bool> =
            functions.all.iter().map(|it| is_tried(it) && is_match(&it.name)).collect();
        let by_func: Vec<bool> =
            profile.funcs.ids().map(|func| is_whole && is_match(profile.func_name(func))).collect();
        for (frame, is_found) in profile.frames.ids().zip(&mut matches.by_frame) {
            let recorded = profile.frames.get(frame).recorded_name.map(|it| &profile.strings[it]);
            *is_found |= recorded
                .is_some_and(|name| self.spells(name) || is_whole && is_match(name))
                || by_function[functions.of(frame) as usize]
                || by_func[profile.func_of(frame).index()];
        }
        matches
    }

    fn as_name(&self, profile: &Profile, functions: &Functions) -> Matches {
        let by_function: Vec<bool> = (0..)
            .zip(&functions.all)
            .map(|(id, it)| {
                self.spells(&it.name) || self.spells(functions.name(id)) || self.places(it)
            })
            .collect();
        // `--by line` prints the line that ran, which counts unless a function starts there.
        let is_function = by_function.contains(&true);
        let line_in = |it: &Function| {
            Place::after(&it.name, &self.text).filter(|at| !is_function && at.holds(it))?.line
        };
        let lines: Vec<Option<u32>> = functions.all.iter().map(line_in).collect();
        // The names of `--full-names` and of converted files.
        let full_names: Vec<(bool, Option<Place>)> = (profile.funcs.ids())
            .map(|func| {
                let name = profile.func_name(func);
                let full = names::without_marks(name);
                (self.spells(name) || self.spells(full), Place::after(full, &self.text))
            })
            .collect();
        let is_match = |frame| {
            let function = functions.of(frame);
            let (is_full_name, place) = &full_names[profile.func_of(frame).index()];
            let is_placed = |place: &Place| {
                let it = functions.get(function);
                place.is_start_of(it)
                    || !is_function && place.holds(it) && place.line == functions.line_of(frame)
            };
            by_function[function as usize]
                || *is_full_name
                || place.as_ref().is_some_and(is_placed)
                || lines[function as usize]
                    .is_some_and(|line| functions.line_of(frame) == Some(line))
        };
        let by_frame = profile.frames.ids().map(is_match).collect();
        Matches { by_frame, no_stack: by_function[NO_STACK as usize] }
    }

    /// Says so if it is a function's whole name and also part of others.
    pub fn tell_further_matches(&self, functions: &Functions, matches: &Matches, cx: &mut Context) {
        let (named, others): (Vec<_>, Vec<_>) = matches
            .functions(functions)
            .into_iter()
            .partition(|&it| functions.get(it).name == self.text);
        if !named.is_empty() && !others.is_empty() {
            let others = count(others.len(), "other function");
            cx.summarize(format!("`{0}` also matches {others}, unlike `^{0}$`", self.text));
        }
    }

    /// Says that it matched nothing. With a bracket left open, or as a glob, it is a mistake.
    pub fn tell_unmatched(&self, cx: &mut Context) -> Result<()> {
        let count = |bracket: char| self.text.matches(bracket).count();
        match &self.regex {
            _ if self.is_name.get() => {
                cx.summarize_unmatched(format!("`{}` matched nothing", self.text))
            }
            Err(cause)
                if count('(') != count(')')
                    || count('[') != count(']')
                    || self.text.starts_with('*') =>
            {
                return Err(Error::usage(format!("{cause}, and no name holds it")));
            }
            Err(cause) => {
                cx.summarize_unmatched(format!("{cause}, and as a name it matched nothing"))
            }
            Ok(_) => cx.summarize_unmatched(format!("`{}` matched nothing", self.text)),
        }
        Ok(())
    }
}
