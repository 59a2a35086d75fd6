//! Where this process's bytes go: through the launcher while it answers, else straight to the file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gpuprof_record::folder::{self, Claim};
use gpuprof_record::job::{self, RUN_VARIABLE};
use gpuprof_record::wire;

use crate::descriptor::Checked;
use crate::frames::Destination;
use crate::setup::Setup;

/// A launcher that is silent for this long, such as a stopped one, is done without.
const LAUNCHER_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Sink {
    pub folder: PathBuf,
    pub path: PathBuf,
    launcher: Option<Checked<UnixStream>>,
    file: Option<Checked<File>>,
}

impl Sink {
    pub fn open(setup: &Setup) -> io::Result<Self> {
        let job = &setup.job;
        let named = setup.options.output.clone();
        let wanted = (setup.working_dir).join(named.unwrap_or_else(|| job.default_folder()));
        let (mut why_not, mut claimed) = (String::new(), folder::claim_first_free(&wanted, job));
        if let Err(error) = &claimed {
            why_not = format!("cannot write to {} ({error}), so the ", shown(&wanted));
            claimed =
                folder::claim_first_free(&std::env::temp_dir().join(job.default_folder()), job)
                    .or(claimed);
        }
        let (folder, claim) = claimed?;
        // One line for a whole job, from the process that made the folder.
        if claim == Claim::Created
            && (folder != wanted || job::from_environment(RUN_VARIABLE).is_none())
        {
            setup.inbox.announcements.push(format!(
                "{why_not}profile is in {}; read it with `gpuprof report`",
                shown(&folder)
            ));
        }
        let name = setup.description.file_name();
        let launcher = job::from_environment(wire::SOCKET_VARIABLE)
            .filter(|_| folder == wanted)
            .and_then(|socket| greet(&socket, &name).ok());
        Ok(Self {
            path: folder.join(name),
            folder,
            launcher: launcher.map(Checked::new),
            file: None,
        })
    }
}

impl Destination for Sink {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if let Some(Ok(written)) = self
            .launcher
            .as_mut()
            .and_then(Checked::get)
            .map(|launcher| wire::request(launcher, offset, bytes))
        {
            return written;
        }
        self.launcher = None;
        if let Some(file) = self.file.as_mut().and_then(Checked::get) {
            return file.write_all_at(bytes, offset);
        }
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&self.path)?;
        let written = file.write_all_at(bytes, offset);
        self.file = Some(Checked::new(file));
        written
    }
}

fn greet(socket: &str, file_name: &str) -> io::Result<UnixStream> {
    let mut stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(LAUNCHER_TIMEOUT))?;
    stream.set_write_timeout(Some(LAUNCHER_TIMEOUT))?;
    wire::request(&mut stream, 0, file_name.as_bytes())??;
    Ok(stream)
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(char::is_control, "?")
}
