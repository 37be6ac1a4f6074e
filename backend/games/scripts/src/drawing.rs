//! Statements as nodes.

use fourpass_graph::ir::{WaveShape, Wrap};
use fourpass_graph::{Document, Fields, Value, Vector};
use fourpass_kit::{Origin, fields};
use fourpass_nodes::Sketch;
use fourpass_nodes::fields::Space;
use glam::{DMat2, DVec2, DVec3};

use crate::{CENTRE, Coordinates, Deform, Engine, Images, TcGen, TcMod, TravellingWave, Wave};

/// A graph being drawn from a script.
pub struct Drawing<'a> {
    pub sketch: Sketch,
    /// What the stage being drawn is called: its image's name, which its nodes take too.
    pub label: String,
    /// A link to the clock, if it is not the world's.
    pub clock: Option<String>,
    /// Whether a placeholder has been drawn.
    pub(crate) lacks_image: bool,
    engine: &'a Engine,
    images: &'a Images,
    path: &'a str,
}

impl<'a> Drawing<'a> {
    /// `path` is where the material goes.
    pub fn new(engine: &'a Engine, name: &str, path: &'a str, images: &'a Images) -> Self {
        Self { sketch: Sketch::new(name), label: String::new(), clock: None, lacks_image: false, engine, images, path }
    }

    /// `record` is the text that it was drawn from.
    pub fn finish(self, record: &str) -> Document {
        let mut document = self.sketch.finish();
        Origin { game: self.engine.name, shapes: Vec::new(), record: Some(record) }.store_in(&mut document);
        document.path = Some(self.path.into());
        document
    }

    /// A node called after the stage and its part in it.
    pub fn node(&mut self, part: &str, kind: &str, fields: Fields) -> String {
        self.sketch.add(&format!("{} {part}", self.label), kind, fields)
    }

    /// A node that all stages share.
    pub fn input(&mut self, id: &str, kind: &str) -> String {
        self.sketch.add(id, kind, Fields::new())
    }

    pub fn image(&self, name: &str) -> Fields {
        self.images.fields(name, self.path)
    }

    /// `fields` with the clock on the port `name`.
    pub fn timed(&self, name: &str, fields: Fields) -> Fields {
        with_optional(fields, name, self.clock.clone())
    }

    /// One image, or an animation. `fields` start from [`Self::sampling`].
    pub fn texmap(&mut self, part: &str, names: &[String], frame_rate: f64, mut fields: Fields) -> String {
        self.lacks_image |= names.iter().any(|name| self.image(name).get("image").is_none());
        if let [name] = names {
            self.image(name).iter().for_each(|(field, value)| fields.set(field, value.clone()));
            return self.node(part, "Texmap", fields);
        }
        let frames: Vec<Value> = names.iter().map(|name| self.image(name).into()).collect();
        let fields = self.timed("time", fields.with("frames", frames).with("frame_rate", frame_rate));
        self.node(part, "AnimatedTexmap", fields)
    }

    /// A stage without an image.
    pub fn plain(&mut self, color: Value, alpha: Value) -> String {
        if is_all(&alpha, 1.0) {
            self.sketch.add("plain", "Color", fields!(color: color))
        } else {
            self.sketch.add("plain", "SetAlpha", fields!(color: color, alpha: alpha))
        }
    }

    /// A number, or a link to one. `is_color` keeps it in 0..1.
    pub fn wave(&mut self, part: &str, wave: Wave, is_color: bool) -> Value {
        self.travelling_wave(part, TravellingWave::in_place(wave), is_color, 0.0.into())
    }

    /// The same for a wave through a mesh whose vertices have been moved by `offset`.
    pub fn travelling_wave(&mut self, part: &str, size: TravellingWave, is_color: bool, offset: Value) -> Value {
        let Wave { shape, base, amplitude, frequency, phase } = size.wave;
        let mut phase = Value::from(phase);
        if size.spread != DVec3::ZERO {
            let position = self.sketch.add("position", "Position", fields!(space: Space::Local));
            let position = self.sum("position", position.into(), offset);
            let along = self.node("spread", "Dot", fields!(a: position, b: size.spread.to_array()));
            phase = self.sum("phase", along.into(), phase);
        }
        if size.uv_spread != DVec2::ZERO {
            let uv = self.input("uv", "Uv");
            let along = self.node("spread", "Dot", fields!(a: uv, b: size.uv_spread.to_array()));
            phase = self.sum("phase", along.into(), phase);
        }
        if amplitude == 0.0 {
            return (if is_color { base.clamp(0.0, 1.0) } else { base }).into();
        }
        let (low, high) = size.wave.range();
        let fields = fields!(
            shape: shape, base: base, amplitude: amplitude, frequency: frequency, phase: phase,
            table: self.engine.has_wave_tables && shape != WaveShape::Noise, clamp: is_color && (low < 0.0 || high > 1.0),
        );
        self.node(part, "Wave", self.timed("x", fields)).into()
    }

    pub fn sum(&mut self, part: &str, a: Value, b: Value) -> Value {
        self.operation(part, "Add", 0.0, a, b)
    }

    pub fn product(&mut self, part: &str, a: Value, b: Value) -> Value {
        self.operation(part, "Multiply", 1.0, a, b)
    }

    fn operation(&mut self, part: &str, kind: &str, neutral: f64, a: Value, b: Value) -> Value {
        if is_all(&a, neutral) {
            b
        } else if is_all(&b, neutral) {
            a
        } else if let Some((a, b)) = a.as_vector().zip(b.as_vector()) {
            let operate = |i| if neutral == 0.0 { a.at(i) + b.at(i) } else { a.at(i) * b.at(i) };
            Vector::from_fn(a.width().max(b.width()), operate).into()
        } else {
            self.node(part, kind, fields!(a: a, b: b)).into()
        }
    }

