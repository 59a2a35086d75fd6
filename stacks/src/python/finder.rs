//! A program's interpreter, once it has one.

use std::sync::Mutex;

use gpuprof_record::Notice;
use gpuprof_record::outbox::Outbox;

use super::code::Codes;
use super::interpreter::Interpreter;
use crate::definitions::lock;
use crate::unwind::{Lookup, PythonHome};

pub struct Python {
    outbox: &'static Outbox,
    examined: Mutex<Option<(PythonHome, Option<Interpreter>)>>,
    pub(super) codes: Codes,
}

impl Python {
    pub fn new(outbox: &'static Outbox, first_id: u32) -> Self {
        Self {
            outbox,
            examined: Mutex::default(),
            codes: Codes::new(outbox, first_id),
        }
    }

    /// `None` too for one that cannot be read, which is noted.
    pub fn interpreter(&self, code: &Lookup) -> Option<Interpreter> {
        let home = code.python_home()?;
        if let Some((_, interpreter)) = lock(&self.examined).as_ref().filter(|it| it.0 == home) {
            return *interpreter;
        }
        let examined = Interpreter::examine(&home, code)?;
        let note = |version| self.outbox.note(Notice::UnknownPython { version });
        let interpreter = examined.map_err(note).ok();
        *lock(&self.examined) = Some((home, interpreter));
        interpreter
    }
}
