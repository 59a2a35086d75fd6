//! The places where CUPTI may be, in order.

use std::collections::HashMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::copies::{children, is_cupti};
use super::loaded;
use super::outcome::Source;
use crate::DriverVersion;

/// All that the search depends on, besides the files themselves.
#[derive(Debug, Clone, Default)]
pub struct Search {
    pub loaded_libraries: Vec<PathBuf>,
    pub override_path: Option<PathBuf>,
    /// The executable, and the path that it was started by: a virtual environment's `python` is
    /// a link to one outside.
    pub executables: Vec<PathBuf>,
    pub variables: HashMap<OsString, OsString>,
    /// Where `usr`, `opt` and `etc` are.
    pub root: PathBuf,
    pub driver: Option<DriverVersion>,
}

/// Names the folder that gpuprof is installed under, where pip may have put CUPTI too.
pub const PREFIX_VARIABLE: &str = "GPUPROF_PREFIX";

const TARGET: &str = if cfg!(target_arch = "aarch64") {
    "sbsa-linux"
} else {
    "x86_64-linux"
};
const NVIDIA_LIBRARIES: [&str; 7] = [
    "libcudart",
    "libtorch_cuda",
    "libcublas",
    "libcudnn",
    "libnvrtc",
    "libnccl",
    "libnvJitLink",
];

/// A folder's entries in order of name; none if it cannot be read.
fn name_starts_with(path: &Path, start: &str) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_bytes().starts_with(start.as_bytes()))
}

fn children_named(folder: &Path, start: &str) -> Vec<PathBuf> {
    children(folder)
        .into_iter()
        .filter(|path| name_starts_with(path, start))
        .rev()
        .collect()
}

pub(super) fn is_package_folder(folder: &Path) -> bool {
    folder.ends_with("site-packages") || folder.ends_with("dist-packages")
}

/// CUDA 13's wheels share `nvidia/cu13`; CUDA 12's each have a folder.
fn in_packages(packages: &Path) -> Vec<PathBuf> {
    let nvidia = packages.join("nvidia");
    let mut folders = children_named(&nvidia, "cu1");
    folders.push(nvidia.join("cuda_cupti"));
    folders
        .into_iter()
        .map(|folder| folder.join("lib"))
        .filter(|folder| folder.is_dir())
        .collect()
}

fn in_python_prefix(prefix: &Path) -> Vec<PathBuf> {
    ["lib", "lib64"]
        .into_iter()
        .flat_map(|lib| children_named(&prefix.join(lib), "python3"))
        .flat_map(|python| [python.join("site-packages"), python.join("dist-packages")])
        .flat_map(|packages| in_packages(&packages))
        .collect()
}

fn in_toolkit(toolkit: &Path) -> Vec<PathBuf> {
    let folders = [
        "extras/CUPTI/lib64",
        "lib64",
        &format!("targets/{TARGET}/lib"),
        "lib",
    ];
    folders
        .into_iter()
        .map(|folder| toolkit.join(folder))
        .collect()
}

fn beside_library(library: &Path) -> Vec<PathBuf> {
    let Some(folder) = library.parent() else {
        return Vec::new();
    };
    // The first is for a CUDA 12 wheel, whose environment may hold CUDA 13's CUPTI as well.
    let relatives = [
        "../../cuda_cupti/lib",
        "../extras/CUPTI/lib64",
        "../../../extras/CUPTI/lib64",
    ];
    let mut folders = vec![folder.to_owned()];
    folders.extend(
        relatives
            .into_iter()
            .filter_map(|relative| folder.join(relative).canonicalize().ok()),
    );
    folders.extend(
        folder
            .ancestors()
            .filter(|above| is_package_folder(above))
            .flat_map(in_packages),
    );
    folders
}

