//! Reports of macOS's `spindump`: of the system, of a hang and of resource use.

use serde_json::Value;

use crate::support::*;

fn report(name: &str) -> String {
    read_text(fixture(&format!("spindump/{name}")))
}

fn run(report: &str, args: &[&str]) -> Ran {
    Sandbox::new().run_with_input(&[args, &["-", "--no-default-transforms"]].concat(), report)
}

fn folded(report: &str) -> Ran {
    run(report, &["convert", "--to=folded"])
}

fn digest(report: &str, more: &[&str]) -> Value {
    run(report, &[&["digest", "--set=digest.style=json"], more].concat()).ok().json()
}

fn busy_and_idle(digest: &Value) -> [f64; 2] {
    ["busy", "idle"].map(|key| digest[key].as_f64().unwrap())
}

#[test]
fn no_break_spaces_are_spaces() {
    let clean = report("hang.ips");
    let copied = clean
        .replace("   psynch", "\u{a0}\u{a0}\u{a0}psynch")
        .replace("\n    ", "\n\u{a0} \u{a0} ");
    assert_eq!(folded(&copied).ok().stdout, folded(&clean).ok().stdout);
}

#[test]
fn each_sample_counts_once_and_kernel_frames_are_callees() {
    assert_eq!(
        folded(&report("heavy.txt")).ok().stdout,
        "0x0 100\n\
         <truncated backtrace>;0x1010 98\n\
         <truncated backtrace>;<patched truncated backtrace>;0x30;0x300000010 2\n\
         idle_thread 100\n\
         start;main;+[Pantry fetch:];read;hndl_unix_scall64;0x2010 25\n\
         start;main;+[Pantry fetch:];read;hndl_unix_scall64;0xffffff8000100010 5\n\
         start;main;0x4010;0x5010;0x3010 10\n\
         start;main;knead 60\n\
         start_wqthread 1\n\
         start_wqthread;__workq_kernreturn 9\n"
    );
}

#[test]
fn the_digest_starts_with_the_main_thread_of_the_reports_process() {
    let heavy = report("heavy.txt");
    let found = digest(&heavy, &[]);
    assert_eq!(found["thread"], "Bakery: com.apple.main-thread");
    assert_eq!(busy_and_idle(&found), [75.0, 25.0]);
    let calls = found["waits"].as_array().unwrap().iter().map(|wait| &wait["call"]);
    assert_eq!(Vec::from_iter(calls.take(2)), ["read", "__workq_kernreturn"]);

    let of_system = digest(&heavy.replace("PID:              412\n", ""), &[]);
    assert_eq!(of_system["thread"], "all");
    assert_eq!(busy_and_idle(&of_system), [176.0, 234.0]);
}

#[test]
fn where_a_thread_waits_is_still_known_after_conversion() {
    let converted = run(&report("heavy.txt"), &["convert"]).ok().stdout;
    assert_eq!(digest(&converted, &[])["waits"], digest(&report("heavy.txt"), &[])["waits"]);
}

#[test]
fn the_timeline_format_gives_times() {
    let between = |range: &str| {
        let range = format!("time-range={range}");
        run(&report("hang.ips"), &["convert", "--to=folded", "-t", &range]).ok().stdout
    };
    assert_eq!(between("0ms..100ms"), "start;main;knead 1\n");
    assert_eq!(between("200ms..400ms"), "start;main 1\nstart;main;shape 1\n");
    assert_eq!(
        between("700ms..1000ms"),
        "start;main 1\n\
         start;main;Oven.open();__psynch_mutexwait;psynch_mtxcontinue 2\n\
         thread_start;preheat 2\n"
    );
}

#[test]
fn a_span_that_is_longer_than_its_count_adds_no_samples() {
    let hang = report("hang.ips");
    assert_eq!(folded(&hang.replace("6-9", "6-10")).ok().stdout, folded(&hang).ok().stdout);
}

#[test]
fn a_resource_report_counts_its_event_and_has_neither_states_nor_idle() {
    let wakeups = report("wakeups.diag");
    assert_eq!(
        folded(&wakeups).ok().stdout,
        "start;watch_oven 2\nstart;watch_oven;kevent64 7\nthread_start;<Dough as Rise>::prove 3\n"
    );
    let cpu = wakeups.replace("Event:            wakeups", "Event:            cpu usage");
    for (report, quantity) in [(wakeups, "(wakeups)"), (cpu, "(CPU time)")] {
        assert_eq!(busy_and_idle(&digest(&report, &[])), [12.0, 0.0]);
        assert!(run(&report, &["digest"]).ok().stdout.contains(quantity));
    }
}

