//! Which host stacks are inside MPI.

use crate::host::{Frame, FrameKind, Stack};

/// The files of Open MPI, and of MPICH and its kin, with their Fortran bindings.
const LIBRARIES: [&str; 6] = [
    "libmpi.",
    "libmpi_",
    "libmpich",
    "libmpifort",
    "libopen-pal",
    "mca_",
];

/// What one frame says about its stack. The greatest decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    /// A tail call or a stack that was cut short may leave only the library's inner functions.
    InLibrary,
    SettingUpInLibrary,
    Call,
    /// Starting MPI, ending it and reading its clock wait for no step of another rank.
    OtherCall,
}

fn evidence(frame: &Frame) -> Evidence {
    let is_library = (LIBRARIES.iter()).any(|it| frame.image_name().starts_with(it));
    // The standard reserves the capitals. A program may well have its own `mpi_main`.
    let prefixes: &[&str] = match frame.kind {
        FrameKind::Python => &[],
        _ if is_library => &["MPI_", "PMPI_", "mpi_", "pmpi_"],
        _ => &["MPI_", "PMPI_", "pmpi_"],
    };
    let call = (prefixes.iter()).find_map(|prefix| frame.function.strip_prefix(prefix));
    let Some(name) = call.or(is_library.then_some(&frame.function)) else {
        return Evidence::None;
    };
    let (name, others) = (name.to_ascii_lowercase(), ["init", "finalize", "wtime"]);
    match call {
        Some(_) if others.iter().any(|it| name.starts_with(it)) => Evidence::OtherCall,
        Some(_) => Evidence::Call,
        None if others.iter().any(|it| name.contains(it)) => Evidence::SettingUpInLibrary,
        None => Evidence::InLibrary,
    }
}

/// For each stack, whether it is inside an MPI call.
pub fn in_mpi(frames: &[Frame], stacks: &[Stack]) -> Vec<bool> {
    let of_frames: Vec<Evidence> = frames.iter().map(evidence).collect();
    let inside = |stack: &Stack| {
        let most = stack.frames.iter().map(|it| of_frames[it.index()]).max();
        matches!(most, Some(Evidence::InLibrary | Evidence::Call))
    };
    stacks.iter().map(inside).collect()
}
