//! The order of the search, on empty files.

use std::fs;
use std::path::PathBuf;

use cupti_sys::{DriverVersion, NotFound, Origin, Refusal, Search, Source};
use tempfile::TempDir;

const PACKAGES: &str = "venv/lib/python3.12/site-packages";

struct Machine {
    root: TempDir,
    search: Search,
}

impl Machine {
    fn new() -> Self {
        let root = tempfile::Builder::new()
            .prefix("caché dir")
            .tempdir()
            .unwrap();
        Self {
            search: Search {
                root: root.path().into(),
                ..Search::default()
            },
            root,
        }
    }

    fn file(&self, path: &str) -> PathBuf {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "").unwrap();
        path
    }

    fn set(&mut self, variable: &str, path: &str) {
        self.search
            .variables
            .insert(variable.into(), self.root.path().join(path).into());
    }

    fn find(&self) -> Result<Origin, NotFound> {
        self.search
            .first_usable(|_, _| Ok(()))
            .map(|((), origin)| origin)
    }
}

#[test]
fn every_copy_is_tried_once_in_the_documented_order() {
    let mut machine = Machine::new();
    let expected = [
        (Source::Loaded, "loaded/libcupti-ae79a72e.so.12"),
        (Source::Override, "mine/libcupti.so"),
        (Source::Bundled, "app/lib/libcupti.so.13"),
        (Source::LoaderPath, "path/libcupti.so.13"),
        (Source::LoaderPath, "cached/libcupti.so.12"),
        (Source::Toolkit, "toolkit/extras/CUPTI/lib64/libcupti.so.13"),
        (Source::Toolkit, "usr/local/cuda-12.9/lib64/libcupti.so.12"),
        (Source::Conda, "conda/lib/libcupti.so.12"),
        (
            Source::Pip,
            "home/.local/lib/python3.11/site-packages/nvidia/cu13/lib/libcupti.so.13",
        ),
    ]
    .map(|(source, path)| (source, machine.file(path)));
    std::os::unix::fs::symlink(&expected[3].1, expected[3].1.with_file_name("libcupti.so"))
        .unwrap();
    fs::write(
        machine.file("etc/ld.so.cache"),
        format!("cache\0{}\0", expected[4].1.display()),
    )
    .unwrap();
    machine.search.loaded_libraries = vec![expected[0].1.clone()];
    machine.search.override_path = Some(machine.root.path().join("mine"));
    machine.search.executables = vec![machine.file("app/bin/solver")];
    for (variable, path) in [
        ("LD_LIBRARY_PATH", "path"),
        ("CUDA_HOME", "toolkit"),
        ("CONDA_PREFIX", "conda"),
        ("HOME", "home"),
    ] {
        machine.set(variable, path);
    }
    let error = machine
        .search
        .first_usable::<()>(|_, _| Err(Refusal::Stub))
        .unwrap_err();
    let tried: Vec<_> = error
        .refused
        .into_iter()
        .map(|refused| (refused.found, refused.path))
        .collect();
    assert_eq!(tried, expected);
}

#[test]
fn a_wheels_runtime_leads_to_the_cupti_of_its_own_major_version() {
    let mut machine = Machine::new();
    machine.file(&format!("{PACKAGES}/nvidia/cu13/lib/libcupti.so.13"));
    let cupti = machine.file(&format!("{PACKAGES}/nvidia/cuda_cupti/lib/libcupti.so.12"));
    machine.search.loaded_libraries = vec![machine.file(&format!(
        "{PACKAGES}/nvidia/cuda_runtime/lib/libcudart.so.12"
    ))];
    let origin = machine.find().unwrap();
    assert_eq!(
        (origin.source, origin.path),
        (Source::Bundled, cupti.canonicalize().unwrap())
    );
}

#[test]
fn an_interpreters_own_copy_comes_before_the_library_path() {
    let mut machine = Machine::new();
    let cupti = machine.file(&format!("{PACKAGES}/nvidia/cu13/lib/libcupti.so.13"));
    machine.file("path/libcupti.so.13");
    machine.set("LD_LIBRARY_PATH", "path");
    machine.search.executables = vec![machine.file("venv/bin/python")];
    assert_eq!(machine.find().unwrap().path, cupti);
}

#[test]
fn the_copy_that_pip_put_beside_gpuprof_serves_any_program() {
    let (mut launched, mut preloaded) = (Machine::new(), Machine::new());
    launched.set(cupti_sys::PREFIX_VARIABLE, "venv");
    preloaded.search.loaded_libraries = vec![preloaded.file("venv/lib/libgpuprof.so")];
    for machine in [launched, preloaded] {
        let cupti = machine.file(&format!("{PACKAGES}/nvidia/cu13/lib/libcupti.so.13"));
        assert_eq!(machine.find().unwrap().path, cupti);
    }
}

#[test]
fn the_newest_major_version_that_the_driver_runs_is_taken() {
    let mut machine = Machine::new();
    let [old, new] =
        ["usr/lib64/libcupti.so.12", "usr/lib64/libcupti.so.13"].map(|path| machine.file(path));
    machine.search.driver = Some(DriverVersion(13_000));
    assert_eq!(machine.find().unwrap().path, new);
    machine.search.driver = Some(DriverVersion(12_080));
    let origin = machine.find().unwrap();
    assert_eq!(origin.path, old);
    assert!(
        origin.refused[0]
            .to_string()
            .ends_with("needs a CUDA 13 driver, and this one is for CUDA 12.8")
    );
}

#[test]
fn an_override_that_is_not_followed_is_reported() {
    let mut machine = Machine::new();
    let system = machine.file("usr/lib64/libcupti.so.13");
    let why = |machine: &Machine| {
        machine
            .find()
            .unwrap()
            .ignored_override()
            .map(|refused| refused.why.clone())
    };
    machine.search.override_path = Some(machine.root.path().join("typo"));
    assert_eq!(why(&machine), Some(Refusal::Absent));
    machine.search.override_path = Some(machine.file("any name"));
    assert_eq!(why(&machine), None);
    machine.search.loaded_libraries = vec![system.clone()];
    assert_eq!(why(&machine), Some(Refusal::ProgramHasItsOwn));
    machine.search.override_path = Some(system);
    assert_eq!(why(&machine), None);
}

#[test]
fn failure_names_the_folders_and_the_package_for_this_driver() {
    let mut machine = Machine::new();
    machine.set("LD_LIBRARY_PATH", "nothing here");
    machine.search.driver = Some(DriverVersion(12_040));
    let error = machine.find().unwrap_err();
    assert!(error.to_string().contains("nothing here, "), "{error}");
    assert!(
        error
            .to_string()
            .contains("usr/local/cuda/extras/CUPTI/lib64"),
        "{error}"
    );
    assert!(error.cure().contains("pip install nvidia-cuda-cupti-cu12"));
}

#[test]
fn a_cuda_11_driver_is_offered_no_package() {
    let mut machine = Machine::new();
    machine.search.driver = Some(DriverVersion(11_080));
    let cure = machine.find().unwrap_err().cure();
    assert!(
        cure.contains("upgrade the driver") && !cure.contains("pip"),
        "{cure}"
    );
}
