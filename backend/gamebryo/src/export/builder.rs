//! From passes to a look.

use std::collections::HashMap;

use fourpass_graph::ir::{Op, Output, Val};
use fourpass_graph::surface::{BlendState, DepthTest};
use fourpass_graph::{Diagnostic, Fields, Settings, Surface, Value};

use fourpass_image::AlphaUse;
use fourpass_nodes::games::gamebryo::{Apply, SECTION, StencilAction, StencilTest};
use fourpass_nodes::maths::Test;
use fourpass_passes::{Combine, FitOptions, Job, Map, Pass, Stack};

use super::aside::{Bump, dark_alpha, showing, vertex_glow};
use super::coats::{self, Coat, is_vertex};
use super::keys::{Loop, channels};
use super::normal_map;
use super::textures::{Picture, Textures};
use crate::enums::{APPLY, AlphaFlags, DEPTH_TESTS, number};
use crate::import::{light::source, surface};
use crate::look::{Layer, Look};
use crate::nif::{self, Colors, Controller, Drive, Layout, Nif, Property, Ref, State, Stencil, Texturing, kind, slot};
use crate::targets;

pub struct Builder<'a> {
    pub layout: Layout,
    /// The target is Oblivion itself, not another game with its layout.
    pub is_oblivion: bool,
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
    job: &'a Job,
    surface: &'a Surface,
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
    ["apply", "ambient", "diffuse", "emissive"].into_iter().for_each(|name| section.remove(name));
    stack.surface.section(&SECTION).fields.iter().for_each(|(name, value)| section.set(name, value.clone()));
    surface.stated = Fields::with(surface.stated, SECTION.name, Value::Record(section));
    surface
}

