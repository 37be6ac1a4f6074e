use std::time::Duration;

use fourpass_kit::ExportOptions;
use fourpass_render::Shape;
use fourpass_workshop::{ExportSettings, Loader, plan_export};
use iced::{Point, window};

use super::session::{GRAPH, Session};
use crate::app::Message;
use crate::worker::picture::{Content, Frame, Model};

/// Images that each scroll their own way, added up, so that each takes a pass.
fn with_layers(layers: usize, game: &str) -> Session {
    let mut session = Session::on(GRAPH);
    let mut nodes = String::new();
    for layer in 0..layers {
        // One texel differs, because a plain image would fold into a tint.
        let file = session.path(&format!("{layer}.png"));
        let texel = |x, y| image::Rgba(if (x, y) == (0, 0) { [0, 0, 0, 255] } else { [40, 20, 10 * layer as u8, 255] });
        image::RgbaImage::from_fn(64, 64, texel).save(file).unwrap();
        let below = layer.checked_sub(1).map_or("0.0".to_owned(), |below| format!("\"sum{below}\""));
        nodes += &format!(
            r#""uv{layer}": UvScroll(velocity: (0.{layer}1, 0.0)), "image{layer}": Texmap(image: "{layer}.png", uv: "uv{layer}"),
            "sum{layer}": Blend(mode: Add, base: {below}, layer: "image{layer}"),"#
        );
    }
    let output = format!("output: (color: \"sum{}\"), surface: (lighting: Unlit)", layers - 1);
    session.write("layers.mat.ron", &format!("Material(version: 1, nodes: {{ {nodes} }}, {output})"));
    session.press("P Ctrl+W");
    session.send(Message::open(session.path("layers.mat.ron")));
    session.until("the material", |session| session.editor.tabs.front().is_some());
    session.press("T G");
    session.enter(game);
    session.until("the meter", |session| session.tab().reading.as_ref().is_some_and(|reading| !reading.is_searching));
    session
}

#[test]
fn the_meter_counts_passes_and_the_strip_shows_each() {
    let mut session = with_layers(3, "thug2");
    assert!(session.find("3 of 4 passes").is_some());
    let pass_of = |session: &Session, id: &str| session.tab().marks.passes[id][0];
    let mut passes = ["image0", "image1", "image2"].map(|id| pass_of(&session, id));
    passes.sort();
    assert_eq!(passes, [0, 1, 2]);

    session.click_on(&format!("Pass {}", pass_of(&session, "image2") + 1));
    session.shows([40, 20, 20]);
    session.click_on("So far");
    session.click_on("Show material");
    session.click_on("Pass 3");
    session.until("the passes", |session| {
        session.editor.preview.frame.as_ref().is_some_and(|frame| frame.shot.reading.is_some())
    });
    session.shows([120, 60, 30]);
    session.send(Message::Preview(crate::preview::Message::Compare(crate::preview::Compare::Wipe)));
    session.until("both pictures", |session| {
        session.editor.preview.frame.as_ref().is_some_and(|frame| frame.game.is_some())
    });
    session.draw();
}

#[test]
fn a_material_that_does_not_fit_is_marked_and_not_exported() {
    let mut session = with_layers(5, "thug2");
    assert!(session.find("5 of 4 passes").is_some());
    assert!(!session.tab().marks.problems.is_empty());
    session.until("the nearest fits", |session| !session.tab().offers().is_empty());
    session.press("Ctrl+E");
    assert!(session.find("Export the nearest fit?").is_some());
    session.click_on("Cancel");
    session.command("Export to…");
    session.enter(session.path("game"));
    session.until("the export's own refusal", |session| !session.tab().export_notes.is_empty());
    session.until("the refusal", |session| session.said().starts_with("Nothing was exported"));
    assert!(!session.path("game").exists());

    session.select(&["sum4"]);
    session.press("M");
    session.until("the meter", |session| session.tab().reading.as_ref().is_some_and(|reading| reading.fits));
    assert!(session.find("4 of 4 passes").is_some() && session.tab().marks.problems.is_empty());
}

