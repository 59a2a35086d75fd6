//! Operators that visit each element once, and so are bound by memory.

use super::call::{Call, elements};
use super::cost::Cost;
use super::precision::width_of_type;

/// By the number of their operands. A tensor after those is where the result goes.
const OPERATORS: [&str; 3] = [
    "abs clamp clamp_min clamp_max cos elu erf exp gelu hardsigmoid hardswish hardtanh leaky_relu log log1p \
     mish neg reciprocal relu rsqrt sigmoid silu sin softplus sqrt tanh threshold ceil floor round sign tan \
     exp2 expm1 log2 log10 nan_to_num",
    "add div maximum minimum mul pow sub gelu_backward hardswish_backward hardtanh_backward \
     leaky_relu_backward sigmoid_backward silu_backward tanh_backward threshold_backward \
     hardsigmoid_backward mish_backward softplus_backward",
    "addcdiv addcmul lerp",
];

/// Its kernels' one element type, where their names give it. For a conversion, the mean of its two.
pub fn width_in_names(kernels: &[&str]) -> Option<f64> {
    let width = |name: &&str| {
        // What autocast runs: these go between a float and a type of 16 bits.
        if name.contains("float16_copy_kernel") || name.contains("16tofloat32_copy_kernel") {
            return Some(3.0);
        }
        // PyTorch's other kernels convert their operands as they load them.
        let is_plain = name.contains("vectorized_elementwise_kernel") || name.contains("_nocast");
        let converts = name.contains("float8_copy_kernel") || name.contains("complex");
        // Narrow types compute in float, which their kernels' names then hold too.
        let types = ["c10::BFloat16", "c10::Half", "double", "float"];
        let named = types.into_iter().find(|it| name.contains(it))?;
        width_of_type(named).filter(|_| is_plain && !converts)
    };
    let first = width(kernels.first()?)?;
    kernels
        .iter()
        .all(|name| width(name) == Some(first))
        .then_some(first)
}

/// `width` stands in for the types that the call lacks.
pub fn cost(call: &Call, width: Option<f64>) -> Option<Cost> {
    let name = call.aten_name()?;
    let width_of = |at| call.type_of(at).map_or(width, width_of_type);
    let bytes_of = |at| Some(elements(call.size(at)?) * width_of(at)?);
    let bytes = match name {
        "fill_" | "zero_" => bytes_of(0)?,
        "copy_" => bytes_of(0)? + bytes_of(1)?,
        _ => {
            let plain = name.trim_end_matches('_');
            let has = |names: &&str| names.split_whitespace().any(|it| it == plain);
            let last = OPERATORS.iter().position(has)?;
            let tensors = || (0..=last).filter(|&at| call.size(at).is_some());
            let read: f64 = tensors().map(bytes_of).sum::<Option<_>>()?;
            let written = if plain == name {
                let widest = tensors().filter_map(width_of).reduce(f64::max)?;
                widest * broadcast(tensors().map(|at| &*call.sizes[at]))
            } else {
                bytes_of(0)?
            };
            read + written
        }
    };
    Some(Cost {
        bytes: Some(bytes),
        ..Cost::default()
    })
}

/// The elements of the result.
fn broadcast<'a>(sizes: impl Iterator<Item = &'a [u64]>) -> f64 {
    let mut result = Vec::new();
    for size in sizes {
        result.resize(result.len().max(size.len()), 1);
        for (length, &own) in result.iter_mut().zip(size.iter().rev()) {
            if own != 1 {
                *length = own;
            }
        }
    }
    elements(&result)
}