impl<'a> Builder<'a> {
    pub fn new(job: &'a Job, surface: &'a Surface, textures: Textures<'a>, layout: Layout) -> Self {
        Self {
            layout,
            is_oblivion: false,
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

    pub fn warn(&mut self, warning: String) {
        let warning = Diagnostic::warning(warning);
        if !self.notes.contains(&warning) {
            self.notes.push(warning);
        }
    }

    pub fn build(&mut self, stack: &Stack) -> Result<(), String> {
        let mut coats = coats::deal(&stack.passes, self.surface, self.layout)?;
        let extra = |wanted| stack.extras.iter().find(|(output, _)| *output == wanted).map(|(_, pass)| pass);
        let highlight = self.highlights(&mut coats[0], extra(Output::Normal), extra(Output::Specular))?;
        dark_alpha(&self.job.material).map_or(Ok(()), |texel| self.fade_by_dark_map(&mut coats[0], texel))?;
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
        if coats.len() > 1 {
            let count = coats.len() - 1;
            let copies = if count == 1 { "a copy".to_owned() } else { format!("{count} copies") };
            self.notes
                .push(Diagnostic::note(format_args!("layers with no free slot are drawn on {copies} of the shape")));
        }
        if self.layout != Layout::Morrowind && coats[0].is_lit && coats[0].decals() > 0 {
            self.notes.push(Diagnostic::note("this engine does not light a decal"));
        }
        Ok(())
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
        let fit = fourpass_passes::fit(&material, &self.job.name, targets::of(self.layout), &options);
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
        if specular.is_some_and(|pass| pass.color.is_some()) || (strength.is_some() && !self.is_oblivion) {
            return Err("`specular` must be one still colour".into());
        }
        let Some(guide) = normal.iter().chain(&strength).copied().find(is_textured).or(normal) else {
            return Ok(specular.map(|pass| pass.tint));
        };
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

    fn stated_color(&self, layer: &Layer, name: &str) -> Option<[f64; 3]> {
        self.section.vector(name).filter(|_| !layer.recipe.is_overlay).map(|color| [0, 1, 2].map(|i| color.at(i)))
    }

    /// The material and vertex colour properties, which between them give the coat's lit colour.
    fn material(&mut self, coat: &Coat, layer: &mut Layer, highlight: Option<[f64; 3]>) -> Result<(), String> {
        let [ambient, diffuse, specular, emissive] =
            ["ambient", "diffuse", "specular", "emissive"].map(|it| self.stated_color(layer, it));
        let glow = vertex_glow(&self.job.material.program).filter(|_| coat.is_lit && is_vertex(&coat.color));
        // The colour `index` on channel `i`, where the generator gives `level`.
        let color = |index: usize, i: usize, level: f64| {
            let (tint, glows) = (coat.tint[i] * level.clamp(0.0, 1.0), emissive.map_or(0.0, |it| it[i]));
            match index {
                Colors::SPECULAR => highlight.or(specular).map_or(0.0, |it| it[i]),
                Colors::EMISSIVE if coat.is_vertex_lit() && is_vertex(&coat.color) => glow.map_or(0.0, |it| it.1[i]),
                Colors::EMISSIVE if coat.is_lit => glows.min(tint),
                Colors::EMISSIVE => tint,
                _ if !coat.is_lit => 0.0,
                Colors::AMBIENT if ambient.is_some() => ambient.map_or(0.0, |it| it[i]),
                _ if tint >= 1.0 && coat.is_vertex_lit() => diffuse.map_or(1.0, |it| it[i]),
                _ if tint >= 1.0 => diffuse.map_or(1.0, |it| it[i].max(1.0 - glows)),
                _ => (tint - glows).max(0.0),
            }
        };
        let mut pulse = coat.color.iter().flat_map(channels).collect::<Vec<_>>();
        pulse = pulse.iter().cycle().take(3).cloned().collect();
        let level = |i: usize| pulse.get(i).map_or(1.0, |channel| channel.signal.at(0.0));
        let mut colors = Colors {
            rgb: std::array::from_fn(|index| [0, 1, 2].map(|i| color(index, i, level(i)) as f32)),
            glossiness: highlight.map_or(self.section.number("glossiness"), |_| self.shininess()) as f32,
            alpha: if coat.is_vertex_lit() { self.section.number("alpha") } else { coat.opacity } as f32,
        };
        let mut controllers = Vec::new();
        let moved: &[usize] = if coat.is_lit { &[Colors::AMBIENT, Colors::DIFFUSE] } else { &[Colors::EMISSIVE] };
        for &index in
            moved.iter().filter(|&&index| !pulse.is_empty() && (index != Colors::AMBIENT || ambient.is_none()))
        {
            let cycle = Loop::of(&pulse)?;
            let keys = cycle.linear_keys(&pulse, |i, level| color(index, i, level));
            controllers.push(self.controller(kind::COLOR_CONTROLLER, Drive::Color(index as u16), keys, cycle.seconds));
        }
        let fade: Vec<_> = coat.alpha.iter().flat_map(channels).collect();
        if !fade.is_empty() {
            let cycle = Loop::of(&fade)?;
            let keys = cycle.linear_keys(&fade, |_, level| coat.opacity * level.clamp(0.0, 1.0));
            colors.alpha = keys.numbers[1];
            controllers.push(self.controller(kind::ALPHA_CONTROLLER, Drive::Alpha, keys, cycle.seconds));
        }
        let mut material = Property::new(1, State::Material(colors));
        material.named.name = nif::stored(self.section.text("material_name").unwrap_or_default());
        self.property(layer, kind::MATERIAL, material, &controllers);
        if highlight.is_some()
            || (self.section.flag("specular_on") && (self.layout == Layout::Morrowind || !coat.is_lit))
        {
            self.property(layer, kind::SPECULAR, Property::new(1, State::Switch), &[]);
        }
        self.vertex_colors(coat, layer);
        Ok(())
    }

    fn shininess(&self) -> f64 {
        let program = &self.job.material.program;
        match program.output(Output::Shininess).map(|val| program[val].op) {
            Some(Op::Const(shininess)) => shininess.at(0),
            _ => fourpass_render::DEFAULT_SHININESS,
        }
    }

    fn vertex_colors(&mut self, coat: &Coat, layer: &mut Layer) {
        let (rgb, alpha) = (is_vertex(&coat.color), is_vertex(&coat.alpha));
        let source = match (coat.is_vertex_lit(), rgb) {
            (true, _) => source::DIFFUSE,
            (false, true) => source::EMISSIVE,
            (false, false) => source::IGNORE,
        };
        if rgb && alpha && !coat.is_lit {
            self.notes.push(Diagnostic::note("the game lights a shape that shows both vertex colour and vertex alpha"));
        }
        let alpha_shows = coat.uses_alpha || (self.layout == Layout::Morrowind && coat.decals() > 0);
        (layer.recipe.has_colors, layer.recipe.is_white) = (rgb || alpha, alpha && !rgb);
        layer.recipe.is_solid = source == source::DIFFUSE && alpha_shows && !alpha;
        let lighting = u32::from(coat.is_lit || alpha);
        self.property(layer, kind::VERTEX_COLOR, Property::new(0, State::VertexColor { source, lighting }), &[]);
    }

    fn render_state(&mut self, coat: &Coat, layer: &mut Layer) {
        let (surface, section, is_overlay) = (self.surface, self.section, layer.recipe.is_overlay);
        let cuts = surface.alpha_cutoff > 0.0;
        let test = if cuts && !is_overlay { Test::Greater } else { Test::Always };
        let flags = AlphaFlags { blend: coat.blend, test, sorts: is_overlay || section.flag("sort") };
        if flags != AlphaFlags::NONE {
            let threshold = if test == Test::Always { 0.0 } else { (surface.alpha_cutoff * 255.0).ceil() - 1.0 };
            self.property(
                layer,
                kind::ALPHA,
                Property::new(flags.bits(), State::Alpha { threshold: threshold as u8 }),
                &[],
            );
        }
        let depth_test = match surface.depth_test {
            _ if is_overlay && cuts => DepthTest::Equal,
            DepthTest::Less if is_overlay && surface.blend == BlendState::OPAQUE => DepthTest::LessEqual,
            stated => stated,
        };
        let writes = surface.depth_write && !is_overlay;
        if (depth_test, writes) != (DepthTest::LessEqual, true) {
            let flags = u16::from(depth_test != DepthTest::Always) | u16::from(writes) << 1;
            self.property(
                layer,
                kind::DEPTH,
                Property::new(flags, State::Depth { compare: number(&DEPTH_TESTS, depth_test) }),
                &[],
            );
        }
        let stated = section.record("stencil");
        let enabled = stated.flag("enabled");
        if surface.double_sided || surface.inside_out || enabled {
            let [fail, depth_fail, pass] =
                ["fail", "depth_fail", "pass"].map(|it| stated.choice::<StencilAction>(it) as u32);
            let [reference, mask] = ["reference", "mask"].map(|it| stated.whole(it) as u32);
            let sides = [(surface.double_sided, Stencil::BOTH), (surface.inside_out, Stencil::CLOCKWISE)];
            let stencil = Stencil {
                enabled: enabled.into(),
                test: [stated.choice::<StencilTest>("test") as u32, reference, mask, fail, depth_fail, pass],
                draw_mode: sides.iter().find(|it| it.0).map_or(0, |it| it.1),
            };
            self.property(layer, kind::STENCIL, Property::new(0, State::Stencil(stencil)), &[]);
        }
        for (_, kind) in
            [("wireframe", kind::WIREFRAME), ("dither", kind::DITHER)].into_iter().filter(|it| section.flag(it.0))
        {
            self.property(layer, kind, Property::new(1, State::Switch), &[]);
        }
    }
}
