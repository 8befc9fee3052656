//! Finds the messages in a file, and the layout that they have. Nothing in a file states either.

use std::io::Read;

use profpipe_core::import::protobuf::{bodies, fields};
use profpipe_core::plugin::{Input, Match, Probe};
use profpipe_core::{Error, Result};
use prost::Message;

use super::wire::{ProfilesData, Sample};

const OLD_PROTOCOL: &str =
    "it has no table of stacks: it is cut short, or of protocol 1.7 or earlier, which is not read";

/// The collector's file exporter puts a length before each message.
fn is_framed(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(|&byte| byte < 0x0a)
}

fn profiles(message: &[u8]) -> impl Iterator<Item = &[u8]> {
    bodies(message, 1).flat_map(|resource| bodies(resource, 2)).flat_map(|scope| bodies(scope, 2))
}

pub(super) fn sniff(probe: &Probe) -> Match {
    let message =
        probe.bytes().get(if is_framed(probe.bytes()) { 4 } else { 0 }..).unwrap_or_default();
    let is_type = |body: &[u8]| {
        body.starts_with(&[0x08]) && fields(body).all(|it| it.number <= 3 && it.body.is_none())
    };
    let has_profile = profiles(message).any(|profile| bodies(profile, 1).any(is_type));
    // Its tables come in any order, and each starts with an empty entry.
    let is_dictionary = |body: &[u8]| {
        body.get(1) == Some(&0) && fields(body).all(|it| it.number <= 7 && it.body.is_some())
    };
    let has_dictionary = message.starts_with(&[0x12]) && bodies(message, 2).any(is_dictionary);
    let is_protobuf =
        (has_profile || has_dictionary) && fields(message).next().is_some_and(|it| it.number <= 2);
    let json = probe.json();
    (is_protobuf
        || json.get("resourceProfiles").is_some()
        || json["dictionary"].get("stringTable").is_some())
    .into()
}

/// `visit` also gets the size of each message.
pub(super) fn for_each(
    mut input: Input,
    mut visit: impl FnMut(ProfilesData, usize) -> Result<()>,
) -> Result<()> {
    let mut visit = |data: ProfilesData, size: usize| match data.dictionary.stack_table.is_empty() {
        true => Err(Error::new(OLD_PROTOCOL)),
        false => visit(data, size),
    };
    let start = input.peek(4096)?;
    let text = start.trim_ascii_start();
    // A protocol buffer starts with the byte of a line break too, and its length may be that of `{`.
    let is_json = start.first() > Some(&0x7f)
        || text.starts_with(b"{") && !start.iter().any(|&byte| byte < b'\t');
    if is_json {
        let mut json = input.json();
        while json.peek()?.is_some() {
            let size = json.peek_raw()?.len();
            visit(json.parse()?, size).map_err(|error| json.error(error))?;
        }
        return Ok(());
    }
    let mut bytes = Vec::new();
    input.bytes().read_to_end(&mut bytes)?;
    if !is_framed(&bytes) {
        return visit(decode(&bytes)?, bytes.len());
    }
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let place = format!("the message at byte {}", bytes.len() - rest.len());
        let length = rest
            .split_off(..4)
            .map(|length| length.iter().fold(0, |it, &byte| it << 8 | usize::from(byte)));
        let message = length.and_then(|length| rest.split_off(..length));
        let message = message.ok_or_else(|| Error::new("the file is cut short").at(&place))?;
        decode(message)
            .and_then(|data| visit(data, message.len()))
            .map_err(|error| error.at(place))?;
    }
    Ok(())
}

fn decode(message: &[u8]) -> Result<ProfilesData> {
    if !bodies(message, 2).any(|dictionary| bodies(dictionary, 7).next().is_some()) {
        return Err(Error::new(OLD_PROTOCOL));
    }
    let mut rest = message;
    let mut data = ProfilesData::decode(&mut rest).map_err(|error| {
        Error::new(format!("it is cut short or damaged: {error}"))
            .at(format!("byte {}", message.len() - rest.len()))
    })?;
    let attributes = data.dictionary.attribute_table.len() as i64;
    let scopes =
        data.resource_profiles.iter_mut().flat_map(|resource| &mut resource.scope_profiles);
    let mut all = Vec::from_iter(scopes.flat_map(|scope| &mut scope.profiles));
    let are_attributes =
        |it: &Sample| it.attribute_indices.iter().all(|index| (0..attributes).contains(index));
    let told = profiles(message).flat_map(|profile| bodies(profile, 2)).find_map(has_old_layout);
    if told.unwrap_or_else(|| !all.iter().flat_map(|profile| &profile.samples).all(are_attributes))
    {
        for profile in &mut all {
            profile.attribute_indices.clear();
            for sample in &mut profile.samples {
                sample.values = std::mem::replace(
                    &mut sample.attribute_indices,
                    std::mem::take(&mut sample.link_index),
                );
            }
        }
    }
    Ok(data)
}

/// Whether a sample is of protocol 1.8 or 1.9, if it shows that: a link is a number, the rest are lists.
fn has_old_layout(sample: &[u8]) -> Option<bool> {
    let is_list =
        |number: u64| fields(sample).find(|it| it.number == number).map(|it| it.body.is_some());
    match (is_list(2), is_list(3), is_list(4), is_list(5)) {
        (_, Some(is_list), ..) => Some(is_list),
        (_, _, Some(is_list), _) => Some(!is_list),
        (Some(_), _, _, None) => Some(true),
        _ => None,
    }
}
