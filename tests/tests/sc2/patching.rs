//! `--into`

use fourpass_tests::Folder;

use crate::raw::{DIFFUSE, EMISSIVE, Raw};
use crate::{assert_alike, export, studio};

pub const SCROLL: &str = r#""flow": UvScroll(velocity: (0.4, 0)), "c": Texmap(image: "b.png", uv: "flow")"#;

/// `unit.m3`: materials Mat and Trim that share all their layers, and sequences of 1 and 6 seconds.
pub fn unit() -> (Folder, Raw) {
    let folder = studio();
    let rest = r#"output: (color: "c"), surface: (draw_order: 5, sc2: (cast_shadows: false))"#;
    let mut raw = export(&folder, r#""c": Texmap(game_path: "Assets/Textures/unit.dds")"#, rest);
    raw.duplicate(raw.model() + 312, 280, 0, "Trim");
    let walk = raw.duplicate(raw.model() + 16, 92, 8, "Walk");
    raw.set(walk + 24, 6000);
    raw.duplicate(raw.model() + 40, 24, 0, "Walk");
    folder.write("unit.m3", &raw.0);
    (folder, raw)
}

pub fn patch(folder: &Folder, name: &str, nodes: &str, out: &str) -> Raw {
    folder.material(&format!("{name}.mat.ron"), nodes, r#"output: (color: "c")"#);
    folder.run(&format!("export {name}.mat.ron --target sc2 -o {out} --into unit.m3")).ok();
    Raw(folder.bytes(&format!("{out}/unit.m3")))
}

#[test]
fn shared_layers_are_copied_and_nothing_is_renumbered() {
    let (folder, before) = unit();
    let after = patch(&folder, "Mat", r#""c": Texmap(image: "a.png")"#, "mod");
    let changed: Vec<_> = (1..before.chunks()).filter(|&index| before.chunk(index) != after.chunk(index)).collect();
    assert_eq!((changed, after.chunks()), (vec![before.word(before.model() + 316)], before.chunks() + 2));
    let trim = after.follow(after.layer_ref(DIFFUSE) + 280);
    assert!(after.path(DIFFUSE).contains("/a_") && after.text(trim + 4) == "Assets/Textures/unit.dds");
    assert_eq!([16, 24].map(|at| after.word(after.material() + at)), [0x8000_0020, 5]);
}

#[test]
fn motion_plays_during_every_animation() {
    let (folder, _) = unit();
    let after = patch(&folder, "Mat", SCROLL, "mod");
    let sequences = after.each(after.model() + 16, 92);
    let kinds: Vec<_> =
        sequences.iter().map(|at| (after.text(at + 8), after.word(at + 24), after.word(at + 32))).collect();
    assert_eq!(kinds, [("Stand".into(), 1000, 0), ("Walk".into(), 6000, 0), ("GLstand".into(), 7500, 2)]);
    assert!(after.keys(after.layer(DIFFUSE) + 188).into_iter().all(|keys| keys.unwrap().0.last() == Some(&7500)));
    assert_alike(&folder, "Mat.mat.ron", "mod/unit.m3#Mat");
}

#[test]
fn exports_accumulate_and_do_not_pile_up() {
    let (folder, _) = unit();
    patch(&folder, "Mat", SCROLL, "mod");
    patch(&folder, "Trim", r#""c": Color(color: (1, 0, 0))"#, "mod");
    assert_alike(&folder, "Mat.mat.ron", "mod/unit.m3#Mat");
    assert_alike(&folder, "Trim.mat.ron", "mod/unit.m3#Trim");
    let chunks = ["0.4", "0.5", "0.2"].map(|speed| patch(&folder, "Mat", &SCROLL.replace("0.4", speed), ".").chunks());
    assert_eq!(chunks, [chunks[0]; 3]);
    assert_alike(&folder, "Mat.mat.ron", "unit.m3#Mat");
}

#[test]
fn a_material_that_the_user_changed_since_an_export_is_not_put_back() {
    let (folder, mut raw) = unit();
    patch(&folder, "Mat", SCROLL, "mod");
    let trim_priority = raw.material() + 280 + 24;
    raw.set(trim_priority, 9);
    folder.write("unit.m3", &raw.0);
    let after = patch(&folder, "Mat", r#""c": Texmap(image: "a.png")"#, "mod");
    assert_eq!(after.word(after.material() + 280 + 24), 9);
}

#[test]
fn transparent_shadows_without_fog_are_kept_but_never_brought_in() {
    const BOTH: usize = 0x4004;
    let (folder, mut raw) = unit();
    let surface = "surface: (sc2: (fog: false, transparent_shadows: true))";
    folder.material("Mat.mat.ron", "", &format!("output: (color: 0.5), {surface}"));
    let export = |out: &str| {
        let said = folder.run(&format!("export Mat.mat.ron --target sc2 -o {out} --into unit.m3")).ok().stderr;
        let after = Raw(folder.bytes(&format!("{out}/unit.m3")));
        (after.word(after.material() + 16) & BOTH, said.contains("crash"))
    };
    assert_eq!(export("new"), (0x4, true));
    raw.set(raw.material() + 16, 0x8000_0000 | BOTH);
    folder.write("unit.m3", &raw.0);
    assert_eq!(export("kept"), (BOTH, false));
}

#[test]
fn an_edit_keeps_the_keys_of_untouched_fields() {
    let folder = studio();
    let before = export(&folder, SCROLL, r#"output: (color: "c")"#);
    folder.run("import out/Mat.m3 -o back").ok();
    folder.run("export back/Mat/Mat.mat.ron --target sc2 -o same --into out/Mat.m3").ok();
    assert!(folder.bytes("same/Mat.m3") == before.0);
    folder.write(
        "back/Mat/Mat.mat.ron",
        folder.text("back/Mat/Mat.mat.ron").replace("output: (", "output: (emissive: (0, 0.2, 0), "),
    );
    folder.run("export back/Mat/Mat.mat.ron --target sc2 -o edited --into out/Mat.m3").ok();
    let after = Raw(folder.bytes("edited/Mat.m3"));
    assert_eq!((after.chunks(), after.word(after.layer(EMISSIVE) + 24)), (before.chunks(), 0xFF00_3300));
    assert_eq!(after.0[after.layer(DIFFUSE)..][..468], before.0[before.layer(DIFFUSE)..][..468]);
}

#[test]
fn a_name_must_match_one_material() {
    let (folder, mut raw) = unit();
    folder.material("Hull.mat.ron", "", "output: (color: 1)");
    folder
        .run("export Hull.mat.ron --target sc2 -o mod --into unit.m3")
        .fails_with(&["no material", "\"Mat\", \"Trim\""]);
    raw.duplicate(raw.model() + 312, 280, 0, "Mat");
    folder.write("unit.m3", &raw.0);
    folder
        .run("export Mat.mat.ron --target sc2 -o mod --into unit.m3")
        .fails_with(&["several", "\"Mat(1)\", \"Mat(2)\""]);
    assert!(!folder.path("mod").exists());
    folder.run("import unit.m3 -o back").ok();
    folder.run("export back/unit/Mat(1).mat.ron back/unit/Mat(2).mat.ron --target sc2 -o mod --into unit.m3").ok();
    assert!(folder.bytes("mod/unit.m3") == raw.0);
}

#[test]
fn the_mesh_must_have_what_the_graph_reads() {
    let (folder, _) = unit();
    folder.material(
        "Mat.mat.ron",
        r#""uv": Uv(set: 1), "c": Texmap(image: "a.png", uv: "uv")"#,
        r#"output: (color: "c")"#,
    );
    folder.run("export Mat.mat.ron --target sc2 -o mod --into unit.m3").fails_with(&["no UV set 1"]);
}

#[test]
fn a_name_with_control_characters_or_a_backslash_finds_its_material() {
    let (folder, mut raw) = unit();
    raw.duplicate(raw.model() + 312, 280, 0, "a\\b\u{2}\t~");
    folder.write("unit.m3", &raw.0);
    folder.run("import unit.m3 -o back").ok();
    let file = "back/unit/a_b___.mat.ron";
    folder.write(file, folder.text(file).replace("draw_order: 5", "draw_order: 7"));
    folder.run(&format!("export {file} --target sc2 -o mod --into unit.m3")).ok();
    let after = Raw(folder.bytes("mod/unit.m3"));
    assert_eq!([0, 1, 2].map(|index| after.word(after.material() + 280 * index + 24)), [5, 5, 7]);

    folder.material("Odd.mat.ron", "", r#"name: "Odd\u{1f}", output: (color: 1)"#);
    folder.run("export Odd.mat.ron --target sc2 -o out").ok();
    let odd = Raw(folder.bytes("out/Odd_.m3"));
    assert_eq!(odd.text(odd.material()), "Odd\u{1f}");
}
