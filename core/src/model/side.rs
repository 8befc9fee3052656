//! The two sides of a comparison.

use super::Profile;
use crate::wording::count;
use crate::{Error, Result};

/// Which build a profile is a run of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Side {
    Base,
    New,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Base, Self::New];

    pub fn name(self) -> &'static str {
        ["base", "new"][self as usize]
    }

    /// Two profiles that have no side are the base and the new one.
    pub fn split(profiles: &[Profile]) -> Result<[Vec<&Profile>; 2]> {
        let sides = Self::assign(profiles.iter().map(|profile| profile.meta.side).collect())?;
        let of_side = |side| profiles.iter().zip(&sides).filter(move |(_, own)| **own == side);
        Ok(Self::BOTH.map(|side| of_side(side).map(|(profile, _)| profile).collect()))
    }

    pub(crate) fn assign(given: Vec<Option<Self>>) -> Result<Vec<Self>> {
        let is_sided = |sides: &Vec<Self>| Self::BOTH.iter().all(|side| sides.contains(side));
        match given[..] {
            [None, None] => Ok(Self::BOTH.into()),
            _ if given.iter().all(Option::is_none) => Err(Error::usage(format!(
                "would be given {}, but takes two profiles, or runs that each have a `side`",
                count(given.len(), "profile")
            ))),
            _ => given.into_iter().collect::<Option<_>>().filter(is_sided).ok_or_else(|| {
                Error::usage("needs a `side` on every input, and a profile on each side")
            }),
        }
    }
}
