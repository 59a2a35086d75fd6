//! Figures and names as people read them.

use std::borrow::Cow;

/// Text from a profile, made safe for a terminal: control characters, and those that reorder or
/// break a line, become visible escapes.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        match is_unsafe(character) {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown.into()
}

/// Whether a terminal would obey it rather than show it.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `limit` characters. The middle goes, since generated names differ at their ends.
pub fn shortened(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let tail = limit / 2;
    let head = text.chars().take(limit.saturating_sub(tail + 1));
    head.chain(['…'])
        .chain(text.chars().skip(length - tail))
        .collect()
}

/// `1,234,567`.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// `1 launch`, `2 launches`.
pub fn counted(number: u64, noun: &str) -> String {
    let plural = match noun.strip_suffix('y') {
        _ if number == 1 => noun.into(),
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with(['h', 's']) => format!("{noun}es"),
        None => format!("{noun}s"),
    };
    format!("{} {plural}", count(number))
}

/// Three significant digits, in the largest unit that leaves a whole one.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    let decimals = match value {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

pub fn duration(ns: u64) -> String {
    scaled(ns as f64, &["ns", "µs", "ms", "s"])
}

pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, &["B", "kB", "MB", "GB", "TB"])
}

pub fn flops(flops: f64) -> String {
    scaled(
        flops,
        &["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP", "EFLOP"],
    )
}

/// Never rounds something to nothing, or nearly all to all.
pub fn percent(fraction: f64) -> String {
    match fraction * 100.0 {
        ..=0.0 => "0%".into(),
        ..0.05 => "<0.1%".into(),
        value @ (..9.95 | 99.5..99.95) => format!("{value:.1}%"),
        99.95..100.0 => ">99.9%".into(),
        value => format!("{value:.0}%"),
    }
}

/// `4×2`, without the dimensions that are 1 at the end.
pub fn dimensions(size: [u32; 3]) -> String {
    // An imported trace may not say.
    if size == [0; 3] {
        return "-".into();
    }
    let used = size.iter().rposition(|&extent| extent != 1).unwrap_or(0);
    size[..=used]
        .iter()
        .map(u32::to_string)
        .collect::<Vec<_>>()
        .join("×")
}

/// `a, b and 3 more`.
pub fn name_list(names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names
        .by_ref()
        .take(most)
        .map(|name| shortened(name.as_ref(), 160))
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), count(more as u64)),
    }
}

/// `0-3, 8`, from rising numbers.
pub fn number_list(numbers: impl IntoIterator<Item = u32>) -> String {
    let numbers: Vec<u32> = numbers.into_iter().collect();
    let runs = numbers
        .chunk_by(|a, b| a.checked_add(1) == Some(*b))
        .map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    name_list(runs, 8)
}

/// One word of a shell command.
pub fn shell_word(word: &str) -> String {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./:=+,@%".contains(c))
    {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_and_their_meaning() {
        assert_eq!(
            [0, 999, 5_632, 999_700, 12_340_000, 7_200_000_000_000].map(duration),
            ["0 ns", "999 ns", "5.63 µs", "1.00 ms", "12.3 ms", "7200 s"]
        );
        assert_eq!(
            [0.0, 0.0001, 0.042, 0.5, 0.997, 0.9999, 1.0].map(percent),
            ["0%", "<0.1%", "4.2%", "50%", "99.7%", ">99.9%", "100%"]
        );
        assert_eq!(
            (
                counted(1, "launch"),
                counted(1_234, "launch"),
                counted(2, "copy")
            ),
            (
                "1 launch".into(),
                "1,234 launches".into(),
                "2 copies".into()
            )
        );
        assert_eq!(
            [[1, 1, 1], [4, 2, 1], [1, 1, 3]].map(dimensions),
            ["1", "4×2", "1×1×3"]
        );
        assert_eq!(number_list([0, 1, 2, 3, 8, u32::MAX]), "0-3, 8, 4294967295");
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(
            plain("a\x1b[2J\n\u{9b}\u{202e}é"),
            r"a\u{1b}[2J\n\u{9b}\u{202e}é"
        );
        assert_eq!(shortened("abcdéfghij", 5), "ab…ij");
        assert_eq!(
            ["k1", "", "it's $x"].map(shell_word),
            ["k1", "''", r"'it'\''s $x'"]
        );
    }
}
