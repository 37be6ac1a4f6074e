//! Holds Quake 3 import and export against the real engine, on every shader of a game.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use fourpass_kit::ExportOptions;
use fourpass_quake3::definitions;
use fourpass_tests::corpus::{self, Member};
use fourpass_workshop::Exported;

/// The share of shaders that must match.
const PASS_MARK: f64 = 0.98;

#[derive(Parser)]
struct Arguments {
    /// The folder that holds the game's .pk3 archives [default: those of Debian's openarena package]
    #[arg(long)]
    game: Option<PathBuf>,
    /// Gets the imports, the exports and the pictures. The engine's pictures of the originals are reused
    #[arg(long, default_value = "target/quake3-corpus")]
    work: PathBuf,
    /// Take only this many shaders
    #[arg(long)]
    sample: Option<usize>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Take only the shaders whose names hold one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    #[arg(long, value_delimiter = ',', default_value = "preview,export,convert,shorten")]
    checks: Vec<Check>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Check {
    /// Previews against the engine
    Preview,
    /// Exports without their origin against the engine
    Export,
    /// How many export without their origin in no more stages; it needs no engine
    Refit,
    /// How many convert to thug2 and celestial
    Convert,
    /// How many of more than four stages fit in four
    Shorten,
}

fn main() -> ExitCode {
    let Arguments { game, work, sample, seed, only, checks } = Arguments::parse();
    let game = game.unwrap_or_else(|| corpus::openarena(&work));
    let (mut members, failed) = corpus::import(std::slice::from_ref(&game), None, &work.join("imported"));
    println!("imported: {} of {} {}", members.len(), members.len() + failed.len(), failed.join(" "));
    let mut passes = failed.is_empty() && !members.is_empty();
    members.retain(|member| only.is_empty() || only.iter().any(|part| member.name.contains(part)));
    let members = corpus::sample(members, sample.unwrap_or(usize::MAX), seed);

    if checks.contains(&Check::Preview) || checks.contains(&Check::Export) {
        let verdicts = corpus::judge(&members, &game, &work, checks.contains(&Check::Export));
        verdicts.left_out.iter().for_each(|(cause, count)| println!("left out, {cause}: {count}"));
        passes &= report("previews that match", verdicts.judged, &verdicts.previews) >= PASS_MARK;
        if checks.contains(&Check::Export) {
            passes &= report("exports that match", verdicts.judged, &verdicts.exports) >= PASS_MARK;
        }
    }
    if checks.contains(&Check::Refit) {
        count_fits("fit quake3 in no more stages", &members, "quake3", None, corpus::export_fault);
    }
    if checks.contains(&Check::Convert) {
        for target in ["thug2", "celestial"] {
            count_fits(&format!("convert to {target}"), &members, target, None, |_, exported| {
                corpus::refusal(exported)
            });
        }
    }
    if checks.contains(&Check::Shorten) {
        let script = work.join("long/scripts/long.shader");
        fourpass_graph::fs::write(&script, long_definitions(&game).as_bytes()).expect("a writable folder");
        let (long, _) = corpus::import(&[script], Some(&game), &work.join("long/imported"));
        // `--max-passes` does not count the stage of the scene's light, but this does.
        let fault = |_: &Member, exported: &Exported| {
            let stages = corpus::stages(exported);
            corpus::refusal(exported).or_else(|| (stages > 4).then(|| format!("{stages} stages")))
        };
        count_fits("of more than four stages fit in four", &long, "quake3", Some(4), fault);
    }
    if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Returns the share that passed.
fn report(title: &str, count: usize, failures: &[(String, String)]) -> f64 {
    let share = 1.0 - failures.len() as f64 / count as f64;
    println!("{title}: {} of {count} ({:.1}%)", count - failures.len(), share * 100.0);
    failures.iter().for_each(|(name, fault)| println!("  {name}: {fault}"));
    share
}

fn count_fits(
    title: &str,
    members: &[Member],
    target: &str,
    max_passes: Option<usize>,
    fault: impl Fn(&Member, &Exported) -> Option<String>,
) {
    let mut failures = Vec::new();
    // In batches, so that the images of the whole game are never in memory at once.
    for batch in members.iter().collect::<Vec<_>>().chunks(16) {
        let plan = corpus::export(batch, target, max_passes, ExportOptions::nowhere());
        let faults = batch.iter().zip(&plan.materials);
        failures.extend(faults.filter_map(|(member, exported)| Some((member.name.clone(), fault(member, exported)?))));
    }
    report(title, members.len(), &failures);
}

/// A script of every definition with more than four stages, those that lose to another of their name included.
fn long_definitions(game: &Path) -> String {
    let mut archives: Vec<_> = game.read_dir().expect("the game's folder").flatten().map(|it| it.path()).collect();
    archives.retain(|path| path.extension().is_some_and(|extension| extension == "pk3"));
    archives.sort();
    let mut scripts = BTreeMap::new();
    for path in archives {
        let mut zip = zip::ZipArchive::new(std::fs::File::open(path).expect("an archive")).expect("an archive");
        for index in 0..zip.len() {
            let mut file = zip.by_index(index).expect("an archive");
            let name = file.name().unwrap_or_default().to_lowercase();
            if name.starts_with("scripts/") && name.ends_with(".shader") {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes).expect("an archive");
                scripts.insert(name, String::from_utf8_lossy(&bytes).into_owned());
            }
        }
    }
    let long = scripts.values().flat_map(|text| {
        let long = definitions(text).into_iter().filter(|it| it.shader.as_ref().is_some_and(|it| it.stages.len() > 4));
        long.filter_map(|it| Some((it.name, &text[it.body?])))
    });
    long.enumerate().map(|(number, (name, body))| format!("{name}_{number}\n{body}\n")).collect()
}
