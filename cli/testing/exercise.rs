//! Takes arbitrary bytes through the plugins, in this process.

use profpipe_core::Result;
use profpipe_core::import::finish;
use profpipe_core::model::Profile;
use profpipe_core::pipeline::{Pipeline, Setup, Stage, read_names};
use profpipe_core::plugin::{
    Context, Exporter, IdleLists, Importer, Input, Kind, OptionType, Plugin, Probe, ProfileCount,
    Transform,
};

use super::{built_in_setup, unwrap};

/// A transform that needs a value gets the first of these that it accepts.
const VALUES: [&str; 4] = ["^[b-d]|x$", "[e-h]+=>e", "bytes=.*", "0.5ms..1000s"];

/// Every plugin, built once, as for a fuzz target. An error is a fine answer from any of them. A
/// panic, or a transform that leaves an invalid profile, is not.
pub struct Exerciser {
    setup: Setup,
    idle_lists: IdleLists,
    transforms: Vec<(Plugin, Box<dyn Transform>)>,
    exporters: Vec<(Plugin, Box<dyn Exporter>)>,
}

/// Such a transform would open whichever paths the bytes name.
fn reads_files(plugin: &Plugin) -> bool {
    let mut types = plugin.options().iter().map(|option| option.value_type());
    types.any(|it| matches!(it, OptionType::Path | OptionType::List(OptionType::Path)))
}

fn with_some_value(setup: &Setup, plugin: &Plugin) -> Option<Box<dyn Transform>> {
    let with_value = |value: Option<&str>| {
        let mut stage = Stage::new(Some(plugin.name()), None);
        value.map_or(Ok(()), |value| setup.set_main(&mut stage, value)).ok()?;
        setup.transform(plugin, &stage).ok()
    };
    std::iter::once(None).chain(VALUES.map(Some)).find_map(with_value)
}

impl Default for Exerciser {
    fn default() -> Self {
        unwrap(Self::with(&Pipeline::default()))
    }
}

impl Exerciser {
    /// Also has the stages of a pipeline, with their options.
    pub(super) fn with(own: &Pipeline) -> Result<Self> {
        let (setup, mut transforms, mut exporters) = (built_in_setup(), Vec::new(), Vec::new());
        for stage in &own.transforms {
            let plugin = setup.plugin_of(Kind::Transform, stage)?;
            transforms.push((*plugin, setup.transform(plugin, stage)?));
        }
        for plugin in setup.registry.of_kind(Kind::Transform).filter(|it| !reads_files(it)) {
            transforms.extend(with_some_value(&setup, plugin).map(|it| (*plugin, it)));
        }
        for plugin in setup.registry.of_kind(Kind::Exporter) {
            let stage = own.outputs.iter().find(|it| it.plugin.as_deref() == Some(plugin.name()));
            let exporter = setup.exporter(plugin, stage.unwrap_or(&Stage::default()));
            exporters.extend(exporter.ok().map(|it| (*plugin, it)));
        }
        Ok(Self { idle_lists: setup.idle_lists(&own.idle)?, transforms, exporters, setup })
    }

    /// The transforms that it runs. It leaves out those that read files, and those for which it
    /// cannot guess a value.
    pub fn transforms(&self) -> impl Iterator<Item = &str> {
        self.transforms.iter().map(|(plugin, _)| plugin.name())
    }

    /// Has the importer of this name read the bytes, and returns whether they were a profile.
    pub fn run(&self, importer: &str, bytes: &[u8]) -> bool {
        let plugin = unwrap(self.setup.registry.find(Kind::Importer, importer));
        self.run_importer(&*unwrap(self.setup.importer(plugin, &Stage::default())), bytes)
    }

    pub(super) fn run_importer(&self, importer: &dyn Importer, bytes: &[u8]) -> bool {
        let probe = Probe::from_bytes(bytes);
        for plugin in self.setup.registry.of_kind(Kind::Importer) {
            plugin.sniff(&probe);
        }
        let cx = &mut Context::default();
        let Ok(mut profile) = importer.import(Input::from_bytes(bytes), cx) else { return false };
        if finish(&mut profile).is_err() {
            return false;
        }
        read_names(&mut profile, &self.idle_lists, true);
        let mut profiles = vec![profile.clone(), profile];
        self.export(&profiles, cx);
        for (plugin, transform) in &self.transforms {
            let result = plugin
                .check_stacks(&profiles)
                .and_then(|()| transform.apply_all(&mut profiles.iter().cloned().map(Ok), cx));
            let Ok(result) = result else { continue };
            let valid = result.iter().try_for_each(Profile::validate);
            unwrap(valid.map_err(|error| error.at(format!("after {}", plugin.name()))));
            // One that joins the profiles, or leaves nothing, would spare the others their work.
            if result.len() < profiles.len() {
                self.export(&result, cx);
            } else if result[0].sample_count() > 0 {
                profiles = result;
            }
        }
        self.export(&profiles, cx);
        true
    }

    /// Returns how many demanglers know the symbol.
    pub fn demangle(&self, symbol: &str) -> usize {
        self.transforms.iter().filter_map(|(_, transform)| transform.demangle_name(symbol)).count()
    }

    fn export(&self, profiles: &[Profile], cx: &mut Context) {
        for (_, exporter) in self.exporters.iter().filter(|it| it.0.check_stacks(profiles).is_ok())
        {
            let compares =
                matches!(exporter.profile_count(), ProfileCount::Two | ProfileCount::TwoSides);
            if let Some(profiles) = profiles.get(..if compares { 2 } else { 1 }) {
                let _ = exporter.export(profiles, &mut std::io::sink(), cx);
            }
        }
    }
}
