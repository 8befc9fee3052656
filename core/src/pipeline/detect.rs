//! Tells an input's format from its content.

use super::Registry;
use crate::input::Source;
use crate::plugin::{Kind, Match, Plugin, Probe, UnreadFormat};
use crate::{Error, Result};

pub(super) fn detect<'a>(
    registry: &'a Registry,
    source: &mut Source,
) -> Result<(&'a Plugin, Match)> {
    let mut probe = source.probe();
    if let Some(plugin) = confirmed_by_ending(registry, source, &probe) {
        return Ok((plugin, Match::Certain));
    }
    let (mut sureness, mut best) = best_matches(registry, &probe);
    if sureness < Match::Certain && probe.wants_whole_outline() {
        refuse_unread_formats(&probe)?;
        probe.outline_whole(source.preview()?);
        (sureness, best) = best_matches(registry, &probe);
    }
    if sureness < Match::Certain {
        refuse_unread_formats(&probe)?;
    }
    let problem = match (&best[..], probe.damage()) {
        ([plugin], _) => return Ok((plugin, sureness)),
        ([], Some(damage)) => return Err(damage.clone()),
        ([], None) => "the format is not recognised".to_owned(),
        (several, _) => {
            let names: Vec<&str> = several.iter().map(|plugin| plugin.name).collect();
            format!("the format could be {}", names.join(" or "))
        }
    };
    Err(Error::new(format!(
        "{problem}: {}. Name the format with --from; `profpipe plugins` lists them",
        probe.describe()
    )))
}

/// Asking every importer takes as long as reading a small file. A user's own must still be asked,
/// since their formats may build on ours.
fn confirmed_by_ending<'a>(
    registry: &'a Registry,
    source: &Source,
    probe: &Probe,
) -> Option<&'a Plugin> {
    let name = source.path()?.to_str()?;
    let importers = || registry.of_kind(Kind::Importer);
    let is_certain = |plugin: &Plugin| plugin.sniff(probe) == Match::Certain;
    let plugin = importers().find(|it| it.endings.iter().any(|ending| name.ends_with(ending)))?;
    let mut outside = importers().filter(|it| it.features().is_none());
    (is_certain(plugin) && !outside.any(is_certain)).then_some(plugin)
}

fn best_matches<'a>(registry: &'a Registry, probe: &Probe) -> (Match, Vec<&'a Plugin>) {
    let matches: Vec<_> = registry.of_kind(Kind::Importer).map(|p| (p.sniff(probe), p)).collect();
    let surest = matches.iter().map(|(sureness, _)| *sureness).max().unwrap_or(Match::No);
    let best =
        matches.into_iter().filter(|(sureness, _)| *sureness == surest && surest > Match::No);
    (surest, best.map(|(_, plugin)| plugin).collect())
}

fn refuse_unread_formats(probe: &Probe) -> Result<()> {
    UnreadFormat::of(probe).map_or(Ok(()), |format| Err(format.refusal()))
}
