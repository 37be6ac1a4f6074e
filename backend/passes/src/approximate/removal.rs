//! The strategy of last resort: one of the things that a graph depends on is held at its mean.

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Builder, Op, Program, SiteId, Val};
use fourpass_render::{Material, Scene};

use super::{Impasse, Rewrite, Strategy};
use crate::analyse::operands::{Scalar, components, demanded, is_texture_read, operands};
use crate::analyse::probes::mean;
use crate::analyse::scatter::{Scatter, grid, values};
use crate::analyse::streams::Grouping;
use crate::analyse::tags::{Group, Tags, tag};
use crate::analyse::{Analysis, UNIT_SQUARE};
use crate::refusal::on_site;
use crate::tuning::approximate::{POINTS, WEIGHED_REMOVALS};
use crate::{FitOptions, Target};

/// Removes what is missed least, out of what goes into the node at fault.
pub struct RemoveLeastMissed;

impl Strategy for RemoveLeastMissed {
    fn rewrite(&self, impasse: &Impasse) -> Option<Rewrite> {
        let culprit = impasse.failure?.node.as_deref();
        let removal = removals(impasse.material, impasse.target, impasse.options, culprit).into_iter().next()?;
        let note = Diagnostic::warning("a plain value stands in for this node");
        let notes = removal.sites.iter().map(|&site| on_site(note.clone(), &impasse.material.program, Some(site)));
        Some(Rewrite { notes: notes.collect(), material: removal.material })
    }
}

/// A material with one stream, generator or input held at its mean.
pub struct Removal {
    pub material: Material,
    /// The nodes that read what was removed.
    pub sites: Vec<SiteId>,
    /// How much the picture changes, as a mean in steps of 1/255.
    pub change: f64,
    /// Whether it goes into the node at fault.
    is_suspect: bool,
}

/// Suspects first, and the least missed of them first.
pub fn removals(material: &Material, target: &Target, options: &FitOptions, culprit: Option<&str>) -> Vec<Removal> {
    if options.cancel.is_cancelled() {
        return Vec::new();
    }
    let ir = Builder::like(&material.program);
    let analysis = Analysis::new(&ir, material, options.uv_range);
    let (program, tags) = (&analysis.program, tag(&analysis, target, Grouping::default()));

    let is_culprit = |site| program.site(site).is_some_and(|site| Some(&*site.id) == culprit);
    let result = program.insts().rfind(|(_, inst)| is_culprit(inst.site)).map(|(val, _)| val);
    let suspects = demanded(program, result, |_, _| true);
    let is_suspect = |(val, component): Scalar| suspects[val.index()][component] && program.constant(val).is_none();

    let mut groups = BTreeMap::<Group, Vec<Scalar>>::new();
    for scalar @ (val, component) in tags.frontier() {
        if let Some(group) = tags.scalar(scalar).group().filter(|&group| group != Group::Below) {
            groups.entry(group).or_default().push(scalar);
            analysis.probes.prefetch(ir.expr(val).at(component));
        }
    }
    let before = picture(&analysis, program);
    let mut removals = Vec::new();
    for (group, scalars) in groups.into_iter().take(WEIGHED_REMOVALS) {
        if options.cancel.is_cancelled() {
            break;
        }
        let held = held_at_mean(&analysis, &scalars);
        let change = mean(before.iter().zip(picture(&analysis, &held)).map(|(before, after)| (before - after).abs()));
        removals.push(Removal {
            material: Material {
                program: held,
                surface: material.surface.clone(),
                textures: material.textures.clone(),
            },
            sites: nodes_to_name(&tags, group, &scalars),
            change: f64::from(change) * 255.0,
            is_suspect: scalars
                .iter()
                .any(|&held| is_suspect(held) || operands(program, held).into_iter().any(is_suspect)),
        });
    }
    removals.sort_by(|a, b| b.is_suspect.cmp(&a.is_suspect).then(a.change.total_cmp(&b.change)));
    removals
}

/// The nodes where a group enters the graph, or else those that make these numbers of it.
fn nodes_to_name(tags: &Tags, group: Group, scalars: &[Scalar]) -> Vec<SiteId> {
    let program = &tags.analysis.program;
    let mut vals: Vec<Val> = match group {
        Group::Stream(index) => {
            tags.streams[index].readers.iter().copied().filter(|&val| is_texture_read(program[val].op)).collect()
        }
        _ => scalars.iter().filter_map(|&(val, _)| tags.analysis.first_step_towards(val)).collect(),
    };
    if vals.is_empty() {
        vals.extend(scalars.iter().map(|&(val, _)| val));
    }
    let mut sites: Vec<_> = vals.into_iter().filter_map(|val| program[val].site).collect();
    sites.sort_unstable();
    sites.dedup();
    sites
}

/// `scalars` is sorted.
fn held_at_mean(analysis: &Analysis, scalars: &[Scalar]) -> Program {
    let program = &analysis.program;
    let is_held = |scalar| scalars.binary_search(&scalar).is_ok();
    program.rewritten(|ir, val, args| {
        if !components(program, val).any(is_held) {
            return None;
        }
        let mut parts = Vec::new();
        for scalar @ (_, component) in components(program, val) {
            parts.push(match program[val].op {
                _ if is_held(scalar) => {
                    let [samples, ..] = analysis.probes.sampled(analysis.ir.expr(val).at(component));
                    ir.constant(f64::from(mean(samples.iter().copied())))
                }
                Op::Swizzle(picks) => args[0].at(picks[component].into()),
                op => ir.apply(op, args).at(component),
            });
        }
        Some(ir.concat(&parts))
    })
}

/// All the outputs of a program at scattered points.
fn picture(analysis: &Analysis, program: &Program) -> Vec<f32> {
    let ir = Builder::like(program);
    let uv = analysis.uv_range.unwrap_or(UNIT_SQUARE);
    let scatter = Scatter::over(&ir, uv);
    let roots: Vec<_> = program.outputs().map(|(_, val)| val).collect();
    values(&scatter.copy(program, &roots), analysis.textures, &Scene::default(), grid(0, POINTS, 1)).concat()
}
