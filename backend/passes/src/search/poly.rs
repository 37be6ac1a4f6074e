//! Colours as sums of products, with one factor for each thing that they depend on.
//!
//! A factor is any expression of one [`Group`], so `mix(rock, moss, moss.a)` on two streams has two terms:
//! `rock * (1 - moss.a)` and `(moss * moss.a)`.

use std::fmt::{self, Display, Formatter};

use fourpass_graph::ir::{Builder, Expr, Input, Val};

use crate::analyse::operands::{factorised, narrowed};
use crate::analyse::probes::Probes;
use crate::analyse::tags::Group;
use crate::analyse::words::{formula, numbers};

/// Equal for equal polynomials that are split into as many terms.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([[u32; 2]; 3], usize);

/// Equal only for polynomials that are written alike: the bits of each term's scale, and its factors.
///
/// What the stages make of a polynomial depends on how it is factored, and names the nodes behind its factors. So a
/// memo that outlives one question is keyed by this, and not by a [`Fingerprint`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spelling(Vec<SpeltTerm>);

/// The bits of a term's constant, and its factors.
type SpeltTerm = ([u64; 3], Vec<(Group, Val)>);

pub type Rgb = [f64; 3];

#[derive(Clone, Debug)]
pub struct Term<'a> {
    pub scale: Rgb,
    /// In the order of their groups.
    pub factors: Vec<(Group, Expr<'a>)>,
}

/// No two terms differ in only one factor: such terms are merged.
#[derive(Clone, Debug, Default)]
pub struct Poly<'a> {
    pub terms: Vec<Term<'a>>,
}

pub fn times(a: Rgb, b: Rgb) -> Rgb {
    [0, 1, 2].map(|i| a[i] * b[i])
}

/// The one number for which `a = ratio * b`.
pub fn common_ratio(a: Rgb, b: Rgb) -> Option<f64> {
    let largest = (0..3).max_by(|&i, &j| b[i].abs().total_cmp(&b[j].abs()))?;
    let ratio = a[largest] / b[largest];
    (0..3).all(|i| (a[i] - ratio * b[i]).abs() <= 1e-7 * a[largest].abs()).then_some(ratio)
}

/// A constant, as one number if it is grey.
pub fn rgb(ir: &Builder, value: Rgb) -> Expr<'_> {
    narrowed(ir.constant(value))
}

/// The variable that stands for what a pass draws over.
pub fn below(ir: &Builder) -> Expr<'_> {
    ir.input(Input::Backdrop).rgb()
}

pub fn product<'a>(ir: &'a Builder, factors: impl IntoIterator<Item = Expr<'a>>) -> Expr<'a> {
    factors.into_iter().fold(ir.constant(1.0), |product, factor| product * factor)
}

impl<'a> Term<'a> {
    pub fn factor(&self, group: Group) -> Option<Expr<'a>> {
        self.factors.iter().find(|factor| factor.0 == group).map(|factor| factor.1)
    }

    /// The factors of the groups that `keep` accepts, without the scale.
    pub fn part(&self, keep: impl Fn(Group) -> bool) -> Self {
        Self { scale: [1.0; 3], factors: self.factors.iter().copied().filter(|factor| keep(factor.0)).collect() }
    }

    /// All of it but its factor for one group.
    pub fn without(&self, group: Group) -> Poly<'a> {
        Self { scale: self.scale, ..self.part(|other| other != group) }.into()
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut factors = self.factors.clone();
        for &(group, factor) in &other.factors {
            match factors.binary_search_by_key(&group, |&(known, _)| known) {
                Ok(place) => factors[place].1 = factors[place].1 * factor,
                Err(place) => factors.insert(place, (group, factor)),
            }
        }
        Self { scale: times(self.scale, other.scale), factors }
    }

    pub fn expr(&self, ir: &'a Builder) -> Expr<'a> {
        product(ir, self.factors.iter().map(|factor| factor.1)) * rgb(ir, self.scale)
    }

    /// The term without `divisor`, if that is one of the things multiplied together in its factor for `group`.
    pub fn divided(&self, group: Group, divisor: Expr<'a>, probes: &Probes) -> Option<Self> {
        let (ratio, rest) = quotient(self.factor(group)?, divisor, probes)?;
        let mut term = Self { scale: times(self.scale, ratio), ..self.part(|other| other != group) };
        if !rest.is(1.0) {
            term = term.times(&Self { scale: [1.0; 3], factors: vec![(group, rest)] });
        }
        Some(term)
    }
}

