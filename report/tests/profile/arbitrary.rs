//! Any sequence of records loads, adds up and can be shown.

use gpuprof_record::*;
use gpuprof_report::model::Selection;
use gpuprof_report::synthetic::{Recording, load_all};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Options, all_views};

fn number() -> impl Strategy<Value = u64> {
    prop_oneof![12 => 0..200u64, 1 => any::<u64>(), 1 => u64::MAX - 9..]
}

/// Few ids, so that most uses find a definition, and some do not.
fn record(kind: u8, [a, b, c, d]: [u32; 4], [x, y, z]: [u64; 3], flag: bool) -> Record {
    use CallKind::*;
    let kinds = [
        Launch,
        GraphLaunch,
        AsyncCopy,
        BlockingCopy,
        Sync,
        Allocation,
        Jit,
        Context,
        GraphBuild,
        Profiler,
    ];
    let state = if flag {
        ThreadState::Running
    } else {
        ThreadState::Blocked
    };
    let (thread, site, stack, shape, device) = (
        ThreadId(b),
        (c > 0).then_some(SiteId(d)),
        StackId(c),
        ShapeId(a),
        DeviceId(d % 2),
    );
    let kernel = Kernel {
        symbol: NameId(b),
        build: flag.then_some(CubinCrc(c.into())),
        grid: [y as u32; 3],
        in_graph: x % 2 == 0,
        ..Kernel::default()
    };
    let works = [
        Work::Kernel(kernel),
        Work::Kernel(kernel),
        Work::Copy {
            direction: Direction::Unknown,
            pageable: flag,
            bytes: y,
        },
        Work::Migration {
            direction: Direction::Unknown,
            bytes: y,
        },
    ];
    let frames = [
        Frame::Unknown,
        Frame::Native {
            image: ImageId(b),
            address: x,
        },
        Frame::Python {
            code: PythonCodeId(b),
            line: y as u32,
        },
    ];
    match kind {
        0 => Record::End { time_ns: x },
        1 => Record::Window {
            time_ns: x,
            open: flag,
        },
        2 if flag => Record::TimelineCapped { time_ns: x },
        2 => Record::Note(Notice::ConditionalGraph.into()),
        3 => Record::Name {
            id: NameId(a),
            text: ["", "r", "_Z1kv", "nccl"][b as usize].into(),
        },
        4 => Record::Stack(Stack {
            id: StackId(a),
            frames: frames[..c as usize].to_vec(),
            truncated: flag,
            borrowed: d,
        }),
        5 => Record::Range(Range {
            id: RangeId(a),
            parent: flag.then_some(RangeId(b)),
            domain: None,
            name: NameId(c),
        }),
        6..=8 => Record::Site {
            id: SiteId(a),
            site: Site {
                thread,
                api: NameId(d),
                kind: kinds[(x % 10) as usize],
                stack: Some(stack),
                range: Some(RangeId(d)),
                captured_by: flag.then_some(StackId(d)),
            },
        },
        9..=11 => Record::Shape {
            id: shape,
            shape: Shape {
                device,
                stream: 0,
                work: works[(z % 4) as usize],
            },
        },
        12 => Record::RangeSpans(Series(vec![RangeSpan {
            start_ns: x,
            duration_ns: y,
            thread,
            range: RangeId(a),
        }])),
        13 => Record::OpTotals(vec![OpTotal {
            shape,
            site,
            count: x,
            untimed: y,
            total_ns: z,
            min_ns: y,
            max_ns: x,
            sum_of_squares_ns2: f64::from_bits(z),
        }]),
        14 => Record::CallTotals(vec![CallTotal {
            site: SiteId(a),
            count: x,
            total_ns: y,
        }]),
        15 => Record::HostTotals(vec![HostTotal {
            thread,
            state,
            stack,
            count: x,
            weight_ns: y,
        }]),
        16 => Record::PcSamples(PcBatch {
            time_ns: x,
            device,
            period: z as u8,
            dropped: x,
            non_user: y,
            pcs: vec![PcCount {
                cubin: CubinCrc(c.into()),
                function: NameId(b),
                offset: x,
                site,
                stalls: vec![(NameId(a), y)],
            }],
        }),
        17 => Record::PythonCode(PythonCode {
            id: PythonCodeId(a),
            function: "f".into(),
            file: String::new(),
        }),
        35 => Record::Snapshot(Box::new(snapshot([a, b, c, d], [x, y, z], flag))),
        18..=22 => Record::HostSamples(Series(vec![HostSample {
            time_ns: x,
            weight_ns: y,
            thread,
            state,
            stack,
        }])),
        23..=27 => Record::Calls(Series(vec![Call {
            start_ns: x,
            duration_ns: y / 8,
            correlation: b,
            site: SiteId(a),
        }])),
        _ => Record::Ops(Series(vec![Op {
            start_ns: x,
            duration_ns: (z % 9 > 0).then_some(y / 16),
            correlation: b,
            shape,
            site,
        }])),
    }
}

