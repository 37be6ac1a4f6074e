//! Compiles the open material and draws the preview. One thread does both, so that an edit reaches its picture
//! without a trip through the window.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use fourpass_gpu::{Device, Renderer};
use fourpass_graph::{Diagnostic, Document};
use fourpass_render::{Backdrop, Camera, Light, Material, Scene, Shape};
use fourpass_workshop::{Loaded, Loader};
use iced::advanced::image::Handle;
use image::RgbaImage;

use super::filtering::Filtering;
use super::fitting::Reading;
use super::pixels::{self, Channel};
use super::whole::Whole;
use super::{Inbox, Stamp};
use crate::status;

/// While something moves, the picture shrinks until it takes no longer than this.
const BUDGET: Duration = Duration::from_millis(24);
/// The same for a whole model, which is too blurred to work in at that rate.
const MODEL_BUDGET: Duration = Duration::from_millis(50);
/// A picture that has stood this long is drawn again with more samples, for smooth outlines and grain.
const STILL: Duration = Duration::from_millis(250);
const FRAME: Duration = Duration::from_millis(15);

/// What the preview shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Graph,
    Node(Arc<str>),
    Game,
    /// The graph and the game, each in a picture of its own.
    Both,
    /// The same with one of the approximations on offer, by its place.
    Offer(usize),
    Difference,
    Passes(Range<usize>),
}

/// What the material is drawn on.
#[derive(Clone, Debug)]
pub enum Model {
    Shape(Shape),
    /// A mesh from a file, framed.
    File(Arc<Scene>),
}

