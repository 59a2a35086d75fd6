//! Gets the library and its options to the ranks on other nodes.
//!
//! Most launchers pass the whole environment on. Open MPI and MVAPICH's mpirun_rsh pass only what
//! they are told to, and jsrun makes an `LD_PRELOAD` of its own.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::environment::Variables;

/// Open MPI aborts a job that uses both this list and `-x`.
const LIST_PARAMETER: &str = "mca_base_env_list";
const LIST_VARIABLE: &str = "OMPI_MCA_mca_base_env_list";
const JSRUN_PRELOAD: &str = "OMPI_LD_PRELOAD_POSTPEND";

/// Returns the arguments to run `executable` with.
pub fn forward(
    executable: &Path,
    arguments: &[OsString],
    variables: &mut Variables,
) -> Vec<OsString> {
    if is_open_mpi(executable) {
        return forward_with(std::env::var_os(LIST_VARIABLE), arguments, variables);
    }
    let mut arguments = arguments.to_vec();
    let exports = |word: &OsString| word.as_encoded_bytes().starts_with(b"-export");
    match executable.file_name().and_then(|name| name.to_str()) {
        Some("mpirun_rsh") if !arguments.iter().any(exports) => {
            arguments.insert(0, "-export".into())
        }
        Some("jsrun") => {
            let ours = variables.get("LD_PRELOAD").cloned();
            let lists: Vec<_> = std::env::var_os(JSRUN_PRELOAD)
                .into_iter()
                .chain(ours)
                .collect();
            variables.insert(JSRUN_PRELOAD.into(), lists.join(OsStr::new(":")));
        }
        _ => {}
    }
    arguments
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
    fn other_launchers_are_told_in_their_own_ways() {
        let mut variables = Variables::from([("LD_PRELOAD".into(), "lib".into())]);
        let mut run = |name: &str| forward(name.as_ref(), &["app".into()], &mut variables);
        assert_eq!(run("/opt/mpirun_rsh"), ["-export", "app"]);
        assert_eq!(run("/opt/jsrun"), ["app"]);
        assert_eq!(variables[JSRUN_PRELOAD], "lib");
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
