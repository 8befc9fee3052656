//! Gives the threads of all inputs one default weight wherever theirs are alike, and sees to it
//! that weights which are not alike have different names.

use indexmap::IndexMap;
use profpipe_core::model::{
    CaveatKind, CommonScale, CommonWeight, Profile, Quantity, Samples, Unit, WeightType, Weights,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::listed;
use rustc_hash::FxHashSet;

use super::labels;

pub(super) fn reconcile(profiles: &mut [Profile], cx: &mut Context) {
    let counts_time = |profile: &&Profile| {
        profile.weight_types().iter().any(|kind| kind.unit == Unit::Samples && kind.is_run_time())
    };
    let mut by_rank = profiles.iter().filter(counts_time).chain(&*profiles);
    let interval = by_rank.find_map(|profile| profile.meta.interval);
    let sizes = append_call_graphs(profiles);
    put_the_same_event_first(profiles);
    share_defaults(profiles, cx);
    settle_names(profiles);
    split_off_call_graphs(profiles, sizes);
    use_finest_cpu_unit(profiles);

    profiles.iter_mut().for_each(|profile| profile.meta.interval = interval);
}

/// Each call graph, with the table of its self weights.
fn call_graphs(profiles: &mut [Profile]) -> impl Iterator<Item = (&mut Samples, &mut Samples)> {
    let threads = profiles.iter_mut().flat_map(|profile| profile.threads.iter_mut());
    threads.filter_map(|it| {
        it.call_graph.as_mut().zip(it.tables.iter_mut().find(|table| !table.is_empty()))
    })
}

/// A graph must keep the weights of its samples, so for a while it becomes more of their rows.
/// Returns how many they had.
fn append_call_graphs(profiles: &mut [Profile]) -> Vec<usize> {
    let append = |(graph, own): (&mut Samples, &mut Samples)| {
        let rows = own.len();
        own.stacks.extend(&graph.stacks);
        for weights in &mut own.weights {
            weights
                .values
                .extend(graph.weights_of(&weights.kind).into_iter().flat_map(|it| &it.values));
            weights.values.resize(own.stacks.len(), 0.0);
        }
        rows
    };
    call_graphs(profiles).map(append).collect()
}

fn split_off_call_graphs(profiles: &mut [Profile], sizes: Vec<usize>) {
    for ((graph, own), rows) in call_graphs(profiles).zip(sizes) {
        *graph = own.subset(&Vec::from_iter(rows..own.len()));
        own.select(&Vec::from_iter(0..rows));
    }
}

fn tables_mut(profiles: &mut [Profile]) -> impl Iterator<Item = &mut Samples> {
    let threads = profiles.iter_mut().flat_map(|profile| profile.threads.iter_mut());
    threads.flat_map(|thread| &mut thread.tables).filter(|table| !table.is_empty())
}

/// Which of a recording's events is its first may be chance. Where an input has the event of the
/// first input only among its others, that becomes its first.
fn put_the_same_event_first(profiles: &mut [Profile]) {
    let mut threads = profiles.iter().flat_map(|profile| &profile.threads);
    let Some(lead) = threads
        .find(|thread| !thread.tables[0].is_empty())
        .map(|thread| thread.tables[0].weights[0].kind.clone())
    else {
        return;
    };
    let is_like = |table: &Samples| table.weights.iter().any(|weights| lead.is_like(&weights.kind));
    for profile in profiles
        .iter_mut()
        .filter(|profile| !profile.threads.iter().any(|thread| is_like(&thread.tables[0])))
    {
        let mut others = profile.threads.iter().flat_map(|thread| &thread.tables[1..]);
        let Some(kind) =
            others.find(|table| is_like(table)).map(|table| table.weights[0].kind.clone())
        else {
            continue;
        };
        for thread in profile.threads.iter_mut() {
            let known = thread.tables.iter().position(|table| table.weights[0].kind == kind);
            let position = known.unwrap_or_else(|| {
                thread.tables.push(Samples::new([kind.clone()]));
                thread.tables.len() - 1
            });
            thread.tables[..=position].rotate_right(1);
        }
    }
}

/// A thread's samples, and the position of its input.
type Table<'a> = (usize, &'a mut Samples);

