//! Finds the same function in two builds: by name, then by file, then by its order in the file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::Hash;

use indexmap::IndexMap;
use profpipe_core::analysis::{Function, tail};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Build<'f> {
    pub functions: &'f [Function<'f>],
    /// By function: whether it is so light that other runs might have missed it.
    pub is_light: &'f [bool],
}

/// The namesakes in one file of one library, by their positions in a side's list.
struct Unit<'f> {
    file: Option<&'f str>,
    library: Option<&'f str>,
    members: Vec<usize>,
}

/// For each function of `base`, its position in `new`.
pub(super) fn pair(base: Build, new: Build) -> Vec<Option<usize>> {
    let [in_base, mut in_new] = [base.functions, new.functions].map(units_by_name);
    let mut partners = vec![None; base.functions.len()];
    let (shared, others): (Vec<_>, Vec<_>) =
        in_base.into_iter().partition(|(name, _)| in_new.contains_key(name));
    for (name, units) in shared.into_iter().chain(others) {
        // samply drops a symbol's first underscore.
        let spellings = [name, &format!("_{name}"), name.strip_prefix('_').unwrap_or(name)];
        let Some(theirs) = spellings.iter().find_map(|&name| in_new.remove(name)) else { continue };
        for (ours, theirs) in pair_units([units, theirs]) {
            for (a, b) in pair_in_order([(base, &ours.members), (new, &theirs.members)]) {
                partners[a] = Some(b);
            }
        }
    }
    partners
}

fn units_by_name<'f>(functions: &'f [Function]) -> BTreeMap<&'f str, Vec<Unit<'f>>> {
    let mut members: IndexMap<_, Vec<usize>> = IndexMap::new();
    for (position, it) in functions.iter().enumerate() {
        members.entry((&*it.name, it.file.as_deref(), it.library)).or_default().push(position);
    }
    let mut by_name: BTreeMap<&str, Vec<Unit>> = BTreeMap::new();
    for ((name, file, library), mut members) in members {
        members.sort_by_key(|&at| (functions[at].line, functions[at].column));
        by_name.entry(name).or_default().push(Unit { file, library, members });
    }
    by_name
}

/// Two checkouts differ in the start of their paths, so ever shorter ends of them are tried.
fn pair_units<'f>(mut sides: [Vec<Unit<'f>>; 2]) -> Vec<(Unit<'f>, Unit<'f>)> {
    let mut pairs = Vec::new();
    if sides.iter().any(|units| units.len() > 1) {
        for parts in [usize::MAX, 6, 5, 4, 3, 2, 1] {
            let file = |unit: &Unit<'f>| unit.file.map(|file| tail(file, parts));
            take_pairs(&mut sides, &mut pairs, |unit| Some((file(unit), unit.library)));
            take_pairs(&mut sides, &mut pairs, file);
        }
        if !sides.iter().any(|units| units.iter().all(|unit| unit.file.is_none())) {
            return pairs;
        }
        take_pairs(&mut sides, &mut pairs, |unit| unit.library);
    }
    take_pairs(&mut sides, &mut pairs, |_| Some(()));
    pairs
}

