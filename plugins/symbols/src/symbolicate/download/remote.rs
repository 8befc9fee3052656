//! One server that files are downloaded from, and how it has behaved in this run.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ureq::Agent;
use ureq::http::StatusCode;

use super::layout::{Protocol, Wanted};
use super::transfer::Transfer;
use crate::binaries::Library;
use crate::symbolicate::http::{self, BaseUrl, Failure};
use crate::symbolicate::local::check_id;

/// debuginfod may have to unpack a package first; its own client waits as long.
const LONGEST_SILENCE: Duration = Duration::from_secs(90);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(3600);
const ATTEMPTS: u32 = 3;
/// So many server errors in a row count as an outage.
const MOST_ERRORS: u32 = 8;

pub struct Remote<'a> {
    pub protocol: Protocol,
    pub url: &'a BaseUrl,
    agent: Agent,
    errors_in_a_row: AtomicU32,
    /// Once this is set, the server is not asked again.
    outage: OnceLock<String>,
}

impl<'a> Remote<'a> {
    pub fn new(protocol: Protocol, url: &'a BaseUrl) -> Self {
        let config = http::config(url)
            .timeout_per_read(Some(LONGEST_SILENCE))
            .timeout_global(Some(LONGEST_DOWNLOAD));
        let agent = config.build().into();
        Self { protocol, url, agent, errors_in_a_row: AtomicU32::new(0), outage: OnceLock::new() }
    }

    /// The file's place in the cache, or `None` if the server does not have it.
    pub fn fetch(
        &self,
        wanted: &Wanted,
        library: &Library,
        transfer: &Transfer,
    ) -> Result<Option<PathBuf>, Failure> {
        let url = self.url.secret_url(&wanted.url_path);
        if transfer.cache.is_miss(&url) {
            return Ok(None);
        } else if let Some(cause) = self.outage.get() {
            return Err(Failure::permanent(cause));
        }
        let get = || {
            let response = self.agent.get(&url).call();
            let response = response.map_err(|error| Failure::of_request(error, self.url))?;
            let (head, body) = response.into_parts();
            match head.status {
                StatusCode::OK => transfer.receive(&head, body, self.url).map(Some),
                StatusCode::NOT_FOUND | StatusCode::GONE => Ok(None),
                _ => Err(Failure::of_status(&head)),
            }
        };
        let outcome = http::with_retries(self.url, ATTEMPTS, get);
        self.watch_for_outage(outcome.as_ref().err());
        let Some(file) = outcome? else {
            transfer.cache.note_miss(&url);
            return Ok(None);
        };
        check_id(file.path(), library).map_err(|cause| {
            let cause = cause.replace(&*file.path().to_string_lossy(), "the file");
            Failure::permanent(format!("sent a wrong file: {cause}"))
        })?;
        transfer
            .cache
            .keep(file, self.url, wanted)
            .map(Some)
            .map_err(|error| transfer.not_kept(error))
    }

    fn watch_for_outage(&self, failure: Option<&Failure>) {
        match failure.filter(|failure| failure.is_outage || failure.is_server_error()) {
            None => self.errors_in_a_row.store(0, Relaxed),
            Some(failure) => {
                let errors = self.errors_in_a_row.fetch_add(1, Relaxed) + 1;
                if failure.is_outage || errors >= MOST_ERRORS {
                    self.outage.get_or_init(|| failure.cause.clone());
                }
            }
        }
    }
}
