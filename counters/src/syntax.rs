//! perf's grammar for event lists.
//!
//! ```text
//! list     = item ("," item)*
//! item     = event | [name] "{" event ("," event)* "}" [":" letters]
//! event    = name [":" letters] | name ":" name [":" letters] | name "/" [setting ("," setting)*] "/" [[":"] letters]
//! setting  = name ["=" value]
//! ```

use crate::{EventError, Modifiers};

/// Far more than any CPU can count; a longer list is a mistake.
const MAX_LIST_BYTES: usize = 16 * 1024;
const MAX_NAME_BYTES: usize = 256;

/// A run of the text, and where it starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub at: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub key: Word<'a>,
    pub value: Option<Word<'a>>,
}

pub(crate) enum Form<'a> {
    Name,
    Tracepoint {
        system: Word<'a>,
        event: Word<'a>,
    },
    /// `word/settings/`: a PMU and its terms, or an event with settings of its own.
    Settings {
        head: Word<'a>,
        settings: Vec<Setting<'a>>,
    },
}

pub(crate) struct EventSyntax<'a> {
    /// All of it but the modifiers.
    pub name: Word<'a>,
    pub form: Form<'a>,
    pub modifiers: Modifiers,
}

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
        let form = if self.eat('/') {
            Form::Settings {
                head,
                settings: self.settings()?,
            }
        } else if let Some(event) = self.tracepoint_name(head) {
            Form::Tracepoint {
                system: head,
                event,
            }
        } else {
            Form::Name
        };
        let name = Word {
            text: &self.text[head.at..self.at],
            at: head.at,
        };
        let letters = if self.eat(':') {
            self.name("modifiers, such as `u`")?
        } else {
            self.take_while(is_name_char)
        };
        Ok(EventSyntax {
            name,
            form,
            modifiers: self.modifiers(letters)?,
        })
    }

    /// After a colon, a word is a tracepoint's name unless it reads as modifiers, perhaps mistyped.
    fn tracepoint_name(&mut self, head: Word<'a>) -> Option<Word<'a>> {
        let colon = self.at;
        let word = self.eat(':').then(|| self.take_while(is_name_char))?;
        let is_name =
            word.text.len() > 3 && !word.text.chars().all(|c| Modifiers::LETTERS.contains(c));
        if is_name && crate::generic::find(head.text).is_none() && !head.text.starts_with("PAPI_") {
            return Some(word);
        }
        self.at = colon;
        None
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
            return self.name("a value");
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
                format!(
                    "`{letter}` is not a modifier: use u (user), k (kernel), h (hypervisor) or one of I G H p P D W e"
                ),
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
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// A decimal or `0x` number.
pub(crate) fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}