#[test]
fn the_nearest_fits_show_unasked_and_one_click_accepts_one() {
    let mut session = with_layers(5, "thug2");
    let offers = session.measured().offers.clone();
    assert!((2..=4).contains(&offers.len()) && session.tab().accepted().is_none());
    let shows = |session: &Session, content: Content| {
        session.editor.preview.frame.as_ref().is_some_and(|frame| frame.shot.content == content && frame.game.is_some())
    };
    session.until("the wipe", |session| shows(session, Content::Both));
    session.until("the cards' pictures", |session| session.tab().offer_pictures.len() == offers.len());

    let last = offers.len() - 1;
    let cards = session.find("Why not?").unwrap();
    let card =
        Point::new(session.editor.tabs.canvas().width * (last as f32 + 0.3) / offers.len() as f32, cards.y + 60.0);
    session.point(card);
    session.until("that offer in the wipe", |session| shows(session, Content::Offer(last)));
    session.one_step(|session| session.click(card));
    assert_eq!(session.tab().accepted(), Some(offers[last].method.clone()));
    let reading = session.measured();
    assert!(reading.fits && session.find("Accepted").is_some());
    assert_eq!(reading.fit.as_ref().unwrap().approximation.as_ref().unwrap().method(), offers[last].method);
    session.click_on("Show its passes");
    assert!(session.find("Pass 1").is_some());
    session.click_on("Fits");

    // The saved file alone leads an export to the same fit, and only in that game.
    session.press("Ctrl+S");
    session.until("the save", |session| !session.tab().is_unsaved());
    let loader = Loader::default();
    let saved = loader.open(&session.path("layers.mat.ron")).unwrap().document;
    let planned = |game| {
        let (game, options) = (fourpass_workshop::game(game).unwrap(), ExportOptions::nowhere());
        let mut settings = ExportSettings { game, fit: Default::default(), options };
        settings.use_mesh(Shape::Sphere.mesh(), None);
        plan_export(&loader, vec![saved.clone()], &settings, &|_, _| true).materials.remove(0)
    };
    assert_eq!(planned("thug2").fit.unwrap().approximation.unwrap().method(), offers[last].method);
    assert!(!planned("thug1").is_ok());

    session.click_on("Stop using it");
    assert!(!session.measured().fits && session.tab().accepted().is_none());
}

#[test]
fn an_accepted_fit_turns_into_nodes_that_fit_exactly() {
    let mut session = with_layers(5, "thug2");
    session.command("Accept the nearest fit");
    let passes = session.measured().passes;
    session.click_on("Turn the fit into nodes");
    session.until("the new tab", |session| session.tab().title() == "layers_thug2");
    let reading = session.measured();
    assert!(reading.fits && reading.offers.is_empty() && reading.passes <= passes, "{:?}", reading.diagnostics);

    session.press("Ctrl+S");
    session.enter(session.path("tuned/layers"));
    session.until("the save", |session| !session.tab().is_unsaved());
    let loader = Loader::default();
    let loaded = loader.load(&loader.open(&session.path("tuned/layers.mat.ron")).unwrap().document);
    let is_in_work = |file: &std::path::PathBuf| !file.starts_with(&session.editor.folders.data);
    assert!(!loaded.has_errors() && !loaded.files.is_empty() && loaded.files.iter().all(is_in_work));
}

#[test]
fn the_pictures_of_the_offers_move_with_the_clock() {
    let mut session = with_layers(5, "thug2");
    session.measured();
    session.press("P");
    let first = |session: &Session| session.tab().offer_pictures.first().map(|(_, picture)| picture.id());
    for _ in 0..3 {
        let before = first(&session);
        session.until("the next frame", |session| first(session) != before);
    }
    session.press("P");
    assert!((0..10).any(|_| session.reports_in(Duration::from_millis(400)) == 0));
}

#[test]
fn the_nearest_fit_is_accepted_from_the_menu_and_closing_waits_for_its_export() {
    let mut session = with_layers(5, "thug2");
    session.command("Accept the nearest fit");
    assert!(session.measured().fits);
    session.press("Ctrl+E");
    session.enter(session.path("game"));
    session.press("Ctrl+Q");
    session.click_on("Don't save");
    session.until("the exit", |session| session.has_exited);
    assert!(session.path("game/layers.scn.xbx").exists());
}

