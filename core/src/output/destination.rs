//! Files that are replaced whole, and devices and pipes that are written directly.

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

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
        // These name an open descriptor, which must not be replaced even where it is a file.
        let descriptors = ["/dev/stderr", "/dev/fd", "/proc/self/fd"];
        match path {
            None => Self::Stdout,
            Some(path) if path == Path::new("-") || path == Path::new("/dev/stdout") => {
                Self::Stdout
            }
            Some(path)
                if descriptors.iter().any(|prefix| path.starts_with(prefix))
                    || fs::metadata(path).is_ok_and(|info| !info.is_file() && !info.is_dir()) =>
            {
                Self::Device(path.into())
            }
            Some(path) => Self::File(path.into()),
        }
    }

    /// The file that would be replaced, with links followed. Fails where none can be made.
    pub(crate) fn target(&self) -> Result<Option<PathBuf>> {
        const MOST_LINKS: usize = 40;
        let Self::File(path) = self else { return Ok(None) };
        let mut path = path.clone();
        for _ in 0..MOST_LINKS {
            let folder =
                path.parent().filter(|f| !f.as_os_str().is_empty()).unwrap_or(Path::new("."));
            if let Ok(linked) = fs::read_link(&path) {
                path = folder.join(linked);
                continue;
            }
            let names_folder =
                path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
            let name = path.file_name().filter(|_| !names_folder);
            let name = name.ok_or_else(|| Error::new("is a folder, not a file"))?;
            let no_folder =
                |error| Error::new(format!("cannot use the folder {}: {error}", folder.display()));
            return Ok(Some(folder.canonicalize().map_err(no_folder)?.join(name)));
        }
        Err(Error::new("its symbolic links form a loop"))
    }

    pub(crate) fn open(&self) -> Result<Opened> {
        let sink = match (self, self.target()?) {
            (_, Some(target)) => Sink::Replacement(temporary_beside(&target)?, target),
            (Self::Device(path), _) => Sink::Device(File::options().append(true).open(path)?),
            (Self::Memory, _) => Sink::Memory(Vec::new()),
            _ => Sink::Stdout(io::stdout()),
        };
        Ok(Opened { sink, failure: None })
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

fn temporary_beside(target: &Path) -> Result<NamedTempFile> {
    // Opened as any new file is, since a temporary one would be private to its owner.
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    let file =
        tempfile::Builder::new().prefix(".profpipe-").suffix(".tmp").make_in(folder, create)?;
    if let Ok(existing) = fs::metadata(target) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok(file)
}

enum Sink {
    Stdout(io::Stdout),
    Device(File),
    Memory(Vec<u8>),
    Replacement(NamedTempFile, PathBuf),
}

/// An output being written. A file takes its name on [`Opened::commit`] and vanishes without.
pub(crate) struct Opened {
    sink: Sink,
    failure: Option<ErrorKind>,
}

impl Opened {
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

    /// Returns what was written to memory.
    pub(crate) fn commit(self) -> Result<Vec<u8>> {
        match self.sink {
            Sink::Memory(bytes) => return Ok(bytes),
            Sink::Replacement(file, target) => {
                drop(file.persist(target).map_err(|failure| failure.error)?)
            }
            Sink::Stdout(_) | Sink::Device(_) => {}
        }
        Ok(Vec::new())
    }

    fn with_writer<T>(
        &mut self,
        act: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<T> {
        let outcome = match &mut self.sink {
            Sink::Stdout(stdout) => act(stdout),
            Sink::Device(file) => act(file),
            Sink::Memory(bytes) => act(bytes),
            Sink::Replacement(file, _) => act(file.as_file_mut()),
        };
        outcome.inspect_err(|error| self.failure = Some(error.kind()))
    }
}

impl Write for Opened {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_writer(|writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_writer(|writer| writer.flush())
    }
}
