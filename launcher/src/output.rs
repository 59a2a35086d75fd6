//! Where results go: a terminal, a pipe or a file.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Context;
use gpuprof_report::view::text::DEFAULT_WIDTH;
use indicatif::{ProgressBar, ProgressStyle};

/// To `file`, or else to stdout. Styles reach only a terminal, and only without `NO_COLOR`. A reader
/// that goes away is no error.
pub fn write(
    file: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    match file {
        Some(path) if path != Path::new("-") => to_file(path, |out| {
            buffered(anstream::StripStream::new(out), content)
        }),
        _ => {
            to_stream(anstream::stdout().lock(), content).context("cannot write to standard output")
        }
    }
}

pub fn to_stderr(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    to_stream(anstream::stderr().lock(), content).context("cannot write to standard error")
}

/// The columns of what [`write`] writes to.
pub fn width_of(file: Option<&Path>) -> usize {
    file.map_or_else(|| columns(&console::Term::stdout()), |_| DEFAULT_WIDTH)
}

pub fn stderr_width() -> usize {
    columns(&console::Term::stderr())
}

fn columns(terminal: &console::Term) -> usize {
    (terminal.size_checked()).map_or(DEFAULT_WIDTH, |(_, columns)| columns.into())
}

/// Bytes as they are. The file appears whole or not at all, and a failure keeps the old one.
pub fn to_file(
    path: &Path,
    content: impl FnOnce(&mut std::fs::File) -> io::Result<()>,
) -> anyhow::Result<()> {
    let write = || {
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // A device or a pipe, such as /dev/stdout, must not be replaced.
            return ignore_closed_pipe(content(
                &mut std::fs::File::options().write(true).open(path)?,
            ));
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let permissions = old.map_or(std::fs::Permissions::from_mode(0o666), |old| {
            old.permissions()
        });
        let make = || {
            tempfile::Builder::new()
                .prefix(".gpuprof-")
                .permissions(permissions)
                .tempfile_in(target.parent().unwrap_or(Path::new("/")))
        };
        crate::scratch::write(
            make,
            |partial| content(partial.as_file_mut()),
            |whole| Ok(whole.persist(&target).map(drop)?),
        )
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn to_stream(
    stream: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    ignore_closed_pipe(buffered(stream, content))
}

fn buffered(
    stream: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, stream);
    content(&mut out)?;
    out.flush()
}

fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// Runs `work`. If that takes long and stderr is a terminal, a bar there shows what `step` says: a
/// label and the fraction done.
pub fn with_progress<T>(
    step: impl Fn() -> (&'static str, f64) + Send,
    work: impl FnOnce() -> T,
) -> T {
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let lasts = |ms| {
                ended.recv_timeout(Duration::from_millis(ms))
                    == Err(mpsc::RecvTimeoutError::Timeout)
            };
            if !lasts(500) {
                return;
            }
            let style = ProgressStyle::with_template("{msg} {bar:30} {percent}%")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(1000).with_style(style);
            while lasts(100) {
                let (label, fraction) = step();
                bar.set_message(label);
                bar.set_position((fraction * 1000.0) as u64);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work()
    })
}
