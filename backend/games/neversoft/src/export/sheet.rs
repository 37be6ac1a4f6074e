//! The pass sheet: a material's images and settings, for typing into NXTools in Blender.

use std::fmt::Display;

use fourpass_graph::Diagnostic;
use fourpass_kit::names::UniqueNames;
use fourpass_kit::textures::Container;
use fourpass_kit::{Job, Shipment};
use fourpass_nodes::games::neversoft::{SECTION, Terrain};
use glam::DAffine2;

use super::lower::Lowered;
use super::textures::Textures;
use super::warnings::{is_unfiltered, stops_depth_writes};
use crate::format::record::{PassRecord, flag, mode};
use crate::names::{file_stem, hex};
use crate::package::{Level, Package};
use crate::uv::Placement;
use crate::{Neversoft, file_names};

const FOLDER: &str = "sheets";

/// Where a sheet and its images go, under [`FOLDER`].
pub struct Place {
    sheet: String,
    /// Empty, or a folder with its `/`.
    images: String,
}

impl Place {
    /// In an archive, an id can mean one thing in one scene and another in the next. So each dictionary's images get
    /// a folder, and the sheet of a material that several scenes have is named after its own.
    pub fn of(package: &Package, level: usize, id: u32, name: &str, taken: &mut UniqueNames) -> Self {
        let stem_of = |level: &Level| file_stem(file_names::stem(&level.member.name));
        let mut scene = stem_of(&package.levels[level]);
        if package.levels[..level].iter().any(|earlier| stem_of(earlier).eq_ignore_ascii_case(&scene)) {
            scene += &format!(".{level}");
        }
        let is_shared = package.by_checksum.get(&id).is_some_and(|all| all.iter().any(|at| at.level != level));
        let stem = if is_shared { format!("{scene}.{}", file_stem(name)) } else { file_stem(name) };
        let images = if package.dictionaries.len() > 1 { scene + "/" } else { String::new() };
        Self { sheet: taken.claim(&stem, '_', ".txt"), images }
    }
}

/// Adds a job's sheet to its files, with a PNG of each texture.
pub fn add(shipment: &mut Shipment, place: &Place, game: Neversoft, job: &Job, lowered: &Lowered, textures: &Textures) {
    let path = format!("{FOLDER}/{}", place.sheet);
    if shipment.is_sheet_only {
        let cause = format!("it is not known how the game stores {}", lowered.unknown_settings.join(" or "));
        let warning = Diagnostic::warning(format!("{cause}, so no game file is written: the pass sheet is the export"));
        shipment.notes.push(warning.with_help(format_args!("enter {path} in NXTools")));
    }
    shipment.add_record(path, text(game, job, lowered, textures, &place.images).into_bytes());
    for id in lowered.record.textures() {
        if let Some((stem, picture)) = textures.pictures.get(&id).cloned() {
            shipment.add_texture(&format!("{FOLDER}/{}{stem}.png", place.images), Container::Png.content(picture));
        }
    }
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn heading(&mut self, text: impl Display) {
        self.0 += &format!("\n{text}\n");
    }

    fn row(&mut self, name: &str, value: impl Display) {
        self.0 += &format!("  {name:<22}{value}\n");
    }

    fn switch(&mut self, name: &str, is_on: bool) {
        self.row(name, if is_on { "on" } else { "off" });
    }

    fn numbers(&mut self, name: &str, numbers: &[f32]) {
        self.row(name, numbers.iter().map(f32::to_string).collect::<Vec<_>>().join(", "));
    }
}

