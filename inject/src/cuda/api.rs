//! What each driver function means to us, told from its name. So the `_v2`, `_ptsz` and future
//! twins of a function need no list of their own.

use std::sync::OnceLock;

use cupti_sys::{Cupti, Domain};
use gpuprof_memory::Function;
use gpuprof_process::Guest;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::{CallKind, NameId};
use gpuprof_status::Effect;

/// The calls whose parameters or timing we act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Its parameters begin like those of `cuLaunchKernel`.
    LaunchKernel,
    LaunchKernelEx,
    /// Its parameters begin like those of `cuLaunchGrid`.
    LaunchGrid,
    LaunchGraph,
    BeginCapture,
    BeginRecapture,
    EndCapture,
    /// Its first parameter receives a module or a library.
    Load,
    /// Its first parameter receives a handle to a part of its second.
    Derive,
    /// Its first parameter receives an executable graph.
    Instantiate,
    /// Turns a node on or off in the executable graph that is its first parameter.
    SwitchNode,
    AllocateManaged,
    ProfilerStart,
    ProfilerStop,
}

/// When a function's callback is on. Each costs about half a microsecond a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    Always,
    Launches,
    /// Calls that matter only for telling that another thread uses CUDA.
    WhilePeriodMayChange,
}

pub struct Api {
    name: &'static [u8],
    name_id: OnceLock<NameId>,
    /// `None` for a call that is not recorded.
    pub kind: Option<CallKind>,
    pub role: Role,
    pub watch: Watch,
    pub memory: Option<Function>,
    pub effect: Option<Effect>,
}

impl Api {
    #[inline]
    pub fn name_id(&self, guest: Guest, outbox: &Outbox) -> NameId {
        let intern = |_| *self.name_id.get_or_init(|| outbox.name(self.name));
        (self.name_id.get().copied()).unwrap_or_else(|| guest.aside(intern))
    }

    /// Whether it needs more than the hot path.
    #[inline]
    pub fn is_rare(&self) -> bool {
        use Role::*;
        self.kind == Some(CallKind::Jit)
            || !matches!(
                self.role,
                Plain | LaunchKernel | LaunchKernelEx | LaunchGrid | LaunchGraph
            )
    }
}

/// By callback id.
pub struct Apis(Vec<Option<Api>>);

impl Apis {
    pub fn list(cupti: Cupti) -> Self {
        let mut apis = Vec::new();
        for (id, name) in cupti.callback_names(Domain::DRIVER_API) {
            let (kind, role, watch) = classify(&name.to_string_lossy());
            let memory = Function::named(&name.to_string_lossy());
            let is_launch = matches!(kind, Some(CallKind::Launch | CallKind::GraphLaunch));
            apis.resize_with(id as usize, || None);
            apis.push(Some(Api {
                name: name.to_bytes(),
                name_id: OnceLock::new(),
                kind,
                role,
                watch: memory.map_or(watch, |_| Watch::Always),
                memory,
                effect: Effect::of(&name.to_string_lossy(), is_launch),
            }));
        }
        Self(apis)
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<&Api> {
        self.0.get(id as usize)?.as_ref()
    }

    pub fn ids(&self, group: Watch) -> impl Iterator<Item = u32> {
        (0..self.0.len() as u32)
            .filter(move |&id| self.get(id).is_some_and(|api| api.watch == group))
    }
}

fn classify(name: &str) -> (Option<CallKind>, Role, Watch) {
    let stem = name
        .split('_')
        .next()
        .unwrap_or(name)
        .trim_start_matches("cu");
    let (kind, role) = (kind_of(stem), role_of(stem));
    let watch = match kind {
        Some(CallKind::Launch | CallKind::GraphLaunch | CallKind::AsyncCopy) => Watch::Launches,
        // A thread that polls is using the GPU, which matters when the sampler is to be stopped.
        None if role == Role::Plain && !matches!(stem, "EventQuery" | "StreamQuery") => {
            Watch::WhilePeriodMayChange
        }
        _ => Watch::Always,
    };
    (kind, role, watch)
}

fn kind_of(stem: &str) -> Option<CallKind> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| stem.starts_with(prefix));
    Some(match stem {
        "LaunchKernel"
        | "LaunchKernelEx"
        | "LaunchCooperativeKernel"
        | "Launch"
        | "LaunchGrid"
        | "LaunchGridAsync" => CallKind::Launch,
        "GraphLaunch" => CallKind::GraphLaunch,
        "ModuleLoad"
        | "ModuleLoadData"
        | "ModuleLoadDataEx"
        | "ModuleLoadFatBinary"
        | "ModuleUnload" => CallKind::Jit,
        "LibraryUnload" | "FuncLoad" => CallKind::Jit,
        "CtxCreate"
        | "CtxDestroy"
        | "DevicePrimaryCtxRetain"
        | "DevicePrimaryCtxRelease"
        | "DevicePrimaryCtxReset" => CallKind::Context,
        "MemHostAlloc" | "MemHostRegister" | "MemHostUnregister" | "MemCreate" | "MemRelease"
        | "MemMap" | "MemUnmap" => CallKind::Allocation,
        _ if starts(&["Memcpy"]) && !stem.contains("Async") => CallKind::BlockingCopy,
        _ if starts(&["Memcpy", "Memset", "MemPrefetch"]) => CallKind::AsyncCopy,
        _ if stem.ends_with("Synchronize") => CallKind::Sync,
        _ if starts(&["MemAlloc", "MemFree"]) => CallKind::Allocation,
        _ if starts(&["Link", "LibraryLoad"]) => CallKind::Jit,
        _ if starts(&["GraphInstantiate", "GraphUpload"]) => CallKind::GraphBuild,
        _ => return None,
    })
}

