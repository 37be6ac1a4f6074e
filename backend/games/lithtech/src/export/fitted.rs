//! A stack of passes to a key, its texture, and its detail texture or environment map.

use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, Fields, Settings, Value};
use fourpass_image::{AlphaUse, Texture};
use fourpass_kit::textures::is_opaque;
use fourpass_kit::{Job, Origin, names};
use fourpass_nodes::games::lithtech::SECTION;
use fourpass_passes::{Pass, PassImage, Stack};
use image::RgbaImage;

use super::Lowered;
use super::compose::Composed;
use super::existing::Existing;
use super::paletted;
use crate::command::{ALPHA_REF, Commands, DETAIL, ENVIRONMENT, MASKED_ENVIRONMENT, MIP_BIAS};
use crate::detail::{self, Detail};
use crate::dtx::{self, FULL_BRIGHT, Header, MAX_COMMAND_BYTES};
use crate::shading::Alpha;
use crate::{Key, graph, settings, target};

const GIVE_PIXELS: &str = "give the texmap an `image`, or pass `--game`";

/// `key` is the material's name, and `into` the file that it replaces.
pub fn lower(job: &Job, stack: &Stack, key: Key, into: Option<&Existing>) -> Result<Lowered, Diagnostic> {
    let mut composed = stack.natives.get::<Composed>().expect("the target lays out every stack").clone();
    let mut lowering = Lowering { job, stack, into, output: Lowered { key, textures: Vec::new(), notes: Vec::new() } };
    lowering.settle_key(&mut composed);
    if !lowering.lacks_pixels() {
        let header = lowering.header(&composed)?;
        let file = lowering.texture(header, composed)?;
        lowering.output.textures.push((lowering.output.key.path().to_owned(), file));
    } else if composed.alpha == Alpha::Glow || !lowering.stated_settings(None).is_empty() {
        let cause = "only its key is written: full bright and `surface.lithtech` are stored in the DTX, whose pixels are missing";
        lowering.output.notes.push(Diagnostic::warning(cause).with_help(GIVE_PIXELS));
    }
    Ok(lowering.output)
}

struct Lowering<'a> {
    job: &'a Job,
    stack: &'a Stack,
    into: Option<&'a Existing>,
    output: Lowered,
}

/// What the game calls an untouched image, if that is a DTX or we have nothing else of it.
fn kept_name(image: &PassImage) -> Option<Key> {
    Key::plain(image.game_paths.first()?.as_ref()?).ok().filter(|key| key.names_dtx() || image.pixels.is_placeholder())
}

