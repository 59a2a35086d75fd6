//! Trial recordings: a small program runs under the real library, and its profile is the evidence. Where
//! something is off, the reason is the very note that a report would show.

use std::collections::BTreeSet;
use std::process::Command;

use gpuprof_record::file::Reader;
use gpuprof_record::options::TABLE;
use gpuprof_record::{
    Frame, GpuCounter, Note, Notice, Record, ThreadState, Work, folder, job, wire,
};

use super::child::{Runner, answer};
use super::cuda::LAUNCHES;
use super::finding::{Finding, Reason};
use super::probe::Probe;

pub struct Trial {
    records: Vec<Record>,
    /// What the program printed.
    pub printed: String,
}

impl Trial {
    /// `options` are variables such as `GPUPROF_NO_HOST`, set to 1. Of the user's own, only those about CUPTI apply.
    pub fn run(runner: Runner, mut command: Command, options: &[&str]) -> Finding<Self> {
        let library = crate::library::path().map_err(|error| {
            Reason::new(
                "no_library",
                format_args!("{error:#}"),
                "`gpuprof lib-path` must work first",
            )
        })?;
        let scratch = tempfile::tempdir()?;
        for spec in TABLE
            .iter()
            .filter(|spec| !matches!(spec.name, "cupti" | "yield-cupti"))
        {
            command.env_remove(spec.variable());
        }
        command
            .env_remove(wire::SOCKET_VARIABLE)
            .env(job::RUN_VARIABLE, job::unique_id())
            .env(
                "LD_PRELOAD",
                crate::record::preload_list(
                    &std::env::var_os("LD_PRELOAD").unwrap_or_default(),
                    &library,
                ),
            )
            .env("GPUPROF_OUTPUT", scratch.path())
            .envs(options.iter().map(|option| (option, "1")));
        // A trial of host samples never starts CUDA, so it is sampled from outside.
        let follower = (!options.contains(&"GPUPROF_NO_HOST")).then(|| {
            let job = job::Job::identify(
                &|_| None,
                None,
                &job::Origin::begin(&|_| None, "doctor".as_ref()),
            );
            crate::record::Follower::new(&mut command, scratch.path(), &Default::default(), &job)
        });
        let printed =
            runner.output_watched(&mut command, |pid| follower.map(|it| it.follow(pid)))?;
        let files = folder::process_files(scratch.path())?;
        let readers = files
            .iter()
            .filter_map(|file| Reader::new(folder::open_inside(file).ok()?).ok());
        Ok(Self {
            records: readers.flatten().flatten().collect(),
            printed,
        })
    }

    pub fn on_gpu(runner: Runner, ordinal: u32, options: &[&str]) -> Finding<Self> {
        let trial = Self::run(
            runner,
            Runner::command(Probe::Launch, ordinal.to_string())?,
            &[&["GPUPROF_NO_HOST"], options].concat(),
        )?;
        answer::<()>(&trial.printed).map(|()| trial)
    }

    fn notes(&self) -> impl Iterator<Item = &Note> {
        self.records.iter().filter_map(|record| {
            if let Record::Note(note) = record {
                Some(note)
            } else {
                None
            }
        })
    }

    /// The first note whose code has one of `words`, in their order.
    fn note(&self, words: &[&str]) -> Option<Reason> {
        words
            .iter()
            .find_map(|word| self.notes().find(|note| note.code.contains(word)))
            .cloned()
            .map(Reason::from)
    }

    /// Why `missing` is missing: the library's note, or else that it left none, which is our fault.
    fn why(&self, words: &[&str], missing: &str) -> Reason {
        let unexplained = || {
            Notice::InternalError {
                what: format!("a trial recording has no {missing}, and no note on why"),
            }
            .into()
        };
        self.note(&[words, &["internal_error"]].concat())
            .unwrap_or_else(unexplained)
    }

    fn count(&self, count: impl Fn(&Record) -> usize) -> u64 {
        self.records.iter().map(count).sum::<usize>() as u64
    }

