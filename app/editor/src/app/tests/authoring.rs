//! The short ways through everyday jobs: effects on a material, and heights through filters.

use super::session::{GRAPH, Session};
use crate::Message;
use crate::app::WINDOW;
use crate::preview::{self, Lighting};

const WALL: &str = r#"Material(
    version: 1,
    nodes: { "bricks": Bricks(), "soft": Blur(color: "bricks", size: 64) },
    output: (color: "soft"),
    layout: { "bricks": (0, 0), "soft": (260, 0), ".output": (760, 0) },
)"#;

#[test]
fn an_effect_that_is_sent_to_the_output_works_on_the_material() {
    let mut session = Session::on(GRAPH);
    session.point(session.nowhere());
    session.press("Space");
    session.enter("hsv");
    session.one_step(|session| session.press("O"));
    assert_eq!((session.shown(), session.link("hsv", "color")), (Some("hsv"), Some("mixed")));
}

#[test]
fn a_node_that_is_added_on_a_wire_goes_into_it() {
    let mut session = Session::on(GRAPH);
    session.point(session.wire(fourpass_graph::OUTPUT, "color"));
    session.press("Space");
    session.one_step(|session| session.enter("hsv"));
    assert_eq!((session.shown(), session.link("hsv", "color")), (Some("hsv"), Some("mixed")));
}

#[test]
fn a_height_goes_through_a_filter_and_on_to_a_normal_with_no_question() {
    let mut session = Session::on(WALL);
    session.drag(session.output("bricks"), session.screen(iced::Point::new(260.0, 260.0)));
    session.enter("slope blur");
    assert_eq!((session.link("slope_blur", "color"), session.link("slope_blur", "height")), (Some("bricks"), None));

    session.until("the thumbnail", |session| session.tab().thumbnails.contains_key("soft"));
    session.drag(session.output("soft"), session.screen(iced::Point::new(540.0, 220.0)));
    session.enter("normal");
    assert_eq!(session.link("normal_from_height", "height"), Some("soft.r"));
    assert!(session.editor.popup.is_none());
}

#[test]
fn the_light_is_remembered() {
    let mut session = Session::on(GRAPH);
    session.send(Message::Preview(preview::Message::Lighting(Lighting::Dusk)));
    session.press("Ctrl+Q");
    assert_eq!(session.restart().tab().setup.lighting, Lighting::Dusk);
}

#[test]
fn a_slow_filter_stops_for_the_button_on_the_status_bar() {
    let mut session = Session::on(GRAPH);
    let slow = r#"Material(version: 1, output: (color: "baked"), nodes: {
        "clouds": SolidNoise(detail: 15, distortion: 1, w: "clock", dimensions: 4), "clock": Time(),
        "baked": Bake(color: "clouds.color", size: 1024, frames: 60) })"#;
    session.write("test.mat.ron", slow);
    session.until_shown("Running filters");
    let title = session.find("Running filters").unwrap();
    session.click(iced::Point::new(WINDOW.width - 20.0, title.center_y()));
    session.until("the filter to stop", |session| {
        let built = session.tab().built.iter();
        built.flat_map(|built| &built.loaded.diagnostics).any(|said| said.message == "the filter was cancelled")
    });
    assert!(!session.editor.status.is_busy());
}

#[test]
fn a_built_in_picture_is_shown_if_it_comes_first_and_has_its_own_heading() {
    let mut session = Session::on(GRAPH);
    session.press("Ctrl+N");
    session.point(session.nowhere());
    session.press("Space");
    session.enter("wood");
    assert_eq!(session.shown(), Some("wood"));
    assert!(session.find("Wood").is_some(), "{:?}", session.texts());
}
