//! Why a request failed, and whether and when to repeat it.

use std::io;
use std::time::Duration;

use ureq::Error;
use ureq::http::StatusCode;
use ureq::http::response::Parts;

use super::BaseUrl;

const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub struct Failure {
    /// Completes "the server ...", and holds no secret.
    pub cause: String,
    pub status: Option<StatusCode>,
    /// Whether no reply came at all, so that other requests would fare no better.
    pub is_outage: bool,
    /// `None` where repeating would not help.
    retry_after: Option<Duration>,
}

impl Failure {
    pub fn permanent(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), status: None, is_outage: false, retry_after: None }
    }

    pub fn temporary(cause: impl Into<String>) -> Self {
        Self { retry_after: Some(Duration::ZERO), ..Self::permanent(cause) }
    }

    pub fn of_status(head: &Parts) -> Self {
        let asked = head.headers.get("retry-after");
        let seconds = asked.and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(0);
        let is_temporary = matches!(head.status.as_u16(), 429 | 500..=599);
        Self {
            status: Some(head.status),
            retry_after: is_temporary.then_some(Duration::from_secs(seconds)),
            ..Self::permanent(format!("answered with status {}", head.status))
        }
    }

    /// Whether the server answered, but with an error of its own or that it is overloaded.
    pub fn is_server_error(&self) -> bool {
        self.status.is_some() && self.retry_after.is_some()
    }

    pub fn of_request(error: Error, url: &BaseUrl) -> Self {
        // ureq's words for these quote the redirect's target, which may hold a token of its own.
        match error {
            Error::TooManyRedirects => Self::permanent("redirects without end"),
            Error::RequireHttpsOnly(_) => Self::permanent("redirects from HTTPS to plain HTTP"),
            Error::BadUri(_) | Error::Http(_) => Self::permanent("redirects to what is no URL"),
            _ => Self { is_outage: true, ..Self::broken("cannot be reached", error, url) },
        }
    }

    pub fn of_body(error: io::Error, url: &BaseUrl) -> Self {
        Self::broken("broke off its reply", error.into(), url)
    }

    fn broken(what: &str, error: Error, url: &BaseUrl) -> Self {
        let described =
            |detail: &dyn ToString| format!("{what}: {}", url.quote(&detail.to_string()));
        match &error {
            Error::Timeout(_) => Self::permanent("did not answer in time"),
            Error::Protocol(_) => Self::permanent("does not speak HTTP"),
            Error::Io(error) => match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(_)) => Self::permanent(
                    described(error) + "; SSL_CERT_FILE can name a file of authorities to trust",
                ),
                Some(_) => Self::permanent(described(error)),
                None => Self::temporary(described(error)),
            },
            Error::ConnectionFailed | Error::HostNotFound | Error::ConnectProxyFailed(_) => {
                Self::temporary(described(&error))
            }
            _ => Self::permanent(described(&error)),
        }
    }
}

/// Makes up to `attempts` attempts, while the failure looks temporary.
pub fn with_retries<T>(
    url: &BaseUrl,
    attempts: u32,
    mut attempt: impl FnMut() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut made = 0;
    loop {
        made += 1;
        match attempt() {
            Err(Failure { retry_after: Some(asked), .. }) if made < attempts => {
                std::thread::sleep(pause(url, made, asked));
            }
            Err(failure) if made > 1 => {
                let cause = format!("{} (tried {made} times)", failure.cause);
                return Err(Failure { cause, ..failure });
            }
            outcome => return outcome,
        }
    }
}

/// A server on this machine has no crowd to recover from, and if it is gone, it stays gone.
fn pause(url: &BaseUrl, attempts_made: u32, asked: Duration) -> Duration {
    let first = Duration::from_millis(if url.is_loopback() { 100 } else { 1000 });
    asked.max(first * 2u32.pow(attempts_made - 1)).min(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_and_heed_the_server_within_reason() {
        let url = BaseUrl::parse("https://symbols.example", "").unwrap();
        let seconds = |made, asked| pause(&url, made, Duration::from_secs(asked)).as_secs();
        assert_eq!([1, 2, 3, 4].map(|made| seconds(made, 0)), [1, 2, 4, 8]);
        assert_eq!([seconds(1, 5), seconds(1, u64::MAX)], [5, 15]);
    }
}
