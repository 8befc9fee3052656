//! A slab of numbers, of whichever type, as the column that its reader wants.

use json_slabs::{SlabPrimitive, SlabType};

use crate::json::NO_INDEX;
use crate::json::columns::index;

pub(super) enum Numbers {
    /// The type of stack tables, kept so that it becomes a column of indexes without a copy.
    Words {
        words: Vec<u32>,
        are_signed: bool,
    },
    Bytes(SlabType, Vec<u8>),
}

impl Numbers {
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Words { words, .. } => words.is_empty(),
            Self::Bytes(_, bytes) => bytes.is_empty(),
        }
    }

    pub(super) fn into_floats(self) -> Vec<f64> {
        fn decode<T: SlabPrimitive>(bytes: &[u8], widen: impl Fn(T) -> f64) -> Vec<f64> {
            bytes.chunks_exact(size_of::<T>()).map(T::from_le_bytes).map(widen).collect()
        }
        match self {
            Self::Words { words, are_signed } => {
                words.into_iter().map(|word| widened(word, are_signed)).collect()
            }
            Self::Bytes(kind, bytes) => match kind {
                SlabType::Int8 => decode::<i8>(&bytes, f64::from),
                SlabType::Uint8 | SlabType::Json => decode::<u8>(&bytes, f64::from),
                SlabType::Int16 => decode::<i16>(&bytes, f64::from),
                SlabType::Uint16 => decode::<u16>(&bytes, f64::from),
                SlabType::Int32 => decode::<i32>(&bytes, f64::from),
                SlabType::Uint32 => decode::<u32>(&bytes, f64::from),
                SlabType::Float32 => decode::<f32>(&bytes, f64::from),
                SlabType::Float64 => decode::<f64>(&bytes, f64::from),
                SlabType::Int64 => decode(&bytes, |number: i64| number as f64),
                SlabType::Uint64 => decode(&bytes, |number: u64| number as f64),
            },
        }
    }

    /// Fails with the first row that holds no index, and its number.
    pub(super) fn into_indexes(self) -> Result<Vec<u32>, (usize, f64)> {
        let Self::Words { words, are_signed } = self else {
            let rows = self.into_floats().into_iter().enumerate();
            return rows.map(|(row, number)| index(number).ok_or((row, number))).collect();
        };
        // A signed -1 has the bits of `NO_INDEX` already.
        let is_invalid =
            |&word: &u32| if are_signed { word.cast_signed() < -1 } else { word == NO_INDEX };
        // Without an early exit, the first pass checks many at once.
        let any_is_invalid = words.iter().fold(false, |any, word| any | is_invalid(word));
        match any_is_invalid.then(|| words.iter().position(is_invalid)).flatten() {
            Some(row) => Err((row, widened(words[row], are_signed))),
            None => Ok(words),
        }
    }
}

fn widened(word: u32, is_signed: bool) -> f64 {
    if is_signed { word.cast_signed().into() } else { word.into() }
}
