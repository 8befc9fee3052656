//! Gives names, files, lines and inlined calls to frames that hold only an address.
//!
//! `pending` finds the addresses, each source fills in the answers that are still missing,
//! `rewrite` puts them into the profile, and `unresolved` reports what is left.

mod disassembly;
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

use profpipe_core::analysis::WeightOption;
use profpipe_core::import::recorded::Recorded;
use profpipe_core::model::{CaveatKind, Profile};
use profpipe_core::plugin::{Context, OptionType, OptionValue, Plugin, Transform};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use self::download::DebuginfodUrls;
use self::http::BaseUrl;
use self::pending::Pending;
use self::server::Endpoint;
use self::source::Lookup;
use crate::binaries::Search;

register_outside_tests!(
    Plugin::transform::<Symbolicate>(
        "symbolicate",
        "Turn addresses into functions, files, lines and inlined calls"
    )
    .with_options(Symbolicate::OPTIONS)
    .takes_call_graphs()
    .resolves_names()
    .with_companions(&[".syms.json"])
);

profpipe_core::options! {
    struct Symbolicate {
        /// The URL of a /symbolicate/v5 server, with its token, or the link that `samply load -n` prints
        server: Option<Endpoint>,
        /// Further folders with binaries and debug files
        dirs: Vec<PathBuf> = "[]",
        /// The URLs of debuginfod servers to download from; `$DEBUGINFOD_URLS` stands for those in that variable
        debuginfod: DebuginfodUrls = "[]",
        /// The URLs of Breakpad or Microsoft symbol stores to download from
        stores: Vec<BaseUrl> = "[]",
        /// Where to look, in order; `server` is skipped unless one is named, and `local` includes downloads
        sources: Vec<Source> = r#"["server", "local", "sidecar"]"#,
        /// Give inlined calls frames of their own
        inlines: bool = "true",
        ..weight: WeightOption,
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Server,
    Local,
    Sidecar,
}

impl OptionValue for Source {
    const TYPE: OptionType = OptionType::Choice(&["server", "local", "sidecar"]);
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
        let gaps = unresolved::Gaps::find(profile, &pending, self.weight.name());
        let resolved = rewrite::apply(profile, &pending, self.inlines);
        if resolved > 0 {
            // While this is false, the viewer symbolicates again and wipes demangled names.
            profile.meta.symbolicated = Some(true);
            cx.tally("resolved", resolved, "address");
        }
        // What an earlier run could not name may have a name now.
        profile.meta.caveats.retain(|caveat| caveat.kind != CaveatKind::MissingNames);
        gaps.tell(profile, &pending, &self.advice(profile), cx);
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
            (Source::Sidecar, _) => profile
                .meta
                .provenance
                .files
                .iter()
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
    fn advice(&self, profile: &Profile) -> String {
        let mut advice = "try --symbol-dir with the recorded binaries or their debug files, \
             --debuginfod, --symbol-store or --server"
            .to_owned();
        // Whoever recorded with `profpipe record` has the binaries here, and did not run samply.
        if profile.meta.provenance.title.is_none() {
            advice += ", or recording with `samply record --unstable-presymbolicate` \
                (`--presymbolicate` in later versions)";
        }
        if ![Source::Server, Source::Local, Source::Sidecar]
            .iter()
            .all(|source| self.sources.contains(source))
        {
            advice += "; note that symbolicate.sources leaves out some sources";
        }
        advice
    }
}
