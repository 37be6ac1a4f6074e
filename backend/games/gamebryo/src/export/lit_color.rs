//! The material and vertex colour properties, which between them give a draw's lit colour.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::Output;
use fourpass_kit::keys::Channel;

use super::builder::Builder;
use super::draw_plan::{DrawPlan, is_vertex};
use super::keys;
use super::natives::VertexGlow;
use crate::import::light::source;
use crate::material::Draw;
use crate::nif::{self, Colors, Drive, Layout, Property, State, kind};

type Rgb = [f64; 3];

/// Shares a draw's tint out among the material's four colours.
struct Shares<'a> {
    plan: &'a DrawPlan,
    /// These three as `surface.gamebryo` states them.
    ambient: Option<Rgb>,
    diffuse: Option<Rgb>,
    emissive: Rgb,
    specular: Rgb,
    /// What the graph adds to the vertex colour.
    vertex_glow: Rgb,
}

impl Shares<'_> {
    /// Channel `i` of the colour `index`, while the draw's pulse is at `level`.
    fn color(&self, index: usize, i: usize, level: f64) -> f64 {
        let tint = self.plan.tint[i] * level.clamp(0.0, 1.0);
        match index {
            Colors::SPECULAR => self.specular[i],
            Colors::EMISSIVE => self.emissive(i, tint),
            _ if !self.plan.is_lit => 0.0,
            Colors::AMBIENT => self.ambient.map_or_else(|| self.diffuse(i, tint), |stated| stated[i]),
            _ => self.diffuse(i, tint),
        }
    }

    fn emissive(&self, i: usize, tint: f64) -> f64 {
        if self.plan.is_vertex_lit() && is_vertex(&self.plan.color) {
            self.vertex_glow[i]
        } else if self.plan.is_lit {
            self.emissive[i].min(tint)
        } else {
            tint
        }
    }

    /// The engine clamps diffuse plus emissive, so a tint of 1 leaves the choice to what is stated.
    fn diffuse(&self, i: usize, tint: f64) -> f64 {
        match self.diffuse {
            _ if tint < 1.0 => (tint - self.emissive[i]).max(0.0),
            Some(stated) if self.plan.is_vertex_lit() => stated[i],
            Some(stated) => stated[i].max(1.0 - self.emissive[i]),
            None => 1.0,
        }
    }
}

impl Builder<'_> {
    fn shares<'c>(&self, plan: &'c DrawPlan, draw: &Draw, highlight: Option<Rgb>) -> Shares<'c> {
        let stated = |name| {
            self.section.vector(name).filter(|_| !draw.needs.is_overlay).map(|color| [0, 1, 2].map(|i| color.at(i)))
        };
        let glow = self.stack.natives.get::<VertexGlow>().filter(|_| plan.is_lit);
        Shares {
            plan,
            ambient: stated("ambient"),
            diffuse: stated("diffuse"),
            emissive: stated("emissive").unwrap_or_default(),
            specular: highlight.or(stated("specular")).unwrap_or_default(),
            vertex_glow: glow.map(|glow| glow.0).unwrap_or_default(),
        }
    }

    /// `highlight` is the colour of the graph's highlights, if it has any.
    pub fn material(&mut self, plan: &DrawPlan, draw: &mut Draw, highlight: Option<Rgb>) {
        let shares = self.shares(plan, draw, highlight);
        // A grey pulse has one channel, which serves all three.
        let pulse: Vec<_> = plan.color.iter().flat_map(Channel::all_of).cycle().take(3).collect();
        let level = |i: usize| pulse.get(i).map_or(1.0, |channel| channel.signal.at(0.0));
        let mut colors = Colors {
            rgb: std::array::from_fn(|index| [0, 1, 2].map(|i| shares.color(index, i, level(i)) as f32)),
            glossiness: highlight.map_or(self.section.number("glossiness"), |_| self.shininess()) as f32,
            alpha: if plan.is_vertex_lit() { self.section.number("alpha") } else { plan.opacity } as f32,
        };
        let mut controllers = Vec::new();
        let pulsing: &[usize] = match shares.ambient {
            _ if !plan.is_lit => &[Colors::EMISSIVE],
            Some(_) => &[Colors::DIFFUSE],
            None => &[Colors::AMBIENT, Colors::DIFFUSE],
        };
        for (&index, cycle) in pulsing.iter().filter_map(|index| Some((index, plan.color_loop?))) {
            let keys = keys::linear(&pulse, cycle, |i, level| shares.color(index, i, level));
            controllers.push(self.controller(kind::COLOR_CONTROLLER, Drive::Color(index as u16), keys, cycle.seconds));
        }
        if let Some((fade, cycle)) = plan.alpha.as_ref().zip(plan.alpha_loop) {
            let keys = keys::linear(&Channel::all_of(fade), cycle, |_, level| plan.opacity * level.clamp(0.0, 1.0));
            colors.alpha = keys.numbers[1];
            controllers.push(self.controller(kind::ALPHA_CONTROLLER, Drive::Alpha, keys, cycle.seconds));
        }
        let mut material = Property::new(1, State::Material(colors));
        material.named.name = nif::stored(self.section.text("material_name").unwrap_or_default());
        self.property(draw, kind::MATERIAL, material, &controllers);
        if highlight.is_some()
            || (self.section.flag("specular_on") && (self.layout == Layout::Morrowind || !plan.is_lit))
        {
            self.property(draw, kind::SPECULAR, Property::new(1, State::Switch), &[]);
        }
        self.vertex_colors(plan, draw);
    }

    fn shininess(&self) -> f64 {
        let program = &self.textures.job.material.program;
        let constant = program.output(Output::Shininess).and_then(|val| program.constant(val));
        constant.map_or(fourpass_render::DEFAULT_SHININESS, |shininess| shininess.at(0))
    }

    fn vertex_colors(&mut self, plan: &DrawPlan, draw: &mut Draw) {
        let (rgb, alpha) = (is_vertex(&plan.color), is_vertex(&plan.alpha));
        let source = match (plan.is_vertex_lit(), rgb) {
            (true, _) => source::DIFFUSE,
            (false, true) => source::EMISSIVE,
            (false, false) => source::IGNORE,
        };
        if rgb && alpha && !plan.is_lit {
            self.say(Diagnostic::note("the game lights a shape that shows both vertex colour and vertex alpha"));
        }
        let alpha_shows = plan.uses_alpha || (self.layout == Layout::Morrowind && plan.decals() > 0);
        (draw.needs.has_colors, draw.needs.is_white) = (rgb || alpha, alpha && !rgb);
        draw.needs.is_solid = source == source::DIFFUSE && alpha_shows && !alpha;
        let lighting = u32::from(plan.is_lit || alpha);
        self.property(draw, kind::VERTEX_COLOR, Property::new(0, State::VertexColor { source, lighting }), &[]);
    }
}
