//! No run destroys what it read, a recording, or a read-only file.

use std::fs::File;

use crate::support::*;

/// A folder with one fixture in it, under this name.
fn with(name: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::copy(fixture(source), sandbox.path(name)).unwrap();
    sandbox
}

fn first_of(format: &str) -> String {
    format!("{format}/{}", file_name(&files_in(&fixture(format))[0]))
}

#[track_caller]
fn keeps(sandbox: &Sandbox, name: &str, args: &[&str], words: &str) {
    let (bytes, names) = (std::fs::read(sandbox.path(name)).unwrap(), sandbox.names());
    sandbox.run(args).fails(2, &[name, words]);
    assert!(std::fs::read(sandbox.path(name)).unwrap() == bytes);
    assert_eq!(sandbox.names(), names);
}

#[test]
fn an_input_is_replaced_only_in_its_own_format() {
    let sandbox = with("p.data", &first_of("perf-data"));
    let args = ["convert", "p.data", "--to", "folded", "-o", "other.folded", "-o", "p.data"];
    keeps(&sandbox, "p.data", &args, "`folded` output would replace this `perf-data` input");

    let sandbox = with("t.json", &first_of("trace-events"));
    keeps(&sandbox, "t.json", &["convert", "t.json", "-o", "./t.json"], "`trace-events` input");
    let args = ["convert", "t.json", "--to", "flamegraph", "-o", "t.json"];
    keeps(&sandbox, "t.json", &args, "would replace this input");
}

#[test]
fn so_is_a_file_on_standard_input() {
    let sandbox = with("t.json", &first_of("trace-events"));
    let before = sandbox.read("t.json");
    for command in ["convert", "top"] {
        let mut command = sandbox.command(&[command, "-", "-o", "t.json"]);
        let ran = Ran::of(command.stdin(File::open(sandbox.path("t.json")).unwrap()));
        ran.fails(2, &["t.json: ", "would replace this"]);
    }
    assert_eq!(sandbox.read("t.json"), before);
}

#[test]
fn a_sidecar_and_a_pipeline_file_stay() {
    let sandbox = with("p.json", "processed/samply-raw.json");
    let sidecar = read(fixture("processed/samply-raw.syms.json"));
    sandbox.write("p.syms.json", sidecar);
    keeps(&sandbox, "p.syms.json", &["convert", "p.json", "-o", "p.syms.json"], "sidecar");
    sandbox.write("p.toml", "output = [{ use = 'top' }]");
    keeps(&sandbox, "p.toml", &["run", "p.toml", "p.json", "-o", "p.toml"], "which the run read");
}

#[test]
fn a_source_file_that_was_quoted_stays() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "work (app.py:1) 3\n").write("app.py", "work()\n");
    let args = ["peek", "in.folded", "work", "--source-dir", ".", "-o", "app.py"];
    keeps(&sandbox, "app.py", &args, "which the run read");
}

#[test]
fn a_report_or_a_picture_replaces_no_profile() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "a;b 1\n");
    for name in ["a.pb.gz", "a.json", "a.speedscope.json", "a.otlp", "a.folded"] {
        sandbox.run(&["convert", "in.folded", "-o", name]).ok();
        keeps(&sandbox, name, &["top", "-o", name, "in.folded"], "would replace this profile");
        let args = ["convert", "in.folded", "--to", "flamegraph", "-o", name];
        keeps(&sandbox, name, &args, "would replace this profile");
    }
}

#[test]
fn no_output_replaces_a_recording_that_profpipe_could_not_write_again() {
    let sandbox = with("t.json", &first_of("trace-events"));
    sandbox.write("in.folded", "a 1\n");
    keeps(&sandbox, "t.json", &["convert", "-o", "t.json", "in.folded"], "(trace-events)");
}

#[test]
fn every_output_replaces_its_earlier_self() {
    let input = fixture("macos-sample/forms.txt");
    let sandbox = Sandbox::new();
    let commands: [&[&str]; 7] = [
        &["digest", &input],
        &["digest", &input, "--list-threads"],
        &["top", &input],
        &["tree", &input],
        &["peek", &input, "Scene"],
        &["info", &input],
        &["diff", &input, &input],
    ];
    for output in ["r.txt", "r.md", "r.json", "r.html"] {
        for command in commands.iter().chain(&commands[..1]) {
            sandbox.run(&[command, &["-o", output][..]].concat()).ok();
        }
    }
    for format in ["processed", "speedscope", "processed"] {
        sandbox.run(&["convert", &input, "--to", format, "-o", "out.json"]).ok();
    }
}

#[test]
fn a_read_only_file_stays() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "a 1\n").write("out.folded", "precious");
    let mut permissions = sandbox.path("out.folded").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(sandbox.path("out.folded"), permissions).unwrap();
    sandbox
        .run(&["convert", "in.folded", "-o", "out.folded"])
        .fails(1, &["out.folded: is read-only"]);
    assert_eq!(sandbox.read("out.folded"), "precious");
}

#[cfg(unix)]
#[test]
fn a_limit_on_the_size_of_files_is_a_write_error() {
    let sandbox = Sandbox::new();
    sandbox.write("out.json", "precious");
    let script = r#"ulimit -f 1; exec "$0" convert "$1" -o out.json"#;
    let input = fixture("macos-sample/forms.txt");
    let ran =
        Ran::of(sandbox.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_profpipe"), &input]));
    ran.fails(1, &["writing out.json: File too large"]);
    assert_eq!(
        (sandbox.read("out.json"), sandbox.names()),
        ("precious".into(), vec!["out.json".into()])
    );
}
