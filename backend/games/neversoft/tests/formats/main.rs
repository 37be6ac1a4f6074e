//! The file formats, against bytes and figures from their public descriptions.

mod archives;
mod dictionaries;
mod patching;
mod scenes;

use fourpass_neversoft::format::record::{PassRecord, Record};
use fourpass_neversoft::format::scene::Piece;
use fourpass_neversoft::format::shape::Shape;
use fourpass_neversoft::format::{Format, checksum};

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// One opaque pass of the texture `base`.
fn record(name: &str) -> Record {
    let pass = PassRecord { texture: checksum("base"), flags: 0x1024, ..PassRecord::default() };
    Record { id: checksum(name), name: checksum(name), cutoff: 1, passes: vec![pass], ..Record::default() }
}

fn quad(material: &str, format: Format) -> Piece {
    let shape = Shape {
        positions: vec![[-50.0, 0.0, 50.0], [50.0, 0.0, 50.0], [-50.0, 0.0, -50.0], [50.0, 0.0, -50.0]],
        normals: vec![[0.0, 1.0, 0.0]; 4],
        colors: vec![format.neutral_color(); 4],
        uvs: vec![vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]],
        wibble: Vec::new(),
        triangles: vec![[0, 1, 2], [2, 1, 3]],
    };
    Piece { id: checksum("quad"), material: checksum(material), shape }
}
