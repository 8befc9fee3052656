//! Pipeline files and plugins.toml.

use crate::support::*;

const THREADS_ON: &str = "[defaults.folded]\nthreads = true\n";

fn with_profile(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, read(fixture("processed/sparse-meta-last.json")));
    sandbox
}

fn shows_threads(ran: Ran) -> bool {
    ran.ok().stdout.starts_with("ruby;")
}

#[test]
fn paths_are_relative_to_the_file_and_may_hold_globs_and_placeholders() {
    let sandbox = with_profile("jobs [1]/in/a.b.json");
    let pipeline = "[[input]]\npath = 'in/*.json'\n[[output]]\npath = '{stem}.folded'\n\
                    [[output]]\npath = '{dir}/{stem}-copy{ext}'\n[[output]]\nuse = 'folded'\nthreads = true\n";
    assert!(shows_threads(
        sandbox.write("jobs [1]/p.toml", pipeline).run(&["run", "jobs [1]/p.toml"])
    ));
    assert!(sandbox.read("jobs [1]/a.b.folded").starts_with("<main> 2\n"));
    assert!(sandbox.path("jobs [1]/in/a.b-copy.json").exists());
}

#[test]
fn the_command_line_replaces_inputs_and_the_first_output() {
    let sandbox = with_profile("a.json");
    let pipeline = "[[input]]\npath = 'absent.json'\n[[output]]\npath = 'first.json'\n[[output]]\npath = 'second.folded'\n";
    sandbox
        .write("jobs/p.toml", pipeline)
        .run(&["run", "jobs/p.toml", "a.json", "-o", "mine.folded"])
        .ok();
    assert_eq!(sandbox.read("mine.folded"), sandbox.read("jobs/second.folded"));
    assert!(!sandbox.path("jobs/first.json").exists());
}

#[test]
fn the_lean_pipeline_writes_beside_its_input() {
    let sandbox = with_profile("in/raw.json.gz");
    sandbox.run(&["run", "lean", "in/raw.json.gz"]).ok();
    assert_eq!(read_json(sandbox.path("in/raw-demangled.json.gz"))["threads"][0]["name"], "ruby");
    sandbox
        .run(&["run", "lean", "in/raw.json.gz", "-o", "a.folded"])
        .ok()
        .says(&["writes `processed` to a.folded"]);
    sandbox.run(&["run", "laen"]).fails(2, &["unknown pipeline `laen`; did you mean `lean`?"]);
    sandbox.run(&["run", "lean"]).fails(2, &["there is no input"]);
}

#[test]
fn a_mistake_is_shown_with_file_line_and_nearest_name_before_any_input_is_read() {
    for (text, message) in [
        (
            "[[transform]]\nuse = 'symbolicat'",
            "p.toml:4: unknown transform `symbolicat`; did you mean `symbolicate`?",
        ),
        (
            "[[transform]]\nuse = 'symbolicate'\nsever = 'x'",
            "p.toml:5: symbolicate: unknown option `sever`; did you mean `server`?",
        ),
        ("[[transform]]\nuse = 'folded'", "p.toml:4: there is no transform `folded`, only the "),
        ("[[transform]]\ninlines = false", "p.toml:3: name the transform with `use`"),
        (
            "[[output]]\nuse = 'folded'\nthreads = 'yes'",
            "p.toml:5: folded.threads: expected true or false, found \"yes\"",
        ),
        (
            "[[output]]\npaht = 'a.json'",
            "p.toml:4: processed: unknown option `paht`; did you mean `path`?",
        ),
        (
            "[[output]]\npath = '{stm}.json'",
            "p.toml:3: unknown placeholder `stm`; did you mean `stem`?",
        ),
        ("[[output]]\nuse = 'digest'\nmax_paths = -1", "p.toml:5: digest.max_paths: invalid value"),
        ("[[outputs]]", "p.toml:3: unknown section `outputs`; did you mean `output`?"),
        ("[output]", "p.toml:3: write each stage as `[[output]]`"),
        ("[[output]]\npath = ", "p.toml:4: "),
        ("[[output]]\npath = '$OUT/a.svg'", "p.toml:3: `$OUT/a.svg` is not expanded"),
        ("[[input]]\npath = '~/a.json'", "write `{params.home}`"),
        (
            "[[transform]]\nuse = 'symbolicate'\ndirs = ['${DEBUG}']",
            "p.toml:5: `${DEBUG}` is not expanded",
        ),
        ("[[output]]\npath = '{params.out}/a.svg'", "p.toml:3: unknown parameter `out`"),
        ("[[output]]\npath = '{param.out}/a.svg'", "did you mean `params`?"),
        ("[params]\nout = 'x'", "p.toml:4: declare it as `out = { default = VALUE }`"),
        (
            "[params]\nout = { defualt = 'x' }",
            "p.toml:4: unknown key `defualt`; did you mean `default`?",
        ),
        ("[[output]]\ntransform = [\n{ use = 'hid' }]", "p.toml:5: unknown transform `hid`"),
        ("[[output]]\ntransform = ['demangle']", "p.toml:4: write a transform as a table"),
        (
            "[[output]]\nuse = 'top'\ntransform = ['demangle']",
            "p.toml:5: top: only an input or an output",
        ),
        (
            "[[output]]\ntransforms = []",
            "p.toml:4: processed: unknown option `transforms`; did you mean `transform`?",
        ),
        (
            "[[transform]]\npipeline = 'defualt'",
            "p.toml:4: unknown pipeline `defualt`; did you mean `default`?",
        ),
        (
            "[[transform]]\npipeline = 'default'\nraw = true",
            "p.toml:5: a stage that includes a pipeline takes no",
        ),
        ("id = 'a'\n[[output]]\nid = 'a'", "p.toml:5: the stage at p.toml:3 has the id `a` too"),
        ("[[output]]\nid = 'a.b'", "p.toml:4: an id may hold only"),
        ("plugins = 'mine.toml'", "p.toml:3: `plugins` must stand at the top of the file"),
        ("[[test]]\ninput = 'a'", "p.toml:3: a test needs a `name`"),
        (
            "[[test]]\nname = 'a'\ninputs = 'a'",
            "p.toml:5: unknown key `inputs`; did you mean `input`?",
        ),
        (
            "[[test]]\nname = 'a b'\n[[test]]\nname = 'A/b'",
            "p.toml:5: `A/b` and the test at p.toml:3 would share",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("p.toml", format!("[[input]]\npath = 'absent*'\n{text}\n"));
        sandbox.run(&["run", "p.toml"]).fails(2, &[message]);
        sandbox.run(&["run", "p.toml", "--check"]).fails(2, &[message]);
    }
}

#[test]
fn a_check_reads_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .write("bad.json", "nonsense")
        .write("p.toml", "[[input]]\npath = 'bad.json'\n[[output]]\npath = 'out.json'\n");
    sandbox.run(&["run", "p.toml", "--check"]).ok();
    assert_eq!(sandbox.names(), ["bad.json", "p.toml"]);
    sandbox
        .run(&["run", "p.toml", "--check", "a", "b"])
        .fails(2, &["`processed` would be given 2 profiles, but takes one"]);
}

