//! The weights, thresholds and budgets of the pass compiler, by stage.
//!
//! A *step* is 1/255, the least that a stored colour can change. What is not here is not a choice: the allowances for
//! floating-point rounding, such as `1e-7`, stand beside the arithmetic that they belong to. The helpers
//! for keys and loops in `model/motion.rs`, which writers call too, keep their own tolerances.

mod rewrites;

pub use rewrites::*;

/// Reading a program: its sums, its motions and its samples.
pub mod analyse {
    /// A longer sum of coordinates and clocks is not a motion that any game has.
    pub const MOST_FORM_TERMS: usize = 16;
    /// Turns and stretches that one pair of coordinates may go through.
    pub const MOST_WARPS: usize = 8;
    /// Tilings share a texture only if they come round together within this many repeats.
    pub const MOST_REPEATS: u32 = 16;
    /// A product is split into this many factors at most.
    pub const MOST_FACTORS: usize = 8;

    /// Random assignments on which two polynomials must agree to count as equal.
    pub const LANES: usize = 5;
    /// Scattered points at which ranges and errors are measured.
    pub const POINTS: usize = 384;
    /// Where each of those has its own time, it lies within this many seconds.
    pub const SCATTERED_SECONDS: f64 = 23.0;
    /// Planes of samples that are always kept. Past that, only those of the newest values are.
    pub const KEPT_PLANES: usize = 1 << 15;
    pub const NEWEST_VALUES: usize = 1 << 12;
    /// A colour whose channels differ by less than this, as a mean, is grey.
    pub const GREY_SPREAD: f32 = 1.0 / 255.0;
    /// How far any sample may be from a line that is fitted through them: half a step.
    pub const LINE_SLACK: f64 = 2e-3;
    /// A cutoff this near to one of the game's keeps the same stored alphas.
    pub const SAME_CUTOFF: f64 = 0.6 / 255.0;
}

/// Finding the times and places at which a program does something.
pub mod landmarks {
    /// Flips are sought between rungs that each lie twice as far along, up to two days or 160,000 units.
    pub const FIRST_RUNG: f64 = 0.01;
    pub const RUNGS: i32 = 25;
    /// Flips found for each switch. One that has fewer does not recur.
    pub const FLIPS: usize = 3;
    /// Numbers worked out for one line, after which its later switches are left out.
    pub const EFFORT: usize = 1 << 19;
    /// Anything shorter falls between two frames.
    pub const SHORTEST_STRETCH: f64 = 0.015;
    /// Each stretch costs a shot, so stretches times instructions are kept near this, within these limits on stretches.
    pub const STRETCH_EFFORT: usize = 80_000;
    pub const STRETCHES: (usize, usize) = (6, 40);
    /// Stretches after the last event that does not recur, of lengths that no usual loop has in common.
    pub const AFTERWARDS: [f64; 6] = [0.0, 0.47, 1.13, 2.39, 5.93, 17.3];
    /// Scattered points cover nearer UVs and distances than these, and further UVs are too coarse in `f32`.
    pub const FAR_UVS: (f64, f64) = (3.0, 256.0);
    pub const FAR_DISTANCE: f64 = 32.0;

    /// A pattern's thresholds are surveyed on a square of points. A side of one that has less than this share of
    /// them is then sought on ever smaller squares.
    pub const MOST_THRESHOLDS: usize = 24;
    pub const SURVEY_SIDE: u32 = 40;
    pub const RARE_SHARE: f64 = 0.02;
    pub const ZOOM_SIDE: u32 = 7;
    pub const ZOOMS: usize = 6;
    /// Scattered points cover an image of this many texels. Of larger ones, a few are searched for unusual texels.
    pub const SMALL_IMAGE: usize = 256 * 256;
    pub const MOST_IMAGES: usize = 6;
    /// The share of scattered points that is moved to landmarks, where there are any.
    pub const MARKED_SHARE: f64 = 0.3;
}

/// Finding by trial how soon something repeats, in time or across the surface.
pub mod period {
    /// Two samples differ if they are further apart than this.
    pub const VISIBLE: f64 = 0.5 / 255.0;
    /// Multiples of this many of the likely periods are screened, each at a few points.
    pub const SCREENED_UNITS: usize = 6;
    pub const SCREENING_POINTS: u32 = 48;
    /// The first few multiples that differ at less than this share of those points go on to the full check.
    pub const SCREENING_SHARE: f64 = 0.03;
    pub const SHORTLIST: usize = 3;
    pub const CHECK_POINTS: u32 = 1024;
    /// The share that may differ in the full check, since rounding moves a few points across hard edges.
    pub const CHECK_SHARE: f64 = 0.003;
    /// Times are drawn from at least this many seconds.
    pub const LEAST_SECONDS: f64 = 8.0;

