//! The tables of the report's lists, filled one row at a time.

use std::io;
use std::path::Path;

use gpuprof_terms::order::Order;

use super::layout::{Plan, ROOT};
use super::table::{Cell, Column, Table};

/// The first columns of `kernels`, and the fields that they hold. Other tables name a kernel so too.
const KERNEL_COLUMNS: [(&str, &str); 6] = [
    ("kernel_id", "id"),
    ("kernel", "name"),
    ("symbol", "symbol"),
    ("launches", "launches"),
    ("gpu_time_ns", "gpu_time_ns"),
    ("samples", "samples"),
];

enum Held {
    Text(String),
    Other(Cell<'static>),
}

struct Section {
    table: Table,
    /// The plan's columns in the order of the file.
    order: Vec<usize>,
    row: Vec<Held>,
    rows: u64,
    parent: usize,
}

pub struct Sections(Vec<Section>);

impl Sections {
    pub fn create(plans: &[Plan], folder: &Path) -> io::Result<Self> {
        let section = |plan: &Plan| {
            let first = if plan.name == "kernels" {
                &KERNEL_COLUMNS[..]
            } else {
                &[]
            };
            let place = |at: usize| {
                first
                    .iter()
                    .position(|(_, field)| *field == plan.columns[at].0)
            };
            let mut order: Vec<usize> = (0..plan.columns.len()).collect();
            order.order_by_key(|&at| place(at).unwrap_or(usize::MAX));
            let column = |&at: &usize| {
                let (name, column) = &plan.columns[at];
                (place(at).map_or(&**name, |place| first[place].0), *column)
            };
            let own: Vec<_> = order.iter().map(column).collect();
            let ids = [("row_id", Column::Number), ("parent_id", Column::Number)];
            let ids = &ids[..if plan.parent == ROOT { 1 } else { 2 }];
            Ok(Section {
                table: Table::create(folder, &plan.name, &[&own, ids])?,
                row: order.iter().map(|_| Held::Other(Cell::Null)).collect(),
                order,
                rows: 0,
                parent: plan.parent,
            })
        };
        plans
            .iter()
            .map(section)
            .collect::<io::Result<_>>()
            .map(Self)
    }

    pub fn set(&mut self, table: usize, column: usize, cell: Cell) {
        self.0[table].row[column] = match cell {
            Cell::Text(text) => Held::Text(text.into()),
            Cell::Null => Held::Other(Cell::Null),
            Cell::Number(number) => Held::Other(Cell::Number(number)),
            Cell::Signed(number) => Held::Other(Cell::Signed(number)),
            Cell::Fraction(fraction) => Held::Other(Cell::Fraction(fraction)),
            Cell::Flag(flag) => Held::Other(Cell::Flag(flag)),
        };
    }

    /// The row of its parent is still open, so that row's number is the count of those before it.
    pub fn end_row(&mut self, table: usize) -> io::Result<()> {
        let parent = self.0[table].parent;
        let ids = [self.0[table].rows, self.0[parent].rows].map(Cell::Number);
        let section = &mut self.0[table];
        let cell = |&at: &usize| match &section.row[at] {
            Held::Text(text) => Cell::Text(text),
            Held::Other(cell) => *cell,
        };
        let cells: Vec<Cell> = section.order.iter().map(cell).collect();
        section
            .table
            .push(&[&cells, &ids[..if parent == ROOT { 1 } else { 2 }]])?;
        section.row.fill_with(|| Held::Other(Cell::Null));
        section.rows += 1;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end_row(ROOT)?;
        self.0
            .into_iter()
            .try_for_each(|section| section.table.finish())
    }
}
