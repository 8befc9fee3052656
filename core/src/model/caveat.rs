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

    /// The caveats of several inputs together. Those that differ only in their numbers are told
    /// once, so a thousand inputs give no more than one does.
    pub fn of_all(inputs: &[&[Self]]) -> Vec<Self> {
        let mut alike: IndexMap<(CaveatKind, String), Vec<&Self>> = IndexMap::new();
        for caveat in inputs.iter().copied().flatten() {
            let words = caveat.text.replace(|c: char| !c.is_alphabetic() || c == 's', "");
            alike.entry((caveat.kind, words)).or_default().push(caveat);
        }
        let tell = |caveats: Vec<&Self>| {
            let (first, affected) = (caveats[0], caveats.len().min(inputs.len()));
            let text = match caveats.iter().all(|other| *other == first) {
                true if affected == inputs.len() => return first.clone(),
                true => format!("in {affected} of {} inputs: {}", inputs.len(), first.text),
                false => {
                    format!("in {affected} of {} inputs, as in one: {}", inputs.len(), first.text)
                }
            };
            Self::new(first.kind, text)
        };
        alike.into_values().map(tell).collect()
    }
}
