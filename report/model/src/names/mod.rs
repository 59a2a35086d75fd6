//! Names for people: demangled, short, and still distinct.

mod distinct;
#[cfg(test)]
mod examples;
mod generated;
mod languages;
mod libraries;
mod operator;
mod outline;
mod parts;
mod path;
mod reading;
mod stem;
mod symbol;
mod telling;
mod wrappers;

pub use distinct::{name_kernels, short_names};
pub use operator::{BACKWARD, is_operator, operator_name};
pub use parts::{base_name, file_name, function_name};
pub use reading::Reading;
pub use stem::{Stem, range_stem};
pub use symbol::demangle;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangled_names_are_demangled() {
        assert_eq!(
            demangle("_Z10math_boundPKfPfi"),
            "math_bound(float const*, float*, int)"
        );
        assert_eq!(
            demangle("_ZN6kernel3add17h0123456789abcdefE"),
            "kernel::add"
        );
        assert_eq!(
            (demangle("f"), demangle("_Zbroken")),
            ("f".into(), "_Zbroken".into())
        );
    }

    #[test]
    fn functions_lose_all_but_their_name_and_owner() {
        for (full, short) in [
            ("main", "main"),
            ("app::clamp[abi:v2][abi:cw51](float)", "app::clamp"),
            ("<module>", "<module>"),
            ("Net.forward", "Net.forward"),
            (
                "void a::(anonymous namespace)::k<b::c<1>, 2>(int, d::e)",
                "k",
            ),
            (
                "std::vector<int> a::Solver<float>::step(int) const",
                "Solver::step",
            ),
            ("a::Sum::operator()(float) const", "Sum::operator()"),
            ("a::operator<<(a::Out&, int)", "a::operator<<"),
            (
                "run(int)::{lambda(int)#1}::operator()(int) const",
                "operator()",
            ),
            (
                "<app::Job as core::ops::Drop>::drop",
                "<app::Job as core::ops::Drop>::drop",
            ),
        ] {
            assert_eq!(function_name(full), short);
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_name_is_too_odd(name in "(operator|::|[a:é<>(){} ]){0,12}") {
            assert!(name.contains(base_name(&name)));
            assert_eq!(function_name(&name).is_empty(), name.is_empty());
        }
    }
}
