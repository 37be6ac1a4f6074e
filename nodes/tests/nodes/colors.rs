use crate::probe::is;

#[test]
fn levels() {
    let levels =
        "Levels(color: (0.1, 0.3, 0.9, 0.5), black: 0.2, white: 0.6, gamma: 2, to_black: 0.2, to_white: (1, 0.8, 0.6))";
    is(levels, [0.2, 0.5, 0.6, 0.5]);
}

/// The pairs are from Python's `colorsys`.
#[test]
fn hsv() {
    for (rgb, hsv) in [
        ([0.8, 0.2, 0.5], [11.0 / 12.0, 0.75, 0.8]),
        ([0.2, 0.6, 0.3], [0.375, 2.0 / 3.0, 0.6]),
        ([0.3, 0.1, 0.9], [17.0 / 24.0, 8.0 / 9.0, 0.9]),
        ([0.4, 0.4, 0.4], [0.0, 0.0, 0.4]),
        ([0.0; 3], [0.0; 3]),
    ] {
        for ([x, y, z], conversion, [a, b, c]) in [(rgb, "RgbToHsv", hsv), (hsv, "HsvToRgb", rgb)] {
            is(&format!("ConvertColor(color: ({x}, {y}, {z}, 0.5), conversion: {conversion})"), [a, b, c, 0.5]);
        }
    }
    is("Hsv(color: (0.8, 0.2, 0.5, 0.5), hue: 120)", [0.5, 0.8, 0.2, 0.5]);
    is("Hsv(color: (1, 0, 0), hue: -60, saturation: 0.5, value: 0.5)", [0.5, 0.25, 0.5, 1.0]);
}

#[test]
fn srgb_and_grey() {
    is("ConvertColor(color: (0.02, 0.5, 1), conversion: SrgbToLinear)", [0.001548, 0.214041, 1.0, 1.0]);
    is("ConvertColor(color: (0.002, 0.18, 1), conversion: LinearToSrgb)", [0.02584, 0.461356, 1.0, 1.0]);
    is("ConvertColor(color: (1, 0, 0.5))", [0.2487, 0.2487, 0.2487, 1.0]);
}
