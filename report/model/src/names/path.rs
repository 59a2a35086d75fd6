//! Reads a demangled name or type as a path: `a::b<c, d>(e)::f`.

/// One step of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Segment<'a> {
    /// Without ABI tags. A lambda's is `{lambda(int)#1}`.
    pub name: &'a str,
    /// Template arguments, without their brackets.
    pub arguments: &'a str,
    pub is_function: bool,
}

impl<'a> Segment<'a> {
    pub fn arguments(self) -> impl Iterator<Item = &'a str> {
        let mut rest = self.arguments;
        std::iter::from_fn(move || {
            let mut at = 0;
            while at < rest.len() && rest.as_bytes()[at] != b',' {
                at = skip(rest, at);
            }
            let argument = (!rest.is_empty()).then(|| rest[..at].trim());
            rest = rest.get(at + 1..).unwrap_or_default();
            argument
        })
    }

    /// Its place among the lambdas of its function, from 1.
    pub fn lambda_number(self) -> Option<&'a str> {
        let inside = self.name.strip_prefix("{lambda")?.strip_suffix('}')?;
        Some(inside.rsplit_once('#')?.1)
    }

    /// Whether the author gave it a name.
    pub fn is_named(self) -> bool {
        !self.name.starts_with(['(', '{']) && !self.name.starts_with("operator(")
    }
}

/// Leaves out a return type, and qualifiers such as `const`.
pub fn segments(text: &str) -> Vec<Segment<'_>> {
    let (mut path, mut at) = (Vec::<Segment>::new(), 0);
    let mut starts_segment = true;
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let mut end = skip(text, at);
        match rest.as_bytes()[0] {
            b':' => starts_segment = true,
            b'<' => {
                if let Some(last) = path.last_mut() {
                    let inside = &text[at + 1..end];
                    last.arguments = inside.strip_suffix('>').unwrap_or(inside).trim_end();
                }
                starts_segment = false;
            }
            b'(' if !starts_segment => {
                if let Some(last) = path.last_mut() {
                    last.is_function = true;
                }
            }
            b' ' => {
                let word = &rest[1..][..word_length(&rest[1..])];
                if ["const", "volatile", "restrict"].contains(&word) {
                    end += word.len();
                } else if !word.is_empty() || rest.starts_with(" (anonymous") {
                    path.clear();
                    starts_segment = true;
                }
            }
            first if starts_segment => {
                if rest.starts_with("operator()") {
                    end = at + "operator()".len();
                } else if !matches!(first, b'(' | b'{' | b'[') {
                    end = end.max(at + word_length(rest));
                }
                path.push(Segment {
                    name: &text[at..end],
                    ..Segment::default()
                });
                starts_segment = false;
            }
            _ => {}
        }
        at = end;
    }
    path
}

fn word_length(text: &str) -> usize {
    text.find(|letter: char| {
        letter.is_ascii() && !letter.is_alphanumeric() && !"_$.".contains(letter)
    })
    .unwrap_or(text.len())
}

/// Past the character at `at`, or past the bracket that closes it.
fn skip(text: &str, at: usize) -> usize {
    // Inside round brackets, `<` and `>` may be comparisons.
    let (mut angles, mut others) = (0usize, 0usize);
    for (offset, letter) in text[at..].char_indices() {
        match letter {
            '(' | '{' | '[' => others += 1,
            ')' | '}' | ']' => others = others.saturating_sub(1),
            '<' if others == 0 => angles += 1,
            '>' if others == 0 => angles = angles.saturating_sub(1),
            _ => {}
        }
        if angles + others == 0 {
            return at + offset + letter.len_utf8();
        }
    }
    text.len()
}
