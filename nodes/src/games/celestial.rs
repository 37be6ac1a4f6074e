//! Celestial Impact's own settings.

use fourpass_graph::{Field, Kind, PathKind, choices};

use super::quake3::{KEYWORDS, STAGES};

choices! {
    /// In drawing order.
    pub enum DepthSort {
        /// Whichever the game picks for such a surface.
        Auto,
        First, Mtv, OpaqueHud, OpaqueWeapon, Opaque, OpaqueDecal, OpaqueWorld, OpaqueSpace, OpaqueSky, TransparentFirst,
        TransparentDecal, TransparentDecal0, TransparentDecal1, TransparentDecal2, TransparentDecal3, TransparentDecal4,
        Transparent, Transparent0, Transparent1, Transparent2, Transparent3, Transparent4,
        TransparentMuzzle, TransparentMuzzle0, TransparentMuzzle1, TransparentMuzzle2, TransparentMuzzle3,
        TransparentMuzzle4,
        TransparentWeapon, TransparentWeapon0, TransparentWeapon1, TransparentWeapon2, TransparentWeapon3,
        TransparentWeapon4,
        TransparentHud, TransparentHud0, TransparentHud1, TransparentHud2, TransparentHud3, TransparentHud4,
        Last,
    }
}

pub const SECTION: Field = Field::new(
    "celestial",
    Kind::Record(&[
        Field::choice::<DepthSort>("depth_sort", "When it is drawn."),
        Field::flag("no_shadows", false, "No shadow falls on it."),
        Field::flag("no_cast_shadows", false, "It casts no shadow."),
        Field::flag("only_ambient", false, "Only the ambient light lights it."),
        Field::flag("sky", false, "It is part of the sky."),
        Field::flag("geo", false, "An obsolete flag of the game."),
        Field::flag("mirror", false, "Makes it a mirror, which the game's manual says does not work."),
        Field::flag("depth_hack", false, "Draws it in front of other surfaces."),
        Field::flag("vertex_tint", false, "Stages with no tint or opacity of their own take the mesh's."),
        Field::new(
            "reflection_maps",
            Kind::List(&Kind::Path(PathKind::Game)),
            "The game's cube map for the output `reflection`, as the stem of its faces. Several are frames.",
        ),
        KEYWORDS,
        STAGES,
    ]),
    "Settings for Celestial Impact.",
);
