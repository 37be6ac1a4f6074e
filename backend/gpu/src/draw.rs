//! One picture, drawn and read back.

use fourpass_graph::Diagnostic;
use image::RgbaImage;
use wgpu::{BindingResource, TextureFormat, TextureUsages};

use crate::gpu::{Gpu, Prepared};
use crate::uploads::{buffer, new_texture, write_image};

/// Not sRGB: all maths is on stored values.
pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// What pictures of one size are drawn into.
pub struct Target {
    size: [u32; 2],
    color: wgpu::Texture,
    depth: wgpu::TextureView,
    readback: wgpu::Buffer,
}

impl Target {
    fn new(device: &wgpu::Device, size: [u32; 2]) -> Self {
        let texture = |format, usage| {
            new_texture(device, [size[0], size[1], 1], format, usage | TextureUsages::RENDER_ATTACHMENT)
        };
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let readback =
            wgpu::BufferDescriptor { label: None, size: Self::bytes(size), usage, mapped_at_creation: false };
        Self {
            size,
            color: texture(COLOR_FORMAT, TextureUsages::COPY_SRC | TextureUsages::COPY_DST),
            depth: texture(DEPTH_FORMAT, TextureUsages::empty()).create_view(&Default::default()),
            readback: device.create_buffer(&readback),
        }
    }

    fn row_bytes(width: u32) -> u32 {
        (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    pub fn bytes([width, height]: [u32; 2]) -> u64 {
        u64::from(Self::row_bytes(width)) * u64::from(height)
    }

    fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let view = &self.color.create_view(&Default::default());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    /// Submits the drawing and waits for its pixels.
    fn read(&self, gpu: &Gpu, mut encoder: wgpu::CommandEncoder) -> Option<RgbaImage> {
        let [width, height] = self.size;
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(Self::row_bytes(width)), ..Default::default() };
        let into = wgpu::TexelCopyBufferInfo { buffer: &self.readback, layout };
        encoder.copy_texture_to_buffer(self.color.as_image_copy(), into, self.color.size());
        gpu.queue.submit([encoder.finish()]);
        let (mapped, outcome) = std::sync::mpsc::channel();
        self.readback.map_async(wgpu::MapMode::Read, .., move |result| _ = mapped.send(result));
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).ok()?;
        outcome.try_recv().ok()?.ok()?;
        let padded = self.readback.get_mapped_range(..);
        let rows = padded.chunks(Self::row_bytes(width) as usize).map(|row| &row[..4 * width as usize]);
        let pixels = rows.collect::<Vec<_>>().concat();
        drop(padded);
        self.readback.unmap();
        RgbaImage::from_raw(width, height, pixels)
    }
}

impl Gpu {
    /// `None` if the device has been lost.
    pub fn draw(
        &mut self,
        prepared: &Prepared,
        pipeline: &wgpu::RenderPipeline,
    ) -> Result<Option<RgbaImage>, Diagnostic> {
        // wgpu panics if a resource that it has complained about is mapped, or its device is lost meanwhile.
        let picture = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.submit(prepared, pipeline)));
        let is_sound = self.verdict()?;
        let picture = picture.ok().flatten().filter(|_| is_sound);
        self.frames += usize::from(picture.is_some());
        Ok(picture)
    }

    fn submit(&mut self, prepared: &Prepared, pipeline: &wgpu::RenderPipeline) -> Option<RgbaImage> {
        let frame = &prepared.lowered.frame;
        let target = self.target.take().filter(|it| it.size == frame.size);
        let target = target.unwrap_or_else(|| Target::new(&self.device, frame.size));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = target.begin(&mut encoder);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.bind(prepared, pipeline), &[]);
        if prepared.lowered.position.is_some() {
            let backdrop = frame.scene.backdrop.picture(frame.size[0], frame.size[1]);
            write_image(&self.queue, &target.color, wgpu::Origin3d::ZERO, &backdrop);
            let mesh = self.uploads.mesh(&self.device, &frame.scene.mesh);
            if mesh.indices.size() > 0 {
                pass.set_vertex_buffer(0, mesh.vertices.slice(..));
                pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..(mesh.indices.size() / 4) as u32, 0, 0..1);
            }
        } else {
            pass.draw(0..3, 0..1);
        }
        drop(pass);
        let picture = target.read(self, encoder)?;
        self.target = Some(target);
        Some(picture)
    }

    fn bind(
        &mut self,
        Prepared { lowered, preview, .. }: &Prepared,
        pipeline: &wgpu::RenderPipeline,
    ) -> wgpu::BindGroup {
        let (frame, uniforms) = (&lowered.frame, lowered.uniforms());
        let rows = frame.scene.camera.projection(frame.size[0], frame.size[1]).into_iter().flatten();
        // The two zeros pad an empty list to the least size that the shader's struct can have.
        let values = preview.values.iter().map(|id| uniforms[id.index()]).chain([0.0; 2]);
        let floats: Vec<_> = rows.chain(frame.size.map(f64::from)).chain(values).map(|it| it as f32).collect();
        let values = buffer(&self.device, &floats, wgpu::BufferUsages::STORAGE);
        let view = |&id| self.uploads.texture(&self.device, &self.queue, fourpass_render::texture(&frame.textures, id));
        let views: Vec<_> = preview.textures.iter().map(view).collect();
        let resources = [values.as_entire_binding()].into_iter().chain(views.iter().map(BindingResource::TextureView));
        let entries: Vec<_> =
            resources.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &pipeline.get_bind_group_layout(0);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}
