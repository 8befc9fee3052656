//! What was made of a file's mappings, functions or locations, by their ids.

use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

pub(super) struct ById<T> {
    what: &'static str,
    /// Most writers number their rows from 1, in order.
    in_order: Vec<T>,
    others: FxHashMap<u64, T>,
}

impl<T> ById<T> {
    pub(super) fn read<Row>(
        what: &'static str,
        rows: &[Row],
        id_of: impl Fn(&Row) -> u64,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Self> {
        let in_order = Vec::with_capacity(rows.len());
        let mut table = Self { what, in_order, others: FxHashMap::default() };
        for row in rows {
            let id = id_of(row);
            let value = read(row).map_err(|error| error.at(format!("{what} {id}")))?;
            if table.get(id).is_some() {
                return Err(Error::new(format!("{what} {id} is defined twice")));
            } else if id == table.in_order.len() as u64 + 1 {
                table.in_order.push(value);
            } else {
                table.others.insert(id, value);
            }
        }
        Ok(table)
    }

    #[inline]
    pub(super) fn get(&self, id: u64) -> Option<&T> {
        let position = usize::try_from(id.wrapping_sub(1)).ok();
        position.and_then(|at| self.in_order.get(at)).or_else(|| self.others.get(&id))
    }

    #[inline]
    pub(super) fn find(&self, id: u64) -> Result<&T> {
        self.get(id).ok_or_else(|| Error::new(format!("{} {id} does not exist", self.what)))
    }
}

#[test]
fn ids_may_come_in_any_order_but_only_once() {
    let read = |ids: &[u64]| ById::read("function", ids, |&id| id, |&id| Ok(id * 10));
    let table = read(&[1, 3, 2, 0, 4]).unwrap();
    assert_eq!([0, 1, 2, 3, 4].map(|id| *table.find(id).unwrap()), [0, 10, 20, 30, 40]);
    assert_eq!(table.find(5).unwrap_err().to_string(), "function 5 does not exist");
    assert_eq!(read(&[2, 1, 2]).err().unwrap().to_string(), "function 2 is defined twice");
}
