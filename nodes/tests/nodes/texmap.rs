use fourpass_render::cpu::Grid;

use crate::probe::{At, QUAD, at_uv, fails, is, mix, over_time, probe};

fn texel(index: usize) -> [f64; 4] {
    QUAD[index].map(|byte| f64::from(byte) / 255.0)
}

/// The top left texel is (1, 0.2, 0, 0.8).
#[track_caller]
fn top_left(settings: &str, expected: [f64; 4]) {
    at_uv(&format!("Texmap(image: 'quad.png', {settings})"), [0.25, 0.25], expected);
    is(&format!("Adjust(color: (1, 0.2, 0, 0.8), {settings})"), expected);
}

#[test]
fn adjustments_come_in_starcrafts_order() {
    top_left("channel: Rgb", [1.0, 0.2, 0.0, 1.0]);
    for (channel, value) in [("R", 1.0), ("G", 0.2), ("B", 0.0), ("A", 0.8)] {
        top_left(&format!("channel: {channel}"), [value; 4]);
    }
    top_left("channel: G, invert: true, multiply: 1.5, add: -0.25", [0.95; 4]);
    top_left("invert: true, multiply: 2, add: -0.5, clamp: true", [0.0, 1.0, 1.0, 0.8]);
    top_left("alpha: 0.5, invert: true, multiply: 2, add: -0.5, affect_alpha: true", [-0.5, 1.1, 1.5, 0.7]);
    top_left("multiply: (0.5, 2, 1), affect_alpha: true", [0.5, 0.4, 0.0, 0.8]);
}

#[test]
fn team_colour_reads_the_unselected_alpha() {
    let team = [0.8, 0.1, 0.1];
    let painted =
        |rgb: [f64; 3]| [mix(team[0], rgb[0], 0.8), mix(team[1], rgb[1], 0.8), mix(team[2], rgb[2], 0.8), 1.0];
    top_left("team_color: true", painted([1.0, 0.2, 0.0]));
    top_left("team_color: true, channel: G", painted([0.2; 3]));
    top_left("team_color: true, channel: Rgb", [1.0, 0.2, 0.0, 1.0]);
}

#[test]
fn each_axis_wraps_in_its_own_way() {
    for (wrap, across, down) in [
        ("Repeat", texel(0), texel(0)),
        ("Clamp", texel(1), texel(2)),
        ("Mirror", texel(1), texel(2)),
        ("Border", [0.0; 4], [0.0; 4]),
    ] {
        at_uv(&format!("Texmap(image: 'quad.png', wrap_u: {wrap})"), [1.25, 1.25], across);
        at_uv(&format!("Texmap(image: 'quad.png', wrap_v: {wrap})"), [1.25, 1.25], down);
    }
    at_uv("Texmap(image: 'quad.png', wrap_u: Mirror)", [1.75, 0.25], texel(0));
}

#[test]
fn the_six_filters_and_the_mip_bias() {
    // A sample one texel wide, a fifth of the way from the first texel to the second. Red is 255, then 0;
    // the one texel of the next level has their mean, 115.
    let grid = Grid { uv: [0.1, 0.0, 0.6, 0.5], width: 1, height: 1 };
    for (filter, expected) in [
        ("Linear", [204.0, 204.0]),
        ("Nearest", [255.0, 255.0]),
        ("Trilinear", [mix(204.0, 115.0, 0.25), mix(204.0, 115.0, 0.75)]),
        ("Bilinear", [204.0, 115.0]),
        ("NearestMipNearest", [255.0, 115.0]),
        ("NearestMipLinear", [mix(255.0, 115.0, 0.25), mix(255.0, 115.0, 0.75)]),
    ] {
        for (bias, expected) in [0.25, 0.75].into_iter().zip(expected) {
            let found =
                probe(&format!("Texmap(image: 'quad.png', filter: {filter}, mip_bias: {bias})")).over(grid, 0.0);
            assert!((f64::from(found[0][0]) * 255.0 - expected).abs() < 1.0, "{filter} {bias}: {found:?}");
        }
    }
}

