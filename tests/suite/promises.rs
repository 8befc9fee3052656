//! What programs and stored files depend on. A snapshot here may gain lines, but not lose any.

use profpipe::plugin::Kind;

use crate::support::*;

#[test]
fn the_plugins_are_as_released() {
    snapshot("surface-plugins", &Sandbox::new().run(&["plugins"]).ok().stdout);
}

#[test]
fn the_commands_and_flags_are_as_released() {
    let sandbox = Sandbox::new();
    let mut text = sandbox.run(&["--help"]).ok().stdout;
    let listed = text
        .lines()
        .skip_while(|&line| line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    for command in listed.filter(|&name| name != "help").map(String::from).collect::<Vec<_>>() {
        text +=
            &format!("\n======== {command}\n{}", sandbox.run(&[&command, "--help"]).ok().stdout);
    }
    snapshot("surface-help", &text.replace("profpipe.exe", "profpipe"));
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(sandbox.run(&["completions", shell]).ok().stdout.contains("symbol-dir"), "{shell}");
    }
    assert!(sandbox.run(&["man"]).ok().stdout.contains(".TH profpipe 1"));
    sandbox.run(&["man", "man1"]).ok();
    assert!(sandbox.read("man1/profpipe-convert.1").contains(r"\-\-symbol\-dir"));
}

fn with_files_of(release: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for file in files_in(&fixture(&format!("stored/{release}"))) {
        sandbox.write(file_name(&file), std::fs::read(&file).unwrap());
    }
    sandbox
}

#[test]
fn the_pipeline_files_of_0_1_run() {
    let sandbox = with_files_of("0.1");
    assert_eq!(sandbox.run(&["run", "pipeline.toml"]).ok().stdout, "main;onTap 1\nmain;paint 2\n");
    let diff = sandbox.run(&["run", "diff.toml"]).ok().json();
    assert_eq!(diff["a"]["busy"], 7.5, "{diff}");
}

#[test]
fn the_pipeline_files_of_0_2_run() {
    let sandbox = with_files_of("0.2");
    sandbox.run(&["run", "labels.toml", "--strict"]).ok();
    assert_eq!(sandbox.folded(&["out.pb.gz"]), "route=/b;cache 1000\n");
    sandbox.run(&["run", "downloads.toml", "--strict"]).ok();
    sandbox.run(&["run", "reports.toml", "--strict"]).ok();
    assert_eq!(read_json(sandbox.path("top.out"))["rows"][0]["self"], 900);
    sandbox.run(&["run", "sides.toml", "--strict"]).ok();
    assert_eq!(read_json(sandbox.path("diff.json"))["slower_gate"]["tripped"], false);
    let recorded = sandbox.folded(&["perf.data", PLAIN]);
    assert_eq!(sandbox.run(&["run", "perf-data.toml", "--strict"]).ok().stdout, recorded);
    assert_eq!(sandbox.run(&["run", "source-map.toml"]).ok().stdout, "top;knead 10\ntop;rise 5\n");
    sandbox.run(&["run", "flamegraph.toml", "--strict"]).ok();
    assert!(sandbox.read("out.svg").contains("Left out as idle: 0 "));
    sandbox.run(&["run", "html.toml", "--strict"]).ok();
    assert!(sandbox.read("out.html").contains("<h1>A heap</h1>"));
    sandbox.run(&["run", "jslb.toml", "--strict"]).ok();
    let allocated = sandbox.folded(&["heap.pb", "--weight", "alloc_space"]);
    assert_eq!(sandbox.folded(&["out.jslb.gz"]), allocated);
    sandbox.run(&["run", "otlp.toml", "--strict"]).ok();
    assert_eq!(sandbox.folded(&["out.otlp.txt"]), allocated);
}

#[test]
fn the_pipeline_files_of_0_3_run() {
    let sandbox = with_files_of("0.3");
    sandbox.run(&["run", "jsonl.toml", "--strict"]).ok();
    assert_eq!(sandbox.top("out.jsonl", "").own("main"), -1.5);
    sandbox.run(&["run", "sharing.toml", "--strict"]).ok();
    assert_eq!(sandbox.top("shared.jsonl", "--weight=faults").own("mtext-1"), -1.5);
    sandbox.run(&["run", "sum.toml", "--strict"]).ok();
    assert_eq!(sandbox.top("summed.jsonl", "--weight=faults").own("main"), -3.0);
    sandbox.run(&["run", "fleet.toml"]).ok().says(&["summed 2 profiles"]);
    let ran = sandbox.run(&["run", "branches.toml", "--param", "name=heat"]).ok();
    assert_eq!(ran.stdout, "main;bake 8\nmain;epoll_wait 4\n");
    assert_eq!(read_json(sandbox.path("top.json"))["rows"].as_array().unwrap().len(), 2);
}

