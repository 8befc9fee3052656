//! The functions that weigh most with their callees, the program's own before others.

use profpipe_core::analysis::{FunctionId, NO_STACK, Selection};
use profpipe_core::model::StackId;
use profpipe_core::report::{Amount, Keys, Line, Summary, keep_heaviest};
use serde::Serialize;

use super::Digest;
use crate::chains::{CANDIDATES_PER_ROW, Candidate, Nesting};

#[derive(Serialize)]
pub(super) struct Inclusive<'a> {
    pub name: &'a str,
    pub busy: Amount,
    pub idle: Amount,
    #[serde(flatten)]
    keys: Keys<'a>,
}

/// The program's hottest function, where its weight lies in the libraries that it calls.
#[derive(Serialize)]
pub(super) struct OwnCode<'a> {
    name: &'a str,
    /// Its self weight after `own-code`.
    busy: Amount,
    #[serde(flatten)]
    keys: Keys<'a>,
    #[serde(skip)]
    id: FunctionId,
}

impl<'a> OwnCode<'a> {
    /// None where the first hotspot says as much.
    pub(super) fn of(
        selection: &'a Selection,
        own: &[f64],
        are_telling: &[bool],
        options: &Digest,
    ) -> Option<Self> {
        let (profile, functions) = (selection.weighted.profile, selection.functions());
        let heaviest = |weights: &[f64]| {
            let named = (0..).zip(weights).skip(1);
            named
                .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()).then(b.0.cmp(&a.0)))
                .map(|(id, &weight): (FunctionId, _)| (id, weight))
        };
        let (hottest, its_weight) = heaviest(own)?;
        if are_telling[hottest as usize] || profile.has_call_graph() {
            return None;
        }
        let innermost = |stack: StackId| {
            profile
                .stacks
                .frames(stack)
                .map(|it| functions.of(it))
                .find(|&it| are_telling[it as usize])
        };
        let charged = selection
            .tree()
            .self_weights(functions.len(), |stack| stack.and_then(innermost).unwrap_or(NO_STACK));
        let (id, weight) = heaviest(&charged)?;
        let is_notable = weight.abs() >= its_weight.abs() / 2.0
            && options.highlights.min_share.is_reached(weight, selection.totals.gross);
        is_notable.then(|| Self {
            name: functions.name(id),
            busy: Amount(weight),
            keys: Keys::of(functions.get(id)),
            id,
        })
    }

    pub(super) fn line(&self, summary: &Summary) -> Line {
        let share = summary.selection.totals.share(self.busy.0);
        let line = Line::new("hottest in the program's own code: ").name(self.name);
        line.text(format!(", {share:.1}% with the libraries that it calls"))
    }
}

pub(super) fn heaviest<'a>(
    selection: &'a Selection,
    own: &[f64],
    are_telling: &[bool],
    own_code: Option<&OwnCode>,
    options: &Digest,
) -> Vec<Inclusive<'a>> {
    let (functions, gross) = (selection.functions(), selection.totals.gross);
    let busy = selection.total_weights();
    let idle =
        selection.idle_tree().total_weights(functions.len(), |frame| Some(functions.of(frame)));
    let is_listed = |&id: &FunctionId| {
        let is_hottest = own_code.is_some_and(|it| it.id == id);
        options.highlights.min_share.is_reached(busy[id as usize], gross)
            && (is_hottest || !options.common_share.is_reached(busy[id as usize], gross))
            && !options.highlights.boilerplate.contains(functions.get(id))
    };
    let listed = (0..functions.len() as FunctionId).filter(is_listed);
    let mut listed = Vec::from_iter(listed.map(|id| (id as usize, functions.name(id))));
    let most = options.max_inclusive.saturating_mul(CANDIDATES_PER_ROW);
    keep_heaviest(&mut listed, most, |&(id, name)| (busy[id], name));

    let mut positions = vec![None; functions.len()];
    (0..).zip(&listed).for_each(|(at, &(id, _))| positions[id] = Some(at));
    let mut nesting = Nesting::new(listed.len());
    nesting.add(selection, &positions, 1.0);
    nesting.thin_out(&mut listed, |&(id, _)| Candidate {
        total: busy[id],
        own: own[id],
        is_telling: are_telling[id],
    });
    listed.sort_by_key(|&(id, _)| !are_telling[id]);
    listed.truncate(options.max_inclusive);
    keep_heaviest(&mut listed, usize::MAX, |&(id, name)| (busy[id], name));
    let row = |(id, name): (usize, _)| Inclusive {
        name,
        busy: Amount(busy[id]),
        idle: Amount(idle[id]),
        keys: Keys::of(&functions.all[id]),
    };
    listed.into_iter().map(row).collect()
}
