use gpuprof_record::{CallKind, CubinCrc, Record, Site, Stack, StackId, ThreadState};
use gpuprof_report::analysis::{Labels, by_call_site, call_site, callers, ranges};
use gpuprof_report::model::{Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};
use serde_json::json;

use crate::{MS, json, note};

fn launched_from(frames: &[&str]) -> Profile {
    let mut run = Recording::new(1);
    let (site, kernel) = (run.launch_site(frames), run.kernel("k"));
    run.launch(site, kernel, 0, 1).end(1).load()
}

/// The functions that are left, and the one that stands for them.
fn folded(frames: &[&str]) -> (String, String) {
    let profile = launched_from(frames);
    let stack = profile.sites[0].stack;
    let functions: Vec<&str> = profile
        .frames_of(stack)
        .map(|frame| &*frame.function)
        .collect();
    (
        functions.join(" "),
        profile[call_site(&profile, stack).unwrap()]
            .function
            .to_string(),
    )
}

#[test]
fn frames_of_cuda_and_the_interpreter_are_folded_away() {
    let native = [
        "main",
        "step",
        "scale(float*)",
        "__device_stub__Z5scalePf(float*)",
        "cudaLaunchKernel",
        "libcudart_static_4d8b",
        "libcuda.so.1!",
        "libc.so.6!ioctl",
    ];
    assert_eq!(folded(&native), ("main step".into(), "step".into()));
    assert_eq!(
        folded(&["libcuda.so.1!", "callback", "libc.so.6!memcpy"]),
        ("callback memcpy".into(), "callback".into())
    );
    let python = [
        "python3.12!Py_Main",
        "train@/home/t.py:3",
        "python3.12!_PyEval",
        "forward@/v/site-packages/torch/l.py:9",
        "libtorch_cuda.so!gemm",
    ];
    assert_eq!(
        folded(&python),
        ("train forward gemm".into(), "train".into())
    );
    assert_eq!(
        folded(&["python3.99!Py_Main", "libcuda.so.1!cuLaunchKernel"]).0,
        "Py_Main"
    );
}

#[test]
fn only_a_stripped_caller_gets_a_note() {
    assert!(note(&launched_from(&["app!"]), "host_stripped").contains("in app "));
    assert!(
        launched_from(&["libc.so.6!", "main", "libcublas.so.13!", "libcuda.so.1!"])
            .notes
            .is_empty()
    );
}

#[test]
fn callers_share_a_kernel_and_its_hot_lines_by_their_gpu_time() {
    let mut run = crate::lines::recorded("callers");
    let symbol = run.load().kernels[0].symbol.clone();
    run.records
        .retain(|record| !matches!(record, Record::Ops(_)));
    let (often, seldom, kernel) = (
        run.launch_site(&["main@a.c:1", "often@a.c:5"]),
        run.launch_site(&["main@a.c:2", "seldom@a.c:9"]),
        run.kernel(&symbol),
    );
    for (turn, site) in (0..).zip([often, often, seldom, often]) {
        run.launch(site, kernel, turn * MS, MS);
    }
    let profile = run.end(4 * MS).load();
    let caller = &json(&profile)["kernels"][0]["callers"][0];
    assert_eq!(
        (&caller["launches"], &caller["gpu_time_ns"]),
        (&json!(3), &json!(3 * MS))
    );
    assert_eq!(
        caller["stack"][1],
        json!({ "function": "often", "file": "a.c", "line": 5, "kind": "native" })
    );
    let sites = by_call_site(&Labels::of(&profile));
    assert!(
        sites[0].estimated
            && sites[0].hot_lines[0]
                .2
                .abs_diff(3 * sites[1].hot_lines[0].2)
                <= 2
    );

    // Under --exact, all samples but the hottest line's are `often`'s.
    let hot = &profile.kernels[0];
    for record in &mut run.records {
        let Record::PcSamples(batch) = record else {
            continue;
        };
        for pc in &mut batch.pcs {
            pc.site = Some(
                if hot
                    .instructions
                    .get(&pc.offset)
                    .is_some_and(|instruction| instruction.line == Some(0))
                {
                    seldom
                } else {
                    often
                },
            );
        }
    }
    let sites = by_call_site(&Labels::of(&run.load()));
    assert_eq!(
        (
            sites[1].estimated,
            sites[1]
                .hot_lines
                .iter()
                .map(|&(_, line, ns)| (line, ns))
                .collect::<Vec<_>>()
        ),
        (false, vec![(0, MS)])
    );
}

