use std::collections::BTreeSet;

use gpuprof_record::{CubinCrc, Op, Record, Series};
use gpuprof_report::analysis::matching_kernels;
use gpuprof_report::model::Samples;
use gpuprof_report::synthetic::Recording;

use crate::{json, kernel, note};

#[test]
fn launches_give_their_statistics_and_untimed_ones_only_count() {
    let mut run = Recording::new(1);
    let (site, shape, wider) = (
        run.launch_site(&[]),
        run.kernel("k"),
        run.kernel_with("k", |kernel| kernel.grid = [2048, 1, 1]),
    );
    run.launch(site, shape, 0, 10)
        .launch(site, shape, 100, 20)
        .launch(site, wider, 200, 60);
    run.push(Record::Ops(Series(vec![Op {
        start_ns: 300,
        duration_ns: None,
        correlation: 0,
        shape,
        site: None,
    }])));
    let profile = run.end(400).load();
    let (kernel, launches) = (&profile.kernels[0], profile.kernels[0].launches);
    assert_eq!(
        (launches.count, launches.untimed, launches.total_ns),
        (4, 1, 90)
    );
    assert_eq!(
        (launches.min_ns(), launches.mean_ns(), launches.max_ns()),
        (Some(10), Some(30.0), Some(60))
    );
    assert_eq!(launches.deviation_ns(), Some(700f64.sqrt()));
    assert_eq!(
        (
            kernel.config().unwrap().grid[0],
            kernel.varies(|config| config.grid),
            kernel.varies(|config| config.block)
        ),
        (2048, true, false)
    );
    assert!(note(&profile, "untimed").starts_with("1 GPU operation"));
    assert!(
        json(&profile)["kernels"][0]["samples"].is_null(),
        "nothing sampled it"
    );
}

#[test]
fn launches_of_an_unknown_build_join_the_only_build_or_else_stand_alone() {
    let mut run = Recording::new(1);
    let site = run.launch_site(&[]);
    for (symbol, build, ns) in [
        ("one", None, 1),
        ("two", None, 20),
        ("two", Some(1), 300),
        ("two", Some(2), 4_000),
    ] {
        let shape = run.kernel_with(symbol, |kernel| kernel.build = build.map(CubinCrc));
        run.launch(site, shape, 0, ns);
    }
    run.pc_samples(CubinCrc(1), "one", 10, &[(0, "wait", 7)])
        .pc_samples(CubinCrc(1), "never_launched", 10, &[(0, "wait", 3)]);
    let profile = run.end(5_000).load();
    let rows: Vec<_> = profile
        .kernels
        .iter()
        .map(|row| {
            (
                &*row.symbol,
                row.build.map(|crc| crc.0),
                row.launches.total_ns,
                row.samples().count,
            )
        })
        .collect();
    assert_eq!(
        rows,
        [
            ("two", Some(2), 4_000, 0),
            ("two", Some(1), 300, 0),
            ("two", None, 20, 0),
            ("one", Some(1), 1, 7),
            ("never_launched", Some(1), 0, 3)
        ]
    );
    assert_eq!(
        profile
            .kernels
            .iter()
            .flat_map(|row| [&row.name, &row.id])
            .collect::<BTreeSet<_>>()
            .len(),
        10
    );
    assert!(note(&profile, "unknown_build").contains("counted once"));
    assert!(json(&profile)["kernels"][4]["gpu_time_ns"].is_null());
}

#[test]
fn samples_stay_raw_and_shares_weigh_them_by_period() {
    let mut run = Recording::new(1);
    run.pc_samples(CubinCrc(1), "k", 5, &[(0, "wait", 800)])
        .pc_samples(CubinCrc(1), "k", 10, &[(16, "barrier", 75)]);
    let profile = run.end(1).load();
    let kernel = kernel(&profile, "k");
    assert_eq!(
        (kernel.samples().count, kernel.stalls.main()),
        (875, Some("barrier"))
    );
    assert_eq!(
        kernel.stalls.of("barrier").share_of(kernel.samples()).value,
        0.75
    );
    assert_eq!(kernel.samples().effective_count().round(), 132.0);
}

#[test]
fn an_interval_is_wilsons() {
    let share = Samples::new(20, 9).share_of(Samples::new(100, 9));
    assert_eq!(
        [share.low, share.value, share.high].map(|x| (x * 1e4).round()),
        [1334.0, 2000.0, 2888.0]
    );
}

#[test]
fn short_names_stay_distinct_and_can_be_searched() {
    let long = |end: &str| "x".repeat(10_000) + end + &"y".repeat(10_000);
    let symbols = [
        "_Z5scaleIfEvPT_",
        "_Z5scaleIdEvPT_",
        "_Z4copyPf",
        "_Z4copyPi",
        "_ZN2at6native29vectorized_elementwise_kernelILi8ENS0_11FillFunctorIN3c108BFloat16EEESt5arrayIPcLm1EEEEviT0_T1_",
        "_ZN2at6native29vectorized_elementwise_kernelILi8ENS0_15CUDAFunctor_addIN3c108BFloat16EEESt5arrayIPcLm3EEEEviT0_T1_",
        &long("a"),
        &long("b"),
    ];
    let mut run = Recording::new(1);
    let site = run.launch_site(&[]);
    for (index, symbol) in (0..).zip(symbols) {
        let shape = run.kernel(symbol);
        run.launch(site, shape, 0, 100 - index);
    }
    let profile = run.end(100).load();
    let names: Vec<&str> = profile
        .kernels
        .iter()
        .map(|kernel| kernel.name.as_str())
        .collect();
    assert_eq!(
        names[..6],
        [
            "scale<float>",
            "scale<double>",
            "copy<float>",
            "copy<int>",
            "FillFunctor",
            "CUDAFunctor_add"
        ]
    );
    assert!(names[6] != names[7] && names[6].chars().count() < 140);

    let found = |pattern: &str| {
        matching_kernels(&profile, pattern)
            .map(|ids| ids.iter().map(|id| id.0).collect::<Vec<_>>())
            .map_err(|error| error.to_string())
    };
    assert_eq!(
        (
            found("SCALE"),
            found("vec*add"),
            found("BFloat16"),
            found(&profile.kernels[7].id)
        ),
        (Ok(vec![0, 1]), Ok(vec![5]), Ok(vec![4, 5]), Ok(vec![7]))
    );
    assert!(
        found("scael")
            .unwrap_err()
            .contains("the nearest are scale<")
    );
}
