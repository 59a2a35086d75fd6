//! Asks a generated program for captures and for its status while it runs.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use gpuprof_record::folder;
use gpuprof_record::requests::{Asking, Question, Reply};

use super::generator::Program;

/// Adds to `answered` the requests for a status that a process answered.
pub fn during<T>(
    profile: &Path,
    program: &Program,
    answered: &AtomicU64,
    run: impl FnOnce() -> T,
) -> T {
    let has_ended = AtomicBool::new(false);
    let ask = || {
        let mut dice = fastrand::Rng::with_seed(program.text.len() as u64);
        let mut open = Vec::<(Asking, Vec<PathBuf>)>::new();
        let count = |(asking, files): (Asking, Vec<PathBuf>)| {
            let replies = files
                .iter()
                .filter(|it| matches!(asking.reply(it), Reply::Answer(time) if !time.is_empty()));
            answered.fetch_add(replies.count() as u64, Relaxed);
        };
        for window in (1..).take_while(|_| !has_ended.load(Relaxed)) {
            std::thread::sleep(Duration::from_millis(dice.u64(10..100)));
            let duration = Duration::from_millis(dice.u64(1..200));
            let question = match program.is_on_request && dice.bool() {
                true => Question::Capture { window, duration },
                false => Question::Status,
            };
            let files = folder::process_files(profile).unwrap_or_default();
            let asking = Asking::post(profile, question, files.iter().map(PathBuf::as_path));
            open.extend(asking.ok().map(|asking| (asking, files)));
            // A command may also be interrupted, and withdraw its request.
            if open.len() > 5 && dice.bool() {
                count(open.swap_remove(dice.usize(..open.len())));
            }
        }
        open.into_iter().for_each(count);
    };
    std::thread::scope(|scope| {
        scope.spawn(ask);
        let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        has_ended.store(true, Relaxed);
        ran.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
