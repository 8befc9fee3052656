//! How often the gate is right, on seeded runs of a made-up program.

use profpipe::model::{Builder, Profile, Quantity, Side};
use profpipe::plugin::{Context, Kind};
use profpipe_core::pipeline::{Origin, Pipeline, Stage};
use serde_json::Value;

use crate::support::built_in_setup;

const COMPARISONS: usize = 500;
const RUNS: usize = 5;
const SAMPLES: f64 = 1000.0;
const FUNCTIONS: usize = 40;
const NOISE: f64 = 0.03;
/// A run waits for as long as it computes, at a sample a millisecond.
const WAITING_MS: f64 = 1000.0;

/// `f0` has 10%, and the others have ever less of the rest.
fn shares() -> Vec<f64> {
    let rest: Vec<f64> = (1..FUNCTIONS).map(|rank| 1.0 / (rank + 3) as f64).collect();
    std::iter::once(0.1).chain(rest.iter().map(|it| it * 0.9 / rest.iter().sum::<f64>())).collect()
}

fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// The work and the waiting are each faster or slower by the noise, and each function's count is
/// Poisson's.
fn run(random: &mut fastrand::Rng, shares: &[f64], waiting_ms: f64, side: Side) -> Profile {
    let work_ms = SAMPLES * (1.0 + NOISE * normal(random));
    let waiting_ms = waiting_ms * (1.0 + NOISE * normal(random));
    let mut builder = Builder::new();
    let thread = builder.thread(1, 1, "main");
    for (function, share) in shares.iter().enumerate() {
        let (mut left, mut count) = (share * work_ms, -1.0);
        while left > 0.0 {
            (left, count) = (left + (1.0 - random.f64()).ln(), count + 1.0);
        }
        let stack =
            builder.named_stack(["main", &format!("g{}", function % 5), &format!("f{function}")]);
        builder.sample(thread, stack, None, count);
    }
    let mut profile = builder.finish();
    profile.threads[thread].tables[0].weights[0].kind.quantity = Quantity::CpuTime;
    profile.meta.outcome.elapsed_ms = Some(work_ms * shares.iter().sum::<f64>() + waiting_ms);
    profile.meta.provenance.side = Some(side);
    profile
}

/// For each comparison: whether it tripped, and the functions that it names as changed.
fn compare(
    seed: u64,
    limit: &str,
    added_waiting_ms: f64,
    change: impl Fn(usize) -> f64,
) -> Vec<(bool, Vec<String>)> {
    let setup = built_in_setup();
    let mut pipeline =
        Pipeline { outputs: vec![Stage::new(Some("diff"), None)], ..Pipeline::default() };
    // No name here is in the list of boilerplate but one, and it is long.
    for (key, value) in [("fail_slower", limit), ("style", "json"), ("boilerplate", "main")] {
        setup.set(&mut pipeline, "diff", key, value, &Origin::default()).unwrap();
    }
    let diff = setup
        .exporter(setup.registry.find(Kind::Exporter, "diff").unwrap(), &pipeline.outputs[0])
        .unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    let sides =
        [shares(), shares().iter().enumerate().map(|(at, share)| share * change(at)).collect()];
    let waiting = [WAITING_MS, WAITING_MS + added_waiting_ms];
    let comparison = |_| {
        let runs = (0..2 * RUNS)
            .map(|at| run(&mut random, &sides[at % 2], waiting[at % 2], Side::BOTH[at % 2]));
        let (mut out, mut cx) = (Vec::new(), Context::default());
        diff.export(&runs.collect::<Vec<_>>(), &mut out, &mut cx).unwrap();
        let report: Value = serde_json::from_slice(&out).unwrap();
        let rows =
            ["self", "total", "new", "gone"].map(|key| report["changes"][key].as_array().unwrap());
        let changed = rows.into_iter().flatten().filter(|row| row["within_noise"] == false);
        (
            !cx.tripped_gates().is_empty(),
            changed.map(|row| row["name"].as_str().unwrap().into()).collect(),
        )
    };
    (0..COMPARISONS).map(comparison).collect()
}

fn percent<T>(outcomes: &[T], holds: impl Fn(&T) -> bool) -> f64 {
    let percent =
        outcomes.iter().filter(|it| holds(it)).count() as f64 * 100.0 / outcomes.len() as f64;
    println!("{percent}%");
    percent
}

#[test]
fn one_build_seldom_differs_from_itself() {
    let outcomes = compare(1, "5", 0.0, |_| 1.0);
    assert!(percent(&outcomes, |(tripped, _)| *tripped) <= 4.0);
    assert!(percent(&outcomes, |(_, changed)| !changed.is_empty()) <= 10.0);
}

#[test]
fn a_uniform_slowdown_trips() {
    assert!(percent(&compare(2, "5", 0.0, |_| 1.2), |(tripped, _)| *tripped) >= 95.0);
}

/// With a limit of 0, only the test of noise stands between two verdicts and a false alarm.
#[test]
fn one_build_seldom_trips_even_the_tightest_gate() {
    assert!(percent(&compare(4, "0", 0.0, |_| 1.0), |(tripped, _)| *tripped) <= 4.0);
}

#[test]
fn a_slowdown_by_waiting_trips() {
    let outcomes = compare(5, "5", 0.2 * (SAMPLES + WAITING_MS), |_| 1.0);
    assert!(percent(&outcomes, |(tripped, _)| *tripped) >= 95.0);
}

#[test]
fn a_function_that_doubles_is_named_first() {
    let outcomes = compare(3, "5", 0.0, |function| if function == 0 { 2.0 } else { 1.0 });
    assert!(
        percent(&outcomes, |(_, changed)| changed.first().is_some_and(|name| name == "f0")) >= 95.0
    );
}
