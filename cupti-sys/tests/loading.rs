//! Loading, on small libraries built here. One test, because the process keeps what it loads.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cupti_sys::{Cupti, Refusal, Source, Status, Version};

const ESSENTIALS: &str = "int cuptiSubscribe, cuptiEnableDomain, cuptiEnableCallback, \
    cuptiGetCallbackName, cuptiActivityRegisterCallbacks, cuptiActivityEnable, \
    cuptiActivityFlushAll, cuptiActivityGetNextRecord;";

fn build(folder: &Path, name: &str, source: &str, flags: &[&str]) -> PathBuf {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("source.c"), source).unwrap();
    let mut compiler = Command::new("cc");
    compiler
        .current_dir(folder)
        .args(["-shared", "-fPIC", "source.c", "-o", name]);
    assert!(
        compiler
            .arg(format!("-Wl,-z,relro,-soname,{name}"))
            .args(flags)
            .status()
            .unwrap()
            .success()
    );
    folder.join(name)
}

fn telling_version(version: u32) -> String {
    format!("int cuptiGetVersion(unsigned *version) {{ *version = {version}; return 0; }}")
}

#[test]
fn bad_copies_are_refused_and_a_good_one_leaves_the_programs_own_working() {
    let root = tempfile::tempdir().unwrap();
    let cupti = |folder: &str, source: &str| {
        build(&root.path().join(folder), "libcupti.so.13", source, &[])
    };

    let ours = cupti("ours", &(telling_version(140_000) + ESSENTIALS));
    let text = root.path().join("text");
    fs::write(&text, "not a library").unwrap();
    let bad = [
        (cupti("stub", "int nothing;"), "it is a stub"),
        (
            cupti("old", &(telling_version(17) + ESSENTIALS)),
            "12.0 or newer is needed",
        ),
        (
            cupti("partial", &telling_version(130_001)),
            "lacks the function cuptiSubscribe",
        ),
        (text, "cannot be loaded: "),
    ];
    // SAFETY: this is the only test of its process, so no other thread reads the environment.
    unsafe { std::env::set_var("LD_LIBRARY_PATH", ours.parent().unwrap()) };
    let found = Cupti::find(Some(&bad[0].0), None).unwrap();
    assert_eq!(
        (found.origin.source, &found.origin.path),
        (Source::LoaderPath, &ours)
    );
    assert_eq!(found.origin.ignored_override().unwrap().why, Refusal::Stub);
    assert_eq!(found.cupti.version(), Version(140_000));
    assert_eq!(
        found.cupti.cubin_crc(b"").unwrap_err().status,
        Status::API_NOT_IMPLEMENTED
    );

    for (path, reason) in &bad {
        let why = Cupti::open(path, Source::Override, None).unwrap_err();
        assert!(why.to_string().contains(reason), "{why}");
    }

    // The program's plug-in needs the same soname, and a function that only its own copy has.
    let theirs = cupti("program", "int only_in_theirs(void) { return 42; }");
    let source = "int only_in_theirs(void); int answer(void) { return only_in_theirs(); }";
    let flags = ["-L.", "-l:libcupti.so.13", "-Wl,-z,now,-rpath,$ORIGIN"];
    let plugin = build(theirs.parent().unwrap(), "plugin.so", source, &flags);
    // SAFETY: the plug-in was built just above, with this function.
    let answer = unsafe {
        let plugin = libloading::Library::new(&plugin).unwrap();
        plugin.get::<extern "C" fn() -> i32>("answer").unwrap()()
    };
    assert_eq!(answer, 42);
}
