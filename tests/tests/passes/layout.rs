//! What an artist is told when a target cannot lay a stack out.

use fourpass_graph::ir::Output;
use fourpass_graph::{Diagnostic, OUTPUT};
use fourpass_passes::{FitOptions, Target, Unsupported, fit};

use crate::{Studio, said};

static REFUSES_ALL: Target = Target { extras: &[Output::Specular], lay_out: |_| Err("no".into()), ..Target::BASIC };

const WET_WALL: &str = r#"
    "drift": UvScroll(velocity: (0, 0.1)), "wall": Texmap(image: "rgb0.png"), "bumps": Texmap(image: "rgb1.png"),
    "slope": NormalMap(color: "bumps"), "wet": Texmap(image: "grey.png", uv: "drift"),
    "shine": Multiply(a: "wet.r", b: 0.7),"#;

fn reason(target: &'static Target, nodes: &str, rest: &str) -> Diagnostic {
    let studio = Studio::new();
    let material = studio.loader.load(&studio.document(nodes, rest)).material().unwrap();
    fit(&material, "m", target, &FitOptions::default()).unwrap_err().reasons.remove(0)
}

#[test]
fn a_refusal_names_the_node_of_the_output_that_it_is_about() {
    static REFUSES_SPECULAR: Target =
        Target { lay_out: |_| Err(Unsupported::from("no").about(Output::Specular)), ..REFUSES_ALL };
    let wired = r#"output: (color: "wall", specular: "shine"),"#;
    assert_eq!(reason(&REFUSES_ALL, WET_WALL, wired).node.as_deref(), Some("wall"));
    assert_eq!(reason(&REFUSES_SPECULAR, WET_WALL, wired).node.as_deref(), Some("shine"));

    // "shine" has this number too, but has nothing to do with it.
    let typed = reason(&REFUSES_SPECULAR, WET_WALL, r#"output: (color: "shine", specular: 0.7),"#);
    assert_eq!((typed.node.as_deref(), typed.field.as_deref()), (Some(OUTPUT), Some("specular")));
}

#[test]
fn celestial_blames_the_highlight_that_moves_apart_from_the_bumps() {
    let rest = r#"output: (color: "wall", normal: "slope", specular: "shine"), surface: (lighting: Pixel),"#;
    let said = said(&Studio::new().export("celestial", WET_WALL, rest));
    assert!(said.contains(r#"node "shine": does not fit celestial: `specular` must have the same"#), "{said}");
    assert!(said.contains(r#"it fits in 1 pass with a plain value in place of "wet""#), "{said}");
}

#[test]
fn advice_promises_only_what_can_be_laid_out() {
    static TAKES_ALL: Target = Target::BASIC;
    // Two motions in a target of one pass, so the search fails before there is any stack to lay out.
    let nodes = format!(r#"{WET_WALL} "out": Multiply(a: "wall", b: "wet"),"#);
    let help = |target| reason(target, &nodes, r#"output: (color: "out"),"#).help.clone().unwrap();
    assert!(help(&TAKES_ALL).starts_with("it fits in 1 pass"), "{}", help(&TAKES_ALL));
    assert!(!help(&REFUSES_ALL).contains("it fits in"), "{}", help(&REFUSES_ALL));
}
