use fourpass_graph::OUTPUT;
use iced::keyboard::Modifiers;
use iced::mouse::Button;
use iced::{Point, Vector};

use super::session::{GRAPH, GRAPH_COLOR, Session};

#[test]
fn the_wheel_zooms_about_the_pointer_and_a_right_drag_pans() {
    let mut session = Session::on(GRAPH);
    let (fixed, zoom) = (session.header("pulse"), session.tab().camera.zoom);
    session.scroll(fixed, -2.0);
    assert!(session.tab().camera.zoom < zoom * 0.8 && session.header("pulse").distance(fixed) < 0.1);
    session.drag_with(Button::Right, session.nowhere(), session.nowhere() + Vector::new(30.0, -21.0));
    assert!(session.header("pulse").distance(fixed + Vector::new(30.0, -21.0)) < 0.1);
    assert!(session.editor.popup.is_none() && !session.tab().history().can_undo());
}

#[test]
fn a_box_selects_and_the_selection_drags_as_one() {
    let mut session = Session::on(GRAPH);
    session.drag(session.screen(Point::new(100.0, -30.0)), session.screen(Point::new(20.0, 230.0)));
    assert_eq!(session.selection(), ["pulse", "tint"]);
    session.one_step(|session| {
        session
            .drag(session.header("tint"), session.header("tint") + Vector::new(12.0, -30.0) * session.tab().camera.zoom)
    });
    let positions = ["tint", "pulse", "mixed"].map(|id| session.document().node(id).unwrap().position.unwrap());
    assert_eq!(positions, [[12.0, -30.0], [12.0, 170.0], [260.0, 60.0]]);
    assert_eq!(session.tab().stamp.version, 0, "a move needs no new picture");
    session.click(session.nowhere());
    assert!(session.selection().is_empty());
}

#[test]
fn wires_are_made_from_either_end_moved_and_pulled_off() {
    let mut session = Session::on(GRAPH);
    session.shows(GRAPH_COLOR);
    session.one_step(|session| session.drag(session.output("tint"), session.input("spare", "a")));
    session.one_step(|session| session.drag(session.input("mixed", "layer"), session.output("spare")));
    session.shows([153, 77, 0]);
    session.one_step(|session| session.drag(session.input("mixed", "opacity"), session.input("spare", "b")));
    assert_eq!((session.link("mixed", "opacity"), session.link("spare", "b")), (None, Some("pulse")));
    session.one_step(|session| session.drag(session.input(OUTPUT, "color"), session.nowhere()));
    assert_eq!(session.shown(), None);
}

#[test]
fn an_illegal_wire_says_why() {
    let mut session = Session::on(GRAPH);
    session.drag(session.output("mixed"), session.input("tint", "b"));
    assert!(session.said().contains("depend on itself") && !session.tab().history().can_undo());

    session.drag(session.output("tint"), session.input("mixed", "opacity"));
    assert!(
        session
            .find("“opacity” takes a number, and this wire carries several channels. Which should it read?")
            .is_some()
    );
    session.one_step(|session| session.click_on("Y"));
    assert_eq!(session.link("mixed", "opacity"), Some("tint.y"));
}

#[test]
fn each_search_key_adds_a_node_at_the_pointer() {
    let mut session = Session::on(GRAPH);
    for key in ["Space", "Tab", "Shift+A"] {
        let at = session.nowhere();
        session.point(at);
        session.press(key);
        session.one_step(|session| session.enter("fresnl"));
        assert!(session.screen(session.card("fresnel").bounds.position()).distance(at) < 1.0, "{key}");
        session.press("Ctrl+Z");
    }
}

#[test]
fn a_wire_dropped_on_nothing_offers_the_nodes_that_take_it() {
    let mut session = Session::on(GRAPH);
    session.drag(session.input(OUTPUT, "normal"), session.nowhere());
    session.type_in("uvscroll");
    assert!(session.find("UvScroll").is_none(), "a pair is no normal");
    session.press("Escape");
    session.drag(session.output("pulse"), session.nowhere());
    session.one_step(|session| session.enter("ramp"));
    assert_eq!(session.link("color_ramp", "x"), Some("pulse"));
}

