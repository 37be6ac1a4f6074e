//! What an engine needs to know to use a shader, as JSON.

use std::path::Path;
use std::sync::Arc;

use fourpass_graph::Choice;
use fourpass_graph::ir::{ImageRef, TextureId};
use fourpass_image::Texture;
use serde_json::{Value, json};

use crate::Shader;
use crate::interface::{Held, MATRICES, SCENE, texture_binding};
use crate::spell::type_name;
use crate::standalone::supplied;

/// Lays out the members of a uniform block by the rules that WGSL and std140 share.
#[derive(Default)]
struct Block {
    end: usize,
}

impl Block {
    /// `floats` is 16 for a matrix.
    fn member(&mut self, name: &str, floats: usize) -> Value {
        let offset = self.end.next_multiple_of(4 * floats.next_power_of_two().min(4));
        self.end = offset + 4 * floats;
        json!({ "name": name, "type": if floats == 16 { "mat4x4f" } else { type_name(floats) }, "offset": offset })
    }

    fn describe(&self, name: &str, binding: u32, members: &[Value]) -> Value {
        json!({ "name": name, "binding": binding, "size": self.end.next_multiple_of(16), "members": members })
    }
}

impl Shader {
    /// Whether [`description`](Self::description) looks at its `textures`. The text never depends on an image.
    pub fn describes_images(&self) -> bool {
        self.interface.parameters.iter().any(|parameter| matches!(parameter.held, Held::TextureSize(_)))
    }

    /// The attributes, uniforms, textures and render state. `textures` are the material's, and `path` words
    /// the path of an image file.
    pub fn description(&self, textures: &[Arc<Texture>], path: &dyn Fn(&Path) -> String) -> Value {
        let attributes = (self.interface.used_attributes())
            .map(|(location, name, width)| json!({ "name": name, "type": type_name(width), "location": location }));
        let mut uniforms = vec![scene_block()];
        if !self.interface.parameters.is_empty() {
            uniforms.push(self.parameter_block(textures));
        }
        json!({
            "entry_points": { "vertex": "vs_main", "fragment": "fs_main" },
            "attributes": attributes.collect::<Vec<_>>(),
            "uniforms": uniforms,
            "textures": self.textures(path),
            "state": self.state(),
        })
    }

    fn parameter_block(&self, textures: &[Arc<Texture>]) -> Value {
        let size = |id: TextureId| {
            let texture = fourpass_render::texture(textures, id);
            json!([texture.size().0, texture.size().1, texture.layers(), texture.levels()])
        };
        let mut block = Block::default();
        let members = self.interface.parameters.iter().map(|parameter| {
            let mut member = block.member(&parameter.name, parameter.width);
            match parameter.held {
                Held::TextureSize(id) => member["value"] = size(id),
                Held::Slot(slot) => {
                    let param = &self.shaded.program.params[slot as usize];
                    member["value"] = param.value.parts().into();
                    if let Some(node) = param.name.as_deref().filter(|name| !name.is_empty()) {
                        member["node"] = node.into();
                    }
                }
            }
            member
        });
        let members: Vec<_> = members.collect();
        block.describe("parameters", 1, &members)
    }

    fn textures(&self, path: &dyn Fn(&Path) -> String) -> Vec<Value> {
        let image = |image: &ImageRef| json!({ "file": image.file.as_deref().map(path), "game_path": image.game_path });
        let textures = self.interface.textures.iter().enumerate().map(|(index, (name, reading))| {
            let images = &self.shaded.program.textures[reading.texture.0 as usize].0.images;
            json!({
                "name": name,
                "binding": texture_binding(index),
                "sampler_binding": texture_binding(index) + 1,
                "unit": index,
                "dimension": reading.dimension(),
                "wrap": reading.sampler.wrap.map(Choice::word),
                "filter": reading.sampler.filter.word(),
                "images": images.iter().map(image).collect::<Vec<_>>(),
                "supplied": supplied(&self.shaded, reading.texture),
            })
        });
        textures.collect()
    }

    fn state(&self) -> Value {
        let (surface, blend) = (&self.surface, self.shaded.blend);
        let cull = match (surface.double_sided, surface.inside_out) {
            (true, _) => "None",
            (false, true) => "Front",
            (false, false) => "Back",
        };
        json!({
            "blend": {
                "source": blend.source.word(),
                "destination": blend.destination.word(),
                "operation": if blend.subtract { "ReverseSubtract" } else { "Add" },
            },
            "cull": cull,
            "front_face": "Anticlockwise",
            "depth_test": surface.depth_test.word(),
            "depth_write": surface.depth_write,
            "color_write": surface.color_write,
            "alpha_write": surface.alpha_write,
            "draw_order": surface.draw_order,
            "z_bias": surface.z_bias,
        })
    }
}

fn scene_block() -> Value {
    let mut block = Block::default();
    let all = MATRICES.map(|name| (name, 16)).into_iter().chain(SCENE.map(|(name, input)| (name, input.width())));
    let members: Vec<_> = all.map(|(name, floats)| block.member(name, floats)).collect();
    block.describe("scene", 0, &members)
}
