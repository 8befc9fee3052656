//! The debuginfod servers that the user named.

use profpipe_core::plugin::{OptionType, OptionValue};
use serde::Deserialize;

use crate::symbolicate::http::BaseUrl;

const VARIABLE: &str = "DEBUGINFOD_URLS";

/// The variable counts only where an item names it, since login scripts set it unasked.
#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct DebuginfodUrls(pub Vec<BaseUrl>);

impl OptionValue for DebuginfodUrls {
    const TYPE: OptionType = OptionType::List(&OptionType::Text);
}

impl TryFrom<Vec<String>> for DebuginfodUrls {
    type Error = String;

    fn try_from(items: Vec<String>) -> Result<Self, String> {
        let mut urls = Vec::new();
        for item in items {
            let (place, list) = match item.strip_prefix('$') {
                Some(VARIABLE) => (VARIABLE, std::env::var(VARIABLE).unwrap_or_default()),
                _ => ("the value", item),
            };
            let before = urls.len();
            // Fedora's list also holds policies for signatures, such as `ima:enforcing`.
            for word in list.split_whitespace().filter(|word| !word.starts_with("ima:")) {
                let url = BaseUrl::try_from(word.to_owned());
                urls.push(url.map_err(|cause| format!("{cause}, in {place}"))?);
            }
            if urls.len() == before {
                return Err(format!("{place} is empty; name a server, as in --debuginfod=URL"));
            }
        }
        Ok(Self(urls))
    }
}
