//! Shogo, Blood 2 and KISS Psycho Circus load only their own version, so a texture that is replaced stays in it.

use fourpass_tests::Folder;
use fourpass_tests::dtx::Dtx;

use crate::ramp;

const FULL_BRIGHT: u32 = 0x1;
const ALPHA_PLANES: u32 = 0x2;
/// The texels of all four levels.
const TEXELS: usize = 256 + 64 + 16 + 4;

/// Each texel has its own entry, and halving an entry gives whole numbers.
fn paletted(version: i32, flags: u32) -> Dtx {
    let palette = (0..=255).map(|index| [0, index % 16 * 16, index / 16 * 16, 200]).collect();
    let alpha = if flags & ALPHA_PLANES == 0 { Vec::new() } else { (0..128).map(|index| index * 2).collect() };
    let sections = vec![("LIGHTDEFS", b"kept".to_vec())];
    Dtx { version, flags: flags | 0x28, top: (0..=255).collect(), palette, alpha, sections, ..ramp() }
}

fn palette_start(version: i32) -> usize {
    if version == -2 { 44 } else { 172 }
}

/// The index and the colour of a texel of the top level.
fn stored(file: &[u8], version: i32, texel: usize) -> (u8, [u8; 3]) {
    let (palette, indices) = file[palette_start(version)..].split_at(1024);
    let [_, red, green, blue] = palette.as_chunks().0[usize::from(indices[texel])];
    (indices[texel], [red, green, blue])
}

#[test]
fn a_tint_changes_only_the_colours() {
    for (version, flags) in [(-2, 0), (-3, 0), (-2, ALPHA_PLANES), (-3, FULL_BRIGHT)] {
        let (folder, old) = (Folder::default(), paletted(version, flags));
        folder.write("game/wall.dtx", old.bytes());
        folder.run("import game/wall.dtx --game game -o in").ok();
        let text = folder.text("in/wall.mat.ron");
        assert_eq!(text.matches("Texmap(").count(), 1, "{text}");
        folder.write("in/wall.mat.ron", text.replace("Texmap(", "Texmap(multiply: (0.5, 0.5, 0.5, 1), "));
        folder.run("export in/wall.mat.ron --target lithtech -o out --into game/wall.dtx").ok();
        let (new, before, start) = (folder.bytes("out/wall.dtx"), old.bytes(), palette_start(version));
        assert_eq!((new.len(), &new[..start]), (before.len(), &before[..start]), "{version} {flags}");
        for (texel, &[_, red, green, blue]) in old.palette.iter().enumerate() {
            let (index, color) = stored(&new, version, texel);
            assert_eq!(color, [red / 2, green / 2, blue / 2], "{version} {flags}");
            assert!(flags & FULL_BRIGHT == 0 || (index == 255) == (texel == 255), "the wrong texel glows");
        }
        assert!(new[start + 1024 + TEXELS..].starts_with(&old.alpha));
        assert!(new.ends_with(&before[before.len() - 36..]), "the section is lost");
    }
}

#[test]
fn a_picture_of_many_colours_gets_the_nearest_palette() {
    let folder = Folder::default();
    let painted = |x: u32, y: u32| [60 + x as u8 * 2, 40 + y as u8 * 2, 30, 255];
    folder.image("new.png", 64, painted);
    folder.material("wall.mat.ron", r#""it": Texmap(image: "new.png")"#, r#"output: (color: "it")"#);
    folder.write("wall.dtx", paletted(-2, ALPHA_PLANES).bytes());
    folder.run("export wall.mat.ron --target lithtech -o out --into wall.dtx").ok();
    let file = folder.bytes("out/wall.dtx");
    assert_eq!((&file[4..12], file[16]), (&[0xFE, 0xFF, 0xFF, 0xFF, 64, 0, 64, 0][..], 0x28));
    // An even palette has an entry for every 8 steps of red and of green.
    for texel in 0..64 * 64 {
        let (got, wanted) = (stored(&file, -2, texel as usize).1, painted(texel % 64, texel / 64));
        assert!((0..3).all(|i| got[i].abs_diff(wanted[i]) <= 8), "{got:?}, not {wanted:?}");
    }
}

#[test]
fn what_the_version_lacks_is_refused_by_name() {
    let folder = Folder::default();
    folder.image("a.png", 16, crate::texel);
    folder.write("wall.dtx", paletted(-2, 0).bytes());
    for (rest, cause) in [
        (r#"output: (color: "a", alpha: "a.a"), surface: (alpha_cutoff: 0.5)"#, "a cut-out"),
        (r#"output: (color: "a"), surface: (lighting: Unlit)"#, "more than one glowing colour"),
        (r#"output: (color: "a"), surface: (lithtech: (detail_texture: "g.dtx"))"#, "a detail texture"),
    ] {
        folder.material("wall.mat.ron", r#""a": Texmap(image: "a.png")"#, rest);
        let run = folder.run("export wall.mat.ron --target lithtech -o out --into wall.dtx");
        run.fails_with(&["wall.mat.ron", "version -2", cause]);
    }
}
