use gpuprof_counters::{Refusal, resolve};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::trees::*;

#[test]
fn perfs_spellings_give_perfs_codes() {
    let tree = intel(0x8f);
    for (text, code) in [
        ("cpu-cycles", (0, 0)),
        ("faults", (1, 2)),
        ("L1-dcache-load-misses", (3, 0x10000)),
        ("LLC-stores", (3, 0x102)),
        ("LLC-misses", (3, 0x10002)),
        ("dTLB-misses", (3, 0x10003)),
        ("l1d-miss-write", (3, 0x10100)),
        ("node", (3, 6)),
        ("dummy", (1, 9)),
        ("4:0x3c", (4, 0x3c)),
        ("cycles:Sb", (0, 0)),
        ("INST_RETIRED:ANY_P:u", (4, 0xc0)),
        ("r1a8", (4, 0x1a8)),
        ("cpu/r0x1a8/", (4, 0x1a8)),
        ("cpu/event=0xa8,umask=1,inv,cmask=2/u", (4, 0x0280_01a8)),
        ("cpu/config=0x3c/", (4, 0x3c)),
        ("cpu/instructions/", (0, 1)),
        ("mem-loads", (4, 0x1cd)),
        ("l1d.replacement", (4, 0x151)),
    ] {
        assert_eq!(tree.codes(text), [code], "{text}");
    }
    assert_eq!(
        tree.event("cpu/ldlat=30,mem-loads/").terms.unwrap()[0].codes[0].config,
        [0x1cd, 30, 0, 0]
    );
    assert_eq!(
        amd(25, 1).codes("cpu/event=0x18e,umask=0x1f/"),
        [(4, 0x1_0000_1f8e)]
    );
    assert_eq!(arm(0xd4f).codes("STALL_BACKEND"), [(8, 0x24)]);
    assert_eq!(arm(0xd4f).codes("armv8_pmuv3/event=0x24/"), [(8, 0x24)]);
    assert_eq!(epyc_vm().codes("msr/tsc/"), [(9, 0)]);
    let traced = epyc_vm().file("sys/kernel/tracing/events/sched/sched_switch/id", "316");
    assert_eq!(traced.codes("sched:sched_switch:k"), [(2, 316)]);
    let named = tree.event("cycles/period=5000,name='my cycles'/");
    assert_eq!(
        (named.name.as_str(), named.period),
        ("my cycles", Some(5000))
    );
}

#[test]
fn a_groups_modifiers_reach_its_events() {
    let groups = resolve(
        "task-clock, {cycles, instructions:k}:u ,cpu/event=1/kH",
        &intel(0x55).machine(),
    )
    .unwrap();
    let labels: Vec<Vec<String>> = groups
        .iter()
        .map(|group| {
            group
                .events
                .iter()
                .map(|event| event.modifiers.modes().label(&event.name))
                .collect()
        })
        .collect();
    assert_eq!(
        labels,
        [
            &["task-clock"][..],
            &["cycles:u", "instructions:uk"],
            &["cpu/event=1/kH"]
        ]
    );
}

#[test]
fn a_hybrid_cpu_counts_on_each_kind_of_core() {
    let tree = alder_lake();
    assert_eq!(
        tree.codes("instructions"),
        [(0, 4 << 32 | 1), (0, 10 << 32 | 1)]
    );
    assert_eq!(tree.codes("cpu_atom/cycles/"), [(0, 10 << 32)]);
    assert_eq!(tree.codes("mem-loads"), [(4, 0x1cd), (10, 0x5d0)]);
    assert_eq!(tree.codes("PAPI_TOT_CYC"), [(0, 4 << 32), (0, 10 << 32)]);
    assert_eq!(
        tree.codes("PAPI_BR_MSP"),
        [(0, 4 << 32 | 5), (0, 10 << 32 | 5)]
    );
    assert_eq!(tree.codes("cpu_core/PAPI_L1_DCM/"), [(4, 0x151)]);
    assert!(
        tree.event("PAPI_L1_DCM")
            .terms
            .unwrap_err()
            .cause()
            .contains("cpu_core/PAPI_L1_DCM/")
    );
}

#[test]
fn a_malformed_event_points_at_the_character() {
    let tree = intel(0x8f);
    for (text, column, words) in [
        ("", 0, "expected an event's name"),
        ("cycles,,faults", 7, "expected an event's name"),
        ("cycles:ux", 8, "`x` is not a modifier"),
        ("cycles:user", 8, "`s` is not a modifier"),
        ("cycles:", 7, "expected modifiers"),
        ("{cycles,faults", 14, "closes the group"),
        ("{cycles,{faults}}", 8, "expected an event's name"),
        ("cycles}", 6, "end of the list"),
        ("cyclés", 4, "end of the list"),
        ("cpu/event=0x3c", 14, "closes the terms"),
        ("cpu/event=0x1ff/", 10, "at most 0xff"),
        ("cpu/event=zz/", 10, "expected a number"),
        ("cpu/evnt=1/", 4, "did you mean event?"),
        ("cycles/period=0/", 14, "above 0"),
        (
            "cycles/freq=99/",
            7,
            "`freq` is not supported: `gpuprof record --host-frequency`",
        ),
        ("cycles/umask=1/", 7, "`umask` is not a term of `cycles`"),
        ("cycles:R", 7, "`R` is not supported"),
        ("iTLB-stores", 0, "unknown event"),
        ("mem:here", 4, "expected an address"),
        ("gpu/event=1/", 0, "there are software, cpu, power"),
        ("faults,instrucions", 7, "did you mean instructions"),
        ("PAPI_TOT_INST", 0, "did you mean PAPI_TOT_INS"),
        ("zzzzzzzz", 0, "gpuprof list"),
    ] {
        let error = tree.error(text);
        assert!(
            error.contains(words) && error.ends_with(&format!("\n  {text}\n  {:column$}^", "")),
            "{error}"
        );
    }
    assert!(tree.error(&"cycles,".repeat(5000)).len() < 300);
    assert!(!tree.error("\u{1b}[2J").contains('\u{1b}'));
}

#[test]
fn a_fine_name_with_nothing_to_count_carries_its_reason() {
    let refusal = |tree: Tree, text| tree.event(text).terms.unwrap_err();
    assert_eq!(
        refusal(intel(0x8f), "power/energy-pkg/"),
        Refusal::SystemWide {
            pmu: "power".into()
        }
    );
    assert_eq!(refusal(epyc_vm(), "cs:u"), Refusal::KernelModeOnly);
    assert_eq!(
        refusal(epyc_vm(), "cpu/event=0xc0/"),
        Refusal::NoHardwareCounters { virtualized: true }
    );
    assert_eq!(
        refusal(epyc_vm(), "sched:sched_switch"),
        Refusal::NoTracepoints {
            mounted: false,
            needs_access: true,
            needs_kernel_mode: true
        }
    );
    assert!(
        refusal(epyc_vm(), "L1I_CACHE_ACCESS")
            .cause()
            .contains("AMD Zen 3: gpuprof knows the code of L1I_CACHE only on other CPUs")
    );
}

#[test]
fn any_text_resolves_or_points_inside_itself() {
    let tree = alder_lake();
    let machine = tree.machine();
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(text in r"(cycles|cpu_core|event|r1|mem|LLC-|\.\.|[{}/:,='upé* ]|0x|9){0,10}")| {
        if let Err(error) = resolve(&text, &machine) {
            prop_assert!(text.is_char_boundary(error.at) && error.to_string().ends_with('^'));
        }
    });
}
