//! Edits, and undoing them.

use fourpass_graph::{Disk, EditError, Fields, History, OUTPUT, compile};

use crate::{constant_color, material, parse};

fn chain() -> String {
    material(&[r#""a": Number(value: 1)"#, r#""b": Add(a: "a", b: "a.r")"#, r#""c": Add(a: "b")"#], r#"color: "c""#)
}

#[test]
fn illegal_edits_are_refused_and_change_nothing() {
    let mut document = parse(&chain());
    assert_eq!(document.set("a", "value", "c.r"), Err(EditError::Cycle));
    assert_eq!(document.set("a", "value", "a"), Err(EditError::Cycle));
    assert_eq!(document.rename("a", "b"), Err(EditError::IdTaken("b".into())));
    assert_eq!(document.rename("a", "x.y"), Err(EditError::BadId("x.y".into())));
    assert_eq!(document.remove(OUTPUT), Err(EditError::Output));
    assert_eq!(document.reset("z", "a"), Err(EditError::NoSuchNode("z".into())));
    assert_eq!(document.to_text(), chain());
}

#[test]
fn wires_follow_edits() {
    let mut document = parse(&chain());
    document.rename("a", "first").unwrap();
    assert_eq!(document.users("first").map(|node| &*node.id).collect::<Vec<_>>(), ["b"]);
    assert_eq!(constant_color(&compile(&document, &Disk))[0], 2.0);
    document.remove("first").unwrap();
    assert!(document.node("b").unwrap().fields.is_empty());
    document.set("b", "a", "later").unwrap();
    assert!(compile(&document, &Disk).has_errors());
    document.add("later", "Number", Fields::new().with("value", 7.0));
    assert_eq!(constant_color(&compile(&document, &Disk))[0], 7.0);
}

#[test]
fn renaming_a_duplicate_mends_the_file() {
    let text = material(&[r#""a": Time()"#, r#""a": Color()"#], r#"color: "a""#);
    let mut document = parse(&text);
    let marked = compile(&document, &Disk).diagnostics[0].node.clone().unwrap();
    document.rename(&marked, "b").unwrap();
    assert_eq!(document.to_text(), text.replace("\"a\": Color", "\"b\": Color"));
}

#[test]
fn undo_and_redo_bring_back_the_exact_text() {
    let mut history = History::new(parse(&chain()));
    let mut states = vec![(chain(), history.revision())];
    for id in ["a", "b", "c"] {
        history.edit(|it| it.remove(id)).unwrap();
        states.push((history.document().to_text(), history.revision()));
    }
    for state in states.iter().rev().skip(1) {
        history.undo();
        assert_eq!(&(history.document().to_text(), history.revision()), state);
    }
    assert!(!history.can_undo());
    for state in &states[1..] {
        history.redo();
        assert_eq!(&(history.document().to_text(), history.revision()), state);
    }
    assert!(!history.can_redo());
}

#[test]
fn a_gesture_is_one_step_and_a_failed_edit_is_none() {
    let mut history = History::new(parse(&chain()));
    (2..9).for_each(|value| history.gesture(|it| it.set("a", "value", f64::from(value))).unwrap());
    history.end_gesture();
    history.edit(|it| it.remove("b").and_then(|()| it.remove("b"))).unwrap_err();
    assert_eq!(history.document().to_text(), chain().replace("value: 1", "value: 8"));
    history.undo();
    assert_eq!(history.document().to_text(), chain());
    history.edit(|it| it.remove("c")).unwrap();
    assert!(!history.can_redo(), "a new edit ends the old future");
}
