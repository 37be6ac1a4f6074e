//! Celestial Impact. Expected values are worked out here from the published description.

use std::f64::consts::TAU;

use crate::*;

/// Imports a script as `graphs/s.mat.ron`.
fn import(folder: &Folder, script: &str) -> String {
    folder.write("game/s.material", script);
    folder.run("import game -o graphs --force").ok();
    folder.text("graphs/s.mat.ron")
}

/// The script that its graph alone gives.
#[track_caller]
fn round_trip(folder: &Folder, script: &str) -> String {
    import(folder, script);
    remove_origin(folder, "graphs/s.mat.ron");
    folder.run("export graphs/s.mat.ron --target celestial -o out").ok();
    assert_alike(folder, "game/s.material", "out/s.material");
    folder.text("out/s.material")
}

#[test]
fn coordinates_move_as_described() {
    let folder = Folder::default();
    folder.write("uv.tga", tga(64, |x, y| [x * 4 + 2, y * 4 + 2, 0, 255].map(|part| part as u8)));
    let (time, (u, v)) = (0.2, (20.5 / 64.0, 28.5 / 64.0));
    let sine = 0.1 * (TAU * (time * 2.0 + 0.125)).sin();
    let cases = [
        ("SCALE 2 0.5", (u * 2.0, v * 0.5)),
        ("MOVE 0.25 -0.125", (u + 0.25, v - 0.125)),
        ("SCROLL 1 0.5", (u + 0.2, v + 0.1)),
        ("SCROLL_S SIN 0.2 0.1 2 0.125", (u + 0.2 + sine, v)),
        ("SCROLL_T ID 0 0.5 2 0", (u, v + 0.2)),
        ("STRETCH SIN 1 0.1 2 0.125", (0.5 + (u - 0.5) / (1.0 + sine), 0.5 + (v - 0.5) / (1.0 + sine))),
        ("STATIC_ROTATE 90", (v, 1.0 - u)),
        ("ROTATE 450", (v, 1.0 - u)),
        ("TURBULENCE 0.1 0.1 2 0 0.125", (u + 0.1 + sine, v + 0.1 + sine)),
        ("MOVE 0.1 0\ntexcoordDeform SCALE 2 1", ((u + 0.1) * 2.0, v)),
    ];
    for (deform, (u, v)) in cases {
        folder.write("s.material", format!("onlyColorMap\n{{\ncolorMaps uv.tga\ntexcoordDeform {deform}\n}}"));
        assert_near(quad(&folder, "s.material", 64, time)[(20, 28)].0, [u * 256.0, v * 256.0, 0.0], deform);
    }
}

#[test]
fn stages_blend_and_glow_as_described() {
    let folder = Folder::default();
    folder.write("p.tga", tga(4, |_, _| [200, 100, 50, 255]));
    folder.write("q.tga", tga(4, |_, _| [51, 102, 153, 51]));
    ["px", "nx", "py", "ny", "pz", "nz"]
        .iter()
        .for_each(|face| _ = folder.write(&format!("sky_{face}.tga"), tga(4, |_, _| [0, 100, 200, 255])));
    let (p, q, b) = ([200.0, 100.0, 50.0], [51.0, 102.0, 153.0], BACKGROUND.map(f64::from));
    let cases: [(&str, &dyn Fn(usize) -> f64); 10] = [
        ("{colorMaps q\nblend ADD}", &|i| b[i] + q[i]),
        ("{colorMaps q\nblend SCALE}", &|i| b[i] + q[i] * 0.2),
        ("{colorMaps p} {colorMaps q\nblend FILTER}", &|i| p[i] * q[i] / 255.0),
        ("{colorMaps p\nblend ALPHA alphaDeform ONE_MINUS_LINEAR}", &|i| p[i] * 0.4 + b[i] * 0.6),
        ("{colorMaps p\nblend NONE}", &|_| 0.0),
        ("{colorMaps p} {colorMaps q\nmaskColor}", &|i| p[i]),
        ("{colorMaps q q q p q}", &|i| p[i]),
        // Frequency comes before phase: 0.6 * 0.5 + 0.2.
        ("{colorMaps p\ncolorGen CONST 1 0.5 0 colorDeform PULSE SAWTOOTH 0 1 0.5 0.2}", &|i| {
            p[i] * [0.5, 0.25, 0.0][i]
        }),
        ("{colorMaps p\nessrMaps q\nambient 0.5 skyAmbient 0 diffuse 0.5 emissive 2 emissiveDeform LINEAR}", &|i| {
            p[i] * (0.5 + 2.0 * 0.6 * 0.2)
        }),
        ("{colorMaps p\nessrMaps q\nrefMaps sky.tga\nreflection 2}", &|i| p[i] + [0.0, 100.0, 200.0][i] * 0.4),
    ];
    for ((stages, wanted), file) in cases.into_iter().zip(["s.txt", "s"].into_iter().cycle()) {
        folder.write(file, stages);
        assert_near(quad(&folder, file, 4, 0.6)[(2, 2)].0, [0, 1, 2].map(wanted), stages);
    }
}

