use std::path::Path;

use super::identity::Job;
use super::origin::Origin;

fn job_from(variables: &str, named: Option<&str>, origin: Option<&str>) -> Job {
    let lookup = |name: &str| {
        (variables.split_whitespace())
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=').map(String::from))
    };
    let inherited = origin.and_then(Origin::parse);
    let origin = inherited.unwrap_or_else(|| Origin::begin(&lookup, "app".as_ref()));
    Job::identify(&lookup, named, &origin)
}

fn job(variables: &str, named: Option<&str>) -> Job {
    job_from(variables, named, Some("origin:app-7:/home"))
}

const IN_STEP: &str = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=9 SLURM_STEP_ID=0";

/// `$R` is the rank, and `$J` differs from job to job. Each job has 8 ranks, if it says.
const WITH_IDS: &[(&str, bool)] = &[
    ("RANK=$R WORLD_SIZE=8 TORCHELASTIC_RUN_ID=$J", true),
    (
        "RANK=$R WORLD_SIZE=8 TORCHELASTIC_RUN_ID=a TORCHELASTIC_RESTART_COUNT=$J",
        true,
    ),
    (
        "RANK=$R WORLD_SIZE=8 LOCAL_WORLD_SIZE=8 TORCHELASTIC_RUN_ID=none TORCHELASTIC_ERROR_FILE=/t/$J/attempt_0/$R/error.json",
        true,
    ),
    (
        "RANK=$R WORLD_SIZE=8 LOCAL_WORLD_SIZE=1 TORCHELASTIC_RUN_ID=none TORCHELASTIC_ERROR_FILE=/t/$R/attempt_0/0/error.json MASTER_ADDR=a MASTER_PORT=$J",
        true,
    ),
    (
        "RANK=$R WORLD_SIZE=8 TORCHELASTIC_RUN_ID=none SLURM_PROCID=0 SLURM_JOB_ID=9 SLURM_STEP_ID=$J",
        true,
    ),
    ("RANK=$R WORLD_SIZE=8 LOCAL_SIZE=4 MASTER_ADDR=$J", true),
    (
        "HOROVOD_RANK=$R HOROVOD_SIZE=8 HOROVOD_GLOO_RENDEZVOUS_PORT=$J",
        true,
    ),
    (
        "OMPI_COMM_WORLD_RANK=$R OMPI_COMM_WORLD_SIZE=8 PMIX_NAMESPACE=$J SLURM_PROCID=0 SLURM_JOB_ID=9 SLURM_STEP_ID=$R",
        true,
    ),
    (
        "MV2_COMM_WORLD_RANK=$R MV2_COMM_WORLD_SIZE=8 MPIRUN_ID=$J",
        true,
    ),
    ("MPIRUN_RANK=$R MPIRUN_NPROCS=8 MPIRUN_ID=$J", true),
    ("PMI_RANK=$R PMI_SIZE=8 I_MPI_HYDRA_UUID=$J", true),
    ("PMI_RANK=$R PMI_SIZE=8 PMI_JOBID=$J", true),
    (
        "FLUX_TASK_RANK=$R FLUX_JOB_SIZE=8 FLUX_JOB_ID=f$J FLUX_URI=local://$R SLURM_PROCID=0 SLURM_JOB_ID=9 SLURM_STEP_ID=0",
        true,
    ),
    (
        "PMI_RANK=$R PMI_SIZE=8 FLUX_TASK_RANK=$R FLUX_JOB_ID=f$J",
        true,
    ),
    ("PALS_RANKID=$R PALS_APID=$J PBS_JOBID=1", false),
    ("PALS_RANKID=$R PALS_APID=$J PMI_RANK=$R PMI_SIZE=8", true),
    ("PALS_RANKID=$R PALS_APID=$J PALS_NRANKS=8", true),
    ("ALPS_APP_PE=$R ALPS_APP_ID=$J", false),
    (
        "JSM_NAMESPACE_RANK=$R JSM_NAMESPACE_SIZE=8 PMIX_NAMESPACE=1 LSB_JOBID=$J",
        true,
    ),
    ("PMIX_RANK=$R PMIX_NAMESPACE=$J", false),
    (
        "SLURM_PROCID=$R SLURM_NTASKS=8 SLURM_JOB_ID=9 SLURM_STEP_ID=$J",
        true,
    ),
    ("PBS_VNODENUM=$R PBS_TASKNUM=2$R PBS_JOBID=$J", false),
];

