//! Jobs that keep running: `--capture request`, `gpuprof capture`, and reports meanwhile.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Ran, Report, Run, Sandbox, TIME_LIMIT};

/// `tests/programs/server.c`, recording into `profile`.
struct Server<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl<'a> Server<'a> {
    fn start(sandbox: &'a Sandbox, command: &mut Command) -> Self {
        let command = command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut server = Self {
            sandbox,
            child,
            lines,
        };
        server.says("serving");
        server
    }

    fn launched(sandbox: &'a Sandbox, capture: &str) -> Self {
        let program = sandbox.compile("server.c", &[]);
        let mut command = sandbox.record(&["--capture", capture, &program]);
        Self::start(sandbox, &mut command)
    }

    fn preloaded(sandbox: &'a Sandbox, variables: &[(&str, &str)]) -> Self {
        let mut command = sandbox.preloaded("./server");
        command.envs([
            ("GPUPROF_CAPTURE", "request"),
            ("GPUPROF_OUTPUT", "profile"),
        ]);
        Self::start(sandbox, command.envs(variables.iter().copied()))
    }

    fn says(&mut self, line: &str) {
        assert_eq!(self.lines.next().unwrap().unwrap(), line);
    }

    fn stop(mut self) {
        std::fs::write(self.sandbox.path("stop"), "").unwrap();
        self.says("stopped");
        assert_eq!(self.child.wait().unwrap().code(), Some(3));
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn capture(sandbox: &Sandbox, duration: &str) -> Command {
    let words = ["capture", "profile", "--duration", duration];
    let mut command = sandbox.gpuprof(&words);
    command.args(["--time-limit", "100s"]);
    command
}

fn symbols(report: &Report) -> Vec<&str> {
    let rows = report.rows("kernels").iter();
    rows.map(|row| row["symbol"].as_str().unwrap()).collect()
}

/// Begins a capture of an hour, and returns once the job is as `is_ready` wants it.
fn capture_until(sandbox: &Sandbox, is_ready: impl Fn(&Report) -> bool) -> Child {
    let mut command = capture(sandbox, "1h");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let (child, started) = (command.spawn().unwrap(), Instant::now());
    loop {
        let report = sandbox.report(&[]);
        assert_running(&report);
        if is_ready(&report) {
            return child;
        }
        assert!(started.elapsed() < TIME_LIMIT, "{:#}", report.0["notes"]);
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn interrupt(capture: Child) -> Ran {
    signal(&capture, Signal::INT);
    let ran = Ran::from(capture.wait_with_output().unwrap());
    assert!(ran.status.success(), "{ran:?}");
    ran
}

fn has_many(symbol: &str) -> impl Fn(&Report) -> bool {
    move |report| symbols(report).contains(&symbol) && report.launches(symbol) >= 50
}

fn assert_running(report: &Report) {
    assert!(report.note("still_running").contains("still running"));
    for code in ["incomplete", "lost_launches", "damaged_file"] {
        assert!(!report.has_note(code), "{:#}", report.0["notes"]);
    }
    assert!(
        report
            .rows("processes")
            .iter()
            .any(|it| it["running"] == true)
    );
}

#[track_caller]
fn assert_refused(ran: &Ran, words: &str) {
    assert!(
        ran.status.code() == Some(2) && ran.stderr.contains(words),
        "{ran:?}"
    );
}

#[test]
fn a_server_is_captured_twice_and_ends_as_it_would_alone() {
    let sandbox = Sandbox::new();
    let mut server = Server::launched(&sandbox, "request");
    let before = sandbox.report(&[]);
    assert_running(&before);
    assert!(before.note("no_capture_yet").contains("gpuprof capture"));
    assert!(symbols(&before).is_empty() && before.rows("host").is_empty());

    let first = capture_until(&sandbox, has_many("early"));
    assert_refused(&capture(&sandbox, "1s").run(), "another capture");
    let first = interrupt(first).stdout;
    assert!(
        first.contains("window 1") && first.contains("kernel.cu:10"),
        "{first}"
    );
    std::fs::write(sandbox.path("later"), "").unwrap();
    server.says("serving later");
    let second = interrupt(capture_until(&sandbox, has_many("later"))).stdout;
    assert!(second.contains("--window 3 --kernel later"), "{second}");
    server.stop();

    let whole = sandbox.report(&[]);
    assert!(!whole.has_note("still_running") && whole.rows("processes")[0]["complete"] == true);
    for (window, symbol) in [("1", "early"), ("3", "later")] {
        let own = sandbox.report(&["--window", window]);
        assert_eq!(symbols(&own), [symbol]);
        assert_eq!(own.launches(symbol), whole.launches(symbol));
        assert!(own.samples(symbol) > 0 && !own.has_note("incomplete"));
        assert_eq!(own.rows("processes")[0]["lost_launches"], 0);
    }
    let missing = sandbox.gpuprof(&["report", "--window", "2"]).run();
    assert_refused(&missing, "no window 2; it has 1, 3");
    assert_refused(&capture(&sandbox, "1s").run(), "has ended");
}

#[test]
fn a_window_closes_by_itself_in_every_rank_and_a_stopped_one_is_named() {
    let sandbox = Sandbox::new();
    sandbox.compile("server.c", &[]);
    let start = |rank| {
        let ranks = [
            ("OMPI_COMM_WORLD_RANK", rank),
            ("OMPI_COMM_WORLD_SIZE", "2"),
        ];
        Server::preloaded(&sandbox, &[ranks[0], ranks[1], ("GPUPROF_JOB", "j")])
    };
    let servers = ["0", "1"].map(start);
    capture(&sandbox, "200ms").succeeds();
    for rank in ["0", "1"] {
        let report = sandbox.report(&["--rank", rank]);
        assert!(report.rows("processes")[0]["recorded_ns"].as_u64().unwrap() >= 200_000_000);
    }

    servers
        .iter()
        .for_each(|it| signal(&it.child, Signal::STOP));
    let words = ["capture", "profile", "--time-limit", "1s"];
    assert_refused(
        &sandbox.gpuprof(&words).run(),
        "rank 0, rank 1 did not answer",
    );
    assert_running(&sandbox.report(&[]));
    drop(servers);
    assert_refused(&capture(&sandbox, "1s").run(), "has ended");
    let killed = sandbox.report(&[]);
    assert!(killed.has_note("incomplete") && !killed.has_note("still_running"));
}

#[test]
fn a_job_that_records_everything_says_so_and_a_copy_of_it_is_not_running() {
    let sandbox = Sandbox::new();
    let server = Server::launched(&sandbox, "all");
    assert_refused(&capture(&sandbox, "1s").run(), "--capture request");
    assert_running(&sandbox.report(&["profile"]));
    let compared = sandbox.gpuprof(&["diff", "profile", "profile"]).run();
    assert_eq!(compared.status.code(), Some(2), "{compared:?}");
    let mut copy = sandbox.command("sh");
    let script = "mkdir copy && { cp profile/*.frames profile/*.running copy; true; }";
    copy.args(["-c", script]).succeeds();
    assert!(!sandbox.report(&["copy"]).has_note("still_running"));
    server.stop();
}

/// As on a file system whose locks stay on the host that takes them.
#[test]
fn a_rank_on_another_host_is_known_to_run_by_its_writes() {
    let sandbox = Sandbox::new();
    sandbox.compile("server.c", &[]);
    let server = Server::preloaded(&sandbox, &[]);
    let file = &gpuprof_record::folder::process_files(&sandbox.path("profile")).unwrap()[0];
    let mark = file.with_extension("running");
    std::fs::remove_file(&mark).unwrap();
    std::fs::write(&mark, "on-request another-boot\n").unwrap();
    let started = Instant::now();
    // A process that gets no CPU for a second is taken for ended.
    while !capture(&sandbox, "100ms").run().status.success() {
        assert!(started.elapsed() < TIME_LIMIT);
    }
    drop(server);
    assert_refused(&capture(&sandbox, "100ms").run(), "has ended");
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn numbered_requests_do_not_fill_the_file_between_captures() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("nvtx.c", &[&crate::nvtx::header_flag()]);
    let words = ["--capture=request", &program, "numbered"];
    sandbox.record(&words).succeeds();
    let files = gpuprof_record::folder::process_files(&sandbox.path("profile")).unwrap();
    let records = files.iter().flat_map(|file| {
        gpuprof_record::file::Reader::new(std::fs::File::open(file).unwrap()).unwrap()
    });
    let ranges = records.filter(|record| matches!(record, Ok(gpuprof_record::Record::Range(_))));
    assert_eq!(ranges.count(), 20_001);
}
