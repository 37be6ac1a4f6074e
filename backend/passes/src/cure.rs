//! For a material that does not fit: the smallest change that would, and the nearest fit.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Inst, Program};

use crate::attempt::Attempt;
use crate::refusal::{Failure, counted, listed, named};
use crate::search::{Grouping, Problem, Removal, Search};
use crate::subject::with_native_lookups;
use crate::{Fit, Refusal};

/// Things that an approximation may leave out.
const MOST_REMOVALS: usize = 64;

impl Attempt<'_> {
    /// What could be left out of `program`, the most promising first.
    fn removals(&self, program: &Program, culprit_node: Option<&str>) -> Vec<Removal> {
        if self.options.cancel.is_cancelled() {
            return Vec::new();
        }
        let (textures, surface) = (&self.material.textures, &self.material.surface);
        let problem =
            Problem { program, textures, surface, natives: self.natives, target: self.target, options: self.options };
        problem.search(Grouping::default(), |search| {
            let is_culprit =
                |inst: &Inst| search.program.site(inst.site).is_some_and(|site| Some(&*site.id) == culprit_node);
            search.removals(search.program.insts().rfind(|(_, inst)| is_culprit(inst)).map(|it| it.0))
        })
    }

    /// The passes that it seems to take, without baking or proof.
    fn estimate(&self, program: &Program) -> Option<usize> {
        self.problems(program, |problem, framing, grouping| {
            let count = |search: &Search| {
                search
                    .candidates()
                    .ok()?
                    .iter()
                    .filter(|it| it.estimate < 2.0)
                    .find_map(|it| self.count(it.passes(), framing).ok())
            };
            (grouping == Grouping::default()).then(|| problem.search(grouping, count)).flatten()
        })
    }

    pub fn refusal(&self, program: &Program, failure: Failure) -> Refusal {
        let Failure { mut reason, passes_needed, .. } = failure;
        if let Some(passes) = with_native_lookups(program, self.target).and_then(|it| self.estimate(&it)) {
            reason
                .help
                .get_or_insert(format!("it fits in {} with `lookup: Native` on `UvEnvironment`", counted(passes)));
        }
        let removals = self.removals(program, reason.node.as_deref());
        let ids = |removal: &Removal| {
            removal.sites.iter().filter_map(|&site| Some(&*program.site(Some(site))?.id)).collect::<Vec<_>>()
        };
        let cure = removals
            .iter()
            .take(3)
            .filter(|_| reason.help.is_none())
            .find_map(|removal| Some((removal, self.estimate(&removal.program)?)));
        if reason.node.is_none() {
            reason = named(
                reason,
                program,
                cure.map(|it| it.0).or(removals.first()).and_then(|it| it.sites.first().copied()),
            );
        }
        let help = match (reason.help.take(), cure, removals.first()) {
            (Some(help), ..) => help,
            (_, Some((removal, passes)), _) if passes_needed.is_some() => format!(
                "it fits in {} with {} on the motion of a neighbouring layer, or removed (a change of {:.1}/255)",
                counted(passes),
                listed(ids(removal)),
                removal.change
            ),
            (_, Some((removal, passes)), _) => format!(
                "it fits in {} with a plain value in place of {} (a change of {:.1}/255)",
                counted(passes),
                listed(ids(removal)),
                removal.change
            ),
            (_, None, Some(removal)) if passes_needed.is_some() => {
                format!("let more layers share a motion; {} would be missed least", listed(ids(removal)))
            }
            (_, None, Some(removal)) => {
                format!(
                    "start with a plain value in place of {}, though more will have to change",
                    listed(ids(removal))
                )
            }
            _ => "simplify the graph".into(),
        };
        Refusal {
            reasons: vec![reason.with_help(format_args!("{help}; or `--approximate` writes the nearest fit"))],
            passes_needed,
        }
    }

    /// Leaves out what is missed least, until the rest fits.
    pub fn approximate(&self, program: &Program) -> Option<Fit> {
        let (mut program, mut notes) = (program.clone(), Vec::new());
        if let Some(native) = with_native_lookups(&program, self.target) {
            notes.push(Diagnostic::warning("the game's own environment lookup stands in for the graph's"));
            program = native;
        }
        for _ in 0..MOST_REMOVALS {
            match self.run(&program) {
                Ok(mut fit) => {
                    fit.notes.extend(notes);
                    fit.notes.push(Diagnostic::warning(format_args!(
                        "this is an approximation, out by a mean of {:.1}/255",
                        fit.error.mean
                    )));
                    return Some(fit);
                }
                Err(failure) => {
                    let removal = self.removals(&program, failure.reason.node.as_deref()).into_iter().next()?;
                    let note = |&site| {
                        named(Diagnostic::warning("a plain value stands in for this node"), &program, Some(site))
                    };
                    notes.extend(removal.sites.iter().map(note));
                    program = removal.program;
                }
            }
        }
        None
    }
}
