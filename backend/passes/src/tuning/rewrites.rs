//! The weights, thresholds and budgets of approximations. A *distance* is that of a likeness.

pub mod approximate {
    /// Bases that are fitted at most.
    pub const MOST_BASES: usize = 5;
    /// A base that fits as it is, and loses less than this by it, needs no fitter.
    pub const SETTLED_DISTANCE: f64 = 0.1;
    /// The distance that is worth a pass, and a MiB of textures.
    pub const PASS_COST: f64 = 0.004;
    pub const MEBIBYTE_COST: f64 = 0.03;
    /// That of a loss which the preview's scene may not show: of the game's light, or of a second UV set.
    pub const HIDDEN_COST: f64 = 0.2;
    pub const ALTERNATIVES: usize = 3;
    /// How far a stack may be from its rewrite at the probes, as a mean in steps. Its likeness has the last word.
    pub const ROUGH_ERROR: f64 = 12.0;
    /// The grey that is taken to lie behind a see-through surface. Most scenes are dark.
    pub const TYPICAL_BACKDROP: f64 = 0.2;
    /// Towards the light, in tangent space, for relief on a mesh that is not known.
    pub const LIGHT_FROM_ABOVE: [f64; 3] = [-0.42, 0.66, 0.62];

    /// Removals that one approximation may add up.
    pub const MOST_REMOVALS: usize = 16;
    /// Streams and inputs whose removal is weighed.
    pub const WEIGHED_REMOVALS: usize = 24;
    /// Scattered points at which means and changes are measured.
    pub const POINTS: u32 = 256;
}

pub mod likeness {
    /// The times of the shots, in seconds. On a mesh that is not flat, each is from another side.
    pub const MOMENTS: [f64; 5] = [0.0, 0.93, 2.31, 4.17, 6.59];
    /// There, time 0 is shot from this many more sides. From one shot to the next the camera goes round by these degrees.
    pub const MORE_SIDES: usize = 3;
    pub const ORBIT_STEP: f64 = 97.0;
    /// Further shots are taken at a few of these times and of the graph's own events: those that are this much
    /// further from all the first shots than those are from the very first.
    pub const LATE_MOMENTS: [f64; 4] = [8.9, 14.3, 27.7, 51.1];
    pub const LATEST_MOMENT: f64 = 600.0;
    pub const MOST_UNUSUAL: usize = 2;
    pub const UNUSUAL: f64 = 1.5;
    pub const SHOT_SIDE: u32 = 128;
    /// The film is longer than most loops, so that it has their seams in it.
    pub const FILM_FRAMES: u32 = 36;
    pub const FILM_SIDE: u32 = 32;
    pub const FRAME_SECONDS: f64 = 0.13;
    /// Dark, as most scenes are, but not so dark that what multiplies it cannot be seen.
    pub const BACKGROUND: [u8; 3] = [48, 50, 56];
    /// In steps. They keep the figures of a plain or still picture from turning on rounding.
    pub const LEAST_CONTRAST: f64 = 4.0;
    pub const NOISE: f64 = 0.4;

    /// The weight of each figure in the distance. Nobody can tell that a scroll has got out of step with the graph's,
    /// so later pictures count for less than the first.
    pub const START_WEIGHT: f64 = 0.8;
    pub const LATER_WEIGHT: f64 = 0.25;
    pub const LAYOUT_WEIGHT: f64 = 0.6;
    pub const COLORS_WEIGHT: f64 = 1.0;
    pub const DETAIL_WEIGHT: f64 = 0.7;
    pub const MOTION_WEIGHT: f64 = 0.6;
    pub const JUMP_WEIGHT: f64 = 0.25;
    /// How fast the percentage falls with the distance.
    pub const PERCENT_SLOPE: f64 = 0.5;
}

pub mod lookup {
    /// Lookups that are kept of those that could be made for one base.
    pub const KEPT_OFFERS: usize = 2;
    /// Texels to a side, and points across the ball, from the front and from all round.
    pub const SHARP_SIDE: usize = 128;
    pub const SHARP_POINTS: u32 = 288;
    pub const SOFT_SIDE: usize = 32;
    pub const SOFT_POINTS: u32 = 64;
    pub const ROUND_VIEWS: u32 = 12;
    /// That of the built-in sphere.
    pub const BALL_RADIUS: f64 = 64.0;
    /// What the rim counts for from the front: just enough to fill the texels that the centre does not reach.
    pub const RIM_WEIGHT: f64 = 0.002;
    /// A lookup that leaves more than this share of a term's variance is not worth a pass.
    pub const USELESS_SHARE: f32 = 0.85;
    /// Bumps blend between normals that are tilted by this many times their usual slope.
    pub const TILT_REACH: f64 = 1.5;
    /// How far round, in turns, a typical eye stands from straight in front of a point.
    pub const TYPICAL_TURN: f64 = 0.1;
}

