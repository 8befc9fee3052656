//! A run's messages, kept short however many inputs repeat them.

use indexmap::IndexMap;

use crate::wording::count;

/// The inputs that gave a message.
#[derive(Debug, Default)]
struct Subjects {
    first: Option<String>,
    last: Option<String>,
    count: usize,
    times: usize,
}

impl Subjects {
    fn of(subject: &Option<String>) -> Self {
        let count = subject.iter().len();
        Self { first: subject.clone(), last: subject.clone(), count, times: 1 }
    }

    fn add(&mut self, later: Self) {
        self.count += later.count - usize::from(self.last.is_some() && self.last == later.first);
        self.times += later.times;
        self.first = self.first.take().or(later.first);
        self.last = later.last;
    }

    fn others(&self) -> Option<String> {
        (self.count > 1).then(|| count(self.count - 1, "other input"))
    }
}

/// Warnings or notes, each once.
#[derive(Debug, Default)]
pub(super) struct Messages(IndexMap<String, Subjects>);

impl Messages {
    pub(super) fn add(&mut self, message: String, subject: &Option<String>) {
        self.0.entry(message).or_default().add(Subjects::of(subject));
    }

    pub(super) fn append(&mut self, later: Self) {
        later.0.into_iter().for_each(|(text, of)| self.0.entry(text).or_default().add(of));
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let line = |(message, subjects): (&String, &Subjects)| {
            let subject = match (&subjects.first, subjects.others()) {
                (Some(first), Some(others)) => format!("{first} and {others}: "),
                (Some(only), None) => format!("{only}: "),
                (None, _) => String::new(),
            };
            match subjects.times {
                times if times > subjects.count.max(1) => {
                    format!("{subject}{message} ({times} times)")
                }
                _ => format!("{subject}{message}"),
            }
        };
        self.0.iter().map(line).collect()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Topic {
    /// A verb and a noun, whose numbers add up.
    Tally(&'static str, &'static str),
    /// About one input: the words without their numbers.
    OfInput(String),
    OfRun(String),
}

#[derive(Debug, Default)]
struct Item {
    words: String,
    total: usize,
    subjects: Subjects,
}

/// The parts of the one-line summary.
#[derive(Debug, Default)]
pub(super) struct Summary(IndexMap<Topic, Item>);

impl Summary {
    pub(super) fn add(&mut self, words: String, subject: &Option<String>) {
        let topic = match subject {
            Some(_) => Topic::OfInput(words.replace(|c: char| c.is_ascii_digit() || c == ',', "")),
            None => Topic::OfRun(words.clone()),
        };
        self.put_of_stage(topic, Item { words, total: 0, subjects: Subjects::of(subject) });
    }

    pub(super) fn tally(&mut self, verb: &'static str, total: usize, noun: &'static str) {
        self.put(Topic::Tally(verb, noun), Item { total, ..Item::default() });
    }

    pub(super) fn append(&mut self, later: Self) {
        later.0.into_iter().for_each(|(topic, item)| self.put(topic, item));
    }

    pub(super) fn append_stage(&mut self, later: Self) {
        later.0.into_iter().for_each(|(topic, item)| self.put_of_stage(topic, item));
    }

    /// A later stage may say the like of the same input.
    fn put_of_stage(&mut self, topic: Topic, item: Item) {
        let is_said = |known: &Item| known.subjects.first == item.subjects.first;
        match topic {
            Topic::OfInput(_) if self.0.get(&topic).is_some_and(is_said) => {
                self.put(Topic::OfRun(item.words.clone()), item)
            }
            _ => self.put(topic, item),
        }
    }

    fn put(&mut self, topic: Topic, Item { words, total, subjects }: Item) {
        let known = self.0.entry(topic).or_insert_with(|| Item { words, ..Item::default() });
        known.total += total;
        known.subjects.add(subjects);
    }

    pub(super) fn parts(&self) -> Vec<String> {
        let part = |(topic, Item { words, total, subjects }): (&Topic, &Item)| match (
            topic,
            subjects.first.as_ref().zip(subjects.others()),
        ) {
            (Topic::Tally(verb, noun), _) => format!("{verb} {}", count(*total, noun)),
            (Topic::OfInput(_), Some((first, others))) => {
                format!("{words} in {first}, and similarly in {others}")
            }
            _ => words.clone(),
        };
        self.0.iter().map(part).collect()
    }
}
