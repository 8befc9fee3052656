//! `meta.categories`, a list of lists, against the model's one row for each subcategory.

use indexmap::IndexMap;
use profpipe_core::model::{Builder, Category, CategoryId, Profile};
use profpipe_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// What the viewer assumes for a profile that lists none.
pub(crate) const DEFAULTS: [(&str, &str); 8] = [
    ("Other", "grey"),
    ("Idle", "transparent"),
    ("Layout", "purple"),
    ("JavaScript", "yellow"),
    ("GC / CC", "orange"),
    ("Network", "lightblue"),
    ("Graphics", "green"),
    ("DOM", "blue"),
];

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct WireCategory {
    pub name: String,
    pub color: String,
    #[serde(default)]
    pub subcategories: Vec<String>,
}

impl WireCategory {
    pub(crate) fn plain((name, color): (&str, &str)) -> Self {
        Self { name: name.into(), color: color.into(), subcategories: vec!["Other".into()] }
    }
}

/// The model's ids for a file's category and subcategory numbers.
pub(crate) struct CategoryIds(Vec<Vec<CategoryId>>);

impl CategoryIds {
    pub(crate) fn intern(categories: Option<Vec<WireCategory>>, builder: &mut Builder) -> Self {
        let categories = categories.unwrap_or_else(|| DEFAULTS.map(WireCategory::plain).into());
        let intern = |wire: WireCategory| {
            let mut row = Category::new(&wire.name, &wire.color);
            if wire.subcategories.is_empty() {
                return vec![builder.category(row)];
            }
            let intern_subcategory = |name| {
                row.subcategory = name;
                builder.category(row.clone())
            };
            wire.subcategories.into_iter().map(intern_subcategory).collect()
        };
        Self(categories.into_iter().map(intern).collect())
    }

    pub(crate) fn get(
        &self,
        category: Option<u32>,
        subcategory: Option<u32>,
    ) -> Result<Option<CategoryId>> {
        let Some(category) = category else { return Ok(None) };
        let out_of_range = |what: &str, number: u32, count: usize| {
            Error::new(format!("{what} {number} is out of range: there are {count}"))
        };
        let ids = self
            .0
            .get(category as usize)
            .ok_or_else(|| out_of_range("category", category, self.0.len()))?;
        let subcategory = subcategory.unwrap_or(0);
        let id = ids
            .get(subcategory as usize)
            .ok_or_else(|| out_of_range("subcategory", subcategory, ids.len()))?;
        Ok(Some(*id))
    }

    pub(crate) fn has_subcategories(&self) -> bool {
        self.0.iter().any(|ids| ids.len() > 1)
    }
}

/// A profile's categories as a file lists them.
pub(crate) struct CategoryList {
    pub list: Vec<WireCategory>,
    /// By id: the category's and the subcategory's number.
    numbers: Vec<(usize, usize)>,
    /// The viewer takes the first grey category for whatever has none, so there must be one.
    pub grey: usize,
}

impl CategoryList {
    pub(crate) fn of(profile: &Profile) -> Self {
        let mut groups: IndexMap<(&str, &str), Vec<String>> = IndexMap::new();
        let mut numbers = Vec::new();
        for category in &profile.categories {
            let entry = groups.entry((&category.name, &category.color));
            let number = entry.index();
            let subcategories = entry.or_default();
            numbers.push((number, subcategories.len()));
            subcategories.push(category.subcategory.clone());
        }
        let wire =
            |(key, subcategories)| WireCategory { subcategories, ..WireCategory::plain(key) };
        let mut list: Vec<WireCategory> = groups.into_iter().map(wire).collect();
        let grey = list.iter().position(|category| category.color == "grey").unwrap_or(list.len());
        if grey == list.len() {
            list.push(WireCategory::plain(DEFAULTS[0]));
        }
        Self { list, numbers, grey }
    }

    pub(crate) fn numbers(&self, id: CategoryId) -> (usize, usize) {
        self.numbers[id.index()]
    }
}
