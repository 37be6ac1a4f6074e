use iced::window;

use super::session::{GRAPH, Session};
use crate::app::Message;
use crate::worker::picture::{Frame, Model};

/// Images that each scroll their own way, added up, so that each takes a pass.
fn with_layers(layers: usize, game: &str) -> Session {
    let mut it = Session::on(GRAPH);
    let mut nodes = String::new();
    for layer in 0..layers {
        // One texel differs, because a plain image would fold into a tint.
        let file = it.path(&format!("{layer}.png"));
        let texel = |x, y| image::Rgba(if (x, y) == (0, 0) { [0, 0, 0, 255] } else { [40, 20, 10 * layer as u8, 255] });
        image::RgbaImage::from_fn(64, 64, texel).save(file).unwrap();
        let below = layer.checked_sub(1).map_or("0.0".to_owned(), |below| format!("\"sum{below}\""));
        nodes += &format!(
            r#""uv{layer}": UvScroll(velocity: (0.{layer}1, 0.0)), "image{layer}": Texmap(image: "{layer}.png", uv: "uv{layer}"),
            "sum{layer}": Blend(mode: Add, base: {below}, layer: "image{layer}"),"#
        );
    }
    let output = format!("output: (color: \"sum{}\"), surface: (lighting: Unlit)", layers - 1);
    it.write("layers.mat.ron", &format!("Material(version: 1, nodes: {{ {nodes} }}, {output})"));
    it.press("P Ctrl+W");
    it.send(Message::open(it.path("layers.mat.ron")));
    it.until("the material", |it| it.editor.tabs.front().is_some());
    it.press("T G");
    it.enter(game);
    it.until("the meter", |it| it.tab().reading.is_some());
    it
}

#[test]
fn the_meter_counts_passes_and_the_strip_shows_each() {
    let mut it = with_layers(3, "thug2");
    assert!(it.find("3 of 4 passes").is_some());
    let pass_of = |it: &Session, id: &str| it.tab().marks.passes[id][0];
    let mut passes = ["image0", "image1", "image2"].map(|id| pass_of(&it, id));
    passes.sort();
    assert_eq!(passes, [0, 1, 2]);

    it.click_on(&format!("Pass {}", pass_of(&it, "image2") + 1));
    it.shows([40, 20, 20]);
    it.click_on("So far");
    it.click_on("Show material");
    it.click_on("Pass 3");
    it.until("the passes", |it| it.editor.preview.frame.as_ref().is_some_and(|frame| frame.shot.reading.is_some()));
    it.shows([120, 60, 30]);
    it.send(Message::Preview(crate::preview::Message::Compare(crate::preview::Compare::Wipe)));
    it.until("both pictures", |it| it.editor.preview.frame.as_ref().is_some_and(|frame| frame.game.is_some()));
    it.draw();
}

#[test]
fn a_material_that_does_not_fit_is_marked_and_not_exported() {
    let mut it = with_layers(5, "thug2");
    assert!(it.find("5 of 4 passes").is_some());
    assert!(!it.tab().marks.problems.is_empty());
    it.press("Ctrl+E");
    it.enter(it.path("game"));
    it.until("the refusal", |it| it.said().starts_with("Nothing was exported"));
    assert!(!it.path("game").exists());

    it.select(&["sum4"]);
    it.press("M");
    it.until("the meter", |it| it.tab().reading.as_ref().is_some_and(|reading| reading.fits));
    assert!(it.find("4 of 4 passes").is_some() && it.tab().marks.problems.is_empty());
}

#[test]
fn the_nearest_fit_is_accepted_and_closing_waits_for_its_export() {
    let mut it = with_layers(5, "thug2");
    it.click_on("Accept the nearest fit");
    it.until("the meter", |it| it.tab().reading.as_ref().is_some_and(|reading| reading.fits));
    assert!(it.find("4 of 4 passes").is_some());
    it.press("Ctrl+E");
    it.enter(it.path("game"));
    it.press("Ctrl+Q");
    it.until("the exit", |it| it.has_exited);
    assert!(it.path("game/layers.scn.xbx").exists());
}

