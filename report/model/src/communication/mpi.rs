//! Which host stacks are inside MPI.

use crate::host::{Frame, Stack};

/// C and Fortran bindings. Starting and ending MPI is not communication.
fn is_mpi_call(function: &str) -> bool {
    let call = ["MPI_", "PMPI_", "mpi_", "pmpi_"]
        .iter()
        .find_map(|prefix| function.strip_prefix(prefix));
    call.is_some_and(|call| {
        !["Init", "init", "Finalize", "finalize"]
            .iter()
            .any(|own| call.starts_with(own))
    })
}

/// For each stack, whether it is inside an MPI call.
pub fn in_mpi(frames: &[Frame], stacks: &[Stack]) -> Vec<bool> {
    let calls: Vec<bool> = frames.iter().map(|it| is_mpi_call(&it.function)).collect();
    let inside = |stack: &Stack| stack.frames.iter().any(|frame| calls[frame.index()]);
    stacks.iter().map(inside).collect()
}