fn text(game: Neversoft, job: &Job, lowered: &Lowered, textures: &Textures, folder: &str) -> String {
    let (record, section) = (&lowered.record, job.material.surface.section(&SECTION));
    let mut page = Page(format!("Pass sheet of {:?} for {}\n", job.name, game.target.title));
    page.0 += "Each pass reads its own UV set. V runs up, as in Blender.\n";
    page.heading("Material");
    page.row("Checksum", hex(record.id));
    page.row("Name Checksum", hex(record.name));
    page.row("Draw Order", record.draw_order);
    page.row("Z Bias", record.z_bias);
    page.row("Alpha Cutoff", record.cutoff);
    match section.choice("terrain") {
        Terrain::Auto => page.switch("Terrain Override", false),
        terrain => page.row("Terrain Override", terrain),
    }
    page.switch("Double Sided", record.is_two_sided());
    page.switch("Sorted", record.sorted != 0);
    page.switch("No Filtering", is_unfiltered(job));
    page.switch("No Z Write", stops_depth_writes(job));
    page.switch("Invisible", section.flag("invisible"));
    page.switch("Water Effect", record.has(flag::WATER));
    if record.specular_power > 0.0 {
        page.row("Specular Power", record.specular_power);
        page.numbers("Specular Color", &record.specular_color);
    }
    let image = |id| match textures.pictures.get(&id) {
        Some((stem, _)) => format!("{folder}{stem}.png"),
        None if id == 0 => "none".to_owned(),
        None => format!("the game's {}", hex(id)),
    };
    for (index, (pass, &placement)) in record.passes.iter().zip(&lowered.placements).enumerate() {
        page.heading(format_args!("Pass {}", index + 1));
        page.row("Texture", image(pass.texture));
        let uvs = placement.map_or("any, since it is not read".to_owned(), recipe);
        page.row("UV Set", format_args!("{index}: {uvs}"));
        write_pass(&mut page, pass, index);
        for (number, &[time, id]) in (1..).zip(&pass.animation.keys) {
            let remark = if number == pass.animation.keys.len() { " (the dummy frame that ends the loop)" } else { "" };
            page.row(&format!("Frame {number}"), format_args!("{time} ms, {}{remark}", image(id)));
        }
    }
    for (number, sequence) in (1..).zip(&record.sequences) {
        page.heading(format_args!("Vertex colour wibble {number}, which NXTools has no form for"));
        page.row("Phase", format_args!("{} ms", sequence.phase));
        for key in &sequence.keys {
            page.numbers(&format!("{} ms", key.milliseconds), &key.color.map(f32::from));
        }
    }
    page.0
}

fn write_pass(page: &mut Page, pass: &PassRecord, index: usize) {
    page.numbers("Color", &pass.color);
    page.row("Blend Mode", mode_name(pass.mode, index));
    page.row("Fixed Amount", pass.fixed_alpha);
    let [clips_u, clips_v] = pass.addressing.map(|mode| usize::from(mode != 0));
    let clipping = ["Wrap", "Clip X", "Clip Y", "Clip XY"][clips_u + 2 * clips_v];
    let border = if pass.addressing.contains(&2) { ", with a clear border" } else { "" };
    page.row("UV Mode", format_args!("{clipping}{border}"));
    page.row("Mipmap Bias", pass.mip_k + 8.0);
    page.switch("Environment", pass.has(flag::ENVIRONMENT));
    if pass.has(flag::ENVIRONMENT) {
        page.numbers("EnvMap Vector", &pass.tiling);
    }
    page.switch("Transparent", pass.has(flag::TRANSPARENT));
    page.switch("Smooth", pass.has(flag::SMOOTH));
    page.switch("Decal", pass.has(flag::DECAL));
    page.switch("Ignore Vertex Alpha", pass.has(flag::IGNORE_VERTEX_ALPHA));
    page.switch("Color Locked", pass.has(flag::COLOR_LOCKED));
    page.switch("UV Wibble", pass.has(flag::UV_WIBBLE));
    if pass.has(flag::UV_WIBBLE) {
        page.numbers("Velocity", &pass.wibble.velocity);
        page.numbers("Frequency", &pass.wibble.frequency);
        page.numbers("Amplitude", &pass.wibble.amplitude);
        page.numbers("Phase", &pass.wibble.phase);
        page.row("UV Tiling", pass.wibble_transform[0]);
        page.row("UV Rotation", pass.wibble_transform[1]);
    }
}

fn recipe(placement: Placement) -> String {
    let copy = format!("a copy of the mesh's set {}", placement.set);
    if placement.transform == DAffine2::IDENTITY {
        return copy;
    }
    let [a, b, c, d, e, f] = placement.in_game().to_cols_array().map(|number| (number * 1e6).round() / 1e6 + 0.0);
    if b == 0.0 && c == 0.0 {
        format!("{copy}, scaled by {a}, {d} about the origin, then moved by {e}, {f}")
    } else {
        format!("{copy}, with (u, v) changed to ({a} u + {c} v + {e}, {b} u + {d} v + {f})")
    }
}

fn mode_name(number: u32, pass: usize) -> String {
    const STOCK: [&str; 14] = [
        "Opaque",
        "Add",
        "Add Fixed",
        "Subtract",
        "Subtract Fixed",
        "Blend",
        "Blend Fixed",
        "Modulate by alpha",
        "Modulate Fixed",
        "Brighten",
        "Brighten Fixed",
        "Gloss Map",
        "Blend Previous Mask",
        "Blend Inverse Previous Mask",
    ];
    let name = match number {
        mode::MODULATE_COLOR if pass > 0 => return "Modulate (reTHAWed)".to_owned(),
        mode::OVERLAY => return "Overlay (reTHAWed)".to_owned(),
        mode::MODULATE_COLOR => "Modulate Color",
        mode::PREMULTIPLIED => "One Inverse Source Alpha",
        _ => STOCK.get(number as usize).unwrap_or(&"Unknown"),
    };
    format!("{name} (mode {number})")
}
