//! Seeded random graphs: some that fit by construction, and some that may not.

use fastrand::Rng;
use fourpass_render::Shape;

use crate::{Studio, UNLIT, said, worst_mean};

/// Writes nodes under fresh ids. Each method returns a link, in quotes.
pub struct Writer {
    random: Rng,
    pub nodes: String,
    count: usize,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), nodes: String::new(), count: 0 }
    }

    fn node(&mut self, text: String) -> String {
        self.count += 1;
        self.nodes += &format!("\"n{}\": {text},\n", self.count);
        format!("\"n{}\"", self.count)
    }

    fn maths(&mut self, kind: &str, a: &str, b: &str) -> String {
        let (a, b) = if kind != "Subtract" && self.random.bool() { (b, a) } else { (a, b) };
        self.node(format!("{kind}(a: {a}, b: {b})"))
    }

    fn number(&mut self, low: f64, high: f64) -> f64 {
        ((low + self.random.f64() * (high - low)) * 100.0).round() / 100.0
    }

    /// One of a few motions, wired in one of several ways.
    fn motion(&mut self, which: usize, target: &str) -> String {
        let velocity = ["(0, 0)", "(0.12, 0.04)", "(-0.05, 0.09)", "(0.02, -0.16)"][which % 4];
        match (which, self.random.usize(..3)) {
            // The engine turns by a table, which is up to half a degree from a true turn.
            (4, _) if target == "quake3" => self.node("UvRotate(speed: 14, table: true)".into()),
            (4, _) => self.node("UvWibble(velocity: (0.03, 0), amplitude: (0.05, 0.02), frequency: (2, 1.3))".into()),
            (_, 0) => self.node(format!("UvWibble(velocity: {velocity})")),
            (_, 1) => self.node(format!("UvScroll(velocity: {velocity})")),
            _ => {
                let (time, uv) = (self.node("Time()".into()), self.node("Uv()".into()));
                let shift = self.maths("Multiply", &time, velocity);
                self.maths("Add", &uv, &shift)
            }
        }
    }

    /// A tinted texture's colour and its alpha times an opacity, each read through a node of its own.
    fn layer(&mut self, image: &str, motion: usize, brightness: f64, target: &str) -> (String, String) {
        let tint = format!(
            "({}, {}, {})",
            self.number(0.4, 1.0) * brightness,
            self.number(0.4, 1.0) * brightness,
            self.number(0.4, 1.0) * brightness
        );
        let [first, second] = [(); 2].map(|()| self.motion(motion, target));
        let color = if self.random.bool() {
            self.node(format!("Texmap(image: \"{image}.png\", uv: {first}, channel: Rgb, multiply: {tint})"))
        } else {
            let plain = self.node(format!("Texmap(image: \"{image}.png\", uv: {first})"));
            self.maths("Multiply", &swizzle(&plain, "rgb"), &tint)
        };
        let opacity = self.number(0.3, 1.0);
        let alpha = self.node(format!("Texmap(image: \"{image}.png\", uv: {second}, channel: A, multiply: {opacity})"));
        (swizzle(&color, "rgb"), swizzle(&alpha, "r"))
    }

    fn blend(&mut self, below: &str, color: &str, alpha: &str) -> String {
        match self.random.usize(..4) {
            0 => self.node(format!("Blend(base: {below}, layer: {color}, opacity: {alpha})")),
            1 => self.node(format!("Mix(a: {below}, b: {color}, t: {alpha})")),
            2 => {
                let gap = self.maths("Subtract", color, below);
                let step = self.maths("Multiply", &gap, alpha);
                self.maths("Add", below, &step)
            }
            _ => {
                let rest = self.maths("Subtract", "1", alpha);
                let (kept, drawn) = (self.maths("Multiply", below, &rest), self.maths("Multiply", color, alpha));
                self.maths("Add", &kept, &drawn)
            }
        }
    }

    fn add(&mut self, below: &str, color: &str, alpha: &str) -> String {
        if self.random.bool() {
            return self.node(format!("Blend(mode: Add, base: {below}, layer: {color}, opacity: {alpha})"));
        }
        let drawn = self.maths("Multiply", color, alpha);
        let share = self.number(0.2, 0.8);
        let parts = [share, 1.0 - share].map(|share| self.maths("Multiply", &drawn, &share.to_string()));
        let sum = self.maths("Add", below, &parts[0]);
        self.maths("Add", &sum, &parts[1])
    }

    /// `below * factor`, perhaps spread over a sum.
    fn multiply(&mut self, below: &str, factor: &str) -> String {
        if self.random.bool() {
            return self.maths("Multiply", below, factor);
        }
        let parts = ["0.25", "0.75"]
            .map(|share| self.maths("Multiply", below, share))
            .map(|part| self.maths("Multiply", &part, factor));
        self.maths("Add", &parts[0], &parts[1])
    }

    /// A legal stack in disguise. Returns its output and how many passes it began with.
    pub fn stack(&mut self, target: &str) -> (String, usize) {
        let passes = self.random.usize(1..=4);
        let (image, motion) = (format!("rgb{}", self.random.usize(..6)), self.random.usize(..5));
        // Brightness is rationed so that sums stay within what every card's registers hold.
        let mut below = self.layer(&image, motion, 0.55, target).0;
        for _ in 1..passes {
            let (image, motion) = (format!("rgba{}", self.random.usize(..6)), self.random.usize(..5));
            let kind = self.random.usize(..4);
            let (color, alpha) = self.layer(&image, motion, [0.55, 0.55, 0.15, 1.0][kind], target);
            below = match kind {
                0 | 1 => self.blend(&below, &color, &alpha),
                2 => self.add(&below, &color, &alpha),
                _ => self.multiply(&below, if target == "quake3" { &color } else { &alpha }),
            };
            below = swizzle(&below, "rgb");
        }
        (below, passes)
    }

    /// Any operations on textures, waves and patterns.
    pub fn tangle(&mut self, target: &str) -> String {
        let mut values = Vec::new();
        for _ in 0..self.random.usize(2..5) {
            let (image, motion) = (format!("rgba{}", self.random.usize(..6)), self.random.usize(..5));
            let (color, alpha) = self.layer(&image, motion, 1.0, target);
            values.extend([color, alpha]);
        }
        values.push(self.node("Wave(base: 0.5, amplitude: 0.4, frequency: 0.5)".into()));
        values.push(self.node("Noise(scale: 3)".into()));
        let mut last = values[0].clone();
        for _ in 0..self.random.usize(1..6) {
            let [a, b] = [(); 2].map(|()| self.random.choice(&values).cloned().unwrap_or_default());
            let next = match self.random.usize(..8) {
                0 => self.node(format!("Mix(a: {last}, b: {a}, t: {b})")),
                1 => self.node(format!("Clamp(x: {last}, min: 0.1, max: 0.9)")),
                2 => self.node(format!("Blend(mode: Screen, base: {last}, layer: {a})")),
                3 => self.node(format!("Blend(base: {last}, layer: {a}, opacity: 0.4)")),
                kind => self.maths(["Add", "Subtract", "Multiply", "Max"][kind - 4], &last, &a),
            };
            last = swizzle(&next, "rgb");
            values.push(last.clone());
        }
        last
    }
}

