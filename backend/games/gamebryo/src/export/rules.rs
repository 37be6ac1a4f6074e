//! Which slots an export may fill. The file has room for more than each engine is known to draw as the graph does.

use fourpass_graph::Surface;
use fourpass_nodes::games::gamebryo::SECTION;

use crate::nif::Layout;

/// The flags of `surface.gamebryo` that each lift one of the [`Rules`].
pub mod permit {
    pub const OBLIVION_SLOTS: &str = "oblivion_slots";
    pub const UNLIT_DECALS: &str = "unlit_decals";
    pub const FLIP_ANY_SLOT: &str = "flip_any_slot";
    pub const ALL: [&str; 3] = [OBLIVION_SLOTS, UNLIT_DECALS, FLIP_ANY_SLOT];
}

pub fn unknown_to_oblivion(what: &str) -> String {
    format!("Oblivion's shaders are not known to draw {what}")
}

/// The help for a material that fails only by [`Rules::has_one_texture`].
pub fn lifts_oblivions_rule() -> String {
    let flag = permit::OBLIVION_SLOTS;
    format!("`{flag}: true` in `surface.gamebryo` fits it into slots that the game may not draw")
}

/// For what only the writer finds out, and so gets no help from the search.
pub fn unknown_to_oblivion_with_help(what: &str) -> String {
    format!("{} ({})", unknown_to_oblivion(what), lifts_oblivions_rule())
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// The engine. Gamebryo's files may be in Oblivion's layout.
    pub target: Layout,
    /// A shape has a base texture on its first UV set, and no other map or effect.
    pub has_one_texture: bool,
    /// A decal takes no light, so a lit layer prefers an overlay.
    pub shuns_decals: bool,
    /// OpenMW flips the first texture, whichever the file names.
    pub flips_only_base: bool,
}

impl Rules {
    pub fn of(target: Layout, surface: &Surface) -> Self {
        let permits = |flag| surface.section(&SECTION).flag(flag);
        Self {
            target,
            has_one_texture: target == Layout::Oblivion && !permits(permit::OBLIVION_SLOTS),
            shuns_decals: target != Layout::Morrowind && !permits(permit::UNLIT_DECALS),
            flips_only_base: target == Layout::Morrowind && !permits(permit::FLIP_ANY_SLOT),
        }
    }

    /// It has one decal, which it lights and fades by the shape's alpha, and it clamps only at the end.
    pub fn is_openmw(self) -> bool {
        self.target == Layout::Morrowind
    }
}
