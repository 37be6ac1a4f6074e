//! Damaged and unsupported models.

use fourpass_kit::{Game, ImportOptions, Importer};

use crate::patching::{SCROLL, unit};
use crate::raw::DIFFUSE;
use crate::{export, studio};

#[test]
fn faults_are_named() {
    let (folder, raw) = unit();
    let (material_entry, layer) = (raw.entry(raw.word(raw.model() + 316)), raw.layer_ref(DIFFUSE));
    let cases = [
        (0, u32::from_le_bytes(*b"33DM") as usize, "MD33"),
        (0, 7, "not an M3 model"),
        (8, 0xFFFF_FFFF, "past its end"),
        (raw.entry(1) + 12, 31, "MODL version 31"),
        (material_entry + 12, 14, "MAT_ version 14"),
        (material_entry + 8, 0x7FFF_FFFF, "no room"),
        (raw.model() + 312, 0xFFFF_FFFF, "too short"),
        (layer + 4, 9999, "chunk 9999"),
        (layer + 4, raw.word(raw.model() + 316), "no LAYR"),
    ];
    for (at, word, cause) in cases {
        let mut bad = raw.clone();
        bad.set(at, word);
        folder.write("bad.m3", bad.0);
        folder.run("import bad.m3 -o back").fails_with(&["bad.m3", cause]);
    }
    folder.write("bad.m3", &raw.0[..raw.0.len() / 2]);
    folder.run("export Mat.mat.ron --target sc2 -o mod --into bad.m3").fails_with(&["bad.m3", "incomplete"]);
}

#[test]
fn a_missing_texture_is_a_warning() {
    let (folder, _) = unit();
    assert!(
        folder
            .run("import unit.m3 -o back")
            .ok()
            .stderr
            .contains("warning: material \"Mat\": the texture Assets/Textures/unit.dds")
    );
    let sample = fourpass_image::dds_file(&[vec![image::RgbaImage::new(4, 4)]], fourpass_image::Encoding::Bgra);
    folder.write("game/deep/down/UNIT.DDS", sample);
    assert_eq!(folder.run("import unit.m3 -o back --game game").ok().stderr, "");
}

#[test]
fn any_changed_word_gives_a_sound_graph_or_a_message() {
    let folder = studio();
    let raw = export(&folder, SCROLL, r#"output: (color: "c")"#);
    let (mut random, mut refused) = (fastrand::Rng::with_seed(3), 0);
    let busy =
        [raw.model()..raw.model() + 324, raw.material()..raw.layer(DIFFUSE) + 468, raw.layer(13) + 468..raw.0.len()];
    for turn in 0..600 {
        let mut bad = raw.clone();
        let word = [0, 1, 2, 17, 0x7F7F_FFFF, 0xFFFF_FFFF, random.u32(..) as usize][turn % 7];
        bad.set(random.usize(busy[turn % 3].clone()) / 4 * 4, word);
        let path = folder.path("bad.m3");
        std::fs::write(&path, bad.0).unwrap();
        let import =
            Importer::run(&fourpass_sc2::StarCraft2, std::slice::from_ref(&path), &[], &ImportOptions::default());
        let document = import.materials.first().and_then(|it| it.document.as_ref());
        document.inspect(|document| _ = import.material(document).unwrap());
        refused += usize::from(document.is_none() || fourpass_sc2::StarCraft2.mesh(&path, "Mat").is_err());
    }
    assert!((30..570).contains(&refused), "{refused}");
}

#[test]
fn too_many_materials_are_refused() {
    let (folder, mut raw) = unit();
    let (reference, room) = (raw.model() + 312, 2 << 20);
    let chunk = raw.word(reference + 4);
    let end = raw.word(raw.entry(chunk + 1) + 4);
    raw.set(reference, 4097);
    raw.set(raw.entry(chunk) + 8, 4097);
    for offset in (chunk + 1..raw.chunks()).map(|later| raw.entry(later) + 4).chain([4]).collect::<Vec<_>>() {
        raw.set(offset, raw.word(offset) + room);
    }
    raw.0.splice(end..end, vec![0; room]);
    folder.write("many.m3", raw.0);
    folder.run("import many.m3 -o back").fails_with(&["many.m3", "4097 materials", "limit of 4096"]);
}
