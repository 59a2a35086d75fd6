//! Reads and applies `table.txt`.

use std::sync::LazyLock;

use gpuprof_terms::Category;

use super::words::Words;

/// Each pattern with the texts that a name's words must all hold.
static PATTERNS: LazyLock<Vec<(Category, Vec<String>)>> = LazyLock::new(|| {
    let rows = include_str!("table.txt").lines();
    let mut patterns = Vec::new();
    for mut row in (rows.filter(|row| !row.starts_with('#'))).map(str::split_whitespace) {
        let Some(key) = row.next() else { continue };
        let category = (Category::ALL.into_iter())
            .find(|category| category.key() == key)
            .expect("a row of table.txt begins with a category");
        let text = |part| format!("_{part}_").replace("_*", "").replace("*_", "");
        patterns.extend(row.map(|pattern| (category, pattern.split('+').map(text).collect())));
    }
    patterns
});

pub fn category(demangled: &str) -> Category {
    let words = Words::of(demangled);
    let first_fit = |words: &String| {
        let fits = |texts: &[String]| texts.iter().all(|text| words.contains(text));
        PATTERNS.iter().find(|(_, texts)| fits(texts))
    };
    (first_fit(&words.own).or_else(|| first_fit(&words.with_arguments)))
        .map_or(Category::Other, |&(category, _)| category)
}
