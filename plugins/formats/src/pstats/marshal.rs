//! As much of Python's `marshal` format as pstats uses.

use std::rc::Rc;

use profpipe_core::{Error, Result};

/// Only a code object's constants nest further than four levels.
const DEEPEST: usize = 100;
/// In a type's byte: later objects may refer to this one.
const IS_SHARED: u8 = 0x80;

#[derive(Clone)]
pub(super) enum Object {
    Number(f64),
    Text(Rc<str>),
    Tuple(Rc<[Object]>),
    Dict(Rc<[(Object, Object)]>),
    /// `None`, `True` or `False`.
    Constant,
}

impl Object {
    /// Only such objects are shared in statistics. Others would let a small file stand for a huge one.
    fn is_flat(&self) -> bool {
        match self {
            Self::Tuple(items) => {
                items.len() <= 5
                    && items.iter().all(|it| !matches!(it, Self::Tuple(_) | Self::Dict(_)))
            }
            Self::Dict(entries) => entries.is_empty(),
            _ => true,
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Object> {
    let mut reader =
        Reader { rest: bytes, shared: Vec::new(), interned: Vec::new(), is_in_code: false };
    let object = reader.object(0).and_then(|object| match reader.rest {
        [] => Ok(object),
        _ => Err(Error::new("more follows the statistics; give each profile as a file of its own")),
    });
    object.map_err(|error| error.at(format!("byte {}", bytes.len() - reader.rest.len())))
}

struct Reader<'a> {
    rest: &'a [u8],
    /// None until it has been read to its end.
    shared: Vec<Option<Object>>,
    /// Python 2 shares only texts, and numbers them apart.
    interned: Vec<Object>,
    is_in_code: bool,
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(|| Error::new("the file is cut short"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().unwrap_or([0; N]))
    }

    fn length(&mut self, is_short: bool) -> Result<usize> {
        Ok(if is_short {
            self.take(1)?[0].into()
        } else {
            u32::from_le_bytes(self.array()?) as usize
        })
    }

    /// `python -m profile` has the script's code in place of a name. This passes over it, and gives its name.
    fn code(&mut self, depth: usize) -> Result<Object> {
        let outer = std::mem::replace(&mut self.is_in_code, true);
        // Python 3.8 to 3.10 have one number more before the bytecode.
        let has_five_numbers =
            self.rest.get(20).is_some_and(|code| matches!(code & !IS_SHARED, b's' | b'r'));
        self.take(if has_five_numbers { 20 } else { 24 })?;
        let mut fields = (0..8).map(|_| self.object(depth)).collect::<Result<Vec<_>>>()?;
        self.take(4)?;
        // From 3.11 on the fifth is bytes, and a table of exceptions follows that of lines.
        for _ in 0..1 + usize::from(matches!(fields[4], Object::Text(_))) {
            self.object(depth)?;
        }
        self.is_in_code = outer;
        Ok(fields.swap_remove(7))
    }

    fn object(&mut self, depth: usize) -> Result<Object> {
        if depth > DEEPEST {
            return Err(Error::new("it is nested more deeply than statistics are"));
        }
        let [code] = self.array()?;
        let (kind, slot) = (code & !IS_SHARED, self.shared.len());
        self.shared.extend((code & IS_SHARED != 0).then_some(None));
        let object = match kind {
            b'N' | b'T' | b'F' | b'.' => Object::Constant,
            b'y' => self.take(16).map(|_| Object::Constant)?,
            b':' => (0..3).try_fold(Object::Constant, |_, _| self.object(depth + 1))?,
            b'c' => self.code(depth + 1)?,
            b'i' => Object::Number(i32::from_le_bytes(self.array()?).into()),
            b'I' => Object::Number(i64::from_le_bytes(self.array()?) as f64),
            b'g' => Object::Number(f64::from_le_bytes(self.array()?)),
            b'l' => {
                // Digits of 15 bits, the lowest first. Their number has the sign.
                let count = i32::from_le_bytes(self.array()?);
                let digits = self
                    .take((count.unsigned_abs() as usize).saturating_mul(2))?
                    .as_chunks()
                    .0
                    .iter();
                let size = digits
                    .rfold(0.0, |sum, &digit| sum * 32768.0 + f64::from(u16::from_le_bytes(digit)));
                Object::Number(size.copysign(count.into()))
            }
            b'z' | b'Z' | b'a' | b'A' | b'u' | b't' | b's' => {
                let length = self.length(matches!(kind, b'z' | b'Z'))?;
                let text = Object::Text(String::from_utf8_lossy(self.take(length)?).into());
                self.interned.extend((kind == b't').then(|| text.clone()));
                text
            }
            b')' | b'(' | b'>' => {
                let mut items = Vec::new();
                for _ in 0..self.length(kind == b')')? {
                    items.push(self.object(depth + 1)?);
                }
                Object::Tuple(items.into())
            }
            b'{' => {
                let mut entries = Vec::new();
                while self.rest.first() != Some(&b'0') {
                    entries.push((self.object(depth + 1)?, self.object(depth + 1)?));
                }
                self.take(1)?;
                Object::Dict(entries.into())
            }
            b'r' | b'R' => {
                let index = self.length(false)?;
                let known = if kind == b'r' {
                    self.shared.get(index).and_then(Option::as_ref)
                } else {
                    self.interned.get(index)
                };
                let known = known.filter(|it| self.is_in_code || it.is_flat());
                known
                    .cloned()
                    .ok_or_else(|| Error::new(format!("there is no object {index} to refer to")))?
            }
            _ => return Err(Error::new(format!("statistics have no object of type {kind:#04x}"))),
        };
        if code & IS_SHARED != 0 {
            self.shared[slot] = Some(object.clone());
        }
        Ok(object)
    }
}