    /// The most cycles of their slowest part in one loop of keys, of the graph's own frames, and of a flipbook.
    pub const MOST_KEY_CYCLES: u32 = 1024;
    pub const MOST_FRAME_CYCLES: u32 = 256;
    pub const MOST_FLIPBOOK_CYCLES: u32 = 64;
    /// A loop is sampled each millisecond, but at no fewer and no more points than these.
    pub const LOOP_SAMPLES: (f64, f64) = (256.0, 65_536.0);
    /// How far keys may stray from those samples.
    pub const KEY_TOLERANCE: f64 = 2e-4;
}

pub mod chain {
    /// No stack of passes draws a sum longer than this.
    pub const MOST_TERMS: usize = 48;
    /// How deep a chain may lie inside a factor of another.
    pub const MOST_NESTING: usize = 12;
    /// A value that is at most this many operations from its textures is part of a layer, not what lies below it.
    pub const OPERAND_DEPTH: u32 = 2;
}

pub mod fold {
    /// How far back a layer may move past others that it commutes with.
    pub const REACH: usize = 12;
    /// Nothing can rescue a chain that is still this long after folding.
    pub const MOST_LAYERS: usize = 48;
    /// The most terms and maps in a layer that is folded from two.
    pub const MOST_TERMS: usize = 12;
    pub const MOST_MAPS: usize = 4;
    /// What a layer that no passes can draw counts as, in passes.
    pub const IMPOSSIBLE: usize = 100;
    /// A fold skips a clamp. The mean change, in steps, that counts as none, and that counts as slight.
    pub const HARMLESS: f32 = 0.1;
    pub const SLIGHT: f32 = 1.0;
}

pub mod peel {
    /// Polynomials looked at for one layer, before the search settles for what it has.
    pub const EFFORT: usize = 400;
    /// Plans kept for each polynomial. Beyond the shortest, they give slots and the surface's alpha a choice of order.
    pub const KEPT_PLANS: usize = 16;
    /// Larger polynomials, and longer plans, are not looked into.
    pub const MOST_MAPS: usize = 8;
    pub const MOST_TERMS: usize = 14;
    pub const MOST_DEPTH: usize = 8;
    /// A layer that one step draws in this many passes is not taken apart any further.
    pub const FEW_PASSES: usize = 2;
    /// A factor that passes this would be clipped, so some of it is moved into the other factor.
    pub const OVERBRIGHT: f64 = 1.01;
}

pub mod solve {
    /// How far, as a mean, a pass may be from the layer that it stands for. Ranges that clip cause this.
    pub const SLACK: f32 = 0.5 / 255.0;
    /// Steps that are solved for one attempt at an approximation.
    pub const MOST_ROUGH_STEPS: usize = 200;
    /// How far a value may pass a limit of its range before that counts.
    pub const RANGE_SLACK: f64 = 0.01;
    /// Instructions looked through for an alpha test, or for the parameter of a template.
    pub const REACH: usize = 200;
    /// Instructions looked through for an image to show as it is, and for one to adjust, which may follow long curves.
    pub const IMAGE_REACH: usize = 96;
    pub const ADJUSTED_IMAGE_REACH: usize = 4096;
    /// Comparisons that are tried as a layer's alpha test, and constants as a template's parameter.
    pub const MOST_TESTS: usize = 2;
    pub const MOST_PARAMETERS: usize = 12;
    /// A test is shifted by less than any stored alpha can tell, to turn `>` into `>=`.
    pub const HAIR: f64 = 0.5 / 255.0;
    /// Signals that agree at these times, in seconds, are one signal.
    pub const SIGNAL_TIMES: [f64; 3] = [0.3, 1.7, 5.1];
}

