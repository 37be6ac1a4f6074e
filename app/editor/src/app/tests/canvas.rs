use fourpass_graph::OUTPUT;
use iced::keyboard::Modifiers;
use iced::mouse::Button;
use iced::{Point, Vector};

use super::session::{GRAPH, GRAPH_COLOR, Session};

#[test]
fn the_wheel_zooms_about_the_pointer_and_a_right_drag_pans() {
    let mut it = Session::on(GRAPH);
    let (fixed, zoom) = (it.header("pulse"), it.tab().camera.zoom);
    it.scroll(fixed, -2.0);
    assert!(it.tab().camera.zoom < zoom * 0.8 && it.header("pulse").distance(fixed) < 0.1);
    it.drag_with(Button::Right, it.nowhere(), it.nowhere() + Vector::new(30.0, -21.0));
    assert!(it.header("pulse").distance(fixed + Vector::new(30.0, -21.0)) < 0.1);
    assert!(it.editor.popup.is_none() && !it.tab().history().can_undo());
}

#[test]
fn a_box_selects_and_the_selection_drags_as_one() {
    let mut it = Session::on(GRAPH);
    it.drag(it.screen(Point::new(100.0, -30.0)), it.screen(Point::new(20.0, 230.0)));
    assert_eq!(it.selection(), ["pulse", "tint"]);
    it.one_step(|it| it.drag(it.header("tint"), it.header("tint") + Vector::new(12.0, -30.0) * it.tab().camera.zoom));
    let positions = ["tint", "pulse", "mixed"].map(|id| it.document().node(id).unwrap().position.unwrap());
    assert_eq!(positions, [[12.0, -30.0], [12.0, 170.0], [260.0, 60.0]]);
    assert_eq!(it.tab().stamp.version, 0, "a move needs no new picture");
    it.click(it.nowhere());
    assert!(it.selection().is_empty());
}

#[test]
fn wires_are_made_from_either_end_moved_and_pulled_off() {
    let mut it = Session::on(GRAPH);
    it.shows(GRAPH_COLOR);
    it.one_step(|it| it.drag(it.output("tint"), it.input("spare", "a")));
    it.one_step(|it| it.drag(it.input("mixed", "layer"), it.output("spare")));
    it.shows([153, 77, 0]);
    it.one_step(|it| it.drag(it.input("mixed", "opacity"), it.input("spare", "b")));
    assert_eq!((it.link("mixed", "opacity"), it.link("spare", "b")), (None, Some("pulse")));
    it.one_step(|it| it.drag(it.input(OUTPUT, "color"), it.nowhere()));
    assert_eq!(it.shown(), None);
}

#[test]
fn an_illegal_wire_says_why() {
    let mut it = Session::on(GRAPH);
    it.drag(it.output("mixed"), it.input("tint", "b"));
    assert!(it.said().contains("depend on itself") && !it.tab().history().can_undo());

    it.drag(it.output("tint"), it.input("mixed", "opacity"));
    assert!(it.find("“opacity” takes a number, but this wire has 3 components.").is_some());
    it.one_step(|it| it.click_on("Y"));
    assert_eq!(it.link("mixed", "opacity"), Some("tint.y"));
}

#[test]
fn each_search_key_adds_a_node_at_the_pointer() {
    let mut it = Session::on(GRAPH);
    for key in ["Space", "Tab", "Shift+A"] {
        let at = it.nowhere();
        it.point(at);
        it.press(key);
        it.one_step(|it| it.enter("fresnl"));
        assert!(it.screen(it.card("fresnel").bounds.position()).distance(at) < 1.0, "{key}");
        it.press("Ctrl+Z");
    }
}

#[test]
fn a_wire_dropped_on_nothing_offers_the_nodes_that_take_it() {
    let mut it = Session::on(GRAPH);
    it.drag(it.input(OUTPUT, "normal"), it.nowhere());
    it.type_in("uvscroll");
    assert!(it.find("UvScroll").is_none(), "a pair is no normal");
    it.press("Escape");
    it.drag(it.output("pulse"), it.nowhere());
    it.one_step(|it| it.enter("ramp"));
    assert_eq!(it.link("color_ramp", "x"), Some("pulse"));
}

