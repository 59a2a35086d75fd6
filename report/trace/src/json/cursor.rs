//! Walks the part of the JSON that is in memory.

use crate::limits::NESTING;

const AFTER_VALUE: &str = "a comma or a closing bracket";
const LONGEST_WITH_BARE_QUOTES: usize = 64 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    /// The bytes end inside the value.
    Short,
    /// What should have come at the cursor.
    Expected(&'static str),
    TooDeep,
}

pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], depth: usize) -> Self {
        Self {
            bytes,
            at: 0,
            depth,
        }
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        while let Some(&byte) = self.bytes.get(self.at) {
            if !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return Ok(byte);
            }
            self.at += 1;
        }
        Err(Stop::Short)
    }

    #[inline]
    pub fn takes(&mut self, byte: u8) -> Result<bool, Stop> {
        let is_next = self.peek()? == byte;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    /// Passes what follows an opening bracket or an item, and tells whether another item comes.
    #[inline]
    pub fn continues(&mut self, is_first: bool, closing: u8) -> Result<bool, Stop> {
        let mut is_parted = is_first;
        while self.takes(b',')? {
            is_parted = true;
        }
        match self.takes(closing)? {
            true => Ok(false),
            false if is_parted => Ok(true),
            false => Err(Stop::Expected(AFTER_VALUE)),
        }
    }

    /// A field's name, without its quotes, and the colon after it.
    #[inline]
    pub fn key(&mut self) -> Result<&'a [u8], Stop> {
        if self.peek()? != b'"' {
            return Err(Stop::Expected("the name of a field"));
        }
        let start = self.at;
        self.string()?;
        let key = &self.bytes[start + 1..self.at - 1];
        match self.takes(b':')? {
            true => Ok(key),
            false => Err(Stop::Expected("a colon")),
        }
    }

    /// `visit` has to pass each field's value. What is no object has no fields.
    #[inline]
    pub fn fields(
        &mut self,
        mut visit: impl FnMut(&'a [u8], &mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.inside([b'{', b'}'], |cursor| visit(cursor.key()?, cursor))
    }

    /// Likewise for a list.
    pub fn items(&mut self, visit: impl FnMut(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        self.inside([b'[', b']'], visit)
    }

    #[inline]
    fn inside(
        &mut self,
        [opening, closing]: [u8; 2],
        mut visit: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if !self.takes(opening)? {
            return self.value().map(drop);
        }
        self.depth += 1;
        if self.depth > NESTING {
            return Err(Stop::TooDeep);
        }
        let mut is_first = true;
        while self.continues(std::mem::take(&mut is_first), closing)? {
            visit(self)?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// The text of the next value. A quote that nothing could follow does not end a string.
    #[inline]
    pub fn value(&mut self) -> Result<&'a [u8], Stop> {
        self.value_ending(|rest| {
            let next = rest.iter().find(|byte| !byte.is_ascii_whitespace());
            matches!(next, Some(b',' | b'}' | b']'))
        })
    }

    /// Likewise, but only the field `pid` ends a string with bare quotes, as it ends an event's name.
    #[inline]
    pub fn value_before_pid(&mut self) -> Result<&'a [u8], Stop> {
        self.value_ending(|rest| rest.starts_with(b", \"pid\":"))
    }

    /// Likewise, but no bare quote is allowed, so that a lost comma cannot swallow the next field.
    #[inline]
    pub fn strict_value(&mut self) -> Result<&'a [u8], Stop> {
        if self.peek()? != b'"' {
            return self.value();
        }
        let start = self.at;
        self.string()?;
        Ok(&self.bytes[start..self.at])
    }

    fn value_ending(&mut self, ends: fn(&[u8]) -> bool) -> Result<&'a [u8], Stop> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => {
                self.string()?;
                let end = self.at;
                let is_closed = matches!(self.peek()?, b',' | b'}' | b']');
                self.at = end;
                if !is_closed {
                    self.pass_bare_quotes(ends)?;
                }
            }
            b'{' => self.fields(|_, cursor| cursor.value().map(drop))?,
            b'[' => self.items(|cursor| cursor.value().map(drop))?,
            // The value is left out.
            b',' | b'}' => {}
            _ => self.word()?,
        }
        Ok(&self.bytes[start..self.at])
    }

    /// Kineto takes line ends out of its strings, so this stays within the line.
    #[cold]
    fn pass_bare_quotes(&mut self, ends: fn(&[u8]) -> bool) -> Result<(), Stop> {
        for at in self.at..self.bytes.len() {
            match self.bytes[at] {
                b'"' if ends(&self.bytes[at + 1..]) => {
                    self.at = at + 1;
                    return Ok(());
                }
                b'\n' => return Err(Stop::Expected(AFTER_VALUE)),
                _ if at - self.at > LONGEST_WITH_BARE_QUOTES => {
                    return Err(Stop::Expected(AFTER_VALUE));
                }
                _ => {}
            }
        }
        Err(Stop::Short)
    }

    #[inline]
    fn string(&mut self) -> Result<(), Stop> {
        let mut at = self.at + 1;
        while let Some(&byte) = self.bytes.get(at) {
            at += 1;
            match byte {
                b'"' => {
                    self.at = at;
                    return Ok(());
                }
                b'\\' => at += 1,
                _ => {}
            }
        }
        Err(Stop::Short)
    }

    /// A number, or a bare word such as `true`, `N/A` or `-nan(ind)`.
    #[inline]
    fn word(&mut self) -> Result<(), Stop> {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b".-+/_()".contains(byte);
        match self.bytes[self.at..].iter().position(|byte| !is_part(byte)) {
            None => Err(Stop::Short),
            Some(0) => Err(Stop::Expected("a value")),
            Some(length) => {
                self.at += length;
                Ok(())
            }
        }
    }
}
