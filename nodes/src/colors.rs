//! Colour correction. Alpha passes through unchanged.

use fourpass_graph::ir::Expr;
use fourpass_graph::{Body, Field, NodeDef, choices};

use crate::fields::{COLOR_OUT, color};

choices! {
    pub enum Conversion { Grey, SrgbToLinear, LinearToSrgb, RgbToHsv, HsvToRgb }
}

const COLOR: Field = color("color", 0.5, "The colour to change.");

pub const NODES: &[NodeDef] = &[
    NodeDef {
        name: "Levels",
        category: "Colour",
        help: "Stretches the range from `black` to `white`, bends the mid-tones, and fades between two new ends.",
        aliases: &["brightness contrast", "contrast", "gamma", "tones", "histogram scan", "cheap contrast"],
        fields: &[
            COLOR,
            Field::number("black", 0.0, "This and darker becomes `to_black`.").slider(0.0, 1.0),
            Field::number("white", 1.0, "This and lighter becomes `to_white`.").slider(0.0, 1.0),
            Field::number("gamma", 1.0, "Above 1 lightens the mid-tones.").slider(0.1, 4.0),
            color("to_black", 0.0, "The darkest result."),
            color("to_white", 1.0, "The lightest result."),
        ],
        outputs: COLOR_OUT,
        body: Body::Build(|node| {
            let (color, black) = (node.input("color"), node.input("black"));
            let t = ((color.rgb() - black) / (node.input("white") - black)).saturate().pow(1.0 / node.input("gamma"));
            Ok(vec![node.input("to_black").rgb().mix(node.input("to_white").rgb(), t).with_alpha(color.a())])
        }),
    },
    NodeDef {
        name: "Hsv",
        category: "Colour",
        help: "Shifts hue, and scales saturation and value.",
        aliases: &["hue saturation value", "hue shift", "hsl", "adjust hsv", "saturation", "recolor", "recolour"],
        fields: &[
            COLOR,
            Field::number("hue", 0.0, "120 turns red to green.").unit("°").slider(-180.0, 180.0),
            Field::number("saturation", 1.0, "0 is grey.").slider(0.0, 2.0),
            Field::number("value", 1.0, "0 is black.").slider(0.0, 2.0),
        ],
        outputs: COLOR_OUT,
        body: Body::Build(|node| {
            let rgb = node.input("color").rgb();
            let hsv = to_hsv(rgb);
            let saturation = (hsv.y() * node.input("saturation")).saturate();
            let changed = (hsv.x() + node.input("hue") / 360.0).join(saturation).join(hsv.z() * node.input("value"));
            // A change of value alone is a tint, which a game can put on moving layers too.
            let recolours = node.input("hue").abs() + (node.input("saturation") - 1.0).abs();
            let dimmed = rgb.clamp(0.0, f64::from(f32::MAX)) * node.input("value");
            Ok(vec![recolours.select(from_hsv(changed), dimmed).with_alpha(node.input("color").a())])
        }),
    },
    NodeDef {
        name: "ConvertColor",
        category: "Colour",
        help: "Converts to grey (Rec. 709 weights), between sRGB and linear light, or between RGB and HSV. \
               Hue runs from 0 to 1.",
        aliases: &[
            "rgb to bw",
            "grayscale",
            "greyscale",
            "desaturate",
            "desaturation",
            "luminance",
            "colorspace conversion",
            "rgb to hsv (conversion: RgbToHsv)",
            "separate hsv (conversion: RgbToHsv)",
            "hsv to rgb (conversion: HsvToRgb)",
            "combine hsv (conversion: HsvToRgb)",
            "srgb to linear (conversion: SrgbToLinear)",
            "linear to srgb (conversion: LinearToSrgb)",
        ],
        fields: &[COLOR, Field::choice::<Conversion>("conversion", "From what, to what.")],
        outputs: COLOR_OUT,
        body: Body::Build(|node| {
            let rgb = node.input("color").rgb();
            let converted = match node.choice("conversion") {
                Conversion::Grey => rgb.dot([0.2126, 0.7152, 0.0722]),
                Conversion::SrgbToLinear => rgb.less(0.04045).select(rgb / 12.92, ((rgb + 0.055) / 1.055).pow(2.4)),
                Conversion::LinearToSrgb => to_srgb(rgb),
                Conversion::RgbToHsv => to_hsv(rgb),
                Conversion::HsvToRgb => from_hsv(rgb),
            };
            Ok(vec![converted.with_alpha(node.input("color").a())])
        }),
    },
];

pub(crate) fn to_srgb(linear: Expr<'_>) -> Expr<'_> {
    linear.less(0.0031308).select(linear * 12.92, linear.pow(1.0 / 2.4) * 1.055 - 0.055)
}

pub(crate) fn to_hsv(rgb: Expr<'_>) -> Expr<'_> {
    let (r, g, b) = (rgb.x(), rgb.y(), rgb.z());
    let value = r.max(g).max(b);
    let chroma = value - r.min(g).min(b);
    let unless_red = g.less(value).select((r - g) / chroma + 4.0, (b - r) / chroma + 2.0);
    let sixths = r.less(value).select(unless_red, (g - b) / chroma);
    (sixths / 6.0).fract().join(chroma / value).join(value)
}

pub(crate) fn from_hsv(hsv: Expr<'_>) -> Expr<'_> {
    let pure = (((hsv.x() + [0.0, 2.0 / 3.0, 1.0 / 3.0]).fract() * 6.0 - 3.0).abs() - 1.0).saturate();
    hsv.ir().constant(1.0).mix(pure, hsv.y()) * hsv.z()
}
