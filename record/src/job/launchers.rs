//! What each launcher leaves in the environment of its ranks.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    None,
    /// Its default id is the word "none".
    Torchrun,
    /// Anybody may set these names, to any end.
    Convention,
    /// A batch script and an interactive shell have a task's variables too.
    Slurm,
    /// So has the script that calls `pbsdsh`, which is task 1.
    Pbs,
    CountsFromOne,
}

pub struct Launcher {
    /// Of these and of `size`, the first that is set counts.
    pub rank: &'static [&'static str],
    pub size: &'static [&'static str],
    /// Shows the rank to be real, where its own name does not.
    pub proof: Option<&'static str>,
    /// Ways to name the job, best first. Each needs its first variable, and takes in the others.
    pub ids: &'static [&'static [&'static str]],
    pub quirk: Quirk,
}

const PLAIN: Launcher = Launcher {
    rank: &[],
    size: &[],
    proof: None,
    ids: &[],
    quirk: Quirk::None,
};

/// Launchers nest, as torchrun or mpirun does under Slurm, so those that run innermost come first.
pub const LAUNCHERS: &[Launcher] = &[
    Launcher {
        rank: &["RANK"],
        size: &["WORLD_SIZE"],
        proof: Some("TORCHELASTIC_RUN_ID"),
        ids: &[&["TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"]],
        quirk: Quirk::Torchrun,
    },
    // horovodrun, with Gloo.
    Launcher {
        rank: &["HOROVOD_RANK"],
        size: &["HOROVOD_SIZE"],
        ids: &[&[
            "HOROVOD_GLOO_RENDEZVOUS_PORT",
            "HOROVOD_GLOO_RENDEZVOUS_ADDR",
        ]],
        ..PLAIN
    },
    // Open MPI and Spectrum MPI. Their own ids come before Slurm's: the ranks inherit the step of
    // mpirun's daemons, which its own node does not have.
    Launcher {
        rank: &["OMPI_COMM_WORLD_RANK"],
        size: &["OMPI_COMM_WORLD_SIZE"],
        ids: &[
            &["OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE"],
            &["PMIX_NAMESPACE", "SLURM_JOB_ID", "LSB_JOBID"],
            &["OMPI_MCA_ess_base_jobid"],
        ],
        ..PLAIN
    },
    // MVAPICH's mpirun_rsh.
    Launcher {
        rank: &["MV2_COMM_WORLD_RANK", "MVP_COMM_WORLD_RANK", "MPIRUN_RANK"],
        size: &[
            "MV2_COMM_WORLD_SIZE",
            "MVP_COMM_WORLD_SIZE",
            "MPIRUN_NPROCS",
        ],
        ids: &[&["MPIRUN_ID"], &["I_MPI_HYDRA_UUID"]],
        ..PLAIN
    },
    // Hydra, which MPICH, Intel MPI and MVAPICH share, and whatever else speaks PMI.
    Launcher {
        rank: &["PMI_RANK", "PMI_ID"],
        size: &["PMI_SIZE"],
        ids: &[&["I_MPI_HYDRA_UUID"], &["PMI_JOBID"], &["PMI_KVSNAME"]],
        ..PLAIN
    },
    // Flux. Its ids are unique within one instance, and each batch job has an instance of its own.
    Launcher {
        rank: &["FLUX_TASK_RANK"],
        size: &["FLUX_JOB_SIZE"],
        ids: &[&["FLUX_JOB_ID", "FLUX_JOB_ID_PATH"]],
        ..PLAIN
    },
    // HPE Cray PALS. It sets no size with PMIx, where job scripts export one of the other two.
    Launcher {
        rank: &["PALS_RANKID"],
        size: &["PMI_SIZE", "PALS_NRANKS", "PALS_WORLD_SIZE"],
        ids: &[&["PALS_APID"]],
        ..PLAIN
    },
    // Cray's aprun.
    Launcher {
        rank: &["ALPS_APP_PE"],
        size: &["PMI_SIZE"],
        ids: &[&["ALPS_APP_ID"]],
        ..PLAIN
    },
    // LSF's jsrun.
    Launcher {
        rank: &["JSM_NAMESPACE_RANK"],
        size: &["JSM_NAMESPACE_SIZE"],
        ids: &[&["PMIX_NAMESPACE", "LSB_JOBID"]],
        ..PLAIN
    },
    // Whatever speaks PMIx, such as `srun --mpi=pmix`.
    Launcher {
        rank: &["PMIX_RANK"],
        size: &["SLURM_STEP_NUM_TASKS"],
        ids: &[&["PMIX_NAMESPACE", "SLURM_JOB_ID"]],
        ..PLAIN
    },
    // PyTorch's convention: DeepSpeed, Accelerate, Lightning, Kubeflow, scripts of the user's own.
    Launcher {
        rank: &["RANK"],
        size: &["WORLD_SIZE"],
        proof: Some("WORLD_SIZE"),
        quirk: Quirk::Convention,
        ..PLAIN
    },
    Launcher {
        rank: &["SLURM_PROCID"],
        size: &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"],
        proof: Some("SLURM_STEP_ID"),
        ids: &[&["SLURM_JOB_ID", "SLURM_STEP_ID"]],
        quirk: Quirk::Slurm,
    },
    // LSF's blaunch, which does not say how many tasks it starts.
    Launcher {
        rank: &["LSF_PM_TASKID"],
        ids: &[&["LSB_JOBID", "LSB_JOBINDEX"]],
        quirk: Quirk::CountsFromOne,
        ..PLAIN
    },
    // pbsdsh, which does not either.
    Launcher {
        rank: &["PBS_VNODENUM"],
        proof: Some("PBS_TASKNUM"),
        ids: &[&["PBS_JOBID"]],
        quirk: Quirk::Pbs,
        ..PLAIN
    },
];

/// Equal in all ranks of a job, and so what tells jobs apart where the launcher gives no id.
pub const CIRCUMSTANCES: &[&str] = &[
    "MASTER_ADDR",
    "MASTER_PORT",
    "SLURM_JOB_ID",
    "PBS_JOBID",
    "LSB_JOBID",
    "GPUPROF_RANKS",
];
