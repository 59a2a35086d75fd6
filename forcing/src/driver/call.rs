//! The driver's calls that compile, and their parameter blocks.

use std::ffi::{CStr, c_void};

use cupti_sys::raw::{
    CallbackData, DriverStatus, Handle, JitInput, LibraryLoadDataParams, LinkAddDataParams,
    LinkAddFileParams, LinkCreateParams, ModuleLoadDataExParams, ModuleLoadDataParams,
};
use cupti_sys::{Driver, DriverError, ModuleSource};

use super::image::{self, Code};
use super::option_list::RawOptions;

/// The arguments of a call in progress. Writing to them at its entry changes the call.
pub enum Call<'a> {
    Load(ModuleSource, &'a mut ModuleLoadDataParams),
    LoadWithOptions(&'a mut ModuleLoadDataExParams),
    LoadLibrary(&'a mut LibraryLoadDataParams),
    CreateLink(&'a mut LinkCreateParams),
    AddData(&'a mut LinkAddDataParams),
    AddFile(&'a mut LinkAddFileParams),
    CompleteLink(Handle),
    /// Of a link or a library.
    Destroy(Handle),
}

impl Call<'_> {
    /// # Safety
    /// `data` is what CUPTI passed for a driver call, and the result does not leave the callback.
    pub unsafe fn of(data: &CallbackData) -> Option<Self> {
        let block = data.params;
        // SAFETY: the name says which parameters these are.
        unsafe {
            let name = CStr::from_ptr(data.function_name.as_ref()?).to_bytes();
            let load = |source| {
                Some(Self::Load(
                    source,
                    block.cast::<ModuleLoadDataParams>().as_mut()?,
                ))
            };
            let handle = || block.cast::<Handle>().as_ref().copied();
            match name.split(|&byte| byte == b'_').next()? {
                b"cuModuleLoad" => load(ModuleSource::File),
                b"cuModuleLoadData" => load(ModuleSource::Data),
                b"cuModuleLoadFatBinary" => load(ModuleSource::FatBinary),
                b"cuModuleLoadDataEx" => params(block).map(Self::LoadWithOptions),
                b"cuLibraryLoadData" => params(block).map(Self::LoadLibrary),
                b"cuLinkCreate" => params(block).map(Self::CreateLink),
                b"cuLinkAddData" => params(block).map(Self::AddData),
                b"cuLinkAddFile" => params(block).map(Self::AddFile),
                b"cuLinkComplete" => handle().map(Self::CompleteLink),
                b"cuLinkDestroy" | b"cuLibraryUnload" => handle().map(Self::Destroy),
                _ => None,
            }
        }
    }

    /// Reads the options of a call that takes some, and replaces them if `new` is given.
    pub fn swap_options(&mut self, new: Option<RawOptions>) -> Option<RawOptions> {
        let (count, options, values) = match self {
            Self::LoadWithOptions(it) => {
                (&mut it.option_count, &mut it.options, &mut it.option_values)
            }
            Self::LoadLibrary(it) => (&mut it.option_count, &mut it.options, &mut it.option_values),
            Self::CreateLink(it) => (&mut it.option_count, &mut it.options, &mut it.option_values),
            Self::AddData(it) => (&mut it.option_count, &mut it.options, &mut it.option_values),
            Self::AddFile(it) => (&mut it.option_count, &mut it.options, &mut it.option_values),
            _ => return None,
        };
        let old = RawOptions {
            count: *count,
            options: *options,
            values: *values,
        };
        if let Some(new) = new {
            (*count, *options, *values) = (new.count, new.options, new.values);
        }
        Some(old)
    }

    /// The link that it works on.
    pub fn link(&self) -> Option<Handle> {
        match self {
            Self::AddData(params) => Some(params.state),
            Self::AddFile(params) => Some(params.state),
            Self::CompleteLink(link) => Some(*link),
            _ => None,
        }
    }

    /// What it is given. A new link may be given anything.
    ///
    /// # Safety
    /// The program vouches for its arguments.
    pub unsafe fn code(&self) -> Code {
        // SAFETY: the caller vouches for the image.
        unsafe {
            match self {
                Self::LoadWithOptions(params) => image::classify(params.image),
                Self::LoadLibrary(params) => image::classify(params.code),
                Self::AddData(params) if params.input == JitInput::CUBIN => Code::Machine,
                Self::AddFile(params) if params.input == JitInput::CUBIN => Code::Machine,
                _ => Code::Ptx,
            }
        }
    }

    /// The link or library that it has made.
    ///
    /// # Safety
    /// It has succeeded.
    pub unsafe fn made(&self) -> Option<Handle> {
        let place = match self {
            Self::CreateLink(params) => params.state,
            Self::LoadLibrary(params) => params.library,
            _ => return None,
        };
        // SAFETY: the driver has just written there.
        unsafe { place.as_ref() }.copied()
    }

    /// Makes the call with its arguments as they are now. `None` if that cannot be done.
    ///
    /// # Safety
    /// The program vouches for its arguments.
    pub unsafe fn repeat(&self, driver: Driver) -> Option<DriverStatus> {
        // SAFETY: the caller vouches for the arguments.
        let result = unsafe {
            match self {
                Self::Load(source, params) => driver.module_load(*source, params),
                Self::LoadWithOptions(params) => driver.module_load_data_ex(params),
                Self::LoadLibrary(params) => driver.library_load_data(params),
                Self::CreateLink(params) => driver.link_create(params),
                Self::AddData(params) => driver.link_add_data(params),
                Self::AddFile(params) => driver.link_add_file(params),
                Self::CompleteLink(_) | Self::Destroy(_) => return None,
            }
        };
        match result {
            Ok(()) => Some(DriverStatus::SUCCESS),
            Err(DriverError::Call { status, .. }) => {
                Some(status).filter(|&status| status != DriverStatus::ERROR_NOT_PERMITTED)
            }
            Err(_) => None,
        }
    }
}

unsafe fn params<'a, T>(block: *mut c_void) -> Option<&'a mut T> {
    // SAFETY: the caller vouches for the type.
    unsafe { block.cast::<T>().as_mut() }
}
