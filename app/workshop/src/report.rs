//! One self-contained HTML page that shows each graph beside what the game draws.

use std::fmt::Write;

use base64::Engine;
use fourpass_render::{Backdrop, Material, Scene, Shape, cpu};
use html_escape::encode_text;
use image::RgbaImage;

use crate::{Exported, Summary};

const SIZE: u32 = 256;
/// Differences are this many times brighter than they are.
const GAIN: u8 = 8;
const STYLE: &str = "body{background:#1b1d22;color:#d8dbe2;font:15px/1.5 system-ui,sans-serif;margin:2em auto;max-width:56em}\
    figure{display:inline-block;margin:0 1em 1em 0}figcaption,th{color:#8d93a1}img{display:block}\
    th,td{padding:.2em 1.2em .2em 0;text-align:left;vertical-align:top}pre{white-space:pre-wrap;color:#e8b86d}";

/// The picture of how far two others differ.
pub fn difference(a: &RgbaImage, b: &RgbaImage) -> RgbaImage {
    let step = |x, y, i: usize| a.get_pixel(x, y)[i].abs_diff(b.get_pixel(x, y)[i]).saturating_mul(GAIN);
    RgbaImage::from_fn(a.width(), a.height(), |x, y| image::Rgba([step(x, y, 0), step(x, y, 1), step(x, y, 2), 255]))
}

pub fn report(summaries: &[Summary], game: &str) -> String {
    let title = format!("Export to {}", encode_text(game));
    let sections: String = summaries.iter().map(|summary| summary.section.as_str()).collect();
    format!(
        "<!doctype html>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<style>{STYLE}</style>\n<h1>{title}</h1>\n{sections}"
    )
}

pub(crate) fn section(material: &Exported, summary: &Summary) -> String {
    let mut page = format!("<h2>{}</h2>\n", encode_text(&material.name));
    if summary.is_ok() {
        _ = writeln!(page, "<p>{}</p>", encode_text(&summary.verdict));
    }
    for shape in [Shape::Quad, Shape::Sphere] {
        let scene = Scene { backdrop: Backdrop::Chequer, ..Scene::of(shape).at(1.0) };
        let draw = |material: &Option<Material>| material.as_ref().map(|it| cpu::render(it, &scene, SIZE, SIZE));
        let (graph, game) = (draw(&material.graph), draw(&material.drawn));
        let apart = graph.as_ref().zip(game.as_ref()).map(|(graph, game)| difference(graph, game));
        page += "<div>";
        for (caption, picture) in
            [("Graph".into(), graph), ("Game".into(), game), (format!("Difference &times; {GAIN}"), apart)]
        {
            let Some(picture) = picture else { continue };
            let png = base64::engine::general_purpose::STANDARD.encode(fourpass_image::png_file(&picture));
            _ = write!(
                page,
                "<figure><img alt=\"\" src=\"data:image/png;base64,{png}\"><figcaption>{caption}</figcaption></figure>"
            );
        }
        page += "</div>\n";
    }
    let row = |(index, row): (usize, &[String; 5])| {
        let tag = if index == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            row.iter().map(|cell| format!("<{tag}>{}</{tag}>", encode_text(cell))).collect::<String>()
        )
    };
    _ = writeln!(page, "<table>\n{}</table>", summary.table.iter().enumerate().map(row).collect::<String>());
    summary.diagnostics.iter().for_each(|said| _ = writeln!(page, "<pre>{}</pre>", encode_text(&said.to_string())));
    page
}
