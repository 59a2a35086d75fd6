use gpuprof_counters::{Count, Coverage, Measured, Modes, Reading, Refusal, TermReadings, ratios};

use crate::trees::epyc_vm;

/// Recorded on Linux from one process that made 20,000 page faults while it moved between two CPUs. A counter
/// tied to one CPU runs for only part of the time, as a multiplexed one or one on a hybrid CPU does.
const ANY_CPU: Reading = Reading {
    value: 20_000,
    enabled_ns: 141_562_932,
    running_ns: 141_562_932,
};
const CPU_0: Reading = Reading {
    value: 15_000,
    enabled_ns: 141_559_366,
    running_ns: 108_441_160,
};
const CPU_1: Reading = Reading {
    value: 5_000,
    enabled_ns: 141_559_746,
    running_ns: 33_117_574,
};

fn term(subtracted: bool, readings: &[Reading]) -> TermReadings {
    TermReadings {
        factor: if subtracted { -1 } else { 1 },
        readings: readings.to_vec(),
    }
}

fn measure(readings: &[Reading], only_on: Option<&str>) -> Result<Measured, Refusal> {
    Measured::of(&[term(false, readings)], only_on, true)
}

#[test]
fn a_multiplexed_count_is_scaled_and_marked() {
    assert_eq!(
        measure(&[ANY_CPU], None),
        Ok(Measured {
            value: 20_000.0,
            coverage: Coverage::Whole
        })
    );
    let scaled = measure(&[CPU_0], None).unwrap();
    assert_eq!(scaled.value, 19_581.0);
    assert!(matches!(scaled.coverage, Coverage::Scaled { share } if (share - 0.766).abs() < 1e-3));
}

#[test]
fn kinds_of_core_add_up_and_one_alone_is_not_scaled() {
    assert_eq!(
        measure(&[CPU_0, CPU_1], None),
        Ok(Measured {
            value: 20_000.0,
            coverage: Coverage::Whole
        })
    );
    let alone = measure(&[CPU_1], Some("cpu_atom")).unwrap();
    assert!(alone.value == 5_000.0 && matches!(alone.coverage, Coverage::OneKindOfCore { .. }));
}

#[test]
fn not_counted_is_never_zero() {
    let idle = Reading {
        value: 0,
        running_ns: 0,
        ..ANY_CPU
    };
    assert_eq!(
        measure(&[idle], None),
        Err(Refusal::NeverScheduled { watchdog: true })
    );
    assert_eq!(
        measure(&[idle], Some("cpu_atom")),
        Err(Refusal::NeverOnCore {
            pmu: "cpu_atom".into()
        })
    );
    assert_eq!(
        measure(
            &[Reading {
                enabled_ns: 0,
                ..idle
            }],
            None
        ),
        Err(Refusal::NeverRan)
    );
    assert!(Measured::of(&[term(false, &[ANY_CPU]), term(true, &[idle])], None, false).is_err());
}

#[test]
fn a_derived_count_subtracts_and_is_never_negative() {
    let less = Reading {
        value: 500,
        ..ANY_CPU
    };
    let difference = |a, b| {
        Measured::of(&[term(false, &[a]), term(true, &[b])], None, false)
            .map(|measured| measured.value)
    };
    assert_eq!(difference(ANY_CPU, less), Ok(19_500.0));
    assert_eq!(difference(less, ANY_CPU), Err(Refusal::NegativeDifference));
}

fn count(name: &'static str, value: f64, modes: Modes, group: usize, coverage: Coverage) -> Count {
    Count {
        event: epyc_vm().event(name),
        known_as: vec![name],
        modes,
        group: Some(group),
        never_with: Vec::new(),
        result: Ok(Measured { value, coverage }),
    }
}

#[test]
fn a_ratio_needs_the_same_modes_and_moments() {
    let (all, user, half) = (Modes::ALL, Modes::ALL.user_only(), || Coverage::Scaled {
        share: 0.5,
    });
    let ipc = |cycles: &[Count], modes, group, coverage| {
        ratios(
            &[
                cycles,
                &[count("instructions", 300.0, modes, group, coverage)],
            ]
            .concat(),
        )
        .remove(0)
        .value
    };
    let whole = [count("cycles", 200.0, all, 0, Coverage::Whole)];
    assert_eq!(ipc(&whole, all, 1, Coverage::Whole), Ok(1.5));
    assert_eq!(
        ipc(&whole, user, 0, Coverage::Whole),
        Err("instructions:u and cycles count different modes".into())
    );
    assert!(
        ipc(&whole, all, 1, half())
            .unwrap_err()
            .contains("same moments")
    );
    let shared = [
        whole[0].clone(),
        count("PAPI_TOT_CYC", 100.0, user, 1, half()),
    ];
    assert_eq!(ipc(&shared, user, 1, half()), Ok(3.0));
    assert!(ipc(&shared, user, 2, half()).is_err());
    assert_eq!(
        ipc(
            &[count("cycles", 0.0, all, 0, Coverage::Whole)],
            all,
            0,
            Coverage::Whole
        ),
        Err("cycles is 0".into())
    );
}
