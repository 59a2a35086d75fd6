//! CUPTI.

/// Exports each function as `standin_NAME`, for the generated libcupti to forward to.
macro_rules! cupti_api {
    ($($name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(export_name = concat!("standin_", stringify!($name)))]
        pub extern "C" fn $name($($argument: $type),*) -> $crate::ffi::Code {
            fn serve($($argument: $type),*) -> $crate::ffi::Outcome $body
            $crate::process::fail_unless_owner(stringify!($name));
            $crate::ffi::status(serve($($argument),*))
        }
    )*};
}

pub mod activity;
mod buffers;
pub mod callbacks;
pub mod checksum;
pub mod claim;
pub mod counters;
pub mod pool;
mod queries;
pub mod records;
pub mod samples;
mod sampling;
pub mod stalls;

use crate::ffi::{Code, INVALID_VALUE, Outcome, Ptr};

const INVALID_CONTEXT: Code = 3;
const INVALID_OPERATION: Code = 7;
const NOT_INITIALIZED: Code = 15;

/// Reads a parameter struct, whose first field must give its size.
fn sized<T: Copy>(parameters: Ptr<T>) -> Outcome<T> {
    if parameters.cast::<usize>().get()? == size_of::<T>() {
        parameters.get()
    } else {
        Err(INVALID_VALUE)
    }
}
