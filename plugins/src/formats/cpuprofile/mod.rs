//! V8's CPU profiles, as Node.js and Chrome's developer tools save them.

mod read;
mod tree;
mod wire;

use profpipe_core::plugin::Part::*;
use profpipe_core::plugin::{Match, Plugin, Probe};

profpipe_core::register! {
    Plugin::importer::<read::CpuProfileImporter>("cpuprofile", "CPU profiles of Node.js and Chrome", sniff)
        .with_endings(&[".cpuprofile"])
        .holding(&[Times, Categories, Lines, SeveralWeights, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json().get("profile").unwrap_or(probe.json());
    // A heap profile has a `head` too, but it counts no hits.
    let head = &json["head"];
    let is_tree = head.get("functionName").or(head.get("hitCount")).is_some();
    let is_list = json["nodes"][0].get("callFrame").is_some()
        || (json["nodes"].is_array() && json["timeDeltas"].is_array());
    (is_tree || is_list).into()
}
