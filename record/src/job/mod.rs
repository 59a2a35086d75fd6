//! Which run a process belongs to, and its rank, worked out so that the processes of a job agree
//! without talking.

mod identity;
mod launchers;
mod names;
mod origin;
mod place;
#[cfg(test)]
mod tests;

pub use identity::{Job, RANK_LAUNCH_VARIABLE, RUN_VARIABLE, new_rank_launch};
pub use names::{Lookup, boot_id, file_name_part, from_environment, unique_id};
pub use origin::{ORIGIN_VARIABLE, Origin};
pub use place::rank;
