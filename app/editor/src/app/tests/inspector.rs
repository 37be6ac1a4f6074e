use fourpass_graph::Value;
use iced::{Point, Vector};

use super::session::{GRAPH, Session};

fn with_node(node: &str) -> Session {
    let mut session =
        Session::on(&format!(r#"Material(version: 1, nodes: {{ "it": {node} }}, output: (color: "it"))"#));
    session.select(&["it"]);
    session
}

#[test]
fn dragging_a_number_is_one_step_and_changes_no_instruction() {
    let mut session = Session::on(GRAPH);
    session.select(&["pulse"]);
    let instructions = |session: &Session| {
        session.tab().compiled().unwrap().program.insts().map(|(_, inst)| inst.clone()).collect::<Vec<_>>()
    };
    let (before, field) = (instructions(&session), session.field("Amplitude"));
    session.one_step(|session| session.drag(field, field + Vector::new(60.0, 0.0)));
    assert_eq!(session.value("pulse", "amplitude"), Some(0.8.into()));
    session.shows([41, 20, 163]);
    assert_eq!(instructions(&session), before);
}

#[test]
fn numbers_are_typed_as_people_type_them() {
    let mut session = Session::on(GRAPH);
    session.select(&["pulse"]);
    let field = session.field("Frequency");
    for (typed, value) in [("2,5", 2.5), ("1/4", 0.25), ("12 Hz", 12.0), ("many", 12.0), ("1e99", 12.0)] {
        session.click(field);
        session.enter(typed);
        assert_eq!(session.value("pulse", "frequency"), Some(value.into()), "{typed}");
    }
    assert_eq!(session.said(), "“1e99” is not a number.");
    session.click(field);
    session.type_in("3");
    session.press("Escape");
    assert_eq!((session.value("pulse", "frequency"), session.selection()), (Some(12.0.into()), vec!["pulse"]));

    session.click(field);
    session.type_in("4");
    session.press("Tab");
    session.type_in("0.5");
    session.click(session.header("tint"));
    assert_eq!(
        [session.value("pulse", "frequency"), session.value("pulse", "phase")],
        [Some(4.0.into()), Some(0.5.into())]
    );
}

#[test]
fn a_field_resets_and_a_node_is_renamed() {
    let mut session = Session::on(GRAPH);
    session.select(&["pulse"]);
    let reset = Point::new(crate::app::WINDOW.width - 22.0, session.field("Amplitude").y);
    session.one_step(|session| session.click(reset));
    assert_eq!(session.value("pulse", "amplitude"), None);
    session.press("F2");
    session.enter("tint");
    assert!(session.said().contains("already called"));
    session.press("F2");
    session.one_step(|session| session.enter("beat"));
    assert_eq!((session.link("mixed", "opacity"), session.selection()), (Some("beat"), vec!["beat"]));
}

#[test]
fn the_colour_picker_and_its_hex_field_set_the_colour() {
    let mut session = with_node("Blend()");
    let swatch = session.field("Layer");
    session.click(swatch + Vector::new(170.0, 0.0));
    session.enter("#FF8800");
    session.shows([255, 136, 0]);
    session.click(swatch);
    session.one_step(|session| session.drag(swatch + Vector::new(0.0, 50.0), swatch + Vector::new(-200.0, 0.0)));
    session.shows([255, 255, 255]);
    session.drag(swatch + Vector::new(0.0, 50.0), swatch + Vector::new(300.0, 0.0));
    session.shows([255, 136, 0]);
}

#[test]
fn ramp_stops_are_added_dragged_and_removed() {
    let mut session = with_node("ColorRamp()");
    let positions = |session: &Session| {
        let stops = session.value("it", "stops").unwrap();
        let place = |stop: &Value| stop.as_record().unwrap().get("at").unwrap().as_vector().unwrap().at(0);
        stops.as_list().unwrap().iter().map(|stop| (place(stop) * 20.0).round() / 20.0).collect::<Vec<_>>()
    };
    let label = session.find("Stops").unwrap();
    let at = |across: f32| Point::new(label.x + 6.0 + across * 346.0, label.y + 40.0);
    session.one_step(|session| session.drag(at(0.25), at(0.5)));
    assert_eq!(positions(&session), [0.0, 0.5, 1.0]);
    session.shows([64, 64, 64]);
    session.drag(at(0.0), at(0.75));
    assert_eq!(positions(&session), [0.5, 0.75, 1.0]);
    session.one_step(|session| session.drag_with(iced::mouse::Button::Right, at(0.5), at(0.5)));
    assert_eq!(positions(&session), [0.75, 1.0]);
}

#[test]
fn a_click_on_a_curve_adds_a_key_there() {
    let mut session = with_node("Curve(x: 1.0, keys: [(time: 0.0, value: 0.0), (time: 2.0, value: 0.0)])");
    let label = session.find("Keys").unwrap();
    // The plot spans 0 to 2.4 across its 358 pixels, and -0.15 to 1.15 up its 110.
    session.one_step(|session| session.click(Point::new(label.x + 358.0 / 2.4, label.center_y() + 16.0 + 55.0)));
    session.shows([128, 128, 128]);
}

#[test]
fn frames_are_added_from_files_and_reordered() {
    let mut session = with_node("AnimatedTexmap(time: 0.0)");
    let side = Point::new(920.0, 600.0);
    for (name, color) in [("red.png", [255, 0, 0]), ("green.png", [0, 255, 0])] {
        let file = session.write_image(name, color);
        session.scroll(side, -1.0);
        session.click_on("Add");
        session.enter(file);
    }
    session.shows([255, 0, 0]);
    let id = session.selection()[0].to_owned();
    assert_eq!(session.value(&id, "frames").unwrap().to_string().matches(".png").count(), 2);
    session.scroll(side, 10.0);
    let down = Point::new(crate::app::WINDOW.width - 46.0, session.find("1 of 2").unwrap().center_y());
    session.one_step(|session| session.click(down));
    session.shows([0, 255, 0]);
}

#[test]
fn a_first_frame_brings_those_numbered_after_it() {
    let mut session = Session::on(GRAPH);
    let files = ["fire08", "fire09", "fire10", "fire11", "fire13"]
        .map(|name| session.write_image(&format!("{name}.png"), [9; 3]));
    session.press("Space");
    session.enter("animated");
    session.one_step(|session| session.enter(&files[1]));
    let frames = session.value("fire09", "frames").unwrap().to_string();
    assert_eq!(frames, r#"[(image: "fire09.png"), (image: "fire10.png"), (image: "fire11.png")]"#);
}

#[test]
fn the_surface_is_edited_with_nothing_selected() {
    let mut session = Session::on(GRAPH);
    let flag = session.field("Double sided");
    session.one_step(|session| session.click(flag));
    assert!(session.document().surface().double_sided);
}

#[test]
fn rare_fields_are_folded_under_a_heading_that_names_those_set() {
    let mut session = with_node("Blend(ignore_alpha: true)");
    assert!(session.find("Ignore alpha").is_none());
    session.click_on("More: Ignore alpha");
    let flag = session.field("Ignore alpha");
    session.one_step(|session| session.click(flag));
    assert_eq!(session.value("it", "ignore_alpha"), Some(false.into()));
}

#[test]
fn every_node_has_an_inspector() {
    let mut session = Session::on(GRAPH);
    for &kind in fourpass_nodes::library().nodes() {
        session.send(crate::Message::Editing(crate::editing::Message::Add {
            kind,
            preset: Default::default(),
            at: Point::ORIGIN,
            wire: None,
        }));
        session.editor.popup = None;
        assert!(session.find(kind.name).is_some(), "{}", kind.name);
        session.draw();
        let fields = &session.tab().selected().unwrap().fields;
        assert!(fields.iter().all(|(name, _)| kind.field(name).is_some()), "{}", kind.name);
        session.editor.tabs.front_mut().unwrap().undo();
    }
}

#[test]
fn escape_closes_a_drop_down_list_before_it_deselects() {
    let mut session = with_node("Blend()");
    let mode = session.field("Mode");
    session.click(mode);
    session.press("Escape");
    assert_eq!(session.selection(), ["it"]);
    // The list opens upwards.
    let choice = mode - Vector::new(0.0, 48.0);
    session.click(choice);
    assert_eq!(session.value("it", "mode"), None);
    session.click(mode);
    session.one_step(|session| session.click(choice));
    assert!(session.value("it", "mode").is_some());
}

#[test]
fn a_command_in_the_middle_of_a_drag_ends_its_step() {
    let mut session = with_node("Wave()");
    let drag = |field, to: f64| {
        let address = crate::edit::address::Address::new(Some("it".into()), field);
        crate::Message::Inspector(crate::inspector::Event::Dragged(address, to.into()).into())
    };
    session.send(drag("base", 0.25));
    session.press("Escape");
    session.one_step(|session| session.send(drag("phase", 0.5)));
}

#[test]
fn a_picker_that_opens_low_in_the_inspector_is_scrolled_into_view() {
    let mut session = with_node("Levels()");
    let swatch = session.field("To white");
    // The square, the hues and the numbers, above the status bar.
    let lowest = crate::app::WINDOW.height - 165.0;
    assert!(swatch.y > lowest, "there is room for the picker anyway, at {}", swatch.y);
    session.click(swatch);
    assert!(session.field("To white").y < lowest);
}

#[test]
fn a_dot_in_a_name_is_no_obstacle() {
    let mut session = Session::on(GRAPH);
    session.select(&["tint"]);
    session.press("F2");
    session.enter("Tint no. 1.5");
    assert_eq!(session.link("mixed", "base"), Some("Tint no 1_5"));
}
