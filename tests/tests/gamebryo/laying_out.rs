//! A stack that no shapes can draw is turned down while the search can still try another.

use fourpass_tests::Folder;

use crate::round_trips::comes_back_as;
use crate::studio;

/// Two named decals on a see-through surface. Morrowind has one decal slot, and such a surface takes no overlay.
fn two_decals(upper_uv: &str) -> Folder {
    let folder = studio();
    let nodes = format!(
        r#""base": Texmap(image: "a.png", game_path: "base.dds"), "lower": Texmap(image: "mask.png", game_path: "lower.dds"),
        "uv": {upper_uv}, "upper": Texmap(image: "mask.png", uv: "uv", game_path: "upper.dds"),
        "one": Blend(base: "base", layer: "lower"), "out": Blend(base: "one", layer: "upper"),"#
    );
    folder.material("m.mat.ron", &nodes, r#"output: (color: "out", alpha: 0.5), surface: (blend: Alpha),"#);
    folder
}

#[test]
fn still_layers_with_no_free_slot_are_baked_together() {
    let graph = comes_back_as(&two_decals("UvTransform(tiling: 2)"), "morrowind", "m.mat.ron", "quad");
    assert!(!graph.contains("overlay") && !graph.contains("upper.dds"), "{graph}");
}

#[test]
fn what_export_refuses_is_not_drawn_as_if_it_fitted() {
    let folder = studio();
    let rest = r#"output: (color: 0.5, specular: "shine"), surface: (lighting: Pixel),"#;
    folder.material("m.mat.ron", r#""shine": Texmap(image: "a.png"),"#, rest);
    for command in ["export m.mat.ron --target gamebryo -o out", "render m.mat.ron --as gamebryo -o m.png --device cpu"]
    {
        folder.run(command).fails_with(&["does not fit gamebryo", "`specular` must be one still colour"]);
    }
    folder.run("export m.mat.ron --target gamebryo --approximate -o out").ok();
}