pub mod carving {
    /// In texels, unless the material states a texture size.
    pub const LONGER_SIDE: u32 = 512;
    pub const SHORTEST_SIDE: f32 = 16.0;
    /// A pattern is left out if it changes a picture of this size by less than this mean, in steps.
    pub const CLOSE_UP: u32 = 256;
    pub const UNSEEN_PATTERN: f64 = 0.3;
    /// Over a texel, a bilinear filter gives 3/4 of it and 1/8 of each neighbour along an axis. Taking this much of
    /// each neighbour away beforehand undoes that, to the first order.
    pub const BILINEAR_LEAK: f32 = 1.0 / 6.0;
    /// Where a texel is sampled, from its middle. No two share a row or a column, so a line of any slope is met evenly.
    pub const SAMPLES: [[f64; 2]; 8] = [
        [-0.4375, -0.0625],
        [-0.3125, 0.3125],
        [-0.1875, -0.3125],
        [-0.0625, 0.1875],
        [0.0625, -0.1875],
        [0.1875, 0.4375],
        [0.3125, 0.0625],
        [0.4375, -0.4375],
    ];
}
pub mod chart {
    pub const TEXELS_TO_A_UNIT: f32 = 128.0;
    pub const LARGEST_SIDE: usize = 512;
    /// A flat mesh of no more triangles than this is a sheet.
    pub const SHEET_TRIANGLES: usize = 8;
    /// UVs overlap if more than this share of their texels is covered twice.
    pub const OVERLAP_SHARE: f64 = 0.02;
}

pub mod curves {
    /// Scattered points that the graph is sampled at, those of one step of descent, and those that an error is taken on.
    pub const SAMPLES: u32 = 4096;
    pub const BATCH: usize = 128;
    pub const CHECKED_SAMPLES: usize = 1024;
    pub const KNOTS: usize = 12;
    /// A graph that reads more numbers than this from its motions is too tangled for curves of each.
    pub const MOST_SCALARS: usize = 160;
    /// Numbers of one motion that get a curve. One counts only if this share of its variance is its own.
    pub const MOST_FEATURES: usize = 6;
    pub const DISTINCT_SHARE: f32 = 0.002;

    /// The exponents at which a game's own Fresnel is on offer.
    pub const FALLOFFS: [f64; 2] = [1.0, 2.5];

    /// Passes that are tried first, and then, if the error is worse than good, where the game has more.
    pub const USUAL_PASSES: usize = 4;
    pub const MOST_PASSES: usize = 6;
    pub const MOST_LAYERS: usize = MOST_PASSES + 2;
    pub const GOOD_ERROR: f32 = 0.2;
    /// A stack that is no better than this is not worth baking.
    pub const HOPELESS_ERROR: f32 = 0.8;
    /// The share of the error that the longer stack must come down to.
    pub const WORTH_MORE_PASSES: f32 = 0.85;
    /// Stacks that are drawn at random, of each length, to find those that the game allows.
    pub const DRAWS: usize = 300;
    /// In each heat, how many stacks run and for how many steps.
    pub const HEATS: [(usize, usize); 3] = [(20, 30), (6, 60), (2, 120)];
    pub const GENERATIONS: usize = 2;
    pub const POLISHING_STEPS: usize = 400;
    /// The size of the first and the last step of a run.
    pub const FIRST_RATE: f32 = 0.09;
    pub const LAST_RATE: f32 = 0.004;
    pub const FIRST_SLOPE: f32 = 0.3;
    /// How much a curve resists bending. It keeps knots that few samples reach in line.
    pub const STIFFNESS: f32 = 0.001;

    /// The less this is, the more a colour that the graph never shows is punished.
    pub const STRAY_COLOR_SLACK: f32 = 0.25;
    /// What an error in the alpha of a see-through surface counts for, beside what that shows.
    pub const COVER_WEIGHT: f32 = 0.3;
    /// An alpha test is solved for as a slope this steep. A pulse on that alpha goes no lower than the floor.
    pub const CUTOUT_STEEPNESS: f32 = 12.0;
    pub const CUTOUT_FLOOR: f32 = 0.5;
    /// What a colour outside 0..1 between two passes counts for, where only some cards clamp it.
    pub const OVERFLOW_WEIGHT: f32 = 6.0;
}

