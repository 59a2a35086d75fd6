//! What is left of a range's name without its numbers: `step` of `step 12`.

use super::operator::operator_name;

const SEPARATORS: &[char] = &[
    ' ', '_', '-', '#', ':', '=', '/', '.', '@', '[', '(', '<', '{',
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stem {
    pub text: String,
    /// The number touches a word, as in `step7`, but also in `conv2` and `fp16`.
    pub glued: bool,
}

/// `None` for a name with no number. Numbers that stand apart go; failing those, one at the end.
/// An operator loses its sizes.
pub fn range_stem(name: &str) -> Option<Stem> {
    if let Some(operator) = operator_name(name) {
        return (operator != name).then(|| Stem {
            text: operator.into(),
            glued: false,
        });
    }
    let is_digit = |character: char| character.is_ascii_digit();
    let (mut text, mut rest, mut found) = (String::new(), name, false);
    while let Some(start) = rest.find(is_digit) {
        let after = rest[start..].trim_start_matches(is_digit);
        let (before, digits) = (&rest[..start], &rest[start..rest.len() - after.len()]);
        rest = after;
        if before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic) {
            text.extend([before, digits]);
            continue;
        }
        found = true;
        let word = before.trim_end_matches(SEPARATORS);
        text += word;
        if before[word.len()..].contains(['[', '(', '<', '{']) {
            rest = rest.strip_prefix([']', ')', '>', '}']).unwrap_or(rest);
        }
    }
    text += rest;
    let text = match found {
        true if name.starts_with(is_digit) => text.trim_start_matches(SEPARATORS),
        true => &text,
        false => Some(name.trim_end_matches(is_digit)).filter(|word| *word != name)?,
    };
    Some(Stem {
        text: if text.is_empty() { "#" } else { text }.into(),
        glued: !found,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_go_with_their_separators() {
        for (name, expected) in [
            ("step 12", Some(("step", false))),
            ("step_0", Some(("step", false))),
            ("ProfilerStep#3", Some(("ProfilerStep", false))),
            ("iter[4]", Some(("iter", false))),
            ("batch 3/100", Some(("batch", false))),
            ("epoch=1 step=20", Some(("epoch step", false))),
            ("step 3 (train)", Some(("step (train)", false))),
            ("resnet50 pass 2", Some(("resnet50 pass", false))),
            ("7: época", Some(("época", false))),
            ("41", Some(("#", false))),
            ("step7", Some(("step", true))),
            ("aten::mm, sizes = [[2, 3]]", Some(("aten::mm", false))),
            ("conv2d", None),
            ("forward", None),
        ] {
            let stem = range_stem(name);
            let stem = stem.as_ref().map(|stem| (&*stem.text, stem.glued));
            assert_eq!(stem, expected, "{name}");
        }
    }
}
