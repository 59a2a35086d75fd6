//! Signals that end the program, and signals that the launcher passes on.

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::sync::mpsc;

use libc::{SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGTSTP, c_int};

use super::{all_complete, recorded_and_lost, total, unharmed};
use crate::harness::{Ran, Report, Run, Sandbox, TIME_LIMIT};

fn signalled(sandbox: &Sandbox, how: &str, signal: c_int) -> (Ran, Report) {
    let command = ["./signalled", how, &signal.to_string()];
    unharmed(sandbox, &[], &[], &command)
}

fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("hazards/signalled.c", &[]);
    sandbox
}

#[test]
fn an_ordinary_signal_ends_the_program_with_nothing_lost() {
    let sandbox = with_program();
    for (how, signal) in [
        ("raised", SIGTERM),
        ("raised", SIGINT),
        ("before-cuda", SIGHUP),
        ("racing-exit", SIGTERM),
    ] {
        let (ran, report) = signalled(&sandbox, how, signal);
        assert_eq!(ran.status.signal(), Some(signal));
        assert_eq!(total(&report, "work", "gpu_time_ns"), 20_000_000, "{how}");
        assert!(total(&report, "work", "samples") > 0 && all_complete(&report));
    }
}

#[test]
fn the_program_s_own_choice_for_a_signal_stands() {
    let sandbox = with_program();
    for how in ["ignored", "chained"] {
        assert_eq!(signalled(&sandbox, how, SIGTERM).0.stdout, "went on\n");
    }
    assert_eq!(signalled(&sandbox, "child", SIGTERM).0.stdout, "default\n");
}

#[test]
fn the_handler_can_be_turned_off() {
    let asked = |options: &[&str]| {
        (with_program()
            .record(options)
            .args(["./signalled", "asked", "15"]))
        .succeeds()
    };
    assert_eq!(asked(&[]).stdout, "caught\n");
    assert_eq!(asked(&["--no-signal-handlers"]).stdout, "default\n");
}

#[test]
#[ignore = "needs user namespaces"]
fn the_first_process_of_a_container_gets_no_handler() {
    let command = ["unshare", "-Urpf", "./signalled", "asked", "15"];
    let (ran, report) = unharmed(&with_program(), &[], &[], &command);
    assert_eq!(ran.stdout, "default\n");
    assert_eq!(recorded_and_lost(&report), 20);
}

#[test]
fn a_process_that_cannot_flush_is_incomplete_and_its_launches_are_counted() {
    let sandbox = with_program();
    for how in ["raised", "after-failed-exec", "exit_group"] {
        let (_, report) = signalled(&sandbox, how, SIGKILL);
        assert_eq!(recorded_and_lost(&report), 20, "{how}");
        assert!(!all_complete(&report), "{how}");
        let diff = sandbox.gpuprof(&["diff", "profile", "profile"]).run();
        assert_eq!(diff.status.code(), Some(2), "{how}");
    }
    let mut preloaded = sandbox.preloaded("./signalled");
    (preloaded.args(["raised", "9"]).env("GPUPROF_OUTPUT", "own")).run();
    assert_eq!(recorded_and_lost(&sandbox.report(&["own"])), 20);
}

/// The launcher around `relayed.c`, in a group of their own.
struct Job {
    launcher: Child,
    program: c_int,
    lines: mpsc::Receiver<String>,
}

impl Job {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.record(&[&sandbox.compile("hazards/relayed.c", &[])]);
        let command = command.process_group(0).stdout(Stdio::piped());
        let mut launcher = command.stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::new(launcher.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        let mut job = Self {
            launcher,
            program: 0,
            lines,
        };
        job.program = job.line().parse().unwrap();
        job
    }

    fn pid(&self) -> c_int {
        self.launcher.id() as c_int
    }

    fn line(&self) -> String {
        self.lines.recv_timeout(TIME_LIMIT).unwrap()
    }

    fn stop_signal(&self) -> c_int {
        let mut status = 0;
        // SAFETY: the status is valid for writing.
        let mut changed = || unsafe {
            libc::waitpid(self.pid(), &mut status, libc::WUNTRACED | libc::WNOHANG) > 0
        };
        let began = std::time::Instant::now();
        while !changed() {
            assert!(began.elapsed() < TIME_LIMIT, "the launcher did not stop");
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        libc::WSTOPSIG(status)
    }

    fn end(mut self) {
        send(self.pid(), SIGTERM);
        assert_eq!(
            self.lines.recv_timeout(TIME_LIMIT),
            Err(mpsc::RecvTimeoutError::Disconnected)
        );
        assert!(self.launcher.wait().unwrap().success());
    }
}

fn send(to: c_int, signal: c_int) {
    // SAFETY: it takes no pointer, and the target is this test's own.
    assert_eq!(unsafe { libc::kill(to, signal) }, 0);
}

#[test]
fn every_signal_sent_to_the_launcher_reaches_the_program_once() {
    let sandbox = Sandbox::new();
    let job = Job::start(&sandbox);
    let kept_back = [SIGKILL, libc::SIGSTOP, SIGTSTP, SIGTERM];
    let signals = (1..32).chain([libc::SIGRTMIN(), libc::SIGRTMAX()]);
    for signal in signals.filter(|signal| !kept_back.contains(signal)) {
        send(job.pid(), signal);
        assert_eq!(job.line(), format!("{signal} 0"));
    }
    let value = libc::sigval {
        sival_ptr: std::ptr::without_provenance_mut(7),
    };
    // SAFETY: the value is only a number.
    unsafe { libc::sigqueue(job.pid(), libc::SIGRTMIN(), value) };
    assert_eq!(job.line(), format!("{} 7", libc::SIGRTMIN()));
    job.end();
}

#[test]
fn the_job_stops_and_goes_on_as_one() {
    let sandbox = Sandbox::new();
    for target in [|job: &Job| -job.pid(), Job::pid, |job: &Job| job.program] {
        std::fs::remove_dir_all(sandbox.path("profile")).ok();
        let job = Job::start(&sandbox);
        send(target(&job), SIGTSTP);
        assert_eq!(job.stop_signal(), SIGTSTP);
        send(target(&job), SIGCONT);
        assert_eq!(job.line(), format!("{SIGCONT} 0"));
        job.end();
    }
}
