//! Where the Firefox Profiler is hosted.

use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Clone)]
pub struct Viewer {
    /// As a browser spells it in the `Origin` header.
    pub origin: String,
    path: String,
}

impl Viewer {
    pub fn parse(url: &str) -> Result<Self, String> {
        let uri: Uri = url.parse().map_err(|error| format!("{error}"))?;
        let (scheme, usual_port, host) = match (uri.scheme_str(), uri.host()) {
            (Some("http"), Some(host)) => ("http", 80, host),
            (Some("https"), Some(host)) => ("https", 443, host),
            _ => return Err("expected a URL that starts with http:// or https://".into()),
        };
        let port = uri.port_u16().filter(|&port| port != usual_port).map(|port| format!(":{port}"));
        Ok(Self {
            origin: format!("{scheme}://{}{}", host.to_lowercase(), port.unwrap_or_default()),
            path: uri.path().trim_end_matches('/').into(),
        })
    }

    pub fn link_to(&self, profile_url: &str) -> String {
        format!(
            "{}{}/from-url/{}",
            self.origin,
            self.path,
            utf8_percent_encode(profile_url, RESERVED)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origin_is_spelt_as_a_browser_does_and_the_link_keeps_the_path() {
        let viewer = Viewer::parse("HTTPS://Tools.Example:443/profiler/").unwrap();
        assert_eq!(viewer.origin, "https://tools.example");
        assert_eq!(
            viewer.link_to("http://127.0.0.1:1/p.json"),
            "https://tools.example/profiler/from-url/http%3A%2F%2F127.0.0.1%3A1%2Fp.json"
        );
        assert_eq!(Viewer::parse("http://localhost:4242").unwrap().origin, "http://localhost:4242");
        assert!(
            ["localhost:4242", "file:///x", "*", ""].iter().all(|url| Viewer::parse(url).is_err())
        );
    }
}
