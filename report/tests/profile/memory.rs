//! Device memory: growth from step to step, sums over ranks, and parts of a run.

use gpuprof_record::*;
use gpuprof_report::model::Selection;
use gpuprof_report::synthetic::{Recording, load_all};
use serde_json::{Value, json};

use crate::{MS, Options, json, text};

const STEPS: u64 = 30;

/// A function's name, and what it holds in each step.
type Holder = (&'static str, fn(u64) -> u64);

/// Steps of 10 ms, in the middle of which the holders change.
fn looping(mut run: Recording, holders: &[Holder]) -> Recording {
    let site = run.launch_site(&["main", "step"]);
    let kernels = ["forward", "backward", "update"].map(|name| run.kernel(name));
    run.push(Record::MemoryTracking(MemoryTracking::Began));
    let mut sites = Vec::new();
    for (id, (name, held)) in (0..).map(MemorySiteId).zip(holders) {
        let site = MemorySite {
            place: MemoryPlace::Gpu(DeviceId(0)),
            kind: MemoryKind::Plain,
            stack: Some(run.stack(&["main", name])),
        };
        run.push(Record::MemorySite { id, site });
        let balance = MemoryBalance {
            live_bytes: held(STEPS - 1),
            at_peak_bytes: held(STEPS - 1),
            allocations: 1,
            ..MemoryBalance::default()
        };
        sites.push((id, balance));
    }
    for step in 0..STEPS {
        for (at, kernel) in (0..).zip(kernels) {
            run.launch(site, kernel, (10 * step + 3 * at) * MS, 2 * MS);
        }
        let levels = (0..).zip(holders).map(|(id, (_, held))| MemoryLevel {
            time_ns: (10 * step + 5) * MS,
            site: MemorySiteId(id),
            bytes: held(step),
        });
        run.push(Record::MemoryLevels(Series(levels.collect())));
    }
    let peaks_ns = Vec::new();
    run.push(Record::MemoryBalances(MemoryBalances { sites, peaks_ns }));
    run.end(10 * STEPS * MS);
    run
}

fn growing(memory: &Value) -> Vec<(&str, u64)> {
    let lines = memory["lines"].as_array().unwrap().iter();
    let growth = lines.map(|line| {
        let bytes = line["growth_bytes_per_step"].as_u64().unwrap();
        (line["label"].as_str().unwrap(), bytes)
    });
    growth.filter(|&(_, bytes)| bytes > 0).collect()
}

const LEAK: Holder = ("leak", |step| 1000 * (step + 1));

#[test]
fn only_what_rises_all_through_the_steps_grows() {
    let holders = [
        LEAK,
        ("weights", |_| 5_000_000),
        ("pool_that_fills", |step| 90_000 * step.min(6)),
        ("late_buffer", |step| if step < 20 { 0 } else { 70_000 }),
        ("varying_batch", |step| 10_000 * (1 + step * 7 % 5)),
    ];
    let profile = looping(Recording::new(1), &holders).load();
    let memory = &json(&profile)["memory"];
    assert_eq!(growing(memory), [("leak", 1000)]);
    assert_eq!(memory["growth_bytes_per_step"], 1000);
    // It is too small to be among the first rows, or for the section to be shown, but for its growth.
    let shown = text(&profile, &Options::default());
    assert!(
        shown.contains("growing 1.00 kB a step") && shown.contains("leak"),
        "{shown}"
    );
}

#[test]
fn a_pool_that_grows_every_few_steps_grows_too() {
    let pool: Holder = ("pool", |step| 4000 * (step / 4));
    let report = json(&looping(Recording::new(1), &[pool]).load());
    let [("pool", 900..=1100)] = growing(&report["memory"])[..] else {
        panic!("{:#}", report["memory"]);
    };
}

#[test]
fn growth_is_null_without_steps() {
    let mut run = looping(Recording::new(1), &[LEAK]);
    (run.records).retain(|record| !matches!(record, Record::Ops(_) | Record::Calls(_)));
    let memory = &json(&run.load())["memory"];
    assert_eq!(memory["live_bytes"], 30_000);
    assert!(memory["growth_bytes_per_step"].is_null());
}

#[test]
fn ranks_are_summed_and_the_fullest_is_named() {
    let small: Holder = ("weights", |_| 20_000_000);
    let large: Holder = ("weights", |_| 50_000_000);
    let ranks = [
        looping(Recording::rank(0, 3), &[small]),
        looping(Recording::rank(1, 3), &[large]),
        Recording::rank(2, 3).end(MS).clone(),
    ];
    let profile = load_all(&ranks, Selection::default()).unwrap();
    let memory = &json(&profile)["memory"];
    assert_eq!(memory["sites"].as_array().unwrap().len(), 1);
    assert_eq!(memory["peak_bytes"], 70_000_000);
    assert_eq!(
        memory["remarks"],
        json!([
            "These are sums over processes and GPUs. The highest peak is 50.0 MB, of rank 1 on GPU 0.",
            "Some processes' allocations were not followed, and are missing here."
        ])
    );
    let first = Selection {
        rank: Some(0),
        ..Selection::default()
    };
    let memory = &json(&load_all(&ranks, first).unwrap())["memory"];
    assert_eq!(memory["peak_bytes"], 20_000_000);
    assert_eq!(memory["remarks"], json!([]));
}

#[test]
fn a_cut_says_that_the_peak_is_the_whole_runs() {
    let mut selection = Selection::default();
    selection.cut.to_ns = Some(150 * MS);
    let profile = load_all(&[looping(Recording::new(1), &[LEAK])], selection).unwrap();
    let memory = &json(&profile)["memory"];
    assert_eq!(memory["peak_bytes"], 30_000);
    assert_eq!(growing(memory), [("leak", 1000)]);
    assert!(memory["remarks"][0].as_str().unwrap().contains("whole run"));
}

#[test]
fn owners_are_told_from_the_names_of_libraries_and_functions() {
    let holders: [Holder; 4] = [
        ("libc10_cuda.so!", |_| 8000),
        ("libnccl.so.2!", |_| 4000),
        ("(anonymous namespace)::device_pool_allocate(long)", |_| {
            2000
        }),
        ("train(ncclComm*)", |_| 1000),
    ];
    let report = json(&looping(Recording::new(1), &holders).load());
    let owners = report["memory"]["owners"].as_array().unwrap().iter();
    let rows = owners.map(|it| json!([it["name"], it["is_pool"], it["live_bytes"]]));
    assert_eq!(
        Value::from_iter(rows),
        json!([
            ["PyTorch's pool", true, 8000],
            ["NCCL", false, 4000],
            ["PyCUDA's pool", true, 2000],
            ["other", false, 1000]
        ])
    );
}
