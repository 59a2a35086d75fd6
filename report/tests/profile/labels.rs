//! Rows that differ read differently, and what one rank alone does is not lost.

use gpuprof_record::ThreadState;
use gpuprof_report::model::{Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};
use gpuprof_report::types::Needs;

use crate::{MS, Options, report, text, whole};

/// One launch of `k` from each stack, the first the longest.
fn launched_from(stacks: &[&[&str]]) -> Profile {
    let mut run = Recording::new(1);
    let kernel = run.kernel("k");
    for (index, stack) in (0..).zip(stacks) {
        let site = run.launch_site(stack);
        run.launch(site, kernel, index * 20 * MS, (20 - index) * MS);
    }
    run.end(400 * MS).load()
}

#[test]
fn callers_through_one_helper_name_where_they_part() {
    let profile = launched_from(&[
        &["main@a.c:1", "encode@a.c:5", "wrap@a.c:7", "helper@a.c:9"],
        &["main@a.c:2", "decode@a.c:6", "wrap@a.c:7", "helper@a.c:9"],
        &["step@t.py:3", "libtorch_cpu.so!add"],
        &["step@t.py:3", "libtorch_cpu.so!sub"],
        &["main@a.c:3"],
        &[],
    ]);
    let report = whole(&profile);
    assert_eq!(
        Vec::from_iter(report.kernels[0].callers.iter().map(|caller| &caller.label)),
        [
            "helper (a.c:9) ← encode (a.c:5)",
            "helper (a.c:9) ← decode (a.c:6)",
            "step (t.py:3) → add",
            "step (t.py:3) → sub",
            "main (a.c:3)",
            "no stack was taken",
        ]
    );
    let detail = text(
        &profile,
        &Options {
            kernel: Some("k".into()),
            all: false,
        },
    );
    assert!(
        detail.contains("step (t.py:3) → sub") && !detail.contains("└ helper"),
        "{detail}"
    );
}

#[test]
fn call_sites_of_one_name_get_their_folder_signature_or_image() {
    let report = whole(&launched_from(&[
        &["run@/src/a/util.c:4"],
        &["run@/src/b/util.c:4"],
        &["void go<float>()@/src/go.h:2"],
        &["void go<int>()@/src/go.h:2"],
        &["libone.so!start"],
        &["libtwo.so!start"],
    ]));
    assert_eq!(
        Vec::from_iter(report.call_sites.iter().map(|site| &site.label)),
        [
            "run (a/util.c:4)",
            "run (b/util.c:4)",
            "void go<float>() (go.h:2)",
            "void go<int>() (go.h:2)",
            "start in libone.so",
            "start in libtwo.so",
        ]
    );
}

#[test]
fn overloaded_host_functions_keep_their_parameters() {
    let mut run = Recording::new(1);
    for (function, span) in [
        ("pack(int)", 0..3),
        ("pack(float)", 3..5),
        ("read(int)", 5..6),
    ] {
        run.host_samples(
            ThreadState::Running,
            &[function],
            span.start * MS..span.end * MS,
            MS,
        );
    }
    let report = whole(&run.end(6 * MS).load());
    assert_eq!(
        Vec::from_iter(report.host.iter().map(|row| (&*row.label, row.share))),
        [
            ("pack(int)", 0.5),
            ("pack(float)", 1.0 / 3.0),
            ("read", 1.0 / 6.0)
        ]
    );
}

#[test]
fn ranks_are_compared_by_the_time_at_stake_and_each_gpu_has_one_name() {
    let rank = |rank: u32| {
        let mut run = Recording::rank(rank, 4);
        run.process.host = format!("node{rank}");
        run.process.boot_id = format!("boot{rank}");
        let site = run.launch_site(&[]);
        let mut kernels = vec![
            ("big", 100 * MS),
            ("tiny", if rank == 0 { 40_000 } else { 20_000 }),
        ];
        kernels.extend((rank == 3).then_some(("extra", 60 * MS)));
        for (index, (name, ns)) in (0..).zip(kernels) {
            let kernel = run.kernel(name);
            run.launch(site, kernel, index * 100 * MS, ns);
        }
        run.end(300 * MS).clone()
    };
    let profile = load_all(&[0, 1, 2, 3].map(rank), Selection::default()).unwrap();
    let report = whole(&profile);
    let kernels = &report.rank_comparison.as_ref().unwrap().kernels;
    assert_eq!(
        Vec::from_iter(kernels.iter().map(|kernel| (
            &*kernel.name,
            kernel.spread.max_rank,
            kernel.excess_ns
        ))),
        [("extra", 3, 60 * MS), ("tiny", 0, 20_000), ("big", 0, 0)]
    );
    assert!(text(&profile, &Options::default()).contains("rank 3 alone"));
    assert_eq!(
        (&*report.gpus[2].label, &*report.gpus[2].about),
        ("GPU 2", "Synthetic GPU, node2, rank 2")
    );
}

#[test]
fn the_summary_makes_no_table_of_stacks() {
    let profile = launched_from(&[&["main@a.c:1"], &["main@a.c:2"]]);
    let made = |needs| {
        let report = report(&profile, &Options::default(), needs);
        (
            report.stacks.stacks.len(),
            report.kernels[0].callers.len(),
            report.call_sites.len(),
        )
    };
    assert_eq!(
        [Needs::default(), Needs::DETAILS].map(made),
        [(0, 0, 2), (2, 2, 2)]
    );
}
