//! Meshes and images as other tools really write them.

use fourpass_render::Mesh;
use fourpass_tests::Folder;
use image::{Rgb, RgbImage};
use serde_json::{Value, json};

fn obj(text: &str) -> Mesh {
    Mesh::open(&Folder::default().write("a.obj", text)).unwrap()
}

#[test]
fn a_concave_face_covers_its_own_area_from_any_corner() {
    // Anticlockwise as seen from the file's +Z, which is our -Y: an L of three unit squares, and a U of five.
    let l_shape = &[[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]][..];
    let u_shape = &[[0, 0], [3, 0], [3, 2], [2, 2], [2, 1], [1, 1], [1, 2], [0, 2]][..];
    for (outline, squares) in [(l_shape, 3.0), (u_shape, 5.0)] {
        let corners: String = outline.iter().map(|[x, y]| format!("v {x} {y} 0\n")).collect();
        let count = outline.len();
        for start in 0..count {
            let face: Vec<_> = (0..count).map(|step| ((start + step) % count + 1).to_string()).collect();
            let mesh = obj(&format!("{corners}f {}\n", face.join(" ")));
            let area = |triangle: [u32; 3]| {
                let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
                ((b[0] - a[0]) * (c[2] - a[2]) - (c[0] - a[0]) * (b[2] - a[2])) / 2.0
            };
            assert!(mesh.triangles().all(|triangle| area(triangle) >= 0.0), "from corner {start}");
            assert_eq!(mesh.triangles().map(area).sum::<f32>(), squares);
        }
    }
}

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.25 0\nvt 0.5 0\nvt 0.75 1\n";

#[test]
fn a_face_without_uvs_leaves_the_others_theirs() {
    let mesh = obj(&format!("{TRIANGLE}f 3 2 1\nf 1/1 2/2 3/3\n"));
    let uvs: Vec<_> = mesh.indices[3..].iter().map(|&vertex| mesh.uvs[0][vertex as usize]).collect();
    assert_eq!(uvs, [[0.25, 1.0], [0.5, 1.0], [0.75, 0.0]]);
}

#[test]
fn an_obj_may_be_typed_in_several_ways() {
    let plain = obj(&format!("{TRIANGLE}f 1/1 2/2 3/3\n"));
    for face in
        ["f 1/1 2/2 \\\n 3/3", "f 1/1 2/2 3/3 # the roof", "f -3/-3 -2/-2 -1/-1", "mtllib C:\\\nf\t1/1/ 2/2/ 3/3/"]
    {
        for line_end in ["\n", "\r\n", "\r"] {
            assert_eq!(obj(&format!("{TRIANGLE}{face}\n").replace('\n', line_end)), plain, "{face:?} {line_end:?}");
        }
    }
}

/// One triangle, whose vertex colours are all this much light.
fn gltf(light: f32, change: impl FnOnce(&mut Value)) -> Result<Mesh, fourpass_graph::Diagnostic> {
    let folder = Folder::default();
    let numbers = [[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0], [light; 9]];
    folder.write("a.bin", bytemuck::cast_slice::<[f32; 9], u8>(&numbers));
    let mut json = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "COLOR_0": 1 } }] }],
        "buffers": [{ "uri": "a.bin", "byteLength": 72 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 72 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC3" },
        ],
    });
    change(&mut json);
    Mesh::open(&folder.write("a.gltf", json.to_string()))
}

#[test]
fn gltf_vertex_colours_are_linear_light() {
    // From the sRGB standard: mid grey, and a value on its straight part.
    for (light, byte) in [(0.215_86, 128.0), (0.001_517_6, 5.0), (1.0, 255.0)] {
        assert_eq!((gltf(light, |_| {}).unwrap().colors[0][1] * 255.0).round(), byte);
    }
}

#[test]
fn only_extensions_that_change_the_geometry_are_refused() {
    let from_blender = gltf(1.0, |json| {
        json["extensionsRequired"] = json!(["KHR_materials_unlit", "KHR_lights_punctual", "EXT_texture_webp"]);
        json["textures"] = json!([{ "extensions": { "EXT_texture_webp": { "source": 0 } } }]);
        json["meshes"][0]["primitives"][0]["attributes"]["_WETNESS"] = json!(1);
        json["scenes"] = json!([{ "nodes": [0] }, { "name": "empty" }]);
    });
    assert_eq!(from_blender, gltf(1.0, |_| {}));
    assert!(from_blender.is_ok());
    let packed = gltf(1.0, |json| json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]));
    assert!(packed.unwrap_err().message.contains("KHR_draco_mesh_compression"));
}

#[test]
fn a_photograph_is_turned_upright_but_not_by_an_engine() {
    // White on the left. Orientation 6 says that the left edge is the top.
    let stored = RgbImage::from_fn(32, 16, |x, _| Rgb([if x < 16 { 255 } else { 0 }; 3]));
    let mut jpeg = std::io::Cursor::new(Vec::new());
    stored.write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    let exif = b"\xFF\xE1\x00\x22Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let jpeg = [&jpeg.get_ref()[..2], exif, &jpeg.get_ref()[2..]].concat();

    let upright = &fourpass_image::decode(&jpeg, "a.jpg".as_ref()).unwrap()[0];
    assert_eq!(upright.dimensions(), (16, 32));
    assert!(upright[(8, 4)][0] > 250 && upright[(8, 28)][0] < 5);
    assert_eq!(fourpass_image::decode_as_stored(&jpeg, "a.jpg".as_ref()).unwrap()[0].dimensions(), (32, 16));
}

#[test]
fn a_video_that_is_cut_short_is_an_error() {
    let folder = Folder::default();
    folder
        .shell("ffmpeg -v error -f lavfi -i testsrc=size=64x64:duration=2 -c:v mpeg4 -movflags +faststart a.mp4")
        .ok();
    assert_eq!(fourpass_image::decode_video(&folder.path("a.mp4")).unwrap().len(), 50);
    let whole = folder.bytes("a.mp4");
    let half = folder.write("half.mp4", &whole[..whole.len() / 2]);
    assert!(fourpass_image::decode_video(&half).unwrap_err().message.contains("damaged or incomplete"));
}
