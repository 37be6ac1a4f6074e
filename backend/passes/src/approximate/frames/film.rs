//! The values of a material that are to be drawn out, as a function of place and time.

use fourpass_graph::ir::{Builder, Expr, Input, Output, Program, Val};
use fourpass_graph::surface::Factor;
use fourpass_render::{Material, Scene, cpu, texture};
use image::RgbaImage;

use crate::analyse::UNIT_SQUARE;
use crate::analyse::probes::mean;
use crate::analyse::scatter::{grid, random, values};
use crate::approximate::Impasse;
use crate::approximate::rework::{Span, read_at, sampled};
use crate::tuning::frames::*;

/// The UVs that a texture covers.
#[derive(Clone, Copy)]
pub struct Area {
    /// Left, top, right, bottom.
    pub range: [f64; 4],
    /// Whether the picture goes on from one edge to the other.
    pub repeats: bool,
}

impl Area {
    pub fn origin(self) -> [f64; 2] {
        [self.range[0], self.range[1]]
    }

    pub fn size(self) -> [f64; 2] {
        [self.range[2] - self.range[0], self.range[3] - self.range[1]]
    }

    /// Another place for each column of a [`grid`].
    pub fn scattered(self, ir: &Builder) -> Expr<'_> {
        random(ir, 1).xy() * self.size() + self.origin()
    }
}

/// One texture of a film, and the values of the material that go into it: one, or a colour and a number.
#[derive(Clone)]
pub struct Reel {
    pub values: Vec<(Val, Span)>,
}

#[derive(Clone)]
pub struct Film<'a> {
    pub material: &'a Material,
    pub reels: Vec<Reel>,
    /// Of the first UV set and the world's clock.
    program: Program,
    /// The RGBA of each reel.
    roots: Vec<Val>,
    /// It is measured at times up to this.
    seconds: f64,
}

impl<'a> Film<'a> {
    /// `None` if the values are none, or take too many textures.
    pub fn of(impasse: &Impasse, material: &'a Material, mut vals: Vec<Val>) -> Option<Self> {
        let source = &material.program;
        let ir = Builder::like(source);
        // The colour comes first and the alpha is taken first, so that those two share a texture.
        vals.sort_by_key(|&val| {
            (
                source[val].width == 1,
                ![Output::Color, Output::Alpha].iter().any(|&output| source.output(output) == Some(val)),
            )
        });
        vals.dedup();
        let copies = read_at(source, &vals, ir.input(Input::Uv(0)), ir.input(Input::Time));
        let (mut reels, mut texels) = (Vec::<Reel>::new(), Vec::<Expr>::new());
        for (&val, &value) in vals.iter().zip(&copies) {
            let is_shown = |output| source.output(output) == Some(val);
            let span = match [Output::Color, Output::Alpha, Output::Emissive].into_iter().any(is_shown) {
                true => Span::UNIT,
                false => Span::holding(
                    sampled(&[value], &material.textures, material.surface.uv_range, POINTS).iter().flatten(),
                ),
            };
            let stored = span.store(value).saturate();
            match texels.iter().position(|texel| texel.width() == 3 && stored.width() == 1) {
                Some(reel) => {
                    texels[reel] = texels[reel].join(stored);
                    reels[reel].values.push((val, span));
                }
                None => {
                    texels.push(stored);
                    reels.push(Reel { values: vec![(val, span)] });
                }
            }
        }
        let seconds = impasse.viewer.last_moment() + SAMPLED_SECONDS;
        let roots = texels.iter().map(|texel| texel.as_color().val()).collect();
        (1..=MOST_REELS).contains(&reels.len()).then(|| Self { material, reels, program: ir.finish(), roots, seconds })
    }

    /// The texel of each reel.
    pub fn at<'b>(&self, uv: Expr<'b>, time: Expr<'b>) -> Vec<Expr<'b>> {
        read_at(&self.program, &self.roots, uv, time)
    }

    pub fn program(&self) -> (&Program, &[Val]) {
        (&self.program, &self.roots)
    }

    /// Another film of the same reels. `texels` gets the place and the time.
    pub fn remade(&self, texels: impl for<'b> FnOnce(Expr<'b>, Expr<'b>) -> Vec<Expr<'b>>) -> Self {
        let ir = Builder::like(&self.program);
        let roots = texels(ir.input(Input::Uv(0)), ir.input(Input::Time)).into_iter().map(Expr::val).collect();
        Self { program: ir.finish(), roots, ..self.clone() }
    }

