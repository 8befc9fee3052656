//! What becomes of each kind of text.

use std::sync::LazyLock;

use profpipe_core::analysis::{is_script, normalized, path_in};
use profpipe_core::model::TextKind;
use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use super::placeholders::{Placeholders, Sort};
use super::{Private, Redact};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// A URL, or the folders of an absolute path, within other text. A folder may have spaces and
/// brackets, so all up to the last separator is taken for one.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let url = r#"(?:[a-zA-Z][a-zA-Z0-9+.-]*://|\bdata:[a-z]+/)(?:[^\s"<>]*[^\s"<>')\]},;])?"#;
    let root = r#"(?:~?/|[A-Za-z]:[/\\]|\\\\)"#;
    let folders = format!(r#"{root}[\w.~$@](?:[^"<>()\n]|\([^"<>()\n]*\))*[/\\]"#);
    let before = r#"^|[\s(\[{<'"=@:,]"#;
    Regex::new(&format!("(?<url>{url})|(?<before>{before})(?<folders>{folders})"))
        .expect("a constant")
});

/// A mail address, a host in a common domain, or an IP address.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let mail = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,}";
    let name = r"(?:[\w-]+\.)+(?:com|org|net|edu|gov|io|dev|cloud|internal|local|lan|corp)";
    let ip = r"\d{1,3}(?:\.\d{1,3}){3}|(?:[0-9a-f]{1,4}::?){3,7}[0-9a-f]{1,4}";
    Regex::new(&format!(r"(?:{mail}|{name}|\b(?:{ip}))\b")).expect("a constant")
});

pub(super) fn is_picture(text: &str) -> bool {
    text.starts_with("data:image/")
}

pub(super) struct Rules<'a> {
    options: &'a Redact,
    pub placeholders: Placeholders,
}

impl<'a> Rules<'a> {
    pub(super) fn new(options: &'a Redact) -> Self {
        Self { options, placeholders: Placeholders::default() }
    }

    pub(super) fn apply(
        &mut self,
        kind: TextKind,
        text: &str,
        vocabulary: &FxHashSet<String>,
    ) -> String {
        let removes = |what| self.options.removes(what);
        match kind {
            _ if text.is_empty() => String::new(),
            TextKind::File => self.file(text),
            TextKind::Function => self.function(text),
            TextKind::Source => self.without_matches(text),
            TextKind::Thread | TextKind::Term | TextKind::FormatData => self.name(text),
            TextKind::Command if removes(Private::Commands) => self.command(text),
            TextKind::Command => self.name(text),
            TextKind::Host if removes(Private::Hosts) => self.placeholders.of(Sort::Host, text),
            TextKind::Host => self.name(text),
            TextKind::Label if !removes(Private::Labels) => self.name(text),
            TextKind::Detail if is_picture(text) && !removes(Private::Screenshots) => text.into(),
            TextKind::Detail if vocabulary.contains(text) || !removes(Private::Markers) => {
                self.name(text)
            }
            _ => self.placeholders.of(Sort::Text, text),
        }
    }

    /// Keeps a file's own name, and of a script's URL the ending.
    pub(super) fn file(&mut self, file: &str) -> String {
        let path = path_in(file);
        let has_query = path.contains('?') && path.contains('/');
        if has_query || path.contains("://") || path.starts_with("data:") {
            if !self.options.removes(Private::Urls) {
                return self.without_matches(file);
            }
            let ending = path.rfind('.').filter(|_| is_script(path)).map_or("", |dot| &path[dot..]);
            return self.placeholders.of(Sort::Url, file) + ending;
        }
        let name = path.rsplit(SEPARATORS).next().unwrap_or(path);
        if name == file || !self.options.removes(Private::Folders) {
            return self.without_matches(file);
        }
        // A repository's revision follows the name.
        let (before, after) = file.rsplit_once(name).unwrap_or((file, ""));
        let folder = self.placeholders.of(Sort::Folder, &normalized(&[before, after].concat()));
        format!("{folder}/{}", self.without_matches(name))
    }

    /// Keeps the name of the program.
    fn command(&mut self, command: &str) -> String {
        match command.split_once(char::is_whitespace) {
            None if command.contains(SEPARATORS) => self.file(command),
            None => self.name(command),
            // The space may be within the path.
            Some((start, _)) if start.contains(SEPARATORS) => {
                self.placeholders.of(Sort::Arguments, command)
            }
            Some((program, arguments)) => {
                format!(
                    "{} {}",
                    self.name(program),
                    self.placeholders.of(Sort::Arguments, arguments)
                )
            }
        }
    }

    /// Code is often named like a host, as `java.net` is. So only a later word of its own is taken
    /// for one, as in Firefox's label `ResolveHost example.com`.
    fn function(&mut self, name: &str) -> String {
        let name = self.without_places(name);
        let mut words: Vec<String> = name.split(' ').map(String::from).collect();
        for word in &mut words[1..] {
            let host = word.split_once(':').map_or(&**word, |(host, _port)| host);
            if HOST.find(host).is_some_and(|found| found.len() == host.len()) {
                *word = self.name(word);
            }
        }
        words.join(" ")
    }

    /// A text that stays, but for the places and hosts that it mentions.
    fn name(&mut self, text: &str) -> String {
        let text = self.without_places(text);
        // A host within a URL goes or stays with that.
        if !self.options.removes(Private::Hosts) || text.contains("://") {
            return text;
        }
        HOST.replace_all(&text, |host: &Captures| self.placeholders.of(Sort::Host, &host[0])).into()
    }

    fn without_places(&mut self, text: &str) -> String {
        let text = self.without_matches(text);
        let replace = |found: &Captures| match found.name("folders") {
            None if self.options.removes(Private::Urls) => {
                self.placeholders.of(Sort::Url, &found[0])
            }
            Some(folders) if self.options.removes(Private::Folders) => {
                let folder = self.placeholders.of(Sort::Folder, &normalized(folders.as_str()));
                format!("{}{folder}/", &found["before"])
            }
            _ => found[0].to_owned(),
        };
        PLACE.replace_all(&text, replace).into()
    }

    fn without_matches(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for pattern in &self.options.patterns {
            let replace = |found: &Captures| match &found[0] {
                "" => String::new(),
                matched => self.placeholders.of(Sort::Text, matched),
            };
            text = pattern.regex().replace_all(&text, replace).into();
        }
        text
    }
}
