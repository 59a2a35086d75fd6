//! `--from`, `--to`, `--steps` and `--phase`.
//!
//! The profile is read twice. The whole of it says where the cut falls in each process. The second
//! reading finds the same steps, and only then narrows the totals to that stretch.

mod narrow;
mod notes;
mod numbers;
mod plan;
mod steps;

pub use narrow::narrow;
pub use notes::notes;
pub use numbers::number_phases;
pub use plan::plan;
pub use steps::narrow_loop;
