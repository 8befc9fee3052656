//! Austin, pyinstrument, py-spy, viztracer and Python's own sampler.

use super::*;
use crate::support::tools::tool;

#[test]
fn austin_4_s_mojo_has_the_totals_that_mojo2austin_gives() {
    for (file, samples, micros) in [
        ("austin4-wall.mojo.gz", 973.0, 1_110_822.0),
        ("austin4-full.mojo.gz", 1008.0, 1_138_255.0),
    ] {
        assert_eq!(top(file, "--strict --weight samples").number("total"), samples);
        assert_eq!(top(file, "").number("total"), micros);
    }
    assert_eq!(top("austin4-wall.mojo.gz", "").own("nap"), 499_200.0);
    // The program naps for half a second.
    assert_near(top("austin4-full.mojo.gz", "").number("idle"), 500_000.0, 2000.0);
    assert!(top("austin4-full.mojo.gz", "--weight memory").number("total") > 1e6);
}

#[test]
fn mojo_s_keys_are_by_process_and_a_repeat_has_no_native_or_task_frames() {
    let (sandbox, file) = (Sandbox::new(), fixture("austin/tasks.mojo"));
    let wall = sandbox.top(&file, "--strict --idle");
    assert_eq!([wall.own("read"), wall.own("bake"), wall.own("main")], [1000.0, 1100.0, 0.0]);
    assert_eq!(
        [wall.own("GC"), wall.total("<unknown>"), wall.number("idle")],
        [900.0, 900.0, 1000.0]
    );
    assert_eq!(sandbox.top(&file, "--weight memory --idle").number("total"), 3072.0);

    let bytes = read(&file);
    let ran = sandbox.write("cut", &bytes[..bytes.len() - 18]).run(&["top", "cut", "--json"]).ok();
    assert_eq!(ran.says(&["ends within a sample"]).json()["total"], 2100);
}

#[test]
fn a_program_s_output_among_austin_s_is_skipped() {
    let wall = top("with-stdout.austin", "--strict");
    assert_eq!((wall.number("total"), wall.own("bake")), (1000.0, 700.0));
}

#[test]
fn pyinstrument_s_session_and_json_give_the_same_answer() {
    let sandbox = Sandbox::new();
    for file in ["pyinstrument/shop.pyisession", "pyinstrument/shop.json"].map(fixture) {
        let folded = sandbox.folded(&[&file, "--strict"]);
        assert_eq!(folded, "<module> 1000\n<module>;bake 9000\n<module>;rest;sleep 30000\n");
        assert_eq!(sandbox.top(&file, "").number("idle"), 30_000.0);
        assert!(!sandbox.run(&["convert", &file]).ok().stdout.contains("token"));
    }
}

/// Runs one of the recorders that pip installed.
fn recorder(sandbox: &Sandbox, line: &str) -> Ran {
    let (name, arguments) = line.split_once(' ').unwrap();
    let mut command = sandbox.program(installed(&format!("recorders/bin/{name}")));
    Ran::of(command.args(arguments.split(' ')).env("PYTHONPATH", installed("recorders")))
}

/// On a busy machine, Austin at times fails to attach to the Python that it has started.
fn austin(sandbox: &Sandbox, arguments: &str) -> Ran {
    let mut tries = (0..5).map(|_| recorder(sandbox, &format!("austin {arguments}")));
    tries.find(|ran| !matches!(ran.status, Some(32 | 33))).expect("Austin never attached")
}

/// py-spy or Austin would sample a wrapper script, and not the Python that it starts.
fn python(sandbox: &Sandbox) -> String {
    tool(sandbox, "python3 -c print(__import__('sys').executable)").trim().into()
}

