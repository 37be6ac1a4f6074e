//! Parameters, and editing subgraphs in place.

use fourpass_graph::{OUTPUT, Value};
use iced::{Point, Vector};

use super::session::{GRAPH, GRAPH_COLOR, Session};
use crate::Message;
use crate::edit::paths;

/// Gives `level` times a half, as a colour and as `half`.
const DIM: &str = r#"Material(
    version: 1,
    nodes: {
        "level": Parameter(value: 1, range: (0, 2)),
        "dimmed": Multiply(a: "level", b: 0.5),
        "half": Result(value: "dimmed"),
    },
    output: (color: "dimmed"),
)
"#;
const USER: &str = r#"Material(
    version: 1,
    // A comment, which must stay.
    nodes: { "dim": Subgraph(file: "dim.mat.ron", level: 0.8) },
    output: (color: "dim.half"),
)
"#;

fn on_user() -> Session {
    let home = tempfile::tempdir().unwrap();
    for (name, text) in [("dim", DIM), ("user", USER), ("other", USER), ("stranger", GRAPH)] {
        fourpass_graph::fs::write(&home.path().join(format!("work/{name}.mat.ron")), text.as_bytes()).unwrap();
    }
    let file = home.path().join("work/user.mat.ron");
    Session::start(home, vec![file])
}

fn enter_dim(session: &mut Session) {
    session.double_click(session.header("dim"));
    session.until("the subgraph", |session| session.tab().title() == "dim" && session.tab().built.is_some());
}

fn rename(session: &mut Session, id: &str, name: &str) {
    session.select(&[id]);
    session.press("F2");
    session.enter(name);
}

#[test]
fn an_input_is_exposed_with_its_name_value_and_range() {
    let mut session = Session::on(&GRAPH.replace("opacity: \"pulse\"", "opacity: 0.5"));
    session.point(session.cell("mixed", "opacity", 0).center());
    session.one_step(|session| session.press("E"));
    assert_eq!(session.link("mixed", "opacity"), Some("opacity"));
    let given = ["value", "range"].map(|name| session.value("opacity", name));
    assert_eq!(given, [Some(0.5.into()), Some([0.0, 1.0].into())]);
    session.shows(GRAPH_COLOR);
    let cards = &session.tab().diagram.cards;
    assert!(cards.iter().all(|a| cards.iter().all(|b| a.id == b.id || !a.bounds.intersects(&b.bounds))));

    session.point(session.cell("mixed", "mode", 0).center());
    session.press("E");
    assert!(session.said().contains("cannot be a parameter"));
}

#[test]
fn a_parameter_from_a_dropped_wire_or_from_the_list_takes_the_input_s_place() {
    let mut session = Session::on(GRAPH);
    session.drag(session.input("mixed", "layer"), session.nowhere());
    session.one_step(|session| session.enter("parameter"));
    assert_eq!(session.value("layer", "value"), Some([0.0, 0.0, 0.8, 1.0].into()));
    session.select(&["mixed"]);
    session.press("E");
    session.one_step(|session| session.enter("base"));
    assert_eq!((session.link("mixed", "base"), session.link("base", "value")), (Some("base"), Some("tint")));
    session.shows(GRAPH_COLOR);
    rename(&mut session, "base", "file");
    assert!(session.document().node("file").is_none() && session.said().contains("another name"));
    rename(&mut session, "base", "muted?");
    assert!(session.document().node("muted?").is_none() && session.said().contains("“muted”"));
}