#[test]
fn a_node_dropped_on_a_wire_is_spliced_in_and_dissolves_again() {
    let mut it = Session::on(GRAPH);
    it.one_step(|it| it.drag(it.screen(it.card("spare").bounds.center()), it.wire(OUTPUT, "color")));
    assert_eq!((it.link("spare", "a"), it.shown()), (Some("mixed"), Some("spare")));
    it.shows([51, 26, 51]);
    it.one_step(|it| it.press("M"));
    it.shows(GRAPH_COLOR);
    it.one_step(|it| it.press("Shift+X"));
    assert_eq!(it.shown(), Some("mixed"));
    assert!(it.document().node("spare").is_none());
}

#[test]
fn a_splice_pushes_its_neighbours_apart() {
    let mut it = Session::on(GRAPH);
    it.one_step(|it| it.drag(it.screen(it.card("spare").bounds.center()), it.wire("mixed", "base")));
    let [tint, spare, mixed, output] = ["tint", "spare", "mixed", OUTPUT].map(|id| it.card(id).bounds);
    assert!(tint.x + tint.width < spare.x && spare.x + spare.width < mixed.x);
    assert_eq!((output.x - mixed.x, it.card("pulse").bounds.x), (380.0, 0.0));
}

#[test]
fn a_node_is_blended_over_the_material_in_free_space() {
    let mut it = Session::on(GRAPH);
    it.select(&["tint"]);
    it.one_step(|it| it.press("B"));
    assert_eq!((it.link("blend", "base"), it.link("blend", "layer")), (Some("mixed"), Some("tint")));
    it.shows([153, 77, 51]);
    let (cards, visible) = (&it.tab().diagram.cards, it.tab().camera.on(it.editor.tabs.canvas()).visible());
    assert!(cards.iter().all(|a| cards.iter().all(|b| a.id == b.id || !a.bounds.intersects(&b.bounds))));
    assert!(it.card(OUTPUT).bounds.is_within(&visible));
}

#[test]
fn a_drag_past_the_edge_pulls_the_view() {
    let mut it = Session::on(GRAPH);
    let (home, beyond) = (it.tab().camera.centre, Point::new(it.editor.tabs.canvas().width + 40.0, 300.0));
    it.drag(it.header("spare"), beyond + Vector::new(400.0, 0.0));
    assert!(it.tab().camera.centre.x > home.x && it.tab().camera.centre.y == home.y);
}

#[test]
fn a_stroke_cuts_the_wires_that_it_crosses() {
    let mut it = Session::on(GRAPH);
    it.one_step(|it| {
        it.hold(Modifiers::COMMAND);
        it.drag_with(Button::Right, it.screen(Point::new(221.0, -20.0)), it.screen(Point::new(219.0, 300.0)));
    });
    assert_eq!((it.link("mixed", "base"), it.link("mixed", "opacity"), it.shown()), (None, None, Some("mixed")));
}

#[test]
fn a_double_click_reroutes_a_wire_or_previews_a_node() {
    let mut it = Session::on(GRAPH);
    it.one_step(|it| it.double_click(it.wire(OUTPUT, "color")));
    assert_eq!((it.link("reroute", "value"), it.shown()), (Some("mixed"), Some("reroute")));
    it.double_click(it.header("tint"));
    it.shows([204, 102, 0]);
    it.click_on("Show material");
    it.shows(GRAPH_COLOR);
}

