//! From traffic to adapters, the likeliest first.

use helve_core::text::numbered;
use helve_core::{Effect, Object};
use helve_drift::names::words;
use serde::Serialize;
use serde_json::Value;

use crate::Rehearsal;
use crate::endpoint::{self, Endpoint, Reading, is_id, is_routing, stem};
use crate::har::{Body, Data, Exchange, Traffic};
use crate::request::Template;
use crate::rows::{self, Layout, Place};
use crate::secrets::Secrets;
use crate::slots::{MAX_SLOTS, is_one_of, slots};
use crate::yaml::{Yaml, hole, member};

/// How many rows a fixture keeps.
const KEPT_ROWS: usize = 5;

/// How the names start of what changes something, whatever its method.
const DEEDS: &[&str] = &[
    "add",
    "cancel",
    "create",
    "delete",
    "destroy",
    "logout",
    "remove",
    "send",
    "signout",
    "subscribe",
    "toggle",
    "unsubscribe",
    "update",
    "vote",
];

/// An adapter that has not been tried yet.
#[derive(Debug)]
pub struct Draft {
    /// What to call it.
    pub command: String,
    /// The file.
    pub text: String,
    /// Its method and path.
    pub request: String,
    /// Its `paginate` scheme, if it has one.
    pub paging: Option<String>,
    /// The credentials that it refers to, and how to provide each.
    pub needs: Vec<String>,
    /// The arguments of its fixture.
    pub args: Object,
    /// The reply of its fixture.
    pub rehearsal: Rehearsal,
    worth: (bool, bool, usize),
}

/// An endpoint that gets no adapter.
#[derive(Debug, Serialize)]
pub struct Skipped {
    /// Its method and path.
    pub request: String,
    /// Why.
    pub reason: String,
}

/// What some traffic has to teach.
#[derive(Debug, Default)]
pub struct Lesson {
    /// The likeliest first.
    pub drafts: Vec<Draft>,
    /// What had records, and was left.
    pub skipped: Vec<Skipped>,
}

/// Whether the end of a request's path, or its `action`, tells the service to do something.
fn names_a_deed(request: &Exchange) -> bool {
    let last =
        request.segments().into_iter().rfind(|it| !it.is_empty() && !is_id(it)).map(str::to_owned);
    let given = request
        .url
        .query_pairs()
        .filter(|(name, _)| is_one_of(&["action", "cmd", "do", "method", "op"], name));
    let mut all = last.into_iter().chain(given.map(|(_, value)| value.into()));
    all.any(|name| {
        is_one_of(DEEDS, &name) || words(&name).first().is_some_and(|word| DEEDS.contains(&&**word))
    })
}

/// The most that a request can change, or why it is not repeated. No name makes it a read.
fn effect(endpoint: &Endpoint<'_>) -> Result<Effect, &'static str> {
    let (model, document) =
        (endpoint.model, endpoint.model.graphql().filter(|it| it.contains('{')));
    let is_write = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .any(|word| ["mutation", "subscription"].contains(&word))
    };
    match (model.method.as_str(), document) {
        ("GET", _) if names_a_deed(model) => Ok(Effect::UnknownWrite),
        ("GET", _) => Ok(Effect::Read),
        ("POST", _) if matches!(endpoint.reading, Reading::Html(_)) => {
            Err("it submits a form; learn that with --flow")
        }
        ("POST", Some(document)) if !is_write(&document) => Ok(Effect::Read),
        ("POST", None) if endpoint.is_list() => Ok(Effect::UnknownWrite),
        _ => Err("it looks like a write"),
    }
}

