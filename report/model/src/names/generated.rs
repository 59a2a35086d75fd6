//! The names that compilers and languages make for kernels, traced back to the author's function.

use super::symbol::{is_hex, is_number};

/// A generated symbol, taken apart. Hashes are gone.
#[derive(Default)]
pub struct Generated<'a> {
    /// It may be mangled in its turn.
    pub function: &'a str,
    /// Of the directive that the kernel was made from.
    pub line: Option<&'a str>,
    /// Always shown, as `backward` is.
    pub role: Option<&'static str>,
    /// Shown where it tells two kernels apart.
    pub detail: Option<&'a str>,
}

pub fn generated(symbol: &str) -> Option<Generated<'_>> {
    let readers = [
        clang_openmp,
        nvhpc_openmp,
        gcc_offload,
        cray_offload,
        nvhpc_openacc,
        warp,
        taichi,
        triton,
        hashed,
    ];
    let mut readings = readers.iter().filter_map(|read| read(symbol));
    readings.find(|reading| !reading.function.is_empty())
}

/// The text before `mark` and a final number, and that number.
fn numbered<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    text.rsplit_once(mark).filter(|(_, end)| is_number(end))
}

fn directive<'a>((function, line): (&'a str, &'a str), detail: Option<&'a str>) -> Generated<'a> {
    Generated {
        function,
        line: Some(line),
        detail,
        role: None,
    }
}

fn plain<'a>(function: &'a str, detail: Option<&'a str>) -> Generated<'a> {
    Generated {
        function,
        detail,
        ..Generated::default()
    }
}

/// `__omp_offloading_DEVICE_INODE_saxpy_l12`, and a count if the line has several.
fn clang_openmp(symbol: &str) -> Option<Generated<'_>> {
    let rest = symbol.strip_prefix("__omp_offloading_")?;
    let rest = rest.splitn(3, '_').nth(2)?.trim_end_matches("_debug__");
    let (rest, count) =
        numbered(rest, "_").map_or((rest, None), |(rest, count)| (rest, Some(count)));
    Some(directive(numbered(rest, "_l")?, count))
}

/// `nvkernel_saxpy_F1L12_2`.
fn nvhpc_openmp(symbol: &str) -> Option<Generated<'_>> {
    let (rest, count) = numbered(symbol.strip_prefix("nvkernel_")?, "_")?;
    let (rest, line) = numbered(rest, "L")?;
    Some(directive((numbered(rest, "_F")?.0, line), Some(count)))
}

/// `saxpy$_omp_fn$0`, for OpenMP and OpenACC alike.
fn gcc_offload(symbol: &str) -> Option<Generated<'_>> {
    let (function, count) = numbered(symbol, "$_omp_fn$")?;
    Some(plain(function, Some(count)))
}

/// `saxpy_$ck_L12_3`.
fn cray_offload(symbol: &str) -> Option<Generated<'_>> {
    let (function, rest) = symbol.split_once("$ck_L")?;
    let (line, count) = rest.split_once('_').filter(|(line, _)| is_number(line))?;
    Some(directive((function, line), Some(count)))
}

/// `saxpy_12_gpu`, and `saxpy_12_gpu__red` for the end of its reduction.
fn nvhpc_openacc(symbol: &str) -> Option<Generated<'_>> {
    let (rest, ending) = symbol.rsplit_once("_gpu")?;
    let role = match ending {
        "" => None,
        "_red" | "__red" => Some("reduction"),
        _ => return None,
    };
    Some(Generated {
        role,
        ..directive(numbered(rest, "_")?, None)
    })
}

/// `make__locals__step_2c1ddbb7_cuda_kernel_forward`. Early versions have no hash.
fn warp(symbol: &str) -> Option<Generated<'_>> {
    let (rest, role) = match symbol.rsplit_once("_cuda_kernel_")? {
        (rest, "forward") => (rest, None),
        (rest, "backward") => (rest, Some("backward")),
        _ => return None,
    };
    let hashed = rest.rsplit_once('_');
    let name =
        (hashed.filter(|(_, hash)| hash.len() == 8 && is_hex(hash))).map_or(rest, |cut| cut.0);
    let reading = match name.rsplit_once("__locals__") {
        Some((_, "kernel")) | None => plain(name, None),
        Some((outer, inner)) => plain(inner, Some(outer)),
    };
    Some(Generated { role, ..reading })
}

/// `substep_c80_0_kernel_2_range_for`, where 80 counts the kernels that were defined before.
fn taichi(symbol: &str) -> Option<Generated<'_>> {
    let (rest, task) = symbol.rsplit_once("_kernel_")?;
    task.split_once('_').filter(|(count, _)| is_number(count))?;
    let (function, _) = numbered(numbered(rest, "_")?.0, "_c")?;
    Some(plain(function, Some(task)))
}

/// Triton 2 numbers the arguments, and marks the aligned and constant ones: `add_0d1d2c3de`.
fn triton(symbol: &str) -> Option<Generated<'_>> {
    let (function, marks) = symbol.rsplit_once('_')?;
    let (mut rest, mut arguments) = (marks, 0);
    while !rest.is_empty() {
        rest = (rest.strip_prefix(&arguments.to_string())?).trim_start_matches(['c', 'd', 'e']);
        arguments += 1;
    }
    (arguments > 1 && !is_number(marks)).then(|| plain(function, Some(marks)))
}

/// A name that ends in a hash of 64 bits or more, as Mojo's do.
fn hashed(symbol: &str) -> Option<Generated<'_>> {
    let (function, hash) = symbol.rsplit_once('_')?;
    // The tiles and types in a library's names are spelt in these letters too: `f16f16f32f32f32f32`.
    let is_hash = hash.len() >= 16 && is_hex(hash) && hash.contains(['a', 'c', 'd', 'e']);
    (is_hash && !symbol.starts_with("_Z")).then(|| plain(function, None))
}
