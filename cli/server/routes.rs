//! Who gets what. A profile holds private paths, so other sites and users must not be able to read it.

use std::net::IpAddr;

use http::uri::Authority;
use http::{Response, StatusCode, header};
use httparse::Request;
use profpipe_core::{Error, Result};

use super::http::{Answer, empty};

/// A path that nobody can guess, since every user of the machine can reach the port.
pub fn secret_path() -> Result<String> {
    let mut token = [0; 16];
    getrandom::fill(&mut token).map_err(Error::new)?;
    Ok(format!("/{:032x}/profile.json", u128::from_be_bytes(token)))
}

pub struct Site {
    pub profile_path: String,
    pub gzipped_profile: Vec<u8>,
    pub allowed_origin: String,
}

impl Site {
    pub fn answer(&self, request: &Request) -> Answer<'_> {
        let values = |name: header::HeaderName| {
            let named = request.headers.iter().filter(move |header| name == header.name);
            named.map(|header| header.value).collect::<Vec<_>>()
        };
        // A site can point its own name at 127.0.0.1, and would then count as our own origin.
        let is_to_loopback = matches!(values(header::HOST)[..], [host] if names_loopback(host));
        let is_from_viewer =
            values(header::ORIGIN).iter().all(|&origin| origin == self.allowed_origin.as_bytes());
        if !is_to_loopback || !is_from_viewer {
            return empty(StatusCode::FORBIDDEN);
        }

        let answer = Response::builder()
            .header(header::ACCESS_CONTROL_ALLOW_ORIGIN, &self.allowed_origin)
            .header(header::VARY, "Origin")
            .header(header::CACHE_CONTROL, "no-store");
        let path = request.path.and_then(|target| target.split('?').next());
        let answer = match (request.method, path) {
            (Some("OPTIONS"), _) => answer
                .status(StatusCode::NO_CONTENT)
                .header(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, HEAD, OPTIONS")
                .header(header::ACCESS_CONTROL_ALLOW_HEADERS, "*")
                .header("access-control-allow-private-network", "true")
                .body(&[][..]),
            (Some("GET" | "HEAD"), Some(path)) if path == self.profile_path => answer
                .header(header::CONTENT_TYPE, "application/json; charset=utf-8")
                .header(header::CONTENT_ENCODING, "gzip")
                // Requests that bypass CORS, as a script tag's does, carry no origin.
                .header("cross-origin-resource-policy", "same-origin")
                .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
                .body(&self.gzipped_profile[..]),
            _ => answer.status(StatusCode::NOT_FOUND).body(&[][..]),
        };
        answer.unwrap_or_else(|_| empty(StatusCode::INTERNAL_SERVER_ERROR))
    }
}

fn names_loopback(host: &[u8]) -> bool {
    Authority::try_from(host).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        let is_loopback = name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        is_loopback && !host.contains(&b'@')
    })
}
