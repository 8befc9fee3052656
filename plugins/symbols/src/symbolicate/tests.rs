//! From pending frames to a rewritten profile, with answers given directly.

use profpipe_core::model::{Builder, Frame, Lib, LibId, Profile};
use profpipe_core::plugin::Context;

use super::pending::Pending;
use super::source::{Answer, Call};
use super::{rewrite, unresolved};
use crate::binaries::Library;

const ID: &str = "00112233445566778899AABBCCDDEEFF0";

fn lib(path: &str, breakpad_id: &str) -> Lib {
    let mut lib = Lib::at(path);
    lib.breakpad_id = breakpad_id.to_owned();
    lib
}

fn add_sample(builder: &mut Builder, frames: &[Frame], weight: f64) {
    let frames: Vec<_> = frames.iter().map(|&frame| builder.frame(frame)).collect();
    let (thread, stack) = (builder.thread(1, 1, "main"), builder.stack_of(frames));
    builder.sample(thread, stack, None, weight);
}

fn add_addresses(builder: &mut Builder, lib: LibId, addresses: &[u64], weight: f64) {
    let frames: Vec<_> =
        addresses.iter().map(|&address| builder.address_frame(address, Some(lib))).collect();
    add_sample(builder, &frames, weight);
}

/// One sample for each stack of addresses, all in one library.
fn recording(stacks: &[&[u64]]) -> Profile {
    let mut builder = Builder::new();
    let app = builder.lib(lib("/bin/app", ID));
    stacks.iter().for_each(|stack| add_addresses(&mut builder, app, stack, 1.0));
    builder.finish()
}

fn call(name: &str, file: &str, line: u32) -> Call {
    Call::new(Some(name.into()), Some(file.into()), Some(line))
}

fn named(name: &str, start: u32) -> Answer {
    Answer::symbol_only(name.into(), start, None)
}

fn resolve(profile: &mut Profile, answer: impl Fn(u32) -> Option<Answer>) -> usize {
    let mut pending = Pending::find(profile);
    for lookup in &mut pending.lookups {
        for (slot, address) in lookup.open().collect::<Vec<_>>() {
            answer(address).into_iter().for_each(|answer| lookup.offer(slot, answer));
        }
    }
    let resolved = rewrite::apply(profile, &pending, true);
    profile.validate().unwrap();
    resolved
}

/// Each sample's stack; a frame is its name, a `>` for each level of inlining, its file and line.
fn stacks(profile: &Profile) -> Vec<String> {
    let describe = |id| {
        let frame = profile.frames.get(id);
        let mut text = ">".repeat(frame.inline_depth as usize) + profile.frame_name(id);
        if let Some(source) = profile.funcs.get(frame.func).source {
            text += &format!(" {}", &profile.strings[profile.sources[source].file]);
        }
        text + &frame.line.map(|line| format!(":{line}")).unwrap_or_default()
    };
    let samples = profile.threads.iter().flat_map(|thread| &thread.tables[0].stacks);
    let stack = |stack: &Option<_>| {
        let mut frames: Vec<_> = profile.stacks.frames(stack.unwrap()).map(describe).collect();
        frames.reverse();
        frames.join("; ")
    };
    samples.map(stack).collect()
}

#[test]
fn a_symbol_is_one_function_and_keeps_only_the_lines_of_its_own_file() {
    let mut profile = recording(&[&[0x18], &[0x11], &[0x14], &[0x1c]]);
    let resolved = resolve(&mut profile, |address| {
        let outer = match address {
            0x11 => call("f", "", 0),
            0x1c => call("f", "table.inc", 900),
            _ => call("f", "f.c", address),
        };
        Some(Answer { outer, ..named("f", 0x10) })
    });
    assert_eq!(stacks(&profile), ["f f.c:24", "f f.c", "f f.c:20", "f f.c"]);
    assert_eq!((resolved, profile.funcs.len(), profile.symbols.len()), (4, 1, 1));
    assert!(!profile.strings.iter().any(|text| text.starts_with("0x")));
}

#[test]
fn inlined_calls_become_frames_once() {
    let mut profile = recording(&[&[0x10, 0x20], &[0x10]]);
    let answer = |address| {
        let inlines = vec![call("g", "g.h", 2), call("h", "h.h", 3)];
        (address == 0x10).then(|| Answer {
            outer: call("f", "f.c", 1),
            inlines,
            ..named("f", 0x10)
        })
    };
    assert_eq!([resolve(&mut profile, answer), resolve(&mut profile, answer)], [1, 0]);
    assert_eq!(
        stacks(&profile),
        ["f f.c:1; >g g.h:2; >>h h.h:3; 0x20", "f f.c:1; >g g.h:2; >>h h.h:3"]
    );
}