impl Search {
    pub fn of_this_process(override_path: Option<&Path>, driver: Option<DriverVersion>) -> Self {
        let mut search = Self {
            loaded_libraries: loaded::paths(),
            override_path: override_path
                .map(|path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned())),
            executables: Vec::new(),
            variables: env::vars_os().collect(),
            root: "/".into(),
            driver,
        };
        let started_as = env::args_os()
            .next()
            .map(PathBuf::from)
            .and_then(|name| search.locate(&name));
        search.executables = started_as.into_iter().chain(env::current_exe()).collect();
        search
    }

    /// The file that a shell would run for this command name.
    fn locate(&self, command: &Path) -> Option<PathBuf> {
        if command.components().count() > 1 {
            return std::path::absolute(command).ok();
        }
        self.paths_in("PATH")
            .into_iter()
            .map(|folder| folder.join(command))
            .find(|path| path.is_file())
    }

    fn paths_in(&self, variable: &str) -> Vec<PathBuf> {
        let value = self.variables.get(OsStr::new(variable));
        value
            .into_iter()
            .flat_map(env::split_paths)
            .filter(|path| !path.as_os_str().is_empty())
            .collect()
    }

    /// Files and folders, lazily: a program that has loaded CUPTI costs no search of the disk.
    pub(super) fn places(&self) -> impl Iterator<Item = (Source, PathBuf)> {
        use Source::*;
        [Loaded, Override, Bundled, LoaderPath, Toolkit, Conda, Pip]
            .into_iter()
            .flat_map(|source| {
                let places = match source {
                    Loaded => self
                        .loaded_libraries
                        .iter()
                        .filter(|path| is_cupti(path))
                        .cloned()
                        .collect(),
                    Override => self.override_path.iter().cloned().collect(),
                    Bundled => self.bundled(),
                    LoaderPath => self.loader_path(),
                    Toolkit => self.toolkits(),
                    Conda => self
                        .paths_in("CONDA_PREFIX")
                        .iter()
                        .flat_map(|prefix| in_toolkit(prefix))
                        .collect(),
                    Pip => self.pip(),
                };
                places.into_iter().map(move |place| (source, place))
            })
    }

    fn bundled(&self) -> Vec<PathBuf> {
        let is_nvidia = |path: &&PathBuf| {
            NVIDIA_LIBRARIES
                .iter()
                .any(|name| name_starts_with(path, name))
        };
        let mut folders: Vec<_> = self
            .loaded_libraries
            .iter()
            .filter(is_nvidia)
            .flat_map(|path| beside_library(path))
            .collect();
        let above_libraries = self
            .loaded_libraries
            .iter()
            .flat_map(|library| library.ancestors());
        let mut packages: Vec<_> = above_libraries
            .filter(|folder| is_package_folder(folder))
            .collect();
        packages.dedup();
        folders.extend(packages.into_iter().flat_map(in_packages));
        for executable in &self.executables {
            let Some(folder) = executable.parent() else {
                continue;
            };
            let prefix = folder.parent().unwrap_or(folder);
            if name_starts_with(executable, "python") {
                folders.extend(in_python_prefix(prefix));
            }
            // What lies beside the system's programs is the system's, not theirs.
            if prefix != self.root && prefix != self.root.join("usr") {
                folders.extend([folder.to_owned(), folder.join("lib"), prefix.join("lib")]);
            }
        }
        folders
    }

    /// The loader is not asked by name: it would then hand our copy to the program under that name.
    fn loader_path(&self) -> Vec<PathBuf> {
        let mut places = self.paths_in("LD_LIBRARY_PATH");
        // Whatever its format, the cache holds each library's path as a C string.
        let cache = std::fs::read(self.root.join("etc/ld.so.cache")).unwrap_or_default();
        let cached = cache
            .split(|&byte| byte == 0)
            .map(|text| Path::new(OsStr::from_bytes(text)));
        places.extend(
            cached
                .filter(|path| path.is_absolute() && is_cupti(path))
                .filter_map(|path| Some(path.parent()?.to_owned())),
        );
        let multiarch = format!("usr/lib/{}-linux-gnu", env::consts::ARCH);
        places.extend([self.root.join(multiarch), self.root.join("usr/lib64")]);
        places
    }

    fn toolkits(&self) -> Vec<PathBuf> {
        let variables = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT"];
        let mut toolkits: Vec<_> = variables
            .into_iter()
            .flat_map(|name| self.paths_in(name))
            .collect();
        let nvcc = self
            .locate(Path::new("nvcc"))
            .and_then(|path| path.canonicalize().ok());
        toolkits.extend(nvcc.and_then(|path| Some(path.parent()?.parent()?.to_owned())));
        toolkits.push(self.root.join("usr/local/cuda"));
        toolkits.extend(children_named(&self.root.join("usr/local"), "cuda-"));
        toolkits.extend(children_named(&self.root.join("opt"), "cuda"));
        toolkits
            .iter()
            .flat_map(|toolkit| in_toolkit(toolkit))
            .collect()
    }

    fn pip(&self) -> Vec<PathBuf> {
        let mut prefixes = ["VIRTUAL_ENV", "CONDA_PREFIX", PREFIX_VARIABLE]
            .map(|name| self.paths_in(name))
            .concat();
        let own_library = self
            .loaded_libraries
            .iter()
            .filter(|path| path.ends_with("lib/libgpuprof.so"));
        let programs = self
            .executables
            .iter()
            .chain(own_library)
            .cloned()
            .chain(self.locate(Path::new("python3")));
        prefixes.extend(programs.filter_map(|path| Some(path.parent()?.parent()?.to_owned())));
        prefixes.extend(
            self.paths_in("HOME")
                .into_iter()
                .map(|home| home.join(".local")),
        );
        prefixes.extend([self.root.join("usr/local"), self.root.join("usr")]);
        let on_python_path = self
            .paths_in("PYTHONPATH")
            .into_iter()
            .flat_map(|packages| in_packages(&packages));
        on_python_path
            .chain(prefixes.iter().flat_map(|prefix| in_python_prefix(prefix)))
            .collect()
    }
}
