//! One column of one row group: a dictionary page where that pays, and one data page.
//!
//! The numbers in the structs are the field ids of the format's `parquet.thrift`.

use std::io;

use prost::encoding::encode_varint;
use rustc_hash::FxHashMap;

use super::thrift::Value::{self, Bytes, Int, List, Long, Struct};

const PLAIN: i32 = 0;
const RUNS: i32 = 3;
const DICTIONARY: i32 = 8;
const SNAPPY: i32 = 1;
/// A column of numbers with more different ones than this is written plain.
const MOST_NUMBERS: usize = 8192;

/// A column's type, by Parquet's code for it. Every column may hold nulls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Flag = 0,
    Number = 2,
    Fraction = 5,
    Text = 6,
}

#[derive(Default)]
pub struct Chunk {
    present: Vec<bool>,
    /// For each row that has a value: its bits, or its text's place in the dictionary.
    words: Vec<u64>,
    places: FxHashMap<Box<str>, u64>,
    texts: Vec<u8>,
}

impl Chunk {
    pub fn push(&mut self, word: Option<u64>) {
        self.present.push(word.is_some());
        self.words.extend(word);
    }

    pub fn push_text(&mut self, text: &str) {
        let place = self.places.get(text).copied().unwrap_or_else(|| {
            let place = self.places.len() as u64;
            self.places.insert(text.into(), place);
            self.texts.extend((text.len() as u32).to_le_bytes());
            self.texts.extend(text.as_bytes());
            place
        });
        self.push(Some(place));
    }

    pub fn text_bytes(&self) -> usize {
        self.texts.len()
    }

    /// Returns the pages, which will lie at `offset` in the file, and their `ColumnChunk`.
    pub fn encode(self, name: &str, column: Column, offset: u64) -> io::Result<(Pages, Value)> {
        let (rows, offset) = (self.present.len(), offset as i64);
        let mut data = vec![0; 4];
        packed_run(
            self.present.iter().map(|&present| present.into()),
            1,
            &mut data,
        );
        let levels_bytes = data.len() as u32 - 4;
        data[..4].copy_from_slice(&levels_bytes.to_le_bytes());

        let mut statistics = vec![(3, Long((rows - self.words.len()) as i64))];
        let numbers = self.words.iter().map(|&word| word as i64);
        if let (Column::Number, Some(most), Some(least)) =
            (column, numbers.clone().max(), numbers.min())
        {
            statistics.extend(
                [(5, most), (6, least)].map(|(id, end)| (id, Bytes(end.to_le_bytes().into()))),
            );
        }

        let dictionary = match column {
            _ if self.words.is_empty() => None,
            Column::Text => Some((self.texts, self.places.len(), self.words.clone())),
            Column::Number => dictionary_of(&self.words),
            Column::Fraction | Column::Flag => None,
        };
        let (mut pages, encoding) = (
            Pages::default(),
            dictionary.as_ref().map_or(PLAIN, |_| DICTIONARY),
        );
        match dictionary {
            Some((entries, count, places)) => {
                pages.add(
                    2,
                    (7, Struct(vec![(1, Int(count as i32)), (2, Int(PLAIN))])),
                    &entries,
                )?;
                let width = count.next_power_of_two().ilog2().max(1);
                data.push(width as u8);
                packed_run(places.into_iter(), width, &mut data);
            }
            None if column == Column::Flag => pack(self.words.into_iter(), 1, &mut data),
            None => data.extend(self.words.iter().flat_map(|word| word.to_le_bytes())),
        }
        let data_offset = offset + pages.bytes.len() as i64;
        let header = [rows as i32, encoding, RUNS, RUNS].map(Int);
        pages.add(0, (5, Struct((1..).zip(header).collect())), &data)?;

        let encodings = [PLAIN, RUNS]
            .into_iter()
            .chain((encoding != PLAIN).then_some(encoding));
        let mut about = vec![
            (1, Int(column as i32)),
            (2, List(encodings.map(Int).collect())),
            (3, List(vec![Value::text(name)])),
            (4, Int(SNAPPY)),
            (5, Long(rows as i64)),
            (6, Long(pages.plain_bytes as i64)),
            (7, Long(pages.bytes.len() as i64)),
            (9, Long(data_offset)),
        ];
        about.extend((encoding != PLAIN).then_some((11, Long(offset))));
        about.push((12, Struct(statistics)));
        Ok((pages, Struct(vec![(2, Long(0)), (3, Struct(about))])))
    }
}

#[derive(Default)]
pub struct Pages {
    pub bytes: Vec<u8>,
    /// Their size before compression.
    pub plain_bytes: usize,
}

impl Pages {
    fn add(&mut self, kind: i32, details: (u8, Value), content: &[u8]) -> io::Result<()> {
        let stored = snap::raw::Encoder::new().compress_vec(content)?;
        let size = |bytes: &[u8]| {
            i32::try_from(bytes.len())
                .map(Int)
                .map_err(io::Error::other)
        };
        let before = self.bytes.len();
        Struct(vec![
            (1, Int(kind)),
            (2, size(content)?),
            (3, size(&stored)?),
            details,
        ])
        .encode(&mut self.bytes);
        self.plain_bytes += self.bytes.len() - before + content.len();
        self.bytes.extend(stored);
        Ok(())
    }
}

/// The entries, their count, and each word's place among them.
fn dictionary_of(words: &[u64]) -> Option<(Vec<u8>, usize, Vec<u64>)> {
    let (mut entries, mut places) = (Vec::new(), FxHashMap::default());
    let place_of = |&word: &u64| {
        let place = *places.entry(word).or_insert_with(|| {
            entries.extend(word.to_le_bytes());
            entries.len() as u64 / 8 - 1
        });
        (places.len() <= MOST_NUMBERS).then_some(place)
    };
    let found = words.iter().map(place_of).collect::<Option<_>>()?;
    Some((entries, places.len(), found))
}

/// One bit-packed run of the format's hybrid encoding. Compression makes up for the repeats.
fn packed_run(values: impl ExactSizeIterator<Item = u64>, width: u32, out: &mut Vec<u8>) {
    let groups = values.len().div_ceil(8);
    encode_varint((groups as u64) << 1 | 1, out);
    let end = out.len() + groups * width as usize;
    pack(values, width, out);
    out.resize(end, 0);
}

fn pack(values: impl Iterator<Item = u64>, width: u32, out: &mut Vec<u8>) {
    let (mut waiting, mut bits) = (0, 0);
    for value in values {
        waiting |= value << bits;
        bits += width;
        while bits >= 8 {
            out.push(waiting as u8);
            (waiting, bits) = (waiting >> 8, bits - 8);
        }
    }
    out.extend((bits > 0).then_some(waiting as u8));
}
