//! perf's grammar for event lists.
//!
//! ```text
//! list     = item ("," item)*
//! item     = event | [name] "{" event ("," event)* "}" [":" letters]
//! event    = what ["/" [setting ("," setting)*] "/"] [[":"] letters]
//! what     = name | name ":" name | number ":" number | "mem:" number ["/" number] [":" access]
//! setting  = name ["=" value]
//! ```

use crate::number::number;
use crate::parsed::{EventSyntax, Form, Setting, WILDCARDS, Watch, Word};
use crate::presets::Native;
use crate::{EventError, Modifiers, generic};

/// Far more than any CPU can count; a longer list is a mistake.
const MAX_LIST_BYTES: usize = 16 * 1024;
const MAX_NAME_BYTES: usize = 256;

/// The list's groups. An event outside braces is a group of one.
pub(crate) fn parse(text: &str) -> Result<Vec<Vec<EventSyntax<'_>>>, EventError> {
    let mut parser = Parser { text, at: 0 };
    if text.len() > MAX_LIST_BYTES {
        return Err(parser.error(format!(
            "an event list may be {MAX_LIST_BYTES} bytes long at most"
        )));
    }
    let mut groups = vec![parser.item()?];
    while parser.separator(',') {
        groups.push(parser.item()?);
    }
    if parser.rest().is_empty() {
        Ok(groups)
    } else {
        Err(parser.expected("`,` or the end of the list"))
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Result<Vec<EventSyntax<'a>>, EventError> {
        self.take_while(char::is_whitespace);
        let start = self.at;
        self.take_while(is_name_char);
        if !self.separator('{') {
            self.at = start;
            return Ok(vec![self.event()?]);
        }
        let mut events = vec![self.event()?];
        while self.separator(',') {
            events.push(self.event()?);
        }
        if !self.eat('}') {
            return Err(self.expected("`,` or the `}` that closes the group"));
        }
        if self.eat(':') {
            let word = self.name("modifiers, such as `u`")?;
            let shared = self.modifiers(word)?;
            events
                .iter_mut()
                .for_each(|event| event.modifiers = event.modifiers.within(&shared));
        }
        Ok(events)
    }

    fn event(&mut self) -> Result<EventSyntax<'a>, EventError> {
        let head = self.name("an event's name")?;
        let form = self.form(head)?;
        let settings = self.eat('/').then(|| self.settings()).transpose()?;
        let name = self.since(head);
        let letters = if self.eat(':') {
            self.name("modifiers, such as `u`")?
        } else {
            self.take_while(is_name_char)
        };
        Ok(EventSyntax {
            whole: self.since(head).text,
            name,
            form,
            settings,
            modifiers: self.modifiers(letters)?,
        })
    }

    /// After a colon, a word is part of the name unless it reads as modifiers, perhaps mistyped.
    fn form(&mut self, head: Word<'a>) -> Result<Form<'a>, EventError> {
        let colon = self.at;
        if !self.eat(':') {
            return Ok(Form::Name(head));
        }
        if head.text == "mem" {
            return self.watch().map(Form::Breakpoint);
        }
        let word = self.take_while(is_name_char);
        let kind = number(head.text).and_then(|kind| u32::try_from(kind).ok());
        if let (Some(kind), Some(config)) = (kind, number(word.text)) {
            return Ok(Form::Code { kind, config });
        }
        if Native::named(self.since(head).text).next().is_some() {
            return Ok(Form::Name(self.since(head)));
        }
        let is_name = word.text.contains(WILDCARDS)
            || word.text.len() > 3 && !word.text.chars().all(|c| Modifiers::LETTERS.contains(c));
        if is_name && generic::find(head.text).is_none() && !head.text.starts_with("PAPI_") {
            return Ok(Form::Tracepoints {
                system: head,
                event: word,
            });
        }
        self.at = colon;
        Ok(Form::Name(head))
    }

    fn watch(&mut self) -> Result<Watch, EventError> {
        let address = self.number("an address")?;
        let has_length = (self.rest().strip_prefix('/'))
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let bytes = (has_length && self.eat('/')).then(|| self.number("a length"));
        let has_access =
            (self.rest().strip_prefix(':')).is_some_and(|rest| rest.starts_with(['r', 'w', 'x']));
        let letters = if has_access && self.eat(':') {
            self.take_while(|c| "rwx".contains(c)).text
        } else {
            "rw"
        };
        let bit = |(letter, bit)| if letters.contains(letter) { bit } else { 0 };
        Ok(Watch {
            address,
            bytes: bytes.transpose()?,
            access: [('r', 1), ('w', 2), ('x', 4)].map(bit).iter().sum(),
        })
    }

    fn number(&mut self, what: &str) -> Result<u64, EventError> {
        let word = self.take_while(is_name_char);
        number(word.text).ok_or_else(|| word.error(format!("expected {what}")))
    }

    fn since(&self, first: Word<'a>) -> Word<'a> {
        Word {
            text: &self.text[first.at..self.at],
            ..first
        }
    }

    fn settings(&mut self) -> Result<Vec<Setting<'a>>, EventError> {
        let mut settings = Vec::new();
        if self.eat('/') {
            return Ok(settings);
        }
        loop {
            let key = self.name("a term, such as `event=0x3c`")?;
            let value = if self.eat('=') {
                Some(self.value()?)
            } else {
                None
            };
            settings.push(Setting { key, value });
            if !self.separator(',') {
                break;
            }
        }
        if self.eat('/') {
            Ok(settings)
        } else {
            Err(self.expected("`,` or the `/` that closes the terms"))
        }
    }

    fn value(&mut self) -> Result<Word<'a>, EventError> {
        if !self.eat('\'') {
            let first = self.name("a value")?;
            self.take_while(|c| c == ':' || is_name_char(c));
            return Ok(self.since(first));
        }
        let word = self.take_while(|c| c != '\'' && !c.is_control());
        if self.eat('\'') {
            Ok(word)
        } else {
            Err(self.expected("the closing `'`"))
        }
    }

    fn modifiers(&self, word: Word<'a>) -> Result<Modifiers, EventError> {
        match word
            .text
            .char_indices()
            .find(|&(_, c)| !Modifiers::LETTERS.contains(c))
        {
            None => Ok(Modifiers::new(word.text)),
            Some((offset, letter)) => Err(EventError::new(
                self.text,
                word.at + offset,
                match letter {
                    'R' => "the modifier `R` is not supported: it has perf sample retire latencies for its metrics".into(),
                    _ => format!(
                        "`{letter}` is not a modifier: use u (user), k (kernel), h (hypervisor) or one of I G H p P S D W e b"
                    ),
                },
            )),
        }
    }

    fn name(&mut self, what: &str) -> Result<Word<'a>, EventError> {
        let word = self.take_while(is_name_char);
        match word.text.len() {
            0 => Err(self.expected(what)),
            1..=MAX_NAME_BYTES => Ok(word),
            _ => Err(EventError::new(
                self.text,
                word.at,
                format!("a name may be {MAX_NAME_BYTES} bytes long at most"),
            )),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> Word<'a> {
        let rest = self.rest();
        let word = Word {
            text: &rest[..rest.find(|c| !accept(c)).unwrap_or(rest.len())],
            at: self.at,
            list: self.text,
        };
        self.at += word.text.len();
        word
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.rest().starts_with(mark);
        self.at += usize::from(found);
        found
    }

    /// Like `eat`, with blanks allowed on either side.
    fn separator(&mut self, mark: char) -> bool {
        self.take_while(char::is_whitespace);
        let found = self.eat(mark);
        self.take_while(char::is_whitespace);
        found
    }

    fn expected(&self, what: &str) -> EventError {
        self.error(format!("expected {what}"))
    }

    fn error(&self, message: String) -> EventError {
        EventError::new(self.text, self.at, message)
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.') || WILDCARDS.contains(&c)
}
