//! Names the processes that a note is about.

use std::collections::BTreeSet;

use gpuprof_terms::format::{name_list, number_list};

use crate::scan::Scan;

/// Such as `ranks 0-3` or `pid 41`.
pub fn who<'a>(scans: impl IntoIterator<Item = &'a Scan>) -> String {
    let (mut ranks, mut names) = (BTreeSet::new(), Vec::new());
    for scan in scans {
        match scan.info.rank {
            Some(rank) => drop(ranks.insert(rank)),
            None => names.push(format!("pid {}", scan.info.pid)),
        }
    }
    if !ranks.is_empty() {
        names.insert(
            0,
            format!(
                "rank{} {}",
                if ranks.len() == 1 { "" } else { "s" },
                number_list(ranks)
            ),
        );
    }
    name_list(names, 4)
}
