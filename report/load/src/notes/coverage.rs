//! Notes on what the kernels' samples and lines leave out or distort.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{Kernel, LineKind, Maker, Note, Profile, SourceState, more_samples};
use gpuprof_terms::format::{count, counted, name_list, percent, shortened};
use gpuprof_terms::sum::{ratio, total};

use crate::note::note;

pub fn notes(profile: &Profile) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut about = |code, applies: &dyn Fn(&Kernel) -> bool, message: &dyn Fn(&str) -> String| {
        let kernels: Vec<&Kernel> = profile
            .kernels
            .iter()
            .filter(|kernel| applies(kernel))
            .collect();
        let share = percent(ratio(
            total(kernels.iter().map(|kernel| kernel.launches.total_ns)),
            profile.kernel_time_ns(),
        ));
        match kernels[..] {
            [] => {}
            [kernel] => notes.push(note(code, message(&shortened(&kernel.name, 60)))),
            _ => notes.push(note(
                code,
                message(&format!(
                    "{} ({share} of kernel time)",
                    counted(kernels.len() as u64, "kernel")
                )),
            )),
        }
    };
    let has_samples = |kernel: &Kernel| kernel.samples().count > 0;
    about(
        "debug_build",
        &|kernel| kernel.debug_info && kernel.debug_forced,
        &|kernels| {
            format!(
                "gpuprof forced debug info on {kernels}, which turns the optimizer off: the code runs slower than it does alone, stalls elsewhere and may round differently. Record with --jit-info=lines for the true times."
            )
        },
    );
    about(
        "own_debug_build",
        &|kernel| kernel.debug_info && !kernel.debug_forced,
        &|kernels| {
            format!(
                "The program built {kernels} with debug info (-G), which turns the optimizer off. Build with -lineinfo instead; for PTX that is compiled at run time, --jit-info=lines adds lines alone."
            )
        },
    );
    for maker in Maker::ALL {
        about(
            "no_lines",
            &|kernel| {
                has_samples(kernel)
                    && kernel.cubin.is_some()
                    && kernel.line_kind == LineKind::None
                    && kernel.maker() == maker
            },
            &|kernels| format!("There is no line info for {kernels}. {}", more_lines(maker)),
        );
    }
    about(
        "numba_lines",
        &|kernel| kernel.line_kind == LineKind::Ptx && kernel.maker() == Maker::Numba,
        &|kernels| {
            format!(
                "There are only PTX lines for {kernels}. {}",
                more_lines(Maker::Numba)
            )
        },
    );
    about(
        "cubin_missing",
        &|kernel| has_samples(kernel) && kernel.cubin.is_none() && kernel.similar_builds.is_empty(),
        &|kernels| {
            format!(
                "The profile has no cubin for {kernels}, so there are stalls but no lines. If the folder is a copy, copy its `blobs` too."
            )
        },
    );
    about(
        "ambiguous_build",
        &|kernel| !kernel.similar_builds.is_empty(),
        &|kernels| {
            format!(
                "CUPTI gave one checksum to several builds of {kernels}, so they share a row with the launches and samples of all. A sample has a line only where they agree. Causes and assembly are shown only if they differ in constants alone, and then with the constants of one. To tell them apart, give them different names or profile one at a time."
            )
        },
    );
    let built: BTreeSet<_> = profile
        .kernels
        .iter()
        .filter(|kernel| kernel.build.is_some())
        .map(|kernel| &kernel.symbol)
        .collect();
    about(
        "unknown_build",
        &|kernel| kernel.build.is_none() && built.contains(&kernel.symbol),
        &|kernels| {
            format!(
                "It is not known which of several builds ran for {kernels}. Those launches are counted once, in a row of their own; their samples are in the builds' rows."
            )
        },
    );
    about(
        "unsampled_kernels",
        &|kernel| kernel.sampled && !has_samples(kernel),
        &|kernels| format!("No sample fell in {kernels}. {}", more_samples(profile)),
    );

    let sampling = &profile.sampling;
    let placed = total(profile.kernels.iter().map(|kernel| kernel.samples().count));
    let all = total([placed, sampling.dropped, sampling.non_user, sampling.lost]);
    // A few of each are normal, and the summary counts them anyway.
    if ratio(sampling.dropped, all) >= 0.01 {
        notes.push(note("dropped_samples", format!("The GPU dropped {} PC samples ({}); no kernel's shares include them. A higher --period drops fewer.", count(sampling.dropped), percent(ratio(sampling.dropped, all)))));
    }
    if ratio(sampling.non_user, all) >= 0.05 {
        notes.push(note("non_user_samples", format!("{} PC samples ({}) fell in the driver's own kernels, which have no lines; no kernel's shares include them.", count(sampling.non_user), percent(ratio(sampling.non_user, all)))));
    }
    if sampling.serialized {
        notes.push(note("serialized", "With --exact, kernels ran one at a time with a pause after each. Lines are tied to their callers exactly, but wall time, idle time and overlap are not those of a normal run. Record without --exact for those."));
    } else if placed > 0 && profile.selection.range.is_some() && profile.selection.cut.is_whole() {
        notes.push(note("samples_not_cut", "PC samples carry no time, so the range does not cut them: a kernel's lines and stalls are those of all its launches. Record with --exact to cut them too."));
    }
    if placed > 0
        && profile
            .processes
            .iter()
            .any(|process| process.info.windowed)
    {
        notes.push(note("samples_cut_roughly", "Capture windows cut launches, times and host samples exactly, but PC samples only roughly: lines and stalls may include work from outside them."));
    }
    notes.extend(sources(profile));
    notes
}

fn more_lines(maker: Maker) -> &'static str {
    match maker {
        Maker::Numba => {
            "Numba has no outside switch: for Python lines, write `@cuda.jit(lineinfo=True)`."
        }
        Maker::Jax => {
            "If JAX served the code from its cache, record with JAX_ENABLE_COMPILATION_CACHE=false, in every process of the job."
        }
        Maker::TorchCompile => {
            "Unset TRITON_DISABLE_LINE_INFO, and point TORCHINDUCTOR_CACHE_DIR at an empty folder."
        }
        Maker::Other => {
            "If the code is yours, build it with -lineinfo; if it is PTX compiled at run time, record with --jit-info=lines, and load PTX older than version 3 with cuModuleLoadDataEx."
        }
    }
}

fn sources(profile: &Profile) -> Vec<Note> {
    let files: BTreeMap<&str, &SourceState> = profile
        .kernels
        .iter()
        .flat_map(|kernel| &kernel.sources)
        .filter(|(_, source)| source.state != SourceState::Saved)
        .map(|(file, source)| (&**file, &source.state))
        .collect();
    let (mut stale, mut missing) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
    for (file, state) in files {
        match state {
            SourceState::Missing { reason } => missing.entry(reason).or_default().push(file),
            _ => stale.push(file),
        }
    }
    let mut notes: Vec<Note> = (missing.into_iter())
        .map(|(reason, files)| {
            note(
                "source_missing",
                format!(
                    "There is no text for {}: {}.",
                    name_list(files, 3),
                    reason.trim_end_matches('.')
                ),
            )
        })
        .collect();
    if !stale.is_empty() {
        notes.push(note("source_stale", format!("{} changed after the code was built, so the text shown may not be that of the line. Rebuild and record again.", name_list(stale, 3))));
    }
    notes
}
