//! The material and vertex colour properties, which between them give a coat's lit colour.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Op, Output};

use super::aside::vertex_glow;
use super::builder::Builder;
use super::coats::{Coat, is_vertex};
use super::keys::{Loop, channels};
use crate::import::light::source;
use crate::look::Layer;
use crate::nif::{self, Colors, Drive, Layout, Property, State, kind};

type Rgb = [f64; 3];

/// Shares a coat's tint out among the material's four colours.
struct Shares<'a> {
    coat: &'a Coat,
    /// These three as `surface.gamebryo` states them.
    ambient: Option<Rgb>,
    diffuse: Option<Rgb>,
    emissive: Rgb,
    specular: Rgb,
    /// What the graph adds to the vertex colour.
    vertex_glow: Rgb,
}

impl Shares<'_> {
    /// Channel `i` of the colour `index`, while the coat's pulse is at `level`.
    fn color(&self, index: usize, i: usize, level: f64) -> f64 {
        let tint = self.coat.tint[i] * level.clamp(0.0, 1.0);
        match index {
            Colors::SPECULAR => self.specular[i],
            Colors::EMISSIVE => self.emissive(i, tint),
            _ if !self.coat.is_lit => 0.0,
            Colors::AMBIENT => self.ambient.map_or_else(|| self.diffuse(i, tint), |stated| stated[i]),
            _ => self.diffuse(i, tint),
        }
    }

    fn emissive(&self, i: usize, tint: f64) -> f64 {
        if self.coat.is_vertex_lit() && is_vertex(&self.coat.color) {
            self.vertex_glow[i]
        } else if self.coat.is_lit {
            self.emissive[i].min(tint)
        } else {
            tint
        }
    }

    /// The engine clamps diffuse plus emissive, so a tint of 1 leaves the choice to what is stated.
    fn diffuse(&self, i: usize, tint: f64) -> f64 {
        match self.diffuse {
            _ if tint < 1.0 => (tint - self.emissive[i]).max(0.0),
            Some(stated) if self.coat.is_vertex_lit() => stated[i],
            Some(stated) => stated[i].max(1.0 - self.emissive[i]),
            None => 1.0,
        }
    }
}

impl Builder<'_> {
    fn shares<'c>(&self, coat: &'c Coat, layer: &Layer, highlight: Option<Rgb>) -> Shares<'c> {
        let stated = |name| {
            self.section.vector(name).filter(|_| !layer.recipe.is_overlay).map(|color| [0, 1, 2].map(|i| color.at(i)))
        };
        let glow = vertex_glow(&self.job.material.program).filter(|_| coat.is_lit);
        Shares {
            coat,
            ambient: stated("ambient"),
            diffuse: stated("diffuse"),
            emissive: stated("emissive").unwrap_or_default(),
            specular: highlight.or(stated("specular")).unwrap_or_default(),
            vertex_glow: glow.map(|(_, color)| color).unwrap_or_default(),
        }
    }

    /// `highlight` is the colour of the graph's highlights, if it has any.
    pub fn material(&mut self, coat: &Coat, layer: &mut Layer, highlight: Option<Rgb>) -> Result<(), String> {
        let shares = self.shares(coat, layer, highlight);
        // A grey pulse has one channel, which serves all three.
        let pulse: Vec<_> = coat.color.iter().flat_map(channels).cycle().take(3).collect();
        let level = |i: usize| pulse.get(i).map_or(1.0, |channel| channel.signal.at(0.0));
        let mut colors = Colors {
            rgb: std::array::from_fn(|index| [0, 1, 2].map(|i| shares.color(index, i, level(i)) as f32)),
            glossiness: highlight.map_or(self.section.number("glossiness"), |_| self.shininess()) as f32,
            alpha: if coat.is_vertex_lit() { self.section.number("alpha") } else { coat.opacity } as f32,
        };
        let mut controllers = Vec::new();
        let pulsing: &[usize] = match shares.ambient {
            _ if pulse.is_empty() => &[],
            _ if !coat.is_lit => &[Colors::EMISSIVE],
            Some(_) => &[Colors::DIFFUSE],
            None => &[Colors::AMBIENT, Colors::DIFFUSE],
        };
        for &index in pulsing {
            let cycle = Loop::of(&pulse)?;
            let keys = cycle.linear_keys(&pulse, |i, level| shares.color(index, i, level));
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
}
