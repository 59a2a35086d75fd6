//! A kernel's machine instructions, with their lines, samples and causes. Runs nvdisasm.

use std::collections::BTreeMap;

use gpuprof_cubin::{self as cubin, Cubin};
use gpuprof_model::chains::{owned, ptx_chain};
use gpuprof_model::{Kernel, LineKind, Place, Samples, Stalls};
use gpuprof_report_types::{Assembly, AssemblyLine, Instruction};
use gpuprof_terms::order::Order;

use crate::files::FileLabels;
use crate::lines;

struct Row {
    offset: u64,
    text: String,
    /// Outermost first; empty for an instruction with no line.
    chain: Vec<Place>,
    stalls: Stalls,
    caused: Samples,
    /// The instruction that it waited for most.
    waits_for: Option<u64>,
}

/// The error says why there is none.
pub fn section(files: &FileLabels, kernel: &Kernel) -> Result<Assembly, String> {
    let (mut rows, whole) = (rows(kernel)?, kernel.samples());
    rows.order_by(|a, b| (a.chain.is_empty(), &a.chain).cmp(&(b.chain.is_empty(), &b.chain)));
    let (mut instructions, mut own_lines) = (Vec::new(), Vec::new());
    for rows in rows.chunk_by(|a, b| a.chain == b.chain) {
        instructions.extend(rows.iter().map(|row| Instruction {
            offset: row.offset,
            text: row.text.clone(),
            line: own_lines.len(),
            share: row.stalls.total().share_of(whole).value,
            caused_share: row.caused.share_of(whole).value,
            stalls: lines::stalls(&row.stalls),
            waits_for: row.waits_for,
        }));
        let (chain, innermost) = (&rows[0].chain, rows[0].chain.last());
        let sampled = kernel
            .lines
            .iter()
            .find(|line| Some(&line.place) == innermost);
        own_lines.push(AssemblyLine {
            places: chain
                .iter()
                .map(|place| files.place(kernel, place))
                .collect(),
            text: innermost
                .and_then(|place| kernel.text_at(place))
                .map(String::from),
            ptx: sampled.and_then(|line| lines::ptx(kernel, line)),
        });
    }
    Ok(Assembly {
        instructions,
        lines: own_lines,
    })
}

fn rows(kernel: &Kernel) -> Result<Vec<Row>, String> {
    let saved = kernel
        .cubin
        .as_ref()
        .ok_or(match kernel.similar_builds[..] {
            [] => "the profile has no cubin for this kernel, as only sampled ones are saved",
            _ => "its samples are those of several builds, whose code differs",
        })?;
    let bytes = saved
        .read()
        .map_err(|error| format!("the saved cubin cannot be read ({error})"))?;
    let listing = cubin::disassemble(&bytes, &kernel.symbol).map_err(|error| error.to_string())?;
    let cubin = Cubin::parse(&bytes).map_err(|error| error.to_string())?;
    let function = cubin
        .function(&kernel.symbol)
        .ok_or("the cubin has no such function")?;
    let row = |(offset, text): (u64, String)| {
        // The exact chain is the one that causes are put on.
        let mut chain = match kernel.line_kind {
            LineKind::Source => owned(function.exact_chain(offset)),
            _ => ptx_chain(&function, offset),
        };
        chain.reverse();
        let own = kernel.instructions.get(&offset);
        let cause = kernel
            .code
            .as_ref()
            .and_then(|code| code.causes.get(&offset));
        (
            offset,
            Row {
                offset,
                text,
                chain,
                stalls: own.map(|own| own.stalls.clone()).unwrap_or_default(),
                caused: cause.map(|cause| cause.total).unwrap_or_default(),
                waits_for: own.and_then(|own| own.waits_for),
            },
        )
    };
    let mut rows: BTreeMap<u64, Row> = listing.into_iter().map(row).collect();
    // Functions are padded to a multiple of the instruction cache's line.
    while rows
        .last_key_value()
        .is_some_and(|(_, row)| row.text.starts_with("NOP") && row.stalls.0.is_empty())
    {
        rows.pop_last();
    }
    Ok(rows.into_values().collect())
}
