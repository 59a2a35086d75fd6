//! Jobs of many ranks: real Open MPI, MPICH and torchrun, and other launchers imitated by their variables.

use std::process::Command;

use crate::harness::{GPUPROF, Ran, Report, Run, Sandbox, in_tests};
use crate::nvtx::tools;
use crate::pytorch::in_torch;

const MPIRUN: [&str; 5] = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "-n",
    "4",
];

fn profiles(sandbox: &Sandbox) -> usize {
    let entries = std::fs::read_dir(sandbox.path("")).unwrap();
    entries
        .filter(|entry| gpuprof_record::folder::is_profile(&entry.as_ref().unwrap().path()))
        .count()
}

fn ranks(report: &Report) -> Vec<Option<u64>> {
    let mut ranks: Vec<_> = report
        .rows("processes")
        .iter()
        .map(|process| process["rank"].as_u64())
        .collect();
    ranks.sort();
    ranks
}

fn check_job(mpicc: &str, start: impl Fn(&Sandbox) -> Command) -> Ran {
    let sandbox = Sandbox::new();
    let mut compiler = sandbox.standin(mpicc);
    // MPICH's wrapper would ask for conda's compiler.
    compiler.env("MPICH_CC", "cc");
    compiler
        .args(["-O2", "-g", "-o", "ranks"])
        .arg(in_tests("programs/ranks.c"))
        .arg("-lcuda")
        .succeeds();
    let ran = start(&sandbox).arg("./ranks").succeeds();
    assert_eq!(profiles(&sandbox), 1);
    let report = sandbox.report(&[]);
    assert_eq!(ranks(&report), [0, 1, 2, 3].map(Some));
    let per_rank = report.kernel("work")["ranks"].as_array().unwrap();
    let per_rank: Vec<_> = per_rank
        .iter()
        .map(|rank| {
            (
                rank["launches"].as_u64().unwrap(),
                rank["gpu_time_ns"].as_u64().unwrap() / 1_000_000,
            )
        })
        .collect();
    assert_eq!(per_rank, [(50, 100), (50, 100), (50, 200), (50, 100)]);
    assert_eq!(
        report
            .rows("processes")
            .iter()
            .filter(|process| process["pc_sampler"] == true)
            .count(),
        1
    );
    assert!(report.0["slowest_rank"] == 2 && report.samples("work") > 0);
    assert_eq!(
        sandbox.report(&["--rank", "2"]).kernel("work")["gpu_time_ns"],
        200_000_000
    );
    ran
}

#[test]
#[ignore = "needs Open MPI: run tests/run-heavy"]
fn preloaded_mpirun() {
    let ran = check_job("mpicc", |sandbox| {
        let mut command = sandbox.preloaded(MPIRUN[0]);
        command.args(&MPIRUN[1..]);
        command
    });
    assert_eq!(ran.stderr.matches("gpuprof:").count(), 1, "{}", ran.stderr);
}

