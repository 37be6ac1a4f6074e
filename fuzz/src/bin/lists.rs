//! Material keys, and the lists of keys, alpha overrides and names.

#![no_main]

use fourpass_fuzz::{file, finish};
use fourpass_lithtech::Key;
use fourpass_kit::ImportOptions;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(key) = String::from_utf8_lossy(bytes).parse::<Key>() {
        assert_eq!(key.to_string().parse().ok(), Some(key));
    }
    let list = file("list.txt", bytes);
    let given = Some(list.clone());
    let options = ImportOptions { keys: given.clone(), alpha_overrides: given.clone(), names: given, game: None };
    // Names are read only if there is a file to use them on.
    for (target, paths) in [("lithtech", vec![]), ("thug2", vec![list])] {
        finish(&fourpass_workshop::game(target).expect("a target").import(&paths, &[], &options));
    }
});