#[test]
fn a_save_exports_and_the_export_imports_again() {
    let mut session = with_layers(2, "quake3");
    let archive = session.path("game/fourpass.pk3");
    let scrolls = || {
        let mut files = zip::ZipArchive::new(std::fs::File::open(&archive).unwrap()).unwrap();
        std::io::read_to_string(files.by_index(0).unwrap()).unwrap().matches("tcMod scroll").count()
    };
    session.press("Ctrl+E");
    session.enter(session.path("game"));
    session.until("the export", |session| session.said().starts_with("Exported"));
    assert_eq!(scrolls(), 2);

    session.click_on("Game");
    session.click_on("Export on save");
    session.select(&["uv1"]);
    session.press("Delete Ctrl+S");
    session.until("the export", |session| session.said().starts_with("Exported"));
    assert_eq!(scrolls(), 1);

    session.send(Message::Window(window::Id::unique(), window::Event::FileDropped(archive)));
    session.until("the import", |session| session.editor.tabs.all().len() == 2);
    assert_eq!(session.document().settings().record("origin").text("game"), Some("quake3"));
    session.click_on("Start");
    assert!(session.find("Imported  1").is_some());
}

#[test]
fn a_map_that_is_no_pass_has_a_card_of_its_own() {
    let mut session = Session::on(GRAPH);
    let texel = |x: u32, _| image::Rgba([96 + 4 * x as u8, 128, 250, 255]);
    image::RgbaImage::from_fn(16, 16, texel).save(session.path("bumps.png")).unwrap();
    let nodes = r#""wall": Texmap(image: "bumps.png"), "bumps": NormalMap(color: "wall")"#;
    let output = r#"(color: "wall", normal: "bumps")"#;
    session.write("test.mat.ron", &format!("Material(version: 1, nodes: {{ {nodes} }}, output: {output})"));
    session.until("the reload", |session| session.document().node("bumps").is_some());
    session.press("G");
    session.enter("sc2");
    session.until("the meter", |session| session.tab().reading.is_some());
    assert!(session.find("Pass 1").is_some() && session.find("Normal").is_some(), "{:?}", session.tab().problems);
}

#[test]
fn imports_are_shelved_by_their_source() {
    let mut session = Session::on(GRAPH);
    for (script, names) in [("a", ["moss", "mud"]), ("b", ["rust", "rock"])] {
        let shader = |name| format!("textures/{name}\n{{\n{{\nmap $whiteimage\n}}\n}}\n");
        session.write(&format!("{script}.shader"), &names.map(shader).concat());
        session.editor.status.clear();
        session.send(Message::open(session.path(&format!("{script}.shader"))));
        session.until("the import", |session| session.said() == "Imported 2 materials.");
    }
    assert!(session.find("Imported  4").is_some() && session.find("rust").is_some() && session.find("moss").is_none());
    assert!(session.find("a_shader  2").is_some() && session.find("b_shader  2").is_some());
    session.click_on("Imported  4");
    assert!(session.find("rust").is_some() && session.find("moss").is_some());
}

#[test]
fn a_material_is_previewed_on_the_model_that_was_exported() {
    let mut session = with_layers(1, "morrowind");
    session.press("Ctrl+E");
    session.enter(session.path("game"));
    session.until("the export", |session| session.said().starts_with("Exported"));
    let mut files = walkdir::WalkDir::new(session.path("game")).into_iter().map(|entry| entry.unwrap().into_path());
    let model = files.find(|file| file.extension().is_some_and(|extension| extension == "nif")).unwrap();
    session.press("Ctrl+P");
    session.enter("mesh file");
    session.enter(model);
    let is_on_file = |frame: &Frame| matches!(frame.shot.model, Model::File(_)) && frame.shot.flat.is_none();
    session.until("the model", |session| session.editor.preview.frame.as_ref().is_some_and(is_on_file));
    session.shows([40, 20, 0]);
}
