//! Walks the part of the JSON that is in memory.

use crate::limits::NESTING;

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
        let is_parted = is_first || self.takes(b',')?;
        match self.takes(closing)? {
            true => Ok(false),
            false if is_parted => Ok(true),
            false => Err(Stop::Expected("a comma or a closing bracket")),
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

    /// The text of the next value.
    pub fn value(&mut self) -> Result<&'a [u8], Stop> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => self.string()?,
            b'{' => self.fields(|_, cursor| cursor.value().map(drop))?,
            b'[' => self.items(|cursor| cursor.value().map(drop))?,
            // The value is left out.
            b',' => {}
            _ => self.word()?,
        }
        Ok(&self.bytes[start..self.at])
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

    /// A number, or a bare word such as `true` or `inf`.
    #[inline]
    fn word(&mut self) -> Result<(), Stop> {
        let is_part =
            |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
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
