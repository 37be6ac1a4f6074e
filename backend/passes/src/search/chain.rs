//! The chain stage: reading a graph as layers, each `below * gain + bias`.
//!
//! It works from the output down. A mixed value is multiplied out, one operation at a time, until just one value is
//! left that has not been taken apart. That one is what lies below, and is the top of the next layer.

use std::fmt::{self, Display, Formatter};

use fourpass_graph::ir::{Binary, Builder, Expr, Op, SiteId, Val};

use super::poly::{Poly, Rgb, below};
use super::{Goal, Obstacle};
use crate::analyse::operands::{channels, narrowed, opened};
use crate::analyse::probes::Probes;
use crate::analyse::tags::{Group, Tag, Tags};
use crate::tuning::chain::{MOST_NESTING, MOST_TERMS, OPERAND_DEPTH};

#[derive(Clone, Debug, Default)]
pub struct Layer<'a> {
    pub gain: Poly<'a>,
    pub bias: Poly<'a>,
    /// Whether the graph clamps its result to 0..1.
    pub clamps: bool,
    /// The nodes that do the combining.
    pub sites: Vec<SiteId>,
}

impl<'a> Layer<'a> {
    /// What it makes of `below`, without its clamp.
    pub fn over(&self, below: &Poly<'a>, probes: &Probes<'a>) -> Poly<'a> {
        below.times(&self.gain, probes).plus(&self.bias, 1.0, probes)
    }
}

/// Layers from the bottom up. The first has no gain, unless it lies over the backdrop.
pub struct Chain<'a> {
    pub layers: Vec<Layer<'a>>,
}

impl<'a> Chain<'a> {
    /// The whole chain as one polynomial, without its clamps, if that is not too long.
    pub fn composed(&self, ir: &'a Builder, probes: &Probes<'a>) -> Option<Poly<'a>> {
        let mut whole = Poly::below(ir);
        for layer in &self.layers {
            whole = layer.over(&whole, probes);
            if whole.terms.len() > MOST_TERMS {
                return None;
            }
        }
        Some(whole)
    }
}

pub fn chain<'a>(tags: &'a Tags<'a>, goal: Goal<'a>, root: Expr<'a>) -> Result<Chain<'a>, Obstacle> {
    Reader::new(tags, goal).chain(root)
}

/// A value as one polynomial, leaving out the clamps on the way.
pub fn flatten<'a>(tags: &'a Tags<'a>, goal: Goal<'a>, value: Expr<'a>) -> Result<Poly<'a>, Obstacle> {
    Reader::new(tags, goal).flatten(value)
}

/// One layer, part read: what is known already, plus values that are still to be taken apart, each with a weight.
#[derive(Default)]
struct Sum<'a> {
    known: Poly<'a>,
    pending: Vec<(Expr<'a>, Poly<'a>)>,
}

impl Sum<'_> {
    /// Whether another of its values is this one times something, as in `below + below * light`.
    fn has_multiple_of(&self, value: Expr) -> bool {
        self.pending.iter().any(|&(other, _)| {
            let (op, args) = opened(other);
            op == Op::Binary(Binary::Mul) && args.iter().any(|arg| arg.val() == value.val())
        })
    }

    fn terms(&self) -> usize {
        self.known.terms.len() + self.pending.iter().map(|(_, weight)| weight.terms.len()).sum::<usize>()
    }
}

/// A constant times some factors.
type Product<'a> = (Rgb, Vec<Factor<'a>>);

