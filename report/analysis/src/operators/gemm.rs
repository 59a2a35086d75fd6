//! Matrix products. `linear`, `matmul` and `einsum` come down to these.

use super::call::{Call, elements};
use super::cost::Cost;

/// The argument that is the left factor. The right one follows it.
pub fn left_factor(call: &Call) -> Option<usize> {
    match call.aten_name()? {
        "mm" | "bmm" | "mv" | "_scaled_mm" | "_int_mm" => Some(0),
        "addmm" | "addmm_" | "baddbmm" | "baddbmm_" | "addmv" | "addmv_" | "_addmm_activation" => {
            Some(1)
        }
        _ => None,
    }
}

/// A bias is not counted. `width` is that of an element.
pub fn cost(call: &Call, width: Option<f64>) -> Option<Cost> {
    let at = left_factor(call)?;
    let (left, right) = (call.size(at)?, call.size(at + 1)?);
    let columns = if right.len() > 1 {
        *right.last()? as f64
    } else {
        1.0
    };
    let result = elements(left.split_last()?.1) * columns;
    // Factors of one byte give a result of some wider type.
    let width = width.filter(|&width| width > 1.0);
    Some(Cost {
        bytes: width.map(|width| width * (elements(left) + elements(right) + result)),
        ..Cost::of_flops(2.0 * elements(left) * columns, false)
    })
}
