use serde_json::json;

use super::*;
use crate::plugin::Context;

/// One thread for each text of `a;b` stacks, and a marker that holds a string, a stack and a time.
fn profile_of(threads: &[&str]) -> Profile {
    let mut builder = Builder::new();
    for (tid, stacks) in threads.iter().enumerate() {
        let thread = builder.thread(1, tid as i64, &format!("t{tid}"));
        for (time, names) in stacks.split(' ').enumerate() {
            let stack = builder.named_stack(names.split(';'));
            builder.sample(thread, stack, Some(time as f64), 1.0);
        }
        let typed = vec![
            ("/text".into(), Typed::String(builder.string(&format!("text of {stacks}")))),
            (
                "/cause/stack".into(),
                Typed::Stack(builder.profile.threads[thread].tables[0].stacks[0]),
            ),
            ("/cause/time".into(), Typed::Time(5.0)),
        ];
        let payload = Payload::new(json!({"text": 0, "cause": {"stack": 0, "time": 0}}), typed);
        let mut marker = Marker::new(builder.string("mark"), Phase::Instant, Some(2.0), Some(0.0));
        marker.payload = Some(builder.profile.payloads.push(payload));
        builder.profile.threads[thread].markers.push(marker);
        builder.profile.counters.push(Counter::new(
            thread,
            "malloc",
            CounterKind::Memory,
            Unit::Bytes,
        ));
    }
    builder.finish()
}

fn names(profile: &Profile, stack: Option<StackId>) -> String {
    stack.map_or("-".into(), |stack| profile.stack_names(stack).join(";"))
}

fn stacks(profile: &Profile) -> Vec<String> {
    profile.validate().unwrap();
    let of_thread = |thread: &Thread| {
        let stacks: Vec<_> = thread.tables[0].stacks.iter().map(|&s| names(profile, s)).collect();
        stacks.join(" ")
    };
    profile.threads.iter().map(of_thread).collect()
}

fn payload(profile: &Profile, thread: usize) -> serde_json::Value {
    let marker = profile.threads[ThreadId::from_index(thread)].markers.iter().next().unwrap();
    profile.payloads[marker.payload.unwrap()].to_json(|typed| match typed {
        Typed::String(text) => json!(&profile.strings[text]),
        Typed::Stack(stack) => json!(names(profile, stack)),
        Typed::Time(time) => json!(time),
    })
}

#[test]
fn the_builder_shares_rows() {
    let profile = profile_of(&["a;b a;c a;b", "a;b"]);
    assert_eq!((profile.funcs.len(), profile.frames.len(), profile.stacks.len()), (3, 3, 3));
}

#[test]
fn compaction_drops_what_a_removed_thread_alone_used() {
    let mut profile = profile_of(&["secret;b", "a;b a"]);
    profile.meta.visible_threads = profile.threads.ids().collect();
    profile.meta.default_thread = profile.threads.ids().next();
    profile.remove_threads(|id| (id.index() == 1).then_some(id));
    profile.compact();
    assert_eq!(stacks(&profile), ["a;b a"]);
    assert!(!profile.strings.iter().any(|text| text.contains("secret")));
    assert_eq!(
        payload(&profile, 0),
        json!({"text": "text of a;b a", "cause": {"stack": "a;b", "time": 5.0}})
    );
    assert_eq!(profile.counters.len(), 1);
    assert_eq!(profile.meta.visible_threads, [ThreadId::from_index(0)]);
    assert_eq!(profile.meta.default_thread, None);
}

#[test]
fn frames_are_replaced_by_several_or_by_none() {
    let mut profile = profile_of(&["a;b;c b a"]);
    let [a, _, c] = [0, 1, 2].map(FrameId::from_index);
    let replacements = [vec![a, c], vec![], vec![c]];
    profile.replace_frames(|frame| &replacements[frame.index()]);
    profile.compact();
    assert_eq!(stacks(&profile), ["a;c;c - a;c"]);
    assert_eq!(payload(&profile, 0)["cause"]["stack"], "a;c;c");
    assert_eq!(profile.funcs.len(), 2);
}

#[test]
fn compacting_code_drops_the_functions_that_no_frame_is_in() {
    let mut profile = profile_of(&["a;b;c b a"]);
    let [a, _, c] = [0, 1, 2].map(FrameId::from_index);
    profile.frames.set(a, profile.frames.get(c));
    profile.compact_code();
    assert_eq!(stacks(&profile), ["c;b;c b c"]);
    assert_eq!(payload(&profile, 0)["cause"]["stack"], "c;b;c");
    assert_eq!(profile.funcs.len(), 2);
}

