//! A session's steps as an operation.

use serde_json::json;

use super::Desk;

#[test]
fn the_steps_that_worked_run_again_with_other_values() {
    let desk = Desk::at("plain");
    desk.user.call("learn shop order --flow -s t").fails("empty_result", 66, "no click");
    desk.open("order");
    for line in [
        "fill item elm",
        "fill item 'Ash handle'",
        "fill password hunter2-secret",
        "fill 'gift wrap' true",
        "fill 'card number' 4242424242424242",
        "eval 1",
    ] {
        desk.ok(line);
    }
    desk.fails(&format!("click {}", desk.button("Express")), 2, "disabled");
    let find = desk.button("Find");
    let act = |target: &str, text| {
        format!(
            "act '{}'",
            json!({ "steps": [{ "type": "click", "ref": target, "timeout_ms": 1500, "expect": { "type": "text", "text": text } }] })
        )
    };
    desk.fails(&act(&find, "Never"), 1, "didnt");
    desk.ok(&format!("click {find}"));
    desk.ok("wait 300");
    let order = act(&desk.button("Order"), "Ordered Ash handle;");
    desk.user.call(&format!("browser -s t {order} --accept-dialog")).data();

    let envelope = desk.user.call("learn shop order --flow -s t --from 2").json();
    assert_eq!(envelope["meta"]["warnings"], json!(["left out, since no step repeats it: eval"]));
    let text = desk.user.read(".helve/adapters/shop/order.yaml").unwrap();
    let steps: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("  - ")).collect();
    assert_eq!(
        steps[1..9],
        [
            r#"type: { role: textbox, name: Item, text: "${{ args.item }}" }"#,
            r#"type: { role: textbox, name: Password, text: "${{ env.SHOP_PASSWORD }}" }"#,
            r#"type: { role: checkbox, name: Gift wrap, text: "${{ args.gift_wrap }}" }"#,
            r#"type: { role: textbox, name: Card number, text: "${{ env.SHOP_CARD_NUMBER }}" }"#,
            "click: { role: button, name: Find }",
            "evaluate: \"void (was => window.confirm = () => (window.confirm = was, true))(window.confirm)\"",
            r#"click: { role: button, name: Order, near: "${{ args.item }}" }"#,
            r#"wait: { text: "Ordered ${{ args.item }};" }"#,
        ]
    );
    let listed = desk.ok("steps");
    let kept = text.clone() + &listed;
    assert!(!kept.contains("hunter2") && !kept.contains("42424"), "{kept}");

    let run = |line: &str| {
        desk.user.shell(&format!(
            "SHOP_CARD_NUMBER=1 SHOP_PASSWORD=four $HELVE -f json shop order {line}"
        ))
    };
    let said = run("'Oak wedge' --gift-wrap false").column("text");
    assert!(
        said[0].as_str().unwrap().ends_with("Ordered Oak wedge; wrapped: false; letters: 4"),
        "{said}"
    );
    run("Glue").fails("selector_miss", 1, "2 elements are button \"Order\" near \"Glue\"");
    assert_eq!(desk.ok("steps --clear"), listed);
    assert_eq!(desk.ok("steps"), "");
}
