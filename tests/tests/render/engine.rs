//! A small engine that knows only a standalone shader's text and description, held to the preview.

use fourpass_graph::Choice;
use fourpass_graph::ir::Input;
use fourpass_image::Texture;
use fourpass_render::{Material, Scene, Shape, cpu};
use fourpass_shader::Shader;
use fourpass_tests::difference;
use image::RgbaImage;
use serde_json::Value;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureUsages};

const SIZE: u32 = 128;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

struct Engine<'a> {
    device: wgpu::Device,
    queue: wgpu::Queue,
    scene: &'a Scene,
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn number(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}

fn input(name: &Value) -> Input {
    match name.as_str().unwrap() {
        "eye" => Input::Eye,
        "time" | "entity_time" => Input::Time,
        "camera_right" => Input::CameraRight,
        "camera_up" => Input::CameraUp,
        "camera_forward" => Input::CameraForward,
        "light_direction" => Input::LightDirection,
        "light_color" => Input::LightColor,
        "ambient_color" => Input::AmbientColor,
        "entity_color" => Input::EntityColor,
        "team_color" => Input::TeamColor,
        "position" => Input::Position,
        "normal" => Input::Normal,
        "tangent" => Input::Tangent,
        "uv0" => Input::Uv(0),
        "lightmap_uv" => Input::LightmapUv,
        other => panic!("{other} is not known to this engine"),
    }
}

impl Engine<'_> {
    fn buffer(&self, contents: &[impl bytemuck::Pod], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(contents),
            usage,
        })
    }

    fn uniforms(&self, block: &Value) -> wgpu::Buffer {
        let mut floats = vec![0.0; number(&block["size"]) as usize / 4];
        let rows = self.scene.camera.projection(SIZE, SIZE);
        for member in list(&block["members"]) {
            let values: Vec<_> = match (member["name"].as_str().unwrap(), &member["value"]) {
                (_, Value::Array(values)) => values.iter().filter_map(Value::as_f64).collect(),
                ("view_projection", _) => (0..16).map(|index| rows[index % 4][index / 4]).collect(),
                ("model", _) => (0..16).map(|index| f64::from(index % 5 == 0)).collect(),
                _ => self.scene.input(input(&member["name"])).parts().to_vec(),
            };
            floats[number(&member["offset"]) as usize / 4..]
                .iter_mut()
                .zip(values)
                .for_each(|(it, value)| *it = value as f32);
        }
        self.buffer(&floats, BufferUsages::UNIFORM)
    }

    fn upload(&self, texture: &Texture, levels: usize) -> wgpu::Texture {
        let (width, height) = texture.size();
        let images = (0..texture.layers()).flat_map(|layer| (0..levels).map(move |level| texture.image(layer, level)));
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: texture.layers() as u32 },
            mip_level_count: levels as u32,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        };
        let bytes: Vec<_> = images.flat_map(|image| image.as_raw()).copied().collect();
        self.device.create_texture_with_data(&self.queue, &descriptor, Default::default(), &bytes)
    }

    fn texture(&self, described: &Value, material: &Material) -> (wgpu::TextureView, wgpu::Sampler) {
        use wgpu::TextureViewDimension::*;
        let plain = |color| Texture::new([fourpass_render::Backdrop::Color(color).picture(1, 1)]);
        let named = |(texture, _): &(fourpass_graph::ir::TextureRef, _)| {
            described["images"][0]["file"] == texture.images[0].file.as_ref().unwrap().to_str().unwrap()
        };
        let texture = match described["supplied"].as_str() {
            Some("environment") => self.scene.environment.as_ref().unwrap(),
            Some("backdrop") => &plain([0; 3]),
            Some(_) => &plain([255; 3]),
            None => &*material.textures[material.program.textures.iter().position(named).unwrap()],
        };
        let filter = fourpass_graph::ir::Filter::from_word(described["filter"].as_str().unwrap()).unwrap();
        let levels = if described["filter"] == "Trilinear" { texture.levels() } else { 1 };
        let dimension =
            [("2d", D2), ("2d_array", D2Array), ("cube", Cube)].into_iter().find(|it| described["dimension"] == it.0);
        let view = wgpu::TextureViewDescriptor { dimension: dimension.map(|it| it.1), ..Default::default() };
        let mode = if filter.is_smooth() { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
        let wrap = |axis: usize| {
            if described["wrap"][axis] == "Repeat" { wgpu::AddressMode::Repeat } else { Default::default() }
        };
        let sampler = wgpu::SamplerDescriptor {
            address_mode_u: wrap(0),
            address_mode_v: wrap(1),
            mag_filter: mode,
            min_filter: mode,
            mipmap_filter: mode,
            ..Default::default()
        };
        (self.upload(texture, levels).create_view(&view), self.device.create_sampler(&sampler))
    }

    /// Each attribute has a buffer of its own. The mesh is convex, so culling does for a depth buffer.
    fn pipeline(&self, shader: &Shader, description: &Value) -> wgpu::RenderPipeline {
        let source = wgpu::ShaderSource::Wgsl(shader.wgsl().into());
        let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let attribute = |it: &Value| wgpu::vertex_attr_array![number(&it["location"]) => Float32x4];
        let attributes: Vec<_> = list(&description["attributes"]).map(attribute).collect();
        let layouts = attributes.iter().map(|attributes| wgpu::VertexBufferLayout {
            array_stride: 16,
            step_mode: Default::default(),
            attributes,
        });
        let entry_point = |stage: &str| description["entry_points"][stage].as_str();
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            vertex: wgpu::VertexState {
                module,
                entry_point: entry_point("vertex"),
                compilation_options: Default::default(),
                buffers: &layouts.collect::<Vec<_>>(),
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: entry_point("fragment"),
                compilation_options: Default::default(),
                targets: &[Some(FORMAT.into())],
            }),
            primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
            label: None,
            layout: None,
            depth_stencil: None,
            multisample: Default::default(),
            multiview: None,
            cache: None,
        })
    }

    fn bind(&self, pipeline: &wgpu::RenderPipeline, description: &Value, material: &Material) -> wgpu::BindGroup {
        let blocks: Vec<_> = list(&description["uniforms"]).map(|it| (it, self.uniforms(it))).collect();
        let textures: Vec<_> = list(&description["textures"]).map(|it| (it, self.texture(it, material))).collect();
        let entry = |binding: &Value, resource| wgpu::BindGroupEntry { binding: number(binding), resource };
        let mut entries: Vec<_> =
            blocks.iter().map(|(it, buffer)| entry(&it["binding"], buffer.as_entire_binding())).collect();
        for (it, (view, sampler)) in &textures {
            entries.push(entry(&it["binding"], wgpu::BindingResource::TextureView(view)));
            entries.push(entry(&it["sampler_binding"], wgpu::BindingResource::Sampler(sampler)));
        }
        let layout = &pipeline.get_bind_group_layout(0);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    fn draw(&self, shader: &Shader, material: &Material) -> RgbaImage {
        let description = shader.description(&material.textures, &|path| path.display().to_string());
        let (pipeline, mesh) = (self.pipeline(shader, &description), &self.scene.mesh);
        let target = self.upload(&Texture::new([RgbaImage::new(SIZE, SIZE)]), 1);
        let view = &target.create_view(&Default::default());
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &self.bind(&pipeline, &description, material), &[]);
        for (input, slot) in list(&description["attributes"]).map(|it| input(&it["name"])).zip(0..) {
            let vertex = |index| [0, 1, 2, 3].map(|part| mesh.attribute(input, part % input.width(), index));
            let vertices: Vec<_> = (0..mesh.positions.len()).map(vertex).collect();
            pass.set_vertex_buffer(slot, self.buffer(&vertices, BufferUsages::VERTEX).slice(..));
        }
        pass.set_index_buffer(self.buffer(&mesh.indices, BufferUsages::INDEX).slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..mesh.indices.len() as u32, 0, 0..1);
        drop(pass);
        let buffer =
            &self.buffer(&vec![0_u32; (SIZE * SIZE) as usize], BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE), ..Default::default() };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            target.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        RgbaImage::from_raw(SIZE, SIZE, buffer.get_mapped_range(..).to_vec()).unwrap()
    }
}

