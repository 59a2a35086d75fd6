//! Which compiler made a kernel, told from its symbol. It decides advice only, never a figure.

use crate::kernel::Kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Numba,
    Jax,
    TorchCompile,
    Other,
}

impl Maker {
    pub const ALL: [Self; 4] = [Self::Numba, Self::Jax, Self::TorchCompile, Self::Other];

    pub(crate) fn of(symbol: &str) -> Self {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| symbol.starts_with(prefix));
        if symbol.starts_with("_ZN6cudapy") || has_numba_tags(symbol) {
            Self::Numba
        } else if starts(&["loop_", "input_", "gemm_", "triton_"]) && symbol.contains("_fusion")
            || starts(&["wrapped_", "fusion_"])
        {
            Self::Jax
        } else if starts(&["triton_"]) {
            Self::TorchCompile
        } else {
            Self::Other
        }
    }

    /// How its kernels get source lines, in a few words.
    pub fn line_cure(self) -> &'static str {
        match self {
            Self::Numba => "write @cuda.jit(lineinfo=True)",
            Self::Jax => "record with JAX_ENABLE_COMPILATION_CACHE=false",
            Self::TorchCompile => "unset TRITON_DISABLE_LINE_INFO",
            Self::Other => "build with -lineinfo",
        }
    }
}

/// Numba gives a function two ABI tags, a serial number and its packed options: `B2v1B92cw51…`.
fn has_numba_tags(symbol: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let tags = || {
        symbol
            .split('B')
            .map(|tag| tag.trim_start_matches(is_digit))
    };
    tags().zip(tags().skip(1)).any(|(serial, options)| {
        serial.trim_end_matches(is_digit) == "v" && options.starts_with("cw")
    })
}

impl Kernel {
    pub fn maker(&self) -> Maker {
        Maker::of(&self.symbol)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_tells_its_compiler() {
        for (symbol, maker) in [
            (
                "_ZN8__main__4axpyB3v12B92cw51cXTLSUwv1sE5Array",
                Maker::Numba,
            ),
            ("_Z4axpyB2v1B5cxx11Pf", Maker::Other),
            ("input_reduce_fusion_1", Maker::Jax),
            ("wrapped_transpose", Maker::Jax),
            ("loop_unrolled", Maker::Other),
            ("triton_poi_fused_add_0", Maker::TorchCompile),
        ] {
            assert_eq!(Maker::of(symbol), maker, "{symbol}");
        }
    }
}
