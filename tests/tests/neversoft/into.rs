//! Replacing materials in a scene.

use fourpass_neversoft::format::archive::Archive;
use fourpass_neversoft::format::record::Record;
use fourpass_neversoft::format::scene::{Piece, Scene};
use fourpass_neversoft::format::shape::Shape;
use fourpass_neversoft::format::{Format, checksum};
use fourpass_tests::{Folder, Run};

use crate::{TARGETS, UNIT_SQUARE, assert_same_look, dictionary, edit, material, read, scene, studio};

/// `game` holds a level whose `wall` and `floor` share a texture, and `edit/level` their imports.
struct Level {
    folder: Folder,
    target: &'static str,
    scn: String,
    tex: String,
}

impl Level {
    fn new((target, scn, tex): (&'static str, &str, &str)) -> Self {
        let folder = studio();
        for name in ["wall", "floor"] {
            let rest = r#"output: (color: "it"), surface: (draw_order: 30.0, neversoft: (sorted: true))"#;
            folder.material(&format!("{name}.mat.ron"), r#""it": Texmap(image: "base.png", game_path: "base"),"#, rest);
        }
        folder.write("names.txt", "wall\nfloor\nbase\n");
        folder.run(&format!("export wall.mat.ron floor.mat.ron --target {target} --bundle level -o game")).ok();
        folder.run(&format!("import game/level{scn} --names names.txt -o edit")).ok();
        Self { folder, target, scn: format!("level{scn}"), tex: format!("level{tex}") }
    }

    fn thug2() -> Self {
        Self::new(TARGETS[2])
    }

    fn export(&self, file: &str, from: &str, to: &str) -> Run {
        self.folder.run(&format!("export {file} --target {} --into {from}/{} -o {to}", self.target, self.scn))
    }

    fn files(&self, folder: &str) -> [Vec<u8>; 2] {
        [&self.scn, &self.tex].map(|name| read(&self.folder.path(&format!("{folder}/{name}"))))
    }

    fn material(&self, folder: &str, name: &str) -> (Record, Shape) {
        material(&scene(&self.folder.path(&format!("{folder}/{}", self.scn))), name)
    }

    /// Tiles the imported wall about its bottom left corner, where the game's UVs begin.
    fn tile_wall(&self, tiling: f32) {
        self.folder.run(&format!("import game/{} --names names.txt -o edit --force", self.scn)).ok();
        let tiled =
            format!(r#""tiled": UvTransform(tiling: {tiling:?}, pivot: (0.0, 1.0)), "pass_1": Texmap(uv: "tiled", "#);
        edit(&self.folder.path(WALL), r#""pass_1": Texmap("#, &tiled);
    }

    fn wall_tiling(&self, folder: &str) -> f32 {
        let set = self.material(folder, "wall").1.uvs.remove(0);
        assert_eq!(set, UNIT_SQUARE.map(|uv| uv.map(|part| part * set[3][0])));
        set[3][0]
    }
}

const WALL: &str = "edit/level/wall.mat.ron";

#[test]
fn a_richer_material_mends_its_mesh_and_disturbs_nothing_else() {
    let nodes = r#"
        "twice": UvTransform(tiling: 2.0, pivot: (0.0, 1.0)),
        "base": Texmap(image: "base.png", game_path: "base", uv: "twice"),
        "flow": UvWibble(velocity: (0.1, 0.0)),
        "decal": Texmap(image: "decal.png", uv: "flow"),
        "it": Blend(base: "base", layer: "decal"),"#;
    for level in TARGETS.map(Level::new) {
        level.folder.material("wall.mat.ron", nodes, r#"name: "wall", output: (color: "it")"#);
        level.export("wall.mat.ron", "game", "out").ok();
        let (record, shape) = level.material("out", "wall");
        assert_eq!((record.passes.len(), record.draw_order, record.sorted), (2, 30.0, 1), "{}", level.target);
        assert_eq!((level.wall_tiling("out"), &shape.uvs[1][..]), (2.0, &UNIT_SQUARE[..]));
        assert_eq!(level.material("out", "floor"), level.material("game", "floor"));
        let ([_, old], first) = (level.files("game"), level.files("out"));
        assert_eq!(first[1][8..old.len()], old[8..]);
        assert_eq!(dictionary(&level.folder.path(&format!("out/{}", level.tex))).entries.len(), 2);
        for (from, to) in [("game", "out"), ("out", "out"), ("out", "again")] {
            level.export("wall.mat.ron", from, to).ok();
            assert!(level.files(to) == first, "{} from {from} to {to}", level.target);
        }
        let on_mesh = |file: &str, folder: &str| format!("{file} --mesh {folder}/{}", level.scn);
        assert_same_look(
            &level.folder,
            &on_mesh("wall.mat.ron", "game"),
            &on_mesh(&format!("out/{}#{:#010x}", level.scn, record.id), "out"),
        );
    }
}

#[test]
fn tiling_always_starts_from_the_original_uvs() {
    let level = Level::thug2();
    for (tiling, from) in [(2.0, "game"), (3.0, "game"), (4.0, "out")] {
        level.tile_wall(tiling);
        level.export(WALL, from, "out").ok();
        assert_eq!(level.wall_tiling("out"), tiling);
    }
    level.folder.run(&format!("import game/{} --names names.txt -o edit --force", level.scn)).ok();
    level.export(WALL, "game", "out").ok();
    assert_eq!(level.files("out")[0], level.files("game")[0]);
}

#[test]
fn a_patched_scene_that_was_copied_elsewhere_is_not_tiled_twice() {
    let level = Level::thug2();
    level.tile_wall(2.0);
    level.export(WALL, "game", "out").ok();
    for (name, bytes) in [&level.scn, &level.tex].into_iter().zip(level.files("out")) {
        level.folder.write(&format!("installed/{name}"), bytes);
    }
    level.export(WALL, "installed", "same").ok();
    assert!(level.files("same") == level.files("out"));
    level.tile_wall(3.0);
    level.export(WALL, "installed", "other").fails_with(&["applied twice", "unpatched game file"]);
    level.export(WALL, "installed", "out").ok();
    assert_eq!(level.wall_tiling("out"), 3.0);
}

#[test]
fn an_import_of_the_patched_scene_keeps_its_tiling() {
    let level = Level::thug2();
    level.tile_wall(2.0);
    level.export(WALL, "game", "out").ok();
    level.folder.run(&format!("import out/{} --names names.txt -o second", level.scn)).ok();
    edit(&level.folder.path("second/level/wall.mat.ron"), "Texmap(", "Texmap(multiply: 0.5, ");
    level.export("second/level/wall.mat.ron", "out", "out").ok();
    assert_eq!((level.wall_tiling("out"), level.material("out", "wall").0.passes[0].color), (2.0, [0.25; 3]));
}

#[test]
fn exports_accumulate_until_the_game_file_changes() {
    let level = Level::thug2();
    let tints = || ["wall", "floor"].map(|name| level.material("out", name).0.passes[0].color[0]);
    for name in ["wall", "floor"] {
        let file = format!("edit/level/{name}.mat.ron");
        edit(&level.folder.path(&file), "Texmap(", "Texmap(multiply: 0.5, ");
        level.export(&file, "game", "out").ok();
    }
    assert_eq!((tints(), &level.files("out")[1]), ([0.25, 0.25], &level.files("game")[1]));
    edit(&level.folder.path("floor.mat.ron"), "30.0", "40.0");
    level.folder.run("export floor.mat.ron --target thug2 --bundle level -o game").ok();
    assert!(level.export(WALL, "game", "out").ok().stderr.contains("another version"));
    assert_eq!((tints(), level.material("out", "floor").0.draw_order), ([0.25, 0.5], 40.0));
}

#[test]
fn a_setting_taken_out_of_an_import_is_turned_off() {
    let level = Level::thug2();
    edit(&level.folder.path(WALL), "sorted: true", "");
    level.export(WALL, "game", "out").ok();
    let (mut expected, _) = level.material("game", "wall");
    expected.sorted = 0;
    assert_eq!(level.material("out", "wall").0, expected);
}

#[test]
fn an_opaque_material_that_starts_to_blend_is_told_of_its_draw_order() {
    let level = Level::thug2();
    edit(&level.folder.path("wall.mat.ron"), "draw_order: 30.0, ", "");
    level.folder.run("export wall.mat.ron --target thug2 --bundle level -o game").ok();
    edit(&level.folder.path("wall.mat.ron"), "surface: (", "surface: (blend: Add, ");
    assert!(level.export("wall.mat.ron", "game", "out").ok().stderr.contains("`draw_order: 1200`"));
    assert_eq!(level.material("out", "wall").0.draw_order, 0.0);
}

#[test]
fn unlit_leaves_the_levels_light_and_says_so() {
    let level = Level::thug2();
    edit(&level.folder.path("wall.mat.ron"), "surface: (", "surface: (lighting: Unlit, ");
    assert_eq!(level.export("wall.mat.ron", "game", "out").ok().stderr, "");
    let (record, mut shape) = level.material("game", "wall");
    shape.colors[0] = [20, 30, 40, 128];
    let piece = Piece { id: 1, material: record.id, shape: shape.clone() };
    level.folder.write("game/level.scn.xbx", Scene::write(Format::Thug2, &[record], &[piece]));
    assert!(level.export("wall.mat.ron", "game", "dim").ok().stderr.contains("keeps the light that is painted"));
    assert_eq!(level.material("dim", "wall").1, shape);
}

#[test]
fn a_repainted_texture_is_added_beside_the_shared_one() {
    let level = Level::thug2();
    let painted =
        level.folder.image("edit/level/textures/base.png", 16, |x, _| [0, 255, if x < 8 { 255 } else { 0 }, 255]);
    level.export(WALL, "game", "out").ok();
    let textures = dictionary(&level.folder.path("out/level.tex.xbx"));
    let picture =
        |name| textures.decode(textures.get(level.material("out", name).0.passes[0].texture).unwrap()).unwrap();
    assert!([picture("wall"), picture("floor")] == [painted, level.folder.picture("base.png")]);
}

#[test]
fn a_clamped_decal_is_baked_over_the_uvs_that_the_mesh_has() {
    let level = Level::thug2();
    level.folder.write("wide.obj", "v 0 0 0\nv 8 0 0\nv 0 8 0\nvt 0 0\nvt 3 0\nvt 0 2\nf 1/1 2/2 3/3\n");
    level.folder.run("export wall.mat.ron --target thug2 --bundle level --mesh wide.obj -o game").ok();
    let nodes = r#""base": Texmap(image: "base.png"), "it": Multiply(a: "base", b: "dirt"),
        "dirt": Texmap(image: "bars.png", wrap_u: Clamp, wrap_v: Clamp, add: (0.2, 0.4, 0.6)),"#;
    for surface in ["", "uv_range: (0, 0, 1, 1)"] {
        let rest = format!(r#"name: "wall", output: (color: "it"), surface: ({surface})"#);
        level.folder.material("dirty.mat.ron", nodes, &rest);
        level.export("dirty.mat.ron", "game", "out").ok();
        let patched = format!("out/level.scn.xbx#{:#010x} --mesh out/level.scn.xbx", checksum("wall"));
        assert_same_look(&level.folder, "dirty.mat.ron --mesh game/level.scn.xbx", &patched);
        level.export("dirty.mat.ron", "out", "again").ok();
        assert!(level.files("again") == level.files("out"));
    }
}

#[test]
fn what_cannot_be_patched_is_refused_with_the_reason() {
    let level = Level::thug2();
    level.folder.material("roof.mat.ron", "", "output: (color: 0.5)");
    level
        .export("roof.mat.ron", "game", "out")
        .fails_with(&["no material \"roof\"", &format!("{:#010x}", checksum("wall"))]);
    level
        .folder
        .run("export wall.mat.ron --target thaw --into game/level.scn.xbx -o out")
        .fails_with(&["--target thug2"]);
    std::fs::remove_file(level.folder.path("game/level.tex.xbx")).unwrap();
    edit(&level.folder.path("roof.mat.ron"), "output", "name: \"wall\", output");
    level.export("roof.mat.ron", "game", "out").fails_with(&["level.tex.xbx", "missing"]);
    assert!(!level.folder.path("out/level.scn.xbx").exists());
}

/// Every other member is packed, as plain bytes under flags of all ones.
fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for (index, &(name, bytes)) in members.iter().enumerate() {
        let packed: Vec<u8> = bytes.chunks(8).flat_map(|eight| [&[0xFF], eight].concat()).collect();
        let (data, packed_size) = if index % 2 == 0 { (&packed[..], packed.len()) } else { (bytes, 0) };
        let header = [bytes.len(), packed_size, (name.len() + 1).next_multiple_of(4), checksum(name) as usize];
        body.extend(header.into_iter().flat_map(|word| (word as u32).to_le_bytes()));
        for part in [&[name.as_bytes(), &[0]].concat()[..], data] {
            body.extend(part);
            body.resize(body.len().next_multiple_of(4), 0);
        }
    }
    [[body.len() as u32 + 12, 0xABCD_0003, members.len() as u32].map(u32::to_le_bytes).concat(), body].concat()
}

#[test]
fn import_and_into_work_through_an_archive() {
    let level = Level::thug2();
    let (folder, [scn, tex]) = (&level.folder, level.files("game"));
    let names = ["Levels\\AU\\AU.scn.xbx", "Levels\\AU\\au.tex.xbx", "Levels\\AU\\AU_net.scn.xbx", "Levels\\AU\\AU.qb"];
    let original = archive(&[(names[0], &scn), (names[1], &tex), (names[2], &scn), (names[3], b"script")]);
    folder.write("au.prx", &original);
    assert_eq!(
        folder.run("import au.prx --names names.txt -o in --json").ok().json()["materials"].as_array().unwrap().len(),
        4
    );
    folder.run("export in/AU/wall.mat.ron in/AU_net/floor.mat.ron --target thug2 --into au.prx -o out").ok();
    assert!(read(&folder.path("out/au.prx")) == original);

    folder.run("export wall.mat.ron --target thug2 --into au.prx -o out").fails_with(&[
        "several",
        "AU.scn.xbx",
        "AU_net.scn.xbx",
    ]);
    folder.image("in/AU/textures/base.png", 16, |x, _| [0, 255, if x < 8 { 255 } else { 0 }, 255]);
    folder.run("export in/AU/wall.mat.ron --target thug2 --into au.prx -o out").ok();
    let patched = Archive::parse(read(&folder.path("out/au.prx"))).unwrap();
    assert_eq!([patched.read(2).unwrap(), patched.read(3).unwrap()], [scn, b"script".to_vec()]);
    folder.run("import out/au.prx --names names.txt -o back").ok();
    assert_same_look(folder, "in/AU/wall.mat.ron", "back/AU/wall.mat.ron");
}

/// A graph called `name` with one image of this green.
fn paint(level: &Level, name: &str, green: u8, game_path: &str) {
    level.folder.image(&format!("{name}.png"), 16, |x, _| [if x < 8 { 255 } else { 0 }, green, 0, 255]);
    let nodes = format!(r#""it": Texmap(image: "{name}.png", {game_path}),"#);
    level.folder.material(&format!("{name}.mat.ron"), &nodes, r#"output: (color: "it")"#);
}

#[test]
fn a_dictionary_keeps_the_games_textures_and_only_those_of_ours_that_are_used() {
    for (level, from) in [(Level::thug2(), "game"), (Level::new(TARGETS[3]), "out")] {
        let ids = || {
            Vec::from_iter(
                dictionary(&level.folder.path(&format!("out/{}", level.tex))).entries.iter().map(|entry| entry.id),
            )
        };
        let texture = |name| level.material("out", name).0.passes[0].texture;
        paint(&level, "floor", 0, "");
        level.export("floor.mat.ron", "game", "out").ok();
        // The first is the floor's picture too, and has to outlive the wall's use of it.
        std::fs::copy(level.folder.path("floor.mat.ron"), level.folder.path("wall.mat.ron")).unwrap();
        level.export("wall.mat.ron", from, "out").ok();
        assert_eq!(ids(), [checksum("base"), texture("wall")]);
        for green in [65, 130, 255] {
            paint(&level, "wall", green, "");
            level.export("wall.mat.ron", from, "out").ok();
            assert_eq!(ids(), [checksum("base"), texture("floor"), texture("wall")]);
        }
    }
}

#[test]
fn a_texture_that_we_added_keeps_its_name_when_it_is_repainted() {
    let level = Level::thug2();
    for green in [0, 255, 255] {
        paint(&level, "wall", green, r#"game_path: "moss""#);
        level.export("wall.mat.ron", "game", "out").ok();
        let textures = dictionary(&level.folder.path("out/level.tex.xbx"));
        assert_eq!(Vec::from_iter(textures.entries.iter().map(|entry| entry.id)), ["base", "moss"].map(checksum));
        assert_eq!(textures.decode(&textures.entries[1]).unwrap()[(0, 0)].0, [255, green, 0, 255]);
    }
}

#[test]
fn models_of_one_archive_may_share_the_ids_of_materials_and_textures() {
    let level = Level::thug2();
    let (folder, [red_scene, red]) = (&level.folder, level.files("game"));
    folder.image("base.png", 16, |_, _| [0, 255, 0, 255]);
    folder.run("export wall.mat.ron floor.mat.ron --target thug2 --bundle level -o other").ok();
    let [green_scene, green] = level.files("other");
    let members = [
        ("red.mdl.xbx", &red_scene[..]),
        ("red.tex.xbx", &red),
        ("green.mdl.xbx", &green_scene),
        ("green.tex.xbx", &green),
    ];
    folder.write("flags.prx", archive(&members));
    folder.run("import flags.prx --names names.txt -o in").ok();
    edit(&folder.path("in/red/wall.mat.ron"), "Texmap(", "Texmap(multiply: 0.5, ");
    edit(&folder.path("in/green/wall.mat.ron"), "Texmap(", "Texmap(multiply: 0.25, ");
    folder.run("export in/red/wall.mat.ron in/green/wall.mat.ron --target thug2 --into flags.prx -o out").ok();
    let patched = Archive::parse(read(&folder.path("out/flags.prx"))).unwrap();
    let wall = |member| material(&Scene::parse(patched.read(member).unwrap(), Format::Thug2).unwrap(), "wall").0;
    assert_eq!([0, 2].map(|member| wall(member).passes[0].color), [[0.25; 3], [0.125; 3]]);
    for (model, texel) in [("red", [255, 0, 0, 255]), ("green", [0, 255, 0, 255])] {
        assert!(folder.text(&format!("out/sheets/{model}.wall.txt")).contains(&format!("{model}/base.png")));
        assert_eq!(folder.picture(&format!("out/sheets/{model}/base.png"))[(0, 0)].0, texel);
    }
}
