//! Blurs and other texture filters of Fourpass.
//!
//! A filter node leaves a [`Recipe`] in the compiled material. The [`Maker`] draws its inputs over the unit UV square,
//! treats them, and gives an ordinary texture, which both renderers and every exporter then read. Every treatment
//! wraps round the edges.
//!
//! ```
//! use fourpass_graph::{Disk, Document, compile};
//!
//! let text = r#"Material(version: 1, nodes: { "a": Checker(), "b": Blur(color: "a", size: 64) }, output: (color: "b"))"#;
//! let compiled = compile(&Document::parse(text, None, fourpass_nodes::library())?, &Disk);
//! let mut textures = vec![fourpass_image::Texture::placeholder(1).into()];
//! assert!(fourpass_filters::Maker::default().make(&compiled, &mut textures, &[]).is_empty());
//! assert_eq!(textures[0].size(), (64, 64));
//! # Ok::<(), fourpass_graph::Diagnostic>(())
//! ```

mod blur;
mod cache;
mod distance;
mod inputs;
mod palette;
mod relief;
mod scatter;
mod square;
mod tiling;

use std::sync::Arc;

use fourpass_graph::ir::{Recipe, TextureId, Treatment};
use fourpass_graph::{Compiled, Diagnostic};
use fourpass_image::Texture;
use image::RgbaImage;
use rustc_hash::FxHashSet;

use cache::Cache;
use inputs::Inputs;
pub use palette::ColorTable;

/// The most texels that the filters of one material may make, frames included.
pub const MAX_TEXELS: u64 = 128 << 20;
/// What is said of a filter that was no longer wanted.
pub const CANCELLED: &str = "the filter was cancelled";
/// The side of a texture whose recipe and inputs ask for none.
const USUAL_SIDE: u32 = 512;
/// Dithering is meant to be seen, so it starts from fewer texels.
const USUAL_PALETTE_SIDE: u32 = 256;
/// A narrow blur raises the side no further than this.
const FINE_SIDE: u32 = 1024;
const LARGEST_SIDE: u32 = 4096;

/// Asked as the work goes on, from any thread. Once it has said no, it must go on saying so.
pub type IsWanted<'a> = &'a (dyn Fn() -> bool + Sync);

/// Follows recipes, and remembers what it made. Keep one and share it between threads.
#[derive(Default)]
pub struct Maker {
    cache: Cache,
}

/// A texture that could not be made, and so is still a placeholder.
pub struct Unmade {
    pub texture: TextureId,
    /// `None` if it reads a texture that has failed already.
    pub cause: Option<Diagnostic>,
}

impl Maker {
    /// Replaces the placeholder of each texture that has a recipe. `failed` are the images that could not be loaded.
    pub fn make(&self, compiled: &Compiled, textures: &mut [Arc<Texture>], failed: &[TextureId]) -> Vec<Unmade> {
        self.make_while(compiled, textures, failed, &|| true)
    }

    /// The same, until it is no longer wanted. From then on, only the textures that were made before are given.
    pub fn make_while(
        &self,
        compiled: &Compiled,
        textures: &mut [Arc<Texture>],
        failed: &[TextureId],
        is_wanted: IsWanted,
    ) -> Vec<Unmade> {
        let (mut unmade, mut keys, mut texels) = (Vec::<Unmade>::new(), FxHashSet::default(), 0);
        for recipe in &compiled.recipes {
            let inputs = Inputs::new(&compiled.program, recipe, textures);
            let has_failed = |id| failed.contains(&id) || unmade.iter().any(|it| it.texture == id);
            if inputs.texture_ids().any(has_failed) {
                unmade.push(Unmade { texture: recipe.texture, cause: None });
                continue;
            }
            if inputs.read_what_only_the_game_has() {
                let error = Diagnostic::error("it cannot be worked out from an image that only the game has")
                    .with_help("give the texmap before it an `image`, or choose the game's folder");
                unmade.push(Unmade { texture: recipe.texture, cause: Some(error) });
                continue;
            }
            let side = side(recipe, inputs.largest_side(), compiled.surface.texture_size());
            let key = inputs.key(side);
            let added = if keys.contains(&key) { 0 } else { texel_count(side, recipe) };
            if texels + added > MAX_TEXELS {
                let message = format!("the filters come to more than the limit of {} million texels", MAX_TEXELS >> 20);
                let error = Diagnostic::error(message).with_help("lower `size` or `frames`");
                unmade.push(Unmade { texture: recipe.texture, cause: Some(error) });
                continue;
            }
            texels += added;
            keys.insert(key);
            match self.cache.get_or_make(key, || follow(recipe, &inputs, side, is_wanted)) {
                Some(texture) => textures[recipe.texture.0 as usize] = texture,
                None => {
                    let error = Diagnostic::error(CANCELLED).with_help("the next edit runs it again");
                    unmade.push(Unmade { texture: recipe.texture, cause: Some(error) });
                }
            }
        }
        unmade
    }