impl Model {
    pub fn scene(&self) -> Scene {
        match self {
            Self::Shape(shape) => Scene::of(*shape),
            Self::File(scene) => Scene::clone(scene),
        }
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Shape(a), Self::Shape(b)) => a == b,
            (Self::File(a), Self::File(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    pub stamp: Stamp,
    pub content: Content,
    /// Which reading of the pass meter the content needs.
    pub reading: Option<u64>,
    pub model: Model,
    /// If there is one, it is drawn in place of `model`.
    pub whole: Option<Whole>,
    pub camera: Camera,
    pub light: Light,
    pub backdrop: Backdrop,
    /// The unit square in place of a mesh.
    pub flat: Option<Channel>,
    pub size: [u32; 2],
    pub time: f64,
    /// Whether another shot will follow at once, so that speed matters more than sharpness.
    pub is_moving: bool,
}

pub struct Request {
    pub shot: Shot,
    /// `None` on the model's page.
    pub document: Option<Arc<Document>>,
    /// The material that `document` is a subgraph of, if the preview shows that.
    pub outer: Option<Arc<Document>>,
    /// `document` with the inputs that the material around it gives it.
    pub in_place: Option<Arc<Document>>,
    pub loader: Arc<Loader>,
    pub reading: Option<Arc<Reading>>,
    /// Only the clock has moved on since the last request.
    pub is_next_frame: bool,
}

#[derive(Clone, Debug)]
pub struct Built {
    pub stamp: Stamp,
    pub loaded: Arc<Loaded>,
    /// What its nodes' pictures are drawn from. In a subgraph, they have the inputs of the material around it.
    pub pictured: Arc<Loaded>,
    pub read_at: SystemTime,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub shot: Shot,
    /// `None` if the material has never had a picture.
    pub picture: Option<Handle>,
    /// The game's picture, for a wipe.
    pub game: Option<Handle>,
    /// The flat view's own values, for the read-out.
    pub values: Option<Arc<RgbaImage>>,
    pub is_animated: bool,
    /// The material has an error, and this is its last good state.
    pub is_stale: bool,
    /// From the request to the first picture for it.
    pub took: Duration,
}

#[derive(Clone, Debug)]
pub enum Report {
    Built(Built),
    Drawn(Box<Frame>),
    Failed(Diagnostic),
}

#[derive(Default)]
pub struct PreviewRenderer {
    renderer: Option<Renderer>,
    built: Option<Built>,
    /// The last good material, and the state that it came from.
    good: Option<(Stamp, Material)>,
    /// The same for the material around a subgraph.
    outer: Option<(Stamp, Material)>,
    /// What is drawn, and for which state, content and reading.
    materials: Vec<Arc<Material>>,
    materials_for: Option<(Stamp, Content, Option<u64>)>,
    /// Seconds for each pixel, lately.
    cost: f64,
    rest_until: Option<Instant>,
}

impl PreviewRenderer {
    pub fn work(
        &mut self,
        request: Request,
        inbox: &Inbox<Request>,
        report: impl Fn(Report),
        tell: impl Fn(status::Message) + Sync,
    ) {
        let rest = self.rest_until.filter(|_| request.is_next_frame).map(|until| until - Instant::now());
        if rest.is_some_and(|rest| inbox.is_superseded(rest)) {
            return;
        }
        let (stamp, start) = (request.shot.stamp, Instant::now());
        let is_new = request.document.is_some() && self.built.as_ref().is_none_or(|built| built.stamp != stamp);
        if is_new {
            let is_outdated = || inbox.holds(|newer| newer.shot.stamp != stamp);
            if self.build(&request, &Filtering::new(&is_outdated, &tell)).is_none() {
                return;
            }
        }
        let drawn = self.draw(&request, 1);
        let took = start.elapsed();
        let timed = |frame| Report::Drawn(Box::new(Frame { took, ..frame }));
        // Reported together, the two cost the window one redraw.
        self.built.iter().filter(|_| is_new).for_each(|built| report(Report::Built(built.clone())));
        report(drawn.map_or_else(Report::Failed, timed));
        let pixels = f64::from(request.shot.size[0] * request.shot.size[1]);
        let is_affordable = |across: &u32| self.cost * pixels * f64::from(across * across) < STILL.as_secs_f64() / 2.0;
        let has_grain = || self.materials.iter().any(|material| material.has_solid_pattern());
        if !request.shot.is_moving
            && request.shot.flat.is_none()
            && request.shot.camera != Camera::QUAD
            && let Some(across) = [4, 2].into_iter().filter(|&across| across == 2 || has_grain()).find(is_affordable)
            && !inbox.is_superseded(STILL)
        {
            report(self.draw(&request, across).map_or_else(Report::Failed, timed));
        }
    }

    /// `None` if it was given up for a newer edit.
    fn build(&mut self, request: &Request, filtering: &Filtering) -> Option<()> {
        let (stamp, read_at) = (request.shot.stamp, SystemTime::now());
        let load = |document: &Document| filtering.load(&request.loader, document);
        let loaded = Arc::new(load(request.document.as_ref()?)?);
        let (mut outer, mut in_place) = (None, None);
        if let Some(document) = &request.outer {
            outer = Some(load(document)?);
        }
        if let Some(document) = &request.in_place {
            in_place = Some(Arc::new(load(document)?));
        }
        let or_earlier = |loaded: &Loaded, earlier: Option<(Stamp, Material)>| {
            let earlier = earlier.filter(|(good, _)| good.tab == stamp.tab);
            loaded.material().map(|material| (stamp, material)).or(earlier)
        };
        self.good = or_earlier(&loaded, self.good.take());
        self.outer = outer.and_then(|outer| or_earlier(&outer, self.outer.take()));
        self.built = Some(Built { stamp, pictured: in_place.unwrap_or_else(|| loaded.clone()), loaded, read_at });
        Some(())
    }

    fn materials_of(&self, content: &Content, reading: Option<&Reading>) -> Option<Vec<Material>> {
        let loaded = &self.built.as_ref()?.loaded;
        // With no good state to go back to, placeholders for the missing images are better than nothing.
        let patched = || {
            let (program, surface) = (loaded.compiled.program.clone(), loaded.compiled.surface.clone());
            loaded.compiled.has_picture().then(|| Material { program, surface, textures: loaded.textures.clone() })
        };
        let graph = || self.good.as_ref().map(|(_, material)| material.clone()).or_else(patched);
        Some(match content {
            Content::Graph => vec![self.outer.as_ref().map(|(_, material)| material.clone()).or_else(graph)?],
            Content::Node(id) => vec![self.built.as_ref()?.pictured.showing(id).ok()?],
            Content::Game => vec![reading?.drawn.clone()?],
            Content::Both | Content::Difference => vec![graph()?, reading?.drawn.clone()?],
            Content::Offer(place) => vec![graph()?, reading?.offers.get(*place)?.drawn.clone()],
            Content::Passes(range) => vec![reading?.fit.as_ref()?.material(range.clone())],
        })
    }

    /// With `across` samples along each side of a pixel.
    fn draw(&mut self, Request { shot, reading, document, .. }: &Request, across: u32) -> Result<Frame, Diagnostic> {
        let wanted = Some((shot.stamp, shot.content.clone(), shot.reading));
        if self.materials_for != wanted {
            let materials = document.as_ref().and_then(|_| self.materials_of(&shot.content, reading.as_deref()));
            (self.materials, self.materials_for) = (materials.into_iter().flatten().map(Arc::new).collect(), wanted);
        }
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            none => none.insert(Renderer::new(Device::Auto)?),
        };
        let scene = Scene { camera: shot.camera, light: shot.light, backdrop: shot.backdrop, ..shot.model.scene() }
            .at(shot.time);
        let budget = if shot.whole.is_some() { MODEL_BUDGET } else { BUDGET };
        let affordable = budget.as_secs_f64() / (self.cost * f64::from(shot.size[0] * shot.size[1]));
        // Whole steps, so that the sharpness does not flutter.
        let shrink = if shot.is_moving { (2.0 / affordable.sqrt()).ceil().clamp(2.0, 8.0) / 2.0 } else { 1.0 };
        let [width, height] = shot.size.map(|side| (f64::from(side * across) / shrink).ceil() as u32);

        let start = Instant::now();
        let mut pictures = Vec::new();
        if let Some(whole) = &shot.whole {
            for model in whole.models(&shot.content, &self.materials) {
                pictures.push(renderer.render_model(&model, &scene, width, height)?);
            }
        } else {
            for material in &self.materials {
                pictures.push(match shot.flat {
                    Some(_) => renderer.bake(material, &scene, width, height)?,
                    None => renderer.render(material, &scene, width, height)?,
                });
            }
        }
        pictures = pictures.into_iter().map(|picture| fourpass_render::grain::resolved(picture, across)).collect();
        let values = pictures.first().filter(|_| shot.flat.is_some()).cloned().map(Arc::new);
        if let Some(channel) = shot.flat {
            pictures = pictures.into_iter().map(|picture| pixels::flattened(picture, channel)).collect();
        }
        if let Some(game) = pictures.pop_if(|_| shot.content == Content::Difference) {
            pictures = pictures.into_iter().map(|graph| pixels::difference(graph, &game)).collect();
        }
        let took = start.elapsed();
        let cost = took.as_secs_f64() / f64::from(width * height);
        self.cost =
            if cost < self.cost || self.cost == 0.0 { (self.cost + cost) / 2.0 } else { self.cost * 0.8 + cost * 0.2 };
        // Resting as long as it worked leaves the window a core.
        self.rest_until = Some(Instant::now() + FRAME.saturating_sub(took).max(took.min(BUDGET)));

        let mut handles = pictures.into_iter().map(pixels::handle);
        let is_current = self.outer.as_ref().or(self.good.as_ref()).is_none_or(|(good, _)| *good == shot.stamp);
        Ok(Frame {
            took,
            shot: shot.clone(),
            picture: handles.next(),
            game: handles.next(),
            values,
            is_animated: shot.whole.as_ref().is_some_and(|whole| whole.is_animated)
                || self.materials.iter().any(|material| material.program.is_animated()),
            is_stale: document.is_some() && !is_current && !matches!(shot.content, Content::Node(_)),
        })
    }
}
