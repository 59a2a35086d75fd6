//! Thrift's compact encoding, in which Parquet keeps its metadata.

use prost::encoding::encode_varint;

pub enum Value {
    Int(i32),
    Long(i64),
    Bytes(Vec<u8>),
    /// Of one type.
    List(Vec<Value>),
    /// Fields by rising id, each at most 15 above the one before.
    Struct(Vec<(u8, Value)>),
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Bytes(text.into())
    }

    fn type_code(&self) -> u8 {
        match self {
            Self::Int(_) => 5,
            Self::Long(_) => 6,
            Self::Bytes(_) => 8,
            Self::List(_) => 9,
            Self::Struct(_) => 12,
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Int(number) => Self::Long((*number).into()).encode(out),
            Self::Long(number) => encode_varint((number << 1 ^ number >> 63) as u64, out),
            Self::Bytes(bytes) => {
                encode_varint(bytes.len() as u64, out);
                out.extend(bytes);
            }
            Self::List(items) => {
                out.push(
                    (items.len().min(15) as u8) << 4 | items.first().map_or(12, Self::type_code),
                );
                if items.len() >= 15 {
                    encode_varint(items.len() as u64, out);
                }
                items.iter().for_each(|item| item.encode(out));
            }
            Self::Struct(fields) => {
                let mut last = 0;
                for (id, value) in fields {
                    out.push((id - std::mem::replace(&mut last, *id)) << 4 | value.type_code());
                    value.encode(out);
                }
                out.push(0);
            }
        }
    }
}
