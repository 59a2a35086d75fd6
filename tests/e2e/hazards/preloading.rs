//! Getting into programs, and leaving alone those that do not use CUDA.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::unharmed;
use crate::harness::{GPUPROF, Run, Sandbox, in_tests};

#[test]
fn a_process_without_cuda_gets_no_thread_file_or_message() {
    let script = r#"for i in $(seq 1000); do /bin/true; done; cc -fsyntax-only "$0"; echo a | tr a b; ls /proc/self/task | wc -l; ls -A"#;
    let sandbox = Sandbox::new();
    for mut command in [sandbox.command("env"), sandbox.standin("env")] {
        command
            .arg(format!("LD_PRELOAD={}", sandbox.library()))
            .args(["bash", "-c", script]);
        let ran = command.arg(in_tests("programs/launches.c")).succeeds();
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("b\n1\n", ""));
    }
}

#[test]
fn without_a_driver_the_note_says_so() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("libcuda.so.1"), "this hides any real driver").unwrap();
    assert_eq!(
        sandbox
            .gpuprof(&["echo", "ran"])
            .env("LD_LIBRARY_PATH", ".")
            .succeeds()
            .stdout,
        "ran\n"
    );
    assert!(sandbox.report(&[]).note("no_driver").contains("Install"));
}

#[test]
fn other_preloads_are_kept() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .record(&["printenv", "LD_PRELOAD"])
        .env("LD_PRELOAD", "libm.so.6")
        .succeeds();
    assert_eq!(ran.stdout, format!("libm.so.6:{}\n", sandbox.library()));
}

#[test]
fn a_sanitized_program_runs() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &["-fsanitize=address"]);
    assert_eq!(
        unharmed(&sandbox, &[], &[], &[&program, "3", "2000"])
            .1
            .launches("work"),
        3
    );
    sandbox.preloaded(&program).args(["4", "2000"]).succeeds();
    assert_eq!(sandbox.report(&[]).launches("work"), 4);
}

#[test]
fn an_install_path_with_a_space_works() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    fs::copy(sandbox.library(), sandbox.path("libgpuprof.so")).unwrap();
    sandbox
        .record(&[&program, "3", "10"])
        .env("GPUPROF_LIBRARY", sandbox.path("libgpuprof.so"))
        .succeeds();
    assert_eq!(sandbox.report(&[]).launches("work"), 3);
}

#[test]
fn nothing_is_counted_twice() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    sandbox
        .record(&[GPUPROF, "-o", "inner", &program, "3", "10"])
        .succeeds();
    assert_eq!(sandbox.report(&["inner"]).launches("work"), 3);
    assert!(sandbox.report(&["profile"]).rows("kernels").is_empty());

    fs::copy(sandbox.library(), sandbox.path("second.so")).unwrap();
    let both = format!("LD_PRELOAD=./second.so:{}", sandbox.library());
    sandbox
        .standin("env")
        .args([&both, &program, "5", "10"])
        .succeeds();
    assert_eq!(sandbox.report(&[]).launches("work"), 5);
}

#[test]
fn another_tools_injection_variable_is_left_alone() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    let script = format!("printenv CUDA_INJECTION64_PATH; {program} 3 2000");
    let ran = sandbox
        .preloaded("sh")
        .args(["-c", &script])
        .env("CUDA_INJECTION64_PATH", "libm.so.6")
        .succeeds();
    assert_eq!(ran.stdout, "libm.so.6\ndone\n");
    let report = sandbox.report(&[]);
    assert!(report.launches("work") == 3 && report.samples("work") > 0);
}

#[test]
fn a_static_program_gets_a_note() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("alone.c"), "int main(void) { return 5; }").unwrap();
    sandbox
        .command("cc")
        .args(["-static", "alone.c", "-o", "alone"])
        .succeeds();
    assert!(
        unharmed(&sandbox, &[], &[], &["./alone"])
            .1
            .note("static_program")
            .contains("alone")
    );
}

#[test]
fn a_setuid_program_gets_a_note() {
    let sandbox = Sandbox::new();
    let own = sandbox.path("true");
    fs::copy("/bin/true", &own).unwrap();
    // Only root can make a program that is setuid to someone else; for others the system has one.
    let program = if std::os::unix::fs::chown(&own, Some(65534), None).is_ok() {
        "./true"
    } else {
        "su"
    };
    fs::set_permissions(&own, fs::Permissions::from_mode(0o4755)).unwrap();
    assert!(
        unharmed(&sandbox, &[], &[], &[program, "--version"])
            .1
            .has_note("setuid_program")
    );
}

#[test]
fn a_swapped_library_is_put_right_and_an_open_cache_is_not_used() {
    let sandbox = Sandbox::new();
    let [cache, fallback] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let path = || {
        sandbox
            .gpuprof(&["lib-path"])
            .env("XDG_CACHE_HOME", cache.path())
            .env("TMPDIR", fallback.path())
            .succeeds()
            .stdout
    };
    let library = path();
    let genuine = fs::read(library.trim_end()).unwrap();
    fs::write(library.trim_end(), "swapped").unwrap();
    assert!(fs::read(path().trim_end()).unwrap() == genuine);
    fs::set_permissions(
        cache.path().join("gpuprof"),
        fs::Permissions::from_mode(0o777),
    )
    .unwrap();
    assert!(path().starts_with(fallback.path().to_str().unwrap()));
}

#[test]
fn the_socket_is_in_a_private_folder() {
    let ran = Sandbox::new()
        .record(&["sh", "-c", r#"stat -c %a "${GPUPROF_SOCKET%/*}""#])
        .succeeds();
    assert_eq!(ran.stdout, "700\n");
}
