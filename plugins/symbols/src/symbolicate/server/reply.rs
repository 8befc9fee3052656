//! The reply to `POST /symbolicate/v5`.

use std::collections::HashMap;

use profpipe_core::model::is_address;
use serde::Deserialize;
use serde_json::Value;

use crate::symbolicate::http::BaseUrl;
use crate::symbolicate::source::{Answer, Call};

#[derive(Deserialize)]
pub struct Reply {
    /// samply reports a bad request here, with status 200.
    pub error: Option<Value>,
    pub results: Option<Vec<JobResult>>,
}

#[derive(Deserialize)]
pub struct JobResult {
    pub stacks: Vec<Vec<Option<Frame>>>,
    found_modules: Option<HashMap<String, Option<bool>>>,
    module_errors: Option<HashMap<String, Value>>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a frame is neither a name nor an object with fields of the right types"
)]
pub enum Frame {
    Name(String),
    Described(Description),
}

#[derive(Deserialize)]
pub struct Description {
    module_offset: Option<Offset>,
    function: Option<String>,
    function_offset: Option<Offset>,
    function_size: Option<Offset>,
    file: Option<String>,
    line: Option<u32>,
    /// Innermost first.
    inlines: Option<Vec<Inline>>,
}

#[derive(Deserialize)]
struct Inline {
    function: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Offset {
    Hex(String),
    Number(u32),
}

pub fn invalid_reply(cause: &str, url: &BaseUrl) -> String {
    format!("sent a reply that makes no sense: {}", url.quote(cause))
}

impl Offset {
    fn value(self) -> Result<u32, String> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Hex(text) => u32::from_str_radix(text.trim_start_matches("0x"), 16)
                .map_err(|_| format!("`{text}` is not a hexadecimal offset")),
        }
    }
}

impl JobResult {
    /// Why the server has nothing for the module `debugName/breakpadId`, if it says so.
    pub fn obstacle(&self, module: &str) -> Option<String> {
        if let Some(errors) = self.module_errors.as_ref().and_then(|errors| errors.get(module)) {
            let message =
                errors[0]["message"].as_str().map_or_else(|| errors.to_string(), str::to_owned);
            return Some(format!("the server says: {message}"));
        }
        let found = *self.found_modules.as_ref()?.get(module)?;
        (found == Some(false)).then(|| "the server does not have it".to_owned())
    }
}

impl Frame {
    /// What the frame says of `address`, for which it was asked.
    pub fn into_answer(self, address: u32) -> Result<Option<Answer>, String> {
        let is_name = |name: &String| !name.is_empty() && !is_address(name);
        let frame = match self {
            Self::Name(name) => {
                return Ok(is_name(&name).then(|| Answer::symbol_only(name.into(), address, None)));
            }
            Self::Described(frame) => frame,
        };
        if let Some(echo) = frame.module_offset.map(Offset::value).transpose()?
            && echo != address
        {
            return Err(format!("asked about {address:#x}, it describes {echo:#x}"));
        }
        let Some(name) = frame.function.filter(is_name) else {
            return Ok(None);
        };
        let offset = frame.function_offset.map_or(Ok(0), Offset::value)?;
        let inlines = frame.inlines.into_iter().flatten().rev();
        Ok(Some(Answer {
            start: address.checked_sub(offset).map(u64::from).ok_or_else(|| {
                format!("address {address:#x} cannot lie {offset:#x} bytes into a function")
            })?,
            size: frame.function_size.map(Offset::value).transpose()?,
            outer: Call::new(Some(name), frame.file, frame.line),
            inlines: inlines
                .map(|inline| Call::new(inline.function, inline.file, inline.line))
                .collect(),
        }))
    }
}
