use fourpass_graph::Value;
use iced::{Point, Vector};

use super::session::{GRAPH, Session};

fn with_node(node: &str) -> Session {
    let mut it = Session::on(&format!(r#"Material(version: 1, nodes: {{ "it": {node} }}, output: (color: "it"))"#));
    it.select(&["it"]);
    it
}

#[test]
fn dragging_a_number_is_one_step_and_changes_no_instruction() {
    let mut it = Session::on(GRAPH);
    it.select(&["pulse"]);
    let instructions =
        |it: &Session| it.tab().compiled().unwrap().program.insts().map(|(_, inst)| inst.clone()).collect::<Vec<_>>();
    let (before, field) = (instructions(&it), it.field("Amplitude"));
    it.one_step(|it| it.drag(field, field + Vector::new(60.0, 0.0)));
    assert_eq!(it.value("pulse", "amplitude"), Some(0.8.into()));
    it.shows([41, 20, 163]);
    assert_eq!(instructions(&it), before);
}

#[test]
fn numbers_are_typed_as_people_type_them() {
    let mut it = Session::on(GRAPH);
    it.select(&["pulse"]);
    let field = it.field("Frequency");
    for (typed, value) in [("2,5", 2.5), ("1/4", 0.25), ("12 Hz", 12.0), ("many", 12.0), ("1e99", 12.0)] {
        it.click(field);
        it.enter(typed);
        assert_eq!(it.value("pulse", "frequency"), Some(value.into()), "{typed}");
    }
    assert_eq!(it.said(), "“1e99” is not a number.");
    it.click(field);
    it.type_in("3");
    it.press("Escape");
    assert_eq!((it.value("pulse", "frequency"), it.selection()), (Some(12.0.into()), vec!["pulse"]));

    it.click(field);
    it.type_in("4");
    it.press("Tab");
    it.type_in("0.5");
    it.click(it.header("tint"));
    assert_eq!([it.value("pulse", "frequency"), it.value("pulse", "phase")], [Some(4.0.into()), Some(0.5.into())]);
}

#[test]
fn a_field_resets_and_a_node_is_renamed() {
    let mut it = Session::on(GRAPH);
    it.select(&["pulse"]);
    let reset = Point::new(crate::app::WINDOW.width - 22.0, it.field("Amplitude").y);
    it.one_step(|it| it.click(reset));
    assert_eq!(it.value("pulse", "amplitude"), None);
    it.press("F2");
    it.enter("tint");
    assert!(it.said().contains("already called"));
    it.press("F2");
    it.one_step(|it| it.enter("beat"));
    assert_eq!((it.link("mixed", "opacity"), it.selection()), (Some("beat"), vec!["beat"]));
}

#[test]
fn the_colour_picker_and_its_hex_field_set_the_colour() {
    let mut it = with_node("Blend()");
    let swatch = it.field("Layer");
    it.click(swatch + Vector::new(170.0, 0.0));
    it.enter("#FF8800");
    it.shows([255, 136, 0]);
    it.click(swatch);
    it.one_step(|it| it.drag(swatch + Vector::new(0.0, 50.0), swatch + Vector::new(-200.0, 0.0)));
    it.shows([255, 255, 255]);
    it.drag(swatch + Vector::new(0.0, 50.0), swatch + Vector::new(300.0, 0.0));
    it.shows([255, 136, 0]);
}

#[test]
fn ramp_stops_are_added_dragged_and_removed() {
    let mut it = with_node("ColorRamp()");
    let places = |it: &Session| {
        let stops = it.value("it", "stops").unwrap();
        let place = |stop: &Value| stop.as_record().unwrap().get("at").unwrap().as_vector().unwrap().at(0);
        stops.as_list().unwrap().iter().map(|stop| (place(stop) * 20.0).round() / 20.0).collect::<Vec<_>>()
    };
    let label = it.find("Stops").unwrap();
    let at = |across: f32| Point::new(label.x + 6.0 + across * 346.0, label.y + 40.0);
    it.one_step(|it| it.drag(at(0.25), at(0.5)));
    assert_eq!(places(&it), [0.0, 0.5, 1.0]);
    it.shows([64, 64, 64]);
    it.drag(at(0.0), at(0.75));
    assert_eq!(places(&it), [0.5, 0.75, 1.0]);
    it.one_step(|it| it.drag_with(iced::mouse::Button::Right, at(0.5), at(0.5)));
    assert_eq!(places(&it), [0.75, 1.0]);
}

#[test]
fn a_click_on_a_curve_adds_a_key_there() {
    let mut it = with_node("Curve(x: 1.0, keys: [(time: 0.0, value: 0.0), (time: 2.0, value: 0.0)])");
    let label = it.find("Keys").unwrap();
    // The plot spans 0 to 2.4 across its 358 pixels, and -0.15 to 1.15 up its 110.
    it.one_step(|it| it.click(Point::new(label.x + 358.0 / 2.4, label.center_y() + 16.0 + 55.0)));
    it.shows([128, 128, 128]);
}

#[test]
fn frames_are_added_from_files_and_reordered() {
    let mut it = with_node("AnimatedTexmap(time: 0.0)");
    let side = Point::new(920.0, 600.0);
    for (name, color) in [("red.png", [255, 0, 0]), ("green.png", [0, 255, 0])] {
        let file = it.write_image(name, color);
        it.scroll(side, -1.0);
        it.click_on("Add");
        it.enter(file);
    }
    it.shows([255, 0, 0]);
    let id = it.selection()[0].to_owned();
    assert_eq!(it.value(&id, "frames").unwrap().to_string().matches(".png").count(), 2);
    it.scroll(side, 10.0);
    let down = Point::new(crate::app::WINDOW.width - 46.0, it.find("1 of 2").unwrap().center_y());
    it.one_step(|it| it.click(down));
    it.shows([0, 255, 0]);
}

#[test]
fn a_first_frame_brings_those_numbered_after_it() {
    let mut it = Session::on(GRAPH);
    let files =
        ["fire08", "fire09", "fire10", "fire11", "fire13"].map(|name| it.write_image(&format!("{name}.png"), [9; 3]));
    it.press("Space");
    it.enter("animated");
    it.one_step(|it| it.enter(&files[1]));
    let frames = it.value("fire09", "frames").unwrap().to_string();
    assert_eq!(frames, r#"[(image: "fire09.png"), (image: "fire10.png"), (image: "fire11.png")]"#);
}

#[test]
fn the_surface_is_edited_with_nothing_selected() {
    let mut it = Session::on(GRAPH);
    let flag = it.field("Double sided");
    it.one_step(|it| it.click(flag));
    assert!(it.document().surface().double_sided);
}

#[test]
fn rare_fields_are_folded_under_a_heading_that_names_those_set() {
    let mut it = with_node("Blend(ignore_alpha: true)");
    assert!(it.find("Ignore alpha").is_none());
    it.click_on("More: Ignore alpha");
    let flag = it.field("Ignore alpha");
    it.one_step(|it| it.click(flag));
    assert_eq!(it.value("it", "ignore_alpha"), Some(false.into()));
}

#[test]
fn every_node_has_an_inspector() {
    let mut it = Session::on(GRAPH);
    for &kind in fourpass_nodes::library().nodes() {
        it.send(crate::app::editing::Message::Add { kind, at: Point::ORIGIN, wire: None }.into());
        it.editor.popup = None;
        assert!(it.find(kind.name).is_some(), "{}", kind.name);
        it.draw();
        let fields = &it.tab().selected().unwrap().fields;
        assert!(fields.iter().all(|(name, _)| kind.field(name).is_some()), "{}", kind.name);
        it.editor.tabs.front_mut().unwrap().undo();
    }
}

#[test]
fn escape_closes_a_drop_down_list_before_it_deselects() {
    let mut it = with_node("Blend()");
    let mode = it.field("Mode");
    it.click(mode);
    it.press("Escape");
    assert_eq!(it.selection(), ["it"]);
    // The list opens upwards.
    let choice = mode - Vector::new(0.0, 48.0);
    it.click(choice);
    assert_eq!(it.value("it", "mode"), None);
    it.click(mode);
    it.one_step(|it| it.click(choice));
    assert!(it.value("it", "mode").is_some());
}

#[test]
fn a_command_in_the_middle_of_a_drag_ends_its_step() {
    let mut it = with_node("Wave()");
    let drag = |field, to: f64| {
        let address = crate::edit::address::Address::new(Some("it".into()), field);
        crate::Message::Inspector(crate::inspector::Event::Dragged(address, to.into()).into())
    };
    it.send(drag("base", 0.25));
    it.press("Escape");
    it.one_step(|it| it.send(drag("phase", 0.5)));
}
