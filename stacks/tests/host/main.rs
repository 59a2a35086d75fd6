//! Stacks and samples of the test's own threads, compared with what glibc's `backtrace` sees.

mod launch_stacks;
mod recorder;
mod samples;
mod thread_rules;
