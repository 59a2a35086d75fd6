//! A machine of `tests/standin-pmu`. Its user is an ordinary one, and `perf_event_paranoid` is 2.

use std::process::Command;

use serde_json::Value;

use crate::harness::{GPUPROF, Run, Sandbox, in_tests};

pub const KINDS: [&str; 4] = ["neoverse", "intel", "hybrid", "zen"];

pub struct Machine {
    kind: &'static str,
    sandbox: Sandbox,
}

impl Machine {
    pub fn new(kind: &'static str) -> Self {
        Self {
            kind,
            sandbox: Sandbox::new(),
        }
    }

    pub fn with(self, file: &str, text: &str) -> Self {
        let path = self.sandbox.path(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    pub fn privileged(self) -> Self {
        self.with("privileged", "1").with("tracefs/mode", "0700")
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.sandbox.command(in_tests("standin-pmu/run"));
        command
            .args([self.kind, program])
            .env("STANDIN_PMU_ROOT", self.sandbox.path(""));
        command
    }

    pub fn gpuprof(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(GPUPROF);
        command.args(arguments);
        command
    }

    /// The `events` of `gpuprof stat`.
    pub fn stat(&self, events: &str) -> Vec<Value> {
        self.stat_after("", events)
    }

    /// The same, with the start of a shell's command line in front.
    pub fn stat_after(&self, start: &str, events: &str) -> Vec<Value> {
        std::fs::write(self.sandbox.path("log"), "").unwrap();
        let line = format!("{start} \"$0\" stat --no-gpu --format=json -e \"$1\" true");
        rows(self.command("bash").args(["-c", &line, GPUPROF, events]))
    }

    pub fn list(&self) -> Vec<Value> {
        rows(&mut self.gpuprof(&["list", "--format=json"]))
    }

    /// The type and code of each counter that the last `stat` did this to: `open` or `read`.
    pub fn logged(&self, what: &str) -> Vec<String> {
        let log = std::fs::read_to_string(self.sandbox.path("log")).unwrap();
        let lines = log.lines().filter_map(|line| line.strip_prefix(what));
        let mut counters: Vec<String> = lines.map(|line| line.trim().into()).collect();
        counters.sort();
        counters
    }
}

pub fn rows(command: &mut Command) -> Vec<Value> {
    let printed: Value = serde_json::from_str(&command.succeeds().stdout).unwrap();
    printed["events"].as_array().unwrap().clone()
}

/// One field of each.
pub fn column(events: &[Value], field: &str) -> Value {
    events.iter().map(|event| event[field].clone()).collect()
}

/// What is counted of an event that happens `rate` thousand times a tick: nine tenths are in user mode.
pub fn in_user_mode(rate: u64) -> u64 {
    rate * 900_000
}
