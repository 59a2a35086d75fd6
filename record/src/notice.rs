//! Everything that recording can miss, each worded once with its cause and its cure. The reports'
//! notes and `gpuprof doctor` both use these words.

use bincode::{Decode, Encode};

/// A notice as a profile stores it and a report shows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct Note {
    pub code: String,
    pub message: String,
}

macro_rules! notices {
    ($($name:ident $({ $($field:ident: $type:ty),* })? => $code:literal, $message:literal;)*) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Notice {
            $($name $({ $($field: $type),* })?,)*
        }

        impl Notice {
            pub fn code(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => $code,)*
                }
            }
        }

        impl std::fmt::Display for Notice {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    $(Self::$name $({ $($field),* })? => write!(out, $message),)*
                }
            }
        }
    };
}

impl From<Notice> for Note {
    fn from(notice: Notice) -> Self {
        Self {
            code: notice.code().into(),
            message: crate::limits::name_text(notice.to_string().as_bytes()),
        }
    }
}

notices! {
    NoDriver => "no_driver",
        "No NVIDIA driver was found (libcuda.so.1 does not load), so there is no GPU data. Install the driver; in a container, start it with `--gpus all`.";
    NoGpu { error: String, cure: &'static str } => "no_gpu",
        "The NVIDIA driver sees no GPU ({error}), so there is no GPU data. {cure}.";
    DriverFailed { error: String, cure: &'static str } => "driver_failed",
        "The NVIDIA driver cannot start ({error}), so there is no GPU data. {cure}.";
    NoCuda => "no_cuda",
        "No CUDA use was seen: there was none, or it was in a process without gpuprof's environment. If the GPU work happens in a daemon that the program only talks to, as with Ray, preload the daemon: start it with `LD_PRELOAD=$(gpuprof lib-path)`.";
    EnvironmentCleared { program: String } => "environment_cleared",
        "{program} removed CUDA_INJECTION64_PATH from its environment before any use of CUDA, so the driver could not call gpuprof, and whether it used the GPU is not known. Keep that variable, LD_PRELOAD and the GPUPROF_ ones, or call cuInit first.";
    StartedWithoutUs { program: String } => "environment_cleared",
        "{program} was started with an environment that lacks gpuprof's variables, so whether it used the GPU is not known. Pass LD_PRELOAD and the GPUPROF_ variables on to it, or put gpuprof after the command that clears them.";
    DemoRecording => "demo_recording",
        "This is a recording of a test program on an NVIDIA H100, from its first kernel to its exit, bundled with gpuprof: nothing here was measured on this machine, and it holds no host data. With a GPU, `gpuprof demo` profiles a live run.";
    StaticProgram { program: String } => "static_program",
        "{program} is statically linked, so it ignores LD_PRELOAD and cannot be profiled. Link it dynamically.";
    SetuidProgram { program: String } => "setuid_program",
        "{program} is setuid, setgid or has file capabilities, so the loader ignores LD_PRELOAD. Profile a plain copy of it.";
    BadOption { error: String } => "bad_option",
        "An option was ignored: {error}.";
    InternalError { what: String } => "internal_error",
        "gpuprof failed inside the program and may have missed data: {what}. The program ran on. Please report this.";

    NoCupti { cure: String, search: String } => "no_cupti",
        "There is no GPU data without CUPTI. {cure} {search}";
    CuptiFailed { path: String, version: u32, error: String } => "cupti_failed",
        "{path} (CUPTI version {version}) cannot trace here: {error}. Use a libcupti that is no newer than the driver and knows this GPU, and name it with --cupti or GPUPROF_CUPTI.";
    NoKernelRecords { path: String, version: String } => "no_kernel_records",
        "The program launched kernels, but {path} (CUPTI {version}) gave no record of any, and no reason. A CUPTI that is older than the GPU does that: name a newer one with --cupti or GPUPROF_CUPTI.";
    CuptiNewer { path: String, version: u32 } => "cupti_newer",
        "{path} (CUPTI version {version}) is newer than any that this gpuprof was checked against; its records were read with the newest known layout. Upgrade gpuprof, or name another with --cupti.";
    CuptiOverrideIgnored { why: String } => "cupti_override_ignored",
        "The libcupti that --cupti or GPUPROF_CUPTI names was passed over for another. {why}.";
    MigrationsUntraced { error: String } => "migrations_untraced",
        "The program uses unified memory, whose migrations CUPTI cannot trace here ({error}). Their time is counted in the kernels and host code that waited for them.";
    MigrationsOff => "migrations_off",
        "The program uses unified memory, whose migrations were not traced (--no-migrations). Their time is counted in the kernels and host code that waited for them.";
    ArraysUncounted => "arrays_uncounted",
        "The program made CUDA arrays, whose size the driver does not tell, so the memory figures lack them. `cuMemGetInfo` before and after gives their size.";
    GraphMemoryUncounted => "graph_memory_uncounted",
        "A graph has allocation nodes, whose memory the driver takes as the graph runs, so the memory figures lack it. `cuDeviceGetGraphMemAttribute` gives its size.";
    MemoryTrackThinned => "memory_track_thinned",
        "Allocations came faster than they could be written, so the memory track has gaps, and growth may be off. The peak and what is live are exact. Write the profile to a faster disk.";
    NoHardwareTimestamps { error: String } => "no_hardware_timestamps",
        "Kernels were timed in the usual way, because hardware timestamps could not be had ({error}). They need a Blackwell or later GPU, CUPTI 12.8 or later, and no MPS, MIG or virtual GPU.";
    CuptiStopped { error: String } => "cupti_stopped",
        "CUPTI stopped during the run ({error}), and later GPU work is missing. This happens when another profiler or monitor takes the GPU's counters: stop it, or use --no-pc-sampling.";
    OtherSubscriber => "other_subscriber",
        "Another profiler (torch.profiler, JAX or Nsight) had subscribed to CUPTI first. It keeps its data, and gpuprof has no GPU data for this process. Turn it off to use gpuprof.";
    SubscriberRefused => "subscriber_refused",
        "A profiler in the program (such as torch.profiler or JAX's) asked for CUPTI after gpuprof had it, so that profiler saw no GPU events. To give CUPTI to it instead, record with --yield-cupti.";
    Yielded => "yielded",
        "CUPTI was left to the program (--yield-cupti), so there is no GPU data.";

    NoOperators => "no_operators",
        "--pytorch saw no operator. No recorded process imported PyTorch and used it, or another tool has NVTX_INJECTION64_PATH.";
    PyTorchWithoutCuda => "pytorch_without_cuda",
        "This build of PyTorch has no CUDA, and so no NVTX with which --pytorch could mark its operators. Install a CUDA build.";
    PyTorchFailed { error: String } => "pytorch_failed",
        "--pytorch could not mark some or all of PyTorch's operators ({error}). The program ran on. Put `with torch.autograd.profiler.emit_nvtx(record_shapes=True)` around the work that matters.";
    PyTorchGaveWay => "pytorch_gave_way",
        "The program started a PyTorch profiler of its own, and a thread can have only one: from there on, that thread's operators have no shapes or FLOPs. Turn that profiler off, or open its trace with `gpuprof report`.";
    PoolSnapshot { file: String } => "pool_snapshot",
        "PyTorch's pool ran out of memory. Its own snapshot of that moment is {file} in the profile's folder: open it at https://pytorch.org/memory_viz.";
    NoPoolSnapshot { error: String } => "no_pool_snapshot",
        "--pytorch cannot save a snapshot of PyTorch's memory pool here ({error}). Call `torch.cuda.memory._dump_snapshot()` where the program catches the error.";

    SamplingOff => "sampling_off",
        "PC sampling was off (--no-pc-sampling), so there are no hot lines or stalls.";
    SamplingForbidden => "sampling_forbidden",
        "The driver lets only administrators sample (ERR_NVGPUCTRPERM): timings are whole, but there are no hot lines or stalls. To allow it, put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d/nvidia-profiling.conf and reboot; in a container, add `--cap-add SYS_ADMIN`.";
    SamplingUnsupported { gpu: String, error: String } => "sampling_unsupported",
        "{gpu} does not support PC sampling here ({error}): timings are whole, but there are no hot lines or stalls. Virtual GPUs need profiling enabled on the host, and confidential computing allows none.";
    SamplingBusy { gpu: String } => "sampling_busy",
        "Another profiler or monitor holds the GPU's counters on {gpu}: timings are whole, but there are no hot lines or stalls. Stop it, or pause DCGM with `dcgmi profile --pause`.";
    SamplingElsewhere => "sampling_elsewhere",
        "A GPU has one sampler, and another gpuprof process held it: this process has whole timings, but no PC samples of its own. Choose the sampled rank with --ranks.";
    NoStallReasons { gpu: String } => "no_stall_reasons",
        "CUPTI offers no stall reasons for {gpu}: timings are whole, but there are no hot lines or stalls. Use a libcupti that matches the driver's CUDA version, and name it with --cupti.";
    SamplingFailed { error: String } => "sampling_failed",
        "PC sampling failed ({error}), so hot lines and stalls are missing or partial. `gpuprof doctor` checks the set-up.";
    SamplerOverflow { after_ms: u64, period: u8 } => "sampler_overflow",
        "The sampler's buffer overflowed at period {period}, about {after_ms} ms after the program started. The samples in it were lost, and so are those until the sampler could be restarted, if it could. Record again with a higher --period, such as 20.";
    FinePeriodOverflow { after_ms: u64, period: u8 } => "sampler_overflow",
        "The sampler's buffer overflowed at period {period}, about {after_ms} ms after the program started, because an early launch with few blocks ran long. What had been read is kept. Samples are missing from then until a launch found the GPU idle, where sampling goes on at a longer period.";
    SamplerNotRestarted => "sampler_not_restarted",
        "No launch after the overflow gave a safe moment to restart the sampler, so lines and stalls cover only the work before it. To sample all of it, record with --period 18.";
    SamplerFullAtOnce { gpu: String } => "sampler_full_at_once",
        "The sampler of {gpu} reported a full buffer before its first sample. Some GPUs do that whenever the buffer's size is set: if it happens again, record with --sampler-defaults.";
    SamplerSilent { gpu: String } => "sampler_silent",
        "The sampler of {gpu} gave no sample at all. Kernels of some microseconds can fall between two samples. If they ran longer, record with --sampler-defaults, since setting the period silences the sampler on some GPUs.";
    SamplerSilentOn128 { gpu: String } => "sampler_silent",
        "The sampler of {gpu} gave no sample at all. Unless its kernels ran for only some microseconds, this may be the first CUPTI 12.8, which cannot sample beside tracing: name 12.8 Update 1 or newer with --cupti, or record with --exact. If neither helps, try --sampler-defaults.";
    SamplingNeedsNewerCupti { version: String } => "sampling_needs_newer_cupti",
        "CUPTI {version} cannot take PC samples while it traces kernels: timings are whole, but there are no hot lines or stalls. Use CUPTI 12.8 Update 1 or newer (`pip install -U nvidia-cuda-cupti-cu12`, or name a copy with --cupti; a copy that the program loads itself comes first), or record with --exact.";
    SecondContext { gpu: String } => "second_context",
        "{gpu} has one sampler, which was with the first context to launch on it. Kernels of its other contexts have whole timings, but no hot lines or stalls while that context lives. Use one context, or start a capture window at the launches that matter.";
    ExactSkipsGraphs => "exact_skips_graphs",
        "With --exact, CUPTI takes no PC samples in kernels that a CUDA graph launches. Record without --exact for their lines.";
    ExactMayDeadlock => "exact_may_deadlock",
        "--exact runs kernels one at a time, each to its end. A kernel that waits for the host or for another kernel, as persistent and NCCL kernels do, then hangs the program.";
    SamplerNeverStarted => "sampler_never_started",
        "A stream capture was open at every launch on a GPU, and starting a sampler could have ruined it, so that GPU has no PC samples. Launch a kernel or a graph outside any capture.";
    SamplerBesideKernel => "sampler_beside_kernel",
        "A kernel was still running at the end, when stopping the sampler could hang the program, so the last PC samples were given up. Those read before are kept. Synchronize before exiting.";
    SamplerInCapture => "sampler_in_capture",
        "A stream capture was open at the end, and stopping the sampler would ruin it, so the last PC samples were given up. End the capture first.";
    SamplerOutOfTime => "sampler_out_of_time",
        "The process ended before the sampler could be stopped, so the last PC samples were given up.";
    SamplerNotQuiet => "sampler_not_quiet",
        "Other threads were still using the GPU at the end, when stopping the sampler would hang the program, so the last PC samples were given up. Join those threads before exiting.";
    SamplerKept { gpu: String } => "sampler_kept",
        "After a capture there was no safe moment to stop the sampler of {gpu}, because kernels or other threads kept running. It runs on until a later capture ends, at the cost of sampling, and keeps other profilers off that GPU. The capture's last PC samples may be missing, and some may be of the half second after it. --no-pc-sampling avoids that.";
    PcsDiscarded { pcs: u64 } => "pcs_discarded",
        "The samples of {pcs} instructions did not fit CUPTI's last buffer and were lost. A higher --period leaves fewer waiting.";
    CubinNotSaved { error: String } => "cubin_not_saved",
        "A sampled cubin could not be saved ({error}), so its kernels have no lines. Free some space in the profile's folder and in TMPDIR.";

    CountersInstead => "counters_instead",
        "A GPU has one sampler, and --gpu-counters took it, so there are no hot lines or stalls. Record again without it for those.";
    CountersForbidden => "counters_forbidden",
        "The driver lets only administrators read GPU counters (ERR_NVGPUCTRPERM); timings are whole. To allow it, put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d/nvidia-profiling.conf and reboot; in a container, add `--cap-add SYS_ADMIN`.";
    CountersUnsupported { gpu: String, error: String } => "counters_unsupported",
        "GPU counters are not supported here, on {gpu} ({error}); timings are whole. They need CUPTI 12.6 or newer (`pip install -U nvidia-cuda-cupti`, or for a CUDA 12 driver `pip install -U nvidia-cuda-cupti-cu12`) and a Turing or newer GPU; virtual GPUs need profiling enabled on the host.";
    CountersBusy { gpu: String } => "counters_busy",
        "Another profiler or monitor holds the GPU's counters on {gpu}; timings are whole. Stop it, or pause DCGM with `dcgmi profile --pause`.";
    CountersElsewhere => "counters_elsewhere",
        "A GPU has one sampler, and another gpuprof process held it: this process has whole timings, but no GPU counters of its own. Choose the sampled rank with --ranks.";
    CountersFailed { error: String } => "counters_failed",
        "Sampling GPU counters failed ({error}), so they are missing or end early. `gpuprof doctor` checks the set-up.";
    CountersLeftOut { gpu: String, names: String } => "counters_left_out",
        "{gpu} lacks these counters, or cannot count them in one pass with the others: {names}. Nsight Compute can measure more, by replaying kernels.";
    CountersOverflow => "counters_overflow",
        "The GPU counters' buffer overflowed, so some of their samples are missing. Record again with a longer --counter-interval.";
    CountersCapped => "counters_capped",
        "GPU counters end early, having taken half of --max-size. Record again with a longer --counter-interval.";
    CountersUnaligned => "counters_unaligned",
        "CUPTI gave the GPU counters times on an unknown clock. They are placed by when sampling began, to within some milliseconds, and are not given per kernel. Another libcupti may do better: name it with --cupti.";

    PerfRefused { cause: String, cure: String } => "perf_refused",
        "Samples of running host code are missing because {cause}. GPU data, launch stacks and waits are whole. To get them, {cure}.";
    EventRefused { event: String, cause: String, cure: String } => "event_refused",
        "{event} cannot be sampled because {cause}, so host samples are of CPU time. To get it, {cure}.";
    EventSamples { event: String, period: u64 } => "event_samples",
        "Running host code was sampled once in {period} {event}, not by time, so its CPU time is unknown and idle time is not charged to it. Record without --event for those; for another rate, write EVENT/period=N/.";
    EventOnOneKind { event: String } => "event_on_one_kind",
        "This CPU has several kinds of core, and {event} is sampled on the first kind only. Keep the program on that kind with taskset, or name a kind, as in cpu_atom/EVENT/.";
    HostMemoryLimit => "host_memory_limit",
        "The limit on locked memory left too little for perf's buffers, so some threads have no host samples, or samples without callers. GPU data is whole. Raise it with `ulimit -l`, or in a container with `--ulimit memlock=-1`.";
    HostDescriptorLimit => "host_descriptor_limit",
        "The limit on open files was reached, so host samples are missing. GPU data is whole. Raise it with `ulimit -n`.";
    ManyBusyThreads => "many_busy_threads",
        "More threads were busy at once than gpuprof keeps stack buffers for, so the samples of some name only the running function, without its callers. Threads that call CUDA come first; run with fewer of the others to see all callers.";
    ThreadsUnseen { error: String } => "threads_unseen",
        "The program's threads could not be followed ({error}), so host samples are missing. GPU data and launch stacks are whole. Mount /proc, and check `ulimit -u`.";
    WaitsUnseen { error: String } => "waits_unseen",
        "Blocked threads could not be examined ({error}), so idle time spent sleeping or waiting has no stack. In a container, add `--cap-add SYS_PTRACE`; a program that has changed its user or made itself undumpable cannot be examined.";
    ProgramUnreadable { error: String } => "program_unreadable",
        "Until CUDA starts, gpuprof watches the program from outside, and was not allowed to read it ({error}). That part of the run has only what perf gives: no Python frames, and no time spent blocked. Set kernel.yama.ptrace_scope to 1 or less; in a container, add `--cap-add SYS_PTRACE`. A setuid or undumpable program cannot be read.";
    MappingsUnseen { error: String } => "mappings_unseen",
        "The program's libraries could not be listed ({error}), so some host stacks have no names or callers. Mount /proc, and check `ulimit -n`.";
    NoHandOver { error: String } => "no_hand_over",
        "gpuprof could not make the temporary file that it shares with the program ({error}), so host samples begin only with CUDA, and a program that never uses CUDA has no NVTX ranges. Free 5 MB in TMPDIR, and check `ulimit -f`.";
    HandOverFailed { cause: String } => "hand_over_failed",
        "The host samples and NVTX ranges from before CUDA started could not be taken over from the launcher ({cause}). They are missing, or are listed as a second process with the same pid. Keep gpuprof running, with room on its disk, until the program has ended.";
    UnknownPython { version: String } => "unknown_python",
        "The frames of Python {version} cannot be read, so stacks show the interpreter's native frames and not the script's lines. Use a standard build of CPython 3.10 to 3.14.";
    RangeNotOpen => "nvtx_unbalanced",
        "The program popped or ended an NVTX range that was not open. That call was ignored, but an enclosing range may have ended early. Match each pop with a push in the same thread and domain, and end each range once.";
    RangeLeftOpen => "nvtx_left_open",
        "An NVTX range was still open when its thread or process ended, and is counted up to that moment. Look for a push without its pop, or a start without its end.";
    TooManyRanges => "nvtx_too_many",
        "Some NVTX ranges were too many, or too deeply nested, to be recorded under their names; their launches count under the enclosing range. Reuse range names instead of numbering them, and close each range.";

    JitConflict => "jit_conflict",
        "Debug info conflicts with the options or a pragma of a module that the program compiled, so only line info was forced on it.";
    JitRefused => "jit_refused",
        "A module did not compile with forced options and was loaded with the program's own, so it may have no lines. Build its PTX with -lineinfo.";
    JitBrokeLoad => "jit_broke_load",
        "A module failed to compile with forced options, and the driver would not try again without them, so it is not known whether the failure is the program's own. Record again with --jit-info=off.";
    JitBrokeLaunch => "jit_broke_launch",
        "A launch failed for want of registers after debug info was forced on its kernel. Record again with --jit-info=lines, which leaves the machine code as it is.";
    JitCacheInUse { framework: &'static str, variable: &'static str } => "jit_cache_in_use",
        "{framework}'s cache on disk was in use, so no line info was added to what the program compiled: later runs would have been served that build. Leave {variable} unset, or ask for line info in the program.";
    JitQuotedPath => "jit_quoted_path",
        "NVRTC cannot write line info for a path with a double quote in it, so none was added. Rename the working folder or the file that has one.";
    JitSourceLimit { mebibytes: usize } => "jit_source_limit",
        "The program gave NVRTC more than {mebibytes} MiB of source, and the rest was not kept: those kernels have line numbers but no text. Record a run that compiles less.";
    JitSourceUncertain { path: String } => "jit_source_uncertain",
        "The text that NVRTC compiled as {path} is not shown for some kernels: two texts of that name gave the same code, or it has #line directives, or it was too large. Give each program its own name in nvrtcCreateProgram.";
    ConditionalGraph => "conditional_graph",
        "A graph has conditional nodes, whose later turns CUPTI does not trace: its launches and GPU time are too low, and gaps during it are not counted as idle.";
    StacksThinned { every: u32 } => "stacks_thinned",
        "Launch stacks were thinned out (--stack-every {every}), so some launches have no caller.";
}
