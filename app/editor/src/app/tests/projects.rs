use std::path::Path;

use fourpass_render::Shape;
use fourpass_tests::levels::bsp::{Face, Map};
use fourpass_tests::levels::{facing_origin, pk3};
use fourpass_workshop::{ExportSettings, Loader, Scope};

use super::session::{GRAPH, Session, UNFIT};
use crate::app::Message;
use crate::preview;
use crate::worker::picture::Model;

const TRIANGLE: &str = "v 0 0 0\nv 7 0 0\nv 0 0 5\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";
/// Its two stages could be drawn as one, and its comment survives only if it is amended in place.
const MOAT: &str = "textures/moat\n{\n\t// deep\n\t{\n\t\tmap $whiteimage\n\t\trgbGen const ( 0.5 0.25 0.25 )\n\t}\n\
                    \t{\n\t\tmap $whiteimage\n\t\tblendFunc add\n\t\trgbGen const ( 0.125 0.125 0.25 )\n\t}\n}\n";

fn named(name: &str) -> String {
    GRAPH.replace("version: 1,", &format!("version: 1, name: {name:?},"))
}

fn choose_game(session: &mut Session, game: &str) {
    session.press("G");
    session.enter(game);
}

fn export_to(session: &mut Session, folder: &str) {
    session.exports(|session| {
        session.press("Ctrl+Shift+E");
        session.enter(session.path(folder));
    });
}

fn script_in(archive: &Path) -> String {
    let mut files = zip::ZipArchive::new(std::fs::File::open(archive).unwrap()).unwrap();
    std::io::read_to_string(files.by_index(0).unwrap()).unwrap()
}

#[track_caller]
fn names_no_option(session: &mut Session) {
    let texts = session.texts();
    assert_eq!(texts.iter().find(|text| text.contains("--")), None);
}

/// Imports [`MOAT`] from `base/pak0.pk3`.
fn import_moat(session: &mut Session) {
    let archive = pk3(&[("scripts/castle.shader", MOAT.into())]);
    fourpass_graph::fs::write(&session.path("base/pak0.pk3"), &archive).unwrap();
    session.open("base/pak0.pk3");
}

fn double_sided() -> crate::edit::address::Address {
    crate::edit::address::Address::new(None, "surface").field("double_sided")
}

fn z_bias() -> crate::edit::address::Address {
    crate::edit::address::Address::new(None, "surface").field("z_bias")
}

fn make_double_sided(session: &mut Session) {
    session.send(Message::Inspector(crate::inspector::Event::Set(double_sided(), Some(true.into())).into()));
}

#[test]
fn an_export_after_save_as_offers_to_replace_the_first() {
    let mut session = Session::on(&named("textures/wall"));
    choose_game(&mut session, "quake3");
    export_to(&mut session, "game");
    let archive = session.path("game/fourpass.pk3");
    let first = script_in(&archive);

    session.press("Ctrl+Shift+S");
    session.enter(session.path("second"));
    session.until("the save", |session| session.tab().title() == "second");
    session.send(Message::set("tint", "a", [0.0, 1.0, 0.0]));
    session.exports(|session| session.press("Ctrl+E"));
    assert!(session.find("Replace the other material's export?").is_some(), "{}", session.said());
    session.click_on("Cancel");
    session.click_on("Problems");
    assert!(session.texts().iter().any(|text| text.contains("“Export over other materials”")));
    names_no_option(&mut session);
    assert_eq!(script_in(&archive), first);

    session.exports(|session| session.press("Ctrl+E"));
    session.exports(|session| session.click_on("Replace"));
    assert_ne!(script_in(&archive), first);
    // The name is now its own.
    session.exports(|session| session.press("Ctrl+E"));
    assert!(session.said().starts_with("Exported") && session.editor.popup.is_none(), "{}", session.said());
}

#[test]
fn no_node_names_an_option_in_the_inspector() {
    let mut session = Session::on(GRAPH);
    for kind in ["Parameter", "Texmap"] {
        session.press("Space");
        session.type_in(kind);
        names_no_option(&mut session);
        session.press("Enter");
        names_no_option(&mut session);
    }
}

