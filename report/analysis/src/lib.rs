//! Questions asked of a [`Profile`](crate::model::Profile). Lists come heaviest first, and whole.

mod callers;
mod host;
mod operators;
mod ranges;
mod ranks;
mod sites;
pub mod stalls;
mod transfers;
mod verdict;

pub use callers::{Caller, SiteWork, by_call_site, callers};
pub use host::{HostFunction, Waiting, host_functions, self_function, waiting};
pub use operators::{Operator, operators};
pub use ranges::{RangeWork, ranges};
pub use ranks::{RankSpread, RankTotal, RankWork, Ranks, kernel_ranks, ranks};
pub use sites::call_site;
pub use transfers::{TransferTotal, transfers};
pub use verdict::{Bound, Verdict, verdict};

use crate::model::{KernelId, Profile, Work, WorkTotal};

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