#[derive(Clone)]
enum Factor<'a> {
    Value(Expr<'a>),
    /// One that has been read as a polynomial already.
    Known(Poly<'a>),
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    tags: &'a Tags<'a>,
    goal: Goal<'a>,
    ir: &'a Builder,
    probes: &'a Probes<'a>,
    /// How many chains this one lies inside.
    nesting: usize,
}

impl<'a> Reader<'a> {
    fn new(tags: &'a Tags<'a>, goal: Goal<'a>) -> Self {
        Self { tags, goal, ir: tags.analysis.ir, probes: &tags.analysis.probes, nesting: 0 }
    }

    fn chain(&self, root: Expr<'a>) -> Result<Chain<'a>, Obstacle> {
        let (mut layers, mut top) = (Vec::new(), Some(narrowed(root)));
        while let Some(value) = top {
            let (layer, under) = self.top_layer(value)?;
            layers.push(layer);
            top = under.filter(|&under| !self.is_backdrop(under) && !self.goal.is_cancelled());
        }
        layers.reverse();
        Ok(Chain { layers })
    }

    /// The last layer of a value, and what it lies over.
    fn top_layer(&self, mut top: Expr<'a>) -> Result<(Layer<'a>, Option<Expr<'a>>), Obstacle> {
        let mut layer = Layer::default();
        while let Some(inner) = self.inside_clamp(top) {
            layer.clamps = true;
            layer.sites.extend(self.site(top));
            top = inner;
        }
        let mut sum = Sum::default();
        if self.is_mixed(top) {
            self.expand(top, &Poly::one(), &mut sum, true)?;
            layer.sites.extend(self.site(top));
        } else {
            self.add(&mut sum, Poly::one(), &[Factor::Value(top)])?;
        }
        while sum.pending.len() > 1 {
            let (value, weight) = sum.pending.swap_remove(self.next_to_expand(&sum));
            layer.sites.extend(self.site(value));
            self.expand(value, &weight, &mut sum, false)?;
        }
        let (under, gain) = sum.pending.pop().unzip();
        Ok((Layer { gain: gain.unwrap_or_default(), bias: sum.known, ..layer }, under))
    }

    /// Shallow values are operands of this layer, so they go first. Of the others, users come before what they use.
    fn next_to_expand(&self, sum: &Sum<'a>) -> usize {
        let urgency = |&index: &usize| {
            let (value, _) = sum.pending[index];
            let is_operand = self.tags.depth(value) <= OPERAND_DEPTH && !sum.has_multiple_of(value);
            (!self.is_backdrop(value), is_operand, last_instruction(value))
        };
        (0..sum.pending.len()).max_by_key(urgency).unwrap_or(0)
    }

    fn flatten(&self, value: Expr<'a>) -> Result<Poly<'a>, Obstacle> {
        let tangled = Obstacle::Tangled(channels(value)[0].0);
        if self.nesting > MOST_NESTING {
            return Err(tangled);
        }
        let inner = Self { nesting: self.nesting + 1, ..*self };
        inner.chain(value)?.composed(self.ir, self.probes).ok_or(tangled)
    }

    fn site(&self, value: Expr) -> Option<SiteId> {
        self.ir.program()[last_instruction(value)].site
    }

    fn is_mixed(&self, value: Expr) -> bool {
        self.tags.of(value).is_mixed()
    }

    fn is_backdrop(&self, value: Expr) -> bool {
        value.val() == below(self.ir).val()
    }

    /// What a mixed value limits, if it is a clamp.
    fn inside_clamp(&self, value: Expr<'a>) -> Option<Expr<'a>> {
        if !self.is_mixed(value) {
            return None;
        }
        let (op, args) = opened(value);
        let is_constant = |arg: Expr| self.tags.of(arg) == Tag::Constant;
        match (op, &*args) {
            (Op::Clamp, &[x, low, high]) if is_constant(low) && is_constant(high) => Some(x),
            (Op::Binary(Binary::Min | Binary::Max), &[x, limit] | &[limit, x]) if is_constant(limit) => Some(x),
            _ => None,
        }
    }

    /// Adds `weight * value` to the sum, with `value` taken apart by one operation.
    fn expand(&self, value: Expr<'a>, weight: &Poly<'a>, sum: &mut Sum<'a>, is_top: bool) -> Result<(), Obstacle> {
        if !self.is_mixed(value) {
            sum.known = sum.known.plus(&weight.times(&self.leaf(value)?, self.probes), 1.0, self.probes);
            return Ok(());
        }
        let (op, args) = opened(value);
        let mut products = self.multiplied_out(value, op, &args)?;
        // What a mix starts from is a layer of its own, even if it shares its stream with what covers it.
        let is_plain = |side: Expr| matches!(self.tags.of(side), Tag::Streams(_) | Tag::Constant);
        if is_top && op == Op::Mix && is_plain(args[0]) && is_plain(args[1]) {
            // The products are `a`, `-a t` and `b t`.
            let cover = self.as_poly(&products[1].1[1])?;
            sum.pending.push((args[0], cover.complement(self.probes)));
            products.drain(..2);
        }
        for (scale, factors) in products {
            self.add(sum, weight.scaled(scale), &factors)?;
        }
        if sum.terms() > MOST_TERMS { Err(Obstacle::Tangled(last_instruction(value))) } else { Ok(()) }
    }

    /// A value, which is `op` of `args`, as a sum of products.
    fn multiplied_out(&self, value: Expr<'a>, op: Op, args: &[Expr<'a>]) -> Result<Vec<Product<'a>>, Obstacle> {
        use Factor::{Known, Value};
        let stuck = || Obstacle::NotPolynomial(last_instruction(value));
        let (plus, minus) = ([1.0; 3], [-1.0; 3]);
        let mix = |a: Expr<'a>, b: Expr<'a>, t: Factor<'a>| {
            vec![(plus, vec![Value(a)]), (minus, vec![Value(a), t.clone()]), (plus, vec![Value(b), t])]
        };
        let has_several_makers = || channels(value).iter().any(|&(val, _)| val != last_instruction(value));
        Ok(match (op, args) {
            (Op::Binary(Binary::Add), &[a, b]) => vec![(plus, vec![Value(a)]), (plus, vec![Value(b)])],
            (Op::Binary(Binary::Sub), &[a, b]) => vec![(plus, vec![Value(a)]), (minus, vec![Value(b)])],
            (Op::Binary(Binary::Mul), &[a, b]) => vec![(plus, vec![Value(a), Value(b)])],
            (Op::Binary(Binary::Div), &[a, b]) => {
                vec![(plus, vec![Value(a), Known(self.function_of(b, 1.0 / b).ok_or_else(stuck)?)])]
            }
            (Op::Mix, &[a, b, t]) if self.is_mixed(t) => mix(a, b, Known(self.flatten(t)?)),
            (Op::Mix, &[a, b, t]) => mix(a, b, Value(t)),
            (Op::Select, &[test, yes, no]) => {
                mix(no, yes, Known(self.function_of(test, self.ir.constant(0.0).less(test)).ok_or_else(stuck)?))
            }
            (Op::Dot, &[a, b]) => (0..a.width()).map(|i| (plus, vec![Value(a.at(i)), Value(b.at(i))])).collect(),
            (Op::Concat | Op::Swizzle(_), _) if value.width() == 3 && has_several_makers() => {
                let only = |i| std::array::from_fn(|channel| f64::from(channel == i));
                (0..3).map(|i| (only(i), vec![Value(value.at(i))])).collect()
            }
            _ => vec![(plus, vec![Value(self.inside_clamp(value).ok_or_else(stuck)?)])],
        })
    }

    /// `made` is a function of `from` alone, so it belongs to the same group. `None` if `from` has none.
    fn function_of(&self, from: Expr<'a>, made: Expr<'a>) -> Option<Poly<'a>> {
        match (self.tags.of(from), self.probes.constant(made)) {
            (Tag::Constant, Some(constant)) => Some(Poly::constant(constant)),
            (tag, _) => Some(Poly::leaf(tag.group().filter(|&group| group != Group::Below)?, made, self.probes)),
        }
    }

    /// Adds a product to the sum. Its deepest mixed factor stays pending, and the others go into that one's weight.
    fn add(&self, sum: &mut Sum<'a>, mut weight: Poly<'a>, factors: &[Factor<'a>]) -> Result<(), Obstacle> {
        let open = factors.iter().enumerate().filter_map(|(index, factor)| match *factor {
            Factor::Value(value) if self.is_mixed(value) || self.is_backdrop(value) => Some((index, value)),
            _ => None,
        });
        let deepest = open.max_by_key(|&(_, value)| (self.is_backdrop(value), self.tags.depth(value)));
        for (index, factor) in factors.iter().enumerate() {
            if deepest.is_none_or(|(deepest, _)| deepest != index) {
                weight = weight.times(&self.as_poly(factor)?, self.probes);
            }
        }
        let Some((_, value)) = deepest else {
            sum.known = sum.known.plus(&weight, 1.0, self.probes);
            return Ok(());
        };
        if let Some(place) = sum.pending.iter().position(|(other, _)| other.val() == value.val()) {
            let (_, earlier) = sum.pending.swap_remove(place);
            weight = earlier.plus(&weight, 1.0, self.probes);
        }
        if !weight.is_zero() {
            sum.pending.push((value, weight));
        }
        Ok(())
    }

    fn as_poly(&self, factor: &Factor<'a>) -> Result<Poly<'a>, Obstacle> {
        match *factor {
            Factor::Known(ref poly) => Ok(poly.clone()),
            Factor::Value(value) if self.is_mixed(value) => self.flatten(value),
            Factor::Value(value) => self.leaf(value),
        }
    }

    /// A value that is not mixed.
    fn leaf(&self, value: Expr<'a>) -> Result<Poly<'a>, Obstacle> {
        let stuck = || Obstacle::NotPolynomial(last_instruction(value));
        match self.tags.of(value).group() {
            Some(Group::Below) if !self.is_backdrop(value) => Err(stuck()),
            Some(group) => Ok(Poly::leaf(group, value, self.probes)),
            None => match channels(value).map(|scalar| self.tags.analysis.forms.of(scalar)) {
                [Some(red), Some(green), Some(blue)] => {
                    Ok(Poly::constant([red.constant, green.constant, blue.constant]))
                }
                _ => self.probes.constant(value).map(Poly::constant).ok_or_else(stuck),
            },
        }
    }
}

/// The last of the instructions that make a value's channels.
fn last_instruction(value: Expr) -> Val {
    let [red, green, blue] = channels(value).map(|(val, _)| val);
    red.max(green).max(blue)
}

impl Display for Layer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "gain {}; bias {}{}", self.gain, self.bias, if self.clamps { "; clamped" } else { "" })
    }
}

impl Display for Chain<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, layer) in self.layers.iter().enumerate() {
            writeln!(f, "layer {index}: {layer}")?;
        }
        Ok(())
    }
}
