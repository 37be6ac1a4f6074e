//! The different ways to read one graph as passes, and the stacks that come of them.

use std::collections::BTreeSet;
use std::rc::Rc;

use fourpass_graph::ir::{Expr, Input, Op, Output, SiteId, Val};
use fourpass_image::AlphaUse;

use super::chain::Layer;
use super::draft::{Draft, Part};
use super::fold::with_gains_sunk;
use super::operands::{channels, walk};
use super::poly::Poly;
use super::slots::{Placed, Route, Stage};
use super::tags::Group;
use super::{Obstacle, Search};
use crate::{AlphaRule, Combine, Generator, Map, Pass, Stack};

/// A fold that changes the picture by less than this, in steps of 1/255, counts as exact.
const HARMLESS: f32 = 0.1;

/// A stack before its textures are baked.
pub struct Candidate<'a> {
    route: Route<'a>,
    extras: Vec<(Output, Rc<Draft<'a>>)>,
    /// Its mean error at the probes.
    pub estimate: f64,
}

impl Candidate<'_> {
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.route.passes.iter().map(|placed| &placed.draft.pass)
    }
}

impl<'a> Search<'a> {
    /// Cheapest first. There is at least one.
    pub fn candidates(&self) -> Result<Vec<Candidate<'a>>, Obstacle> {
        let mut extras = self.extras()?;
        let mut alphas = Vec::new();
        if let Some(alpha) = self.outputs.get(Output::Alpha) {
            let poly = self.flatten(alpha, 0)?;
            if self.target.alpha == AlphaRule::OwnPass {
                extras.extend(
                    self.alpha_passes(&poly)
                        .ok_or_else(|| self.refusal(alpha, &poly))?
                        .into_iter()
                        .map(|it| (Output::Alpha, it)),
                );
            } else {
                alphas = Some(self.grey_parts(&poly))
                    .filter(|parts| !parts.is_empty())
                    .ok_or_else(|| self.refusal(alpha, &poly))?;
            }
        }
        let (mut wanted, mut glow) = (self.outputs.color(), Vec::new());
        if let Some(emissive) =
            self.outputs.get(Output::Emissive).filter(|_| !self.target.extras.contains(&Output::Emissive))
        {
            let poly = self.flatten(emissive, 0)?;
            glow = self.plans(&self.below().plus(&poly, 1.0, self.probes)).to_vec();
            if glow.is_empty() {
                return Err(self.refusal(emissive, &poly));
            }
            wanted = (wanted + emissive).min(1.0);
        }
        let layers = self.chain(self.outputs.color(), 0)?;
        let fewest = self.tags.streams.all.len().max(1);
        let (mut found, mut obstacle) = (Vec::<Candidate>::new(), None);
        for mut stages in self.readings(&layers) {
            stages.extend(
                (!glow.is_empty()).then(|| {
                    (Stage { plans: glow.clone(), sites: Rc::default(), is_emissive: true }, Layer::default())
                }),
            );
            if let Some((_, layer)) = stages.iter().find(|(stage, _)| stage.plans.is_empty()) {
                obstacle.get_or_insert_with(|| self.layer_refusal(layer));
                continue;
            }
            let stages: Vec<_> = stages.into_iter().map(|it| it.0).collect();
            let routes = self.routes(&stages, &alphas).into_iter().map(|route| self.never_empty(route, &alphas));
            found.extend(routes.map(|route| Candidate {
                estimate: self.estimate(&route, wanted),
                route,
                extras: extras.clone(),
            }));
            if found.iter().any(|it| it.route.passes.len() <= fewest && it.estimate < 0.5) {
                break;
            }
        }
        // Among stacks of as many passes, an exact one comes first.
        found.sort_by(|a, b| {
            let key = |it: &Candidate| (it.route.passes.len(), (it.estimate * 2.0) as u32);
            key(a).cmp(&key(b)).then(a.route.cost.total_cmp(&b.route.cost))
        });
        let out_of_order = || {
            let why =
                self.complaint.take().unwrap_or_else(|| "its layers do not go in the order of the game's slots".into());
            Obstacle::Refused(channels(self.outputs.color())[0].0, why)
        };
        if found.is_empty() { Err(obstacle.unwrap_or_else(out_of_order)) } else { Ok(found) }
    }

    /// The graph's own order comes first; then the same with less regard for clamps and constants; then any order.
    fn readings(&self, layers: &[Layer<'a>]) -> impl Iterator<Item = Vec<(Stage<'a>, Layer<'a>)>> {
        let has_clamps = layers.iter().rev().skip(1).any(|layer| layer.clamps);
        let folds =
            [(false, HARMLESS), (true, HARMLESS), (false, 1.0), (false, f32::MAX), (true, f32::MAX)].into_iter();
        let folded =
            folds.filter(move |&(_, damage)| has_clamps || damage == HARMLESS).filter_map(move |(is_sunk, damage)| {
                let sunk = if is_sunk { Some(with_gains_sunk(layers, damage > HARMLESS)?) } else { None };
                let folded = self.fold(sunk.as_deref().unwrap_or(layers), damage).into_iter();
                Some(
                    folded
                        .map(|it| {
                            (
                                Stage { plans: it.plans, sites: it.layer.sites.as_slice().into(), is_emissive: false },
                                it.layer,
                            )
                        })
                        .collect(),
                )
            });
        let whole = std::iter::once_with(move || {
            let plans = self.plans(&self.composed(layers)?).to_vec();
            Some(vec![(Stage { plans, sites: Rc::default(), is_emissive: false }, layers[layers.len() - 1].clone())])
        });
        folded.chain(whole.flatten())
    }

    /// A material that leaves the backdrop as it is still needs a pass.
    fn never_empty(&self, mut route: Route<'a>, alphas: &[Part<'a>]) -> Route<'a> {
        let black = Part { texture: self.ir.constant(0.0), map: None, is_timed: false, generators: Vec::new() };
        if let Some(draft) =
            route.passes.is_empty().then(|| self.draft(Combine::Add, Some(black), alphas.first().cloned())).flatten()
        {
            route.passes.push(Placed {
                slot: draft.slots.trailing_zeros() as usize,
                draft: Rc::new(draft),
                sites: Rc::default(),
            });
        }
        route
    }

    fn extras(&self) -> Result<Vec<(Output, Rc<Draft<'a>>)>, Obstacle> {
        let outputs = self.target.extras.iter().copied().filter(|&output| output != Output::Alpha);
        let extra = |(output, value): (Output, Expr<'a>)| {
            let poly = self.flatten(value, 0)?;
            let draft = match value.width() {
                1 => self.number_pass(&poly),
                _ => self
                    .parts(&poly)
                    .into_iter()
                    .find_map(|part| self.draft(Combine::Replace, Some(part), None))
                    .map(Rc::new),
            };
            Ok((output, draft.ok_or_else(|| self.refusal(value, &poly))?))
        };
        outputs.filter_map(|output| Some((output, self.outputs.get(output)?))).map(extra).collect()
    }

    fn number_pass(&self, poly: &Poly<'a>) -> Option<Rc<Draft<'a>>> {
        self.grey_parts(poly).into_iter().find_map(|part| self.draft(Combine::Replace, None, Some(part))).map(Rc::new)
    }

    fn alpha_passes(&self, alpha: &Poly<'a>) -> Option<Vec<Rc<Draft<'a>>>> {
        self.number_pass(alpha).map(|pass| vec![pass]).or_else(|| {
            alpha.groups().into_iter().find_map(|group| {
                let (first, second) = alpha.separated(|it| it == group, self.ir, self.probes)?;
                Some(vec![self.number_pass(&first)?, self.number_pass(&second)?])
            })
        })
    }

    fn layer_refusal(&self, layer: &Layer<'a>) -> Obstacle {
        let at_site = |site: &SiteId| self.program.insts().rfind(|(_, inst)| inst.site == Some(*site)).map(|it| it.0);
        let culprit =
            layer.sites.iter().filter_map(at_site).min().map_or(self.outputs.color(), |val| self.ir.expr(val));
        let (gain, bias) = (layer.gain.expr(self.ir), layer.bias.expr(self.ir));
        let has = |combine| self.target.slots.iter().any(|slot| slot.combines.contains(&combine));
        let both = Poly { terms: [&*layer.gain.terms, &layer.bias.terms].concat() };
        let why = match self.refusal(culprit, &both) {
            specific @ Obstacle::Refused(..) if self.has_refused_part(&both) => return specific,
            _ if self.probes.grey(gain).is_none() && !has(Combine::Modulate) => {
                "it multiplies by a colour that moves differently from what lies below, and the game can only multiply by grey"
            }
            _ if self.probes.range(bias).0 < -0.01 && !has(Combine::Subtract) => {
                "it subtracts a layer that moves differently from what lies below, and the game cannot subtract"
            }
            _ if self.probes.range(gain).1 > 2.01 => "it more than doubles what lies below, which no pass can",
            other => return other,
        };
        Obstacle::Refused(culprit.val(), why.into())
    }

    fn has_refused_part(&self, poly: &Poly<'a>) -> bool {
        let is_refused = |group| matches!(group, Group::Stream(index) if self.tags.streams.all[index].coords.is_err());
        poly.groups().into_iter().any(is_refused)
            || poly.terms.iter().any(|term| term.factors.iter().filter(|it| it.0.is_map()).count() > 1)
    }

    /// Why no pass draws `poly`, which is part of `value`.
    fn refusal(&self, value: Expr<'a>, poly: &Poly<'a>) -> Obstacle {
        let at = channels(value)[0].0;
        for &(group, factor) in poly.terms.iter().flat_map(|term| &term.factors) {
            let own = || {
                walk(&self.ir.program(), [factor.val()], usize::MAX, |_| false)?
                    .into_iter()
                    .rfind(|val| val.index() < self.program.insts().len() && self.program[*val].site.is_some())
            };
            let what = match group {
                Group::Stream(index) => match &self.tags.streams.all[index] {
                    super::streams::Stream { coords: Err(why), readers, .. } => {
                        return Obstacle::Refused(readers.first().copied().unwrap_or(at), why.clone());
                    }
                    _ => continue,
                },
                _ if group.is_map()
                    || group == Group::Below
                    || [false, true].iter().any(|&is_alpha| self.generator(group, factor, is_alpha).is_some()) =>
                {
                    continue;
                }
                Group::View => {
                    "it depends on the angle of view, and the game's lookups cannot tell the rim from the centre"
                }
                Group::Test(_) => {
                    "it compares things that move or tile differently, and a pass can test only its own alpha"
                }
                Group::Time => "it changes with time in a way that never repeats",
                Group::Color(Input::VertexColor) | Group::Alpha(Input::VertexColor) => {
                    "the game cannot use the vertex colour like this"
                }
                _ => "the game has no such input",
            };
            return Obstacle::Refused(own().unwrap_or(at), what.into());
        }
        let is_product = poly.groups().into_iter().filter(|group| group.is_map()).count() > 1;
        let is_borrowed = |group| matches!(group, Group::Stream(i) if self.tags.streams.all[i].readers.iter().any(|&val| self.is_borrowed(self.program[val].op)));
        let why = match self.complaint.take() {
            _ if is_product => {
                "it combines two textures that move or tile differently, before laying them on, and a pass has only one"
                    .into()
            }
            _ if poly.groups().into_iter().any(is_borrowed) => {
                "it changes an image that only the game has, and a placeholder is never baked".into()
            }
            complaint => complaint.unwrap_or_else(|| "none of the game's blends does this".into()),
        };
        Obstacle::Refused(at, why)
    }

    /// Bakes a candidate's textures.
    pub fn stack(&self, candidate: &Candidate<'a>) -> Result<Stack, Obstacle> {
        let cutout = (self.surface.alpha_cutoff > 0.0
            && self.surface.blend == fourpass_graph::surface::BlendState::OPAQUE)
            .then_some(self.surface.alpha_cutoff);
        let finish = |draft: &Draft<'a>, slot: usize, sites: &[SiteId], is_tested: bool| {
            let pass = Pass { slot, nodes: self.nodes(draft, sites), ..draft.pass.clone() };
            let mut pass = draft.recipe.map_or(Ok(pass.clone()), |recipe| self.baked(&pass, recipe))?;
            if let (Map::Image(image), Some(cutoff)) = (&mut pass.map, cutout.filter(|_| is_tested)) {
                image.alpha = if image.alpha == AlphaUse::None {
                    AlphaUse::None
                } else {
                    AlphaUse::Cutout(cutoff / pass.opacity)
                };
            }
            Ok(pass)
        };
        let has_own_alpha = self.target.alpha == AlphaRule::OwnPass;
        let passes = candidate
            .route
            .passes
            .iter()
            .enumerate()
            .map(|(i, it)| finish(&it.draft, it.slot, &it.sites, i == 0 && !has_own_alpha));
        let extras = candidate
            .extras
            .iter()
            .map(|(output, it)| Ok((*output, finish(it, it.pass.slot, &[], *output == Output::Alpha)?)));
        Ok(Stack {
            passes: passes.collect::<Result<_, _>>()?,
            extras: extras.collect::<Result<_, _>>()?,
            surface: self.surface.clone(),
        })
    }

    fn nodes(&self, draft: &Draft<'a>, combining: &[SiteId]) -> Vec<std::sync::Arc<str>> {
        let parts = draft.parts.0.iter().chain(&draft.parts.1);
        let roots: Vec<Val> =
            parts.flat_map(|part| part.generators.iter().map(|it| it.1).chain([part.texture])).map(Expr::val).collect();
        let program = self.ir.program();
        // Constants and inputs are shared, and remember only the first node that asked for them.
        let own = walk(&program, roots, usize::MAX, |_| false)
            .unwrap_or_default()
            .into_iter()
            .filter(|&val| !matches!(program[val].op, Op::Const(_) | Op::Input(_) | Op::Swizzle(_)));
        let sites: BTreeSet<_> = own.filter_map(|val| program[val].site).chain(combining.iter().copied()).collect();
        sites
            .into_iter()
            .filter_map(|site| program.site(Some(site)))
            .filter(|site| &*site.id != fourpass_graph::OUTPUT)
            .map(|site| site.id.clone())
            .collect()
    }
}

impl Pass {
    /// Whether it only multiplies by this light.
    pub(crate) fn is_light(&self, light: Input) -> bool {
        let is_lit_by = |generator: &Generator| {
            let ir = fourpass_graph::ir::Builder::new();
            generator.expr(&ir).val() == ir.input(light).rgb().saturate().val()
        };
        match self.map {
            Map::Lightmap => light == Input::Lightmap,
            Map::White => {
                self.combine == Combine::Modulate && self.tint == [1.0; 3] && self.color.as_ref().is_some_and(is_lit_by)
            }
            Map::Image(_) => false,
        }
    }
}
