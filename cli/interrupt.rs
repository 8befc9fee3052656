//! What Ctrl-C and other signals do, which depends on what the program is doing.

use std::sync::{Mutex, Once, PoisonError};

use profpipe_core::cleanup;

#[derive(Clone, Copy)]
pub enum OnInterrupt {
    /// The terminal sends it to the recorded command too, whose profile is still wanted.
    CarryOn,
    Abort,
    /// It is the usual way to stop a server.
    Finish,
}

static RESPONSE: Mutex<OnInterrupt> = Mutex::new(OnInterrupt::Abort);

pub fn set(response: OnInterrupt) {
    static INSTALL: Once = Once::new();
    *RESPONSE.lock().unwrap_or_else(PoisonError::into_inner) = response;
    // Without a handler a signal still ends the program, only less gracefully.
    INSTALL.call_once(listen);
}

fn respond(is_ctrl_c: bool, abort: impl FnOnce()) {
    let response = *RESPONSE.lock().unwrap_or_else(PoisonError::into_inner);
    match response {
        OnInterrupt::CarryOn if is_ctrl_c => {}
        OnInterrupt::Finish if is_ctrl_c => std::process::exit(0),
        _ => {
            cleanup::before_exit();
            abort();
        }
    }
}

#[cfg(unix)]
fn listen() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    let wanted = [SIGINT, SIGTERM, SIGQUIT, SIGXFSZ]
        .into_iter()
        .chain((!is_under_nohup()).then_some(SIGHUP));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
    std::thread::spawn(move || {
        // Once a file is too large, catching the signal makes the write fail as on a full disk.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            // So that the shell sees which signal it was, and ends a loop on Ctrl-C.
            let die = || drop(signal_hook::low_level::emulate_default_handler(signal));
            respond(signal == SIGINT, die);
        }
    });
}

/// Only Linux tells which signals are ignored. Elsewhere, `nohup` shows by taking the terminal away.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask & 1 << (signal_hook::consts::SIGHUP - 1) != 0,
        None => !std::io::stderr().is_terminal(),
    }
}

#[cfg(not(unix))]
fn listen() {
    /// The shell's status for a program that Ctrl-C has ended.
    const INTERRUPTED: i32 = 130;
    let _ = ctrlc::set_handler(|| respond(true, || std::process::exit(INTERRUPTED)));
}
