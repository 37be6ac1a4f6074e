//! An edit of an import changes only what was edited.

use crate::*;

pub const GRAPH: &str = "graphs/textures/t/x.mat.ron";

/// Stages that the search would join, respell and reorder, with lines that no graph draws.
const LAYERED: &str = "textures/t/x\r\n{\r\n\tsurfaceparm metalsteps // clangs\r\n\tq3map_surfacelight 300\r\n\
    \t{\r\n\t\tmap $lightmap\r\n\t\ttcGen lightmap\r\n\t}\r\n\
    \t{\r\n\t\tmap textures/t/a.tga\r\n\t\tblendfunc GL_DST_COLOR GL_ZERO\r\n\t}\r\n\
    \t{\r\n\t\tMap textures/t/c.tga   // grime\r\n\t\tblendfunc GL_ZERO GL_SRC_COLOR\r\n\t\tdetail\r\n\t}\r\n\
    \t{\r\n\t\tmap textures/t/b.tga\r\n\t\tblendfunc GL_SRC_ALPHA GL_ONE_MINUS_SRC_ALPHA\r\n\
    \t\trgbGen wave sin .5 .25 0 2\r\n\t\ttcMod scale 2.0 2.0\r\n\t\ttcMod scroll .25 0\r\n\t}\r\n}\r\n";

/// Imports `game/scripts/s.shader`.
pub fn imported(script: &str) -> Folder {
    let folder = studio();
    folder.write("game/scripts/s.shader", script);
    folder.run("import game -o graphs").ok();
    folder
}

pub fn export_into(folder: &Folder) -> fourpass_tests::Run {
    folder.run(&format!("export {GRAPH} --target quake3 --into game/scripts/s.shader -o out"))
}

#[track_caller]
pub fn patched(folder: &Folder) -> String {
    export_into(folder).ok();
    folder.text("out/scripts/s.shader")
}

pub fn set_surface(folder: &Folder, graph: &str, setting: &str) {
    let text = folder.text(graph);
    match text.contains("surface: (") {
        true => folder.write(graph, text.replacen("surface: (", &format!("surface: ({setting}, "), 1)),
        false => folder.write(graph, text.replacen("output: (", &format!("surface: ({setting}), output: ("), 1)),
    };
}

/// Adds a node that takes the place of the output's colour, which it knows as `OLD`.
pub fn append(folder: &Folder, graph: &str, nodes: &str) {
    let text = folder.text(graph);
    let old = text.split("output: (color: \"").nth(1).unwrap().split('"').next().unwrap();
    let text = text.replacen(&format!("output: (color: \"{old}\""), "output: (color: \"new\"", 1);
    folder.write(graph, text.replacen("nodes: {", &format!("nodes: {{{},", nodes.replace("OLD", old)), 1));
}

