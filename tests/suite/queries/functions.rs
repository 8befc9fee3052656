//! Which function is which, in one profile and across two.

use serde_json::{Value, json};

use super::{report, rows};
use crate::support::*;

fn input(name: &str) -> String {
    fixture(&format!("functions/{name}"))
}

fn hotspots(digest: &Value) -> Vec<String> {
    let row = |row: &Value| format!("{} {}", row["name"].as_str().unwrap(), row["self"]);
    digest["hotspots"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn py_spy_s_lines_are_one_function_and_its_waits_are_idle() {
    let (sandbox, [a, b]) = (Sandbox::new(), ["py-spy-a.folded", "py-spy-b.folded"].map(input));
    let digest = report(&sandbox, &["digest", &a]);
    assert_eq!(
        (hotspots(&digest), &digest["idle"]),
        (vec!["Cart.total 30".into(), "pack 25".into()], &json!(45))
    );
    assert_eq!(digest["waits"][0]["call"], "Event.wait");
    let diff = report(&sandbox, &["digest", "--diff", &a, &b]);
    assert_eq!([&diff["self"], &diff["inclusive"], &diff["changes"]["total"]], [&json!([]); 3]);
    assert!(sandbox.folded(&[&a]).contains(";Cart.total (app.py:6) 22\n"));

    let frames =
        json!([{"name": "f", "file": "a.py", "line": 5}, {"name": "f", "file": "a.py", "line": 6}]);
    for (exporter, expected) in
        [("py-spy@0.4.0", &["f 3 3"][..]), ("pyinstrument", &["f a.py:6 2 2", "f a.py:5 1 1"])]
    {
        let track =
            json!({"type": "sampled", "unit": "none", "samples": [[0], [1]], "weights": [1, 2]});
        let file = json!({"profiles": [track], "shared": {"frames": frames}, "exporter": exporter});
        sandbox.write("p", file.to_string());
        assert_eq!(rows(&sandbox, &["top", "p", "--from", "speedscope"]), expected);
    }
}

#[test]
fn pyinstrument_s_self_frames_count_for_their_function() {
    let text = Sandbox::new().run(&["digest", &input("pyinstrument.speedscope.json")]).ok().stdout;
    assert!(text.contains("65.0%  303 ms  parse\n    35.0%  163 ms  render\n"), "{text}");
}

#[test]
fn names_of_jit_code_are_not_taken_for_cpp() {
    let (sandbox, file) = (Sandbox::new(), input("jit-names.perf"));
    let expected = ["Lshop/Tin;.fill 1 1", "RegExp:warm ?loaf(?:s|z) 1 1", "Lshop/Tin;.top 0 1"];
    assert_eq!(rows(&sandbox, &["top", &file, "--weight", "samples"]), expected);
}

#[test]
fn a_user_s_function_is_no_boilerplate_for_how_its_name_starts() {
    let [a, b] = ["start-a.folded", "start-b.folded"].map(input);
    let text = Sandbox::new().run(&["digest", "--diff", &a, &b]).ok().stdout;
    assert!(text.contains(" start_server\n") && text.contains(" fun_eval\n"), "{text}");
}

#[test]
fn namesakes_show_as_much_of_their_place_as_tells_them_apart() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "scripts",
        "JS:*f /p/index.js:1:1 1\nJS:~f /p/index.js:1:1 1\nJS:f /q/index.js:1:1 3\n\
         JS: /a.js:3:1 4\nJS: /a.js:3:9 5\nJS: /a.js:4:1 6\n",
    );
    let expected = [
        "(anonymous) a.js:4 6 6",
        "(anonymous) a.js:3:9 5 5",
        "(anonymous) a.js:3:1 4 4",
        "f q/index.js:1 3 3",
        "f p/index.js:1 2 2",
    ];
    assert_eq!(rows(&sandbox, &["top", "scripts"]), expected);

    let sample =
        |(name, library)| format!("app 1 1.0: 1 cpu-clock:\n\t10 {name} (/nowhere/{library})\n\n");
    let samples = [
        ("init", "liba.so"),
        ("init", "libb.so"),
        ("init", "libb.so"),
        ("run", "jitted-7-1.so"),
        ("run", "jitted-7-2.so"),
    ];
    sandbox.write("native", samples.map(sample).concat());
    let expected = ["init (in libb.so) 2 2", "run 2 2", "init (in liba.so) 1 1"];
    assert_eq!(rows(&sandbox, &["top", "native", "--weight", "samples"]), expected);
}

#[test]
fn instances_are_one_row_unless_full_names_are_asked_for() {
    let (sandbox, file) = (Sandbox::new(), input("patterns.folded"));
    assert!(rows(&sandbox, &["top", &file]).contains(&"crunch 30 30".into()));
    assert!(
        rows(&sandbox, &["top", &file, "--full-names"])
            .contains(&"crunch<long>(long) 20 20".into())
    );
}

#[test]
fn a_watched_function_is_followed_to_where_it_has_moved() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a", "JS: a.js:3:1 100\nJS: a.js:4:1 900\n")
        .write("b", "JS: a.js:4:1 900\nJS: a.js:5:1 900\n");
    let diff = report(&sandbox, &["diff", "a", "b", "--watch", "(anonymous) a.js:4"]);
    for weight in [&diff["changes"]["self"][0], &diff["watch"][0]["weight"]] {
        assert_eq!([&weight["base"], &weight["new"]], [100, 900]);
    }
    assert_eq!(diff["changes"]["self"][0]["name"], "(anonymous) a.js:4");
}

#[test]
fn go_s_waits_are_idle_and_named_by_the_call() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "runtime.main;main.main;main.serve;runtime.chanrecv1;runtime.chanrecv;runtime.gopark 9\nmain.f 1\n");
    let wait = &report(&sandbox, &["digest", "p"])["waits"][0];
    assert_eq!(
        (&wait["call"], &wait["under"], &wait["idle"]),
        (&json!("runtime.chanrecv1"), &json!(["main.main", "main.serve"]), &json!(9))
    );
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs the corpus"]
    fn a_thread_that_only_waits_says_where() {
        let wait = &report(&Sandbox::new(), &["digest", &corpus("macos-sample/ripgrep-10.14.txt")])
            ["waits"][0];
        assert_eq!(
            [&wait["call"], &wait["under"][1]],
            ["<std::thread::JoinHandle>::join", "ignore::walk::WalkParallel::run"]
        );
    }
}
