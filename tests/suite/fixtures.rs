//! The snapshot harness. An importer or a built-in pipeline joins it by adding a fixture, and
//! fails it without one.

use crate::support::*;

/// Each importer's name, with each of its fixtures.
pub fn importer_fixtures() -> Vec<(String, String)> {
    let of_importer =
        |name: String| files_in(&fixture(&name)).into_iter().map(move |file| (name.clone(), file));
    let fixtures = plugin_names("Importers").into_iter().flat_map(of_importer);
    fixtures.filter(|(_, file)| !file.ends_with(".syms.json")).collect()
}

/// The same without the call graphs.
pub fn fixtures_with_stacks() -> Vec<(String, String)> {
    let is_graph = |file: &str| {
        file.ends_with(".pstats") || ["calls.out", "graph.json"].contains(&file_name(file))
    };
    importer_fixtures().into_iter().filter(|(_, file)| !is_graph(file)).collect()
}

#[test]
fn each_fixture_is_detected_and_read_as_its_snapshot_shows() {
    for (importer, file) in importer_fixtures() {
        let ran = Sandbox::new()
            .run(&["convert", &file, "--no-default-transforms", "--to=snapshot"])
            .ok()
            .says(&[&format!("({importer}: ")]);
        let warnings: String =
            ran.stderr.split_inclusive('\n').filter(|line| line.starts_with("warning")).collect();
        let text = warnings.replace(&file, file_name(&file)) + &ran.stdout;
        snapshot(&format!("import-{importer}-{}", file_name(&file)), &text);
    }
}

#[test]
fn each_fixture_is_detected_without_its_name() {
    let sandbox = Sandbox::new();
    for (importer, file) in importer_fixtures() {
        let flags = [PLAIN, "-t", "estimate-stacks"];
        let args = [&["convert", "-", "--to", "folded"][..], &flags].concat();
        let piped =
            sandbox.run_with_input(&args, read(&file)).ok().says(&[&format!("({importer}: ")]);
        assert_eq!(piped.stdout, sandbox.folded(&[&[&*file][..], &flags].concat()), "{file}");
    }
}

#[test]
fn what_we_write_is_read_back_unchanged() {
    let sandbox = Sandbox::new();
    for (_, file) in fixtures_with_stacks() {
        sandbox.run(&["convert", &file, "--no-default-transforms", "-o", "once.json.gz"]).ok();
        let once = describe::describe(&read_json(sandbox.path("once.json.gz")));
        assert_eq!(sandbox.describe(&["once.json.gz", "--no-default-transforms"]), once, "{file}");
    }
}

#[test]
fn each_built_in_pipeline_gives_what_its_snapshot_shows() {
    let config: toml::Table = read_text(repository().join("plugins.toml")).parse().unwrap();
    for name in config["pipeline"].as_table().unwrap().keys() {
        let inputs: Vec<String> =
            read_text(fixture(&format!("pipelines/{name}.inputs"))).lines().map(fixture).collect();
        let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
        let sandbox = Sandbox::new();
        sandbox.run(&[&["run", name, "-o", "result.json"], &inputs[..]].concat()).ok();
        snapshot(
            &format!("pipeline-{name}"),
            &sandbox.describe(&["result.json", "--no-default-transforms"]),
        );
    }
}

#[test]
#[ignore = "needs profiler-cli"]
fn the_real_loader_opens_every_fixture_once_converted() {
    let sandbox = Sandbox::new();
    for (_, file) in fixtures_with_stacks() {
        sandbox.run(&["convert", &file, "-o", "out.json.gz"]).ok();
        let written = read_json(sandbox.path("out.json.gz"));
        let loader = loader::Loader::open(sandbox.path("out.json.gz"));
        assert_eq!(loader.threads().len(), written["threads"].as_array().unwrap().len(), "{file}");
        for (number, thread) in written["threads"].as_array().unwrap().iter().enumerate() {
            let samples = &thread["samples"];
            let rows = (0..samples["stack"].as_array().unwrap().len())
                .filter(|&row| !samples["stack"][row].is_null());
            let weight: f64 = rows.map(|row| samples["weight"][row].as_f64().unwrap_or(1.0)).sum();
            let found: f64 =
                loader.functions(number).iter().map(|function| function[2].as_f64().unwrap()).sum();
            // The loader sums in single precision.
            assert!(
                (found - weight).abs() <= 1e-6 * weight.abs(),
                "{file}, thread {number}: {found}, not {weight}"
            );
        }
    }
}