impl<'a> Lowering<'a> {
    fn image_in(&self, slot: usize) -> Option<&'a PassImage> {
        self.stack.passes.iter().filter(|pass| pass.slot == slot).find_map(Pass::image)
    }

    fn lacks_pixels(&self) -> bool {
        self.image_in(target::TEXTURE_SLOT).is_some_and(|image| image.pixels.is_placeholder())
    }

    /// Takes the environment map out of `composed` if it is the scene's, which `#chrome` stands for.
    fn settle_key(&mut self, composed: &mut Composed) {
        let is_named = self.job.document.settings().is_set("name");
        let takes_images_name = self.lacks_pixels() || !is_named && self.into.is_none();
        if let Some(name) = self.image_in(target::TEXTURE_SLOT).and_then(kept_name).filter(|_| takes_images_name) {
            self.output.key.move_to(name);
        }
        let key = &mut self.output.key;
        let is_scenes = composed.environment.take_if(|faces| graph::is_scene_environment(&faces[0])).is_some();
        // A key that was given in full, without `#chrome`, leaves the reflection to the texture's header.
        let is_given_in_full = is_named && self.job.name.to_ascii_uppercase().contains(".DTX");
        key.chrome = is_scenes || composed.has_signed_reflection() && (key.chrome || !is_given_in_full);
        key.transparent = composed.alpha == Alpha::Opacity;
        key.set_opacity(composed.opacity);
    }

    fn header_of(&self, fields: &Fields) -> Header {
        settings::to_header(Settings { fields, ..self.job.material.surface.section(&SECTION) })
    }

    /// The material's settings, over those of the file that it goes into.
    fn stated_settings(&self, into: Option<&Existing>) -> Fields {
        let replaced = into.map(|into| settings::from_header(&into.header, Alpha::Meaningless, None));
        let mut fields = replaced.unwrap_or_default();
        let stated = self.job.material.surface.stated.get(SECTION.name).and_then(Value::as_record);
        stated.into_iter().flat_map(Fields::iter).for_each(|(name, value)| fields.set(name, value.clone()));
        fields
    }

    /// Also writes the detail texture or environment map that it names.
    fn header(&mut self, composed: &Composed) -> Result<Header, Diagnostic> {
        let mut header = self.header_of(&self.stated_settings(self.into));
        let mut commands = Commands::parse(&header.command);
        // A key that blends overrules these two, and other keys on this texture may need them.
        if !self.output.key.is_blended() || composed.alpha == Alpha::ReflectionMask {
            commands.remove(ALPHA_REF);
            header.flags &= !FULL_BRIGHT;
        }
        match composed.alpha {
            Alpha::Cutout(least) => commands.set(ALPHA_REF, &least.to_string()),
            Alpha::Glow => header.flags |= FULL_BRIGHT,
            _ => {}
        }
        if let Some(pass) =
            self.stack.passes.iter().find(|pass| pass.slot == target::TEXTURE_SLOT && pass.mip_bias != 0.0)
        {
            commands.set(MIP_BIAS, &(pass.mip_bias as f32).to_string());
        }
        if let Some((pixels, wanted)) = &composed.detail {
            let path = self.second_texture(target::DETAIL_SLOT, "DETAIL", std::slice::from_ref(pixels));
            if commands.argument(DETAIL).is_none_or(|named| names::key(named) != names::key(&path)) {
                commands.set(DETAIL, &path);
            }
            if !wanted.is_like(Detail { scale: header.detail_scale, angle: header.detail_angle }) {
                (header.detail_scale, header.detail_angle) = (wanted.scale, wanted.angle);
            }
        } else if detail::is_drawn(&self.job.material) {
            // It has been baked into the texture.
            commands.remove(DETAIL);
        }
        if let Some(faces) = &composed.environment {
            if !self.output.key.chrome && commands.argument(DETAIL).is_some() {
                commands.remove(DETAIL);
                let cause = "`detail_texture` is left out: the engine would drop the reflection for it";
                self.output.notes.push(Diagnostic::warning(cause));
            }
            commands.remove(ENVIRONMENT);
            let command = if composed.has_signed_reflection() { ENVIRONMENT } else { MASKED_ENVIRONMENT };
            commands.set(command, &self.second_texture(target::ENVIRONMENT_SLOT, "ENV", faces));
        }
        header.command = commands.to_string();
        if header.command.len() > MAX_COMMAND_BYTES {
            let message =
                format!("the command string `{}` is longer than a DTX's {MAX_COMMAND_BYTES} bytes", header.command);
            return Err(Diagnostic::error(message).on_field("surface.lithtech").with_help("shorten the paths in it"));
        }
        Ok(header)
    }

    /// Writes the texture of this slot unless only the game has it, and returns its path. A new one's starts with `stem`.
    fn second_texture(&mut self, slot: usize, stem: &str, faces: &[RgbaImage]) -> String {
        let image = self.image_in(slot);
        let untouched = image.filter(|image| image.pixels.is_placeholder() || image.pixels.image(0, 0) == &faces[0]);
        let path = match untouched.and_then(kept_name) {
            Some(name) => name.path().to_owned(),
            None => format!("TEXTURES/{stem}_{:016X}.DTX", Texture::new(faces.to_vec()).fingerprint()),
        };
        if !image.is_some_and(|image| image.pixels.is_placeholder()) {
            let file = match Existing::with_pixels(self.job, &faces[0], Alpha::Meaningless) {
                Some(source) => source.bytes,
                None => dtx::file(self.header_of(&Fields::new()), faces, AlphaUse::None, untouched.is_none(), &[]),
            };
            self.output.textures.push((path.clone(), file));
        }
        path
    }

    /// The DTX that the texture is made from, if there is one.
    fn source(&self) -> Option<Existing> {
        let reflected = self.image_in(target::ENVIRONMENT_SLOT).and_then(|image| image.source);
        let detail = self.job.material.surface.section(&SECTION).text("detail_texture").map(names::key);
        let mut images = self.job.images().into_iter().filter(|image| {
            Some(image.id) != reflected && (detail.is_none() || image.game_path().map(names::key) != detail)
        });
        images.find_map(|image| Existing::of(image.reference))
    }

    fn texture(&mut self, header: Header, composed: Composed) -> Result<Vec<u8>, Diagnostic> {
        self.warn_of_changes(&composed.pixels, composed.alpha, &header);
        if let Some(old) = self.into.filter(|old| old.header.is_paletted()) {
            return paletted::replace(old, header, composed, &self.output.key);
        }
        let Composed { mut pixels, mut alpha, .. } = composed;
        let source = self.source();
        let old = self.into.or(source.as_ref());
        // The header may keep a meaning for alpha that the graph says nothing of, such as the mask of a reflection.
        if alpha == Alpha::Meaningless {
            alpha = Alpha::stated_by(&header);
            if let Some(old) = old.filter(|_| alpha != Alpha::Meaningless) {
                old.lend_alpha(&mut pixels)?;
            }
        }
        // Compressing twice loses detail, so pixels that have not changed keep their bytes.
        if let Some(unchanged) = Existing::with_pixels(self.job, &pixels, alpha) {
            return Ok(unchanged.with_settings(header));
        }
        // Other keys on an imported texture may have a use for the alpha that this one ignores.
        let is_imported = Origin::record_from(target::TARGET.name, &self.job.document).is_some();
        let keeps_alpha = alpha == Alpha::Meaningless && is_imported;
        if let Some(old) = old.filter(|_| keeps_alpha) {
            old.lend_alpha(&mut pixels)?;
        }
        let usage = match alpha {
            Alpha::Opacity => AlphaUse::Opacity,
            Alpha::Cutout(least) if !self.output.key.is_blended() => AlphaUse::Cutout(f64::from(least) / 255.0),
            Alpha::Cutout(_) | Alpha::Glow | Alpha::ReflectionMask => AlphaUse::Data,
            Alpha::Meaningless if keeps_alpha && !is_opaque(&pixels) => AlphaUse::Data,
            Alpha::Meaningless => AlphaUse::None,
        };
        let sections = old.map(|old| old.header.other_sections(&old.bytes)).unwrap_or_default();
        let is_fine = self.image_in(target::TEXTURE_SLOT).is_none_or(|image| image.pixels.image(0, 0) != &pixels);
        let format = old.filter(|_| is_imported).map_or(header.format, |old| old.header.format);
        Ok(dtx::file(Header { format, ..header }, &[pixels], usage, is_fine, &sections))
    }

    /// What the game will do that the preview does not show.
    fn warn_of_changes(&mut self, pixels: &RgbaImage, alpha: Alpha, header: &Header) {
        let notes = &mut self.output.notes;
        if self.stack.surface.lighting == Lighting::Unlit && alpha != Alpha::Glow {
            notes.push(Diagnostic::note("the game will light it: alpha is in use, so it cannot mark full bright"));
        }
        let Some(Existing { header: old, .. }) = self.into else { return };
        let doublings = (pixels.width() / old.width).checked_ilog2().unwrap_or(0);
        if doublings > 0 && header.editor_scale == old.editor_scale {
            let cause =
                format!("it grows from {} to {} px wide, and walls are mapped by the texel", old.width, pixels.width());
            let setting = match old.version {
                -5 => format!("lithtech: (editor_scale: {})", u32::from(old.editor_scale) + doublings),
                _ => format!("texture_size: {}", old.width.max(old.height)),
            };
            notes
                .push(Diagnostic::note(cause).with_help(format_args!("`surface: ({setting})` keeps its size on them")));
        }
    }
}
