//! Suggestions for a mistyped name.

/// The names, those most like `wanted` first.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &str| {
        strsim::jaro_winkler(
            &wanted,
            &name.chars().take(200).collect::<String>().to_lowercase(),
        )
    };
    let mut names: Vec<_> = names
        .into_iter()
        .map(|name| (likeness(name), name))
        .collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0));
    names.into_iter().map(|(_, name)| name).collect()
}
