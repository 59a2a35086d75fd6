//! Receives frames from the program's processes and writes their files.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use gpuprof_record::{folder, wire};
use tempfile::TempDir;

/// How long processes that outlive the program get before the summary is made without their end.
const GRACE: Duration = Duration::from_millis(500);

pub struct Receiver {
    /// Mode 0700, so that no other user can reach or replace the socket.
    private: TempDir,
    /// Each connection holds a clone.
    connections: Arc<()>,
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
            connections: Arc::new(()),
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
                    .spawn(move || (receive(stream, &folder).ok(), drop(open)))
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

    /// A process that is still running afterwards, such as a daemon, takes its file over.
    pub fn finish(&self) {
        let began = Instant::now();
        while Arc::strong_count(&self.connections) > 1 && began.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn receive(mut stream: UnixStream, folder: &Path) -> io::Result<()> {
    let mut file = None;
    wire::serve(&mut stream, |_, name| {
        let name = Path::new(OsStr::from_bytes(name));
        if name.file_name() != Some(name.as_os_str())
            || name.extension() != Some(folder::PROCESS_EXTENSION.as_ref())
        {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        file = Some(File::create_new(folder.join(name))?);
        Ok(())
    })?;
    let Some(file) = file else { return Ok(()) };
    loop {
        wire::serve(&mut stream, |offset, bytes| {
            file.write_all_at(bytes, offset)
        })?;
    }
}