#[test]
fn a_node_dropped_on_a_wire_is_spliced_in_and_dissolves_again() {
    let mut session = Session::on(GRAPH);
    session.one_step(|session| session.carry("spare", session.wire(OUTPUT, "color")));
    assert_eq!((session.link("spare", "a"), session.shown()), (Some("mixed"), Some("spare")));
    session.shows([51, 26, 51]);
    session.one_step(|session| session.press("M"));
    session.shows(GRAPH_COLOR);
    session.one_step(|session| session.press("Shift+X"));
    assert_eq!(session.shown(), Some("mixed"));
    assert!(session.document().node("spare").is_none());
}

#[test]
fn a_splice_pushes_its_neighbours_apart() {
    let mut session = Session::on(GRAPH);
    session.one_step(|session| session.carry("spare", session.wire("mixed", "base")));
    let [tint, spare, mixed, output] = ["tint", "spare", "mixed", OUTPUT].map(|id| session.card(id).bounds);
    assert!(tint.x + tint.width < spare.x && spare.x + spare.width < mixed.x);
    assert_eq!((output.x - mixed.x, session.card("pulse").bounds.x), (380.0, 0.0));
}

#[test]
fn a_node_is_blended_over_the_material_in_free_space() {
    let mut session = Session::on(GRAPH);
    session.select(&["tint"]);
    session.one_step(|session| session.press("B"));
    assert_eq!((session.link("blend", "base"), session.link("blend", "layer")), (Some("mixed"), Some("tint")));
    session.shows([153, 77, 51]);
    let (cards, visible) =
        (&session.tab().diagram.cards, session.tab().camera.on(session.editor.tabs.canvas()).visible());
    assert!(cards.iter().all(|a| cards.iter().all(|b| a.id == b.id || !a.bounds.intersects(&b.bounds))));
    assert!(session.card(OUTPUT).bounds.is_within(&visible));
}

#[test]
fn a_drag_past_the_edge_pulls_the_view() {
    let mut session = Session::on(GRAPH);
    let (home, beyond) = (session.tab().camera.centre, Point::new(session.editor.tabs.canvas().width + 40.0, 300.0));
    session.drag(session.header("spare"), beyond + Vector::new(400.0, 0.0));
    assert!(session.tab().camera.centre.x > home.x && session.tab().camera.centre.y == home.y);
}

#[test]
fn a_stroke_cuts_the_wires_that_it_crosses() {
    let mut session = Session::on(GRAPH);
    session.one_step(|session| {
        session.hold(Modifiers::COMMAND);
        session.drag_with(
            Button::Right,
            session.screen(Point::new(221.0, -20.0)),
            session.screen(Point::new(219.0, 300.0)),
        );
    });
    assert_eq!(
        (session.link("mixed", "base"), session.link("mixed", "opacity"), session.shown()),
        (None, None, Some("mixed"))
    );
}

#[test]
fn a_double_click_reroutes_a_wire_or_previews_a_node() {
    let mut session = Session::on(GRAPH);
    session.one_step(|session| session.double_click(session.wire(OUTPUT, "color")));
    assert_eq!((session.link("reroute", "value"), session.shown()), (Some("mixed"), Some("reroute")));
    session.double_click(session.header("tint"));
    session.shows([204, 102, 0]);
    session.click_on("Show material");
    session.shows(GRAPH_COLOR);
}

#[test]
fn copies_keep_their_wires_and_paste_into_another_window() {
    let mut session = Session::on(GRAPH);
    session.select(&["tint", "mixed"]);
    session.press("Ctrl+C");
    session.one_step(|session| session.press("Ctrl+D"));
    assert_eq!((session.link("mixed_2", "base"), session.link("mixed_2", "opacity")), (Some("tint_2"), Some("pulse")));

    let mut other = Session::on(GRAPH);
    other.clipboard = session.clipboard.clone();
    other.one_step(|other| other.press("Ctrl+V"));
    assert_eq!(other.selection(), ["mixed_2", "tint_2"]);
    assert_eq!((other.link("mixed_2", "base"), other.link("mixed_2", "opacity")), (Some("tint_2"), None));
    other.one_step(|other| other.press("Delete"));
    other.clipboard = Some("not a material".to_owned());
    other.press("Ctrl+V");
    assert_eq!((other.said(), other.document().nodes().len()), ("The clipboard holds no nodes.", 5));
}

