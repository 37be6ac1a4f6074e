//! Choosing a few colours for a picture, and dithering it with them. Channels run from 0 to 255.

use fourpass_graph::ir::{Colors, Dither};
use glam::{Vec3, Vec4};
use image::RgbaImage;
use rayon::prelude::*;

use crate::square::{Texel, byte, picture_by_rows, texels, wrapped};

/// The order in which the texels of a 4 by 4 block turn lighter.
const BAYER: [[usize; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
/// Colours that differ only in this many low bits are counted as one.
const IGNORED_BITS: u32 = 2;
/// Rounds of moving each chosen colour to the mean of those nearest to it.
const REFINEMENTS: usize = 4;
/// Diffusion starts this many rows before the top, so that the bottom's error runs on into it.
const RUN_UP: isize = 16;

pub fn reduce(picture: &RgbaImage, colors: &Colors, dither: Dither, amount: f32) -> RgbaImage {
    let mut palette = match colors {
        Colors::Chosen(count) => choose(texels(picture), *count),
        Colors::Given(given) => given.iter().map(|color| Vec3::from(color.map(|it| it as f32 * 255.0))).collect(),
    };
    palette.iter_mut().for_each(|color| *color = clamped(color.round()));
    palette.sort_by(|a, b| brightness(*a).total_cmp(&brightness(*b)));
    let palette = Palette::new(palette);
    if dither == Dither::Diffusion {
        return diffused(picture, &palette, amount);
    }
    let side = picture.width() as usize;
    picture_by_rows(side, |y, row| {
        for (x, (texel, own)) in row.iter_mut().zip(&texels(picture)[y * side..]).enumerate() {
            let index = match dither {
                Dither::Ordered => mixture(&palette, color_of(own), amount)[BAYER[y % 4][x % 4]],
                _ => palette.nearest(color_of(own)),
            };
            *texel = recolored(own, palette.colors[index]);
        }
    })
}

/// The palette of a file that stores indices.
pub struct ColorTable(Palette);

impl ColorTable {
    /// At most `count` entries for texels of these `colors`: the colours themselves, if they are so few.
    pub fn choose(colors: Vec<[u8; 3]>, count: usize) -> Self {
        let texels: Vec<Texel> = colors.into_iter().map(|[red, green, blue]| [red, green, blue, 255]).collect();
        let mut distinct = texels.clone();
        distinct.sort_unstable();
        distinct.dedup();
        Self(Palette::new(match distinct.len() <= count {
            true => distinct.iter().map(color_of).collect(),
            false => choose(&texels, count).into_iter().map(Vec3::round).collect(),
        }))
    }

    pub fn colors(&self) -> impl Iterator<Item = [u8; 3]> {
        self.0.colors.iter().map(|color| color.to_array().map(byte))
    }

    pub fn nearest(&self, color: [u8; 3]) -> usize {
        self.0.nearest(Vec3::from(color.map(f32::from)))
    }
}

/// Sixteen entries of the palette whose mean is near `color`, darkest first. Each makes up for those before it.
fn mixture(palette: &Palette, color: Vec3, amount: f32) -> [usize; 16] {
    let mut error = Vec3::ZERO;
    let mut entries = [0; 16];
    for entry in &mut entries {
        *entry = palette.nearest(color + error * amount);
        error += color - palette.colors[*entry];
    }
    entries.sort_unstable();
    entries
}

/// Floyd and Steinberg's, round the edges.
fn diffused(picture: &RgbaImage, palette: &Palette, amount: f32) -> RgbaImage {
    let side = picture.width() as usize;
    let mut result = picture.clone();
    let (mut errors, mut from_left) = (vec![Vec3::ZERO; side], Vec3::ZERO);
    for y in (-RUN_UP..side as isize).map(|y| wrapped(y, side)) {
        let from_above = std::mem::replace(&mut errors, vec![Vec3::ZERO; side]);
        let row = result.as_chunks_mut::<4>().0[y * side..].iter_mut().zip(&texels(picture)[y * side..]);
        for (x, ((texel, own), from_above)) in row.zip(from_above).enumerate() {
            // Room on either side keeps small errors whole, and still bounds what the palette can never make up for.
            let wanted = (color_of(own) + from_above + from_left).clamp(Vec3::splat(-128.0), Vec3::splat(383.0));
            let chosen = palette.colors[palette.nearest(wanted)];
            *texel = recolored(own, chosen);
            let sixteenth = (wanted - chosen) * (amount / 16.0);
            from_left = sixteenth * 7.0;
            for (across, share) in [(-1, 3.0), (0, 5.0), (1, 1.0)] {
                errors[wrapped(x as isize + across, side)] += sixteenth * share;
            }
        }
    }
    result
}

/// A colour, and how many texels have about that colour.
#[derive(Clone, Copy)]
struct Share {
    color: Vec3,
    texels: f32,
}

/// Splits the most varied group of colours in two until there are `count` groups, and then refines their means.
fn choose(texels: &[Texel], count: usize) -> Vec<Vec3> {
    let shares = histogram(texels);
    let mut groups = vec![(spread(&shares), shares.clone())];
    while groups.len() < count {
        groups.sort_by(|(a, _), (b, _)| a.max_element().total_cmp(&b.max_element()));
        let Some((spreads, group)) = groups.pop_if(|(spreads, _)| spreads.max_element() > 0.0) else { break };
        let channel = (0..3).find(|&channel| spreads[channel] == spreads.max_element()).unwrap_or(0);
        let middle = mean(&group)[channel];
        let (low, high): (Vec<_>, Vec<_>) = group.into_iter().partition(|share| share.color[channel] < middle);
        // Rounding can leave a group whole. It is then as good as one colour.
        let is_split = !low.is_empty() && !high.is_empty();
        for half in [low, high].into_iter().filter(|half| !half.is_empty()) {
            groups.push((if is_split { spread(&half) } else { Vec3::ZERO }, half));
        }
    }
    let mut palette: Vec<_> = groups.iter().map(|(_, group)| mean(group)).collect();
    for _ in 0..REFINEMENTS {
        let so_far = Palette::new(palette);
        let owners: Vec<_> = shares.par_iter().map(|share| so_far.nearest(share.color)).collect();
        let mut groups = vec![Vec::new(); so_far.colors.len()];
        owners.into_iter().zip(&shares).for_each(|(owner, &share)| groups[owner].push(share));
        palette = groups.iter().filter(|group| !group.is_empty()).map(|group| mean(group)).collect();
    }
    palette
}

/// Of the texels that show; or of all, if none does. It is never empty.
fn histogram(texels: &[Texel]) -> Vec<Share> {
    let bits = 8 - IGNORED_BITS;
    let any_shows = texels.iter().any(|texel| texel[3] > 0);
    // The sums of red, green and blue, and the count.
    let mut bins = vec![[0_u32; 4]; 1 << (3 * bits)];
    for &[red, green, blue, _] in texels.iter().filter(|texel| texel[3] > 0 || !any_shows) {
        let index =
            [red, green, blue].iter().fold(0, |index, level| index << bits | usize::from(level >> IGNORED_BITS));
        bins[index].iter_mut().zip([red, green, blue, 1]).for_each(|(sum, part)| *sum += u32::from(part));
    }
    let share =
        |[red, green, blue, count]: [f32; 4]| Share { color: Vec3::new(red, green, blue) / count, texels: count };
    bins.into_iter().filter(|bin| bin[3] > 0).map(|bin| share(bin.map(|sum| sum as f32))).collect()
}

fn mean(group: &[Share]) -> Vec3 {
    let sum: glam::DVec3 = group.iter().map(|share| share.color.as_dvec3() * f64::from(share.texels)).sum();
    (sum / group.iter().map(|share| f64::from(share.texels)).sum::<f64>()).as_vec3()
}

/// For each channel, the sum of the squared distances from the mean.
fn spread(group: &[Share]) -> Vec3 {
    let mean = mean(group);
    group.iter().map(|share| (share.color - mean) * (share.color - mean) * share.texels).sum()
}

/// Colours, with their channels laid out so that four are compared at once.
struct Palette {
    colors: Vec<Vec3>,
    /// Red, green and blue of each four. The last colour is repeated to fill them up.
    fours: Vec<[Vec4; 3]>,
}

impl Palette {
    fn new(colors: Vec<Vec3>) -> Self {
        let channel = |four: &[Vec3], channel| Vec4::from([0, 1, 2, 3].map(|i| four[i.min(four.len() - 1)][channel]));
        let fours = colors.chunks(4).map(|four| [0, 1, 2].map(|index| channel(four, index))).collect();
        Self { colors, fours }
    }

    /// The first of the nearest colours.
    fn nearest(&self, color: Vec3) -> usize {
        let (mut least, mut winners, mut indices) = (Vec4::INFINITY, Vec4::ZERO, Vec4::new(0.0, 1.0, 2.0, 3.0));
        for &[red, green, blue] in &self.fours {
            let (red, green, blue) = (red - color.x, green - color.y, blue - color.z);
            let distances = red * red + green * green + blue * blue;
            winners = Vec4::select(distances.cmplt(least), indices, winners);
            least = least.min(distances);
            indices += 4.0;
        }
        Vec4::select(least.cmpeq(Vec4::splat(least.min_element())), winners, Vec4::INFINITY).min_element() as usize
    }
}

fn clamped(color: Vec3) -> Vec3 {
    color.clamp(Vec3::ZERO, Vec3::splat(255.0))
}

/// By Rec. 709's weights.
fn brightness(color: Vec3) -> f32 {
    color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

fn color_of(&[red, green, blue, _]: &Texel) -> Vec3 {
    Vec3::from([red, green, blue].map(f32::from))
}

fn recolored(own: &Texel, color: Vec3) -> Texel {
    [byte(color.x), byte(color.y), byte(color.z), own[3]]
}
