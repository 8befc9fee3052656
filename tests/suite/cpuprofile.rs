//! V8's CPU profiles. The snapshots of the fixtures show lines, categories and times.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

fn convert(profile: impl ToString) -> Ran {
    Sandbox::new().run_with_input(&["convert", "-", "--to", "folded"], profile.to_string())
}

fn node(id: u32, name: &str, mut links: Value) -> Value {
    links["id"] = id.into();
    links["callFrame"] = json!({"functionName": name});
    links
}

#[test]
fn parents_may_follow_their_children_and_the_profile_may_be_wrapped() {
    let nodes = [
        node(3, "", json!({"parent": 2})),
        node(2, "main", json!({"parent": 1})),
        node(1, "(root)", json!({})),
    ];
    let profile = json!({"nodes": nodes, "samples": [3, 2, 3, 1], "timeDeltas": [5, 5, -7, 5]});
    for profile in [json!({"profile": profile}), profile] {
        let ran = convert(profile).ok().says(&["left out 1 sample without a stack"]);
        assert_eq!(ran.stdout, "main 1\nmain;(anonymous) 2\n");
    }
}

#[test]
fn without_samples_the_hits_count() {
    let nodes = [node(1, "a", json!({"children": [2]})), node(2, "b", json!({"hitCount": 1e12}))];
    assert_eq!(convert(json!({"nodes": nodes})).ok().stdout, "a;b 1000000000000\n");
}

#[test]
fn a_broken_tree_is_refused() {
    let children = |id, children: &[u32]| node(id, "f", json!({"children": children}));
    let parent = |id, parent: u32| node(id, "f", json!({"parent": parent}));
    for (nodes, words) in [
        (vec![children(1, &[2]), children(2, &[1])], "nodes[0]: a cycle"),
        (vec![children(1, &[]), parent(2, 2)], "nodes[1]: a cycle"),
        (vec![children(1, &[3]), children(2, &[3]), children(3, &[])], "nodes[2]: has two parents"),
        (vec![children(1, &[9])], "nodes[0]: no node has the id 9"),
        (vec![children(1, &[]), children(1, &[])], "two nodes have the id 1"),
        (vec![children(2, &[])], "samples[0]: no node has the id 1"),
    ] {
        convert(json!({"nodes": nodes, "samples": [1], "timeDeltas": [1]})).fails(1, &[words]);
    }
    let short = json!({"nodes": [children(1, &[])], "samples": [1, 1], "timeDeltas": [1]});
    convert(short).ok().says(&["timeDeltas has no entry for 1 sample"]);
}

#[test]
fn deep_trees_are_read_in_both_forms() {
    const DEPTH: u32 = 100_000;
    let opening = r#"{"functionName":"f","children":["#.repeat(DEPTH as usize - 1);
    let closing = "]}".repeat(DEPTH as usize - 1);
    let nested = format!(r#"{{"head":{opening}{{"functionName":"f","hitCount":1}}{closing}}}"#);
    let listed =
        |id| format!(r#"{{"callFrame":{{"functionName":"f"}},"id":{id},"parent":{}}}"#, id - 1);
    let nodes: Vec<String> = (1..=DEPTH).rev().map(listed).collect();
    let listed = format!(r#"{{"nodes":[{}],"samples":[{DEPTH}]}}"#, nodes.join(","));
    for profile in [nested, listed] {
        assert!(
            convert(profile).ok().stdout == format!("{}f 1\n", "f;".repeat(DEPTH as usize - 1))
        );
    }
}

#[test]
#[ignore = "needs node and profiler-cli"]
fn the_loader_finds_the_samples_that_node_recorded() {
    let sandbox = Sandbox::new();
    let script = "\nfunction spin() { let s = 0; for (let i = 0; i < 1e8; i++) s += i; return s; }\n\
                  spin(); setTimeout(() => {}, 30);";
    let args = ["--cpu-prof", "--cpu-prof-name=app.cpuprofile", "app.js"];
    Ran::of(sandbox.write("app.js", script).program("node").args(args)).ok();
    sandbox.run(&["convert", "app.cpuprofile", "--strict", "-o", "out.json"]).ok();

    let recorded = read_json(sandbox.path("app.cpuprofile"));
    let mut expected: BTreeMap<String, f64> = BTreeMap::new();
    for id in recorded["samples"].as_array().unwrap() {
        let node = recorded["nodes"].as_array().unwrap().iter().find(|node| node["id"] == *id);
        let name = node.unwrap()["callFrame"]["functionName"].as_str().unwrap();
        *expected.entry(if name.is_empty() { "(anonymous)" } else { name }.into()).or_default() +=
            1.0;
    }
    expected.remove("(root)");
    let mut found: BTreeMap<String, f64> = BTreeMap::new();
    for function in loader::Loader::open(sandbox.path("out.json")).functions(0) {
        *found.entry(function[0].as_str().unwrap().into()).or_default() +=
            function[2].as_f64().unwrap();
    }
    found.retain(|_, weight| *weight > 0.0);
    assert_eq!(found, expected);
    assert!(found.contains_key("spin"));
    let functions = &read_json(sandbox.path("out.json"))["shared"];
    let strings = functions["stringArray"].as_array().unwrap();
    let spin = strings.iter().position(|text| text == "spin").unwrap();
    let names = functions["funcTable"]["name"].as_array().unwrap();
    let row = names.iter().position(|name| *name == spin).unwrap();
    assert_eq!(functions["funcTable"]["lineNumber"][row], 2);
}
