//! How long a THUG2 level of 2,000 materials takes to import, and one of them to be replaced.

use fourpass_image::{AlphaUse, Encoding, game_mipmaps};
use fourpass_neversoft::format::Format;
use fourpass_neversoft::format::dictionary::{Dictionary, entry};
use fourpass_neversoft::format::record::{PassRecord, Record};
use fourpass_neversoft::format::scene::{Piece, Scene};
use fourpass_neversoft::format::shape::Shape;
use fourpass_tests::{Folder, median_ms};
use image::{Rgba, RgbaImage};

const MATERIALS: u32 = 2000;
const TEXTURES: u32 = 1000;
/// Vertices along a side of each material's mesh.
const SIDE: u16 = 10;

/// One to four passes.
fn record(id: u32) -> Record {
    let pass = |index: u32| PassRecord {
        texture: 1 + (id + index * 7) % TEXTURES,
        flags: 0x1024,
        mode: [0, 5, 1, 6][index as usize],
        fixed_alpha: 64,
        ..PassRecord::default()
    };
    Record { id, name: id, passes: (0..=id % 4).map(pass).collect(), ..Record::default() }
}

fn piece(record: &Record) -> Piece {
    let grid = || (0..SIDE * SIDE).map(|vertex| [vertex % SIDE, vertex / SIDE].map(f32::from));
    let cells = (0..SIDE * (SIDE - 1)).filter(|vertex| vertex % SIDE != SIDE - 1);
    let shape = Shape {
        positions: grid().map(|[x, z]| [x, record.id as f32, -z]).collect(),
        colors: grid().map(|_| [128; 4]).collect(),
        uvs: (1..=record.passes.len()).map(|set| grid().map(|uv| uv.map(|it| it / set as f32)).collect()).collect(),
        triangles: cells.flat_map(|at| [[at, at + 1, at + SIDE], [at + SIDE, at + 1, at + SIDE + 1]]).collect(),
        ..Shape::default()
    };
    Piece { id: record.id, material: record.id, shape }
}

fn texture(id: u32) -> Vec<u8> {
    let image = RgbaImage::from_fn(128, 128, |x, y| Rgba([x * 2 + id, y * 2, x ^ y ^ id, x + y].map(|it| it as u8)));
    let (alpha, encoding) =
        if id.is_multiple_of(4) { (AlphaUse::Data, Encoding::Bc3) } else { (AlphaUse::None, Encoding::Bc1) };
    entry(Format::Thug2, id, &game_mipmaps(&image, alpha)[..6], encoding)
}

fn main() {
    let folder = Folder::default();
    let records: Vec<_> = (1..=MATERIALS).map(record).collect();
    let scene = Scene::write(Format::Thug2, &records, &Vec::from_iter(records.iter().map(piece)));
    let textures: Vec<_> = (1..=TEXTURES).map(texture).collect();
    let textures = Dictionary::empty(Format::Thug2).extended(&Vec::from_iter(textures.iter().map(Vec::as_slice)));
    let textures = textures.expect("a dictionary of this game has no limit");
    let (scene_mb, textures_mb) = (scene.len() as f64 / 1e6, textures.len() as f64 / 1e6);
    println!(
        "| THUG2: {MATERIALS} materials in {scene_mb:.0} MB, {TEXTURES} textures in {textures_mb:.0} MB | ms | Goal |"
    );
    println!("|---|--:|--:|");
    folder.write("level.scn.xbx", scene);
    folder.write("level.tex.xbx", textures);

    let row = |label: &str, goal: u32, milliseconds: f64| println!("| {label} | {milliseconds:.0} | {goal} |");
    row("Import", 2000, median_ms(3, |run| _ = folder.run(&format!("import level.scn.xbx -o in{run}")).ok()));
    folder.image("foam.png", 256, |x, y| [255, 255, 255, (x ^ y) as u8]);
    let nodes = r#"
        "old": Texmap(image: "in0/level/textures/0x00000005.png", game_path: "0x00000005"),
        "flow": UvWibble(velocity: (0.1, 0.0), tiling: 2.0),
        "foam": Texmap(image: "foam.png", uv: "flow"),
        "both": Blend(base: "old", layer: "foam"),"#;
    folder.material("new.mat.ron", nodes, r#"name: "0x00000004", output: (color: "both")"#);
    let replace = |file: &str, out: String| {
        folder.run(&format!("export {file} --target thug2 --into level.scn.xbx -o {out}")).ok();
    };
    let richer = median_ms(5, |run| replace("new.mat.ron", format!("out{run}")));
    row("Replace one, adding a pass and a 256 px texture", 300, richer);
    let four_passes = "in0/level/0x00000003.mat.ron";
    let text = std::fs::read_to_string(folder.path(four_passes)).expect("it was imported");
    folder.write(four_passes, text.replacen("Texmap(", "Texmap(multiply: 0.5, ", 1));
    row(
        "Then tint one of four passes, in that copy",
        300,
        median_ms(5, |run| replace(four_passes, format!("out{run}"))),
    );
}
