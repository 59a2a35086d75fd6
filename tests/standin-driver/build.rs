//! Link flags, and `catalog.rs`: every function of `functions.txt`, imitated or refused.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuda.so.1");
    // Like the real driver, it stays mapped: its threads and fork handler outlive a dlclose.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // cuGetProcAddress must hand out our functions even where a preloaded library has the same names.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
    println!("cargo::rerun-if-changed=functions.txt");
    println!("cargo::rerun-if-changed=src/driver");

    let read = |path: &Path| fs::read_to_string(path).expect("the sources can be read");
    let sources: String = fs::read_dir("src/driver")
        .expect("the sources can be listed")
        .map(|file| read(&file.expect("the sources can be listed").path()))
        .collect();
    let mut catalog = String::from("catalog! {\n");
    for row in read(Path::new("functions.txt")).lines().skip(1) {
        let [id, name, since] = row.split(' ').collect::<Vec<_>>()[..] else {
            panic!("functions.txt has the row {row:?}");
        };
        // As `driver_api!` spells it. With a wrong id there, the function is defined twice.
        let imitated = sources.contains(&format!(" {name} = {id} "))
            || sources.contains(&format!(" {name} = {id}\n"));
        let kind = if imitated { "imitated" } else { "refused" };
        writeln!(catalog, "{kind} {name} {id} {since}").expect("a String takes any write");
    }
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("catalog.rs"), catalog + "}").expect("OUT_DIR is writable");
}
