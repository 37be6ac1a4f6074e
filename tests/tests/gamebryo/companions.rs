//! The images that a game finds by the name of a base texture.

use fourpass_image::{Encoding, dds_file};
use fourpass_tests::Folder;
use image::{Rgba, RgbaImage};

use crate::{import, studio};

fn dds(texel: [u8; 4]) -> Vec<u8> {
    dds_file(&[vec![RgbaImage::from_pixel(4, 4, Rgba(texel))]], Encoding::Bgra)
}

/// `game/meshes/m.nif`, which shows `textures/my/NAME.dds` and has no other texture.
fn game(target: &str, name: &str, lighting: &str) -> Folder {
    let folder = studio();
    let nodes = format!(r#""t": Texmap(game_path: "textures/my/{name}.dds"),"#);
    folder.material("m.mat.ron", &nodes, &format!(r#"output: (color: "t"), surface: (lighting: {lighting}),"#));
    folder.run(&format!("export m.mat.ron --target {target} -o game")).ok();
    let picture = dds_file(&[vec![folder.picture("a.png")]], Encoding::Bgra);
    folder.write(&format!("game/textures/my/{name}.dds"), picture);
    folder
}

/// Imports that model, and edits it so that its texture has to be baked.
fn recoloured(folder: &Folder) -> String {
    let material = import(folder, "game/meshes/m.nif", "in").remove(0);
    let text = folder.text(&material).replace(r#"output: (color: "base""#, r#"output: (color: "turned""#);
    folder.write(&material, text.replace("nodes: {", r#"nodes: { "turned": Hsv(color: "base", hue: 120),"#));
    material
}

fn textures_written(folder: &Folder, arguments: &str) -> Vec<String> {
    let report = folder.run(&format!("export {arguments} --json")).ok().json();
    let files = report["materials"][0]["files"].as_array().unwrap();
    files[1..].iter().map(|file| file.as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_baked_base_texture_takes_its_companions_along() {
    for (target, base, endings) in [("oblivion", "lamp_old", ["_g", "_n"]), ("morrowind", "lamp", ["_n", "_spec"])] {
        let folder = game(target, base, "Unlit");
        let files = [dds([1, 2, 3, 4]), dds([5, 6, 7, 8])];
        for (ending, file) in endings.iter().zip(&files) {
            folder.write(&format!("game/textures/my/lamp{ending}.dds"), file);
        }
        let material = recoloured(&folder);
        let assert_kept = |options: &str, out: &str| {
            let written = textures_written(&folder, &format!("{material} --target {target} {options} -o {out}"));
            assert!(written.len() == 3 && written[0].starts_with("textures/fourpass/"), "{written:?}");
            for (ending, file) in endings.iter().zip(&files) {
                assert!(
                    folder.bytes(&format!("{out}/{}", written[0].replace(".dds", &format!("{ending}.dds")))) == *file
                );
            }
        };
        assert_kept("", "from-import");
        for ending in endings {
            std::fs::remove_file(folder.path(&format!("in/textures/my/lamp{ending}.dds"))).unwrap();
        }
        assert_kept("--into game/meshes/m.nif", "from-model");
        assert_kept("--game game", "from-game");
    }
}

#[test]
fn an_unedited_import_brings_the_companions_that_the_game_lacks() {
    let folder = game("oblivion", "lamp", "Scene");
    folder.write("game/textures/my/lamp_g.dds", dds([9; 4]));
    let material = &import(&folder, "game/meshes/m.nif", "in")[0];
    let written = textures_written(&folder, &format!("{material} --target oblivion -o out"));
    assert_eq!(written, ["textures/my/lamp.dds", "textures/my/lamp_g.dds"]);
    assert!(textures_written(&folder, &format!("{material} --target oblivion --game game -o other")).is_empty());
}

#[test]
fn a_variant_shares_the_normal_map_of_its_stem_and_an_edit_keeps_both_names() {
    let folder = game("oblivion", "wall_red", "Scene");
    folder.write("game/textures/my/wall_n.dds", dds([100, 150, 240, 0]));
    let material = &import(&folder, "game/meshes/m.nif", "in")[0];
    assert!(folder.text(material).contains("NormalMap"));
    crate::remove_origin(&folder, material);
    let written = textures_written(&folder, &format!("{material} --target oblivion -o out"));
    assert_eq!(written, ["textures/my/wall_n.dds", "textures/my/wall_red.dds"]);
}

#[test]
fn a_named_texture_gets_a_flat_normal_map_only_where_that_hides_none() {
    let folder = studio();
    let base = r#""t": Texmap(image: "a.png", game_path: "textures/wall.dds"),"#;
    folder.material("m.mat.ron", base, r#"output: (color: "t"),"#);
    assert_eq!(
        textures_written(&folder, "m.mat.ron --target oblivion -o out"),
        ["textures/wall.dds", "textures/wall_n.dds"]
    );
    let flat = fourpass_image::decode(&folder.bytes("out/textures/wall_n.dds"), "n.dds".as_ref()).unwrap();
    assert!(flat[0].pixels().all(|texel| texel.0 == [128, 128, 255, 0]));

    folder.write("game/textures/wall_n.dds", dds([100, 150, 240, 0]));
    assert_eq!(textures_written(&folder, "m.mat.ron --target oblivion --game game -o mod"), ["textures/wall.dds"]);

    folder.image("normal.png", 4, |_, _| [128, 204, 230, 255]);
    let normal = r#""n": Texmap(image: "normal.png", game_path: "textures/wall_n.dds"), "tilt": NormalMap(color: "n", encoding: GreenDown),"#;
    folder.material("bumpy.mat.ron", &format!("{base} {normal}"), r#"output: (color: "t", normal: "tilt"),"#);
    assert_eq!(textures_written(&folder, "m.mat.ron bumpy.mat.ron --target oblivion -o both"), ["textures/wall.dds"]);
}
