//! Tests of the namer on symbols of each compiler and library.

use super::distinct::short_names;
use super::reading::Reading;

/// Each line is a name, a tab and a symbol. Empty lines part the profiles.
const EXAMPLES: &str = include_str!("examples.txt");

#[test]
fn kernels_have_the_names_that_their_authors_know() {
    let mut wrong = Vec::new();
    for profile in EXAMPLES.split("\n\n") {
        let rows = profile.lines().filter(|line| !line.starts_with('#'));
        let (expected, symbols): (Vec<_>, Vec<_>) =
            rows.map(|row| row.split_once('\t').unwrap()).unzip();
        let names = expected.into_iter().zip(short_names(&symbols));
        wrong.extend(names.filter(|(expected, name)| expected != name));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn another_checkout_or_build_gives_the_same_identity() {
    for pattern in [
        "__nv_static_26__HASH_5_st_cu__Z3runPf__Z6smoothPf",
        "_ZN37_GLOBAL__N__HASH_5_st_cu__Z3runPf4anonEPf",
        "_Z4eachIZN35_INTERNAL_HASH_5_st_cu__Z3runPf3hidEPfEUliE_EvT_",
        "_ZL6smoothPf__intern__HASHHASH",
        "__omp_offloading_fd02_HASH_main_l12",
        "step_HASH_cuda_kernel_forward",
        "_ZN8__main__4axpyB9vHASHB6cw51cXEPf",
        "_ZN3cub19CUB_HASH_SM_90016DeviceScanKernelIfEEvPT_",
        "_Z19julia_step_HASH13CuDeviceArrayI7Float32Li1ELi1EE",
        "_ZN7kernels3add17hHASHHASHE",
    ] {
        let [old, new] =
            ["12345678", "87650000"].map(|hash| Reading::of(&pattern.replace("HASH", hash)));
        assert_eq!(old.identity(), new.identity());
        assert!(old.stem.len() < 20, "{old:?}");
    }
}

#[test]
fn deep_and_endless_symbols_get_a_name() {
    let deep = format!(
        "_ZN7cutlass13device_kernelI4GemmI{}f{}EEEvT_",
        "1aI".repeat(5000),
        "E".repeat(5000)
    );
    assert_eq!(
        short_names(&[&deep, "_ZN3app6smoothIN1a99cut"]),
        ["Gemm", "smooth"]
    );
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_damage_to_a_symbol_leaves_it_without_a_name(row in 0..1000usize, at in 0..400usize, cut in 0..40usize, more in "[é_$<>(){}:, EINZ0-9]{0,3}") {
        let symbols: Vec<_> = EXAMPLES.lines().filter_map(|line| Some(line.split_once('\t')?.1)).collect();
        let symbol = symbols[row % symbols.len()];
        let at = 1 + at % symbol.len();
        let damaged = format!("{}{more}{}", &symbol[..at], symbol.get(at + cut..).unwrap_or_default());
        assert!(short_names(&[symbol, &damaged]).iter().all(|name| !name.is_empty()));
    }
}
