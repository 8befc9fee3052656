//! The HTTP client of `server` and of `download`.

mod base_url;
mod failure;
mod proxy;

use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use flate2::bufread::MultiGzDecoder;
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

pub use self::base_url::BaseUrl;
pub use self::failure::{Failure, with_retries};

const TIME_TO_CONNECT: Duration = Duration::from_secs(30);

/// The system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`. Mozilla's are added,
/// since a small container has none.
static ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
    let system = rustls_native_certs::load_native_certs().certs;
    let all = system.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    all.map(|der| Certificate::from_der(der).to_owned()).into()
});

/// The settings for a client of this server, but for redirects and the time that a reply may take.
pub fn config(url: &BaseUrl) -> ConfigBuilder<AgentScope> {
    // The provider that rustls prefers, for its post-quantum ciphers, is a far larger C build.
    #[allow(deprecated)]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(crypto);
    Agent::config_builder()
        .tls_config(tls.root_certs(ROOTS.clone()).build())
        .https_only(url.is_https())
        .proxy(proxy::for_server(url, |name| std::env::var(name).ok()))
        .timeout_connect(Some(TIME_TO_CONNECT))
        .http_status_as_error(false)
        .user_agent(concat!("profpipe/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("gzip")
}

/// The body, inflated if need be, and whether it was. This goes by the content, since stores also
/// hold gzipped files that no header announces.
pub fn inflated<'a>(body: impl Read + 'a) -> io::Result<(Box<dyn Read + 'a>, bool)> {
    let mut body = BufReader::with_capacity(1 << 16, body);
    Ok(match body.fill_buf()? {
        [0x1f] | [0x1f, 0x8b, ..] => (Box::new(MultiGzDecoder::new(body)), true),
        _ => (Box::new(body), false),
    })
}
