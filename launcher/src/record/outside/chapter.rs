//! One program of the child's, from the exec that began it to the next or to the end.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use gpuprof_handover::Message;
use gpuprof_process::{Aside, clock};
use gpuprof_record::window::Window;
use gpuprof_record::{HostSample, Notice, Record};
use gpuprof_stacks::{MapsFile, Program, Sampler};

use super::file::ProcessFile;
use super::setting::Setting;
use super::spans::Spans;

/// Between two looks at a process that is not being sampled.
pub const REST: Duration = Duration::from_millis(5);
/// The same once it records itself, when the launcher's wake-ups should cost it nothing.
const LONG_REST: Duration = Duration::from_millis(25);
const SEND_INTERVAL_NS: u64 = 50_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Watching,
    /// The process is starting its own sampler, so no sample is known to be ours yet.
    TakingOver,
    TakenOverAt(u64),
}

struct Chapter<'a> {
    aside: Aside,
    setting: &'a Setting,
    program: &'a Program,
    window: &'a Window,
    sampler: Option<Sampler<'a>>,
    file: ProcessFile<'a>,
    spans: Spans,
    stage: Stage,
    /// The `start_ns` with which the library in this program attached.
    attached: Option<u64>,
    /// When the program was last known to be running.
    running_ns: u64,
}

/// Records the program until it is gone, and returns when it was last seen. Messages from later
/// programs are left in `unread`.
pub fn record(
    aside: Aside,
    setting: &Setting,
    pid: u32,
    maps: MapsFile,
    start_ns: u64,
    unread: &mut VecDeque<Message>,
) -> u64 {
    let Setting {
        options, outbox, ..
    } = setting;
    let obstacle = match (&maps, &setting.mailbox) {
        (_, Err(error)) => Some(Notice::NoHandOver {
            error: error.to_string(),
        }),
        (MapsFile::Forbidden(_), _) if !options.no_host => Some(Notice::ProgramUnreadable {
            error: format!("/proc/{pid}/maps: permission denied"),
        }),
        _ => None,
    };
    obstacle.into_iter().for_each(|notice| outbox.note(notice));
    let (program, window) = (
        Program::other(pid, maps, outbox),
        Window::new(options, start_ns),
    );
    let is_sampled = !options.no_host && setting.mailbox.is_ok();
    let mut chapter = Chapter {
        aside,
        setting,
        program: &program,
        window: &window,
        sampler: is_sampled.then(|| Sampler::new(aside, &program, &window, options)),
        file: ProcessFile::new(setting, pid, start_ns),
        spans: Spans::default(),
        stage: Stage::Watching,
        attached: None,
        running_ns: clock::now_ns(),
    };
    let mut is_running = chapter.watch(unread);
    chapter.finish(is_running);
    // It records itself now, but may yet exec a program that does not.
    while is_running {
        std::thread::park_timeout(LONG_REST);
        is_running = chapter.listen(unread);
    }
    chapter.running_ns
}

