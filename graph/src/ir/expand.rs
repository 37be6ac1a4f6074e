//! The operations that games have natively, written in primitives.

use super::{Builder, Expr, Filter, Input, Lookup, Op, Playback, Sampler, TextureId, Unary, WaveShape, Wrap};

/// Entries in an engine's wave tables.
const TABLE: f64 = 1024.0;

impl Builder {
    /// `None` if `op` is a primitive already.
    pub fn expand<'a>(&'a self, op: Op, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        Some(match (op, args) {
            (Op::Wave { shape, table }, &[x]) => wave(shape, table, x),
            (Op::Rotate { table }, &[vector, turns]) => rotate(vector, turns, table),
            (Op::Environment(lookup), &[normal]) => environment(lookup, normal),
            (Op::Facing, &[normal]) => normal.dot(self.view()).abs(),
            (Op::SampleCube(texture, sampler), &[direction, frame, bias]) => {
                let (uv, face) = cube_face(direction);
                uv.sample(texture, Sampler { wrap: [Wrap::Clamp; 2], ..sampler }, frame.floor() * 6.0 + face, bias)
            }
            (Op::Triplanar { top, side }, &[position, normal]) => triplanar(top, side, position, normal),
            (Op::ColorWibble(_), &[color, wibbled, amount]) => color.mix(wibbled, amount),
            (Op::LimitedClock { loops }, &[time, span]) => time.less(span * f64::from(loops)).select(time, 0.0),
            (Op::VideoFrame(playback), &[time, settings, end]) => video_frame(playback, time, settings, end),
            _ => return None,
        })
    }
}

fn video_frame<'a>(playback: Playback, time: Expr<'a>, settings: Expr<'a>, end: Expr<'a>) -> Expr<'a> {
    let (rate, start, stop) = (settings.x(), settings.y(), settings.z());
    let last = if playback.runs_to_end { end } else { end.min(stop) };
    let first = last.min(start);
    let played = (time * rate).floor();
    match (playback.plays, playback.holds) {
        (false, _) => first,
        (true, true) => (first + played).clamp(first, last),
        (true, false) => first + (played + 0.5).modulo(last - first + 1.0),
    }
}

fn sin_turns(x: Expr<'_>) -> Expr<'_> {
    x.ir().apply(Op::Unary(Unary::SinTurns), &[x])
}

/// The engine rounds its table index towards zero.
fn table_index(turns: Expr<'_>) -> Expr<'_> {
    let steps = turns * TABLE;
    // As a sum, so that a renderer can keep the large part that comes from the clock apart.
    steps.floor() + steps.less(0.0) * (-steps.fract()).less(0.0)
}

/// The engine's sine table spans one turn in 1023 steps, not 1024.
fn table_sin(index: Expr<'_>) -> Expr<'_> {
    sin_turns(index.modulo(TABLE) / (TABLE - 1.0))
}

fn wave(shape: WaveShape, table: bool, x: Expr<'_>) -> Expr<'_> {
    let stepped = || if table { table_index(x) / TABLE } else { x };
    match shape {
        WaveShape::Sin if table => table_sin(table_index(x)),
        WaveShape::Sin => sin_turns(x),
        WaveShape::Triangle => ((stepped() + 0.75).fract() * 4.0 - 2.0).abs() - 1.0,
        WaveShape::Square => stepped().fract().less(0.5) * 2.0 - 1.0,
        WaveShape::Sawtooth => stepped().fract(),
        WaveShape::InverseSawtooth => 1.0 - stepped().fract(),
        WaveShape::Identity => x,
        WaveShape::Noise => {
            let part = |i| x.at(i).hash().x().mix((x.at(i).floor() + 1.0).hash().x(), x.at(i).fract());
            x.ir().concat(&(0..x.width()).map(part).collect::<Vec<_>>()) * 2.0 - 1.0
        }
    }
}

fn rotate<'a>(vector: Expr<'a>, turns: Expr<'a>, table: bool) -> Expr<'a> {
    let (sin, cos) = if table {
        let index = table_index(turns);
        (table_sin(index), table_sin(index + TABLE / 4.0))
    } else {
        (sin_turns(turns), sin_turns(turns + 0.25))
    };
    vector * cos + vector.swizzle(&[1, 0]) * (-sin).join(sin)
}

fn environment(lookup: Lookup, normal: Expr<'_>) -> Expr<'_> {
    let ir = normal.ir();
    let reflection = || ir.reflection(normal);
    let along = |axis| reflection().dot(ir.input(axis));
    let in_view = || along(Input::CameraRight).join(along(Input::CameraUp));
    let right_and_up = match lookup {
        Lookup::Native | Lookup::ViewReflection => in_view(),
        Lookup::SphereMap => in_view() / in_view().join(1.0 - along(Input::CameraForward)).length(),
        Lookup::ObjectReflection => reflection().swizzle(&[1, 2]),
        Lookup::ObjectNormal => normal.swizzle(&[1, 2]),
        Lookup::WorldReflection => reflection().swizzle(&[0, 2]),
        Lookup::WorldNormal => normal.swizzle(&[0, 2]),
    };
    right_and_up * [0.5, -0.5] + 0.5
}

/// Direct3D's face layout. Cube maps are drawn Y up, and our world is Z up.
fn cube_face(direction: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let (x, y, z) = (direction.x(), direction.z(), direction.y());
    let (sign_x, sign_y, sign_z) = (sign(x), sign(y), sign(z));
    let is_z = x.abs().max(y.abs()).less(z.abs());
    let is_y = x.abs().less(y.abs());
    let by_axis = |on_x, on_y, on_z| is_z.select(on_z, is_y.select(on_y, on_x));
    let across = by_axis((-sign_x * z).join(-y), x.join(sign_y * z), (sign_z * x).join(-y));
    let uv = across / by_axis(x.abs(), y.abs(), z.abs()) * 0.5 + 0.5;
    (uv, by_axis(x.less(0.0), y.less(0.0) + 2.0, z.less(0.0) + 4.0))
}

fn sign(x: Expr<'_>) -> Expr<'_> {
    1.0 - x.less(0.0) * 2.0
}

/// Each side's weight is the cube of how far the normal leans towards it.
fn triplanar<'a>(top: TextureId, side: TextureId, p: Expr<'a>, normal: Expr<'a>) -> Expr<'a> {
    let edge = ((normal.abs() - 0.2) * 7.0).saturate();
    let weights = edge * edge * edge;
    let weights = weights / weights.dot([1.0; 3]);
    let sampler = Sampler { filter: Filter::Linear, ..Sampler::default() };
    let read = |texture, u: Expr<'a>, v: Expr<'a>| u.join(-v).sample(texture, sampler, 0.0, 0.0);
    read(top, sign(normal.z()) * p.x(), p.y()) * weights.z()
        + read(side, -sign(normal.y()) * p.x(), p.z()) * weights.y()
        + read(side, sign(normal.x()) * p.y(), p.z()) * weights.x()
}
