//! `stat` and `list` on machines with imitated hardware counters, and beside the real perf.

mod cures;
mod machine;
mod perf;
mod scheduling;
mod scripts;
mod spellings;
