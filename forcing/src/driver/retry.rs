//! The last resort: a call that has failed with what we added is made again without.
//!
//! CUPTI does not promise that a driver call works inside a callback. So whatever can be foreseen is
//! settled at the entry, and a failure that cannot be of our making is left as it is.

use cupti_sys::Driver;
use cupti_sys::raw::DriverStatus;
use gpuprof_record::Notice;
use gpuprof_record::outbox::Outbox;

use super::call::Call;
use super::option_list::OptionList;

pub fn may_be_ours(status: DriverStatus) -> bool {
    ![
        DriverStatus::SUCCESS,
        DriverStatus::ERROR_NOT_INITIALIZED,
        DriverStatus::ERROR_DEINITIALIZED,
        DriverStatus::ERROR_INVALID_CONTEXT,
        DriverStatus::ERROR_UNSUPPORTED_PTX_VERSION,
    ]
    .contains(&status)
}

/// One way to make the call again.
pub struct Attempt {
    /// `None` for a call that takes no options.
    pub options: Option<OptionList>,
    /// What the user is told if it succeeds.
    pub notice: Notice,
}

/// Makes each attempt in turn, the last of which is the program's own call. The program gets the
/// result and the logs of the last one made, whose options are returned.
///
/// # Safety
/// `call` holds the program's own arguments, and it vouches for them.
pub unsafe fn run(
    driver: Option<Driver>,
    call: &mut Call,
    attempts: Vec<Attempt>,
    result: &mut DriverStatus,
    outbox: &Outbox,
) -> Option<OptionList> {
    let mut last = None;
    for Attempt {
        mut options,
        notice,
    } in attempts
    {
        let own = call.swap_options(options.as_mut().map(OptionList::raw));
        // SAFETY: the caller vouches for the arguments, and the list is a copy of its own.
        let status = unsafe {
            options.as_ref().inspect(|list| list.clear_error_log());
            driver.and_then(|driver| call.repeat(driver))
        };
        call.swap_options(own);
        let Some(status) = status else {
            outbox.note(Notice::JitBrokeLoad);
            break;
        };
        (*result, last) = (status, options);
        if status == DriverStatus::SUCCESS {
            outbox.note(notice);
            break;
        }
    }
    last
}
