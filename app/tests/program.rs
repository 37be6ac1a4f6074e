//! Cargo builds a package's program for `cargo test` only if the package has a test such as this. The end-to-end tests in
//! the root's `tests` folder count on that to find the program fresh.

use std::process::Command;

#[test]
fn the_program_tells_its_version() {
    let output = Command::new(env!("CARGO_BIN_EXE_fourpass")).arg("--version").output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), concat!("fourpass ", env!("CARGO_PKG_VERSION")));
}
