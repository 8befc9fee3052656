//! What must not outlive the program, since no destructor runs when a signal ends it.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

#[derive(Clone, PartialEq)]
pub enum Leftover {
    File(PathBuf),
    Folder(PathBuf),
    /// The id of a process that leads a group of its own.
    Processes(u32),
}

static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());
static UNINTERRUPTED: Mutex<()> = Mutex::new(());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value whose leftover [`before_exit`] removes, for as long as the value lives.
pub struct Tracked<T> {
    value: T,
    _entry: Entry,
}

struct Entry(Leftover);

impl Drop for Entry {
    fn drop(&mut self) {
        lock(&LEFTOVERS).retain(|leftover| *leftover != self.0);
    }
}

impl<T> Tracked<T> {
    /// No signal can come between making the value and tracking it.
    pub fn new(
        make: impl FnOnce() -> io::Result<T>,
        leftover_of: impl FnOnce(&T) -> Leftover,
    ) -> io::Result<Self> {
        let mut leftovers = lock(&LEFTOVERS);
        let value = make()?;
        let leftover = leftover_of(&value);
        leftovers.push(leftover.clone());
        Ok(Self { value, _entry: Entry(leftover) })
    }

    /// Uses the value up, and tracks it until that is done.
    pub fn finish<R>(self, finish: impl FnOnce(T) -> R) -> R {
        finish(self.value)
    }
}

impl<T> Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Tracked<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// Makes [`before_exit`] wait until `work` is done.
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _guard = lock(&UNINTERRUPTED);
    work()
}

/// Removes all leftovers. The program must then end: any thread that would make another blocks.
pub fn before_exit() {
    let guards = (lock(&UNINTERRUPTED), lock(&LEFTOVERS));
    for leftover in guards.1.iter() {
        match leftover {
            Leftover::File(path) => drop(fs::remove_file(path)),
            Leftover::Folder(path) => drop(fs::remove_dir_all(path)),
            Leftover::Processes(leader) => end_processes(*leader),
        }
    }
    std::mem::forget(guards);
}

/// Ends a process and those that it has started.
#[cfg(unix)]
pub(crate) fn end_processes(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    /// For them to remove their own files.
    const GRACE: std::time::Duration = std::time::Duration::from_millis(200);
    if let Some(group) = Pid::from_raw(leader.cast_signed())
        && kill_process_group(group, Signal::TERM).is_ok()
    {
        std::thread::sleep(GRACE);
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
pub(crate) fn end_processes(leader: u32) {
    let arguments = ["/T", "/F", "/PID", &leader.to_string()];
    let _ = std::process::Command::new("taskkill").args(arguments).output();
}
