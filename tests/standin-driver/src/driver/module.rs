//! Modules, links, and libraries with their lazy loading.

use super::call::OutHandle;
use crate::caller;
use crate::cubin::{Code, Cubin, ELF_MAGIC, REGISTERS};
use crate::cupti::callbacks;
use crate::ffi::{INVALID_VALUE, Name, Outcome, Ptr};
use crate::gpu::{Link, Module, gpu};
use crate::handles::{Handle, INVALID_HANDLE};
use crate::hardware::SM_COUNT;
use crate::ids::Resource;
use crate::jit::{JitOptions, read_file, read_image};
use std::ffi::c_char;
use std::sync::{Arc, Mutex};

#[repr(C)]
struct ModuleData {
    id: u32,
    size: usize,
    cubin: *const u8,
}

pub fn announce(what: Resource, context: Handle, id: u32, cubin: &[u8]) {
    // A load or an unload, with its callback, is one step to the others.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap();
    // The bytes are valid during the callback only, so a tool that keeps the pointer reads zeros.
    let mut lent = cubin.to_vec();
    callbacks::resource(
        what,
        context,
        Handle::NULL,
        &ModuleData {
            id,
            size: lent.len(),
            cubin: lent.as_ptr(),
        },
    );
    if let Ok(Some(sampler)) = gpu().context(context).map(|context| &mut context.sampler) {
        sampler.module_changed(matches!(what, Resource::ModuleLoaded));
    }
    lent.fill(0);
    std::hint::black_box(&lent);
}

/// A library is loaded into a context once.
fn load(cubin: Arc<Cubin>, library: Handle) -> Outcome<Handle> {
    let (mut gpu, context) = (gpu(), caller::context());
    gpu.context(context)?;
    if library != Handle::NULL
        && let Some(known) = gpu
            .modules
            .matching(|module| module.library == library && module.context == context)
            .pop()
    {
        return Ok(known);
    }
    let id = gpu.module_ids.take();
    let handle = gpu.modules.add(Module {
        id,
        context,
        library,
        cubin: cubin.clone(),
    });
    drop(gpu);
    announce(Resource::ModuleLoaded, context, id, &cubin.bytes);
    Ok(handle)
}

pub fn unload(handle: Handle) -> Outcome {
    let (context, id, cubin) = gpu()
        .modules
        .get(handle)
        .map(|module| (module.context, module.id, module.cubin.clone()))?;
    announce(Resource::ModuleUnloadStarting, context, id, &cubin.bytes);
    let mut gpu = gpu();
    gpu.forget_functions(handle);
    gpu.modules.remove(handle).map(drop)
}

fn compile(call: &str, image: Vec<u8>, options: &JitOptions) -> Outcome<Arc<Cubin>> {
    options.log(call);
    options.compile(image).map(Arc::new)
}

fn library_module(library: Handle) -> Outcome<Handle> {
    let cubin = gpu().libraries.get(library)?.clone();
    load(cubin, library)
}

fn kernel_function(kernel: Handle) -> Outcome<Handle> {
    let kernel = *gpu().functions.get(kernel)?;
    let module = library_module(kernel.owner)?;
    Ok(gpu().function(module, kernel.name))
}

/// The code behind a `CUfunction`, or behind a `CUkernel`, whose library this loads if need be.
pub fn code_of(handle: Handle) -> Outcome<&'static Code> {
    if let Some(code) = gpu().functions.get(handle)?.code {
        return Ok(code);
    }
    let function = kernel_function(handle)?;
    gpu().functions.get(function)?.code.ok_or(INVALID_HANDLE)
}

/// By `CUfunction_attribute`. A kernel here has no shared, constant or local memory.
fn attribute(function: Handle, which: i32) -> Outcome<u32> {
    gpu().functions.get(function)?;
    Ok(match which {
        0 => 1024,
        4 => REGISTERS.into(),
        5 | 6 => 90,
        _ => 0,
    })
}

fn blocks_per_sm(function: Handle, threads: u32) -> Outcome<u32> {
    let resident_threads = 2 * attribute(function, 0)?;
    Ok(resident_threads
        .checked_div(threads)
        .ok_or(INVALID_VALUE)?
        .min(32))
}

fn add_to_link(call: &str, link: Handle, input: Vec<u8>, options: JitOptions) -> Outcome {
    let mut gpu = gpu();
    let link = gpu.links.get(link)?;
    link.options.extend(options);
    link.options.log(call);
    link.options.compile(input.clone())?;
    // Texts are joined. Machine code cannot be, so the first of it stands for the whole link.
    if input.starts_with(ELF_MAGIC) && !link.inputs.starts_with(ELF_MAGIC) {
        link.inputs = input;
    } else if !link.inputs.starts_with(ELF_MAGIC) {
        link.inputs.extend(
            input
                .into_iter()
                .take_while(|&byte| byte != 0)
                .chain([b'\n']),
        );
    }
    Ok(())
}