    /// Lets go of the textures that nothing uses, but for the latest, up to this many texels.
    pub fn keep_only(&self, texels: u64) {
        self.cache.keep_only(texels);
    }
}

/// The recipes that the material's outputs need, in their order.
pub fn needed_recipes(compiled: &Compiled) -> Vec<Recipe> {
    let program = &compiled.program;
    let (mut textures, mut needed) = (program.live_textures(), Vec::new());
    for recipe in compiled.recipes.iter().rev() {
        if textures.contains(&recipe.texture) {
            let behind = program.needed_by(recipe.color.into_iter().chain(recipe.number));
            textures.extend(
                program.insts().filter(|(val, _)| behind[val.index()]).flat_map(|(_, inst)| inst.op.textures()),
            );
            needed.push(recipe.clone());
        }
    }
    needed.reverse();
    needed
}

/// About how many texels a material's filters make, if its largest image has this side.
pub fn estimated_texels(compiled: &Compiled, largest_image: Option<u32>) -> u64 {
    let texels = |recipe| texel_count(side(recipe, largest_image, compiled.surface.texture_size()), recipe);
    compiled.recipes.iter().map(texels).sum()
}

fn texel_count(side: u32, recipe: &Recipe) -> u64 {
    u64::from(side).pow(2) * u64::from(recipe.frames.count())
}

fn side(recipe: &Recipe, largest_input: Option<u32>, export_size: Option<u32>) -> u32 {
    let of_inputs = largest_input.map(|side| side.next_power_of_two().min(LARGEST_SIDE));
    let least = match recipe.treatment {
        // Resizing a dithered picture undoes the work, so it is made at the size that it will have.
        Treatment::Palette { .. } => return recipe.size.or(export_size).or(of_inputs).unwrap_or(USUAL_PALETTE_SIDE),
        // Two texels to a standard deviation draw a Gaussian well.
        Treatment::Blur { sigma, .. } | Treatment::Sharpen { sigma, .. } | Treatment::Curvature { sigma, .. } => {
            ((2.0 / sigma) as u32).clamp(USUAL_SIDE, FINE_SIDE).next_power_of_two()
        }
        _ => USUAL_SIDE,
    };
    recipe.size.unwrap_or(least.max(of_inputs.unwrap_or(0)).max(export_size.unwrap_or(0)))
}

/// `None` if it stops being wanted, because a treatment may then have left its picture unfinished.
fn follow(recipe: &Recipe, inputs: &Inputs, side: u32, is_wanted: IsWanted) -> Option<Texture> {
    let frames = (0..recipe.frames.count()).take_while(|_| is_wanted());
    let frames: Vec<_> = frames.map(|frame| treat(&recipe.treatment, inputs, side, frame, is_wanted)).collect();
    is_wanted().then(|| Texture::new(frames))
}

/// One frame of a texture. The slowest treatments ask for each row whether it is still wanted.
fn treat(treatment: &Treatment, inputs: &Inputs, side: u32, frame: u32, is_wanted: IsWanted) -> RgbaImage {
    let (color, number) = (|| inputs.color(side, frame), || inputs.number(side, frame));
    let texels = |length: f64| length * f64::from(side);
    match *treatment {
        Treatment::None => color(),
        Treatment::Blur { sigma, weighs_alpha: false } => blur::blur(&color(), texels(sigma)),
        Treatment::Blur { sigma, weighs_alpha: true } => blur::blur_by_alpha(&color(), texels(sigma)),
        Treatment::Sharpen { sigma, amount } => blur::sharpen(&color(), texels(sigma), amount as f32),
        Treatment::SlopeBlur { distance, gather } => {
            relief::slope_blur(&color(), &number(), texels(distance), gather, is_wanted)
        }
        Treatment::Distance { range, side } => distance::field(&number(), texels(range), side).grey(),
        Treatment::Bevel { width, profile, sigma } => {
            blur::blur_plane(&distance::bevel(&number(), texels(width), profile), texels(sigma)).grey()
        }
        Treatment::Occlusion { depth, radius } => {
            relief::occlusion(&number(), texels(depth), texels(radius), is_wanted).grey()
        }
        Treatment::Curvature { sigma, strength } => relief::curvature(&number(), texels(sigma), strength as f32).grey(),
        Treatment::Scatter(ref scattering) => scatter::scatter(color(), &number(), scattering),
        Treatment::Tileable { overlap } => tiling::tileable(&color(), texels(overlap) as f32),
        Treatment::Palette { ref colors, dither, amount } => palette::reduce(&color(), colors, dither, amount as f32),
    }
}
