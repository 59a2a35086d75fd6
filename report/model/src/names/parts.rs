//! Takes demangled names and paths apart.

use super::symbol::without_tags;

/// The last part of a path, which may be a Windows one.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A demangled function, taken apart.
struct Parts<'a> {
    /// Namespaces and classes, with their last `::`.
    scope: &'a str,
    base: &'a str,
}

impl<'a> Parts<'a> {
    fn whole(name: &'a str) -> Self {
        Self {
            scope: "",
            base: name,
        }
    }
}

fn parts(name: &str) -> Parts<'_> {
    let whole = Parts::whole(name);
    if !name.contains(['(', ':', '<']) {
        return whole;
    }
    let (mut depth, mut start, mut base, mut base_end, mut end) = (0usize, 0, 0, None, name.len());
    let mut skip_until = 0;
    for (at, character) in name.char_indices() {
        let rest = &name[at..];
        if at < skip_until {
            continue;
        }
        if depth == 0 && at == base && rest.starts_with("operator") {
            let symbol = &rest["operator".len()..];
            skip_until = at
                + "operator".len()
                + if symbol.starts_with("()") {
                    2
                } else {
                    symbol.len() - symbol.trim_start_matches(['<', '>', '=', '-']).len()
                };
            continue;
        }
        match character {
            '(' | '<' | '{' | '[' => {
                if depth == 0 && at > base && matches!(character, '(' | '<') {
                    base_end.get_or_insert(at);
                    if character == '(' {
                        end = end.min(at);
                    }
                }
                depth += 1;
            }
            ')' | '>' | '}' | ']' => depth = depth.saturating_sub(1),
            ':' if depth == 0 && rest.starts_with("::") => {
                (base, base_end, end, skip_until) = (at + 2, None, name.len(), at + 2)
            }
            // What comes before a space is the return type.
            ' ' if depth == 0 && end == name.len() && !name[base..].starts_with("operator") => {
                (start, base, base_end) = (at + 1, at + 1, None)
            }
            _ => {}
        }
    }
    let base_end = base_end.unwrap_or(end);
    if base >= base_end {
        whole
    } else {
        Parts {
            scope: &name[start..base],
            base: &name[base..base_end],
        }
    }
}

/// Without return type, scope, template arguments and parameters.
pub fn base_name(demangled: &str) -> &str {
    parts(demangled).base
}

/// Like [`base_name`], but with the innermost class or namespace.
pub fn function_name(demangled: &str) -> String {
    let demangled = without_tags(demangled);
    let Parts { scope, base } = parts(&demangled);
    match scope.strip_suffix("::").map(base_name) {
        Some(owner) if !owner.starts_with(['(', '{']) => format!("{owner}::{base}"),
        _ => base.into(),
    }
}
