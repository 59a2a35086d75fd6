//! Receives frames from the program's processes and writes their files.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use gpuprof_record::{folder, wire};
use tempfile::TempDir;

/// How long processes that outlive the program get before the summary is made without their end.
const GRACE: Duration = Duration::from_millis(500);

/// The files of the processes that are connected.
#[derive(Default)]
struct Files(Mutex<BTreeSet<PathBuf>>);

impl Files {
    fn lock(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Receiver {
    /// Mode 0700, so that no other user can reach or replace the socket.
    private: TempDir,
    /// Each connection holds a clone.
    connections: Arc<Files>,
}

impl Receiver {
    /// `None` if there can be no socket. The processes then write their files themselves.
    pub fn start(folder: &Path) -> Option<Self> {
        let private = tempfile::Builder::new()
            .prefix("gpuprof-socket-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .ok()?;
        let receiver = Self {
            private,
            connections: Arc::default(),
        };
        let listener = UnixListener::bind(receiver.socket()).ok()?;
        let (folder, connections) = (folder.to_owned(), Arc::downgrade(&receiver.connections));
        let accept = move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let Some(open) = connections.upgrade() else {
                    return;
                };
                let folder = folder.clone();
                thread::Builder::new()
                    .spawn(move || receive(stream, &folder, &open).ok())
                    .ok();
            }
        };
        thread::Builder::new().spawn(accept).ok()?;
        Some(receiver)
    }

    pub fn folder(&self) -> &Path {
        self.private.path()
    }

    pub fn socket(&self) -> PathBuf {
        self.private.path().join("frames")
    }

    pub fn open_files(&self) -> Vec<PathBuf> {
        self.connections.lock().iter().cloned().collect()
    }

    /// A process that is still running afterwards, such as a daemon, takes its file over.
    pub fn finish(&self) {
        let began = Instant::now();
        while Arc::strong_count(&self.connections) > 1 && began.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn receive(mut stream: UnixStream, folder: &Path, open: &Files) -> io::Result<()> {
    let mut file = None;
    wire::serve(&mut stream, |_, name| {
        let name = Path::new(OsStr::from_bytes(name));
        if name.file_name() != Some(name.as_os_str())
            || name.extension() != Some(folder::PROCESS_EXTENSION.as_ref())
        {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        file = Some((File::create_new(folder.join(name))?, folder.join(name)));
        Ok(())
    })?;
    let Some((file, path)) = file else {
        return Ok(());
    };
    open.lock().insert(path.clone());
    while wire::serve(&mut stream, |offset, bytes| {
        file.write_all_at(bytes, offset)
    })
    .is_ok()
    {}
    open.lock().remove(&path);
    Ok(())
}
