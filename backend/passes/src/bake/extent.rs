//! The tile that a texture has to cover.

use fourpass_render::texture;

use super::function::TextureFunction;
use super::pattern::pattern_tile;
use crate::analyse::coords::Pair;
use crate::analyse::operands::is_texture_read;
use crate::analyse::reads::{coarsest_first, known_range};
use crate::analyse::tile::{Extent, PlacedImage, Tile};
use crate::analyse::{Analysis, UNIT_SQUARE};
use crate::search::{Goal, Obstacle};

/// The smallest tile that repeats, or else the known range of UVs. For that, the function gets another basis.
pub fn tile(analysis: &Analysis, goal: Goal, function: &mut TextureFunction) -> Result<Tile, Obstacle> {
    let Some(basis) = function.basis.clone() else { return Ok(Tile::default()) };
    let reads = coarsest_first(analysis, &function.behind);
    let images_on = |basis: &Pair| -> Vec<PlacedImage> {
        reads.iter().filter_map(|read| Some(read.placed(analysis.forms.relate(basis, &read.pair, true)?))).collect()
    };
    let images = images_on(&basis);
    let all_reads = function.behind.iter().filter(|&&val| is_texture_read(function.program[val].op)).count();
    function.has_pattern |= images.len() < all_reads;

    let mut repeating = images.iter().try_fold(Tile::default(), |tile, image| tile.joined(image));
    if function.has_pattern {
        repeating = repeating.and_then(|tile| pattern_tile(analysis, function, &basis, tile));
    }
    if function.is_untransformed {
        repeating = repeating.and_then(Tile::on_unit_square);
    }
    let is_sharp =
        |tile: &Tile| images.len() < 2 || tile.size().iter().all(|&side| side <= goal.target.max_texture_size);
    let mut tile = match (repeating, known_range(analysis, &basis)) {
        (Some(tile), known) if known.is_none() || is_sharp(&tile) => tile,
        (_, Some((range, uv))) => {
            let tile = Tile::over(range, images_on(&uv));
            function.rebase(analysis, uv)?;
            tile
        }
        _ if goal.options.approximate => Tile { extents: [Extent::Repeats(1.0); 2], ..Tile::over(UNIT_SQUARE, images) },
        _ => return Err(Obstacle::NoPeriod { culprit: function.culprit, needs_frames: function.changes_freely }),
    };
    // An image that is read at distorted coordinates still sets how fine the bake must be.
    if function.has_pattern {
        let sizes = function.textures().map(|id| texture(analysis.textures, id).size());
        let finest = sizes.map(|(width, height)| width.max(height)).max().unwrap_or(0);
        tile.density = tile.density.map(|density| if density == 0.0 { finest.into() } else { density });
    }
    Ok(tile)
}
