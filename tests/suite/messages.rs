//! Messages name the right file, stay short, and keep a file's text as text.

use crate::support::*;

fn with_raw_recordings(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..count {
        for ending in ["json", "syms.json"] {
            let content = read(fixture(&format!("processed/samply-raw.{ending}")));
            sandbox.write(&format!("runs/{number:03}.{ending}"), content);
        }
    }
    sandbox
}

#[test]
fn one_summary_line_serves_200_inputs() {
    let ran = with_raw_recordings(200).run(&["convert", "runs", "-o", "out.folded"]).ok();
    let [warning, summary] = ran.stderr.lines().collect::<Vec<_>>()[..] else { panic!("{ran:?}") };
    assert!(warning.starts_with("warning: runs/000.json and 199 other inputs: no names for 1 "));
    // Each file has 4 samples, 5 addresses with names, 1 C++ name and 3 of Lean.
    assert_eq!(
        summary,
        "read 200 files (processed: 800 samples in 200 threads); resolved 1,000 addresses; \
         demangled 200 names; demangled 600 Lean names; summed 200 profiles; counts are samples (wall time); unnamed code loses its library; caveats are lost; wrote out.folded (folded)"
    );
    let ran = with_raw_recordings(200).run(&["digest", "runs", "-t", "threads=lean"]).ok();
    ran.says(&["; kept 1 of 1 thread in runs/000.json, and similarly in 199 other inputs"]);
}

#[test]
fn of_several_bad_inputs_the_first_is_named() {
    let sandbox = with_raw_recordings(20);
    sandbox.write("runs/007.pb", "\n\x04\x08").write("runs/008.pb", "\n\x04\x08");
    let ran = sandbox.refuses(&["runs"], 1, &["error: runs/007.pb: "]);
    assert!(!ran.stderr.contains("008"));
}

#[test]
fn a_sidecar_is_blamed_for_its_own_damage_and_size() {
    let sandbox = with_raw_recordings(2);
    sandbox.write("runs/001.syms.json", " ".repeat(5000));
    let blame = "runs/001.json: cannot read the sidecar runs/001.syms.json: ";
    sandbox.refuses(&["runs"], 1, &[blame, "EOF"]);
    sandbox.refuses(&["runs", "--max-input-size=4KiB"], 1, &[blame, "limit of 4096 bytes"]);
}

#[cfg(unix)]
#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_input() {
    let sandbox = Sandbox::new();
    let plugin = "[external.mine]\nkind = 'transform'\ncommand = ['cat']\nspeaks = 'folded'";
    sandbox.write("p.toml", plugin).write("in.folded", "a 1\n");
    let mut command = sandbox.command(&["digest", "in.folded", "--plugins=p.toml", "-t", "mine"]);
    Ran::of(command.env("TMPDIR", "absent")).fails(1, &["temporary file in absent", "TMPDIR"]);
}

#[test]
fn a_line_break_in_a_name_starts_no_line_of_a_message() {
    let sandbox = Sandbox::new();
    let mut profile = read(fixture("stored/0.2/heap.pb"));
    let at = profile.windows(11).position(|name| name == b"alloc_space").unwrap();
    profile[at + 5] = b'\n';
    sandbox.write("in.pb", profile);
    let ran = sandbox.run(&["top", "in.pb", "--weight", "zz"]).fails(1, &[r"alloc\nspace"]);
    assert_eq!(ran.stderr.lines().count(), 1);
    let ran = sandbox.run(&["top", "in.pb", "--by", "label:a\nb"]).says(&[r"a\nb"]);
    assert!(!ran.stderr.contains("a\n"));
}

#[test]
fn direction_marks_are_spelled_out() {
    let sandbox = Sandbox::new();
    sandbox.write("in.folded", "a\u{200e}b\u{200f}c\u{61c}d 1\n");
    for output in ["out.txt", "out.md", "out.svg"] {
        sandbox.run(&["convert", "in.folded", "-o", output]).ok();
        assert!(sandbox.read(output).contains(r"a\u{200e}b\u{200f}c\u{61c}d"), "{output}");
    }
}

#[test]
fn a_pipeline_file_that_shows_addresses_gets_a_hint() {
    let sandbox = with_raw_recordings(1);
    let hinted = |stages: &str| {
        let ran = sandbox.write("p.toml", stages).run(&["run", "p.toml", "runs/000.json"]).ok();
        ran.stderr.contains("hint: some functions have no name")
    };
    assert!(hinted("output = [{ use = 'digest' }]"));
    assert!(!hinted("transform = [{ use = 'symbolicate' }]\noutput = [{ use = 'digest' }]"));
    assert!(!hinted("output = [{ path = 'raw.json' }]"));
}
