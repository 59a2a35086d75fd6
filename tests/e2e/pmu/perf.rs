//! What the installed perf accepts, we accept with the same code, or refuse by name.

use gpuprof_counters::{Machine, Modes, resolve};

use super::machine::{column, rows};
use crate::harness::{GPUPROF, Run, Sandbox};

const SPELLINGS: &str = "LLC-misses dTLB-misses iTLB-misses L1-dcache-misses L1-icache-misses branch-loads branch-misses \
    branch-load-misses bpu-miss btb bpc-refs L2 L2-misses node-store node-prefetch-misses l1d-read-access l1-d-write-miss \
    L1-data-speculative-read l1-i-speculative-load-misses L1-instruction-ops d-tlb-miss-store Data-TLB-Reference i-tlb-load \
    Instruction-TLB-misses LLC-prefetches cpu-cycles idle-cycles-backend ref-cycles bus-cycles dummy bpf-output cs:S faults:b \
    faults:ukhIGH faults:D faults:e faults:W faults:ppp faults//u faults/period=9/ faults/name=a:b/ faults/name='a,b=c'/ \
    software/config=2/ software/config=2,percore/ software/config=2,metric-id=x/ 1:2 r1a8 mem:0x1000 mem:0x1000/8:w \
    mem:0x1000:x mem:0x1000:rw:u duration_time duration_time:u user_time system_time {faults,cs}:S two{faults,cs}";

/// With the word that the refusal must name.
const REFUSED: [(&str, &str); 3] = [
    ("faults/config=3/", "`config`"),
    ("faults/period=0/", "above 0"),
    ("faults:", "modifiers"),
];

/// The type and `config` that perf opens first, if it opens any; `None` if it rejects the text.
fn perf(sandbox: &Sandbox, text: &str) -> Option<Option<(u32, u64)>> {
    let ran = sandbox
        .command("perf")
        .args(["stat", "-vv", "-e", text, "true"])
        .run();
    let attr = ran.stderr.split("perf_event_attr:").nth(1);
    let field = |name| {
        let own = attr?.split("-----").next()?;
        let mut words = own.split_whitespace().skip_while(|word| *word != name);
        let value = words.nth(1).unwrap_or("0");
        u64::from_str_radix(
            value.trim_start_matches("0x"),
            if value.contains('x') { 16 } else { 10 },
        )
        .ok()
    };
    let code = || Some((field("type")? as u32, field("config")?));
    (!ran.stderr.contains("event syntax error")).then(code)
}

#[test]
#[ignore = "needs perf: run tests/run-heavy"]
fn perfs_spellings_give_perfs_codes() {
    let (sandbox, machine) = (Sandbox::new(), Machine::here());
    let listed = ["hw", "sw", "cache"].map(|kind| {
        sandbox
            .command("perf")
            .args(["list", "--raw-dump", kind])
            .succeeds()
            .stdout
    });
    let listed = listed.join(" ");
    let mut compared = 0;
    for text in SPELLINGS
        .split_whitespace()
        .chain(listed.split_whitespace())
    {
        let Some(theirs) = perf(&sandbox, text) else {
            continue;
        };
        let groups = resolve(text, &machine).unwrap_or_else(|error| panic!("{error}"));
        let term = groups[0].events[0].terms.iter().flatten().next();
        if let (Some(term), Some(theirs)) = (term, theirs) {
            let ours = term.codes[0].attr(Modes::ALL);
            assert_eq!((ours.type_, ours.config), theirs, "{text}");
            compared += 1;
        }
    }
    assert!(compared > 50, "{compared}");
    for (text, word) in REFUSED {
        assert!(
            resolve(text, &machine).unwrap_err().message.contains(word),
            "{text}"
        );
    }
}

/// Mounted without options, and where no other process sees it: all mounts of tracefs share one set of options.
#[test]
#[ignore = "needs perf, and root with a private mount namespace: run tests/run-heavy"]
fn in_a_mount_namespace_a_pattern_gives_perfs_tracepoints() {
    let sandbox = Sandbox::new();
    let inside = |words: &[&str]| {
        let script = "[ -d /sys/kernel/tracing/events ] || mount -t tracefs nodev /sys/kernel/tracing; exec \"$@\"";
        let mut command = sandbox.command("unshare");
        command
            .args(["--mount", "sh", "-c", script, "sh"])
            .args(words);
        command
    };
    let work = [
        "-e",
        "sched:sched_process_[ef]*",
        "sh",
        "-c",
        "/bin/true; /bin/true; :",
    ];
    let ours = rows(inside(&[GPUPROF, "stat", "--no-gpu", "--format=json"]).args(work));
    let theirs = inside(&["perf", "stat", "-x;"])
        .args(work)
        .succeeds()
        .stderr;
    let mut theirs: Vec<Vec<&str>> = theirs
        .lines()
        .map(|line| line.split(';').collect())
        .collect();
    theirs.sort_by_key(|cells| cells[2]);
    let names: Vec<&str> = theirs.iter().map(|cells| cells[2]).collect();
    assert_eq!(column(&ours, "name"), serde_json::json!(names));
    let forks = names
        .iter()
        .position(|name| name.ends_with("fork"))
        .unwrap();
    assert_eq!(
        (ours[forks]["value"].as_u64(), theirs[forks][0]),
        (Some(2), "2")
    );

    // The stand-in's `id` files have this mode too, which only `gid=` opens to a user.
    let id = "/sys/kernel/tracing/events/sched/sched_switch/id";
    let mode = inside(&["stat", "-c", "%a", id]).succeeds().stdout;
    assert!(["440", "444"].contains(&mode.trim()), "{mode}");
}
