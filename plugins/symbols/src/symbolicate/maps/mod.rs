//! Symbols in lists of text, which have no id of their own: `perf-PID.map` and `kallsyms`.

mod kallsyms;
mod perf_map;

use std::path::Path;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, read_side_file};

pub use self::perf_map::claim_bare_addresses;
use super::pending::Pending;
use super::source::Answer;
use crate::binaries::usual_paths::is_perf_map;
use crate::binaries::{KERNEL_NAME, Search, kernel};

/// For some of the addresses that were asked for; or why there are none.
type Answers = Result<Vec<(u64, Answer)>, String>;

/// Answers what the other sources left open.
pub fn resolve(profile: &Profile, pending: &mut Pending, search: &Search, cx: &mut Context) {
    let mut kernels = kallsyms::Kernels::default();
    let mut unanswered = pending.unanswered();
    // The kernel comes first, since it shows whether a list is good for the modules.
    unanswered.sort_by_key(|&(id, _)| profile.libs[id].name != KERNEL_NAME);
    for (id, addresses) in unanswered {
        let lib = &profile.libs[id];
        let answers = if is_perf_map(&lib.name) {
            perf_map::look_up(lib, &addresses, search, cx)
        } else if lib.name == KERNEL_NAME || kernel::module_of(lib).is_some() {
            kernels.look_up(lib, &addresses, search, cx)
        } else {
            continue;
        };
        pending.add_listed(id, answers);
    }
}

fn read(path: &Path) -> Result<String, String> {
    let bytes =
        read_side_file(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
