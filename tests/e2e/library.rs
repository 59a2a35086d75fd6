//! What the injected library brings into every process, and the manual that packages carry.

use std::collections::BTreeSet;

use crate::harness::{Run, Sandbox};

/// The last word of each line that holds `mark`, in what a binutils program says of the library.
fn listed(tool: &str, flags: &[&str], mark: &str) -> BTreeSet<String> {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(tool);
    let listing = command.args(flags).arg(sandbox.library()).succeeds().stdout;
    let lines = listing.lines().filter(|line| line.contains(mark));
    lines
        .filter_map(|line| Some(line.split_whitespace().last()?.into()))
        .collect()
}

#[test]
fn the_library_needs_only_the_c_librarys_family() {
    let family = [
        "libc.",
        "libm.",
        "libdl.",
        "librt.",
        "libpthread.",
        "ld-linux",
    ];
    let needed = listed("objdump", &["--private-headers"], "NEEDED");
    assert!(needed.contains("libc.so.6"), "{needed:?}");
    for name in needed {
        assert!(family.iter().any(|own| name.starts_with(own)), "{name}");
    }
}

/// An exported symbol replaces the program's own. `_Unwind_*` would take over its C++ exceptions.
#[test]
fn the_library_exports_only_its_entry_points_and_what_it_interposes() {
    let expected =
        "InitializeInjection InitializeInjectionNvtx2 gpuprof_is_loaded __asan_default_options
        InitializeInjectionNvtxExtension
        _exit _Exit execve execv execvp execvpe fexecve execl execlp execle
        dlsym dlclose gpuprof_review_objects";
    assert_eq!(
        listed("nm", &["--dynamic", "--defined-only"], " "),
        expected.split_whitespace().map(String::from).collect()
    );
}

#[test]
fn completions_and_man_pages_know_the_recording_options() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.gpuprof(&["completions", shell]).succeeds().stdout;
        assert!(script.contains("jit-info"), "{shell}");
    }
    sandbox.gpuprof(&["man-pages", "man"]).succeeds();
    let page = std::fs::read_to_string(sandbox.path("man/gpuprof-record.1")).unwrap();
    assert!(page.contains(r"\-\-jit\-info"), "{page}");
}
