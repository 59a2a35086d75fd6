//! The errors that several parts of CUPTI give.

use crate::ffi::Code;

pub const INVALID_CONTEXT: Code = 3;
pub const INVALID_OPERATION: Code = 7;
pub const NOT_INITIALIZED: Code = 15;
