//! Text to a script.

use fourpass_graph::ir::WaveShape;
use fourpass_graph::{Choice, Diagnostic};
use fourpass_nodes::games::celestial::DepthSort;
use fourpass_scripts::{
    Deform, Parsed, Statement, TcGen, TcMod, TravellingWave, Wave, WordEnd, look_up, read_statements, split,
};
use glam::{DAffine2, DVec3};

use crate::script::*;

const GLOBAL_KEYWORDS: &[&str] = &["cullBack", "cullNone", "onlyColorMap", "depthSort", "positionDeform"];
#[rustfmt::skip]
const STAGE_KEYWORDS: &[&str] = &[
    "colorMaps", "bumpMaps", "essrMaps", "refMaps", "emissive", "ambient", "skyAmbient", "diffuse", "specular",
    "shininess", "reflection", "refraction", "blend", "wrapClamp", "wrapRepeat", "maskColor", "maskAlpha", "maskDepth",
    "globalTime", "renderTexture", "texcoordGen", "colorGen", "alphaGen", "texcoordDeform", "colorDeform",
    "alphaDeform", "emissiveDeform",
];

fn global_keywords() -> impl Iterator<Item = &'static str> {
    GLOBAL_KEYWORDS.iter().copied().chain(FLAGS.iter().map(|&(keyword, _)| keyword))
}

pub fn is_keyword(word: &str) -> bool {
    global_keywords().chain(STAGE_KEYWORDS.iter().copied()).any(|keyword| keyword.eq_ignore_ascii_case(word))
}

/// Whether a text opens as these scripts do, and as a Quake 3 script cannot.
pub fn opens_script(text: &str) -> bool {
    let tokens = split(text, WordEnd::Brace);
    let is_global = |at: usize| global_keywords().any(|keyword| tokens[at].is(keyword));
    let is_stage = |at: usize| STAGE_KEYWORDS.iter().any(|keyword| tokens[at].is(keyword));
    tokens.len() > 1 && (is_global(0) || (tokens[0].is("{") && is_stage(1)))
}

/// Warnings go to `diagnostics`.
pub fn script(text: &str, diagnostics: &mut Vec<Diagnostic>) -> Result<Script, Diagnostic> {
    let tokens = split(text, WordEnd::Brace);
    if tokens.is_empty() {
        return Err(Diagnostic::error("the file holds no material"));
    }
    let (mut script, mut open) = (Script::default(), None::<Stage>);
    let unclosed = |stage: &Stage| Diagnostic::error("this `{` is never closed").at_line(stage.line);
    script.statements = read_statements(&tokens, diagnostics, |statement| {
        let keyword = statement.keyword;
        let at_keyword = |fault: Diagnostic| keyword.error(format_args!("`{}` {}", keyword.text, fault.message));
        match (keyword.text, &mut open) {
            ("{", Some(stage)) => return Err(unclosed(stage)),
            ("{", None) => {
                open = Some(Stage { line: keyword.line, block: Some(script.stages.len()), ..Stage::default() })
            }
            ("}", None) => return Err(keyword.error("stray `}`: no stage is open")),
            ("}", Some(_)) => script.stages.extend(open.take()),
            (_, Some(stage)) => stage_statement(stage, statement).map_err(at_keyword)?,
            (_, None) => global(&mut script, statement).map_err(at_keyword)?,
        }
        Ok(())
    })?;
    if let Some(stage) = &open {
        return Err(unclosed(stage));
    }
    let count = script.stages.len();
    if !(1..=MAX_STAGES).contains(&count) {
        diagnostics.push(Diagnostic::warning(format!("it has {count} stages, and the game takes 1 to {MAX_STAGES}")));
    }
    Ok(script)
}

/// The words of a fault follow its keyword.
fn needs<T>(found: Option<T>, what: &str) -> Parsed<T> {
    found.ok_or_else(|| Diagnostic::error(format_args!("needs {what}")))
}

