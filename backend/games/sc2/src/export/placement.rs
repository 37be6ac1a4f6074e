//! A pass's coordinates as a layer's mapping, offset, angle, tiling and flipbook.

use std::f64::consts::{PI, TAU};

use fourpass_graph::ir::{Input, Lookup, Wrap};
use fourpass_kit::keys::Loop;
use fourpass_nodes::games::sc2::LayerSlot;
use fourpass_passes::{Motion, Pass, Signal, Source, Unsupported};
use glam::{DAffine2, DMat2, DVec2, DVec3, dvec2};

use super::keys::{CLOCK, KeyTimes, frame_track};
use crate::m3::file::Record;
use crate::m3::layer::{self, Layer, flag, mapping};
use crate::m3::track::Track;

/// How far keys may leave a coordinate out: a quarter of a texel at 512 px.
const TOLERANCE: f64 = 5e-4;
/// The same for scrolls alone, where it costs no keys.
const SCROLL_TOLERANCE: f64 = 1e-5;

pub struct Placement<'a> {
    pass: &'a Pass,
    mapping: u32,
    /// From the game's coordinates to the pass's source.
    start: DAffine2,
    /// The pass's, made to close with the loop.
    motions: Vec<Motion>,
    motion: Loop,
    tolerance: f64,
}

/// Columns and rows for this many frames. Both are powers of two, so that the whole image's sides are.
pub fn grid(frames: usize) -> [u32; 2] {
    let cells = (frames as u32).next_power_of_two();
    let rows = 1 << (cells.ilog2() / 2);
    [cells / rows, rows]
}

fn planar(position: Input, u: DVec3, v: DVec3) -> Result<(u32, DAffine2), Unsupported> {
    let axis = [2, 1, 0].into_iter().find(|&axis| u[axis] == 0.0 && v[axis] == 0.0);
    let axis = axis.ok_or("a layer is projected along X, Y or Z, and no other direction")?;
    let [a, b] = [[1, 2], [0, 2], [0, 1]][axis].map(|along| dvec2(u[along], v[along]) / mapping::PLANAR_SCALE);
    let codes = if position == Input::LocalPosition { mapping::PLANAR_LOCAL } else { mapping::PLANAR_WORLD };
    Ok((codes[axis], DAffine2::from_cols(a, -b, b)))
}

/// Each signal, and the rise in it that cannot be seen: a whole turn, or a whole tile.
fn signals(motions: &mut [Motion], wrap: [Wrap; 2]) -> Vec<(&mut Signal, Option<f64>)> {
    let (count, mut signals) = (motions.len(), Vec::new());
    for (place, motion) in motions.iter_mut().enumerate() {
        let tiles = wrap.map(|wrap| (place + 1 == count && wrap == Wrap::Repeat).then_some(1.0));
        match motion {
            Motion::Offset(pair) => signals.extend(pair.iter_mut().zip(tiles)),
            Motion::Scale(pair) | Motion::Stretch(pair) => signals.extend(pair.iter_mut().zip([None; 2])),
            Motion::Rotate(turns) => signals.push((turns, Some(1.0))),
            Motion::Affine(_) | Motion::Turbulence { .. } => {}
        }
    }
    signals
}

/// Turning and scaling bend the path of the offset between the signals' own bends.
fn bends(motions: &[Motion]) -> bool {
    motions.iter().any(|motion| matches!(motion, Motion::Rotate(_) | Motion::Scale(_) | Motion::Stretch(_)))
}

/// The angle and tiling of a matrix, with the angle as close to `near` as half turns allow. `None` if it skews.
fn turned_and_tiled(matrix: DMat2, near: f64) -> Option<(f64, DVec2)> {
    let (u, v) = (matrix.row(0), matrix.row(1));
    let angle = if u.length() > v.length() { (-u.y).atan2(u.x) } else { v.x.atan2(v.y) };
    let angle = angle + ((near - angle) / PI).round() * PI;
    let tiling = dvec2(u.dot(DVec2::from_angle(-angle)), v.dot(DVec2::from_angle(-angle).perp()));
    let is_square = u.dot(v).abs() <= 1e-4 * u.length() * v.length();
    (is_square && tiling.abs().min_element() > 1e-6 && tiling.is_finite()).then_some((angle, tiling))
}

