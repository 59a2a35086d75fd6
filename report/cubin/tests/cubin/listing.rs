//! What nvdisasm says about each instruction.

use std::collections::BTreeMap;
use std::path::Path;

use crate::toolkit;

pub struct Listed {
    pub offset: u64,
    pub text: String,
    /// Those that stand just before it.
    pub labels: Vec<String>,
    /// File and line, innermost first.
    pub chain: Vec<(String, u32)>,
}

/// `flag` is `-gi` for source lines or `-gp` for PTX lines.
pub fn functions(cubin: &Path, flag: &str) -> BTreeMap<String, Vec<Listed>> {
    let text = toolkit::run("nvdisasm", ["-c", flag, cubin.to_str().unwrap()]);
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    let (mut symbol, mut chain, mut pending) = ("", Vec::new(), Vec::new());
    let mut labels = Vec::new();
    for row in text.lines().map(str::trim) {
        if let Some(section) = row.strip_prefix(".section\t.text.") {
            symbol = section.split(',').next().unwrap();
            chain.clear();
            labels.clear();
            pending.clear();
        } else if let Some(label) = row.strip_suffix(':') {
            labels.push(label.to_owned());
        } else if let Some(place) = row.strip_prefix("//## File \"") {
            let (file, rest) = place.split_once("\", line ").unwrap();
            pending.push((
                file.to_owned(),
                rest.split(' ').next().unwrap().parse().unwrap(),
            ));
        } else if let Some((offset, text)) =
            row.strip_prefix("/*").and_then(|row| row.split_once("*/"))
        {
            if !pending.is_empty() {
                chain = std::mem::take(&mut pending);
            }
            let offset = u64::from_str_radix(offset, 16).unwrap();
            functions
                .entry(symbol.to_owned())
                .or_default()
                .push(Listed {
                    offset,
                    text: text.trim_end_matches(';').trim().to_owned(),
                    labels: std::mem::take(&mut labels),
                    chain: chain.clone(),
                });
        }
    }
    functions
}
