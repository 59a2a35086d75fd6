//! The ranges that PyTorch puts around its operators, such as `aten::mm, sizes = [[2, 3], [3, 4]]`.
//! Those of an imported trace may go on with `, types = […]` and `, values = […]`.

/// What encloses each function of the backward pass.
pub const BACKWARD: &str = "autograd::engine::evaluate_function";

/// Profiles of format 1 have the numbers of each call too.
const FIELDS: [&str; 3] = [", seq = ", ", op_id = ", ", sizes = "];

/// Whether PyTorch made the range for an operator, and not the user for a part of the program.
pub fn is_operator(range: &str) -> bool {
    let prefixes = [
        "aten::",
        BACKWARD,
        "triton_poi_",
        "triton_per_",
        "triton_red_",
        "triton_tem_",
    ];
    prefixes.iter().any(|prefix| range.starts_with(prefix)) || range.contains(", sizes = [")
}

/// `aten::mm`, where the range is an operator's.
pub fn operator_name(range: &str) -> Option<&str> {
    is_operator(range).then(|| {
        let end = FIELDS.iter().filter_map(|field| range.find(field)).min();
        &range[..end.unwrap_or(range.len())]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_are_told_from_the_users_ranges() {
        for (range, name) in [
            ("aten::mm, sizes = [[2, 3], [3, 4]]", Some("aten::mm")),
            ("aten::mm, seq = 1, op_id = 2", Some("aten::mm")),
            ("vllm::rms_norm, sizes = []", Some("vllm::rms_norm")),
            ("triton_poi_fused_add_0", Some("triton_poi_fused_add_0")),
            ("ProfilerStep#3", None),
            ("Solver::step", None),
        ] {
            assert_eq!(operator_name(range), name);
        }
    }
}
