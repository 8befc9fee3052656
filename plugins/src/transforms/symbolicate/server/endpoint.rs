//! The address of a symbol server. Its path is a secret: samply's is a token that opens the
//! user's files to whoever has it.

use std::fmt;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use ureq::http::Uri;

const API_PATH: &str = "/symbolicate/v5";

/// Shorter parts of a URL are words like `api`; hiding them would only garble messages.
const SHORTEST_SECRET: usize = 5;

/// Displays as scheme, host and port alone.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint {
    url: String,
    origin: String,
    is_loopback: bool,
    secrets: Vec<String>,
}

impl Endpoint {
    /// Takes the server's URL, or the whole viewer link that `samply load` prints.
    fn parse(text: &str) -> Option<Self> {
        let text = server_in_link(text.trim())?;
        let uri: Uri = text.parse().ok()?;
        let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let host = uri.host().filter(|host| !host.is_empty())?;
        let authority = uri.authority()?.as_str();
        let (credentials, host_and_port) = authority.rsplit_once('@').unwrap_or(("", authority));
        if host_and_port != host && uri.port().is_none() {
            return None;
        }

        let base = uri.path().trim_end_matches('/');
        let base = base.strip_suffix(API_PATH).unwrap_or(base);
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let secrets = [credentials, base, &query]
            .into_iter()
            .flat_map(|part| part.split([':', '/', '?', '&', '=']))
            .filter(|piece| piece.len() >= SHORTEST_SECRET);
        Some(Self {
            url: format!("{scheme}://{authority}{base}{API_PATH}{query}"),
            origin: format!("{scheme}://{host_and_port}"),
            is_loopback: is_loopback(host),
            secrets: secrets.map(str::to_owned).collect(),
        })
    }

    pub fn secret_url(&self) -> &str {
        &self.url
    }

    pub fn is_loopback(&self) -> bool {
        self.is_loopback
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

impl TryFrom<String> for Endpoint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("expected a URL such as http://127.0.0.1:3000/TOKEN")
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.origin)
    }
}

/// The `symbolServer` parameter of a link, whether pasted with the link or still encoded.
fn server_in_link(text: &str) -> Option<String> {
    let encoded = match text.split_once("symbolServer=") {
        Some((_, parameters)) => parameters.split(['&', '#']).next()?,
        None if !text.contains("://") => text,
        None => return Some(text.to_owned()),
    };
    Some(percent_decode_str(encoded).decode_utf8().ok()?.into_owned())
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
    fn every_way_to_paste_a_server_gives_one_url() {
        for text in [
            "http://127.0.0.1:3000/s3cret",
            "http://127.0.0.1:3000/s3cret/\n",
            "http://127.0.0.1:3000/s3cret/symbolicate/v5",
            "http%3A%2F%2F127.0.0.1%3A3000%2Fs3cret",
            "https://viewer.example/from-url/x/?symbolServer=http%3A%2F%2F127.0.0.1%3A3000%2Fs3cret&v=1",
        ] {
            let endpoint = Endpoint::parse(text).unwrap();
            assert_eq!(endpoint.secret_url(), "http://127.0.0.1:3000/s3cret/symbolicate/v5");
            assert_eq!(endpoint.to_string(), "http://127.0.0.1:3000");
        }
    }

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
            assert!(Endpoint::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn quoting_hides_credentials_path_and_query() {
        let endpoint =
            Endpoint::parse("https://me:hunter2@symbols.example/api/s3cret?key=abcdef").unwrap();
        assert_eq!(endpoint.to_string(), "https://symbols.example");
        assert_eq!(
            endpoint.quote("no hunter2 at /api/s3cret?key=abcdef\x1b[0m\n"),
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
