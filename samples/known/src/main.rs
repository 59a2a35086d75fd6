//! `known MODE [ROUNDS]`: GPU programs whose right profile is known by construction.
//!
//! Each runs one round to warm up, then ROUNDS more, and prints the mean time of those.
//! `known SCENE` runs once, and prints the same with and without a profiler.

mod gpu;
mod modes;
mod scenes;
#[path = "../../source_path.rs"]
mod source_path;

use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use gpu::{Gpu, Result, VALUES};
use modes::{MODES, Mode};
use scenes::SCENES;

fn parse(arguments: &[String]) -> Option<(&'static Mode, NonZeroU32)> {
    let (name, rounds) = match arguments {
        [name] => (name, "100"),
        [name, rounds] => (name, rounds.as_str()),
        _ => return None,
    };
    Some((
        MODES.iter().find(|mode| mode.name == name)?,
        rounds.parse().ok()?,
    ))
}

fn time_a_round(mode: &Mode, rounds: NonZeroU32) -> Result<Duration> {
    let gpu = Gpu::open(mode.values)?;
    let round = (mode.prepare)(&gpu)?;
    round()?;
    gpu.context.synchronize()?;
    let start = Instant::now();
    for _ in 0..rounds.get() {
        round()?;
    }
    gpu.context.synchronize()?;
    Ok(start.elapsed() / rounds.get())
}

fn print_usage() {
    eprintln!("Usage: known MODE [ROUNDS]\n       known SCENE\n");
    eprintln!("ROUNDS is 1 or more, and 100 if left out. A round of each mode:");
    for mode in &MODES {
        eprintln!("  {:16} {}", mode.name, mode.about);
    }
    eprintln!("\nThe scenes:");
    for (name, _, about) in &SCENES {
        eprintln!("  {name:16} {about}");
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let outcome = if let Some((name, play, _)) = SCENES.iter().find(|scene| arguments == [scene.0])
    {
        Gpu::open(VALUES)
            .and_then(|gpu| play(&gpu))
            .map(|()| println!("{name}: done"))
    } else if let Some((mode, rounds)) = parse(&arguments) {
        time_a_round(mode, rounds)
            .map(|time| println!("{}: {:.1} us/round", mode.name, time.as_secs_f64() * 1e6))
    } else {
        print_usage();
        return ExitCode::from(2);
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("known: {error}");
            ExitCode::FAILURE
        }
    }
}
