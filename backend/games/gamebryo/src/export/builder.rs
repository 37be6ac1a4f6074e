//! From passes to a look.

use std::collections::HashMap;

use fourpass_graph::ir::{Output, Val};
use fourpass_graph::{Diagnostic, Fields, Settings, Surface, Value};
use fourpass_image::AlphaUse;
use fourpass_kit::Job;
use fourpass_nodes::games::gamebryo::{Apply, SECTION};
use fourpass_passes::{Combine, FitOptions, Map, Pass, Stack};

use super::aside::{Bump, dark_alpha, showing};
use super::coats::{self, Coat};
use super::normal_map;
use super::rules::{Rules, permit, unknown_to_oblivion_with_help};
use super::textures::{Picture, Textures};
use crate::enums::{APPLY, number};
use crate::import::surface;
use crate::look::{Layer, Look};
use crate::nif::{Controller, Layout, Nif, Property, Ref, Texturing, slot};
use crate::targets;

/// Its other methods are in `texturing`, `lit_color` and `render_state`.
pub struct Builder<'a> {
    pub layout: Layout,
    pub rules: Rules,
    pub nif: Nif,
    pub layers: Vec<Layer>,
    pub textures: Textures<'a>,
    /// By game path.
    pub sources: HashMap<String, Ref>,
    pub section: Settings<'a>,
    /// What the graph was imported from, or is to replace.
    pub old: Option<&'a Look>,
    pub normal_map: Option<Picture>,
    pub notes: Vec<Diagnostic>,
    pub job: &'a Job,
    pub surface: &'a Surface,
}

/// The stack's surface, with the settings of `old` that the graph does not state and that do not follow from it.
pub fn surface_over(stack: &Stack, old: &Look) -> Surface {
    let (old, mut surface) = (Surface::new(&surface::fields(old)), stack.surface.clone());
    let states = |name| stack.surface.stated.get(name).is_some();
    if !states("double_sided") && !states("inside_out") {
        (surface.double_sided, surface.inside_out) = (old.double_sided, old.inside_out);
    }
    if !states("depth_test") {
        surface.depth_test = old.depth_test;
    }
    if !states("depth_write") && old.stated.get("depth_write").is_some() {
        surface.depth_write = old.depth_write;
    }
    let mut section = old.section(&SECTION).fields.clone();
    ["apply", "ambient", "diffuse", "emissive"].into_iter().chain(permit::ALL).for_each(|name| section.remove(name));
    stack.surface.section(&SECTION).fields.iter().for_each(|(name, value)| section.set(name, value.clone()));
    surface.stated = Fields::with(surface.stated, SECTION.name, Value::Record(section));
    surface
}

impl<'a> Builder<'a> {
    pub fn new(job: &'a Job, surface: &'a Surface, textures: Textures<'a>, layout: Layout, target: Layout) -> Self {
        Self {
            layout,
            rules: Rules::of(target, surface),
            nif: Nif::new(layout),
            layers: Vec::new(),
            textures,
            sources: HashMap::new(),
            section: surface.section(&SECTION),
            old: None,
            normal_map: None,
            notes: Vec::new(),
            job,
            surface,
        }
    }

    pub fn build(&mut self, stack: &Stack) -> Result<(), String> {
        let mut coats = coats::deal(&stack.passes, self.surface, self.rules)?;
        let extra = |wanted| stack.extras.iter().find(|(output, _)| *output == wanted).map(|(_, pass)| pass);
        let highlight = self.highlights(&mut coats[0], extra(Output::Normal), extra(Output::Specular))?;
        if let Some(texel) = dark_alpha(&self.job.material, self.rules) {
            self.fade_by_dark_map(&mut coats[0], texel)?;
        }
        let bump = Bump::find(&self.job.material.program);
        for (index, coat) in coats.iter_mut().enumerate() {
            let mut layer = Layer::default();
            layer.recipe.is_overlay = index > 0;
            let mut texturing = Texturing { apply: number(&APPLY, self.apply(coat, index)), ..Texturing::default() };
            if let Some(bump) = bump.as_ref().filter(|_| coat.environment.is_some()) {
                coat.maps.insert(slot::BUMP, self.own_pass(bump.texel, slot::BUMP)?);
                (texturing.bump_matrix, texturing.luma) =
                    (bump.matrix.map(|it| it as f32), bump.luma.map(|it| it as f32));
            }
            self.texturing(coat, &mut layer, texturing)?;
            self.material(coat, &mut layer, highlight.filter(|_| index == 0))?;
            self.render_state(coat, &mut layer);
            self.layers.push(layer);
        }
        self.note_limits(&coats[0], &coats[1..]);
        Ok(())
    }

