//! A window that shows no elements is worked by sight, and only with a model that was named for it.

use serde_json::{Value, json};

use super::bed::Bed;
use crate::server::{Reply, Server};
use crate::user::{User, eventually};

fn with_blind_calculator(user: User) -> Bed {
    let bed = Bed::of(user);
    bed.install("blind", "env NO_AT_BRIDGE=1 galculator");
    bed.launch("blind");
    bed
}

#[test]
fn with_no_model_nothing_is_guessed() {
    let bed = with_blind_calculator(User::new());
    assert_eq!(bed.ok("apps")["apps"][0]["transport"], "visual");
    for line in ["click --name 7", "find --role button", "ask 'Is it on?'"] {
        bed.call(line).fails("service_unavailable", 69, "no vision model");
    }
    // What cannot be read is not thereby absent.
    bed.call("assert --text 7 --state disappear").fails(
        "expectation_failed",
        1,
        "could not be read",
    );
}

#[test]
fn a_model_points_and_its_ref_lasts_while_the_pixels_do() {
    let model = Server::start(|request| {
        let body: Value = serde_json::from_str(&request.body).unwrap();
        let parts = &body["messages"][1]["content"];
        assert!(
            parts[0]["image_url"]["url"]
                .as_str()
                .unwrap()
                .starts_with("data:image/png;base64,iVBOR")
        );
        let answer = match parts[1]["text"].as_str().unwrap() {
            "Find the button \"7\"." => "[30, 545, 185, 620]",
            "Find the element \"display\"." => "[30, 100, 970, 240]",
            _ => "[]",
        };
        let choice = json!({ "index": 0, "message": { "role": "assistant", "content": answer }, "finish_reason": "stop" });
        Reply::json(&json!({ "id": "1", "object": "chat.completion", "choices": [choice] }))
    });
    let bed = with_blind_calculator(
        User::new().env("HELVE_VISUAL_MODEL", "chat:eye").env("CHAT_BASE_URL", &model.url),
    );

    let display = bed.find("--name display");
    bed.ok(&format!("assert --ref {display}"));
    let clicked = bed.ok("click --role button --name 7");
    assert_eq!([&clicked["transport"], &clicked["via"]], ["visual", "input"]);
    eventually(|| {
        bed.ok("press ctrl+c");
        (bed.ok("clipboard-read")["text"] == "7").then_some(())
    });
    bed.call(&format!("click {display}")).fails("not_found", 66, "looks different");
    bed.call("click --name Nothing").fails("not_found", 66, "the model sees no");
}
