//! Scenes to graphs.

use fourpass_image::Encoding;
use fourpass_neversoft::format::record::{PassRecord, Record};
use fourpass_neversoft::format::scene::Scene;
use fourpass_neversoft::format::{Format, checksum, dictionary};
use fourpass_tests::Folder;
use image::{Rgba, RgbaImage};

use crate::read;

/// DXT5 holds both exactly.
const TEXELS: [[u8; 4]; 2] = [[132, 65, 33, 204], [33, 130, 66, 102]];

/// A THUG2 scene of these materials, with the textures 1 and 2.
fn write_scene(folder: &Folder, materials: impl IntoIterator<Item = (u32, Vec<PassRecord>)>) {
    let records: Vec<_> =
        materials.into_iter().map(|(id, passes)| Record { id, name: id, passes, ..Record::default() }).collect();
    folder.write("it.scn.xbx", Scene::write(Format::Thug2, &records, &[]));
    let entry = |id: u32| {
        dictionary::entry(
            Format::Thug2,
            id,
            &[RgbaImage::from_pixel(4, 4, Rgba(TEXELS[id as usize - 1]))],
            Encoding::Bc3,
        )
    };
    folder.write("it.tex.xbx", dictionary::Dictionary::empty(Format::Thug2).extended(&[&entry(1), &entry(2)]).unwrap());
}

fn pass(texture: u32, mode: u32) -> PassRecord {
    PassRecord { texture, mode, flags: 0x1024, fixed_alpha: 32, ..PassRecord::default() }
}

/// Of the colour so far or the frame buffer, a pass's colour, and its alpha.
type Equation = fn(f64, f64, f64) -> f64;

fn mix(a: f64, b: f64, t: f64) -> f64 {
    a + (b - a) * t
}

#[test]
fn every_mode_draws_by_the_games_equations() {
    const FIXED: f64 = 0.25;
    const BELOW_ALPHA: f64 = 0.8;
    let both: [(u32, Equation); 8] = [
        (1, |r, l, a| r + l * a),
        (2, |r, l, _| r + l * FIXED),
        (3, |r, l, a| r - l * a),
        (4, |r, l, _| r - l * FIXED),
        (5, mix),
        (6, |r, l, _| mix(r, l, FIXED)),
        (7, |r, _, a| r * a),
        (9, |r, _, a| r + r * a),
    ];
    let later: [(u32, Equation); 6] = [
        (0, |r, _, _| r),
        (8, |r, _, _| r * FIXED),
        (10, |r, _, _| r + r * FIXED),
        (12, |r, l, _| mix(r, l, BELOW_ALPHA)),
        (13, |r, l, _| mix(l, r, BELOW_ALPHA)),
        (15, |r, _, _| r),
    ];
    let first: [(u32, Equation); 6] = [
        (0, |_, l, _| l),
        (8, |r, _, a| r * a),
        (10, |r, l, _| r * l + r * FIXED),
        (13, |r, l, a| mix(l, r, a)),
        (15, |r, l, _| r * l),
        (17, |r, l, a| l + r * (1.0 - a)),
    ];
    let over_a_pass = both.iter().chain(&later).map(|&(mode, equation)| (vec![pass(1, 0), pass(2, mode)], equation));
    let over_the_frame = both.iter().chain(&first).map(|&(mode, equation)| (vec![pass(2, mode)], equation));
    let untextured: (_, Equation) = (vec![pass(0, 5)], |r, _, _| mix(r, 0.5, 0.5));
    let cases: Vec<_> = over_a_pass.chain(over_the_frame).chain([untextured]).collect();
    let folder = Folder::default();
    write_scene(&folder, (1..).zip(cases.iter().map(|case| case.0.clone())));
    folder.run("import it.scn.xbx -o in").ok();
    for (id, (passes, equation)) in (1..).zip(cases) {
        folder
            .run(&format!(
                "render in/it/{id:#010x}.mat.ron --mesh quad --size 8 --device cpu --background 132,65,33 -o it.png"
            ))
            .ok();
        let [below, own] = TEXELS.map(|texel| texel.map(|byte| f64::from(byte) / 255.0));
        for (i, drawn) in folder.picture("it.png")[(4, 4)].0.into_iter().enumerate().take(3) {
            let expected = equation(below[i], own[i], own[3]).clamp(0.0, 1.0) * 255.0;
            assert!((f64::from(drawn) - expected).abs() <= 1.5, "{drawn} for {expected} in {passes:?}");
        }
    }
}

