//! How fast a step changes from one pixel to the next, by forward differentiation.

use std::f64::consts::{LN_2, TAU};

use fourpass_graph::ir::{Binary, Unary};

use super::steps::{ONE, Steps, ZERO};
use super::{Given, Id, Kind, Pace, Source, Step};

impl Steps {
    /// The change in `x` to the right and downwards. Texture reads, hashes and steps count as flat.
    pub fn slope(&mut self, x: Id, pixel_size: &mut impl FnMut(&mut Self, Given) -> Id) -> [Id; 2] {
        let mut pending = vec![x];
        while let Some(&id) = pending.last() {
            let step = self.get(id);
            let operands = if is_flat(step) { &[] } else { step.args() };
            let waiting = pending.len();
            pending.extend(operands.iter().filter(|arg| !self.slopes.contains_key(arg)));
            if pending.len() > waiting {
                continue;
            }
            pending.pop();
            let slope = [0, 1].map(|axis| match step.kind {
                Kind::Source(Source::Varying(vertex)) => self.source(Source::Slope(vertex, axis)),
                Kind::Source(Source::Screen(along)) if along == axis => pixel_size(self, Given::PixelSize(axis)),
                _ if operands.is_empty() => ZERO,
                _ => {
                    let of = |index| operands.get(index).map_or(ZERO, |arg| self.slopes[arg][usize::from(axis)]);
                    self.chain_rule(id, [of(0), of(1), of(2)])
                }
            });
            self.slopes.insert(id, slope);
        }
        self.slopes[&x]
    }

    fn chain_rule(&mut self, result: Id, slopes: [Id; 3]) -> Id {
        if slopes == [ZERO; 3] {
            return ZERO;
        }
        let Step { kind, args: [a, b, c, _], .. } = self.get(result);
        let [da, db, dc] = slopes;
        match kind {
            Kind::Unary(op) => self.unary_rule(op, a, result, da),
            Kind::Binary(op) => self.binary_rule(op, [a, b], result, [da, db]),
            Kind::Mix => {
                let (along, gap) = (self.mix(da, db, c), self.binary(Binary::Sub, b, a));
                self.dot(&[along, gap], &[ONE, dc])
            }
            Kind::Clamp => {
                let raised = self.where_less([a, b], db, da);
                self.where_less([c, a], dc, raised)
            }
            _ => self.plain(Kind::Select, &[a, db, dc]),
        }
    }

    fn unary_rule(&mut self, op: Unary, x: Id, result: Id, dx: Id) -> Id {
        let (join, factor) = match op {
            Unary::Floor => return ZERO,
            Unary::Fract => return dx,
            Unary::Abs => {
                let negated = self.affine(dx, -1.0, 0.0);
                return self.plain(Kind::Select, &[x, dx, negated]);
            }
            Unary::Sqrt => (Binary::Div, self.affine(result, 2.0, 0.0)),
            Unary::Exp2 => (Binary::Mul, self.affine(result, LN_2, 0.0)),
            Unary::Log2 => (Binary::Div, self.affine(x, LN_2, 0.0)),
            Unary::SinTurns => {
                let ahead = self.affine(x, 1.0, 0.25);
                let cosine = self.unary(Unary::SinTurns, ahead);
                (Binary::Mul, self.affine(cosine, TAU, 0.0))
            }
        };
        self.binary(join, dx, factor)
    }

    fn binary_rule(&mut self, op: Binary, [a, b]: [Id; 2], result: Id, [da, db]: [Id; 2]) -> Id {
        match op {
            Binary::Add | Binary::Sub => self.binary(op, da, db),
            Binary::Mul => self.dot(&[da, a], &[b, db]),
            Binary::Div => {
                let lost = self.mul(result, db);
                let net = self.binary(Binary::Sub, da, lost);
                self.binary(Binary::Div, net, b)
            }
            Binary::Min => self.where_less([a, b], da, db),
            Binary::Max => self.where_less([b, a], da, db),
            Binary::Pow => {
                let (ratio, log) = (self.binary(Binary::Div, b, a), self.unary(Unary::Log2, a));
                let log = self.affine(log, LN_2, 0.0);
                let relative = self.dot(&[ratio, log], &[da, db]);
                self.mul(result, relative)
            }
            Binary::Atan2 => {
                let back = self.affine(a, -1.0, 0.0);
                let (swept, radius) = (self.dot(&[b, back], &[da, db]), self.dot(&[a, b], &[a, b]));
                self.binary(Binary::Div, swept, radius)
            }
            Binary::Less => ZERO,
        }
    }

    fn where_less(&mut self, [a, b]: [Id; 2], yes: Id, no: Id) -> Id {
        let test = self.binary(Binary::Less, a, b);
        self.plain(Kind::Select, &[test, yes, no])
    }
}

fn is_flat(step: Step) -> bool {
    step.pace != Pace::Point
        || matches!(step.kind, Kind::Part(_) | Kind::Unary(Unary::Floor) | Kind::Binary(Binary::Less))
}
