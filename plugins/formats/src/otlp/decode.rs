//! Finds the messages in a file, and the layout that they have. Nothing in a file states either.

use std::io::Read;

use profpipe_core::import::protobuf::{bodies, fields};
use profpipe_core::plugin::{Input, Match, Probe};
use profpipe_core::{Error, Result};
use prost::Message;
use prost::bytes::Buf;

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
        let message = rest.try_get_u32().ok().and_then(|length| rest.split_off(..length as usize));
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
    let is_old = has_old_layout(&data, message);
    let scopes =
        data.resource_profiles.iter_mut().flat_map(|resource| &mut resource.scope_profiles);
    for profile in scopes.flat_map(|scope| &mut scope.profiles).filter(|_| is_old) {
        profile.attribute_indices.clear();
        for sample in &mut profile.samples {
            let attributes = std::mem::take(&mut sample.link_index);
            sample.values = std::mem::replace(&mut sample.attribute_indices, attributes);
        }
    }
    Ok(data)
}

/// Protocols 1.8 and 1.9 have a sample's values, attributes and link in other fields. The wire type
/// does not tell, since a list need not be packed. So the layout is the one in which all of them fit.
fn has_old_layout(data: &ProfilesData, message: &[u8]) -> bool {
    let scopes = data.resource_profiles.iter().flat_map(|resource| &resource.scope_profiles);
    let samples = scopes.flat_map(|scope| &scope.profiles).flat_map(|profile| &profile.samples);
    let are_within = |indices: &[i64], rows: usize| {
        indices.iter().all(|index| (0..rows.max(1) as i64).contains(index))
    };
    let fits = |sample: &Sample, [values, attributes, link]: [&[i64]; 3]| {
        let has_weight = match sample.timestamps_unix_nano.len() {
            0 => !values.is_empty(),
            times => values.is_empty() || values.len() == times,
        };
        has_weight
            && are_within(attributes, data.dictionary.attribute_table.len())
            && link.len() <= 1
            && are_within(link, data.dictionary.link_table.len())
    };
    let fitting = |fields: fn(&Sample) -> [&[i64]; 3]| {
        samples.clone().filter(|it| fits(it, fields(it))).count()
    };
    let as_new = fitting(|it| [&it.values, &it.attribute_indices, &it.link_index]);
    let as_old = fitting(|it| [&it.attribute_indices, &it.link_index, &it.values]);
    // A link is never a list.
    let lists_links = || {
        let mut samples = profiles(message).flat_map(|profile| bodies(profile, 2));
        samples.any(|sample| bodies(sample, 3).next().is_some())
    };
    as_old > as_new || as_old == as_new && lists_links()
}
