//! What Kineto's words mean, in all its versions and on ROCm.

use gpuprof_record::{CallKind, Direction};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Operator,
    Annotation,
    Python,
    Call,
    Kernel,
    Copy,
    Memset,
    /// The work of an accelerator whose events are not read, or kernels with counters instead of times.
    UnreadWork,
    /// Kineto's, and of no use: the GPU's copies of annotations and syncs, and its own spans.
    Unused,
}

pub fn category(word: &[u8]) -> Option<Category> {
    Some(match word {
        b"cpu_op" | b"Operator" => Category::Operator,
        b"user_annotation" => Category::Annotation,
        b"python_function" => Category::Python,
        b"cuda_runtime"
        | b"cuda_driver"
        | b"Runtime"
        | b"hip_runtime"
        | b"xpu_runtime"
        | b"xpu_driver"
        | b"privateuse1_runtime"
        | b"privateuse1_driver" => Category::Call,
        b"kernel" | b"Kernel" => Category::Kernel,
        b"gpu_memcpy" | b"Memcpy" => Category::Copy,
        b"gpu_memset" | b"Memset" => Category::Memset,
        b"cuda_profiler_range" | b"mtia_ccp_events" | b"hpu_op" => Category::UnreadWork,
        b"Trace" | b"gpu_user_annotation" | b"cuda_sync" | b"overhead" => Category::Unused,
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Capture {
    Begins,
    Ends,
}

/// What a call of the runtime or the driver is for. Both are `None` for one that a recording leaves
/// out too, such as a query.
pub fn call(name: &[u8]) -> (Option<CallKind>, Option<Capture>) {
    let name = str::from_utf8(name).unwrap_or_default();
    let prefixes = ["cuda", "cu", "hipExt", "hipHcc", "hip"];
    let stem = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    let stem = stem.unwrap_or(name);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| stem.starts_with(prefix));
    let kind = match stem {
        _ if starts(&["StreamBeginCapture"]) => return (None, Some(Capture::Begins)),
        _ if starts(&["StreamEndCapture"]) => return (None, Some(Capture::Ends)),
        _ if starts(&["LaunchHostFunc"]) => return (None, None),
        _ if starts(&["GraphLaunch"]) => CallKind::GraphLaunch,
        _ if starts(&["Launch"]) || stem.contains("LaunchKernel") => CallKind::Launch,
        _ if starts(&["Memcpy"]) && !stem.contains("Async") => CallKind::BlockingCopy,
        _ if starts(&["Memcpy", "Memset", "MemPrefetch"]) => CallKind::AsyncCopy,
        _ if stem.contains("Synchronize") => CallKind::Sync,
        _ if starts(&["Malloc", "Free", "MemAlloc", "MemFree", "MemHostAlloc"])
            || starts(&["HostAlloc", "HostMalloc", "HostFree", "HostRegister"])
            || starts(&[
                "HostUnregister",
                "MemCreate",
                "MemRelease",
                "MemMap",
                "MemUnmap",
            ]) =>
        {
            CallKind::Allocation
        }
        _ if starts(&["ModuleLoad", "ModuleUnload", "LibraryLoad", "Link"]) => CallKind::Jit,
        _ if starts(&["GraphInstantiate", "GraphUpload"]) => CallKind::GraphBuild,
        // Kineto has no name for the calls that are newer than itself, and those may launch.
        "INVALID" | "UNKNOWN" | "Unknown" => CallKind::Launch,
        _ => return (None, None),
    };
    (Some(kind), None)
}

/// Of a name such as `Memcpy HtoD (Pageable -> Device)` or ROCm's `CopyHostToDevice`.
pub fn direction(name: &str) -> Direction {
    const WORDS: [(&[&str], Direction); 5] = [
        (&["HtoD", "HtoA", "HostToDevice"], Direction::HostToDevice),
        (&["DtoH", "AtoH", "DeviceToHost"], Direction::DeviceToHost),
        (
            &["DtoD", "AtoA", "AtoD", "DtoA", "DeviceToDevice"],
            Direction::DeviceToDevice,
        ),
        (&["PtoP"], Direction::PeerToPeer),
        (&["HtoH", "HostToHost"], Direction::HostToHost),
    ];
    let found = (WORDS.iter()).find(|(words, _)| words.iter().any(|word| name.contains(word)));
    found.map_or(Direction::Unknown, |&(_, direction)| direction)
}

/// Operators give C++'s names for types, and collectives give PyTorch's.
pub fn element_bytes(name: &[u8]) -> Option<u64> {
    let name = str::from_utf8(name).ok()?;
    let name = name.trim_start_matches("c10::").to_ascii_lowercase();
    Some(match &*name {
        "bool" | "byte" | "char" | "signed char" | "unsigned char" => 1,
        _ if name.starts_with("float8") => 1,
        "half" | "bfloat16" | "short" | "short int" | "uint16" => 2,
        "float" | "int" | "uint32" | "unsigned int" => 4,
        "double" | "long" | "long int" | "uint64" | "complexfloat" | "complex<float>" => 8,
        "complexdouble" | "complex<double>" => 16,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_known_in_every_spelling() {
        use CallKind::*;
        for (name, kind) in [
            ("cudaLaunchKernelExC", Some(Launch)),
            ("cuLaunchKernel", Some(Launch)),
            ("hipExtModuleLaunchKernel", Some(Launch)),
            ("cudaLaunchHostFunc", None),
            ("hipGraphLaunch", Some(GraphLaunch)),
            ("hipMemcpyWithStream", Some(BlockingCopy)),
            ("cudaMemcpy2DAsync", Some(AsyncCopy)),
            ("cudaStreamSynchronize_ptsz", Some(Sync)),
            ("cudaMallocAsync", Some(Allocation)),
            ("cudaEventQuery", None),
            ("cudaFuncSetAttribute", None),
        ] {
            assert_eq!(call(name.as_bytes()).0, kind, "{name}");
        }
    }
}