    fn note_limits(&mut self, main: &Coat, overlays: &[Coat]) {
        if !overlays.is_empty() {
            let copies = if overlays.len() == 1 { "a copy".to_owned() } else { format!("{} copies", overlays.len()) };
            let may_swap = self.sorts_overlays() && coats::order_matters(overlays);
            let swap = if may_swap { "; the engine sorts them by distance, so they may swap" } else { "" };
            let note = format!("layers with no free slot are drawn on {copies} of the shape{swap}");
            self.notes.push(Diagnostic::note(note));
        }
        if self.rules.shuns_decals && main.is_lit && main.decals() > 0 {
            let why = coats::no_overlay("a layer shows in the dark: the engine does not light its decal slot");
            self.notes.push(Diagnostic::note(why));
        }
    }

    /// OpenMW ignores the mode, and the PlayStation 2's two are drawn as `Modulate`.
    fn apply(&self, coat: &Coat, index: usize) -> Apply {
        let is_white = coat.tint == [1.0; 3] && coat.opacity == 1.0 && coat.color.is_none() && coat.alpha.is_none();
        match self.section.choice("apply") {
            _ if index > 0 => Apply::Modulate,
            Apply::Replace if is_white && !coat.is_lit => Apply::Replace,
            Apply::Replace | Apply::Decal if self.layout != Layout::Morrowind => Apply::Modulate,
            stated => stated,
        }
    }

    /// The pass for a texture that the search did not see.
    fn own_pass(&self, texel: Val, slot: usize) -> Result<Pass, String> {
        let options = FitOptions { max_passes: Some(1), ..FitOptions::default() };
        let material = showing(&self.job.material, texel, slot == slot::DARK);
        let fit = fourpass_passes::fit(&material, &self.job.name, targets::under(self.rules, self.surface), &options);
        let fit = fit.map_err(|refusal| {
            let reasons: Vec<_> = refusal.reasons.iter().map(|reason| reason.message.as_str()).collect();
            format!("the {} map does not fit its slot: {}", slot::name(slot), reasons.join("; "))
        })?;
        Ok(fit.stack.passes.first().cloned().unwrap_or_else(coats::white))
    }

    fn fade_by_dark_map(&self, main: &mut Coat, texel: Val) -> Result<(), String> {
        let is_it = |id| self.job.material.program[texel].op.textures().any(|own| own == id);
        match main.maps.get_mut(&slot::DARK).map(|pass| &mut pass.map) {
            Some(Map::Image(image)) if image.source.is_some_and(is_it) => image.alpha = AlphaUse::Data,
            Some(_) => return Err("a second texture's alpha needs the dark slot, which is taken".into()),
            None => {
                _ = main.maps.insert(slot::DARK, Pass { combine: Combine::Mask, ..self.own_pass(texel, slot::DARK)? })
            }
        }
        Ok(())
    }

    /// Gives the colour of highlights, and makes the normal map, whose alpha is their strength.
    fn highlights(
        &mut self,
        main: &mut Coat,
        normal: Option<&Pass>,
        specular: Option<&Pass>,
    ) -> Result<Option<[f64; 3]>, String> {
        let is_textured = |pass: &&Pass| matches!(pass.map, Map::Image(_));
        let (strength, normal) = (specular.filter(is_textured), normal.filter(|_| main.is_lit));
        if specular.is_some_and(|pass| pass.color.is_some())
            || (strength.is_some() && self.rules.target != Layout::Oblivion)
        {
            return Err("`specular` must be one still colour".into());
        }
        let Some(guide) = normal.iter().chain(&strength).copied().find(is_textured).or(normal) else {
            return Ok(specular.map(|pass| pass.tint));
        };
        if self.rules.has_one_texture && !coats::lies_on_first_set(guide) {
            return Err(unknown_to_oblivion_with_help(&format!("`normal` or `specular` on {}", coats::SECOND_SET)));
        }
        let base =
            main.maps.entry(slot::BASE).or_insert_with(|| Pass { coords: guide.coords.clone(), ..coats::white() });
        if normal.iter().chain(&strength).copied().filter(is_textured).any(|pass| pass.coords != base.coords) {
            return Err(
                "`normal` and `specular` are read where the base texture is, so they must tile and move with it".into(),
            );
        }
        let (map, color) = normal_map::of(normal, specular, &self.job.material);
        self.normal_map = Some(map);
        Ok(color)
    }

    pub fn property(&mut self, layer: &mut Layer, kind: &str, mut property: Property, controllers: &[Ref]) {
        property.named.controller = self.nif.link_chain(controllers);
        let target = self.nif.push(kind, property);
        controllers.iter().for_each(|&link| _ = self.nif.edit::<Controller>(link).map(|it| it.target = target));
        layer.properties.push(target);
    }
}
