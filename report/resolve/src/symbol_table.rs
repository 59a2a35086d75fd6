//! Function names from ELF symbol tables.

use std::ffi::CStr;

use gpuprof_record::limits::name_text;
use object::read::elf::Sym;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::debug_file::Elf;

/// What compilers append to the parts and specialised copies of a function, and linkers to a versioned name.
const SUFFIXES: [&str; 8] = [
    ".cold",
    ".constprop",
    ".isra",
    ".part",
    ".lto_priv",
    ".localalias",
    ".llvm.",
    "@",
];

/// The raw name of the function around each of the sorted `addresses`.
///
/// Only a symbol's own extent counts: in a stripped library the nearest name is that of an unrelated function.
pub(super) fn names<'a>(elf: &Elf<'a>, addresses: &[u64]) -> Vec<Option<&'a [u8]>> {
    let mut best = vec![None; addresses.len()];
    for (symbols, table) in [
        (elf.symbols(), elf.elf_symbol_table()),
        (elf.dynamic_symbols(), elf.elf_dynamic_symbol_table()),
    ] {
        // Read whole, since the cache gives up on a single name of more than 4 KB.
        let Ok(strings) = elf
            .section_by_index(table.string_section())
            .and_then(|section| section.data())
        else {
            continue;
        };
        for symbol in
            symbols.filter(|symbol| symbol.kind() == SymbolKind::Text && !symbol.is_undefined())
        {
            let first = addresses.partition_point(|&address| address < symbol.address());
            let count = addresses[first..]
                .partition_point(|&address| address - symbol.address() < symbol.size());
            let name = strings
                .get(symbol.elf_symbol().st_name(elf.endian()) as usize..)
                .filter(|_| count > 0);
            let Some(name) = name
                .and_then(|name| CStr::from_bytes_until_nul(name).ok())
                .map(CStr::to_bytes)
            else {
                continue;
            };
            // Among aliases, `read` is better than `__read` and `__libc_read`.
            let candidate = (
                symbol.size(),
                symbol.is_local(),
                name.starts_with(b"__"),
                name.len(),
                name,
            );
            for best in best[first..first + count]
                .iter_mut()
                .filter(|best| best.is_none_or(|best| candidate < best))
            {
                *best = Some(candidate);
            }
        }
    }
    best.into_iter()
        .map(|best| Some(best?.4).filter(|name| !name.is_empty()))
        .collect()
}

pub(super) fn is_mangled(raw: &[u8]) -> bool {
    raw.starts_with(b"_Z") || raw.starts_with(b"_R")
}

/// Demangled, and the same for every part of a function.
pub(super) fn readable(raw: &[u8]) -> String {
    let raw = String::from_utf8_lossy(raw);
    let end = SUFFIXES
        .iter()
        .filter_map(|suffix| raw.find(suffix))
        .filter(|&end| end > 0)
        .min();
    let name = &raw[..end.unwrap_or(raw.len())];
    let rust = || Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?));
    let cpp = || cpp_demangle::Symbol::new(name).ok()?.demangle().ok();
    // Unless it looks mangled, `f` would turn into `float`.
    let demangled = is_mangled(name.as_bytes())
        .then(|| rust().or_else(cpp))
        .flatten();
    name_text(demangled.as_deref().unwrap_or(name).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_demangled_and_lose_their_suffixes() {
        for (raw, expected) in [
            ("f", "f"),
            ("step.constprop.0.isra.0", "step"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("_ZN2at4_ops3add4callEi.cold", "at::_ops::add::call(int)"),
            ("_ZN3app4main17h0123456789abcdefE", "app::main"),
            ("_Znot_a_name", "_Znot_a_name"),
        ] {
            assert_eq!(readable(raw.as_bytes()), expected);
        }
    }
}
