//! The types of a chunk. Writers add fields, so everything is decoded by these and never by position.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;

/// How deeply a type may hold others, not counting references. Real ones reach 3.
const DEEPEST: u8 = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Bytes(usize),
    Number,
    Text,
    Fields,
}

pub(super) struct Type {
    pub name: String,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

pub(super) struct Field {
    pub name: String,
    pub type_id: u64,
    /// Then it holds a key in the pool of its type.
    pub is_pooled: bool,
    pub is_array: bool,
    /// Most fields are one number or one key, and are stepped over without a look at their type.
    pub is_one_number: bool,
}

/// By id.
pub(super) struct Types(pub FxHashMap<u64, Type>);

impl Types {
    /// The event is a table of strings and a tree of elements, like XML.
    pub(super) fn read(mut event: Cursor) -> Option<Self> {
        let _start_duration_and_id = [event.number()?, event.number()?, event.number()?];
        let strings: Vec<Cow<str>> =
            (0..event.count()?).map(|_| event.text()?.decoded()).collect::<Option<_>>()?;
        let string = |event: &mut Cursor| Some(&**strings.get(event.number()? as usize)?);
        // A name that many fields share must not take more memory than the bytes that refer to it.
        let short = |name: &str| name[..name.floor_char_boundary(80)].to_owned();
        let (mut types, mut class, mut elements_left) = (FxHashMap::default(), None, 1_usize);
        while let Some(left) = elements_left.checked_sub(1) {
            let element = string(&mut event)?;
            let pairs = (0..event.count()?).map(|_| string(&mut event).zip(string(&mut event)));
            let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
            let get = |key: &str| pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1);
            elements_left = left + event.count()?;
            if element == "class" {
                let (name, id) = (short(get("name")?), get("id")?.parse().ok()?);
                types.insert(id, Type { encoding: encoding(&name), name, fields: Vec::new() });
                class = Some(id);
            } else if element == "field" {
                types.get_mut(&class?)?.fields.push(Field {
                    name: short(get("name")?),
                    type_id: get("class")?.parse().ok()?,
                    is_pooled: get("constantPool") == Some("true"),
                    is_array: get("dimension") == Some("1"),
                    is_one_number: false,
                });
            }
        }
        let numbers = types.iter().filter(|(_, kind)| kind.encoding == Encoding::Number);
        let numbers: FxHashSet<u64> = numbers.map(|(&id, _)| id).collect();
        for field in types.values_mut().flat_map(|kind| &mut kind.fields) {
            field.is_one_number =
                !field.is_array && (field.is_pooled || numbers.contains(&field.type_id));
        }
        Some(Self(types))
    }

    /// Checks an event, and gives for each field its number or key if it is one, else where it is.
    pub(super) fn numbers(
        &self,
        kind: &Type,
        mut cursor: Cursor,
        into: &mut Vec<u64>,
    ) -> Option<()> {
        into.clear();
        for field in &kind.fields {
            if field.is_one_number {
                into.push(cursor.number()?);
            } else {
                into.push(cursor.at as u64);
                self.skip_field(field, &mut cursor, 1)?;
            }
        }
        Some(()).filter(|()| !into.is_empty())
    }

    /// Steps over a value. Each takes a byte at least, so the time follows the bytes.
    pub(super) fn skip(&self, kind: &Type, cursor: &mut Cursor, depth: u8) -> Option<()> {
        match kind.encoding {
            Encoding::Bytes(length) => cursor.take(length).map(drop),
            Encoding::Number => cursor.number().map(drop),
            Encoding::Text => cursor.text().map(drop),
            Encoding::Fields if kind.fields.is_empty() || depth > DEEPEST => None,
            Encoding::Fields => {
                kind.fields.iter().try_for_each(|it| self.skip_field(it, cursor, depth + 1))
            }
        }
    }

    pub(super) fn skip_field(&self, field: &Field, cursor: &mut Cursor, depth: u8) -> Option<()> {
        if field.is_one_number {
            return cursor.number().map(drop);
        }
        let count = if field.is_array { cursor.count()? } else { 1 };
        (0..count).try_for_each(|_| self.skip_item(field, cursor, depth))
    }

    pub(super) fn skip_item(&self, field: &Field, cursor: &mut Cursor, depth: u8) -> Option<()> {
        match field.is_pooled {
            true => cursor.number().map(drop),
            false => self.skip(self.0.get(&field.type_id)?, cursor, depth),
        }
    }
}

fn encoding(type_name: &str) -> Encoding {
    match type_name {
        "boolean" | "byte" => Encoding::Bytes(1),
        "float" => Encoding::Bytes(4),
        "double" => Encoding::Bytes(8),
        "char" | "short" | "int" | "long" => Encoding::Number,
        "java.lang.String" => Encoding::Text,
        _ => Encoding::Fields,
    }
}