pub mod place {
    /// A pass costs 1. These are added for what is less than ideal, and are small enough only to break ties.
    pub const FLIPBOOK_COST: f64 = 0.2;
    /// Glow in a lit slot, or paint in an unlit one.
    pub const WRONG_LIGHT_COST: f64 = 0.05;
    pub const BAKE_COST: f64 = 0.01;
    /// For each blend that the target lists ahead of the chosen one.
    pub const LATER_CHOICE_COST: f64 = 1e-4;
    /// Placements kept for each set of slots, since a target's rules across passes turn on which are filled; and in all.
    pub const KEPT_PER_SLOTS: usize = 4;
    pub const KEPT: usize = 96;
    /// What a card's registers hold between passes that do not clamp. It differs by card, but is rarely less than this.
    pub const REGISTER_RANGE: (f32, f32) = (-1.0, 2.0);
    /// Estimates of error are compared in bands of this many steps. The first band counts as exact.
    pub const ERROR_BAND: f64 = 0.5;
}

pub mod bake {
    /// Scattered points at which a texture is held against the graph.
    pub const CHECKS: u32 = 1024;
    /// A texture is enlarged while its mean error is over this many steps, or it has over this share of outliers.
    pub const MEAN_LIMIT: f64 = 1.0;
    pub const OUTLIER_LIMIT: f64 = 0.004;
    pub const OUTLIER_STEPS: f64 = 12.0;
    /// Patterns start at the first size, and grow up to the second.
    pub const PATTERN_SIZES: (u32, u32) = (128, 1024);
    /// They grow further if they move, or if the proof misses some detail.
    pub const LARGEST_PATTERN: u32 = 2048;
    /// In an approximation they grow only to this.
    pub const LARGEST_ROUGH_PATTERN: u32 = 256;
    /// The whole rim of a shape lies in the outermost texels of a sphere map, so those start larger.
    pub const LEAST_ENVIRONMENT_SIZE: u32 = 512;
    /// A bake of images alone grows by this factor at most, and not past this size.
    pub const IMAGE_GROWTH: u32 = 4;
    pub const LARGEST_GROWN_IMAGE: u32 = 256;
    pub const STRIP_WIDTH: u32 = 1024;
    /// Time 0 lies this far along a strip: all but in the middle of its first texel, and so not blended with its last.
    pub const STRIP_LEAD: f64 = 0.499 / STRIP_WIDTH as f64;
    /// A texture brighter than this is dimmed, and its tint makes up for that.
    pub const OVERBRIGHT: f64 = 1.004;
    /// It is dimmed by this much more, since the probes may have missed the brightest texel.
    pub const HEADROOM: f64 = 1.25;

    /// A pattern is unchanged by a move if it differs at less than this share of these points.
    pub const PATTERN_SHARE: f64 = 0.001;
    pub const PATTERN_POINTS: u32 = 2048;
    pub const MOST_PATTERN_REPEATS: u32 = 32;
    /// Margins round the unit square within which a pattern may end, and the margin that is searched for more of it.
    pub const PATTERN_MARGINS: [f64; 3] = [0.0, 0.5, 1.5];
    pub const SEARCHED_MARGIN: f64 = 3.0;
    /// The seconds over which a pattern's shape is looked at, and over which a texture must keep still to need no frames.
    pub const PATTERN_SECONDS: f64 = 10.0;
    pub const STILL_SECONDS: f64 = 60.0;

    /// Flipbooks of 2, 4, 8... frames are tried, this many times.
    pub const FRAME_DOUBLINGS: u32 = 10;
    /// The mean error of a flipbook over all moments, in steps. The proof takes the worst, about three times this.
    pub const FRAME_MEAN_LIMIT: f32 = 0.35;
    /// Of [`CHECKS`] points, fewer than this may be outliers.
    pub const FRAME_OUTLIERS: usize = 4;
    /// The proof may pass a few frames fewer than the estimate asks for, but not fewer by this factor.
    pub const FRAME_SHORTFALL: usize = 4;
}

/// Choosing among stacks. A *load* is the share of the proof's tolerance that a stack uses.
pub mod trials {
    /// Candidates that are baked and proved in each attempt.
    pub const PROOFS: usize = 3;
    /// Further ones that may be baked in place of those that the target cannot lay out, in an attempt or for advice.
    pub const SPARE_BAKES: usize = 8;
    /// A candidate whose estimate is past this many steps will not pass its proof.
    pub const HOPELESS: f64 = 2.5;
    /// A stack with more load than this is kept only if no other does better, since other times and views than the
    /// proof's may be a little worse.
    pub const COMFORTABLE: f64 = 0.7;
    /// A later stack has more passes, so it replaces one that is within tolerance only with this share of its load.
    pub const CLEARLY_BETTER: f64 = 0.6;
    /// How often an attempt is searched again, with one more place at which its best stack was wrong.
    pub const MOST_WITNESSES: usize = 2;
}