/// The words of the last part of a route that names something.
fn subject(endpoint: &Endpoint<'_>, route: &str) -> Vec<String> {
    let named = if let Body::Json(body) = &endpoint.model.body {
        body["operationName"].as_str()
    } else {
        None
    };
    let field = match &endpoint.reading {
        Reading::Json(place) if endpoint.model.graphql().is_some() => {
            place.path.get(1).map(String::as_str)
        }
        _ => None,
    };
    let is_word = |it: &&str| it.starts_with(char::is_alphabetic) && !is_routing(it);
    let mut segments = route.rsplit('/').map(|it| stem(it).0).filter(is_word);
    let mut subject = words(named.or(field).or(segments.next()).unwrap_or_default());
    subject.retain(|word| word.is_ascii() && word.len() < 30);
    subject.truncate(4);
    if subject.is_empty() {
        vec![if endpoint.is_list() { "list" } else { "get" }.to_owned()]
    } else {
        subject
    }
}

/// The steps after the fetch, the names of the columns, and the one that every row has.
fn shaping(endpoint: &Endpoint<'_>, is_paged: bool) -> (Vec<Yaml>, Vec<String>, Option<String>) {
    let place = match &endpoint.reading {
        Reading::Json(place) => place,
        Reading::Html(listing) => return (vec![listing.step()], listing.names(), None),
    };
    let select = |path: String| Yaml::map([("select", Yaml::text(path))]);
    let read =
        |path: &[String]| path.iter().fold("item".to_owned(), |all, key| all + &member(key, false));
    let mut steps = match place {
        _ if is_paged => Vec::new(),
        Place { path, layout: Layout::Table(header) } => {
            let pairs = format!("{}.map((name, at) => [name, row[at]])", read(header));
            let zip = hole(&format!("{}.map(row => Object.fromEntries({pairs}))", read(path)));
            vec![
                Yaml::map([("map", Yaml::map([("rows", Yaml::text(zip))]))]),
                select("0.rows".to_owned()),
            ]
        }
        Place { path, .. } => Vec::from_iter((!path.is_empty()).then(|| select(path.join(".")))),
    };
    if place.layout == Layout::Keyed {
        steps.push(Yaml::map([(
            "to_entries",
            Yaml::map([("value_name", Yaml::text("data"))]).inline(),
        )]));
    }
    let records = endpoint.records();
    let columns = rows::columns(&records);
    // A query in a language of its own chooses its own columns.
    let is_free = slots(endpoint.model).iter().any(|(slot, _)| slot.name() == "sql");
    if is_free || columns.is_empty() {
        return (steps, Vec::new(), None);
    }
    steps.push(rows::map_step(&columns, &records));
    (steps, columns.iter().map(|it| it.name.clone()).collect(), rows::required(&columns, &records))
}

/// The model's reply with few rows and no credential, and how many rows that is.
fn rehearsal(endpoint: &Endpoint<'_>, secrets: &Secrets) -> (Rehearsal, usize) {
    match (&endpoint.reading, &endpoint.model.data) {
        (Reading::Html(listing), Data::Html(page)) => {
            let body = secrets.mask_text(&listing.trim(page, KEPT_ROWS));
            (
                Rehearsal { content_type: "text/html; charset=utf-8", body },
                listing.count.min(KEPT_ROWS),
            )
        }
        (reading, _) => {
            let (mut reply, mut count) = (endpoint.model.json().clone(), 1);
            if let Reading::Json(Place { path, layout }) = reading {
                let pointer: String = path
                    .iter()
                    .map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")))
                    .collect();
                match reply.pointer_mut(&pointer) {
                    Some(Value::Array(all)) => {
                        all.truncate(KEPT_ROWS);
                        count = all.len();
                    }
                    Some(Value::Object(all)) if *layout == Layout::Keyed => {
                        *all = std::mem::take(all).into_iter().take(KEPT_ROWS).collect();
                        count = all.len();
                    }
                    _ => {}
                }
            }
            secrets.mask(&mut reply, "");
            (Rehearsal { content_type: "application/json", body: reply.to_string() }, count)
        }
    }
}

