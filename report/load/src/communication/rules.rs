//! Applies `--communication` to the kernels.

use gpuprof_model::communication::rule_fits;
use gpuprof_model::{Kernel, Note};
use gpuprof_record::KernelRule;
use gpuprof_terms::format::shortened;

use crate::note::note;
use crate::scan::Scan;

/// The rules that were recorded come first, and a later rule overrides an earlier one.
pub fn apply(kernels: &mut [Kernel], scans: &[&Scan], given: &[KernelRule]) -> Vec<Note> {
    let mut rules: Vec<&KernelRule> = Vec::new();
    for rule in scans.iter().flat_map(|scan| &scan.kernel_rules) {
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    let mut notes = Vec::new();
    for rule in rules.into_iter().chain(given) {
        let mut fitted = false;
        for kernel in kernels.iter_mut() {
            let names = [&*kernel.name, &kernel.demangled, &kernel.symbol];
            if names.iter().any(|name| rule_fits(rule, name)) {
                (kernel.communication, fitted) = (rule.operation, true);
            }
        }
        if !fitted {
            let pattern = shortened(&rule.pattern, 80);
            notes.push(note(
                "communication_unmatched",
                format!("No kernel's name holds `{pattern}`, which --communication gave. `gpuprof report --all` lists the names."),
            ));
        }
    }
    notes
}
