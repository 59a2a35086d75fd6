//! An export that fails leaves nothing behind, and keeps what was there.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::runs::write_launches;
use super::{FORMATS, export};
use crate::harness::{GPUPROF, Run, Sandbox};

/// Everything below a folder. A folder has no bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            all.extend(contents(&path));
        }
        all.insert(path.clone(), fs::read(path).ok());
    }
    all
}

#[track_caller]
fn assert_fails_without_trace(sandbox: &Sandbox, command: &mut Command, cause: &str) {
    let before = contents(&sandbox.path(""));
    let ran = command.run();
    assert!(
        ran.status.code() == Some(2) && ran.stderr.contains(cause),
        "{ran:?}"
    );
    let after = contents(&sandbox.path(""));
    assert!(after == before, "{:#?}", after.keys());
}

/// gpuprof with these arguments, after a line of shell.
fn after(sandbox: &Sandbox, shell: &str, arguments: &[&str]) -> Command {
    let mut command = sandbox.command("bash");
    command
        .args(["-c", &format!("{shell}; exec \"$@\""), "bash", GPUPROF])
        .args(arguments);
    command
}

fn limited(sandbox: &Sandbox, format: &str, kilobytes: u32) -> Command {
    after(
        sandbox,
        &format!("ulimit -f {kilobytes}"),
        &["export", "profile", "-f", format, "-o", format],
    )
}

#[test]
#[ignore = "needs libotf2: run tests/run-heavy"]
fn a_limit_on_file_size_is_an_error_that_keeps_the_earlier_export() {
    let sandbox = Sandbox::new();
    write_launches(&sandbox, 1_000);
    for format in FORMATS {
        assert_fails_without_trace(&sandbox, &mut limited(&sandbox, format, 0), "too large");
        export(&sandbox, format).succeeds();
        assert_fails_without_trace(&sandbox, &mut limited(&sandbox, format, 0), "too large");
    }
    let mut page = after(
        &sandbox,
        "ulimit -f 1",
        &["report", "profile", "-f", "html", "-o", "page"],
    );
    assert_fails_without_trace(&sandbox, &mut page, "too large");
}

/// libotf2 writes a location's events 4 MB at a time, and then the rest.
#[test]
#[ignore = "needs libotf2: run tests/run-heavy"]
fn a_write_may_fail_in_the_middle() {
    let sandbox = Sandbox::new();
    write_launches(&sandbox, 250_000);
    for (format, kilobytes) in [
        ("perfetto", 100),
        ("parquet", 100),
        ("otf2", 100),
        ("otf2", 5_000),
    ] {
        assert_fails_without_trace(
            &sandbox,
            &mut limited(&sandbox, format, kilobytes),
            "too large",
        );
    }
}

#[test]
fn a_signal_removes_the_partial_export_unless_it_is_ignored() {
    let sandbox = Sandbox::new();
    write_launches(&sandbox, 150_000);
    fs::write(sandbox.path("perfetto"), "earlier").unwrap();
    let before = contents(&sandbox.path(""));
    let signalled = |shell, format, signal| {
        let mut command = after(
            &sandbox,
            shell,
            &["export", "profile", "-f", format, "-o", format],
        );
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let is_partial =
            |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with(".gpuprof-");
        while !fs::read_dir(sandbox.path(""))
            .unwrap()
            .flatten()
            .any(is_partial)
        {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(1));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait().unwrap()
    };
    for format in ["perfetto", "parquet"] {
        assert_eq!(
            signalled(":", format, Signal::TERM).signal(),
            Some(libc::SIGTERM)
        );
        assert!(contents(&sandbox.path("")) == before, "{format}");
    }
    assert!(signalled("trap '' HUP", "parquet", Signal::HUP).success());
}

#[test]
fn without_libotf2_the_error_says_how_to_install_it() {
    let sandbox = Sandbox::new();
    write_launches(&sandbox, 1);
    // The loader gives up at the first file of a name, so these hide any real library.
    for name in ["libopen-trace-format2.so.10", "libotf2.so.10", "libotf2.so"] {
        fs::write(sandbox.path(name), "").unwrap();
    }
    let mut command = export(&sandbox, "otf2");
    command.env("LD_LIBRARY_PATH", sandbox.path(""));
    assert_fails_without_trace(
        &sandbox,
        &mut command,
        "apt install libopen-trace-format2-10",
    );
}

#[test]
fn a_folder_replaces_only_an_export_to_which_nothing_was_added() {
    let sandbox = Sandbox::new();
    write_launches(&sandbox, 1);
    fs::create_dir(sandbox.path("parquet")).unwrap();
    for _ in 0..2 {
        export(&sandbox, "parquet").succeeds();
    }
    fs::write(sandbox.path("parquet/mine.sql"), "SELECT 1").unwrap();
    for (path, cause) in [
        ("parquet", "it holds mine.sql"),
        ("profile", "is no earlier export"),
        (".", "the working folder"),
        ("parquet/mine.sql", "a file is in the way"),
        ("missing/tables", "cannot write missing/tables"),
    ] {
        let mut command = sandbox.gpuprof(&["export", "profile", "-f", "parquet", "-o", path]);
        assert_fails_without_trace(&sandbox, &mut command, cause);
    }
}

#[test]
fn what_cannot_be_done_is_refused_with_its_reason() {
    let sandbox = Sandbox::new();
    write_launches(&sandbox, 1);
    for (words, cause) in [
        ("profile -f pprof -o profile", "it is a folder"),
        (
            "profile -f pprof -o missing/file",
            "cannot write missing/file",
        ),
        ("profile -f pprof -o -", "only --format folded"),
        (
            "profile -f pprof -o file --weight samples",
            "--weight is only for",
        ),
        (
            "profile -f folded -o file --weight samples",
            "no PC samples",
        ),
        ("profile -f perfetto -o /dev/full", "No space left"),
        ("nowhere -f perfetto -o file", "nowhere"),
    ] {
        assert_fails_without_trace(
            &sandbox,
            sandbox.gpuprof(&["export"]).args(words.split(' ')),
            cause,
        );
    }
}
