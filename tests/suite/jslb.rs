//! JsonSlabs, the binary container of the processed format.

use serde_json::{Value, json};

use crate::fixtures::fixtures_with_stacks;
use crate::processed::in_every_version;
use crate::support::loader::Loader;
use crate::support::*;

const FIXTURE: &str = "jslb/browser-v75.jslb";

const U8: u32 = 1;
const I32: u32 = 4;
const F64: u32 = 7;
const JSON: u32 = 10;

/// A type and its bytes.
type Slab = (u32, Vec<u8>);

fn text(json: impl ToString) -> Slab {
    (JSON, json.to_string().into())
}

fn integers(numbers: &[i32]) -> Slab {
    (I32, numbers.iter().flat_map(|number| number.to_le_bytes()).collect())
}

fn floats(numbers: &[f64]) -> Slab {
    (F64, numbers.iter().flat_map(|number| number.to_le_bytes()).collect())
}

/// A file whose root is the first slab.
fn pack(slabs: &[Slab]) -> Vec<u8> {
    let mut words = vec![1, slabs.len() as u32, 0];
    let mut offset = 20 + 12 * slabs.len() as u32;
    for (kind, bytes) in slabs {
        words.extend([*kind, offset, bytes.len() as u32]);
        offset += bytes.len() as u32;
    }
    let table = words.into_iter().flat_map(u32::to_le_bytes);
    let content = slabs.iter().flat_map(|(_, bytes)| bytes.clone());
    b"\xdc\xdfJSLB\x01\x00".iter().copied().chain(table).chain(content).collect()
}

/// The file's document, with `"slab of TYPE"` in place of each typed column.
fn outline(file: &[u8]) -> Value {
    fn resolve(value: &mut Value, file: &[u8]) {
        let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
        if let Some(slab) = value["$s"].as_u64() {
            let [kind, offset, length] = [20, 24, 28].map(|at| word(at + 12 * slab as usize));
            *value = match kind as u32 {
                JSON => serde_json::from_slice(&file[offset..][..length]).unwrap(),
                _ => format!("slab of {kind}").into(),
            };
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| resolve(item, file)),
            Value::Object(members) => members.values_mut().for_each(|item| resolve(item, file)),
            _ => {}
        }
    }
    let mut root = json!({"$s": file[16]});
    resolve(&mut root, file);
    root
}

fn browser_v70() -> Value {
    in_every_version().swap_remove(70 - 41)
}

/// That profile with a reference to slab 1 at `pointer`, followed by these slabs.
fn with_slabs(pointer: &str, slabs: &[Slab]) -> Vec<u8> {
    let mut profile = browser_v70();
    *profile.pointer_mut(pointer).unwrap() = json!({"$s": 1});
    pack(&[&[text(profile)], slabs].concat())
}

#[track_caller]
fn assert_refused(file: Vec<u8>, message: &str) {
    Sandbox::new().write("bad", file).refuses(&["bad"], 1, &["error: bad: ", message]);
}

/// A slab has 0 where JSON has null for a time that a marker's phase does not use.
fn without_unused_times(mut profile: Value) -> Value {
    for thread in profile["threads"].as_array_mut().unwrap() {
        let markers = &mut thread["markers"];
        for (row, phase) in markers["phase"].as_array().unwrap().clone().iter().enumerate() {
            match phase.as_u64().unwrap() {
                0 | 2 => markers["endTime"][row] = Value::Null,
                3 => markers["startTime"][row] = Value::Null,
                _ => {}
            }
        }
    }
    profile
}

fn converted(sandbox: &Sandbox, args: &[&str]) -> Value {
    without_unused_times(sandbox.run(&[&["convert", PLAIN], args].concat()).ok().json())
}

#[test]
fn a_profile_is_the_same_in_either_container() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.json", in_every_version()[75 - 41].to_string());
    let expected = converted(&sandbox, &["plain.json"]);
    assert_eq!(converted(&sandbox, &[&fixture(FIXTURE)]), expected);
    assert_eq!(converted(&sandbox, &[&fixture(FIXTURE), "--from", "processed"]), expected);
}

#[test]
fn every_fixture_comes_back_from_our_slabs_as_from_our_json() {
    let sandbox = Sandbox::new();
    for (_, file) in fixtures_with_stacks() {
        let [slabs, json] = ["out.jslb.gz", "out.json"].map(|out| {
            sandbox.run(&["convert", &file, PLAIN, "-o", out]).ok();
            converted(&sandbox, &[out])
        });
        assert!(read(sandbox.path("out.jslb.gz")).starts_with(b"\xdc\xdfJSLB"));
        assert_eq!(slabs, json, "{file}");
    }
}

fn written_from(profile: &Value) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("in.json", profile.to_string());
    sandbox.run(&["convert", "in.json", PLAIN, "-o", "out.jslb"]).ok();
    assert_eq!(converted(&sandbox, &["out.jslb"]), converted(&sandbox, &["in.json"]));
    outline(&read(sandbox.path("out.jslb")))
}

