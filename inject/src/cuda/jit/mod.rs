//! Forces line and debug info onto code that the driver compiles.
//!
//! The driver reads a call's arguments from the callback's parameter block, so writing there
//! changes the call, however the program found the function. The driver's cache is keyed by the
//! options, so what is forced here never reaches a run without gpuprof.

mod bare_ptx;
mod fat_binary;
mod image;
mod option_list;
mod substitute;

use std::sync::{Mutex, MutexGuard, PoisonError};

use cupti_sys::JitOption;
use cupti_sys::raw::{
    CallbackData, DriverStatus, Handle, JitInput, LibraryLoadDataParams, LinkAddDataParams,
    LinkCreateParams, ModuleLoadDataExParams,
};
use gpuprof_record::options::JitInfo;
use gpuprof_record::{CubinCrc, Notice};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::substitute::Replaced;

use self::image::Code;
use self::option_list::{OptionList, RawOptions};
use super::api::Role;
use super::thread::Thread;
use super::{Cuda, calls};

/// The options of a call in progress.
pub struct Forced {
    list: OptionList,
    debug: bool,
}

#[derive(Default)]
pub struct Forcing {
    /// A link writes outputs to its options until it is destroyed, and a library may compile
    /// lazily, so their lists outlive the call.
    kept: Mutex<FxHashMap<Handle, OptionList>>,
    debug_builds: Mutex<FxHashSet<CubinCrc>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Forcing {
    /// Whether this cubin, just loaded with debug info on this thread, has it because of us.
    pub fn claim_debug_build(&self, thread: &Thread, crc: CubinCrc) -> bool {
        let forced = thread
            .forced
            .borrow()
            .as_ref()
            .is_some_and(|forced| forced.debug);
        if forced {
            lock(&self.debug_builds).insert(crc);
        }
        forced
    }

    pub fn forced_debug_on(&self, crc: CubinCrc) -> bool {
        lock(&self.debug_builds).contains(&crc)
    }
}

/// Reads the options of a call that takes some, and replaces them if `new` is given.
unsafe fn swap_options(
    role: Role,
    data: &CallbackData,
    new: Option<RawOptions>,
) -> Option<RawOptions> {
    macro_rules! swap_in {
        ($params:ty) => {{
            // SAFETY: the role says which parameters these are.
            let params = unsafe { data.params.cast::<$params>().as_mut() }?;
            let old = RawOptions {
                count: params.option_count,
                options: params.options,
                values: params.option_values,
            };
            if let Some(new) = new {
                (params.option_count, params.options, params.option_values) =
                    (new.count, new.options, new.values);
            }
            Some(old)
        }};
    }
    match role {
        Role::LoadModuleWithOptions => swap_in!(ModuleLoadDataExParams),
        Role::LoadLibrary => swap_in!(LibraryLoadDataParams),
        Role::LinkCreate => swap_in!(LinkCreateParams),
        Role::LinkAddData => swap_in!(LinkAddDataParams),
        _ => None,
    }
}

/// # Safety
/// `data` is that of the entry of a call with this role.
pub unsafe fn before(cuda: &Cuda, thread: &Thread, role: Role, data: &CallbackData) {
    let wanted = cuda.session.process.options.jit_info;
    if let Role::LoadModule(source) = role
        && wanted != JitInfo::Off
    {
        // SAFETY: the role says which call this is.
        thread
            .replaced
            .replace(unsafe { substitute::before(source, data) });
    }
    // SAFETY: the role says which parameters these are, and the program vouches for their arrays.
    let Some(mut list) =
        (unsafe { swap_options(role, data, None).and_then(|caller| OptionList::copy_of(caller)) })
    else {
        return;
    };
    // SAFETY: as above; `swap_options` has found the block to be there.
    let code = unsafe {
        match role {
            Role::LoadModuleWithOptions => {
                image::classify((*data.params.cast::<ModuleLoadDataExParams>()).image)
            }
            Role::LoadLibrary => {
                image::classify((*data.params.cast::<LibraryLoadDataParams>()).code)
            }
            Role::LinkAddData
                if (*data.params.cast::<LinkAddDataParams>()).input == JitInput::CUBIN =>
            {
                Code::Machine
            }
            _ => Code::Ptx,
        }
    };
    let is_on = |option| list.number(option).is_some_and(|value| value != 0);
    // The program's own debug info has lines already.
    if wanted == JitInfo::Off
        || code == Code::Machine
        || (is_on(JitOption::GENERATE_DEBUG_INFO) && role != Role::LoadModuleWithOptions)
    {
        return;
    }
    let mut debug = wanted == JitInfo::Debug
        && role == Role::LoadModuleWithOptions
        && code == Code::Ptx
        && !is_on(JitOption::GENERATE_DEBUG_INFO);
    if debug && is_on(JitOption::OPTIMIZATION_LEVEL) {
        cuda.session.note(Notice::JitConflict);
        debug = false;
    }
    list.turn_on(JitOption::GENERATE_LINE_INFO);
    if debug {
        list.turn_on(JitOption::GENERATE_DEBUG_INFO);
    }
    // SAFETY: the list's arrays live until `after`, or longer.
    unsafe { swap_options(role, data, Some(list.raw())) };
    thread.forced.replace(Some(Forced { list, debug }));
}

/// # Safety
/// `data` is that of the exit of a call with this role.
pub unsafe fn after(cuda: &Cuda, thread: &Thread, role: Role, data: &CallbackData) {
    // SAFETY: the role says which parameters these are. The calls on a link take it first, and the
    // program keeps its options valid as long as the driver writes to them.
    unsafe {
        if let Some(replaced) = thread.replaced.take() {
            substitute::after(cuda, data, replaced);
        }
        if let Some(Forced { mut list, debug }) = thread.forced.take() {
            swap_options(role, data, Some(list.caller));
            let succeeded = calls::status_of(data) == DriverStatus::SUCCESS;
            if role == Role::LoadModuleWithOptions
                && !succeeded
                && load_again(cuda, data, list.caller, debug).is_some()
            {
                return;
            }
            list.copy_outputs_back();
            let made = match role {
                Role::LinkCreate if succeeded => {
                    (*data.params.cast::<LinkCreateParams>()).state.as_ref()
                }
                Role::LoadLibrary if succeeded => (*data.params.cast::<LibraryLoadDataParams>())
                    .library
                    .as_ref(),
                _ => None,
            };
            if let Some(&handle) = made {
                lock(&cuda.jit.kept).insert(handle, list);
            }
        }
        if let (Role::LinkAddData | Role::LinkOther | Role::LinkDestroy, Some(link)) =
            (role, data.params.cast::<Handle>().as_ref())
        {
            let mut kept = lock(&cuda.jit.kept);
            if role == Role::LinkDestroy {
                kept.remove(link);
            } else if let Some(list) = kept.get_mut(link) {
                list.copy_outputs_back();
            }
        }
    }
}

/// Forcing must not fail a load that would have worked. This tries line info alone, and then the
/// program's own call, whose result and logs the program gets whatever they are.
unsafe fn load_again(
    cuda: &Cuda,
    data: &CallbackData,
    caller: RawOptions,
    had_debug: bool,
) -> Option<()> {
    let driver = cuda.driver?;
    // SAFETY: these are the arguments of the program's own call, and its place for the result.
    unsafe {
        let own_call = *data.params.cast::<ModuleLoadDataExParams>();
        let result = data.return_value.cast::<DriverStatus>().as_mut()?;
        let mut lines = OptionList::copy_of(caller)?;
        lines.turn_on(JitOption::GENERATE_LINE_INFO);
        lines.clear_error_log();
        let RawOptions {
            count: option_count,
            options,
            values: option_values,
        } = lines.raw();
        if had_debug
            && driver
                .module_load_data_ex(&ModuleLoadDataExParams {
                    option_count,
                    options,
                    option_values,
                    ..own_call
                })
                .is_ok()
        {
            lines.copy_outputs_back();
            cuda.session.note(Notice::JitConflict);
            *result = DriverStatus::SUCCESS;
            return Some(());
        }
        OptionList::copy_of(caller)?.clear_error_log();
        match driver.module_load_data_ex(&own_call) {
            Ok(()) => {
                cuda.session.note(Notice::JitRefused);
                *result = DriverStatus::SUCCESS;
            }
            Err(cupti_sys::DriverError::Call { status, .. }) => *result = status,
            Err(_) => return None,
        }
    }
    Some(())
}
