//! The facts of a DTX header that do not change the picture, as `surface.lithtech`.

use fourpass_graph::{Fields, Settings};
use fourpass_kit::tidy;

use crate::command::{ALPHA_REF, Commands, DETAIL};
use crate::dtx::{CUBE_MAP, FULL_BRIGHT, Format, Header, SECTIONS_COUNTED};
use crate::shading::Alpha;

/// All that the graph does not show. `drawn` is the command whose detail texture or environment map it does show.
pub fn from_header(header: &Header, alpha: Alpha, drawn: Option<&str>) -> Fields {
    let mut commands = Commands::parse(&header.command);
    let detail = commands.argument(DETAIL).map(|path| path.replace('\\', "/"));
    let shown = [Some(DETAIL), drawn, matches!(alpha, Alpha::Cutout(_)).then_some(ALPHA_REF)];
    shown.into_iter().flatten().for_each(|name| commands.remove(name));
    // The other flags of the paletted versions mean something else in version -5, and stay in the old file's header.
    let kept = if header.is_paletted() { 0 } else { !(SECTIONS_COUNTED | CUBE_MAP) };
    let flags = header.flags & kept & if alpha == Alpha::Glow { !FULL_BRIGHT } else { !0 };
    let mut fields = Fields::new()
        .with("surface_type", f64::from(header.surface_type))
        .with("texture_group", f64::from(header.texture_group))
        .with("editor_scale", f64::from(header.editor_scale))
        .with("priority", f64::from(header.priority))
        .with("mips_used", f64::from(header.levels_used))
        .with("mips_skipped", f64::from(header.levels_skipped))
        .with("flags", f64::from(flags));
    if drawn != Some(DETAIL) {
        fields.set("detail_scale", if header.detail_scale.is_finite() { tidy(header.detail_scale) } else { 1.0 });
        fields.set("detail_angle", f64::from(header.detail_angle));
    }
    let texts = [("detail_texture", detail.unwrap_or_default()), ("commands", commands.to_string())];
    texts.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(name, text)| fields.set(name, text));
    fields
}

/// A header with these settings and no pixels yet.
pub fn to_header(settings: Settings) -> Header {
    let mut commands = Commands::parse(settings.text("commands").unwrap_or_default());
    settings.text("detail_texture").filter(|path| !path.is_empty()).inspect(|path| commands.set(DETAIL, path));
    let byte = |name| settings.whole(name) as u8;
    Header {
        version: -5,
        width: 0,
        height: 0,
        levels: 0,
        format: Format::default(),
        sections: 0,
        flags: settings.whole("flags") as u32 & !CUBE_MAP | SECTIONS_COUNTED,
        surface_type: settings.whole("surface_type") as u32,
        texture_group: byte("texture_group"),
        levels_used: byte("mips_used"),
        levels_skipped: byte("mips_skipped"),
        editor_scale: byte("editor_scale"),
        priority: byte("priority"),
        detail_scale: settings.number("detail_scale") as f32,
        detail_angle: settings.whole("detail_angle") as i16,
        command: commands.to_string(),
    }
}
