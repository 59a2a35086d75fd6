//! With our `dlsym` in place, a program finds what it found before.

use super::*;

const FOUND: &str = "\
origin: sibling, no error
next: dependency, no error
default: asker, no error
nvrtc: nothing, error
nvjitlink: nothing, error
cupti: nothing, error
shimmed: nothing, error
weak: nothing
";

fn build(sandbox: &Sandbox) {
    std::fs::create_dir(sandbox.path("private")).unwrap();
    let asker = [
        "-DASKER",
        "-Wl,--no-as-needed,-rpath,$ORIGIN",
        "-Lprivate",
        "-ldependency",
    ];
    for (name, flags) in [
        ("private/libsibling.so", &["-DSIBLING=\"sibling\""][..]),
        ("private/libdependency.so", &["-DSIBLING=\"dependency\""]),
        ("private/libasker.so", &asker),
        ("libshim.so", &["-DSHIM"]),
    ] {
        sandbox.compile(
            "compilers/lookups.c",
            &[&["-shared", "-fPIC", "-o", name], flags].concat(),
        );
    }
}

#[test]
fn origin_and_rtld_next_are_those_of_the_caller_and_no_compiler_is_invented() {
    let sandbox = Sandbox::new();
    build(&sandbox);
    let program = sandbox.compile("compilers/lookups.c", &[]);
    assert_eq!(sandbox.command(&program).succeeds().stdout, FOUND);
    assert_eq!(sandbox.preloaded(&program).succeeds().stdout, FOUND);
    assert_eq!(sandbox.record(&[&program]).succeeds().stdout, FOUND);
}

#[test]
fn another_tools_dlsym_still_runs_in_either_order() {
    let sandbox = Sandbox::new();
    build(&sandbox);
    let (program, ours) = (
        sandbox.compile("compilers/lookups.c", &[]),
        sandbox.library(),
    );
    let with = |preload: &str| {
        sandbox
            .command(&program)
            .env("LD_PRELOAD", preload)
            .succeeds()
            .stdout
    };
    let expected = FOUND.replace("shimmed: nothing, error", "shimmed: shim, no error");
    for preload in [
        "./libshim.so",
        &format!("{ours}:./libshim.so"),
        &format!("./libshim.so:{ours}"),
    ] {
        assert_eq!(with(preload), expected, "{preload}");
    }
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn a_sanitizer_calls_dlsym_before_any_constructor() {
    let sandbox = Sandbox::new();
    let program = linked(&sandbox, "compile.c", NVRTC, &["-fsanitize=address"]);
    // The sanitizer's own `dlopen` hides NVRTC's run path from it.
    let folder = library("cu13/lib");
    let [plain, ours] = both_ways(
        &sandbox,
        &[&program, "-arch=sm_90"],
        &[
            ("ASAN_OPTIONS", "detect_leaks=0"),
            ("LD_LIBRARY_PATH", &folder),
        ],
    );
    ours.assert_is_with_lines(&plain);
}

#[test]
fn a_compiler_is_reached_under_any_name_and_layout_and_again_after_a_reload() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("compilers/imitation.c", &[]);
    let library = [
        "-DLIBRARY",
        "-shared",
        "-fPIC",
        "-o",
        "librenamed.so",
        "-Wl,--default-symver",
    ];
    for (layout, way) in [
        ("-Wl,--hash-style=gnu", "dlsym"),
        ("-Wl,--hash-style=sysv", "dlvsym"),
        ("-Wl,-z,noseparate-code", "dlsym"),
        ("-Wl,-Ttext-segment=0x10000000", "dlsym"),
    ] {
        sandbox.compile("compilers/imitation.c", &[&library[..], &[layout]].concat());
        let ran = sandbox.preloaded(&program).arg(way).succeeds();
        assert_eq!(ran.stdout, "-lineinfo\n-lineinfo\n", "{layout}");
    }
}
