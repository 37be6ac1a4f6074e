//! What one part of a graph comes to does not depend on what else the search tried, before it or after.

use fourpass_passes::{Combine, FitOptions, Pass, Slot, Stack, Target, Unsupported, fit};

use crate::Studio;

/// It has two objections. A tint that it turns down can be baked instead, but a pulse cannot.
static FUSSY: Target = Target {
    name: "fussy",
    max_passes: 4,
    slots: &[Slot::new("pass", &[Combine::Replace, Combine::Add]).repeating()],
    check_pass: fussy_check,
    ..Target::BASIC
};

fn fussy_check(pass: &Pass) -> Result<(), Unsupported> {
    Unsupported::when(pass.color.is_some(), "it will not pulse")?;
    Unsupported::when(pass.tint != [1.0; 3], "it will not tint")
}

const LAYERS: &str = r#"
    "east": UvScroll(velocity: (0.1, 0)), "south": UvScroll(velocity: (0, 0.1)), "base": Texmap(image: "rgb0.png"),
    "shade": Texmap(image: "rgb1.png", uv: "east"), "glow": Texmap(image: "rgb2.png", uv: "south", multiply: 0.25),"#;

#[test]
fn a_refusal_quotes_the_objection_to_the_layer_that_failed() {
    let studio = Studio::new();
    let fitted = |nodes: &str| fit(&studio.material(&format!("{LAYERS} {nodes}")), "m", &FUSSY, &FitOptions::default());
    assert_eq!(fitted(r#""out": Add(a: "base", b: "glow"),"#).unwrap().passes, 2);

    let pulse = r#""beat": Wave(base: 0.5, amplitude: 0.5), "throb": Multiply(a: "shade", b: "beat"),"#;
    let alone = r#""out": Reroute(value: "throb"),"#;
    let first = r#""out": Blend(mode: Add, base: "throb", layer: "glow"),"#;
    let layers = |first: &str, last: &str| {
        format!(
            r#""two": Blend(mode: Add, base: "base", layer: "{first}"),
            "out": Blend(mode: Add, base: "two", layer: "{last}"),"#
        )
    };
    for nodes in [alone, first, &layers("throb", "glow"), &layers("glow", "throb")] {
        let refusal = fitted(&format!("{pulse} {nodes}")).unwrap_err();
        assert!(!refusal.reasons[0].message.contains("will not tint"), "{nodes}: {refusal:?}");
    }
    for nodes in [layers("throb", "glow"), layers("glow", "throb")] {
        let refusal = fitted(&format!("{pulse} {nodes}")).unwrap_err();
        assert_eq!(refusal.reasons[0].message, "does not fit fussy: it will not pulse", "{nodes}");
    }
}

#[test]
fn equal_layers_that_are_wired_differently_each_keep_their_own_nodes() {
    const BLENDS: &[Slot] = &[Slot::new("pass", &[Combine::Replace, Combine::Add, Combine::Modulate]).repeating()];
    static FOUR_PASSES: Target = Target { max_passes: 4, slots: BLENDS, ..Target::BASIC };
    // `a (b + c)` is added below a shadow, and `a b + a c` above it.
    let material = Studio::new().material(
        r#""east": UvScroll(velocity: (0.1, 0)), "south": UvScroll(velocity: (0, 0.1)),
        "base": Texmap(image: "rgb0.png", multiply: 0.25), "shadow": Texmap(image: "rgb1.png", uv: "south"),
        "a": Texmap(image: "rgb2.png", uv: "east", multiply: 0.125),
        "b": Texmap(image: "rgb3.png", uv: "east"), "c": Texmap(image: "rgb4.png", uv: "east"),
        "b_and_c": Add(a: "b", b: "c"), "factored": Multiply(a: "a", b: "b_and_c"),
        "ab": Multiply(a: "a", b: "b"), "ac": Multiply(a: "a", b: "c"), "spread": Add(a: "ab", b: "ac"),
        "lit": Add(a: "base", b: "factored"), "shaded": Multiply(a: "lit", b: "shadow"),
        "out": Add(a: "shaded", b: "spread"),"#,
    );
    let found = fit(&material, "m", &FOUR_PASSES, &FitOptions::default()).unwrap();
    let passes_with = |node: &str| -> Vec<usize> {
        (0..found.passes).filter(|&index| found.stack.passes[index].nodes.contains(&node.into())).collect()
    };
    assert_eq!((passes_with("b_and_c"), passes_with("spread")), (vec![1], vec![3]), "{}", found.stack);
}

const ADDS: &[Combine] = &[Combine::Add];
const SLOTS: &[Slot] = &[
    Slot::new("base", &[Combine::Replace]),
    Slot::new("a", ADDS),
    Slot::new("b", ADDS),
    Slot::new("c", ADDS),
    Slot::new("d", ADDS),
    Slot::new("e", ADDS),
];

fn only_in_the_last_slot(stack: &mut Stack) -> Result<(), Unsupported> {
    Unsupported::when(stack.passes.last().is_some_and(|pass| pass.slot != 5), "only its last slot works")
}

#[test]
fn the_search_goes_on_past_stacks_that_cannot_be_laid_out() {
    static LAST_SLOT: Target = Target { max_passes: 2, slots: SLOTS, lay_out: only_in_the_last_slot, ..Target::BASIC };
    static NO_SLOT: Target = Target { slots: SLOTS.split_at(5).0, ..LAST_SLOT };
    let material = Studio::new().material(&format!(r#"{LAYERS} "out": Add(a: "base", b: "glow"),"#));

    let found = fit(&material, "m", &LAST_SLOT, &FitOptions::default()).unwrap();
    assert_eq!(found.stack.passes.iter().map(|pass| pass.slot).collect::<Vec<_>>(), [0, 5]);
    let refusal = fit(&material, "m", &NO_SLOT, &FitOptions::default()).unwrap_err();
    assert!(refusal.reasons[0].message.contains("only its last slot works"), "{refusal:?}");
}
