//! The one warning about frames that no source could name.

use std::fmt::Write;

use profpipe_core::model::{LibId, Profile};
use profpipe_core::wording::count;

use super::pending::{Pending, PendingFrame};

const LIBRARIES_EXPLAINED: usize = 5;
const LIBRARIES_NAMED: usize = 30;

/// A library's unresolved addresses.
struct Gap {
    lib: LibId,
    addresses: usize,
    /// The part of all weight whose innermost frame is one of them.
    share: f64,
}

/// To be called before the answers are written into the profile.
pub fn warning(profile: &Profile, pending: &Pending, advice: &str) -> Option<String> {
    // A frame that arrived with a name, though without a symbol, is readable as it is.
    let is_nameless = |frame: &&PendingFrame| {
        pending.answer(frame).is_none() && profile.is_unresolved(profile.func_of(frame.id))
    };
    let nameless: Vec<&PendingFrame> = pending.frames.iter().filter(is_nameless).collect();
    if nameless.is_empty() {
        return None;
    }

    let shares = self_shares(profile);
    let gap = |frames: &[&PendingFrame]| Gap {
        lib: frames[0].lib,
        addresses: frames.chunk_by(|a, b| a.address == b.address).count(),
        share: frames.iter().map(|frame| shares[frame.id.index()]).sum(),
    };
    let mut gaps: Vec<Gap> = nameless.chunk_by(|a, b| a.lib == b.lib).map(gap).collect();
    gaps.sort_by(|a, b| b.share.total_cmp(&a.share).then(b.addresses.cmp(&a.addresses)));

    let mut text = format!(
        "no names for {}, with {} of the self weight, in",
        count(gaps.iter().map(|gap| gap.addresses).sum(), "address"),
        percent(gaps.iter().map(|gap| gap.share).sum())
    );
    for (rank, gap) in gaps.iter().take(LIBRARIES_NAMED).enumerate() {
        let separator = if rank == 0 { "" } else { "," };
        let name = Some(&*profile.libs[gap.lib].name).filter(|name| !name.is_empty());
        write!(text, "{separator} {} ({}", name.unwrap_or("<unknown binary>"), percent(gap.share))
            .ok()?;
        if rank < LIBRARIES_EXPLAINED {
            write!(text, ": {}", obstacles(pending, gap.lib)).ok()?;
        }
        text.push(')');
    }
    if gaps.len() > LIBRARIES_NAMED {
        write!(text, " and {} more", gaps.len() - LIBRARIES_NAMED).ok()?;
    }
    // Without a debug id no file can be trusted to be the recorded one, wherever it is looked for.
    let can_be_looked_up = gaps.iter().any(|gap| pending.lookup(gap.lib).is_some());
    let advice = if can_be_looked_up {
        advice
    } else {
        "only the recorder can name them, given binaries with symbols"
    };
    Some(format!("{text}; {advice}"))
}

fn obstacles(pending: &Pending, lib: LibId) -> String {
    match pending.lookup(lib) {
        None => "the recording has no debug id for it".to_owned(),
        Some(lookup) if lookup.obstacles.is_empty() => "no source knows them".to_owned(),
        Some(lookup) => lookup.obstacles.join("; "),
    }
}

/// For each frame, its part of the samples' default weight. Weights in another unit than the
/// first thread's cannot be added to them, and are left out.
fn self_shares(profile: &Profile) -> Vec<f64> {
    let tables = || {
        profile
            .threads
            .iter()
            .flat_map(|thread| thread.sample_tables())
            .filter(|table| !table.is_empty())
    };
    let kind = tables().next().map(|table| &table.weights[0].kind);
    let mut shares = vec![0.0; profile.frames.len()];
    let mut total = 0.0;
    for table in tables().filter(|table| Some(&table.weights[0].kind) == kind) {
        for (stack, weight) in table.stacks.iter().zip(&table.weights[0].values) {
            total += weight.abs();
            if let Some(stack) = *stack {
                shares[profile.stacks.get(stack).frame.index()] += weight.abs();
            }
        }
    }
    if total > 0.0 {
        shares.iter_mut().for_each(|share| *share /= total);
    }
    shares
}

fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".to_owned(),
        ..0.1 => "under 0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}