fn snapshot([a, b, c, d]: [u32; 4], [x, y, z]: [u64; 3], flag: bool) -> snapshot::Snapshot {
    use snapshot::*;
    let (stream, stack) = (StreamName::Created { handle: z }, Some(StackId(c)));
    let launch = Unfinished {
        time_ns: y,
        thread: ThreadId(b),
        work: Launched::Kernel(flag.then_some(NameId(a))),
        stack,
    };
    let backlog = Backlog {
        stream,
        launches: vec![launch; a as usize],
        omitted: z,
        has_forgotten: flag,
    };
    let thread = ThreadSnapshot {
        stack,
        call: flag.then_some(CallInProgress {
            api: NameId(b),
            since_ns: z,
            waits: true,
            stream: Some(stream),
        }),
        ..ThreadSnapshot::default()
    };
    Snapshot {
        time_ns: x,
        occasion: [Occasion::Signal(y as i32), Occasion::Failure(699 + a)][d as usize % 2],
        streams: vec![backlog; b as usize],
        threads: vec![thread; c as usize],
        communicators: vec![Progress {
            communicator: flag.then_some(1),
            ranks: Some(z as u32),
            collectives: y,
        }],
        ..Snapshot::default()
    }
}

fn recording() -> impl Strategy<Value = Recording> {
    let records = vec(
        (
            0..36u8,
            [0..4u32, 0..4, 0..4, 0..4],
            [number(), number(), number()],
            any::<bool>(),
        ),
        0..120,
    );
    (
        records,
        0..4u32,
        [number(), number(), number()],
        prop::bool::weighted(0.3),
    )
        .prop_map(|(records, rank, [x, y, z], odd)| {
            let mut run = Recording::rank(rank, x as u32);
            run.records.extend(
                records
                    .into_iter()
                    .map(|(kind, ids, numbers, flag)| record(kind, ids, numbers, flag)),
            );
            (
                run.process.windowed,
                run.process.start_ns,
                run.process.boot_id,
            ) = (odd, x / 8, (rank / 3).to_string());
            run.process.clock = Clock {
                monotonic_ns: y,
                unix_ns: z,
                max_error_ns: Some(x),
            };
            (run.tally.kernels, run.tally.launches_without_record) = (y, z);
            run.end(z).clone()
        })
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn no_records_are_too_odd(job in vec(recording(), 1..4), range in prop::option::weighted(0.2, Just("r".to_owned()))) {
        let Ok(profile) = load_all(&job, Selection { range: range.clone(), ..Selection::default() }) else {
            assert!(range.is_some(), "only a missing range is an error");
            return Ok(());
        };
        let idle_ns = gpuprof_report::sum::total(profile.gpus.iter().map(|gpu| gpu.usage.idle_ns));
        assert_eq!(gpuprof_report::sum::total(profile.idle.iter().map(|row| row.idle_ns)), idle_ns);
        for gpu in &profile.gpus {
            assert_eq!(gpu.activity.busy_ns.iter().sum::<u64>(), gpu.usage.busy_ns());
            if profile.processes.iter().all(|process| process.end_ns < u64::MAX) {
                assert_eq!(gpu.observed.seen.total_ns(), gpu.usage.watched_ns());
            }
            let unseen = &gpu.observed.unseen;
            assert!(unseen.is_sorted_by(|a, b| a.span.end <= b.span.start));
        }
        let every_kernel = (!profile.kernels.is_empty()).then(|| "*".into());
        for (kernel, all) in [(None, false), (None, true), (every_kernel, true)] {
            all_views(&profile, &Options { kernel, all });
        }
    }
}
