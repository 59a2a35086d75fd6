//! Generated programs: each gives the same output and status with gpuprof as without, and its
//! recorded and lost launches add up to those that it made. A fifth of them get requests
//! for captures and for their status at random moments.
//!
//! `GENERATED_SEEDS=A..B` chooses the programs, and `GENERATED_JOBS=N` how many run at once.

mod asker;
mod generator;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use gpuprof_report::{Progress, Request};

use self::generator::{Program, generate};
use crate::harness::{GPUPROF, Ran, Sandbox};

/// A generated program that runs this long is hanging.
const TIME_LIMIT: Duration = Duration::from_secs(60);

struct Rig {
    sandbox: Sandbox,
    library: String,
}

/// Launches, over all programs.
#[derive(Default)]
struct Totals {
    recorded: AtomicU64,
    lost: AtomicU64,
    /// Not launches, but the requests for a status that were answered.
    requests: AtomicU64,
}

impl Rig {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.compile("generated/plugin.c", &["-shared", "-fPIC"]);
        sandbox.compile("generated/interpreter.c", &["-rdynamic"]);
        let library = sandbox.library();
        Self { sandbox, library }
    }

    /// Also gives the launches that were begun, and those that returned.
    fn run(&self, folder: &Path, program: &Program, prefix: &[&str]) -> (Ran, [u64; 2]) {
        let mut command = self.sandbox.standin("env");
        command.current_dir(folder).env("STANDIN_DEVICES", "2");
        command
            .args(&program.options)
            .args(prefix)
            .arg("../interpreter");
        command.args(program.text.split_whitespace());
        let mut command = assert_cmd::Command::from_std(command);
        let mut ran = Ran::from(command.timeout(TIME_LIMIT).output().unwrap());
        // A summary is of no interest past its notes.
        ran.stderr
            .truncate(ran.stderr.find("\nTime: ").unwrap_or(usize::MAX));
        let made = std::fs::read(folder.join("made")).unwrap();
        std::fs::remove_file(folder.join("made")).unwrap();
        (
            ran,
            [0, 1].map(|at| u64::from_ne_bytes(made.as_chunks().0[at])),
        )
    }

    fn check(&self, program: &Program, totals: &Totals) -> Result<(), String> {
        let folder = tempfile::tempdir_in(self.sandbox.path("")).unwrap();
        let folder = folder.path();
        let (alone, _) = self.run(folder, program, &[]);
        if !alone.stderr.is_empty() {
            return Err(format!("it fails without gpuprof: {alone:?}"));
        }
        let preload = format!("LD_PRELOAD={}", self.library);
        let prefix: &[&str] = if program.has_launcher {
            &[GPUPROF, "record", "-o", "profile", "--"]
        } else {
            &[&preload, "GPUPROF_OUTPUT=profile"]
        };
        let run = || self.run(folder, program, prefix);
        let (ran, [begun, returned]) = match program.is_asked {
            true => asker::during(&folder.join("profile"), program, &totals.requests, run),
            false => run(),
        };
        if (ran.status, &ran.stdout) != (alone.status, &alone.stdout)
            || ran.stderr.contains("stand-in:")
        {
            return Err(format!("alone: {alone:?}\nprofiled: {ran:?}"));
        }
        let [recorded, lost] = launches_in(&folder.join("profile"))?;
        totals.recorded.fetch_add(recorded, Relaxed);
        totals.lost.fetch_add(lost, Relaxed);
        // The two differ only where the process ended while one of its threads was in a launch.
        // Which launches fall in a requested window is not known, and one may be cut by its closing.
        let is_accounted_for = match program.is_on_request {
            true => recorded + lost <= begun,
            false => {
                (returned..=begun).contains(&(recorded + lost)) && (lost == 0 || program.may_lose)
            }
        };
        if !is_accounted_for {
            return Err(format!(
                "{returned} to {begun} made, {recorded} recorded, {lost} lost\n{}",
                ran.stderr
            ));
        }
        Ok(())
    }
}

/// Recorded and lost. The profile is not trusted, which spares the time to look up its symbols.
fn launches_in(folder: &Path) -> Result<[u64; 2], String> {
    if gpuprof_record::folder::process_files(folder)
        .unwrap_or_default()
        .is_empty()
    {
        return Ok([0, 0]);
    }
    let profile = gpuprof_report::load(&Request::folder(folder), &Progress::default());
    let profile = profile.map_err(|error| error.to_string())?;
    if let Some(note) = profile
        .notes
        .iter()
        .find(|note| note.code == "internal_error")
    {
        return Err(note.message.clone());
    }
    Ok([
        profile
            .kernels
            .iter()
            .map(|kernel| kernel.launches.count)
            .sum(),
        profile
            .processes
            .iter()
            .map(|process| process.lost_launches)
            .sum(),
    ])
}

fn setting(name: &str, default: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| default.into())
}

#[test]
fn generated_programs_are_unharmed_and_every_launch_is_accounted_for() {
    let seeds = setting("GENERATED_SEEDS", "0..300");
    let (first, end) = seeds.split_once("..").expect("GENERATED_SEEDS is A..B");
    let [first, end, jobs]: [u64; 3] =
        [first, end, &setting("GENERATED_JOBS", "4")].map(|number| number.parse().unwrap());
    let (rig, next, totals, failed) = (
        Rig::new(),
        AtomicU64::new(first),
        Totals::default(),
        AtomicU64::new(0),
    );
    let work = || {
        for seed in
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&seed| seed < end)
        {
            let program = generate(seed);
            if let Err(why) = rig.check(&program, &totals) {
                failed.fetch_add(1, Relaxed);
                println!("seed {seed}: {program:?}\n{why}\n");
            }
        }
    };
    std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    let [failed, recorded, lost, requests] =
        [failed, totals.recorded, totals.lost, totals.requests].map(AtomicU64::into_inner);
    println!(
        "{failed} of {} programs failed; {recorded} launches recorded, {lost} reported lost; {requests} statuses given",
        end - first
    );
    assert_eq!(failed, 0);
    assert!(requests > 0 || end - first < 100);
}

#[test]
fn the_usual_seeds_reach_every_step_of_the_interpreter() {
    let texts: Vec<_> = (0..300).map(|seed| generate(seed).text).collect();
    let source = include_str!("../../programs/generated/interpreter.c");
    for step in source.split("STEP(\"").skip(1) {
        let step = step.split('"').next().unwrap();
        let has_it = |text: &String| text.split_whitespace().any(|word| word == step);
        assert!(texts.iter().any(has_it), "{step}");
    }
}
