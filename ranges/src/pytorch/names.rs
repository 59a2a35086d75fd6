//! PyTorch numbers each call in the name of its range, as in
//! `aten::mm, seq = 1, op_id = 6, sizes = [[2, 3], [3, 2]], input_op_ids = [(0,-1), (2,0)]`.
//! With those numbers, no name would come twice.

/// Where `field`, which begins with a comma, is in `name`.
#[inline]
fn find(name: &[u8], field: &[u8]) -> Option<usize> {
    (0..name.len()).find(|&at| name[at] == field[0] && name[at..].starts_with(field))
}

/// The operator and its sizes, which together are the name to keep. `None` for any other range.
#[inline]
pub fn lasting_name(name: &[u8]) -> Option<[&[u8]; 2]> {
    let (operator, rest) = name.split_at(find(name, b", op_id = ")?);
    let operator = &operator[..find(operator, b", seq = ").unwrap_or(operator.len())];
    let rest = &rest[find(rest, b", sizes = ").unwrap_or(rest.len())..];
    let sizes = &rest[..find(rest, b", input_op_ids = ").unwrap_or(rest.len())];
    // That is the text of `record_function(name, text)`, whose range is the user's and no operator.
    let is_annotation = sizes == b", sizes = [[]]"
        && find(operator, b"::").is_none()
        && find(operator, b"Backward").is_none();
    Some([operator, if is_annotation { &[] } else { sizes }])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_of_a_call_go_and_its_sizes_stay() {
        for (name, kept) in [
            (
                "aten::mm, seq = 1, op_id = 6, sizes = [[2, 3], [3, 2]], input_op_ids = [(0,-1), (2,0)]",
                Some("aten::mm, sizes = [[2, 3], [3, 2]]"),
            ),
            ("aten::mm, seq = 1, op_id = 6", Some("aten::mm")),
            (
                "SumBackward0, op_id = 2, sizes = [[]]",
                Some("SumBackward0, sizes = [[]]"),
            ),
            (
                "load, then sort, op_id = 1, sizes = [[]]",
                Some("load, then sort"),
            ),
            ("request, seq = 4", None),
            ("", None),
        ] {
            let parts = lasting_name(name.as_bytes()).map(|parts| parts.concat());
            assert_eq!(parts.as_deref(), kept.map(str::as_bytes), "{name}");
        }
    }
}
