//! `--source-map FROM=TO`: where a file that was built elsewhere is now.

use std::fs;
use std::path::{Path, PathBuf};

/// The place that one rule gives for `path`, if the rule applies. It is always beneath `to`.
pub(super) fn apply(path: &str, from: &str, to: &Path) -> Option<PathBuf> {
    let is_windows = is_windows(path);
    let same = |left: &str, right: &str| {
        left == right || is_windows && left.to_lowercase() == right.to_lowercase()
    };
    let (path, from) = (components(path), components(from));
    let (head, rest) = path.split_at_checked(from.len())?;
    let matches = head
        .iter()
        .zip(&from)
        .all(|(left, right)| same(left, right));
    if !matches || rest.iter().any(|&name| name == ".." || name == ROOT) {
        return None;
    }
    Some(rest.iter().fold(to.to_owned(), |folder, name| {
        let exact = folder.join(name);
        if !is_windows || exact.exists() {
            return exact;
        }
        let mut entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        entries
            .find(|entry| same(&entry.file_name().to_string_lossy(), name))
            .map_or(exact, |entry| entry.path())
    }))
}

fn is_windows(path: &str) -> bool {
    path.contains('\\')
        || matches!(path.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic())
}

const ROOT: &str = "/";

/// ptxas joins a Windows folder and a name with `/`, and keeps the doubled backslashes of PTX strings.
fn components(path: &str) -> Vec<&str> {
    let mut names = Vec::from_iter(path.starts_with(['/', '\\']).then_some(ROOT));
    for name in path.split(['/', '\\']) {
        match (name, names.last()) {
            ("" | ".", _) | ("..", Some(&ROOT)) => {}
            ("..", Some(&last)) if last != ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_match_whole_names_and_stay_beneath_their_target() {
        for (path, from, expected) in [
            ("/src/app/k.cu", "/src", Some("/to/app/k.cu")),
            ("/src/app/k.cu", "/src/app/", Some("/to/k.cu")),
            ("/src/app/k.cu", "/src/app/k.cu", Some("/to")),
            ("/src/app/k.cu", "/", Some("/to/src/app/k.cu")),
            ("/src/bin/../include//k.h", "/src/include", Some("/to/k.h")),
            ("./app/k.cu", ".", Some("/to/app/k.cu")),
            ("../app/k.cu", "..", Some("/to/app/k.cu")),
            (
                r"C:\Users\Me\src/k.cu",
                r"c:\users\me",
                Some("/to/src/k.cu"),
            ),
            (r"C:\\Users\\Me\/k.cu", "C:/Users", Some("/to/Me/k.cu")),
            (r"\\server\share\k.cu", r"\\SERVER\share", Some("/to/k.cu")),
            ("/src2/k.cu", "/src", None),
            ("/SRC/k.cu", "/src", None),
            ("/src/../etc/passwd", "/src", None),
            (r"/src/..\etc\passwd", "/src", None),
            ("../../etc/passwd", "..", None),
            ("../etc/passwd", "", None),
            ("/etc/passwd", "", None),
        ] {
            assert_eq!(
                apply(path, from, Path::new("/to")),
                expected.map(PathBuf::from),
                "{path} from {from}"
            );
        }
    }
}
