//! What the tests share.

pub mod browser;
pub mod describe;
pub mod loader;
pub mod serving;
pub mod stacks;
pub mod timeline;
pub mod tools;
pub mod top;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use profpipe_core::pipeline::{Config, Registry, Setup};
use serde_json::Value;

pub const PLAIN: &str = "--no-default-transforms";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn built_in_setup() -> Setup {
    let mut config = Config::default();
    config.overlay_file(&repository().join("plugins.toml")).unwrap();
    Setup::new(Registry::linked().unwrap(), config, "processed").unwrap()
}

fn text_of(path: PathBuf) -> String {
    assert!(path.exists(), "{} is missing", path.display());
    path.to_str().unwrap().to_owned()
}

pub fn fixture(name: &str) -> String {
    text_of(repository().join("tests/fixtures").join(name))
}

pub fn example(name: &str) -> String {
    text_of(repository().join("examples").join(name))
}

pub fn corpus(name: &str) -> String {
    let folder = std::env::var_os("PROFPIPE_CORPUS")
        .expect("set PROFPIPE_CORPUS to the folder of real profiles");
    text_of(Path::new(&folder).join(name))
}

/// The paths of a folder's files, sorted; there must be some.
pub fn files_in(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<String> = entries.filter(|path| path.is_file()).map(text_of).collect();
    files.sort();
    assert!(!files.is_empty(), "{folder} is empty");
    files
}

pub fn file_name(path: &str) -> &str {
    Path::new(path).file_name().unwrap().to_str().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A file's content, decompressed as a browser would: the first gzip member only.
pub fn read(path: impl AsRef<Path>) -> Vec<u8> {
    let bytes = std::fs::read(path).unwrap();
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return bytes;
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut plain).unwrap();
    plain
}

pub fn read_text(path: impl AsRef<Path>) -> String {
    String::from_utf8(read(path)).unwrap()
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&read(path)).unwrap()
}

/// Compares a text with `snapshots/<name>.snap`.
pub fn snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(repository().join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// A temporary folder to run commands in, away from the user's own configuration.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Has the file be last modified so many seconds ago.
    pub fn backdate(&self, name: &str, seconds: u64) -> &Self {
        let time = std::time::SystemTime::now() - std::time::Duration::from_secs(seconds);
        let file = std::fs::File::options().write(true).open(self.path(name)).unwrap();
        file.set_modified(time).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        read_text(self.path(name))
    }

    /// The names in the folder, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Any program, set to run here.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("XDG_CONFIG_HOME", self.path("config"));
        // Debian points this at a public server, which perf and llvm-symbolizer would ask.
        command.env("DEBUGINFOD_URLS", "");
        command.env_remove("PROFPIPE_PLUGINS").stdin(Stdio::null());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_profpipe"));
        command.args(args).env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let mut command = self.command(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            // The command may rightly stop reading early.
            scope.spawn(move || drop(stdin.write_all(input)));
            Ran::from(child.wait_with_output().unwrap())
        })
    }

    /// Converts with these further arguments, and describes the result.
    pub fn describe(&self, args: &[&str]) -> String {
        describe::describe(&self.run(&[&["convert"], args].concat()).ok().json())
    }

    /// Converts to folded stacks with these further arguments.
    pub fn folded(&self, args: &[&str]) -> String {
        self.run(&[&["convert", "--to", "folded"], args].concat()).ok().stdout
    }

    /// Checks that converting fails with these words, and leaves an existing output as it was.
    #[track_caller]
    pub fn refuses(&self, args: &[&str], status: i32, words: &[&str]) -> Ran {
        self.write("kept.json", "precious");
        let before = self.names();
        let ran = self.run(&[&["convert", "-o", "kept.json"], args].concat()).fails(status, words);
        assert_eq!(self.read("kept.json"), "precious");
        assert_eq!(self.names(), before);
        ran
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")).into()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Checks that standard error holds each of these words.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "expected {word:?} in: {}", self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self.says(words)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The names of the built-in plugins under a title of `profpipe plugins`, such as `Importers`.
pub fn plugin_names(title: &str) -> Vec<String> {
    let listing = Sandbox::new().run(&["plugins"]).ok().stdout;
    let lines = listing.lines().skip_while(|line| line.strip_suffix(':') != Some(title)).skip(1);
    let names: Vec<String> =
        lines.map_while(|line| line.split_whitespace().next()).map(String::from).collect();
    assert!(!names.is_empty(), "no {title} in: {listing}");
    names
}
