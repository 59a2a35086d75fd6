//! The fields of one event that are of use, under the names of all versions.

use crate::json::{Cursor, Stop, Value};

#[derive(Default)]
pub struct Fields<'a> {
    pub phase: Value<'a>,
    pub category: Value<'a>,
    pub name: Value<'a>,
    pub pid: Value<'a>,
    pub tid: Value<'a>,
    pub start: Value<'a>,
    pub duration: Value<'a>,
    pub args: Args<'a>,
}

#[derive(Default)]
pub struct Args<'a> {
    /// Of a thread or process.
    pub name: Value<'a>,
    pub correlation: Value<'a>,
    pub device: Value<'a>,
    pub stream: Value<'a>,
    pub grid: Value<'a>,
    pub block: Value<'a>,
    pub registers: Value<'a>,
    pub shared_bytes: Value<'a>,
    pub graph: Value<'a>,
    pub bytes: Value<'a>,
    pub copy_kind: Value<'a>,
    pub copy_from: Value<'a>,
    pub copy_to: Value<'a>,
    pub dims: Value<'a>,
    pub types: Value<'a>,
    pub values: Value<'a>,
    pub forward_thread: Value<'a>,
    pub collective: Value<'a>,
    pub elements_in: Value<'a>,
    pub elements_out: Value<'a>,
    pub element_type: Value<'a>,
    pub group_name: Value<'a>,
    pub group_size: Value<'a>,
}

impl<'a> Fields<'a> {
    pub fn read(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Stop> {
        cursor.fields(|key, cursor| {
            let field = match key {
                b"ph" => &mut self.phase,
                b"cat" => &mut self.category,
                b"name" => return cursor.value_before_pid().map(|it| self.name = Value(it)),
                b"pid" => &mut self.pid,
                b"tid" => &mut self.tid,
                b"ts" => &mut self.start,
                b"dur" => &mut self.duration,
                b"args" => return self.args.read(cursor),
                _ => return cursor.strict_value().map(drop),
            };
            *field = Value(cursor.strict_value()?);
            Ok(())
        })
    }
}

impl<'a> Args<'a> {
    fn read(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Stop> {
        cursor.fields(|key, cursor| {
            let value = Value(cursor.value()?);
            *match key {
                b"name" => &mut self.name,
                b"correlation" => &mut self.correlation,
                b"device" => &mut self.device,
                b"stream" => &mut self.stream,
                b"grid" => &mut self.grid,
                b"block" => &mut self.block,
                b"registers per thread" => &mut self.registers,
                b"shared memory" => &mut self.shared_bytes,
                b"graph id" | b"graph node id" => &mut self.graph,
                b"bytes" | b"size" => &mut self.bytes,
                b"copy kind" => &mut self.copy_kind,
                b"src kind" => &mut self.copy_from,
                b"dst kind" => &mut self.copy_to,
                b"Input Dims" | b"Input dims" => &mut self.dims,
                b"Input type" => &mut self.types,
                b"Concrete Inputs" => &mut self.values,
                b"Fwd thread id" => &mut self.forward_thread,
                b"Collective name" => &mut self.collective,
                b"In msg nelems" | b"In msg size" => &mut self.elements_in,
                b"Out msg nelems" | b"Out msg size" => &mut self.elements_out,
                b"dtype" => &mut self.element_type,
                b"Process Group Name" | b"Process Group ID" => &mut self.group_name,
                b"Group size" => &mut self.group_size,
                _ => return Ok(()),
            } = value;
            Ok(())
        })
    }
}
