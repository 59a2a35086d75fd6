//! Sharing the dynamic loader with the program, with other preloaded libraries and with sanitizers.

use super::unharmed;
use crate::harness::{Run, Sandbox, in_tests};

#[test]
fn another_tools_wrappers_each_run_once_in_either_order() {
    let sandbox = Sandbox::new();
    sandbox.compile("hazards/other_tool.c", &["-shared", "-fPIC"]);
    let (program, ours) = (sandbox.compile("launches.c", &[]), sandbox.library());
    for preload in [
        format!("./other_tool:{ours}"),
        format!("{ours}:./other_tool"),
    ] {
        let mut command = sandbox.standin("env");
        command.arg(format!("LD_PRELOAD={preload}"));
        command.args([
            "env",
            "dash",
            "-c",
            &format!("{program} 3 10 >/dev/null; exit 7"),
        ]);
        let ran = command.run();
        assert_eq!(
            (ran.status.code(), &*ran.stdout),
            (Some(7), "execvp\n_exit\n"),
            "{preload}"
        );
        assert_eq!(sandbox.report(&[]).launches("work"), 3, "{preload}");
    }
}

#[test]
fn dlsym_takes_no_lock_that_a_callback_or_a_fork_can_keep() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/loader_locks.c", &[]);
    for way in ["listing", "forking"] {
        let ran = sandbox.preloaded(&program).arg(way).succeeds();
        assert_eq!(ran.stdout, "0 failures\n", "{way}");
    }
}

#[test]
fn programs_run_under_each_sanitizer() {
    let sandbox = Sandbox::new();
    for flags in [
        &["-fsanitize=thread"][..],
        &["-fsanitize=leak"],
        &["-fsanitize=undefined"],
        &["-fsanitize=address", "-static-libasan"],
    ] {
        let program = sandbox.compile("launches.c", flags);
        let (_, report) = unharmed(&sandbox, &[], &[], &[&program, "3", "2000"]);
        assert_eq!(report.launches("work"), 3, "{flags:?}");
    }
}

#[test]
fn address_sanitizer_keeps_the_programs_own_options() {
    let sandbox = Sandbox::new();
    let options = in_tests("programs/hazards/asan_options.c");
    let program = sandbox.compile(
        "launches.c",
        &["-fsanitize=address", options.to_str().unwrap()],
    );
    let variables = [("ASAN_OPTIONS", "help=1:detect_leaks=0")];
    let (ran, report) = unharmed(&sandbox, &variables, &[], &[&program, "3", "2000"]);
    assert_eq!(report.launches("work"), 3);
    assert!(ran.stderr.contains("Available flags for AddressSanitizer"));
}

#[test]
fn a_refused_subscriber_is_noted_however_it_found_cupti() {
    let sandbox = Sandbox::new();
    let plugin = [
        "-DPLUGIN",
        "-shared",
        "-fPIC",
        "-l:libcupti.so.13",
        "-o",
        "plugin.so",
    ];
    sandbox.compile("hazards/late_subscriber.c", &plugin);
    let program = sandbox.compile("hazards/late_subscriber.c", &[]);
    for way in ["handle", "default", "next", "plugin"] {
        let mut command = sandbox.preloaded(&program);
        let ran = command.arg(way).env("GPUPROF_JIT_INFO", "off").succeeds();
        assert_eq!(ran.stdout, "39\n", "{way}");
        assert!(sandbox.report(&[]).has_note("subscriber_refused"), "{way}");
    }
}
