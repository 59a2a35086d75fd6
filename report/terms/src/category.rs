//! The kinds of work that a step's time is divided among.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Gemm,
    Attention,
    Convolution,
    Normalization,
    Elementwise,
    Reduction,
    Optimizer,
    Communication,
    Copies,
    Other,
    // No kernel has this one.
    Idle,
}

impl Category {
    /// A category's position here is its number.
    pub const ALL: [Self; 11] = [
        Self::Gemm,
        Self::Attention,
        Self::Convolution,
        Self::Normalization,
        Self::Elementwise,
        Self::Reduction,
        Self::Optimizer,
        Self::Communication,
        Self::Copies,
        Self::Other,
        Self::Idle,
    ];

    /// As the JSON spells it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Gemm => "gemm",
            Self::Attention => "attention",
            Self::Convolution => "convolution",
            Self::Normalization => "normalization",
            Self::Elementwise => "elementwise",
            Self::Reduction => "reduction",
            Self::Optimizer => "optimizer",
            Self::Communication => "communication",
            Self::Copies => "copies",
            Self::Other => "other",
            Self::Idle => "idle",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Gemm => "GEMM",
            _ => self.key(),
        }
    }
}
