//! A pass's colour and alpha as a layer's channel, alpha factor, invert, multiply, add, clamp and fresnel.
//!
//! A pass scales colour and alpha apart. A layer does all but its alpha factor to the four channels alike.

use std::sync::LazyLock;

use fourpass_kit::keys::Loop;
use fourpass_nodes::games::sc2::LayerSlot;
use fourpass_passes::{Adjust, Combine, Generator, Map, Pass, Signal, Template, Unsupported};

use super::keys::{CLOCK, KeyTimes, rounded};
use crate::fresnel::{Fresnel, LineOfSight, Rim};
use crate::m3::file::Record;
use crate::m3::layer::{self, Layer, channel, flag};
use crate::target::TEAM_COLOR;

const TOLERANCE: f64 = 1.0 / 512.0;

/// What the game reads of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Color,
    Alpha,
    Both,
    /// The colour times the alpha.
    Product,
    /// The alpha, which stands for the grey that the team's colour is multiplied by.
    Team,
}

/// Where the pass's factors on colour and on alpha go.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Split {
    /// Both multiply the one thing that is read.
    Together,
    Apart,
    /// Both go on the alpha.
    OnAlpha,
    /// Colour and alpha each take the root of both.
    Shared,
}

/// What a layer does to its texels, so as to draw a pass.
pub struct Shading<'a> {
    pub pass: &'a Pass,
    pub fresnel: Option<Fresnel>,
    /// For the environment's mask to apply.
    pub mask_fresnel: Option<Fresnel>,
    pub channel: u32,
    adjust: Adjust,
    /// The pass's constant factors on colour and on alpha.
    factors: [f64; 2],
    /// Those that move.
    signals: [Option<&'a Signal>; 2],
    /// Those that move each channel of a constant colour.
    color_signals: Option<[&'a Signal; 3]>,
    reads_alpha: bool,
    split: Split,
    motion: Loop,
}

pub fn is_template(generator: &Option<Generator>, wanted: &Template) -> bool {
    matches!(generator, Some(Generator::Template { template, .. }) if template.name == wanted.name)
}

fn signal_of(generator: &Option<Generator>) -> Option<&Signal> {
    if let Some(Generator::Signal(signal)) = generator { Some(signal) } else { None }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-4 * a.abs().max(b.abs())
}

impl<'a> Shading<'a> {
    pub fn white(fresnel: Option<Fresnel>) -> Self {
        static WHITE: LazyLock<Pass> = LazyLock::new(|| Pass::plain(Combine::Replace));
        Self { fresnel, ..Self::of(&WHITE, LayerSlot::Diffuse, Need::Color, 1.0).expect("a layer can be white") }
    }

    /// `gain` is a factor that the material applies after the layer. Says why, if no layer can do it.
    pub fn of(pass: &'a Pass, slot: LayerSlot, need: Need, gain: f64) -> Result<Self, Unsupported> {
        let (adjust, is_constant) = (pass.adjust.clone().unwrap_or_default(), matches!(pass.map, Map::White));
        let uses_color = need != Need::Alpha;
        let uses_alpha = need == Need::Alpha || matches!(pass.combine, Combine::Alpha | Combine::AddAlpha);
        let (color, alpha) =
            (if uses_color { &pass.color } else { &None }, if uses_alpha { &pass.alpha } else { &None });
        let reads_alpha = uses_alpha && pass.reads_texture_alpha();
        let peak = pass.tint.into_iter().fold(0.0, f64::max);
        let is_grey = pass.tint.iter().all(|&part| is_near(part, peak));
        let color_signals = match color {
            Some(Generator::Signals(signals)) => Some(signals.each_ref()),
            Some(Generator::Signal(signal)) if is_constant && need == Need::Both => Some([signal; 3]),
            _ => None,
        };
        let is_alpha_layer = matches!(slot, LayerSlot::Alpha1 | LayerSlot::Alpha2);
        let is_tinted = uses_color && (!is_grey || color_signals.is_some());
        let (is_team, is_diffuse) = (need == Need::Team, slot == LayerSlot::Diffuse);
        let refuse = Unsupported::when;
        refuse(matches!(pass.map, Map::Lightmap), "a model has no lightmap")?;
        refuse(is_tinted && (!is_constant || is_team), "a layer multiplies all channels alike")?;
        refuse(need == Need::Color && reads_alpha, "that blend does not read alpha")?;
        refuse(is_template(alpha, &Template::VERTEX_ALPHA) && !is_alpha_layer, "vertex alpha only sets the opacity")?;
        refuse(is_template(color, &TEAM_COLOR) && !is_team, "the team's colour is only added")?;
        let is_one_channel = is_constant || adjust.channel.is_some() && !reads_alpha;
        refuse(is_team && !is_one_channel, "the team's colour is added by one channel")?;
        refuse(adjust.team_color && !is_diffuse, "only the diffuse layer shows the team's colour")?;
        let picks_alpha = adjust.channel == Some(3) && !adjust.team_color;
        refuse(is_diffuse && picks_alpha, "the diffuse layer's alpha is team colour")?;

        let fresnel_of = |generator: &Option<Generator>| generator.as_ref().and_then(Fresnel::of);
        let is_environment = slot == LayerSlot::Environment;
        let (fresnel, mask_fresnel) = match (need, fresnel_of(color), fresnel_of(alpha)) {
            (_, None, None) => (None, None),
            (Need::Both | Need::Product, Some(color), Some(alpha)) if color == alpha => (Some(color), None),
            (Need::Color | Need::Alpha | Need::Team, one, None)
            | (Need::Color | Need::Alpha | Need::Team, None, one) => (one, None),
            (Need::Product, one, None) | (Need::Product | Need::Both, None, one) if is_environment => (None, one),
            _ => return Err("fresnel fades a layer's colour and its alpha alike".into()),
        };
        let signals = [signal_of(color).filter(|_| color_signals.is_none()), signal_of(alpha)];
        let moving = signals.into_iter().flatten().chain(color_signals.into_iter().flatten());
        let moving = moving.chain([&adjust.multiply, &adjust.add]);
        let periods: Vec<_> = moving.flat_map(|signal| signal.periods(None)).collect();
        // A constant colour holds its own tint, unless that is brighter than white.
        let tint = if is_constant && !is_team { peak.max(1.0) } else { peak };
        let mut shading = Self {
            pass,
            fresnel,
            mask_fresnel,
            channel: match adjust.channel {
                Some(picked) => channel::SINGLE[picked],
                None if need == Need::Alpha && reads_alpha => channel::SINGLE[3],
                None if reads_alpha || adjust.team_color => channel::RGBA,
                None => channel::RGB,
            },
            adjust,
            factors: [if uses_color { tint / gain } else { 1.0 }, if uses_alpha { pass.opacity } else { 1.0 }],
            signals,
            color_signals,
            reads_alpha,
            split: Split::Together,
            motion: Loop::of_periods(&periods, false, CLOCK)?,
        };
        let splits: &[Split] = match need {
            Need::Both => &[Split::Apart],
            Need::Product => &[Split::Apart, Split::OnAlpha, Split::Shared],
            _ => &[Split::Together],
        };
        let split = splits.iter().find(|&&split| shading.allows(split));
        shading.split = *split.ok_or("a layer adjusts its colour and its alpha alike")?;
        Ok(shading)
    }

    /// The factors on the layer's colour and on its alpha, given the pass's.
    fn split(split: Split, [color, alpha]: [f64; 2]) -> [f64; 2] {
        match split {
            Split::Together => [color * alpha; 2],
            Split::Apart => [color, alpha],
            Split::OnAlpha => [1.0, color * alpha],
            Split::Shared => [(color * alpha).sqrt(); 2],
        }
    }

    fn allows(&self, split: Split) -> bool {
        let Adjust { channel, invert, clamp, .. } = self.adjust;
        let (multiply, add, is_still) =
            (self.adjust.multiply.base, self.adjust.add.base, self.adjusting().next().is_none());
        let [color, alpha] = Self::split(split, self.factors);
        let moves = self.signals.map(|signal| signal.is_some());
        let (color_moves, are_alike) = match split {
            Split::Together | Split::Shared => (moves != [false; 2], true),
            Split::Apart => (moves[0], is_near(color, alpha) && self.signals[0] == self.signals[1]),
            Split::OnAlpha => (false, is_near(color, alpha) && moves == [false; 2]),
        };
        // The alpha factor makes up a difference by dividing, so the colour's factor must stay clear of 0.
        let can_divide = is_still && !color_moves && (color * multiply).abs() > 1e-6;
        // A texel's alpha is 1 under `Rgb`, so the factor can be keyed to undo a multiply and add that move.
        let can_key = !is_still && !color_moves && is_near(color, 1.0);
        let has_right_alpha = match (split, self.reads_alpha) {
            (Split::Together, _) => true,
            (_, true) => are_alike || can_divide && !invert && !clamp && add == 0.0,
            (_, false) => {
                channel.is_none()
                    && (can_divide || can_key || is_still && are_alike && !invert && is_near(multiply + add, 1.0))
                    && !(clamp && alpha > 1.0)
            }
        };
        has_right_alpha && (!clamp || !color_moves && is_near(color, 1.0))
    }

    /// Those of the texel's multiply and add that move.
    fn adjusting(&self) -> impl Iterator<Item = &Signal> {
        [&self.adjust.multiply, &self.adjust.add].into_iter().filter(|signal| !signal.is_constant())
    }

    /// The constant colour, multiply, add and alpha factor.
    fn at(&self, time: f64) -> [Vec<f64>; 4] {
        let now = |signal: Option<&Signal>| signal.map_or(1.0, |signal| signal.at(time).clamp(0.0, 1.0));
        let [color, alpha] = Self::split(self.split, [0, 1].map(|i| self.factors[i] * now(self.signals[i])));
        let [multiply, add] = [&self.adjust.multiply, &self.adjust.add].map(|signal| signal.at(time) * color);
        let factor = match self.split {
            Split::Together => 1.0,
            _ if multiply.abs() < 1e-9 => 1.0,
            _ if self.reads_alpha => alpha / color,
            _ if self.adjust.invert => 1.0 - (alpha - add) / multiply,
            _ => (alpha - add) / multiply,
        };
        let peak = self.pass.tint.into_iter().fold(1.0, f64::max);
        let channel = |i: usize| self.pass.tint[i] / peak * now(self.color_signals.map(|signals| signals[i]));
        [vec![channel(0), channel(1), channel(2), 1.0], vec![multiply], vec![add], vec![factor]]
    }

    /// Whether the layer does nothing at all.
    pub fn is_one(&self) -> bool {
        matches!(self.pass.map, Map::White)
            && self.fresnel.is_none()
            && self.signals == [None; 2]
            && self.factors == [1.0; 2]
    }

    pub fn write(&self, layer: &mut Layer) {
        let factors = self.signals.into_iter().flatten().chain(self.color_signals.into_iter().flatten());
        let signals: Vec<_> = factors.chain(self.adjusting()).collect();
        // Multiplying two signals and taking roots bend them between their own keys.
        let per_cycle = if signals.is_empty() { 0.0 } else { 128.0 };
        let times = KeyTimes::of(self.motion, &signals, &[0.0, 1.0], TOLERANCE / 2.0, per_cycle);
        let all: Vec<_> = times.in_seconds().map(|time| self.at(time)).collect();
        let is_constant = matches!(self.pass.map, Map::White);
        let fields = [layer::COLOR, layer::MULTIPLY, layer::ADD, layer::ALPHA].into_iter().enumerate();
        for (place, anim) in fields.skip(usize::from(!is_constant)) {
            let values: Vec<_> = all.iter().map(|values| values[place].clone()).collect();
            times.set(layer, anim, &values, TOLERANCE / 2.0);
        }
        layer.bytes.put_u32(layer::CHANNEL, self.channel);
        layer.set_flag(flag::CONSTANT, is_constant);
        layer.set_flag(flag::INVERT, self.adjust.invert);
        let leaves_range = |[_, multiply, add, alpha]: &[Vec<f64>; 4]| {
            let alpha = if self.adjust.invert { 1.0 - alpha[0] } else { alpha[0] };
            [0.0, 1.0, alpha].into_iter().any(|texel| !(-1e-6..1.000_001).contains(&(texel * multiply[0] + add[0])))
        };
        if self.adjust.clamp || all.iter().any(leaves_range) {
            layer.set_flag(flag::CLAMP, self.adjust.clamp);
        }
        write_fresnel(layer, self.fresnel);
    }
}

fn write_fresnel(layer: &mut Layer, fresnel: Option<Fresnel>) {
    let Some(Fresnel { rim: Rim { exponent, line }, scale, bias }) = fresnel else {
        return layer.bytes.put_u32(layer::FRESNEL, 0);
    };
    let (kind, scale, bias) = if scale < 0.0 { (2, -scale, bias + scale) } else { (1, scale, bias) };
    layer.bytes.put_u32(layer::FRESNEL, kind);
    layer.bytes.put_floats(layer::FRESNEL + 4, &[exponent as f32, bias as f32, scale as f32]);
    let is_changed = LineOfSight { mirrors: true, normalizes: false, ..line } != LineOfSight::PLAIN;
    layer.set_flag(flag::FRESNEL_NO_MIRROR, !line.mirrors);
    layer.set_flag(flag::FRESNEL_TRANSFORM, is_changed);
    layer.set_flag(flag::FRESNEL_NORMALIZE, is_changed && line.normalizes);
    layer.set_flag(flag::FRESNEL_LOCAL, line.is_local);
    if is_changed {
        let numbers = [&line.translation.to_array()[..], &line.keep.to_array(), &line.rotation].concat();
        layer.bytes.put_floats(layer::FRESNEL_TRANSLATION, &rounded(&numbers));
    }
}
