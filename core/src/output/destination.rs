//! Files that are replaced whole, and devices and pipes that are written directly.

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Seek, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::SpooledTempFile;

use super::replacement::{Replacement, replace_all};
use crate::{Error, Result};

const MOST_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Destination {
    Stdout,
    Device(PathBuf),
    File(PathBuf),
    /// For the caller of the run.
    Memory,
}

impl Destination {
    pub(crate) fn at(path: Option<&Path>) -> Self {
        match path {
            None => Self::Stdout,
            Some(path) if path == Path::new("-") || path == Path::new("/dev/stdout") => {
                Self::Stdout
            }
            Some(path)
                if links_from(path).any(|step| is_descriptor(&step))
                    || fs::metadata(path).is_ok_and(|info| !info.is_file() && !info.is_dir()) =>
            {
                Self::Device(path.into())
            }
            Some(path) => Self::File(path.into()),
        }
    }

    /// As the user named it, if it is a file.
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// The file that would be replaced, with links followed. Fails where none can be made.
    pub(crate) fn target(&self) -> Result<Option<PathBuf>> {
        let Self::File(path) = self else { return Ok(None) };
        let path = links_from(path).last().unwrap_or_default();
        let names_folder =
            path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let name = path.file_name().filter(|_| !names_folder);
        let name = name.ok_or_else(|| Error::new("is a folder, not a file"))?;
        let folder = folder_of(&path);
        let no_folder =
            |error| Error::new(format!("cannot use the folder {}: {error}", folder.display()));
        let target = resolved(folder).map_err(no_folder)?.join(name);
        match fs::symlink_metadata(&target) {
            Ok(info) if info.is_symlink() => Err(Error::new("its symbolic links form a loop")),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(Some(target)),
        }
    }

    pub(crate) fn open(&self) -> Result<Opened> {
        let sink = match (self, self.target()?) {
            (_, Some(target)) => Sink::Replacement(Replacement::begin(target)?),
            (Self::Device(path), _) => Sink::Device(File::options().append(true).open(path)?),
            (Self::Memory, _) => Sink::Memory(Vec::new()),
            _ => Sink::Stdout(io::stdout()),
        };
        Ok(Opened { sink, held: None, failure: None })
    }
}

impl Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdout => f.write_str("standard output"),
            Self::Memory => f.write_str("memory"),
            Self::Device(path) | Self::File(path) => path.display().fmt(f),
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path, and then what each symbolic link on the way points to.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}

/// Such a path names an open stream, which must not be replaced even where it is a file.
/// `/dev/stdout` and `/dev/stderr` are links to one.
fn is_descriptor(path: &Path) -> bool {
    let folder = folder_of(path).canonicalize().unwrap_or_default();
    folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd")
}

/// The canonical path that a folder has, or will have once it is made.
fn resolved(folder: &Path) -> io::Result<PathBuf> {
    let mut path = PathBuf::new();
    for part in std::path::absolute(folder)?.components() {
        if part == Component::ParentDir {
            path.pop();
            continue;
        }
        path.push(part);
        match path.canonicalize() {
            Ok(canonical) if matches!(part, Component::Normal(_)) => path = canonical,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(path)
}

enum Sink {
    Stdout(io::Stdout),
    Device(File),
    Memory(Vec<u8>),
    Replacement(Replacement),
}

/// An output being written. A file takes its name in [`commit_all`] and vanishes without.
pub(crate) struct Opened {
    sink: Sink,
    /// What is kept back from a device or a pipe.
    held: Option<SpooledTempFile>,
    failure: Option<ErrorKind>,
}

impl Opened {
    /// Keeps what is written back from a device or a pipe until [`commit_all`].
    pub(crate) fn hold(&mut self) {
        /// Beyond this it goes to a temporary file.
        const MOST_BYTES_IN_MEMORY: usize = 1 << 20;
        if let Sink::Stdout(_) | Sink::Device(_) = self.sink {
            self.held = Some(SpooledTempFile::new(MOST_BYTES_IN_MEMORY));
        }
    }

    fn release(&mut self) -> io::Result<()> {
        let Some(mut held) = self.held.take() else { return Ok(()) };
        held.rewind()?;
        match io::copy(&mut held, self).and_then(|_| self.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        }
    }

    /// Why a write failed, if one has.
    pub(crate) fn failure(&self) -> Option<ErrorKind> {
        self.failure
    }

    pub(crate) fn is_terminal(&self) -> bool {
        match &self.sink {
            Sink::Stdout(stdout) => stdout.is_terminal(),
            Sink::Device(file) => file.is_terminal(),
            Sink::Memory(_) | Sink::Replacement(..) => false,
        }
    }

    fn with_writer<T>(
        &mut self,
        act: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<T> {
        let outcome = match (&mut self.held, &mut self.sink) {
            (Some(held), _) => act(held),
            (_, Sink::Device(file)) => act(file),
            (_, Sink::Stdout(stdout)) => act(stdout),
            (_, Sink::Memory(bytes)) => act(bytes),
            (_, Sink::Replacement(replacement)) => act(replacement.file()),
        };
        outcome.inspect_err(|error| self.failure = Some(error.kind()))
    }
}

/// Replaces all the files or none, and returns what was written to memory.
pub(crate) fn commit_all<'a>(
    outputs: impl Iterator<Item = (&'a Destination, Opened)>,
) -> Result<Vec<u8>> {
    let (mut files, mut captured) = (Vec::new(), Vec::new());
    for (destination, mut opened) in outputs {
        opened.release().map_err(|error| Error::new(error).at(format!("writing {destination}")))?;
        match opened.sink {
            Sink::Memory(bytes) => captured = bytes,
            Sink::Replacement(replacement) => files.push((destination, replacement)),
            Sink::Stdout(_) | Sink::Device(_) => {}
        }
    }
    replace_all(files).map_err(|(destination, error)| Error::new(error).at(destination))?;
    Ok(captured)
}

impl Write for Opened {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_writer(|writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_writer(|writer| writer.flush())
    }
}