#[test]
#[ignore = "needs Open MPI: run tests/run-heavy"]
fn gpuprof_around_or_inside_mpirun() {
    for words in [
        [&[GPUPROF][..], &MPIRUN].concat(),
        [&MPIRUN[..], &[GPUPROF]].concat(),
        [&MPIRUN[..], &[GPUPROF, "-o", "named"]].concat(),
    ] {
        let ran = check_job("mpicc", |sandbox| {
            let mut command = sandbox.standin(words[0]);
            command.args(&words[1..]);
            command
        });
        assert_eq!(ran.stderr.matches("Captured:").count(), 1, "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs MPICH: run tests/run-heavy"]
fn gpuprof_around_or_inside_mpich() {
    let [mpicc, mpiexec] = ["mpicc", "mpiexec"].map(|name| format!("{}/mpich/bin/{name}", tools()));
    let mpiexec = [&*mpiexec, "-n", "4"];
    // The shell gives each rank a parent of its own.
    let wrapped = ["sh", "-c", r#""$0" -o named "$1"; exit $?"#, GPUPROF];
    for words in [
        [&[GPUPROF][..], &mpiexec].concat(),
        [&mpiexec[..], &wrapped].concat(),
    ] {
        let ran = check_job(&mpicc, |sandbox| {
            let mut command = sandbox.standin(words[0]);
            // UCX would look for a real GPU's driver.
            command
                .args(&words[1..])
                .env("UCX_TLS", "self,posix")
                .env("UCX_MODULES", "^cuda");
            command
        });
        assert_eq!(ran.stderr.matches("Captured:").count(), 1, "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs MPICH: run tests/run-heavy"]
fn two_mpich_jobs_are_told_apart_though_they_have_no_id() {
    let sandbox = with_program();
    let mpiexec = format!("{}/mpich/bin/mpiexec", tools());
    // The second mpiexec runs while the first does, so they listen on different ports.
    let script = r#"
        if [ "$PMI_RANK" = 0 ]; then LD_PRELOAD=$1 ./launches 1 100; exit; fi
        "$0" -n 2 sh -c '[ "$PMI_RANK" = 0 ] || LD_PRELOAD=$0 ./launches 1 100' "$1"
    "#;
    let words = ["-n", "2", "sh", "-c", script, &mpiexec, &sandbox.library()];
    sandbox.standin(&mpiexec).args(words).succeeds();
    assert_eq!(profiles(&sandbox), 2);
}

#[test]
#[ignore = "needs PyTorch: run tests/run-heavy"]
fn gpuprof_around_or_inside_torchrun() {
    let torchrun = in_torch("torchrun");
    let torchrun = [
        &*torchrun,
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=localhost:0",
        "--local-addr=localhost",
        "--nproc-per-node=3",
        "--no-python",
    ];
    // As the one task of an srun, whose rank is not the one that --ranks means.
    let in_step = "env SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 SLURM_JOB_ID=7 SLURM_STEP_ID=0";
    let in_step: Vec<_> = in_step.split(' ').collect();
    for (words, expected) in [
        (
            [
                &in_step,
                &[GPUPROF, "--no-host", "--ranks", "1-2"][..],
                &torchrun,
            ]
            .concat(),
            &[Some(1), Some(2)][..],
        ),
        (
            [&torchrun[..], &[GPUPROF]].concat(),
            &[Some(0), Some(1), Some(2)],
        ),
    ] {
        let sandbox = with_program();
        let ran = (sandbox
            .standin(words[0])
            .args(&words[1..])
            .args(["./launches", "1", "100"]))
        .succeeds();
        assert_eq!(ran.stderr.matches("Captured:").count(), 1, "{}", ran.stderr);
        let report = sandbox.report(&[]);
        // torchrun itself may be listed, with no rank.
        let ranks: Vec<_> = ranks(&report).into_iter().filter(Option::is_some).collect();
        assert_eq!((profiles(&sandbox), &*ranks), (1, expected));
        assert!(
            report.launches("work") == expected.len() as u64 && !report.has_note("missing_ranks")
        );
    }
}

#[test]
fn ranks_with_no_id_and_no_common_parent_share_a_named_folder_once() {
    let sandbox = with_program();
    let script = r#"for rank in 0 1 2; do PMI_SIZE=3 PMI_RANK=$rank sh -c '"$0" -o named ./launches 1 100; exit $?' "$0" & done; wait"#;
    let run = || {
        sandbox
            .standin("sh")
            .args(["-c", script, GPUPROF])
            .succeeds()
            .stderr
    };
    assert_eq!(run().matches("Captured:").count(), 1);
    assert_eq!(run().matches("already holds another run").count(), 3);
    assert_eq!(sandbox.report(&["named"]).launches("work"), 3);
}

/// Runs `launches` once for each rank, with `$rank` in `variables`, and the library preloaded only there.
fn imitate(sandbox: &Sandbox, rank_list: &str, variables: &str, wrapper: &str) -> Ran {
    let script = format!(
        r#"for rank in {rank_list}; do env {variables} {wrapper} env LD_PRELOAD="$0" ./launches $((rank + 1)) 100 & done; wait"#
    );
    sandbox
        .standin("sh")
        .args(["-c", &script, &sandbox.library()])
        .succeeds()
}

fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("launches.c", &[]);
    sandbox
}

#[test]
fn ranks_of_each_launcher_find_one_folder_and_a_rerun_another() {
    for variables in [
        "SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=3 SLURM_JOB_ID=7 SLURM_STEP_ID=0",
        "PMI_RANK=$rank PMI_SIZE=3",
        "PALS_RANKID=$rank PALS_APID=a",
        "FLUX_TASK_RANK=$rank FLUX_JOB_SIZE=3 FLUX_JOB_ID=f1",
        "PMIX_RANK=$rank PMIX_NAMESPACE=job GPUPROF_OUTPUT=named",
        "RANK=$rank WORLD_SIZE=3 TORCHELASTIC_RUN_ID=none",
        "RANK=$rank WORLD_SIZE=3 GPUPROF_JOB=mine",
    ] {
        let sandbox = with_program();
        for run in 1..=2 {
            assert_eq!(
                imitate(&sandbox, "0 1 2", variables, "")
                    .stderr
                    .lines()
                    .count(),
                1,
                "{variables}"
            );
            let report = sandbox.report(&[]);
            assert_eq!(
                (profiles(&sandbox), report.launches("work"), ranks(&report)),
                (run, 6, [0, 1, 2].map(Some).to_vec()),
                "{variables}"
            );
        }
    }
}

#[test]
#[ignore = "needs user namespaces: run tests/run-heavy"]
fn equal_pids_do_not_collide() {
    let sandbox = with_program();
    imitate(
        &sandbox,
        "0 1",
        "PMIX_RANK=$rank PMIX_NAMESPACE=job",
        "unshare --map-current-user --pid --fork",
    );
    let report = sandbox.report(&[]);
    assert!(
        report
            .rows("processes")
            .iter()
            .all(|process| process["pid"] == 1)
    );
    assert_eq!(
        (report.launches("work"), ranks(&report)),
        (3, vec![Some(0), Some(1)])
    );
}

#[test]
fn missing_ranks_are_noted_and_unselected_ones_are_not_missed() {
    let sandbox = with_program();
    imitate(&sandbox, "0 1", "PMI_RANK=$rank PMI_SIZE=4", "");
    let note = sandbox.report(&[]).note("missing_ranks").to_owned();
    assert!(
        note.contains("2 of 4 ranks") && note.contains("-x LD_PRELOAD"),
        "{note}"
    );

    imitate(
        &sandbox,
        "0 1 2 3",
        "PMI_RANK=$rank PMI_SIZE=4 GPUPROF_RANKS=0,2-3",
        "",
    );
    let report = sandbox.report(&[]);
    assert!(ranks(&report) == [0, 2, 3].map(Some) && !report.has_note("missing_ranks"));
}

#[test]
fn folders_from_hosts_without_a_shared_disk_merge() {
    let sandbox = with_program();
    imitate(
        &sandbox,
        "0 1",
        "PMI_RANK=$rank PMI_SIZE=2 GPUPROF_JOB=split GPUPROF_OUTPUT=host$rank",
        "",
    );
    let report = sandbox.report(&["host0", "host1"]);
    assert!(report.launches("work") == 3 && !report.has_note("missing_ranks"));
}

#[test]
fn a_launcher_that_only_calls_cuinit_leaves_no_profile() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .preloaded("python3")
        .args([
            "-c",
            "import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))",
        ])
        .succeeds();
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.as_str(), profiles(&sandbox)),
        ("0\n", "", 0)
    );
}
