//! What surrounds a material: the mesh, the camera, the light and the clock.

use std::sync::Arc;

use fourpass_graph::Vector;
use fourpass_graph::ir::Input;
use fourpass_image::Texture;
use glam::{DVec3, dvec3};
use image::RgbaImage;

use crate::shapes::HALF;
use crate::{Geometry, Mesh, Shape, Viewpoint};

#[derive(Clone, Debug)]
pub struct Scene {
    pub mesh: Arc<Mesh>,
    pub camera: Camera,
    /// In seconds.
    pub time: f64,
    pub entity_time: f64,
    pub light: Light,
    /// A cube map for `reflection`. Without one, a built-in sky.
    pub environment: Option<Arc<Texture>>,
    pub backdrop: Backdrop,
    pub entity_color: [f64; 4],
    pub team_color: [f64; 4],
}

/// Looks at `target` from `distance` away. With no yaw or pitch it looks along +X, with +Z up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub target: [f64; 3],
    pub distance: f64,
    /// Degrees anticlockwise, seen from above.
    pub yaw: f64,
    /// Degrees downwards.
    pub pitch: f64,
    /// Degrees across the shorter side of the picture.
    pub field_of_view: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Towards the light, at any length.
    pub direction: [f64; 3],
    pub color: [f64; 3],
    pub ambient: [f64; 3],
    /// Whether it also lights surfaces whose `lighting` is `Scene`, and the lightmap and vertex light.
    /// Otherwise those are white.
    pub lights_scene: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backdrop {
    Color([u8; 3]),
    /// Grey squares, which show transparency.
    Chequer,
}

impl Scene {
    pub fn of(shape: Shape) -> Self {
        let (yaw, pitch, radius) = match shape {
            Shape::Quad => return Self::new(shape.mesh(), Camera::QUAD),
            Shape::Sphere => (0.0, 10.0, 68.0),
            Shape::Cube => (32.0, 24.0, 110.0),
            Shape::Cylinder => (0.0, 22.0, 90.0),
            Shape::Torus => (0.0, 42.0, 67.0),
            Shape::Terrain => (15.0, 42.0, 95.0),
        };
        Self::new(shape.mesh(), Camera { yaw, pitch, ..Camera::framing([0.0; 3], radius) })
    }

    /// Frames any mesh, and works out the normals and tangents that it lacks.
    pub fn around(mesh: impl Into<Arc<Mesh>>) -> Self {
        let mut mesh = mesh.into();
        if !mesh.is_complete() {
            Arc::make_mut(&mut mesh).complete();
        }
        let camera = Camera::overlooking(mesh.bounds());
        Self::new(mesh, camera)
    }

    /// Frames the parts of a [`Model`](crate::Model). The scene has no mesh of its own.
    pub fn around_model(geometry: &Geometry) -> Self {
        Self::new(Arc::default(), Camera::overlooking(geometry.bounds()))
    }

    fn new(mesh: Arc<Mesh>, camera: Camera) -> Self {
        Self {
            mesh,
            camera,
            time: 0.0,
            entity_time: 0.0,
            light: Light::default(),
            environment: None,
            backdrop: Backdrop::Color([0; 3]),
            entity_color: [1.0; 4],
            team_color: [0.8, 0.1, 0.1, 1.0],
        }
    }

    /// The same scene with both clocks at `seconds`.
    pub fn at(self, seconds: f64) -> Self {
        Self { time: seconds, entity_time: seconds, ..self }
    }

    /// The value of an input that holds for a whole frame. Any other is given as at the middle of the quad.
    pub fn input(&self, input: Input) -> Vector {
        let axis = |index: usize| DVec3::to_array(&self.camera.axes()[index]).into();
        match input {
            Input::Time => self.time.into(),
            Input::EntityTime => self.entity_time.into(),
            Input::Eye => self.camera.eye().into(),
            Input::CameraRight => axis(0),
            Input::CameraUp => axis(1),
            Input::CameraForward => axis(2),
            Input::LightDirection => DVec3::from(self.light.direction).normalize_or_zero().to_array().into(),
            Input::LightColor => self.light.color.into(),
            Input::AmbientColor => self.light.ambient.into(),
            Input::EntityColor => self.entity_color.into(),
            Input::TeamColor => self.team_color.into(),
            Input::Uv(_) | Input::LightmapUv | Input::ScreenUv => [0.5; 2].into(),
            Input::Position | Input::LocalPosition => Camera::QUAD.target.into(),
            Input::Normal | Input::LocalNormal => [-1.0, 0.0, 0.0].into(),
            Input::Tangent => [0.0, -1.0, 0.0, 1.0].into(),
            Input::VertexColor => [1.0; 4].into(),
            Input::Lightmap | Input::VertexLight => [1.0; 3].into(),
            Input::Backdrop => self.backdrop.pixel(0, 0, 1).map(|part| f64::from(part) / 255.0).into(),
        }
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self::of(Shape::Quad)
    }
}