impl Chapter<'_> {
    /// Returns true if the program has taken over, and false if it is gone.
    fn watch(&mut self, unread: &mut VecDeque<Message>) -> bool {
        let mut next_send_ns = clock::now_ns() + SEND_INTERVAL_NS;
        loop {
            let now_ns = clock::now_ns();
            self.file.look(now_ns, self.window);
            let is_due = now_ns >= next_send_ns;
            if let Some(sampler) = self.sampler.as_mut().filter(|_| is_due) {
                self.file.held.extend(sampler.take_samples());
            }
            // After the samples were taken, so that those are older than any news that it lacks.
            let is_running = self.listen(unread);
            if self.sampler.as_ref().is_some_and(Sampler::sees_sampler)
                && self.stage == Stage::Watching
            {
                // It samples itself, and could not say so: it has changed its user, say.
                self.stage = Stage::TakenOverAt(now_ns);
            }
            if !is_running || matches!(self.stage, Stage::TakenOverAt(_)) {
                return is_running;
            }
            if is_due && self.stage == Stage::Watching {
                self.program.outbox_drained();
                self.file.write(self.spans.take_closed());
                next_send_ns = now_ns + SEND_INTERVAL_NS;
            }
            self.sample();
        }
    }

    fn sample(&mut self) {
        match &mut self.sampler {
            Some(sampler) if self.window.is_open(clock::now_ns()) => sampler.tick(),
            sampler => {
                sampler.iter_mut().for_each(Sampler::stop);
                std::thread::park_timeout(REST);
            }
        }
    }

    /// Takes the program's messages, and returns whether it is running still.
    fn listen(&mut self, unread: &mut VecDeque<Message>) -> bool {
        let setting = self.setting;
        let receive = || setting.mailbox.iter().flat_map(|it| it.receive());
        unread.extend(receive());
        let now_ns = clock::now_ns();
        let is_running = !setting.has_ended.load(Acquire) && self.program.is_running();
        match is_running {
            true => self.running_ns = now_ns,
            false => unread.extend(receive()),
        }
        while let Some(message) = unread.pop_front() {
            match message {
                Message::Attached { start_ns }
                    if self.attached.is_some() || start_ns > self.running_ns =>
                {
                    unread.push_front(message);
                    self.running_ns = self.running_ns.min(start_ns);
                    return false;
                }
                Message::Attached { start_ns } => self.attached = Some(start_ns),
                Message::Record(record) => {
                    if let Record::ThreadName { thread, .. } = *record {
                        self.program.keep_given_name(self.aside, thread);
                    }
                    setting.outbox.send(*record);
                }
                Message::Opened(span) => self.spans.open(span),
                Message::Closed(span) => self.spans.close(span, self.window),
                Message::TakingOver => self.stage = Stage::TakingOver,
                Message::TookOver { time_ns } => self.stage = Stage::TakenOverAt(time_ns),
            }
        }
        is_running
    }

    fn finish(&mut self, is_running: bool) {
        if is_running && self.sampler.is_some() && self.window.is_open(clock::now_ns()) {
            // A wait counts only up to the latest tick, which may have come before the hand-over.
            self.sample();
        }
        if let Some(mut sampler) = self.sampler.take() {
            sampler.stop();
            self.file.held.extend(sampler.take_samples());
        }
        let mailbox = self.setting.mailbox.as_ref().ok();
        let unsent = mailbox.and_then(|it| it.take_unsent());
        let end_ns = match self.stage {
            Stage::TakenOverAt(time_ns) => time_ns,
            _ => self.spans.last_ns().max(self.running_ns),
        };
        self.file.held.retain_mut(|sample| cut(sample, self.stage));
        // A process that has taken over ends its own ranges, and one that gave up may have ended any.
        if self.stage == Stage::Watching
            && unsent.is_none()
            && self.spans.close_all(end_ns, self.window)
            && self.window.is_open(end_ns)
        {
            self.setting.outbox.note(Notice::RangeLeftOpen);
        }
        let lost_spans = unsent
            .filter(|_| self.stage == Stage::Watching)
            .unwrap_or(0);
        self.file.look(end_ns, self.window);
        let path = self
            .file
            .finish(self.spans.take_closed(), end_ns, lost_spans);
        if let Some((mailbox, start_ns)) = mailbox.zip(self.attached) {
            mailbox.hand_over(start_ns, path.as_deref());
        }
    }
}

/// Leaves the part from before the hand-over, and returns whether there is one.
fn cut(sample: &mut HostSample, stage: Stage) -> bool {
    let Stage::TakenOverAt(end_ns) = stage else {
        return true;
    };
    let excess_ns = sample.time_ns.saturating_sub(end_ns);
    sample.time_ns -= excess_ns;
    sample.weight_ns = sample.weight_ns.saturating_sub(excess_ns);
    excess_ns == 0 || sample.weight_ns > 0
}