#[test]
fn a_list_gives_names_unless_two_share_a_checksum() {
    let folder = Folder::default();
    write_scene(&folder, ["../Deep Water", "plumless"].map(|name| (checksum(name), vec![pass(1, 0)])));
    folder.write(
        "names.txt",
        format!("\u{feff}{:#x} ../Deep Water \r\n\r\nplumless\r\nbuckeroo\r\n", checksum("../deep water")),
    );
    let run = folder.run("import it.scn.xbx --names names.txt -o in --json").ok();
    let materials = &run.json()["materials"];
    assert_eq!([&materials[0]["name"], &materials[0]["files"][0]], ["../Deep Water", "it/___Deep_Water.mat.ron"]);
    assert_eq!(materials[1]["name"], format!("{:#010x}", checksum("plumless")));
    assert!(run.stderr.contains(r#"["plumless", "buckeroo"]"#), "{}", run.stderr);
}

#[test]
fn a_list_can_label_an_id_whose_name_is_lost() {
    let folder = Folder::default();
    write_scene(&folder, [(5, vec![pass(1, 0)])]);
    folder.write("names.txt", "0x5 north wall\n0x00000001\tbricks\n");
    let material = &folder.run("import it.scn.xbx --names names.txt -o in --json").ok().json()["materials"][0];
    assert_eq!(material["name"], "0x00000005");
    assert_eq!(material["files"], serde_json::json!(["it/north_wall.mat.ron", "it/textures/bricks.png"]));
}

#[test]
fn materials_that_share_a_name_checksum_are_numbered_in_turn() {
    let folder = Folder::default();
    let namesake = |id| Record { id, name: checksum("wall"), passes: vec![pass(0, 0)], ..Record::default() };
    folder.write("it.scn.xbx", Scene::write(Format::Thug2, &Vec::from_iter((1..=60).map(namesake)), &[]));
    folder.write("names.txt", "wall\n");
    let report = folder.run("import it.scn.xbx --names names.txt -o in --json").ok().json();
    let files = [0, 1, 59].map(|index| report["materials"][index]["files"][0].as_str().unwrap());
    assert_eq!(files, ["it/wall.mat.ron", "it/wall.2.mat.ron", "it/wall.60.mat.ron"]);
}

#[test]
fn a_list_may_come_from_a_spreadsheet() {
    let folder = Folder::default();
    write_scene(&folder, [(0x04CC_EB25, vec![pass(1, 0)])]);
    let lists = [
        "checksum,name\n0x04cceb25,water\n0x1,bricks\n",
        "\"water\";\"0x04CCEB25\"\n\"bricks\";\"0x1\"\n",
        "0x04cceb25 = water\n0x1 = \"bricks\"\n",
        "water\tseen in the park\n0x1\tbricks\tred\n",
    ];
    for (number, list) in lists.into_iter().enumerate() {
        folder.write("names.csv", list);
        let run = folder.run(&format!("import it.scn.xbx --names names.csv -o in{number} --json")).ok();
        let files = serde_json::json!(["it/water.mat.ron", "it/textures/bricks.png"]);
        assert_eq!((&run.json()["materials"][0]["files"], &*run.stderr), (&files, ""), "{list}");
    }
    folder.write("names.csv", "lava\n");
    let said = folder.run("import it.scn.xbx --names names.csv -o other").ok().stderr;
    assert!(said.contains("names.csv: warning: this list names none"), "{said}");
}

#[test]
fn a_missing_dictionary_is_only_a_warning() {
    let folder = Folder::default();
    write_scene(&folder, [(5, vec![pass(1, 0)])]);
    std::fs::remove_file(folder.path("it.tex.xbx")).unwrap();
    assert!(
        folder
            .run("import it.scn.xbx -o in")
            .ok()
            .stderr
            .contains("warning: its texture dictionary it.tex.xbx is missing")
    );
    crate::edit(&folder.path("in/it/0x00000005.mat.ron"), "Texmap(", "Texmap(multiply: 0.5, ");
    folder.run("export in/it/0x00000005.mat.ron --target thug2 --into it.scn.xbx -o out").ok();
    let pass = &crate::scene(&folder.path("out/it.scn.xbx")).records[0].record.passes[0];
    assert_eq!((pass.texture, pass.color), (1, [0.25; 3]));
}

#[test]
fn damaged_files_are_named_with_the_offset() {
    let folder = Folder::default();
    write_scene(&folder, [(5, vec![pass(1, 0)])]);
    let [scene, textures] = ["it.scn.xbx", "it.tex.xbx"].map(|name| read(&folder.path(name)));
    folder.write("it.tex.xbx", &textures[..100]);
    folder.run("import it.scn.xbx -o in").fails_with(&["it.tex.xbx", "at offset 96", "cut short"]);
    folder.write("cut.scn.xbx", &scene[..115]);
    folder.run("import cut.scn.xbx -o in").fails_with(&["cut.scn.xbx", "at offset 113", "cut short"]);
    folder.write("other.scn.xbx", b"a file of some other game");
    folder.run("import other.scn.xbx -o in").fails_with(&["other.scn.xbx", "not a PC scene"]);
    folder.write("other.prx", b"a file of some other game");
    folder.run("import other.prx -o in").fails_with(&["other.prx", "not a PRE archive"]);
}

#[test]
fn a_texture_is_found_by_its_id_in_the_games_folder() {
    let folder = Folder::default();
    write_scene(&folder, []);
    folder.write("game/Levels/AU/AU.tex.xbx", read(&folder.path("it.tex.xbx")));
    folder.material("it.mat.ron", r#""it": Texmap(game_path: "0x2"),"#, r#"output: (color: "it")"#);
    folder.run("bake it.mat.ron --game game --size 4 --device cpu -o it.png").ok();
    assert_eq!(folder.picture("it.png")[(1, 1)].0, TEXELS[1]);
}
