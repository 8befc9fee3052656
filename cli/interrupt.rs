//! What Ctrl-C does, which depends on what the program is doing.

use std::sync::{Mutex, Once, PoisonError};

/// The shell's status for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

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
    INSTALL.call_once(|| {
        // Without a handler Ctrl-C still ends the program, only less gracefully.
        let _ =
            ctrlc::set_handler(|| match *RESPONSE.lock().unwrap_or_else(PoisonError::into_inner) {
                OnInterrupt::CarryOn => {}
                OnInterrupt::Abort => std::process::exit(INTERRUPTED),
                OnInterrupt::Finish => std::process::exit(0),
            });
    });
}
