//! What is too large to read is never said to be absent, or lost.

use super::bed::Bed;
use crate::drift::warnings;

fn showing(what: &str) -> Bed {
    let bed = Bed::new();
    bed.install("outsized", &format!("{} {what}", Bed::line_of("outsized")));
    bed.launch("outsized");
    bed
}

#[test]
fn a_search_says_that_a_part_went_unread() {
    let bed = showing("levels 101");
    bed.find("--name 'Level 100'");
    for line in ["find --name 'Level 101'", "observe 'Level 101'"] {
        assert_eq!(warnings(&bed.call(line)), ["a part of outsized could not be read"]);
    }
    let ran = bed.call("click --name 'Level 101'");
    ran.fails("not_found", 66, "Level 101");
    assert!(ran.stderr.contains("could not be read"), "{ran:?}");
}

#[test]
fn a_list_that_is_too_long_to_search_is_named() {
    let ran = showing("rows 20000").call("find --name 'Item 19999'");
    let warning = "a list of outsized has over 20000 cells, so only those in view were searched";
    assert_eq!(warnings(&ran), [warning]);
}

#[test]
fn text_that_is_added_past_what_is_read_back_is_unverified() {
    let bed = showing("field 4194304");
    let ran = bed.call(&format!("type {} a", bed.find("--role textarea")));
    assert_eq!(ran.data()["verified"], false);
    assert!(warnings(&ran)[0].contains("first 4194304 characters"), "{ran:?}");
}