impl Camera {
    /// At the origin, where the quad fills a square picture.
    pub const QUAD: Self =
        Self { target: [HALF as f64, 0.0, 0.0], distance: HALF as f64, yaw: 0.0, pitch: 0.0, field_of_view: 90.0 };

    fn framing(target: [f64; 3], radius: f64) -> Self {
        let field_of_view = 36_f64;
        Self { target, distance: radius / (field_of_view / 2.0).to_radians().sin(), field_of_view, ..Self::QUAD }
    }

    fn overlooking((centre, radius): ([f32; 3], f32)) -> Self {
        let radius = if radius > 0.0 { f64::from(radius) * 1.05 } else { 1.0 };
        Self { yaw: 60.0, pitch: 20.0, ..Self::framing(centre.map(f64::from), radius) }
    }

    /// At a viewpoint in or near something of this radius. The target is close by, and so is the near plane.
    pub fn standing(&Viewpoint { eye, yaw, pitch, field_of_view, .. }: &Viewpoint, radius: f64) -> Self {
        let distance = if radius > 0.0 { radius / 64.0 } else { 1.0 };
        let mut camera = Self { target: eye, distance, yaw, pitch, field_of_view };
        camera.target = (DVec3::from(eye) + camera.axes()[2] * distance).into();
        camera
    }

    /// Goes round the target by these many degrees.
    pub fn orbit(&mut self, yaw: f64, pitch: f64) {
        self.yaw = (self.yaw + yaw).rem_euclid(360.0);
        self.pitch = (self.pitch + pitch).clamp(-90.0, 90.0);
    }

    /// A factor above 1 moves closer.
    pub fn zoom(&mut self, factor: f64) {
        self.distance = (self.distance / factor).clamp(1e-6, 1e9);
    }

    pub fn eye(&self) -> [f64; 3] {
        (DVec3::from(self.target) - self.axes()[2] * self.distance).into()
    }

    /// Right, up and forward.
    fn axes(&self) -> [DVec3; 3] {
        let ((sin_yaw, cos_yaw), (sin, cos)) = (self.yaw.to_radians().sin_cos(), self.pitch.to_radians().sin_cos());
        let (right, forward) = (dvec3(sin_yaw, -cos_yaw, 0.0), dvec3(cos * cos_yaw, cos * sin_yaw, -sin));
        [right, right.cross(forward), forward]
    }

    /// The rows that take a world position to clip space. Depth is 1 at the near plane and 0 at infinity.
    pub fn projection(&self, width: u32, height: u32) -> [[f64; 4]; 4] {
        let [right, up, forward] = self.axes();
        let focal = f64::from(width.min(height)) / (self.field_of_view / 2.0).to_radians().tan();
        let row = |axis: DVec3| axis.extend(-axis.dot(self.eye().into())).to_array();
        let near = [0.0, 0.0, 0.0, self.distance / 64.0];
        [row(right * focal / f64::from(width)), row(up * focal / f64::from(height)), near, row(forward)]
    }
}

impl Default for Light {
    fn default() -> Self {
        Self { direction: [-0.62, 0.42, 0.66], color: [1.0; 3], ambient: [0.2; 3], lights_scene: false }
    }
}

impl Backdrop {
    fn pixel(self, x: u32, y: u32, square: u32) -> [u8; 4] {
        match self {
            Self::Color([red, green, blue]) => [red, green, blue, 255],
            Self::Chequer if (x / square + y / square).is_multiple_of(2) => [58, 60, 66, 255],
            Self::Chequer => [92, 95, 102, 255],
        }
    }

    /// The picture before anything is drawn.
    pub fn picture(self, width: u32, height: u32) -> RgbaImage {
        let mut picture = RgbaImage::new(width, height);
        self.fill([width, height], 0, &mut picture);
        picture
    }

    /// Whole rows of that, from row `top`.
    pub(crate) fn fill(self, [width, height]: [u32; 2], top: usize, rows: &mut [u8]) {
        let square = width.min(height).div_ceil(16).max(1);
        let patterns = [0, square].map(|y| (0..width).flat_map(|x| self.pixel(x, y, square)).collect::<Vec<_>>());
        for (row, y) in rows.chunks_exact_mut(4 * width.max(1) as usize).zip(top..) {
            row.copy_from_slice(&patterns[y / square as usize % 2]);
        }
    }
}
