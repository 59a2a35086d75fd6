//! `torch.profiler` traces in `report`, `diff` and `export`.

mod answers;
mod commands;
mod folders;
mod gains;
mod long;
mod made;
mod pytorch;
mod refusals;
mod reports;
mod stragglers;
mod versions;
