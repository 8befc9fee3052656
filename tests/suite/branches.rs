//! Inputs and outputs with transforms of their own, included pipelines, and ids.

use crate::support::*;

const INPUT: &str = "[[input]]\npath = 'a.folded'\n";

fn with_pipeline(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.folded", "main;lib;f 1\nmain;g 2\n").write("p.toml", text);
    sandbox
}

fn output(transforms: &str) -> String {
    format!("[[output]]\nuse = 'folded'\ntransform = [{transforms}]\n")
}

const HIDE: &str = "{ use = 'hide', pattern = 'lib' }";
const FOCUS: &str = "{ use = 'focus', pattern = '^f$' }";

/// Also checks that the printed pipeline does the same.
#[track_caller]
fn run(sandbox: &Sandbox, flags: &[&str]) -> String {
    let args = [&["run", "p.toml"], flags].concat();
    let printed = sandbox.run(&[&args[..], &["--print-pipeline"]].concat()).ok().stdout;
    let stdout = sandbox.run(&args).ok().stdout;
    assert_eq!(
        sandbox.write("printed.toml", &printed).run(&["run", "printed.toml"]).ok().stdout,
        stdout,
        "{printed}"
    );
    stdout
}

#[test]
fn each_output_sees_only_its_own_transforms_and_keeps_its_place() {
    let outputs = [output(HIDE), output(FOCUS), output(""), output(&format!("{HIDE}, {FOCUS}"))];
    let sandbox = with_pipeline(&format!("{INPUT}{}", outputs.concat()));
    let expected =
        ["main;f 1\nmain;g 2\n", "main;lib;f 1\n", "main;g 2\nmain;lib;f 1\n", "main;f 1\n"];
    assert_eq!(run(&sandbox, &[]), expected.concat());
    let times = sandbox.run(&["run", "p.toml", "-v"]).ok().stderr;
    assert_eq!([" s  hide\n", " s  focus\n"].map(|stage| times.matches(stage).count()), [1, 2]);
}

#[test]
fn a_failure_in_a_later_branch_leaves_nothing_written() {
    let text = format!(
        "{INPUT}{}[[output]]\npath = 'x.folded'\n{}",
        output(""),
        output("{ use = 'focus', pattern = 'absent' }")
    );
    let sandbox = with_pipeline(&text);
    assert_eq!(
        sandbox.run(&["run", "p.toml", "--strict"]).fails(1, &["leaves no samples"]).stdout,
        ""
    );
    assert!(!sandbox.path("x.folded").exists());
}

#[test]
fn idle_is_decided_in_each_branch_as_without_branches() {
    let top = |transforms: &str| {
        format!("[[output]]\nuse = 'top'\nstyle = 'json'\ntransform = [{transforms}]\n")
    };
    let branches = [
        top(""),
        top("{ use = 'demangle' }, { use = 'hide', pattern = 'poll' }"),
        top("{ use = 'hide', pattern = 'work' }"),
    ];
    let sandbox = with_pipeline(&format!("{INPUT}{}", branches.concat()));
    sandbox.write("a.folded", "main;_Z4pollv 1\nmain;select;work 2\n");
    let idle =
        |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["idle"].clone();
    assert_eq!(Vec::from_iter(run(&sandbox, &[]).lines().map(idle)), [0, 1, 0]);
}

#[test]
fn an_inputs_transforms_see_all_its_files_and_no_others() {
    let side = |side: &str, more: &str| {
        format!(
            "[[input]]\npath = '{side}/*.folded'\nside = '{side}'\ntransform = [{{ use = 'sum' }}{more}]\n"
        )
    };
    let text = [side("base", ""), side("new", ", { use = 'drop', pattern = 'g' }")].concat();
    let sandbox = with_pipeline(&(text + "[[output]]\nuse = 'diff'\nstyle = 'json'\n"));
    for name in ["base/1", "base/2", "new/1", "new/2", "new/3"] {
        sandbox.write(&format!("{name}.folded"), "f 1\ng 10\n");
    }
    let totals = |flags: &[&str]| {
        let diff: serde_json::Value = serde_json::from_str(&run(&sandbox, flags)).unwrap();
        ["a", "b"].map(|side| diff[side]["total"].as_f64().unwrap())
    };
    assert_eq!(totals(&[]), [22.0, 3.0]);
    assert_eq!(totals(&["new", "base"]), [33.0, 2.0]);
}