#[test]
fn a_render_target_keeps_its_channel_and_needs_no_image() {
    let compiled = probe("Texmap(render_target: 0)").compiled;
    assert_eq!(compiled.program.textures[0].0.images[0].render_target, Some(0));
    at_uv("Texmap(image: 'quad.png', render_target: 3)", [0.75, 0.25], texel(1));
}

#[test]
fn frames_follow_a_rate_or_their_own_times() {
    let even = "frames: [(image: '0.png'), (image: '1.png'), (image: '2.png')]";
    over_time(
        &format!("AnimatedTexmap({even}, frame_rate: 4)"),
        255.0,
        &[(0.24, 0.0), (0.25, 1.0), (0.8, 0.0), (3600.5, 2.0)],
    );
    over_time(&format!("AnimatedTexmap({even}, frame: 5.9)"), 255.0, &[(0.0, 2.0), (0.15, 2.0)]);
    let timed =
        "frames: [(image: '0.png', seconds: 0.1), (image: '1.png', seconds: 0.2), (image: '2.png', seconds: 0.4)]";
    let times = [(0.0, 0.0), (0.099, 0.0), (0.1, 1.0), (0.3, 2.0), (0.699, 2.0), (0.7, 0.0), (2.1, 0.0), (3500.1, 1.0)];
    over_time(&format!("AnimatedTexmap({timed})"), 255.0, &times);
    // Neversoft freezes at the phase once the loops have run.
    let limited = [(0.0, 1.0), (0.2, 2.0), (1.3, 0.0), (1.6, 1.0), (9.0, 1.0)];
    over_time(&format!("AnimatedTexmap({timed}, phase: 0.15, loops: 2)"), 255.0, &limited);
    fails("AnimatedTexmap(frames: [(seconds: 1)])", "there is nothing to read: give `image` or `game_path`");
    fails("AnimatedTexmap(frames: [(image: 'a', seconds: -1)])", "a frame's `seconds` cannot be negative");
}

#[test]
fn a_video_loops_holds_or_waits() {
    let video = |settings: &str| format!("Video(video: 'ten.ogv', frame_rate: 2, {settings})");
    over_time(&video(""), 255.0, &[(0.6, 1.0), (4.9, 9.0), (5.0, 0.0)]);
    over_time(&video("start: 2, stop: 4"), 255.0, &[(0.0, 2.0), (1.0, 4.0), (1.5, 2.0), (3.5, 3.0)]);
    over_time(&video("start: 2, stop: 99, hold: true"), 255.0, &[(1.0, 4.0), (60.0, 9.0)]);
    over_time(&video("start: 7, play: false"), 255.0, &[(3.0, 7.0)]);
}

#[test]
fn a_cube_map_is_y_up_in_a_z_up_world() {
    let faces = |count| (0..count).map(|face| format!("(image: '{face}.png'),")).collect::<String>();
    let sides = ["(3, 1, 1)", "(-3, 1, 1)", "(1, 1, 3)", "(1, 1, -3)", "(1, 3, 1)", "(1, -3, 1)"];
    for (face, direction) in (0..).map(f64::from).zip(sides) {
        let node = format!("Cubemap(faces: [{}], frame_rate: 1, direction: {direction})", faces(12));
        over_time(&node, 255.0, &[(0.5, face), (1.5, face + 6.0)]);
    }
    over_time(&format!("Cubemap(faces: [{}])", faces(6)), 255.0, &[(0.0, 1.0)]);
    fails(&format!("Cubemap(faces: [{}])", faces(5)), "a cube has 6 `faces`, not 5");
}

#[test]
fn triplanar_reads_the_side_image_on_a_wall() {
    // The quad faces -X, so the coordinates are (-p.y, -p.z): here (-0.25, -0.75), which repeat to (0.75, 0.25).
    let at = At { u: 0.5, v: 0.25, t: 0.0 };
    for space in ["World", "Local", "WorldLocalZ"] {
        let images = "image: 'quad.png', top: (image: '9.png')";
        probe(&format!("Triplanar({images}, space: {space}, offset: (0, 1, 16), scale: (1, 0.25, 0.015625))"))
            .gives(at, texel(1));
    }
}