fn draft(site: &str, endpoint: &Endpoint<'_>, secrets: &Secrets) -> Result<Draft, String> {
    let effect = effect(endpoint)?;
    let Template { options, arguments, login, paging, size, reads_cookies, route } =
        Template::of(site, endpoint, secrets)
            .ok_or_else(|| format!("it has more than the limit of {MAX_SLOTS} parameters"))?;
    let (model, is_json) = (endpoint.model, matches!(endpoint.reading, Reading::Json(_)));
    let (host, subject) = (model.url.host_str().unwrap_or_default(), subject(endpoint, &route));
    let (shaping, names, required) = shaping(endpoint, paging.is_some());
    let is_search = arguments.0.iter().any(|it| it.name == "query");
    let verb = if is_search {
        "Search"
    } else if endpoint.is_list() {
        "List"
    } else {
        "Get one of"
    };
    let about = subject
        .iter()
        .filter(|word| !["search", "list", "get"].contains(&word.as_str()))
        .cloned()
        .collect::<Vec<_>>()
        .join(" ");
    let description =
        format!("{verb} {} on {site}", if about.is_empty() { "the records" } else { &about });

    let limit = || {
        Yaml::map([
            ("type", Yaml::text("int")),
            ("default", Yaml::value(size.filter(|_| paging.is_none()).unwrap_or(20))),
            ("minimum", Yaml::value(1)),
            ("description", Yaml::text("The most rows")),
        ])
    };
    let mut declared = arguments.to_yaml(3);
    declared.extend(endpoint.is_list().then(|| ("limit".to_owned(), limit().inline())));
    let retry =
        (model.method == "GET" && effect == Effect::Read).then(|| ("retry", Yaml::value(2)));
    let fetch = Yaml::map(
        [(if is_json { "fetch" } else { "fetch_text" }, Yaml::map(options))]
            .into_iter()
            .chain(retry),
    );
    let cut = (endpoint.is_list() && paging.is_none())
        .then(|| Yaml::map([("limit", Yaml::text(hole("args.limit")))]));
    let expect: Vec<_> = [
        (!endpoint.is_list()).then(|| ("min_rows", Yaml::value(1))),
        required.map(|name| ("required", Yaml::words([name]))),
    ]
    .into_iter()
    .flatten()
    .collect();
    let mut file = vec![
        ("helve", Yaml::value(1)),
        ("description", Yaml::text(description)),
        ("domain", Yaml::text(host)),
    ];
    file.extend(login.keys(reads_cookies));
    file.push(("operation_effect", Yaml::text(effect.as_str())));
    file.extend((!declared.is_empty()).then_some(("args", Yaml::Map(declared))));
    file.extend((!names.is_empty()).then(|| ("columns", Yaml::words(rows::shown(&names)))));
    file.push(("pipeline", Yaml::List([fetch].into_iter().chain(shaping).chain(cut).collect())));
    file.extend((!expect.is_empty()).then(|| ("expect", Yaml::map(expect))));
    let doubt = (effect != Effect::Read).then_some(
        "Its request may change something. If it only reads, change its effect to `read`.",
    );
    let text = Yaml::map(file).into_file(
        &["Learned from recorded traffic."].into_iter().chain(doubt).collect::<Vec<_>>(),
    );

    let ((rehearsal, count), mut args) = (rehearsal(endpoint, secrets), arguments.examples());
    args.extend(endpoint.is_list().then(|| ("limit".to_owned(), count.into())));
    if secrets.are_in(&text.replace(host, "").replace(site, ""))
        || secrets.are_in(&Value::from(args.clone()).to_string())
    {
        return Err(
            "a credential is a part of its request in a way that cannot be referred to".into()
        );
    }
    let mut command = subject.join("-");
    if !endpoint.is_list() && route.ends_with('}') && command.len() > 3 && !command.ends_with("ss")
    {
        command.truncate(command.trim_end_matches('s').len());
    }
    Ok(Draft {
        command,
        text,
        request: format!("{} {route}", model.method),
        paging: paging.map(|it| it.by.to_owned()),
        needs: login.needs(site, host, reads_cookies),
        args,
        rehearsal,
        worth: (
            !arguments.0.is_empty(),
            is_json,
            endpoint.samples.len() * count * names.len().max(1),
        ),
    })
}