fn share_defaults(profiles: &mut [Profile], cx: &mut Context) {
    let mut rest: Vec<Table> = (profiles.iter_mut().enumerate())
        .flat_map(|(input, p)| {
            p.threads.iter_mut().map(move |thread| (input, &mut thread.tables[0]))
        })
        .filter(|(_, samples)| !samples.is_empty())
        .collect();
    let (mut defaults, mut assumptions, mut unweighted) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(CommonWeight { positions, scale, unweighted: counted, .. }) =
        common_weight(&rest)
    {
        unweighted.extend(counted.into_iter().map(|table| rest[table].0));
        let mut columns = positions.into_iter();
        let (mut members, others): (Vec<_>, Vec<_>) = rest
            .into_iter()
            .map(|table| (table, columns.next().flatten()))
            .partition(|(_, column)| column.is_some());
        rest = others.into_iter().map(|(table, _)| table).collect();
        if scale.kind.name == "time"
            && members.iter().any(|((_, table), _)| table.weights[0].kind != scale.kind)
        {
            cx.summarize(format!("weighted samples in {}", scale.kind.unit));
        }
        for (((_, table), column), &factor) in members.iter_mut().zip(&scale.factors) {
            make_default(table, column.unwrap_or(0), &scale.kind, factor);
        }
        let mut inputs: Vec<usize> =
            scale.assumed.iter().map(|&member| members[member].0.0).collect();
        inputs.dedup();
        assumptions.extend((!inputs.is_empty()).then(|| (inputs, scale.assumed_milliseconds())));
        defaults.push(scale.kind.to_string());
    }
    for (inputs, ms) in assumptions {
        let inputs = labels(profiles, &inputs);
        cx.warn(format!(
            "the sampling interval is unknown in {inputs}; a sample there was taken for {ms} ms"
        ));
        cx.add_caveat(
            CaveatKind::Estimate,
            format!("samples of an unknown length were taken for {ms} ms"),
        );
    }
    unweighted.dedup();
    if !unweighted.is_empty() {
        let inputs = labels(profiles, &unweighted);
        cx.warn(format!("the inputs have only `samples` in common, which counts the samples of {inputs} as equal although their periods differ"));
        cx.add_caveat(
            CaveatKind::Estimate,
            "samples are counted as equal although their periods differ",
        );
    }
    if defaults.len() > 1 {
        cx.summarize(format!(
            "kept unlike weights apart: {}",
            listed(defaults.iter().map(String::as_str))
        ));
    }
}

/// Makes the weight `to` of this column, and the default. A count of samples also stays as it is.
fn make_default(table: &mut Samples, mut column: usize, to: &WeightType, mut factor: f64) {
    // What the file itself says in that weight is more exact than what a count would give.
    if let Some(namesake) = table
        .weights
        .iter()
        .position(|weights| weights.kind.name == to.name)
        .filter(|&at| at != column)
    {
        let own = &table.weights[namesake].kind;
        match own.unit.factor_to(&to.unit).filter(|_| own.is_like(to)) {
            Some(own_factor) => (column, factor) = (namesake, own_factor),
            None => table.weights[namesake].kind.name += "-2",
        }
    }
    if table.weights[column].kind.unit == Unit::Samples && to.unit != Unit::Samples {
        table.weights.insert(column, table.weights[column].clone());
    }
    table.prefer_weights(column);
    convert(&mut table.weights[0], to, factor);
}

/// Each thread goes on saying whether its own time is CPU time or wall time.
fn convert(weights: &mut Weights, to: &WeightType, factor: f64) {
    // Dividing by a whole number is exact where multiplying by its inverse is not.
    let divisor =
        Some((1.0 / factor).round()).filter(|&divisor| divisor > 1.0 && 1.0 / divisor == factor);
    weights
        .values
        .iter_mut()
        .for_each(|value| *value = divisor.map_or(*value * factor, |divisor| *value / divisor));
    let quantity = match &weights.kind.quantity {
        Quantity::Unknown if to.unit != Unit::Samples => to.quantity.clone(),
        own => own.clone(),
    };
    weights.kind = to.clone().measuring(quantity);
}

