//! Both sides in one page, each as the mean of its runs.

use indexmap::IndexSet;
use profpipe_core::report::{Boilerplate, Scale};

use super::changes::{Changed, Changes};
use super::comparison::Comparison;
use super::functions::Paired;
use crate::html::{Explorer, Judgement, Recording, Weight};

pub(super) fn of<'a>(
    comparison: &Comparison<'a>,
    paired: &'a Paired<'a>,
    boilerplate: &Boilerplate,
) -> Explorer<'a> {
    let sides = comparison.sides;
    let first = &sides.first(0).weighted;
    let mut weight =
        Weight::new(first.profile, sides.weight.as_ref().unwrap_or(&first.weight.kind));
    if !sides.compares_totals {
        weight.name = "share".into();
        weight.details = " (of each side's busy weight)".into();
        weight.scale = Scale::Count("%".into());
    }
    let functions = paired.names.iter().map(|name| &**name).zip(&paired.all);
    let mut explorer = Explorer::new(functions, boilerplate, vec![weight]);
    // Ids differ from run to run, so threads go by their names.
    let mut names = IndexSet::new();
    for (part, functions) in sides.parts.iter().zip(&paired.positions) {
        let (side, selection) = (part.side, &part.selection);
        let name_of = |id| &selection.weighted.profile.threads[id].name;
        let threads = selection.threads().map(|id| (id, names.insert_full(name_of(id)).0));
        let to_shares = selection.totals.share(1.0) * part.runs as f64;
        let factor = if sides.compares_totals { part.factor } else { to_shares };
        explorer.add(Recording {
            by_weight: &[&selection.weighted],
            functions,
            threads: &Vec::from_iter(threads),
            origin: None,
            side,
            factor: factor / sides.runs[side].len() as f64,
        });
    }
    explorer.header.threads = names.into_iter().cloned().collect();
    explorer.header.is_diff = true;
    explorer.header.counts_idle = Some(false);
    explorer.header.is_per_second = comparison.per_second;
    explorer.header.judgement = comparison.busy.map(|busy| Judgement {
        busy: !busy.within_noise,
        functions: comparison.changes.are_real.clone(),
        lists: lists(&comparison.changes),
    });
    explorer
}

fn lists(changes: &Changes) -> Vec<(&'static str, Vec<(usize, f64)>)> {
    let real = |rows: &[Changed]| {
        let rows = rows.iter().filter(|it| !it.weight.within_noise);
        rows.map(|it| (it.position, it.weight.change.0)).collect()
    };
    vec![
        ("Self weight", real(&changes.own)),
        ("With callees", real(&changes.total)),
        ("New", real(&changes.new)),
        ("Gone", real(&changes.gone)),
    ]
}
