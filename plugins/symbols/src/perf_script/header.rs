//! The line that starts a sample: `name pid/tid [cpu] time: period event: details`, of which any
//! part may be missing.

use super::frame::FrameLine;
use super::words::{self, Word, decimal, hex};
use crate::perf::SampleFields;

/// In bytes.
const LONGEST_NAME: usize = 15;
/// So no more words than these precede the time or the event.
const MOST_LEADING_WORDS: usize = 16;

#[derive(Default)]
pub(super) struct Header<'a> {
    pub fields: SampleFields<'a>,
    /// The sampled code, where no call graph follows.
    pub frame: Option<&'a str>,
}

impl<'a> Header<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let leading = words::of(line).take_while(|word| !word.is_padded_address());
        let leading: Vec<Word> = leading.take(MOST_LEADING_WORDS).collect();
        let mut header = Self::default();
        let time = find_field(&leading, |word| word.time().is_some());
        let end = if let Some(at) = time.filter(|&at| !is_within_name(&leading, at)) {
            header.read_thread(line, &leading[..at]);
            header.fields.time = leading[at].time();
            leading[at].end() + header.read_period_and_event(&line[leading[at].end()..])
        } else {
            let event = find_event(&leading);
            let before = header.read_period(&leading[..event.unwrap_or(leading.len())]);
            header.read_thread(line, before);
            header.fields.event = event.and_then(|at| leading[at].text.strip_suffix(':'));
            event.map(|at| &leading[at]).or(leading.last()).map_or(0, Word::end)
        };
        header.frame = find_frame(&line[end..]);
        // Some tools that imitate perf allow longer names, but they print more than a name.
        (header.fields.time.is_some()
            || header.fields.tid.is_some()
            || header.fields.name.len() <= 16)
            .then_some(header)
    }

    /// Whether this is a sample even if no call graph follows. `total 12` need not be.
    pub(super) fn is_certain(&self) -> bool {
        self.fields.time.is_some()
            || self.frame.is_some()
            || (self.fields.tid.is_some() && self.fields.event.is_some())
    }

    /// Goes from the right, since a name may look like any field.
    fn read_thread(&mut self, line: &'a str, mut words: &[Word<'a>]) {
        let extras = words.iter().rev().take_while(|word| word.is_misc_or_date()).count();
        if follows_thread(words, words.len() - extras) {
            words = &words[..words.len() - extras];
        }
        if let [before @ .., cpu] = words
            && let Some(cpu) = cpu.cpu()
        {
            (self.fields.cpu, words) = (cpu.try_into().ok(), before);
        }
        if let [before @ .., ids] = words
            && let Some((pid, tid)) = ids.ids()
        {
            (self.fields.pid, self.fields.tid, words) = (pid, Some(tid), before);
        }
        self.fields.name = line[..words.last().map_or(0, Word::end)].trim_start();
    }

    /// Without a time between them, a period follows the thread's id. Returns the words before it.
    fn read_period<'w>(&mut self, words: &'w [Word<'a>]) -> &'w [Word<'a>] {
        let [before @ .., last] = words else { return words };
        let ends_thread = |word: &Word| word.is_cpu() || matches!(word.ids(), Some((Some(_), _)));
        if last.is_as_wide_as_a_period() || before.last().is_some_and(ends_thread) {
            self.fields.period = decimal(last.text);
        }
        if self.fields.period.is_some() { before } else { words }
    }

    /// Returns how much of `text` they take.
    fn read_period_and_event(&mut self, text: &'a str) -> usize {
        let mut words = words::of(text);
        let (mut word, mut end) = (words.next(), 0);
        if let Some(number) = word.filter(|word| !word.is_padded_address()) {
            let next = words.next();
            // Before a symbol, a number is an address.
            if next.is_none_or(|next| next.text.ends_with(':') || hex(next.text).is_some()) {
                self.fields.period = decimal(number.text);
            }
            if self.fields.period.is_some() {
                (word, end) = (next, number.end());
            }
        }
        self.fields.event = word.and_then(|word| word.text.strip_suffix(':'));
        word.filter(|_| self.fields.event.is_some()).map_or(end, |event| event.end())
    }
}

/// Whether the word at this position comes after a thread's id or a CPU.
fn follows_thread(words: &[Word], at: usize) -> bool {
    words[..at].last().is_some_and(|word| word.ids().is_some() || word.is_cpu())
}

/// Whether what looks like a time is part of a name, as in `job 1.5: b 42`: plain text follows it,
/// and then a thread's id while a name could still end there.
fn is_within_name(words: &[Word], at: usize) -> bool {
    let is_text = |word: &Word| decimal(word.text).is_none() && !word.text.ends_with(':');
    let ends_name =
        |pair: &[Word]| pair[0].end() - words[0].start <= LONGEST_NAME && pair[1].ids().is_some();
    words.get(at + 1).is_some_and(is_text) && words[at + 1..].windows(2).any(ends_name)
}

/// The first word that fits and follows a thread's id; failing that, the first that fits.
fn find_field(words: &[Word], fits: impl Fn(&Word) -> bool) -> Option<usize> {
    let mut fitting = (0..words.len()).filter(|&at| fits(&words[at]));
    fitting.clone().find(|&at| follows_thread(words, at)).or_else(|| fitting.next())
}

/// `tmux: server 42` has none.
fn find_event(words: &[Word]) -> Option<usize> {
    let follows_number = |at: usize| at > 0 && decimal(words[at - 1].text).is_some();
    let is_placed = |at| at + 1 == words.len() || follows_thread(words, at) || follows_number(at);
    (0..words.len()).find(|&at| words[at].text.ends_with(':') && is_placed(at))
}

/// The code comes last, after a tracepoint's arguments or the address of data.
fn find_frame(details: &str) -> Option<&str> {
    const SHORTEST_BARE_ADDRESS: usize = 6;
    let first = words::of(details).next()?;
    let address = words::of(details).filter(Word::is_padded_address).last().unwrap_or(first);
    let text = &details[address.start..];
    let is_plainly_code = address.start == first.start
        && (address.is_padded_address() || address.text.len() >= SHORTEST_BARE_ADDRESS);
    FrameLine::parse(text).filter(|frame| is_plainly_code || frame.module.is_some()).map(|_| text)
}
