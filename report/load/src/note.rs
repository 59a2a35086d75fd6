//! A note in the loader's own words.

use gpuprof_model::Note;

pub fn note(code: &str, message: impl Into<String>) -> Note {
    Note {
        code: code.into(),
        message: message.into(),
    }
}
