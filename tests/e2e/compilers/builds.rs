//! What NVRTC and nvJitLink build, by each way that a program reaches them.

use super::*;

const ARCH: &str = "-arch=sm_90";

#[track_caller]
fn gains_lines(sandbox: &Sandbox, words: &[&str], variables: &[(&str, &str)]) {
    let [plain, ours] = both_ways(sandbox, words, variables);
    ours.assert_is_with_lines(&plain);
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn nvrtc_adds_lines_and_keeps_the_machine_code() {
    let sandbox = Sandbox::new();
    let program = linked(&sandbox, "compile.c", NVRTC, &[]);
    for arch in ["-arch=sm_75", ARCH, "-arch=sm_120"] {
        gains_lines(&sandbox, &[&program, arch], &[("SOURCE", SOURCE)]);
    }
    let files = std::fs::read_dir(sandbox.path("")).unwrap().count();
    assert_eq!(files, 2, "a process that only compiles leaves no profile");
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn nvrtc_is_reached_however_it_is_linked() {
    let sandbox = Sandbox::new();
    for flags in [
        &["-Wl,-z,now,-z,relro"][..],
        &["-fno-plt"],
        &["-no-pie", "-fno-pie"],
    ] {
        let program = linked(&sandbox, "compile.c", NVRTC, flags);
        gains_lines(&sandbox, &[&program, ARCH], &[]);
    }
    let host = sandbox.compile("compilers/host.c", &[]);
    for binding in ["-Wl,-z,lazy", "-Wl,-z,now"] {
        linked(&sandbox, "compile.c", NVRTC, &["-shared", "-fPIC", binding]);
        gains_lines(&sandbox, &[&host, ARCH], &[]);
    }
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn nvrtc_is_reached_through_dlsym_and_two_releases_stay_apart() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("compilers/compile.c", &["-DOPENED"]);
    gains_lines(&sandbox, &[&program, ARCH], &[]);
    let ([python, script], older) = (python(), library("cuda_nvrtc/lib/libnvrtc.so.12"));
    gains_lines(&sandbox, &[&python, &script, ARCH], &[("ALSO", &older)]);
    let swapped = [("COMPILER", &*older), ("ALSO", &library(NVRTC))];
    gains_lines(&sandbox, &[&python, &script, ARCH], &swapped);
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn the_users_own_choice_and_errors_are_left_alone() {
    let sandbox = Sandbox::new();
    let program = linked(&sandbox, "compile.c", NVRTC, &[]);
    for (option, variable) in [
        ("-G", None),
        ("--device-debug", None),
        ("-lineinfo", None),
        ("--no-such-option", None),
        ("-w", Some(("SOURCE", "not CUDA"))),
        ("-w", Some(("GPUPROF_JIT_INFO", "off"))),
    ] {
        let [plain, ours] = both_ways(&sandbox, &[&program, ARCH, option], variable.as_slice());
        assert!(plain == ours, "{option} {variable:?}");
    }
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn a_quote_in_the_working_folder_does_not_break_the_build() {
    let sandbox = Sandbox::new();
    linked(&sandbox, "compile.c", NVRTC, &[]);
    std::fs::create_dir(sandbox.path("5\" disks")).unwrap();
    let [plain, ours] = both_ways(
        &sandbox,
        &["env", "-C", "5\" disks", "../compile", ARCH],
        &[],
    );
    assert!(plain == ours && !ours.sections(".text.").is_empty());
}

#[test]
#[ignore = "needs nvJitLink: run tests/run-heavy"]
fn nvjitlink_adds_lines_and_keeps_the_machine_code() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("bare.ptx"), bare_ptx()).unwrap();
    let program = linked(&sandbox, "link.c", NVJITLINK, &[]);
    gains_lines(&sandbox, &[&program, ARCH], &[]);
    let [plain, ours] = both_ways(&sandbox, &[&program, ARCH, "-g"], &[]);
    assert!(plain == ours);
    let program = sandbox.compile("compilers/link.c", &["-DOPENED"]);
    gains_lines(
        &sandbox,
        &[&program, ARCH],
        &[("COMPILER", &library(NVJITLINK))],
    );
}
