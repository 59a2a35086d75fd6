//! Checks the table against `examples.txt`.

use super::table::category;
use crate::names::demangle;

#[test]
fn each_example_has_its_category() {
    let rows = include_str!("examples.txt").lines();
    let wrong: Vec<String> = (rows.filter(|row| !row.starts_with('#')))
        .filter_map(|row| row.split_once('\t'))
        .filter_map(|(expected, symbol)| {
            let found = category(&demangle(symbol)).key();
            (found != expected).then(|| format!("{symbol}: {found}, not {expected}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