pub fn tint(folder: &Folder, graph: &str) {
    append(folder, graph, r#""new": Multiply(a: "OLD", b: (1, 0.5, 0.25))"#);
}

/// The names of the copies that a script has in `textures/fourpass`, and the script with `COPY` for each.
pub fn without_copies(script: &str) -> (Vec<&str>, String) {
    let copies: Vec<_> = script.split_whitespace().filter(|word| word.starts_with("textures/fourpass/")).collect();
    let rest = copies.iter().fold(script.to_owned(), |script, copy| script.replace(copy, "COPY"));
    (copies, rest)
}

#[test]
fn a_change_of_surface_leaves_every_stage_alone() {
    let folder = imported(LAYERED);
    set_surface(&folder, GRAPH, "double_sided: true");
    edit(&folder, GRAPH, "\"metalsteps\"", "\"slick\"");
    edit(&folder, GRAPH, "\"q3map_surfacelight 300\"", "\"q3map_surfacelight 50\"");
    let wanted = LAYERED.replace("\tsurfaceparm metalsteps", "\tcull none\r\n\tsurfaceparm slick").replace("300", "50");
    assert_eq!(patched(&folder), wanted);
}

#[test]
fn a_change_of_one_node_changes_one_line() {
    let edits = [
        ("(0.25, 0)", "(0.125, 0.5)", "scroll .25 0", "scroll 0.125 0.5"),
        ("frequency: 2", "frequency: 3", "sin .5 .25 0 2", "sin 0.5 0.25 0 3"),
    ];
    for (old, new, old_line, new_line) in edits {
        let folder = imported(LAYERED);
        edit(&folder, GRAPH, old, new);
        assert_eq!(patched(&folder), LAYERED.replace(old_line, new_line));
    }
}

#[test]
fn a_tint_changes_only_the_images_that_bring_colour() {
    let folder = imported(LAYERED);
    tint(&folder, GRAPH);
    let script = patched(&folder);
    let (copies, rest) = without_copies(&script);
    assert_eq!(rest, LAYERED.replace("textures/t/a.tga", "COPY").replace("textures/t/b.tga", "COPY"));
    let [red, green, blue] = [3, 5, 8].map(|at| f64::from(ripple(at, 1.0)));
    assert_near(folder.picture(&format!("out/{}", copies[0]))[(3, 5)].0, [red, green * 0.5, blue * 0.25], "a");
    assert_eq!(folder.picture(&format!("out/{}", copies[1]))[(3, 5)][3], ripple(11, 1.0));
}

#[test]
fn a_tinted_copy_takes_the_normal_map_of_its_image_along() {
    let (folder, bumps) = (studio(), tga(4, |_, _| [128, 140, 250, 255]));
    folder.write("game/textures/t/a_n.tga", &bumps);
    folder.write("game/scripts/s.shader", "textures/t/x { { map textures/t/a.tga } }");
    folder.run("import game -o graphs").ok();
    tint(&folder, GRAPH);
    let copy = without_copies(&patched(&folder)).0[0].replace(".tga", "_n.tga");
    assert_eq!(folder.bytes(&format!("out/{copy}")), bumps);
}

#[test]
fn a_tint_of_one_image_leaves_the_others_alone() {
    let folder = imported(LAYERED);
    let path = r#"game_path: "textures/t/c.tga""#;
    edit(&folder, GRAPH, path, &format!("{path}, multiply: (0.5, 1, 1)"));
    assert_eq!(without_copies(&patched(&folder)).1, LAYERED.replace("textures/t/c.tga", "COPY"));
}

#[test]
fn a_tint_of_a_node_that_two_stages_share_goes_into_both() {
    let script = "textures/t/x { { map textures/t/b.tga } { map textures/t/c.tga blendFunc add tcMod scroll 0 1 }
        { map textures/t/b.tga blendFunc blend } }";
    let (folder, path) = (imported(script), r#"game_path: "textures/t/b.tga""#);
    edit(&folder, GRAPH, path, &format!("{path}, multiply: (0.5, 1, 1)"));
    assert_eq!(without_copies(&patched(&folder)).1, script.replace("textures/t/b.tga", "COPY"));
}

#[test]
fn a_tint_of_frames_leaves_the_map_line_that_they_override() {
    let script = |frames| format!("textures/t/x\n{{\n{{\nmap textures/t/c.tga\nanimMap 2 {frames}\n}}\n}}");
    let folder = imported(&script("textures/t/a.tga textures/t/b.tga"));
    tint(&folder, GRAPH);
    assert_eq!(without_copies(&patched(&folder)).1, script("COPY COPY"));
}

#[test]
fn a_tint_keeps_the_kind_of_rgb_gen_that_sets_the_brightness() {
    let cases = [("vertex", "COPY", "vertex"), ("const ( 0.5 1 1 )", "textures/t/b.tga", "const ( 0.5 0.5 0.25 )")];
    let script = |image, color| format!("textures/t/x {{ {{ map {image} alphaFunc GE128 rgbGen {color} }} }}");
    for (color, new_image, new_color) in cases {
        let folder = imported(&script("textures/t/b.tga", color));
        tint(&folder, GRAPH);
        assert_eq!(without_copies(&patched(&folder)).1, script(new_image, new_color));
    }
}

#[test]
fn a_tint_is_one_more_stage_only_if_the_screen_clips_between_stages() {
    let sum = "textures/t/x\n{\n\t{ map textures/t/a.tga }\n\t{ MAP textures/t/c.tga blendFunc add }\n";
    let folder = imported(&format!("{sum}}}"));
    tint(&folder, GRAPH);
    let wanted = sum.replace("textures/t/a.tga", "COPY").replace("textures/t/c.tga", "COPY") + "}";
    assert_eq!(without_copies(&patched(&folder)).1, wanted);

    let stages = format!("{sum}\t{{ map textures/t/b.tga blendFunc blend }}\n");
    let folder = imported(&format!("{stages}}}"));
    tint(&folder, GRAPH);
    let filter = "\t{\n\t\tmap $whiteimage\n\t\tblendFunc filter\n\t\trgbGen const ( 1 0.5 0.25 )\n\t}\n";
    assert_eq!(patched(&folder), format!("{stages}{filter}}}"));
}

#[test]
fn a_new_layer_is_a_new_stage_and_a_removed_one_takes_its_stage_along() {
    let folder = imported(LAYERED);
    let layer =
        r#""spin": UvRotate(speed: 30), "glow": Texmap(image: "b.tga", game_path: "textures/t/glow.tga", uv: "spin")"#;
    append(&folder, GRAPH, &format!(r#"{layer}, "new": Blend(mode: Add, base: "OLD", layer: "glow")"#));
    let script = patched(&folder);
    let added = script.strip_prefix(LAYERED.strip_suffix("}\r\n").unwrap()).unwrap_or_else(|| panic!("{script}"));
    assert_has(added, &["{ map textures/t/glow.tga blendFunc GL_SRC_ALPHA GL_ONE", "tcMod rotate 30 } }"]);

    let folder = imported(LAYERED);
    edit(&folder, GRAPH, "output: (color: \"b_over\"", "output: (color: \"c_multiplied\"");
    assert_eq!(patched(&folder), format!("{}}}\r\n", LAYERED.split("\t{\r\n\t\tmap textures/t/b").next().unwrap()));
}

#[test]
fn a_line_that_an_edit_would_lose_is_named() {
    let folder = imported("textures/t/x\n{\n{\nmap textures/t/a.tga\ntcGen reflection\n}\n}");
    let path = r#"game_path: "textures/t/a.tga""#;
    edit(&folder, GRAPH, path, &format!(r#"{path}, uv: "sky""#));
    edit(&folder, GRAPH, "nodes: {", r#"nodes: {"sky": UvEnvironment(),"#);
    export_into(&folder).fails_with(&["x.mat.ron", "`tcGen reflection` would be lost"]);
    assert!(!folder.path("out/scripts").exists());
}

#[test]
fn taking_a_gain_out_respells_its_stage() {
    let folder = imported("textures/t/x { { map textures/t/a.tga blendFunc add rgbGen identity } }");
    let graph = folder.text(GRAPH);
    let (before, entries) = graph.split_once("overbright: [").unwrap();
    folder.write(GRAPH, format!("{before}overbright: []{}", entries.split_once(']').unwrap().1));
    assert_eq!(patched(&folder), "textures/t/x { { map textures/t/a.tga blendFunc add rgbGen identityLighting } }");
}

#[test]
fn a_limit_on_passes_still_holds_for_an_edited_import() {
    let folder = imported("textures/t/x { { map textures/t/a.tga } { map textures/t/c.tga blendFunc filter } }");
    set_surface(&folder, GRAPH, "double_sided: true");
    folder.run(&format!("export {GRAPH} --target quake3 --max-passes 1 -o out")).ok();
    assert_eq!(folder.text("out/scripts/fourpass_t_x.shader").matches("map ").count(), 1);
}

#[test]
fn a_celestial_script_keeps_its_text_and_its_undrawn_stages() {
    let script = "// mine\nNOSHADOWS\n{\n  colorMaps textures/t/c.tga\n  maskColor\n}\n\
        {\n  colorMaps textures/t/a.tga // rock\n  colorGen CONST 1 .5 1\n  sparkle 3\n  texcoordDeform SCROLL .25 0\n}\n";
    let graph = "graphs/s.mat.ron";
    let edited = |change: &dyn Fn(&Folder)| {
        let folder = studio();
        folder.write("game/s.material", script);
        folder.run("import game -o graphs").ok();
        change(&folder);
        folder.run(&format!("export {graph} --target celestial -o out")).ok();
        folder.text("out/s.material")
    };
    let two_sided = edited(&|folder| set_surface(folder, graph, "double_sided: true"));
    assert_eq!(two_sided, script.replace("NOSHADOWS", "cullNone\nNOSHADOWS"));
    assert_eq!(edited(&|folder| tint(folder, graph)), script.replace("1 .5 1", "1 0.25 0.25"));
    let faster = edited(&|folder| edit(folder, graph, "(0.25, 0)", "(0.5, 0)"));
    assert_eq!(faster, script.replace("SCROLL .25", "SCROLL 0.5"));
    let stepped = edited(&|folder| append(folder, graph, r#""new": Multiply(a: "OLD", b: "OLD")"#));
    assert_has(&stepped, &["// mine NOSHADOWS { colorMaps textures/t/c.tga maskColor }", "sparkle 3"]);
}

#[test]
fn a_lit_sum_that_passes_white_goes_back_without_a_word() {
    let stages = "{ map textures/t/a.tga } { map textures/t/c.tga blendFunc add } { map $lightmap blendFunc filter }";
    let folder = imported(&format!("textures/t/x {{ {stages} }}"));
    assert_eq!(folder.run(&format!("export {GRAPH} --target quake3 -o out.pk3")).ok().stderr, "");
}

#[test]
fn a_first_filter_takes_the_tint_of_what_shows_through() {
    let stages = "{ map textures/t/a.tga blendFunc filter } { map textures/t/b.tga blendFunc blend }";
    let folder = imported(&format!("textures/t/x {{ {stages} }}"));
    tint(&folder, GRAPH);
    let script = patched(&folder);
    assert_eq!((script.matches("map ").count(), script.matches("map textures/fourpass/").count()), (2, 2), "{script}");
}

#[test]
fn a_tint_that_one_small_clipped_spot_would_spoil_is_one_more_stage_and_no_refit() {
    // The second spot is one texel that does not repeat, so only the proof finds it.
    for (base, map, columns) in [("c", "map", 6..8), ("pale", "clampmap", 6..7)] {
        let folder = studio();
        folder.write("game/textures/t/pale.tga", tga(32, |_, _| [200, 200, 200, 255]));
        folder.write(
            "game/textures/t/spot.tga",
            tga(32, |x, y| [if columns.contains(&x) && y == 9 { 255 } else { 0 }; 4]),
        );
        let stages = format!(
            "textures/t/x\n{{\n\t{{ map textures/t/{base}.tga }}\n\t{{ {map} textures/t/spot.tga blendFunc add }}\n\
            \t{{ map textures/t/b.tga blendFunc blend alphaGen const 0.3 }}\n"
        );
        folder.write("game/scripts/s.shader", format!("{stages}}}"));
        folder.run("import game -o graphs").ok();
        tint(&folder, GRAPH);
        let filter = "\t{\n\t\tmap $whiteimage\n\t\tblendFunc filter\n\t\trgbGen const ( 1 0.5 0.25 )\n\t}\n";
        assert_eq!(patched(&folder), format!("{stages}{filter}}}"));
    }
}
