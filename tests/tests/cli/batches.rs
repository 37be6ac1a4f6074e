//! Repeated exports, progress, and `make`.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use fourpass_kit::ExportOptions;
use fourpass_tests::Folder;
use fourpass_tests::cost::Cost;
use fourpass_workshop::{ExportSettings, Loader, Progress, Scope, Summary, game};

use crate::{BLUE, GREEN, RED, Scratch, column, files, named, showing};

fn unchanged(folder: &Folder, arguments: &str) -> Vec<serde_json::Value> {
    column(&folder.run(&format!("export {arguments} --json")).ok().json(), "unchanged")
}

#[test]
fn a_repeated_export_redoes_only_what_changed_and_gives_what_a_first_would() {
    for target in ["thug2", "quake3", "celestial", "morrowind", "sc2", "lithtech"] {
        let folder = Folder::default();
        [("in/a", RED), ("in/b", GREEN), ("in/c", BLUE)]
            .into_iter()
            .for_each(|(stem, color)| folder.plain(stem, color));
        let export = |to: &str| folder.run(&format!("export in --target {target} -o {to} --json")).ok().json();
        let (first, before) = (export("out"), folder.snapshot("out"));
        let again = export("out");
        assert_eq!(column(&again, "unchanged"), [true; 3], "{target}");
        ["name", "files", "passes", "error"]
            .into_iter()
            .for_each(|field| assert_eq!(column(&again, field), column(&first, field)));
        assert!(folder.snapshot("out") == before, "{target}");

        folder.fill("in/b.png", [255, 255, 0, 255]);
        let (partial, whole) = (export("out"), export("fresh"));
        assert_eq!(column(&partial, "unchanged"), [true, false, true], "{target}");
        assert_eq!(column(&partial, "files"), column(&whole, "files"), "{target}");
        let out = folder.snapshot("out");
        // A shared dictionary may hold the same textures in another order.
        let differs = |(name, (bytes, _)): &(String, (Vec<u8>, _))| out[name].0 != *bytes && !name.contains(".tex.");
        assert_eq!(folder.snapshot("fresh").into_iter().find(differs).map(|(name, _)| name), None, "{target}");
        assert_eq!(column(&export("out"), "unchanged"), [true; 3], "{target}");
    }
}

