use fourpass_neversoft::format::record::{Animation, ColorKey, PassRecord, Record, Sequence, Wibble};
use fourpass_neversoft::format::scene::{Piece, Scene};
use fourpass_neversoft::format::{Format, checksum};

use crate::{quad, record};

#[test]
fn checksums_match_the_games_key_list() {
    let known = [("name", 0xA1DC_81F9), ("Skater", 0x5B8A_B877), ("water", 0x04CC_EB25), ("tshirt_shirt", 0xB05B_0768)];
    known.into_iter().for_each(|(name, id)| assert_eq!(checksum(name), id, "{name}"));
    assert_eq!(checksum("a/b"), checksum("A\\B"));
}

#[test]
fn a_plain_record_has_the_known_bytes() {
    let expected = "4760e19f 4760e19f 01000000 01000000 00 00000000 00 00 00000000 00 00000000 \
                    9e014b3f 24100000 00 0000003f 0000003f 0000003f 00000000 00000000 00000000 00000000 \
                    00004040 00004040 0400 0100 01000000 04000000 000000c1 000000c1";
    let written: String = record("mini").to_bytes(Format::Thug2).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(written, expected.replace(' ', ""));
    assert_eq!(record("mini").to_bytes(Format::Thps4).len(), 19 + 93);
}

#[test]
fn the_smallest_scenes_have_the_known_sizes_and_are_recognised() {
    for (format, size) in Format::ALL.into_iter().zip([368, 397, 446, 1088]) {
        let bytes = Scene::write(format, &[record("mini")], &[quad("mini", format)]);
        assert_eq!(bytes.len(), size, "{format:?}");
        for likely in Format::ALL {
            let scene = Scene::parse(bytes.clone(), likely).unwrap();
            assert_eq!((scene.format, scene.shapes(0).unwrap()), (format, vec![quad("mini", format).shape]));
        }
    }
}

/// It has every optional block.
fn busy_scene(format: Format) -> (Record, Vec<u8>) {
    let mut record = record("busy");
    let wibble = Wibble { velocity: [0.25, -0.5], frequency: [2.0, 3.0], amplitude: [0.125, 0.5], phase: [1.0, 1.5] };
    let animation = |keys: &[[u32; 2]]| Animation { period: 300, keys: keys.to_vec(), ..Animation::default() };
    let keys = [0, 500].map(|milliseconds| ColorKey { milliseconds, color: [255, 0, 9, 128] }).to_vec();
    record.sequences = vec![Sequence { phase: 7, keys: keys.clone() }, Sequence { phase: 0, keys }];
    record.single_sided = 1;
    record.passes = vec![
        PassRecord { flags: 0x866, animation: animation(&[[0, 1], [100, 2], [300, 1]]), ..PassRecord::default() },
        PassRecord { flags: 0x825, wibble, animation: animation(&[[0, 3], [300, 3]]), ..PassRecord::default() },
    ];
    let mut piece = quad("busy", format);
    piece.shape.wibble = vec![0, 1, 2, 0];
    (record.clone(), Scene::write(format, &[record], &[piece]))
}

#[test]
fn optional_blocks_read_back() {
    for format in Format::ALL {
        let (record, bytes) = busy_scene(format);
        let scene = Scene::parse(bytes, Format::Thug2).unwrap();
        assert_eq!(scene.records[0].record, record, "{format:?}");
        assert_eq!(Record::from_bytes(&record.to_bytes(format), format), Ok(record));
        assert_eq!(scene.shapes(0).unwrap()[0].wibble, [0, 1, 2, 0]);
    }
}

#[test]
fn any_triangles_survive_as_a_strip() {
    let mut random = fastrand::Rng::with_seed(6);
    let turned = |mut corners: [u16; 3]| {
        let lowest = (0..3).min_by_key(|&i| corners[i]).unwrap();
        corners.rotate_left(lowest);
        corners
    };
    for _ in 0..200 {
        let Piece { id, material, mut shape } = quad("mini", Format::Thug2);
        let mut corners = [0, 1, 2, 3];
        let triangle = |_| {
            random.shuffle(&mut corners);
            turned([corners[0], corners[1], corners[2]])
        };
        shape.triangles = (0..9).map(triangle).collect();
        let expected = shape.triangles.clone();
        let bytes = Scene::write(Format::Thug2, &[record("mini")], &[Piece { id, material, shape }]);
        let read = Scene::parse(bytes, Format::Thug2).unwrap().shapes(0).unwrap().remove(0).triangles;
        assert_eq!(read.into_iter().map(turned).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_scene_cut_anywhere_is_refused_with_an_offset() {
    for format in Format::ALL {
        let (_, bytes) = busy_scene(format);
        for length in 0..bytes.len() {
            let fault = Scene::parse(bytes[..length].to_vec(), format).err();
            assert!(
                fault.is_some_and(|fault| fault.to_string().starts_with("at offset ")),
                "{format:?} cut at {length}"
            );
        }
    }
}

#[test]
fn an_absurd_count_names_its_place() {
    let (_, mut bytes) = busy_scene(Format::Thug2);
    bytes[12..16].fill(0xFF);
    let fault = Scene::parse(bytes, Format::Thug2).err().unwrap();
    assert_eq!(fault.offset, 12);
    assert!(fault.cause.contains("4294967295 materials"), "{fault}");
}

#[test]
fn a_damaged_byte_is_read_or_refused() {
    for format in Format::ALL {
        let (_, bytes) = busy_scene(format);
        let is_refused = |at: usize| {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0xFF;
            Scene::parse(damaged, format).and_then(|scene| scene.shapes(0)).is_err()
        };
        assert!((0..bytes.len()).filter(|&at| is_refused(at)).count() > 20, "{format:?}");
    }
}
