#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ["a.scn.xbx", "a.scn.wpc"].iter().for_each(|name| fourpass_fuzz::import(name, bytes));
});
