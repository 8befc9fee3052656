//! Source maps: one written by hand, and esbuild's.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::tools::tool;
use crate::support::*;

/// Functions start at the columns 10, 22 and 33, from 0.
const SCRIPT: &str = "function a(b){};let c=d=>1;e.map(f=>2)\n";

/// Each name of the script, by its column: 9 `knead` at 3:10, 11 `dough` at 3:16, 20 `rise` at 7:5,
/// 22 `hours` at 7:12, and 33 `loaf` at 9:9.
fn map() -> Value {
    json!({
        "version": 3,
        "sourceRoot": "../src",
        "sources": ["bread.js"],
        "names": ["knead", "dough", "rise", "hours", "loaf"],
        "mappings": "SAESA,EAAMC,SAIXC,EAAOC,WAEHC",
    })
}

/// One sample in each function of each script.
fn profile(urls: &[&str]) -> String {
    let calls = urls.iter().flat_map(|url| {
        [("a", 10), ("c", 22), ("", 33)].map(|(name, column)| {
            json!({"functionName": name, "url": url, "lineNumber": 0, "columnNumber": column})
        })
    });
    let nodes =
        (1..).zip(calls).map(|(id, call)| json!({"id": id, "callFrame": call, "hitCount": 1}));
    json!({"nodes": Vec::from_iter(nodes)}).to_string()
}

fn local(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let path = sandbox.path("my%20dist/app.js").to_str().unwrap().replace('\\', "/");
    let url = format!("file:///{}", path.trim_start_matches('/'));
    sandbox.write("in", profile(&[&url])).write("my dist/app.js", script);
    sandbox
}

/// Each function as `name folder/file:line`, with what was said.
fn functions(sandbox: &Sandbox, args: &[&str]) -> (BTreeSet<String>, Ran) {
    let ran = sandbox.run(&[&["convert", "in", "--to", "speedscope"], args].concat()).ok();
    let shown = |frame: &Value| {
        let parts: Vec<&str> = frame["file"].as_str()?.rsplit(['/', '\\']).collect();
        Some(format!(
            "{} {}/{}:{}",
            frame["name"].as_str()?,
            parts.get(1)?,
            parts[0],
            frame["line"]
        ))
    };
    (ran.json()["shared"]["frames"].as_array().unwrap().iter().filter_map(shown).collect(), ran)
}

#[track_caller]
fn assert_mapped(sandbox: &Sandbox, args: &[&str]) {
    let expected = ["(anonymous) src/bread.js:9", "knead src/bread.js:3", "rise src/bread.js:7"];
    assert_eq!(Vec::from_iter(functions(sandbox, &[args, &["--strict"]].concat()).0), expected);
}

#[test]
fn a_map_is_found_beside_its_script_by_its_comment_or_within_it() {
    assert_mapped(
        local(SCRIPT).write("my dist/app.js.map", map().to_string()),
        &["-t", "source-map"],
    );

    let named = local(&format!("{SCRIPT}//# sourceMappingURL=../maps/a%20b.map\n//# debugId=1\n"));
    assert_mapped(
        named.write("maps/a b.map", format!(")]}}'\n{:#}", map())),
        &["-t", "source-map"],
    );

    let encoded: String = map().to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
    let inline = local(&format!("{SCRIPT}//# sourceMappingURL=data:application/json,{encoded}"));
    assert_mapped(&inline, &["-t", "source-map"]);
}

#[test]
fn a_folder_may_hold_the_map_alone_and_mapping_twice_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in", profile(&["https://shop.invalid/static/bread.js?v=2"]));
    sandbox.write("maps/bread.js.map", map().to_string());
    assert_mapped(&sandbox, &["-t", "source-map=maps"]);
    let once = functions(&sandbox, &["-t", "source-map=maps"]).0;
    assert_eq!(functions(&sandbox, &["-t", "source-map=maps", "-t", "source-map=maps"]).0, once);
    functions(&sandbox, &["-t", "source-map"]).1.says(&["no source map covers", "source-map=DIR"]);
    sandbox.refuses(&["in", "-t", "source-map=absent"], 1, &["absent: is not a folder"]);
}

