//! A job that is asked until it has reached the state that a test is about.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::harness::{Run, Sandbox, TIME_LIMIT};

/// It records into `profile`.
pub struct Job<'a> {
    sandbox: &'a Sandbox,
    child: Child,
}

impl<'a> Job<'a> {
    pub fn start(sandbox: &'a Sandbox, command: &mut Command) -> Self {
        let command = command.stdout(Stdio::null()).stderr(Stdio::null());
        let child = command.process_group(0).spawn().unwrap();
        Self { sandbox, child }
    }

    /// `tests/programs/status/stuck.c` in one of its modes.
    pub fn stuck(sandbox: &'a Sandbox, capture: &str, mode: &str) -> Self {
        let program = sandbox.compile("status/stuck.c", &[]);
        let words = ["--capture", capture, &program, mode];
        Self::start(sandbox, &mut sandbox.record(&words))
    }

    #[track_caller]
    pub fn status_once(&self, is_ready: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        loop {
            let ran = status(self.sandbox).args(["--format", "json"]).run();
            let status = serde_json::from_str(&ran.stdout).unwrap_or(Value::Null);
            if !status.is_null() && is_ready(&status) {
                return status;
            }
            assert!(
                started.elapsed() < TIME_LIMIT,
                "{}{}",
                ran.stderr,
                ran.stdout
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// To the launcher alone.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    pub fn stop(self) -> ExitStatus {
        std::fs::write(self.sandbox.path("stop"), "").unwrap();
        self.wait()
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
            self.child.wait().ok();
        }
    }
}

#[track_caller]
pub fn eventually<T>(look: impl Fn() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(started.elapsed() < TIME_LIMIT),
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn status(sandbox: &Sandbox) -> Command {
    sandbox.gpuprof(&["status", "profile", "--time-limit", "100s"])
}

pub fn status_json(sandbox: &Sandbox) -> Value {
    let ran = status(sandbox).args(["--format", "json"]).succeeds();
    serde_json::from_str(&ran.stdout).unwrap()
}

pub fn signal(process: &Value, signal: Signal) {
    let pid = Pid::from_raw(process["pid"].as_i64().unwrap() as i32);
    kill_process(pid.unwrap(), signal).unwrap();
}

pub fn rows(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn texts<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let text = |row: &'a Value| row[field].as_str().unwrap_or_default();
    rows(list).iter().map(text).collect()
}

pub fn is_in(row: &Value, function: &str) -> bool {
    texts(&row["stack"], "function").contains(&function)
}

/// The thread of a process that has this function on its stack.
pub fn thread_in<'a>(process: &'a Value, function: &str) -> Option<&'a Value> {
    (rows(&process["threads"]).iter()).find(|thread| is_in(thread, function))
}

/// Whether a thread of the process waits for the GPU in this function.
pub fn waits_in(process: &Value, function: &str) -> bool {
    thread_in(process, function).is_some_and(|thread| thread["waits_for"].is_string())
}
