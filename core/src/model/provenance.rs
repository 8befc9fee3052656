//! Where a profile came from.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

/// Which build a profile is a run of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The build before the change.
    Base,
    /// The build after it.
    New,
}

impl Side {
    /// The base, and then the new side.
    pub const BOTH: [Self; 2] = [Self::Base, Self::New];

    /// As a pipeline file spells it.
    pub fn name(self) -> &'static str {
        ["base", "new"][self as usize]
    }

    /// Reorders items so that the sides take turns. Each side keeps its own order.
    pub fn in_turn<T>(items: Vec<T>, side_of: impl Fn(&T) -> Option<Self>) -> Vec<T> {
        let mut counts = [0; 2];
        let numbered = items.into_iter().map(|item| {
            let count = &mut counts[side_of(&item).unwrap_or(Self::Base) as usize];
            *count += 1;
            (*count, item)
        });
        let mut numbered: Vec<(usize, T)> = numbered.collect();
        numbered.sort_by_key(|(number, _)| *number);
        numbered.into_iter().map(|(_, item)| item).collect()
    }

    /// The side of each of several profiles, given those that they name. Two that name none are
    /// the base and the new one. None unless each has a side, and each side has one.
    pub fn assign(named: &[Option<Self>]) -> Option<Vec<Self>> {
        if named == [None, None] {
            return Some(Self::BOTH.into());
        }
        let sides: Vec<Self> = named.iter().copied().collect::<Option<_>>()?;
        Self::BOTH.iter().all(|side| sides.contains(side)).then_some(sides)
    }
}

/// Where a profile came from. The runner fills it in, and no format stores it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Provenance {
    /// The files that it was read from; none for standard input.
    pub files: Vec<PathBuf>,
    /// Whether it was made of several inputs.
    pub is_joined: bool,
    /// What to call it where its file is a temporary one.
    pub title: Option<String>,
    /// The importer that read it.
    pub format: Option<&'static str>,
    /// Its side in a comparison.
    pub side: Option<Side>,
    /// The kinds of event that are no samples and were left out, each with its number. This alone
    /// is the importer's to fill in.
    pub left_out: Vec<(String, usize)>,
}

impl Provenance {
    /// The one file that it was read from.
    pub fn path(&self) -> Option<&Path> {
        self.files.first().filter(|_| !self.is_joined).map(PathBuf::as_path)
    }

    /// Makes it that of a profile which has taken in another.
    pub fn join(&mut self, other: Self) {
        self.files.extend(other.files);
        self.is_joined = true;
        let mut left_out: IndexMap<String, usize> = IndexMap::new();
        for (kind, number) in self.left_out.drain(..).chain(other.left_out) {
            *left_out.entry(kind).or_default() += number;
        }
        self.left_out.extend(left_out);
        self.format.take_if(|format| other.format != Some(*format));
    }

    /// How a message or a report names it.
    pub fn name(&self) -> String {
        self.name_by(|path| path)
    }

    /// The same without its folders, for what is made to be passed on.
    pub fn short_name(&self) -> String {
        self.name_by(|path| path.file_name().map_or(path, Path::new))
    }

    fn name_by(&self, shown: fn(&Path) -> &Path) -> String {
        match (&self.title, self.files.first().map(|path| shown(path).display())) {
            (Some(title), _) => title.clone(),
            (None, None) => "-".into(),
            (None, Some(first)) if self.is_joined => format!("{first} (merged with others)"),
            (None, Some(only)) => only.to_string(),
        }
    }
}
