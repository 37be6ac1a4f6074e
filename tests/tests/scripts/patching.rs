//! `--into` a Quake 3 script or archive.

use crate::*;

const BEFORE: &[u8] =
    b"// caf\xe9 {\r\nfirst\r\n{\r\n\t{ map $whiteimage }  \r\n}\r\n\r\nTextures/T/Wall // the wall\r\n";
const OLD: &[u8] = b"{\r\n\tsurfaceparm metalsteps\r\n\tsort banner\r\n\tcull none\r\n\t{ map old.tga }\r\n}";
const AFTER: &[u8] = b" /* end */\r\nlast { { map $whiteimage } }";

fn wall(folder: &Folder, name: &str, surface: &str) {
    let rest = format!(r#"output: (color: "a"), name: "{name}", surface: (lighting: Unlit, {surface})"#);
    folder.material("game/m.mat.ron", r#""a": Texmap(image: "textures/t/a.tga"),"#, &rest);
}

#[test]
fn one_shader_is_replaced_and_every_other_byte_kept() {
    let folder = studio();
    folder.write("s.shader", [BEFORE, OLD, AFTER].concat());
    let export = || folder.run("export game/m.mat.ron --target quake3 --into s.shader -o out");
    let body = || {
        let bytes = folder.bytes("out/scripts/s.shader");
        String::from_utf8(bytes.strip_prefix(BEFORE).unwrap().strip_suffix(AFTER).unwrap().to_vec()).unwrap()
    };
    wall(&folder, "textures/t/wall", "double_sided: false");
    assert!(!export().ok().stderr.contains("recompile"));
    assert_has(&body(), &["{ surfaceparm metalsteps sort banner { map textures/fourpass/a_"]);
    assert_eq!(body().matches('\n').count(), body().matches("\r\n").count());

    wall(&folder, "textures/t/wall", r#"quake3: (surface_parms: ["slick"])"#);
    assert_has(&export().ok().stderr, &["recompile", "surfaceparm metalsteps", "surfaceparm slick"]);
    let second = body();
    wall(&folder, "last", "");
    export().ok();
    let patched = String::from_utf8_lossy(&folder.bytes("out/scripts/s.shader")).into_owned();
    assert!(patched.contains(&second) && patched.matches("$whiteimage").count() == 1, "{patched}");
}

#[test]
fn a_name_must_match_a_shader() {
    let folder = studio();
    folder.write("s.shader", "other { }\ntextures/t/wall { }\n");
    wall(&folder, "textures/t/wal", "");
    let run = folder.run("export game/m.mat.ron --target quake3 --into s.shader -o out");
    run.fails_with(&["no shader called", "textures/t/wall"]);
    assert!(!folder.path("out").exists());
}

/// `tied` is in two scripts, so that moving only one of them to another archive would change which wins.
pub fn export_over_archive() -> Folder {
    let folder = studio();
    let plain =
        |name: &str, color: &str| format!("{name}\n{{\n{{\nmap $whiteimage\nrgbGen const ( {color} )\n}}\n}}\n");
    let (loser, other) = (plain("tied", "1 0 0"), plain("other", "0 0 1"));
    let winner = plain("textures/t/wall", "0 0 0") + &plain("tied", "0 1 0");
    let scripts = [("scripts/a.shader", loser), ("scripts/b.shader", winner), ("scripts/c.shader", other)];
    folder.write("base/pak0.pk3", pk3(&scripts.each_ref().map(|(name, text)| (*name, text.as_bytes()))));
    wall(&folder, "textures/t/wall", "");
    folder.run("export game/m.mat.ron --target quake3 --into base/pak0.pk3 -o base").ok();
    folder
}

#[test]
fn an_archive_gets_a_small_one_that_overrides_it() {
    let folder = export_over_archive();
    let names: Vec<_> = unpacked(&folder, "base/pak0_fourpass.pk3").into_iter().map(|(name, _)| name).collect();
    assert_eq!((&names[..2], names.len()), (&["scripts/a.shader", "scripts/b.shader"].map(String::from)[..], 3));

    let run = folder.run("export game/m.mat.ron --target quake3 --into base/pak0.pk3 -o elsewhere/a_first.pk3").ok();
    assert_has(&run.stderr, &["warning", "the engine will draw"]);
    let run = folder.run("export game/m.mat.ron --target quake3 --game base -o fresh").ok();
    assert_has(&run.stderr, &["the engine will draw", "--into"]);
}

#[test]
fn two_spellings_of_one_name_do_not_both_replace_it() {
    let folder = studio();
    folder.write("s.shader", "textures/t/wall { }\n");
    for (file, name) in [("a", "textures/t/wall"), ("b", "/textures/t/wall")] {
        folder.material(&format!("{file}.mat.ron"), "", &format!(r#"output: (color: 0.5), name: "{name}""#));
    }
    let run = folder.run("export a.mat.ron b.mat.ron --target quake3 --into s.shader -o out");
    run.fails_with(&["b.mat.ron", "the name of another material"]);
    assert_eq!(folder.text("out/scripts/s.shader").matches("$lightmap").count(), 1);
}
