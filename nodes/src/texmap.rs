//! Reading images.

use fourpass_graph::ir::{Filter, ImageRef, Input, Sampler, TextureKind, TextureRef, Wrap};
use fourpass_graph::{Body, Build, Built, Fault, Field, Kind, NodeDef, PathKind, Port, PortType, choices};

choices! {
    pub enum Channel { Rgba, Rgb, R, G, B, A }
}

pub const NODES: &[NodeDef] = &[NodeDef {
    name: "Texmap",
    category: "Texture",
    help: "Reads an image, then picks a channel, inverts, multiplies, adds and clamps, in that order.",
    fields: &[
        Field::new("image", Kind::Path(PathKind::Image), "The image file, relative to the material."),
        Field::new("game_path", Kind::Path(PathKind::Game), "What the game calls the image. Export keeps it."),
        Field::reading("uv", PortType::Vec2, Input::Uv(0), "Where to read."),
        Field::choice::<Wrap>("wrap_u", "What lies left and right of the image."),
        Field::choice::<Wrap>("wrap_v", "What lies above and below the image."),
        Field::choice::<Filter>("filter", "How texels and mipmaps are blended."),
        Field::choice::<Channel>("channel", "`Rgb` sets alpha to 1; a single channel is copied to all four."),
        Field::flag("invert", false, "Takes each value from 1."),
        Field::port("multiply", PortType::Any, &[1.0], "A factor, or a tint.").slider(0.0, 4.0),
        Field::port("add", PortType::Any, &[0.0], "Added after multiplying.").slider(-1.0, 1.0),
        Field::flag("clamp", false, "Limits the result to 0..1."),
        Field::flag(
            "affect_alpha",
            false,
            "Under `Rgba` and `Rgb`, inverts, multiplies, adds to and clamps alpha too.",
        ),
    ],
    outputs: &[Port::new("color", PortType::Color)],
    body: Body::Build(texmap),
}];

fn texmap<'a>(node: &Build<'a>) -> Built<'a> {
    let image = ImageRef {
        file: node.text("image").map(|path| node.resolve(path)),
        game_path: node.text("game_path").map(str::to_owned),
    };
    if image == ImageRef::default() {
        return Err(Fault::error("a texmap needs an `image` or a `game_path`"));
    }
    let texture = node.ir.texture(TextureRef { kind: TextureKind::Flat, images: vec![image] });
    let sampler = Sampler { wrap: [node.choice("wrap_u"), node.choice("wrap_v")], filter: node.choice("filter") };
    let texel = node.input("uv").sample(texture, sampler, 0.0, 0.0);
    let channel = node.choice("channel");
    let picked = match channel {
        Channel::Rgba => texel,
        Channel::Rgb => texel.with_alpha(1.0),
        single => texel.at(single as usize - Channel::R as usize).splat(4),
    };
    let operand = |name, neutral: f64| match node.input(name) {
        pair if pair.width() == 2 => {
            Err(Fault::error(format_args!("`{name}` takes a number or a colour")).on_field(name))
        }
        rgb if rgb.width() == 3 => Ok(rgb.with_alpha(neutral)),
        other => Ok(other),
    };
    let inverted = if node.flag("invert") { 1.0 - picked } else { picked };
    let scaled = inverted * operand("multiply", 1.0)? + operand("add", 0.0)?;
    let result = if node.flag("clamp") { scaled.saturate() } else { scaled };
    let keeps_alpha = channel <= Channel::Rgb && !node.flag("affect_alpha");
    Ok(vec![if keeps_alpha { result.with_alpha(picked.a()) } else { result }])
}
