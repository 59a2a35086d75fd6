//! Which host time is time in MPI.

use gpuprof_record::ThreadState;
use gpuprof_report::synthetic::Recording;

use crate::{MS, whole};

#[test]
fn a_call_is_known_by_its_name_or_its_library_and_a_program_s_own_function_is_none() {
    let stacks: [(&[&str], bool); 10] = [
        (&["main", "libmpi.so.40!PMPI_Waitall"], true),
        (&["main", "MPI_Allreduce"], true),
        (&["MAIN__", "libmpifort.so.12!mpi_barrier_"], true),
        (&["main", "libmpi.so.12!MPIR_Wait_state"], true),
        (&["libopen-pal.so.80!opal_progress"], true),
        (
            &["libmpi.so.12!PMPI_Send", "libmpi.so.12!MPIDI_init_conn"],
            true,
        ),
        (&["main", "mpi_driver"], false),
        (&["main", "libmpi.so.40!PMPI_Wtime"], false),
        (
            &["libmpi.so.40!PMPI_Init", "libopen-pal.so.80!opal_progress"],
            false,
        ),
        (
            &["libmpi.so.12!MPII_Finalize", "libmpi.so.12!MPIR_Barrier"],
            false,
        ),
    ];
    for (stack, is_mpi) in stacks {
        let mut run = Recording::rank(0, 2);
        let (site, solve) = (run.launch_site(&["main"]), run.kernel("solve"));
        run.launch(site, solve, 0, MS)
            .host_samples(ThreadState::Blocked, stack, MS..5 * MS, MS);
        let report = whole(&run.end(5 * MS).load());
        let expected_ns = if is_mpi { 4 * MS } else { 0 };
        assert_eq!(report.ranks[0].mpi_ns, Some(expected_ns), "{stack:?}");
    }
}
