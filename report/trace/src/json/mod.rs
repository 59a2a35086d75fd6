//! Kineto's JSON, a value at a time.
//!
//! Kineto prints its text by hand, and what it prints is often not JSON. Real traces hold `inf`, `nan`
//! and `N/A`, fields with no value, stray commas, and names with bare quotes, backslashes, control
//! characters or bytes that are not UTF-8. serde_json and the other JSON crates stop at the first of
//! these, and one such name would cost the whole trace. To repair the text ahead of them takes a
//! tokenizer that knows where strings end, which is all that [`Cursor`] is. Strings' escapes are left to
//! serde_json.

mod cursor;
mod stream;
mod unpack;
mod value;

pub use cursor::{Cursor, Stop};
pub use stream::Stream;
pub use value::Value;
