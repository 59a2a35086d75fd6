//! `--require`: the rows that a script gates on.

use anyhow::bail;
use gpuprof_report::view::format::plain;

use super::finding::Component;

/// Known before anything is tried, so that a mistyped name never reads as a fault of the machine.
const ROWS: [&str; 16] = [
    "driver",
    "GPU 0",
    "libcupti",
    "tracing",
    "PC sampling",
    "GPU counters",
    "JIT forcing",
    "perf sampling",
    "hardware counters",
    "Python frames",
    "nvdisasm",
    "libotf2",
    "output folder",
    "program: preloading",
    "program: GPU line info",
    "program: host line info",
];

pub struct Required<'a>(&'a [String]);

impl<'a> Required<'a> {
    pub fn new(names: &'a [String], has_program: bool) -> anyhow::Result<Self> {
        for name in names {
            let own = key(name);
            let is_gpu = (own.strip_prefix("gpu")).is_some_and(|rest| rest.parse::<u32>().is_ok());
            if !is_gpu && ROWS.iter().all(|row| key(row) != own) {
                bail!(
                    "--require: there is no row `{}`; there are {}",
                    plain(name),
                    ROWS.join(", ")
                );
            }
            if own.starts_with("program") && !has_program {
                bail!(
                    "--require: the row `{}` needs a program, as in `gpuprof doctor ./app`",
                    plain(name)
                );
            }
        }
        Ok(Self(names))
    }

    /// A row that this machine does not have, such as that of a ninth GPU, is unmet too.
    pub fn unmet(&self, components: &[Component]) -> Vec<String> {
        let unmet = |name: &String| match components.iter().find(|row| key(&row.name) == key(name))
        {
            Some(row) => row.finding.is_err().then(|| row.name.clone()),
            None => Some(format!("{name} (there is no such row here)")),
        };
        self.0.iter().filter_map(unmet).collect()
    }
}

/// Case, spaces and punctuation do not matter.
fn key(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}
