//! One Parquet file, written row by row and held in memory one row group at a time.
//!
//! Flat tables need little of the format, and the `parquet` crate takes minutes to build. The numbers
//! in the structs are the field ids of `parquet.thrift`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::chunk::Chunk;
pub use super::chunk::Column;
use super::thrift::Value::{self, Int, List, Long, Struct};

const MAGIC: &[u8] = b"PAR1";
const GROUP_ROWS: usize = 65_536;
const GROUP_TEXT_BYTES: usize = 64 << 20;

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

pub struct Table {
    file: File,
    file_bytes: u64,
    name: String,
    columns: Vec<(String, Column, Chunk)>,
    groups: Vec<Value>,
    /// In the file, and in the present group.
    rows: (usize, usize),
}

impl Table {
    pub fn create(folder: &Path, name: &str, columns: &[&[(&str, Column)]]) -> io::Result<Self> {
        let mut file = File::create_new(folder.join(format!("{name}.parquet")))?;
        file.write_all(MAGIC)?;
        let columns = columns.iter().copied().flatten();
        Ok(Self {
            file,
            file_bytes: MAGIC.len() as u64,
            name: name.into(),
            columns: (columns.map(|&(name, column)| (name.into(), column, Chunk::default())))
                .collect(),
            groups: Vec::new(),
            rows: (0, 0),
        })
    }

    /// The parts of a row, in the order of the columns.
    pub fn push(&mut self, parts: &[&[Cell]]) -> io::Result<()> {
        let (mut cells, mut text_bytes) = (parts.iter().copied().flatten(), 0);
        for (name, column, chunk) in &mut self.columns {
            match (*column, cells.next()) {
                (_, Some(Cell::Null)) => chunk.push(None),
                (Column::Number, Some(&Cell::Number(number))) => {
                    chunk.push(Some(number.min(i64::MAX as u64)))
                }
                (Column::Number, Some(&Cell::Signed(number))) => chunk.push(Some(number as u64)),
                (Column::Fraction, Some(Cell::Fraction(fraction))) => {
                    chunk.push(Some(fraction.to_bits()))
                }
                (Column::Flag, Some(&Cell::Flag(flag))) => chunk.push(Some(flag.into())),
                (Column::Text, Some(Cell::Text(text))) => chunk.push_text(text),
                _ => {
                    return Err(io::Error::other(format!(
                        "a row does not fit the column {name} of {}",
                        self.name
                    )));
                }
            }
            text_bytes += chunk.text_bytes();
        }
        self.rows.1 += 1;
        if self.rows.1 == GROUP_ROWS || text_bytes >= GROUP_TEXT_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> io::Result<()> {
        let (mut chunks, mut plain_bytes) = (Vec::new(), 0);
        for (name, column, chunk) in &mut self.columns {
            let (pages, about) = std::mem::take(chunk).encode(name, *column, self.file_bytes)?;
            self.file.write_all(&pages.bytes)?;
            self.file_bytes += pages.bytes.len() as u64;
            plain_bytes += pages.plain_bytes as i64;
            chunks.push(about);
        }
        let (before, rows) = self.rows;
        self.groups.push(Struct(vec![
            (1, List(chunks)),
            (2, Long(plain_bytes)),
            (3, Long(rows as i64)),
        ]));
        self.rows = (before + rows, 0);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        const OPTIONAL: i32 = 1;
        if self.rows.1 > 0 {
            self.write_group()?;
        }
        // The first choice of a union: the type's own order for statistics, or a string.
        let first_choice = || Struct(vec![(1, Struct(Vec::new()))]);
        let root = Struct(vec![
            (4, Value::text(&self.name)),
            (5, Int(self.columns.len() as i32)),
        ]);
        let fields = self.columns.iter().map(|(name, column, _)| {
            let mut field = vec![
                (1, Int(*column as i32)),
                (3, Int(OPTIONAL)),
                (4, Value::text(name)),
            ];
            if *column == Column::Text {
                field.extend([(6, Int(0)), (10, first_choice())]);
            }
            Struct(field)
        });
        let mut footer = Vec::new();
        Struct(vec![
            (1, Int(1)),
            (2, List([root].into_iter().chain(fields).collect())),
            (3, Long(self.rows.0 as i64)),
            (4, List(self.groups)),
            (
                6,
                Value::text(concat!("gpuprof version ", env!("CARGO_PKG_VERSION"))),
            ),
            (
                7,
                List(self.columns.iter().map(|_| first_choice()).collect()),
            ),
        ])
        .encode(&mut footer);
        footer.extend((footer.len() as u32).to_le_bytes());
        footer.extend(MAGIC);
        self.file.write_all(&footer)
    }
}
