//! A server that speaks `/symbolicate/v5`, such as samply's or Mozilla's Tecken.

mod endpoint;
mod http;
mod reply;

use profpipe_core::wording::count;
use serde_json::json;

pub use self::endpoint::Endpoint;
use self::http::Client;
use self::reply::{JobResult, Reply};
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
pub fn resolve(endpoint: &Endpoint, lookups: &mut [Lookup]) -> Result<(), String> {
    let mut questions = Vec::new();
    for (index, lookup) in lookups.iter().enumerate() {
        questions.extend(lookup.open_relative().map(|(slot, address)| Question {
            lookup: index,
            slot,
            address,
        }));
    }
    let client = Client::new(endpoint);
    let ask = |batch| {
        let reply = client.post(&request(batch, lookups))?;
        accept(&reply, batch, lookups, endpoint)
    };
    questions
        .chunks(BATCH_SIZE)
        .try_for_each(ask)
        .map_err(|cause| format!("the symbol server {endpoint} {cause}"))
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
    body: &[u8],
    batch: &[Question],
    lookups: &mut [Lookup],
    endpoint: &Endpoint,
) -> Result<(), String> {
    let nonsense =
        |cause: String| format!("sent a reply that makes no sense: {}", endpoint.quote(&cause));
    let reply: Reply = serde_json::from_slice(body)
        .map_err(|error| nonsense(format!("not the expected JSON: {error}")))?;
    if let Some(error) = reply.error {
        let words = error.as_str().map_or_else(|| error.to_string(), str::to_owned);
        return Err(format!("reported an error: {}", endpoint.quote(&words)));
    }
    let Ok([result]) = <[JobResult; 1]>::try_from(reply.results.unwrap_or_default()) else {
        return Err(nonsense("`results` should hold exactly one entry".to_owned()));
    };

    for questions in by_library(batch) {
        let lookup = &mut lookups[questions[0].lookup];
        if let Some(obstacle) = result.obstacle(&module(lookup).join("/")) {
            lookup.note(endpoint.quote(&obstacle));
        }
    }
    let frames: Vec<_> = result.stacks.into_iter().flatten().collect();
    if frames.len() != batch.len() {
        return Err(nonsense(format!(
            "{} for {}",
            count(frames.len(), "frame"),
            count(batch.len(), "address")
        )));
    }
    for (question, frame) in batch.iter().zip(frames) {
        if let Some(frame) = frame
            && let Some(answer) = frame.into_answer(question.address).map_err(nonsense)?
        {
            lookups[question.lookup].offer(question.slot, answer);
        }
    }
    Ok(())
}
