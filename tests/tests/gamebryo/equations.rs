//! The imported graphs against the reference's equations, on files that PyFFI wrote.

use fourpass_tests::Folder;
use serde_json::json;

use crate::import;
use crate::readers::{self, VERSIONS, assert_near, object, source, triangle};

#[test]
#[ignore = "conformance"]
fn slots_combine_by_each_engines_profile() {
    let folder = Folder::default();
    let texels = [
        ("base", [200, 100, 50, 128]),
        ("dark", [128, 255, 200, 255]),
        ("detail", [100, 160, 128, 255]),
        ("decal_0", [250, 0, 250, 102]),
        ("glow", [10, 20, 30, 255]),
    ];
    let (diffuse, emissive, opacity) = ([0.5, 0.25, 0.75], 0.125, 0.5);
    let cases = [(VERSIONS[0], 0), (VERSIONS[1], 0), (VERSIONS[1], 1), (VERSIONS[1], 2), (VERSIONS[2], 4)];
    let model = |(version, apply): (u32, u32)| {
        let mut texturing = json!({"type": "NiTexturingProperty", "apply_mode": apply});
        for (index, (slot, texel)) in texels.into_iter().enumerate() {
            folder.image(&format!("textures/{slot}.png"), 4, |_, _| texel);
            (texturing[format!("has_{slot}_texture")], texturing[format!("{slot}_texture")]) =
                (json!(true), json!({"source": 5 + index}));
        }
        let [r, g, b] = diffuse;
        let material = json!({
            "type": "NiMaterialProperty", "diffuse_color": {"r": r, "g": g, "b": b}, "alpha": opacity,
            "emissive_color": {"r": emissive, "g": emissive, "b": emissive},
        });
        let root = object("NiNode", "Root", json!({"num_children": 1, "children": [1]}));
        let blocks = [root].into_iter().chain(triangle("Shape", 2, &[3, 4])).chain([texturing, material]);
        (
            format!("{version}-{apply}.nif"),
            version,
            blocks.chain(texels.map(|(slot, _)| source(&format!("{slot}.png")))).collect(),
        )
    };
    readers::build(&folder, cases.map(model));
    for (version, apply) in cases {
        let material = &import(&folder, &format!("{version}-{apply}.nif"), "in")[0];
        folder.run(&format!("render {material} -o shot.png --mesh quad --size 8 --device cpu")).ok();
        let expected = [0, 1, 2].map(|i| {
            let [base, dark, detail, decal, glow] = texels.map(|(_, texel)| f64::from(texel[i]) / 255.0);
            let (texture, light, mix) =
                (base * dark * detail * 2.0, diffuse[i] + emissive, |a: f64, b: f64, t: f64| a + (b - a) * t);
            let color = match apply {
                _ if version == VERSIONS[0] => mix(texture, decal, 0.4 * opacity) * light,
                0 => mix(texture, decal, 0.4),
                1 => mix(mix(light, texture, 128.0 / 255.0), decal, 0.4),
                _ => mix(texture * light, decal, 0.4),
            };
            (color + glow) * 255.0
        });
        assert_near(&folder.picture("shot.png")[(4, 4)].0.map(f64::from)[..3], &expected, 1.0);
    }
}

#[test]
#[ignore = "conformance"]
fn keys_follow_their_kind_and_cycle() {
    let folder = Folder::default();
    // From 0.25 to 0.75 between 1 s and 3 s. The controller's clock, twice the time plus 0.5, reads 3.5.
    let hermite = 0.25 + 0.5 * 0.156_25 + 0.5 * 0.140_625 - 0.25 * 0.046_875;
    let cases = [(1, 0, 0.375), (1, 1, 0.625), (1, 2, 0.75), (5, 0, 0.25), (2, 0, hermite)];
    let model = |(kind, cycle, _): (u32, u32, f64)| {
        let keys = json!([{"arg": kind, "time": 1.0, "value": 0.25, "backward": 0.5}, {"arg": kind, "time": 3.0, "value": 0.75, "forward": 0.25}]);
        let [shape, data] = triangle("Shape", 2, &[3, 6]);
        let blocks = json!([
            object("NiNode", "Root", json!({"num_children": 1, "children": [1]})), shape, data,
            {"type": "NiMaterialProperty", "controller": 4, "emissive_color": {"r": 1.0, "g": 1.0, "b": 1.0}},
            {"type": "NiAlphaController", "flags": 8 + 2 * cycle, "frequency": 2.0, "phase": 0.5, "start_time": 1.0, "stop_time": 3.0, "target": 3, "data": 5},
            {"type": "NiFloatData", "data": {"num_keys": 2, "interpolation": kind, "keys": keys}},
            {"type": "NiAlphaProperty", "flags": 0xED},
        ]);
        (format!("{kind}-{cycle}.nif"), VERSIONS[0], blocks)
    };
    readers::build(&folder, cases.map(model));
    for (kind, cycle, expected) in cases {
        let material = &import(&folder, &format!("{kind}-{cycle}.nif"), "in")[0];
        folder.run(&format!("bake {material} -o shot.png --size 4 --time 1.5 --device cpu")).ok();
        assert_near(&[folder.picture("shot.png")[(1, 1)][3].into()], &[expected * 255.0], 1.0);
    }
}