/// The adapters for `site` that `traffic` gives grounds for.
pub fn learn(site: &str, traffic: &Traffic) -> Lesson {
    let all = endpoint::endpoints(&traffic.exchanges);
    let (secrets, mut lesson) = (Secrets::of(traffic, &all), Lesson::default());
    let has_lists = all.iter().any(Endpoint::is_list);
    for endpoint in &all {
        let request =
            secrets.mask_text(&format!("{} {}", endpoint.model.method, endpoint.model.url.path()));
        let is_setup = |draft: &Draft| has_lists && !endpoint.is_list() && !draft.worth.0;
        match draft(site, endpoint, &secrets) {
            Ok(draft) if !is_setup(&draft) => lesson.drafts.push(draft),
            left => {
                let reason = left
                    .err()
                    .unwrap_or_else(|| "it gives one fixed object, as a page's settings do".into());
                lesson
                    .skipped
                    .push(Skipped { request: helve_core::text::excerpt(&request, 200), reason });
            }
        }
    }
    lesson.drafts.sort_by_key(|draft| std::cmp::Reverse(draft.worth));
    for at in 0..lesson.drafts.len() {
        let (earlier, own) = (&lesson.drafts[..at], &lesson.drafts[at].command);
        let free = numbered(own).find(|name| earlier.iter().all(|it| it.command != *name));
        lesson.drafts[at].command = free.unwrap_or_default();
    }
    lesson
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn drafts(request: Value) -> Vec<Draft> {
        lesson(request).drafts
    }

    fn lesson(request: Value) -> Lesson {
        let rows = json!([{ "id": 1, "name": "oak" }, { "id": 2, "name": "elm" }]);
        let content = json!({ "mimeType": "application/json", "text": rows.to_string() });
        let entry =
            json!({ "request": request, "response": { "status": 200, "content": content } });
        let har = json!({ "log": { "entries": [entry] } }).to_string();
        learn("shop", &Traffic::read("a.har", har.as_bytes(), &|_, _| None).unwrap())
    }

    #[test]
    fn too_many_parameters_are_skipped_with_the_limit() {
        let query: Vec<_> = (0..=MAX_SLOTS).map(|n| format!("p{n}=1")).collect();
        let url = format!("https://shop.example/trees?{}", query.join("&"));
        let skipped = lesson(json!({ "method": "GET", "url": url })).skipped;
        assert_eq!(skipped[0].reason, "it has more than the limit of 200 parameters");
    }

    #[test]
    fn an_empty_object_is_sent_as_it_was() {
        let (url, body) = ("https://shop.example/trees", json!({ "text": "{}" }));
        let all = drafts(json!({ "method": "POST", "url": url, "postData": body }));
        assert!(all[0].text.contains("      method: POST\n      body: {}\n"), "{}", all[0].text);
    }

    #[test]
    fn a_host_is_never_a_template() {
        let all = drafts(json!({ "method": "GET", "url": "https://a${{now}}.example/trees" }));
        let wanted = "url: https://a${{ '$' }}{{now}}.example/trees\n";
        assert!(all[0].text.contains(wanted), "{}", all[0].text);
    }

    #[test]
    fn only_requests_of_the_web_are_learned() {
        let count = |url| drafts(json!({ "method": "GET", "url": url })).len();
        assert_eq!(["https://shop.example/trees", "httpx:", "httpx://a/b"].map(count), [1, 0, 0]);
    }

    #[test]
    fn a_cookie_that_a_header_repeats_is_listed_once() {
        let value = "k3Jd82hfLq0Zx7Vb51Nm";
        let all = drafts(json!({
            "method": "GET",
            "url": "https://shop.example/trees",
            "cookies": [{ "name": "auth_token", "value": value }],
            "headers": [{ "name": "X-Auth-Token", "value": value }],
        }));
        assert!(all[0].text.contains("auth_cookies: [auth_token]\n"), "{}", all[0].text);
    }
}
