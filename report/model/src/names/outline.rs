//! The names in a C++ symbol that the demangler refuses, because it is cut short, nested too deep
//! or of a newer dialect. Back references are left out, so the result serves only to pick a name.

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Name,
    Arguments,
    /// A function that encloses a lambda or a local class.
    Function,
    /// An expression, a pack or a lambda's parameters.
    Other,
}

/// Spelt like a demangled name, without parameters.
pub fn outline(symbol: &str) -> Option<String> {
    let mut rest = symbol.strip_prefix("_Z")?.trim_start_matches('L');
    let (mut text, mut stack) = (String::new(), Vec::new());
    // The depth of the stack at which a parameter list began.
    let mut muted: Option<usize> = None;
    while let Some(letter) = rest.chars().next() {
        let top = stack.last().copied();
        if top.is_none() && !text.is_empty() && !matches!(letter, 'I' | 'B') {
            break;
        }
        if top == Some(Inside::Function) && !text.ends_with(' ') && letter != 'I' {
            muted.get_or_insert(stack.len());
        }
        let mut out = String::new();
        let separator = match top {
            _ if text.is_empty() || text.ends_with([' ', '<', ':']) => "",
            Some(Inside::Name) => "::",
            _ => ", ",
        };
        let after = &rest[letter.len_utf8()..];
        rest = match letter {
            '1'..='9' => {
                let (name, after) = counted(rest).unwrap_or_default();
                out = format!("{separator}{name}");
                after
            }
            'B' => counted(after).map_or(after, |(_, after)| after),
            'S' if after.starts_with('t') => &after[1..],
            'S' | 'T' | 'A' => after.split_once('_').map_or("", |(_, after)| after),
            'L' if after.starts_with(char::is_lowercase) => {
                let (value, after) = after.split_once('E').unwrap_or_default();
                out = format!(
                    "{separator}{}",
                    value.trim_start_matches(char::is_lowercase)
                );
                after
            }
            'U' if after.starts_with('l') => {
                let (_, after) = after.split_once('E').unwrap_or_default();
                let (_, after) = after.split_once('_').unwrap_or_default();
                out = "{lambda()#1}".into();
                after
            }
            'N' | 'Z' | 'I' | 'J' | 'X' | 'F' | 'L' => {
                let (inside, opening) = match letter {
                    'N' => (Inside::Name, format!("{separator} ")),
                    'Z' => (Inside::Function, format!("{separator} ")),
                    'I' => (Inside::Arguments, "<".into()),
                    _ => (Inside::Other, String::new()),
                };
                stack.push(inside);
                out = if text.ends_with(':') {
                    String::new()
                } else {
                    opening
                };
                after
            }
            'E' => {
                muted = muted.filter(|&depth| depth < stack.len());
                match stack.pop() {
                    Some(Inside::Arguments) => out = ">".into(),
                    Some(Inside::Function) => out = "()::".into(),
                    _ => {}
                }
                after
            }
            _ => after,
        };
        if muted.is_none() {
            text += &out;
        }
    }
    let text = text.trim();
    text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
        .then(|| text.into())
}

/// A name that follows its length, and what follows the name.
fn counted(text: &str) -> Option<(&str, &str)> {
    let after = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    after.split_at_checked(text[..text.len() - after.len()].parse().ok()?)
}