#[test]
fn only_the_columns_that_version_70_allows_are_typed() {
    let written = written_from(&browser_v70());
    let typed = [
        ("/shared/stackTable/frame", I32),
        ("/shared/stackTable/prefixOffset", I32),
        ("/shared/frameTable/func", I32),
        ("/shared/frameTable/lib", I32),
        ("/shared/frameTable/address", I32),
        ("/shared/frameTable/inlineDepth", U8),
        ("/counters/0/samples/time", F64),
        ("/threads/0/nativeAllocations/time", F64),
    ];
    let times = ["samples/time", "markers/startTime", "markers/endTime"];
    let times = times.iter().flat_map(|time| [0, 1].map(|n| (format!("/threads/{n}/{time}"), F64)));
    let typed: Vec<_> =
        typed.map(|(at, kind)| (at.to_owned(), kind)).into_iter().chain(times).collect();
    for (pointer, kind) in &typed {
        assert_eq!(written.pointer(pointer), Some(&json!(format!("slab of {kind}"))), "{pointer}");
    }
    assert_eq!(written.to_string().matches("slab of").count(), typed.len());
}

#[test]
fn a_column_that_its_type_cannot_hold_stays_json() {
    for (pointer, value) in [
        ("/shared/frameTable/address/0", json!(1_u64 << 31)),
        ("/shared/frameTable/inlineDepth/0", json!(256)),
        ("/threads/0/markers/startTime/0", Value::Null),
    ] {
        let mut profile = browser_v70();
        *profile.pointer_mut(pointer).unwrap() = value.clone();
        assert_eq!(written_from(&profile).pointer(pointer), Some(&value));
    }
}

#[test]
fn data_that_looks_like_a_reference_is_not_written() {
    let mut profile = browser_v70();
    profile["custom"] = json!({"$s": 1});
    let sandbox = Sandbox::new();
    sandbox.write("in.json", profile.to_string());
    sandbox.refuses(&["in.json", PLAIN, "--to", "jslb"], 1, &["`$s`, which JsonSlabs reserves"]);
}

#[test]
fn a_markers_phase_decides_which_of_its_times_count() {
    let with_ends = |ends: &[f64]| {
        let mut profile = browser_v70();
        profile["threads"][0]["markers"] =
            json!({"name": [0, 0], "phase": [0, 1], "startTime": [1, 2], "endTime": {"$s": 1}});
        pack(&[text(profile), floats(ends)])
    };
    for unused in [0.0, 99.0, f64::NAN, f64::INFINITY] {
        let profile = converted(Sandbox::new().write("in", with_ends(&[unused, 3.0])), &["in"]);
        let markers = &profile["threads"][0]["markers"];
        assert_eq!((&markers["phase"], &markers["endTime"]), (&json!([0, 1]), &json!([null, 3])));
    }
    let message = "threads[0]: markers.endTime[1]: is not a finite number";
    assert_refused(with_ends(&[0.0, f64::NAN]), message);
}

