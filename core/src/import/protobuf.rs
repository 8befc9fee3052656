//! The framing of a protocol buffer, for telling formats and layouts apart before they are decoded.

use prost::encoding::decode_varint;

/// One field of a message.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Its number in the message's definition.
    pub number: u64,
    /// That of a text, a message or a packed list; none for a number.
    pub body: Option<&'a [u8]>,
    /// The bytes may end within a body, as those that a sniffer sees do.
    pub is_whole: bool,
}

/// Ends at the first byte that starts no field.
pub fn fields(mut rest: &[u8]) -> impl Iterator<Item = Field<'_>> + Clone {
    std::iter::from_fn(move || {
        let key = decode_varint(&mut rest).ok().filter(|&key| key >= 8)?;
        let length = match key & 7 {
            0 => decode_varint(&mut rest).ok().map(|_| 0)?,
            1 => 8,
            2 => usize::try_from(decode_varint(&mut rest).ok()?).ok()?,
            5 => 4,
            _ => return None,
        };
        let body = rest.split_off(..length.min(rest.len()))?;
        Some(Field {
            number: key >> 3,
            body: (key & 7 == 2).then_some(body),
            is_whole: body.len() == length,
        })
    })
    .fuse()
}

/// The bodies of the fields of one number.
pub fn bodies(message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    fields(message).filter(move |field| field.number == number).filter_map(|field| field.body)
}
