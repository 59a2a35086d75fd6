//! The outermost object, whose fields come in any order, and its list of events.

use super::events::Events;
use super::fields::Fields;
use super::gather::Gatherer;
use super::header::Header;
use crate::error::Error;
use crate::json::{Stream, Value};

/// A file is given up when this much of it shows no sign of Kineto.
const FOREIGN_AFTER_BYTES: u64 = 64 << 20;

struct Document<'a> {
    stream: Stream<'a>,
    header: Header,
    gatherer: Gatherer,
}

pub fn read(stream: Stream) -> Result<(Header, Events), Error> {
    let mut document = Document {
        stream,
        header: Header::default(),
        gatherer: Gatherer::default(),
    };
    let read = match document.stream.next(|cursor| cursor.peek()) {
        Ok(b'{') => document.each([b'{', b'}'], Document::field),
        // PyTorch 1.8 writes the list alone, and so do tools that trim traces.
        Ok(b'[') => document.each([b'[', b']'], Document::event),
        Ok(_) => return Err(Error::Foreign("it is not JSON")),
        Err(Error::Cut(0)) => return Err(Error::Foreign("it is empty")),
        Err(error) => return Err(error),
    };
    match read.and_then(|()| document.stream.finish()) {
        Err(Error::Damaged { .. }) if !document.is_kineto() && !document.header.has_events => {
            Err(Error::Foreign("it is not one JSON value"))
        }
        Err(error) => Err(error),
        Ok(()) if !document.is_kineto() => Err(document.foreign()),
        Ok(()) if document.gatherer.events.is_empty() => Err(Error::Empty),
        Ok(()) => Ok((document.header, document.gatherer.events)),
    }
}

impl Document<'_> {
    fn is_kineto(&self) -> bool {
        self.header.is_kineto || self.gatherer.saw_kineto
    }

    fn foreign(&self) -> Error {
        Error::Foreign(match self.header.has_events || self.gatherer.saw_events {
            true => "its events are another tool's",
            false => "it has no `traceEvents`",
        })
    }

    fn field(&mut self) -> Result<(), Error> {
        let (key, opening) =
            (self.stream).next(|cursor| Ok((cursor.key()?.to_vec(), cursor.peek()?)))?;
        match (&key[..], opening) {
            (b"traceEvents", b'[') => {
                self.header.has_events = true;
                self.each([b'[', b']'], Self::event)
            }
            // Another tool's list may be longer than one value may be.
            (key, b'[') if !Header::wants(key) => self.each([b'[', b']'], |document| {
                document.stream.next(|cursor| cursor.value().map(drop))
            }),
            (key, _) => (self.stream)
                .next(|cursor| cursor.value().map(|it| self.header.add(key, Value(it)))),
        }
    }

    fn event(&mut self) -> Result<(), Error> {
        self.stream.next(|cursor| {
            let mut fields = Fields::default();
            fields.read(cursor)?;
            Ok(self.gatherer.add(&fields))
        })?
    }

    fn each(
        &mut self,
        [opening, closing]: [u8; 2],
        read: impl Fn(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.stream.next(|cursor| cursor.takes(opening))?;
        self.stream.depth += 1;
        let mut is_first = true;
        while (self.stream).next(|cursor| cursor.continues(is_first, closing))? {
            read(self)?;
            is_first = false;
            if !self.is_kineto() && self.stream.bytes() > FOREIGN_AFTER_BYTES {
                return Err(self.foreign());
            }
        }
        self.stream.depth -= 1;
        Ok(())
    }
}
