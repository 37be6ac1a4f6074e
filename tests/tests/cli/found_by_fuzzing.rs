//! What `tests/fuzz/run` has found, each cut down to its cause.

use fourpass_tests::Folder;

use crate::column;

#[test]
fn a_key_whose_path_starts_with_a_blank_once_it_is_tidied() {
    let folder = Folder::default();
    folder.write("keys.txt", "./ a.dtx\n");
    let json = folder.run("import --keys keys.txt -o out --json").ok().json();
    assert_eq!(column(&json, "name"), ["A.DTX"]);
}
