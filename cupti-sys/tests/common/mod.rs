//! NVIDIA's wheels, as `tests/setup` installs them.

use std::path::PathBuf;

/// The folders of one release (`12.9`, `13.0` or `newest`) that are named `leaf`.
pub fn wheel_folders(release: &str, leaf: &str) -> Vec<PathBuf> {
    let tools = std::env::var_os("TEST_TOOLS").expect("TEST_TOOLS is unset: run tests/run-heavy");
    let nvidia = PathBuf::from(tools)
        .join("cupti")
        .join(release)
        .join("nvidia");
    let wheels = nvidia
        .read_dir()
        .expect("the CUPTI wheels are missing: run tests/setup");
    wheels
        .map(|wheel| wheel.unwrap().path().join(leaf))
        .filter(|folder| folder.is_dir())
        .collect()
}
