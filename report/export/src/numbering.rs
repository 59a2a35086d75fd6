//! Numbers things in the order in which they first appear, as formats with tables of definitions need.

use std::borrow::Borrow;
use std::hash::Hash;

use gpuprof_terms::order::Order;

use rustc_hash::FxHashMap;

pub struct Numbering<T>(FxHashMap<T, u32>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Eq + Hash> Numbering<T> {
    /// Its number, from 0, and whether it is new.
    pub fn of<Key>(&mut self, key: &Key) -> (u32, bool)
    where
        T: Borrow<Key>,
        Key: Eq + Hash + ToOwned<Owned = T> + ?Sized,
    {
        if let Some(&number) = self.0.get(key) {
            return (number, false);
        }
        let number = self.0.len() as u32;
        self.0.insert(key.to_owned(), number);
        (number, true)
    }

    pub fn in_order(&self) -> Vec<(u32, &T)> {
        let mut items: Vec<_> = self
            .0
            .iter()
            .map(|(item, &number)| (number, item))
            .collect();
        items.order_by_key(|&(number, _)| number);
        items
    }
}
