use gpuprof_counters::{Modes, Refusal};
use libc::{EACCES, EBUSY, EMFILE, ENOENT, ENOSYS, EPERM};

use crate::trees::*;

fn reason(tree: Tree, event: &str, modes: Modes, errno: i32) -> Refusal {
    Refusal::of(
        errno,
        &tree.event(event).terms.unwrap()[0].codes[0].attr(modes),
        &tree.machine(),
    )
}

#[test]
fn each_failure_gets_its_own_reason() {
    let (all, user, metal) = (Modes::ALL, Modes::ALL.user_only(), || intel(0x8f));
    let debian = || metal().file("proc/sys/kernel/perf_event_paranoid", "3");
    let root = || debian().file("proc/self/status", "CapEff:\t000001ffffffffff\nSeccomp:\t0");
    let docker = || metal().file("proc/self/status", "CapEff:\t00000000a80425fb\nSeccomp:\t2");
    assert_eq!(
        reason(metal(), "cycles", all, EACCES),
        Refusal::Paranoid {
            level: 2,
            needed: 1
        }
    );
    assert_eq!(
        reason(debian(), "task-clock", user, EACCES),
        Refusal::Paranoid {
            level: 3,
            needed: 2
        }
    );
    assert_eq!(
        reason(root(), "cycles", all, EACCES),
        Refusal::SecurityPolicy
    );
    assert_eq!(
        reason(
            root().file("proc/self/uid_map", "0 1000 1"),
            "cycles",
            user,
            EACCES
        ),
        Refusal::Paranoid {
            level: 3,
            needed: 2
        }
    );
    assert_eq!(reason(docker(), "cycles", all, EPERM), Refusal::Seccomp);
    assert_eq!(
        reason(docker(), "cycles", all, EACCES),
        Refusal::Paranoid {
            level: 2,
            needed: 1
        }
    );
    assert_eq!(
        reason(metal(), "cycles", all, ENOSYS),
        Refusal::NoPerfEvents
    );
    assert_eq!(
        reason(metal(), "node-stores", all, ENOENT),
        Refusal::NotOnThisCpu
    );
    assert_eq!(reason(metal(), "cycles", all, EBUSY), Refusal::Busy);
    assert_eq!(
        reason(metal(), "cycles", all, EMFILE),
        Refusal::TooManyFiles
    );
    for errno in [ENOENT, EACCES] {
        assert_eq!(
            reason(epyc_vm(), "cycles", all, errno),
            Refusal::NoHardwareCounters { virtualized: true }
        );
    }
}
