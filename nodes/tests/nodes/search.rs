//! Finding nodes by what people type.

use fourpass_graph::search::{Entry, alias_name, preset, rank};
use fourpass_graph::{Disk, Document, Fields, NodeDef, Value, compile};
use fourpass_nodes::library;

/// The best match, with the fields that it would be added with.
fn best(query: &str) -> Option<(&'static str, Fields)> {
    let ranked = |&node: &&'static NodeDef| {
        let entry = Entry { title: node.name, aliases: node.aliases, detail: node.category, help: node.help };
        Some((rank(query, &entry)?, node))
    };
    let (rank, node) = library().nodes().iter().filter_map(ranked).min_by_key(|(rank, _)| *rank)?;
    Some((node.name, rank.alias.map(|alias| preset(node.aliases[alias])).unwrap_or_default()))
}

#[track_caller]
fn assert_finds(cases: &str) {
    let cases = cases.split(';').map(|case| case.trim().split_once(" = ").unwrap());
    let found = cases.map(|(query, wanted)| (query, wanted, best(query).map(|(name, _)| name)));
    assert_eq!(found.filter(|&(_, wanted, got)| got != Some(wanted)).collect::<Vec<_>>(), []);
}

#[test]
fn other_tools_names_find_their_nodes_first() {
    assert_finds(
        "lerp = Mix; panner = UvScroll; voronoi = Cells; perlin = Noise; mix rgb = Blend; MixRGB = Blend;
         mapping = UvTransform; image texture = Texmap; separate xyz = Split; one minus = Subtract; OneMinus = Subtract;
         rotator = UvRotate; pulse = Wave; Texture Coordinate = Uv; TextureSample = Texmap; map range = Remap;
         bump = NormalFromHeight; layer weight = Fresnel; ComponentMask = Split; saturate = Clamp; ao = AmbientOcclusion;
         tile sampler = Scatter; dither = Palette; gradient map = ColorRamp; * = Multiply; uv_scroll = UvScroll",
    );
}

#[test]
fn a_name_may_be_unfinished_or_out_of_order() {
    assert_finds(
        "voro = Cells; tex coord = Uv; texture image = Texmap; sep x = Split; height normal = NormalFromHeight;
         ambient = AmbientOcclusion; normal map from = NormalFromHeight",
    );
}

#[test]
fn slips_are_forgiven() {
    assert_finds(
        "vornoi = Cells; fresnl = Fresnel; nosie = Noise; mulitply = Multiply; paner = UvScroll; lrep = Mix;
         seperate xyz = Split; seperate = Split; gausian = Blur; bulr = Blur; colour rmap = ColorRamp",
    );
    assert_eq!(best("qwzx"), None);
    assert_eq!(best("éßж"), None);
}

#[test]
fn a_nodes_own_name_beats_every_alias() {
    for node in library().nodes() {
        assert_eq!(best(node.name), Some((node.name, Fields::new())));
    }
}

#[test]
fn a_name_presets_fields() {
    assert_eq!(best("cosine"), Some(("Function", Fields::new().with("function", Value::Word("Cos".into())))));
    assert_eq!(best("smoothstep"), Some(("Remap", Fields::new().with("smooth", true))));
    assert_eq!(best("pulse"), Some(("Wave", Fields::new().with("base", 0.5).with("amplitude", 0.5))));
}

#[test]
fn every_alias_leads_to_its_own_node_and_its_preset_is_sound() {
    for node in library().nodes() {
        assert!(!node.aliases.is_empty(), "{} has no other name", node.name);
        for alias in node.aliases {
            assert_eq!(best(alias_name(alias)).map(|(name, _)| name), Some(node.name), "{alias}");
            let fields = preset(alias);
            assert_eq!(fields.iter().count(), alias.matches(": ").count(), "{alias}");
            if !fields.is_empty() {
                let mut document = Document::new(library());
                document.add("n", node.name, fields);
                assert_eq!(compile(&document, &Disk).diagnostics, [], "{alias}");
            }
        }
    }
}