#[test]
fn each_layer_of_options_beats_the_one_below() {
    let sandbox = with_profile("a.json");
    sandbox.write("on.toml", THREADS_ON).write("unset.toml", "[[output]]\nuse = 'folded'");
    sandbox.write("off.toml", "[[output]]\nuse = 'folded'\nthreads = false");
    assert!(!shows_threads(sandbox.run(&["run", "unset.toml", "a.json"])));
    assert!(shows_threads(sandbox.run(&["run", "unset.toml", "a.json", "--plugins", "on.toml"])));
    assert!(!shows_threads(sandbox.run(&["run", "off.toml", "a.json", "--plugins", "on.toml"])));
    assert!(shows_threads(sandbox.run(&[
        "run",
        "off.toml",
        "a.json",
        "--set",
        "folded.threads=true"
    ])));
}

#[test]
fn plugins_toml_comes_from_the_environment_or_the_configuration_folder_but_not_the_current_one() {
    let sandbox = with_profile("a.json");
    let args = ["convert", "a.json", "--to", "folded"];
    assert!(!shows_threads(sandbox.write("plugins.toml", THREADS_ON).run(&args)));
    assert!(shows_threads(Ran::of(sandbox.command(&args).env("PROFPIPE_PLUGINS", "plugins.toml"))));
    assert!(shows_threads(sandbox.write("config/profpipe/plugins.toml", THREADS_ON).run(&args)));
}

#[test]
fn plugins_toml_adds_pipelines_and_is_checked_whole() {
    let sandbox = with_profile("a.json");
    sandbox.write("etc/mine.toml", "[[pipeline.fold.output]]\npath = '{stem}.folded'\n");
    sandbox.run(&["run", "fold", "a.json", "--plugins", "etc/mine.toml"]).ok();
    assert!(sandbox.path("a.folded").exists());
    sandbox.write("bad.toml", "[defaults.folded]\nthread = true\n");
    sandbox.refuses(
        &["a.json", "--plugins", "bad.toml"],
        2,
        &["bad.toml:2: folded: unknown option `thread`"],
    );
}

#[test]
fn a_printed_pipeline_does_what_the_command_does() {
    let sandbox =
        with_profile("a \"b\".json".replace('"', if cfg!(windows) { "'" } else { "\"" }).as_str());
    let input = sandbox.names().remove(0);
    let args =
        ["convert", &input, "--to", "folded", "--set", "folded.threads=true", "--symbol-dir", "x"];
    let printed = sandbox.run(&[&args[..], &["--print-pipeline"]].concat()).ok().stdout;
    assert!(
        printed.contains("[[transform]]\nuse = \"symbolicate\"\ndirs = [\"x\"]\n"),
        "{printed}"
    );
    assert_eq!(
        sandbox.write("p.toml", printed).run(&["run", "p.toml"]).ok().stdout,
        sandbox.run(&args).ok().stdout
    );
}
