use proptest::prelude::*;
use serde_json::json;

use super::*;

/// A shape as it comes back from its file, with no values.
fn stored(reply: &Value) -> Shape {
    serde_json::from_value(json!(Shape::of(reply))).unwrap()
}

fn lines(old: &Shape, today: &Value) -> Vec<String> {
    let Comparison { moves, losses, .. } = compare(old, &Shape::of(today), &[]);
    let moves =
        moves.iter().map(|it| format!("{} > {} by {}", it.old_path(), it.new_path(), it.basis));
    let losses = losses.iter().map(|loss| {
        loss.candidates.iter().fold(format!("{} ?", loss.path), |line, it| format!("{line} {it}"))
    });
    moves.chain(losses).collect()
}

#[test]
fn a_shape_alone_finds_what_was_moved_respelled_or_nested() {
    let old = stored(
        &json!({ "results": [{ "a": 1, "b": 1, "html_url": "/a", "user": { "login": "x" }, "stars": 1 }] }),
    );
    let today = json!({ "data": { "items": [{ "a": 2, "b": 2, "htmlUrl": "/b", "user_login": "y", "stats": { "stars": 2 } }] } });
    assert_eq!(
        lines(&old, &today),
        [
            "results > data.items by structure",
            "results[].html_url > results[].htmlUrl by name",
            "results[].stars > results[].stats.stars by elimination",
            "results[].user.login > results[].user_login by name",
        ]
    );
}

#[test]
fn a_list_may_gain_or_lose_its_envelope() {
    let (bare, wrapped) = (json!([{ "a": 1 }]), json!({ "page": { "all": [{ "a": 1 }] } }));
    assert_eq!(lines(&stored(&bare), &wrapped), ["$ > page.all by structure"]);
    assert_eq!(lines(&stored(&wrapped), &bare)[0], "page.all > $ by structure");
}

#[test]
fn names_settle_who_gets_a_field_and_never_which_field_it_is() {
    let old = stored(&json!([{ "title": "a", "author": "b" }]));
    assert_eq!(
        lines(&old, &json!([{ "by": "c", "headline": "d" }])),
        ["[].author > [].by by elimination", "[].title > [].headline by elimination"]
    );
    assert_eq!(
        lines(&old, &json!([{ "author": "b", "badge": "c", "headline": "d" }])),
        ["[].title ? [].headline [].badge"]
    );
}

#[test]
fn an_unrelated_name_is_only_ever_a_candidate() {
    let old = stored(&json!([{ "id": 1, "title": "a" }]));
    assert_eq!(lines(&old, &json!([{ "id": 2, "promo": "b" }])), ["[].title ? [].promo"]);
}

#[test]
fn values_tell_an_heir_from_a_newcomer() {
    let old = Shape::of(&json!([{ "id": 1001, "at": "2025-01-01", "title": "Ash handles" }]));
    let today = |more: Value| {
        let mut row = json!({ "id": 1001, "at": "2025-01-01", "name": "Buy now" });
        row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        lines(&old, &json!([row]))
    };
    assert_eq!(today(json!({})), ["[].title ?"]);
    assert_eq!(today(json!({ "ad": { "title": "Sale today" } })), ["[].title ?"]);
    assert_eq!(today(json!({ "x": "Ash handles" })), ["[].title > [].x by values"]);
    assert_eq!(today(json!({ "x": "Ash handles", "y": "Ash handles" })), ["[].title ? [].x [].y"]);
}

#[test]
fn an_error_or_a_last_page_is_no_renaming() {
    let old = stored(&json!({ "id": "a", "next": "/2", "rows": [1] }));
    assert_eq!(lines(&old, &json!({ "fault": "no" })), ["id ?", "next ?", "rows ?"]);
    assert_eq!(lines(&old, &json!({ "id": "b", "previous": "/1", "rows": [] })), ["next ?"]);
}

#[test]
fn what_only_looks_like_an_heir_is_not_taken_for_one() {
    let sure =
        |old: Value, today: Value| compare(&stored(&old), &Shape::of(&today), &[]).moves.len();
    let row = json!({ "id": 1, "city": "a" });
    assert_eq!(sure(json!({ "result": row }), json!({ "error": row })), 0);
    assert_eq!(sure(json!({ "results": [row] }), json!({ "items": [], "featured": [row] })), 0);
    assert_eq!(sure(json!([{ "billing": row }]), json!([{ "shipping": row }])), 0);
    assert_eq!(sure(json!([{ "price": 1 }]), json!([{ "price_cents": 100 }])), 0);
    assert_eq!(
        sure(json!([{ "price": 1 }]), json!([{ "shipping": { "price": 4 }, "amount_due": 20 }])),
        0
    );
    assert_eq!(sure(json!({ "edges": [{ "node": row }] }), json!({ "nodes": [row] })), 3);
}

#[test]
fn a_null_hides_what_is_under_it() {
    let old = stored(&json!([{ "by": { "name": "a" } }]));
    assert_eq!(lines(&old, &json!([{ "by": null, "name": "b" }])), [""; 0]);
}

fn any_reply() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        (0..3).prop_map(Value::from),
        "[ab]{4}".prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("id|Id|url|link|data|7", inner), 0..4)
                .prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #[test]
    fn any_two_replies_compare_and_one_is_itself(old in any_reply(), mut today in any_reply()) {
        prop_assert_eq!(lines(&Shape::of(&old), &old), [""; 0]);
        let found = compare(&Shape::of(&old), &Shape::of(&today), &[]);
        prop_assert!(found.moves.len() < MAX_LOST);
        found.moves.iter().for_each(|it| it.undo(&mut today));
        found.losses.iter().for_each(|loss| loss.fill(&mut today));
    }

    #[test]
    fn a_wrapped_list_is_put_back_as_it_was(rows in prop::collection::vec("[a-z]{4,8}", 1..5), key in "[a-z]{1,8}") {
        let old: Value = rows.iter().map(|name| json!({ "name": name })).collect();
        let mut today = json!({ key: old });
        let found = compare(&Shape::of(&old), &Shape::of(&today), &[]);
        found.moves.iter().for_each(|it| it.undo(&mut today));
        prop_assert_eq!(today, old);
    }
}
