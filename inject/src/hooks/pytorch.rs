//! `--pytorch`: starts its script as PyTorch is imported, and hears what that has to say.

use std::ffi::{CStr, c_char};

use gpuprof_process::{Aside, environment, guest};
use gpuprof_ranges::pytorch::{self, Message};
use gpuprof_record::{Notice, folder, job};

use crate::process;

/// # Safety
/// `symbol` is what the program is handing to `dlsym`.
pub unsafe fn before_lookup(symbol: *const c_char) {
    // SAFETY: by the contract it is a C string.
    if symbol.is_null() || !pytorch::is_its_entry(unsafe { CStr::from_ptr(symbol) }) {
        return;
    }
    let is_wanted = guest::enter_aside(|aside| {
        let rank = job::rank(&environment::get).map(|(rank, _)| rank);
        process::current(aside).options.selects(rank)
    });
    // Not inside `guest::enter`: Python may end the thread here, and may run any of the program's code.
    if is_wanted == Some(true) && pytorch::start(tell).is_none() {
        let error = "gpuprof's script did not run in this Python".into();
        guest::enter_aside(|aside| note(aside, Notice::PyTorchFailed { error }));
    }
}

unsafe extern "C" fn tell(message: Message, bytes: *const u8, length: usize) {
    // SAFETY: the script passes a bytes object and its length.
    let bytes = unsafe { std::slice::from_raw_parts(bytes, length) };
    guest::enter_aside(|aside| {
        let text = || String::from_utf8_lossy(bytes).into_owned();
        let notice = match message {
            Message::NoCuda => Notice::PyTorchWithoutCuda,
            Message::Failed => Notice::PyTorchFailed { error: text() },
            Message::GaveWay => Notice::PyTorchGaveWay,
            Message::Snapshot => {
                save_snapshot(aside, bytes).unwrap_or_else(|error| Notice::NoPoolSnapshot { error })
            }
            Message::NoSnapshot => Notice::NoPoolSnapshot { error: text() },
        };
        note(aside, notice);
    });
}

fn note(aside: Aside, notice: Notice) {
    process::current(aside).host.note(aside, notice);
}

fn save_snapshot(aside: Aside, bytes: &[u8]) -> Result<Notice, String> {
    let own_file = process::session().and_then(|session| {
        session.open_file(aside);
        session.recorder.inbox.path.get()
    });
    let path = (own_file.ok_or("the process has no file")?).with_extension("oom.pickle");
    folder::write_atomically(&path, bytes).map_err(|error| error.to_string())?;
    let file = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into();
    Ok(Notice::PoolSnapshot { file })
}