pub mod refusal {
    /// A flipbook with more load than this says less than the reason why one was needed.
    pub const FAR_FLIPBOOK: f64 = 3.0;
    /// No blend does more than double what lies below it.
    pub const MOST_GAIN: f32 = 2.01;
    /// Clamps that are looked at for one to blame, and the mean that one must cut off.
    pub const MOST_CLAMPS: usize = 64;
    pub const HARMFUL_CLAMP: f32 = 1.0 / 255.0;
    /// Removals that are tried for one to suggest.
    pub const TRIED_REMOVALS: usize = 3;
    /// Nodes that a message lists by name.
    pub const LISTED_NODES: usize = 4;
}

pub mod proof {
    /// The tolerance: a mean error in steps, and a share of points that are further out than `OUTLIER_STEPS`.
    pub const MEAN_LIMIT: f64 = 2.0;
    pub const OUTLIER_LIMIT: f64 = 0.01;
    pub const OUTLIER_STEPS: f32 = 16.0;
    /// It also has a limit on the worst patch, which is the mean error over this many texels each way.
    pub const PATCH_LIMIT: f64 = 32.0;
    pub const PATCH_TEXELS: usize = 4;
    /// A patch that is further out than this may be the search's fault, rather than rounding.
    pub const FLAW: f64 = 6.0;
    /// Detail between the texels counts as lost past this.
    pub const DETAIL_LIMIT: f64 = 20.0;
    /// The files of a reduced fit may have this many times the load of its passes.
    pub const WRITTEN_ALLOWANCE: f64 = 1.25;
    /// Those of an approximation may be that many times as far from the graph, and this much more, for rounded speeds.
    pub const WRITTEN_DISTANCE: f64 = 0.15;

    pub const POINTS: u32 = 2048;
    /// Further points of each shot that lie between texels and at landmarks, if the stack has a bake or there are any.
    pub const ROAMING_POINTS: u32 = 768;
    /// How far they lie from the origin, along each axis.
    pub const ROAMING_DISTANCE: f64 = 128.0;
    /// Those at a landmark are spread over this many texels each way.
    pub const LANDMARK_TEXELS: f64 = 16.0;
    /// Large images get one for this many of their texels over all shots, up to a limit for each shot.
    pub const TEXELS_TO_A_POINT: u32 = 32;
    pub const MOST_ROAMING_POINTS: u32 = 6144;
    /// The worst few points of each kind in a shot are looked at closely, if they are this many steps out.
    pub const SUSPECTS: usize = 2;
    pub const SUSPECT_STEPS: f32 = 10.0;
    /// Points along each side of a close look. It is odd, so that one is in the middle.
    pub const CLOSE_SIDE: usize = 11;
    /// From one of those to the next, random inputs change by this much, and the position by this many units.
    pub const NUDGE: f64 = 0.01;
    pub const NUDGE_DISTANCE: f64 = 0.5;
    /// The light that is left in a shadow.
    pub const SHADOW: f64 = 0.1;
    /// Games round the times of frames, so written frames are in step only for about this many seconds.
    pub const FRAMES_IN_STEP: f64 = 60.0;
    /// Written speeds are rounded too, and after this many seconds a small feature may be a few texels off.
    pub const PATCHES_IN_STEP: f64 = 600.0;
    /// Times that no usual motion has in common, up to an hour. A still material takes the first few, for their views.
    pub const TIMES: [f64; 12] =
        [0.0, 0.2317, 0.6143, 0.9781, 1.4219, 2.0533, 2.8871, 4.3307, 7.7129, 13.1591, 59.8643, 3600.4877];
    pub const STILL_SHOTS: usize = 4;
    /// Jumps are placed to the millisecond, so a time next to one is tried again this many seconds later.
    pub const PAST_A_JUMP: f64 = 0.002;
    /// Where the UVs of the mesh are unknown, half the points lie in the unit square and half in this one.
    pub const WIDE_UVS: [f64; 4] = [-2.0, -2.0, 3.0, 3.0];
    /// Texels to a unit of UV that points are snapped to, where the stack has no texture finer than `COARSE_TEXELS`.
    pub const DEFAULT_TEXELS: f64 = 256.0;
    pub const COARSE_TEXELS: f64 = 16.0;
    /// Block compression keeps the mean of each block of 4x4 texels to within this many steps, as a mean.
    pub const COMPRESSION_ERROR: f64 = 8.0;
}
