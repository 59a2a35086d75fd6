//! The stack of the thread that is making a driver call.

mod capture;
mod here;
mod lender;
mod trie;

pub use capture::ThreadStacks;
