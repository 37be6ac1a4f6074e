//! Which slots an export may fill. The file has room for more than each engine is known to draw as the graph does.

use fourpass_graph::Surface;
use fourpass_nodes::games::gamebryo::SECTION;
use fourpass_passes::Unsupported;

use crate::nif::Layout;

/// OpenMW gives a sphere map the fourth texture unit, and a shape's maps the units from the first on.
pub const MAPS_UNDER_SPHERE_MAP: usize = 3;

/// The flags of `surface.gamebryo` that each lift one of the [`Rules`].
pub mod permit {
    pub const OBLIVION_SLOTS: &str = "oblivion_slots";
    pub const UNLIT_DECALS: &str = "unlit_decals";
    pub const FLIP_ANY_SLOT: &str = "flip_any_slot";
    pub const CROWDED_SPHERE_MAP: &str = "crowded_sphere_map";
    pub const ALL: [&str; 4] = [OBLIVION_SLOTS, UNLIT_DECALS, FLIP_ANY_SLOT, CROWDED_SPHERE_MAP];
}

/// `surface` with one of the [`permit`]s.
pub fn permitting(surface: &Surface, flag: &str) -> Surface {
    let section = surface.section(&SECTION).fields.clone().with(flag, true);
    Surface { stated: surface.stated.clone().with(SECTION.name, section), ..surface.clone() }
}

pub fn unknown_to_oblivion(what: &str) -> Unsupported {
    format!("Oblivion's shaders are not known to draw {what}").into()
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// The engine. Gamebryo's files may be in Oblivion's layout.
    pub target: Layout,
    /// A shape has a base texture on its first UV set, and no other map or effect.
    pub has_one_texture: bool,
    /// A decal takes no light, so a lit layer prefers an overlay.
    pub shuns_decals: bool,
    /// OpenMW flips the first texture, whichever the file names.
    pub flips_only_base: bool,
    /// A shape with a sphere map has at most [`MAPS_UNDER_SPHERE_MAP`] others.
    pub limits_reflecting_shapes: bool,
}

impl Rules {
    pub fn of(target: Layout, surface: &Surface) -> Self {
        let permits = |flag| surface.section(&SECTION).flag(flag);
        Self {
            target,
            has_one_texture: target == Layout::Oblivion && !permits(permit::OBLIVION_SLOTS),
            shuns_decals: target != Layout::Morrowind && !permits(permit::UNLIT_DECALS),
            flips_only_base: target == Layout::Morrowind && !permits(permit::FLIP_ANY_SLOT),
            limits_reflecting_shapes: target == Layout::Morrowind && !permits(permit::CROWDED_SPHERE_MAP),
        }
    }

    /// It has one decal, which it lights and fades by the shape's alpha, and it clamps only at the end.
    pub fn is_openmw(self) -> bool {
        self.target == Layout::Morrowind
    }
}