/// The sum of the numbers that end the lines with these words.
fn sum_of_lines(text: &str, words: &str) -> f64 {
    let lines = text.lines().filter(|line| line.contains(words));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

#[test]
#[ignore = "needs pyinstrument"]
fn pyinstrument_s_files_agree_with_its_text_report() {
    let sandbox = with_program("app.py");
    recorder(&sandbox, "pyinstrument -o p.pyisession app.py").ok();
    recorder(&sandbox, "pyinstrument --load p.pyisession -o p.json").ok();
    let report = recorder(&sandbox, "pyinstrument --load p.pyisession").ok().stdout;
    for name in ["handle", "dedupe", "query_db", "render"] {
        let before = report.split_once(&format!(" {name}  app.py:")).unwrap().0;
        let seconds: f64 = before.rsplit(' ').next().unwrap().parse().unwrap();
        for file in ["p.pyisession", "p.json"] {
            assert_near(sandbox.top(file, "--strict --idle").total(name), seconds * 1e6, 600.0);
        }
    }
}

#[test]
#[ignore = "needs Austin"]
fn austin_s_text_has_the_planted_sleep_and_its_mojo_agrees_with_mojo2austin() {
    let sandbox = with_program("app.py");
    let python = python(&sandbox);
    // Its status is that of the signal with which it sees the program end.
    let text = austin(&sandbox, &format!("{python} app.py")).stdout;
    assert_near(sandbox.write("p.txt", text).top("p.txt", "").total("query_db"), 1e6, 0.25e6);

    austin(&sandbox, &format!("-b -i 1ms -o p.mojo {python} app.py"));
    recorder(&sandbox, "mojo2austin p.mojo p.txt").ok();
    let (ours, theirs) = (sandbox.top("p.mojo", "--idle"), sandbox.read("p.txt"));
    assert_eq!(ours.number("total"), sum_of_lines(&theirs, ";T0:"));
    for name in ["dedupe", "query_db", "heartbeat"] {
        assert_eq!(ours.total(name), sum_of_lines(&theirs, &format!("app.py:{name}:")));
    }
}

#[test]
#[ignore = "needs py-spy"]
fn py_spy_s_picture_is_named_and_the_way_out_has_its_samples() {
    let sandbox = with_program("app.py");
    let python = python(&sandbox);
    // It often fails to wait for a program that has already ended, after it has written its file.
    recorder(&sandbox, &format!("py-spy record -o p.svg -- {python} app.py"));
    sandbox.refuses(&["p.svg"], 1, &["SVG", "--format speedscope"]);
    let said = recorder(
        &sandbox,
        &format!("py-spy record --format speedscope -o p.json -- {python} app.py"),
    )
    .stdout;
    let samples = said.split_once("Samples: ").unwrap().1.split(' ').next().unwrap();
    let ours = sandbox.top("p.json", "--idle");
    // At 100 a second.
    assert_near(ours.number("total"), samples.parse::<f64>().unwrap() / 100.0, 0.021);

    // Which function leads is chance: py-spy also samples waiting threads that it has woken.
    let file = read_json(sandbox.path("p.json"));
    let frames = &file["shared"]["frames"];
    let threads = file["profiles"].as_array().unwrap();
    let stacks = threads.iter().flat_map(|thread| thread["samples"].as_array().unwrap());
    let leaves = stacks.filter_map(|stack| stack.as_array().unwrap().last()?.as_u64());
    let theirs = leaves.filter(|&leaf| frames[leaf as usize]["name"] == "dedupe").count();
    assert!(theirs > 0);
    assert_near(ours.own("dedupe"), theirs as f64 / 100.0, 1e-6);
}

#[test]
#[ignore = "needs viztracer"]
fn viztracer_s_calls_have_their_own_durations() {
    let sandbox = with_program("app.py");
    recorder(&sandbox, "viztracer --max_stack_depth 5 app.py").ok();
    let trace = read_json(sandbox.path("result.json"));
    let ours = sandbox.top("result.json", "--idle");
    for name in ["dedupe", "query_db", "handle"] {
        let is_call = |event: &&Value| {
            event["name"].as_str().is_some_and(|it| it.starts_with(&format!("{name} (")))
        };
        let calls = Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(is_call));
        assert_eq!(calls.len(), 30);
        assert_near(
            ours.total(name),
            calls.iter().map(|it| it["dur"].as_f64().unwrap()).sum(),
            30.0,
        );
    }
}

#[test]
#[ignore = "needs Python 3.15"]
fn python_s_sampler_agrees_with_its_own_replay() {
    let sandbox = with_program("app.py");
    let sampler = installed("python-3.15/bin/python -m profiling.sampling");
    tool(&sandbox, &format!("{sampler} run -o p.pstats app.py"));
    let entries = "marshal.load(open('p.pstats', 'rb')).items()";
    sandbox.write(
        "sum.py",
        format!("import marshal; print(sum(v[1] for k, v in {entries} if k[-1] == 'dedupe'))"),
    );
    let theirs: f64 = tool(&sandbox, "python3 sum.py").trim().parse().unwrap();
    assert!(theirs > 100.0 && sandbox.top("p.pstats", "").total("dedupe") == theirs);
    tool(&sandbox, &format!("{sampler} run --binary -o p.bin app.py"));
    sandbox.refuses(&["p.bin"], 1, &["replay --gecko"]);
    tool(&sandbox, &format!("{sampler} replay --gecko -o p.json p.bin"));
    tool(&sandbox, &format!("{sampler} replay --collapsed -o p.txt p.bin"));
    for name in ["dedupe", "query_db"] {
        let theirs = sum_of_lines(&sandbox.read("p.txt"), &format!("app.py:{name}:"));
        assert!(theirs > 100.0, "{name}");
        for file in ["p.json", "p.txt"] {
            assert_eq!(sandbox.top(file, "--idle").total(name), theirs, "{name} in {file}");
        }
    }
}
