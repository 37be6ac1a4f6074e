//! Passes in an artist's words.

use std::fmt::{self, Display, Formatter};

use crate::{Combine, Coords, Generator, Map, Motion, Pass, Signal, Source, Stack};

/// A number with no more digits than matter.
pub fn short(number: f64) -> f64 {
    // Adding 0 turns -0 into 0.
    (number * 1000.0).round() / 1000.0 + 0.0
}

impl Display for Combine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Replace => "base",
            Self::Alpha => "blend",
            Self::Add => "add",
            Self::AddAlpha => "add by alpha",
            Self::Subtract => "subtract",
            Self::AddSigned => "add signed",
            Self::Modulate => "multiply",
            Self::Modulate2x => "multiply 2x",
            Self::ScaleByAlpha => "multiply by alpha",
            Self::BrightenByAlpha => "brighten by alpha",
            Self::Brighten => "brighten",
            Self::Premultiplied => "premultiplied blend",
            Self::Screen => "screen",
            Self::AddAndModulate => "add and multiply",
            Self::Invert => "invert",
            Self::Factors(blend) => return write!(f, "blend {:?} {:?}", blend.source, blend.destination),
            Self::Mask => "mask",
            Self::MaskedAlpha => "blend by mask",
            Self::InverseMaskedAlpha => "blend by inverse mask",
            Self::MaskedAdd => "add by mask",
        })
    }
}

impl Display for Map {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let image = match self {
            Self::White => return f.write_str("plain"),
            Self::Lightmap => return f.write_str("lightmap"),
            Self::Image(image) if image.pixels.is_placeholder() => return write!(f, "{} (the game's)", image.label),
            Self::Image(image) => image,
        };
        let (width, height) = image.pixels.size();
        write!(f, "{} {width}x{height}{}", image.label, if image.source.is_some() { "" } else { " baked" })?;
        image.timeline.iter().try_for_each(|_| write!(f, ", {} frames", image.pixels.layers()))
    }
}

impl Display for Coords {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut words = vec![match &self.source {
            Source::Uv(0) => String::new(),
            Source::Uv(set) => format!("UV set {set}"),
            Source::Lightmap => "lightmap UV".into(),
            Source::Screen => "screen".into(),
            Source::Environment(_) => "environment".into(),
            Source::Planar { .. } => "projected".into(),
            Source::Cube { .. } => "cube map".into(),
            Source::Triplanar { .. } => "triplanar".into(),
        }];
        for motion in &self.motions {
            match motion {
                Motion::Affine(_) => {}
                Motion::Offset(signals @ [u, v]) => {
                    let has = |part: fn(&Signal) -> bool| signals.iter().any(part);
                    words.extend(
                        has(|signal| signal.rate != 0.0)
                            .then(|| format!("scroll ({}, {})", short(u.rate), short(v.rate))),
                    );
                    words.extend(has(|signal| !signal.waves.is_empty()).then(|| "sway".into()));
                    words.extend(has(|signal| !signal.keys.is_empty()).then(|| "keyed".into()));
                }
                Motion::Turbulence { .. } => words.push("turbulence".into()),
                Motion::Rotate(_) => words.push("rotate".into()),
                Motion::Scale(_) | Motion::Stretch(_) => words.push("stretch".into()),
            }
        }
        words.retain(|word| !word.is_empty());
        f.write_str(&if words.is_empty() { "still".into() } else { words.join(", ") })
    }
}

impl Display for Generator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Template { template, .. } => template.name,
            Self::Native { factor, .. } => factor.name(),
            Self::Signal(_) | Self::Signals(_) => "wave",
        })
    }
}

impl Pass {
    /// Its texture, blend and motion.
    pub fn summary(&self) -> [String; 3] {
        let mut blend = vec![self.combine.to_string()];
        let [red, green, blue] = self.tint.map(short);
        blend.extend((self.tint.map(short) != [1.0; 3]).then(|| format!("tint ({red}, {green}, {blue})")));
        blend.extend(self.color.as_ref().map(|generator| format!("colour by {generator}")));
        blend.extend((short(self.opacity) != 1.0).then(|| format!("opacity {}", short(self.opacity))));
        blend.extend(self.alpha.as_ref().map(|generator| format!("alpha by {generator}")));
        blend.extend(self.cutoff.map(|_| "cut out".into()));
        [self.map.to_string(), blend.join(", "), self.coords.to_string()]
    }
}

/// One line for each pass, and then for each extra.
impl Display for Stack {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, pass) in self.passes.iter().enumerate() {
            writeln!(f, "pass {index}: {}", pass.summary().join("; "))?;
        }
        for (output, pass) in &self.extras {
            writeln!(f, "{}: {}", output.name(), pass.summary().join("; "))?;
        }
        Ok(())
    }
}