    pub fn tracing(&self) -> Finding {
        let is_kernel = |wanted| {
            self.records.iter().any(|record| matches!(record, Record::Shape { id, shape } if *id == wanted && matches!(shape.work, Work::Kernel(_))))
        };
        let timed = self.count(|record| match record {
            Record::Ops(ops) => ops
                .0
                .iter()
                .filter(|op| op.duration_ns.is_some() && is_kernel(op.shape))
                .count(),
            _ => 0,
        });
        let words = [
            "no_cupti",
            "other_subscriber",
            "yielded",
            "cupti_failed",
            "cupti_stopped",
        ];
        match timed {
            LAUNCHES => Ok(format!("{LAUNCHES} test launches were recorded and timed")),
            0 if self.note(&words).is_some() => Err(self.why(&words, "launches")),
            _ => Err(self.note(&words).unwrap_or_else(|| {
                Reason::new("tracing_partial", format_args!("CUPTI timed {timed} of {LAUNCHES} test launches"), "Use a libcupti that matches the driver's CUDA version, and name it with GPUPROF_CUPTI")
            })),
        }
    }

    pub fn pc_sampling(&self) -> Finding {
        self.tracing()?;
        let samples = self.count(|record| match record {
            Record::PcSamples(batch) => batch
                .pcs
                .iter()
                .flat_map(|pc| &pc.stalls)
                .map(|&(_, count)| count as usize)
                .sum(),
            _ => 0,
        });
        if samples == 0 {
            Err(self.why(&["sampling_", "no_stall_reasons", "sampler_"], "PC samples"))
        } else {
            Ok(format!("{samples} samples of a test kernel"))
        }
    }

    pub fn jit_forcing(&self) -> Finding {
        self.tracing()?;
        let forced = self
            .records
            .iter()
            .any(|record| matches!(record, Record::Module(module) if module.debug_forced));
        if forced {
            Ok("a test PTX module was compiled with line and debug info".into())
        } else {
            Err(self.why(&["jit_"], "forced module"))
        }
    }

    pub fn counters(&self) -> Finding<BTreeSet<GpuCounter>> {
        self.tracing()?;
        let batches = self.records.iter().filter_map(|record| {
            if let Record::GpuCounters(batch) = record {
                Some(batch)
            } else {
                None
            }
        });
        let counters: BTreeSet<_> = batches
            .flat_map(|batch| batch.counters.iter().copied())
            .collect();
        let words = [
            "counters_forbidden",
            "counters_unsupported",
            "counters_busy",
            "counters_elsewhere",
            "counters_failed",
            "counters_overflow",
        ];
        if counters.is_empty() {
            Err(self.why(&words, "GPU counters"))
        } else {
            Ok(counters)
        }
    }

    pub fn perf_sampling(&self) -> Finding {
        let samples = self.count(|record| match record {
            Record::HostSamples(samples) => samples
                .0
                .iter()
                .filter(|sample| sample.state == ThreadState::Running)
                .count(),
            _ => 0,
        });
        let event = self.records.iter().find_map(|record| {
            if let Record::HostSampler(sampler) = record {
                Some(&sampler.event)
            } else {
                None
            }
        });
        match event {
            // With too little locked memory there are samples, but they have no callers.
            Some(event) if samples > 0 && self.note(&["host_memory_limit"]).is_none() => {
                Ok(format!("{samples} samples of a test loop, on {event}"))
            }
            _ => Err(self.why(&["perf", "host", "threads_unseen"], "host samples")),
        }
    }

    fn has_python_frames(&self) -> bool {
        self.records.iter().any(|record| matches!(record, Record::Stack(stack) if stack.frames.iter().any(|frame| matches!(frame, Frame::Python { .. }))))
    }

    pub fn python_frames(&self) -> Finding<()> {
        if self.has_python_frames() {
            Ok(())
        } else {
            Err(self.why(
                &["python", "perf", "host", "threads_unseen"],
                "Python frames",
            ))
        }
    }
}
