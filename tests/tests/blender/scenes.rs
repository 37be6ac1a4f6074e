//! Whole files, as artists make them. `scenes.py` saves them.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use fourpass_graph::{Document, OUTPUT, Value};
use fourpass_render::{Camera, Scene, cpu};
use fourpass_tests::Folder;
use fourpass_tests::watching::Watching;
use fourpass_workshop::{FollowedImport, Loader};

use crate::Blender;
use crate::cycles::stored;

fn open(folder: &Folder, file: &str) -> Document {
    Loader::default().open(&folder.path(file)).unwrap().document
}

fn output(document: &Document, field: &str) -> Option<Value> {
    document.node(OUTPUT).unwrap().fields.get(field).cloned()
}

fn shaders_become_the_nearest_outputs(blender: &Blender, folder: &Folder) {
    let said = blender.run(folder, "import shaders.blend -o out --json").ok();
    assert_eq!((said.json()["models"].clone(), said.stderr), (serde_json::json!(["shaders.model.ron"]), String::new()));
    assert!(!folder.path("ran").exists(), "a script in the file was run");
    folder.run("check out").ok();

    // An image that goes straight to the shader stays that image, under its label and in its frame.
    let wall = open(folder, "out/shaders/Wall.mat.ron");
    assert_eq!((wall.name(), output(&wall, "color")), ("Wall", Some("Old bricks.rgb".into())));
    assert_eq!(folder.bytes("out/shaders/textures/wall.png"), folder.bytes("wall.png"));
    let frame = wall.nodes().find(|node| node.kind == "Frame").unwrap();
    let ([left, top], [x, y]) = (frame.position.unwrap(), wall.node("Old bricks").unwrap().position.unwrap());
    let size = frame.fields.get("size").unwrap().as_vector().unwrap();
    assert_eq!(frame.fields.get("title"), Some(&"Textures".into()));
    assert!(left < x && x + 180.0 < left + size.at(0) && top < y && y < top + size.at(1));
    assert!(y < wall.node("Principled BSDF").unwrap().position.unwrap()[1]);

    let leaves = open(folder, "out/shaders/Leaves.mat.ron").surface();
    assert!(leaves.alpha_cutoff == 0.5 && !leaves.double_sided && wall.surface().double_sided);
    for (name, expected) in [("Veil", [139, 75, 75]), ("Beam", [100, 255, 100]), ("Stained", [100, 50, 0])] {
        folder
            .run(&format!(
                "render out/shaders/{name}.mat.ron -o seen.png --mesh quad --size 4 --background 100,100,100"
            ))
            .ok();
        assert_eq!(folder.picture("seen.png")[(1, 1)].0[..3], expected, "{name}");
    }
    // Its name differs from the first wall's only in case, and its alpha is wired to an image that has none.
    let namesake = open(folder, "out/shaders/wall_2.mat.ron");
    assert_eq!((namesake.name(), namesake.surface().blend), ("wall", wall.surface().blend));
    // One tile in 250 frames of 1/24 s.
    let conveyor = folder.run("check out/shaders/Conveyor.mat.ron --target quake3").ok().stdout;
    assert!(conveyor.contains("scroll (0.096, 0)"), "{conveyor}");
    let gold = open(folder, "out/shaders/Gold.mat.ron");
    assert!(output(&gold, "reflection").is_some() && output(&wall, "reflection").is_none());

    let files = ["Red", "Blue"].map(|it| {
        open(folder, &format!("out/shaders/{it} sign.mat.ron")).node("Group").unwrap().fields.get("file").cloned()
    });
    assert_eq!(files, [0; 2].map(|_| Some("groups/Glow.group.ron".into())));
}

