//! Hard pages. `ok` means that input reached its target, and a refusal that none went astray.

use super::Desk;

#[test]
fn a_click_finds_its_way_through_panes_and_around_bars() {
    let desk = Desk::at("scrollers");
    ["Deep", "Tall", "Corner", "Deep"].into_iter().for_each(|name| desk.click(name));
    desk.heard(&["deep", "tall", "corner", "deep"]);
}

#[test]
fn a_click_follows_a_target_that_moves() {
    let desk = Desk::at("shifting");
    ["Keep", "Open drawer", "Confirm"].into_iter().for_each(|name| desk.click(name));
    desk.ok("fill Code x");
    desk.click("Next");
    desk.fails(&format!("click {}", desk.button("Catch me")), 2, "moves or is covered");
    desk.heard(&["keep", "drawer", "confirm", "next"]);
}

#[test]
fn what_takes_no_input_gets_none() {
    let desk = Desk::at("refusals");
    let refusals = [
        ("In a fieldset", "is disabled"),
        ("Said to be off", "is disabled"),
        ("Untouchable", "takes no pointer events"),
        ("Under glass", "is covered by <span>"),
        ("Fades", "is hidden"),
        ("Freezes", "is inert"),
    ];
    let refusals = refusals.map(|(name, why)| (desk.button(name), why));
    let behind = desk.refs("textbox \"Behind\"").remove(0);
    desk.ok("eval \"fades.style.visibility = 'hidden'; freezes.inert = true\"");
    for (target, why) in refusals {
        desk.fails(&format!("click {target}"), 2, &format!("error {target} {why}"));
    }
    desk.fails("fill Locked x", 2, "is disabled");
    desk.fails("fill Size Large", 2, "disabled");
    desk.fails(&format!("click {}", desk.refs("option \"Medium\"")[0]), 2, "is disabled");
    desk.ok("eval 'modal.showModal()'");
    desk.fails(&format!("fill {behind} x"), 2, "a dialog may be in the way");
    desk.heard(&[]);
}

#[test]
fn input_reaches_into_turned_and_mirrored_frames_of_other_sites() {
    let desk = Desk::at("frames");
    assert_eq!(desk.ok("fill Card 4242"), "ok filled textbox \"Card\"");
    desk.click("Pay");
    desk.click("Note");
    let pay = desk.button("Pay");
    desk.ok("eval 'sheet.hidden = false'");
    desk.fails(&format!("click {pay}"), 2, "is covered by <div#sheet> \"Sheet\"");
    desk.ok("eval 'outer.remove()'");
    desk.fails(&format!("click {pay}"), 1, "is stale");
    desk.heard(&["pay 4242", "note"]);
}

#[test]
fn closed_roots_and_a_tampering_page_hide_nothing() {
    let desk = Desk::at("shadows");
    desk.ok("fill Nickname Zoë");
    desk.click("Slotted save");
    let found = desk.ok("find 'plain words'");
    desk.ok(&format!("click {}", found.split(['[', ']']).nth(1).unwrap()));
    desk.heard(&["save Zoë", "plain"]);
}