#[test]
fn copies_keep_their_wires_and_paste_into_another_window() {
    let mut it = Session::on(GRAPH);
    it.select(&["tint", "mixed"]);
    it.press("Ctrl+C");
    it.one_step(|it| it.press("Ctrl+D"));
    assert_eq!((it.link("mixed_2", "base"), it.link("mixed_2", "opacity")), (Some("tint_2"), Some("pulse")));

    let mut other = Session::on(GRAPH);
    other.clipboard = it.clipboard.clone();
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
    let mut it = Session::on(GRAPH);
    it.select(&["spare"]);
    it.press("Ctrl+J");
    it.enter("Unused");
    assert_eq!(it.card("frame").title, "Unused");
    it.one_step(|it| it.drag(it.header("frame"), it.header("frame") + Vector::new(0.0, 40.0) * it.tab().camera.zoom));
    assert_eq!(it.document().node("spare").unwrap().position, Some([260.0, 370.0]));
    it.one_step(|it| it.press("L"));
    assert!(it.card("spare").bounds.is_within(&it.card("frame").bounds) && it.card("spare").bounds.y != 370.0);
    it.press("Ctrl+Z Home");

    it.point(it.nowhere());
    it.press("N");
    it.enter("A \"quoted\" thought");
    let bounds = it.card("note").bounds;
    let grip = it.screen(bounds.position() + Vector::new(bounds.width - 5.0, bounds.height - 5.0));
    it.one_step(|it| it.drag(grip, grip + Vector::new(-30.0, 20.0) * it.tab().camera.zoom));
    assert_eq!(
        (it.value("note", "size"), it.link("note", "text")),
        (Some([190.0, 120.0].into()), Some("A \"quoted\" thought"))
    );
    it.draw();
}

#[test]
fn a_group_draws_the_same_picture_and_can_be_entered() {
    let mut it = Session::on(GRAPH);
    it.select(&["pulse", "mixed"]);
    it.one_step(|it| it.press("Ctrl+G"));
    assert_eq!((it.shown(), it.link("test_group", "tint_in")), (Some("test_group"), Some("tint")));
    it.shows(GRAPH_COLOR);
    assert!(it.tab().problems.is_empty(), "{:?}", it.tab().problems);

    it.double_click(it.header("test_group"));
    it.until("the subgraph", |it| it.tab().title() == "test_group" && it.tab().built.is_some());
    it.select(&["pulse"]);
    it.press("Delete Ctrl+S");
    it.until("the save", |it| !it.tab().is_unsaved());
    it.press("Ctrl+W");
    it.shows([0, 0, 204]);
}

#[test]
fn a_group_that_a_wire_leaves_and_rejoins_is_refused() {
    let mut it = Session::on(&GRAPH.replace("Wave(x: 0.25", "Wave(x: \"tint.r\""));
    it.select(&["tint", "mixed"]);
    it.press("Ctrl+G");
    assert!(it.said().contains("comes back") && !it.tab().history().can_undo());
    assert!(!it.path("test_group.mat.ron").exists());
}

#[test]
fn find_the_minimap_and_home_move_the_view() {
    let mut it = Session::on(GRAPH);
    let home = it.tab().camera;
    it.press("Ctrl+F");
    it.enter("spa");
    assert_eq!((it.selection(), it.tab().camera.centre), (vec!["spare"], it.card("spare").bounds.center()));
    let canvas = it.editor.tabs.canvas();
    it.click(Point::new(canvas.x + canvas.width - 85.0, canvas.y + canvas.height - 58.0));
    assert!(it.tab().camera.centre.distance(home.centre) < 1.0 && it.selection() == ["spare"]);
    it.press("- - Home");
    assert_eq!(it.tab().camera, home);
}

#[test]
fn a_file_with_no_layout_is_laid_out_and_saved_without_one() {
    let text: String = GRAPH.lines().filter(|line| !line.contains("layout")).flat_map(|line| [line, "\n"]).collect();
    let mut it = Session::on(&text);
    let cards = &it.tab().diagram.cards;
    assert!(cards.iter().all(|a| cards.iter().all(|b| a.id == b.id || !a.bounds.intersects(&b.bounds))));
    it.select(&["spare"]);
    let field = it.field("B");
    it.click(field);
    it.enter("0.75");
    it.press("Ctrl+S");
    it.until("the save", |it| !it.tab().is_unsaved());
    assert_eq!(it.read("test.mat.ron"), text.replace("b: 0.5", "b: 0.75"));
}
