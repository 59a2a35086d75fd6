//! A map for keys that come again and again. Every gap is charged several times, and hashing
//! each time would be a third of idle blame.

use std::hash::Hash;

use rustc_hash::FxHashMap;

const HINTS: usize = 128;

pub struct Tally<K, V> {
    items: Vec<(K, V)>,
    places: FxHashMap<K, usize>,
    /// By hint: where the last key that came with it is.
    recent: [u32; HINTS],
}

impl<K, V> Default for Tally<K, V> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            places: FxHashMap::default(),
            recent: [0; HINTS],
        }
    }
}

impl<K: Copy + Eq + Hash, V: Default> Tally<K, V> {
    /// Any `hint` gives the same value. It is quick if keys that take turns have different ones.
    #[inline(always)]
    pub fn at(&mut self, key: K, hint: usize) -> &mut V {
        let mut place = self.recent[hint % HINTS] as usize;
        if self.items.get(place).is_none_or(|item| item.0 != key) {
            place = self.find(key);
            self.recent[hint % HINTS] = place as u32;
        }
        &mut self.items[place].1
    }

    #[inline(never)]
    fn find(&mut self, key: K) -> usize {
        *self.places.entry(key).or_insert_with(|| {
            self.items.push((key, V::default()));
            self.items.len() - 1
        })
    }

    pub fn into_items(self) -> Vec<(K, V)> {
        self.items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_that_collide_or_change_lose_nothing() {
        let mut tally = Tally::<char, u32>::default();
        for (key, hint) in [('a', 1), ('b', 1), ('a', 2), ('b', 1 + HINTS), ('a', 1)] {
            *tally.at(key, hint) += 1;
        }
        assert_eq!(tally.into_items(), [('a', 3), ('b', 2)]);
    }
}
