//! The importer of `torch.profiler` traces, and the loader and JSON report over it.
#![no_main]

use std::sync::LazyLock;
use std::{fs, io};

use gpuprof_report::types::Needs;
use gpuprof_report::{Progress, Request, analysis, view};
use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

fuzz_target!(|bytes: &[u8]| {
    let trace = FOLDER.path().join("fuzz.json");
    fs::write(&trace, bytes).unwrap();
    if let Ok(profile) = gpuprof_report::load(&Request::folder(&trace), &Progress::default()) {
        // Whatever the importer accepts, it must write as records that can be read back.
        assert!(profile.processes.iter().all(|process| process.complete));
        let report = analysis::report(&analysis::Context::whole(&profile, Needs::DETAILS));
        view::json::write(&report, &mut io::sink()).unwrap();
    }
});
