//! What an event is counted in.

/// A raw count times `scale` is a number of `name`.
#[derive(Debug, Clone, PartialEq)]
pub struct Unit {
    pub scale: f64,
    pub name: String,
}
