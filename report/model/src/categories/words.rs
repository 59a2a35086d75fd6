//! A kernel's name as plain words, so that one pattern fits every style of spelling.

/// Both texts begin and end with `_`, and have one between words.
pub struct Words {
    /// Of the function and its namespaces.
    pub own: String,
    /// With the template arguments.
    pub with_arguments: String,
}

impl Words {
    /// The parameters are left out: their types say nothing of what a kernel does.
    pub fn of(demangled: &str) -> Self {
        let name = demangled.replace("(anonymous namespace)", "");
        let (mut own, mut all, mut depth) = (String::new(), String::new(), 0_usize);
        let mut brackets = 0_usize;
        for letter in name.chars() {
            match letter {
                '(' if depth == 0 => break,
                '(' => brackets += 1,
                ')' => brackets = brackets.saturating_sub(1),
                // In brackets these may be comparisons, as in a return type of `enable_if<(8 > 0)>`.
                '<' | '>' if brackets > 0 => {}
                '<' => depth += 1,
                '>' => depth = depth.saturating_sub(1),
                _ => {}
            }
            own.push(if depth == 0 { letter } else { ' ' });
            all.push(letter);
        }
        Self {
            own: split(&own),
            with_arguments: split(&all),
        }
    }
}

fn split(text: &str) -> String {
    let (bytes, mut words) = (text.as_bytes(), String::from("_"));
    for (at, byte) in bytes.iter().enumerate() {
        let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
        // `RMSNorm` and `rmsNorm` both break before the N.
        let begins = byte.is_ascii_uppercase() && at > 0 && (is_lower(at - 1) || is_lower(at + 1));
        if (begins || !byte.is_ascii_alphabetic()) && !words.ends_with('_') {
            words.push('_');
        }
        if byte.is_ascii_alphabetic() {
            words.push(byte.to_ascii_lowercase().into());
        }
    }
    if !words.ends_with('_') {
        words.push('_');
    }
    words
}
