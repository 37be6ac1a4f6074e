//! Quake 3's syntax, and what a slip in it costs.

use fourpass_quake3::definitions;

use crate::*;

const CLEAN: &str = "textures/t/x\n{\n\tcull none\n\t{\n\t\tmap textures/t/a.tga\n\t\tblendFunc add\n\t\trgbGen wave sin 0.5 0.25 0 1\n\t\ttcMod scroll 0.5 1\n\t}\n}\n";

#[test]
fn a_script_means_the_same_however_it_is_typed() {
    let meaning = |text: &str| {
        let [definition] = &definitions(text)[..] else { panic!("not one shader: {text}") };
        assert!(definition.diagnostics.is_empty(), "{text}: {:?}", definition.diagnostics);
        (definition.name.to_lowercase(), definition.shader.as_ref().unwrap().body().to_lowercase())
    };
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.to_uppercase(),
        format!("\u{feff}// caf\u{e9} {{\n/* }} */{CLEAN}// no line end"),
        CLEAN.replace("textures/t/x", "\"textures/t/x\"").replace("a.tga", "a.tga//glued"),
        CLEAN.replace("0.5 0.25", ".5 +25e-2").replace("0.5 1\n", "0.5 1 surplus\n"),
        CLEAN.replace("add\n\t\t", "GL_ONE gl_one ").replace("{\n\t\tmap", "{ map"),
        CLEAN.replace("\tcull none\n", "").replace("\t}\n", "\t}\n\tcull disable\n"),
    ];
    variants.iter().for_each(|variant| assert_eq!(meaning(variant), meaning(CLEAN), "{variant}"));
}

#[test]
fn a_fault_costs_one_shader_and_names_its_line() {
    let faults = [
        ("{\n\t\tmap", "\n\t\tmap", 20, "stray `}`"),
        ("\t}\n}", "\t}\n}\n}", 21, "stray `}`"),
        ("none\n", "none\n}\n", 21, "has ended at line 14"),
        ("\t}\n}", "\t}", 12, "never closed"),
        ("\t}\n}", "", 14, "never closed"),
        ("\t{\n", "\t{\n\t{\n", 14, "never closed"),
        ("x\n{", "x{", 11, "needs a blank"),
        ("x\n{", "x", 11, "no `{` follows"),
        ("{\n\t\tmap", "{map", 14, "needs a blank"),
        ("0 1\n", "0 1 2\n", 17, "one argument too many"),
        ("wave sin 0.5 0.25 0 1", "const (1 1 1)", 17, "blanks inside the parentheses"),
        ("add", "GL_add", 16, "stops with an error"),
        ("map textures/t/a.tga", "map", 15, "needs an image"),
        ("tcMod scroll 0.5 1\n", &"tcMod rotate 1\n".repeat(5), 22, "at most 4"),
        ("scroll 0.5 1", "stretch noise 1 1 0 1", 18, "only `rgbGen`"),
        ("none\n", &format!("none\n{}", "{ map $whiteimage }\n".repeat(8)), 22, "at most 8 stages"),
    ];
    for (good, bad, line, cause) in faults {
        let text = CLEAN.replace("t/x", "t/before") + &CLEAN.replacen(good, bad, 1) + &CLEAN.replace("t/x", "t/after");
        let found = definitions(&text);
        let verdicts: Vec<_> = found.iter().map(|it| (it.name.as_str(), it.shader.is_some())).collect();
        assert_eq!(
            verdicts,
            [("textures/t/before", true), ("textures/t/x", false), ("textures/t/after", true)],
            "{text}"
        );
        let said = found[1].diagnostics.last().unwrap();
        assert_has(&said.to_string(), &[&format!("line {line}: error"), cause, "the engine"]);
    }
}

#[test]
fn what_the_engine_lets_pass_is_a_warning_and_is_read_as_it_reads_it() {
    let slips = [
        ("cull none", "cull front", "{ { map"),
        ("add", "GL_DST_COLOR GL_DST_COLOR", "blendFunc GL_DST_COLOR GL_ONE"),
        ("0.5 1\n", "1,5 abc\n", "tcMod scroll 1 0"),
        ("wave sin", "wave sine", "wave sin 0.5"),
        ("tcMod scroll", "tcMod scale 2\ntcMod scroll", "0 1 }"),
        ("a.tga", "caf\u{e9}", "map textures/t/caf blendFunc"),
        ("blendFunc add", "roughness 0.5", "roughness 0.5"),
    ];
    for (good, bad, reading) in slips {
        let [definition] = &definitions(&CLEAN.replacen(good, bad, 1))[..] else { panic!("{bad}") };
        assert_has(&definition.diagnostics[0].to_string(), &["warning"]);
        assert_has(&definition.shader.as_ref().unwrap().body(), &[reading]);
    }
}

#[test]
fn the_rest_of_a_faulty_file_imports() {
    let folder = studio();
    folder.write("game/scripts/s.shader", CLEAN.replace("\t}\n}", "\t}") + &CLEAN.replace("t/x", "t/y"));
    let run = folder.run("import game -o graphs --json").fails_with(&["s.shader:2: error", "never closed"]);
    assert_eq!([0, 1].map(|place| run.json()["materials"][place]["ok"] == true), [false, true]);
    assert!(folder.path("graphs/textures/t/y.mat.ron").exists());

    folder.write("game/scripts/s.shader", CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.run("import game -o graphs").fails_with(&["s.shader:1", "UTF-16"]);
    let marked = format!("\u{feff}{CLEAN}");
    folder.write("game/scripts/s.shader", marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert_has(&folder.run("import game -o graphs").ok().stderr, &["warning: the engine cannot read UTF-16"]);
    folder.write("cut.pk3", &pk3(&[("scripts/s.shader", CLEAN.as_bytes())])[..100]);
    folder.run("import cut.pk3 -o graphs").fails_with(&["cut.pk3", "cannot read the archive"]);
}

#[test]
fn no_jumble_of_words_panics_or_loses_a_sound_neighbour() {
    let words: Vec<_> =
        CLEAN.split(['\t', ' ']).chain(["\"", "(", ")", "animMap", "deformVertexes", "\u{e9}"]).collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let jumble: Vec<_> = (0..random.usize(..30)).map(|_| words[random.usize(..words.len())]).collect();
        let text = format!("{}\n{}", jumble.join(" "), CLEAN.replace("t/x", "t/sound"));
        let found = definitions(&text);
        assert!(found.last().is_some_and(|it| it.name == "textures/t/sound" && it.shader.is_some()), "{text}");
    }
}
