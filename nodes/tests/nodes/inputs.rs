use fourpass_graph::ir::Op;
use fourpass_render::{Backdrop, Light};

use crate::probe::{At, dot, follows, is, mix, probe, unit};

#[test]
fn plain_values_and_clocks() {
    is("Color(color: (0.1, 0.2, 0.3))", [0.1, 0.2, 0.3, 1.0]);
    is("Number(value: 7)", [7.0]);
    is("Reroute(value: (1, 2))", [1.0, 2.0]);
    follows("Time()", |at| [at.t]);
    follows("Time(clock: Entity)", |at| [at.t + 100.0]);
}

#[test]
fn geometry() {
    follows("Position()", At::position);
    follows("Position(space: Local)", At::position);
    is("Normal()", [-1.0, 0.0, 0.0]);
    // U runs along -Y, and up the image is +Z.
    is("Normal(bump: (1, 2, 2))", [-2.0 / 3.0, -1.0 / 3.0, 2.0 / 3.0]);
    follows("View()", |at| at.sight().map(|part| -part));
    follows("View().distance", |at| [dot(at.position(), at.position()).sqrt()]);
    follows("View().reflection", At::reflection);
    for (port, axis) in
        [("position", [0.0; 3]), ("right", [0.0, -1.0, 0.0]), ("up", [0.0, 0.0, 1.0]), ("forward", [1.0, 0.0, 0.0])]
    {
        is(&format!("Camera().{port}"), axis);
    }
}

#[test]
fn the_scenes_colours_and_light() {
    let in_scene = |node| {
        let mut probe = probe(node);
        probe.scene.light =
            Light { direction: [0.0, 3.0, 4.0], color: [0.9, 0.8, 0.7], ambient: [0.3; 3], lights_scene: false };
        (probe.scene.entity_color, probe.scene.team_color) = ([0.1, 0.2, 0.3, 0.4], [0.5, 0.6, 0.7, 0.8]);
        probe.scene.backdrop = Backdrop::Color([51, 102, 255]);
        probe
    };
    in_scene("EntityColor()").follows(|_| [0.1, 0.2, 0.3, 0.4]);
    in_scene("TeamColor()").follows(|_| [0.5, 0.6, 0.7, 1.0]);
    in_scene("Backdrop()").follows(|_| [0.2, 0.4, 1.0, 1.0]);
    in_scene("Lighting().direction").follows(|_| [0.0, 0.6, 0.8]);
    in_scene("Lighting().color").follows(|_| [0.9, 0.8, 0.7]);
    in_scene("Lighting().ambient").follows(|_| [0.3; 3]);
    in_scene("Highlight(exponent: 2)").follows(|at| [dot(at.reflection(), [0.0, 0.6, 0.8]).max(0.0).powi(2)]);
}

#[test]
fn inputs_that_are_all_white_on_the_quad_read_the_right_thing() {
    for (node, input) in [("VertexColor()", "VertexColor"), ("Lightmap()", "Lightmap"), ("Lighting()", "VertexLight")] {
        let program = probe(node).compiled.showing("it").unwrap();
        let read: Vec<_> = program
            .live()
            .filter(|(_, it)| matches!(it.op, Op::Input(_)))
            .map(|(_, it)| format!("{:?}", it.op))
            .collect();
        assert_eq!(read, [format!("Input({input})")]);
    }
}

#[test]
fn per_vertex_values_are_interpolated_from_the_corners() {
    let program =
        probe("PerVertex(value: 'square.x'); square = Multiply(a: 'uv', b: 'uv'); uv = Uv()").compiled.showing("it");
    let material = fourpass_render::Material { program: program.unwrap(), ..Default::default() };
    let picture = fourpass_render::cpu::render(&material, &Default::default(), 5, 5);
    // Halfway from 0 squared to 1 squared, and not a half squared.
    assert!(picture[(2, 1)][0].abs_diff(128) <= 1, "{:?}", picture[(2, 1)]);
}

#[test]
fn quake_3s_specular() {
    follows("Highlight(light: (-960, 1980, 96))", |at| {
        let [x, y, z] = at.position();
        let light = unit([-960.0 - x, 1980.0 - y, 96.0 - z]);
        [dot([light[0], -light[1], -light[2]], at.sight().map(|part| -part)).max(0.0).powi(4)]
    });
}

#[test]
fn starcrafts_fresnel() {
    let rim = |direction: [f64; 3]| (1.0 - direction[0].abs()).powf(0.5);
    follows("Fresnel()", |at| [(1.0 - at.sight()[0]).powi(4)]);
    follows("Fresnel(exponent: 0.5, min: 0.2, max: 3)", |at| [mix(0.2, 3.0, rim(at.sight()))]);
    follows("Fresnel(exponent: 0.5, mode: Inverted, max: 1.5, clamp: true)", |at| {
        [(1.5 - 1.5 * rim(at.sight())).min(1.0)]
    });
    follows("Fresnel(exponent: 0.5, min: 0.25, max: 0.5, clamp_position: true)", |at| {
        [(rim(at.sight()) * 4.0 - 1.0).clamp(0.0, 1.0)]
    });
    follows("Fresnel(exponent: 0.5, mask: (0, 0, 1), local: true)", |at| {
        [rim(unit([at.sight()[0], at.sight()[1], 0.0]))]
    });
    follows("Fresnel(exponent: 0.5, translation: (-0.5, 0, 0), normalize: false)", |at| {
        [rim([at.sight()[0] - 0.5, 0.0, 0.0])]
    });
    follows("Fresnel(exponent: 0.5, mirror: false)", |at| [rim(at.sight())]);
    is("Fresnel(mirror: false, normal: (1, 0, 0))", [1.0]);
}

#[test]
fn a_constant_fresnel_looks_down_and_can_be_turned() {
    let constant = |rest| format!("Fresnel(exponent: 1, normal: (0.48, 0.6, -0.64), mode: Constant{rest})");
    is(&constant("Standard"), [0.36]);
    is(&constant("Inverted"), [0.64]);
    is(&constant("Standard, mirror: false"), [1.0]);
    // Pitch takes -Z to +Y, and yaw then takes that to -X.
    is(&constant("Standard, rotation: (0, 90)"), [0.4]);
    is(&constant("Standard, rotation: (90, 90), mirror: false"), [0.52]);
}