#[test]
fn an_absorbed_profile_keeps_its_stacks_payloads_and_counters() {
    let mut builder = Builder::resume(profile_of(&["a;b"]));
    builder.absorb(profile_of(&["c;a c"]));
    let profile = builder.finish();
    assert_eq!(stacks(&profile), ["a;b", "c;a c"]);
    assert_eq!(
        payload(&profile, 1),
        json!({"text": "text of c;a c", "cause": {"stack": "c;a", "time": 5.0}})
    );
    assert_eq!(profile.funcs.len(), 3);
    assert_eq!(profile.counters[1].thread.index(), 1);
}

#[test]
fn clocks_move_together_but_for_a_time_that_the_phase_ignores() {
    let mut profile = profile_of(&["a a"]);
    profile.counters[0].times = vec![1.0];
    profile.shift_clocks(10.0);
    let thread = profile.threads.iter().next().unwrap();
    assert_eq!(thread.tables[0].times, Some(vec![10.0, 11.0]));
    assert_eq!(thread.markers.iter().next().unwrap().given_times(), (12.0, 0.0));
    assert_eq!(payload(&profile, 0)["cause"]["time"], 15.0);
    assert_eq!(profile.counters[0].times, [11.0]);
}

#[test]
fn validation_names_each_kind_of_damage() {
    let complaint = |damage: fn(&mut Profile)| {
        let mut profile = profile_of(&["a;b"]);
        damage(&mut profile);
        profile.validate().unwrap_err().to_string()
    };
    fn samples(profile: &mut Profile) -> &mut Samples {
        &mut profile.threads[ThreadId::from_index(0)].tables[0]
    }
    assert_eq!(
        complaint(|p| samples(p).stacks[0] = Some(StackId::from_index(2))),
        "index 2 is out of range: the Stack table has 2 rows"
    );
    assert_eq!(
        complaint(|p| p.stacks.parent[0] = Some(StackId::from_index(1))),
        "stack 0 does not follow its parent"
    );
    assert_eq!(
        complaint(|p| samples(p).weights[0].values[0] = f64::NAN),
        "thread \"t0\": the weight of sample 0 is not a finite number"
    );
    assert_eq!(
        complaint(|p| samples(p).push(None, None, &[1.0])),
        "thread \"t0\": the time column has 1 entries for 2 rows"
    );
}

#[test]
fn threads_of_different_weights_are_not_summed() {
    let mut profile = profile_of(&["a", "b b"]);
    profile.threads[ThreadId::from_index(0)].tables[0].weights[0].kind =
        WeightType::new("heap", Unit::Bytes);
    let mut cx = Context::default();
    assert_eq!(profile.choose_weight(None, &mut cx).unwrap().kind.unit, Unit::Bytes);
    assert_eq!(cx.summary(), ["weight heap (left out: samples)"]);
    assert_eq!(
        cx.warnings(),
        ["left out 2 samples without the weight `heap`; --weight chooses another: samples"]
    );
}

#[test]
fn labels_follow_their_rows_through_selecting_compacting_and_absorbing() {
    let mut builder = Builder::resume(profile_of(&["a b c"]));
    for (row, value) in [(0, "secret"), (1, "kept")] {
        let label = Label::new(builder.string("key"), LabelValue::Text(builder.string(value)));
        let labels = builder.labels([label]);
        builder.profile.threads[ThreadId::from_index(0)].tables[0].set_labels(row, labels);
    }
    let mut profile = builder.finish();
    profile.threads[ThreadId::from_index(0)].tables[0].select(&[2, 1]);
    profile.compact();
    assert_eq!(profile.strings.find("secret"), None);

    let mut builder = Builder::resume(profile_of(&["x;y"]));
    builder.absorb(profile);
    let profile = builder.finish();
    let samples = &profile.threads[ThreadId::from_index(1)].tables[0];
    let value =
        |row| profile.labels(samples.labels(row)).first().map(|l| l.value.text(&profile.strings));
    assert_eq!([value(0), value(1)], [None, Some("kept".into())]);
}

#[test]
fn what_an_importer_says_by_names_and_metadata_becomes_fields() {
    let mut profile = profile_of(&["main;0x1f main;(idle)"]);
    profile.meta.interval = Some(2.0);
    crate::import::finish(&mut profile).unwrap();
    let kind = profile.find_weight(None).unwrap().kind;
    assert_eq!(kind.milliseconds_each(), Some(2.0));
    let [address, idle] = [1, 2].map(FrameId::from_index);
    assert!(profile.categories[profile.frames.get(idle).category.unwrap()].idle);
    assert!(profile.lacks_name(address));

    let mut func = profile.funcs.get(profile.func_of(address));
    func.name = profile.strings.intern("named");
    profile.funcs.set(profile.func_of(address), func);
    crate::import::note_new_names(&mut profile);
    assert!(!profile.lacks_name(address));
}
