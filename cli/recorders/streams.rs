//! Keeps a recorder's words out of the command's output, and under `-q` out of sight.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::words;

/// A process that the command leaves behind may hold its standard error open for ever.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// Runs a recorder that starts `timed`. Its words go to `log`, or else to standard error.
pub(super) fn run_recorder(
    recorder: &[OsString],
    timed: &[OsString],
    log: Option<&Path>,
) -> io::Result<ExitStatus> {
    if cfg!(not(unix)) {
        return command_of(&[recorder, timed].concat()).status();
    }
    // The command's own streams travel past the recorder as descriptors 8 and 9.
    let target = if log.is_some() { r#">"$0" 2>&1"# } else { ">&2" };
    let mut line = words(["/bin/sh", "-c", &format!(r#"exec "$@" 8>&1 9>&2 {target}"#)]);
    line.push(log.unwrap_or(Path::new("sh")).into());
    line.extend_from_slice(recorder);
    line.extend(words(["/bin/sh", "-c", r#"exec "$@" >&8 2>&9 8>&- 9>&-"#, "sh"]));
    command_of(&[&line, timed].concat()).status()
}

/// Runs a command, and passes on its standard error but for the lines that start with `chatter`.
pub(super) fn run_without(mut command: Command, chatter: &'static str) -> io::Result<ExitStatus> {
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let (stderr, (done, is_done)) = (child.stderr.take(), mpsc::channel::<()>());
    std::thread::spawn(move || {
        let lines = stderr.into_iter().flat_map(|stderr| BufReader::new(stderr).split(b'\n'));
        for line in lines.map_while(Result::ok).filter(|line| !line.starts_with(chatter.as_bytes()))
        {
            let _ = io::stderr().write_all(&[&line, &b"\n"[..]].concat());
        }
        drop(done);
    });
    let status = child.wait();
    let _ = is_done.recv_timeout(LAST_WORDS);
    status
}

/// Shows what a recorder wrote to its log, if it has one.
pub(super) fn show(log: &Path) {
    let _ = File::open(log).and_then(|mut log| io::copy(&mut log, &mut io::stderr()));
}

pub(super) fn command_of(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}