fn a_second_import_keeps_edits(blender: &Blender, folder: &Folder) {
    let edited = folder.text("out/shaders/Gold.mat.ron") + "// Mine.\n";
    folder.write("out/shaders/Gold.mat.ron", &edited);
    let said = blender.run(folder, "import shaders.blend -o out").ok();
    assert!(said.stderr.contains("Gold.mat.ron") && said.stderr.lines().count() == 2, "{}", said.stderr);
    assert_eq!(folder.text("out/shaders/Gold.mat.ron"), edited);
}

fn the_model_is_as_cycles_draws_it(blender: &Blender, folder: &Folder) {
    blender.run(folder, "import objects.blend -o out").ok();
    let loader = Loader::default();
    let opened = loader.open_model(&folder.path("out/objects.model.ron"), &mut BTreeSet::new()).unwrap();
    let field_of_view = 2.0 * f64::atan(3.0 / 2e4).to_degrees();
    let camera = Camera { target: [0.0; 3], distance: 2e4, yaw: 0.0, pitch: 0.0, field_of_view };
    let ours = cpu::ModelRenderer::default().render(
        &loader.load_model(&opened).model,
        &Scene { camera, ..Scene::default() },
        64,
        64,
    );
    let theirs: Vec<[f32; 4]> = bytemuck::pod_collect_to_vec(&folder.bytes("objects.pixels"));
    let (mut lit, mut wrong) = (0, 0);
    for (x, y, pixel) in ours.enumerate_pixels() {
        let expected = theirs[(63 - y as usize) * 64 + x as usize];
        lit += usize::from(expected[1] > 0.0);
        wrong += usize::from((0..3).any(|i| (f64::from(pixel[i]) - stored(expected[i])).abs() > 2.0));
    }
    assert!(lit > 500 && wrong < lit / 100, "{wrong} of {lit} pixels differ");
}

fn what_has_no_counterpart_is_baked_or_named(blender: &Blender, folder: &Folder) {
    let said = blender.run(folder, "import baked.blend -o out").ok().stderr;
    for part in [
        "Attribute node has no counterpart, so Blender has baked it",
        "\"Spectrum\"",
        "depends on the view",
        "left out: Sheen",
    ] {
        assert!(said.contains(part), "no {part:?} in: {said}");
    }
    assert!(open(folder, "out/baked/Rainbow.mat.ron").nodes().any(|node| node.kind == "Note"));
    folder.run("bake out/baked/Worn.mat.ron -o worn.png --size 8").ok();
    for x in 1..7 {
        let (found, expected) = (folder.picture("worn.png")[(x, 3)][0], stored((x as f32 + 0.5) / 8.0));
        assert!((f64::from(found) - expected).abs() < 2.0, "{found} is not {expected}");
    }
    // What could not be baked is as in the open, and away from every edge.
    folder.run("bake out/baked/Drawing.mat.ron -o drawing.png --size 8").ok();
    for (found, linear) in folder.picture("drawing.png")[(3, 3)].0.into_iter().zip([0.2, 0.4, 0.6]) {
        assert!((f64::from(found) - stored(linear)).abs() < 2.0, "{found} is not {}", stored(linear));
    }
    folder.run("bake out/baked/Prop.mat.ron -o prop.png --size 8").ok();
    let (found, expected) = (folder.picture("prop.png")[(6, 3)][0], stored(6.5 / 4.0 - 1.0));
    assert!((f64::from(found) - expected).abs() < 2.0, "{found} is not {expected}");
}

fn the_model_has_what_a_render_would_show(blender: &Blender, folder: &Folder) {
    blender.run(folder, "import working.blend -o out").ok();
    let model = Loader::default().open_model(&folder.path("out/working.model.ron"), &mut BTreeSet::new()).unwrap();
    let slots = &model.mesh.geometry.slots;
    assert!(slots.len() == 7 && slots.iter().all(|slot| slot.starts_with("Shown")), "{slots:?}");
}