fn filled(variables: &str, rank: u32, job: u32) -> String {
    (variables.replace("$R", &rank.to_string())).replace("$J", &job.to_string())
}

#[test]
fn each_launcher_gives_the_rank_the_size_and_one_id_for_a_job() {
    for &(variables, has_size) in WITH_IDS {
        // Each rank comes from a tree of its own, as on hosts that were preloaded one by one.
        let of = |rank, job| {
            let origin = format!("origin{rank}:app:/home");
            job_from(&filled(variables, rank, job), None, Some(&origin))
        };
        let (first, fellow, stranger) = (of(0, 1), of(5, 1), of(0, 2));
        let size = has_size.then_some(8);
        assert_eq!(
            (fellow.rank, fellow.world_size),
            (Some(5), size),
            "{variables}"
        );
        assert_eq!(
            (&first.id, &first.label),
            (&fellow.id, &fellow.label),
            "{variables}"
        );
        assert_ne!(first.id, stranger.id, "{variables}");
    }
}

#[test]
fn ranks_with_no_id_agree_by_what_they_have_in_common() {
    for variables in [
        "PMI_RANK=$R PMI_SIZE=$J0",
        "PMI_RANK=$R PMI_SIZE=8 PBS_JOBID=$J",
        "PMI_RANK=$R PMI_SIZE=8 GPUPROF_RANKS=$J",
        "RANK=$R WORLD_SIZE=8 MASTER_ADDR=a MASTER_PORT=$J",
    ] {
        let id = |rank, job| job_from(&filled(variables, rank, job), None, None).id;
        assert_eq!(id(0, 1), id(5, 1), "{variables}");
        assert_ne!(id(0, 1), id(0, 2), "{variables}");
    }
}

#[test]
fn ranks_come_from_the_innermost_launcher() {
    let under_mpirun = "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8";
    for (inner, outer, rank, size) in [
        (under_mpirun, IN_STEP, 3, 8),
        ("PMI_RANK=2 PMI_SIZE=4", IN_STEP, 2, 4),
        ("RANK=7 WORLD_SIZE=16", IN_STEP, 7, 16),
        ("FLUX_TASK_RANK=5 FLUX_JOB_SIZE=6", IN_STEP, 5, 6),
        (
            "RANK=1 WORLD_SIZE=2 TORCHELASTIC_RUN_ID=none",
            under_mpirun,
            1,
            2,
        ),
        ("RANK=25 WORLD_SIZE=64 LOCAL_RANK=1", under_mpirun, 25, 64),
        (under_mpirun, "RANK=0 WORLD_SIZE=2 LOCAL_RANK=0", 3, 8),
        (under_mpirun, "RANK=0 WORLD_SIZE=64", 3, 8),
        (under_mpirun, "LSF_PM_TASKID=1", 3, 8),
    ] {
        let job = job(&format!("{inner} {outer}"), None);
        assert_eq!(
            (job.rank, job.world_size),
            (Some(rank), Some(size)),
            "{inner}"
        );
    }
    assert_eq!(job("LSF_PM_TASKID=3", None).rank, Some(2));
}

#[test]
fn scripts_and_shells_are_no_ranks() {
    for variables in [
        "SLURM_PROCID=0 SLURM_NTASKS=9",
        "SLURM_PROCID=0 SLURM_STEP_ID=4294967290",
        "SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_PTY_PORT=4",
        "SLURM_PROCID=0 SLURM_STEP_ID=0 FLUX_URI=local://a",
        "PBS_VNODENUM=0 PBS_TASKNUM=1 PBS_JOBID=4",
        "LSF_PM_TASKID=0",
        "RANK=1",
        "PMI_RANK=first",
    ] {
        let job = job(variables, None);
        assert_eq!((job.rank, &*job.id), (None, "origin"), "{variables}");
    }
}

#[test]
fn a_run_a_name_or_a_common_ancestor_makes_a_job() {
    // Lightning's first rank starts the others, and may have started CUDA before it has a rank.
    let child = "RANK=1 WORLD_SIZE=2 MASTER_ADDR=localhost MASTER_PORT=5";
    assert_eq!(job(child, None).id, "origin");
    assert_eq!(job("RANK=1 TORCHELASTIC_RUN_ID=none", None).id, "origin");
    let named = job("PMI_RANK=1", Some("a b"));
    assert_eq!(named.default_folder(), Path::new("gpuprof-a_b"));
    let below_gpuprof = job("GPUPROF_RUN=run PMIX_RANK=1 PMIX_NAMESPACE=7", None);
    assert_eq!(below_gpuprof.id, "run");
}
