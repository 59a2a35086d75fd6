//! Names for people: demangled, short, and still distinct.

mod distinct;

pub(crate) use distinct::name_kernels;

/// C++ and Rust symbols; anything else stays as it is.
pub fn demangle(symbol: &str) -> String {
    use std::fmt::Write;

    /// Back references let a short symbol stand for gigabytes.
    struct Bounded(String);
    impl Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            if self.0.len() > 1 << 18 {
                Err(std::fmt::Error)
            } else {
                Ok(())
            }
        }
    }

    let mut out = Bounded(String::new());
    let is_rust = symbol.starts_with("_R") || symbol.contains("17h");
    let done = match rustc_demangle::try_demangle(symbol) {
        Ok(name) if is_rust => write!(out, "{name:#}").is_ok(),
        // Without the prefix, a kernel named `f` would be read as the type `float`.
        _ => {
            symbol.starts_with("_Z")
                && cpp_demangle::Symbol::new(symbol).is_ok_and(|name| {
                    name.structured_demangle(&mut out, &Default::default())
                        .is_ok()
                })
        }
    };
    if done { out.0 } else { symbol.into() }
}

/// The last part of a path, which may be a Windows one.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A demangled function, taken apart.
struct Parts<'a> {
    /// Namespaces and classes, with their last `::`.
    scope: &'a str,
    base: &'a str,
    /// Template arguments, with their brackets.
    arguments: &'a str,
}

impl<'a> Parts<'a> {
    fn whole(name: &'a str) -> Self {
        Self {
            scope: "",
            base: name,
            arguments: "",
        }
    }
}

fn parts(name: &str) -> Parts<'_> {
    let whole = Parts::whole(name);
    if !name.contains(['(', ':', '<']) {
        return whole;
    }
    let (mut depth, mut start, mut base, mut base_end, mut end) = (0usize, 0, 0, None, name.len());
    let mut skip_until = 0;
    for (at, character) in name.char_indices() {
        let rest = &name[at..];
        if at < skip_until {
            continue;
        }
        if depth == 0 && at == base && rest.starts_with("operator") {
            let symbol = &rest["operator".len()..];
            skip_until = at
                + "operator".len()
                + if symbol.starts_with("()") {
                    2
                } else {
                    symbol.len() - symbol.trim_start_matches(['<', '>', '=', '-']).len()
                };
            continue;
        }
        match character {
            '(' | '<' | '{' | '[' => {
                if depth == 0 && at > base && matches!(character, '(' | '<') {
                    base_end.get_or_insert(at);
                    if character == '(' {
                        end = end.min(at);
                    }
                }
                depth += 1;
            }
            ')' | '>' | '}' | ']' => depth = depth.saturating_sub(1),
            ':' if depth == 0 && rest.starts_with("::") => {
                (base, base_end, end, skip_until) = (at + 2, None, name.len(), at + 2)
            }
            // What comes before a space is the return type.
            ' ' if depth == 0 && end == name.len() && !name[base..].starts_with("operator") => {
                (start, base, base_end) = (at + 1, at + 1, None)
            }
            _ => {}
        }
    }
    let base_end = base_end.unwrap_or(end);
    if base >= base_end {
        whole
    } else {
        Parts {
            scope: &name[start..base],
            base: &name[base..base_end],
            arguments: &name[base_end..end],
        }
    }
}

/// Without return type, scope, template arguments and parameters.
pub fn base_name(demangled: &str) -> &str {
    parts(demangled).base
}

/// Like [`base_name`], but with the innermost class or namespace.
pub fn function_name(demangled: &str) -> String {
    let Parts { scope, base, .. } = parts(demangled);
    match scope.strip_suffix("::").map(base_name) {
        Some(owner) if !owner.starts_with(['(', '{']) => format!("{owner}::{base}"),
        _ => base.into(),
    }
}

/// The names, those most like `wanted` first.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &str| {
        strsim::jaro_winkler(
            &wanted,
            &name.chars().take(200).collect::<String>().to_lowercase(),
        )
    };
    let mut names: Vec<_> = names
        .into_iter()
        .map(|name| (likeness(name), name))
        .collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0));
    names.into_iter().map(|(_, name)| name).collect()
}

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
