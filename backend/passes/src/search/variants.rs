//! The different ways to read one graph as passes, and the stacks that come of them.

use std::collections::BTreeSet;
use std::rc::Rc;

use fourpass_graph::ir::{Expr, Op, Output, SiteId, Val};
use fourpass_image::AlphaUse;

use super::chain::Layer;
use super::draft::{Draft, Part};
use super::fold::with_gains_sunk;
use super::operands::{channels, walk};
use super::poly::Poly;
use super::slots::{Placed, Route, Stage};
use super::{Obstacle, Search};
use crate::{AlphaRule, Combine, Map, Pass, Stack};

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
        for mut stages in self.readings(&layers).take_while(|_| !self.is_cancelled()) {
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
            let by_group = |group| alpha.separated(|it| it == group, self.ir, self.probes);
            let splits = alpha.groups().into_iter().filter_map(by_group).chain(alpha.factor_splits(self.probes));
            let pairs = splits.filter_map(|(a, b)| Some(vec![self.number_pass(&a)?, self.number_pass(&b)?]));
            pairs.min_by_key(|pair| pair.iter().filter(|draft| draft.recipe.is_some()).count())
        })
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
        let mut stack = Stack {
            passes: passes.collect::<Result<_, _>>()?,
            extras: extras.collect::<Result<_, _>>()?,
            surface: self.surface.clone(),
            natives: self.natives.clone(),
        };
        let color = self.outputs.color().val();
        (self.target.lay_out)(&mut stack).map_err(|why| Obstacle::Refused(color, why.to_string()))?;
        Ok(stack)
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