#[test]
fn a_namesake_of_the_script_does_not_get_its_map() {
    let sandbox = Sandbox::new();
    sandbox.write("maps/app.js.map", map().to_string());
    let mapped = |urls: &[&str]| {
        let (all, ran) = functions(sandbox.write("in", profile(urls)), &["-t", "source-map=maps"]);
        (all.iter().filter(|function| function.contains("bread.js")).count(), ran)
    };
    assert_eq!(mapped(&["/srv/node_modules/x/app.js", "node:internal/app.js"]).0, 0);
    let twins = ["https://shop.invalid/a/app.js", "https://shop.invalid/b/app.js"];
    assert!(matches!(mapped(&twins), (0, ran) if ran.stderr.contains("fits several scripts")));
    std::fs::remove_file(sandbox.path("maps/app.js.map")).unwrap();
    sandbox.write("maps/b/app.js.map", map().to_string());
    assert_eq!(mapped(&twins).0, 3);
    sandbox.write("app.js.map", map().to_string());
    assert_eq!(mapped(&["https://shop.invalid/%2e%2e/app.js"]).0, 0);
}

#[test]
fn a_name_stays_where_the_script_does_not_have_it() {
    let sandbox = local(&SCRIPT.replace("function a", "function z"));
    sandbox.write("my dist/app.js.map", map().to_string());
    assert!(functions(&sandbox, &["-t", "source-map"]).0.contains("a src/bread.js:3"));
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, transform: &str, file: &str) {
    let (all, ran) = functions(sandbox, &["-t", transform]);
    assert_eq!(all, functions(sandbox, &[]).0);
    ran.says(&[&format!("{file} is from another build")]);
}

#[test]
fn a_script_whose_functions_start_elsewhere_is_not_mapped() {
    for script in [format!("\n{SCRIPT}"), format!("x;{SCRIPT}"), SCRIPT.replace("e.map", "e.at")] {
        let sandbox = local(&script);
        sandbox.write("my dist/app.js.map", map().to_string());
        assert_refused(&sandbox, "source-map", "app.js");
    }
}

#[test]
fn a_change_after_a_large_library_is_noticed() {
    let library = "function a(b){}\n".repeat(50);
    let call = |line: usize| {
        let call =
            json!({"functionName": "a", "url": "app.js", "lineNumber": line, "columnNumber": 10});
        json!({"id": line + 1, "callFrame": call, "hitCount": 1})
    };
    let sandbox = Sandbox::new();
    sandbox.write("in", json!({"nodes": Vec::from_iter((0..=50).map(call))}).to_string());
    sandbox.write("maps/app.js.map", map().to_string());
    sandbox.write("maps/app.js", format!("{SCRIPT}{library}"));
    functions(&sandbox, &["-t", "source-map=maps", "--strict"]).1.says(&["mapped 1 function"]);
    sandbox
        .write("maps/app.js", format!("{SCRIPT}{}", library.replacen("function a(b){}\n", "", 1)));
    assert_refused(&sandbox, "source-map=maps", "app.js");
}

#[test]
fn a_stale_map_beside_the_right_script_is_not_used() {
    // Its names start three columns earlier, so that the first is within `function`.
    let stale = map().to_string().replace("SAESA", "MAESA");
    assert_refused(local(SCRIPT).write("my dist/app.js.map", stale), "source-map", "app.js.map");
}

#[test]
fn a_map_alone_must_lead_to_the_functions_of_its_sources() {
    let sandbox = Sandbox::new();
    let mut map = map();
    map["sourcesContent"] =
        json!(["\n\nfunction knead(dough) {}\n\n\n\nlet rise = hours => 1;\n\nall.map(loaf => 2)"]);
    sandbox.write("in", profile(&["https://shop.invalid/app.js"]));
    assert_mapped(sandbox.write("maps/app.js.map", map.to_string()), &["-t", "source-map=maps"]);
    map["sourcesContent"] = json!(["total = price + 1000;\n".repeat(9)]);
    sandbox.write("maps/app.js.map", map.to_string());
    assert_refused(&sandbox, "source-map=maps", "app.js.map");
}

