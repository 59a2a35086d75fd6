use std::process::Command;

#[test]
fn with_no_arguments_it_lists_its_modes_and_scenes() {
    let output = Command::new(env!("CARGO_BIN_EXE_known")).output().unwrap();
    let usage = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2));
    assert!(
        usage.contains("\n  lines ") && usage.contains("\n  spin-flag "),
        "{usage}"
    );
}
