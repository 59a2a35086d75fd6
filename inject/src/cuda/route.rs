//! Sends each of CUPTI's callbacks to its place.

use std::ffi::c_void;

use cupti_sys::{Domain, ResourceId};
use gpuprof_process::Guest;

use super::state::Cuda;
use super::{calls, resources};

/// # Safety
/// The arguments are those of a callback, and `data` is not null.
#[inline]
pub unsafe fn on_callback(
    guest: Guest,
    cuda: &'static Cuda,
    domain: Domain,
    id: u32,
    data: *const c_void,
) {
    // SAFETY: for the length of the callback, `data` points to the struct of its domain.
    unsafe {
        match domain {
            Domain::DRIVER_API => calls::on_call(guest, cuda, id, &*data.cast()),
            Domain::RESOURCE => guest
                .aside(|aside| resources::on_resource(aside, cuda, ResourceId(id), &*data.cast())),
            Domain::STATE => {
                guest.aside(|aside| resources::on_fatal_error(aside, cuda, &*data.cast()))
            }
            _ => {}
        }
    }
}
