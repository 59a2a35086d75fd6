//! A map that forgets what has not been used for a while, so that memory stays flat.

use std::hash::Hash;

use rustc_hash::FxHashMap;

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
}