    pub fn per_vertex(&mut self, part: &str, value: impl Into<Value>) -> String {
        self.node(&format!("{part} at vertices"), "PerVertex", fields!(value: value))
    }

    /// Draws the nodes that give these coordinates, and returns the fields of a `Texmap` that reads there.
    pub fn sampling(&mut self, coordinates: &Coordinates) -> Fields {
        let &Coordinates { generator, ref mods, is_clamped } = coordinates;
        let mut uv = match generator {
            TcGen::Base => None,
            TcGen::Lightmap => Some(self.input("uv", "Uv") + ".lightmap"),
            TcGen::Environment(lookup) => Some(self.sketch.add("reflection", "UvEnvironment", fields!(lookup: lookup))),
            TcGen::Vector([u, v]) => {
                let fields = fields!(space: Space::Local, u_axis: u.to_array(), v_axis: v.to_array());
                Some(self.node("projection", "UvProject", fields))
            }
        };
        for (index, step) in mods.iter().enumerate() {
            let shows_wrap = is_clamped || !mods[index + 1..].iter().all(TcMod::keeps_shifts_whole);
            if let Some((part, kind, fields)) = self.motion(*step, shows_wrap) {
                uv = Some(self.node(part, kind, with_optional(fields, "uv", uv)));
            }
        }
        if matches!(generator, TcGen::Environment(_)) || coordinates.is_turbulent() {
            uv = uv.map(|curved| self.per_vertex("uv", curved));
        }
        let wrap = if is_clamped { Wrap::Clamp } else { Wrap::Repeat };
        with_optional(fields!(wrap_u: wrap, wrap_v: wrap), "uv", uv)
    }

    /// `None` if it does nothing. A scroll wraps only where that would show, since few other games can.
    fn motion(&mut self, step: TcMod, shows_wrap: bool) -> Option<(&'static str, &'static str, Fields)> {
        let table = self.engine.has_wave_tables;
        Some(match step {
            TcMod::Scroll(DVec2::ZERO) | TcMod::Rotate(0.0) => return None,
            TcMod::Affine(affine) if affine == glam::DAffine2::IDENTITY => return None,
            TcMod::Affine(affine) => {
                let DMat2 { x_axis, y_axis } = affine.matrix2;
                let offset = affine.translation.to_array();
                if x_axis.y == 0.0 && y_axis.x == 0.0 {
                    let fields = fields!(tiling: [x_axis.x, y_axis.y], offset: offset);
                    if affine.matrix2 == DMat2::IDENTITY {
                        ("shift", "UvTransform", fields)
                    } else {
                        ("scale", "UvTransform", fields.with("pivot", 0.0))
                    }
                } else if x_axis.perp().abs_diff_eq(y_axis, 1e-12)
                    && (x_axis.length() - 1.0).abs() < 1e-12
                    && affine.transform_point2(CENTRE).abs_diff_eq(CENTRE, 1e-12)
                {
                    let degrees = -x_axis.y.atan2(x_axis.x).to_degrees();
                    ("turn", "UvTransform", fields!(angle: (degrees * 1e9).round() / 1e9))
                } else {
                    ("skew", "UvMatrix", fields!(u_axis: x_axis.to_array(), v_axis: y_axis.to_array(), offset: offset))
                }
            }
            TcMod::Scroll(speed) => {
                let fields = fields!(velocity: speed.to_array(), wrap: self.engine.wraps_scrolls && shows_wrap);
                ("scroll", "UvScroll", self.timed("time", fields))
            }
            TcMod::Slide(axis, wave) => {
                let sway = self.wave("sway", wave, false);
                let offset = self.node("offset", "Combine", Fields::new().with(["x", "y"][axis], sway));
                ("slide", "UvTransform", fields!(offset: offset))
            }
            TcMod::Rotate(speed) => ("spin", "UvRotate", self.timed("time", fields!(speed: speed, table: table))),
            TcMod::Stretch(wave) => ("stretch", "UvStretch", fields!(size: self.wave("size", wave, false))),
            TcMod::Turbulence(Wave { base, amplitude, frequency, phase, .. }, spread) => {
                let fields = fields!(
                    amplitude: amplitude, frequency: frequency, phase: phase, spread: spread, base: base, table: table,
                );
                ("turbulence", "UvTurbulence", self.timed("time", fields))
            }
        })
    }

    /// Sets the output `vertex_offset`.
    pub fn deform(&mut self, deforms: &[Deform]) {
        self.label = "deform".into();
        let mut offset = Value::from(0.0);
        for deform in deforms {
            let size = self.travelling_wave("wave", deform.size, false, offset.clone());
            let direction = match deform.direction {
                Some(direction) => direction.to_array().into(),
                None => self.input("normal", "Normal").into(),
            };
            let moved = self.product("", direction, size);
            offset = self.sum("sum", offset, moved);
        }
        if !deforms.is_empty() {
            self.sketch.output("vertex_offset", offset);
        }
    }
}

pub fn is_all(value: &Value, number: f64) -> bool {
    value.as_vector().is_some_and(|vector| vector.is_all(number))
}

/// `fields` with one more, if there is a `text` for it.
pub fn with_optional(fields: Fields, name: &str, text: Option<String>) -> Fields {
    if let Some(text) = text { fields.with(name, text) } else { fields }
}

pub fn texts(lines: &[String]) -> Vec<Value> {
    lines.iter().map(|line| line.as_str().into()).collect()
}
