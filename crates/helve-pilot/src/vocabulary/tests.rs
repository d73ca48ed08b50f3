use helve_browser::Spot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn read(vocabulary: &str, name: &str, args: &Value) -> Result<Vec<Act>> {
    let dialect = dialect(vocabulary.parse().unwrap());
    let (object, is_on_grid) = (args.as_object().unwrap(), dialect.is_visual());
    dialect.read(name, Args { object, window: [1920.0, 1080.0], is_on_grid })
}

#[test]
fn each_provider_has_its_own_scale_and_names() {
    let click = |x, y, count| Act::Click {
        spot: Spot::Point([x, y]),
        button: "left".into(),
        count,
        modifiers: Vec::new(),
    };
    let wheel = |by| Act::Wheel { at: [960.0, 540.0], by };
    let cases = [
        (
            "functions",
            "browser_click",
            json!({ "x": 500, "y": 999, "ref": "" }),
            vec![click(500.0, 999.0, 1)],
        ),
        (
            "anthropic",
            "browser",
            json!({ "action": "triple_click", "target": { "x": 5, "y": 9 } }),
            vec![click(5.0, 9.0, 3)],
        ),
        ("google", "click", json!({ "x": 500, "y": 999 }), vec![click(960.0, 1078.0, 1)]),
        ("google", "scroll", json!({ "direction": "up" }), vec![wheel([0.0, -300.0])]),
        ("google", "hotkey", json!({ "keys": ["control", "a"] }), vec![Act::press("control+a")]),
        (
            "yutori",
            "double_click",
            json!({ "coordinates": [1000, 0] }),
            vec![click(1919.0, 0.0, 2)],
        ),
        (
            "yutori",
            "scroll",
            json!({ "coordinates": [500, 500], "direction": "left", "amount": 2 }),
            vec![wheel([-200.0, 0.0])],
        ),
        (
            "yutori-n1",
            "scroll",
            json!({ "coordinates": [500, 500], "direction": "down", "amount": 2 }),
            vec![wheel([0.0, 216.0])],
        ),
        (
            "tzafon",
            "computer",
            json!({ "type": "point_and_type", "x": "250", "y": 500, "text": "a" }),
            vec![click(480.0, 540.0, 1), Act::Type("a".into())],
        ),
        (
            "tzafon",
            "computer",
            json!({ "type": "key", "keys": "[\"ctrl\",\"+\"]" }),
            vec![Act::press("ctrl++")],
        ),
        (
            "tzafon",
            "computer",
            json!({ "type": "click", "button": "back" }),
            vec![Act::open("back")],
        ),
    ];
    for (vocabulary, name, args, acts) in cases {
        assert_eq!(read(vocabulary, name, &args).unwrap(), acts, "{vocabulary} {args}");
    }
    let outside = read("google", "click", &json!({ "x": 1200, "y": 5 })).unwrap_err();
    assert_eq!(outside.message, "(1200, 5) is outside 0 to 1000");
}

#[test]
fn only_a_screenshot_tool_takes_a_screenshot() {
    for vocabulary in Vocabulary::WORDS {
        for Word { name, .. } in dialect(vocabulary.parse().unwrap()).words() {
            let looks = read(vocabulary, &name, &json!({})).is_ok_and(|it| it == [Act::Look(None)]);
            assert_eq!(looks, name.ends_with("screenshot"), "{vocabulary} {name}");
        }
    }
    for action in Word::parse(include_str!("anthropic.yaml"))[0].properties["action"]["enum"]
        .as_array()
        .unwrap()
    {
        let read = read("anthropic", "browser", &json!({ "action": action }));
        assert!(!read.is_err_and(|error| error.message.contains("no action")), "{action}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_point_on_the_grid_is_in_the_window(x in -50.0..1050.0, y in -50.0..1050.0) {
        match read("yutori", "mouse_move", &json!({ "coordinates": [x, y] })).as_deref() {
            Ok([Act::Hover(Spot::Point([x, y]))]) => prop_assert!((0.0..1920.0).contains(x) && (0.0..1080.0).contains(y)),
            _ => prop_assert!([x, y].iter().any(|it: &f64| !(0.0..=1000.0).contains(it))),
        }
    }
}
