//! What an image is to a reader of stacks, by its name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Program,
    /// gpuprof's library.
    Own,
    /// The driver or CUPTI.
    Driver,
    /// The C library and its kin, which everything calls.
    System,
    /// A Python executable or libpython.
    Interpreter,
}

const ROLES: [(Role, &[&str]); 3] = [
    (Role::Own, &["libgpuprof.so"]),
    (
        Role::Driver,
        &["libcuda.so", "libcupti.so", "libnvidia-", "libnvperf_"],
    ),
    (
        Role::System,
        &[
            "libc.so",
            "libc-2",
            "libpthread",
            "libdl.so",
            "libdl-2",
            "libm.so",
            "libm-2",
            "librt.so",
            "librt-2",
            "ld-linux",
            "ld-2",
            "libstdc++",
            "libgcc_s",
            "[vdso]",
        ],
    ),
];

pub fn role_of(path: &str) -> Role {
    let file = path.rsplit('/').next().unwrap_or(path);
    if let Some(version) = file.trim_start_matches("lib").strip_prefix("python")
        && version
            .bytes()
            .next()
            .is_none_or(|first| first.is_ascii_digit())
    {
        return Role::Interpreter;
    }
    ROLES
        .iter()
        .find(|(_, starts)| starts.iter().any(|start| file.starts_with(start)))
        .map_or(Role::Program, |&(role, _)| role)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_only_look_alike_get_no_role() {
        assert_eq!(role_of("/usr/bin/python3.11"), Role::Interpreter);
        assert_eq!(role_of("/usr/lib/libpython3.12.so.1.0"), Role::Interpreter);
        assert_eq!(role_of("/opt/python_server"), Role::Program);
        assert_eq!(role_of("/usr/lib/libcuda.so.580.178"), Role::Driver);
        assert_eq!(role_of("/usr/lib/libcudart.so.13"), Role::Program);
        assert_eq!(
            role_of("/env/lib/python3.12/libtorch_python.so"),
            Role::Program
        );
    }
}
