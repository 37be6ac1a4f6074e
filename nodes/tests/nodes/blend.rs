use fourpass_graph::Choice;
use fourpass_graph::surface::Factor;
use fourpass_nodes::blend::BlendMode;

use crate::probe::{is, mix};

const BASE: [f64; 4] = [0.2, 0.6, 0.9, 0.7];
const LAYER: [f64; 4] = [0.8, 0.3, 0.5, 0.4];

#[track_caller]
fn blends(settings: &str, alpha: f64, channel: impl Fn(f64, f64) -> f64) {
    let [r, g, b] = [0, 1, 2].map(|i| channel(BASE[i], LAYER[i]));
    is(&format!("Blend(base: (0.2, 0.6, 0.9, 0.7), layer: (0.8, 0.3, 0.5, 0.4), {settings})"), [r, g, b, alpha]);
}

#[test]
fn every_mode() {
    for &mode in BlendMode::ALL {
        let whole = |b: f64, l: f64| match mode {
            BlendMode::Alpha | BlendMode::Opaque | BlendMode::Factors => l,
            BlendMode::Add => b + l,
            BlendMode::Subtract => b - l,
            BlendMode::Modulate => b * l,
            BlendMode::Modulate2x => 2.0 * b * l,
            BlendMode::AddSigned => b + l - 0.5,
            BlendMode::ModulateAlpha => b * 0.4,
            BlendMode::Brighten => b + b,
            BlendMode::Premultiplied => l + b * 0.6,
            BlendMode::Screen => 1.0 - (1.0 - b) * (1.0 - l),
            BlendMode::Overlay if b < 0.5 => 2.0 * b * l,
            BlendMode::Overlay => 1.0 - 2.0 * (1.0 - b) * (1.0 - l),
            BlendMode::SoftLight => (1.0 - 2.0 * l) * b * b + 2.0 * l * b,
            BlendMode::Darken => b.min(l),
            BlendMode::Lighten => b.max(l),
            BlendMode::Difference => (b - l).abs(),
        };
        let by_opacity = [BlendMode::Opaque, BlendMode::Factors, BlendMode::ModulateAlpha, BlendMode::Premultiplied];
        let cover = if by_opacity.contains(&mode) { 0.75 } else { 0.3 };
        blends(&format!("mode: {mode}, opacity: 0.75"), 0.7, |b, l| mix(b, whole(b, l), cover).clamp(0.0, 1.0));
        blends(&format!("mode: {mode}, ignore_alpha: true, clamp: false"), 0.7, whole);
    }
}

#[test]
fn every_pair_of_factors() {
    let weight = |index: usize, dst: f64, src: f64| {
        [1.0, 0.0, src, 1.0 - src, dst, 1.0 - dst, 0.4, 0.6, 0.7, 0.3, f64::min(0.4, 1.0 - 0.7)][index]
    };
    for (s, source) in Factor::WORDS.iter().enumerate() {
        for (d, destination) in Factor::WORDS.iter().enumerate() {
            let settings = format!("mode: Factors, source_factor: {source}, destination_factor: {destination}");
            blends(&settings, 0.7, |dst, src| (src * weight(s, dst, src) + dst * weight(d, dst, src)).min(1.0));
        }
    }
}

#[test]
fn gamebryos_apply_modes() {
    blends("mode: Opaque, alpha: Layer", 0.4, |_, texture| texture);
    blends("mode: Modulate, ignore_alpha: true, alpha: Multiply", 0.28, |lit, texture| lit * texture);
    blends("mode: Alpha", 0.7, |lit, texture| mix(lit, texture, 0.4));
    blends("alpha: Over", 0.4 + 0.7 * 0.6, |lit, texture| mix(lit, texture, 0.4));
}

#[test]
fn a_layer_that_fails_its_alpha_test_leaves_no_trace() {
    blends("mode: Opaque, alpha: Layer, alpha_test: GreaterEqual", 0.7, |base, _| base);
    blends("mode: Opaque, alpha: Layer, alpha_test: Less", 0.4, |_, layer| layer);
    is("Blend(layer: (1, 1, 1, 0), alpha_test: Greater, alpha_reference: 0).kept", [0.0]);
    is("Blend(layer: (1, 1, 1, 0.5), alpha_test: GreaterEqual).kept", [1.0]);
}
