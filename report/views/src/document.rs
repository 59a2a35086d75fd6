//! What a report says, apart from how it is laid out. [`text`](super::text) and
//! [`markdown`](super::markdown) render it, and they alone escape it: text goes in raw.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Starts a section. The first is the document's title.
    Heading {
        title: String,
        detail: String,
    },
    /// `lead` is stressed, and may be empty.
    Paragraph {
        lead: String,
        text: String,
    },
    /// Something missing or distorted.
    Note(String),
    Table(Table),
    /// A shell command, with what it is for.
    Command {
        label: String,
        command: String,
    },
    Space,
}

impl Document {
    pub fn heading(&mut self, title: impl Into<String>, detail: impl Into<String>) {
        self.blocks.push(Block::Heading {
            title: title.into(),
            detail: detail.into(),
        });
    }

    pub fn paragraph(&mut self, lead: impl Into<String>, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph {
            lead: lead.into(),
            text: text.into(),
        });
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Note(text.into()));
    }

    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    pub fn space(&mut self) {
        self.blocks.push(Block::Space);
    }
}

/// A column with nothing in it is left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub columns: Vec<(&'static str, Kind)>,
    /// Whether a terminal shows the columns' titles. Markdown always does.
    pub titled: bool,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Aligned right.
    Figure,
    Text,
    /// Text of less weight.
    Faint,
    /// A mark that must not be missed.
    Warning,
    Bar,
    /// Loses its middle where room is short, as long as it stays distinct.
    Name,
    /// Loses its end where room is short.
    Code,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    Cells(Vec<String>),
    /// A remark that starts under a column and runs on past the others.
    Aside {
        column: usize,
        text: String,
    },
}

impl Table {
    pub fn titled(columns: &[(&'static str, Kind)]) -> Self {
        Self {
            columns: columns.to_vec(),
            titled: true,
            rows: Vec::new(),
        }
    }

    pub fn bare(columns: &[(&'static str, Kind)]) -> Self {
        Self {
            titled: false,
            ..Self::titled(columns)
        }
    }

    /// Missing cells at the end are empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let padded = cells.into_iter().chain(std::iter::repeat(String::new()));
        self.rows
            .push(Row::Cells(padded.take(self.columns.len()).collect()));
    }

    pub fn aside(&mut self, column: usize, text: impl Into<String>) {
        self.rows.push(Row::Aside {
            column,
            text: text.into(),
        });
    }

    pub(super) fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().filter_map(move |row| match row {
            Row::Cells(cells) => Some(cells[column].as_str()),
            Row::Aside { .. } => None,
        })
    }

    pub(super) fn used_columns(&self) -> Vec<usize> {
        (0..self.columns.len())
            .filter(|&column| self.cells(column).any(|cell| !cell.is_empty()))
            .collect()
    }
}

/// Ten characters for the whole.
pub fn bar(fraction: f64) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (fraction.clamp(0.0, 1.0) * 80.0).round() as usize;
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}
