//! Removes a half-written file or folder when a signal ends gpuprof.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::{fs, io, mem, ptr, thread};

use libc::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ, c_int};
use signal_hook::iterator::Signals;

static PARTIAL: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Makes a temporary file or folder that removes itself when dropped, fills it and publishes it.
/// Signals wait for `publish`. Outgrowing `ulimit -f` gives an error instead of killing gpuprof.
pub fn write<T: AsRef<Path>>(
    make: impl FnOnce() -> io::Result<T>,
    fill: impl FnOnce(&mut T) -> io::Result<()>,
    publish: impl FnOnce(T) -> io::Result<()>,
) -> io::Result<()> {
    static WATCH: Once = Once::new();
    // A limit on threads is no reason to write nothing.
    WATCH.call_once(|| drop(watch()));
    let mut known = partial();
    // The temporary name would only confuse.
    let mut made = make().map_err(|error| io::Error::from(error.kind()))?;
    *known = Some(made.as_ref().into());
    drop(known);
    let filled = fill(&mut made);
    let mut known = partial();
    *known = None;
    filled.and_then(|()| publish(made))
}

fn partial() -> MutexGuard<'static, Option<PathBuf>> {
    PARTIAL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch() -> io::Result<()> {
    let mut signals = Signals::new([SIGXFSZ])?;
    let handle = signals.handle();
    thread::Builder::new().spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let partial = partial();
            if let Some(path) = &*partial {
                fs::remove_file(path).ok();
                // The writer may add a file while the folder is emptied.
                while fs::remove_dir_all(path)
                    .is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty)
                {
                }
            }
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    })?;
    [SIGHUP, SIGINT, SIGTERM]
        .into_iter()
        .filter(|&signal| !is_ignored(signal))
        .try_for_each(|signal| handle.add_signal(signal))
}

/// As SIGHUP is under `nohup`.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
