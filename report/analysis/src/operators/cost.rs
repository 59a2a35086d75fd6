//! The work of one call.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// A multiplication and an addition are two.
    pub flops: Option<f64>,
    /// Something that the shapes do not show, such as a causal mask, may spare part of them.
    pub at_most: bool,
    /// Each operand read once, and the result written once.
    pub bytes: Option<f64>,
}

impl Cost {
    pub fn of_flops(flops: f64, at_most: bool) -> Self {
        Self {
            flops: Some(flops),
            at_most,
            bytes: None,
        }
    }
}