/// That of the first table and as many others as can share one; at worst the first's alone.
fn common_weight(tables: &[Table]) -> Option<CommonWeight> {
    let mut offers = Vec::from_iter(
        tables.iter().map(|(_, table)| Vec::from_iter(table.weights.iter().map(|it| &it.kind))),
    );
    CommonWeight::find(&offers).or_else(|| {
        offers.iter_mut().skip(1).for_each(Vec::clear);
        CommonWeight::find(&offers)
    })
}

/// Brings the weights of one name to one unit, and renames those that are not like the first.
fn settle_names(profiles: &mut [Profile]) {
    let columns = tables_mut(profiles).flat_map(|table| table.weights.iter_mut().enumerate());
    let mut columns: Vec<(usize, &mut Weights)> = columns.collect();
    columns.sort_by_key(|(position, _)| *position > 0);
    let mut by_name: IndexMap<String, Vec<(usize, &mut Weights)>> = IndexMap::new();
    for column in columns {
        by_name.entry(column.1.kind.name.clone()).or_default().push(column);
    }
    let mut taken: FxHashSet<String> = by_name.keys().cloned().collect();
    for (name, mut rest) in by_name {
        let mut is_first = true;
        while !rest.is_empty() {
            let (lead_position, first) = rest.remove(0);
            let lead = first.kind.clone();
            // Beside a better weight, samples of one quantity may be counted whatever their periods.
            let fits = |(_, weights): &mut (usize, &mut Weights)| {
                CommonScale::of(&[&lead, &weights.kind]).is_some()
                    || lead_position > 0
                        && (weights.kind == lead || are_counts([&lead, &weights.kind]))
                        && weights.kind.quantity == lead.quantity
            };
            let mut alike = vec![first];
            alike.extend(rest.extract_if(.., fits).map(|(_, weights)| weights));
            use_one_unit(&mut alike);
            if !std::mem::take(&mut is_first) {
                let by_event = matches!(lead.quantity, Quantity::Event(_))
                    .then(|| format!("{}-{name}", lead.quantity));
                let mut names =
                    by_event.into_iter().chain((2..).map(|number| format!("{name}-{number}")));
                let new_name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
                alike.iter_mut().for_each(|weights| weights.kind.name.clone_from(&new_name));
            }
        }
    }
}

/// An earlier join may have made a plain count of samples whose periods differed.
fn are_counts(kinds: [&WeightType; 2]) -> bool {
    kinds.iter().all(|kind| kind.unit == Unit::Samples || kind.unit == Unit::count())
}

fn use_one_unit(namesakes: &mut [&mut Weights]) {
    let kinds: Vec<&WeightType> = namesakes.iter().map(|weights| &weights.kind).collect();
    match CommonScale::of(&kinds).filter(|scale| scale.kind.name == kinds[0].name) {
        Some(scale) => {
            for (weights, factor) in namesakes.iter_mut().zip(scale.factors) {
                convert(weights, &scale.kind, factor);
            }
        }
        // These stand for no one period any more.
        None => {
            for weights in namesakes.iter_mut().filter(|weights| weights.kind.unit == Unit::Samples)
            {
                (weights.kind.unit, weights.kind.period) = (Unit::count(), None);
            }
        }
    }
}

fn use_finest_cpu_unit(profiles: &mut [Profile]) {
    let units = tables_mut(profiles).filter_map(|table| Some(table.cpu.as_ref()?.unit.clone()));
    let times = units.filter_map(|unit| Some((unit.in_nanoseconds()?, unit)));
    let Some((_, finest)) = times.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    for cpu in tables_mut(profiles).filter_map(|table| table.cpu.as_mut()) {
        if let Some(factor) = cpu.unit.factor_to(&finest) {
            cpu.values.iter_mut().for_each(|value| *value *= factor);
            cpu.unit.clone_from(&finest);
        }
    }
}
