//! The variables that put the library into the program and steer it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, absolute};

use gpuprof_record::job::{Job, RUN_VARIABLE};
use gpuprof_record::options::Options;
use gpuprof_record::wire::SOCKET_VARIABLE;

use super::Args;
use super::receiver::Receiver;
use crate::library;

pub type Variables = BTreeMap<String, OsString>;

/// Those that hold on every host. Paths are absolute, since the program may change directory.
pub fn for_program(
    args: &Args,
    options: &Options,
    job: &Job,
    folder: &Path,
    library: &Path,
) -> std::io::Result<Variables> {
    let mut args = args.clone().with("output", absolute(folder)?);
    if let Some(cupti) = &options.cupti {
        args = args.with("cupti", absolute(cupti)?);
    }
    if !options.source_map.is_empty() {
        let rule =
            |(from, to): &(String, String)| Ok(format!("{from}={}", absolute(to)?.display()));
        args = args.with(
            "source-map",
            options
                .source_map
                .iter()
                .map(rule)
                .collect::<std::io::Result<Vec<_>>>()?
                .join("\n"),
        );
    }
    let mut variables = args.variables();
    let executable = std::env::current_exe().unwrap_or_default();
    if let Some(prefix) = executable.ancestors().nth(2) {
        variables.insert(cupti_sys::PREFIX_VARIABLE.into(), prefix.into());
    }
    variables.insert(RUN_VARIABLE.into(), job.id.clone().into());
    variables.insert(
        "LD_PRELOAD".into(),
        preload_list(&std::env::var_os("LD_PRELOAD").unwrap_or_default(), library),
    );
    variables.insert("ASAN_OPTIONS".into(), sanitizer_options());
    Ok(variables)
}

/// AddressSanitizer refuses to start behind a preloaded library. Ours tells it not to mind, but a
/// program with default options of its own never asks. The user's come last, and so prevail.
fn sanitizer_options() -> OsString {
    const OURS: &str = "verify_asan_link_order=0";
    match std::env::var_os("ASAN_OPTIONS") {
        None => OURS.into(),
        Some(own) => [OURS.as_ref(), own.as_os_str()].join(OsStr::new(":")),
    }
}

pub fn for_this_host(receiver: Option<&Receiver>) -> [(&'static str, OsString); 1] {
    let socket = receiver
        .map(|receiver| receiver.socket().into())
        .unwrap_or_default();
    [(SOCKET_VARIABLE, socket)]
}

/// Existing entries keep their places, as a sanitizer's must; an outer gpuprof's is replaced.
pub fn preload_list(existing: &OsStr, library: &Path) -> OsString {
    let entries = existing
        .as_bytes()
        .split(|byte| b" :".contains(byte))
        .map(OsStr::from_bytes);
    let others = entries
        .filter(|entry| !entry.is_empty() && !Path::new(entry).ends_with(library::FILE_NAME));
    others
        .chain([library.as_os_str()])
        .collect::<Vec<_>>()
        .join(OsStr::new(":"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_preloads_are_kept_and_ours_is_there_once() {
        let ours = Path::new("/new/libgpuprof.so");
        assert_eq!(preload_list("".as_ref(), ours), "/new/libgpuprof.so");
        assert_eq!(
            preload_list("a.so /old/libgpuprof.so:b.so".as_ref(), ours),
            "a.so:b.so:/new/libgpuprof.so"
        );
    }
}
