use crate::probe::{fails, is, over_time, probe};

const KEYS: &str = "keys: [(time: 3, value: 10), (time: 1, value: 2), (time: 5, value: 0)]";

#[test]
fn interpolation_and_cycles() {
    over_time(
        &format!("Curve({KEYS})"),
        1.0,
        &[(1.0, 2.0), (2.5, 8.0), (4.0, 5.0), (5.5, 4.0), (0.0, 5.0), (3602.0, 6.0)],
    );
    over_time(&format!("Curve({KEYS}, cycle: Clamp)"), 1.0, &[(0.0, 2.0), (2.0, 6.0), (9.0, 0.0)]);
    over_time(&format!("Curve({KEYS}, cycle: PingPong)"), 1.0, &[(2.0, 6.0), (6.0, 5.0), (8.5, 4.0), (10.0, 6.0)]);
    over_time(
        &format!("Curve({KEYS}, interpolation: Step)"),
        1.0,
        &[(2.99, 2.0), (3.0, 10.0), (4.99, 10.0), (5.0, 2.0)],
    );
}

#[test]
fn a_gamebryo_controllers_clock() {
    // 2 t + 1 is brought into 0..4, and the first key holds before its time.
    let curve = format!("Curve({KEYS}, frequency: 2, phase: 1, start: 0, stop: 4)");
    over_time(&curve, 1.0, &[(0.5, 6.0), (1.25, 7.5), (1.75, 2.0), (2.5, 6.0)]);
}

#[test]
fn hermite_tangents_are_not_scaled_by_the_gap() {
    let keys = "keys: [(value: 1, tangent_in: 9, tangent_out: 2), (time: 4, value: 3, tangent_in: -5, tangent_out: 9)]";
    let hermite = |s: f64| {
        let (s2, s3) = (s * s, s * s * s);
        (2.0 * s3 - 3.0 * s2 + 1.0) + 3.0 * (3.0 * s2 - 2.0 * s3) + 2.0 * (s3 - 2.0 * s2 + s) - 5.0 * (s3 - s2)
    };
    over_time(&format!("Curve({keys}, interpolation: Hermite)"), 1.0, &[0.3, 1.0, 3.5].map(|t| (t, hermite(t / 4.0))));
}

#[test]
fn odd_lists_of_keys() {
    is("Curve()", [0.0]);
    is("Curve(keys: [(time: 2, value: (1, 2))])", [1.0, 2.0]);
    is("Curve(x: 0.5, keys: [(value: 1), (time: 1, value: (3, 5, 7))])", [2.0, 3.0, 4.0]);
    let jump = "Curve(keys: [(value: 0), (time: 1, value: 1), (time: 1, value: 5), (time: 2, value: 7)])";
    over_time(jump, 1.0, &[(0.5, 0.5), (1.0, 5.0), (1.5, 6.0)]);
    fails("Curve(keys: [(value: (1, 2)), (value: (1, 2, 3))])", "some keys have 2 components and others 3");
}

#[test]
fn vertex_colour_wibble_replaces_the_colour() {
    let keys = "keys: [(time: 0.5, color: (1, 0, 0, 0)), (time: 2.5, color: (0, 0.5, 1))]";
    // (now + phase) mod span + first is 1: a quarter of the way.
    is(&format!("VertexColorWibble({keys}, time: 4.25, phase: 0.25)"), [0.75, 0.125, 0.25, 0.25]);
    is(&format!("VertexColorWibble({keys}, time: 0, amount: 0.5)"), [1.0, 0.5, 0.5, 0.5]);
    is("VertexColorWibble()", [1.0; 4]);
}

#[test]
fn a_colour_ramp_holds_its_ends() {
    let ramp =
        |rest| format!("ColorRamp(stops: [(at: 0.6, color: (0, 1, 0, 0)), (at: 0.2, color: (1, 0, 0))], {rest})");
    is(&ramp("x: -1"), [1.0, 0.0, 0.0, 1.0]);
    is(&ramp("x: 0.3"), [0.75, 0.25, 0.0, 0.75]);
    is(&ramp("x: 0.3, interpolation: Hermite"), [0.84375, 0.15625, 0.0, 0.84375]);
    is(&ramp("x: 0.59, interpolation: Step"), [1.0, 0.0, 0.0, 1.0]);
    is(&ramp("x: 2"), [0.0, 1.0, 0.0, 0.0]);
    is("ColorRamp(x: 0.3)", [0.3, 0.3, 0.3, 1.0]);
}

#[test]
fn dragging_a_number_never_changes_the_instructions() {
    for node in [
        "ColorRamp(stops: [(at: #, color: 1), (at: 0.5, color: #)])",
        "Curve(keys: [(time: #, value: #), (time: 0.5)], frequency: #, phase: #, stop: #)",
        "AnimatedTexmap(frames: [(image: 'a', seconds: #), (image: 'b')], frame_rate: #, mip_bias: #, phase: #)",
        "Blend(alpha_test: Less, alpha_reference: #)",
        "Noise(seed: #, scale: #)",
        "Expression(formula: 'uv * #')",
    ] {
        let instructions = |number| {
            let program = probe(&node.replace('#', number)).compiled.program;
            program.insts().map(|(_, inst)| inst.clone()).collect::<Vec<_>>()
        };
        assert_eq!(instructions("0"), instructions("1"), "{node}");
    }
}