fn swizzle(link: &str, components: &str) -> String {
    format!("{}.{components}\"", link.trim_end_matches('"'))
}

#[test]
fn disguised_stacks_come_back_in_no_more_passes() {
    let studio = Studio::new();
    let mut failures = Vec::new();
    for (seed, target) in (0..120).zip(["quake3", "thug2"].into_iter().cycle()) {
        let mut writer = Writer::new(seed);
        let (output, passes) = writer.stack(target);
        let exported = studio.export(target, &writer.nodes, &format!("output: (color: {output}), {UNLIT}"));
        if !exported.is_ok() || exported.passes > Some(passes) || worst_mean(&exported, Shape::Quad) > 2.0 {
            failures.push(format!(
                "seed {seed}, {target}: {:?} for {passes} {}\n{}",
                exported.passes,
                said(&exported),
                writer.nodes
            ));
        }
    }
    assert!(failures.is_empty(), "{} failed; the first:\n{}", failures.len(), failures[0]);
}

#[test]
fn arbitrary_graphs_are_refused_or_right() {
    let studio = Studio::new();
    let mut fitted = 0;
    for (seed, target) in (0..80).zip(["quake3", "thug2"].into_iter().cycle()) {
        let mut writer = Writer::new(seed);
        let output = writer.tangle(target);
        let exported = studio.export(target, &writer.nodes, &format!("output: (color: {output}), {UNLIT}"));
        if exported.is_ok() {
            fitted += 1;
            let mean = worst_mean(&exported, Shape::Quad).max(worst_mean(&exported, Shape::Sphere));
            assert!(mean <= 2.0, "seed {seed}, {target}: out by {mean}\n{}", writer.nodes);
        } else {
            let error = exported.diagnostics.iter().find(|said| said.is_error()).unwrap();
            assert!(error.node.is_some() && error.help.is_some(), "seed {seed}, {target}: {error}\n{}", writer.nodes);
        }
    }
    assert!((10..70).contains(&fitted), "{fitted} of 80 fit, so one side goes untested");
}
