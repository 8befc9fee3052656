//! Unusual weights, stacks and names must not make a digest mislead.

use serde_json::{Value, json};

use super::{digest, digest_json, totals};
use crate::support::*;

/// A processed profile made from folded stacks, and then changed.
fn processed(folded: &str, change: impl FnOnce(&mut Value)) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut profile = sandbox.write("p", folded).run(&["convert", "p"]).ok().json();
    change(&mut profile);
    sandbox.write("p", profile.to_string());
    sandbox
}

fn text(sandbox: &Sandbox) -> String {
    digest(sandbox, &["p"]).ok().stdout
}

#[test]
fn only_a_blocking_leaf_is_idle() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "kevent_id 1\ntrackevent 2\npoll 4\npollute 8\npoll;draw 16\n");
    assert_eq!(totals(&digest_json(&sandbox, &["p"])), [31.0, 5.0, 26.0]);
    assert!(text(sandbox.write("p", "main;poll 3\n")).contains("BUSY 0 (0%)\nall idle"));
}

#[test]
fn a_profile_uses_its_own_systems_list_and_time_on_the_cpu_is_never_idle() {
    let sandbox = Sandbox::new();
    sandbox.write("p", "3 Thread_1\n  2 epoll_wait\n  1 kevent\n");
    assert_eq!(digest_json(&sandbox, &["p"])["idle"], 1);
    sandbox.write("p", "poll 1\npoll;do_syscall_64_[k] 2\n");
    assert_eq!(totals(&digest_json(&sandbox, &["p"])), [3.0, 0.0, 3.0]);
    sandbox.write("p", "app 1 1.0: 1 cpu-clock:\n\t10 poll+0x1 (/lib/libc.so.6)\n\n");
    assert_eq!(totals(&digest_json(&sandbox, &["p"])), [1.0, 0.0, 1.0]);
}

#[test]
fn an_idle_category_is_inherited_until_a_callee_has_its_own() {
    let sandbox = processed("wait;sleep 3\nwait;sleep;paint 4\n", |profile| {
        let category = |name| json!({"name": name, "color": "grey", "subcategories": ["Other"]});
        profile["meta"]["categories"] = json!(["Other", "Idle", "Graphics"].map(category));
        profile["shared"]["frameTable"]["category"] = json!([1, null, 2]);
        profile["shared"]["frameTable"]["subcategory"] = json!([0, null, 0]);
    });
    assert_eq!(totals(&digest_json(&sandbox, &["p"])), [7.0, 3.0, 4.0]);
}

#[test]
fn samples_without_a_stack_are_shown() {
    let sandbox = Sandbox::new();
    let report = digest_json(sandbox.write("p", "5 Thread_1\n  2 f\n"), &["p"]);
    assert_eq!(
        top::bare(&report["hotspots"]),
        json!([{"name": "(no stack)", "self": 3}, {"name": "f", "self": 2}])
    );
}

#[test]
fn a_profile_without_samples_says_so() {
    let sandbox = Sandbox::new();
    assert!(
        text(sandbox.write("p", "0 Thread_1\n  0 f\n")).contains("BUSY 0\nthere are no samples\n")
    );
    assert_eq!(totals(&digest_json(&sandbox, &["p"])), [0.0; 3]);
}

#[test]
fn negative_weights_keep_shares_within_100_percent() {
    let sandbox = processed("grow 1\nshrink 1\n", |profile| {
        profile["threads"][0]["samples"]["weight"] = json!([600, -400]);
        profile["threads"][0]["samples"]["weightType"] = "bytes".into();
    });
    let text = text(&sandbox);
    for part in ["total 200 bytes\n", "of 1000 bytes", "60.0%   600 bytes", "-40.0%  -400 bytes"] {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn fractions_add_up_and_ties_go_by_name() {
    let sandbox = Sandbox::new();
    let report = digest_json(sandbox.write("p", "x;b 0.1\ny;b 0.2\na 0.3\n"), &["p"]);
    assert_eq!(
        top::bare(&report["hotspots"]),
        json!([{"name": "a", "self": 0.3}, {"name": "b", "self": 0.3}])
    );
    assert_eq!(report["busy"], 0.6);
}

#[test]
fn deep_recursion_and_huge_counts_are_counted_once() {
    let sandbox = Sandbox::new();
    sandbox.write("p", format!("{}g 1000000000000\nh 1000000000000\n", "f;".repeat(100_000)));
    let report = digest_json(&sandbox, &["p", "^f$", "--thread", "f"]);
    assert_eq!(report["watch"][0]["busy"], 1_000_000_000_000_u64);
    assert_eq!(report["paths"][0]["frames"], json!(["f", "g"]));
    assert!(text(&sandbox).contains("50.0%  1000000000000  f\n"));
}

#[test]
fn names_cannot_steer_a_terminal_or_leave_their_markdown_cell() {
    let name = "a\x1b]0;x\x07\u{9b}\u{202e}\n# b | `c` <img> \\| @d";
    let sandbox = processed("f 1\n", |profile| {
        let strings = profile["shared"]["stringArray"].as_array_mut().unwrap();
        *strings.iter_mut().find(|text| *text == "f").unwrap() = name.into();
        profile["threads"][0]["name"] = name.into();
    });
    for mode in [&["--thread", "b"][..], &["--list-threads"], &["--diff", "p", "--watch", "b | `"]]
    {
        for style in ["text", "markdown", "json"] {
            let setting = format!("digest.style={style}");
            let out = digest(&sandbox, &[&["p", "--set", &setting], mode].concat()).ok().stdout;
            assert!(
                !out.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']) && !out.contains("\n# b")
            );
            let leaks = ["b |", "`c", "<img", "@d"].iter().any(|part| out.contains(part));
            assert_eq!(leaks, style != "markdown", "{out}");
        }
    }
    assert_eq!(digest_json(&sandbox, &["p"])["hotspots"][0]["name"], name);
}

#[test]
fn long_names_are_cut_in_text_but_not_in_json() {
    let (sandbox, name) = (Sandbox::new(), "λ".repeat(300));
    sandbox.write("p", format!("{name} 1\n"));
    assert!(text(&sandbox).contains(&format!("  {}…{}\n", "λ".repeat(47), "λ".repeat(72))));
    assert_eq!(digest_json(&sandbox, &["p"])["hotspots"][0]["name"], name);
}