#[test]
fn whatever_could_change_the_result_counts_as_a_change() {
    let folder = Folder::default();
    folder.plain("part", RED);
    folder.material("m.mat.ron", r#""part": Subgraph(file: "PART.mat.ron"),"#, r#"output: (color: "part")"#);
    let export = "m.mat.ron --target thug2 -o out";
    let counts = |what: &str| {
        assert_eq!([unchanged(&folder, export), unchanged(&folder, export)], [[false], [true]], "{what}");
    };
    counts("nothing yet");
    folder.fill("green.png", GREEN);
    folder.shell("touch -r part.png green.png; cp -p green.png part.png").ok();
    counts("an image, with its old date");
    folder.write("part.mat.ron", showing("part.png").replace("png\"", "png\", invert: true"));
    counts("a subgraph");
    folder.shell("rm out/m.tex.xbx").ok();
    counts("a deleted output");
    folder.write("out/m.scn.xbx", "overwritten");
    counts("a changed output");
    for option in ["--max-passes 2", "--mesh cube", "--approximate"] {
        assert_eq!(unchanged(&folder, &format!("{export} {option}")), [false]);
        counts(option);
    }
    assert_eq!(unchanged(&folder, &format!("{export} --force")), [false]);
    folder.shell("touch m.mat.ron part.png").ok();
    assert_eq!(unchanged(&folder, export), [true]);
    assert_eq!(folder.color_of("out/m.scn.xbx"), [255, 0, 255, 255]);
}

#[test]
fn a_bundle_keeps_its_unchanged_materials() {
    let folder = Folder::default();
    [("in/a", RED), ("in/b", GREEN)].into_iter().for_each(|(stem, color)| folder.plain(stem, color));
    for color in [GREEN, BLUE] {
        folder.fill("in/b.png", color);
        folder.run("export in --target morrowind --bundle all -o out").ok();
        assert_eq!(["a", "b"].map(|name| folder.color_of(&format!("out/meshes/all.nif#{name}"))), [RED, color]);
    }
}

#[test]
fn a_new_material_cannot_take_the_file_of_an_unchanged_one() {
    let folder = Folder::default();
    [("in/a", RED), ("in/b", GREEN), ("in/c", BLUE)].into_iter().for_each(|(stem, color)| folder.plain(stem, color));
    folder.write("in/a.mat.ron", named("\"wall?\"", "a.png"));
    folder.run("export in --target sc2 -o out").ok();
    folder.write("in/c.mat.ron", named("\"wall*\"", "c.png"));
    let json = folder.run("export in --target sc2 -o out --json").json();
    let model = files(&json, 0).into_iter().find(|file| file.ends_with(".m3")).unwrap();
    assert_eq!(folder.color_of(&format!("out/{model}")), RED);
}

#[test]
fn a_batch_of_several_rounds_ends_up_whole() {
    let folder = Folder::default();
    folder.fill("in/a.png", RED);
    (0..140).for_each(|number| _ = folder.write(&format!("in/m{number:03}.mat.ron"), showing("a.png")));
    folder.write("in/z.mat.ron", named("\"m000\"", "a.png"));
    let json = folder.run("export in --target thug2 -o out --json").fails_with(&["m000.mat.ron is also called"]).json();
    assert_eq!(column(&json, "ok"), [[true; 140].as_slice(), &[false]].concat());
    assert_eq!(folder.run("check out/materials.scn.xbx").ok().stdout, "140 of 140 materials are sound\n");
}

#[test]
fn a_bundle_of_several_rounds_ends_up_whole() {
    let folder = Folder::default();
    // Shapes of a NIF that look alike are read as one material, so each has its own colour.
    (0..128).for_each(|number| folder.plain(&format!("in/m{number:03}"), [255, number, 0, 255]));
    folder.plain("in/z", GREEN);
    for (target, bundle, prefix) in [
        ("thug2", "all.scn.xbx", ""),
        ("morrowind", "meshes/all.nif", ""),
        ("quake3", "scripts/all.shader", "textures/fourpass/"),
    ] {
        folder.run(&format!("export in --target {target} --bundle all -o {target}")).ok();
        assert_eq!(folder.run(&format!("check {target}/{bundle}")).ok().stdout, "129 of 129 materials are sound\n");
        let colors = ["m000", "z"].map(|name| folder.color_of(&format!("{target}/{bundle}#{prefix}{name}")));
        assert_eq!(colors, [RED, GREEN], "{target}");
    }
}

#[test]
fn exports_side_by_side_all_arrive() {
    let folder = Folder::default();
    (0..6).for_each(|number| folder.plain(&format!("m{number}"), [40 * number, 0, 0, 255]));
    folder.shell("ls *.mat.ron | xargs -P6 -n1 fourpass export --target quake3 -o out/mod.pk3").ok();
    assert_eq!(folder.run("check out/mod.pk3").ok().stdout, "6 of 6 materials are sound\n");
    assert_eq!(Vec::from_iter(folder.snapshot("out").into_keys()), ["mod.pk3"]);
}

#[test]
fn exports_side_by_side_take_turns_without_a_cache_folder() {
    let folder = Folder::default();
    (0..8).for_each(|number| folder.plain(&format!("m{number}"), [30 * number, 9, 0, 255]));
    let export = "fourpass export --target thug2 --bundle all -o out";
    folder.shell(&format!("ls *.mat.ron | XDG_CACHE_HOME=$PWD/m0.png xargs -P8 -n1 {export}")).ok();
    assert_eq!(folder.run("check out/all.scn.xbx").ok().stdout, "8 of 8 materials are sound\n");
    assert!(!folder.path("out/.fourpass-lock").exists());
}

#[test]
fn a_change_in_the_installed_game_counts_as_a_change() {
    for (target, image) in [("quake3", "textures/base/wall.tga"), ("morrowind", "textures/wall.tga")] {
        let folder = Folder::default();
        let paint = |name: &str, red| folder.image(name, 8, |x, _| [red, 30 * x as u8, 0, 255]);
        paint("wall.tga", 200);
        paint(&format!("game/{image}"), 200);
        folder.write("a.mat.ron", showing("wall.tga").replace("tga\")", &format!("tga\", game_path: \"{image}\")")));
        let export = format!("a.mat.ron --target {target} --game game -o out");
        assert_eq!([unchanged(&folder, &export), unchanged(&folder, &export)], [[false], [true]], "{target}");
        assert!(!folder.path("out").join(image).exists(), "{target}");
        paint(&format!("game/{image}"), 10);
        assert_eq!(unchanged(&folder, &export), [false], "{target}");
        assert_eq!(folder.picture(&format!("out/{image}")), folder.picture("wall.tga"), "{target}");
    }
}

/// Exports four materials to `out` through the library, on four threads.
fn export_four(folder: &Folder, progress: Progress) -> Vec<Summary> {
    let loader = Loader::default();
    let open = |stem: &str| {
        folder.plain(stem, RED);
        loader.open(&folder.path(&format!("{stem}.mat.ron"))).unwrap().document
    };
    let documents = ["a", "b", "c", "d"].map(open);
    let options = ExportOptions { destination: folder.path("out"), ..Default::default() };
    let settings = ExportSettings { game: game("sc2").unwrap(), fit: Default::default(), options };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| fourpass_workshop::export(&loader, &documents, &settings, Scope::All, progress))
}