    /// The planes of what `measure` gives, at scattered places and early times.
    pub fn sampled(
        &self,
        area: Area,
        measure: impl for<'b> FnOnce(Expr<'b>, Expr<'b>) -> Vec<Expr<'b>>,
    ) -> Vec<Vec<f32>> {
        let ir = Builder::like(&self.program);
        let roots = measure(area.scattered(&ir), random(&ir, 2).x() * self.seconds);
        values(&roots, &self.material.textures, &Scene::default(), grid(0, POINTS, 1))
    }

    /// The mean difference between two lists of texels, in steps, as it shows.
    pub fn apart(&self, area: Area, texels: impl for<'b> FnOnce(Expr<'b>, Expr<'b>) -> [Vec<Expr<'b>>; 2]) -> f64 {
        let planes = self.sampled(area, |uv, time| {
            let [first, second] = texels(uv, time);
            let surface = &self.material.surface;
            let is_weighed = surface.blend.source == Factor::SrcAlpha || surface.alpha_cutoff > 0.0;
            let mut gaps = Vec::new();
            for (a, b) in first.into_iter().zip(second) {
                let [a_shown, b_shown] =
                    [a, b].map(|texel| if is_weighed { texel.rgb() * texel.a() } else { texel.rgb() });
                gaps.push((a_shown - b_shown).abs().dot([1.0 / 3.0; 3]) + (a.a() - b.a()).abs() * 0.5);
            }
            gaps
        });
        planes.iter().map(|plane| f64::from(mean(plane.iter().map(|gap| gap.max(0.0)))) * 255.0).sum()
    }

    /// How much it differs a step away and a time later.
    pub fn change(&self, area: Area, step: [f64; 2], seconds: f64) -> f64 {
        self.apart(area, |uv, time| [self.at(uv, time), self.at(uv + step, time + seconds)])
    }

    /// How much two places differ at one time.
    pub fn contrast(&self, area: Area, time: f64) -> f64 {
        self.apart(area, |uv, _| {
            let (elsewhere, time) = (random(uv.ir(), 3).xy() * area.size() + area.origin(), uv.ir().constant(time));
            [self.at(uv, time), self.at(elsewhere, time)]
        })
    }

    /// The smallest tile of whole units that repeats, unless the `known` UVs are fewer; else those, or the unit square.
    pub fn area(&self, known: Option<[f64; 4]>) -> Area {
        let whole = Area { range: known.unwrap_or(UNIT_SQUARE), repeats: false };
        let period = |axis: usize| {
            let most = if known.is_some() { whole.size()[axis].ceil().min(MOST_REPEATS) } else { MOST_REPEATS };
            (1..=most as u32).map(f64::from).find(|&units| {
                let step = if axis == 0 { [units, 0.0] } else { [0.0, units] };
                self.change(whole, step, 0.0) < UNSEEN_CHANGE
            })
        };
        period(0)
            .zip(period(1))
            .map_or(whole, |(width, height)| Area { range: [0.0, 0.0, width, height], repeats: true })
    }

    /// The most texels to a unit of UV that any of its images has. What was baked for the mesh covers the whole area.
    pub fn finest_image(&self, impasse: &Impasse, area: Area) -> Option<u32> {
        let needed = self.program.needed_by(self.roots.iter().copied());
        let ids = self.program.insts().filter(|(val, _)| needed[val.index()]).flat_map(|(_, inst)| inst.op.textures());
        let to_a_unit = |id| {
            let (width, height) = texture(&self.material.textures, id).size();
            let [across, down] = if impasse.trial.is_made(id) { area.size() } else { [1.0; 2] };
            (f64::from(width) / across).max(f64::from(height) / down) as u32
        };
        ids.map(to_a_unit).max()
    }

    /// The numbers that are worked out for each texel.
    pub fn effort(&self) -> usize {
        let needed = self.program.needed_by(self.roots.iter().copied());
        self.program.insts().filter(|(val, _)| needed[val.index()]).map(|(_, inst)| usize::from(inst.width)).sum()
    }

    pub fn frame(&self, reel: usize, area: Area, [width, height]: [u32; 2], time: f64) -> RgbaImage {
        let ir = Builder::like(&self.program);
        let place = ir.input(Input::Uv(0)) * area.size() + area.origin();
        let texel = read_at(&self.program, &self.roots[reel..=reel], place, ir.constant(time))[0];
        ir.set_output(Output::Color, texel.rgb());
        ir.set_output(Output::Alpha, texel.a());
        let material =
            Material { program: ir.finish(), textures: self.material.textures.clone(), ..Material::default() };
        cpu::bake(&material, &Scene::default(), width, height)
    }
}