#[test]
fn a_save_exports_and_the_export_imports_again() {
    let mut it = with_layers(2, "quake3");
    let script = |it: &Session| {
        let files = std::fs::read_dir(it.path("game/scripts")).unwrap().map(|entry| entry.unwrap().path());
        files.into_iter().find(|file| file.extension().is_some_and(|it| it == "shader")).unwrap()
    };
    let scrolls = |it: &Session| std::fs::read_to_string(script(it)).unwrap().matches("tcMod scroll").count();
    it.press("Ctrl+E");
    it.enter(it.path("game"));
    it.until("the export", |it| it.said().starts_with("Exported"));
    assert_eq!(scrolls(&it), 2);

    it.click_on("Game");
    it.click_on("Export on save");
    it.select(&["uv1"]);
    it.press("Delete Ctrl+S");
    it.until("the export", |it| it.said().starts_with("Exported"));
    assert_eq!(scrolls(&it), 1);

    it.send(Message::Window(window::Id::unique(), window::Event::FileDropped(script(&it))));
    it.until("the import", |it| it.editor.tabs.all().len() == 2);
    assert_eq!(it.document().settings().record("origin").text("game"), Some("quake3"));
    it.click_on("Start");
    assert!(it.find("Imported  1").is_some());
}

#[test]
fn a_map_that_is_no_pass_has_a_card_of_its_own() {
    let mut it = Session::on(GRAPH);
    let texel = |x: u32, _| image::Rgba([96 + 4 * x as u8, 128, 250, 255]);
    image::RgbaImage::from_fn(16, 16, texel).save(it.path("bumps.png")).unwrap();
    let nodes = r#""wall": Texmap(image: "bumps.png"), "bumps": NormalMap(color: "wall")"#;
    let output = r#"(color: "wall", normal: "bumps")"#;
    it.write("test.mat.ron", &format!("Material(version: 1, nodes: {{ {nodes} }}, output: {output})"));
    it.until("the reload", |it| it.document().node("bumps").is_some());
    it.press("G");
    it.enter("sc2");
    it.until("the meter", |it| it.tab().reading.is_some());
    assert!(it.find("Pass 1").is_some() && it.find("Normal").is_some(), "{:?}", it.tab().problems);
}

#[test]
fn imports_are_shelved_by_their_source() {
    let mut it = Session::on(GRAPH);
    for (script, names) in [("a", ["moss", "mud"]), ("b", ["rust", "rock"])] {
        let shader = |name| format!("textures/{name}\n{{\n{{\nmap $whiteimage\n}}\n}}\n");
        it.write(&format!("{script}.shader"), &names.map(shader).concat());
        it.editor.status.clear();
        it.send(Message::open(it.path(&format!("{script}.shader"))));
        it.until("the import", |it| it.said() == "Imported 2 materials.");
    }
    assert!(it.find("Imported  4").is_some() && it.find("rust").is_some() && it.find("moss").is_none());
    it.send(Message::Start(crate::start::Message::Source(Default::default())));
    assert!(it.find("rust").is_some() && it.find("moss").is_some());
}

#[test]
fn a_material_is_previewed_on_the_model_that_was_exported() {
    let mut it = with_layers(1, "morrowind");
    it.press("Ctrl+E");
    it.enter(it.path("game"));
    it.until("the export", |it| it.said().starts_with("Exported"));
    let mut files = walkdir::WalkDir::new(it.path("game")).into_iter().map(|entry| entry.unwrap().into_path());
    let model = files.find(|file| file.extension().is_some_and(|it| it == "nif")).unwrap();
    it.press("Ctrl+P");
    it.enter("mesh file");
    it.enter(model);
    let is_on_file = |frame: &Frame| matches!(frame.shot.model, Model::File(_)) && frame.shot.flat.is_none();
    it.until("the model", |it| it.editor.preview.frame.as_ref().is_some_and(is_on_file));
    it.shows([40, 20, 0]);
}
