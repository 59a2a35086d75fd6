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
pub mod counters;
mod errors;
mod profiler;
mod queries;
pub mod records;
mod sampling;
