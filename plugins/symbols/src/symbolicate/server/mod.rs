//! A server that speaks `/symbolicate/v5`, such as samply's or Mozilla's Eliot.

mod endpoint;
mod reply;
mod request;

use profpipe_core::wording::count;
use serde_json::json;
use ureq::http::StatusCode;

pub use self::endpoint::Endpoint;
use self::reply::{JobResult, Reply};
use self::request::Api;
use super::http::BaseUrl;
use super::source::Lookup;

/// samply opens each library anew for every request, so batches should not be much smaller.
const BATCH_SIZE: usize = 10_000;

/// One address, and where its answer belongs.
struct Question {
    lookup: usize,
    slot: usize,
    address: u32,
}

/// Asks the server about every open address, once.
pub fn resolve(Endpoint(url): &Endpoint, lookups: &mut [Lookup]) -> Result<(), String> {
    let mut questions = Vec::new();
    for (index, lookup) in lookups.iter().enumerate() {
        questions.extend(lookup.open_relative().map(|(slot, address)| Question {
            lookup: index,
            slot,
            address,
        }));
    }
    // Eliot refuses a whole request for one such name, while samply answers for `[vdso]`.
    let (plain, odd): (Vec<_>, Vec<_>) = (questions.into_iter())
        .partition(|question| suits_eliot(&lookups[question.lookup].library.debug_name));
    let api = Api::new(url);
    let failed = |cause| format!("the symbol server {url} {cause}");
    for (questions, has_odd_names) in [(plain, false), (odd, true)] {
        for batch in questions.chunks(BATCH_SIZE) {
            match api.post(&request(batch, lookups), batch.len()) {
                Ok(reply) => accept(reply, batch, lookups, url).map_err(failed)?,
                Err(failure)
                    if has_odd_names && failure.status == Some(StatusCode::BAD_REQUEST) =>
                {
                    for questions in by_library(batch) {
                        lookups[questions[0].lookup].note("the server does not accept its name");
                    }
                }
                Err(failure) => return Err(failed(failure.cause)),
            }
        }
    }
    Ok(())
}

fn suits_eliot(debug_name: &str) -> bool {
    debug_name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.+{}@<> ~-".contains(&byte))
}

fn by_library(batch: &[Question]) -> impl Iterator<Item = &[Question]> {
    batch.chunk_by(|a, b| a.lookup == b.lookup)
}

/// The debug name and the Breakpad id, by which a server knows a library.
fn module(lookup: &Lookup) -> [String; 2] {
    [lookup.library.debug_name.clone(), lookup.library.debug_id.breakpad().to_string()]
}

fn request(batch: &[Question], lookups: &[Lookup]) -> String {
    let mut modules = Vec::new();
    let mut frames = Vec::with_capacity(batch.len());
    for (index, questions) in by_library(batch).enumerate() {
        modules.push(module(&lookups[questions[0].lookup]));
        frames.extend(questions.iter().map(|question| (index, question.address)));
    }
    json!({ "jobs": [{ "memoryMap": modules, "stacks": [frames] }] }).to_string()
}

fn accept(
    reply: Reply,
    batch: &[Question],
    lookups: &mut [Lookup],
    url: &BaseUrl,
) -> Result<(), String> {
    let invalid_reply = |cause: String| reply::invalid_reply(&cause, url);
    if let Some(error) = reply.error {
        let words = error.as_str().map_or_else(|| error.to_string(), str::to_owned);
        return Err(format!("reported an error: {}", url.quote(&words)));
    }
    let Ok([result]) = <[JobResult; 1]>::try_from(reply.results.unwrap_or_default()) else {
        return Err(invalid_reply("`results` should hold exactly one entry".to_owned()));
    };

    for questions in by_library(batch) {
        let lookup = &mut lookups[questions[0].lookup];
        if let Some(obstacle) = result.obstacle(&module(lookup).join("/")) {
            lookup.note(url.quote(&obstacle));
        }
    }
    let frames: Vec<_> = result.stacks.into_iter().flatten().collect();
    if frames.len() != batch.len() {
        return Err(invalid_reply(format!(
            "{} for {}",
            count(frames.len(), "frame"),
            count(batch.len(), "address")
        )));
    }
    for (question, frame) in batch.iter().zip(frames) {
        if let Some(frame) = frame
            && let Some(answer) = frame.into_answer(question.address).map_err(invalid_reply)?
        {
            lookups[question.lookup].offer(question.slot, answer);
        }
    }
    Ok(())
}