fn one_of<T: Copy>(table: &[(&str, T)], statement: &mut Statement) -> Parsed<T> {
    let words: Vec<_> = table.iter().map(|&(word, _)| word).collect();
    needs(statement.word().and_then(|word| look_up(table, word)), &format!("one of {}", words.join(", ")))
}

fn unknown<'a>(statement: &mut Statement, known: impl IntoIterator<Item = &'a str>) -> Parsed<String> {
    statement.foreign(known, "").ok_or_else(|| Diagnostic::error("is one argument too many, or has no keyword"))
}

fn global(script: &mut Script, statement: &mut Statement) -> Parsed<()> {
    match statement.keyword.text.to_ascii_lowercase().as_str() {
        word @ ("cullback" | "cullnone") => script.is_double_sided = word == "cullnone",
        "onlycolormap" => script.is_unlit = true,
        "depthsort" => {
            let name = statement.word().unwrap_or_default();
            let sort = DepthSort::ALL[1..].iter().find(|&&sort| sort_name(sort).eq_ignore_ascii_case(name));
            script.sort = *needs(sort, "a name such as OPAQUE or TRANSPARENT2")?;
        }
        "positiondeform" => script.deforms.push(match statement.choice().unwrap_or_default().as_str() {
            "move" => {
                let (shape, direction) = (shape(statement)?, needs(statement.numbers(), "x, y and z")?);
                Deform { direction: Some(direction.into()), size: diagonal_wave(shape, statement)? }
            }
            kind => Deform { direction: None, size: needs(travelling_wave(kind, statement)?, "WAVE, BULGE or MOVE")? },
        }),
        word => match look_up(FLAGS, word) {
            Some(field) => script.flags.push(field),
            None => script.verbatim.push(unknown(statement, global_keywords())?),
        },
    }
    Ok(())
}

fn stage_statement(stage: &mut Stage, statement: &mut Statement) -> Parsed<()> {
    let maps = |statement: &mut Statement| {
        let names = statement.remaining_words();
        needs((!names.is_empty()).then_some(names), "an image")
    };
    match statement.keyword.text.to_ascii_lowercase().as_str() {
        "colormaps" => stage.color_maps = maps(statement)?,
        "bumpmaps" => stage.bump_maps = maps(statement)?,
        "essrmaps" => stage.essr_maps = maps(statement)?,
        "refmaps" => stage.ref_maps = maps(statement)?,
        "blend" => stage.blend = Some(one_of(BLENDS, statement)?),
        word @ ("wrapclamp" | "wraprepeat") => stage.coordinates.is_clamped = word == "wrapclamp",
        "maskcolor" => stage.masks_color = true,
        "maskalpha" => stage.masks_alpha = true,
        "maskdepth" => stage.masks_depth = true,
        "globaltime" => stage.has_global_time = true,
        "rendertexture" => stage.verbatim.push("renderTexture".into()),
        "texcoordgen" => {
            stage.coordinates.generator = match statement.choice().unwrap_or_default().as_str() {
                "projection" => {
                    let axes: [f64; 6] = needs(statement.numbers(), "six numbers")?;
                    TcGen::Vector([&axes[..3], &axes[3..]].map(DVec3::from_slice))
                }
                word => needs(look_up(TC_GENS, word), "BASE, NORMAL, ENVIRONMENT or PROJECTION")?,
            }
        }
        "texcoorddeform" => stage.coordinates.mods.push(tc_mod(statement)?),
        "colorgen" => stage.color = needs(color_gen(statement, false), "BASE, or CONST and three numbers")?,
        "alphagen" => stage.alpha = needs(color_gen(statement, true), "BASE, or CONST and a number")?,
        "colordeform" => stage.color_pulses.push(pulse(statement)?),
        "alphadeform" => stage.alpha_pulses.push(pulse(statement)?),
        "emissivedeform" => stage.emissive_pulses.push(pulse(statement)?),
        word => match stage.factors.named().find(|(keyword, _)| keyword.eq_ignore_ascii_case(word)) {
            Some((_, factor)) => *factor = needs(statement.number(), "a number")?,
            None => stage.verbatim.push(unknown(statement, STAGE_KEYWORDS.iter().copied())?),
        },
    }
    Ok(())
}

