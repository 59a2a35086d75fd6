//! Advice follows from a kernel's own evidence, and speaks to those who can act on it.

use gpuprof_report::findings::{Finding, Rule, findings};
use gpuprof_report::model::InstructionKind::{self, *};
use gpuprof_report::model::{Issued, LineKind, Profile, Sort, Variant};

use super::kernels::{launched, sampled, stalled};
use super::only;
use crate::MS;
use crate::lines::as_launched;

#[track_caller]
fn says(finding: &Finding, phrases: &[&str]) {
    let words = format!("{} {}", finding.evidence, finding.advice);
    for phrase in phrases {
        assert!(words.contains(phrase), "no `{phrase}` in: {words}");
    }
}

#[test]
fn recorded_kernels_get_the_advice_that_fits_them() {
    let cases: [(&str, Rule, &[&str]); 7] = [
        (
            "lines",
            Rule::SpecialFunctionPipe,
            &[
                "sines",
                "exponentials",
                "polynomial",
                "of its 816 µs in a step",
            ],
        ),
        (
            "lines",
            Rule::SharedMemory,
            &["Bank conflicts slow those accesses", "Pad each row"],
        ),
        (
            "lines",
            Rule::MemoryLatency,
            &["4-byte global loads", "scattered addresses"],
        ),
        (
            "lines",
            Rule::BarrierImbalance,
            &["about 7 of a block's 8 warps", "Spread the work"],
        ),
        (
            "jit-source",
            Rule::SharedMemory,
            &["no sign of bank conflicts", "several results"],
        ),
        (
            "jit-off",
            Rule::SharedMemory,
            &["no sign of bank conflicts", "build with -lineinfo"],
        ),
        (
            "cupy",
            Rule::SpecialFunctionPipe,
            &["for sines:", "polynomial"],
        ),
    ];
    for (recording, rule, phrases) in cases {
        let found = findings(&as_launched(recording).load());
        says(
            found.iter().find(|finding| finding.rule == rule).unwrap(),
            phrases,
        );
    }
}

/// Gives the instruction to blame a sort, and so many issue samples.
fn with_sort(mut profile: Profile, issues: f64, change: impl FnOnce(&mut Sort)) -> Profile {
    let code = profile.kernels[0].code.as_mut().unwrap();
    let sort = &mut code.causes.get_mut(&0).unwrap().sort;
    change(sort);
    code.mix.insert(
        *sort,
        Issued {
            instructions: 1,
            samples: issues,
        },
    );
    profile
}

#[test]
fn advice_on_loads_follows_their_width_and_the_bandwidth_that_they_ask_for() {
    for (blocks, bytes, issues, samples, phrase) in [
        (9_000, 16, 30.0, 70_000, "Only fewer bytes will help"),
        (9_000, 2, 100.0, 100_000, "load 16 a thread"),
        (9_000, 4, 30.0, 400_000, "scattered addresses"),
        (132, 16, 100.0, 280_000, "wide already"),
    ] {
        let profile = launched("k", MS, 1, |launch| launch.grid = [blocks, 1, 1]);
        let profile = sampled(
            profile,
            GlobalLoad,
            &[],
            ("long_scoreboard", samples),
            1_000,
        );
        let profile = with_sort(profile, issues, |sort| sort.bytes = Some(bytes));
        says(
            &only(&profile, Rule::MemoryLatency),
            &[&format!("{bytes}-byte"), phrase],
        );
    }
}

#[test]
fn spills_and_local_arrays_have_different_cures() {
    for (variant, registers, phrase) in [
        (None, 32, "Index it by constants"),
        (Some(Variant::FixedSlot), 32, "Relax __launch_bounds__"),
        (Some(Variant::FixedSlot), 255, "all that a thread can have"),
    ] {
        let profile = launched("k", MS, 1, |launch| launch.registers = registers);
        let profile = sampled(profile, LocalLoad, &[], ("long_scoreboard", 2_000), 8_000);
        says(
            &only(
                &with_sort(profile, 0.0, |sort| sort.variant = variant),
                Rule::RegisterSpills,
            ),
            &[phrase],
        );
    }
}

#[test]
fn low_occupancy_says_how_much_to_give_up() {
    for (registers, shared_bytes, phrase) in [
        (128, 0, "At 80 registers it would hold 24"),
        (32, 100_000, "At 76.0 kB it would hold 24"),
    ] {
        let profile = launched("k", MS, 1, |launch| {
            (launch.registers, launch.shared_bytes) = (registers, shared_bytes)
        });
        says(
            &only(
                &sampled(profile, Other, &[], ("wait", 7_000), 3_000),
                Rule::LowOccupancy,
            ),
            &[phrase],
        );
    }
}

fn without_lines(name: &str, kind: InstructionKind, reason: &str) -> Finding {
    let mut profile = stalled(kind, ("wait", 0), (reason, 7_000));
    let kernel = &mut profile.kernels[0];
    (kernel.demangled, kernel.lines, kernel.line_kind) = (name.into(), Vec::new(), LineKind::None);
    kernel
        .code
        .as_mut()
        .unwrap()
        .causes
        .get_mut(&0)
        .unwrap()
        .line = None;
    findings(&profile).remove(0)
}

#[test]
fn advice_for_a_librarys_kernel_speaks_to_its_caller() {
    for (name, right, wrong) in [
        (
            "void at::native::vectorized_elementwise_kernel<4, Add<float>>(int)",
            "16-bit type",
            "strided",
        ),
        (
            "void at::native::vectorized_elementwise_kernel<8, Add<c10::BFloat16, float>>(int)",
            "torch.compile",
            "16-bit",
        ),
        (
            "void at::native::elementwise_kernel<128, 4, Add<double>>(int)",
            "strided or broadcast",
            "16-bit",
        ),
        (
            "void at::native::elementwise_kernel<128, 4, direct_copy_kernel_cuda>(int)",
            ".contiguous()",
            "broadcast",
        ),
        (
            "void at::native::multi_tensor_apply_kernel<Lerp<float>>(int)",
            "fused=True",
            "16-bit",
        ),
        (
            "nvjet_sm90_tst_64x48_64x15_2x4_h_bz_NNT",
            "batch",
            "torch.compile",
        ),
        (
            "cupy_add__float64_float64_float64",
            "cupy.fuse",
            "torch.compile",
        ),
    ] {
        let advice = without_lines(name, GlobalLoad, "long_scoreboard").advice;
        assert!(advice.contains(right), "{name}: {advice}");
        assert!(
            ![wrong, "-lineinfo", "thread"]
                .iter()
                .any(|word| advice.contains(word)),
            "{name}: {advice}"
        );
    }
    says(
        &without_lines("ampere_sgemm_128x64_nn", SharedLoad, "short_scoreboard"),
        &["by type and shape"],
    );
    says(
        &without_lines("mine(float*)", GlobalLoad, "long_scoreboard"),
        &["neighbouring", "-lineinfo"],
    );

    let small = launched("nvjet_small", MS, 1, |launch| launch.grid = [8, 1, 1]);
    says(&only(&small, Rule::SmallGrid), &["larger batch"]);

    let mut functor = stalled(GlobalLoad, ("wait", 0), ("long_scoreboard", 7_000));
    functor.kernels[0].demangled = "void cub::for_each<Mine>(int)".into();
    says(&only(&functor, Rule::MemoryLatency), &["neighbouring"]);
}
