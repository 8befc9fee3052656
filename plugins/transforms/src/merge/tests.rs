use profpipe_core::model::{
    Builder, Counter, CounterKind, Marker, Payload, Phase, Start, Thread, ThreadId, Typed, Unit,
    WeightType, Weights,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const DATE: f64 = 1.7e12;

fn merge(profiles: Vec<Profile>, align: Align, offsets_ms: Vec<f64>) -> Profile {
    let merge = Merge { align, offsets_ms, rename: true, sum_untimed: false };
    let merged = merge.merge(profiles, &mut Context::default()).unwrap();
    merged.validate().unwrap();
    merged
}

fn finished(builder: Builder) -> Profile {
    let mut profile = builder.finish();
    profpipe_core::import::finish(&mut profile).unwrap();
    profile
}

/// Ids and names come from a few, so that they collide. Times are quarters, which add exactly.
fn any_profile() -> impl Strategy<Value = Profile> {
    let stack = vec(prop::sample::select(&["a", "b", "c"][..]), 0..4);
    let event = (stack, 0..4000, -2..5, any::<bool>());
    let thread = (1..3, 1..4_i64, prop::bool::weighted(0.8), vec(event, 0..6));
    let start = prop::option::weighted(0.8, 0..4000);
    (start, prop::sample::select(&[0.5, 1.0, 1.0, 1.0][..]), vec(thread, 0..4)).prop_map(
        |(start, interval, threads)| {
            let quarters = |number: i32| f64::from(number) / 4.0;
            let mut builder = Builder::new();
            builder.profile.meta.start =
                start.map_or(Start::Unknown, |n| Start::Date(DATE + quarters(n)));
            builder.profile.meta.interval = Some(interval);
            for (pid, tid, has_times, events) in threads {
                let mut thread = Thread::new(builder.process(pid), tid, "worker");
                let mut counter = Counter::new(
                    ThreadId::from_index(builder.profile.threads.len()),
                    "malloc",
                    CounterKind::Memory,
                    Unit::Bytes,
                );
                for (names, time, weight, is_marked) in events {
                    let (stack, time) =
                        (builder.named_stack(names.iter().copied()), quarters(time));
                    thread.tables[0].push(stack, has_times.then_some(time), &[f64::from(weight)]);
                    if is_marked {
                        thread.markers.push(marker(&mut builder, &names, time));
                        counter.times.push(time);
                        counter.changes.push(1.0);
                    }
                }
                builder.profile.threads.push(thread);
                builder.profile.counters.push(counter);
            }
            finished(builder)
        },
    )
}

fn marker(builder: &mut Builder, names: &[&str], time: f64) -> Marker {
    let text = builder.string(&names.concat());
    let typed = vec![
        ("/text".into(), Typed::String(text)),
        ("/stack".into(), Typed::Stack(builder.named_stack(names.iter().rev().copied()))),
        ("/time".into(), Typed::Time(time - 1.0)),
    ];
    let payload = Payload::new(json!({"text": 0, "stack": 0, "time": 0}), typed);
    let mut marker = Marker::new(text, Phase::Interval, Some(time), Some(time + 2.0));
    marker.payload = Some(builder.profile.payloads.push(payload));
    marker
}

/// For each thread: all but its times, with weights in milliseconds.
fn contents(profile: &Profile) -> Vec<Vec<String>> {
    let names = |stack: Option<_>| stack.map(|stack| profile.stack_names(stack));
    let of_thread = |thread: &Thread| {
        let Weights { kind, values, .. } = &thread.tables[0].weights[0];
        let ms = if kind.unit == Unit::Milliseconds { 1.0 } else { profile.meta.interval.unwrap() };
        let samples = (thread.tables[0].stacks.iter().zip(values))
            .map(|(&stack, weight)| format!("{:?} {}", names(stack), weight * ms));
        let markers = thread.markers.iter().map(|marker| {
            let payload = profile.payloads[marker.payload.unwrap()].to_json(|typed| match typed {
                Typed::String(text) => json!(profile.strings[text]),
                Typed::Stack(stack) => json!(names(stack)),
                _ => json!(null),
            });
            format!("{} {payload}", &profile.strings[marker.name])
        });
        samples.chain(markers).collect()
    };
    profile.threads.iter().map(of_thread).collect()
}

/// Every time in a profile, thread by thread.
fn times(profile: &Profile) -> Vec<f64> {
    let mut times = Vec::new();
    for id in profile.threads.ids() {
        times.extend(profile.threads[id].tables[0].times.iter().flatten());
        for marker in profile.threads[id].markers.iter() {
            times.extend(marker.start().into_iter().chain(marker.end()));
            let Typed::Time(time) = profile.payloads[marker.payload.unwrap()].typed()[2].1 else {
                panic!("the payload has lost its time");
            };
            times.push(time);
        }
        times.extend(profile.counters.iter().filter(|c| c.thread == id).flat_map(|c| &c.times));
    }
    times
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_thread_keeps_its_stacks_weights_and_markers(profiles in vec(any_profile(), 1..5)) {
        let expected: Vec<_> = profiles.iter().flat_map(contents).collect();
        let merged = merge(profiles, Align::StartTime, Vec::new());
        prop_assert_eq!(contents(&merged), expected);
        prop_assert!(merged.choose_weight(None, &mut Context::default()).is_ok());
    }

    /// Each event of a dated input keeps its date; other inputs begin with the first.
    #[test]
    fn the_time_between_events_is_kept(
        inputs in vec((any_profile(), -100..100), 1..5),
        together in any::<bool>(),
    ) {
        let (profiles, offsets): (Vec<Profile>, Vec<f64>) =
            inputs.into_iter().map(|(profile, offset)| (profile, f64::from(offset))).unzip();
        let dates = profiles.iter().map(|profile| profile.meta.start.ms()).filter(|&ms| ms > 0.0);
        let earliest = dates.reduce(f64::min).unwrap_or(0.0);
        let is_placed = |profile: &&Profile| !together && profile.meta.start != Start::Unknown;
        let placed = profiles.iter().filter(is_placed).map(|p| p.meta.start.ms() + p.extent().0);
        let of_all = profiles.iter().map(|profile| earliest + profile.extent().0);
        let first = placed.reduce(f64::min).or(of_all.reduce(f64::min)).unwrap();
        let mut expected = Vec::new();
        for (profile, offset) in profiles.iter().zip(&offsets) {
            let start =
                if is_placed(&profile) { profile.meta.start.ms() } else { first - profile.extent().0 };
            expected.extend(times(profile).iter().map(|time| start + offset + time));
        }
        let merged = merge(profiles, if together { Align::Zero } else { Align::StartTime }, offsets);
        prop_assert_eq!(merged.meta.start.ms(), earliest);
        let dates: Vec<f64> = times(&merged).iter().map(|time| earliest + time).collect();
        prop_assert_eq!(dates, expected);
    }

    #[test]
    fn no_two_inputs_share_an_id_or_a_thread_name(profiles in vec(any_profile(), 2..5)) {
        let inputs = profiles.iter().enumerate();
        let owners: Vec<usize> = inputs.flat_map(|(at, p)| p.threads.ids().map(move |_| at)).collect();
        let merged = merge(profiles, Align::Zero, Vec::new());
        let threads = || merged.threads.iter().zip(&owners);
        for ((a, a_owner), (b, b_owner)) in threads().flat_map(|a| threads().map(move |b| (a, b))) {
            if a_owner != b_owner {
                prop_assert_ne!(&a.name, &b.name);
                prop_assert_ne!(a.tid.to_string(), b.tid.to_string());
                prop_assert_ne!(&merged.processes[a.process].pid, &merged.processes[b.process].pid);
            }
        }
    }

    #[test]
    fn merging_one_profile_changes_nothing_but_names(profile in any_profile()) {
        let mut merged = merge(vec![profile.clone()], Align::StartTime, Vec::new());
        merged.processes.iter_mut().for_each(|process| process.name = None);
        for thread in merged.threads.iter_mut() {
            thread.name = thread.original_name.take().unwrap();
        }
        prop_assert_eq!(format!("{merged:?}"), format!("{profile:?}"));
    }
}

/// One sample with these weights, every 2 ms.
fn weighted(weights: &[(&str, &str, f64)]) -> Profile {
    let mut builder = Builder::new();
    let thread = builder.thread(1, 1, "main");
    builder.sample(thread, None, None, 0.0);
    let column = |&(name, unit, value): &(&str, &str, f64)| {
        Weights::new(WeightType::new(name, Unit::named(unit)), vec![value])
    };
    builder.profile.threads[thread].tables[0].weights = weights.iter().map(column).collect();
    builder.profile.meta.interval = Some(2.0);
    finished(builder)
}

#[test]
fn weights_can_be_summed_after_a_merge() {
    let (alloc, inuse) = (("alloc", "bytes", 1.0), ("inuse", "bytes", 2.0));
    let samples = ("samples", "samples", 3.0);
    for (first, second, expected, warnings) in [
        (&[("cpu", "ms", 1.0)][..], &[("cpu", "ns", 5.0)][..], "cpu in nanoseconds: 1000005", 0),
        (&[("cpu", "us", 500.0)], &[("wall", "s", 1.0)], "time in milliseconds: 1000.5", 0),
        (&[samples], &[("cpu", "ns", 1e6), samples], "time in milliseconds: 7", 0),
        (&[samples], &[("hits", "samples", 1.0)], "samples in samples: 4", 0),
        (&[samples], &[("cycles", "count", 9.0), samples], "samples in samples: 6", 0),
        (&[("delay", "s", 1.0)], &[("off_cpu", "ms", 5.0)], "delay in milliseconds: 1005", 0),
        (&[alloc, inuse], &[inuse, alloc], "alloc in bytes: 2", 0),
    ] {
        let merge = Merge {
            align: Align::StartTime,
            offsets_ms: Vec::new(),
            rename: true,
            sum_untimed: false,
        };
        let mut cx = Context::default();
        let merged = merge.merge(vec![weighted(first), weighted(second)], &mut cx).unwrap();
        let choice = merged.choose_weight(None, &mut cx).unwrap();
        let total: f64 =
            merged.threads.iter().flat_map(|thread| choice.of(thread).unwrap().1).sum();
        assert_eq!(format!("{} in {}: {total}", choice.kind.name, choice.kind.unit), expected);
        assert_eq!(cx.warnings().len(), warnings, "{expected}");
    }
}