#[test]
fn a_branch_may_join_what_another_output_takes_apart() {
    let sandbox = with_pipeline(&format!(
        "{}[[output]]\nuse = 'digest'\npath = 'each.txt'\n",
        output("{ use = 'sum' }")
    ));
    assert_eq!(run(&sandbox, &["a.folded", "a.folded"]), "main;g 4\nmain;lib;f 2\n");
    assert_eq!(sandbox.read("each.txt").matches("== a.folded").count(), 2);
    sandbox.write("p.toml", output(HIDE));
    sandbox
        .run(&["run", "p.toml", "a.folded", "a.folded", "--check"])
        .fails(2, &["would be given 2 profiles"]);
}

#[test]
fn pipelines_are_included_by_name_or_path_and_run_takes_transforms() {
    let text = "[params]\nx = { default = 'lib' }\n[[transform]]\npipeline = 'default'\n";
    let sandbox =
        with_pipeline(&format!("{text}{INPUT}{}", output("{ pipeline = 'parts/tidy.toml' }")));
    sandbox.write("a.folded", "main;lib;_Z1fv 1\nmain;g 2\n");
    sandbox.write(
        "parts/tidy.toml",
        "params = { x = {} }\ntransform = [{ use = 'hide', pattern = '{params.x}' }]",
    );
    assert_eq!(run(&sandbox, &[]), "main;f() 1\nmain;g 2\n");
    assert_eq!(run(&sandbox, &["-t", "focus=lib"]), "main;f() 1\n");
}

#[test]
fn a_cycle_and_an_explosion_of_includes_are_errors() {
    let sandbox = with_pipeline("[[transform]]\npipeline = 'a'\n");
    let includes = |name: &str, next: &str| {
        format!(
            "[pipeline.{name}]\ntransform = [{{ pipeline = '{next}' }}, {{ pipeline = '{next}' }}]\n"
        )
    };
    let check = |plugins: String| {
        sandbox.write("mine.toml", plugins).run(&[
            "run",
            "p.toml",
            "--check",
            "--plugins",
            "mine.toml",
        ])
    };
    check(includes("a", "b") + &includes("b", "a"))
        .fails(2, &["mine.toml:4: ", "a cycle: a > b > a"]);
    check(includes("a", "./p.toml")).fails(2, &["a cycle: a > ./p.toml > a"]);
    let doubling = (1..25).map(|length| includes(&"a".repeat(length), &"a".repeat(length + 1)));
    check(String::from_iter(doubling) + &includes(&"a".repeat(25), "default"))
        .fails(2, &["at most 10000 stages"]);
}

#[test]
fn set_reaches_one_stage_by_its_id_or_all_by_their_plugin() {
    let text = format!(
        "{INPUT}{}id = 'first'\n{}",
        output(HIDE),
        output("{ use = 'hide', pattern = 'lib', id = 'mine' }")
    );
    let sandbox = with_pipeline(&text);
    assert_eq!(
        run(&sandbox, &["--set", "mine.pattern=^main"]),
        "main;f 1\nmain;g 2\ng 2\nlib;f 1\n"
    );
    assert_eq!(run(&sandbox, &["--set", "hide.pattern=^main"]), "g 2\nlib;f 1\n".repeat(2));
    let threads = run(&sandbox, &["--set", "first.threads=true"]);
    assert_eq!(Vec::from_iter(threads.lines().map(|line| line.matches(';').count())), [2, 2, 1, 1]);
    sandbox.run(&["run", "p.toml", "--set", "mien.pattern=x"]).fails(2, &["did you mean `mine`?"]);
    sandbox
        .run(&["run", "p.toml", "--set", "mine.threads=true"])
        .fails(2, &["mine: unknown option `threads`"]);
}
