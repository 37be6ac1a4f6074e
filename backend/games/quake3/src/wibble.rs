//! A scroll and two sways in four `tcMod`s, where one after another they take five.
//!
//! A sway is a slight `stretch` of coordinates that lie far from its centre, and runs along that offset, its *lever*.
//! Two sways need two levers. Here a `transform` sets the first, and shrinks the coordinates so that one unit is
//! thousands of images. A `scroll` at a speed below 0 starts from 1, so it brings the second lever along with the
//! motion. The second `stretch` then magnifies them again.
//!
//! The scroll goes on changing the second lever, and shrunken coordinates lose digits, so this is close but not exact.

use fourpass_scripts::{CENTRE, TcMod, Wave};
use glam::{DAffine2, DVec2};

/// The most that coordinates may stray, in images. The proof decides whether the image shows it.
const MOST_STRAY: f64 = 1.0 / 400.0;
/// The bound holds for this many seconds from the start of a map, and this many images from (0, 0).
const SECONDS: f64 = 3600.0;
const REACH: f64 = 3.0;
/// The share of a lever's length that single precision loses.
const ROUNDING: f64 = 1e-7;
/// A speed below 0 that never gets anywhere.
const CREEP: f64 = -1e-12;
const SHRINKS: [f64; 5] = [512.0, 1024.0, 2048.0, 4096.0, 8192.0];

/// A wave of unit size, and how far it moves U and V.
pub type Sway = (Wave, DVec2);

/// For a repeating image that is `placed`, and then moves at `velocity` and sways. `None` if it would stray too far.
pub fn tc_mods(placed: DAffine2, velocity: DVec2, [a, b]: [Sway; 2]) -> Option<[TcMod; 4]> {
    let shrinks = SHRINKS.into_iter().flat_map(|shrink| [shrink, -shrink]);
    let ways = shrinks.flat_map(|shrink| [[a, b], [b, a]].map(|sways| shrunken(placed, velocity, sways, shrink)));
    ways.filter(|(stray, _)| *stray <= MOST_STRAY).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, mods)| mods)
}

/// The steps that work on coordinates divided by `shrink`, and how far they stray.
fn shrunken(placed: DAffine2, velocity: DVec2, [first, second]: [Sway; 2], shrink: f64) -> (f64, [TcMod; 4]) {
    let speeds = DVec2::select(velocity.cmpeq(DVec2::ZERO), DVec2::splat(CREEP), velocity / shrink);
    let drift = velocity * SECONDS / 2.0;
    // What the scroll has added halfway through is the difference between the levers, each along its own sway.
    let gap = DVec2::select(speeds.cmplt(DVec2::ZERO), DVec2::splat(shrink), DVec2::ZERO) + drift;
    let first_lever = (first.1 * gap.perp_dot(second.1) / second.1.perp_dot(first.1)).round();
    let levers = [first_lever, first_lever + gap];
    let strain = |sway: DVec2, lever: DVec2| sway.length_squared() / sway.dot(lever);
    let strains = [strain(first.1, levers[0]), strain(second.1, levers[1])];

    // At time 0 exactly the scroll has added nothing, so the second sway has the wrong lever.
    let at_start = second.0.at(0.0).abs() * gap.length();
    let stray = strains[0].abs() * REACH
        + strains[1].abs() * (REACH + drift.length().max(at_start))
        + ROUNDING * levers[0].length().max(levers[1].length()).max(shrink.abs());

    let shrinking = DAffine2::from_translation(CENTRE)
        * DAffine2::from_scale(DVec2::splat(1.0 / shrink))
        * DAffine2::from_translation(first_lever - CENTRE);
    let size = |wave: Wave, strain: f64| Wave { base: 1.0, amplitude: -strain, ..wave };
    let mods = [
        TcMod::Affine(shrinking * placed),
        TcMod::Stretch(size(first.0, strains[0])),
        TcMod::Scroll(speeds),
        TcMod::Stretch(size(second.0, strains[1]).times(1.0 / shrink)),
    ];
    (stray, mods)
}
