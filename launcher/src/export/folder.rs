//! Writes a folder whole or not at all. It replaces only an empty folder, or an earlier export to
//! which nothing was added.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::Context;

/// Lists the files of an export.
const MANIFEST: &str = ".gpuprof-export";

pub fn write(path: &Path, content: impl FnOnce(&Path) -> io::Result<()>) -> anyhow::Result<()> {
    let write = || {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        // Whatever is in here at the end is removed: a failed export, or the one that was replaced.
        let make = || {
            tempfile::Builder::new()
                .prefix(".gpuprof-")
                .tempdir_in(target.parent().unwrap_or(Path::new("/")))
        };
        crate::scratch::write(
            make,
            |scratch| fill(&scratch.path().join("new"), content),
            |scratch| {
                let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
                check(&target)?;
                if target.exists() {
                    fs::rename(&target, &old)?;
                }
                fs::rename(&new, &target).inspect_err(|_| drop(fs::rename(&old, &target)))
            },
        )
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn fill(folder: &Path, content: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir(folder)?;
    content(folder)?;
    let manifest: String = files(folder)?
        .iter()
        .map(|file| format!("{}\n", file.display()))
        .collect();
    fs::write(folder.join(MANIFEST), manifest)
}

/// Whether an export may take the place of what is at `path`.
pub fn check(path: &Path) -> io::Result<()> {
    let refuse = |cause: &str| {
        Err(io::Error::other(format!(
            "{cause}; give -o the name of a new folder"
        )))
    };
    let mut entries = match fs::read_dir(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(error) if error.kind() == ErrorKind::NotADirectory => {
            return refuse("a file is in the way, and this format is a folder");
        }
        entries => entries?,
    };
    if path.canonicalize().ok() == std::env::current_dir().ok() {
        return refuse("it is the working folder");
    }
    if entries.next().is_none() {
        return Ok(());
    }
    let Ok(manifest) = fs::read_to_string(path.join(MANIFEST)) else {
        return refuse("it is not empty, and is no earlier export");
    };
    let own: BTreeSet<&Path> = manifest.lines().chain([MANIFEST]).map(Path::new).collect();
    match files(path)?
        .iter()
        .find(|file| !own.contains(file.as_path()))
    {
        Some(added) => refuse(&format!(
            "it holds {}, which is not part of the earlier export",
            added.display()
        )),
        None => Ok(()),
    }
}

/// At any depth, relative to `root`. Links are not followed.
fn files(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let list = if entry.file_type()?.is_dir() {
                &mut folders
            } else {
                &mut files
            };
            list.push(folder.join(entry.file_name()));
        }
    }
    files.sort();
    Ok(files)
}
