//! The images and the two materials that the peers are given.

use std::fmt;
use std::path::PathBuf;

use fourpass_tests::Folder;

#[derive(Clone, Copy, PartialEq)]
pub enum Samples {
    Four,
    /// Each block reads its image through a transform of its own.
    AllDifferent,
}

impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Four { "four samples" } else { "all samples differ" })
    }
}

/// Triangle waves with four bits of grain, which compress like real art.
pub fn write_images(folder: &Folder) {
    for index in 0..4 {
        let texel = |x: u32, y: u32, channel: u32| {
            let phase = (x * (index + 1) + y * (channel + 1)) % 512;
            let seed = (x.wrapping_mul(374_761_393).wrapping_add(y.wrapping_mul(668_265_263)))
                .wrapping_add((index * 4 + channel) * 97);
            (phase.min(511 - phase) * 15 / 16 + ((seed ^ (seed >> 13)).wrapping_mul(1_274_126_177) >> 28)) as u8
        };
        folder.image(&format!("tex{index}.png"), 1024, |x, y| [0, 1, 2, 3].map(|channel| texel(x, y, channel)));
    }
}

pub fn tint(block: usize) -> [f32; 3] {
    [0.2 + 0.1 * (block % 7) as f32, 0.5, 0.25]
}

/// Five nodes to a block.
pub fn chain(folder: &Folder, nodes: usize, samples: Samples) -> PathBuf {
    let block = |k: usize| {
        let before = k.checked_sub(1).map_or("(0.1, 0.1, 0.1)".into(), |k| format!(r#""c{k}""#));
        let (image, [red, green, blue], tiling, angle) = (k % 4, tint(k), 0.6 + 0.037 * k as f64, 23 * k + 5);
        let (transform, uv) = match samples {
            Samples::Four => Default::default(),
            Samples::AllDifferent => {
                (format!(r#""t{k}": UvTransform(tiling: {tiling}, angle: {angle}),"#), format!(r#"uv: "t{k}""#))
            }
        };
        format!(
            r#"{transform} "s{k}": Texmap(image: "tex{image}.png", {uv}),
            "m{k}": Multiply(a: "s{k}.rgb", b: ({red}, {green}, {blue})),
            "a{k}": Add(a: {before}, b: "m{k}"),
            "x{k}": Mix(a: "s{k}.rgb", b: "a{k}", t: 0.5),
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
