//! Builds a material from a key at run time, and draws it with wgpu.
//!
//! `cargo run -p fourpass-lithtech --example draw_key -- GAME_FOLDER 'TEX/GLASS.DTX#alpha0.7#chrome' glass.png`

use std::path::Path;
use std::process::ExitCode;

use fourpass_gpu::{Device, Renderer};
use fourpass_graph::{Diagnostic, fs};
use fourpass_lithtech::{Key, Textures};
use fourpass_render::{Scene, Shape};

pub fn draw(game: &Path, key: &str, picture: &Path) -> Result<(), Diagnostic> {
    // A game keeps these two. The renderer compiles each distinct shader once, however many keys share it.
    let textures = Textures::new([game.to_owned()]);
    let mut renderer = Renderer::new(Device::Gpu)?;

    let key: Key = key.parse()?;
    let (material, warnings) = textures.material(&key)?;
    warnings.iter().for_each(|warning| eprintln!("{warning}"));
    let image = renderer.render(&material, &Scene::of(Shape::Sphere), 512, 512)?;
    fs::write(picture, &fourpass_image::png_file(&image))
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [game, key, picture] = &*arguments else {
        eprintln!("usage: draw_key GAME_FOLDER KEY PICTURE.png");
        return ExitCode::from(2);
    };
    draw(game.as_ref(), key, picture.as_ref())
        .map_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
