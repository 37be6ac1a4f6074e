//! Lantern, an invented game, written against the public interface of the kit alone.
//!
//! A material is a text file of up to three lines such as `add textures/glow.png 0.25 0`: a blend, an image, and how
//! fast that scrolls along U and V. The first line's blend is `base`.

use std::path::Path;

use fourpass_graph::fs::has_extension;
use fourpass_graph::ir::Sampler;
use fourpass_graph::surface::BlendState;
use fourpass_graph::{Diagnostic, Document, Surface};
use fourpass_image::AlphaUse;
use fourpass_kit::files::{Files, GameFile};
use fourpass_kit::textures::{Container, Picture, tinted};
use fourpass_kit::{
    ExportOptions, Game, Imported, Importer, Job, Origin, Setback, Shipment, Writer, Written, fields, names,
    write_batch,
};
use fourpass_nodes::Sketch;
use fourpass_nodes::blend::BlendMode;
use fourpass_passes::{Combine, Map, Motion, Pass, Setting, Slot, Source, SurfaceVerdict, Target, Unsupported};
use image::{Rgba, RgbaImage};

pub struct Lantern;

impl Game for Lantern {
    fn target(&self) -> &'static Target {
        &TARGET
    }

    fn write(&self, jobs: &[Job], _options: &ExportOptions) -> Written {
        write_batch(jobs, || Ok(Self))
    }

    fn imports(&self, path: &Path) -> bool {
        has_extension(path, &["lantern"])
    }

    fn import(&self, importer: &mut Importer) {
        for file in importer.inputs.clone() {
            let name = names::split_extension(&file.name).0.to_owned();
            let (document, diagnostics) = match read(&file, &name, importer) {
                Ok(document) => (Some(document), Vec::new()),
                Err(error) => (None, vec![error.in_file(&file.path())]),
            };
            importer.import.materials.push(Imported { name, document, diagnostics });
        }
    }
}

// The description: what the search may use.

static TARGET: Target = Target {
    name: "lantern",
    title: "Lantern",
    max_passes: 3,
    slots: &[
        Slot::new("base", &[Combine::Replace]),
        Slot::new("layer", &[Combine::Add, Combine::Modulate]).repeating(),
    ],
    clamps_passes: true,
    max_texture_size: 256,
    check_pass,
    check_surface,
    ..Target::BASIC
};

fn check_pass(pass: &Pass) -> Result<(), Unsupported> {
    Unsupported::when(pass.color.is_some() || pass.alpha.is_some(), "a layer cannot pulse")?;
    Unsupported::when(pass.sampler != Sampler::default(), "an image always repeats, and is always filtered")?;
    velocity(pass).map(drop)
}

fn check_surface(surface: &Surface) -> SurfaceVerdict {
    Setting::Blend.refuse_if(surface.blend != BlendState::OPAQUE, "every surface is opaque")?;
    Setting::AlphaCutoff.refuse_if(surface.alpha_cutoff > 0.0, "nothing can be cut out")?;
    Ok(Vec::new())
}

/// The description and the writer both ask this, so the writer takes whatever the search accepts.
fn velocity(pass: &Pass) -> Result<[f64; 2], Unsupported> {
    match (&pass.coords.source, &pass.coords.motions[..]) {
        (Source::Uv(0), []) => Ok([0.0, 0.0]),
        (Source::Uv(0), [Motion::Offset([u, v])]) if u.is_steady() && v.is_steady() => Ok([u.rate, v.rate]),
        _ => Err("an image can only scroll".into()),
    }
}

// The writer: passes to files.

impl Writer for Lantern {
    type Record = ();

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<(), Setback> {
        // An unedited import comes without a stack, in case its record can be written as it is.
        let stack = job.stack.as_ref().ok_or(Setback::NeedsFit)?;
        let mut text = String::new();
        for pass in &stack.passes {
            let blend = match pass.combine {
                Combine::Add => "add",
                Combine::Modulate => "multiply",
                _ => "base",
            };
            let (label, pixels) = match &pass.map {
                Map::Image(image) => (image.label.as_str(), image.pixels.image(0, 0)),
                _ => ("plain", &RgbaImage::from_pixel(1, 1, Rgba([255; 4]))),
            };
            let [red, green, blue] = pass.tint;
            let picture = Picture::new([tinted(pixels, [red, green, blue, 1.0], true)], AlphaUse::None);
            let image = format!("textures/{label}_{:016x}.png", picture.fingerprint());
            shipment.add_texture(&image, Container::Png.content(picture));
            let [u, v] = velocity(pass)?;
            text += &format!("{blend} {image} {u} {v}\n");
        }
        shipment.add_record(format!("{}.lantern", job.name), text.into_bytes());
        Ok(())
    }
}

// The reader: files to graphs. These are the game's equations, so they also serve the proof.

fn read(file: &GameFile, name: &str, importer: &mut Importer) -> Result<Document, Diagnostic> {
    let text = String::from_utf8_lossy(&file.read()?).into_owned();
    let files = importer.search_path(|| Files::in_folders(file.path().parent().map(Path::to_owned)));
    let mut sketch = Sketch::new(name);
    let mut color = None;
    for (number, line) in (1..).zip(text.lines()) {
        let bad_line = || Diagnostic::error("a line is a blend, an image and two speeds").at_line(number);
        let [blend, image, u, v] = line.split(' ').collect::<Vec<_>>()[..] else { return Err(bad_line()) };
        let (Ok(u), Ok(v)) = (u.parse::<f64>(), v.parse::<f64>()) else { return Err(bad_line()) };

        let scroll = sketch.add("scroll", "UvScroll", fields!(velocity: [u, v]));
        let mut texmap = fields!(game_path: image, uv: scroll);
        if let Some(found) = files.find(image) {
            texmap.set("image", importer.copy_image(&found, image, '_'));
        }
        let layer = sketch.add("layer", "Texmap", texmap);
        color = Some(match (blend, color) {
            ("base", _) => layer,
            ("add", Some(base)) => sketch.add("add", "Blend", fields!(mode: BlendMode::Add, base: base, layer: layer)),
            ("multiply", Some(base)) => sketch.add("multiply", "Multiply", fields!(a: base, b: layer)),
            _ => return Err(bad_line()),
        });
    }
    sketch.output("color", color.ok_or_else(|| Diagnostic::error("the file is empty"))?);
    let mut document = sketch.finish();
    document.path = Some(importer.paths.claim(name, '_', ".mat.ron").into());
    Origin { game: TARGET.name, ..Origin::default() }.store_in(&mut document);
    Ok(document)
}