#[test]
fn hermes_may_place_a_function_within_its_body() {
    let name = "a(http://localhost:8081/app.js?platform=android:1:14)";
    let trace = json!({
        "traceEvents": [],
        "samples": [{"ts": "0", "pid": 1, "tid": "1", "weight": "1", "sf": 1}],
        "stackFrames": {"1": {"name": name, "category": "JavaScript"}},
    });
    let sandbox = Sandbox::new();
    sandbox.write("in", trace.to_string());
    sandbox.write("maps/app.js", SCRIPT).write("maps/app.js.map", map().to_string());
    let all = functions(&sandbox, &["-t", "source-map=maps", "--strict"]).0;
    assert!(all.first().is_some_and(|it| it.ends_with(" src/bread.js:3")), "{all:?}");
}

#[test]
fn a_bad_map_is_a_warning_and_a_far_section_costs_nothing() {
    let sandbox = local(SCRIPT);
    let far = json!({"offset": {"line": 4_000_000_000_u32, "column": 0}, "map": map()});
    for (text, warning) in [
        ("{".into(), "app.js.map: JSON"),
        (map().to_string().replace("SAESA", "SEESA"), "app.js.map: "),
        (json!({"version": 3, "sections": [far]}).to_string(), "from another build"),
    ] {
        let (all, ran) =
            functions(sandbox.write("my dist/app.js.map", text), &["-t", "source-map"]);
        assert!(all.contains("a my%20dist/app.js:1"), "{all:?}");
        ran.says(&[warning]);
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_not_opened() {
    let sandbox = local(&format!("{SCRIPT}//# sourceMappingURL=../pipe\n"));
    tool(&sandbox, "mkfifo pipe");
    functions(&sandbox, &["-t", "source-map"]).1.says(&["no source map covers"]);
}

#[test]
#[ignore = "needs esbuild and Node"]
fn a_minified_bundle_shows_the_functions_of_its_sources() {
    let sandbox = Sandbox::new();
    for file in files_in(&fixture("programs/bundle")) {
        sandbox.write(&format!("src/{}", file_name(&file)), read(&file));
    }
    sandbox.write("package.json", r#"{"type": "module"}"#);
    let recorded = |script: &str, args: &[&str]| {
        tool(&sandbox, &format!("node --no-turbo-inlining --cpu-prof --cpu-prof-name=in {script}"));
        let all = functions(&sandbox, args).0.into_iter();
        Vec::from_iter(all.filter(|it| it.contains(" src/") && !it.ends_with("src/main.js:1")))
    };
    // V8's own names and lines for the sources.
    let expected = recorded("src/main.js", &[]);
    assert_eq!(expected.len(), 9, "{expected:?}");
    for flags in [
        "--minify --sourcemap",
        "--minify --sourcemap=inline",
        "--minify --sourcemap=external --format=esm",
        "--minify-identifiers --sourcemap",
    ] {
        tool(&sandbox, &format!("esbuild src/main.js --bundle {flags} --outfile=dist/app.js"));
        assert_eq!(recorded("dist/app.js", &["-t", "source-map", "--strict"]), expected, "{flags}");
        std::fs::remove_dir_all(sandbox.path("dist")).unwrap();
    }
}

#[test]
#[ignore = "needs esbuild and Node"]
fn the_script_and_the_map_of_a_later_build_are_refused() {
    let sandbox = Sandbox::new();
    for flags in ["--minify", ""] {
        for file in files_in(&fixture("programs/bundle")) {
            sandbox.write(&format!("src/{}", file_name(&file)), read(&file));
        }
        let build =
            format!("esbuild src/main.js --bundle {flags} --sourcemap --outfile=dist/app.js");
        tool(&sandbox, &build);
        tool(&sandbox, "node --no-turbo-inlining --cpu-prof --cpu-prof-name=in dist/app.js");
        let script = sandbox.read("dist/app.js");
        sandbox.write("alone/app.js.map", sandbox.read("dist/app.js.map"));
        functions(&sandbox, &["-t", "source-map=alone", "--strict"]).1.says(&["mapped "]);

        let added = "console.log(process.pid, 'is warming up');\n";
        sandbox.write("src/oven.js", added.to_owned() + &sandbox.read("src/oven.js"));
        tool(&sandbox, &build);
        assert_refused(&sandbox, "source-map", "app.js");
        sandbox.write("alone/app.js.map", sandbox.read("dist/app.js.map"));
        assert_refused(&sandbox, "source-map=alone", "app.js.map");
        assert_refused(sandbox.write("dist/app.js", script), "source-map", "app.js.map");
    }
}