#[test]
fn the_plugins_toml_of_0_1_is_accepted() {
    let sandbox = with_files_of("0.1");
    sandbox.write("a.json", read(fixture("processed/sparse-meta-last.json")));
    sandbox.run(&["run", "fold", "a.json", "--plugins", "plugins.toml"]).ok();
    assert_eq!(sandbox.read("a.json.gz"), "ruby;<main> 15\n");
}

#[test]
fn the_profiles_that_0_1_wrote_open_whole() {
    let sandbox = with_files_of("0.1");
    for (stored, source) in [
        ("timed.json", "processed/browser-v41.json"),
        ("aggregated.json", "macos-sample/forms.txt"),
    ] {
        let plain = "--no-default-transforms";
        assert_eq!(
            sandbox.describe(&[stored, plain]),
            describe::describe(&read_json(sandbox.path(stored)))
        );
        let digest_of =
            |file: &str| sandbox.run(&["digest", file, plain]).ok().stdout.replace(file, "");
        assert_eq!(digest_of(stored), digest_of(&fixture(source)));
    }
    for stored in ["timed.sym", "timed.pb.gz", "timed.speedscope.json"] {
        let stacks = "0x900 5\n0x900;paint 30\nmain;onTap 10\nmain;paint;blend;mix 20\n";
        let expected = if stored == "timed.pb.gz" {
            stacks.replace("0\n", "\n").replace(" 5", " 1")
        } else {
            stacks.into()
        };
        assert_eq!(
            sandbox.folded(&[stored, "--set", "folded.weight=samples"]),
            expected,
            "{stored}"
        );
    }
}

/// They were written from `heap.pb`, `evented.speedscope.json` and perf's `call-graphs.txt`.
#[test]
fn the_profiles_that_0_2_wrote_open_whole() {
    let sandbox = with_files_of("0.2");
    let top = |file: &str| {
        let mut report = sandbox.run(&["top", file, "--json"]).ok().json();
        report["rows"] = top::bare(&report["rows"]);
        ["weight", "measures", "unit", "total", "idle", "rows"].map(|key| report[key].clone())
    };
    for ending in ["json", "jslb", "pb.gz", "otlp", "otlp.json", "sym", "speedscope.json"] {
        let file = format!("labels.{ending}");
        assert_eq!(top(&file), top("heap.pb"), "{file}");
        if !["sym", "speedscope.json"].contains(&ending) {
            let labelled = sandbox.folded(&[&file, "-t", "label-frames=route"]);
            assert_eq!(labelled, "route=/a;accept 100\nroute=/b;cache 900\n", "{file}");
        }
    }
    for file in ["stretches.json", "stretches.jslb"] {
        let cut = sandbox.folded(&[file, "-t", "time-range=2ms..4.5ms"]);
        assert_eq!(cut, "main 500\nmain;parse 500\nmain;parse;parse 1500\npoll 250\n", "{file}");
    }
    for file in ["events.json", "events.sym", "events.pb.gz"] {
        assert_eq!(top(file), top(&fixture("perf-script/call-graphs.txt")), "{file}");
    }
}

/// They were written from `every-line.jsonl`.
#[test]
fn the_profiles_and_snapshots_that_0_3_wrote_open_whole() {
    let sandbox = with_files_of("0.3");
    for ending in ["json", "jslb", "jsonl"] {
        let snapshot = ["convert", &format!("written.{ending}"), PLAIN, "--to", "snapshot"];
        assert_eq!(sandbox.run(&snapshot).ok().stdout, sandbox.read("written.snap"), "{ending}");
    }
    for ending in ["pb.gz", "otlp", "otlp.json", "sym", "speedscope.json"] {
        let top = sandbox.top(&format!("written.{ending}"), PLAIN);
        assert_eq!(top.json["caveats"][0], "3 samples were lost", "{ending}");
        let shares = [top.own("heat"), top.number("idle")].map(|it| it / top.number("total"));
        assert_eq!(shares, [0.5, 0.25], "{ending}");
    }
    sandbox.run(&["test", &fixture("stored/0.3/tested.toml")]).ok();
}

/// A new option goes into the files of the next release, in a folder of their own.
#[test]
fn every_option_is_in_a_stored_pipeline_file() {
    let releases = std::fs::read_dir(fixture("stored")).unwrap().map(|entry| entry.unwrap().path());
    let files = releases
        .flat_map(|release| files_in(release.to_str().unwrap()))
        .filter(|file| file.ends_with(".toml"));
    let files: Vec<toml::Table> = files.map(|file| read_text(file).parse().unwrap()).collect();
    for plugin in built_in_setup().registry.all() {
        let section = match plugin.kind() {
            Kind::Importer => "input",
            Kind::Transform => "transform",
            Kind::Exporter => "output",
        };
        let stages = files.iter().filter_map(|file| file.get(section)?.as_array()).flatten();
        let own = stages
            .filter(|stage| stage.get("use").and_then(toml::Value::as_str) == Some(plugin.name()));
        for option in plugin.options() {
            assert!(
                own.clone().any(|stage| stage.get(option.name()).is_some()),
                "{}.{}",
                plugin.name(),
                option.name()
            );
        }
    }
}
