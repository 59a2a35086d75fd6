//! The crate as its users see it, on small `/proc` and `/sys` trees and on this machine's software events.

mod arithmetic;
mod grammar;
mod live;
mod presets;
mod reasons;
mod trees;
