//! A copy of a caller's JIT options with ours added, and the way back for those that are outputs.

use std::ffi::c_void;

use cupti_sys::JitOption;

/// The three parameters by which a call takes its options.
#[derive(Clone, Copy)]
pub struct RawOptions {
    pub count: u32,
    pub options: *mut JitOption,
    pub values: *mut *mut c_void,
}

pub struct OptionList {
    pub caller: RawOptions,
    options: Vec<JitOption>,
    values: Vec<*mut c_void>,
    /// The values as the driver got them, or as last copied back.
    given: Vec<*mut c_void>,
}

// SAFETY: the pointers are the caller's, who keeps them valid for whichever thread makes the call.
unsafe impl Send for OptionList {}

impl OptionList {
    /// `None` for a list that the driver will refuse anyway.
    ///
    /// # Safety
    /// Each array is null or has `count` entries.
    pub unsafe fn copy_of(caller: RawOptions) -> Option<Self> {
        let (mut options, mut values) = (Vec::new(), Vec::new());
        if caller.count > 0 {
            // SAFETY: the caller vouches for the lengths, and null gives `None`.
            unsafe {
                options = std::ptr::slice_from_raw_parts(caller.options, caller.count as usize)
                    .as_ref()?
                    .to_vec();
                values = std::ptr::slice_from_raw_parts(caller.values, caller.count as usize)
                    .as_ref()?
                    .to_vec();
            }
        }
        Some(Self {
            caller,
            options,
            given: values.clone(),
            values,
        })
    }

    /// Numeric options hold an `unsigned int` in the place of a pointer.
    fn number(&self, option: JitOption) -> Option<u32> {
        let index = self.options.iter().rposition(|&given| given == option)?;
        Some(self.values[index].addr() as u32)
    }

    pub fn is_on(&self, option: JitOption) -> Option<bool> {
        self.number(option).map(|value| value != 0)
    }

    pub fn switch(&mut self, option: JitOption, on: bool) {
        if !self.options.contains(&option) {
            self.options.push(option);
            self.values.push(std::ptr::null_mut());
        }
        for (_, value) in self
            .options
            .iter()
            .zip(&mut self.values)
            .filter(|(given, _)| **given == option)
        {
            *value = std::ptr::without_provenance_mut(on.into());
        }
        self.given.clone_from(&self.values);
    }

    pub fn raw(&mut self) -> RawOptions {
        RawOptions {
            count: self.options.len() as u32,
            options: self.options.as_mut_ptr(),
            values: self.values.as_mut_ptr(),
        }
    }

    /// Gives the caller what the driver wrote, such as log sizes and the wall time, and writes
    /// nothing else: the caller's array may be read-only.
    ///
    /// # Safety
    /// The caller's array is still as valid as the driver requires.
    pub unsafe fn copy_outputs_back(&mut self) {
        for index in
            (0..self.caller.count as usize).filter(|&index| self.values[index] != self.given[index])
        {
            // SAFETY: the index is below the caller's count.
            unsafe { *self.caller.values.add(index) = self.values[index] };
        }
        self.given.clone_from(&self.values);
    }

    /// Empties the caller's error log, so that a failure of our making leaves no trace in it.
    ///
    /// # Safety
    /// The log buffer among the options is valid.
    pub unsafe fn clear_error_log(&self) {
        let log = self
            .options
            .iter()
            .position(|&option| option == JitOption::ERROR_LOG_BUFFER)
            .map(|index| self.values[index]);
        if let Some(log) = log.filter(|log| {
            !log.is_null()
                && self
                    .number(JitOption::ERROR_LOG_BUFFER_SIZE_BYTES)
                    .is_some_and(|bytes| bytes > 0)
        }) {
            // SAFETY: the buffer has at least one byte.
            unsafe { *log.cast::<u8>() = 0 };
        }
    }
}
