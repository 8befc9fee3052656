//! What every source of symbols is asked, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use crate::binaries::{Library, is_hex};

/// The addresses of one build of one library, and all that the sources have said of them so far.
pub struct Lookup {
    pub library: Library,
    /// Ascending, each once.
    addresses: Vec<u32>,
    /// One for each address.
    answers: Vec<Option<Answer>>,
    /// Why sources had nothing to offer, for the warning about unresolved frames.
    pub obstacles: Vec<String>,
}

/// The files that symbol servers had for one library.
pub struct Downloads {
    pub files: Vec<PathBuf>,
    /// Why a server had none.
    pub obstacles: Vec<String>,
}

/// The code at one address.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// Where the enclosing symbol begins, relative to the library.
    pub start: u64,
    pub size: Option<u32>,
    /// The function that was compiled to that symbol.
    pub outer: Call,
    /// Outermost first.
    pub inlines: Vec<Call>,
}

/// A function, and the place within it.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Arc<str>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

impl Call {
    pub const UNNAMED: &str = "<unnamed>";

    pub fn new(name: Option<String>, file: Option<String>, line: Option<u32>) -> Self {
        let present = |text: &String| !text.is_empty();
        Self {
            name: name.filter(present).as_deref().unwrap_or(Self::UNNAMED).into(),
            file: file.filter(present).map(Arc::from),
            // Debug information uses line 0 for code that belongs to no line.
            line: line.filter(|&line| line != 0),
        }
    }
}

impl Answer {
    pub fn symbol_only(name: Arc<str>, start: impl Into<u64>, size: Option<u32>) -> Self {
        Self {
            start: start.into(),
            size,
            outer: Call { name, file: None, line: None },
            inlines: Vec::new(),
        }
    }

    pub fn is_provisional(&self) -> bool {
        is_provisional(&self.outer.name)
    }
}

/// samply makes up `fun_<hex>` for a function whose extent is known but whose name was stripped.
pub fn is_provisional(name: &str) -> bool {
    name.strip_prefix("fun_").is_some_and(is_hex)
}

impl Lookup {
    pub fn new(library: Library, mut addresses: Vec<u32>) -> Self {
        addresses.sort_unstable();
        addresses.dedup();
        Self { library, answers: vec![None; addresses.len()], addresses, obstacles: Vec::new() }
    }

    /// The addresses that still lack a real name, ascending, each with its slot.
    pub fn open(&self) -> impl Iterator<Item = (usize, u32)> {
        let is_open = |slot: usize| self.answers[slot].as_ref().is_none_or(Answer::is_provisional);
        self.addresses.iter().copied().enumerate().filter(move |&(slot, _)| is_open(slot))
    }

    /// The same, for a source that cannot resolve offsets in the file.
    pub fn open_relative(&self) -> impl Iterator<Item = (usize, u32)> {
        self.open().filter(|_| !self.library.has_file_offsets)
    }

    pub fn is_done(&self) -> bool {
        self.open().next().is_none()
    }

    /// Fills an open slot. One provisional name does not displace another.
    pub fn offer(&mut self, slot: usize, answer: Answer) {
        if self.answers[slot].is_none() || !answer.is_provisional() {
            self.answers[slot] = Some(answer);
        }
    }

    pub fn answer(&self, address: u32) -> Option<&Answer> {
        self.answers[self.addresses.binary_search(&address).ok()?].as_ref()
    }

    pub fn note(&mut self, obstacle: impl AsRef<str> + Into<String>) {
        if !self.obstacles.iter().any(|known| known == obstacle.as_ref()) {
            self.obstacles.push(obstacle.into());
        }
    }
}
