//! A value's text, read only when it is wanted.

use std::borrow::Cow;

use super::cursor::Cursor;

/// Empty for a field that is not there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Value<'a>(pub &'a [u8]);

impl<'a> Value<'a> {
    pub fn is_missing(self) -> bool {
        self.0.is_empty()
    }

    /// Numbers are quoted in some versions, and escapes stay as they are.
    #[inline]
    pub fn unquoted(self) -> &'a [u8] {
        match self.0 {
            [b'"', inner @ .., b'"'] => inner,
            bare => bare,
        }
    }

    pub fn text(self) -> Cow<'a, [u8]> {
        let inner = self.unquoted();
        let unescaped = (inner.contains(&b'\\'))
            .then(|| serde_json::from_slice::<String>(self.0).ok())
            .flatten();
        unescaped.map_or(inner.into(), |text| text.into_bytes().into())
    }

    pub fn number<T: TryFrom<i64>>(self) -> Option<T> {
        self.scaled(0)?.try_into().ok()
    }

    /// Of a number of microseconds.
    pub fn ns(self) -> Option<i64> {
        self.scaled(3)
    }

    /// The number times 10^`places`, rounded. It is exact for one with no exponent.
    fn scaled(self, places: usize) -> Option<i64> {
        let text = self.unquoted();
        let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
        let (whole, fraction) = match digits.iter().position(|&byte| byte == b'.') {
            Some(point) => (&digits[..point], &digits[point + 1..]),
            None => (digits, &[][..]),
        };
        if whole.is_empty() || !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
            let float = str::from_utf8(text).ok()?.parse::<f64>().ok()?;
            let scaled = (float * 10f64.powi(places as i32)).round();
            return (scaled.abs() < i64::MAX as f64).then_some(scaled as i64);
        }
        let mut sum: i64 = 0;
        let kept = (0..places).map(|place| fraction.get(place).unwrap_or(&b'0'));
        for &digit in whole.iter().chain(kept) {
            sum = sum.checked_mul(10)?.checked_add((digit - b'0').into())?;
        }
        let rounds_up = fraction.get(places).is_some_and(|&digit| digit >= b'5');
        Some(sign * sum.checked_add(rounds_up.into())?)
    }

    /// Of a list. Its text has been walked before, so this cannot fail part of the way.
    pub fn each_item(self, mut visit: impl FnMut(Self)) {
        let item = |cursor: &mut Cursor<'a>| cursor.value().map(|text| visit(Self(text)));
        Cursor::new(self.0, 0).items(item).ok();
    }

    pub fn items(self) -> Vec<Self> {
        let mut items = Vec::new();
        self.each_item(|item| items.push(item));
        items
    }

    /// Of an object.
    pub fn field(self, name: &str) -> Self {
        let mut found = Self::default();
        let visit = |key: &[u8], cursor: &mut Cursor<'a>| {
            let value = Self(cursor.value()?);
            if key == name.as_bytes() {
                found = value;
            }
            Ok(())
        };
        Cursor::new(self.0, 0).fields(visit).ok();
        found
    }

    /// Appends it in one spelling, however the trace was indented.
    pub fn append_to(self, out: &mut Vec<u8>) {
        let mut in_string = false;
        for &byte in self.0 {
            match byte {
                b'"' => {
                    in_string = !in_string;
                    out.push(byte);
                }
                _ if in_string => out.push(byte),
                b',' => out.extend_from_slice(b", "),
                _ if byte.is_ascii_whitespace() => {}
                _ => out.push(byte),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_every_nanosecond() {
        for (text, ns) in [
            ("1712195495537248.299", Some(1_712_195_495_537_248_299)),
            ("68.0", Some(68_000)),
            ("2.5", Some(2_500)),
            ("0.0015", Some(2)),
            ("-3", Some(-3_000)),
            ("\"12\"", Some(12_000)),
            ("1.5e3", Some(1_500_000)),
            ("99999999999999999999", None),
            ("1e300", None),
            ("nan", None),
            ("", None),
        ] {
            assert_eq!(Value(text.as_bytes()).ns(), ns, "{text}");
        }
    }
}
