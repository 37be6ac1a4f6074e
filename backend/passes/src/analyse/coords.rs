//! Pairs of coordinates: reading them as a source and motions, and relating one pair to another.

use fourpass_graph::ir::{Binary, Input, Op, WaveShape};
use glam::{DAffine2, DMat2, DVec2, DVec3};

use super::Analysis;
use super::forms::{AtomId, Form, Forms, Kind};
use super::timing::signal;
use crate::tuning::analyse::MOST_WARPS;
use crate::{Coords, Motion, Signal, Source, Unsupported, Wave};

/// The forms of U and V.
pub type Pair = [Form; 2];

const MIXED: &str = "its coordinates mix sources that no game's generator combines";
const IRREGULAR: &str = "its motion is neither steady nor repeating";

impl Forms<'_> {
    /// The atoms of a pair that vary across the surface.
    pub fn spatial_atoms(&self, pair: &Pair) -> Vec<AtomId> {
        let mut atoms: Vec<_> =
            pair.iter().flat_map(|form| &form.terms).map(|term| term.0).filter(|&id| self.is_spatial(id)).collect();
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    }

    /// Two spatial atoms, and the matrix that gives them back from the values of `basis`: for `(2 u, 3 v)`, the atoms
    /// `u` and `v` and a scale by (1/2, 1/3). Of more than two, it takes those that span the largest area. If the pair
    /// spans only a line, the two atoms are the same and the second row is 0.
    pub fn pivots(&self, basis: &Pair) -> Option<([AtomId; 2], DMat2)> {
        let atoms = self.spatial_atoms(basis);
        let column = |id| DVec2::new(basis[0].coefficient(id), basis[1].coefficient(id));
        let pairs = atoms.iter().enumerate().flat_map(|(i, &p)| atoms[i + 1..].iter().map(move |&q| [p, q]));
        let area = |[p, q]: [AtomId; 2]| column(p).perp_dot(column(q)).abs();
        let best = pairs.filter(|&[p, q]| area([p, q]) > 1e-6 * column(p).length() * column(q).length());
        match best.max_by(|&a, &b| area(a).total_cmp(&area(b))) {
            Some([p, q]) => Some(([p, q], DMat2::from_cols(column(p), column(q)).inverse())),
            None => {
                let p = *atoms.first()?;
                let along = column(p) / column(p).length_squared();
                Some(([p, p], DMat2::from_cols(DVec2::new(along.x, 0.0), DVec2::new(along.y, 0.0))))
            }
        }
    }

    /// `form` as multiples of the two of `basis` and a constant. If `timed`, any function of time may be left over.
    pub fn solve(&self, basis: &Pair, form: &Form, timed: bool) -> Option<(DVec2, f64)> {
        let ([p, q], inverse) = self.pivots(basis)?;
        let factors = inverse.transpose() * DVec2::new(form.coefficient(p), form.coefficient(q));
        let rest = form.plus(&basis[0], -factors.x).plus(&basis[1], -factors.y);
        let is_left = |&(id, size): &(AtomId, f64)| size.abs() > 1e-7 && !(timed && self.kind(id) == Kind::Time);
        (!rest.terms.iter().any(is_left)).then_some((factors, rest.constant))
    }

    /// The transform that takes `basis` to `pair`.
    pub fn relate(&self, basis: &Pair, pair: &Pair, timed: bool) -> Option<DAffine2> {
        let (u, v) = (self.solve(basis, &pair[0], timed)?, self.solve(basis, &pair[1], timed)?);
        Some(DAffine2::from_mat2_translation(DMat2::from_cols(u.0, v.0).transpose(), DVec2::new(u.1, v.1)))
    }

    /// The one operation, such as a UV set, that coordinates start from.
    pub fn source(&self, pair: &Pair) -> Option<Op> {
        let (mut pending, mut source) = (self.spatial_atoms(pair), None);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(atom) = pending.pop().map(|id| self.atom(id)) {
            if atom.kind == Kind::Space && *source.get_or_insert(atom.op) != atom.op {
                return None;
            }
            let inner = atom.args.iter().flat_map(|arg| &arg.terms).map(|term| term.0);
            pending.extend(inner.filter(|&id| self.is_spatial(id) && seen.insert(id)));
        }
        source
    }

    pub fn is_still(&self, pair: &Pair) -> bool {
        pair.iter().flat_map(|form| &form.terms).all(|term| self.kind(term.0) == Kind::Space)
    }
}

/// The pair in a game's terms, or why it has none. It is read from the outside in, so the last motion is found first.
pub fn coords(analysis: &Analysis, pair: &Pair) -> Result<Coords, Unsupported> {
    let (mut pair, mut motions) = (pair.clone(), Vec::new());
    for _ in 0..MOST_WARPS {
        let offset = drift(analysis, &pair)?;
        if !offset.iter().all(Signal::is_constant) {
            motions.push(Motion::Offset(offset));
        }
        motions.extend(turbulences(&analysis.forms, &pair));
        match unwrap_transform(analysis, &pair, &mut motions)? {
            Inside::Warped(inner) => pair = inner,
            Inside::Source(source) => {
                motions.reverse();
                return Ok(Coords { source, motions });
            }
        }
    }
    Err("its coordinates are turned and stretched too many times".into())
}

/// What a transform is applied to.
enum Inside {
    Source(Source),
    /// Coordinates that are then turned or stretched over time.
    Warped(Pair),
}

