//! The identities that the builder applies to each new instruction.

use arrayvec::ArrayVec;

use super::{Binary, Builder, Expr, Op};

impl Builder {
    pub(super) fn simplify<'a>(&'a self, op: Op, args: &[Expr<'a>], width: usize) -> Option<Expr<'a>> {
        if args.is_empty() {
            return None;
        }
        if let Some(known) = args.iter().map(|arg| arg.as_constant()).collect::<Option<ArrayVec<_, 4>>>() {
            match op.evaluate(&known, width) {
                // What overflows is left for the device, so that no shader has to spell infinity.
                Some(value) if value.parts().iter().all(|&part| (part as f32).is_finite()) => {
                    return Some(self.constant(value));
                }
                None if matches!(op, Op::Wave { .. } | Op::Rotate { .. }) => return self.expand(op, args),
                // A colour wibble stays, since a game keeps even keys that change nothing.
                None if matches!(op, Op::LimitedClock { .. } | Op::VideoFrame(_)) => return self.expand(op, args),
                _ => {}
            }
        }
        let same = match (op, args) {
            (Op::Swizzle(picks), &[source]) => return self.simplify_swizzle(source, &picks[..width]),
            (Op::Concat, parts) => return self.simplify_concat(parts),
            (Op::Binary(Binary::Add), &[zero, x] | &[x, zero]) if zero.is(0.0) => x,
            (Op::Binary(Binary::Mul), &[one, x] | &[x, one]) if one.is(1.0) => x,
            (Op::Binary(Binary::Mul), &[zero, _] | &[_, zero]) if zero.is(0.0) => zero,
            (Op::Binary(Binary::Sub), &[x, zero]) if zero.is(0.0) => x,
            (Op::Binary(Binary::Div), &[x, one]) if one.is(1.0) => x,
            (Op::Binary(Binary::Min | Binary::Max), &[a, b]) | (Op::Mix, &[a, b, _]) | (Op::Select, &[_, a, b])
                if a.val() == b.val() =>
            {
                a
            }
            (Op::Mix, &[a, _, t]) if t.is(0.0) => a,
            (Op::Mix, &[_, b, t]) if t.is(1.0) => b,
            (Op::Select, &[test, yes, no]) => {
                let test = test.as_constant()?;
                let passes = test.parts().iter().filter(|&&part| part > 0.0).count();
                if passes == 0 { no } else { (passes == test.width()).then_some(yes)? }
            }
            (Op::Clamp, &[x, low, high])
                if x.op() == Op::Clamp && (x.arg(1).val(), x.arg(2).val()) == (low.val(), high.val()) =>
            {
                x
            }
            (Op::PerVertex, &[x]) if x.op() == Op::PerVertex => x,
            (Op::Rotate { .. }, &[vector, turns]) if turns.is(0.0) => vector,
            _ => return None,
        };
        Some(same.splat(width))
    }

    fn simplify_swizzle<'a>(&'a self, source: Expr<'a>, picks: &[u8]) -> Option<Expr<'a>> {
        if picks.len() == source.width() && picks.iter().enumerate().all(|(i, &pick)| i == pick.into()) {
            return Some(source);
        }
        matches!(source.op(), Op::Swizzle(_) | Op::Concat)
            .then(|| self.gather(&picks.iter().map(|&pick| origin(source, pick)).collect::<ArrayVec<_, 4>>()))
    }

    fn simplify_concat<'a>(&'a self, parts: &[Expr<'a>]) -> Option<Expr<'a>> {
        let components = parts.iter().flat_map(|&part| (0..part.width() as u8).map(move |i| origin(part, i)));
        Some(self.gather(&components.collect::<ArrayVec<_, 4>>()))
    }

    /// The one spelling of a vector made of these components: a swizzle for each run from one source.
    fn gather<'a>(&'a self, components: &[(Expr<'a>, u8)]) -> Expr<'a> {
        let runs: ArrayVec<_, 4> = (components.chunk_by(|a, b| a.0.val() == b.0.val()))
            .map(|run| run[0].0.swizzle(&run.iter().map(|&(_, pick)| pick.into()).collect::<ArrayVec<_, 4>>()))
            .collect();
        let known = runs.iter().map(|run| run.as_constant()).collect::<Option<ArrayVec<_, 4>>>();
        match known.and_then(|known| Op::Concat.evaluate(&known, components.len())) {
            Some(value) => self.constant(value),
            None if runs.len() == 1 => runs[0],
            None => self.intern(Op::Concat, &runs, components.len()),
        }
    }
}

/// The instruction and component that really make component `pick` of `value`.
fn origin(mut value: Expr<'_>, mut pick: u8) -> (Expr<'_>, u8) {
    loop {
        match value.op() {
            Op::Swizzle(picks) => (value, pick) = (value.arg(0), picks[usize::from(pick)]),
            Op::Concat => {
                let mut part = 0;
                while usize::from(pick) >= value.arg(part).width() {
                    pick -= value.arg(part).width() as u8;
                    part += 1;
                }
                value = value.arg(part);
            }
            _ => return (value, pick),
        }
    }
}
