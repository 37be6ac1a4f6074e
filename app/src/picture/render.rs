//! `fourpass render`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use fourpass_gpu::Renderer;
use fourpass_graph::{Diagnostic, Document, fs};
use fourpass_image::{Encoding, MAX_IMAGE_BYTES, MAX_SIZE, Texture};
use fourpass_kit::Game;
use fourpass_render::{Backdrop, Camera, Material, Model, Scene, Shape, cpu, grain};
use fourpass_workshop::{accepted_method, animation, image_file, is_model, model_as_drawn, plan_export};
use image::RgbaImage;

use super::view::View;
use super::{Drawing, extension};
use crate::export::Fitting;
use crate::mesh::{MeshChoice, own_mesh_warning};
use crate::session::Session;
use crate::terminal::{fail, progress_bar};
use crate::values::{angles, backdrop, path_ending_in, size, target_parser};

/// Frames in a .gif or .apng file unless `--frames` says otherwise.
const DEFAULT_FRAMES: u32 = 50;

/// Write the preview's picture, still or animated
#[derive(clap::Args)]
#[command(mut_group("Fitting", |options| options.requires("target")))]
#[command(after_help = "Examples:\n  fourpass render water.mat.ron -o water.png --mesh quad --time 1.5\n  \
    fourpass render flag.mat.ron -o flag.gif --mesh pole.obj --frames 40 --smooth")]
pub struct Render {
    /// A .png, .tga or .dds file; or for an animation .gif, .apng, or .png with `--frames`
    #[arg(short, long, value_name = "OUT", value_parser = path_ending_in(&["png", "tga", "dds", "gif", "apng"]))]
    output: PathBuf,
    /// quad, sphere, cube, cylinder, torus, terrain, an .obj, .gltf or .glb file, or a game's model [default: sphere]
    #[arg(long, value_name = "M")]
    mesh: Option<MeshChoice>,
    /// Pixels: N, or WIDTHxHEIGHT
    #[arg(long, value_name = "N", default_value = "512", value_parser = size)]
    size: [u32; 2],
    /// A colour in 0..255, or `chequer`
    #[arg(long, value_name = "R,G,B", default_value = "0,0,0", value_parser = backdrop)]
    background: Backdrop,
    /// Move the camera round the mesh by these many degrees
    #[arg(long, value_name = "YAW,PITCH", default_value = "0,0", value_parser = angles, allow_hyphen_values = true)]
    orbit: [f64; 2],
    #[command(flatten)]
    view: View,
    /// Take the camera once round the mesh during an animation
    #[arg(long)]
    turntable: bool,
    /// Light surfaces whose `lighting` is `Scene`, in place of the neutral light
    #[arg(long)]
    lit: bool,
    /// A DDS cube map for `reflection`, in place of the built-in sky
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// Smooth the edges, with four samples for each pixel
    #[arg(long)]
    smooth: bool,
    /// Take no more samples where a solid pattern is finer than a pixel
    #[arg(long)]
    grainy: bool,
    /// Draw the export as this game would
    #[arg(long = "as", value_name = "TARGET", value_parser = target_parser(), conflicts_with = "node")]
    target: Option<&'static dyn Game>,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    drawing: Drawing,
}

/// What is in the picture.
enum Subject {
    /// On the scene's mesh.
    Material(Box<Material>),
    Model(Model),
}

impl Subject {
    /// Along each side of a pixel.
    fn samples_needed(&self, scene: &Scene, size: [u32; 2]) -> u32 {
        match self {
            // The quad shows a material texel for texel, as a bake does.
            _ if scene.camera == Camera::QUAD => 1,
            Self::Material(material) => material.samples_across(scene, size),
            Self::Model(model) if model.materials.iter().flatten().any(|material| material.has_solid_pattern()) => {
                let mut renderer = cpu::ModelRenderer::default();
                grain::samples_across(scene, size, |scene, side| renderer.render(model, scene, side, side))
            }
            _ => 1,
        }
    }
}

impl Render {
    pub fn run(&self) -> ExitCode {
        let (frames, format) = (self.drawing.frames, extension(&self.output));
        let misuse = if matches!(&*format, "tga" | "dds") && frames > Some(1) {
            Some("an animation needs a .gif, .apng or .png file".to_owned())
        } else if self.drawing.node.is_some() && is_model(&self.drawing.file) {
            Some("`--node` needs one material, and this is a model".to_owned())
        } else {
            let is_too_large = self.smooth && self.size.iter().any(|&side| side > MAX_SIZE / 2);
            is_too_large.then(|| format!("`--smooth` takes sizes up to {}", MAX_SIZE / 2))
        };
        if let Some(misuse) = misuse {
            fail(&Diagnostic::error(misuse));
            return ExitCode::from(2);
        }
        let frames = frames.unwrap_or(if matches!(&*format, "gif" | "apng") { DEFAULT_FRAMES } else { 1 });
        if is_model(&self.drawing.file) {
            return match Renderer::new(self.drawing.device) {
                Ok(mut renderer) => self.drawing.inputs.run(|session| self.draw_model(session, &mut renderer, frames)),
                Err(error) => fail(&error),
            };
        }
        self.drawing.run(&self.output, |session, renderer, document, material| {
            let scene = self.scene(session, document.name())?;
            let material =
                self.target.map_or(Ok(material), |game| self.as_drawn_by(game, document, &scene, session))?;
            self.encode(renderer, &Subject::Material(Box::new(material)), &scene, frames)
        })
    }

