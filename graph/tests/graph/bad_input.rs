//! Each mistake, with the full text that a user sees.

use fourpass_graph::{Disk, compile};

use crate::{material, messages, parse};

#[track_caller]
fn nodes_give(nodes: &[&str], expected: &str) {
    assert_eq!(messages(&material(nodes, r#"color: "a""#)), expected);
}

#[test]
fn a_cycle_is_shown_in_the_direction_of_its_wires() {
    nodes_give(
        &[r#""a": Add(a: "c")"#, r#""b": Add(a: "a")"#, r#""c": Add(b: "b.r")"#],
        "m.mat.ron:4: error: node \"a\": these nodes form a cycle: \"a\" -> \"b\" -> \"c\" -> \"a\"\n  \
         help: remove one of these links",
    );
    nodes_give(
        &[r#""a": Add(a: "a")"#],
        "m.mat.ron:4: error: node \"a\": these nodes form a cycle: \"a\" -> \"a\"\n  help: remove one of these links",
    );
}

#[test]
fn a_dangling_link_suggests_the_nearest_id() {
    nodes_give(
        &[r#""water": Time()"#, r#""a": Add(b: "watre.r")"#],
        "m.mat.ron:5: error: node \"a\": `b` links to \"watre.r\", but there is no such node\n  \
         help: did you mean `water`?",
    );
    assert_eq!(
        messages(&material(&[], r#"color: "gone""#)),
        "m.mat.ron:5: error: output: `color` links to \"gone\", but there is no such node"
    );
}

#[test]
fn a_link_to_a_missing_port_or_component() {
    nodes_give(
        &[r#""uv": Uv()"#, r#""a": Add(a: "uv.lihgtmap")"#],
        "m.mat.ron:5: error: node \"a\": \"uv\" has no output `lihgtmap`\n  help: did you mean `lightmap`?",
    );
    nodes_give(
        &[r#""uv": Uv()"#, r#""a": Add(a: "uv.z")"#],
        "m.mat.ron:5: error: node \"a\": \"uv.z\" picks a component that \"uv\" lacks\n  \
         help: it has two components: x and y",
    );
    nodes_give(
        &[r#""note": Note()"#, r#""a": Add(a: "note")"#],
        "m.mat.ron:5: error: node \"a\": \"note\" gives no value",
    );
}

#[test]
fn a_wrong_width_suggests_a_swizzle() {
    nodes_give(
        &[r#""tint": Color()"#, r#""a": Blend(opacity: "tint")"#],
        "m.mat.ron:5: error: node \"a\": `opacity` takes a number, but \"tint\" has 4 components\n  \
         help: pick with a swizzle, such as \"tint.r\"",
    );
    nodes_give(
        &[r#""a": Add(a: (1, 2), b: (1, 2, 3))"#],
        "m.mat.ron:4: error: node \"a\": `a` has 2 components but `b` has 3\n  \
         help: pick two components of `b` with a swizzle such as `.xy`",
    );
}

#[test]
fn a_value_of_the_wrong_kind() {
    for (node, message) in [
        ("Blend(opacity: (1, 2))", "`opacity` takes a number or a link, not (1, 2)"),
        ("Blend(base: (1, 2, 3, 4, 5))", "`base` takes a colour or a link, not (1, 2, 3, 4, 5)"),
        (
            "Blend(base: water)",
            "`base` takes a colour or a link, not water\n  help: a link is written in quotes: \"water\"",
        ),
        ("Blend(clamp: 1)", "`clamp` takes true or false, not 1"),
        ("Blend(mode: Ad)", "`mode` takes one of its words, without quotes, not Ad\n  help: did you mean `Add`?"),
        (
            "Blend(mode: \"Add\")",
            "`mode` takes one of its words, without quotes, not \"Add\"\n  help: did you mean `Add`?",
        ),
        ("Blend(opacity: 1e99)", "`opacity` takes finite numbers, not 1e99"),
        ("Blend(opacity: inf)", "`opacity` takes finite numbers, not inf"),
        ("Blend(opacity: NaN)", "`opacity` takes finite numbers, not NaN"),
        ("Blend(opacity: 1, opacity: 0)", "`opacity` is given twice"),
        ("Noise(octaves: 1.5)", "`octaves` takes a whole number from 1 to 8, not 1.5"),
        ("Texmap(image: 3)", "`image` takes text in quotes, not 3"),
        ("Texmap()", "there is nothing to read: give `image` or `game_path`"),
        ("Curve(keys: 3)", "`keys` takes a list in [ ], not 3"),
        ("Curve(keys: [(tiem: 1)])", "there is no field `keys.tiem`\n  help: did you mean `time`?"),
    ] {
        nodes_give(&[&format!("\"a\": {node}")], &format!("m.mat.ron:4: error: node \"a\": {message}"));
    }
}

#[test]
fn a_duplicate_id_names_both_lines() {
    nodes_give(
        &[r#""a": Time()"#, r#""a": Color()"#],
        "m.mat.ron:5: error: node \"a\": duplicate id: another node is called \"a\", on line 4\n  \
         help: rename one of them",
    );
}

#[test]
fn a_misspelt_name_suggests_the_nearest() {
    nodes_give(
        &[r#""a": TexMap(image: "a.png")"#],
        "m.mat.ron:4: error: node \"a\": there is no kind of node called `TexMap`\n  help: did you mean `Texmap`?",
    );
    nodes_give(
        &["\"a\": Blend(\n mode: Add,\n opactiy: 0.5,\n)"],
        "m.mat.ron:6: error: node \"a\": there is no field `opactiy`\n  help: did you mean `opacity`?",
    );
    assert_eq!(
        messages("Material(version: 1,\n output: (colour: 1),\n surface: (\n double_side: true),\n layuot: {})"),
        "m.mat.ron:2: error: output: there is no field `colour`\n  help: did you mean `color`?\n\
         m.mat.ron:4: error: there is no field `surface.double_side`\n  help: did you mean `double_sided`?\n\
         m.mat.ron:5: error: there is no field `layuot`\n  help: did you mean `layout`?"
    );
}

#[test]
fn a_file_of_the_wrong_shape() {
    for (text, message) in [
        (
            "Material(\n version: 2, novelty: 1)",
            "2: error: version 2 is newer than this Fourpass, which reads 1\n  help: update Fourpass to open this file",
        ),
        (
            "Material(output: ())",
            "1: error: the material has no `version`\n  help: add `version: 1,` after `Material(`",
        ),
        ("Material(version: 0, output: ())", "1: error: `version` takes a whole number from 1 to 1, not 0"),
        ("Material(version: 1)", "1: error: the material has no `output`\n  help: add `output: (color: \"id\"),`"),
        ("Material(version: 1,\n version: 1)", "2: error: `version` is given twice"),
        ("\nShader(version: 1)", "2: error: a material file starts with `Material(`"),
        ("", "1: error: the file is empty"),
        ("Material(version: 1,\n nodes: [])", "2: error: `nodes` is written as { \"id\": Node(...), ... }"),
        ("Material(version: 1,\n output: \"a\")", "2: error: `output` is written as (color: \"id\")"),
        (
            "Material(version: 1, nodes: {\n \"a.b\": Time()})",
            "2: error: \"a.b\" cannot be an id: an id must not be empty, or contain a dot",
        ),
        (
            "Material(version: 1, nodes: {\n \"a\": Add(1, 2)})",
            "2: error: node \"a\": a node is written as Name(field: value, ...)",
        ),
    ] {
        assert_eq!(messages(text), format!("m.mat.ron:{message}"));
    }
}

#[test]
fn broken_syntax_is_reported_on_its_line() {
    let whole = material(&[r#""a": Time()"#, r#""b": Add(a: 1, b: 2)"#, r#""c": Time()"#], r#"color: "a""#);
    for (from, to, expected) in [
        ("a: 1, b", "a: 1 b", "5: error: this is not valid RON: Expected comma"),
        ("b: 2),", "b: 2)", "6: error: this is not valid RON: Expected comma"),
        (
            "b: 2",
            "b: 2,5",
            "5: error: expected a field's name, not 5: decimals take a point, and vectors take brackets",
        ),
        ("b: 2", "b 2", "5: error: this is not valid RON: Expected colon"),
        ("\"b\":", "\u{201c}b\u{201d}:", "5: error: this is not valid RON: Unexpected char '\u{201c}'"),
    ] {
        assert_eq!(messages(&whole.replace(from, to)), format!("m.mat.ron:{expected}"));
    }
}

#[test]
fn a_half_written_file_is_always_an_error() {
    let whole = material(&["// é\n\"a\": Texmap(image: \"é\\\\a.png\", multiply: (1.5, 1, 1))"], r#"color: "a""#);
    assert_eq!(messages(&whole), "");
    for (end, _) in whole.trim_end().char_indices() {
        assert!(messages(&whole[..end]).starts_with("m.mat.ron:"), "{}", &whole[..end]);
    }
}

#[test]
fn deep_brackets_are_refused() {
    let deep = format!("\"a\": Add(a: {}{})", "[".repeat(20_000), "]".repeat(20_000));
    assert_eq!(messages(&material(&[&deep], "")), "m.mat.ron:4: error: the brackets nest too deeply");
}

#[test]
fn every_fault_is_reported_once_and_only_where_it_is() {
    let text = material(
        &[r#""bad": Nope()"#, r#""user": Add(a: "bad")"#, r#""a": Color()"#, r#""odd": Add(c: 1)"#],
        r#"color: "a""#,
    );
    let compiled = compile(&parse(&text), &Disk);
    let marked: Vec<_> = compiled.diagnostics.iter().map(|error| error.node.as_deref().unwrap()).collect();
    assert_eq!(marked, ["bad", "odd"]);
    assert!(compiled.has_errors() && compiled.has_picture());
}
