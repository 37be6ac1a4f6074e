//! A DTX as an image, in each version and pixel format, and as a material by each alpha rule.

use fourpass_tests::Folder;
use fourpass_tests::dtx::Dtx;
use image::RgbaImage;

use crate::{assert_shows, faded, ramp, render, texel};

fn baked(texture: &Dtx) -> RgbaImage {
    let folder = Folder::default();
    folder.write("a.dtx", texture.bytes());
    folder.material("a.mat.ron", r#""a": Texmap(image: "a.dtx")"#, r#"output: (color: "a")"#);
    folder.run("bake a.mat.ron -o a.png --size 16 --device cpu").ok();
    folder.picture("a.png")
}

fn color_of(index: u32) -> [u8; 3] {
    [index as u8, 255 - index as u8, (index * 7) as u8]
}

fn paletted(version: i32, flags: u32) -> Dtx {
    let palette = (0..256).map(color_of).map(|[r, g, b]| [0x11, r, g, b]).collect();
    let pair = |at: u8| (at % 8 * 2) | ((at % 8 * 2 + 1) << 4);
    let alpha = if flags & 2 == 0 { Vec::new() } else { (0..128).map(pair).collect() };
    Dtx { version, flags, top: (0..=255).collect(), palette, alpha, ..ramp() }
}

fn indexed(alpha: impl Fn(u32) -> u8) -> impl Fn(u32, u32) -> [u8; 4] {
    move |x, y| {
        let [r, g, b] = color_of(x + 16 * y);
        [r, g, b, alpha(x)]
    }
}

#[test]
fn both_codes_for_32_bits_are_bgra() {
    for format in [0, 3] {
        assert_shows(&baked(&Dtx { format, ..ramp() }), 4, texel);
    }
    let wide = fourpass_workshop::decode_image(&Dtx::new(16, 8, texel).bytes(), "a.dtx".as_ref()).unwrap();
    assert_eq!((wide[0].dimensions(), wide[0].get_pixel(15, 7).0), ((16, 8), texel(15, 7)));
}

#[test]
fn block_formats_decode() {
    // Red and blue, with the texels of each row at red, blue, a third of the way and two thirds.
    let color = [0x00, 0xF8, 0x1F, 0x00, 0xE4, 0xE4, 0xE4, 0xE4];
    let explicit = [0x50, 0xFA].repeat(4);
    // 200 and 60, with every texel on the second.
    let graded = vec![200, 60, 0x49, 0x92, 0x24, 0x49, 0x92, 0x24];
    for (format, alpha_block, alphas) in [(4, vec![], [255; 4]), (5, explicit, [0, 85, 170, 255]), (6, graded, [60; 4])]
    {
        let texture = Dtx { format, top: [&alpha_block[..], &color].concat().repeat(16), ..ramp() };
        assert_shows(&baked(&texture), 4, |x, _| {
            let red = [255, 0, 170, 85][x as usize % 4];
            [red, 0, 255 - red, alphas[x as usize % 4]]
        });
    }
}

#[test]
fn palettes_decode_in_all_three_versions() {
    for version in [-2, -3] {
        assert_shows(&baked(&paletted(version, 0x8)), 4, indexed(|_| 255));
        assert_shows(&baked(&paletted(version, 0xA)), 4, indexed(|x| x as u8 * 17));
    }
    let palette = (0..256).map(color_of).flat_map(|[r, g, b]| [b, g, r, 77]).collect();
    let sections = vec![("LIGHTDEFS", b"odd".to_vec()), ("PALLETE32", palette)];
    assert_shows(&baked(&Dtx { format: 7, top: (0..=255).collect(), sections, ..ramp() }), 4, indexed(|_| 77));
}

#[test]
fn a_cube_map_has_its_other_faces_in_a_section() {
    let face = |number: u8| Dtx::new(16, 16, move |_, _| [number * 40, 0, 0, 255]);
    let others = (1..6).flat_map(|number| Dtx::chain(&face(number).top)).collect();
    let cube = Dtx { flags: 0x408, sections: vec![("CUBEMAPDATA", others)], ..face(0) };
    let faces = fourpass_workshop::decode_image(&cube.bytes(), "a.dtx".as_ref()).unwrap();
    assert_eq!(faces.iter().map(|it| it.get_pixel(9, 9)[0]).collect::<Vec<_>>(), [0, 40, 80, 120, 160, 200]);
}

#[test]
fn an_opaque_picture_saved_with_alpha_0_shows() {
    assert_shows(&baked(&Dtx::new(16, 16, |_, _| [9, 80, 200, 0])), 4, |_, _| [9, 80, 200, 255]);
}

fn with(flags: u32, command: &str) -> Dtx {
    Dtx { flags, command: command.into(), ..ramp() }
}

fn drawn(texture: &Dtx, options: &str) -> RgbaImage {
    let folder = Folder::default();
    folder.write("tex/a.dtx", texture.bytes());
    folder.write("tex/env.dtx", Dtx::new(8, 8, |_, _| [30, 30, 150, 255]).bytes());
    render(&folder, &format!("TEX\\A.DTX{options}"))
}

#[test]
fn the_key_comes_before_the_header() {
    let tested = with(0x9, "AlphaRef 200");
    assert_shows(&drawn(&tested, "#transparent"), 3, faded(|alpha| alpha));
    assert_shows(&drawn(&tested, "#alpha.5#Transparent"), 3, faded(|alpha| alpha * 0.5));
    assert_shows(&drawn(&tested, "#alpha0.7"), 3, faded(|_| 0.7));
}

#[test]
fn alpha_planes_are_opacity() {
    let over_black =
        |x, y| indexed(|_| 255)(x, y).map(|channel| (f64::from(channel) * f64::from(x) / 15.0).round() as u8);
    assert_shows(&drawn(&paletted(-2, 0xA), ""), 3, over_black);
    assert_shows(&drawn(&paletted(-3, 0x9), "#transparent"), 3, indexed(|_| 255));
}

#[test]
fn alpha_ref_cuts_out_and_keeps_equal_alpha() {
    let texture = with(0x9, "alpharaf 5;\talpharef \"102\"; AlphaRef 9");
    assert_shows(&drawn(&texture, ""), 3, faded(|alpha| f64::from(alpha > 0.39)));
}

#[test]
fn full_bright_alpha_glows_in_the_dark() {
    let folder = Folder::default();
    folder.write("new.dtx", with(0x9, "").bytes());
    folder.write("old.dtx", paletted(-2, 0x9).bytes());
    assert_shows(&render(&folder, "new.dtx"), 3, texel);
    let in_the_dark = |key: &str| {
        let (material, _) =
            fourpass_lithtech::Textures::new([folder.path("")]).material(&key.parse().unwrap()).unwrap();
        let mut scene = fourpass_render::Scene::of(fourpass_render::Shape::Quad);
        (scene.light.color, scene.light.ambient, scene.light.lights_scene) = ([0.0; 3], [0.0; 3], true);
        fourpass_render::cpu::render(&material, &scene, 16, 16)
    };
    assert_shows(&in_the_dark("NEW.DTX"), 3, faded(|alpha| alpha));
    assert_shows(&in_the_dark("OLD.DTX"), 3, |x, y| if (x, y) == (15, 15) { indexed(|_| 0)(x, y) } else { [0; 4] });
}

#[test]
fn reflections_follow_the_command() {
    let plus = |share: fn(u32) -> f64, shift: f64| {
        move |x, y| {
            let sum = |(base, env): (u8, f64)| (f64::from(base) + env * share(x) + shift).round() as u8;
            let [r, g, b, _] = texel(x, y);
            [(r, 30.0), (g, 30.0), (b, 150.0), (0, 0.0)].map(sum)
        }
    };
    assert_shows(&drawn(&with(0x8, r"EnvMapAlpha tex\env.dtx"), ""), 3, plus(|x| f64::from(x) / 15.0, 0.0));
    let outranked = with(0x8, r"EnvMap (tex\env.dtx); DetailTex tex\grain.dtx");
    assert_shows(&drawn(&outranked, ""), 3, texel);
    assert_shows(&drawn(&outranked, "#chrome"), 3, plus(|_| 1.0, -127.5));
}

#[test]
fn other_alpha_is_meaningless_and_the_header_stays_as_notes() {
    let folder = Folder::default();
    folder.write("hinted.dtx", with(0x88, r"DetailTex tex\grain.dtx; ColorKey 1 2 3").bytes());
    folder.write("plain.dtx", with(0x108, "").bytes());
    let said = folder.run("import hinted.dtx plain.dtx -o out").ok().stderr;
    assert!(said.contains("HINTED.DTX is drawn opaque") && !said.contains("PLAIN.DTX"), "{said}");
    assert_shows(&render(&folder, "out/hinted.mat.ron"), 3, texel);
    assert_shows(&render(&folder, "out/plain.mat.ron"), 3, texel);
    let material = folder.text("out/hinted.mat.ron");
    for note in
        ["surface_type: 7", "editor_scale: 1", "\"tex/grain.dtx\"", "detail_scale: 2.5", "angle: 30", "ColorKey 1 2 3"]
    {
        assert!(material.contains(note), "no {note} in {material}");
    }
}

#[test]
fn bad_files_are_refused_by_name() {
    let folder = Folder::default();
    let whole = ramp().bytes();
    let cases = [
        (Dtx { version: -4, ..ramp() }.bytes(), "version -4"),
        (Dtx { format: 2, ..ramp() }.bytes(), "pixel format 2"),
        (Dtx { size: [16384; 2], ..ramp() }.bytes(), "incomplete"),
        (Dtx { size: [65535; 2], ..ramp() }.bytes(), "limit"),
        (whole[..whole.len() - 1].to_vec(), "incomplete"),
        (whole[..40].to_vec(), "too few"),
    ];
    for (bytes, cause) in cases {
        folder.write("bad.dtx", bytes);
        folder.run("import bad.dtx -o out").fails_with(&["bad.dtx", cause]);
    }
}
