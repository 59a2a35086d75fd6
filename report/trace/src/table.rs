//! Numbers things in the order in which they are first met.

use std::hash::Hash;

use gpuprof_record::NameId;
use gpuprof_record::limits::name_text;
use gpuprof_terms::format::count;
use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::limits::{DISTINCT, NAMES_BYTES};

pub fn check_distinct(number: usize) -> Result<(), Error> {
    match number < DISTINCT {
        true => Ok(()),
        false => Err(Error::too_long(format!(
            "{} distinct names, call sites or frames",
            count(DISTINCT as u64)
        ))),
    }
}

pub struct Table<T> {
    pub items: Vec<T>,
    positions: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            positions: FxHashMap::default(),
        }
    }
}

impl<T: Copy + Eq + Hash> Table<T> {
    pub fn add(&mut self, item: T) -> Result<u32, Error> {
        if let Some(&position) = self.positions.get(&item) {
            return Ok(position);
        }
        check_distinct(self.items.len())?;
        let position = self.items.len() as u32;
        self.items.push(item);
        self.positions.insert(item, position);
        Ok(position)
    }
}

impl<T> std::ops::Index<u32> for Table<T> {
    type Output = T;

    fn index(&self, position: u32) -> &T {
        &self.items[position as usize]
    }
}

#[derive(Default)]
pub struct Names {
    ids: FxHashMap<Box<[u8]>, NameId>,
    bytes: usize,
}

impl Names {
    pub fn add(&mut self, name: &[u8]) -> Result<NameId, Error> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        check_distinct(self.ids.len())?;
        self.bytes += name.len();
        if self.bytes > NAMES_BYTES {
            let limit = format!("{} MiB of distinct names", NAMES_BYTES >> 20);
            return Err(Error::too_long(limit));
        }
        let id = NameId(self.ids.len() as u32);
        self.ids.insert(name.into(), id);
        Ok(id)
    }

    /// By id.
    pub fn into_texts(self) -> Vec<String> {
        let mut texts = vec![String::new(); self.ids.len()];
        for (name, id) in self.ids {
            texts[id.0 as usize] = name_text(&name);
        }
        texts
    }
}