#[test]
fn a_pasted_thread_is_read() {
    let heavy = report("heavy.txt");
    let thread =
        &heavy[heavy.find("  Thread 0x1b1").unwrap()..heavy.rfind("  Thread 0x1b2").unwrap()];
    folded(&format!("It hangs:\n```\n{thread}```\n")).ok().says(&["(spindump: 100 samples"]);
    let with_stray_frame = format!("    3  main + 4 (App + 8) [0x108]\n{thread}");
    folded(&with_stray_frame).ok().says(&["left out a frame above", "100 samples"]);
}

#[test]
fn a_report_that_is_cut_in_a_thread_keeps_its_total_with_a_warning() {
    for (name, from, to, total) in [
        ("heavy.txt", "<thread QoS", "\n\n  Thread 0x1b2    1 sample", 209),
        ("hang.ips", "    10  main", "\n\n  Thread 0x1b2", 10),
    ] {
        let whole = report(name);
        for end in (whole.find(from).unwrap()..whole.find(to).unwrap()).step_by(13) {
            folded(&whole[..end]).ok().says(&["cut short after line"]);
            let found = digest(&whole[..end], &["--thread=all"]);
            assert_eq!(found["total"].as_f64(), Some(total.into()), "{}", &whole[..end]);
        }
    }
}

#[test]
fn samples_that_no_root_has_are_kept_and_warned_of() {
    let report = report("heavy.txt").replace("9 samples (1-9)", "12 samples (1-12)");
    run(&report, &["convert"]).ok().says(&["line 51: no stack is shown for 3", "413 samples"]);
}

#[test]
fn damage_is_an_error_that_names_its_line() {
    for (name, old, new, words) in [
        ("heavy.txt", "      60   knead", "      70   knead", ["line 65", "exceeds"]),
        ("heavy.txt", "      60   knead", "       60  knead", ["line 59", "indentation"]),
        ("heavy.txt", "      60   knead", "      knead", ["line 59", "expected a count"]),
        ("heavy.txt", "9 samples (1-9)", "", ["line 51", "number of samples"]),
        ("heavy.txt", "  Thread 0x2a1", "  Threat 0x2a1", ["line 35", "in no thread"]),
        ("heavy.txt", "??? [0x300000010]", "???", ["line 38", "expected a frame"]),
        ("hang.ips", "(running) 4", "(running)", ["line 28", "numbers of their samples"]),
    ] {
        folded(&report(name).replace(old, new)).fails(1, &words);
    }
    folded("Spindump binary format\nAAAA\n").fails(1, &["no stacks", "spindump -i"]);
}

#[test]
fn of_two_reports_the_first_is_read() {
    folded(&report("wakeups.diag").repeat(2)).ok().says(&["second report", "12 samples"]);
}

mod corpus {
    use super::*;

    const FILE: &str = "spindump/shutdown-13.0.txt.gz";

    #[test]
    #[ignore = "needs the corpus and profiler-cli"]
    fn each_thread_has_the_samples_that_it_states() {
        let (text, sandbox) = (read_text(corpus(FILE)), Sandbox::new());
        let ran = run(&text, &["convert"]).ok();
        let ran = ran.says(&["(spindump: 20,573 samples in 226 threads)"]);
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);

        let titles = text.lines().filter(|line| line.starts_with("  Thread 0x"));
        let stated = titles.map(|title| {
            let before = title.split_once(" sample").unwrap().0;
            before.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()
        });
        let profile = ran.json();
        let found = (0..226).map(|thread| {
            let samples = timeline::samples(&profile, thread, 0.0);
            samples.iter().map(|sample| sample["weight"].as_f64().unwrap()).sum::<f64>()
        });
        assert_eq!(Vec::from_iter(found), Vec::from_iter(stated));

        let loader = loader::Loader::open(sandbox.write("out.json", &ran.stdout).path("out.json"));
        assert_eq!(loader.threads().len(), 226);
        assert_eq!(
            loader.functions(0).iter().map(|it| it[2].as_f64().unwrap()).sum::<f64>(),
            101.0
        );
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn the_samples_that_are_marked_as_running_are_busy() {
        let text = read_text(corpus(FILE));
        let threads = text.split("  Thread 0x").filter(|thread| !thread.contains(" idle time "));
        let marked = threads.flat_map(str::lines).filter(|line| line.contains("] (runn"));
        let count = |line: &str| -> f64 {
            line.trim_start_matches([' ', '*']).split_once(' ').unwrap().0.parse().unwrap()
        };
        let found = digest(&text, &["--set=idle.macos=[]"]);
        assert_eq!(busy_and_idle(&found)[0], marked.map(count).sum::<f64>());
    }
}