/// `whole / divisor` as a constant and an expression, if it can be had without dividing.
pub fn quotient<'a>(whole: Expr<'a>, divisor: Expr<'a>, probes: &Probes) -> Option<(Rgb, Expr<'a>)> {
    let ir = whole.ir();
    if let Some(ratio) = probes.ratio(whole, divisor) {
        return Some((ratio, ir.constant(1.0)));
    }
    let (scale, parts) = factorised(whole);
    // The divisor may be one of the parts, all the grey ones, or any two.
    let mut choices: Vec<Vec<usize>> = (0..parts.len()).map(|i| vec![i]).collect();
    choices.push((0..parts.len()).filter(|&i| parts[i].width() == 1).collect());
    choices.extend((0..parts.len()).flat_map(|i| (0..i).map(move |j| vec![j, i])));
    for chosen in choices {
        let product_of =
            |inside: bool| product(ir, (0..parts.len()).filter(|i| chosen.contains(i) == inside).map(|i| parts[i]));
        if let Some(ratio) = probes.ratio(product_of(true), divisor) {
            return Some((times(scale, ratio), product_of(false)));
        }
    }
    None
}

impl<'a> From<Term<'a>> for Poly<'a> {
    fn from(term: Term<'a>) -> Self {
        Self { terms: if term.scale == [0.0; 3] { Vec::new() } else { vec![term] } }
    }
}

impl<'a> Poly<'a> {
    pub fn constant(value: Rgb) -> Self {
        Term { scale: value, factors: Vec::new() }.into()
    }

    pub fn one() -> Self {
        Self::constant([1.0; 3])
    }

    /// What a pass draws over.
    pub fn below(ir: &'a Builder) -> Self {
        Term { scale: [1.0; 3], factors: vec![(Group::Below, below(ir))] }.into()
    }

    pub fn fingerprint(&self, ir: &'a Builder, probes: &Probes) -> Fingerprint {
        // The last bits are dropped, so that sums that differ only by rounding mostly agree.
        let rounded = |value: f64| (value as f32).to_bits() >> 2;
        Fingerprint(
            probes.symbolic(self.expr(ir)).map(|lanes| [rounded(lanes[0]), rounded(lanes[1])]),
            self.terms.len(),
        )
    }

    pub fn spelling(&self) -> Spelling {
        let mut terms = Vec::new();
        for term in &self.terms {
            let factors = term.factors.iter().map(|&(group, factor)| (group, factor.val())).collect();
            terms.push((term.scale.map(f64::to_bits), factors));
        }
        Spelling(terms)
    }

    /// `1 - self`
    pub fn complement(&self, probes: &Probes<'a>) -> Self {
        Self::one().plus(self, -1.0, probes)
    }