#[test]
fn borrowed_frames_and_capture_stacks_are_kept() {
    let mut run = Recording::new(1);
    let frames = run.frames(&["python3!Py_Main", "train@t.py:30", "libtorch_cpu.so!engine"]);
    run.push(Record::Stack(Stack {
        id: StackId(900),
        frames,
        truncated: false,
        borrowed: 2,
    }));
    let (api, captured_by, kernel) = (
        run.name("cuGraphLaunch"),
        Some(run.stack(&["build"])),
        run.kernel("k"),
    );
    let site = run.define_site(Site {
        thread: run.thread,
        api,
        kind: CallKind::GraphLaunch,
        stack: Some(StackId(900)),
        range: None,
        captured_by,
    });
    let caller =
        json(&run.launch(site, kernel, 0, 1).end(1).load())["kernels"][0]["callers"][0].clone();
    assert_eq!(
        (
            &caller["stack"][0]["borrowed"],
            &caller["stack"][1]["borrowed"]
        ),
        (&json!(true), &json!(null))
    );
    assert_eq!(caller["captured_by"][0]["function"], "build");
}

#[test]
fn work_counts_for_its_innermost_operator() {
    let mut run = Recording::new(1);
    let kernel = run.kernel("k");
    let stacks: [&[&str]; 4] = [
        &[
            "at::_ops::linear::call(at::Tensor const&)",
            "at::_ops::addmm::call(at::Tensor const&)",
            "at::native::gemm()",
        ],
        &["at::_ops::add__Tensor::redispatch(c10::DispatchKeySet)"],
        &[
            "at::native::softmax_cuda(at::Tensor const&)",
            "void at::native::gpu_kernel<int>()",
        ],
        &["main"],
    ];
    for (ns, frames) in [40, 30, 20, 10].into_iter().zip(stacks) {
        let site = run.launch_site(frames);
        run.launch(site, kernel, 0, ns);
    }
    let rows: Vec<_> = crate::whole(&run.end(40).load())
        .operators
        .into_iter()
        .map(|row| (row.name, row.gpu_time_ns.unwrap()))
        .collect();
    assert_eq!(
        rows,
        [
            ("aten::addmm".into(), 40),
            ("aten::add_".into(), 30),
            ("at::native::softmax_cuda".into(), 20)
        ]
    );
}

pub fn with_ranges() -> Recording {
    let mut run = Recording::new(1);
    let (warm, real, outside) = (
        run.kernel("warm"),
        run.kernel("real"),
        run.launch_site(&["main@t.py:1"]),
    );
    let step = run.enter_range("step");
    let in_step = run.launch_site(&["main@t.py:2"]);
    let forward = run.enter_range("forward");
    let in_forward = run.launch_site(&["main@t.py:3"]);
    run.launch(outside, warm, 0, MS)
        .launch(outside, real, MS, MS)
        .launch(in_step, real, 10 * MS, 2 * MS)
        .launch(in_forward, real, 15 * MS, 7 * MS);
    run.range_span(step, 10 * MS, 10 * MS)
        .range_span(forward, 14 * MS, 2 * MS);
    run.host_samples(
        ThreadState::Running,
        &["main@t.py:4", "python3!_PyEval"],
        0..30 * MS,
        MS,
    );
    run.pc_samples(CubinCrc(1), "warm", 9, &[(0, "wait", 5)])
        .pc_samples(CubinCrc(1), "real", 9, &[(0, "wait", 5)])
        .end(30 * MS)
        .clone()
}

#[test]
fn a_range_includes_those_within_it() {
    let profile = with_ranges().load();
    let rows: Vec<_> = ranges(&profile)
        .iter()
        .map(|row| {
            (
                &*profile[row.range].name,
                row.depth,
                row.gpu_time_ns(),
                profile[row.range].host_ns,
            )
        })
        .collect();
    assert_eq!(
        rows,
        [("step", 0, 9 * MS, 10 * MS), ("forward", 1, 7 * MS, 2 * MS)]
    );
}

#[test]
fn selecting_a_range_cuts_launches_and_host_samples_but_not_pc_samples() {
    let select = |name: &str| {
        load_all(
            &[with_ranges()],
            Selection {
                range: Some(name.into()),
                ..Selection::default()
            },
        )
    };
    let profile = select("step").unwrap();
    assert_eq!(
        (
            profile.kernels.len(),
            profile.kernels[0].launches.total_ns,
            profile.kernels[0].samples().count
        ),
        (1, 9 * MS, 5)
    );
    assert_eq!(
        (
            profile.wall_ns,
            profile.gpus[0].usage.idle_ns,
            callers(&profile)[0].len()
        ),
        (12 * MS, 3 * MS, 2)
    );
    let host = &crate::whole(&profile).host[0];
    assert_eq!((host.function.as_str(), host.samples), ("main", 10));
    assert!(note(&profile, "samples_not_cut").contains("--exact"));
    assert!(
        select("stpe")
            .unwrap_err()
            .to_string()
            .ends_with("it has step, forward")
    );
}
