//! The one message about frames that no source could name.

use profpipe_core::import::HARMLESS_SHARE;
use profpipe_core::model::{CaveatKind, LibId, Profile};
use profpipe_core::plugin::Context;
use profpipe_core::wording::{count, percent};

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

/// Heaviest first.
pub struct Gaps(Vec<Gap>);

impl Gaps {
    /// To be called before the answers are written into the profile.
    pub fn find(profile: &Profile, pending: &Pending, weight: Option<&str>) -> Self {
        // A frame that arrived with a name, though without a symbol, is readable as it is.
        let is_nameless =
            |frame: &&PendingFrame| pending.answer(frame).is_none() && profile.lacks_name(frame.id);
        let nameless: Vec<&PendingFrame> = pending.frames.iter().filter(is_nameless).collect();
        let shares = if nameless.is_empty() { Vec::new() } else { self_shares(profile, weight) };
        let gap = |frames: &[&PendingFrame]| Gap {
            lib: frames[0].lib,
            addresses: frames.chunk_by(|a, b| a.address == b.address).count(),
            share: frames.iter().map(|frame| shares[frame.id.index()]).sum(),
        };
        let mut gaps: Vec<Gap> = nameless.chunk_by(|a, b| a.lib == b.lib).map(gap).collect();
        gaps.sort_by(|a, b| b.share.total_cmp(&a.share).then(b.addresses.cmp(&a.addresses)));
        Self(gaps)
    }

    pub fn tell(&self, profile: &Profile, pending: &Pending, advice: &str, cx: &mut Context) {
        let gaps = &self.0;
        if gaps.is_empty() {
            return;
        }
        let share = gaps.iter().map(|gap| gap.share).sum();
        let addresses = count(gaps.iter().map(|gap| gap.addresses).sum(), "address");
        let headline =
            format!("no names for {addresses}, with {} of the self weight", percent(share));
        let described = |(rank, gap): (usize, &Gap)| {
            let name = Some(&*profile.libs[gap.lib].name).filter(|name| !name.is_empty());
            let cause =
                (rank < LIBRARIES_EXPLAINED).then(|| format!(": {}", pending.obstacles(gap.lib)));
            format!(
                "{} ({}{})",
                name.unwrap_or("<unknown binary>"),
                percent(gap.share),
                cause.unwrap_or_default()
            )
        };
        let libraries: Vec<String> =
            gaps.iter().take(LIBRARIES_NAMED).enumerate().map(described).collect();
        let more = match gaps.len() - libraries.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        // Without a debug id no file can be trusted to be the recorded one, wherever it is looked for.
        let advice = match gaps.iter().any(|gap| pending.was_sought(gap.lib)) {
            true => advice,
            false => "only the recorder can name them, given binaries with symbols",
        };
        let details = format!("{headline}, in {}{more}; {advice}", libraries.join(", "));
        if share < HARMLESS_SHARE {
            cx.summarize(format!("{headline} (-v says where)"));
            cx.note(details);
        } else {
            cx.warn(details);
            cx.add_caveat(CaveatKind::MissingNames, headline);
        }
    }
}

/// For each frame, its part of the weight. An output will refuse a name that no weight has.
fn self_shares(profile: &Profile, weight: Option<&str>) -> Vec<f64> {
    let mut shares = vec![0.0; profile.frames.len()];
    let Ok(choice) = profile.find_weight(weight).or_else(|_| profile.find_weight(None)) else {
        return shares;
    };
    let mut total = 0.0;
    for (table, weights) in profile.threads.iter().filter_map(|thread| choice.of(thread)) {
        for (stack, weight) in table.stacks.iter().zip(weights) {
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