#[test]
fn bad_references_are_named_with_their_place() {
    let reference = |slab: Value| text(json!({"$s": slab}));
    let chain: Vec<Slab> = (2..100_000).map(|slab| reference(slab.into())).collect();
    let twice = [text(r#"{"frame": {"$s":2}, "prefix": {"$s":2}}"#), integers(&[0])];
    let doubling: Vec<Slab> =
        (2..30).map(|slab| text(json!([{"$s": slab}, {"$s": slab}]))).chain([text(0)]).collect();
    // The first is read as it streams, and the second is parsed whole.
    for (pointer, place) in [("/threads", "in threads"), ("/meta/product", "in meta")] {
        for (slabs, cause) in [
            (&[reference(0.into())][..], "slab 0 contains itself"),
            (&[reference(2.into()), reference(1.into())], "slab 1 contains itself"),
            (&[], "slab 1 is out of range: the file has 1 slabs"),
            (&[reference((-1).into())], "\"-1\" is not the number of a slab"),
            (&chain, "slab 32 is nested more than 32 slabs deep"),
            (&[text("[], []")], "slab 1 is not one whole JSON value"),
            (&[text("[[]")], "slab 1 is not one whole JSON value"),
            (&[text("")], "slab 1 is not one whole JSON value"),
        ] {
            assert_refused(with_slabs(pointer, slabs), &format!("{place}: {cause}"));
        }
    }
    assert_refused(
        with_slabs("/shared/stackTable", &twice),
        "slab 1, in shared.stackTable.prefix: slab 2 is referred to twice",
    );
    assert_refused(with_slabs("/meta/product", &doubling), "slab 29 is referred to twice");
}

#[test]
fn bad_numbers_are_named_with_their_place() {
    let (frame, stack) = ("/shared/stackTable/frame", "/threads/0/samples/stack");
    for (pointer, slab, message) in [
        (
            frame,
            integers(&[0, -2]),
            "slab 1, in shared.stackTable.frame[1]: -2 is not a valid index",
        ),
        (frame, floats(&[0.0, f64::NAN]), "frame[1]: NaN is not a valid index"),
        (frame, integers(&[0]), "stackTable.frame: has 1 entries, but the table's length is"),
        (stack, floats(&[f64::NAN]), "in threads[0].samples.stack[0]: NaN is not a finite number"),
        (stack, integers(&[0, 0, 0, 99]), "samples.stack[3]: index 99 is out of range"),
        ("/meta/product", floats(&[f64::INFINITY]), "in meta: slab 1: row 0: inf is not a finite"),
        ("/shared/stringArray", integers(&[1]), "in shared.stringArray: expected a list in JSON"),
        ("/shared/funcTable", integers(&[1]), "slab 1, in shared.funcTable: expected an object"),
    ] {
        assert_refused(with_slabs(pointer, &[slab]), message);
    }
}

#[test]
fn no_length_in_the_table_of_slabs_is_trusted() {
    let intact = with_slabs("/threads/0/samples/stack", &[integers(&[0; 4])]);
    let huge = u32::MAX - 3;
    for (at, word, message) in [
        (8, 2, "the table of slabs: unsupported version 2"),
        (12, huge, "the table of slabs: the file is cut short"),
        (16, 2, "root slab index 2 out of range"),
        (16, 1, "the root slab holds i32 numbers, not JSON"),
        (28, huge, "slab 0: the file is cut short"),
        (32, 11, "slab 1 has unknown type"),
        (36, huge, "slab 1: the file is cut short: it ends before this slab starts"),
        (36, 48, "slab 1: it overlaps another slab"),
        (40, huge, "slab 1: the file is cut short: it ends after 16 of these 4294967292 bytes"),
        (40, 15, "slab 1 byte length 15 not a multiple of element size 4"),
    ] {
        let mut file = intact.clone();
        file[at..at + 4].copy_from_slice(&word.to_le_bytes());
        assert_refused(file, message);
    }
    assert_refused(intact[..8].into(), "the table of slabs: the file is cut short");
    let zipped = gzip(&intact);
    assert_refused(zipped[..zipped.len() - 4].into(), "the gzip data is cut short");
}

/// samply puts `syms.json` in place of the last ending, whatever that is.
#[test]
fn the_sidecar_is_found_beside_it() {
    let raw = fixture("processed/samply-raw.json");
    for profile in ["p.jslb.gz", "p.jslb"] {
        for sidecar in ["p.jslb.syms.json", "p.syms.json"] {
            let sandbox = Sandbox::new();
            sandbox.run(&["convert", &raw, PLAIN, "-o", profile]).ok();
            sandbox.write(sidecar, read(fixture("processed/samply-raw.syms.json")));
            assert_eq!(sandbox.folded(&[profile]), sandbox.folded(&[&raw]));
            assert_ne!(sandbox.folded(&[profile]), sandbox.folded(&[profile, PLAIN]));
        }
    }
}

fn assert_the_loader_finds_our_json_in_our_slabs(file: &str) {
    let sandbox = Sandbox::new();
    let [slabs, json] = ["out.jslb.gz", "out.json.gz"].map(|out| {
        sandbox.run(&["convert", file, PLAIN, "-o", out]).ok();
        Loader::open(sandbox.path(out))
    });
    slabs.assert_same_as(&json, file);
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_real_loader_finds_the_same_in_either_container() {
    assert_the_loader_finds_our_json_in_our_slabs(&fixture("processed/browser-v41.json"));
    assert_the_loader_finds_our_json_in_our_slabs(&fixture("processed/source-maps-v70.json"));
    crate::processed::assert_the_loader_finds_no_change(&fixture(FIXTURE));
}

mod corpus {
    use super::*;
    use crate::processed::corpus::profiles_in;

    const RUSTUP: &str = "jslb/rustup-v68.jslb.gz";

    #[test]
    #[ignore = "needs the corpus"]
    fn a_recording_of_samply_gives_its_totals() {
        let profile = converted(&Sandbox::new(), &[&corpus(RUSTUP), "--strict"]);
        let threads = profile["threads"].as_array().unwrap();
        let weights = |thread: &Value| {
            let samples = &thread["samples"];
            let rows = 0..samples["length"].as_u64().unwrap() as usize;
            Vec::from_iter(rows.map(|row| samples["weight"][row].as_u64().unwrap_or(1)))
        };
        let all: Vec<u64> = threads.iter().flat_map(weights).collect();
        assert_eq!((threads.len(), all.len(), all.iter().sum()), (14, 356, 3461_u64));
        assert_eq!(threads[0]["name"], "rustup");
        assert_eq!(weights(&threads[0]).iter().sum::<u64>(), 284);
    }

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn the_real_loader_finds_the_same_in_our_output_of_that_recording() {
        crate::processed::assert_the_loader_finds_no_change(&corpus(RUSTUP));
    }

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn the_real_loader_finds_the_same_in_either_container_of_every_profile() {
        for file in ["processed", "samply"].into_iter().flat_map(profiles_in) {
            assert_the_loader_finds_our_json_in_our_slabs(&file);
        }
    }
}
