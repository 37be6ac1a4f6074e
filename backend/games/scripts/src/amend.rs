//! Finds the least change to an imported script that makes it draw its edited graph.
//!
//! The search for passes starts from the graph alone, and so joins, reorders and respells stages. This starts from the
//! script. It tries small changes, draws each as an import would, and keeps the one that comes nearest to the graph.

use std::collections::HashMap;
use std::sync::Arc;

use fourpass_graph::ir::TextureRef;
use fourpass_graph::{Diagnostic, Disk, Document, Surface, compile};
use fourpass_image::Texture;
use fourpass_kit::look::{Distance, Look};
use fourpass_kit::{Edits, Job, Multiplied, Setback, Shipment, names};
use fourpass_passes::{Fit, FitOptions, Target};
use fourpass_render::Material;
use image::RgbaImage;

use crate::{Drawing, Engine, Images, MAX_PATH, file_stem, identifier, tints};

const MAX_CHANGES: usize = 8;
/// The mean error, in steps of 1/255, and the share of outliers, that keeping a script's stages is worth.
const CLOSE_MEAN: f64 = 1.0;
const CLOSE_OUTLIERS: f64 = 0.005;
const ROUNDING_MEAN: f64 = 1e-4;

/// A script that changes can be tried on.
pub trait Draft: Clone {
    /// With `draws_light`, the stage that lights it is drawn as nodes, and not as `lighting: Scene`.
    fn draw(&self, name: &str, draws_light: bool, drawing: &mut Drawing);

    /// The first image of each stage.
    fn map_names(&self) -> Vec<&str>;

    /// With the colour of one stage multiplied, if it can be.
    fn tinted(&self, stage: usize, tint: [f64; 3], bench: &Bench) -> Option<Self>;

    /// With the alpha of one stage multiplied, if it can be.
    fn faded(&self, stage: usize, opacity: f64) -> Option<Self>;

    /// The ways to tint the whole picture, beside tinting one stage.
    fn all_tinted(&self, tint: [f64; 3], bench: &Bench) -> Vec<Self>;

    /// The ways to take one thing from `fitted`, which is what the search made of the graph, or to drop one stage.
    fn borrowings(&self, fitted: &Self) -> Vec<Self>;

    /// The mean error that it would be worth to avoid the less welcome changes in it.
    fn cost(&self) -> f64;

    /// Whether two surfaces agree on the settings that go in stages, and that no picture shows.
    fn has_same_stage_settings(imported: &Surface, edited: &Surface) -> bool;
}

/// Draws scripts with the images of one job, and holds them against its graph.
pub struct Bench<'a> {
    engine: &'a Engine,
    target: &'a Target,
    job: &'a Job,
    images: Images,
    /// Those that the search has made, and plain white, by [`names::key`].
    made: HashMap<String, Arc<Texture>>,
    wanted: Look,
}

impl<'a> Bench<'a> {
    /// `made` has the files of `names`, where they are not the graph's own.
    pub fn new(engine: &'a Engine, target: &'a Target, job: &'a Job, names: &[String], made: &Shipment) -> Self {
        let decode = |name: &String| {
            let bytes = made.texture(name)?.clone().into_bytes().ok()?;
            Some((names::key(name), Arc::new(Texture::new(fourpass_image::decode(&bytes, name.as_ref()).ok()?))))
        };
        let own: Vec<_> = job.images().iter().filter_map(|image| image.pixels().and(image.game_path())).collect();
        let is_new = |name: &&String| own.iter().all(|own| names::key(own) != names::key(name));
        let mut made: HashMap<_, _> = names.iter().filter(is_new).filter_map(decode).collect();
        made.insert(tints::WHITE.into(), Arc::new(Texture::new([RgbaImage::from_pixel(1, 1, [255; 4].into())])));
        let images = Images::at_their_names(own.into_iter().chain(names.iter().map(String::as_str)));
        Self { engine, target, job, images, made, wanted: Look::of(&job.material, target) }
    }

    /// Whether the graph has these images, so that tinted copies can be made.
    pub fn has_pixels(&self, names: &[String]) -> bool {
        names.iter().all(|name| self.pixels(name).is_some())
    }

