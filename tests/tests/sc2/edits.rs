//! An edit of an import changes only what was edited, and the proof reads the written bytes.

use fourpass_tests::Folder;
use fourpass_tests::tampering::Tampered;

use crate::patching::SCROLL;
use crate::raw::{ALPHA, DECAL, DIFFUSE, EMISSIVE, ENVIRONMENT, Raw};
use crate::{assert_alike, export, studio};

const GRAPH: &str = "in/Mat/Mat.mat.ron";
const LAYER_BYTES: usize = 468;

/// A particle's material as artists make it, in `out/Mat.m3`: unshaded, with an empty diffuse slot, a flipbook in the
/// first emissive one, and a second that is dark while the model stands idle.
fn spark(folder: &Folder) -> Raw {
    let nodes = r#""a": Texmap(image: "a.png", game_path: "a.dds"), "b": Texmap(image: "b.png", game_path: "b.dds"),
        "flow": UvScroll(velocity: (0.5, 0)), "c": Texmap(image: "a.png", game_path: "a.dds", uv: "flow"),
        "glow": Add(a: "a", b: "c")"#;
    let mut raw =
        export(folder, nodes, r#"output: (color: 0, emissive: "glow", alpha: "b.a"), surface: (blend: AlphaAdd)"#);
    let (material, diffuse, first, second) =
        (raw.material(), raw.layer(DIFFUSE), raw.layer(EMISSIVE), raw.layer(EMISSIVE + 1));
    raw.set(material + 16, raw.word(material + 16) | 0x10);
    raw.set(material + 48, 1.5_f32.to_bits() as usize);
    raw.set(diffuse + 36, 0xEC);
    for (at, word) in [(36, 0x1EC), (40, 6), (88, 3), (164, 2), (168, 2)] {
        raw.set(first + at, word);
    }
    raw.set(second + 56, 0);
    folder.write("out/Mat.m3", &raw.0);
    folder.run("import out/Mat.m3 -o in").ok();
    raw
}

fn edit(folder: &Folder, from: &str, to: &str) {
    let text = folder.text(GRAPH);
    assert!(text.contains(from), "no {from:?} in {text}");
    folder.write(GRAPH, text.replacen(from, to, 1));
}

/// Puts the colour through one more node, whose input is written `#`.
fn wrap_color(folder: &Folder, node: &str) {
    let color =
        folder.text(GRAPH).split("output: (color: ").nth(1).unwrap().split([',', ')']).next().unwrap().to_owned();
    edit(folder, "nodes: {", &format!(r#"nodes: {{ "edited": {},"#, node.replace('#', &color)));
    edit(folder, &format!("output: (color: {color}"), r#"output: (color: "edited""#);
}

fn patched(folder: &Folder) -> Raw {
    folder.run(&format!("export {GRAPH} --target sc2 --into out/Mat.m3 -o mod")).ok();
    Raw(folder.bytes("mod/Mat.m3"))
}

/// The offsets of the words in which a layer differs, apart from its path.
fn changes(before: &Raw, after: &Raw, slot: usize) -> Vec<usize> {
    let differs = |at: &usize| before.word(before.layer(slot) + at) != after.word(after.layer(slot) + at);
    (16..LAYER_BYTES).step_by(4).filter(differs).collect()
}

#[test]
fn a_tint_changes_only_the_textures_that_it_is_baked_into() {
    let folder = studio();
    let before = spark(&folder);
    wrap_color(&folder, "Multiply(a: #, b: (1, 0.5, 0.25))");
    let after = patched(&folder);
    for slot in 0..14 {
        assert_eq!(changes(&before, &after, slot), [0; 0], "slot {slot}");
        assert_eq!(before.path(slot) != after.path(slot), matches!(slot, 4 | 5), "slot {slot}");
    }
    assert_eq!(after.0[after.material() + 12..][..40], before.0[before.material() + 12..][..40]);
    assert_alike(&folder, GRAPH, "mod/Mat.m3#Mat");
}

#[test]
fn a_setting_changes_no_layer() {
    let folder = studio();
    let before = spark(&folder);
    edit(&folder, "surface: (", "surface: (double_sided: true, ");
    let after = patched(&folder);
    assert!((0..14).all(|slot| changes(&before, &after, slot).is_empty() && before.path(slot) == after.path(slot)));
    assert_eq!(after.word(after.material() + 16), before.word(before.material() + 16) | 0x8);
}

#[test]
fn a_refit_keeps_each_layer_in_its_slot_with_its_own_fields() {
    let folder = studio();
    let before = spark(&folder);
    edit(&folder, r#""emissive1": Texmap("#, r#""emissive1": Texmap(multiply: 0.5, "#);
    let after = patched(&folder);
    assert_eq!(changes(&before, &after, EMISSIVE).iter().filter(|&&at| !(48..68).contains(&at)).count(), 0);
    after.assert_floats(after.layer(EMISSIVE) + 56, &[0.5]);
    for slot in [DIFFUSE, EMISSIVE + 1, ALPHA] {
        assert_eq!((changes(&before, &after, slot), after.path(slot)), (vec![], before.path(slot)), "slot {slot}");
    }
}

/// A unit's material: team colour, a decal, and a glow that scrolls in its Walk animation alone.
#[test]
fn a_layer_that_has_to_move_takes_its_keys_in_other_animations_along() {
    let folder = studio();
    let nodes = r#""d": Texmap(game_path: "d.dds", team_color: true), "sign": Texmap(game_path: "sign.dds"),
        "c": Blend(base: "d", layer: "sign", clamp: false),
        "flow": UvScroll(velocity: (0.5, 0)), "glow": Texmap(game_path: "glow.dds", uv: "flow")"#;
    let mut before = export(&folder, nodes, r#"output: (color: "c", emissive: "glow")"#);
    let id = before.word(before.layer(EMISSIVE) + 192);
    before.duplicate(before.model() + 16, 92, 8, "Walk");
    before.duplicate(before.model() + 40, 24, 0, "Walk");
    // So that the keys are no longer known for ours, and Stand plays none of them.
    for collection in before.each(before.model() + 28, 204) {
        let name = before.follow(collection);
        before.0[name] = b'X';
    }
    let groups = before.each(before.model() + 40, 24);
    before.set(groups[0] + 12, 0);
    folder.write("out/Mat.m3", &before.0);
    assert!(folder.run("import out/Mat.m3 -o in").ok().stderr.contains("other animations"));

    wrap_color(&folder, "Multiply(a: #, b: (1, 0.2, 0.6))");
    let after = patched(&folder);
    assert_eq!((after.path(EMISSIVE + 1), after.word(after.layer(EMISSIVE + 1) + 192)), ("glow.dds".into(), id));
    assert_eq!(after.word(after.layer(EMISSIVE) + 24), 0xFFFF_3399);
    assert_eq!(changes(&before, &after, DIFFUSE), [0; 0]);
}

#[test]
fn the_settings_of_a_layer_follow_it_to_another_slot() {
    let rest = r#"output: (color: "c"), surface: (lighting: Unlit, sc2: (layers: [(slot: Emissive2, particle_flipbook: true)]))"#;
    let raw = export(&studio(), r#""c": Texmap(image: "a.png", multiply: (1, 0.5, 0.5))"#, rest);
    assert_eq!((raw.word(raw.layer(DIFFUSE) + 36) & 0x100, raw.word(raw.layer(DIFFUSE) + 40)), (0x100, 6));
}

#[test]
fn an_environment_layer_with_a_flat_image_imports_and_keeps_its_mapping() {
    let folder = studio();
    let nodes = r#""uv": UvEnvironment(lookup: WorldReflection), "sky": Texmap(image: "a.png", uv: "uv"),
        "b": Texmap(image: "b.png"), "c": Blend(mode: Add, base: "b", layer: "sky", clamp: false)"#;
    let mut raw = export(&folder, nodes, r#"output: (color: "c"), surface: (lighting: Unlit)"#);
    raw.set(raw.layer(ENVIRONMENT) + 40, 2);
    folder.write("out/Mat.m3", &raw.0);
    assert!(folder.run("import out/Mat.m3 -o in").ok().stderr.contains("not a cube map"));
    folder.run(&format!("check {GRAPH}")).ok();
    assert!(patched(&folder).0 == raw.0);
    wrap_color(&folder, "Multiply(a: #, b: (1, 0.5, 0.25))");
    assert_eq!(changes(&raw, &patched(&folder), ENVIRONMENT), [0; 0]);
}

#[test]
fn a_changed_tiling_wrap_mode_or_key_fails_the_proof() {
    let folder = studio();
    let export = Tampered::new(&folder.material("Mat.mat.ron", SCROLL, r#"output: (color: "c")"#), "sc2", None);
    let with = |place: fn(&Raw) -> usize, word: u32| {
        export.passes(".m3", |bytes| {
            let mut raw = Raw(bytes.clone());
            raw.set(place(&raw), word as usize);
            *bytes = raw.0;
        })
    };
    assert!(export.passes(".m3", |_| {}));
    assert!(!with(|raw| raw.layer(DIFFUSE) + 260, 1.5_f32.to_bits()));
    assert!(!with(|raw| raw.layer(DIFFUSE) + 36, 0xE8));
    assert!(!with(|raw| raw.keys(raw.layer(DIFFUSE) + 188).pop().unwrap().unwrap().1 + 4, 0.5_f32.to_bits()));
    // U of the first vertex, after its position, bones and normal.
    assert!(!with(|raw| raw.follow(raw.model() + 100) + 24, 0x0800_0400));
}

#[test]
fn an_unlit_glow_in_the_teams_colour_fits() {
    let folder = studio();
    let nodes = r#""e": Texmap(image: "a.png", channel: G), "team": TeamColor(),
        "w": Blend(mode: Add, layer: "team", opacity: "e.a", clamp: false, ignore_alpha: true), "c": Multiply(a: "w", b: 2)"#;
    let rest = r#"output: (color: "c", alpha: 0.6), surface: (lighting: Unlit, blend: AlphaAdd)"#;
    export(&folder, nodes, rest);
    assert_alike(&folder, "Mat.mat.ron", "out/Mat.m3#Mat");
}

/// Exports a graph to `out/Mat.m3`, imports that, puts its colour through `node`, and gives the model before and after.
fn tinted(folder: &Folder, nodes: &str, node: &str) -> (Raw, Raw) {
    let before = export(folder, nodes, r#"output: (color: "c")"#);
    folder.run("import out/Mat.m3 -o in").ok();
    wrap_color(folder, node);
    let after = patched(folder);
    assert_alike(folder, GRAPH, "mod/Mat.m3#Mat");
    (before, after)
}

/// The slots whose layer has another texture.
fn repainted(before: &Raw, after: &Raw) -> Vec<usize> {
    (0..14).filter(|&slot| before.path(slot) != after.path(slot)).collect()
}

#[test]
fn a_tint_of_a_plain_colour_changes_one_word_of_the_file() {
    let (before, after) =
        tinted(&studio(), r#""c": Color(color: (1, 0.8, 0.4))"#, "Adjust(color: #, multiply: (1, 0.5, 0.5))");
    let changed: Vec<_> = (0..before.0.len()).step_by(4).filter(|&at| before.word(at) != after.word(at)).collect();
    assert_eq!((changed, after.0.len()), (vec![before.layer(DIFFUSE) + 24], before.0.len()));
    assert_eq!(after.word(after.layer(DIFFUSE) + 24), 0xFFFF_6633);
}

#[test]
fn a_grey_tint_over_team_colour_goes_in_the_layers_multiply() {
    let (before, after) =
        tinted(&studio(), r#""c": Texmap(image: "b.png", team_color: true)"#, "Multiply(a: #, b: 0.5)");
    assert_eq!((changes(&before, &after, DIFFUSE), changes(&before, &after, DECAL)), (vec![56], vec![]));
    after.assert_floats(after.layer(DIFFUSE) + 56, &[0.5]);
}

#[test]
fn a_tint_over_team_colour_goes_into_a_layer_that_multiplies_already() {
    let nodes = r#""d": Texmap(image: "b.png", team_color: true), "flow": UvScroll(velocity: (0.5, 0)),
        "grime": Texmap(image: "a.png", uv: "flow"), "c": Multiply(a: "d", b: "grime")"#;
    let (before, after) = tinted(&studio(), nodes, "Multiply(a: #, b: (1, 0.5, 0.25))");
    assert_eq!(repainted(&before, &after), [DECAL]);
    assert!((0..14).all(|slot| changes(&before, &after, slot).iter().all(|at| (188..216).contains(at))));
}

#[test]
fn a_tint_is_baked_into_a_layer_that_clips_or_inverts_its_texture() {
    for (flags, multiply) in [(0xEC, 1.5_f32), (0xFC, 1.0)] {
        let folder = studio();
        let mut before = export(&folder, r#""c": Texmap(image: "a.png")"#, r#"output: (color: "c")"#);
        before.set(before.layer(DIFFUSE) + 36, flags);
        before.set(before.layer(DIFFUSE) + 56, multiply.to_bits() as usize);
        folder.write("out/Mat.m3", &before.0);
        folder.run("import out/Mat.m3 -o in").ok();
        wrap_color(&folder, "Multiply(a: #, b: (1, 0.5, 0.25))");
        let after = patched(&folder);
        assert_eq!(repainted(&before, &after), [DIFFUSE]);
        assert!((0..14).all(|slot| changes(&before, &after, slot).is_empty()));
        assert_alike(&folder, GRAPH, "mod/Mat.m3#Mat");
    }
}

#[test]
fn a_tint_in_one_layers_own_node_changes_only_that_layers_texture() {
    let nodes = r#""a": Texmap(image: "a.png", multiply: 1.5, clamp: true, channel: Rgb, affect_alpha: true), "rim": Fresnel(),
        "base": Multiply(a: "a", b: "rim"), "flow": UvScroll(velocity: (0.5, 0)), "b": Texmap(image: "b.png", uv: "flow"),
        "c": Blend(mode: Add, base: "base", layer: "b", opacity: 2, clamp: false)"#;
    let folder = studio();
    let before = export(&folder, nodes, r#"output: (color: "c"), surface: (lighting: Unlit)"#);
    folder.run("import out/Mat.m3 -o in").ok();
    edit(&folder, "multiply: 1.5", "multiply: (1.5, 0.9, 0.3, 1.5)");
    let after = patched(&folder);
    assert_eq!(repainted(&before, &after), [DIFFUSE]);
    assert!((0..14).all(|slot| changes(&before, &after, slot).is_empty()));
    assert_eq!(after.0[after.material() + 284..][..48], before.0[before.material() + 284..][..48]);
    assert_alike(&folder, GRAPH, "mod/Mat.m3#Mat");
}

#[test]
fn a_tint_leaves_no_mark_and_stays_through_later_exports_until_it_is_taken_back() {
    let (folder, before) = crate::patching::unit();
    folder.run("import unit.m3 -o in").ok();
    let original = folder.text("in/unit/Mat.mat.ron");
    let export = |name: &str, text: String| {
        folder.write(&format!("in/unit/{name}.mat.ron"), text);
        folder.run(&format!("export in/unit/{name}.mat.ron --target sc2 --into unit.m3 -o mod")).ok();
        Raw(folder.bytes("mod/unit.m3"))
    };
    let tinted = export("Mat", original.replace("Texmap(", "Texmap(multiply: 0.5, "));
    assert_eq!(tinted.0[tinted.material() + 220..][..60], before.0[before.material() + 220..][..60]);
    let later = export("Trim", folder.text("in/unit/Trim.mat.ron"));
    later.assert_floats(later.layer(DIFFUSE) + 56, &[0.5]);
    assert!(export("Mat", original).0 == before.0);
}

#[test]
fn a_changed_uv_of_a_patched_model_fails_the_proof() {
    let (folder, _) = crate::patching::unit();
    let file = folder.material("Mat.mat.ron", SCROLL, r#"output: (color: "c")"#);
    let export = Tampered::new(&file, "sc2", Some(&folder.path("unit.m3")));
    let moved = |bytes: &mut Vec<u8>| {
        let raw = Raw(bytes.clone());
        bytes[raw.follow(raw.model() + 100) + 25] ^= 4;
    };
    assert!(export.passes(".m3", |_| {}) && !export.passes(".m3", moved));
}
