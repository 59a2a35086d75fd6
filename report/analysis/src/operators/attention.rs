//! Fused attention. Only its matrix products are counted, as is usual.

use super::call::Call;
use super::cost::Cost;

#[derive(Clone, Copy)]
enum Layout {
    /// Batch, heads, positions, features.
    HeadsFirst,
    PositionsFirst,
}
use Layout::*;

/// The operator, its layout, and the arguments that ask for a causal mask and for a window.
#[rustfmt::skip]
const OPERATORS: &[(&str, Layout, usize, Option<usize>)] = &[
    ("_flash_attention_forward", PositionsFirst, 8, Some(11)),
    ("_flash_attention_backward", PositionsFirst, 11, Some(15)),
    ("_efficient_attention_forward", PositionsFirst, 9, Some(13)),
    ("_efficient_attention_backward", PositionsFirst, 14, Some(18)),
    ("_cudnn_attention_forward", HeadsFirst, 10, None),
    ("_cudnn_attention_backward", HeadsFirst, 14, None),
    ("_scaled_dot_product_flash_attention", HeadsFirst, 4, None),
    ("_scaled_dot_product_flash_attention_backward", HeadsFirst, 11, None),
    ("_scaled_dot_product_efficient_attention", HeadsFirst, 6, None),
    ("_scaled_dot_product_efficient_attention_backward", HeadsFirst, 11, None),
    ("_scaled_dot_product_cudnn_attention", HeadsFirst, 6, None),
    ("_scaled_dot_product_cudnn_attention_backward", HeadsFirst, 14, None),
    ("_scaled_dot_product_flash_attention_for_cpu", HeadsFirst, 4, None),
    ("_scaled_dot_product_flash_attention_for_cpu_backward", HeadsFirst, 7, None),
];

/// Sequences of several lengths come packed in three dimensions, and have no known cost.
pub fn cost(call: &Call) -> Option<Cost> {
    let name = call.aten_name()?;
    let &(_, layout, causal, window) = OPERATORS.iter().find(|row| row.0 == name)?;
    let is_backward = name.ends_with("backward");
    let tensor = |argument: usize| {
        let size: [u64; 4] = (call.size(argument + usize::from(is_backward))?)
            .try_into()
            .ok()?;
        let [batch, second, third, features] = size.map(|length| length as f64);
        Some(match layout {
            HeadsFirst => (batch * second, third, features),
            PositionsFirst => (batch * third, second, features),
        })
    };
    let ((heads, queries, width), (_, keys, _)) = (tensor(0)?, tensor(1)?);
    let (.., value_width) = tensor(2)?;
    let (pairs, is_exact) = match call.value(causal) {
        Some("False" | "0") => (queries * keys, true),
        Some(_) if queries == keys => (queries * (keys + 1.0) / 2.0, true),
        _ => (queries * keys, false),
    };
    let has_window = window
        .and_then(|at| call.value(at))
        .is_some_and(|it| it != "-1");
    // The backward pass works out the scores again, and then four gradients.
    let per_pair = match is_backward {
        true => 3.0 * width + 2.0 * value_width,
        false => width + value_width,
    };
    Some(Cost::of_flops(
        2.0 * heads * pairs * per_pair,
        !is_exact || has_window,
    ))
}
