//! Takes arbitrary bytes through the plugins, in this process. The fuzz targets use it too.
//!
//! An error is a fine answer. A panic, or a transform that leaves an invalid profile, is not.

use profpipe::import::finish;
use profpipe::model::Profile;
use profpipe::plugin::{
    Context, Exporter, IdleLists, Input, Kind, OptionType, Plugin, Probe, ProfileCount, Transform,
};
use profpipe_core::pipeline::{Config, Registry, Setup, Stage, read_names};

/// A transform that needs a value gets the first of these that it accepts.
const VALUES: [&str; 4] = ["^[b-d]|x$", "[e-h]+=>e", "bytes=.*", "0.5ms..1000s"];

pub fn built_in_setup() -> Setup {
    let mut config = Config::default();
    config.overlay_text("plugins.toml", include_str!("../../../plugins.toml")).unwrap();
    Setup::new(Registry::linked().unwrap(), config, "processed").unwrap()
}

/// Every built-in plugin, built once.
pub struct Exerciser {
    setup: Setup,
    idle_lists: IdleLists,
    transforms: Vec<(&'static str, Box<dyn Transform>)>,
    exporters: Vec<Box<dyn Exporter>>,
}

/// Such a transform would open whichever paths the bytes name.
fn reads_files(plugin: &Plugin) -> bool {
    let mut types = plugin.options().iter().map(|option| option.value_type());
    types.any(|it| matches!(it, OptionType::Path | OptionType::List(OptionType::Path)))
}

fn build(setup: &Setup, plugin: &Plugin) -> Box<dyn Transform> {
    let with_value = |value: Option<&str>| {
        let mut stage = Stage::new(Some(plugin.name()), None);
        value.map_or(Ok(()), |value| setup.set_main(&mut stage, value)).ok()?;
        setup.transform(plugin, &stage).ok()
    };
    let built = std::iter::once(None).chain(VALUES.map(Some)).find_map(with_value);
    built.unwrap_or_else(|| panic!("`{}` accepts none of the values", plugin.name()))
}

impl Default for Exerciser {
    fn default() -> Self {
        let setup = built_in_setup();
        let transforms = setup.registry.of_kind(Kind::Transform).filter(|it| !reads_files(it));
        let transforms = transforms.map(|plugin| (plugin.name(), build(&setup, plugin))).collect();
        let idle_lists = setup.idle_lists(&Default::default()).unwrap();
        let exporters = setup
            .registry
            .of_kind(Kind::Exporter)
            .map(|plugin| setup.exporter(plugin, &Stage::default()).unwrap());
        Self { transforms, idle_lists, exporters: exporters.collect(), setup }
    }
}

impl Exerciser {
    /// Returns whether the bytes were a valid profile.
    pub fn run(&self, importer: &str, bytes: &[u8]) -> bool {
        let probe = Probe::from_bytes(bytes);
        for plugin in self.setup.registry.of_kind(Kind::Importer) {
            plugin.sniff(&probe);
        }
        let cx = &mut Context::default();
        let plugin = self.setup.registry.find(Kind::Importer, importer).unwrap();
        let imported = self
            .setup
            .importer(plugin, &Stage::default())
            .unwrap()
            .import(Input::from_bytes(bytes), cx);
        let Ok(profile) = imported.and_then(|mut profile| finish(&mut profile).map(|()| profile))
        else {
            return false;
        };

        let mut profiles = vec![profile.clone(), profile];
        read_names(&mut profiles, &self.idle_lists, true);
        self.export(&profiles, cx);
        for (name, transform) in &self.transforms {
            let Ok(result) = transform.apply_all(profiles.clone(), cx) else { continue };
            for profile in &result {
                profile.validate().unwrap_or_else(|error| panic!("after {name}: {error}"));
            }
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

    pub fn demangle(&self, symbol: &str) -> usize {
        self.transforms.iter().filter_map(|(_, transform)| transform.demangle_name(symbol)).count()
    }

    fn export(&self, profiles: &[Profile], cx: &mut Context) {
        for exporter in &self.exporters {
            let count =
                if matches!(exporter.profile_count(), ProfileCount::Two | ProfileCount::TwoSides) {
                    2
                } else {
                    1
                };
            if let Some(profiles) = profiles.get(..count) {
                let _ = exporter.export(profiles, &mut std::io::sink(), cx);
            }
        }
    }
}
