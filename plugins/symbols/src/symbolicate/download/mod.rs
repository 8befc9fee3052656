//! Debug files from debuginfod servers and symbol stores, by way of the user's cache.

mod cache;
mod debuginfod_urls;
mod layout;
mod remote;
mod transfer;

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use indexmap::{IndexMap, IndexSet};
use profpipe_core::plugin::Context;
use profpipe_core::wording::listed;
use profpipe_core::{Error, Result};
use rayon::prelude::*;
use ureq::http::StatusCode;

use self::cache::Cache;
pub use self::debuginfod_urls::DebuginfodUrls;
use self::layout::{Protocol, Wanted};
use self::remote::Remote;
use self::transfer::Transfer;
use super::http::{BaseUrl, Failure};
use super::local::check_id;
use super::source::Downloads;
use crate::binaries::Library;

const AT_ONCE: usize = 8;

/// Answers for each library, unless no server is named. A server that fails gives a warning and no
/// error, so that the cache and the other servers still serve.
pub fn fetch(
    debuginfod: &[BaseUrl],
    stores: &[BaseUrl],
    libraries: &[&Library],
    cx: &mut Context,
) -> Result<Vec<Downloads>> {
    let remotes: Vec<Remote> = (debuginfod.iter().map(|url| (Protocol::Debuginfod, url)))
        .chain(stores.iter().map(|url| (Protocol::Store, url)))
        .map(|(protocol, url)| Remote::new(protocol, url))
        .collect();
    if remotes.is_empty() || libraries.is_empty() {
        return Ok(Vec::new());
    }

    let (observer, done, bytes) = (cx.observer(), AtomicUsize::new(0), AtomicU64::new(0));
    let on_bytes = |more| {
        let bytes = bytes.fetch_add(more, Relaxed) + more;
        observer.downloading(done.load(Relaxed), libraries.len(), bytes);
    };
    let cache = Cache::open()?;
    let transfer =
        Transfer { cache: &cache, most_bytes: cx.max_input_bytes(), on_bytes: &on_bytes };
    on_bytes(0);
    // A pool of their own: these threads wait, so the number of cores does not matter.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(AT_ONCE.min(libraries.len()));
    let searches: Vec<Search> = pool.build().map_err(Error::new)?.install(|| {
        let search = |library: &&Library| {
            let search = Search::run(library, &remotes, &transfer);
            done.fetch_add(1, Relaxed);
            on_bytes(0);
            search
        };
        libraries.par_iter().with_max_len(1).map(search).collect()
    });
    tell(&searches, libraries, cx);
    Ok(searches.into_iter().map(Search::into_downloads).collect())
}

/// What became of one library. Servers are named as in messages.
#[derive(Default)]
struct Search {
    files: Vec<PathBuf>,
    downloaded: usize,
    misses: IndexSet<String>,
    failures: Vec<(String, Failure)>,
}

impl Search {
    fn run(library: &Library, remotes: &[Remote], transfer: &Transfer) -> Self {
        let mut search = Self::default();
        search.find_one(&layout::debug_files(library), library, remotes, transfer);
        // Only the binary can place file offsets, and it may have symbols of its own.
        if library.has_file_offsets || search.files.is_empty() {
            search.find_one(layout::executable(library).as_slice(), library, remotes, transfer);
        }
        search
    }

    fn find_one(
        &mut self,
        files: &[Wanted],
        library: &Library,
        remotes: &[Remote],
        transfer: &Transfer,
    ) {
        let mut places = remotes.iter().flat_map(|remote| {
            let served = files.iter().filter(|wanted| wanted.protocol == remote.protocol);
            served.map(move |wanted| (remote, wanted))
        });
        let mut cached =
            places.clone().map(|(remote, wanted)| transfer.cache.path(remote.url, wanted));
        if let Some(path) = cached.find(|path| path.is_file() && check_id(path, library).is_ok()) {
            return self.files.push(path);
        }
        let fetched = places.find_map(|(remote, wanted)| {
            match remote.fetch(wanted, library, transfer) {
                Ok(Some(path)) => return Some(path),
                Ok(None) => _ = self.misses.insert(remote.url.to_string()),
                Err(failure) => self.failures.push((remote.url.to_string(), failure)),
            }
            None
        });
        self.downloaded += usize::from(fetched.is_some());
        self.files.extend(fetched);
    }

    fn into_downloads(mut self) -> Downloads {
        let mut obstacles = IndexSet::new();
        for (server, failure) in &self.failures {
            self.misses.shift_remove(server);
            obstacles.insert(format!("{server} {}", failure.cause));
        }
        if self.files.is_empty() {
            obstacles.extend(self.misses.iter().map(|server| format!("{server} does not have it")));
        }
        Downloads { files: self.files, obstacles: obstacles.into_iter().collect() }
    }
}

fn tell(searches: &[Search], libraries: &[&Library], cx: &mut Context) {
    // A store on S3 answers 403 for what it lacks. Only if nothing is found does it look like a refusal.
    let has_files = searches.iter().any(|search| !search.files.is_empty());
    let mut complaints: IndexMap<String, IndexSet<&str>> = IndexMap::new();
    for (search, library) in searches.iter().zip(libraries) {
        for (server, failure) in &search.failures {
            let complaint = format!("the symbol server {server} {}", failure.cause);
            if has_files && failure.status == Some(StatusCode::FORBIDDEN) {
                cx.note(complaint);
            } else {
                complaints.entry(complaint).or_default().insert(&library.name);
            }
        }
    }
    for (complaint, names) in complaints {
        cx.warn(format!("downloading for {}: {complaint}", listed(names)));
    }
    match searches.iter().map(|search| search.downloaded).sum() {
        0 => {}
        files => cx.tally("downloaded", files, "file"),
    }
}
