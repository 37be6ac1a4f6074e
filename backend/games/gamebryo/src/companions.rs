//! The images that a game finds by the name of a base texture, such as `lamp_g.dds` for `lamp.dds`. No model names them.

use fourpass_kit::names::{base_name, split_extension};

use crate::nif::Layout;

pub const NORMAL_MAP: &str = "_n";

/// What is added to the base texture's stem, for each kind of companion.
pub fn endings(layout: Layout) -> &'static [&'static str] {
    match layout {
        // OpenMW's normal map, the same with heights, and its specular map.
        Layout::Morrowind => &[NORMAL_MAP, "_nh", "_spec"],
        Layout::Gamebryo => &[],
        // The normal map, the glow map, and the two that hair has.
        Layout::Oblivion => &[NORMAL_MAP, "_g", "_hl", "_hh"],
    }
}

/// The companion that is this base texture's alone.
pub fn own_path(base: &str, ending: &str) -> String {
    format!("{}{ending}.dds", split_extension(base).0)
}

/// Where the game looks, in order. In Oblivion, `wall_red.dds` can share the companions of `wall.dds`.
pub fn paths(base: &str, ending: &str, layout: Layout) -> Vec<String> {
    let mut paths = vec![own_path(base, ending)];
    if layout == Layout::Oblivion {
        let stem = split_extension(base).0;
        let folder = stem.len() - base_name(stem).len();
        let cuts = stem.rmatch_indices('_').filter(|&(at, _)| at > folder);
        paths.extend(cuts.map(|(at, _)| format!("{}{ending}.dds", &stem[..at])));
    }
    paths
}