#[test]
fn the_meter_tells_of_an_edited_import_as_the_export_writes_it() {
    let mut session = Session::on(GRAPH);
    choose_game(&mut session, "thug2");
    import_moat(&mut session);
    assert_eq!(session.tab().project.target.as_deref(), Some("quake3"));
    assert!(session.find("Quake III").is_some() && session.find("Neversoft").is_none(), "{:?}", session.texts());

    make_double_sided(&mut session);
    let reading = session.measured();
    assert!(reading.fit.is_none() && session.find("2 of 8 passes").is_some(), "{:?}", session.texts());
    session.click_on("Show what is written");
    session.exports(|session| {
        session.press("Ctrl+Shift+E");
        session.enter(session.path("mod"));
        session.click_on("Override");
    });
    session.measured();
    let shown = session.editor.drawer.listing.text.clone();
    let written = script_in(&session.path("mod/pak0_fourpass.pk3"));
    assert!(written.contains("// deep") && written.contains("cull") && written.matches("map ").count() == 2);
    assert_eq!(shown.split_once('\n').unwrap().1, written);
}

#[test]
fn the_meter_has_the_figure_in_shadow() {
    // This game clips a colour before it lights it, which shows only in shadow.
    let nodes = r#""tiles": Checker(), "bright": Multiply(a: "tiles", b: 2)"#;
    let mut session = Session::on(&format!(r#"Material(version: 1, nodes: {{ {nodes} }}, output: (color: "bright"))"#));
    choose_game(&mut session, "lithtech");
    let shadow = session.measured().trial.as_ref().unwrap().shadow_error.unwrap().mean;
    export_to(&mut session, "game");
    session.measured();
    let figure = format!("in shadow it is out by a mean of {shadow:.1}/255");
    assert!(session.tab().export_notes.iter().any(|said| said.message.contains(&figure)));
    assert!(
        session.texts().iter().any(|text| text.ends_with(&format!("in shadow {shadow:.1}"))),
        "{:?}",
        session.texts()
    );
}

#[test]
fn the_status_bar_offers_the_archive_that_would_win() {
    let mut session = Session::on(GRAPH);
    import_moat(&mut session);
    make_double_sided(&mut session);
    session.measured();
    assert!(session.find("Another file's shader would win.").is_some());
    names_no_option(&mut session);
    session.exports(|session| {
        session.click_on("Override pak0.pk3");
        session.enter(session.path("mod"));
    });
    assert!(script_in(&session.path("mod/pak0_fourpass.pk3")).contains("cull"));
    assert!(session.measured().trial.as_ref().unwrap().listing.contains("cull"));
    assert!(session.find("Override pak0.pk3").is_none());
    assert!(session.find("Wrote 1 file").is_some() && session.find("pak0_fourpass.pk3").is_some());
    session.click_on("Copy path");
    assert_eq!(session.clipboard.as_deref(), session.path("mod").to_str());
}

#[test]
fn exporting_an_import_offers_to_override_it_in_the_folder_that_it_came_from() {
    let mut session = Session::on(GRAPH);
    import_moat(&mut session);
    make_double_sided(&mut session);
    session.measured();
    let original = std::fs::read(session.path("base/pak0.pk3")).unwrap();
    session.press("Ctrl+E Enter");
    let Some(crate::popup::Popup::Path(dialog, _)) = &session.editor.popup else { panic!("no folder is asked for") };
    assert_eq!(Path::new(&dialog.typed).file_name(), Some("base".as_ref()));
    session.exports(|session| session.enter(session.path("base")));
    assert!(script_in(&session.path("base/pak0_fourpass.pk3")).contains("cull"));
    assert_eq!(std::fs::read(session.path("base/pak0.pk3")).unwrap(), original);
}

#[test]
fn choosing_a_folder_writes_nothing_before_the_question_of_overriding() {
    let mut session = Session::on(GRAPH);
    import_moat(&mut session);
    make_double_sided(&mut session);
    session.measured();
    session.press("Ctrl+Shift+E");
    session.enter(session.path("mod"));
    assert!(session.find("Override the game's material?").is_some() && !session.editor.status.is_busy());
    session.exports(|session| session.click_on("Override"));
    assert!(session.path("mod/pak0_fourpass.pk3").exists() && !session.path("mod/fourpass.pk3").exists());
}

#[test]
fn an_export_on_save_that_the_game_would_not_draw_asks_first() {
    let mut session = Session::on(GRAPH);
    choose_game(&mut session, "quake3");
    export_to(&mut session, "mod");
    let earlier = std::fs::read(session.path("mod/fourpass.pk3")).unwrap();
    session.command("Export on save");
    import_moat(&mut session);
    make_double_sided(&mut session);
    session.measured();
    session.press("Ctrl+S");
    session.enter(session.path("mine/moat"));
    session.until_shown("Override the game's material?");
    session.exports(|session| session.click_on("Override"));
    assert_eq!(std::fs::read(session.path("mod/fourpass.pk3")).unwrap(), earlier);
    assert!(script_in(&session.path("mod/pak0_fourpass.pk3")).contains("cull"));
}

/// With the graph of [`MOAT`] in front, in a level of `base/pak0.pk3`.
fn in_level() -> Session {
    let mut session = Session::on(GRAPH);
    let wall = facing_origin(64.0, [64.0; 2], 128.0);
    let map = Map { faces: vec![Face::square("textures/moat", wall)], ..Map::default() };
    let files = [("maps/keep.bsp", map.bytes()), ("scripts/castle.shader", MOAT.into())];
    fourpass_graph::fs::write(&session.path("base/pak0.pk3"), &pk3(&files)).unwrap();
    session.press("Ctrl+L");
    session.enter(session.path("base/pak0.pk3"));
    session.until_shown("Export level");
    session.until("the level", |session| !session.editor.models.is_reading());
    session.send(Message::Models(crate::models::Message::Edit(0)));
    session.until_shown("In the level");
    session
}

#[test]
fn a_level_s_material_with_no_exact_fit_offers_the_nearest_before_any_folder_is_asked_for() {
    let mut session = in_level();
    let file = session.tab().file.clone().unwrap();
    std::fs::write(file, UNFIT.replace("version: 1,", r#"version: 1, name: "textures/moat","#)).unwrap();
    session.until("the offers", |session| session.tab().awaits_a_choice_of_fit());
    session.click_on("Problems");
    session.click_on("Export");
    assert!(session.find("Export the nearest fit?").is_some() && session.editor.drawer.shows_offers(session.tab()));
    session.click_on("Cancel");
    session.click_on("Problems");
    session.click_on("No exact fit");
    assert!(session.editor.drawer.shows_offers(session.tab()) && session.tab().accepted().is_none());

    session.exports(|session| {
        session.press("Ctrl+E Enter");
        session.enter(session.path("mod"));
    });
    assert!(session.tab().accepted().is_some() && session.path("mod/zz_fourpass.pk3").exists(), "{}", session.said());
}

#[test]
fn an_export_that_is_asked_for_before_the_meter_has_read_writes_nothing_in_vain() {
    let mut session = Session::on(GRAPH);
    choose_game(&mut session, "quake3");
    export_to(&mut session, "mod");
    let earlier = std::fs::read(session.path("mod/fourpass.pk3")).unwrap();
    import_moat(&mut session);
    // Neither message waits for a worker.
    _ = session
        .editor
        .update(Message::Inspector(crate::inspector::Event::Set(double_sided(), Some(true.into())).into()));
    _ = session.editor.update(crate::command::Command::Export.into());
    assert!(session.editor.popup.is_none());
    session.until_shown("Override the game's material?");
    assert_eq!(std::fs::read(session.path("mod/fourpass.pk3")).unwrap(), earlier);
}

#[test]
fn a_material_in_the_game_s_own_level_has_one_export_and_one_archive() {
    let mut session = in_level();
    make_double_sided(&mut session);
    session.measured();
    assert!(session.find("Export level").is_none() && session.find("Override pak0.pk3").is_none());
    session.exports(|session| {
        session.click_on("Export");
        session.enter(session.path("mod"));
    });
    assert!(script_in(&session.path("mod/zz_fourpass.pk3")).contains("cull"), "{}", session.said());
    assert!(session.find("zz_fourpass.pk3").is_some(), "{:?}", session.texts());

    session.send(Message::Inspector(crate::inspector::Event::Set(z_bias(), Some(1.0.into())).into()));
    session.click_on("Alone");
    session.exports(|session| session.press("Ctrl+E"));
    assert!(script_in(&session.path("mod/zz_fourpass.pk3")).contains("polygonOffset"));
    let files = std::fs::read_dir(session.path("mod")).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(files.filter(|file| fourpass_graph::fs::has_extension(file, &["pk3"])).count(), 1);
}

#[test]
fn a_level_whose_earlier_export_has_been_deleted_still_gets_an_archive() {
    let mut session = in_level();
    make_double_sided(&mut session);
    session.exports(|session| {
        session.send(Message::Models(crate::models::Message::Into(session.path("mod/zz_fourpass.pk3"))));
        session.enter(session.path("mod"));
    });
    assert!(session.path("mod/zz_fourpass.pk3").exists() && !session.path("mod/scripts").exists());
}

#[test]
fn overriding_an_earlier_export_changes_that_archive_and_adds_none() {
    let mut session = Session::on(GRAPH);
    import_moat(&mut session);
    make_double_sided(&mut session);
    session.measured();
    session.press("Ctrl+E Enter");
    session.exports(|session| session.enter(session.path("mod")));
    // As the export of a whole level leaves it.
    std::fs::copy(session.path("mod/pak0_fourpass.pk3"), session.path("mod/zz_fourpass.pk3")).unwrap();
    session.send(Message::Inspector(crate::inspector::Event::Set(z_bias(), Some(1.0.into())).into()));
    session.until_shown("Override zz_fourpass.pk3");
    session.exports(|session| session.click_on("Override zz_fourpass.pk3"));
    assert!(script_in(&session.path("mod/zz_fourpass.pk3")).contains("polygonOffset"), "{}", session.said());
    assert!(!session.path("mod/zz_fourpass_fourpass.pk3").exists());

    // A player deletes these to get the plain game back.
    for name in ["mod/zz_fourpass.pk3", "mod/pak0_fourpass.pk3"] {
        std::fs::remove_file(session.path(name)).unwrap();
    }
    session.send(Message::Inspector(crate::inspector::Event::Set(z_bias(), Some(2.0.into())).into()));
    session.until_shown("Override pak0.pk3");
    session.exports(|session| session.press("Ctrl+E Enter"));
    assert!(script_in(&session.path("mod/pak0_fourpass.pk3")).contains("polygonOffset"), "{}", session.said());
}

#[test]
fn saving_an_import_asks_where_and_keeps_its_project() {
    let mut session = Session::on(GRAPH);
    import_moat(&mut session);
    let (import, text) = (session.tab().file.clone().unwrap(), session.document().to_text());
    make_double_sided(&mut session);
    session.press("Ctrl+S");
    session.enter(session.path("mine/moat"));
    session.until("the save", |session| !session.tab().is_unsaved());
    assert!(session.read("mine/moat.mat.ron").contains("double_sided: true"));
    assert_eq!(std::fs::read_to_string(import).unwrap(), text);
    session.press("Ctrl+W");
    session.open("mine/moat.mat.ron");
    assert_eq!(session.tab().project.source, Some(session.path("base/pak0.pk3")));
}

#[test]
fn an_import_that_is_saved_takes_over_its_own_earlier_export() {
    let mut session = Session::on(GRAPH);
    import_moat(&mut session);
    make_double_sided(&mut session);
    session.measured();
    session.press("Ctrl+E Enter");
    session.exports(|session| session.enter(session.path("base")));
    session.press("Ctrl+S");
    session.enter(session.path("mine/moat"));
    session.until("the save", |session| !session.tab().is_unsaved());
    session.send(Message::Inspector(crate::inspector::Event::Set(double_sided(), None).into()));
    session.exports(|session| session.press("Ctrl+E"));
    assert!(session.said().starts_with("Exported") && session.editor.popup.is_none(), "{}", session.said());
    assert!(!script_in(&session.path("base/pak0_fourpass.pk3")).contains("cull"));
}

/// `test` goes to `first` for Morrowind, on a triangle; `other` to `second` for THUG2, on a cube. `test` is in front.
fn two_projects() -> Session {
    let mut session = Session::on(GRAPH);
    session.write("triangle.obj", TRIANGLE);
    session.write("other.mat.ron", GRAPH);
    choose_game(&mut session, "morrowind");
    session.send(Message::open(session.path("triangle.obj")));
    session.until("the mesh", |session| session.tab().project.mesh.file().is_some());
    export_to(&mut session, "first");
    session.open("other.mat.ron");
    choose_game(&mut session, "thug2");
    session.send(Message::Preview(preview::Message::Shape(Shape::Cube)));
    export_to(&mut session, "second");
    session.exports(|session| {
        session.command("Replace in a game file");
        session.enter(session.path("second/other.scn.xbx"));
    });
    session.click_on("test");
    session
}

#[track_caller]
fn has_two_projects(session: &Session) {
    let [test, other, ..] = session.editor.tabs.all() else { panic!("a tab is missing") };
    let settings = &session.editor.settings;
    assert_eq!((test.title(), other.title(), session.tab().id()), ("test".into(), "other".into(), test.id()));
    assert_eq!([test, other].map(|tab| tab.project.target.as_deref()), [Some("morrowind"), Some("thug2")]);
    assert_eq!(test.project.export_folder(settings), Some(&*session.path("first")));
    assert_eq!(other.project.export_folder(settings), Some(&*session.path("second")));
    assert_eq!(
        (test.project.game_file(), other.project.game_file()),
        (None, Some(&*session.path("second/other.scn.xbx")))
    );
    assert_eq!((test.setup.model().scene().mesh.positions.len(), other.setup.model()), (3, &Model::Shape(Shape::Cube)));
}

#[test]
fn projects_and_tabs_survive_quitting_and_closing() {
    let mut session = two_projects();
    // A tab whose edits are given up comes back as its file has it.
    session.send(Message::set("tint", "b", 0.5));
    session.press("Ctrl+Q");
    session.click_on("Don't save");
    assert!(session.has_exited);
    let mut session = session.restart();
    has_two_projects(&session);
    assert_eq!(session.document().to_text(), GRAPH);

    session.press("Ctrl+W Ctrl+W Ctrl+Q");
    let mut session = session.restart();
    session.press("Ctrl+W");
    session.open("test.mat.ron");
    session.open("other.mat.ron");
    session.click_on("test");
    has_two_projects(&session);
}

#[test]
fn projects_and_tabs_survive_a_crash() {
    let mut session = two_projects();
    session.send(Message::set("tint", "b", 0.5));
    session.press("Ctrl+N");
    choose_game(&mut session, "sc2");
    session.press("N");
    session.click_on("test");
    let data = session.editor.folders.data.clone();
    session.until("the autosave", |session| {
        let mut autosaves = std::fs::read_dir(data.join("recovery")).into_iter().flatten().flatten();
        let tabs = crate::store::desk::Desk::new(session.editor.folders.clone()).tabs().unwrap();
        tabs.first().is_some_and(|tab| tab.is_front)
            && autosaves.any(|file| std::fs::read_to_string(file.path()).is_ok_and(|text| text.contains("\"sc2\"")))
    });
    let session = session.restart();
    has_two_projects(&session);
    assert!(session.tab().is_unsaved() && session.value("tint", "b") == Some(0.5.into()));
    assert_eq!(session.editor.tabs.all()[2].project.target.as_deref(), Some("sc2"));
}

#[test]
fn the_export_carries_the_mesh_that_is_shown_and_is_refused_without_it() {
    let mut session = two_projects();
    let model = session.tab().receipt.as_ref().unwrap().files[0].0.clone();
    let mesh = fourpass_workshop::open_mesh(&session.path("first").join(&model), "").unwrap();
    assert_eq!((mesh.triangles().count(), mesh.positions.len()), (1, 3));

    let (loader, file) = (Loader::default(), session.path("triangle.obj"));
    let options = fourpass_kit::ExportOptions { destination: session.path("by_hand"), ..Default::default() };
    let mut settings =
        ExportSettings { game: fourpass_workshop::game("morrowind").unwrap(), fit: Default::default(), options };
    settings
        .use_mesh(fourpass_render::Scene::around(fourpass_workshop::open_mesh(&file, "").unwrap()).mesh, Some(&file));
    fourpass_workshop::export(&loader, &[session.document().clone()], &settings, Scope::All, &|_, _| true);
    let bytes = |folder| std::fs::read(session.path(folder).join(&model)).unwrap();
    assert_eq!(bytes("first"), bytes("by_hand"));

    session.press("Ctrl+Q");
    std::fs::remove_file(file).unwrap();
    let mut session = session.restart();
    session.exports(|session| session.press("Ctrl+E"));
    assert!(session.said().contains("mesh file cannot be read"), "{}", session.said());
}

#[test]
fn every_game_shows_what_it_gets() {
    let mut session = Session::on(r#"Material(version: 1, nodes: { "tiles": Checker() }, output: (color: "tiles"))"#);
    session.click_on("Shader");
    session.click_on("The game's own");
    for (game, expected) in [
        ("quake3", "map $lightmap"),
        ("celestial", "colorMaps"),
        ("thug2", "Blend Mode"),
        ("morrowind", "NiTexturingProperty\n  Apply mode    Modulate\n  Base "),
        ("sc2", "Layer Diffuse\n  Texture "),
        ("lithtech", ".dtx"),
    ] {
        choose_game(&mut session, game);
        session.measured();
        let text = &session.editor.drawer.listing.text;
        assert!(text.to_lowercase().contains(&expected.to_lowercase()), "{game}: {text}");
    }
}

#[test]
fn each_game_has_one_section_of_its_own() {
    for game in fourpass_workshop::games() {
        let sections = fourpass_nodes::games::SECTIONS.iter().map(|section| section.name);
        let own: Vec<_> = sections.filter(|name| !fourpass_workshop::is_section_of_others(name, game)).collect();
        assert_eq!(own.len(), 1, "{}: {own:?}", game.target().name);
    }
}
