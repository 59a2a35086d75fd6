//! Finds CUPTI, subscribes, and routes its callbacks.

use std::ffi::c_void;
use std::sync::OnceLock;

use cupti_sys::raw::Handle;
use cupti_sys::{Cupti, Domain, Driver, Error, Origin, ResourceId, StateId, Status};
use gpuprof_record::Notice;
use gpuprof_record::options::Options;

use super::{calls, resources};
use crate::process;

pub struct Subscription {
    pub cupti: Cupti,
    pub handle: Handle,
    origin: Origin,
}

/// Never changes once made, so a child forked before `cuInit` can use it.
static SUBSCRIPTION: OnceLock<Result<Subscription, Notice>> = OnceLock::new();

/// For when another tool owns `CUDA_INJECTION64_PATH`, so that the driver will not call us.
/// Recording still begins only with CUDA, at the first callback.
pub fn subscribe_early() {
    if Driver::load().is_ok() {
        get(&process::current().options).ok();
    }
}

pub fn get(options: &Options) -> Result<&'static Subscription, Notice> {
    SUBSCRIPTION
        .get_or_init(|| subscribe(options))
        .as_ref()
        .map_err(Notice::clone)
}

fn subscribe(options: &Options) -> Result<Subscription, Notice> {
    if options.yield_cupti {
        return Err(Notice::Yielded);
    }
    let driver_version = Driver::loaded().and_then(|driver| driver.version().ok());
    let found = Cupti::find(options.cupti.as_deref(), driver_version).map_err(|missing| {
        Notice::NoCupti {
            cure: missing.cure(),
            search: missing.to_string(),
        }
    })?;
    let mut subscription = Subscription {
        cupti: found.cupti,
        handle: Handle::default(),
        origin: found.origin,
    };
    let cupti = subscription.cupti;
    subscription.handle = cupti
        .subscribe(on_callback)
        .map_err(|error| subscription.failure(error))?;
    for id in resources::WATCHED {
        cupti
            .enable_callback(subscription.handle, Domain::RESOURCE, id.0, true)
            .map_err(|error| subscription.failure(error))?;
    }
    // CUPTI before 12.3 has no such domain.
    cupti
        .enable_callback(
            subscription.handle,
            Domain::STATE,
            StateId::FATAL_ERROR.0,
            true,
        )
        .ok();
    Ok(subscription)
}

impl Subscription {
    pub fn failure(&self, error: Error) -> Notice {
        match error.status {
            Status::MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED => Notice::OtherSubscriber,
            _ => Notice::CuptiFailed {
                path: self.origin.path.display().to_string(),
                version: self.cupti.version().0,
                error: error.to_string(),
            },
        }
    }

    /// What the user should know about the copy of CUPTI in use.
    pub fn caveats(&self) -> impl Iterator<Item = Notice> {
        let version = self.cupti.version();
        let newer = version.is_newer_than_checked().then(|| Notice::CuptiNewer {
            path: self.origin.path.display().to_string(),
            version: version.0,
        });
        let ignored = self
            .origin
            .ignored_override()
            .map(|refused| Notice::CuptiOverrideIgnored {
                why: refused.to_string(),
            });
        newer.into_iter().chain(ignored)
    }
}

unsafe extern "C" fn on_callback(_: *mut c_void, domain: Domain, id: u32, data: *const c_void) {
    gpuprof_process::guest::enter(|guest| {
        if domain == Domain::RESOURCE
            && matches!(
                ResourceId(id),
                ResourceId::CU_INIT_FINISHED | ResourceId::CONTEXT_CREATED
            )
        {
            super::begin();
        }
        let Some(cuda) = super::existing().filter(|_| !data.is_null()) else {
            return;
        };
        // SAFETY: for the length of the callback, `data` points to the struct of its domain.
        unsafe {
            match domain {
                Domain::DRIVER_API => calls::on_call(guest, cuda, id, &*data.cast()),
                Domain::RESOURCE => resources::on_resource(cuda, ResourceId(id), &*data.cast()),
                Domain::STATE => resources::on_fatal_error(cuda, &*data.cast()),
                _ => {}
            }
        }
    });
}