fn engine(scene: &Scene) -> Engine<'_> {
    let instance =
        wgpu::Instance::new(&wgpu::InstanceDescriptor { backends: wgpu::Backends::PRIMARY, ..Default::default() });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    Engine { device, queue, scene }
}

#[test]
fn a_long_shader_passes_values_between_its_parts() {
    let material = crate::built(&[], |_, uv| {
        let early = uv * uv;
        let late = (0..2500).fold(uv.x(), |sum, step| sum + f64::from(step) * 1e-7);
        early.swizzle(&[1, 0]).join(late * 0.5)
    });
    let (shader, scene) = (Shader::new(&material.program, &material.surface), Scene::default());
    assert!(shader.wgsl().contains("part1(fragment);"));
    let drawn = engine(&scene).draw(&shader, &material);
    crate::assert_shows("in parts", &[cpu::render(&material, &scene, SIZE, SIZE), drawn], |u, v| {
        [v * v, u * u, (u + 2499.0 * 1250e-7) / 2.0]
    });
}

#[test]
fn a_standalone_shader_draws_what_the_preview_does() {
    let cube = crate::noise(7, 1, 1, 6);
    // Hardware blends across the edges of a cube map, so each face is one colour and large.
    let faces = (0..6).map(|face| RgbaImage::from_pixel(64, 64, cube.image(face, 0)[(0, 0)]));
    let cube = std::sync::Arc::new(Texture::new(faces));
    let scene = Scene { environment: Some(cube.clone()), ..Scene::of(Shape::Sphere).at(1.35) };
    let mut material = crate::shaders::elaborate();
    material.surface.double_sided = false;
    for (pixels, (texture, _)) in material.textures.iter_mut().zip(material.program.textures.iter()) {
        let is_cube = texture.kind == fourpass_graph::ir::TextureKind::Cube;
        *pixels = if is_cube { cube.clone() } else { crate::noise(8, 8, 8, texture.images.len()) };
    }
    let (engine, preview) = (engine(&scene), cpu::render(&material, &scene, SIZE, SIZE));
    assert!(difference(&preview, &RgbaImage::new(SIZE, SIZE)).0 > 10.0);
    for write in [Shader::new, Shader::template] {
        let (mean, _) = difference(&engine.draw(&write(&material.program, &material.surface), &material), &preview);
        assert!(mean <= 1.0, "{mean}");
    }
}