#[test]
fn a_value_is_read_back() {
    let desk = Desk::at("masks");
    desk.ok_but("fill Phone 5551234567", "reformatted the value: it holds \"(555) 123-4567\"");
    desk.fails("fill Digits 12ab", 2, "did not keep the value: it holds \"12\"");
    desk.fails("fill Short abcd", 2, "takes at most 3 characters, not 4");
    desk.fails("fill Stubborn yours", 2, "it holds \"mine\"");
    desk.fails("fill Deaf x", 2, "it holds \"\"");
    desk.fails("fill Amount ten", 2, "takes a number");
    desk.fails("fill Bait x", 2, "does not take the focus");
    desk.ok("fill Amount -1");
    desk.ok("fill Notes '\"one\"\n東京 😀'");
    desk.ok("fill Short ''");
    let snapshot = desk.ok("snapshot --filter interactive");
    assert!(snapshot.contains("value=\"-1\"") && !snapshot.contains("old"), "{snapshot}");
    desk.heard(&[r#""\"one\"\n東京 😀""#]);
}

#[test]
fn fields_that_take_no_typing_are_set_as_their_pickers_would() {
    let desk = Desk::at("pickers");
    let fills = ["Volume 8", "Colour '#00ff7f'", "Alarm 07:30", "Start 2031-02-03T04:05"];
    for line in fills.into_iter().chain(["Toppings Olives,Capers", "Country 日本"]) {
        desk.ok(&format!("fill {line}"));
    }
    desk.fails("fill Volume 3", 2, "takes a number from 0 to 10 in steps of 2");
    desk.fails("fill Alarm '7.30 pm'", 2, "takes hh:mm");
    desk.fails("fill Country Peru", 2, "has no option \"Peru\"; it has \"Portugal\", \"日本\"");
    desk.ok(&format!("click {}", desk.refs("option \"Portugal\"")[0]));
    desk.heard(&[
        "volume 8",
        "colour #00ff7f",
        "alarm 07:30",
        "start 2031-02-03T04:05",
        "toppings o,c",
        "country jp",
        "country pt",
    ]);
}

#[test]
fn a_toggle_is_clicked_only_if_it_differs() {
    let desk = Desk::at("toggles");
    for line in ["'All rows' off", "News on", "Hand true", "accept checked", "Dark on", "Dark on"] {
        desk.ok(&format!("fill {line}"));
    }
    desk.fails("fill Stuck on", 2, "it was clicked, and did not change");
    desk.fails("fill Hand off", 2, "is a radio button");
    desk.fails("fill News maybe", 2, "takes true, false");
    desk.heard(&["all true", "all false", "hand true", "terms true", "dark true"]);
}

#[test]
fn keys_carry_their_codes() {
    let desk = Desk::at("keys");
    for chord in ["esc", "ctrl shift k", "page_down", "/", "Tab"] {
        assert_eq!(desk.ok(&format!("press {chord}")), "ok pressed");
    }
    desk.ok("fill Query old");
    for chord in ["ctrl+a", "shift n", "1", "Return"] {
        desk.ok(&format!("press {chord}"));
    }
    desk.fails("press Retrun", 2, "Retrun");
    desk.heard(&[
        "Escape Escape 27",
        "K KeyK 75 ctrl shift",
        "PageDown PageDown 34",
        "/ Slash 191",
        "Tab Tab 9",
        "sent N1",
    ]);
}

#[test]
fn dialogs_are_answered_and_reported() {
    let desk = Desk::at("dialogs");
    let click = |name| format!("click {}", desk.button(name));
    desk.ok_but(&click("Warn"), "the alert dialog \"Careful\" was accepted");
    desk.ok_but(&click("Delete"), "was dismissed; a verb with --accept-dialog");
    desk.ok_but(&(click("Delete") + " --accept-dialog"), "was accepted");
    desk.ok("dialog accept Yew");
    desk.ok_but(&click("Rename"), "was accepted");
    desk.ok_but(&click("Rename"), "was dismissed");
    desk.ok_but(&click("Nag"), "and 20 more");
    desk.ok_but(&format!("click {}", desk.link("Leave")), "beforeunload");
    assert!(desk.ok("url").ends_with("/plain.html"));
    desk.heard(&["after alert", "sure false", "sure true", "name Yew", "name null", "nagged"]);
}

#[test]
fn refs_last_as_long_as_their_document() {
    let desk = Desk::at("navigations");
    let here = format!("click {}", desk.button("Here"));
    desk.ok(&format!("click {}", desk.link("Part")));
    desk.click("Push");
    desk.ok(&format!("click {}", desk.link("Nothing")));
    desk.ok_but(&format!("click {}", desk.link("Export")), "downloaded");
    assert!(desk.ok("url").ends_with("/navigations.html?pushed"));
    desk.ok(&here);
    // The click waits for the page that it leads to.
    desk.ok(&format!("click {}", desk.link("Slow")));
    assert!(desk.ok("text").starts_with("Plain page"));
    desk.fails(&here, 1, "is stale or not on the current page.");
    desk.fails("open forward", 2, "there is no page to go forward to");
    desk.ok("open back");
    desk.click("Here");
    desk.heard(&["still here", "still here"]);
}

#[test]
fn a_tab_may_close_under_a_click() {
    let desk = Desk::at("navigations");
    let sign_in = desk.button("Sign in");
    desk.ok_but(&format!("click {sign_in}"), "a new tab opened");
    let tabs = desk.verb("tabs -f json").data();
    assert_eq!((&tabs[0]["active"], &tabs[1]["active"]), (&true.into(), &false.into()));
    desk.ok(&format!("tab {}", tabs[1]["tab_id"].as_str().unwrap()));
    desk.ok("wait --text Allow");
    desk.fails(&format!("click {sign_in}"), 1, "is stale");
    assert_eq!(desk.verb(&format!("click {}", desk.button("Allow"))).status, Some(0));
    crate::user::eventually(|| desk.verb("url").stdout.contains("navigations").then_some(()));
    desk.heard(&["allowed"]);
}

#[test]
fn a_ref_heals_by_its_surroundings_and_never_by_its_place() {
    let desk = Desk::at("lookalikes");
    let buttons = desk.refs("button \"Remove\"");
    desk.ok(&format!("click {}", buttons[0]));
    desk.fails(&format!("click {}", buttons[0]), 1, "is stale");
    desk.ok_but(&format!("click {}", buttons[2]), "now stands for its successor");
    desk.heard(&["Ash", "Cedar"]);
}

#[test]
fn a_password_is_never_printed_or_stored() {
    let desk = Desk::at("password");
    let (show, sign_in) = (desk.button("Show"), desk.button("Sign in"));
    let plan = format!(r#"act '{{"steps": [{{"type": "click", "ref": "{show}"}}]}}' --record"#);
    let lines = [
        "fill Password 'hunter two&three' --record",
        "snapshot",
        &plan,
        &format!("click {sign_in} --har kept.har"),
        "snapshot --record",
        "text",
        "find hunter",
        "eval pw.value",
        "console",
        "network",
        "evidence --no-screenshot",
    ];
    let said: String = lines.map(|line| format!("{:?}\n", desk.verb(line))).concat();
    assert!(said.contains("It is ") && said.contains("typed ") && said.contains("pw="), "{said}");
    assert!(!said.contains("two&three") && !said.contains("two%26three"), "{said}");
    assert!(desk.user.read("kept.har").unwrap().contains("pw="));
    assert_eq!(desk.user.shell("grep -rl -e 'two&three' -e two%26three .").stdout, "");
}

#[test]
fn a_huge_table_gives_bounded_pages_and_is_still_in_reach() {
    let desk = Desk::at("table");
    let first = desk.verb("snapshot -f json").data();
    let text = first["text"].as_str().unwrap();
    assert!(text.chars().count() <= 50_000 && text.ends_with("truncated at 50000 characters."));
    let second = desk.ok(&format!("snapshot --offset {}", first["next_offset"]));
    let shipped = |page: &str| -> Vec<usize> {
        let number =
            |line: &str| line.split_once("button \"Ship ")?.1.split('"').next()?.parse().ok();
        page.lines().filter_map(number).collect()
    };
    let both = [shipped(text), shipped(&second)].concat();
    assert!(both.len() > 500 && both.iter().copied().eq(0..both.len()), "{both:?}");
    let found = desk.verb("find 'Ship 19999 button' -f json").data();
    desk.ok(&format!("click {}", found[0]["ref"].as_str().unwrap()));
    assert!(desk.ok("text").chars().count() <= 50_000);
    desk.heard(&["19999"]);
}

#[test]
fn a_react_app_keeps_what_it_is_given() {
    let desk = Desk::at("react");
    desk.fails(&format!("click {}", desk.button("Add")), 2, "is disabled");
    desk.fails("fill Owner you", 2, "it holds \"me\"");
    desk.ok_but("fill Code ab1", "it holds \"AB1\"");
    for line in ["Due 2031-05-06", "Rank high", "Urgent on"] {
        desk.ok(&format!("fill {line}"));
    }
    for title in ["Oil", "Hone", "Wedge"] {
        desk.ok(&format!("fill Title {title}"));
        desk.ok("press Enter");
    }
    let drops = desk.refs("button \"Drop\"");
    desk.click("Send all");
    desk.fails(&format!("click {}", drops[1]), 2, "is covered by <div> \"Send?\"");
    let step = serde_json::json!({ "type": "click", "ref": desk.button("Yes, send"), "expect": { "type": "text", "text": "Sent 3 tasks" } });
    assert!(desk.ok(&format!("act '{{\"steps\": [{step}]}}'")).starts_with("browser_act: worked"));
    desk.ok_but(&format!("click {}", drops[1]), "successor");
    let text = desk.ok("text");
    assert!(text.contains("Oil") && !text.contains("Hone") && text.contains("Wedge"), "{text}");
    let sent = ["Oil", "Hone", "Wedge"].map(|title| format!("{title} AB1 2031-05-06 high true"));
    desk.heard(&[&sent.join("; ")]);
}

#[test]
fn a_target_need_not_fill_its_box_or_fit_the_middle_of_the_window() {
    let desk = Desk::at("shapes");
    for name in ["Stretched", "Round", "Corner"] {
        desk.ok("scroll top");
        desk.ok(&format!("click {}", desk.link(name)));
    }
    ["Bent", "Flat"].into_iter().for_each(|name| desk.click(name));
    desk.heard(&["stretched", "round", "corner", "bent", "flat"]);
}

#[test]
fn input_that_a_page_takes_in_part_is_told() {
    let desk = Desk::at("fickle");
    let option = |name| desk.refs(&format!("option \"{name}\"")).remove(0);
    desk.ok_but(&format!("click {}", desk.button("Numb")), "got no click");
    desk.ok(&format!("click {} --count 2", desk.button("Steady")));
    desk.fails(&format!("click {} --count 2", desk.button("Jumpy")), 2, "got one click");
    desk.fails(&format!("click {}", option("Undone")), 2, "put another in its place");
    desk.fails(&format!("click {}", option("Veiled")), 2, "is covered by <span>");
    desk.ok_but("fill Month 1", "the value of the option \"2\"");
    desk.ok("fill Month 'New Year'");
    desk.ok("fill Notes 'one\n\nthree'");
    desk.heard(&["twice", "once"]);
}

#[test]
fn text_that_is_not_drawn_yet_or_is_in_a_shadow_root_is_read() {
    let desk = Desk::at("folded");
    assert_eq!(desk.ok("text"), "Top\nDear reader,\nBye\nFar\nMore");
    assert_eq!(desk.ok("text --ref css=i"), "Bye");
    desk.ok("reload");
    assert!(desk.ok("snapshot").contains("StaticText \"Far\"\n  button \"More\""));
    desk.open("frames");
    desk.ok_but("text", "the text of frames is left out");
}

#[test]
fn a_password_stays_hidden_however_it_is_entered_or_drawn() {
    let desk = Desk::of(crate::user::User::new());
    let form = "<form action=/plain.html><input name=p type=password autofocus></form>\
        <input value=dotted style=-webkit-text-security:disc>";
    desk.ok(&format!("open 'URL/html?is={form}'"));
    desk.ok("fill css=input pin");
    desk.ok("eval \"document.forms[0].p.type = 'text'\"");
    let shown = desk.ok("snapshot");
    assert!(shown.contains("\"•••\"") && shown.contains("\"••••••\""), "{shown}");
    desk.ok("reload");
    desk.ok("click css=input");
    desk.verb(r#"act '{"steps": [{"type": "type", "text": "key-by-key\n"}]}'"#);
    assert!(desk.ok("url").ends_with("?p=[redacted]"));
}
