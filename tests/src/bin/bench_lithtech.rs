//! How long `fourpass import --keys` takes for 4,000 keys over 256 px DTX files.

use fourpass_tests::dtx::Dtx;
use fourpass_tests::{Folder, median_ms};

const KEYS: usize = 4000;

fn main() {
    println!("| `import --keys` | Seconds |\n|---|--:|");
    let plain = Dtx::new(256, 256, |x, y| [x as u8, y as u8, (x ^ y) as u8, (x + y) as u8]);
    let compressed = Dtx { format: 4, top: plain.top[..256 * 256 / 2].to_vec(), ..plain.clone() };
    for (label, texture, files) in [("DXT1", compressed, KEYS), ("32-bit", plain, KEYS / 4)] {
        let folder = Folder::default();
        let name = |file: usize| format!("textures/set{}/wall{file}.dtx", file % 8);
        let mut bytes = texture.bytes();
        for file in 0..files {
            bytes[164..172].copy_from_slice(&file.to_le_bytes());
            folder.write(&format!("game/{}", name(file)), &bytes);
        }
        let options = ["", "#transparent", "#alpha0.7", "#transparent#chrome"];
        let key = |key: usize| format!("{}{}\n", name(key % files).to_uppercase(), options[(key + key / files) % 4]);
        folder.write("keys.txt", (0..KEYS).map(key).collect::<String>());
        let milliseconds = median_ms(3, |run| {
            let report = folder.run(&format!("import --keys keys.txt --game game -o out{run}")).ok();
            assert!(report.stdout.contains(&format!("{KEYS} of {KEYS}")), "{}", report.stdout);
        });
        println!("| {KEYS} keys over {files} {label} files of 256 px | {:.2} |", milliseconds / 1000.0);
    }
}