#[test]
fn a_frame_carries_its_nodes_and_a_note_resizes() {
    let mut session = Session::on(GRAPH);
    session.select(&["spare"]);
    session.press("Ctrl+J");
    session.enter("Unused");
    assert_eq!(session.card("frame").title, "Unused");
    session.one_step(|session| {
        session
            .drag(session.header("frame"), session.header("frame") + Vector::new(0.0, 40.0) * session.tab().camera.zoom)
    });
    assert_eq!(session.document().node("spare").unwrap().position, Some([260.0, 370.0]));
    session.one_step(|session| session.press("L"));
    assert!(
        session.card("spare").bounds.is_within(&session.card("frame").bounds)
            && session.card("spare").bounds.y != 370.0
    );
    session.press("Ctrl+Z Home");

    session.point(session.nowhere());
    session.press("N");
    session.enter("A \"quoted\" thought");
    let bounds = session.card("note").bounds;
    let grip = session.screen(bounds.position() + Vector::new(bounds.width - 5.0, bounds.height - 5.0));
    session.one_step(|session| session.drag(grip, grip + Vector::new(-30.0, 20.0) * session.tab().camera.zoom));
    assert_eq!(
        (session.value("note", "size"), session.link("note", "text")),
        (Some([190.0, 120.0].into()), Some("A \"quoted\" thought"))
    );
    session.draw();
}

#[test]
fn a_group_draws_the_same_picture_and_can_be_entered() {
    let mut session = Session::on(GRAPH);
    session.select(&["pulse", "mixed"]);
    session.one_step(|session| session.press("Ctrl+G Enter"));
    assert_eq!((session.shown(), session.link("test_group", "base_in")), (Some("test_group"), Some("tint")));
    session.shows(GRAPH_COLOR);
    assert!(session.tab().problems.is_empty(), "{:?}", session.tab().problems);

    session.double_click(session.header("test_group"));
    session.until("the subgraph", |session| session.tab().title() == "test_group" && session.tab().built.is_some());
    session.select(&["pulse"]);
    session.press("Delete Ctrl+S");
    session.until("the save", |session| !session.tab().is_unsaved());
    session.press("Ctrl+W");
    session.shows([0, 0, 204]);
}

#[test]
fn a_group_that_a_wire_leaves_and_rejoins_is_refused() {
    let mut session = Session::on(&GRAPH.replace("Wave(x: 0.25", "Wave(x: \"tint.r\""));
    session.select(&["tint", "mixed"]);
    session.press("Ctrl+G Enter");
    assert!(session.said().contains("comes back") && !session.tab().history().can_undo());
    assert!(!session.path("test_group.mat.ron").exists());
}

#[test]
fn find_the_minimap_and_home_move_the_view() {
    let mut session = Session::on(GRAPH);
    let home = session.tab().camera;
    session.press("Ctrl+F");
    session.enter("spa");
    assert_eq!(
        (session.selection(), session.tab().camera.centre),
        (vec!["spare"], session.card("spare").bounds.center())
    );
    let canvas = session.editor.tabs.canvas();
    session.click(Point::new(canvas.x + canvas.width - 85.0, canvas.y + canvas.height - 58.0));
    assert!(session.tab().camera.centre.distance(home.centre) < 1.0 && session.selection() == ["spare"]);
    session.press("- - Home");
    assert_eq!(session.tab().camera, home);
}

#[test]
fn a_file_with_no_layout_is_laid_out_and_saved_without_one() {
    let text: String = GRAPH.lines().filter(|line| !line.contains("layout")).flat_map(|line| [line, "\n"]).collect();
    let mut session = Session::on(&text);
    let cards = &session.tab().diagram.cards;
    assert!(cards.iter().all(|a| cards.iter().all(|b| a.id == b.id || !a.bounds.intersects(&b.bounds))));
    session.select(&["spare"]);
    let field = session.field("B");
    session.click(field);
    session.enter("0.75");
    session.press("Ctrl+S");
    session.until("the save", |session| !session.tab().is_unsaved());
    assert_eq!(session.read("test.mat.ron"), text.replace("b: 0.5", "b: 0.75"));
}

#[test]
fn opening_the_drawer_pushes_no_node_out_of_view() {
    let mut session = Session::on(GRAPH);
    let canvas = session.editor.tabs.canvas();
    let foot = Point::new(session.header("spare").x, canvas.y + canvas.height - 70.0);
    session.carry("spare", foot);
    let is_seen = |session: &Session| {
        let visible = session.tab().camera.on(session.editor.tabs.canvas()).visible();
        session.tab().diagram.cards.iter().all(|card| card.bounds.is_within(&visible))
    };
    assert!(is_seen(&session));
    session.click_on("Shader");
    session.draw();
    assert!(session.editor.tabs.canvas().height < canvas.height - 200.0 && is_seen(&session));
}