/// Adds the pair's still transform to `motions`, and then any turn or stretch that lies just inside it.
fn unwrap_transform(analysis: &Analysis, pair: &Pair, motions: &mut Vec<Motion>) -> Result<Inside, Unsupported> {
    let ids = analysis.forms.spatial_atoms(pair);
    let atoms: Vec<_> = ids.iter().map(|&id| analysis.forms.atom(id)).collect();
    // What one atom adds to U and V, and what all those on one axis of their vector do.
    let column = |index: usize| DVec2::new(pair[0].coefficient(ids[index]), pair[1].coefficient(ids[index]));
    let axis = |component| (0..ids.len()).filter(|&i| atoms[i].scalar.1 == component).map(column).sum::<DVec2>();
    let affine = |x_axis, y_axis| {
        let transform = DAffine2::from_cols(x_axis, y_axis, DVec2::new(pair[0].constant, pair[1].constant));
        (!transform.abs_diff_eq(DAffine2::IDENTITY, 1e-9)).then_some(Motion::Affine(transform))
    };
    let first = atoms.first().ok_or(MIXED)?;
    let is_one_vector = atoms.iter().all(|atom| atom.op == first.op && atom.args == first.args);
    let warp = atoms.iter().find(|atom| atom.kind == Kind::Warp).map(|atom| atom.op);
    match (warp, first.op) {
        (None, Op::Input(position @ (Input::Position | Input::LocalPosition))) if is_one_vector => {
            let axes = [0, 1, 2].map(axis);
            motions.extend(affine(DVec2::X, DVec2::Y));
            let (u, v) = (axes.map(|axis| axis.x).into(), axes.map(|axis| axis.y).into());
            Ok(Inside::Source(Source::Planar { position, u, v }))
        }
        (None, op) if is_one_vector => {
            motions.extend(affine(axis(0), axis(1)));
            Ok(Inside::Source(match op {
                Op::Input(Input::Uv(set)) => Source::Uv(set),
                Op::Input(Input::LightmapUv) => Source::Lightmap,
                Op::Environment(lookup) => Source::Environment(lookup),
                _ => Source::Screen,
            }))
        }
        (Some(Op::Rotate { .. }), _) if is_one_vector => {
            motions.extend(affine(axis(0), axis(1)));
            motions.push(Motion::Rotate(signal(analysis, &first.args[2]).ok_or(IRREGULAR)?));
            Ok(Inside::Warped([first.args[0].clone(), first.args[1].clone()]))
        }
        (Some(op @ Op::Binary(by)), _)
            if atoms.len() == 2 && atoms.iter().all(|atom| atom.op == op || atom.kind == Kind::Space) =>
        {
            let mut order = [0, 1];
            order.sort_by_key(|&i| column(i).x == 0.0);
            // An axis that is not scaled is scaled by 1.
            let scale = |i: usize| signal(analysis, atoms[i].args.get(1).unwrap_or(&Form::constant(1.0)));
            let scales = [scale(order[0]).ok_or(IRREGULAR)?, scale(order[1]).ok_or(IRREGULAR)?];
            motions.extend(affine(column(order[0]), column(order[1])));
            motions.push(if by == Binary::Mul { Motion::Scale(scales) } else { Motion::Stretch(scales) });
            Ok(Inside::Warped(order.map(|i| atoms[i].args.first().cloned().unwrap_or(Form::atom(ids[i])))))
        }
        _ => Err(MIXED.into()),
    }
}

/// The part of each coordinate that depends on time alone.
pub fn drift(analysis: &Analysis, pair: &Pair) -> Result<[Signal; 2], Unsupported> {
    let of = |form: &Form| {
        let timed = Form { constant: 0.0, ..form.keeping(|id| analysis.forms.kind(id) == Kind::Time) };
        signal(analysis, &timed).ok_or(IRREGULAR)
    };
    Ok([of(&pair[0])?, of(&pair[1])?])
}

/// One motion for each pair of ripples, on U and on V, that keep time. The last to be drawn comes first.
fn turbulences(forms: &Forms, pair: &Pair) -> Vec<Motion> {
    let still = Wave { shape: WaveShape::Sin, amplitude: 0.0, frequency: 0.0, phase: 0.0 };
    let mut found: Vec<([Wave; 2], [DVec3; 2])> = Vec::new();
    for (axis, form) in pair.iter().enumerate() {
        for (wave, spread) in form.terms.iter().filter_map(|&(id, amplitude)| ripple(forms, id, amplitude)) {
            let lag = |on_u: &Wave| (on_u.frequency - wave.frequency).abs() + (on_u.phase - wave.phase).abs();
            let unpaired = found.iter_mut().filter(|(waves, _)| waves[axis] == still);
            match unpaired.min_by(|a, b| lag(&a.0[0]).total_cmp(&lag(&b.0[0]))) {
                Some((waves, spreads)) => (waves[axis], spreads[axis]) = (wave, spread),
                None => {
                    let (mut waves, mut spreads) = ([still; 2], [DVec3::ZERO; 2]);
                    (waves[axis], spreads[axis]) = (wave, spread);
                    found.push((waves, spreads));
                }
            }
        }
    }
    found.into_iter().rev().map(|(waves, spread)| Motion::Turbulence { waves, spread }).collect()
}

/// The wave of an atom that is a ripple, and how its phase grows with the position.
fn ripple(forms: &Forms, id: AtomId, amplitude: f64) -> Option<(Wave, DVec3)> {
    let atom = forms.atom(id);
    let (Kind::Ripple, Op::Wave { shape, .. }) = (atom.kind, atom.op) else { return None };
    let (mut frequency, mut spread) = (0.0, DVec3::ZERO);
    for &(id, factor) in &atom.args[0].terms {
        match forms.clock(id) {
            Some(_) => frequency += factor,
            None => spread[forms.atom(id).scalar.1] += factor,
        }
    }
    Some((Wave { shape, amplitude, frequency, phase: atom.args[0].constant }, spread))
}
