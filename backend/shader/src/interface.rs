//! What an engine gives a standalone shader: uniforms, vertex attributes and textures.

use std::fmt::{self, Write};

use fourpass_graph::ir::{Input, Sampler, TextureId};
use rustc_hash::FxHashSet;

use crate::spell::type_name;

/// The members of the `scene` block after its two matrices. Every shader has them all.
pub const SCENE: [(&str, Input); 11] = [
    ("eye", Input::Eye),
    ("time", Input::Time),
    ("camera_right", Input::CameraRight),
    ("entity_time", Input::EntityTime),
    ("camera_up", Input::CameraUp),
    ("camera_forward", Input::CameraForward),
    ("light_direction", Input::LightDirection),
    ("light_color", Input::LightColor),
    ("ambient_color", Input::AmbientColor),
    ("entity_color", Input::EntityColor),
    ("team_color", Input::TeamColor),
];
pub const MATRICES: [&str; 2] = ["view_projection", "model"];

/// By location. A shader declares those that it reads.
pub const ATTRIBUTES: [(&str, Input); 10] = [
    ("position", Input::LocalPosition),
    ("normal", Input::LocalNormal),
    ("tangent", Input::Tangent),
    ("color", Input::VertexColor),
    ("uv0", Input::Uv(0)),
    ("uv1", Input::Uv(1)),
    ("uv2", Input::Uv(2)),
    ("uv3", Input::Uv(3)),
    ("lightmap_uv", Input::LightmapUv),
    ("light", Input::VertexLight),
];

/// What a member of the `parameters` block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Held {
    Slot(u32),
    TextureSize(TextureId),
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub width: usize,
    pub held: Held,
}

/// A texture with one way of reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reading {
    pub texture: TextureId,
    pub sampler: Sampler,
    pub is_cube: bool,
    pub is_array: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub parameters: Vec<Parameter>,
    /// Each name stands for a texture and a sampler.
    pub textures: Vec<(String, Reading)>,
    pub attributes: [bool; ATTRIBUTES.len()],
    taken: FxHashSet<String>,
}

/// The binding of texture `index`. Its sampler has the next.
pub fn texture_binding(index: usize) -> u32 {
    2 + 2 * index as u32
}

/// The letters and digits of a user's text, as the start of an identifier.
pub fn identifier(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = String::with_capacity(text.len() + 8);
    for word in words {
        if !name.is_empty() {
            name.push('_');
        }
        name.push_str(word);
    }
    if !name.starts_with(|it: char| it.is_ascii_alphabetic()) {
        name.insert(0, 'n');
    }
    name.truncate(40);
    name.truncate(name.trim_end_matches('_').len());
    name
}

impl Reading {
    pub fn dimension(self) -> &'static str {
        [["2d", "2d_array"], ["cube", "cube_array"]][usize::from(self.is_cube)][usize::from(self.is_array)]
    }
}

impl Interface {
    /// `stem` with `ending`, and a number between them if that is taken.
    pub fn unique(&mut self, stem: &str, ending: &str) -> String {
        let mut name = format!("{stem}{ending}");
        let mut number = self.taken.len();
        while naga::keywords::wgsl::RESERVED.contains(&&*name) || !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}{number}{ending}");
        }
        name
    }

    /// The location, name and width of each attribute that is read.
    pub fn used_attributes(&self) -> impl Iterator<Item = (usize, &'static str, usize)> {
        let all = ATTRIBUTES.iter().enumerate().map(|(location, (name, input))| (location, *name, input.width()));
        all.filter(|&(location, ..)| self.attributes[location])
    }

    pub fn declare(&self, text: &mut String) -> fmt::Result {
        text.push_str("struct Scene {\n");
        MATRICES.iter().try_for_each(|name| writeln!(text, "    {name}: mat4x4f,"))?;
        SCENE.iter().try_for_each(|(name, input)| writeln!(text, "    {name}: {},", type_name(input.width())))?;
        text.push_str("}\n\n@group(0) @binding(0) var<uniform> scene: Scene;\n\n");
        if !self.parameters.is_empty() {
            text.push_str("struct Parameters {\n");
            self.parameters.iter().try_for_each(|it| writeln!(text, "    {}: {},", it.name, type_name(it.width)))?;
            text.push_str("}\n\n@group(0) @binding(1) var<uniform> parameters: Parameters;\n\n");
        }
        for (index, (name, reading)) in self.textures.iter().enumerate() {
            let (binding, dimension) = (texture_binding(index), reading.dimension());
            writeln!(text, "@group(0) @binding({binding}) var {name}: texture_{dimension}<f32>;")?;
            writeln!(text, "@group(0) @binding({}) var {name}_sampler: sampler;\n", binding + 1)?;
        }
        text.push_str("struct Vertex {\n");
        for (location, name, width) in self.used_attributes() {
            writeln!(text, "    @location({location}) {name}: {},", type_name(width))?;
        }
        text.write_str("}\n\n")
    }
}
