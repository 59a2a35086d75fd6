//! A run of `outside.c`, and the samples in its files.

use std::collections::HashMap;
use std::fs::File;

use gpuprof_record::resolved::{Resolved, sidecar_of};
use gpuprof_record::{Frame, HostSample, Record, ThreadState, file, folder};

use crate::harness::{Ran, Report, Run, Sandbox};

pub struct Recorded {
    pub ran: Ran,
    pub report: Report,
    /// By process file, oldest first.
    pub files: Vec<Vec<Record>>,
    /// With the functions of each, outermost first.
    pub samples: Vec<(HostSample, Vec<String>)>,
}

impl Recorded {
    pub fn of(options: &[&str], steps: &str) -> Self {
        Self::built_with(&Sandbox::new(), &[], options, steps)
    }

    pub fn built_with(sandbox: &Sandbox, flags: &[&str], options: &[&str], steps: &str) -> Self {
        let program = sandbox.compile("outside.c", flags);
        Self::read(
            sandbox,
            sandbox
                .record(options)
                .arg(program)
                .args(steps.split(' '))
                .run(),
        )
    }

    pub fn read(sandbox: &Sandbox, ran: Ran) -> Self {
        let (report, mut files, mut samples) = (sandbox.report(&[]), Vec::new(), Vec::new());
        for path in folder::process_files(&sandbox.path("profile")).unwrap() {
            let records: Vec<Record> = entries(&path);
            let mut functions = HashMap::new();
            for entry in entries(&sidecar_of(&path)) {
                if let Resolved::Address {
                    image,
                    address,
                    frames,
                } = entry
                {
                    functions.insert(Frame::Native { image, address }, frames[0].function.clone());
                }
            }
            let (mut stacks, mut codes) = (HashMap::new(), HashMap::new());
            for record in &records {
                let name = |frame: &Frame| match frame {
                    Frame::Python { code, .. } => codes.get(code).cloned(),
                    _ => functions.get(frame)?.clone(),
                };
                match record {
                    Record::PythonCode(code) => _ = codes.insert(code.id, code.function.clone()),
                    Record::Stack(stack) => {
                        let names: Vec<String> = stack.frames.iter().filter_map(name).collect();
                        assert!(
                            stacks.insert(stack.id, names).is_none(),
                            "an id is used twice"
                        );
                    }
                    Record::HostSamples(new) => {
                        samples.extend(new.0.iter().map(|it| (*it, stacks[&it.stack].clone())));
                    }
                    _ => {}
                }
            }
            files.push(records);
        }
        Self {
            ran,
            report,
            files,
            samples,
        }
    }

    pub fn under(&self, state: ThreadState, function: &str) -> impl Iterator<Item = &HostSample> {
        (self.samples.iter())
            .filter(move |(sample, names)| {
                sample.state == state && names.iter().any(|it| it == function)
            })
            .map(|(sample, _)| sample)
    }

    pub fn ms(&self, state: ThreadState, function: &str) -> u64 {
        self.under(state, function)
            .map(|it| it.weight_ns)
            .sum::<u64>()
            / 1_000_000
    }

    /// A loaded machine loses some samples, but none may count twice.
    #[track_caller]
    pub fn assert_spun(&self, function: &str) {
        let ms = self.ms(ThreadState::Running, function);
        assert!(
            (150..=400).contains(&ms),
            "{function}: {ms} ms\n{}",
            self.ran.stderr
        );
    }

    #[track_caller]
    pub fn assert_waited(&self, function: &str) {
        let (ms, printed) = (
            self.ms(ThreadState::Blocked, function),
            self.ran.stdout.trim(),
        );
        let true_ms: u64 = printed.parse().unwrap();
        assert!(
            (true_ms * 2 / 3..=true_ms + 5).contains(&ms),
            "{ms} of {true_ms} ms"
        );
    }
}

fn entries<T: file::Entry>(path: &std::path::Path) -> Vec<T> {
    let reader = file::Reader::new(File::open(path).unwrap()).unwrap();
    reader.map(Result::unwrap).collect()
}