fn color_gen(statement: &mut Statement, is_alpha: bool) -> Option<ColorGen> {
    match statement.choice()?.as_str() {
        "base" => Some(ColorGen::Vertex),
        "const" if is_alpha => Some(ColorGen::Const([statement.number()?; 3])),
        "const" => Some(ColorGen::Const(statement.numbers()?)),
        _ => None,
    }
}

fn shape(statement: &mut Statement) -> Parsed<WaveShape> {
    let word = statement.word().map(str::to_ascii_uppercase);
    let shape = WaveShape::ALL.iter().copied().find(|&shape| word.is_some() && shape_name(shape) == word);
    needs(shape, "a wave: SIN, TRIANGLE, SQUARE, SAWTOOTH, INVERSESAWTOOTH or ID")
}

/// A wave with `N` spreads between its frequency and its phase.
fn spread_wave<const N: usize>(shape: WaveShape, statement: &mut Statement) -> Parsed<(Wave, [f64; N])> {
    let mut read = || Some((statement.numbers()?, statement.numbers()?, statement.number()?));
    let what = format!("a base, an amplitude, a frequency{} and a phase", ["", ", a spread", ", two spreads"][N]);
    let ([base, amplitude, frequency], spreads, phase) = needs(read(), &what)?;
    Ok((Wave { shape, base, amplitude, frequency, phase }, spreads))
}

fn wave(statement: &mut Statement) -> Parsed<Wave> {
    spread_wave(shape(statement)?, statement).map(|(wave, [])| wave)
}

fn diagonal_wave(shape: WaveShape, statement: &mut Statement) -> Parsed<TravellingWave> {
    spread_wave(shape, statement).map(|(wave, [length])| TravellingWave::diagonal(wave, length))
}

fn travelling_wave(kind: &str, statement: &mut Statement) -> Parsed<Option<TravellingWave>> {
    Ok(match kind {
        "wave" => Some(diagonal_wave(shape(statement)?, statement)?),
        "bulge" => {
            let (wave, spreads) = spread_wave::<2>(shape(statement)?, statement)?;
            Some(TravellingWave { uv_spread: spreads.into(), ..TravellingWave::in_place(wave) })
        }
        _ => None,
    })
}

fn pulse(statement: &mut Statement) -> Parsed<Pulse> {
    let kind = statement.choice().unwrap_or_default();
    let wave = match kind.as_str() {
        "pulse" => Some(TravellingWave::in_place(wave(statement)?)),
        kind => travelling_wave(kind, statement)?,
    };
    let pulse = wave.map(Pulse::Wave).or(look_up(FADES, &kind).map(Pulse::Fade));
    needs(pulse, "PULSE, WAVE, BULGE, LINEAR or ONE_MINUS_LINEAR")
}

fn tc_mod(statement: &mut Statement) -> Parsed<TcMod> {
    let pair = |statement: &mut Statement| needs(statement.numbers::<2>(), "two numbers").map(Into::into);
    Ok(match statement.choice().unwrap_or_default().as_str() {
        "scale" => TcMod::Affine(DAffine2::from_scale(pair(statement)?)),
        "move" => TcMod::Affine(DAffine2::from_translation(pair(statement)?)),
        "static_rotate" => TcMod::Affine(static_rotation(needs(statement.number(), "an angle")?)),
        "scroll" => TcMod::Scroll(pair(statement)?),
        "scroll_s" => TcMod::Slide(0, wave(statement)?),
        "scroll_t" => TcMod::Slide(1, wave(statement)?),
        "rotate" => TcMod::Rotate(needs(statement.number(), "a speed")?),
        "stretch" => TcMod::Stretch(wave(statement)?),
        "turbulence" => {
            spread_wave(WaveShape::Sin, statement).map(|(wave, [length])| TcMod::Turbulence(wave, length))?
        }
        _ => needs(None, "SCALE, MOVE, STATIC_ROTATE, SCROLL, SCROLL_S, SCROLL_T, ROTATE, STRETCH or TURBULENCE")?,
    })
}