pub mod motions {
    pub const MOST_MERGES: usize = 12;
    pub const MOST_LAYERS: usize = 16;
    /// Motions are compared by how far they come in these many seconds.
    pub const SHIFT_TIMES: [f64; 2] = [0.2, 0.9];
    /// UV units a second that count as standing still.
    pub const LEAST_SHIFT: f32 = 0.002;
    /// How much dearer it is to join layers that have others between them.
    pub const FAR_COST: f32 = 4.0;
}

pub mod frames {
    /// Scattered points at which a film is measured, at times up to this many seconds past the last shot.
    pub const POINTS: u32 = 1024;
    pub const SAMPLED_SECONDS: f64 = 1.0;
    /// Textures that one film may take.
    pub const MOST_REELS: usize = 2;
    /// A mean change, in steps, that nobody sees; and one that may pass between two frames of a slow film.
    pub const UNSEEN_CHANGE: f64 = 0.5;
    pub const SLOW_CHANGE: f64 = 2.0;
    /// A film that is unchanged after this long is a still.
    pub const STILL_SECONDS: f64 = 1.37;
    /// The most UV units in a tile.
    pub const MOST_REPEATS: f64 = 4.0;
    /// A still is taken at the first of these times, unless another has this much more contrast.
    pub const STILL_TIMES: [f64; 6] = [0.0, 0.3, 0.7, 1.2, 1.9, 3.1];
    pub const MUCH_FULLER: f64 = 2.5;

    /// The longest that a frame may last, unless the film is slow. It may have up to this many times as many.
    pub const FRAME_SECONDS: f64 = 0.125;
    pub const SMOOTHEST: usize = 3;
    pub const MOST_FRAMES: usize = 64;
    /// A game whose lists hold fewer frames than this fades between several lists.
    pub const PLENTY_OF_FRAMES: usize = 32;
    pub const MOST_FADES: usize = 5;
    /// How much further apart frames may then lie.
    pub const FADE_REACH: f64 = 1.25;
    /// A fade must leave less than this share of the error of a held frame. Else it is made this steep: a cut.
    pub const FADE_GAIN: f64 = 0.8;
    pub const CUT_STEEPNESS: f64 = 64.0;
    /// Sides of a frame: for a pattern, at most for a tile of several units, at least, and for asking the game.
    pub const PATTERN_SIDE: u32 = 256;
    pub const LARGEST_SIDE: u32 = 1024;
    pub const LEAST_SIDE: u32 = 128;
    pub const TRIAL_SIDE: u32 = 16;
    /// What the frames of a film keep within, while they are not down to the least.
    pub const USUAL_BYTES: usize = 2 << 20;
    pub const USUAL_UNCOMPRESSED_BYTES: usize = 4 << 20;
    pub const MOST_EFFORT: usize = 1 << 30;

    /// The largest share by which a speed is changed. A speed that would need more costs this, and is faded over.
    pub const MOST_NUDGE: f64 = 0.22;
    pub const UNNUDGED_COST: f64 = 0.4;
    /// The cost of the longest loop, beside the mean share by which speeds change.
    pub const LENGTH_COST: f64 = 0.04;
    /// Loops of up to this many rounds of the slowest few clocks are tried.
    pub const MOST_ROUNDS: u32 = 24;
    pub const TRIED_CLOCKS: usize = 12;
    /// Speeds are changed only if that leaves less than this share of the seam.
    pub const NUDGE_GAIN: f64 = 0.8;
    /// The length of a loop that has no period to go by, and the share of it that fades.
    pub const FADED_SECONDS: f64 = 4.0;
    pub const FADE_SHARE: f64 = 0.35;

    /// A drift is refined over ever longer times, by the slopes across this many UV units or turns.
    pub const DRIFT_SECONDS: [f64; 6] = [0.01, 0.02, 0.05, 0.15, 0.5, 1.5];
    pub const DRIFT_NUDGE: f64 = 0.003;
    /// A slope that counts half.
    pub const DRIFT_SLOPE: f64 = 0.02;
    /// It is used if it leaves less than this share of the change from frame to frame.
    pub const DRIFT_SHARE: f64 = 0.4;
}