#[test]
fn a_provisional_name_gives_way_only_to_a_real_one() {
    let mut profile = recording(&[&[0x14]]);
    for (offered, kept) in
        [("fun_10", "fun_10"), ("fun_12", "fun_10"), ("real", "real"), ("other", "real")]
    {
        resolve(&mut profile, |_| Some(named(offered, 0x10)));
        assert_eq!(stacks(&profile), [kept]);
    }
}

#[test]
fn frames_that_arrive_named_are_not_spoiled() {
    let mut builder = Builder::new();
    let app = Some(builder.lib(lib("/bin/app", ID)));
    let frames = [("plain", 0x10, 0), ("outer", 0x20, 0), ("inner", 0x20, 1)].map(
        |(name, address, depth)| {
            let mut frame = builder.native_frame(name, app);
            (frame.address, frame.inline_depth) = (Some(address), depth);
            frame
        },
    );
    add_sample(&mut builder, &frames, 1.0);
    let mut profile = builder.finish();
    assert!(told(&profile, &Pending::find(&profile)).summary().is_empty());

    resolve(&mut profile, |address| match address {
        0x10 => Some(named("fun_10", 0x10)),
        _ => Some(Answer { inlines: vec![call("inner", "", 0)], ..named("outer", 0x20) }),
    });
    assert_eq!(stacks(&profile), ["plain; outer; >inner"]);
}

#[test]
fn one_build_is_looked_up_once_and_only_at_addresses_that_fit() {
    let mut builder = Builder::new();
    for (path, addresses) in [("/a/app", [0x20, 0x10]), ("/b/app", [0x10, 1 << 32])] {
        let app = builder.lib(lib(path, ID));
        add_addresses(&mut builder, app, &addresses, 1.0);
    }
    let mut profile = builder.finish();
    let [lookup] = &Pending::find(&profile).lookups[..] else { panic!("more than one lookup") };
    assert_eq!(lookup.open().collect::<Vec<_>>(), [(0, 0x10), (1, 0x20)]);

    resolve(&mut profile, |address| Some(named(&format!("at{address}"), address)));
    assert_eq!(stacks(&profile), ["at32; at16", "at16; 0x100000000"]);
}

/// The pair is the C library's, as samply recorded it.
#[test]
fn a_build_id_stands_in_for_a_missing_debug_id() {
    let identify = |breakpad_id: &str, code_id: &str| {
        let mut lib = lib("/lib/libc.so.6", breakpad_id);
        lib.code_id = Some(code_id.to_owned());
        Library::identify(&lib).map(|library| library.debug_id.breakpad().to_string())
    };
    let derived = identify("", "93ac61ec5a8eb1396f9fbd350e3169a558528a40");
    assert_eq!(derived.unwrap(), "EC61AC938E5A39B16F9FBD350E3169A50");
    assert_eq!(identify(&"0".repeat(33), ""), None);
    assert_eq!(identify("é", "aéééééééééééééééé"), None);
}

#[test]
fn the_warning_ranks_libraries_by_self_weight() {
    let mut builder = Builder::new();
    let (app, jit) = (builder.lib(lib("/bin/app", ID)), builder.lib(lib("jit", "")));
    add_addresses(&mut builder, app, &[0x10, 0x20], 1.0);
    add_addresses(&mut builder, app, &[0x10, 0x30], 4.0);
    add_addresses(&mut builder, jit, &[0x10], -3.0);
    let profile = builder.finish();
    let mut pending = Pending::find(&profile);
    pending.lookups[0].offer(2, named("known", 0x30));
    pending.lookups[0].note("it is gone");
    assert_eq!(
        told(&profile, &pending).warnings()[0],
        "no names for 3 addresses, with 50.0% of the self weight, in jit (37.5%: the recording has no \
         debug id for it), app (12.5%: it is gone); try harder"
    );
}

#[test]
fn nameless_addresses_are_a_warning_from_one_percent_on() {
    for (named_weight, is_warning) in [(99.0, true), (100.0, false)] {
        let mut builder = Builder::new();
        let lib = builder.lib(Lib::at("jit"));
        let (nameless, named) =
            (builder.address_frame(0x10, Some(lib)), builder.native_frame("f", None));
        add_sample(&mut builder, &[nameless], 1.0);
        add_sample(&mut builder, &[nameless, named], named_weight);
        let profile = builder.finish();
        let cx = told(&profile, &Pending::find(&profile));
        assert_eq!(
            (cx.warnings().len(), cx.summary().len()),
            if is_warning { (1, 0) } else { (0, 1) }
        );
    }
}

fn told(profile: &Profile, pending: &Pending) -> Context {
    let mut cx = Context::default();
    unresolved::Gaps::find(profile, pending, None).tell(profile, pending, "try harder", &mut cx);
    cx
}
