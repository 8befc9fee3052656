//! Where results go, and that no failure damages a file.

use std::process::Stdio;

use crate::support::*;

fn sparse() -> String {
    fixture("processed/sparse-meta-last.json")
}

const SPARSE_FOLDED: &str = "<main> 2\n<main>;Integer#times 13\n";

#[test]
fn the_ending_chooses_format_and_compression() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run(&["convert", &sparse(), "-o", "a.folded", "-o", "b.folded.gz", "-o", "c.json"])
        .ok();
    assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("", 1));
    assert_eq!(sandbox.read("a.folded"), SPARSE_FOLDED);
    assert_eq!(std::fs::read(sandbox.path("b.folded.gz")).unwrap()[..2], [0x1f, 0x8b]);
    assert_eq!(sandbox.read("b.folded.gz"), SPARSE_FOLDED);
    assert_eq!(read_json(sandbox.path("c.json"))["meta"]["preprocessedProfileVersion"], 70);
    sandbox
        .run(&["convert", &sparse(), "-o", "d.png"])
        .fails(2, &["d.png: no format has this ending", "--to"]);
}

#[test]
fn an_input_can_be_its_own_output() {
    let sandbox = Sandbox::new();
    sandbox
        .write("p.json.gz", gzip(&read(sparse())))
        .run(&["convert", "p.json.gz", "-o", "p.json.gz"])
        .ok();
    assert_eq!(sandbox.folded(&["p.json.gz"]), SPARSE_FOLDED);
    assert_eq!(sandbox.names(), ["p.json.gz"]);
}

#[test]
fn one_failing_output_keeps_the_others_from_being_replaced() {
    let sandbox = Sandbox::new();
    sandbox.refuses(
        &[&sparse(), "-o", "b.folded", "--set", "folded.weight=heap"],
        1,
        &["unknown weight `heap`"],
    );
    sandbox.refuses(
        &[&sparse(), "-o", "kept.json/sub/b.folded"],
        1,
        &["kept.json/sub/b.folded: cannot use the folder kept.json/sub"],
    );
    let too_long = "n".repeat(300) + ".folded";
    sandbox.refuses(&[&sparse(), "-o", &too_long], 1, &[&format!("{too_long}: ")]);
    sandbox.refuses(&[&sparse(), "--to", "folded", "-o", "new/"], 1, &["new/: is a folder"]);
    sandbox.refuses(&[&sparse(), "-o", "./kept.json"], 2, &["two outputs have this path"]);
}

#[test]
fn missing_folders_are_made() {
    let sandbox = Sandbox::new();
    sandbox.run(&["convert", &sparse(), "-o", "a/b/../c/out.folded"]).ok();
    assert_eq!(sandbox.read("a/c/out.folded"), SPARSE_FOLDED);
}

#[test]
fn a_report_never_replaces_an_input() {
    let sandbox = Sandbox::new();
    let hang = read_text(fixture("macos-sample/forms.txt"));
    sandbox.write("runs/hang.txt", &hang);
    for input in ["runs/hang.txt", "runs", "runs/../runs/*.txt"] {
        let ran = sandbox.run(&["digest", input, "-o", "runs/hang.txt"]);
        ran.fails(2, &["runs/hang.txt: the `digest` report would replace this input"]);
    }
    for (exporter, words) in [("digest", "report would"), ("folded", "this `macos-sample` input")] {
        let output = format!("output = [{{ use = '{exporter}', path = '{{dir}}/{{stem}}.txt' }}]");
        sandbox.write("p.toml", output).run(&["run", "p.toml", "runs/hang.txt"]).fails(2, &[words]);
    }
    assert_eq!(sandbox.read("runs/hang.txt"), hang);
    // An earlier report is no input, and a profile may be rewritten in its own format.
    (0..2).for_each(|_| drop(sandbox.run(&["digest", "runs", "-o", "runs/digest.txt"]).ok()));
    sandbox.write("runs/a.txt", "a 1\na 2\n").run(&["run", "p.toml", "runs/a.txt"]).ok();
    assert_eq!(sandbox.read("runs/a.txt"), "a 3\n");
}

#[cfg(unix)]
#[test]
fn a_link_to_standard_output_is_written_through() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("/dev/stdout", sandbox.path("link.folded")).unwrap();
    let script = r#"{ echo before; "$0" convert "$1" -o link.folded; } >> log"#;
    let arguments = ["-c", script, env!("CARGO_BIN_EXE_profpipe"), &sparse()];
    Ran::of(sandbox.program("sh").args(arguments)).ok();
    assert_eq!(sandbox.read("log"), format!("before\n{SPARSE_FOLDED}"));
}

