//! Writes a trace packet by packet. Each text is written once, with the first event that uses it.

use std::io::{self, Write};

use super::messages::*;
use crate::numbering::Numbering;

/// A trace is a message with this one repeated field.
const PACKET_FIELD: u32 = 1;

#[derive(Clone, Copy)]
enum Table {
    Category,
    Name,
    ArgumentName,
    ArgumentValue,
}

pub struct Packets<'a> {
    out: &'a mut dyn Write,
    buffer: Vec<u8>,
    tables: [Numbering<String>; 4],
    unwritten: Option<InternedData>,
    tracks: u64,
}

impl<'a> Packets<'a> {
    pub fn start(out: &'a mut dyn Write) -> io::Result<Self> {
        let mut packets = Self {
            out,
            buffer: Vec::new(),
            tables: Default::default(),
            unwritten: None,
            tracks: 0,
        };
        packets.write(TracePacket {
            sequence_flags: INCREMENTAL_STATE_CLEARED,
            ..Default::default()
        })?;
        Ok(packets)
    }

    fn write(&mut self, mut packet: TracePacket) -> io::Result<()> {
        packet.trusted_packet_sequence_id = 1;
        self.buffer.clear();
        prost::encoding::message::encode(PACKET_FIELD, &packet, &mut self.buffer);
        self.out.write_all(&self.buffer)
    }

    /// Returns the uuid that it gave the track.
    pub fn track(&mut self, track: TrackDescriptor) -> io::Result<u64> {
        self.tracks += 1;
        let track_descriptor = Some(TrackDescriptor {
            uuid: self.tracks,
            ..track
        });
        self.write(TracePacket {
            track_descriptor,
            ..Default::default()
        })?;
        Ok(self.tracks)
    }

    pub fn event(
        &mut self,
        track_uuid: u64,
        time_ns: u64,
        r#type: i32,
        event: TrackEvent,
    ) -> io::Result<()> {
        let interned_data = self.unwritten.take();
        self.write(TracePacket {
            timestamp: Some(time_ns),
            track_event: Some(TrackEvent {
                track_uuid,
                r#type,
                ..event
            }),
            interned_data,
            sequence_flags: NEEDS_INCREMENTAL_STATE,
            ..Default::default()
        })
    }

    pub fn named(
        &mut self,
        category: &str,
        name: &str,
        debug_annotations: Vec<DebugAnnotation>,
    ) -> TrackEvent {
        TrackEvent {
            category_iids: vec![self.intern(Table::Category, category)],
            name_iid: self.intern(Table::Name, name),
            debug_annotations,
            ..Default::default()
        }
    }

    pub fn number(&mut self, name: &str, value: u64) -> DebugAnnotation {
        DebugAnnotation {
            name_iid: self.intern(Table::ArgumentName, name),
            uint_value: Some(value),
            string_value_iid: None,
        }
    }

    pub fn text(&mut self, name: &str, value: &str) -> DebugAnnotation {
        DebugAnnotation {
            name_iid: self.intern(Table::ArgumentName, name),
            uint_value: None,
            string_value_iid: Some(self.intern(Table::ArgumentValue, value)),
        }
    }

    fn intern(&mut self, table: Table, text: &str) -> u64 {
        let (number, is_new) = self.tables[table as usize].of(text);
        let iid = u64::from(number) + 1;
        if is_new {
            let data = self.unwritten.get_or_insert_default();
            let entries = match table {
                Table::Category => &mut data.event_categories,
                Table::Name => &mut data.event_names,
                Table::ArgumentName => &mut data.debug_annotation_names,
                Table::ArgumentValue => &mut data.debug_annotation_string_values,
            };
            entries.push(Interned {
                iid,
                text: text.into(),
            });
        }
        iid
    }
}
