//! Tells an input's format from its content.

use super::{Registry, Setup, Stage};
use crate::input::Source;
use crate::plugin::{Context, Input, Kind, Match, Plugin, Probe, UnreadFormat, UnreadReport};
use crate::{Error, Result};

pub(super) fn detect<'a>(
    registry: &'a Registry,
    source: &mut Source,
) -> Result<(&'a Plugin, Match)> {
    detect_or_advise(registry, source, |_| Vec::new())
}

/// The importer for an input of the user's. If there is none, the error names those worth a try.
pub(super) fn importer_for<'a>(
    setup: &'a Setup,
    input: &Stage,
    source: &mut Source,
) -> Result<&'a Plugin> {
    if input.plugin.is_some() {
        return setup.plugin_of(Kind::Importer, input);
    }
    let may_read = |plugin: &Plugin, probe: &Probe| {
        // An external command without a signature is never detected, and is not run on a guess.
        if plugin.features().is_none() {
            return plugin.signature.is_none();
        }
        let start = Input::from_bytes(probe.bytes());
        let importer = setup.importer(plugin, &Stage::default());
        let profile = importer.and_then(|it| it.import(start, &mut Context::default()));
        profile.is_ok_and(|profile| profile.sample_count() > 0)
    };
    let worth_a_try = |probe: &Probe| {
        let importers = setup.registry.of_kind(Kind::Importer);
        importers.filter(|plugin| may_read(plugin, probe)).map(|plugin| plugin.name).collect()
    };
    Ok(detect_or_advise(&setup.registry, source, worth_a_try)?.0)
}

fn detect_or_advise<'a>(
    registry: &'a Registry,
    source: &mut Source,
    worth_a_try: impl FnOnce(&Probe) -> Vec<&'static str>,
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
    let (problem, advice) = match (&best[..], probe.damage()) {
        ([plugin], _) => return Ok((plugin, sureness)),
        ([], Some(damage)) => return Err(damage.clone()),
        ([], None) => {
            let advice = match worth_a_try(&probe).join(" or ") {
                names if names.is_empty() => "`profpipe plugins` lists the formats".to_owned(),
                names => format!("If it is {names}, name that with --from"),
            };
            ("the format is not recognised".to_owned(), advice)
        }
        (several, _) => {
            let names: Vec<&str> = several.iter().map(|plugin| plugin.name).collect();
            (
                format!("the format could be {}", names.join(" or ")),
                "Name it with --from".to_owned(),
            )
        }
    };
    Err(Error::new(format!("{problem}: {}. {advice}", probe.describe())))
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
    let mut reports = inventory::iter::<UnreadReport>.into_iter().map(|report| &report.0);
    let format = UnreadFormat::of(probe).or_else(|| reports.find(|format| (format.sniff)(probe)));
    format.map_or(Ok(()), |format| Err(format.refusal()))
}
