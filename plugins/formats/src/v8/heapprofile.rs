//! V8's sampled heap profiles, as `node --heap-prof` and Chrome's developer tools save them.

use profpipe_core::model::{Builder, Profile, Samples, Unit, WeightType};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Plugin};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use super::tree::Tree;
use super::wire::Wire;

register_outside_tests! {
    Plugin::importer::<HeapProfileImporter>("heapprofile", "Heap profiles of Node.js and Chrome", |probe| {
        probe.json().get("profile").unwrap_or(probe.json())["head"].get("selfSize").is_some().into()
    })
    .with_endings(&[".heapprofile"])
    .with_features(&[Categories, Lines, Units, SamplesWithoutStack])
}

#[derive(Deserialize)]
struct HeapProfileImporter {}

impl Importer for HeapProfileImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let path = input.path().map(ToOwned::to_owned);
        // Chrome's developer tools go by the tree too. `samples` has other totals, and no times.
        let wire = Wire::read(&mut input.json(), &["samples"])?;
        let nodes = wire.nodes.ok_or_else(|| Error::new("there is no `head`"))?;
        let mut builder = Builder::new();
        let mut samples = Samples::new([WeightType::new("inuse_space", Unit::Bytes)]);
        let stacks = Tree::new(&nodes)?.stacks(&mut builder)?;
        for node in nodes.counted.iter().filter(|node| node.self_size != 0.0) {
            samples.push(stacks[node.position], None, &[node.self_size]);
        }
        Ok(super::on_one_thread(samples, builder, path.as_deref(), cx))
    }
}
