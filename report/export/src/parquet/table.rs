//! One Parquet file, written row by row and held in memory one row group at a time.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rustc_hash::FxHashMap;

const GROUP_ROWS: usize = 65_536;

/// A column's type. Every column may hold nulls.
#[derive(Clone, Copy)]
pub enum Column {
    Number,
    Fraction,
    Flag,
    Text,
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Number(u64),
    Signed(i64),
    Fraction(f64),
    Flag(bool),
    Text(&'a str),
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<u32> for Cell<'_> {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Cell<'a> {
    fn from(text: &'a T) -> Self {
        Self::Text(text.as_ref())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// An array of cells, from numbers, references to text, and options of those.
macro_rules! cells {
    ($($value:expr),* $(,)?) => {
        [$($crate::parquet::table::Cell::from($value)),*]
    };
}
pub(super) use cells;

/// The values of a column in the present row group. Only the list of its own type is used.
#[derive(Default)]
struct Values {
    present: Vec<i16>,
    numbers: Vec<i64>,
    fractions: Vec<f64>,
    flags: Vec<bool>,
    texts: Vec<ByteArray>,
}

pub struct Table {
    writer: SerializedFileWriter<File>,
    columns: Vec<(Column, Values)>,
    rows: usize,
    /// So that a long name is in memory once, not once a row.
    texts: FxHashMap<String, ByteArray>,
}

impl Table {
    pub fn create(folder: &Path, name: &str, columns: &[&[(&str, Column)]]) -> io::Result<Self> {
        let columns = columns.concat();
        let field = |(name, column): &(&str, Column)| match column {
            Column::Number => format!("OPTIONAL INT64 {name};"),
            Column::Fraction => format!("OPTIONAL DOUBLE {name};"),
            Column::Flag => format!("OPTIONAL BOOLEAN {name};"),
            Column::Text => format!("OPTIONAL BYTE_ARRAY {name} (UTF8);"),
        };
        let fields: String = columns.iter().map(field).collect();
        let schema = parse_message_type(&format!("message {name} {{ {fields} }}"))?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .build();
        let file = File::create_new(folder.join(format!("{name}.parquet")))?;
        Ok(Self {
            writer: SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))
                .map_err(cause)?,
            columns: columns
                .into_iter()
                .map(|(_, column)| (column, Values::default()))
                .collect(),
            rows: 0,
            texts: FxHashMap::default(),
        })
    }

    /// The parts of a row, in the order of the columns.
    pub fn push(&mut self, parts: &[&[Cell]]) -> io::Result<()> {
        for ((_, values), &cell) in self.columns.iter_mut().zip(parts.iter().copied().flatten()) {
            values.present.push(i16::from(!matches!(cell, Cell::Null)));
            match cell {
                Cell::Null => {}
                Cell::Number(number) => values.numbers.push(number.try_into().unwrap_or(i64::MAX)),
                Cell::Signed(number) => values.numbers.push(number),
                Cell::Fraction(fraction) => values.fractions.push(fraction),
                Cell::Flag(flag) => values.flags.push(flag),
                Cell::Text(text) => values.texts.push(match self.texts.get(text) {
                    Some(shared) => shared.clone(),
                    None => self.texts.entry(text.into()).or_insert(text.into()).clone(),
                }),
            }
        }
        self.rows += 1;
        if self.rows == GROUP_ROWS {
            self.write_group().map_err(cause)?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.next_row_group()?;
        for (column, values) in &mut self.columns {
            let Some(mut writer) = group.next_column()? else {
                break;
            };
            let values = std::mem::take(values);
            let present = Some(&values.present[..]);
            match column {
                Column::Number => {
                    writer
                        .typed::<Int64Type>()
                        .write_batch(&values.numbers, present, None)
                }
                Column::Fraction => {
                    writer
                        .typed::<DoubleType>()
                        .write_batch(&values.fractions, present, None)
                }
                Column::Flag => {
                    writer
                        .typed::<BoolType>()
                        .write_batch(&values.flags, present, None)
                }
                Column::Text => {
                    writer
                        .typed::<ByteArrayType>()
                        .write_batch(&values.texts, present, None)
                }
            }?;
            writer.close()?;
        }
        self.rows = 0;
        self.texts.clear();
        group.close().map(drop)
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.write_group().map_err(cause)?;
        }
        self.writer.close().map(drop).map_err(cause)
    }
}

/// A full disk, without the library's wrapping.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        own => own.into(),
    }
}
