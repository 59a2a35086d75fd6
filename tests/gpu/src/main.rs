//! `gpu-tests [NAME...]`: runs gpuprof over the samples beside this executable, on a real GPU.

mod cases;
mod checks;
mod report;
mod rig;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use cupti_sys::Driver;

use cases::{CASES, Case};
use rig::{Rig, Skipped};

fn gpu_name() -> Result<String> {
    let driver = Driver::load()?;
    driver.init()?;
    Ok(format!(
        "{}, CUDA {}",
        driver.device_name(driver.device(0)?)?,
        driver.version()?
    ))
}

fn chosen_cases() -> Result<Vec<&'static Case>> {
    let names: Vec<_> = std::env::args_os().skip(1).collect();
    let known = CASES.map(|(name, _)| name);
    for name in &names {
        ensure!(
            known.iter().any(|known| name == known),
            "there is no test {name:?}; there are: {}",
            known.join(", ")
        );
    }
    Ok(CASES
        .iter()
        .filter(|(name, _)| names.is_empty() || names.iter().any(|wanted| wanted == name))
        .collect())
}

/// Whether nothing failed.
fn run() -> Result<bool> {
    let cases = chosen_cases()?;
    let gpu = gpu_name();
    let results = std::env::temp_dir().join(format!("gpuprof-gpu-tests-{}", std::process::id()));
    match &gpu {
        Ok(name) => {
            std::fs::create_dir(&results)?;
            println!("GPU: {name}\nProfiles and logs: {}", results.display());
        }
        Err(why) => println!("No GPU: {why}"),
    }
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for (name, case) in cases {
        let outcome = match &gpu {
            Ok(_) => Rig::new(results.join(name)).and_then(|rig| case(&rig)),
            Err(_) => Err(Skipped("needs a GPU").into()),
        };
        let (count, word, why) = match outcome {
            Ok(()) => (&mut passed, "passed", String::new()),
            Err(why) if why.is::<Skipped>() => (&mut skipped, "skipped", format!(": {why}")),
            Err(why) => (&mut failed, "FAILED", format!(": {why:#}")),
        };
        *count += 1;
        println!("{word:8}{name}{why}");
    }
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    Ok(failed == 0)
}

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("gpu-tests: {error:#}");
            ExitCode::from(2)
        }
    }
}