#[test]
fn exposed_coordinates_still_follow_the_mesh() {
    let mut session = Session::on(r#"Material(version: 1, nodes: { "it": Checker() }, output: (color: "it"))"#);
    session.point(session.input("it", "uv") + Vector::new(30.0, 0.0));
    session.press("E");
    let source = session.link("uv", "value").unwrap();
    assert_eq!(session.document().node(source).unwrap().kind, "Uv");
}

#[test]
fn a_subgraph_s_slider_has_the_range_of_its_parameter() {
    let mut session = on_user();
    let cell = session.cell("dim", "level", 0).center();
    session.drag(cell, cell + Vector::new(300.0, 0.0));
    assert_eq!(session.value("dim", "level"), Some(2.0.into()));
}

#[test]
fn a_subgraph_is_edited_under_the_preview_of_its_parent() {
    let mut session = on_user();
    enter_dim(&mut session);
    session.shows([102; 3]);
    session.click_cell("dimmed", "b", 0);
    session.enter("0.25");
    session.shows([51; 3]);
    session.click_on("By itself");
    session.shows([64; 3]);
    session.draw();

    // The first step of the breadcrumb.
    let bar = session.find("By itself").unwrap();
    session.click(Point::new(20.0, bar.center_y()));
    assert_eq!((session.tab().title().as_str(), session.read("dim.mat.ron").as_str()), ("user", DIM));
    session.shows([51; 3]);
    session.press("Ctrl+S");
    session.until("both saves", |session| session.editor.tabs.all().iter().all(|tab| !tab.is_unsaved()));
    assert_eq!(session.read("dim.mat.ron"), DIM.replace("0.5", "0.25"));
}

#[test]
fn leaving_closes_a_subgraph_that_was_only_looked_at_and_discarding_restores_its_users() {
    let mut session = on_user();
    enter_dim(&mut session);
    session.press("Shift+Enter");
    assert_eq!((session.tab().title().as_str(), session.editor.tabs.all().len()), ("user", 1));
    session.click(session.nowhere());
    enter_dim(&mut session);
    session.click_cell("dimmed", "b", 0);
    session.enter("1");
    session.shows([204; 3]);
    session.press("Ctrl+W");
    session.click_on("Don't save");
    session.shows([102; 3]);
}

#[test]
fn renaming_a_parameter_mends_open_users_and_offers_to_mend_those_beside_it() {
    let mut session = on_user();
    enter_dim(&mut session);
    rename(&mut session, "level", "gain");
    let user = |session: &Session| session.editor.tabs.all()[0].document().to_text();
    assert_eq!(user(&session), USER.replace("level", "gain"));
    session.until("the offer", |session| session.editor.popup.is_some());
    assert!(session.find("Mend 1 other material?").is_some() && session.read("other.mat.ron") == USER);
    session.click_on("Save and mend");
    session.until("the mending", |session| session.said() == "Mended 1 material.");
    assert_eq!(session.read("other.mat.ron"), USER.replace("level", "gain"));
    assert!(session.read("dim.mat.ron").contains(r#""gain": Parameter"#));
    assert_eq!(session.read("stranger.mat.ron"), GRAPH);
    session.shows([102; 3]);

    session.press("Ctrl+Z");
    assert_eq!(user(&session), USER, "an undo is a renaming too");
}

#[test]
fn a_mending_that_is_put_off_happens_at_the_save_whatever_the_name_is_by_then() {
    let mut session = on_user();
    enter_dim(&mut session);
    rename(&mut session, "level", "gain");
    session.until("the offer", |session| session.editor.popup.is_some());
    session.click_on("Cancel");
    rename(&mut session, "gain", "amount");
    assert_eq!(session.read("other.mat.ron"), USER);
    session.press("Ctrl+S");
    session.until("the mending", |session| session.read("other.mat.ron") != USER);
    assert_eq!(session.read("other.mat.ron"), USER.replace("level", "amount"));
}

#[test]
fn a_closed_user_in_the_folder_of_a_recent_file_is_mended_too() {
    let mut session = on_user();
    let far = USER.replace("dim.mat", "../dim.mat");
    session.write("floors/tiles.mat.ron", &far);
    session.open("floors/tiles.mat.ron");
    session.press("Ctrl+W");
    enter_dim(&mut session);
    rename(&mut session, "level", "gain");
    session.until_shown("Mend 2 other materials?");
    session.click_on("Save and mend");
    session.until("the mending", |session| session.said() == "Mended 2 materials.");
    assert_eq!(session.read("floors/tiles.mat.ron"), far.replace("level", "gain"));
}

#[test]
fn the_way_back_from_a_subgraph_survives_a_restart() {
    let mut session = on_user();
    enter_dim(&mut session);
    session.press("Ctrl+Q");
    let mut session = session.restart();
    session.until_shown("In user");
    assert_eq!(session.tab().title(), "dim");
    session.command("Leave");
    assert_eq!(session.tab().title(), "user");
}

#[test]
fn a_user_that_was_left_unmended_can_move_its_value_to_the_new_name() {
    let mut session = on_user();
    enter_dim(&mut session);
    rename(&mut session, "level", "gain");
    session.until("the offer", |session| session.editor.popup.is_some());
    session.click_on("Leave them as they are");
    session.press("Ctrl+S");
    session.until("the save", |session| !session.tab().is_edited());
    session.open("other.mat.ron");
    session.until("the build", |session| session.tab().built.is_some());
    assert_eq!(session.document().to_text(), USER);
    session.select(&["dim"]);
    let list = session.field("level") + Vector::new(0.0, 12.0);
    session.one_step(|session| {
        session.click(list);
        session.point(list - Vector::new(0.0, 24.0));
        session.click(list - Vector::new(0.0, 24.0));
    });
    assert_eq!([session.value("dim", "gain"), session.value("dim", "level")], [Some(0.8.into()), None]);
}

#[test]
fn a_subgraph_saved_under_another_name_is_offered_to_its_other_open_users() {
    let mut session = on_user();
    session.open("other.mat.ron");
    session.until("the build", |session| session.tab().built.is_some());
    session.write("closed.mat.ron", USER);
    enter_dim(&mut session);
    rename(&mut session, "level", "gain");
    session.until("the offer", |session| session.editor.popup.is_some());
    session.press("Escape Ctrl+Shift+S");
    session.enter(session.path("mine"));
    session.until_shown("Use mine in place of dim?");
    session.click_on("Use the new one");
    let switched = USER.replace("dim.mat", "mine.mat").replace("level", "gain");
    assert_eq!(session.editor.tabs.all()[0].document().to_text(), switched);
    // The old file keeps the old name, and so must those that still use it.
    session.reports_in(std::time::Duration::from_millis(50));
    assert_eq!([session.read("dim.mat.ron"), session.read("closed.mat.ron")], [DIM, USER]);
}

#[test]
fn renaming_a_result_mends_the_wires_that_read_it() {
    let mut session = on_user();
    enter_dim(&mut session);
    rename(&mut session, "half", "shade");
    session.until("the offer", |session| session.editor.popup.is_some());
    session.press("Escape Shift+Enter");
    assert_eq!((session.link(OUTPUT, "color"), session.read("other.mat.ron").as_str()), (Some("dim.shade"), USER));
    session.shows([102; 3]);
}

#[test]
fn a_subgraph_saved_under_another_name_takes_its_node_along() {
    let mut session = on_user();
    enter_dim(&mut session);
    session.press("Ctrl+Shift+S");
    session.enter(session.path("mine"));
    session.until("the move", |session| session.tab().title() == "mine");
    session.press("Shift+Enter");
    assert_eq!(session.link("dim", "file"), Some("mine.mat.ron"));
}

#[test]
fn subgraphs_beside_the_material_are_in_the_search_and_take_a_wire() {
    let mut session = on_user();
    session.send(Message::open(session.path("stranger.mat.ron")));
    session.until("the tab", |session| session.tab().title() == "stranger" && session.tab().built.is_some());
    session.drag(session.output("pulse"), session.nowhere());
    session.one_step(|session| session.enter("dim"));
    assert_eq!((session.link("dim", "file"), session.link("dim", "level")), (Some("dim.mat.ron"), Some("pulse")));
}

#[test]
fn a_built_in_subgraph_is_edited_as_a_copy() {
    let mut session = Session::on(GRAPH);
    session.point(session.nowhere());
    session.press("Space");
    session.enter("flow map");
    assert_eq!(session.value("flow_map", "file"), Some(Value::from("builtin:flow_map")));
    session.press("Enter");
    session.click_on("Edit a copy");
    session.until("the copy", |session| session.tab().file == Some(session.path("flow_map.mat.ron")));
    session.press("Shift+Enter");
    assert_eq!(session.link("flow_map", "file"), Some("flow_map.mat.ron"));
}

#[test]
fn a_group_takes_the_name_that_is_typed_and_a_new_material_finds_it() {
    let mut session = Session::on(GRAPH);
    session.select(&["pulse", "mixed"]);
    session.press("Ctrl+G");
    session.enter("blue wash");
    assert_eq!(session.link("blue_wash", "file"), Some("blue_wash.mat.ron"));
    session.press("Ctrl+N Space");
    session.enter("blue wash");
    assert_eq!(session.link("blue_wash", "file").map(Into::into), Some(session.path("blue_wash.mat.ron")));
}

#[test]
fn a_group_in_the_library_stays_there_when_its_user_is_saved() {
    let mut session = Session::on(GRAPH);
    session.select(&["pulse", "mixed"]);
    session.press("Ctrl+G");
    session.click_on("Group into my library");
    session.press("Ctrl+S");
    session.until("the save", |session| !session.tab().is_unsaved());
    assert_eq!(session.link("test_group", "file"), Some("../data/library/test_group.mat.ron"));
    session.shows(GRAPH_COLOR);
}

#[test]
fn the_nodes_of_a_subgraph_are_pictured_with_the_inputs_that_it_is_given() {
    let mut session = on_user();
    session.write("user.mat.ron", &USER.replace("level: 0.8)", r#"level: "dimmed"), "dimmed": Add(a: 0.1, b: 0.3)"#));
    session.until("the reload", |session| session.document().node("dimmed").is_some());
    enter_dim(&mut session);
    session.select(&["level"]);
    session.press("V");
    session.shows([102; 3]);
    session.click_on("By itself");
    session.shows([255; 3]);
}

#[test]
fn a_parameter_of_any_name_is_set_saved_and_read_again() {
    for (name, field) in [("Moss Level", "Moss_Level"), ("2nd (m²)", "_2nd_m"), ("höhe-\"x\"", "höhe_x")] {
        let mut session = on_user();
        enter_dim(&mut session);
        rename(&mut session, "level", name);
        session.until("the offer", |session| session.editor.popup.is_some());
        session.press("Escape Shift+Enter");
        session.shows([102; 3]);
        session.click_cell("dim", field, 0);
        session.enter("0.4");
        session.press("Ctrl+S");
        session.until("both saves", |session| session.editor.tabs.all().iter().all(|tab| !tab.is_unsaved()));
        assert_eq!(session.read("user.mat.ron"), USER.replace("level: 0.8", &format!("{field}: 0.4")));
        let mut session = session.restart();
        session.until("the tabs", |session| session.editor.tabs.front().is_some_and(|tab| tab.title() == "user"));
        session.shows([51; 3]);
    }
}

/// A new material in which a wave feeds the group `moss`, which holds an `hsv`.
fn group_in_new_material(session: &mut Session) {
    session.press("Ctrl+N Space");
    session.enter("wave");
    session.press("O");
    session.point(session.nowhere());
    session.press("Space");
    session.enter("hsv");
    session.press("O Ctrl+G");
    session.enter("moss");
}

#[test]
fn the_open_tab_of_a_new_material_s_group_moves_with_the_first_save() {
    let mut session = Session::on(GRAPH);
    group_in_new_material(&mut session);
    session.press("Enter");
    session.until("the subgraph", |session| session.tab().title() == "moss" && session.tab().built.is_some());
    session.click_cell("hsv", "hue", 0);
    session.enter("77");
    session.press("Shift+Enter Ctrl+Shift+S");
    session.enter(session.path("tiles"));
    let moved = Some(session.path("moss.mat.ron"));
    session.until("the move", |session| session.editor.tabs.all().iter().any(|tab| tab.file == moved));
    assert!(session.read("moss.mat.ron").contains("hue: 77"));
    assert_eq!(session.link("moss", "file"), Some("moss.mat.ron"));
    assert!(session.editor.tabs.all().iter().all(|tab| !tab.is_unsaved()));
    session.press("Enter");
    assert_eq!((&session.tab().file, session.editor.tabs.all().len()), (&moved, 3));
}

#[test]
fn a_group_s_input_has_the_type_of_what_reads_it_and_takes_the_material() {
    let mut session = Session::on(
        &GRAPH.replace(r#"base: "tint""#, r#"base: "pulse""#).replace(r#"opacity: "pulse""#, "opacity: 0.5"),
    );
    session.select(&["mixed"]);
    session.press("Ctrl+G");
    session.enter("wash");
    assert!(session.read("wash.mat.ron").contains(r#""base_in": Parameter(value: (0.5, 0.5, 0.5, 1))"#));
    session.point(session.nowhere());
    session.press("Space");
    session.enter("wash");
    assert!(session.said().starts_with("O applies wash_2"));
    session.until("its inputs", |session| session.card("wash_2").is_idle_effect());
    session.press("O");
    assert_eq!((session.link("wash_2", "base_in"), session.link(OUTPUT, "color")), (Some("wash"), Some("wash_2")));
}

#[test]
fn a_blend_s_mode_is_found_by_a_paint_program_s_name() {
    let mut session = Session::on(GRAPH);
    session.click_cell("mixed", "mode", 0);
    session.enter("multiply");
    assert_eq!(session.value("mixed", "mode"), Some(Value::Word("Modulate".to_owned())));
}

#[test]
fn an_undo_or_a_paste_after_the_first_save_keeps_to_the_group_that_has_moved() {
    let mut session = Session::on(GRAPH);
    group_in_new_material(&mut session);
    session.press("Ctrl+C M Ctrl+S");
    session.enter(session.path("tiles"));
    session.until("the save", |session| !session.tab().is_unsaved());
    let used =
        |session: &Session| paths::tidy(&session.document().folder().join(session.link("moss", "file").unwrap()));
    session.press("Ctrl+Z");
    assert_eq!((session.value("moss", "muted"), used(&session)), (None, session.path("moss.mat.ron")));
    session.press("Ctrl+N Ctrl+V");
    session.until("the paste", |session| session.document().node("moss").is_some());
    assert_eq!(used(&session), session.path("moss.mat.ron"));
}

#[test]
fn the_group_of_an_unsaved_material_is_in_another_s_search() {
    let mut session = Session::on(GRAPH);
    group_in_new_material(&mut session);
    let file = session.link("moss", "file").map(str::to_owned);
    session.press("Ctrl+N Space");
    session.enter("moss");
    assert_eq!(session.link("moss", "file"), file.as_deref());
}

#[test]
fn a_renaming_outlasts_an_undo_in_its_user_and_reaches_the_file_that_save_as_leaves() {
    let mut session = on_user();
    session.click_cell("dim", "level", 0);
    session.enter("0.4");
    enter_dim(&mut session);
    rename(&mut session, "level", "gain");
    session.until("the offer", |session| session.editor.popup.is_some());
    session.click_on("Save and mend");
    session.until("the mending", |session| session.said() == "Mended 1 material.");
    session.press("Shift+Enter Ctrl+Z");
    let mended = USER.replace("level", "gain");
    assert_eq!((session.document().to_text(), session.read("user.mat.ron").as_str()), (mended.clone(), USER));
    session.press("Ctrl+Shift+S");
    session.enter(session.path("copy"));
    session.until("the old file", |session| session.read("user.mat.ron") == mended);
}
