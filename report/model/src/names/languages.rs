//! The spellings of languages whose names must be bent to pass as C or C++.

use super::symbol::is_number;

/// Numba writes each byte that C forbids as `_` and two hex digits, and once added `$` and a count.
pub fn numba(name: &str, is_counted: bool) -> String {
    let counted = ["$24", "_24", "$"].iter().find_map(|mark| {
        name.rsplit_once(mark)
            .filter(|(name, count)| is_counted && !name.is_empty() && is_number(count))
    });
    let name = counted.map_or(name, |(name, _)| name);
    let (mut text, mut rest) = (String::new(), name.replace("_3clambda_3e", "<lambda>"));
    // `conv_3d` is no escape, so only whole characters outside ASCII are taken for one.
    while let Some(first) = rest.chars().next() {
        let letter = (2..=4).find_map(|bytes| escaped_letter(rest.get(..3 * bytes)?));
        text.push(letter.unwrap_or(first));
        rest.drain(..letter.map_or(first.len_utf8(), |letter| 3 * letter.len_utf8()));
    }
    text
}

fn escaped_letter(escapes: &str) -> Option<char> {
    let pairs = escapes.strip_prefix('_')?.split('_');
    let byte = |pair: &str| {
        u8::from_str_radix(pair, 16)
            .ok()
            .filter(|_| pair.len() == 2)
    };
    let bytes: Vec<u8> = pairs.map(byte).collect::<Option<_>>()?;
    String::from_utf8(bytes).ok()?.parse().ok()
}

pub fn is_julia(symbol: &str) -> bool {
    let types = ["13CuDeviceArray", "15CuKernelContext", "16CompilerMetadata"];
    let name = symbol
        .trim_start_matches("_Z")
        .trim_start_matches(char::is_numeric);
    types.iter().any(|name| symbol.contains(name))
        || name.starts_with("julia_") && name.contains(char::is_numeric) && symbol.contains("Int64")
}

/// `julia_step__2368` and `step_` are `step!`, and KernelAbstractions puts `gpu_` before a name.
pub fn julia(name: &str, symbol: &str) -> String {
    let counted = (name.strip_prefix("julia_"))
        .and_then(|name| name.rsplit_once('_').filter(|(_, count)| is_number(count)));
    let name = counted.map_or(name, |(name, _)| name);
    let name = (name.strip_prefix("gpu_"))
        .filter(|_| symbol.contains("16CompilerMetadata"))
        .unwrap_or(name);
    match name.strip_suffix("NOT_").or(name.strip_suffix('_')) {
        Some(name) => format!("{name}!"),
        None => name.into(),
    }
}

/// Flang's `_QMgridPsmooth` and `_QQmain`, and gfortran's `__grid_MOD_smooth`. Fortran's own names
/// are in lower case by then.
pub fn fortran(symbol: &str) -> Option<&str> {
    let name = match symbol.strip_prefix("_Q") {
        Some(rest) if rest.starts_with(['M', 'P', 'F', 'Q']) => {
            rest.rsplit(char::is_uppercase).next()?
        }
        _ => symbol.strip_prefix("__")?.split_once("_MOD_")?.1,
    };
    (!name.is_empty()).then_some(name)
}