driver_api! {
    Active cuModuleLoad = 18 => (module: OutHandle, path: Ptr<u8>) {
        module.set(load(compile("cuModuleLoad", read_file(path)?, &JitOptions::default())?, Handle::NULL)?)
    }
    Active cuModuleLoadData = 19 | cuModuleLoadFatBinary = 21 => (module: OutHandle, image: Ptr<u8>) {
        module.set(load(compile("cuModuleLoadData", read_image(image)?, &JitOptions::default())?, Handle::NULL)?)
    }
    Active cuModuleLoadDataEx = 20 => (module: OutHandle, image: Ptr<u8>, count: u32, keys: Ptr<u32>, values: Ptr<usize>) {
        let options = JitOptions::read(count, keys, values)?;
        module.set(load(compile("cuModuleLoadDataEx", read_image(image)?, &options)?, Handle::NULL)?)
    }
    Active cuModuleUnload = 22 => (module: Handle) { unload(module) }
    Active cuModuleGetFunction = 23 => (function: OutHandle, module: Handle, name: Ptr<u8>) {
        let mut gpu = gpu();
        gpu.modules.get(module)?;
        function.set(gpu.function(module, Name::intern(name.text()?)))
    }
    Query cuFuncGetName = 718 | cuKernelGetName = 719 => (name: Ptr<*const c_char>, function: Handle) {
        name.set(gpu().functions.get(function)?.name.as_ptr())
    }
    Query cuFuncGetModule = 566 => (module: OutHandle, function: Handle) {
        let function = *gpu().functions.get(function)?;
        function.code.ok_or(INVALID_HANDLE).and_then(|_| module.set(function.owner))
    }
    Query cuFuncGetAttribute = 85 => (value: Ptr<u32>, which: i32, function: Handle) { value.set(attribute(function, which)?) }
    Query cuKernelGetAttribute = 686 => (value: Ptr<u32>, which: i32, kernel: Handle, _device: u32) { value.set(attribute(kernel, which)?) }
    Query cuFuncSetAttribute = 481 => (function: Handle, _which: i32, _value: i32) { gpu().functions.get(function).map(drop) }
    Query cuOccupancyMaxActiveBlocksPerMultiprocessor = 374 => (blocks: Ptr<u32>, function: Handle, threads: u32, _shared_bytes: usize) {
        blocks.set(blocks_per_sm(function, threads)?)
    }
    Query cuOccupancyMaxPotentialBlockSize = 384 => (
        blocks: Ptr<u32>, threads: Ptr<u32>, function: Handle, _shared_for: usize, _shared_bytes: usize, most_threads: u32
    ) {
        let most = attribute(function, 0)?;
        let best = if most_threads == 0 { most } else { most.min(most_threads) };
        blocks.set(SM_COUNT * blocks_per_sm(function, best)?).and(threads.set(best))
    }

    Active cuLinkCreate_v2 = 381 => (count: u32, keys: Ptr<u32>, values: Ptr<usize>, link: OutHandle) {
        let options = JitOptions::read(count, keys, values)?;
        options.log("cuLinkCreate_v2");
        link.set(gpu().links.add(Link { options, ..Link::default() }))
    }
    Active cuLinkAddData_v2 = 382 => (
        link: Handle, _kind: u32, data: Ptr<u8>, size: usize, _name: Ptr<u8>, count: u32, keys: Ptr<u32>, values: Ptr<usize>
    ) {
        add_to_link("cuLinkAddData_v2", link, data.bytes(size)?, JitOptions::read(count, keys, values)?)
    }
    Active cuLinkAddFile_v2 = 383 => (link: Handle, _kind: u32, path: Ptr<u8>, count: u32, keys: Ptr<u32>, values: Ptr<usize>) {
        add_to_link("cuLinkAddFile_v2", link, read_file(path)?, JitOptions::read(count, keys, values)?)
    }
    Active cuLinkComplete = 365 => (link: Handle, cubin: Ptr<*const u8>, size: Ptr<usize>) {
        let mut gpu = gpu();
        let link = gpu.links.get(link)?;
        link.output = link.options.compile(link.inputs.clone())?.bytes;
        size.set_if_wanted(link.output.len());
        cubin.set(link.output.as_ptr())
    }
    Active cuLinkDestroy = 366 => (link: Handle) { gpu().links.remove(link).map(drop) }

    Active cuLibraryLoadData = 678 => (
        library: OutHandle, image: Ptr<u8>, keys: Ptr<u32>, values: Ptr<usize>, count: u32,
        _library_keys: usize, _library_values: usize, _library_count: u32
    ) {
        let cubin = compile("cuLibraryLoadData", read_image(image)?, &JitOptions::read(count, keys, values)?)?;
        library.set(gpu().libraries.add(cubin))
    }
    Active cuLibraryUnload = 680 => (library: Handle) {
        gpu().libraries.get(library)?;
        let modules = gpu().modules.matching(|module| module.library == library);
        modules.into_iter().try_for_each(unload)?;
        let mut gpu = gpu();
        gpu.forget_functions(library);
        gpu.libraries.remove(library).map(drop)
    }
    Active cuLibraryGetKernel = 681 => (kernel: OutHandle, library: Handle, name: Ptr<u8>) {
        let mut gpu = gpu();
        gpu.libraries.get(library)?;
        kernel.set(gpu.function(library, Name::intern(name.text()?)))
    }
    Active cuLibraryGetModule = 682 => (module: OutHandle, library: Handle) { module.set(library_module(library)?) }
    Active cuKernelGetFunction = 683 => (function: OutHandle, kernel: Handle) { function.set(kernel_function(kernel)?) }
}
