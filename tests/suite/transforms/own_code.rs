//! `own-code`, and the reports that prefer the same code.

use serde_json::{Value, json};

use crate::support::*;

/// A frame is `name`, `name@file` or `name@@library`.
fn line(frames: &str, samples: u32) -> String {
    let frame = |text: &str| match Vec::from_iter(text.splitn(3, '@'))[..] {
        [name, "", library] => json!({"name": name, "library": library}),
        [name, ..] if text.contains('@') => json!({"name": name, "file": text[name.len() + 1..]}),
        _ => json!(text),
    };
    format!(
        "{}\n",
        json!({"stack": Value::from_iter(frames.split(';').map(frame)), "weights": {"samples": samples}})
    )
}

fn own(frames: &str, transform: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    let top = sandbox.write("p.jsonl", line(frames, 1)).top("p.jsonl", &format!("-t {transform}"));
    top.names().into_iter().map(String::from).collect()
}

#[test]
fn each_language_s_libraries_are_charged_to_their_caller() {
    for frames in [
        "w::hot@src/w.rs;hashbrown::raw::find@/rust/deps/hashbrown-0.15.2/src/raw/mod.rs;core::ptr::read@/rustc/abc/library/core/src/ptr.rs",
        "w::hot@src/w.rs;serde::de::visit@/home/u/.cargo/registry/src/index/serde-1.0.0/src/de.rs;malloc@@libc.so.6",
        "<w::Key as core::hash::Hash>::hash;<u64 as core::hash::Hash>::hash;<alloc::vec::Vec as core::ops::Drop>::drop",
        "std::hash::operator()@key.h;std::sort@/usr/include/c++/12/bits/stl_algo.h;do_syscall_64@@[kernel.kallsyms]",
        "main.dedupe@/app/main.go;slices.Index@slices/slices.go;net.(*conn).Read;x.Do@/go/pkg/mod/x@v1.2.0/x.go",
        "io.shop.Cart.sum;java.util.ArrayList.contains;io.netty.Channel.read",
        "dedupe@/app/app.py;loads@/usr/lib/python3.12/json/__init__.py;get@/app/.venv/lib/python3.12/site-packages/x.py",
        "dedupe@file:///app/app.js;map@file:///app/node_modules/lodash/map.js;indexOf",
    ] {
        assert_eq!(own(frames, "own-code"), [frames.split(['@', ';']).next().unwrap()]);
    }
}

#[test]
fn what_no_own_code_called_has_a_row_and_a_pattern_keeps_more() {
    assert_eq!(own("runtime.gcBgMarkWorker;runtime.scanobject", "own-code"), ["(no own code)"]);
    let frames =
        "run@/app/app.py;parse@/v/site-packages/mine/a.py;sub@/usr/lib/python3.12/re/__init__.py";
    assert_eq!(own(frames, "own-code=/mine/"), ["parse", "run"]);
}

#[test]
fn the_digest_and_the_diff_name_own_code() {
    let sandbox = Sandbox::new();
    let hot = "runtime.main;main.main;main.dedupe;slices.Contains;slices.Index";
    sandbox.write("base.jsonl", line(hot, 100) + &line("runtime.main;main.main;main.render", 100));
    sandbox.write("new.jsonl", line(hot, 5000) + &line("runtime.main;main.main;main.render", 100));
    for file in ["base.jsonl", "new.jsonl"] {
        let digest = sandbox.run(&["digest", file, "--json"]).ok().json();
        assert_eq!(digest["inclusive"][0]["name"], "main.dedupe");
        assert!(!digest["inclusive"].to_string().contains("slices"), "{digest}");
    }
    let digest = sandbox.run(&["digest", "new.jsonl"]).ok().stdout;
    assert!(digest.contains("hottest in the program's own code: main.dedupe, 98.0%"), "{digest}");
    let diff = sandbox.run(&["diff", "base.jsonl", "new.jsonl"]).ok().stdout;
    assert!(diff.contains("mostly in main.dedupe"), "{diff}");
}