    /// A value that depends on one group only.
    pub fn leaf(group: Group, value: Expr<'a>, probes: &Probes) -> Self {
        if let Some(constant) = probes.constant(value) {
            return Self::constant(constant);
        }
        let (scale, parts) = factorised(value);
        parts.iter().for_each(|&part| probes.prefetch(part));
        Term { scale, factors: vec![(group, product(value.ir(), parts))] }.into()
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn as_constant(&self) -> Option<Rgb> {
        match &*self.terms {
            [] => Some([0.0; 3]),
            [term] if term.factors.is_empty() => Some(term.scale),
            _ => None,
        }
    }

    pub fn is_one(&self) -> bool {
        self.as_constant().is_some_and(|value| value.iter().all(|channel| (channel - 1.0).abs() < 1e-7))
    }

    pub fn groups(&self) -> Vec<Group> {
        let mut groups: Vec<_> = self.terms.iter().flat_map(|term| &term.factors).map(|factor| factor.0).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    pub fn expr(&self, ir: &'a Builder) -> Expr<'a> {
        self.terms.iter().fold(ir.constant(0.0), |sum, term| sum + term.expr(ir))
    }

    pub fn scaled(&self, scale: Rgb) -> Self {
        let terms = self.terms.iter().map(|term| Term { scale: times(term.scale, scale), ..term.clone() });
        Self { terms: terms.filter(|term| term.scale != [0.0; 3]).collect() }
    }

    /// `self + other * factor`
    pub fn plus(&self, other: &Self, factor: f64, probes: &Probes<'a>) -> Self {
        other.scaled([factor; 3]).terms.into_iter().fold(self.clone(), |sum, term| sum.with(term, probes))
    }

    pub fn times(&self, other: &Self, probes: &Probes<'a>) -> Self {
        let products = self.terms.iter().flat_map(|a| other.terms.iter().map(|b| a.times(b)));
        products.fold(Self::default(), |sum, term| sum.with(term, probes))
    }

    /// The sum with one more term, merged with any that it is like.
    pub fn with(mut self, mut term: Term<'a>, probes: &Probes<'a>) -> Self {
        while term.scale != [0.0; 3] {
            let alike = self
                .terms
                .iter()
                .enumerate()
                .filter_map(|(place, known)| Some((place, likeness(known, &term, probes)?)));
            // A term that differs in nothing but its scale is the better partner.
            let Some((place, likeness)) = alike.min_by_key(|(_, likeness)| likeness.differing.is_some()) else {
                self.terms.push(term);
                break;
            };
            term = merged(self.terms.remove(place), &term, likeness, probes);
            // What is left may lie only in channels that are black in its images.
            let is_black = |factor: &(Group, Expr<'a>)| probes.magnitude(term.expr(factor.1.ir())) == 0.0;
            if term.scale.contains(&0.0) && term.factors.first().is_some_and(is_black) {
                break;
            }
        }
        self
    }

    /// The terms that `is_inside` accepts every group of, and the others.
    pub fn partition(&self, is_inside: impl Fn(Group) -> bool) -> (Self, Self) {
        let (inside, outside) =
            self.terms.iter().cloned().partition(|term| term.factors.iter().all(|&(group, _)| is_inside(group)));
        (Self { terms: inside }, Self { terms: outside })
    }

    /// The polynomial as a product of one in the groups that `is_inside` accepts and one in the others.
    pub fn separated(
        &self,
        is_inside: impl Fn(Group) -> bool,
        ir: &'a Builder,
        probes: &Probes<'a>,
    ) -> Option<(Self, Self)> {
        // Each distinct outside part, with the sum of the inside parts that it multiplies.
        let mut classes: Vec<(Term, Self)> = Vec::new();
        for term in &self.terms {
            let (inside, outside) = (term.part(&is_inside), term.part(|group| !is_inside(group)));
            let known = classes
                .iter_mut()
                .find_map(|(known, sum)| Some((probes.ratio(outside.expr(ir), known.expr(ir))?, sum)));
            match known {
                Some((ratio, sum)) => sum.terms.push(Term { scale: times(term.scale, ratio), ..inside }),
                None => classes.push((outside, Term { scale: term.scale, ..inside }.into())),
            }
        }
        // It separates if those sums are all multiples of one.
        let inside = classes.iter().map(|(_, sum)| sum.normalised()).max_by_key(Self::channels_used)?;
        let mut outside = Self::default();
        for (term, sum) in classes {
            let scale = probes.ratio(sum.expr(ir), inside.expr(ir))?;
            outside = outside.with(Term { scale, ..term }, probes);
        }
        Some((inside, outside))
    }

    /// The ways to write a single term as one of the things multiplied in it, times the rest.
    pub fn factor_splits(&self, probes: &Probes<'a>) -> Vec<(Self, Self)> {
        let [term] = &*self.terms else { return Vec::new() };
        let parts = term
            .factors
            .iter()
            .flat_map(|&(group, factor)| factorised(factor).1.into_iter().map(move |part| (group, part)));
        let split = |(group, part)| Some((Self::leaf(group, part, probes), term.divided(group, part, probes)?.into()));
        parts.filter_map(split).collect()
    }

    fn channels_used(&self) -> usize {
        (0..3).filter(|&i| self.terms.iter().any(|term| term.scale[i] != 0.0)).count()
    }

    /// A multiple of it whose simplest term has no scale, as in `1 - a`.
    fn normalised(&self) -> Self {
        let Some(simplest) = self.terms.iter().min_by_key(|term| term.factors.len()) else { return Self::default() };
        let relative =
            |term: &Term<'a>| Some(Term { scale: [common_ratio(term.scale, simplest.scale)?; 3], ..term.clone() });
        self.terms.iter().map(relative).collect::<Option<_>>().map_or_else(|| self.clone(), |terms| Self { terms })
    }
}

impl Display for Poly<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut terms = Vec::new();
        for term in &self.terms {
            let mut words = Vec::new();
            if term.scale != [1.0; 3] || term.factors.is_empty() {
                words.push(numbers(&term.scale));
            }
            for &(group, factor) in &term.factors {
                words.push(if group == Group::Below { "below".into() } else { formula(factor) });
            }
            terms.push(words.join(" * "));
        }
        f.write_str(&if terms.is_empty() { "0".into() } else { terms.join(" + ") })
    }
}

/// How a term `b` stands to a term `a` that it can be merged with.
struct Likeness {
    /// The one group whose factors are not multiples of each other, if there is one.
    differing: Option<Group>,
    /// What the other factors of `b` are of those of `a`.
    ratio: Rgb,
}

/// `None` if the terms differ in more than one group.
fn likeness(a: &Term, b: &Term, probes: &Probes) -> Option<Likeness> {
    let (mut differing, mut ratio) = (None, [1.0; 3]);
    let only_in_b = b.factors.iter().filter(|&&(group, _)| a.factor(group).is_none());
    for &(group, _) in a.factors.iter().chain(only_in_b) {
        match a.factor(group).zip(b.factor(group)).and_then(|(a, b)| probes.ratio(b, a)) {
            Some(own) => ratio = times(ratio, own),
            // What a pass draws over is never part of a factor, and nothing is baked from the lightmap.
            None if matches!(group, Group::Below | Group::Lightmap) || differing.replace(group).is_some() => {
                return None;
            }
            None => {}
        }
    }
    Some(Likeness { differing, ratio })
}

/// `a + b` as one term.
fn merged<'a>(a: Term<'a>, b: &Term<'a>, Likeness { differing, ratio }: Likeness, probes: &Probes<'a>) -> Term<'a> {
    let b_scale = times(b.scale, ratio);
    let (Some(group), Some((_, any_factor))) = (differing, a.factors.first().or(b.factors.first())) else {
        let sum = |i: usize| {
            let sum = a.scale[i] + b_scale[i];
            if sum.abs() > 1e-7 * b_scale[i].abs() { sum } else { 0.0 }
        };
        return Term { scale: [0, 1, 2].map(sum), ..a };
    };
    let ir = any_factor.ir();
    let [(a_scale, all_of_a), (b_scale, mut b_parts)] = [(&a, a.scale), (b, b_scale)].map(|(term, scale)| {
        let (own, parts) = factorised(term.factor(group).unwrap_or(ir.constant(1.0)));
        (times(scale, own), parts)
    });
    // Factors that both have stay outside the sum, where the search can still divide by them.
    let (mut shared, mut a_parts) = (Vec::new(), Vec::new());
    for part in all_of_a {
        match b_parts.iter().position(|other| other.val() == part.val()) {
            Some(place) => shared.push(b_parts.remove(place)),
            None => a_parts.push(part),
        }
    }
    // The simpler side's scale stays outside too, as in `2 (1 - a)`.
    let mut sides = [(a_scale, a_parts), (b_scale, b_parts)];
    sides.sort_by_key(|side| side.1.len());
    let [(first_scale, first), (second_scale, second)] = sides.map(|(scale, parts)| (scale, product(ir, parts)));
    let (scale, first, second) = match common_ratio(second_scale, first_scale) {
        Some(relative) => (first_scale, first, second * relative),
        None => ([1.0; 3], first * rgb(ir, first_scale), second * rgb(ir, second_scale)),
    };
    let (sum, mut term) = (first + second, Term { scale, ..a.part(|other| other != group) });
    if probes.magnitude(sum) <= 1e-7 * probes.magnitude(first) {
        term.scale = [0.0; 3];
    } else if let Some(constant) = probes.constant(sum) {
        term.scale = times(scale, constant);
    } else {
        shared.push(sum);
    }
    if shared.is_empty() {
        term
    } else {
        term.times(&Term { scale: [1.0; 3], factors: vec![(group, product(ir, shared))] })
    }
}
