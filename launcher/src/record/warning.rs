//! Has the program's processes save their status when a signal tells the job to end.
//!
//! One with a handler of its own would leave none: the library does not see that signal, and a
//! stuck program is then killed outright. Python runs no handler while it waits in the driver.

use std::ffi::c_int;
use std::path::{Path, PathBuf};

use gpuprof_record::requests::{Asking, Question};

use super::receiver::Receiver;

/// It takes each signal, and waits for no answer. Dropping it withdraws the last question.
pub fn asker<'a>(folder: &'a Path, receiver: Option<&'a Receiver>) -> impl FnMut(c_int) + 'a {
    let mut asking = None;
    move |signal| {
        if matches!(signal, libc::SIGTERM | libc::SIGINT | libc::SIGHUP) {
            let files = receiver.map_or(Vec::new(), Receiver::open_files);
            let files = files.iter().map(PathBuf::as_path);
            asking.replace(Asking::post(folder, Question::Status, files));
        }
    }
}
