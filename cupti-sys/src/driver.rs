//! The few calls that we make to the CUDA driver ourselves.

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};

use crate::raw::{
    Context, DeviceAttribute, DriverStatus, Handle, JitInput, JitOption, LibraryLoadDataParams,
    LinkAddDataParams, LinkAddFileParams, LinkCreateParams, ModuleLoadDataExParams,
    ModuleLoadDataParams,
};

const SONAME: &str = "libcuda.so.1";

/// Which of `cuModuleLoad`, `cuModuleLoadData` and `cuModuleLoadFatBinary` is meant. Each takes a
/// place for the module and one pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleSource {
    File,
    Data,
    FatBinary,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DriverError {
    #[error("the NVIDIA driver cannot be loaded: {0}")]
    NotLoadable(String),
    #[error("the NVIDIA driver has no function {0}")]
    MissingFunction(&'static str),
    #[error("{call} failed with {} ({})", status.c_name().unwrap_or("a CUDA error"), status.0)]
    Call {
        call: &'static str,
        status: DriverStatus,
    },
}

type Result<T> = std::result::Result<T, DriverError>;

/// The newest CUDA that a driver runs, as `cuDriverGetVersion` gives it: 12090 is 12.9.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DriverVersion(pub u32);

impl DriverVersion {
    pub fn major(self) -> u32 {
        self.0 / 1000
    }
}

impl fmt::Display for DriverVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.0 % 1000 / 10)
    }
}

