//! Serializes the report into its tables.

use std::io;
use std::path::Path;

use gpuprof_report_types::Report;
use serde::ser::{self, Impossible, Serialize, Serializer};

use super::layout::{self, Node, ROOT};
use super::sections::Sections;
use super::table::Cell;

/// Its stacks must serialize as ids.
pub fn write(report: &Report, folder: &Path) -> io::Result<()> {
    let (node, plans) = layout::of_report()?;
    let mut sections = Sections::create(&plans, folder)?;
    report
        .serialize(Place::new(&mut sections, ROOT, &node))
        .map_err(|Error(error)| error)?;
    sections.finish()
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Error(#[from] io::Error);

impl ser::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(io::Error::other(message.to_string()))
    }
}

fn unforeseen<T>(what: &str) -> Result<T, Error> {
    Err(ser::Error::custom(format_args!(
        "the report has {what} where docs/report.schema.json has none"
    )))
}

/// Where the next value goes.
struct Place<'a> {
    sections: &'a mut Sections,
    table: usize,
    node: &'a Node,
    axes_done: usize,
    key: String,
}

impl<'a> Place<'a> {
    fn new(sections: &'a mut Sections, table: usize, node: &'a Node) -> Self {
        Self {
            sections,
            table,
            node,
            axes_done: 0,
            key: String::new(),
        }
    }

    fn cell(self, cell: Cell) -> Result<(), Error> {
        let &Node::Cell(column) = self.node else {
            return unforeseen("a plain value");
        };
        self.sections.set(self.table, column, cell);
        Ok(())
    }

    /// The place of a field, of a map's value or of a list's next item, and the table whose row that ends.
    fn inner(&mut self, key: &str) -> Result<(Place<'_>, Option<usize>), Error> {
        let (node, ended) = match self.node {
            Node::Object(fields) => (
                fields
                    .iter()
                    .find(|(name, _)| name == key)
                    .map(|(_, node)| node),
                None,
            ),
            Node::Axes(axes) => {
                self.axes_done += 1;
                (axes.get(self.axes_done - 1), None)
            }
            Node::List { table, item } => (Some(&**item), Some(*table)),
            Node::Map { table, value } => {
                self.sections.set(*table, 0, Cell::Text(key));
                (Some(&**value), Some(*table))
            }
            Node::Cell(_) => (None, None),
        };
        match node {
            Some(node) => Ok((
                Place::new(self.sections, ended.unwrap_or(self.table), node),
                ended,
            )),
            None => unforeseen(&format!("the field `{key}`")),
        }
    }

    fn put<T: ?Sized + Serialize>(&mut self, key: &str, value: &T) -> Result<(), Error> {
        let (place, ended) = self.inner(key)?;
        value.serialize(place)?;
        Ok(ended.map_or(Ok(()), |table| self.sections.end_row(table))?)
    }
}

/// Methods of a serializer that are one expression each.
macro_rules! methods {
    ($this:ident; $($name:ident($($argument:tt: $kind:ty),*) -> $result:ty = $body:expr;)*) => {$(
        fn $name($this, $($argument: $kind),*) -> Result<$result, Error> {
            $body
        }
    )*};
}

type Never = Impossible<(), Error>;
type Name = &'static str;

impl Serializer for Place<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    methods! {
        self;
        serialize_bool(value: bool) -> () = self.cell(Cell::Flag(value));
        serialize_u8(value: u8) -> () = self.serialize_u64(value.into());
        serialize_u16(value: u16) -> () = self.serialize_u64(value.into());
        serialize_u32(value: u32) -> () = self.serialize_u64(value.into());
        serialize_u64(value: u64) -> () = self.cell(Cell::Number(value));
        serialize_f32(value: f32) -> () = self.serialize_f64(value.into());
        serialize_f64(value: f64) -> () = self.cell(value.is_finite().then_some(Cell::Fraction(value)).into());
        serialize_str(value: &str) -> () = self.cell(Cell::Text(value));
        serialize_unit_variant(_: Name, _: u32, name: Name) -> () = self.serialize_str(name);
        serialize_none() -> () = Ok(());
        serialize_unit() -> () = Ok(());
        serialize_seq(_: Option<usize>) -> Self = Ok(self);
        serialize_tuple(_: usize) -> Self = Ok(self);
        serialize_map(_: Option<usize>) -> Self = Ok(self);
        serialize_struct(_: Name, _: usize) -> Self = Ok(self);
        serialize_i8(value: i8) -> () = self.serialize_i64(value.into());
        serialize_i16(value: i16) -> () = self.serialize_i64(value.into());
        serialize_i32(value: i32) -> () = self.serialize_i64(value.into());
        serialize_i64(value: i64) -> () = self.cell(Cell::Signed(value));
        serialize_char(_: char) -> () = unforeseen("a character");
        serialize_bytes(_: &[u8]) -> () = unforeseen("bytes");
        serialize_unit_struct(_: Name) -> () = unforeseen("a unit");
        serialize_tuple_struct(_: Name, _: usize) -> Never = unforeseen("a tuple");
        serialize_tuple_variant(_: Name, _: u32, _: Name, _: usize) -> Never = unforeseen("a variant");
        serialize_struct_variant(_: Name, _: u32, _: Name, _: usize) -> Never = unforeseen("a variant");
    }

    fn serialize_some<T: ?Sized + Serialize>(self, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: ?Sized + Serialize>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized + Serialize>(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: &T,
    ) -> Result<(), Error> {
        unforeseen("a variant")
    }
}

macro_rules! containers {
    ($($kind:ident { $($method:tt)* })*) => {$(
        impl ser::$kind for Place<'_> {
            type Ok = ();
            type Error = Error;

            $($method)*

            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

containers! {
    SerializeSeq {
        fn serialize_element<T: ?Sized + Serialize>(&mut self, value: &T) -> Result<(), Error> {
            self.put("", value)
        }
    }
    SerializeTuple {
        fn serialize_element<T: ?Sized + Serialize>(&mut self, value: &T) -> Result<(), Error> {
            self.put("", value)
        }
    }
    SerializeStruct {
        fn serialize_field<T: ?Sized + Serialize>(&mut self, key: Name, value: &T) -> Result<(), Error> {
            self.put(key, value)
        }
    }
    SerializeMap {
        fn serialize_key<T: ?Sized + Serialize>(&mut self, key: &T) -> Result<(), Error> {
            let Ok(serde_json::Value::String(key)) = serde_json::to_value(key) else {
                return unforeseen("a key that is not text");
            };
            self.key = key;
            Ok(())
        }

        fn serialize_value<T: ?Sized + Serialize>(&mut self, value: &T) -> Result<(), Error> {
            let key = std::mem::take(&mut self.key);
            self.put(&key, value)
        }
    }
}
