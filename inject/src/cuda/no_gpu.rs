//! Tells a driver that cannot start from a CUPTI that cannot.

use cupti_sys::raw::DriverStatus;
use cupti_sys::{Driver, DriverError};
use gpuprof_record::Notice;

/// Call it only inside the program's `cuInit`, which a second call then leaves as it would have ended.
///
/// Where the driver has no GPU, `cuptiSubscribe` fails with 15 (CUPTI 12) or 999 (13), as it does for
/// other reasons, and every query answers "not initialized". Only `cuInit` names the cause.
pub fn true_cause(notice: Notice) -> Notice {
    let Notice::CuptiFailed { .. } = notice else {
        return notice;
    };
    let Some(Err(error @ DriverError::Call { status, .. })) =
        Driver::loaded().map(|driver| driver.init())
    else {
        return notice;
    };
    let (error, cure) = (error.to_string(), status.advice().1);
    match status {
        DriverStatus::ERROR_NO_DEVICE => Notice::NoGpu { error, cure },
        _ => Notice::DriverFailed { error, cure },
    }
}
