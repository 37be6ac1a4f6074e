//! The properties that say how a draw meets the frame buffer.

use fourpass_graph::surface::{BlendState, DepthTest};
use fourpass_nodes::games::gamebryo::{StencilAction, StencilTest};
use fourpass_nodes::maths::Test;

use super::builder::Builder;
use super::draw_plan::DrawPlan;
use crate::enums::{AlphaFlags, DEPTH_TESTS, SWITCHES, number};
use crate::material::Draw;
use crate::nif::{Layout, Property, State, Stencil, kind};

impl Builder<'_> {
    pub fn render_state(&mut self, plan: &DrawPlan, draw: &mut Draw) {
        let is_overlay = draw.needs.is_overlay;
        let switch = |(flag, kind)| (kind, self.section.flag(flag).then(|| Property::new(1, State::Switch)));
        let (alpha, depth) = (self.alpha(plan, is_overlay), self.depth(is_overlay));
        let tests = [(kind::ALPHA, alpha), (kind::DEPTH, depth), (kind::STENCIL, self.stencil())];
        for (kind, property) in tests.into_iter().chain(SWITCHES.map(switch)) {
            if let Some(property) = property {
                self.property(draw, kind, property, &[]);
            }
        }
    }

    /// Gamebryo draws what it does not sort in the scene's order, so there overlays follow an opaque shape in turn.
    /// The other engines batch such shapes, and might draw an overlay before its shape.
    pub fn sorts_overlays(&self) -> bool {
        self.rules.target != Layout::Gamebryo || self.surface.blend != BlendState::OPAQUE
    }

    fn alpha(&self, plan: &DrawPlan, is_overlay: bool) -> Option<Property> {
        let cutoff = self.surface.alpha_cutoff;
        let (test, threshold) = if cutoff > 0.0 && !is_overlay {
            (Test::Greater, ((cutoff * 255.0).ceil() - 1.0) as u8)
        } else {
            (Test::Always, 0)
        };
        let sorts = if is_overlay { self.sorts_overlays() } else { self.section.flag("sort") };
        let flags = AlphaFlags { blend: plan.blend, test, sorts };
        (flags != AlphaFlags::NONE).then(|| Property::new(flags.bits(), State::Alpha { threshold }))
    }

    fn depth(&self, is_overlay: bool) -> Option<Property> {
        let surface = self.surface;
        let test = match surface.depth_test {
            // Only where the shape was not cut away.
            _ if is_overlay && surface.alpha_cutoff > 0.0 => DepthTest::Equal,
            DepthTest::Less if is_overlay && surface.blend == BlendState::OPAQUE => DepthTest::LessEqual,
            stated => stated,
        };
        let writes = surface.depth_write && !is_overlay;
        let flags = u16::from(test != DepthTest::Always) | u16::from(writes) << 1;
        let is_default = test == DepthTest::LessEqual && writes;
        (!is_default).then(|| Property::new(flags, State::Depth { compare: number(&DEPTH_TESTS, test) }))
    }

    /// It also says which sides are drawn.
    fn stencil(&self) -> Option<Property> {
        let stated = self.section.record("stencil");
        let draw_mode = match (self.surface.double_sided, self.surface.inside_out) {
            (true, _) => Stencil::BOTH,
            (false, true) => Stencil::CLOCKWISE,
            (false, false) if stated.flag("enabled") => 0,
            (false, false) => return None,
        };
        let [fail, depth_fail, pass] =
            ["fail", "depth_fail", "pass"].map(|name| stated.choice::<StencilAction>(name) as u32);
        let [reference, mask] = ["reference", "mask"].map(|name| stated.whole(name) as u32);
        let test = [stated.choice::<StencilTest>("test") as u32, reference, mask, fail, depth_fail, pass];
        let stencil = Stencil { enabled: stated.flag("enabled").into(), test, draw_mode };
        Some(Property::new(0, State::Stencil(stencil)))
    }
}
