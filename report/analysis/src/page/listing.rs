//! The code beside a kernel's source: its assembly, or else its PTX, or else its sampled offsets.

use std::collections::BTreeMap;

use gpuprof_cubin::{Cubin, Function};
use gpuprof_model::{Kernel, LineKind, Place, Stalls};
use gpuprof_report_types::page::Listing;
use gpuprof_terms::format::{count, shortened};
use gpuprof_terms::order::Order;

use super::sources::{Files, LONGEST_LINE};

/// A longer listing keeps only its heaviest rows.
const MOST_ROWS: usize = 5_000;
const MOST_ROWS_LEFT_OUT: usize = 100;
const INSTRUCTION_BYTES: usize = 16;

struct Row {
    /// An offset, or a PTX line.
    label: String,
    text: String,
    place: Option<Place>,
    /// A position in [`Kernel::lines`].
    line: Option<usize>,
    stalls: Stalls,
}

pub struct Rows {
    title: &'static str,
    /// Why it is not the whole assembly.
    hint: Option<String>,
    rows: Vec<Row>,
}

impl Rows {
    /// Runs nvdisasm.
    pub fn of(kernel: &Kernel) -> Self {
        let no_assembly = |why: &dyn std::fmt::Display| format!("No assembly: {why}.");
        let bytes = kernel
            .cubin
            .as_ref()
            .and_then(|cubin| cubin.read().ok())
            .unwrap_or_default();
        let cubin = Cubin::parse(&bytes).ok();
        let Some(function) = cubin
            .as_ref()
            .and_then(|cubin| cubin.function(&kernel.symbol))
        else {
            return Self::of_samples(
                kernel,
                no_assembly(&"the kernel's machine code is not in the profile"),
            );
        };
        match gpuprof_cubin::disassemble(&bytes, &kernel.symbol) {
            Ok(texts) => Self::new(
                "Assembly",
                None,
                instructions(kernel, Some(&function), texts),
            ),
            Err(error) => match ptx(kernel, &function) {
                rows if rows.is_empty() => Self::of_samples(kernel, no_assembly(&error)),
                rows => Self::new("PTX", Some(no_assembly(&error)), rows),
            },
        }
    }

    /// Only the offsets that have samples, with the kinds of their instructions.
    fn of_samples(kernel: &Kernel, hint: String) -> Self {
        let kinds = kernel.instructions.iter().map(|(&offset, instruction)| {
            (
                offset,
                instruction
                    .kind
                    .map_or("", |kind| kind.describe())
                    .to_owned(),
            )
        });
        Self::new(
            "Sampled instructions",
            Some(hint),
            instructions(kernel, None, kinds.collect()),
        )
    }

    /// For a kernel that is not worth running nvdisasm for.
    pub fn left_out(kernel: &Kernel, disassembled: usize) -> Self {
        let hint = format!(
            "A page has the assembly of its {disassembled} longest kernels. For this one, make it with --kernel or --all."
        );
        Self::of_samples(kernel, hint).cut(MOST_ROWS_LEFT_OUT)
    }

    fn new(title: &'static str, hint: Option<String>, rows: Vec<Row>) -> Self {
        Self { title, hint, rows }.cut(MOST_ROWS)
    }

    fn cut(self, most: usize) -> Self {
        let Self {
            title,
            mut hint,
            mut rows,
        } = self;
        if rows.len() > most {
            let cut = format!(
                "Of {} rows, only the heaviest with samples are listed.",
                count(rows.len() as u64)
            );
            hint = Some(hint.map_or(cut.clone(), |hint| format!("{hint} {cut}")));
            let mut ranked: Vec<_> = rows
                .into_iter()
                .enumerate()
                .filter(|(_, row)| !row.stalls.0.is_empty())
                .collect();
            ranked.order_by(|a, b| {
                b.1.stalls
                    .total()
                    .cycles
                    .total_cmp(&a.1.stalls.total().cycles)
            });
            ranked.truncate(most);
            ranked.order_by_key(|&(position, _)| position);
            rows = ranked.into_iter().map(|(_, row)| row).collect();
        }
        Self { title, hint, rows }
    }

    pub fn listing<'a>(self, kernel: &'a Kernel, files: &mut Files<'a, '_>) -> Listing {
        let whole = kernel.samples();
        let row = |row: Row| {
            let sampled = row
                .line
                .into_iter()
                .flat_map(|line| kernel.lines[line].chain());
            let mut places: Vec<_> = (row.place.iter().chain(sampled))
                .map(|place| files.place(kernel, place))
                .collect();
            places.dedup();
            let share = row.stalls.total().share_of(whole).value;
            (
                row.label,
                row.text,
                places,
                share,
                row.stalls.main().map(String::from),
            )
        };
        Listing {
            title: self.title,
            hint: self.hint,
            rows: self.rows.into_iter().map(row).collect(),
        }
    }
}

/// The innermost place of an instruction among the files that the page has.
fn place_of(kernel: &Kernel, function: &Function, offset: u64) -> Option<Place> {
    let chain = match kernel.line_kind {
        LineKind::Source => function
            .source_chain(offset)
            .iter()
            .map(|place| (place.file, place.line))
            .collect(),
        _ => Vec::from_iter(function.ptx_line(offset).map(|ptx| (ptx.file, ptx.line))),
    };
    chain.into_iter().find_map(|(file, line)| {
        let (file, _) = kernel.sources.get_key_value(file)?;
        Some(Place {
            file: file.clone(),
            line,
        })
    })
}

fn instructions(
    kernel: &Kernel,
    function: Option<&Function>,
    texts: BTreeMap<u64, String>,
) -> Vec<Row> {
    let row = |(offset, text)| {
        let sampled = kernel.instructions.get(&offset);
        Row {
            label: format!("{offset:04x}"),
            text,
            place: function.and_then(|function| place_of(kernel, function, offset)),
            line: sampled.and_then(|instruction| instruction.line),
            stalls: sampled
                .map(|instruction| instruction.stalls.clone())
                .unwrap_or_default(),
        }
    };
    texts.into_iter().map(row).collect()
}

/// The PTX lines that became instructions. None where the PTX already stands in for the source.
fn ptx(kernel: &Kernel, function: &Function) -> Vec<Row> {
    if kernel.line_kind != LineKind::Source {
        return Vec::new();
    }
    let mut rows = BTreeMap::new();
    for offset in (0..function.size_bytes()).step_by(INSTRUCTION_BYTES) {
        let Some((ptx, Some(text))) = function
            .ptx_line(offset)
            .map(|ptx| ((ptx.file, ptx.line), ptx.text))
        else {
            continue;
        };
        let row = rows.entry(ptx).or_insert_with(|| Row {
            label: ptx.1.to_string(),
            text: shortened(text.trim(), LONGEST_LINE),
            place: place_of(kernel, function, offset),
            line: None,
            stalls: Stalls::default(),
        });
        if let Some(instruction) = kernel.instructions.get(&offset) {
            row.line = row.line.or(instruction.line);
            row.stalls.merge(&instruction.stalls);
        }
    }
    rows.into_values().collect()
}