fn role_of(stem: &str) -> Role {
    match stem {
        "LaunchKernel" | "LaunchCooperativeKernel" => Role::LaunchKernel,
        "LaunchKernelEx" => Role::LaunchKernelEx,
        "LaunchGrid" | "LaunchGridAsync" => Role::LaunchGrid,
        "ModuleLoad"
        | "ModuleLoadData"
        | "ModuleLoadDataEx"
        | "ModuleLoadFatBinary"
        | "LibraryLoadData"
        | "LibraryLoadFromFile" => Role::Load,
        "ModuleGetFunction" | "LibraryGetKernel" | "LibraryGetModule" | "KernelGetFunction" => {
            Role::Derive
        }
        "GraphLaunch" => Role::LaunchGraph,
        "GraphNodeSetEnabled" => Role::SwitchNode,
        "MemAllocManaged" => Role::AllocateManaged,
        "ProfilerStart" => Role::ProfilerStart,
        "ProfilerStop" => Role::ProfilerStop,
        _ if stem.starts_with("StreamBeginCapture") => Role::BeginCapture,
        _ if stem.starts_with("StreamBeginRecapture") => Role::BeginRecapture,
        _ if stem.starts_with("GraphInstantiate") => Role::Instantiate,
        _ if stem.starts_with("StreamEndCapture") => Role::EndCapture,
        _ => Role::Plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_of_a_function_are_classed_with_it() {
        for (name, kind, role, watch) in [
            (
                "cuLaunchKernel_ptsz",
                Some(CallKind::Launch),
                Role::LaunchKernel,
                Watch::Launches,
            ),
            (
                "cuMemcpyHtoD_v2_ptds",
                Some(CallKind::BlockingCopy),
                Role::Plain,
                Watch::Always,
            ),
            (
                "cuMemcpyBatchAsync_v2",
                Some(CallKind::AsyncCopy),
                Role::Plain,
                Watch::Launches,
            ),
            (
                "cuCtxSynchronize_v2",
                Some(CallKind::Sync),
                Role::Plain,
                Watch::Always,
            ),
            (
                "cuStreamBeginCaptureToGraph",
                None,
                Role::BeginCapture,
                Watch::Always,
            ),
            ("cuEventQuery", None, Role::Plain, Watch::Always),
            (
                "cuLaunchHostFunc",
                None,
                Role::Plain,
                Watch::WhilePeriodMayChange,
            ),
            (
                "cuModuleGetLoadingMode",
                None,
                Role::Plain,
                Watch::WhilePeriodMayChange,
            ),
            (
                "cuGraphAddMemcpyNode",
                None,
                Role::Plain,
                Watch::WhilePeriodMayChange,
            ),
        ] {
            assert_eq!(classify(name), (kind, role, watch), "{name}");
        }
    }
}
