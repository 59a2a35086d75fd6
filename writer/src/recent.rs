//! Maps that forget what has not been used for a while, so that memory stays flat.

use std::hash::Hash;

use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Recent<K, V> {
    newer: FxHashMap<K, V>,
    older: FxHashMap<K, V>,
    capacity: usize,
}

impl<K: Hash + Eq + Copy, V: Copy> Recent<K, V> {
    /// It keeps at least the last `capacity` entries, and at most twice that.
    pub fn new(capacity: usize) -> Self {
        Self {
            newer: FxHashMap::default(),
            older: FxHashMap::default(),
            capacity,
        }
    }

    pub fn insert(&mut self, key: K, value: V) {
        if self.newer.len() >= self.capacity {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        self.newer.insert(key, value);
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        self.newer.get(key).copied().or_else(|| {
            let value = self.older.remove(key)?;
            self.insert(*key, value);
            Some(value)
        })
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.newer.remove(key).or_else(|| self.older.remove(key))
    }
}

/// For keys that count up, as correlation ids do. Neighbours lie side by side, where hashing would
/// cost a cache miss each; an entry that is still there when its slot comes round moves to a map.
pub struct RecentInOrder<V> {
    slots: Vec<Option<(u32, V)>>,
    displaced: Recent<u32, V>,
}

impl<V: Copy> RecentInOrder<V> {
    /// It keeps at least the last `capacity` entries.
    pub fn new(slots: usize, capacity: usize) -> Self {
        Self {
            slots: vec![None; slots],
            displaced: Recent::new(capacity),
        }
    }

    fn slot(&mut self, key: u32) -> &mut Option<(u32, V)> {
        let index = key as usize % self.slots.len();
        &mut self.slots[index]
    }

    pub fn insert(&mut self, key: u32, value: V) {
        if let Some((other, value)) = self.slot(key).replace((key, value))
            && other != key
        {
            self.displaced.insert(other, value);
        }
    }

    pub fn get(&mut self, key: &u32) -> Option<V> {
        match *self.slot(*key) {
            Some((held, value)) if held == *key => Some(value),
            _ => self.displaced.get(key),
        }
    }

    pub fn remove(&mut self, key: &u32) -> Option<V> {
        match self.slot(*key).take_if(|(held, _)| held == key) {
            Some((_, value)) => Some(value),
            None => self.displaced.remove(key),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_used_stays_and_the_rest_goes() {
        let mut map = Recent::new(4);
        for key in 0..100 {
            map.insert(key, key);
            assert_eq!(map.get(&0), Some(0));
        }
        assert_eq!(
            [1, 98, 99].map(|key| map.get(&key)),
            [None, Some(98), Some(99)]
        );
    }

    #[test]
    fn keys_that_share_a_slot_keep_their_own_values() {
        let mut map = RecentInOrder::new(4, 8);
        for key in [1, 5, 9, 2] {
            map.insert(key, key * 10);
        }
        assert_eq!(
            [13, 1, 9].map(|key| map.get(&key)),
            [None, Some(10), Some(90)]
        );
        assert_eq!(
            [13, 5, 5, 9, 9, 1, 2].map(|key| map.remove(&key)),
            [None, Some(50), None, Some(90), None, Some(10), Some(20)]
        );
    }
}