    /// The picture is written even if some materials fail, so that the rest can be seen.
    fn draw_model(&self, session: &mut Session, renderer: &mut Renderer, frames: u32) -> Result<(), Diagnostic> {
        let Some(opened) = session.open_model(&self.drawing.file) else { return Ok(()) };
        session.say(&self.mesh.as_ref().map(|_| own_mesh_warning(&opened.path)));
        let geometry = &opened.mesh.geometry;
        let mut scene = Scene::around_model(geometry);
        let camera = self.view.camera(scene.camera, &geometry.viewpoints, || geometry.bounds().1);
        scene.camera = camera.map_err(|error| error.in_file(&opened.path))?;
        let scene = self.surround(session, scene)?;

        let loaded = session.loader.load_model(&opened);
        session.inputs.extend(loaded.files);
        let (model, diagnostics) = match self.target {
            Some(game) => model_as_drawn(
                session.loader,
                &opened,
                &self.fitting.settings(game, self.drawing.colors, session),
                &progress_bar(),
            ),
            None => (loaded.model, loaded.diagnostics),
        };
        session.say(&diagnostics);
        session.write(&self.output, &self.encode(renderer, &Subject::Model(model), &scene, frames)?)
    }

    /// The contents of the output file.
    fn encode(
        &self,
        renderer: &mut Renderer,
        subject: &Subject,
        scene: &Scene,
        frames: u32,
    ) -> Result<Vec<u8>, Diagnostic> {
        let needed = if self.grainy { 1 } else { subject.samples_needed(&self.drawing.frame(scene, 0), self.size) };
        let across = needed.max(if self.smooth { 2 } else { 1 });
        if let Subject::Material(material) = subject
            && (frames, across, &*extension(&self.output)) == (1, 1, "png")
        {
            return renderer.render_png(material, &self.drawing.frame(scene, 0), self.size);
        }
        let mut picture = |frame| self.picture(renderer, subject, &self.scene_of_frame(scene, frame, frames), across);
        let mut pictures = (0..frames).map(&mut picture);
        match &*extension(&self.output) {
            "gif" => animation::gif(self.size, self.drawing.fps, &mut pictures, &progress_bar()),
            _ if frames > 1 => animation::apng(self.size, self.drawing.fps, &mut pictures, &progress_bar()),
            _ => Ok(image_file(&picture(0)?, &self.output, Encoding::Bgra)),
        }
    }

    fn as_drawn_by(
        &self,
        game: &'static dyn Game,
        document: &Document,
        scene: &Scene,
        session: &mut Session,
    ) -> Result<Material, Diagnostic> {
        let mut settings = self.fitting.settings(game, self.drawing.colors, session);
        // An approximation is made for the mesh that it will be seen on.
        if settings.fit.approximate || accepted_method(document, game).is_some() {
            settings.use_mesh(scene.mesh.clone(), None);
        }
        let exported =
            plan_export(session.loader, vec![document.clone()], &settings, &|_, _| true).materials.swap_remove(0);
        let (mut errors, notes): (Vec<_>, Vec<_>) = exported.diagnostics.into_iter().partition(Diagnostic::is_error);
        let last_error = errors.pop();
        session.say(notes.iter().chain(&errors));
        // Where a sheet stands in for game files, there are no bytes to read back.
        let drawn = exported.drawn.or_else(|| exported.fit.map(|fit| fit.material(0..usize::MAX)));
        last_error.map_or_else(|| drawn.ok_or_else(|| Diagnostic::error("the export has no picture")), Err)
    }

    fn scene(&self, session: &mut Session, material: &str) -> Result<Scene, Diagnostic> {
        let mut scene = self.mesh.as_ref().unwrap_or(&MeshChoice::Shape(Shape::Sphere)).scene(session, material)?;
        scene.camera = self.view.camera(scene.camera, &[], || scene.mesh.bounds().1)?;
        self.surround(session, scene)
    }

    fn surround(&self, session: &mut Session, mut scene: Scene) -> Result<Scene, Diagnostic> {
        session.inputs.extend(self.environment.clone());
        scene.camera.orbit(self.orbit[0], self.orbit[1]);
        scene.light.lights_scene = self.lit;
        scene.backdrop = self.background;
        scene.environment = self.environment.as_deref().map(cube_map).transpose()?;
        Ok(scene)
    }

    fn scene_of_frame(&self, scene: &Scene, frame: u32, frames: u32) -> Scene {
        let mut scene = self.drawing.frame(scene, frame);
        if self.turntable {
            scene.camera.orbit(360.0 * f64::from(frame) / f64::from(frames), 0.0);
        }
        scene
    }

    /// With `across` samples along each side of a pixel.
    fn picture(
        &self,
        renderer: &mut Renderer,
        subject: &Subject,
        scene: &Scene,
        across: u32,
    ) -> Result<RgbaImage, Diagnostic> {
        let [width, height] = self.size.map(|side| side * across);
        let picture = match subject {
            Subject::Material(material) => renderer.render(material, scene, width, height)?,
            Subject::Model(model) => renderer.render_model(model, scene, width, height)?,
        };
        Ok(grain::resolved(picture, across))
    }
}

fn cube_map(path: &Path) -> Result<Arc<Texture>, Diagnostic> {
    match fourpass_workshop::decode_image(&fs::read(path, MAX_IMAGE_BYTES)?, path)
        .map_err(|error| error.in_file(path))?
    {
        faces if faces.len() == 6 => Ok(Arc::new(Texture::new(faces))),
        _ => Err(Diagnostic::error("this is not a cube map").in_file(path)),
    }
}
