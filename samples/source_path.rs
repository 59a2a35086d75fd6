//! Points a sample's PTX at its source, so that a profile can show the text of each line.

use std::path::{Path, PathBuf};

/// The folder that the committed PTX names.
const NEUTRAL_FOLDER: &str = "/gpuprof/samples";

/// `file` is looked for beside the executable, and then where the sample was built.
pub fn with_real_source(ptx: &str, file: &str) -> String {
    let beside = std::env::current_exe()
        .ok()
        .and_then(|path| path.parent().map(Path::to_owned));
    let built = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels"));
    let folder = beside
        .into_iter()
        .chain([built])
        .find(|folder| folder.join(file).is_file());
    // The JIT compiler refuses other characters, even inside a string.
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) && byte != b'"' && byte != b'\\';
    match folder.as_deref().and_then(Path::to_str) {
        Some(folder) if folder.bytes().all(is_plain) => ptx.replace(NEUTRAL_FOLDER, folder),
        _ => ptx.to_owned(),
    }
}
