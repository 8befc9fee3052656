//! Symbols from files on this machine. Breakpad's format is text, so these need no compiler.

use super::{BREAKPAD_ID, Recording};

fn breakpad_file(id: &str) -> String {
    format!(
        "MODULE Linux x86_64 {id} app\nFILE 0 a.c\nFILE 1 b.h\nINLINE_ORIGIN 0 helper\n\
         FUNC 100 40 0 main\nINLINE 0 7 0 0 110 10\n100 10 5 0\n110 10 21 1\n120 20 9 0\nPUBLIC 200 0 work\n"
    )
}

fn recording() -> Recording {
    Recording::of(&[&[0x114, 0x220], &[0x124]])
}

fn assert_unresolved(recording: &Recording, arguments: &[&str], obstacle: &str) {
    let folded = recording.folded_saying(arguments, &[obstacle]);
    assert_eq!(folded, "0x114;0x220 1\n0x124 1\n");
}

#[test]
fn a_debug_file_is_found_in_each_of_its_places() {
    for place in [
        &format!("symbols/app/{BREAKPAD_ID}/app.sym"),
        "symbols/app",
        "symbols/app.debug",
        "symbols/.build-id/33/221100554477668899aabbccddeeff01020304.debug",
        "symbols/app.sym",
        "symbols/1/2/3/4/5/6/app.sym",
        "symbols/release/renamed-1.2",
        "symbols/Shop.app.dSYM/Contents/Resources/DWARF/Shop",
        "bin/app",
        "bin/app.dSYM/Contents/Resources/DWARF/app-1234",
    ] {
        let recording = recording();
        recording.sandbox.write("symbols/unrelated", "");
        recording.sandbox.write(place, breakpad_file(BREAKPAD_ID));
        assert_eq!(
            recording.places(&["--symbol-dir", "symbols", "--strict"]),
            ["0x114 0 main a.c:7", "0x114 1 helper b.h:21", "0x124 0 main a.c:9", "0x220 0 work"],
            "{place}"
        );
    }
}

#[test]
fn another_build_gives_a_warning_and_no_names_and_does_not_hide_the_right_one() {
    let recording = recording();
    recording.sandbox.write("symbols/app", breakpad_file(&BREAKPAD_ID.replace('A', "B")));
    assert_unresolved(&recording, &["--symbol-dir", "symbols"], "app is from another build");
    recording.sandbox.write("bin/app", breakpad_file(BREAKPAD_ID));
    assert_eq!(
        recording.folded(&["--symbol-dir", "symbols", "--strict"]),
        "main 1\nmain;helper;work 1\n"
    );
}

#[test]
fn a_file_may_be_given_directly_whatever_its_name() {
    let recording = recording();
    recording.sandbox.write("kept/old.txt", breakpad_file(BREAKPAD_ID));
    assert!(recording.folded(&["--symbol-dir", "kept/old.txt", "--strict"]).starts_with("main 1"));
}

#[test]
fn near_misses_and_the_limit_on_depth_are_told() {
    let recording = recording();
    recording.sandbox.write("symbols/1/2/3/4/5/6/7/app.sym", breakpad_file(BREAKPAD_ID));
    assert_unresolved(&recording, &["--symbol-dir", "symbols"], "has its id, as far as 6 levels");
    for build in 1..=6 {
        let id = BREAKPAD_ID.replace("00", &format!("0{build}"));
        recording.sandbox.write(&format!("symbols/v{build}/app.sym"), breakpad_file(&id));
    }
    for obstacle in [
        "symbols/v1/app.sym is from another build: its debug id is 0111",
        "2 more files of that name",
    ] {
        assert_unresolved(&recording, &["--symbol-dir", "symbols"], obstacle);
    }
}

#[test]
fn missing_and_unusable_files_are_named() {
    let recording = recording();
    assert_unresolved(&recording, &[], "there is no file bin/app");
    assert_unresolved(&recording, &["--symbol-dir", "symbls"], "there is no folder or file symbls");
    for (contents, obstacle) in [
        ("", "bin/app is not a usable"),
        ("\x7fELF\x02\x01\x01 and no more than this", "cannot read bin/app"),
    ] {
        recording.sandbox.write("bin/app", contents);
        assert_unresolved(&recording, &[], obstacle);
    }
}

#[test]
#[cfg(unix)]
fn only_regular_files_are_opened() {
    let recording = recording();
    recording.edit("raw.json", "bin/app", "pipe");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(recording.sandbox.path("pipe"))
            .status()
            .unwrap()
            .success()
    );
    assert_unresolved(&recording, &[], "cannot open pipe: not a regular file");
    recording.edit("raw.json", "pipe", "/dev/zero");
    assert_unresolved(&recording, &[], "cannot open /dev/zero: not a regular file");
}
