//! The proof reads the written bytes.

use fourpass_tests::tampering::{Tampered, replace};

use crate::{TARGETS, studio};

#[test]
fn a_changed_uv_wrap_mode_or_key_fails_the_proof() {
    let folder = studio();
    folder.material("it.mat.ron", "", "output: (color: 0.5)");
    for (target, ..) in TARGETS {
        folder.run(&format!("export it.mat.ron --target {target} -o {target}")).ok();
    }
    let nodes = r#""tiled": UvTransform(tiling: (3, 5), pivot: (0, 1)),
        "it": AnimatedTexmap(uv: "tiled", wrap_u: Clamp,
            frames: [(image: "base.png", seconds: 0.777), (image: "bars.png", seconds: 1.223)]),"#;
    let file = folder.material("it.mat.ron", nodes, r#"output: (color: "it")"#);
    for (target, ending, _) in TARGETS {
        let scene = folder.path(&format!("{target}/it{ending}"));
        for into in [None, Some(&*scene)] {
            let export = Tampered::new(&file, target, into);
            let with = |old: &[u8], new: &[u8]| export.passes(ending, |bytes| replace(bytes, old, new));
            assert!(export.passes(ending, |_| {}), "{target}");
            assert!(!with(bytemuck::bytes_of(&[3_f32, 5.0]), bytemuck::bytes_of(&[3_f32, 4.9])), "{target}");
            assert!(!with(&777_u32.to_le_bytes(), &77_u32.to_le_bytes()), "{target}");
            // The addressing of U and V stands just before the environment's tiling, or THPS4's filter.
            let unclamped = |bytes: &mut Vec<u8>| match target {
                "thaw" => bytes[0x30 + 0xA0] = 0,
                "thps4" => replace(bytes, &[1, 0, 0, 0, 0, 0, 0, 0, 4, 0, 1, 0], &[0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 1, 0]),
                _ => replace(bytes, &[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64, 64], &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64, 64]),
            };
            assert!(!export.passes(ending, unclamped), "{target}");
        }
    }
}