/// Only root can make another user's file, so anyone else checks that their own stays as it is.
#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_owner_or_else_loses_setuid() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::os::unix::process::CommandExt;
    let sandbox = Sandbox::new();
    let out = sandbox.write("in.folded", "a 1\n").write("out.folded", "old").path("out.folded");
    let is_root = chown(&out, Some(12345), Some(12346)).is_ok();
    let facts = || out.metadata().map(|it| (it.uid(), it.gid(), it.mode() & 0o7777)).unwrap();
    let mode = if is_root { 0o6774 } else { 0o774 };
    std::fs::set_permissions(&out, PermissionsExt::from_mode(mode)).unwrap();
    let (before, arguments) = (facts(), ["convert", "in.folded", "-o", "out.folded"]);
    sandbox.run(&arguments).ok();
    assert_eq!((facts(), sandbox.read("out.folded")), (before, "a 1\n".into()));
    if is_root {
        // The other user may not be able to reach the build folder.
        Ran::of(sandbox.program("cp").args([env!("CARGO_BIN_EXE_profpipe"), "copy"])).ok();
        std::fs::set_permissions(sandbox.path(""), PermissionsExt::from_mode(0o777)).unwrap();
        Ran::of(sandbox.program(sandbox.path("copy")).args(arguments).uid(12347).gid(12347)).ok();
        assert_eq!(facts(), (12347, 12347, 0o744));
    }
}

#[test]
fn strict_makes_a_warning_a_failure() {
    let browser = fixture("processed/browser-v41.json");
    let warning = "warning: left out 1 sample without a stack";
    let sandbox = Sandbox::new();
    sandbox.refuses(&[&browser, PLAIN, "-o", "b.folded", "--strict"], 1, &[warning, "--strict"]);
    sandbox.run(&["convert", &browser, PLAIN, "-o", "b.folded"]).ok().says(&[warning]);
    assert_eq!(sandbox.run(&["convert", &browser, PLAIN, "-o", "b.folded", "-q"]).ok().stderr, "");
}

#[test]
fn a_closed_pipe_ends_quietly_and_files_are_still_written() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&[
        "convert",
        &example("lean-small.json.gz"),
        PLAIN,
        "-q",
        "-o",
        "-",
        "-o",
        "a.folded",
    ]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).ok().stderr, "");
    assert_eq!(sandbox.names(), ["a.folded"]);
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let output_on = |threads: &str| {
        let mut command = sandbox.command(&[
            "convert",
            &example("lean-small.json.gz"),
            "--set",
            "symbolicate.sources=sidecar",
            "-o",
            "out.json.gz",
        ]);
        Ran::of(command.env("RAYON_NUM_THREADS", threads)).ok();
        std::fs::read(sandbox.path("out.json.gz")).unwrap()
    };
    assert!(output_on("1") == output_on("5"));
}

#[cfg(unix)]
#[test]
fn links_modes_and_devices_are_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.write("real.folded", "old");
    std::fs::set_permissions(sandbox.path("real.folded"), PermissionsExt::from_mode(0o640))
        .unwrap();
    symlink("real.folded", sandbox.path("link.folded")).unwrap();
    let ran = sandbox
        .run(&[
            "convert",
            &sparse(),
            "--to",
            "folded",
            "-o",
            "link.folded",
            "-o",
            "/dev/null",
            "-o",
            "/dev/stdout",
        ])
        .ok();
    assert_eq!(ran.stdout, SPARSE_FOLDED);
    assert_eq!(sandbox.read("real.folded"), SPARSE_FOLDED);
    assert!(sandbox.path("link.folded").is_symlink());
    assert_eq!(sandbox.path("real.folded").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_a_failure() {
    Sandbox::new().refuses(
        &[&sparse(), "-o", "/dev/full"],
        1,
        &["writing /dev/full: No space left"],
    );
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_gets_no_control_sequence_and_no_json_however_it_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "main;\x1b]0;owned\x07 1\n");
    let on_terminal = |flags: &str| {
        let line = format!("\"$PROFPIPE\" convert in.folded -q {flags}");
        Ran::of(
            sandbox
                .program("script")
                .args(["-qec", &line, "/dev/null"])
                .env("PROFPIPE", env!("CARGO_BIN_EXE_profpipe")),
        )
    };
    for output in ["-", "/dev/tty", "/dev/stderr"] {
        assert_eq!(
            on_terminal(&format!("--to folded -o {output}")).ok().stdout,
            "main;\\u{1b}]0;owned\\u{7} 1\r\n"
        );
        let declined = on_terminal(&format!("-o {output}")).fails(2, &[]).stdout;
        assert!(
            declined.starts_with("error: `processed` output is not for a terminal"),
            "{declined}"
        );
    }
}
