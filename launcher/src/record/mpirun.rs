//! Gets the library and its options to the ranks on other nodes.
//!
//! srun, torchrun and MPICH pass the whole environment on. Open MPI passes only what it is told to.

use std::ffi::OsString;
use std::path::Path;

use super::environment::Variables;

/// Open MPI aborts a job that uses both this list and `-x`.
const LIST_PARAMETER: &str = "mca_base_env_list";
const LIST_VARIABLE: &str = "OMPI_MCA_mca_base_env_list";

/// Returns the arguments to run `executable` with.
pub fn forward(
    executable: &Path,
    arguments: &[OsString],
    variables: &mut Variables,
) -> Vec<OsString> {
    if !is_open_mpi(executable) {
        return arguments.to_vec();
    }
    forward_with(std::env::var_os(LIST_VARIABLE), arguments, variables)
}

fn is_open_mpi(executable: &Path) -> bool {
    let real = executable.canonicalize().unwrap_or_default();
    match real.file_name().and_then(|name| name.to_str()) {
        Some("orterun" | "prterun") => true,
        Some("mpirun" | "mpiexec" | "mpirun.openmpi" | "mpiexec.openmpi") => {
            real.with_file_name("ompi_info").exists()
        }
        _ => false,
    }
}

fn forward_with(
    list_variable: Option<OsString>,
    arguments: &[OsString],
    variables: &mut Variables,
) -> Vec<OsString> {
    let mut arguments = arguments.to_vec();
    let names: Vec<String> = variables.keys().cloned().collect();
    let list_tail = format!(";{}", names.join(";"));
    if let Some(list) = arguments
        .iter()
        .position(|word| word == LIST_PARAMETER)
        .and_then(|at| arguments.get_mut(at + 1))
    {
        list.push(list_tail);
        return arguments;
    }
    if let Some(mut list) = list_variable {
        list.push(list_tail);
        variables.insert(LIST_VARIABLE.into(), list);
        return arguments;
    }
    // Each program of `mpirun A : B` has options of its own.
    let flags: Vec<OsString> = names
        .iter()
        .flat_map(|name| ["-x".into(), name.into()])
        .collect();
    let programs: Vec<_> = arguments
        .split(|word| word == ":")
        .map(|program| [&flags, program].concat())
        .collect();
    programs.join(&OsString::from(":"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forwarded(list: Option<&str>, line: &str) -> (OsString, Option<OsString>) {
        let mut variables = Variables::from([("LD_PRELOAD".into(), "lib".into())]);
        let arguments: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        let arguments = forward_with(list.map(OsString::from), &arguments, &mut variables);
        (
            arguments.join(" ".as_ref() as &std::ffi::OsStr),
            variables.remove(LIST_VARIABLE),
        )
    }

    #[test]
    fn every_program_gets_the_flags() {
        assert_eq!(
            forwarded(None, "-n 1 a : -n 2 b").0,
            "-x LD_PRELOAD -n 1 a : -x LD_PRELOAD -n 2 b"
        );
    }

    #[test]
    fn a_list_in_use_is_extended_instead() {
        assert_eq!(
            forwarded(None, "--mca mca_base_env_list A a").0,
            "--mca mca_base_env_list A;LD_PRELOAD a"
        );
        assert_eq!(
            forwarded(Some("A"), "a"),
            ("a".into(), Some("A;LD_PRELOAD".into()))
        );
    }
}
