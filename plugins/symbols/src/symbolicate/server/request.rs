//! One request to `/symbolicate/v5`, with a bound on its reply.

use std::io::Read;
use std::time::Duration;

use profpipe_core::wording::count;
use ureq::Agent;
use ureq::http::response::Parts;

use super::endpoint::API_PATH;
use super::reply::{Reply, invalid_reply};
use crate::symbolicate::http::{self, BaseUrl, Failure};

/// Eliot may need this long for libraries that it has yet to download.
const TIME_OUT: Duration = Duration::from_secs(300);
/// Their pauses add up to the 15 seconds for which Eliot asks its clients to keep trying.
const ATTEMPTS: u32 = 5;

pub struct Api<'a> {
    agent: Agent,
    url: &'a BaseUrl,
}

impl<'a> Api<'a> {
    pub fn new(url: &'a BaseUrl) -> Self {
        // Only a server that the user named may be sent the addresses.
        let config = http::config(url).max_redirects(0).timeout_global(Some(TIME_OUT));
        Self { agent: config.build().into(), url }
    }

    pub fn post(&self, request: &str, addresses: usize) -> Result<Reply, Failure> {
        http::with_retries(self.url, ATTEMPTS, || self.post_once(request, addresses))
    }

    fn post_once(&self, request: &str, addresses: usize) -> Result<Reply, Failure> {
        // Room for 64 inlined calls with long names at every address, and for a few far beyond that.
        let most_bytes = (16 << 20) + addresses * (16 << 10);
        let most_values = 100_000 + addresses * 256;

        let post = self.agent.post(self.url.secret_url(API_PATH)).content_type("application/json");
        let response = post.send(request).map_err(|error| Failure::of_request(error, self.url))?;
        let (head, body) = response.into_parts();
        let mut reply = Vec::new();
        let read = http::inflated(body.into_reader())
            .and_then(|(body, _)| body.take(most_bytes as u64 + 1).read_to_end(&mut reply));
        if !head.status.is_success() {
            return Err(self.refused(&head, &reply));
        }
        read.map_err(|error| Failure::of_body(error, self.url))?;
        if reply.len() > most_bytes || values_in(&reply) > most_values {
            let asked = count(addresses, "address");
            return Err(Failure::permanent(format!("sent a reply far too large for {asked}")));
        }
        serde_json::from_slice(&reply).map_err(|error| {
            let cause = invalid_reply(&format!("not the expected JSON: {error}"), self.url);
            // Under load, Eliot may answer 200 with what is no JSON at all.
            if error.is_data() { Failure::permanent(cause) } else { Failure::temporary(cause) }
        })
    }

    fn refused(&self, head: &Parts, body: &[u8]) -> Failure {
        let mut failure = Failure::of_status(head);
        let words = self.url.quote(&String::from_utf8_lossy(body));
        if !words.is_empty() {
            failure.cause += &format!(": {words}");
        }
        failure.cause += match head.status.as_u16() {
            401 | 403 | 404 => {
                "; check the URL and its token, which changes each time samply starts"
            }
            300..=399 => "; redirects are not followed",
            _ => "",
        };
        failure
    }
}

/// About how many values a JSON text has. Once parsed, `{}` takes fifty times its length.
fn values_in(json: &[u8]) -> usize {
    let (mut values, mut in_string) = (0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    values
}