#[test]
fn every_thread_takes_a_material() {
    let (threads, arrived) = (Mutex::new(HashSet::new()), Condvar::new());
    let wait_for_all = |_, _| {
        let mut threads = threads.lock().unwrap();
        threads.insert(std::thread::current().id());
        arrived.notify_all();
        !arrived.wait_timeout_while(threads, Duration::from_secs(30), |it| it.len() < 4).unwrap().1.timed_out()
    };
    assert!(export_four(&Folder::default(), &wait_for_all).iter().all(Summary::is_ok));
}

#[test]
fn an_export_that_is_cancelled_after_its_last_fit_began_writes_nothing() {
    let (folder, asked) = (Folder::default(), std::sync::atomic::AtomicUsize::new(0));
    let summaries = export_four(&folder, &|_, _| asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 4);
    assert!(!summaries.iter().any(Summary::is_ok) && !folder.path("out").exists());
}

#[test]
fn progress_is_drawn_on_a_terminal_and_nowhere_else() {
    let folder = Folder::default();
    (0..9).for_each(|number| folder.plain(&format!("in/m{number}"), RED));
    let on_terminal = folder.shell("TERM=xterm script -qec 'fourpass export in --target quake3 -o out' log").ok();
    assert!(on_terminal.stdout.contains("/9"), "{}", on_terminal.stdout);
    assert_eq!(folder.run("export in --target quake3 -o piped.pk3").ok().stderr, "");
}

#[test]
fn make_runs_an_export_exactly_when_it_is_needed() {
    let folder = Folder::default();
    let awkward = "my art/é (1) #2 $3 50% a=b;touch run:.png";
    folder.fill(awkward, RED);
    folder.fill("other.png", GREEN);
    folder.write("a.mat.ron", showing(awkward));
    let rule = "out/a.scn.xbx:\n\tfourpass export a.mat.ron --target thug2 -o out --depfile a.d\n-include a.d\n";
    folder.write("Makefile", rule);
    let ran = || {
        let ran = folder.shell("make").ok().stdout.contains("fourpass export");
        folder.shell("make -q; find . -type f -exec touch -d '1 minute ago' {} +; touch out/*; sleep 0.02").ok();
        ran
    };
    assert_eq!([ran(), ran()], [true, false]);
    // The scene does not change with its texture, and neither file changes when an input is only touched.
    folder.fill(awkward, BLUE);
    assert_eq!([ran(), ran()], [true, false]);
    assert_eq!(folder.color_of("out/a.scn.xbx"), BLUE);
    folder.shell("touch a.mat.ron").ok();
    assert_eq!([ran(), ran()], [true, false]);

    folder.write("a.mat.ron", "Material(");
    (0..2).for_each(|_| assert_eq!(folder.shell("make").code, Some(2)));
    folder.write("a.mat.ron", showing("other.png"));
    folder.shell("rm -r 'my art'").ok();
    assert_eq!([ran(), ran()], [true, false]);
}

#[test]
fn memory_does_not_grow_with_the_batch() {
    let peak_of = |count: usize| {
        let folder = Folder::default();
        folder.image("in/0.bmp", 4096, |x, y| [x as u8, y as u8, 0, 255]);
        for number in 0..count {
            _ = std::fs::hard_link(folder.path("in/0.bmp"), folder.path(&format!("in/{number}.bmp")));
            folder.write(&format!("in/m{number}.mat.ron"), showing(&format!("{number}.bmp")));
        }
        let cost = Cost::of(&folder, "export in --target celestial -o out");
        cost.run.ok();
        cost.megabytes
    };
    // Each image alone takes 67 MB.
    let (few, many) = (peak_of(4), peak_of(10));
    assert!(many < 1000.0 && many < few + 200.0, "{few} MB, then {many} MB");
}
