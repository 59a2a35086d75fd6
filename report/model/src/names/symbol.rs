//! Undoes the mangling of C++ and Rust, and what nvcc and clang add to keep files apart.

use std::fmt::Write;

/// What clang and LLVM put between a local symbol and the hash of its file. PTX allows no dots.
const HASHED_ENDINGS: [&str; 7] = [
    "__static__",
    "__intern__",
    "__anon__",
    ".static.",
    ".intern.",
    ".llvm.",
    "_$_llvm_$_",
];

/// C++ and Rust symbols; anything else stays as it is.
pub fn demangle(symbol: &str) -> String {
    demangled(symbol).unwrap_or_else(|| symbol.into())
}

pub fn demangled(symbol: &str) -> Option<String> {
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

    let (symbol, mut out) = (unwrapped(symbol), Bounded(String::new()));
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
    done.then(|| without_scopes(&out.0, |scope| scope.starts_with("_INTERNAL_")))
}

/// The symbol as it would be without separate compilation.
pub fn unwrapped(symbol: &str) -> &str {
    let inner = || {
        let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        let inner = rest.get(length.parse().ok()?..)?.strip_prefix('_')?;
        (!inner.is_empty()).then_some(inner)
    };
    let symbol = inner().unwrap_or(symbol);
    let mut cuts = (HASHED_ENDINGS.iter()).filter_map(|ending| symbol.rsplit_once(ending));
    cuts.find(|(name, hash)| !name.is_empty() && hash.len() >= 8 && is_hex(hash))
        .map_or(symbol, |(name, _)| name)
}

/// The file that nvcc names in a local symbol, as in `…__ecfc7f48_5_st_cu_…`.
pub fn file_of(symbol: &str) -> Option<String> {
    let marks = ["__nv_static_", "_GLOBAL__N_", "_INTERNAL_"];
    let start = marks.iter().find_map(|mark| symbol.find(mark))?;
    let (_, rest) = symbol[start..].split_once('_')?;
    let file = rest.match_indices('_').take(8).find_map(|(at, _)| {
        let (hash, rest) = rest[at + 1..].split_once('_')?;
        let (length, rest) = rest
            .split_once('_')
            .filter(|_| hash.len() == 8 && is_hex(hash))?;
        rest.get(..length.parse().ok()?)
    })?;
    let (stem, extension) = file.rsplit_once('_')?;
    Some(format!("{stem}.{extension}"))
}

/// Drops the namespaces that tell a build and not a kernel: those of files, and those that hold a
/// library's version and the GPUs that it was built for.
pub fn without_build_scopes(name: &str) -> String {
    without_scopes(name, |scope| {
        let starts = ["_INTERNAL_", "_GLOBAL__N", "_V_", "CUB_", "THRUST_"];
        starts.iter().any(|start| scope.starts_with(start))
            || scope.strip_prefix("__").is_some_and(is_number)
    })
}

fn without_scopes(name: &str, goes: impl Fn(&str) -> bool) -> String {
    let pieces = name.split_inclusive("::").map(|piece| {
        let Some(text) = piece.strip_suffix("::") else {
            return piece;
        };
        let before =
            text.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        if goes(&text[before.len()..]) {
            before
        } else {
            piece
        }
    });
    pieces.collect()
}

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Numba's ABI tags hold a serial number, which changes with the order of compilation.
pub fn without_tags(name: &str) -> String {
    let mut pieces = name.split("[abi:");
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.split_once(']').map_or(piece, |(_, rest)| rest));
    first.into_iter().chain(rest).collect()
}
