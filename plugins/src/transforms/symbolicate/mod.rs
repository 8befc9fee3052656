//! Gives names, files, lines and inlined calls to frames that hold only an address.
//!
//! `pending` finds the addresses, each source fills in the answers that are still missing,
//! `rewrite` puts them into the profile, and `unresolved` reports what is left.

mod download;
mod http;
mod local;
mod maps;
mod pending;
mod rewrite;
mod server;
mod sidecar;
mod source;
#[cfg(test)]
mod tests;
mod unresolved;

use std::path::PathBuf;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, OptionSpec, OptionType, Plugin, Transform};
use profpipe_core::{Error, Result, register};
use serde::Deserialize;

use self::download::DebuginfodUrls;
use self::http::BaseUrl;
use self::pending::Pending;
use self::server::Endpoint;
use self::source::Lookup;
use crate::binaries::Search;
use crate::shared::options::{SYMBOL_DIRS, WEIGHT};
use crate::shared::recorded::Recorded;

const OPTIONS: &[OptionSpec] = &[
    OptionSpec::new(
        "server",
        OptionType::Text,
        "The URL of a /symbolicate/v5 server, with its token, or the link that `samply load -n` prints",
    ),
    SYMBOL_DIRS,
    OptionSpec::new(
        "debuginfod",
        OptionType::List(&OptionType::Text),
        "The URLs of debuginfod servers to download from; `$DEBUGINFOD_URLS` stands for those in that variable",
    )
    .with_default("[]"),
    OptionSpec::new(
        "stores",
        OptionType::List(&OptionType::Text),
        "The URLs of Breakpad or Microsoft symbol stores to download from",
    )
    .with_default("[]"),
    OptionSpec::new(
        "sources",
        OptionType::List(&OptionType::Choice(&["server", "local", "sidecar"])),
        "Where to look, in order; `server` is skipped unless one is named, and `local` includes downloads",
    )
    .with_default(r#"["server", "local", "sidecar"]"#),
    OptionSpec::new("inlines", OptionType::Bool, "Give inlined calls frames of their own")
        .with_default("true"),
    WEIGHT,
];

register!(
    Plugin::transform::<Symbolicate>(
        "symbolicate",
        "Turn addresses into functions, files, lines and inlined calls"
    )
    .with_options(OPTIONS)
    .with_companions(&[".syms.json"])
);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Symbolicate {
    server: Option<Endpoint>,
    dirs: Vec<PathBuf>,
    debuginfod: DebuginfodUrls,
    stores: Vec<BaseUrl>,
    sources: Vec<Source>,
    inlines: bool,
    weight: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Server,
    Local,
    Sidecar,
}

impl Transform for Symbolicate {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let mut search = Search::new(&self.dirs, Recorded::of(profile));
        let is_local = self.sources.contains(&Source::Local);
        if is_local {
            maps::claim_bare_addresses(profile, &search);
        }
        let mut pending = Pending::find(profile);
        if pending.frames.is_empty() {
            return Ok(());
        }
        if self.names_download_servers() && !is_local {
            cx.warn("nothing is downloaded, since symbolicate.sources leaves out `local`");
        }
        for &source in &self.sources {
            if !pending.lookups.iter().all(Lookup::is_done) {
                self.ask(source, profile, &mut pending.lookups, &mut search, cx)?;
            }
        }
        if is_local {
            maps::resolve(profile, &mut pending, &search, cx);
        }
        let gaps = unresolved::Gaps::find(profile, &pending, self.weight.as_deref());
        let resolved = rewrite::apply(profile, &pending, self.inlines);
        if resolved > 0 {
            // While this is false, the viewer symbolicates again and wipes demangled names.
            profile.meta.symbolicated = Some(true);
            cx.tally("resolved", resolved, "address");
        }
        gaps.tell(profile, &pending, &self.advice(), cx);
        Ok(())
    }
}

impl Symbolicate {
    fn ask(
        &self,
        source: Source,
        profile: &Profile,
        lookups: &mut [Lookup],
        search: &mut Search,
        cx: &mut Context,
    ) -> Result<()> {
        match (source, &self.server) {
            (Source::Server, Some(endpoint)) => {
                server::resolve(endpoint, lookups).map_err(Error::new)
            }
            (Source::Sidecar, _) => (profile.meta.path.iter().chain(&profile.meta.merged_from))
                .try_for_each(|path| sidecar::resolve(path, lookups, cx.max_input_bytes())),
            (Source::Local, ..) => {
                for dir in self.dirs.iter().filter(|dir| !dir.exists()) {
                    cx.warn(format!(
                        "there is no folder or file {} to look for symbols in",
                        dir.display()
                    ));
                }
                local::resolve(search, lookups, |libraries| {
                    download::fetch(&self.debuginfod.0, &self.stores, libraries, cx)
                })
            }
            _ => Ok(()),
        }
    }

    fn names_download_servers(&self) -> bool {
        !(self.debuginfod.0.is_empty() && self.stores.is_empty())
    }

    /// What a user could do to resolve more.
    fn advice(&self) -> String {
        let mut advice =
            "try --symbol-dir with the recorded binaries or their debug files, --debuginfod, \
             --symbol-store, --server, or recording with `samply record --unstable-presymbolicate` \
             (`--presymbolicate` in later versions)"
                .to_owned();
        if ![Source::Server, Source::Local, Source::Sidecar]
            .iter()
            .all(|source| self.sources.contains(source))
        {
            advice += "; note that symbolicate.sources leaves out some sources";
        }
        advice
    }
}
