//! The address of a symbol server. Its path is a secret: samply's is a token that opens the
//! user's files to whoever has it.

use std::fmt;
use std::net::IpAddr;

use profpipe_core::plugin::{OptionType, OptionValue};
use serde::Deserialize;
use ureq::http::Uri;

/// Shorter parts of a URL are words like `api`; hiding them would only garble messages.
const SHORTEST_SECRET: usize = 5;

/// Displays as scheme, host and port alone.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct BaseUrl {
    /// Up to the end of the path, without a last slash.
    base: String,
    query: String,
    origin: String,
    host: String,
    secrets: Vec<String>,
}

impl OptionValue for BaseUrl {
    const TYPE: OptionType = OptionType::Text;
}

impl BaseUrl {
    /// A path that ends in `api_path` counts without it.
    pub fn parse(text: &str, api_path: &str) -> Option<Self> {
        let uri: Uri = text.trim().parse().ok()?;
        let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let host = uri.host().filter(|host| !host.is_empty())?;
        let authority = uri.authority()?.as_str();
        let (credentials, host_and_port) = authority.rsplit_once('@').unwrap_or(("", authority));
        if host_and_port != host && uri.port().is_none() {
            return None;
        }

        let base = uri.path().trim_end_matches('/');
        let base = base.strip_suffix(api_path).unwrap_or(base);
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let secrets = [credentials, base, &query]
            .into_iter()
            .flat_map(|part| part.split([':', '/', '?', '&', '=']))
            .filter(|piece| piece.len() >= SHORTEST_SECRET);
        Some(Self {
            base: format!("{scheme}://{authority}{base}"),
            origin: format!("{scheme}://{host_and_port}"),
            host: host.to_owned(),
            secrets: secrets.map(str::to_owned).collect(),
            query,
        })
    }

    /// `path` begins with a slash. The result is not for messages.
    pub fn secret_url(&self, path: &str) -> String {
        format!("{}{path}{}", self.base, self.query)
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn is_https(&self) -> bool {
        self.origin.starts_with("https:")
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }

    /// Makes the server's own words fit for a message: they may repeat the URL, and be of any length.
    pub fn quote(&self, text: &str) -> String {
        const LONGEST: usize = 300;
        let hide = |text: String, secret: &String| text.replace(secret, "<token>");
        let text = self.secrets.iter().fold(text.trim().to_owned(), hide);
        let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
        let mut quoted: String = characters.by_ref().take(LONGEST).collect();
        quoted.extend(characters.next().map(|_| '…'));
        quoted
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text, "").ok_or("expected a URL that begins with http:// or https://")
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.origin)
    }
}

fn is_loopback(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => {
            let top_label = host.trim_end_matches('.').rsplit('.').next();
            top_label.is_some_and(|label| label.eq_ignore_ascii_case("localhost"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_a_web_address_is_refused() {
        for text in [
            "",
            "127.0.0.1:3000",
            "ftp://localhost/a",
            "http://",
            "http://localhost:99999/a",
            "a b",
        ] {
            assert!(BaseUrl::parse(text, "").is_none(), "{text}");
        }
    }

    #[test]
    fn quoting_hides_credentials_path_and_query() {
        let url =
            BaseUrl::parse("https://me:hunter2@symbols.example/api/s3cret?key=abcdef", "").unwrap();
        assert_eq!(url.to_string(), "https://symbols.example");
        assert_eq!(
            url.quote("no hunter2 at /api/s3cret?key=abcdef\x1b[0m\n"),
            "no <token> at /api/<token>?key=<token> [0m"
        );
    }

    #[test]
    fn loopback_is_known_in_all_its_spellings() {
        for host in
            ["localhost", "LOCALHOST.", "a.localhost", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]"]
        {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["localhost.example", "notlocalhost", "192.0.2.1"] {
            assert!(!is_loopback(host), "{host}");
        }
    }
}
