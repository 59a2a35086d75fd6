//! Where a step goes.

use gpuprof_terms::Category;
use serde::Serialize;

/// Nanoseconds in a mean step on one GPU. Work that overlaps counts in full in each of its
/// categories, so they may add up to more than the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Categories {
    pub gemm: u64,
    pub attention: u64,
    pub convolution: u64,
    pub normalization: u64,
    pub elementwise: u64,
    pub reduction: u64,
    pub optimizer: u64,
    pub communication: u64,
    pub copies: u64,
    pub other: u64,
    pub idle: u64,
}

/// In the order of [`Category::ALL`].
type Times = [u64; Category::ALL.len()];

impl From<Times> for Categories {
    fn from(times_ns: Times) -> Self {
        let of = |category: Category| times_ns[category as usize];
        Self {
            gemm: of(Category::Gemm),
            attention: of(Category::Attention),
            convolution: of(Category::Convolution),
            normalization: of(Category::Normalization),
            elementwise: of(Category::Elementwise),
            reduction: of(Category::Reduction),
            optimizer: of(Category::Optimizer),
            communication: of(Category::Communication),
            copies: of(Category::Copies),
            other: of(Category::Other),
            idle: of(Category::Idle),
        }
    }
}

impl Categories {
    pub fn times_ns(&self) -> Times {
        [
            self.gemm,
            self.attention,
            self.convolution,
            self.normalization,
            self.elementwise,
            self.reduction,
            self.optimizer,
            self.communication,
            self.copies,
            self.other,
            self.idle,
        ]
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CategoryShare {
    pub category: Category,
    pub label: &'static str,
    /// In a step.
    pub time_ns: u64,
    /// Of the sum of all categories.
    pub share: f64,
}