/// Pairs the units whose key no other has, on either side.
fn take_pairs<'f, K: Hash + Eq>(
    sides: &mut [Vec<Unit<'f>>; 2],
    pairs: &mut Vec<(Unit<'f>, Unit<'f>)>,
    key: impl Fn(&Unit<'f>) -> Option<K>,
) {
    let mut by_key: IndexMap<Option<K>, [Vec<Unit>; 2]> = IndexMap::new();
    for (side, units) in sides.iter_mut().enumerate() {
        units.drain(..).for_each(|unit| by_key.entry(key(&unit)).or_default()[side].push(unit));
    }
    for (key, [ours, theirs]) in by_key {
        if key.is_some() && ours.len() == 1 && theirs.len() == 1 {
            pairs.extend(ours.into_iter().zip(theirs));
        } else {
            sides[0].extend(ours);
            sides[1].extend(theirs);
        }
    }
}

/// The order misleads where a side has not sampled a function. So the likeliest shifts of lines are
/// tried too, and whichever leaves the fewest heavy functions without their like is taken.
fn pair_in_order(sides: [(Build, &[usize]); 2]) -> Vec<(usize, usize)> {
    const MOST_VOTERS: usize = 500;
    const SHIFTS_TRIED: usize = 4;
    let [(base, in_base), (new, in_new)] = sides;
    let by_order: Vec<_> = in_base.iter().copied().zip(in_new.iter().copied()).collect();
    if in_base.len() == 1 && in_new.len() == 1 {
        return by_order;
    }
    let [ours, theirs] = sides.map(|(build, members)| {
        let start = |it: &Function| (i64::from(it.line.unwrap_or(0)), it.column);
        members.iter().map(|&at| (start(&build.functions[at]), at)).collect::<BTreeMap<_, _>>()
    });
    // Where nothing has moved, a function that has grown must not be taken for its neighbour.
    if in_base.len() == in_new.len() && ours.keys().eq(theirs.keys()) {
        return by_order;
    }
    let mut votes: FxHashMap<i64, usize> = FxHashMap::default();
    for (line, column) in ours.keys().take(MOST_VOTERS) {
        let alike = theirs.keys().take(MOST_VOTERS).filter(|other| other.1 == *column);
        alike.for_each(|other| *votes.entry(other.0 - line).or_default() += 1);
    }
    let mut shifts = Vec::from_iter(votes);
    shifts.sort_by_key(|&(shift, votes)| (Reverse(votes), shift.abs(), shift));
    // What lies above an edit has stayed where it was.
    let by_shift = |&(shift, _): &(i64, usize)| -> Vec<(usize, usize)> {
        let mut free = theirs.clone();
        let mut partner = |line, column| free.remove(&(line, column));
        let shifted = ours
            .iter()
            .map(|(&(line, column), &at)| (line, column, at, partner(line + shift, column)));
        let shifted = Vec::from_iter(shifted);
        let settle = |(line, column, at, found): (_, _, _, Option<usize>)| {
            Some((at, found.or_else(|| partner(line, column))?))
        };
        shifted.into_iter().filter_map(settle).collect()
    };
    let heavy_and_alike = |pairs: &Vec<(usize, usize)>| {
        let weighed = pairs.iter().map(|&(a, b)| [base.is_light[a], new.is_light[b]]);
        Reverse(
            weighed
                .map(|light| [[3, 1], [1, 0]][usize::from(light[0])][usize::from(light[1])])
                .sum::<usize>(),
        )
    };
    let candidates = (in_base.len() == in_new.len()).then_some(by_order).into_iter();
    let candidates = candidates.chain(shifts.iter().take(SHIFTS_TRIED).map(by_shift));
    candidates.min_by_key(heavy_and_alike).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `name file line light`, of which all but the first may be missing.
    fn paired(base: &[&'static str], new: &[&'static str]) -> Vec<Option<usize>> {
        let function = |text: &&'static str| {
            let mut words = text.split(' ');
            let (name, file) = (words.next().unwrap().into(), words.next().map(Into::into));
            let line = words.next().map(|number| number.parse().unwrap());
            (Function { name, file, line, ..Function::default() }, words.next().is_some())
        };
        let sides: [(Vec<_>, Vec<_>); 2] =
            [base, new].map(|side| side.iter().map(function).unzip());
        let [base, new] =
            sides.each_ref().map(|(functions, is_light)| Build { functions, is_light });
        pair(base, new)
    }

    #[test]
    fn equally_many_functions_need_not_be_the_same_ones() {
        let base = ["f a.js 1", "f a.js 3 light", "f a.js 4", "f a.js 5 light"];
        let resampled = ["f a.js 1", "f a.js 4", "f a.js 5 light", "f a.js 6 light"];
        assert_eq!(paired(&base, &resampled), [Some(0), None, Some(1), Some(2)]);
        let moved = ["f a.js 1", "f a.js 4 light", "f a.js 5", "f a.js 6 light"];
        assert_eq!(paired(&base, &moved), [0, 1, 2, 3].map(Some));
        assert_eq!(paired(&base, &moved[..3]), [Some(0), Some(1), Some(2), None]);
        let swapped = ["f a.js 1", "f a.js 3", "f a.js 4 light", "f a.js 5 light"];
        assert_eq!(paired(&base, &swapped), [0, 1, 2, 3].map(Some));
    }

    #[test]
    fn moved_lines_and_other_checkouts_are_no_change() {
        assert_eq!(
            paired(&["f a.js 3", "f a.js 4"], &["f a.js 5", "f a.js 4"]),
            [Some(1), Some(0)]
        );
        let (base, new) = (["f /x/p/i.js", "f /x/q/i.js"], ["f /y/q/i.js", "f /y/p/i.js"]);
        assert_eq!(paired(&base, &new), [Some(1), Some(0)]);
        assert_eq!(paired(&["f a.c"], &["f b.c"]), [Some(0)]);
        assert_eq!(paired(&["f a.c", "f b.c"], &["f a.c", "f c.c"]), [Some(0), None]);
    }

    #[test]
    fn a_function_that_was_not_sampled_does_not_shift_the_others() {
        let base = ["f a.js 3", "f a.js 10", "f a.js 30"];
        assert_eq!(paired(&base, &["f a.js 12", "f a.js 32"]), [None, Some(0), Some(1)]);
    }

    #[test]
    fn a_dropped_underscore_counts_only_where_the_name_is_missing() {
        assert_eq!(
            paired(&["_int_free", "_exit", "exit"], &["int_free", "exit"]),
            [Some(0), None, Some(1)]
        );
        assert_eq!(paired(&["int_free"], &["_int_free"]), [Some(0)]);
    }
}