    /// Whether the graph still names this image.
    pub fn reads(&self, name: &str) -> bool {
        let live = self.job.material.program.live_textures();
        let images = self.job.images().into_iter().filter(|image| live.contains(&image.id));
        images.filter_map(|image| image.game_path()).any(|own| names::key(own) == names::key(name))
    }

    /// Without any tint that its name has.
    pub(crate) fn pixels(&self, name: &str) -> Option<&RgbaImage> {
        let key = names::key(tints::split(name).0);
        let mut own = self.job.images();
        own.retain(|image| image.game_path().is_some_and(|path| names::key(path) == key));
        own.sort_by_key(|image| image.layer);
        own.iter().find_map(|image| image.pixels()).or_else(|| Some(self.made.get(&key)?.image(0, 0)))
    }

    /// The `surface` that an import of it has.
    pub fn surface_of(&self, script: &impl Draft) -> Result<Surface, Diagnostic> {
        Ok(self.material(script)?.surface)
    }

    fn graph(&self, script: &impl Draft) -> Document {
        let mut drawing = Drawing::new(self.engine, &self.job.name, "draft.mat.ron", &self.images);
        let draws_light = self.target.lights.iter().any(|&light| self.job.material.program.reads(light));
        script.draw(&self.job.name, draws_light, &mut drawing);
        drawing.finish("")
    }

    fn material(&self, script: &impl Draft) -> Result<Material, Diagnostic> {
        let compiled = compile(&self.graph(script), &Disk);
        if let Some(error) = compiled.diagnostics.into_iter().find(Diagnostic::is_error) {
            return Err(error);
        }
        let textures = compiled.program.textures.iter().map(|(texture, _)| self.texture(texture)).collect();
        Ok(Material { program: compiled.program.specialised(false), surface: compiled.surface, textures })
    }

    fn texture(&self, wanted: &TextureRef) -> Arc<Texture> {
        let keys = |texture: &TextureRef| -> Vec<String> {
            let paths = texture.images.iter().map(|image| image.game_path.as_deref().unwrap_or_default());
            paths.map(|path| names::key(tints::split(path).0)).collect()
        };
        let (graph, names) = (&self.job.material, keys(wanted));
        let mut own = graph.program.textures.iter().zip(&graph.textures);
        match (own.find(|((own, _), _)| keys(own) == names), names.as_slice()) {
            (Some((_, pixels)), _) => pixels.clone(),
            (None, [name]) if self.made.contains_key(name) => self.made[name].clone(),
            (None, _) => {
                let layers: Option<Vec<_>> = names.iter().map(|name| self.pixels(name).cloned()).collect();
                Arc::new(layers.map_or_else(|| Texture::placeholder(names.len()), Texture::new))
            }
        }
    }

    fn look(&self, script: &impl Draft) -> Option<Look> {
        Some(Look::of(&self.material(script).ok()?, self.target))
    }

    fn trial<D: Draft>(&self, script: D) -> Option<Trial<D>> {
        let look = self.look(&script)?;
        Some(Trial { distance: self.wanted.distance(&look), script, look })
    }

    /// Whether `script` draws the graph as well as `other` does.
    pub fn is_no_worse<D: Draft>(&self, script: &D, other: &D) -> bool {
        let error = |script: &D| Some(self.wanted.distance(&self.look(script)?).mean);
        error(script).zip(error(other)).is_some_and(|(own, theirs)| own <= theirs + 1e-3)
    }

    /// The first of those that do best, among those that will do at all.
    fn best<D: Draft>(&self, scripts: Vec<D>, will_do: impl Fn(&Trial<D>) -> bool) -> Option<Trial<D>> {
        let mut best: Option<Trial<D>> = None;
        for trial in scripts.into_iter().filter_map(|script| self.trial(script)).filter(will_do) {
            if trial.distance.is_exact && trial.script.cost() == 0.0 {
                return Some(trial);
            }
            if best.as_ref().is_none_or(|best| trial.beats(best)) {
                best = Some(trial);
            }
        }
        best
    }

