use fourpass_image::Encoding;
use fourpass_neversoft::format::Format;
use fourpass_neversoft::format::dictionary::{Dictionary, entry};
use image::{Rgba, RgbaImage};

use crate::words;

fn only_image(bytes: Vec<u8>) -> RgbaImage {
    let dictionary = Dictionary::parse(bytes).unwrap();
    dictionary.decode(dictionary.get(7).unwrap()).unwrap()
}

#[test]
fn the_bottom_row_is_stored_first() {
    let image = RgbaImage::from_fn(4, 8, |_, y| Rgba(if y < 4 { [0, 0, 255, 255] } else { [255, 0, 0, 255] }));
    let headers = [
        (Format::Thug2, words(&[1, 1, 7, 4, 8, 1, 32, 32, 1, 0, 16])),
        (Format::Thaw, words(&[0xABAD_D00D, 0x1_0401, 0xABAD_D00D, 0x14_0002, 7, 0x8_0004, 0x8_0004, 0x1_2001, 16])),
    ];
    for (format, header) in headers {
        let added = entry(format, 7, std::slice::from_ref(&image), Encoding::Bc1);
        let bytes = Dictionary::empty(format).extended(&[&added]).unwrap();
        let (written, blocks) = bytes.split_at(bytes.len() - 16);
        assert_eq!(written, header);
        assert_eq!(Encoding::Bc1.decode(&blocks[..8], 4, 4).unwrap()[(0, 0)], Rgba([255, 0, 0, 255]));
        assert_eq!(only_image(bytes), image);
    }
}

#[test]
fn a_paletted_texture_is_in_morton_order() {
    let palette: Vec<u8> = (0..=255).flat_map(|index| [0, 0, index, 255]).collect();
    let image =
        only_image([words(&[1, 1, 7, 4, 2, 1, 8, 32, 0, 1024]), palette, words(&[8]), (0..8).collect()].concat());
    assert_eq!(image.pixels().map(|texel| texel[0]).collect::<Vec<_>>(), [2, 3, 6, 7, 0, 1, 4, 5]);
}

#[test]
fn raw_texels_are_blue_first() {
    let raw = |bits, data: &[u8]| only_image([&words(&[1, 1, 7, 1, 1, 1, bits, 0, 0, 0, bits / 8]), data].concat());
    assert_eq!(raw(32, &[1, 2, 3, 4])[(0, 0)], Rgba([3, 2, 1, 4]));
    assert_eq!(raw(16, &0xFC00_u16.to_le_bytes())[(0, 0)], Rgba([255, 0, 0, 255]));
}

#[test]
fn sizes_that_the_data_cannot_fill_are_refused() {
    for (side, dxt) in [(16_384, 1), (u32::MAX, 0), (0, 0), (4, 9)] {
        let dictionary = Dictionary::parse(words(&[1, 1, 7, side, side, 1, 32, 32, dxt, 0, 8, 0, 0])).unwrap();
        let message = dictionary.decode(&dictionary.entries[0]).unwrap_err().to_string();
        assert!(message.contains("at offset 8") && message.contains("0x00000007"), "{message}");
    }
    assert_eq!(Dictionary::parse(words(&[1, u32::MAX])).err().unwrap().offset, 4);
}