fn missing_files_spoil_only_their_materials(blender: &Blender, folder: &Folder) {
    let poster = folder.bytes("poster.png");
    ["library.blend", "poster.png"].iter().for_each(|file| std::fs::remove_file(folder.path(file)).unwrap());
    let parts = ["library.blend is missing", "relocate it", "poster.png is missing", "Find Missing Files"];
    blender.run(folder, "import linking.blend -o out").fails_with(&parts);
    folder.run("check out/linking/Plain.mat.ron").ok();
    folder.run("check out/linking/Poster.mat.ron").fails_with(&["poster.png"]);
    folder.write("poster.png", poster);
    folder.run("check out/linking/Poster.mat.ron").ok();

    let whole = folder.bytes("objects.blend");
    folder.write("objects.blend", &whole[..whole.len() / 2]);
    let before = folder.text("out/objects/Carved.mat.ron");
    blender.run(folder, "import objects.blend -o out").fails_with(&["damaged"]);
    assert_eq!(folder.text("out/objects/Carved.mat.ron"), before);
}

/// Each file in a folder, with its bytes and its date.
fn files_in(folder: &Path) -> BTreeMap<String, (Vec<u8>, SystemTime)> {
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let (bytes, date) = (std::fs::read(entry.path()).unwrap(), entry.metadata().unwrap().modified().unwrap());
        files.insert(entry.file_name().to_string_lossy().to_lowercase(), (bytes, date));
    }
    files
}

/// Blender saves under another name, and renames.
fn save_as(folder: &Folder, source: &str, name: &str) {
    std::fs::rename(folder.write("saving", folder.bytes(source)), folder.path(name)).unwrap();
}

fn saves_are_followed(blender: &Blender, folder: &Folder, options: &str) {
    let counting = folder.write("counting", format!("#!/bin/sh\necho $$ >> starts\nexec {:?} \"$@\"\n", blender.0));
    std::fs::set_permissions(&counting, PermissionsExt::from_mode(0o755)).unwrap();
    folder.write("starts", "");
    let [out, fresh] = ["watched", "fresh"].map(|name| format!("{name}{}", options.replace([' ', '/'], "")));
    let convert = |out: &str| format!("convert signs.blend {options} -o {out}");
    save_as(folder, "signs before.blend", "signs.blend");
    let watching = Watching::of(Blender(counting).command(folder, &convert(&out)));
    watching.until(|said| said.ends_with("done"));
    let before = files_in(&folder.path(&out));

    save_as(folder, "signs after.blend", "signs.blend");
    watching.until(|said| said.ends_with("done"));
    let after = files_in(&folder.path(&out));
    let changed: Vec<_> = after.keys().filter(|name| after.get(*name) != before.get(*name)).collect();
    assert!(!changed.is_empty() && !changed.iter().any(|name| name.contains("blue")), "{changed:?}");
    assert_eq!(folder.text("starts").lines().count(), 1);
    // What was kept from the first run is what a run of its own would make.
    blender.run(folder, &convert(&fresh)).ok();
    for (name, (bytes, _)) in files_in(&folder.path(&fresh)).into_iter().filter(|(name, _)| !name.starts_with('.')) {
        assert!(after.get(&name).is_some_and(|(own, _)| *own == bytes), "{name} differs");
    }

    // A save that is cut short spoils nothing, and the next is followed.
    let whole = folder.bytes("signs before.blend");
    folder.write("signs.blend", &whole[..whole.len() / 2]);
    watching.until(|said| said.contains("damaged") && said.ends_with("failed"));
    assert!(files_in(&folder.path(&out)) == after);
    save_as(folder, "signs before.blend", "signs.blend");
    watching.until(|said| said.ends_with("done"));
    assert!(files_in(&folder.path(&out)) != after);
}

fn a_bake_follows_its_attribute(blender: &Blender, folder: &Folder) {
    let watching = Watching::of(blender.command(folder, "convert baked.blend#Worn --target quake3 -o worn"));
    let textures = || {
        watching.until(|said| said.ends_with("done"));
        let files = files_in(&folder.path("worn")).into_iter();
        Vec::from_iter(files.filter(|(name, _)| name.ends_with(".tga")).map(|(_, (bytes, _))| bytes))
    };
    let before = textures();
    save_as(folder, "repainted.blend", "baked.blend");
    assert!(textures() != before);
}

