use std::process::Command;

#[test]
fn it_fails_and_says_why() {
    let mut sample = Command::new(env!("CARGO_BIN_EXE_matrixMulDynlinkJIT"));
    let output = sample.env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(
        said.contains("libcuda.so.1") || said.contains("cuInit"),
        "{said}"
    );
}
