//! The kernels that `--kernel` means.

use gpuprof_model::{Kernel, KernelId, Profile};
use gpuprof_terms::format::{name_list, shortened};

#[derive(Debug, thiserror::Error)]
#[error("no kernel matches `{pattern}`; {known}")]
pub struct NoSuchKernel {
    pattern: String,
    known: String,
}

/// The kernels whose id, name or symbol is `pattern`. Failing that, those whose name holds it, and
/// then those whose full name does, in any case and with `*` for any text.
pub fn matching_kernels(profile: &Profile, pattern: &str) -> Result<Vec<KernelId>, NoSuchKernel> {
    let lower = pattern.to_lowercase();
    let holds = |name: &str| {
        let name = name.to_lowercase();
        lower
            .split('*')
            .try_fold(name.as_str(), |rest, part| Some(rest.split_once(part)?.1))
            .is_some()
    };
    let tests: [&dyn Fn(&Kernel) -> bool; 3] = [
        &|kernel| [&kernel.id, &kernel.name, &*kernel.symbol, &kernel.demangled].contains(&pattern),
        &|kernel| holds(&kernel.name),
        &|kernel| holds(&kernel.demangled) || holds(&kernel.symbol),
    ];
    let mut matches = tests.iter().map(|test| {
        KernelId::all(profile)
            .filter(|(_, kernel)| test(kernel))
            .map(|(id, _)| id)
            .collect::<Vec<_>>()
    });
    matches.find(|ids| !ids.is_empty()).ok_or_else(|| {
        let near = gpuprof_terms::nearest(
            pattern,
            profile.kernels.iter().map(|kernel| kernel.name.as_str()),
        );
        let known = if near.is_empty() {
            "the profile has no kernels".into()
        } else {
            format!("the nearest are {}", name_list(near, 5))
        };
        NoSuchKernel {
            pattern: shortened(pattern, 200),
            known,
        }
    })
}
