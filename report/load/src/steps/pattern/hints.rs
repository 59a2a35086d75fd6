//! What the names of kernels and host functions say about a loop.
//!
//! A model's layers repeat as a solver's time steps do, and often nothing but names tells them apart.
//! Names are searched in lower case and as they are, mangled or not.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints(u16);

impl Hints {
    pub const PRODUCT: Self = Self(1);
    /// Part of a neural network's layer.
    pub const LAYER: Self = Self(1 << 1);
    pub const ATTENTION: Self = Self(1 << 2);
    /// What a model does once, before or after its layers.
    pub const MODEL_END: Self = Self(1 << 3);
    pub const OPTIMIZER: Self = Self(1 << 4);
    /// An optimizer's, or a solver's.
    pub const UPDATE: Self = Self(1 << 5);
    /// Launched within a function that is named as a step is.
    pub const STEP: Self = Self(1 << 6);
    /// Work that is done now and then, as part of a step.
    pub const DIAGNOSTIC: Self = Self(1 << 7);
    /// Work that is done between steps.
    pub const INTERLUDE: Self = Self(1 << 8);
    /// Fills a buffer.
    pub const INPUT: Self = Self(1 << 9);
    pub const WARM_UP: Self = Self(1 << 10);
    pub const GRAPH: Self = Self(1 << 11);
    pub const BACKWARD: Self = Self(1 << 12);
    /// Its time is mostly that of waiting for other ranks.
    pub const COLLECTIVE: Self = Self(1 << 13);
    /// Part of generating one token.
    pub const DECODE: Self = Self(1 << 14);

    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    pub fn of_kernel(symbol: &str) -> Self {
        let name = symbol.to_ascii_lowercase();
        let hints = Self::found(&name, KERNELS) | Self::found(&name, BOTH);
        // A rotary embedding is in every layer.
        match name.contains("rotary") {
            true => Self::LAYER,
            false => hints,
        }
    }

    /// `function` is without its scope and parameters.
    pub fn of_function(function: &str) -> Self {
        let name = function.to_ascii_lowercase();
        Self::found(&name, FUNCTIONS) | Self::found(&name, BOTH)
    }

    fn found(name: &str, table: &[(Self, &[&str])]) -> Self {
        let fits = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let rows = table.iter().filter(|(_, words)| fits(words));
        rows.fold(Self::default(), |all, &(own, _)| all | own)
    }
}

impl std::ops::BitOr for Hints {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Hints {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[rustfmt::skip]
const KERNELS: &[(Hints, &[&str])] = &[
    (Hints::PRODUCT, &["gemm", "gemv", "matmul", "mul_mat", "nvjet", "cutlass", "cijk_", "linear", "marlin"]),
    (Hints::ATTENTION, &["attention", "attn", "fmha", "flash", "sdpa"]),
    (Hints::LAYER, &[
        "attention", "attn", "fmha", "flash", "sdpa", "softmax", "rms_norm", "rmsnorm", "batch_norm", "batchnorm",
        "group_norm", "groupnorm", "cudnn", "convol", "conv2d", "conv_", "fprop", "dgrad", "wgrad", "gelu", "silu",
        "relu", "mlp", "ffn",
    ]),
    (Hints::MODEL_END, &["embed", "indexselect", "logits", "lm_head", "loss", "cross_entropy"]),
    (Hints::OPTIMIZER, &["multi_tensor_apply", "rmsprop", "adagrad"]),
    (Hints::UPDATE, &["update", "apply", "step"]),
    (Hints::COLLECTIVE, &["nccl", "allreduce", "all_reduce", "cross_device_reduce", "nvshmem"]),
    (Hints::INPUT, &["distribution", "rand", "fill", "init", "memset"]),
];

const FUNCTIONS: &[(Hints, &[&str])] = &[
    (Hints::STEP, &["step"]),
    (Hints::WARM_UP, &["warmup", "warm_up", "autotun"]),
];

#[rustfmt::skip]
const BOTH: &[(Hints, &[&str])] = &[
    (Hints::LAYER, &["layer", "forward", "backward"]),
    (Hints::BACKWARD, &["backward", "bwd", "dgrad", "wgrad", "_grad"]),
    (Hints::OPTIMIZER, &["optimizer", "optim_", "adam", "sgd"]),
    (Hints::DECODE, &["decode", "gemv", "paged"]),
    (Hints::DIAGNOSTIC, &["residual_norm", "diagnos", "checkpoint_", "save_", "snapshot", "monitor", "metric", "logging"]),
    (Hints::INTERLUDE, &["eval_", "_eval", "evaluation", "validat", "prefill"]),
];
