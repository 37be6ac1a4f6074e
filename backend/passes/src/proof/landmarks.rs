//! The times and places at which a graph does something that scattered points could miss.

use fourpass_graph::ir::{Input, Program};

use crate::analyse::UNIT_SQUARE;
use crate::analyse::events::{Line, Stretch, diagonal, stretches};
use crate::analyse::spots::{far_spots, pattern_spots};
use crate::tuning::landmarks::FAR_DISTANCE;
use crate::tuning::proof::WIDE_UVS;

pub struct Landmarks {
    /// Each needs a shot.
    pub times: Vec<Stretch>,
    pub uvs: Vec<[f64; 2]>,
    /// They are seen from the origin.
    pub positions: Vec<[f64; 3]>,
}

impl Landmarks {
    pub fn of(program: &Program, uv_range: Option<[f64; 4]>) -> Self {
        let roots: Vec<_> = program.outputs().map(|(_, val)| val).collect();
        let mut uvs = pattern_spots(program, &roots, uv_range.unwrap_or(UNIT_SQUARE));
        if uv_range.is_none() {
            uvs.extend(pattern_spots(program, &roots, WIDE_UVS));
        }
        uvs.extend(far_spots(program, &roots));
        if let Some([left, top, right, bottom]) = uv_range {
            uvs.retain(|[u, v]| (left..=right).contains(u) && (top..=bottom).contains(v));
        }

        let mut positions = Vec::new();
        if program.reads(Input::Position) || program.reads(Input::LocalPosition) {
            for way in [1.0, -1.0] {
                let mut far = stretches(program, &roots, Line::Position(way));
                far.retain(|stretch| stretch.end > FAR_DISTANCE);
                positions.extend(far.iter().map(|stretch| diagonal(way * stretch.inside())));
            }
        }
        let times = if program.is_animated() { stretches(program, &roots, Line::Time) } else { Vec::new() };
        Self { times, uvs, positions }
    }
}
