//! What must not get into an output unasked.

use serde_json::{Value, json};

use crate::support::*;

fn pages(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    let profile = sandbox.run(&[&["convert"], args].concat()).ok().json();
    profile["pages"].as_array().unwrap().iter().map(|page| page["innerWindowID"].clone()).collect()
}

#[test]
fn filters_drop_the_pages_that_nothing_refers_to() {
    let sandbox = Sandbox::new();
    let input = fixture("privacy/pages.gecko.json");
    assert_eq!(pages(&sandbox, &[&input]), [7]);
    for filter in ["threads=Compositor", "sum", "focus=paint", "hide=paint", "time-range=..1s"] {
        assert!(pages(&sandbox, &[&input, "-t", filter]).is_empty(), "{filter}");
    }

    let mut profile = read_json(&input);
    let frame = json!({"tabID": 1, "innerWindowID": 8, "url": "a", "embedderInnerWindowID": 7});
    let other = json!({"tabID": 2, "innerWindowID": 9, "url": "b", "embedderInnerWindowID": 0});
    profile["pages"].as_array_mut().unwrap().extend([frame, other]);
    profile["threads"][0]["frameTable"]["data"][0][2] = 8.into();
    sandbox.write("framed.json", profile.to_string());
    assert_eq!(pages(&sandbox, &["framed.json", "-t", "threads=Compositor"]), [7, 8]);
    assert!(pages(&sandbox, &["framed.json", "-t", "drop=paint"]).is_empty());
}

#[test]
fn the_arguments_in_other_recorders_files_go_into_no_output() {
    let sandbox = Sandbox::new();
    let process = r#"process 7:"/bin/python app.py --token=SECRET""#;
    let event = |phase, ts| json!({"name": process, "ph": phase, "pid": 7, "tid": 7, "ts": ts});
    let pyinstrument = read_text(fixture("functions/pyinstrument.speedscope.json"));
    let mut firefox = read_json(fixture("privacy/pages.gecko.json"));
    firefox["meta"]["arguments"] = "--token=SECRET".into();
    sandbox.write("in.folded", "a 1\n");
    let mut otlp =
        sandbox.run(&["convert", "in.folded", "--to=otlp", "--set=otlp.json=true"]).ok().json();
    let attribute = json!({"key": "process.command_line", "value": {"stringValue": "app SECRET"}});
    otlp["resourceProfiles"][0]["resource"] = json!({"attributes": [attribute]});

    for input in [
        format!("{process};main (app.py:3) 1\n"),
        json!([event("B", 0), event("E", 9)]).to_string(),
        pyinstrument.replace("selfy.py'", "selfy.py --token=SECRET'"),
        firefox.to_string(),
        otlp.to_string(),
    ] {
        assert!(input.contains("SECRET"));
        sandbox.write("input", &input);
        for output in ["o.json", "o.pb.gz", "o.speedscope.json", "o.svg", "o.html", "o.txt"] {
            sandbox.run(&["convert", "input", "-o", output]).ok();
            let written = String::from_utf8_lossy(&read(sandbox.path(output))).into_owned();
            assert!(!written.contains("SECRET"), "{output} of {input}");
        }
    }
}

#[test]
fn pages_and_pictures_name_their_inputs_without_folders() {
    let sandbox = Sandbox::new();
    for run in ["private/base/1.folded", "private/base/2.folded", "private/new/1.folded"] {
        sandbox.write(run, "main;work 100\n");
    }
    let [one, other] = ["private/base/1.folded", "private/new/1.folded"];
    let commands: [(&[&str], &str); 9] = [
        (&["convert", one, "-o", "o.html"], "1.folded"),
        (&["convert", one, other, "-o", "o.html"], "1.folded"),
        (&["convert", one, other, "-o", "o.svg"], "1.folded"),
        (&["convert", one, "-o", "o.svg"], "1.folded"),
        (&["digest", one, "-o", "o.html"], "1.folded"),
        (&["digest", one, "--list-threads", "-o", "o.html"], "1.folded"),
        (&["top", one, other, "-o", "o.html"], "1.folded"),
        (&["diff", one, other, "-o", "o.html"], "1.folded"),
        (&["diff", "private/base", "private/new", "-o", "o.html"], "base"),
    ];
    for (command, name) in commands {
        sandbox.run(command).ok();
        let written = sandbox.read(command.last().unwrap());
        assert!(written.contains(name) && !written.contains("private"), "{command:?}");
    }
}