impl<'a> Placement<'a> {
    /// Says why, if a layer in this slot cannot be placed so. It is quick.
    pub fn of(pass: &'a Pass, slot: LayerSlot) -> Result<Self, Unsupported> {
        let motions = &pass.coords.motions;
        let has_frames = pass.image().is_some_and(|image| image.timeline.is_some());
        let is_flat = matches!(pass.coords.source, Source::Uv(_) | Source::Screen);
        let lies_still = is_flat && motions.iter().all(|motion| matches!(motion, Motion::Affine(_)));
        Unsupported::when(has_frames && !lies_still, "frames are laid out in a grid, which lies still on a UV set")?;
        let reflects = matches!(slot, LayerSlot::Environment | LayerSlot::EnvironmentMask);
        let mapping = match pass.coords.source {
            Source::Environment(_) | Source::Cube { .. } if !reflects => {
                Err("only the environment layer and its mask reflect")
            }
            Source::Environment(_) if !motions.is_empty() => Err("an environment map cannot be moved or tiled"),
            Source::Environment(Lookup::WorldNormal) => Ok(mapping::SPHERE[0]),
            Source::Environment(Lookup::WorldReflection) => Ok(mapping::SPHERE[1]),
            Source::Environment(_) => Err("its environment lookups are `WorldReflection` and `WorldNormal`"),
            Source::Cube { reflective } => Ok(mapping::CUBE[usize::from(reflective)]),
            Source::Triplanar { local_z: true, .. } => Ok(mapping::TRIPLANAR[2]),
            Source::Triplanar { position, .. } => Ok(mapping::TRIPLANAR[usize::from(position == Input::LocalPosition)]),
            Source::Uv(set) => Ok(mapping::UV[usize::from(set)]),
            Source::Screen => Ok(mapping::SCREEN),
            Source::Planar { position, u, v } => return Self::moving(pass, planar(position, u, v)?),
            Source::Lightmap => Err("a model has no lightmap coordinates"),
        };
        Self::moving(pass, (mapping?, DAffine2::IDENTITY))
    }

    fn moving(pass: &'a Pass, (mapping, start): (u32, DAffine2)) -> Result<Self, Unsupported> {
        let has_wraps = pass.sampler.wrap.iter().all(|wrap| matches!(wrap, Wrap::Repeat | Wrap::Clamp));
        Unsupported::when(!has_wraps, "a layer either repeats or clamps")?;
        let mut motions = pass.coords.motions.clone();
        let churns = motions.iter().any(|motion| matches!(motion, Motion::Turbulence { .. }));
        Unsupported::when(churns, "a layer moves as a whole, so it cannot churn")?;
        let is_straight = !bends(&motions);
        let signals = signals(&mut motions, pass.sampler.wrap);
        let periods: Vec<_> = signals.iter().flat_map(|(signal, wraps)| signal.periods(*wraps)).collect();
        let only_scrolls = is_straight && signals.iter().all(|(signal, _)| signal.is_steady());
        let motion = Loop::of_periods(&periods, only_scrolls, CLOCK)?;
        let tolerance = if only_scrolls { SCROLL_TOLERANCE } else { TOLERANCE };
        signals.into_iter().for_each(|(signal, wraps)| motion.close(signal, wraps));
        let placement = Self { pass, mapping, start, motions, motion, tolerance };
        for share in [0.0, 0.137, 0.618] {
            turned_and_tiled(placement.at(share * motion.seconds).matrix2, 0.0)
                .ok_or("a layer is turned and then tiled, so it cannot be skewed or squashed flat")?;
        }
        Ok(placement)
    }

    fn at(&self, time: f64) -> DAffine2 {
        let pair = |pair: &[Signal; 2]| dvec2(pair[0].at(time), pair[1].at(time));
        self.motions.iter().fold(self.start, |so_far, motion| {
            let step = match motion {
                Motion::Affine(affine) => *affine,
                Motion::Offset(offset) => DAffine2::from_translation(pair(offset)),
                Motion::Rotate(turns) => DAffine2::from_angle(turns.at(time) * TAU),
                Motion::Scale(scale) => DAffine2::from_scale(pair(scale)),
                Motion::Stretch(size) => DAffine2::from_scale(pair(size).recip()),
                Motion::Turbulence { .. } => DAffine2::IDENTITY,
            };
            step * so_far
        })
    }

