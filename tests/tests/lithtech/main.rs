//! LithTech textures and material keys, through the program.

mod detail;
#[path = "../../../backend/games/lithtech/examples/draw_key.rs"]
#[expect(dead_code, reason = "its `main` only reads the arguments")]
mod draw_key;
mod export;
mod images;
mod keys;
mod paletted;

use fourpass_tests::Folder;
use fourpass_tests::dtx::Dtx;
use image::RgbaImage;

/// Alpha rises from 0 on the left to 255 on the right.
fn texel(x: u32, y: u32) -> [u8; 4] {
    [200 - y as u8 * 8, 40 + x as u8 * 8, 90, x as u8 * 17]
}

fn ramp() -> Dtx {
    Dtx::new(16, 16, texel)
}

/// A material or a key on a quad of 16 px, over black.
fn render(folder: &Folder, material: &str) -> RgbaImage {
    folder.run(&format!("render {material} -o seen.png --mesh quad --size 16 --background 0,0,0 --device cpu")).ok();
    folder.picture("seen.png")
}

#[track_caller]
fn assert_shows(picture: &RgbaImage, channels: usize, wanted: impl Fn(u32, u32) -> [u8; 4]) {
    for (x, y, got) in picture.enumerate_pixels() {
        let wanted = wanted(x, y);
        assert!((0..channels).all(|i| got[i].abs_diff(wanted[i]) <= 1), "{got:?} at ({x}, {y}), not {wanted:?}");
    }
}

/// The ramp over black, at this opacity.
fn faded(opacity: impl Fn(f64) -> f64) -> impl Fn(u32, u32) -> [u8; 4] {
    move |x, y| texel(x, y).map(|channel| (f64::from(channel) * opacity(f64::from(x) / 15.0)).round() as u8)
}
