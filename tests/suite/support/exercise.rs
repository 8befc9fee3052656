//! Takes arbitrary bytes through the plugins, in this process. The fuzz targets use it too.
//!
//! An error is a fine answer. A panic, or a transform that leaves an invalid profile, is not.

use profpipe::model::Profile;
use profpipe::plugin::{Context, Input, Kind, Probe, Takes};
use profpipe_core::pipeline::{Config, Registry, Setup, Stage};

/// With the value of its main option. `symbolicate` and `source-map` would open whichever paths the
/// bytes name.
const TRANSFORMS: [(&str, Option<&str>); 17] = [
    ("demangle", None),
    ("lean-demangle", None),
    ("merge", None),
    ("hide", Some("^[b-d]")),
    ("hide-file", Some("b")),
    ("hide-library", Some("c")),
    ("hide-inlined", None),
    ("rename", Some("[e-h]+=>e")),
    ("collapse-recursion", None),
    ("merge-threads", None),
    ("threads", Some("[^z]")),
    ("drop", Some("x$")),
    ("focus", Some("[^z]")),
    ("time-range", Some("0.5ms..1000s")),
    ("label-frames", Some("bytes")),
    ("sum", None),
    ("label", Some("bytes=.*")),
];

pub fn built_in_setup() -> Setup {
    let mut config = Config::default();
    config.overlay_text("plugins.toml", include_str!("../../../plugins.toml")).unwrap();
    Setup::new(Registry::linked().unwrap(), config, "processed").unwrap()
}

/// Every built-in plugin, built once.
pub struct Exerciser {
    setup: Setup,
    transforms: Vec<(&'static str, Box<dyn profpipe::plugin::Transform>)>,
    exporters: Vec<Box<dyn profpipe::plugin::Exporter>>,
}

impl Default for Exerciser {
    fn default() -> Self {
        let setup = built_in_setup();
        let transform = |(name, value): (&'static str, Option<&str>)| {
            let mut stage = Stage::new(Some(name), None);
            value.inspect(|value| setup.set_main(&mut stage, value).unwrap());
            (
                name,
                setup.transform(setup.plugin_of(Kind::Transform, &stage).unwrap(), &stage).unwrap(),
            )
        };
        let exporters = setup
            .registry
            .of_kind(Kind::Exporter)
            .map(|plugin| setup.exporter(plugin, &Stage::default()).unwrap());
        Self { transforms: TRANSFORMS.map(transform).into(), exporters: exporters.collect(), setup }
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
        let Ok(profile) =
            imported.and_then(|mut profile| profile.finish_import().map(|()| profile))
        else {
            return false;
        };

        let mut profiles = vec![profile.clone(), profile];
        self.export(&profiles, cx);
        for (name, transform) in &self.transforms {
            profiles = transform.apply_all(profiles.clone(), cx).unwrap_or(profiles);
            for profile in &profiles {
                profile.validate().unwrap_or_else(|error| panic!("after {name}: {error}"));
            }
            // Before and after the profile is reduced to totals.
            if ["label-frames", "sum"].contains(name) {
                self.export(&profiles, cx);
            }
        }
        true
    }

    pub fn demangle(&self, symbol: &str) -> usize {
        self.transforms.iter().filter_map(|(_, transform)| transform.demangle_name(symbol)).count()
    }

    fn export(&self, profiles: &[Profile], cx: &mut Context) {
        for exporter in &self.exporters {
            let count =
                if matches!(exporter.takes(), Takes::Two | Takes::TwoSides) { 2 } else { 1 };
            if let Some(profiles) = profiles.get(..count) {
                let _ = exporter.export(profiles, &mut std::io::sink(), cx);
            }
        }
    }
}