    pub fn write(&self, layer: &mut Layer) -> Result<(), Unsupported> {
        layer.bytes.put_u32(layer::MAPPING, self.mapping);
        layer.bytes.put_u32(layer::SHARED_UV, u32::MAX);
        for (bit, wrap) in flag::TILE.into_iter().zip(self.pass.sampler.wrap) {
            layer.set_flag(bit, wrap == Wrap::Repeat);
        }
        if let Source::Triplanar { scale, offset, .. } = self.pass.coords.source {
            let before_scale = DVec3::select(scale.cmpeq(DVec3::ZERO), DVec3::ZERO, offset / scale);
            layer.set(layer::TRIPLANAR_OFFSET, &before_scale.as_vec3().to_array(), None);
            layer.set(layer::TRIPLANAR_SCALE, &scale.as_vec3().to_array(), None);
        }
        let mut own = self.motions.clone();
        let signals: Vec<_> =
            signals(&mut own, self.pass.sampler.wrap).into_iter().map(|(signal, _)| &*signal).collect();
        let per_cycle = if bends(&self.motions) { 256.0 } else { 0.0 };
        let times = KeyTimes::of(self.motion, &signals, &[], self.tolerance / 2.0, per_cycle);
        let moments = &times.milliseconds;
        let mut places: Vec<_> = times.in_seconds().map(|time| self.at(time)).collect();

        let mut cells = [0; 2];
        let mut frame = (0.0, None);
        if let Some(image) = self.pass.image()
            && let Some(timeline) = &image.timeline
        {
            cells = grid(image.pixels.layers());
            frame = (timeline.steps[0].1 as f32, Some(frame_track(timeline)?));
        } else if let Some((grid, numbers)) = self.flipbook(moments, &places) {
            let changes = (0..moments.len()).filter(|&i| i == 0 || numbers[i] != numbers[i - 1]);
            let mut keys: Vec<_> = changes.map(|i| (moments[i], vec![numbers[i] as f32])).collect();
            // At the end of a row U and V may jump a millisecond apart, and the cell between is no frame.
            keys.reverse();
            keys.dedup_by(|earlier, later| earlier.0 > 0 && later.0 - earlier.0 == 1);
            keys.reverse();
            frame = (numbers[0] as f32, (keys.len() > 1).then_some(Track { steps: true, length: times.length, keys }));
            cells = grid.as_uvec2().to_array();
            let within = DAffine2::from_mat2(DMat2::from_diagonal(grid) * places[0].matrix2);
            places.fill(within);
        }
        layer.bytes.put_u32(layer::COLUMNS, cells[0]);
        layer.bytes.put_u32(layer::ROWS, cells[1]);
        layer.set(layer::FRAME, &[frame.0], frame.1);
        self.write_transform(layer, &times, &places)
    }

    /// The grid and the frame at each moment, if the coordinates only ever step from one whole cell to another.
    fn flipbook(&self, moments: &[u32], places: &[DAffine2]) -> Option<(DVec2, Vec<u32>)> {
        let matrix = places[0].matrix2;
        let grid = dvec2(matrix.x_axis.x, matrix.y_axis.y).recip().round();
        let is_grid = grid.min_element() >= 1.0 && (2.0..=65536.0).contains(&(grid.x * grid.y));
        let cell = |place: &DAffine2| {
            let cell = place.translation * grid;
            let is_whole = (DMat2::from_diagonal(grid) * place.matrix2).abs_diff_eq(DMat2::IDENTITY, 1e-4)
                && cell.abs_diff_eq(cell.round(), 1e-3);
            is_whole.then(|| cell.round().rem_euclid(grid)).map(|cell| (cell.x + cell.y * grid.x) as u32)
        };
        let numbers: Vec<_> = places.iter().map(cell).collect::<Option<_>>().filter(|_| is_grid)?;
        let steps =
            (1..places.len()).all(|i| moments[i] - moments[i - 1] == 1 || places[i].abs_diff_eq(places[i - 1], 1e-5));
        // A third of the image, about its centre, is plain tiling.
        let is_centred =
            places.iter().all(|place| place.transform_point2(DVec2::splat(0.5)).abs_diff_eq(DVec2::splat(0.5), 1e-6));
        (steps && !is_centred).then_some((grid, numbers))
    }

    /// The inverse of `1/2 + tiling * turned(uv - 1/2 - offset)`, as the importer draws it.
    fn write_transform(&self, layer: &mut Layer, times: &KeyTimes, places: &[DAffine2]) -> Result<(), Unsupported> {
        let others = layer::ANGLE.value(&layer.bytes);
        let (mut offsets, mut angles, mut tilings) = (Vec::new(), Vec::new(), Vec::new());
        let first = places[0].matrix2;
        // A half turn is also a tiling of -1 both ways; the angle is what artists expect.
        let mut near = if first.determinant() > 0.0 { (-first.y_axis.x).atan2(first.x_axis.x) } else { 0.0 };
        let mut largest: f64 = 1.0;
        for place in places {
            let (angle, tiling) = turned_and_tiled(place.matrix2, near).ok_or("its tiling passes through 0")?;
            (near, largest) = (angle, largest.max(tiling.abs().max_element()));
            offsets.push((place.inverse().transform_point2(DVec2::splat(0.5)) - 0.5).to_array().into());
            angles.push(vec![others[0].into(), others[1].into(), angle]);
            tilings.push(tiling.to_array().into());
        }
        for (anim, values) in [(layer::OFFSET, offsets), (layer::ANGLE, angles), (layer::TILING, tilings)] {
            times.set(layer, anim, &values, self.tolerance / 2.0 / largest);
        }
        Ok(())
    }
}