fn an_image_keeps_its_name_when_a_namesake_comes(blender: &Blender, folder: &Folder) {
    for save in ["with pear.blend", "with apple.blend"] {
        save_as(folder, save, "fruit.blend");
        blender.run(folder, "import fruit.blend -o out").ok();
        assert_eq!(folder.bytes("out/fruit/textures/skin.png"), folder.bytes("pear/skin.png"));
    }
}

fn staged(blender: &Blender) -> Folder {
    let folder = Folder::default();
    for name in ["wall.png", "poster.png"] {
        folder.image(name, 16, |x, y| [x as u8 * 16, y as u8 * 16, 200, 255]);
    }
    for (name, red) in [("apple/skin.png", 200), ("pear/skin.png", 100)] {
        folder.write(name, "");
        folder.image(name, 4, |_, _| [red, 100, 0, 255]);
    }
    folder.image("leaves.png", 16, |x, _| [0, 160, 0, x as u8 * 16]);
    blender.script("scenes.py", &[], &folder);
    folder
}

fn whole_files(blender: &Blender) {
    let folder = staged(blender);
    shaders_become_the_nearest_outputs(blender, &folder);
    a_second_import_keeps_edits(blender, &folder);
    the_model_is_as_cycles_draws_it(blender, &folder);
    what_has_no_counterpart_is_baked_or_named(blender, &folder);
    missing_files_spoil_only_their_materials(blender, &folder);
    the_model_has_what_a_render_would_show(blender, &folder);
    a_bake_follows_its_attribute(blender, &folder);
    an_image_keeps_its_name_when_a_namesake_comes(blender, &folder);
    saves_are_followed(blender, &folder, "--target quake3");
    blender.run(&folder, "convert signs.blend --target thug2 -o level").ok();
    saves_are_followed(blender, &folder, "--target thug2 --into level/signs.scn.xbx");
}

#[test]
#[ignore = "needs Blender 3.4"]
fn a_followed_file_is_imported_again_but_for_edited_graphs() {
    let folder = staged(&Blender::oldest());
    let (told, reports) = std::sync::mpsc::channel();
    std::fs::rename(folder.path("signs before.blend"), folder.path("signs.blend")).unwrap();
    let (blend, tell) = (folder.path("signs.blend"), move |report| _ = told.send(report));
    let _followed = FollowedImport::start(blend, Vec::new(), folder.path("out"), SystemTime::UNIX_EPOCH, tell).unwrap();
    let next = || reports.recv_timeout(Duration::from_secs(60)).unwrap();
    next();
    let (red, blue) = ("out/signs/Red sign.mat.ron", "out/signs/Blue sign.mat.ron");
    let (old_red, mine) = (folder.text(red), folder.text(blue) + "// Mine.\n");
    folder.write(blue, &mine);
    save_as(&folder, "signs after.blend", "signs.blend");
    let kept: Vec<_> = next().materials.into_iter().filter(|it| it.is_kept).map(|it| it.name).collect();
    assert_eq!((kept, folder.text(blue)), (vec!["Blue sign".to_owned()], mine));
    assert_ne!(folder.text(red), old_red);

    // An image that is painted in another program is followed too.
    folder.image("wall.png", 16, |_, _| [9, 9, 9, 255]);
    while folder.bytes("out/signs/textures/wall.png") != folder.bytes("wall.png") {
        next();
    }
}

#[test]
#[ignore = "needs Blender 3.4"]
fn whole_files_of_the_oldest_blender() {
    whole_files(&Blender::oldest());
}

#[test]
#[ignore = "needs Blender 5.2"]
fn whole_files_of_the_newest_blender() {
    whole_files(&Blender::newest());
}
