//! Names of code that was compiled at run time, from the `perf-PID.map` that the runtime wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use profpipe_core::model::{Builder, FrameId, Lib, Profile, Thread};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;

use super::{Answers, read};
use crate::binaries::{RuntimeFile, Search};
use crate::symbolicate::source::Answer;

pub(super) fn look_up(lib: &Lib, addresses: &[u64], search: &Search, cx: &mut Context) -> Answers {
    let RuntimeFile { path, is_named } = search.runtime_file(&lib.path)?.ok_or_else(|| {
        format!("there is no file {}, which a runtime writes only when asked: Node with --perf-basic-prof", lib.path)
    })?;
    let (mut answers, reused) = answers(&read(&path)?, addresses);
    if !is_named {
        answers.retain(|(address, _)| !reused.contains(address));
    }
    if !reused.is_empty() {
        let outcome = match is_named {
            true => "and the last one is taken",
            false => "so none is taken, or the last one if --symbol-dir names the map",
        };
        cx.warn(format!(
            "{} has several functions at {} of the profile, {outcome}; a jitdump would tell them apart",
            path.display(),
            count(reused.len(), "address")
        ));
    }
    Ok(answers)
}

/// The last function at each address, and the addresses that an earlier one had too.
fn answers(text: &str, addresses: &[u64]) -> (Vec<(u64, Answer)>, BTreeSet<u64>) {
    let mut open = BTreeSet::from_iter(addresses.iter().copied());
    let (mut answers, mut undisputed, mut reused) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for (start, size, name) in text.lines().rev().filter_map(parse) {
        let range = start..start.saturating_add(size);
        let disputed = undisputed.extract_if(range.clone(), |_, later| *later != name);
        reused.extend(disputed.map(|(address, _)| address));
        let mut shared: Option<Arc<str>> = None;
        for address in open.extract_if(range, |_| true) {
            let shared = shared.get_or_insert_with(|| name.into()).clone();
            answers.push((address, Answer::symbol_only(shared, start, size.try_into().ok())));
            undisputed.insert(address, name);
        }
    }
    (answers, reused)
}

fn parse(line: &str) -> Option<(u64, u64, &str)> {
    let number = |hex: &str| u64::from_str_radix(hex.trim_start_matches("0x"), 16).ok();
    let (start, rest) = line.trim().split_once(' ')?;
    let (size, name) = rest.trim_start().split_once(' ')?;
    Some((number(start)?, number(size)?, name.trim_start()))
}

/// samply leaves compiled code as bare addresses where it finds no map. If the user's folders have
/// one, the addresses that it lists and that only its process has get it as their library.
pub fn claim_bare_addresses(profile: &mut Profile, search: &Search) {
    let address_of = |profile: &Profile, id: FrameId| {
        let frame = Some(profile.frames.get(id)).filter(|frame| frame.lib.is_none())?;
        u64::from_str_radix(profile.func_name(frame.func).strip_prefix("0x")?, 16).ok()
    };
    if search.dirs.is_empty() {
        return;
    }
    let bare = BTreeMap::from_iter(
        profile.frames.ids().filter_map(|id| Some((id, address_of(profile, id)?))),
    );
    for process in Vec::from_iter(profile.processes.ids().filter(|_| !bare.is_empty())) {
        // samply adds `.1` to an id that is used again.
        let pid = profile.processes[process].pid.split('.').next().unwrap_or_default();
        let name = format!("perf-{pid}.map");
        let Some(Ok(text)) = search.in_folders(&name).map(|path| read(&path)) else { continue };
        let listed = answers(&text, &Vec::from_iter(bare.values().copied())).0;
        let listed = BTreeSet::from_iter(listed.into_iter().map(|(address, _)| address));
        let of_others = frames_of(profile, |thread| thread.process != process);
        let mut builder = Builder::resume(std::mem::take(profile));
        for (&id, &address) in
            bare.iter().filter(|(id, it)| listed.contains(it) && !of_others[id.index()])
        {
            let (lib, mut frame) = (builder.lib(Lib::at(&name)), builder.profile.frames.get(id));
            (frame.lib, frame.address) = (Some(lib), Some(address));
            builder.profile.frames.set(id, frame);
        }
        *profile = builder.finish();
    }
}

/// By frame, whether a sample of these threads has it.
fn frames_of(profile: &Profile, is_wanted: impl Fn(&&Thread) -> bool) -> Vec<bool> {
    let (mut frames, mut seen) =
        (vec![false; profile.frames.len()], vec![false; profile.stacks.len()]);
    let tables = profile.threads.iter().filter(is_wanted).flat_map(|thread| &thread.tables);
    for mut next in tables.flat_map(|table| &table.stacks).copied() {
        while let Some(id) = next.filter(|id| !std::mem::replace(&mut seen[id.index()], true)) {
            let stack = profile.stacks.get(id);
            (frames[stack.frame.index()], next) = (true, stack.parent);
        }
    }
    frames
}
