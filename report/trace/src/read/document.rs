//! The outermost object, whose fields come in any order, and its list of events.

use super::events::Events;
use super::fields::Fields;
use super::gather::Gatherer;
use super::header::Header;
use crate::error::Error;
use crate::json::{Stream, Value};

pub fn read(mut stream: Stream) -> Result<(Header, Events), Error> {
    let (mut header, mut gatherer) = (Header::default(), Gatherer::default());
    let read = match stream.next(|cursor| cursor.peek()) {
        Ok(b'{') => object(&mut stream, &mut header, &mut gatherer),
        // Tools that trim traces may keep the list alone.
        Ok(b'[') => list(&mut stream, &mut gatherer),
        Ok(_) => return Err(Error::Foreign("it is not JSON")),
        Err(Error::Cut(0)) => return Err(Error::Foreign("it is empty")),
        Err(error) => return Err(error),
    };
    let is_kineto = header.is_kineto || gatherer.saw_kineto;
    match read.and_then(|()| stream.finish()) {
        Err(Error::Damaged { .. }) if !is_kineto && !header.has_events => {
            Err(Error::Foreign("it is not one JSON value"))
        }
        Err(error) => Err(error),
        Ok(()) if !gatherer.events.is_empty() => Ok((header, gatherer.events)),
        Ok(()) if is_kineto => Err(Error::Empty),
        Ok(()) if header.has_events => Err(Error::Foreign("its events are another tool's")),
        Ok(()) => Err(Error::Foreign("it has no `traceEvents`")),
    }
}

fn object(stream: &mut Stream, header: &mut Header, gatherer: &mut Gatherer) -> Result<(), Error> {
    each(stream, [b'{', b'}'], |stream| {
        let (key, opening) = stream.next(|cursor| Ok((cursor.key()?.to_vec(), cursor.peek()?)))?;
        match (&key[..], opening) {
            (b"traceEvents", b'[') => {
                header.has_events = true;
                list(stream, gatherer)
            }
            // Another tool's list may be longer than one value may be.
            (key, b'[') if !Header::wants(key) => each(stream, [b'[', b']'], |stream| {
                stream.next(|cursor| cursor.value().map(drop))
            }),
            (key, _) => stream.next(|cursor| cursor.value().map(|it| header.add(key, Value(it)))),
        }
    })
}

fn list(stream: &mut Stream, gatherer: &mut Gatherer) -> Result<(), Error> {
    each(stream, [b'[', b']'], |stream| {
        stream.next(|cursor| {
            let mut fields = Fields::default();
            fields.read(cursor)?;
            Ok(gatherer.add(&fields))
        })?
    })
}

fn each(
    stream: &mut Stream,
    [opening, closing]: [u8; 2],
    mut read: impl FnMut(&mut Stream) -> Result<(), Error>,
) -> Result<(), Error> {
    stream.next(|cursor| cursor.takes(opening))?;
    stream.depth += 1;
    let mut is_first = true;
    while stream.next(|cursor| cursor.continues(is_first, closing))? {
        read(stream)?;
        is_first = false;
    }
    stream.depth -= 1;
    Ok(())
}