    /// `original` with the changes that make it draw the graph. Without `fitted`, only tints are tried.
    pub fn amended<D: Draft>(&self, original: &D, fitted: Option<&D>) -> Option<D> {
        let mut current = self.trial(original.clone())?;
        let has_new_parts = self.wanted.has_more_than(&current.look);
        let needs_search = fitted.is_none() && has_new_parts;
        if needs_search || !D::has_same_stage_settings(&current.look.surface, &self.wanted.surface) {
            return None;
        }
        let edited_images = self.edited_images(original);
        if !current.distance.is_exact
            && let Some(tint) = self.whole_tint(&current.look)
        {
            let stages = edited_first(original, &edited_images);
            let mut ways: Vec<_> = stages.into_iter().filter_map(|stage| original.tinted(stage, tint, self)).collect();
            ways.extend(original.all_tinted(tint, self));
            // The screen clips after each stage, so tinting the stages is not quite tinting their sum.
            let first = self.best(ways.clone(), |trial| trial.distance.is_exact || trial.is_close());
            if fitted.is_none() {
                return first.map(|first| first.script);
            }
            // A fit is made only once the proof has refused that way, perhaps for a clip that our points all miss.
            if let Some(refused) = first.filter(|_| !has_new_parts) {
                ways.retain(|way| way.map_names() != refused.script.map_names());
            }
            return self.best(ways, |trial| trial.distance.mean < ROUNDING_MEAN).map(|best| best.script);
        }
        let as_nodes = self.tinted_as_nodes(original).filter(|_| !current.distance.is_exact);
        if let Some(trial) = as_nodes.and_then(|script| self.trial(script)).filter(|trial| trial.distance.is_exact) {
            return Some(trial.script);
        }
        // A layer that has been taken out is not to be faded to nothing.
        if fitted.is_none() && !current.distance.is_exact && current.look.has_more_than(&self.wanted) {
            return None;
        }
        for _ in 0..MAX_CHANGES {
            if current.distance.is_exact {
                break;
            }
            let mut changes = fitted.map_or(Vec::new(), |fitted| current.script.borrowings(fitted));
            changes.extend(self.stage_tints(&current, &edited_images));
            let Some(better) = self.best(changes, |trial| trial.beats(&current)) else { break };
            current = better;
        }
        // Baked images are never exact, so it need only do as well as the search has.
        let is_as_good = |fitted: Trial<D>| fitted.is_close() && current.distance.mean <= 1.25 * fitted.distance.mean;
        let is_good = current.distance.is_exact
            || (current.is_close() && fitted.and_then(|fitted| self.trial(fitted.clone())).is_some_and(is_as_good));
        is_good.then_some(current.script)
    }

    /// The [`names::key`]s of the images whose nodes have another tint than at import, or feed a new node.
    fn edited_images(&self, original: &impl Draft) -> Vec<String> {
        let (imported, edited) = (self.graph(original), &self.job.document);
        let new_nodes = edited.nodes().filter(|node| imported.node(&node.id).is_none());
        let fed: Vec<_> = new_nodes.flat_map(|node| node.links()).map(|(_, link)| link.node).collect();
        let mut images = Vec::new();
        for node in edited.nodes() {
            let old_tint = imported.node(&node.id).and_then(|old| old.fields.get("multiply"));
            if node.fields.get("multiply") != old_tint || fed.contains(&&*node.id) {
                images.extend(node.fields.get("game_path").and_then(|path| path.as_text()).map(names::key));
            }
        }
        images
    }

    /// With each texmap's new tint in every stage that has its image. Stages that read alike share one node.
    fn tinted_as_nodes<D: Draft>(&self, original: &D) -> Option<D> {
        let (imported, mut script) = (self.graph(original), original.clone());
        for Multiplied { node, before, after } in Edits::new(&self.job.document, &imported, names::key).multiplies()? {
            let image = names::key(imported.node(node)?.fields.get("game_path")?.as_text()?);
            let tint =
                [0, 1, 2].map(|part| if before.at(part) == 0.0 { 1.0 } else { after.at(part) / before.at(part) });
            for (stage, _) in original.map_names().into_iter().enumerate().filter(|(_, map)| names::key(map) == image) {
                script = script.tinted(stage, tint, self)?;
            }
        }
        Some(script)
    }

