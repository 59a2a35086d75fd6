//! Questions asked of a [`Profile`](gpuprof_model::Profile). Lists come heaviest first, and whole.
#![forbid(unsafe_code)]

mod callers;
mod command;
pub mod diff;
pub mod findings;
mod host;
mod operators;
mod ranges;
mod ranks;
mod transfers;
mod unobserved;
mod verdict;
pub mod words;

pub use callers::{Caller, SiteWork, by_call_site, callers};
pub use command::report_command;
pub use gpuprof_model::call_site;
pub use host::{HostFunction, Waiting, host_functions, self_function, waiting};
pub use operators::{Operator, operators};
pub use ranges::{RangeWork, ranges};
pub use ranks::{RankSpread, RankTotal, RankWork, Ranks, kernel_ranks, ranks};
pub use transfers::{TransferTotal, transfers};
pub use unobserved::{Unobserved, unobserved};
pub use verdict::{Bound, Verdict, verdict};

use gpuprof_model::{KernelId, Profile, Work, WorkTotal};

/// The totals that are of kernels.
pub fn kernel_work(profile: &Profile) -> impl Iterator<Item = (KernelId, &WorkTotal)> {
    profile
        .work
        .iter()
        .filter_map(|work| match profile[work.shape].work {
            Work::Kernel(kernel, _) => Some((kernel, work)),
            Work::Transfer(..) => None,
        })
}
