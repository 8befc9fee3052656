//! A command as the user wrote it, taken apart.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

const LONGEST_SHEBANG: u64 = 1024;

#[derive(Clone)]
pub struct Invocation {
    /// From the leading `NAME=VALUE` words.
    variables: Vec<(String, OsString)>,
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

impl Invocation {
    pub fn new(words: &[OsString]) -> Self {
        let variables: Vec<_> = words.iter().map_while(|word| variable(word)).collect();
        let mut rest = words[variables.len()..].iter().cloned();
        Self { variables, program: rest.next().unwrap_or_default(), arguments: rest.collect() }
    }

    /// What [`Invocation::new`] takes.
    pub fn words(&self) -> Vec<OsString> {
        let variables = self.variables.iter().map(|(name, value)| {
            OsString::from_iter([name.as_ref(), "=".as_ref(), value.as_os_str()])
        });
        variables.chain([self.program.clone()]).chain(self.arguments.iter().cloned()).collect()
    }

    /// Its program with its variables, and with other arguments.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).envs(self.variables.iter().cloned());
        command
    }

    /// The file name of the program. Any other word of the command may be a secret.
    pub fn program_name(&self) -> String {
        Path::new(&self.program).file_name().unwrap_or(&self.program).to_string_lossy().into()
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        let own = self.variables.iter().rfind(|(own, _)| own == name);
        own.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
    }

    /// Puts options before those that a variable such as `NODE_OPTIONS` has.
    pub fn add_options(&mut self, variable: &str, options: &str) {
        let mut value = OsString::from(options);
        value.extend(self.variable(variable).into_iter().flat_map(|own| [" ".into(), own]));
        self.variables.push((variable.into(), value));
    }

    /// The same command as a call of a runtime that `is_named`, if it is one or a script for one.
    pub fn in_runtime(&self, is_named: impl Fn(&str) -> bool) -> Option<Self> {
        let is_it = |it: &Self| is_named(it.program_name().to_lowercase().trim_end_matches(".exe"));
        Some(self.clone()).filter(is_it).or_else(|| self.interpreted().filter(is_it))
    }

    /// What the system runs for a script that starts with `#!`.
    fn interpreted(&self) -> Option<Self> {
        let (script, mut line) = (self.path()?, String::new());
        BufReader::new(File::open(&script).ok()?.take(LONGEST_SHEBANG))
            .read_line(&mut line)
            .ok()?;
        let words = line.strip_prefix("#!")?.split_whitespace();
        let words = words.skip_while(|&word| word.ends_with("/env") || word == "-S");
        let mut it = Self::new(&Vec::from_iter(words.map(OsString::from)));
        it.variables.splice(..0, self.variables.iter().cloned());
        it.arguments.extend([script.into()].into_iter().chain(self.arguments.iter().cloned()));
        Some(it)
    }

    fn path(&self) -> Option<PathBuf> {
        which::which_in(&self.program, self.variable("PATH"), std::env::current_dir().ok()?).ok()
    }
}

fn variable(word: &OsStr) -> Option<(String, OsString)> {
    let (name, value) = word.to_str()?.split_once('=')?;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name && !name.is_empty()).then(|| (name.into(), value.into()))
}
