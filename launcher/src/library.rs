//! Finds `libgpuprof.so`, or unpacks the embedded one.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use gpuprof_record::blob::BlobId;
use gpuprof_record::{cache, folder};
use rustix::fs::StatVfsMountFlags;

pub const FILE_NAME: &str = "libgpuprof.so";
const OVERRIDE: &str = "GPUPROF_LIBRARY";

pub fn print_path() -> anyhow::Result<ExitCode> {
    let line = [path()?.as_os_str().as_bytes(), b"\n"].concat();
    std::io::stdout().write_all(&line).ok();
    Ok(ExitCode::SUCCESS)
}

/// An absolute path that is fit for `LD_PRELOAD`.
pub fn path() -> anyhow::Result<PathBuf> {
    let Some(found) = installed()? else {
        return unpack(
            FILE_NAME,
            env!("LIBRARY_HASH"),
            include_bytes!(env!("LIBRARY_FILE")),
        );
    };
    if fits_ld_preload(&found) {
        return Ok(found);
    }
    let bytes =
        std::fs::read(&found).with_context(|| format!("cannot read {}", found.display()))?;
    unpack(FILE_NAME, &BlobId::of(&bytes).to_string(), &bytes)
}

fn installed() -> anyhow::Result<Option<PathBuf>> {
    if let Some(path) = std::env::var_os(OVERRIDE).filter(|path| !path.is_empty()) {
        ensure!(
            Path::new(&path).is_file(),
            "{OVERRIDE} is {path:?}, which is not a file; correct or unset it"
        );
        return Ok(Some(std::path::absolute(path)?));
    }
    let executable = std::env::current_exe().unwrap_or_default();
    let beside = [
        executable.with_file_name(FILE_NAME),
        executable.with_file_name("../lib").join(FILE_NAME),
    ];
    Ok(beside.iter().find_map(|path| path.canonicalize().ok()))
}

/// The loader splits `LD_PRELOAD` at spaces and colons, and has no way to quote them.
fn fits_ld_preload(path: &Path) -> bool {
    !path
        .as_os_str()
        .as_bytes()
        .iter()
        .any(|byte| b" :".contains(byte))
}

/// Puts executable code into the user's cache, where no other user can swap it.
pub fn unpack(name: &str, hash: &str, bytes: &[u8]) -> anyhow::Result<PathBuf> {
    let mut refusals = String::new();
    for cache in cache::candidates() {
        match unpack_into(&cache, &cache.join(hash).join(name), bytes) {
            Ok(path) => return Ok(path),
            Err(error) => refusals += &format!("\n  {}: {error}", cache.display()),
        }
    }
    bail!("found no place for {name}; set XDG_CACHE_HOME to a folder of your own{refusals}")
}

fn unpack_into(cache: &Path, path: &Path, bytes: &[u8]) -> anyhow::Result<PathBuf> {
    ensure!(
        fits_ld_preload(path),
        "LD_PRELOAD cannot hold a path with a space or a colon"
    );
    cache::make_private(cache)?;
    let mount = rustix::fs::statvfs(cache)?.f_flag;
    ensure!(
        !mount.contains(StatVfsMountFlags::NOEXEC),
        "it is mounted noexec"
    );
    cache::make_private(path.parent().unwrap_or(cache))?;
    if !std::fs::read(path).is_ok_and(|found| found == bytes) {
        folder::write_atomically(path, bytes)?;
    }
    // Fails only on a read-only mount, where the mode was set when the file was written.
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).ok();
    Ok(path.into())
}
