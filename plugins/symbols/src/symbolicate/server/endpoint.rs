//! The ways to name a `/symbolicate/v5` server.

use percent_encoding::percent_decode_str;
use profpipe_core::plugin::{OptionType, OptionValue};
use serde::Deserialize;

use crate::symbolicate::http::BaseUrl;

pub const API_PATH: &str = "/symbolicate/v5";

/// Made from the server's URL, or from the whole viewer link that `samply load` prints.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint(pub BaseUrl);

impl OptionValue for Endpoint {
    const TYPE: OptionType = OptionType::Text;
}

impl TryFrom<String> for Endpoint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = server_in_link(text.trim()).and_then(|url| BaseUrl::parse(&url, API_PATH));
        url.map(Self).ok_or("expected a URL such as http://127.0.0.1:3000/TOKEN")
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
            let endpoint = Endpoint::try_from(text.to_owned()).unwrap().0;
            assert_eq!(
                endpoint.secret_url(API_PATH),
                "http://127.0.0.1:3000/s3cret/symbolicate/v5"
            );
            assert_eq!(endpoint.to_string(), "http://127.0.0.1:3000");
        }
    }
}
