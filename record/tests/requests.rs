//! The folder of requests, from both sides.

use std::os::unix::fs::{PermissionsExt, chown};
use std::path::PathBuf;

use gpuprof_record::requests::{Asking, Mailbox, Question, Reply};

fn job() -> (tempfile::TempDir, [PathBuf; 2]) {
    let profile = tempfile::tempdir().unwrap();
    let files = ["a.b-1-f.frames", "a.b-2-f.frames"].map(|name| profile.path().join(name));
    files
        .iter()
        .for_each(|file| std::fs::write(file, "").unwrap());
    (profile, files)
}

#[test]
fn a_question_reaches_those_that_it_names_once_and_leaves_nothing_behind() {
    let (profile, [asked, other]) = job();
    let (mailbox, others) = (Mailbox::open(&asked), Mailbox::open(&other));
    let asking = Asking::post(profile.path(), Question::Status, [asked.as_path()]).unwrap();
    assert_eq!(asking.reply(&asked), Reply::NotTaken);
    let ticket = mailbox.take().pop().unwrap();
    assert!(mailbox.take().is_empty() && others.take().is_empty());
    assert_eq!(asking.reply(&asked), Reply::Working);
    ticket.answer(b"well");
    assert_eq!(asking.reply(&asked), Reply::Answer(b"well".into()));
    drop(asking);
    let folder = profile.path().join("requests");
    assert_eq!(folder.read_dir().unwrap().count(), 0);
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
#[ignore = "needs root: run tests/run-heavy"]
fn only_the_owner_can_ask() {
    let (profile, [file, _]) = job();
    let mailbox = Mailbox::open(&file);
    let post = || Asking::post(profile.path(), Question::Status, [file.as_path()]);
    let planted = post().unwrap();
    for path in [&file, &profile.path().join("requests")] {
        chown(path, Some(65534), None).unwrap();
    }
    assert!(mailbox.take().is_empty() && planted.reply(&file) == Reply::NotTaken);
    let refused = post().err().unwrap();
    assert_eq!(refused.kind(), std::io::ErrorKind::PermissionDenied);
}
