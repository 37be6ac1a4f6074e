use fourpass_graph::{Disk, Document, compile};
use iced::window;

use super::session::{GRAPH, GRAPH_COLOR, Session};
use crate::app::Message;
use crate::store::Folders;
use crate::store::recovery::{Draft, Recovery};

fn saved(it: &mut Session) {
    it.until("the save", |it| it.tab().file.is_some() && !it.tab().is_unsaved() && !it.tab().is_saving);
}

fn mute_pulse(it: &mut Session) {
    it.select(&["pulse"]);
    it.press("M");
}

#[test]
fn a_dropped_image_becomes_a_texmap_that_follows_its_file() {
    let mut it = Session::on(GRAPH);
    let file = it.write_image("art/wall.png", [10, 200, 30]);
    it.press("Ctrl+N");
    it.send(Message::Window(window::Id::unique(), window::Event::FileDropped(file.clone())));
    assert_eq!(it.shown(), Some("wall"));
    it.shows([10, 200, 30]);

    it.press("Ctrl+S");
    it.enter(it.path("new/wall"));
    saved(&mut it);
    assert!(it.read("new/wall.mat.ron").contains(r#"image: "../art/wall.png""#));
    std::fs::write(&file, b"half written").unwrap();
    it.until("the error", |it| it.tab().marks.problems.contains_key("wall"));
    it.shows([10, 200, 30]);
    it.write_image("art/wall.png", [200, 10, 30]);
    it.shows([200, 10, 30]);

    it.press("Ctrl+Shift+S");
    it.enter(it.path("wall.mat.ron"));
    it.until("the move", |it| it.tab().file == Some(it.path("wall.mat.ron")));
    assert!(it.read("wall.mat.ron").contains(r#"image: "art/wall.png""#));
    it.press("Ctrl+Z");
    assert_eq!(it.shown(), None, "saving is no step to undo");
}

#[test]
fn a_change_on_disk_is_one_step_and_keeps_view_and_selection() {
    let mut it = Session::on(GRAPH);
    it.select(&["mixed"]);
    it.press("-");
    let camera = it.tab().camera;
    it.write("test.mat.ron", "Material(\n  nodes: {");
    it.until("the error", |it| it.tab().disk_error.is_some());
    it.shows(GRAPH_COLOR);
    it.write("test.mat.ron", &GRAPH.replace("amplitude: 0.5", "amplitude: 1.0"));
    it.shows([0, 0, 204]);
    assert_eq!((it.tab().camera, it.selection(), it.tab().is_unsaved()), (camera, vec!["mixed"], false));
    it.press("Ctrl+Z");
    assert_eq!(it.document().to_text(), GRAPH);
}

#[test]
fn a_change_on_disk_under_unsaved_edits_asks_and_keeps_both() {
    let theirs = GRAPH.replace("The warm half", "Theirs");
    for answer in ["Keep mine", "Load the disk's", "Open both"] {
        let mut it = Session::on(GRAPH);
        mute_pulse(&mut it);
        let mine = it.document().to_text();
        it.write("test.mat.ron", &theirs);
        it.until("the question", |it| it.tab().rival.is_some());
        it.press("Ctrl+S");
        it.until("the refusal to overwrite", |it| it.editor.popup.is_some());
        it.press("Escape");
        it.click_on(answer);
        let now = it.document().to_text();
        it.press("Ctrl+Z");
        let (wanted, other) = if answer == "Keep mine" { (&mine, &theirs) } else { (&theirs, &mine) };
        assert_eq!((&now, &it.document().to_text(), &it.read("test.mat.ron")), (wanted, other, &theirs), "{answer}");
        assert_eq!(it.editor.tabs.all().get(1).map(|tab| tab.document().to_text()), (answer == "Open both").then_some(mine));
    }
}

#[test]
fn closing_unsaved_work_asks() {
    let mut it = Session::on(GRAPH);
    mute_pulse(&mut it);
    it.press("Ctrl+W");
    it.click_on("Cancel");
    it.send(Message::Window(window::Id::unique(), window::Event::CloseRequested));
    assert!(!it.has_exited && it.tab().is_unsaved());
    it.click_on("Save");
    it.until("the exit", |it| it.has_exited);
    assert!(it.read("test.mat.ron").contains("muted: true"));
    assert_eq!(std::fs::read_dir(it.editor.folders.data.join("recovery")).map_or(0, Iterator::count), 0);
}

#[test]
fn a_failed_save_says_so_and_save_as_asks_before_replacing() {
    let mut it = Session::on(GRAPH);
    mute_pulse(&mut it);
    it.press("Ctrl+Shift+S");
    it.enter(it.path("test.mat.ron/inside"));
    it.until("the failure", |it| it.editor.popup.is_some());
    assert!(it.find("The material was not saved").is_some());
    assert!(it.tab().is_unsaved() && it.read("test.mat.ron") == GRAPH);
    it.press("Escape");

    it.write("other.mat.ron", "precious");
    it.press("Ctrl+Shift+S");
    it.enter(it.path("other"));
    assert_eq!(it.read("other.mat.ron"), "precious");
    it.click_on("Replace");
    saved(&mut it);
    assert!(it.read("other.mat.ron").contains("muted: true"));
}

#[test]
fn a_sample_opens_moving_as_a_copy_and_takes_its_files_along() {
    let mut it = Session::start(tempfile::tempdir().unwrap(), Vec::new());
    it.until("a second frame", |it| it.editor.preview.frame.as_ref().is_some_and(|frame| frame.shot.time > 0.0));
    assert_eq!((it.tab().title().as_str(), &it.tab().file, it.tab().is_unsaved()), ("harbour_water", &None, false));
    it.press("P Ctrl+A Ctrl+G");
    let image = it.tab().compiled().unwrap().program.textures[0].0.images[0].file.clone().unwrap();
    let taken = format!("textures/{}", image.file_name().unwrap().display());
    it.write(&taken, "someone else's");

    it.press("Ctrl+S");
    it.enter(it.path("mine"));
    saved(&mut it);
    let compiled = compile(&Document::open(&it.path("mine.mat.ron"), fourpass_nodes::library()).unwrap(), &Disk);
    let images: Vec<_> =
        compiled.program.textures.iter().filter_map(|(texture, _)| texture.images[0].file.as_ref()).collect();
    assert!(!compiled.has_errors() && compiled.subgraphs == [it.path("harbour_water_group.mat.ron")]);
    assert!(
        images.len() > 1
            && images.iter().all(|file| file.starts_with(it.path("textures")) && image::open(file).is_ok())
    );
    assert_eq!(it.read(&taken), "someone else's");
}

#[test]
fn a_faulty_graph_opens_and_its_problem_leads_to_the_node() {
    let mut it = Session::on(&GRAPH.replace("Multiply(b: 0.5)", "Multiplie(a: \"spare\", b: \"gone\")"));
    it.shows(GRAPH_COLOR);
    assert!(it.tab().marks.problems.contains_key("spare"));
    it.draw();
    it.click_on("Problems");
    it.click_on("Did you mean Multiply?");
    assert_eq!(it.selection(), ["spare"]);

    it.write("broken.mat.ron", "Material(\n\n  version 1");
    it.send(Message::open(it.path("broken.mat.ron")));
    it.until("the error", |it| it.editor.popup.is_some());
    assert!(it.said().contains("broken.mat.ron:3"), "{}", it.said());
}

#[test]
fn only_the_autosave_of_an_editor_that_has_died_is_taken_over() {
    let mut it = Session::on(GRAPH);
    mute_pulse(&mut it);
    let draft = Draft { document: it.tab().shared.clone(), file: None, on_disk: None };
    let folders = Folders { config: it.path("config"), data: it.path("data") };
    let first = Recovery::new(&folders);
    first.keep(std::slice::from_ref(&draft)).unwrap();
    assert!(Recovery::new(&folders).adopt().0.is_empty());

    drop(first);
    it.write("data/recovery/damaged.ron", "[(path:");
    // A second death, straight after the recovery, loses nothing either.
    for _ in 0..2 {
        let (recovered, errors) = Recovery::new(&folders).adopt();
        assert_eq!(
            recovered.iter().map(|it| it.parsed.text.to_string()).collect::<Vec<_>>(),
            [draft.document.to_text()]
        );
        assert!(errors.len() == 1 && it.path("data/recovery/damaged.ron").exists());
    }
}

#[test]
fn settings_that_cannot_be_read_are_kept_aside() {
    let home = tempfile::tempdir().unwrap();
    let (config, text) = (home.path().join("config"), r#"(recent: ["a.mat.ron"], minimap: maybe)"#);
    fourpass_graph::fs::write(&config.join("settings.ron"), text.as_bytes()).unwrap();
    let mut it = Session::start(home, Vec::new());
    assert!(it.said().contains("settings_2.ron") && it.said().contains("1:34"), "{}", it.said());
    it.press("Ctrl+Q");
    assert!(it.has_exited && config.join("settings.ron").exists());
    assert_eq!(std::fs::read_to_string(config.join("settings_2.ron")).unwrap(), text);
}
