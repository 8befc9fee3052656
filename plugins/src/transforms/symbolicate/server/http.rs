//! One request to a symbol server, repeated while the failure looks temporary.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::StatusCode;
use ureq::tls::TlsConfig;
use ureq::{Agent, Error};

use super::endpoint::Endpoint;

const TIME_OUT: Duration = Duration::from_secs(60);
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// Far above any honest reply; it stops one that never ends.
const LONGEST_REPLY: u64 = 1 << 30;

pub struct Client<'a> {
    agent: Agent,
    endpoint: &'a Endpoint,
}

enum Failure {
    Temporary { cause: String, retry_after: Option<Duration> },
    Permanent(String),
}

impl<'a> Client<'a> {
    pub fn new(endpoint: &'a Endpoint) -> Self {
        // The provider that rustls prefers, for its post-quantum ciphers, is a far larger C build.
        #[allow(deprecated)]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = Agent::config_builder()
            .timeout_global(Some(TIME_OUT))
            .http_status_as_error(false)
            // Only a server that the user named may be asked.
            .max_redirects(0)
            .user_agent(concat!("profpipe/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build());
        if endpoint.is_loopback() {
            config = config.proxy(None);
        }
        Self { agent: config.build().into(), endpoint }
    }

    /// Returns the body of a successful reply, or what the server did instead.
    pub fn post(&self, request: &str) -> Result<Vec<u8>, String> {
        let mut attempts = 1;
        loop {
            match self.post_once(request) {
                Ok(reply) => return Ok(reply),
                Err(Failure::Permanent(cause)) => return Err(cause),
                Err(Failure::Temporary { cause, .. }) if attempts == ATTEMPTS => {
                    return Err(format!("{cause} (tried {ATTEMPTS} times)"));
                }
                Err(Failure::Temporary { retry_after, .. }) => {
                    let back_off = FIRST_PAUSE * 2u32.pow(attempts - 1);
                    std::thread::sleep(
                        retry_after.unwrap_or_default().clamp(back_off, LONGEST_PAUSE),
                    );
                    attempts += 1;
                }
            }
        }
    }

    fn post_once(&self, request: &str) -> Result<Vec<u8>, Failure> {
        let post = self.agent.post(self.endpoint.secret_url()).content_type("application/json");
        let response =
            post.send(request).map_err(|error| self.broken("cannot be reached", error))?;
        let (head, body) = response.into_parts();

        let mut reply = Vec::new();
        let read = body.into_reader().take(LONGEST_REPLY + 1).read_to_end(&mut reply);
        if !head.status.is_success() {
            let seconds =
                head.headers.get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            return Err(self.refused(head.status, &reply, seconds.map(Duration::from_secs)));
        }
        read.map_err(|error| self.broken("broke off its reply", error.into()))?;
        if reply.len() as u64 > LONGEST_REPLY {
            return Err(Failure::Permanent("sent a reply of more than 1 GiB".to_owned()));
        }
        Ok(reply)
    }

    fn broken(&self, what: &str, error: Error) -> Failure {
        let describe = |detail: String| format!("{what}: {}", self.endpoint.quote(&detail));
        match error {
            Error::Timeout(_) => {
                Failure::Permanent(format!("did not answer within {} s", TIME_OUT.as_secs()))
            }
            Error::Protocol(error) => Failure::Permanent(format!("does not speak HTTP: {error}")),
            Error::Io(error) => {
                Failure::Temporary { cause: describe(error.to_string()), retry_after: None }
            }
            Error::ConnectionFailed | Error::HostNotFound | Error::ConnectProxyFailed(_) => {
                Failure::Temporary { cause: describe(error.to_string()), retry_after: None }
            }
            _ => Failure::Permanent(describe(error.to_string())),
        }
    }

    fn refused(&self, status: StatusCode, body: &[u8], retry_after: Option<Duration>) -> Failure {
        let mut cause = format!("answered with status {status}");
        let words = self.endpoint.quote(&String::from_utf8_lossy(body));
        if !words.is_empty() {
            cause += &format!(": {words}");
        }
        match status.as_u16() {
            429 | 500..=599 => Failure::Temporary { cause, retry_after },
            401 | 403 | 404 => Failure::Permanent(format!(
                "{cause}; check the URL and its token, which changes each time samply starts"
            )),
            300..=399 => Failure::Permanent(format!("{cause}; redirects are not followed")),
            _ => Failure::Permanent(cause),
        }
    }
}
