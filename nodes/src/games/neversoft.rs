//! Settings of THPS4, THUG, THUG2 and THAW.

use fourpass_graph::{Field, Kind, PortType, choices};

choices! {
    pub enum Transparency {
        /// On if the surface is blended.
        Auto,
        On,
        Off,
    }
}

choices! {
    /// After `Auto`, in the order of the games' numbers.
    pub enum Terrain {
        Auto, Default, ConcSmooth, ConcRough, MetalSmooth, MetalRough, MetalCorrugated, MetalGrating, MetalTin, Wood,
        WoodMasonite, WoodPlywood, WoodFlimsy, WoodShingle, WoodPier, Brick, Tile, Asphalt, Rock, Gravel, Sidewalk,
        Grass, GrassDried, Dirt, DirtPacked, Water, Ice, Snow, Sand, Plexiglass, Fiberglass, Carpet, Conveyor,
        Chainlink, MetalFuture, Generic1, Generic2, Wheels, WetConc, MetalFence, GrindTrain, GrindRope, GrindWire,
        GrindConc, GrindRoundMetalPole, GrindChainlink, GrindMetal, GrindWoodRailing, GrindWoodLog, GrindWood,
        GrindPlastic, GrindElectricWire, GrindCable, GrindChain, GrindPlasticBarrier, GrindNeonLight,
        GrindGlassMonster, GrindBanyonTree, GrindBrassRail, GrindCatwalk, GrindTankTurret, GrindRustyRail
    }
}

const LAYER: &[Field] = &[
    Field::new("node", Kind::Text, "The id of a node. The flags go to its pass, or without it to every pass."),
    Field::flag("color_locked", false, "Neither the level's brightness nor a skater's tint changes its colour."),
    Field::flag("smooth", true, "The smooth flag, which has no known effect."),
    Field::flag("scripted_uv", false, "A script moves its coordinates."),
];

const FIELDS: &[Field] = &[
    Field::new("name_checksum", Kind::Text, "The name or hex checksum that scripts look it up by, if not `name`."),
    Field::flag("sorted", false, "Draws it after the unsorted materials of the same draw order."),
    Field::choice::<Transparency>("transparent", "Whether the game counts its meshes as transparent."),
    Field::flag("decal", false, "Draws it last among materials that are otherwise in the same order."),
    Field::flag("water", false, "The water effect of THUG Pro and reTHAWed. The preview does not show it."),
    Field::flag("invisible", false, "NXTools' flag. Only the pass sheet can hold it."),
    Field::choice::<Terrain>("terrain", "What it sounds like to skate on."),
    Field::whole("grass_layers", 0, 0, 255, "Layers of the grass effect. The preview does not show them."),
    Field::constant("grass_height", PortType::Number, &[0.0], "The height of the grass effect.").unit("in"),
    Field::new("layers", Kind::List(&Kind::Record(LAYER)), "Flags of single passes."),
    Field::new("scene", Kind::Text, "Which scene `--into` changes, in an archive that holds several."),
];

pub const SECTION: Field = Field::new("neversoft", Kind::Record(FIELDS), "Settings of the Tony Hawk's games.");
