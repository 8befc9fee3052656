//! Inputs that are not simply read as files: formats that are refused, and recordings that are folders.

use super::Probe;
use crate::Error;

/// A format that is recognised only in order to say that it is not read. Hand it to [`register!`](crate::register).
pub struct UnreadFormat {
    /// Completes "this is ...".
    pub name: &'static str,
    /// The workaround, if there is one.
    pub advice: Option<&'static str>,
    /// Whether an input has this format.
    pub sniff: fn(&Probe) -> bool,
}

inventory::collect!(UnreadFormat);

impl UnreadFormat {
    /// Of several that fit, the same one whatever the order of linking.
    pub(crate) fn of(probe: &Probe) -> Option<&'static Self> {
        let fitting = inventory::iter::<Self>.into_iter().filter(|format| (format.sniff)(probe));
        fitting.min_by_key(|format| format.name)
    }

    pub(crate) fn refusal(&self) -> Error {
        let advice = self.advice.map(|advice| format!("; {advice}")).unwrap_or_default();
        Error::new(format!("this is {}, which profpipe does not read{advice}", self.name))
    }
}

/// A picture or report that may be mistaken for a profile. As an input it is refused in the same
/// way, but it is no recording: an output may replace it. Register it likewise.
pub struct UnreadReport(pub UnreadFormat);

inventory::collect!(UnreadReport);

/// The endings of profiles that are not read, which still tell a file's name from other words.
/// Register them likewise.
pub struct UnreadEndings(pub &'static [&'static str]);

inventory::collect!(UnreadEndings);

/// An unread format that comes as a folder. Register it likewise.
pub struct UnreadFolder {
    /// What to say of it. Its sniffer is not asked.
    pub format: UnreadFormat,
    /// Whether a folder has this format.
    pub sniff: fn(&std::path::Path) -> bool,
}

inventory::collect!(UnreadFolder);

/// A folder that is one recording, which is read through its main file. Register it likewise.
pub struct RecordingFolder {
    /// The name of the file that is read.
    pub main_file: &'static str,
    /// Whether that file shows the format.
    pub sniff: fn(&Probe) -> bool,
}

inventory::collect!(RecordingFolder);