/// `libcuda.so.1`, never unloaded. A device is the driver's own `CUdevice`.
#[derive(Debug, Clone, Copy)]
pub struct Driver(&'static Functions);

/// Looks all of them up as the driver is opened, since a lookup takes the loader's lock.
macro_rules! functions {
    ($($name:ident)*) => {
        #[derive(Debug)]
        #[allow(non_snake_case, reason = "the names are NVIDIA's")]
        struct Functions {
            $($name: Option<unsafe extern "C" fn()>,)*
        }

        impl Functions {
            fn of(library: &Library) -> Self {
                Self {
                    // SAFETY: each is a function, and is given its prototype before it is called.
                    $($name: unsafe { library.get(stringify!($name)) }.ok().map(|function| *function),)*
                }
            }
        }
    };
}

functions! {
    cuCtxCreate_v2 cuCtxDestroy_v2 cuCtxGetDevice cuCtxPopCurrent_v2 cuCtxPushCurrent_v2
    cuCtxRecordEvent cuCtxSynchronize cuDeviceGet cuDeviceGetAttribute cuDeviceGetCount
    cuDeviceGetName cuDeviceGetUuid_v2 cuDriverGetVersion cuEventCreate cuEventDestroy_v2
    cuEventQuery cuInit cuLaunchKernel cuLibraryLoadData cuLinkAddData_v2 cuLinkAddFile_v2
    cuLinkCreate_v2 cuModuleGetFunction cuModuleLoad cuModuleLoadData cuModuleLoadDataEx
    cuModuleLoadFatBinary
}

macro_rules! call {
    ($driver:ident.$name:ident($($argument:expr => $type:ty),*)) => {{
        type Prototype = unsafe extern "C" fn($($type),*) -> DriverStatus;
        let call = stringify!($name);
        let function = std::mem::transmute::<Option<unsafe extern "C" fn()>, Option<Prototype>>($driver.0.$name);
        match function.map(|function| function($($argument),*)) {
            Some(DriverStatus::SUCCESS) => Ok(()),
            Some(status) => Err(DriverError::Call { call, status }),
            None => Err(DriverError::MissingFunction(call)),
        }
    }};
}

/// What `dlerror` said, which libloading keeps behind a general message.
pub(crate) fn loader_message(error: &libloading::Error) -> String {
    error
        .source()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

/// A point in a context's work.
pub struct DriverEvent(Driver, Handle);

impl DriverEvent {
    /// It does not block.
    pub fn is_reached(&self) -> Result<bool> {
        let driver = self.0;
        // SAFETY: this is the function's prototype, and the event is live.
        match unsafe { call!(driver.cuEventQuery(self.1 => Handle)) } {
            Err(DriverError::Call {
                status: DriverStatus::ERROR_NOT_READY,
                ..
            }) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }
}

impl Drop for DriverEvent {
    fn drop(&mut self) {
        let driver = self.0;
        // SAFETY: this is the function's prototype, and the event is not used again.
        unsafe { call!(driver.cuEventDestroy_v2(self.1 => Handle)) }.ok();
    }
}

impl Driver {
    /// The driver that this process has loaded already, if any.
    pub fn loaded() -> Option<Self> {
        Self::open(libc::RTLD_NOLOAD).ok()
    }

    pub fn load() -> Result<Self> {
        Self::open(0)
    }

    fn open(flags: c_int) -> Result<Self> {
        // SAFETY: the driver's constructors may run in any process.
        let library = unsafe { Library::open(Some(SONAME), RTLD_LAZY | RTLD_LOCAL | flags) };
        let library = library.map_err(|error| DriverError::NotLoadable(loader_message(&error)))?;
        // In a static, where a leak checker that we cannot turn off sees it.
        static KEPT: OnceLock<Functions> = OnceLock::new();
        let functions = Functions::of(&ManuallyDrop::new(library));
        Ok(Self(KEPT.get_or_init(|| functions)))
    }

    pub fn init(&self) -> Result<()> {
        // SAFETY: this is the function's prototype.
        unsafe { call!(self.cuInit(0 => u32)) }
    }

    /// Works before [`Self::init`].
    pub fn version(&self) -> Result<DriverVersion> {
        let mut version = 0;
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe { call!(self.cuDriverGetVersion(&mut version => *mut u32)) }?;
        Ok(DriverVersion(version))
    }

    pub fn device_count(&self) -> Result<u32> {
        let mut count = 0;
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe { call!(self.cuDeviceGetCount(&mut count => *mut u32)) }.map(|()| count)
    }

    pub fn device(&self, ordinal: u32) -> Result<c_int> {
        let mut device = 0;
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe { call!(self.cuDeviceGet(&mut device => *mut c_int, ordinal => u32)) }
            .map(|()| device)
    }

    /// The device of the calling thread's context.
    pub fn current_device(&self) -> Result<c_int> {
        let mut device = 0;
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe { call!(self.cuCtxGetDevice(&mut device => *mut c_int)) }.map(|()| device)
    }

    /// Under MIG, the instance's UUID.
    pub fn device_uuid(&self, device: c_int) -> Result<[u8; 16]> {
        let mut uuid = [0; 16];
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe { call!(self.cuDeviceGetUuid_v2(&mut uuid => *mut [u8; 16], device => c_int)) }
            .map(|()| uuid)
    }

    pub fn device_name(&self, device: c_int) -> Result<String> {
        let mut name = [0_u8; 256];
        let room = name.len() as c_int - 1;
        // SAFETY: this is the function's prototype, and the buffer has the room stated.
        unsafe {
            call!(self.cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, room => c_int, device => c_int))
        }?;
        Ok(CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned())
    }

    pub fn device_attribute(&self, device: c_int, attribute: DeviceAttribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe {
            call!(self.cuDeviceGetAttribute(&mut value => *mut i32, attribute => DeviceAttribute, device => c_int))
        }?;
        Ok(value)
    }

    /// Creates a context and makes it the calling thread's.
    pub fn create_context(&self, device: c_int) -> Result<Context> {
        let mut context = Context::default();
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe {
            call!(self.cuCtxCreate_v2(&mut context => *mut Context, 0 => u32, device => c_int))
        }?;
        Ok(context)
    }

    /// # Safety
    /// `context` is live, and nobody uses it afterwards.
    pub unsafe fn destroy_context(&self, context: Context) -> Result<()> {
        // SAFETY: this is the function's prototype, and the caller vouches for the context.
        unsafe { call!(self.cuCtxDestroy_v2(context => Context)) }
    }

    /// Compiles PTX in the calling thread's context, and returns one of its kernels.
    pub fn load_kernel(&self, ptx: &CStr, name: &CStr) -> Result<Handle> {
        let (mut module, mut kernel) = (Handle::default(), Handle::default());
        // SAFETY: these are the functions' prototypes, the texts end in NUL, and the outputs are live locals.
        unsafe {
            call!(self.cuModuleLoadDataEx(&mut module => *mut Handle, ptx.as_ptr() => *const c_char, 0 => u32, std::ptr::null() => *const c_void, std::ptr::null() => *const c_void))?;
            call!(self.cuModuleGetFunction(&mut kernel => *mut Handle, module => Handle, name.as_ptr() => *const c_char))?;
        }
        Ok(kernel)
    }

    /// # Safety
    /// `kernel` is live and takes no parameter.
    pub unsafe fn launch(&self, kernel: Handle, blocks: u32, threads: u32) -> Result<()> {
        // SAFETY: this is the function's prototype, and the caller vouches for the kernel.
        unsafe {
            call!(self.cuLaunchKernel(
                kernel => Handle, blocks => u32, 1 => u32, 1 => u32, threads => u32, 1 => u32, 1 => u32, 0 => u32,
                Handle::default() => Handle, std::ptr::null() => *const c_void, std::ptr::null() => *const c_void
            ))
        }
    }

    /// Runs `body` with `context` as the calling thread's.
    pub fn in_context<T>(&self, context: Context, body: impl FnOnce() -> T) -> Result<T> {
        // SAFETY: this is the function's prototype, and the driver rejects an unknown context.
        unsafe { call!(self.cuCtxPushCurrent_v2(context => Context)) }?;
        let (result, mut popped) = (body(), Context::default());
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe { call!(self.cuCtxPopCurrent_v2(&mut popped => *mut Context)) }.ok();
        Ok(result)
    }

    /// Marks all work so far of `context`, which is the current one. It needs the driver of CUDA
    /// 12.5, and ruins an open stream capture.
    pub fn record_context(&self, context: Context) -> Result<DriverEvent> {
        const DISABLE_TIMING: u32 = 2;
        let mut handle = Handle::default();
        // SAFETY: this is the function's prototype, and the output is a live local.
        unsafe { call!(self.cuEventCreate(&mut handle => *mut Handle, DISABLE_TIMING => u32)) }?;
        let event = DriverEvent(*self, handle);
        // SAFETY: this is the function's prototype, and the event is live.
        unsafe { call!(self.cuCtxRecordEvent(context => Context, handle => Handle)) }?;
        Ok(event)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: this is the function's prototype.
        unsafe { call!(self.cuCtxSynchronize()) }
    }

    /// Calls the function that loads from this source.
    ///
    /// # Safety
    /// These are valid arguments for it.
    pub unsafe fn module_load(
        &self,
        source: ModuleSource,
        params: &ModuleLoadDataParams,
    ) -> Result<()> {
        let ModuleLoadDataParams { module, image } = *params;
        // SAFETY: these are the functions' prototypes, and the caller vouches for the arguments.
        unsafe {
            match source {
                ModuleSource::File => {
                    call!(self.cuModuleLoad(module => *mut Handle, image => *const c_void))
                }
                ModuleSource::Data => {
                    call!(self.cuModuleLoadData(module => *mut Handle, image => *const c_void))
                }
                ModuleSource::FatBinary => {
                    call!(self.cuModuleLoadFatBinary(module => *mut Handle, image => *const c_void))
                }
            }
        }
    }

    /// Calls `cuModuleLoadDataEx` with these arguments.
    ///
    /// # Safety
    /// They are valid arguments for that function.
    pub unsafe fn module_load_data_ex(&self, params: &ModuleLoadDataExParams) -> Result<()> {
        // SAFETY: this is the function's prototype, and the caller vouches for the arguments.
        unsafe {
            call!(self.cuModuleLoadDataEx(
                params.module => *mut Handle,
                params.image => *const c_void,
                params.option_count => u32,
                params.options => *mut JitOption,
                params.option_values => *mut *mut c_void
            ))
        }
    }

    /// # Safety
    /// These are valid arguments for `cuLibraryLoadData`.
    pub unsafe fn library_load_data(&self, params: &LibraryLoadDataParams) -> Result<()> {
        // SAFETY: this is the function's prototype, and the caller vouches for the arguments.
        unsafe {
            call!(self.cuLibraryLoadData(
                params.library => *mut Handle,
                params.code => *const c_void,
                params.options => *mut JitOption,
                params.option_values => *mut *mut c_void,
                params.option_count => u32,
                params.library_options => *mut u32,
                params.library_option_values => *mut *mut c_void,
                params.library_option_count => u32
            ))
        }
    }

    /// # Safety
    /// These are valid arguments for `cuLinkCreate_v2`.
    pub unsafe fn link_create(&self, params: &LinkCreateParams) -> Result<()> {
        // SAFETY: this is the function's prototype, and the caller vouches for the arguments.
        unsafe {
            call!(self.cuLinkCreate_v2(
                params.option_count => u32,
                params.options => *mut JitOption,
                params.option_values => *mut *mut c_void,
                params.state => *mut Handle
            ))
        }
    }

    /// # Safety
    /// These are valid arguments for `cuLinkAddData_v2`.
    pub unsafe fn link_add_data(&self, params: &LinkAddDataParams) -> Result<()> {
        // SAFETY: this is the function's prototype, and the caller vouches for the arguments.
        unsafe {
            call!(self.cuLinkAddData_v2(
                params.state => Handle,
                params.input => JitInput,
                params.data => *mut c_void,
                params.size => usize,
                params.name => *const c_char,
                params.option_count => u32,
                params.options => *mut JitOption,
                params.option_values => *mut *mut c_void
            ))
        }
    }

    /// # Safety
    /// These are valid arguments for `cuLinkAddFile_v2`.
    pub unsafe fn link_add_file(&self, params: &LinkAddFileParams) -> Result<()> {
        // SAFETY: this is the function's prototype, and the caller vouches for the arguments.
        unsafe {
            call!(self.cuLinkAddFile_v2(
                params.state => Handle,
                params.input => JitInput,
                params.path => *const c_char,
                params.option_count => u32,
                params.options => *mut JitOption,
                params.option_values => *mut *mut c_void
            ))
        }
    }
}
