//! All plugins, by kind and name.

use std::path::Path;

use crate::plugin::{Kind, Plugin, UnreadEndings, without_compression};
use crate::wording::unknown;
use crate::{Error, Result};

/// Plugins, sorted by kind and name, since the order of linking is arbitrary.
#[derive(Clone, Default)]
pub struct Registry(Vec<Plugin>);

impl Registry {
    /// Every plugin that was registered in this program.
    pub fn linked() -> Result<Self> {
        let mut registry = Self::default();
        inventory::iter::<Plugin>.into_iter().try_for_each(|plugin| registry.add(*plugin))?;
        Ok(registry)
    }

    pub fn add(&mut self, plugin: Plugin) -> Result<()> {
        if let Some(name) =
            plugin.names().find(|name| self.with_name(name).any(|it| it.kind == plugin.kind))
        {
            return Err(Error::usage(format!("there is another {} called `{name}`", plugin.kind)));
        }
        let place =
            self.0.partition_point(|other| (other.kind, other.name) < (plugin.kind, plugin.name));
        self.0.insert(place, plugin);
        Ok(())
    }

    pub fn all(&self) -> &[Plugin] {
        &self.0
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Plugin> {
        self.0.iter().filter(move |plugin| plugin.kind == kind)
    }

    pub fn find(&self, kind: Kind, name: &str) -> Result<&Plugin> {
        let found = self.with_name(name).find(|plugin| plugin.kind == kind);
        found.ok_or_else(|| match self.with_name(name).next() {
            Some(other) => Error::usage(format!(
                "there is no {kind} `{name}`, only the {} of that name",
                other.kind
            )),
            None => Error::usage(unknown(
                &kind.to_string(),
                name,
                self.of_kind(kind).flat_map(Plugin::names),
            )),
        })
    }

    /// The plugins of any kind that have this name; at least one.
    pub fn named(&self, name: &str) -> Result<Vec<&Plugin>> {
        let plugins: Vec<&Plugin> = self.with_name(name).collect();
        if plugins.is_empty() {
            return Err(Error::usage(unknown(
                "plugin",
                name,
                self.0.iter().flat_map(Plugin::names),
            )));
        }
        Ok(plugins)
    }

    fn with_name(&self, name: &str) -> impl Iterator<Item = &Plugin> {
        self.0.iter().filter(move |plugin| plugin.names().any(|known| known == name))
    }

    /// The longest ending of some importer's files that this name has, before that of any compression.
    pub(crate) fn input_ending(&self, name: &str) -> Option<&'static str> {
        let name = name.to_lowercase();
        let name = without_compression(&name);
        let endings = self.of_kind(Kind::Importer).flat_map(|plugin| plugin.endings);
        let plain = endings.map(|ending| ending.trim_end_matches(".gz"));
        plain.filter(|ending| name.ends_with(ending)).max_by_key(|ending| ending.len())
    }

    /// Whether a name ends like a file that some plugin reads beside a profile.
    pub(super) fn is_sidecar(&self, name: &str) -> bool {
        self.0.iter().flat_map(|plugin| plugin.companions).any(|ending| name.ends_with(ending))
    }

    /// Whether a name ends like a profile of any format, read or not, or like a report.
    pub fn ends_like_a_file(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let unread = inventory::iter::<UnreadEndings>.into_iter().flat_map(|endings| endings.0);
        let mut endings = self.0.iter().flat_map(|plugin| plugin.endings).chain(unread);
        without_compression(&name) != name
            || name.ends_with(".zip")
            || endings.any(|it| name.ends_with(it.trim_end_matches(".gz")))
    }

    /// The exporter with the longest ending that fits, before that of any compression.
    pub fn exporter_for(&self, path: &Path) -> Result<&Plugin> {
        let name = path.to_string_lossy().to_lowercase();
        let name = without_compression(&name);
        let endings =
            || self.of_kind(Kind::Exporter).flat_map(|p| p.endings.iter().map(move |e| (*e, p)));
        let plain = endings().map(|(ending, plugin)| (ending.trim_end_matches(".gz"), plugin));
        let mut fitting: Vec<_> = plain.filter(|(ending, _)| name.ends_with(ending)).collect();
        fitting.dedup_by_key(|(ending, plugin)| (*ending, plugin.name));
        let longest = fitting.iter().map(|(ending, _)| ending.len()).max();
        let mut best = fitting.iter().filter(|(ending, _)| Some(ending.len()) == longest);
        let problem = match (best.next(), best.next()) {
            (Some((_, plugin)), None) => return Ok(plugin),
            (Some((_, a)), Some((_, b))) => {
                format!("both `{}` and `{}` write this ending", a.name, b.name)
            }
            (None, _) => {
                let known: Vec<&str> = endings().map(|(ending, _)| ending).collect();
                format!("no format has this ending (known: {})", known.join(", "))
            }
        };
        Err(Error::usage(format!("{problem}; name the format with --to, or `use` in a pipeline"))
            .at(path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exporter(name: &'static str, endings: &'static [&'static str]) -> Plugin {
        Plugin::new(Kind::Exporter, name, "", &|_| Err(Error::new("not built here")))
            .with_endings(endings)
    }

    #[test]
    fn names_and_aliases_are_unique_and_sorted() {
        let mut registry = Registry::default();
        registry.add(exporter("b", &[]).with_aliases(&["c"])).unwrap();
        registry.add(exporter("a", &[])).unwrap();
        assert_eq!(
            registry.add(exporter("c", &[])).unwrap_err().to_string(),
            "there is another exporter called `c`"
        );
        assert_eq!(registry.all().iter().map(Plugin::name).collect::<Vec<_>>(), ["a", "b"]);
    }

    #[test]
    fn the_longest_ending_chooses_the_exporter() {
        let registry =
            Registry(vec![exporter("a", &[".json"]), exporter("b", &[".b.json", ".pb.gz"])]);
        let chosen = |path: &str| registry.exporter_for(Path::new(path)).ok().map(Plugin::name);
        assert_eq!(chosen("x.JSON.gz"), Some("a"));
        assert_eq!(chosen("x.b.json"), Some("b"));
        assert_eq!(chosen("x.pb.gz"), Some("b"));
        assert_eq!(chosen("x.gz"), None);
    }
}
