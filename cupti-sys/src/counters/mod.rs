//! PM sampling: the GPU's hardware counters, read at intervals with no replay. CUPTI has it from 12.6.

/// Calls a function on a fresh parameter block, and gives the block back with its outputs.
/// The caller vouches for the pointers in it.
macro_rules! call {
    ($cupti:expr, $function:ident, $type:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let mut params = $type { size: size_of::<$type>(), $($field: $value,)* ..Default::default() };
        $cupti.table.$function(&mut params).map(|()| params)
    }};
}

mod plan;
mod sampler;

pub use plan::CounterPlan;
pub use sampler::{CounterSample, CounterSampler, Drained};
