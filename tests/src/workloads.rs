//! What the benchmarks work on. The images, the chain and `layered` are those that the peers are given.

use std::fmt;
use std::path::PathBuf;

use crate::Folder;

#[derive(Clone, Copy, PartialEq)]
pub enum Chain {
    /// The peers' chain, whose blocks share four samples.
    Plain,
    /// Each block reads the one before it twice.
    Diamond,
    /// Each block reads its image through a transform of its own.
    AllDifferent,
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["chain", "diamonds", "all samples differ"][*self as usize])
    }
}

/// Writes `tex{index}.png`: triangle waves with four bits of grain, which compress like real art.
pub fn write_image(folder: &Folder, index: u32, size: u32) {
    let texel = |x: u32, y: u32, channel: u32| {
        let phase = (x * (index + 1) + y * (channel + 1)) % 512;
        let seed = (x.wrapping_mul(374_761_393).wrapping_add(y.wrapping_mul(668_265_263)))
            .wrapping_add((index * 4 + channel) * 97);
        (phase.min(511 - phase) * 15 / 16 + ((seed ^ (seed >> 13)).wrapping_mul(1_274_126_177) >> 28)) as u8
    };
    folder.image(&format!("tex{index}.png"), size, |x, y| [0, 1, 2, 3].map(|channel| texel(x, y, channel)));
}

pub fn tint(block: usize) -> [f32; 3] {
    [0.2 + 0.1 * (block % 7) as f32, 0.5, 0.25]
}

/// Five nodes to a block.
pub fn chain(folder: &Folder, nodes: usize, chain: Chain) -> PathBuf {
    let block = |k: usize| {
        let before = k.checked_sub(1).map_or("(0.1, 0.1, 0.1)".into(), |k| format!(r#""c{k}""#));
        let (image, [red, green, blue], tiling, angle) = (k % 4, tint(k), 0.6 + 0.037 * k as f64, 23 * k + 5);
        let (transform, uv) = match chain {
            Chain::Plain | Chain::Diamond => Default::default(),
            Chain::AllDifferent => {
                (format!(r#""t{k}": UvTransform(tiling: {tiling}, angle: {angle}),"#), format!(r#"uv: "t{k}""#))
            }
        };
        let under = if chain == Chain::Diamond { before.clone() } else { format!(r#""s{k}.rgb""#) };
        format!(
            r#"{transform} "s{k}": Texmap(image: "tex{image}.png", {uv}),
            "m{k}": Multiply(a: "s{k}.rgb", b: ({red}, {green}, {blue})),
            "a{k}": Add(a: {before}, b: "m{k}"),
            "x{k}": Mix(a: {under}, b: "a{k}", t: 0.5),
            "c{k}": Clamp(x: "x{k}"),
            "#
        )
    };
    let output = format!(r#"output: (color: "c{}"), surface: (lighting: Unlit)"#, nodes / 5 - 1);
    folder.material("chain.mat.ron", &(0..nodes / 5).map(block).collect::<String>(), &output)
}

/// The peers read these images without mipmaps.
pub fn layered(folder: &Folder) -> PathBuf {
    let nodes = r#""uv": Uv(), "twice": Multiply(a: "uv", b: 2), "four times": Multiply(a: "uv", b: 4),
        "base": Texmap(image: "tex0.png", filter: Linear),
        "detail": Texmap(image: "tex1.png", uv: "four times", filter: Linear),
        "decal": Texmap(image: "tex2.png", uv: "twice", filter: Linear),
        "glow": Texmap(image: "tex3.png", filter: Linear, multiply: 0.25),
        "detailed": Multiply(a: "base.rgb", b: "detail.rgb"),
        "mixed": Mix(a: "detailed", b: "decal.rgb", t: "decal.a"),
        "added": Add(a: "mixed", b: "glow.rgb"),
        "clamped": Clamp(x: "added")"#;
    folder.material("layered.mat.ron", nodes, r#"output: (color: "clamped"), surface: (lighting: Unlit)"#)
}

/// An everyday material: one image, with another drifting over it at a speed that depends on `number`.
/// `--set pace=0` stops it.
pub fn two_layers(folder: &Folder, number: usize, [base, layer]: [usize; 2]) -> String {
    let (name, speed) = (format!("m{number}.mat.ron"), 0.1 + number as f64 / 32768.0);
    let nodes = format!(
        r#""base": Texmap(image: "tex{base}.png", channel: Rgb), "pace": Parameter(value: 1),
        "speed": Multiply(a: "pace", b: ({speed}, 0)), "flow": UvScroll(velocity: "speed"),
        "layer": Texmap(image: "tex{layer}.png", uv: "flow"), "both": Blend(base: "base", layer: "layer")"#
    );
    folder.material(&name, &nodes, r#"output: (color: "both")"#);
    name
}

/// Writes `hills.obj`, with about this many triangles.
pub fn hills(folder: &Folder, triangles: usize) {
    let cells = (triangles / 2).isqrt();
    let grid = |side: usize| (0..side).flat_map(move |y| (0..side).map(move |x| (x, y)));
    let vertices = grid(cells + 1).map(|(x, y)| {
        let [u, v] = [x, y].map(|it| it as f32 / cells as f32);
        format!("v {u:.5} {:.5} {v:.5}\nvt {u:.5} {v:.5}\n", (u * 9.0).sin() * (v * 7.0).cos() / 10.0)
    });
    let faces = grid(cells).map(|(x, y)| {
        let (a, b) = (1 + y * (cells + 1) + x, 1 + (y + 1) * (cells + 1) + x);
        format!("f {a}/{a} {b}/{b} {0}/{0} {1}/{1}\n", b + 1, a + 1)
    });
    folder.write("hills.obj", vertices.chain(faces).collect::<String>());
}
