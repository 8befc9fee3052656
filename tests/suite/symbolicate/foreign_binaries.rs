//! Real Mach-O and PE files, built with clang and lld.

use super::Recording;
use crate::support::tools::tool;
use crate::support::*;

fn compiled(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("oven.cpp", read(fixture("programs/freestanding.cpp")));
    tool(
        &sandbox,
        &format!("clang++ -std=c++17 -O1 -g -fno-exceptions {flags} -c oven.cpp -o oven.o"),
    );
    sandbox
}

const MACOS: &str = "--target=arm64-apple-macos11";

/// A folder with `oven` and `oven.o`.
pub fn build_mach_o() -> Sandbox {
    let sandbox = compiled(MACOS);
    let linker = tool(&sandbox, "clang++ -print-prog-name=ld64.lld");
    tool(
        &sandbox,
        &format!("{linker} -arch arm64 -platform_version macos 11 11 -e _start oven.o -o oven"),
    );
    sandbox
}

/// With dashes.
pub fn uuid_of(sandbox: &Sandbox, file: &str) -> String {
    tool(sandbox, &format!("llvm-dwarfdump --uuid {file}"))
        .split_whitespace()
        .nth(1)
        .unwrap()
        .into()
}

/// A folder with `oven.exe` and `oven.pdb`, and their Breakpad id.
pub fn build_pe() -> (Sandbox, String) {
    let sandbox = compiled("--target=x86_64-pc-windows-msvc -gcodeview");
    tool(
        &sandbox,
        "lld-link /debug /nodefaultlib /entry:start /subsystem:console oven.o /out:oven.exe",
    );
    let summary = tool(&sandbox, "llvm-pdbutil dump -summary oven.pdb");
    let field =
        |label: &str| summary.split_once(label).unwrap().1.split_whitespace().next().unwrap();
    let id = field("GUID:").replace(['{', '}', '-'], "") + field("Age:");
    (sandbox, id)
}

/// Where `_helper` starts and where the function after it does, relative to the image.
fn helper_in(build: &Sandbox) -> [u64; 2] {
    let listing = tool(build, "llvm-nm --numeric-sort oven");
    let mut lines = listing.lines().skip_while(|line| !line.ends_with(" __helper"));
    [(); 2].map(|()| u64::from_str_radix(&lines.next().unwrap()[..16], 16).unwrap() - 0x1_0000_0000)
}

fn recording_in_helper(build: &Sandbox, path: &str, id: &str) -> Recording {
    let recording = Recording::of(&[&[helper_in(build)[0]]]);
    recording.set_library(path, ("codeId", id));
    recording
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn a_dsym_is_found_under_any_name_and_by_any_spelling_of_its_uuid() {
    let build = build_mach_o();
    tool(&build, "dsymutil oven -o archive/dSYMs/Bakery.app.dSYM");
    let uuid = uuid_of(&build, "oven");
    let plain = uuid.replace('-', "");
    let dsym = "archive/dSYMs/Bakery.app.dSYM";
    for (place, id) in [
        ("archive", &uuid),
        (dsym, &uuid.to_lowercase()),
        (&format!("{dsym}/"), &plain),
        ("archive", &plain.to_lowercase()),
    ] {
        let recording =
            recording_in_helper(&build, "/Applications/Bakery.app/Contents/MacOS/Renamed", id);
        let folded =
            recording.folded(&["--strict", "--symbol-dir", build.path(place).to_str().unwrap()]);
        assert_eq!(folded, "_helper;(anonymous namespace)::mix(long, long) 1\n", "{place} {id}");
    }
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn lines_are_found_in_an_object_file_that_has_a_suffix_on_the_symbol() {
    let build = build_mach_o();
    let recording =
        recording_in_helper(&build, build.path("oven").to_str().unwrap(), &uuid_of(&build, "oven"));
    let before = recording.places(&[]);
    assert!(before[0].contains(" _helper ") && before[0].ends_with("oven.cpp:40"), "{before:?}");
    tool(&build, "llvm-objcopy --redefine-sym __helper=__helper.llvm.123 oven.o");
    assert_eq!(recording.places(&[]), before);
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn a_sample_report_is_resolved_from_a_dsym_with_callers_moved_back() {
    let build = build_mach_o();
    tool(&build, "dsymutil oven -o symbols/oven.dSYM");
    let [_, next] = helper_in(&build);
    let frame = format!(
        "???  (in oven)  load address 0x100000000 + {next:#x}  [{:#x}]",
        0x1_0000_0000 + next
    );
    let image =
        format!("0x100000000 - 0x1000fffff +oven (0) <{}> /gone/oven", uuid_of(&build, "oven"));
    // The address after a function's last instruction: as a caller's it is in that function.
    let graph = format!("    3 Thread_1\n      3 {frame}\n        2 leaf  (in other) + 1  [0x10]");
    build.write("report", format!("Call graph:\n{graph}\n\nBinary Images:\n  {image}\n"));
    let folded = build.folded(&[
        "report",
        "--strict",
        "--symbol-dir=symbols",
        "--set=symbolicate.inlines=false",
    ]);
    assert_eq!(folded, "_helper;leaf 2\nstart 1\n");
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn a_pdb_is_found_in_a_subfolder() {
    let (build, id) = build_pe();
    let recording = Recording::of(&[&[0x1000]]);
    recording.set_library("C:\\bakery\\oven.exe", ("breakpadId", &id));
    recording.sandbox.write("symbols/x64/Release/Oven.pdb", read(build.path("oven.pdb")));
    assert!(recording.folded(&["--strict", "--symbol-dir=symbols"]).starts_with("bake<0>"));
}

#[test]
#[ignore = "needs clang, lld and llvm"]
fn spindump_and_xctrace_are_resolved_from_a_dsym_with_callers_moved_back() {
    let build = build_mach_o();
    tool(&build, "dsymutil oven -o symbols/oven.dSYM");
    let ([first, next], uuid) = (helper_in(&build), uuid_of(&build, "oven"));
    let [leaf, caller] = [first, next].map(|offset| format!("{:#x}", 0x1_0400_0000 + offset));
    let spindump = format!(
        "  Thread 0x1    1 sample (1)\n  1  ??? (oven + {next}) [{caller}]\n    \
         1  ??? (oven + {first}) [{leaf}]\n\n  Binary Images:\n  \
         0x104000000 - ???  org.example.oven (1) <{uuid}>  /gone/oven\n"
    );
    let xctrace = format!(
        r#"<trace-query-result><node><schema name="time-profile"/><row><sample-time>1</sample-time>
        <thread><tid>1</tid></thread><weight>1</weight><backtrace><frame name="{leaf}" addr="{leaf}">
        <binary id="1" UUID="{uuid}" arch="arm64" load-addr="0x104000000" path="/gone/oven"/></frame>
        <frame name="{caller}" addr="{caller}"><binary ref="1"/></frame>
        </backtrace></row></node></trace-query-result>"#
    );
    for report in [spindump, xctrace] {
        let args =
            ["report", "--strict", "--symbol-dir=symbols", "--set=symbolicate.inlines=false"];
        assert_eq!(build.write("report", report).folded(&args), "_helper;_helper 1\n");
    }
}