#[test]
fn every_statement_comes_back_from_the_graph_alone() {
    let folder = studio();
    let globals = "cullNone\nonlyColorMap\nnoShadows\nnoCastShadows\nonlyAmbient\nisSky\nisGeo\nisMirror\ndepthHack\ndepthSort TRANSPARENT_MUZZLE3";
    let deforms = "positionDeform WAVE SIN 1 2 3 50 0.25\npositionDeform BULGE TRIANGLE 0 1 2 3 4 0\npositionDeform MOVE SQUARE 0 0 1 0 2 1 0 0\nsparkle 3";
    let script = round_trip(
        &folder,
        &format!("{globals}\n{deforms}\n{{\ncolorMaps textures/t/a.tga\nmaskAlpha\nmaskDepth\nrenderTexture\n}}"),
    );
    assert_has(
        &script,
        &[&words(globals), &words(deforms), "colorMaps textures/t/a.tga maskAlpha maskDepth renderTexture }"],
    );

    let stages = [
        "colorMaps textures/t/a.tga textures/t/c.tga\nblend ADD",
        "colorMaps textures/t/b.tga\nblend ALPHA\nwrapClamp\nglobalTime\ntexcoordDeform ROTATE 30\nalphaDeform LINEAR",
        "colorMaps textures/t/b.tga\nblend SCALE\ntexcoordGen ENVIRONMENT\ncolorGen BASE\nalphaGen CONST 0.5",
        "colorMaps textures/t/a.tga\nblend MODULATE\ntexcoordGen NORMAL",
        "colorMaps textures/t/a.tga\ntexcoordGen PROJECTION 0 0.01 0 0 0 0.02",
        "colorMaps textures/t/a.tga\ntexcoordDeform SCALE 2 3\ntexcoordDeform SCROLL 0.5 0\ntexcoordDeform SCROLL_T TRIANGLE 0 0.25 2 0",
        "colorMaps textures/t/a.tga\ntexcoordDeform STRETCH SIN 1 0.25 2 0",
        "colorMaps textures/t/a.tga\nglobalTime\ntexcoordDeform TURBULENCE 0 0.1 2 500 0.25",
        "colorMaps textures/t/a.tga\ncolorGen CONST 1 0.5 0.25\ncolorDeform PULSE SQUARE 0.75 0.25 3 0",
        "colorMaps textures/t/b.tga\nblend ALPHA\ncolorDeform WAVE SIN 0.5 0.5 1 200 0\nalphaDeform BULGE SIN 0.5 0.25 2 0.25 0.5 0",
    ];
    for stage in stages {
        assert_has(
            &round_trip(&folder, &format!("onlyColorMap\n{{\n{stage}\n}}")),
            &[&format!("{{ {} }}", words(stage))],
        );
    }
    let skew = "texcoordDeform STATIC_ROTATE 30\ntexcoordDeform SCALE 2 -1\ntexcoordDeform STATIC_ROTATE 70\ntexcoordDeform ROTATE 5";
    assert_has(&round_trip(&folder, &format!("{{\ncolorMaps textures/t/a.tga\n{skew}\n}}")), &["STATIC_ROTATE"]);
}

