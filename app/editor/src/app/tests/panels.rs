use std::time::Duration;

use fourpass_graph::Choice;
use iced::{Point, Vector};

use super::session::{GRAPH, GRAPH_COLOR, Session};
use crate::command::{Menu, TABLE};

#[test]
fn every_command_is_in_a_menu_and_no_key_is_taken_twice() {
    let mut session = Session::on(GRAPH);
    for &menu in Menu::ALL {
        session.click_on(menu.word());
        TABLE
            .iter()
            .filter(|row| row.menu == menu)
            .for_each(|row| assert!(session.find(row.label).is_some(), "{}", row.label));
        session.press("Escape");
    }
    let mut keys: Vec<_> = TABLE.iter().flat_map(|row| row.keys).collect();
    keys.sort();
    assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
    session.press("F1");
    assert!(session.find("Delete and reconnect").is_some());
}

#[test]
fn menus_and_the_palette_run_commands() {
    let mut session = Session::on(GRAPH);
    session.drag_with(iced::mouse::Button::Right, session.header("tint"), session.header("tint"));
    session.one_step(|session| session.click_on("Connect to output"));
    assert_eq!(session.shown(), Some("tint"));
    session.press("Ctrl+P");
    session.one_step(|session| session.enter("arrange"));
    assert!(session.card("tint").bounds.x < session.card(fourpass_graph::OUTPUT).bounds.x);
}

#[test]
fn the_preview_orbits_scrubs_and_shows_channels() {
    let mut session = Session::on(&GRAPH.replace("x: 0.25, ", "shape: Sawtooth, frequency: 0.2, "));
    let (slider, view) = (Point::new(1090.0, 335.0), Point::new(1090.0, 200.0));
    session.drag(view, view + Vector::new(-60.0, 0.0));
    session.until("the orbit", |session| {
        session.editor.preview.frame.as_ref().is_some_and(|frame| (frame.shot.camera.yaw - 30.0).abs() < 0.01)
    });
    session.drag(slider, slider - Vector::new(300.0, 0.0));
    assert!(!session.editor.preview.clock.is_running());
    session.shows([204, 102, 0]);
    session.click_on("2D");
    session.click_on("G");
    session.shows([102, 102, 102]);
    session.draw();
}

#[test]
fn a_still_material_asks_nothing_more_of_the_workers() {
    let mut session = Session::on(GRAPH);
    session.shows(GRAPH_COLOR);
    session.until("a thumbnail on every node", |session| session.tab().thumbnails.len() == 5);
    assert!(session.editor.preview.clock.is_running());
    assert!((0..10).any(|_| session.reports_in(Duration::from_millis(400)) == 0));
}

#[test]
fn the_shader_is_copied() {
    let mut session = Session::on(GRAPH);
    session.click_on("Shader");
    session.until("the shader", |session| !session.editor.drawer.listing.text.is_empty());
    session.click_on("Copy");
    assert!(session.clipboard.unwrap().contains("@fragment"));
}

#[test]
fn the_start_page_searches_and_opens() {
    let mut session = Session::on(GRAPH);
    session.click_on("Start");
    session.press("Ctrl+F");
    session.type_in("lav");
    assert!(session.find("Harbour water").is_none());
    session.click_on("Lava");
    session.until("the sample", |session| session.editor.tabs.front().is_some_and(|tab| tab.title() == "lava"));
    session.press("Ctrl+R");
    session.enter("test");
    assert_eq!((session.tab().title().as_str(), session.editor.tabs.all().len()), ("test", 2));
}

#[test]
fn a_mesh_file_takes_the_place_of_the_sphere() {
    let mut session = Session::on(GRAPH);
    session.shows(GRAPH_COLOR);
    // Two slivers with a gap in the middle, where the backdrop shows.
    session.write("gap.obj", "v -9 0 -9\nv -8 0 -9\nv -9 1 -9\nv 9 0 9\nv 8 0 9\nv 9 1 9\nf 1 2 3\nf 4 5 6\n");
    session.send(crate::Message::open(session.path("gap.obj")));
    session.shows([20, 22, 27]);
}

#[test]
fn a_right_click_on_a_tab_offers_what_is_done_with_its_file() {
    let mut session = Session::on(GRAPH);
    session.press("Ctrl+N");
    let tab = session.find("test").unwrap().center();
    session.drag_with(iced::mouse::Button::Right, tab, tab);
    session.click_on("Close tab");
    assert_eq!(session.editor.tabs.all().iter().map(|tab| tab.file.clone()).collect::<Vec<_>>(), [None]);
}

#[test]
fn no_page_of_the_drawer_moves_its_bar() {
    let mut session = Session::on(super::session::UNFIT);
    session.press("G");
    session.enter("thug2");
    session.until("the offers", |session| !session.tab().offers().is_empty());
    let with_offers = session.find("Problems");
    session.click_on("Problems");
    assert_eq!(session.find("Problems"), with_offers);
}
