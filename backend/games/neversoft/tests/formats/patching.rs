use fourpass_neversoft::format::record::PassRecord;
use fourpass_neversoft::format::scene::{Changes, Scene};
use fourpass_neversoft::format::{Format, checksum};

use crate::{floats, quad, record, words};

fn parse(bytes: Vec<u8>, format: Format) -> Scene {
    let scene = Scene::parse(bytes, format).unwrap();
    assert_eq!(scene.format, format);
    scene
}

/// A scene of the materials `a` and `b` and one sector, given from its flags on, but without its bounds.
fn scene(format: Format, flags: u32, meshes: u32, rest: &[Vec<u8>]) -> Scene {
    let records = [record("a").to_bytes(format), record("b").to_bytes(format)].concat();
    let sector = [words(&[1, 9, u32::MAX, flags, meshes]), vec![0; 40], rest.concat()].concat();
    parse([words(&[1, 1, 1, 2]), records, sector, words(&[0])].concat(), format)
}

fn strip(indices: [u16; 3]) -> Vec<u8> {
    indices.iter().flat_map(|index| index.to_le_bytes()).collect()
}

#[test]
fn a_vertex_that_two_materials_share_is_copied_before_it_moves() {
    let mesh = |material, indices| [vec![0; 40], words(&[0, checksum(material), 1, 3]), strip(indices)].concat();
    let positions = floats(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 1.0, 0.0, -1.0]);
    let uvs = floats(&[0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
    let parts = [words(&[4, 48]), positions, words(&[1]), uvs, mesh("a", [0, 1, 2]), mesh("b", [2, 1, 3])];
    let before = scene(Format::Thug1, 1, 2, &parts);
    let [mut a, b] = before.shapes(0).unwrap().try_into().unwrap();
    a.uvs = vec![vec![[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]], a.uvs[0].clone()];
    let changes = Changes { shapes: [((0, 0), a.clone())].into(), ..Changes::default() };

    let after = parse(before.patched(&changes).unwrap(), Format::Thug1);
    let shapes = after.shapes(0).unwrap();
    assert_eq!(shapes[0], a);
    assert_eq!((&shapes[1].positions, &shapes[1].uvs[0]), (&b.positions, &b.uvs[0]));
    // Two more vertices, and a second set on all six.
    assert_eq!(after.bytes.len(), before.bytes.len() + 2 * (12 + 8) + 6 * 8);
    assert_eq!(after.patched(&changes).unwrap(), after.bytes);
}

/// A THUG2 skin whose mesh names its pixel shader, and has a skin record after its vertices.
fn skin(sets: usize, shader: &[u32]) -> Scene {
    let vertex =
        |x: f32| [floats(&[x, x * x, 0.0]), vec![7; 12], words(&[1023, 0x8080_8080]), floats(&vec![x; 2 * sets])];
    let vertices = [0.0, 1.0, 2.0].map(|x| vertex(x).concat()).concat();
    let parts = [
        [vec![0; 40], words(&[0, checksum("a"), 1, 3]), strip([0, 1, 2]), vec![3, 0], strip([0, 1, 2]), vec![0; 14]]
            .concat(),
        [vec![32 + 8 * sets as u8, 3, 0, 1, 1], words(&[vertices.len() as u32]), vertices, words(&[1]), vec![5; 132]]
            .concat(),
        [words(&[1, 0]), vec![24, 28, 32, 0], words(&[1]), words(shader)].concat(),
    ];
    scene(Format::Thug2, 0x17, 1, &parts)
}

#[test]
fn a_second_pass_widens_a_skin_and_frees_its_pixel_shader() {
    let before = skin(1, &[2]);
    let mut shape = before.shapes(0).unwrap().remove(0);
    assert_eq!(shape.normals, [[1.0, 0.0, 0.0]; 3]);
    shape.uvs.push(shape.uvs[0].clone());
    let mut new = record("a");
    new.passes.push(PassRecord { mode: 1, ..new.passes[0].clone() });

    let changes = Changes { records: [(0, new.clone())].into(), shapes: [((0, 0), shape)].into() };
    let mut expected = skin(2, &[1, 0, 0]).bytes;
    expected.splice(before.records[0].range.clone(), new.to_bytes(Format::Thug2));
    assert_eq!(before.patched(&changes).unwrap(), expected);
}

#[test]
fn a_new_tint_leaves_the_pixel_shader() {
    let (before, mut new) = (skin(1, &[3]), record("a"));
    new.passes[0].color = [0.25; 3];
    let after = before.patched(&Changes { records: [(0, new)].into(), ..Changes::default() }).unwrap();
    let end = before.records[0].range.end;
    assert_eq!(after[end..], before.bytes[end..]);
    assert_ne!(after[..end], before.bytes[..end]);
}

#[test]
fn a_mesh_gains_normals_sets_and_wibble_as_if_it_had_always_had_them() {
    for format in Format::ALL {
        let (mut bare, mut full, other) = (quad("a", format), quad("a", format), quad("b", format));
        bare.shape.normals.clear();
        full.shape.uvs.push(vec![[2.0, 3.0]; 4]);
        full.shape.wibble = vec![1; 4];
        let records = [record("a"), record("b")];
        let before = parse(Scene::write(format, &records, &[bare, other.clone()]), format);
        let changes = Changes { shapes: [((0, 0), full.shape.clone())].into(), ..Changes::default() };
        let after = parse(before.patched(&changes).unwrap(), format);
        assert_eq!([after.shapes(0), after.shapes(1)], [Ok(vec![full.shape.clone()]), Ok(vec![other.shape.clone()])]);
        if format != Format::Thaw {
            assert_eq!(after.bytes, Scene::write(format, &records, &[full, other]), "{format:?}");
        }
    }
}

#[test]
fn thaw_grows_in_steps_of_32_and_keeps_what_surrounds_it() {
    let (prefix, trailer) = ([9; 64], *b"trailing block..");
    let mut body = Scene::write(Format::Thaw, &[record("a"), record("b")], &[quad("a", Format::Thaw)]);
    let trailer_at = body.len() as u32 - 0x20;
    body[..4].copy_from_slice(&trailer_at.to_le_bytes());
    let before = parse([&prefix, &body[..], &trailer].concat(), Format::Thaw);
    let (mut new, mut shape) = (before.records[0].record.clone(), quad("a", Format::Thaw).shape);
    (new.passes[0].flags, new.passes[0].wibble.velocity) = (0x1025, [1.0, 2.0]);
    shape.uvs.push(vec![[0.5; 2]; 4]);

    let changes = Changes { records: [(0, new.clone())].into(), shapes: [((0, 0), shape.clone())].into() };
    let after = parse(before.patched(&changes).unwrap(), Format::Thaw);
    assert_eq!((after.bytes.len() - before.bytes.len()) % 32, 0);
    assert_eq!((&after.records[0].record, &after.records[1].record), (&new, &before.records[1].record));
    assert_eq!(after.shapes(0).unwrap(), [shape]);
    let trailer_at = u32::from_le_bytes(after.bytes[64..68].try_into().unwrap()) as usize + 64 + 0x20;
    assert_eq!((&after.bytes[..64], &after.bytes[trailer_at..]), (&prefix[..], &trailer[..]));
}