#[test]
fn lit_stages_map_to_and_from_the_lit_outputs() {
    let folder = studio();
    folder.write("game/bump.tga", tga(32, |x, y| [ripple(x, 1.0), ripple(y, 1.0), 255, 255]));
    let script = "{\ncolorMaps textures/t/a.tga\nbumpMaps bump.tga\nrefMaps env/hall\nemissive 0.25\nspecular 0.5\nshininess 51\nreflection 0.25\nskyAmbient 0.5\n}";
    let outputs = ["emissive: \"", "normal: \"a_bump.rgb\"", "specular: 0.5", "shininess: 51", "reflection: 0.25"];
    assert_has(&import(&folder, script), &outputs);
    assert_has(&round_trip(&folder, script), &[&words(script)]);

    let nodes = r#""a": Texmap(image: "textures/t/a.tga"), "b": Texmap(image: "textures/t/b.tga"),"#;
    let script = exported(
        &folder,
        "celestial",
        nodes,
        r#"output: (color: "a", specular: "a.g", shininess: 64, reflection: "b.a", emissive: "b")"#,
    );
    assert_has(
        &script,
        &["shininess 64 reflection 1", "blend ADD emissive 1 ambient 0 skyAmbient 0 diffuse 0 specular 0"],
    );
    let essr = words(&script).split(' ').skip_while(|word| *word != "essrMaps").nth(1).unwrap().to_owned();
    assert_eq!(folder.picture(&format!("out/{essr}"))[(3, 5)].0, [255, ripple(5, 1.0), 255, ripple(11, 1.0)]);

    for (face, level) in ["px", "nx", "py", "ny", "pz", "nz"].into_iter().zip(1..) {
        folder.write(&format!("game/env/hall_{face}.tga"), tga(8, |x, _| [level * 10, 50, x as u8 * 8, 255]));
    }
    let script = round_trip(
        &folder,
        "{\ncolorMaps textures/t/b.tga\nessrMaps textures/t/b.tga\nrefMaps env/hall\nreflection 1\nspecular 0\nrefraction 0.125\n}",
    );
    assert_has(&script, &["refMaps env/hall blend ADD", "refraction 0.125"]);
}

#[test]
fn an_unedited_script_goes_back_as_it_came_and_into_keeps_what_the_graph_does_not_state() {
    let folder = studio();
    let script = "// mine\r\nNOSHADOWS depthSort opaque_decal\r\n{ colorMaps \"textures/t/a.tga\" }\r\n";
    import(&folder, script);
    folder.run("export graphs/s.mat.ron --target celestial -o out").ok();
    assert_eq!(folder.text("out/s.material"), script);

    let export = |name: &str| {
        folder.material(
            "m.mat.ron",
            "",
            &format!(r#"output: (color: 0.5), name: "{name}", surface: (double_sided: true)"#),
        );
        folder.run("export m.mat.ron --target celestial --into game/s.material -o patched")
    };
    export("other").fails_with(&["no material called", "\"s\""]);
    export("../s").fails_with(&["not a plain path"]);
    export("s").ok();
    assert_has(&folder.text("patched/s.material"), &["cullNone noShadows depthSort OPAQUE_DECAL {"]);
}

#[test]
fn faults_name_their_line_and_cost_one_file() {
    let folder = studio();
    folder.write("game/good.material", "{ colorMaps textures/t/a.tga }");
    let faults = [
        ("cullNone\n{\ncolorMaps a\n", "s.material:2: error: this `{` is never closed"),
        ("{\n}\n}", "s.material:3: error: stray `}`"),
        ("{\nblend SCREEN\n}", "s.material:2: error: `blend` needs one of ADD"),
        ("{\n\ncolorDeform PULSE SIN 1 2\n}", "s.material:3: error: `colorDeform` needs a base"),
        ("depthSort SOON\n{\n}", "s.material:1: error: `depthSort` needs a name"),
    ];
    for (script, message) in faults {
        folder.write("game/s.material", script);
        let run = folder.run("import game -o graphs --json").fails_with(&[message]);
        assert_eq!(run.json()["materials"][0]["ok"], true);
    }
    folder.material("m.mat.ron", "", "output: (color: 0.5), surface: (alpha_cutoff: 0.5)");
    folder.run("export m.mat.ron --target celestial -o out").fails_with(&["no alpha test"]);
}

#[test]
fn a_depth_bias_makes_a_decal() {
    let cases =
        [("", "OPAQUE_DECAL"), ("blend: Alpha", "TRANSPARENT_DECAL"), ("celestial: (depth_sort: Last)", "LAST")];
    for (surface, sort) in cases {
        let rest = format!("output: (color: 0.5), surface: (z_bias: 1, {surface})");
        assert_has(&exported(&studio(), "celestial", "", &rest), &[&format!("depthSort {sort} {{")]);
    }
}

#[test]
fn two_scripts_keep_their_own_images_of_one_name() {
    let folder = Folder::default();
    let greys = [("dark", 30), ("light", 220)];
    for (name, level) in greys {
        folder.write(&format!("game/{name}/skin.tga"), tga(4, |_, _| [level, level, level, 255]));
        folder.write(&format!("game/{name}/s.material"), "onlyColorMap { colorMaps skin.tga }");
    }
    folder.run("import game -o graphs").ok();
    for (name, level) in greys {
        assert_near(quad(&folder, &format!("graphs/{name}/s.mat.ron"), 4, 0.0)[(1, 1)].0, [level.into(); 3], name);
    }
}
