//! The user's own folder for the unpacked library and for the list of profiles recorded here.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The places to try, best first. The last ones are for a home that is read-only or absent.
pub fn candidates() -> Vec<PathBuf> {
    let absolute = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let temporary = format!("gpuprof-{}", rustix::process::geteuid().as_raw());
    let home = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let fallbacks = [absolute("TMPDIR"), Some("/tmp".into())];
    let fallbacks = fallbacks
        .into_iter()
        .flatten()
        .map(|base| base.join(&temporary));
    home.map(|base| base.join("gpuprof"))
        .into_iter()
        .chain(fallbacks)
        .collect()
}

/// Creates the folder if need be, and checks it with [`check_private`].
pub fn make_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    check_private(path)
}

/// Fails unless no other user can put anything into the folder, or swap the folder itself.
pub fn check_private(path: &Path) -> io::Result<()> {
    let me = rustix::process::geteuid().as_raw();
    let refuse = |path: &Path| {
        Err(io::Error::other(format!(
            "another user can change {}",
            path.display()
        )))
    };
    let own = path.symlink_metadata()?;
    if !own.is_dir() || own.uid() != me || own.mode() & 0o022 != 0 {
        return refuse(path);
    }
    for parent in path.canonicalize()?.ancestors().skip(1) {
        let meta = parent.metadata()?;
        let sticky = meta.mode() & 0o1000 != 0;
        if (meta.uid() != me && meta.uid() != 0) || (meta.mode() & 0o002 != 0 && !sticky) {
            return refuse(parent);
        }
    }
    Ok(())
}
