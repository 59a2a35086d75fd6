//! The shape of the code: no import circle, and a small `inject`.

use crate::harness::{Ran, Run, Sandbox, in_tests};

fn check(sandbox: &Sandbox, workspace: &[&str]) -> Ran {
    let mut command = sandbox.command("python3");
    command.arg("-B").arg(in_tests("structure/check.py"));
    command.args(workspace).run()
}

/// What the check says of a workspace of the crates `inject` and `other`, given these files.
fn faults(files: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let manifests = [
        ("Cargo.toml", "workspace.members = ['inject', 'other']"),
        (
            "inject/Cargo.toml",
            "package.name = 'inject'\ndependencies.other = '1'",
        ),
        ("other/Cargo.toml", "package.name = 'other'"),
    ];
    for (name, text) in manifests.iter().chain(files) {
        std::fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
        std::fs::write(sandbox.path(name), text).unwrap();
    }
    let ran = check(&sandbox, &["."]);
    assert_eq!(
        (ran.status.success(), &*ran.stderr),
        (ran.stdout.is_empty(), "")
    );
    ran.stdout
}

#[test]
fn the_project_has_no_import_circle_and_inject_is_small() {
    let ran = check(&Sandbox::new(), &[]);
    assert!(ran.status.success(), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let with = |b| {
        faults(&[
            ("other/src/lib.rs", "mod a; mod b; pub use a::A as Renamed;"),
            (
                "other/src/a/mod.rs",
                "mod inner; mod leaf; pub struct A(inner::Inner);",
            ),
            ("other/src/a/inner.rs", "pub struct Inner(crate::b::B);"),
            ("other/src/a/leaf.rs", "pub fn leaf() {}"),
            ("other/src/b.rs", b),
        ])
    };
    for b in [
        "use crate::{a::{self, A}};",
        "use super::Renamed;",
        "fn f() { crate::a::leaf::leaf() }",
        "mod inline { use super::super::a::*; }",
    ] {
        assert!(with(b).starts_with("a circle of modules in other"), "{b}");
    }
    for b in [
        "// use crate::a::A;\nconst TEXT: &str = \"crate::a::A\";",
        "#[cfg(test)]\nmod tests { use crate::a::A; }",
    ] {
        assert_eq!(with(b), "", "{b}");
    }
}

#[test]
fn a_circle_of_crates_and_a_large_inject_are_found() {
    let other = "package.name = 'other'\ndev-dependencies.inject = '1'";
    assert!(faults(&[("other/Cargo.toml", other)]).starts_with("a circle of crates"));
    let with_lines = |count| faults(&[("inject/src/lib.rs", &"\n".repeat(count))]);
    assert_eq!(with_lines(5999), "");
    assert!(with_lines(6000).starts_with("inject has 6000 lines"));
}
