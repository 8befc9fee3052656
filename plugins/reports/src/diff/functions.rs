//! The functions of all runs as one list, each with its weights on both sides.

use std::borrow::Cow;

use indexmap::IndexMap;
use profpipe_core::analysis::{Function, Selection, round_sum, shown_names};
use rustc_hash::FxBuildHasher;
use typed_arena::Arena;

use super::pairing::{Build, pair};
use super::sides::{Part, Sides};
use super::spread::Weights;
use crate::highlights::Highlights;

/// In percent.
const LIGHT_SHARE: f64 = 1.0;

#[derive(Clone, Copy, Default)]
struct Facts {
    own: Weights,
    total: Weights,
    is_ever_heavy: bool,
    is_ever_untelling: bool,
}

/// The runs of a side are of one build, so there a function is where it was.
pub(super) struct SideFunctions<'a> {
    facts: IndexMap<Function<'a>, Facts, FxBuildHasher>,
    highlights: &'a Highlights,
    texts: &'a Arena<u8>,
}

impl<'a> SideFunctions<'a> {
    pub(super) fn new(highlights: &'a Highlights, texts: &'a Arena<u8>) -> Self {
        Self { facts: IndexMap::default(), highlights, texts }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Function<'a>> {
        self.facts.keys()
    }

    pub(super) fn position(&self, function: &Function) -> Option<usize> {
        let facts: &IndexMap<Function, _, _> = &self.facts;
        facts.get_index_of(function)
    }

    pub(super) fn add(&mut self, selection: &Selection, factor: f64, sample_size: f64) {
        let (own, totals) = (selection.self_weights(), selection.total_weights());
        let are_telling = self.highlights.telling_functions(selection);
        for (id, function) in selection.functions().all.iter().enumerate() {
            let position = self.position_or_new(function);
            let facts = &mut self.facts[position];
            facts.own.add(round_sum(own[id] * factor), sample_size);
            facts.total.add(round_sum(totals[id] * factor), sample_size);
            facts.is_ever_heavy |= selection.totals.share(totals[id]).abs() >= LIGHT_SHARE;
            facts.is_ever_untelling |= !are_telling[id];
        }
    }

    fn position_or_new(&mut self, function: &Function) -> usize {
        self.position(function).unwrap_or_else(|| {
            let Function { line, column, is_script, is_unresolved, go_line, .. } = *function;
            let keep = |text: &str| -> &'a str { self.texts.alloc_str(text) };
            let (name, library) = (keep(&function.name).into(), function.library.map(keep));
            let file = function.file.as_deref().map(|file| keep(file).into());
            let kept =
                Function { name, file, library, line, column, is_script, is_unresolved, go_line };
            self.facts.insert_full(kept, Facts::default()).0
        })
    }
}

/// The functions of both sides as one list.
pub(super) struct Pairing<'a> {
    /// As the new side has them, unless they are gone.
    pub all: Vec<Function<'a>>,
    /// By side and its function: the position in `all`.
    pub positions: [Vec<usize>; 2],
}

impl<'a> Pairing<'a> {
    pub(super) fn new(sides: &[SideFunctions<'a>; 2]) -> Self {
        let [base, mut all] = sides.each_ref().map(|side| Vec::from_iter(side.all().cloned()));
        let are_light =
            |side: usize| Vec::from_iter(sides[side].facts.values().map(|it| !it.is_ever_heavy));
        let partners = pair(
            Build { functions: &base, is_light: &are_light(0) },
            Build { functions: &all, is_light: &are_light(1) },
        );
        let in_new = (0..all.len()).collect();
        let place = |(partner, function): (Option<usize>, Function<'a>)| {
            all.extend(partner.is_none().then_some(function));
            partner.unwrap_or(all.len() - 1)
        };
        let in_base = partners.into_iter().zip(base).map(place).collect();
        Self { all, positions: [in_base, in_new] }
    }
}

pub(super) struct Paired<'a> {
    pub all: Vec<Function<'a>>,
    pub names: Vec<Cow<'a, str>>,
    /// Whether each has a name and is the program's own code.
    pub are_telling: Vec<bool>,
    /// By part of the sides, and by its function: the position in `all`.
    pub positions: Vec<Vec<usize>>,
    pub own: Vec<[Weights; 2]>,
    pub totals: Vec<[Weights; 2]>,
}

impl<'a> Paired<'a> {
    pub(super) fn new(mut functions: [SideFunctions<'a>; 2], sides: &Sides) -> Self {
        let of_part = |Part { side, selection, .. }: &Part| {
            let all = selection.functions().all.iter();
            all.map(|function| functions[*side].position_or_new(function)).collect()
        };
        let mut of_parts: Vec<Vec<usize>> = sides.parts.iter().map(of_part).collect();
        let Pairing { all, positions } = Pairing::new(&functions);
        for (part, in_side) in sides.parts.iter().zip(&mut of_parts) {
            in_side.iter_mut().for_each(|at| *at = positions[part.side][*at]);
        }

        let mut own = vec![[Weights::default(); 2]; all.len()];
        let (mut totals, mut are_telling) = (own.clone(), vec![true; all.len()]);
        for (side, functions) in functions.into_iter().enumerate() {
            for (facts, &at) in functions.facts.into_values().zip(&positions[side]) {
                (own[at][side], totals[at][side]) = (facts.own, facts.total);
                are_telling[at] &= !facts.is_ever_untelling;
            }
        }
        own.iter_mut().chain(&mut totals).for_each(|weights| *weights = sides.completed(*weights));
        Self { names: shown_names(&all), all, are_telling, positions: of_parts, own, totals }
    }
}