    /// The tint, if the graph is nothing but `look` tinted.
    fn whole_tint(&self, look: &Look) -> Option<[f64; 3]> {
        let tint = self.wanted.tint_between(&look.tinted([0.0; 3]), look)?;
        let is_tinted = |look: &Look| self.wanted.distance(&look.tinted(tint)).is_exact;
        (is_tinted(look) || is_tinted(&look.clipped())).then_some(tint)
    }

    /// For each stage, the tint and the opacity that the graph seems to give it.
    fn stage_tints<D: Draft>(&self, Trial { script, look, .. }: &Trial<D>, edited_images: &[String]) -> Vec<D> {
        let tinted = |stage| {
            let black = self.look(&script.tinted(stage, [0.0; 3], self)?)?;
            script.tinted(stage, self.wanted.tint_between(&black, look).filter(|&tint| tint != [1.0; 3])?, self)
        };
        let faded = |stage| {
            let clear = self.look(&script.faded(stage, 0.0)?)?;
            script.faded(stage, self.wanted.opacity_between(&clear, look).filter(|&opacity| opacity != 1.0)?)
        };
        edited_first(script, edited_images)
            .into_iter()
            .flat_map(|stage| [tinted(stage), faded(stage)])
            .flatten()
            .collect()
    }
}

/// The places of its stages. Where two multiply, a tint looks alike on both, but belongs to the one that was edited.
fn edited_first(script: &impl Draft, edited_images: &[String]) -> Vec<usize> {
    let maps = script.map_names();
    let mut stages: Vec<_> = (0..maps.len()).collect();
    stages.sort_by_key(|&stage| !edited_images.contains(&names::key(maps[stage])));
    stages
}

struct Trial<D> {
    script: D,
    look: Look,
    distance: Distance,
}

impl<D: Draft> Trial<D> {
    fn is_close(&self) -> bool {
        self.distance.mean <= CLOSE_MEAN && self.distance.outliers <= CLOSE_OUTLIERS
    }

    fn beats(&self, other: &Self) -> bool {
        let score = |trial: &Self| {
            let Distance { mean, outliers, .. } = trial.distance;
            mean.max(outliers / CLOSE_OUTLIERS * CLOSE_MEAN) + mean / 100.0 + trial.script.cost()
        };
        score(self) < score(other) - 0.001
    }
}

/// Among a stack's natives, it tells that the user has lowered the number of passes.
#[derive(Debug)]
pub struct StageLimit;

impl StageLimit {
    /// Adds it to a fit, if `options` have a limit.
    pub fn note(mut fit: Fit, options: &FitOptions) -> Fit {
        if options.max_passes.is_some() {
            Arc::make_mut(&mut fit.stack).natives.add(Self);
        }
        fit
    }
}

/// What the search would note about a surface. It is left to the search to refuse one.
pub fn surface_notes(target: &Target, surface: &Surface) -> Result<Vec<Diagnostic>, Setback> {
    let notes = (target.check_surface)(surface).map_err(|_| Setback::NeedsFit)?;
    Ok(notes.iter().map(|note| Diagnostic::note(note).on_field("surface")).collect())
}

/// For the image of each fitted stage, the place among the `original` ones of the stage that it stands for.
pub fn counterparts(original: &[&str], fitted: &[&str]) -> Vec<Option<usize>> {
    let is_same = |old: &str, new: &str| names::key(old) == names::key(new);
    let is_copy = |old: &str, new: &str| {
        let (own, is_cut_short) = (identifier(file_stem(old)), new.len() == MAX_PATH);
        file_stem(new).rsplit_once('_').is_some_and(|(label, _)| label == own || is_cut_short && own.starts_with(label))
    };
    let mut places = vec![None; fitted.len()];
    for is_counterpart in [is_same as fn(&str, &str) -> bool, is_copy] {
        for (index, new) in fitted.iter().enumerate() {
            let is_free = |&place: &usize| !places.contains(&Some(place)) && is_counterpart(original[place], new);
            places[index] = places[index].or((0..original.len()).find(is_free));
        }
    }
    places
}
