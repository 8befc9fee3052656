//! What a reader must know so as not to trust a profile's numbers too far.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What is amiss in a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CaveatKind {
    /// Some stacks lack their outer callers.
    CutStacks,
    /// Some samples were not recorded, or could not be read.
    LostSamples,
    /// Some code is known only by its address.
    MissingNames,
    /// Some numbers or names rest on an assumption.
    #[serde(other)]
    Estimate,
}

/// A limit of a profile, which is stored with it and shown by every report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Caveat {
    /// What is amiss.
    pub kind: CaveatKind,
    /// One sentence, without a path, since pages show it.
    pub text: String,
}

impl Caveat {
    /// A caveat of this kind and text.
    pub fn new(kind: CaveatKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    /// The caveats of several inputs together; see [`CaveatTally`].
    pub fn of_all(inputs: &[&[Self]]) -> Vec<Self> {
        let mut tally = CaveatTally::default();
        inputs.iter().for_each(|caveats| tally.add(caveats));
        tally.told()
    }
}

/// Gathers the caveats of inputs one by one. Those that differ only in their numbers are told once,
/// so a thousand inputs give no more than one does.
#[derive(Default)]
pub struct CaveatTally {
    inputs: usize,
    of_first_input: Vec<Caveat>,
    /// By kind and words.
    alike: IndexMap<(CaveatKind, String), Alike>,
}

struct Alike {
    first: Caveat,
    count: usize,
    are_equal: bool,
}

impl CaveatTally {
    /// Adds those of a further input.
    pub fn add(&mut self, caveats: &[Caveat]) {
        if self.inputs == 0 {
            self.of_first_input = caveats.into();
        }
        self.inputs += 1;
        for caveat in caveats {
            let words = caveat.text.replace(|c: char| !c.is_alphabetic() || c == 's', "");
            let new = || Alike { first: caveat.clone(), count: 0, are_equal: true };
            let alike = self.alike.entry((caveat.kind, words)).or_insert_with(new);
            alike.count += 1;
            alike.are_equal &= alike.first == *caveat;
        }
    }

    /// Those of all the inputs so far.
    pub fn told(&self) -> Vec<Caveat> {
        let inputs = self.inputs;
        if inputs == 1 {
            return self.of_first_input.clone();
        }
        let tell = |Alike { first, count, are_equal }: &Alike| {
            let affected = inputs.min(*count);
            let text = match are_equal {
                true if affected == inputs => return first.clone(),
                true => format!("in {affected} of {inputs} inputs: {}", first.text),
                false => format!("in {affected} of {inputs} inputs, as in one: {}", first.text),
            };
            Caveat::new(first.kind, text)
        };
        self.alike.values().map(tell).collect()
    }
}
