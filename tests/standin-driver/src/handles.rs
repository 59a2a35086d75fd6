//! Opaque handles. They are checked, and reused once freed, as the real driver's addresses are.

use crate::ffi::Outcome;

pub const INVALID_HANDLE: i32 = 400;

#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);
}

/// Objects of one type. `TAG` keeps their handles apart from those of other tables.
pub struct Table<T, const TAG: usize> {
    slots: Vec<Option<T>>,
    free: Vec<usize>,
}

impl<T, const TAG: usize> Table<T, TAG> {
    const BASE: usize = TAG << 40;
    const STRIDE: usize = 16;

    pub const fn new() -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
        }
    }

    fn handle(index: usize) -> Handle {
        Handle(Self::BASE + index * Self::STRIDE)
    }

    fn index(handle: Handle) -> usize {
        handle.0.wrapping_sub(Self::BASE) / Self::STRIDE
    }

    pub fn add(&mut self, value: T) -> Handle {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[index] = Some(value);
        Self::handle(index)
    }

    pub fn get(&mut self, handle: Handle) -> Outcome<&mut T> {
        self.slots
            .get_mut(Self::index(handle))
            .and_then(Option::as_mut)
            .ok_or(INVALID_HANDLE)
    }

    pub fn remove(&mut self, handle: Handle) -> Outcome<T> {
        let index = Self::index(handle);
        let value = self
            .slots
            .get_mut(index)
            .and_then(Option::take)
            .ok_or(INVALID_HANDLE)?;
        self.free.push(index);
        Ok(value)
    }

    pub fn values(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().flatten()
    }

    pub fn matching(&self, wanted: impl Fn(&T) -> bool) -> Vec<Handle> {
        let slots = self.slots.iter().enumerate();
        slots
            .filter(|(_, slot)| slot.as_ref().is_some_and(&wanted))
            .map(|(index, _)| Self::handle(index))
            .collect()
    }

    pub fn remove_matching(&mut self, unwanted: impl Fn(&T) -> bool) {
        for handle in self.matching(unwanted) {
            self.remove(handle).ok();
        }
    }
}
