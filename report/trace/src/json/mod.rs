//! Kineto's JSON, a value at a time.
//!
//! serde_json cannot read it. Times have up to 19 digits, more than its floats keep, and Kineto prints
//! its text by hand: real traces hold `inf`, `nan`, fields with no value, and names that are not UTF-8.

mod cursor;
mod stream;
mod unpack;
mod value;

pub use cursor::{Cursor, Stop};
pub use stream::Stream;
pub use value::Value;
