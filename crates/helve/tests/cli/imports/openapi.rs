//! `add openapi`, and calls of what it adds.

use serde_json::{Value, json};

use super::described;
use crate::server::{Reply, Request, Server};
use crate::serving::Way;
use crate::user::User;

/// A user whose site `api` is served by a server that answers everything with `{}`.
struct Api {
    user: User,
    server: Server,
}

impl Api {
    fn new(description: &Value) -> Self {
        let (user, server) = (User::alone(), Server::json(json!({})));
        assert_eq!(user.import(description, &server)["meta"].get("warnings"), None);
        Self { user, server }
    }

    fn env(self, name: &str, value: &str) -> Self {
        Self { user: self.user.env(name, value), ..self }
    }

    #[track_caller]
    fn sent(&self, line: &str) -> Request {
        self.user.call(&format!("api {line}")).data();
        self.server.requests().pop().unwrap()
    }
}

fn body(media_type: &str, schema: Value) -> Value {
    json!({ "required": true, "content": { media_type: { "schema": schema } } })
}

fn object(properties: Value) -> Value {
    json!({ "type": "object", "properties": properties })
}

fn items() -> Value {
    let id =
        json!({ "name": "id", "in": "path", "required": true, "schema": { "type": "string" } });
    let list = |name, explode| json!({ "name": name, "in": "query", "explode": explode, "schema": { "type": "array", "items": { "type": "string" } } });
    let fields = object(json!({
        "id": { "type": "integer" },
        "body": { "type": "string" },
        "zipCode": { "type": "string" },
        "note": { "type": "string", "nullable": true },
        "more": { "type": "object" },
    }));
    described(json!({
        "/items": { "get": { "operationId": "listHTTPItems", "summary": "Browse the warehouse", "parameters": [list("tags", false), list("with", true)] } },
        "/items/{id}": {
            "parameters": [id],
            "put": { "operationId": "put_item", "requestBody": body("application/json", fields) },
            "delete": {},
        },
    }))
}

#[test]
fn commands_are_named_found_and_given_the_effect_of_their_method() {
    let Api { user, .. } = Api::new(&items());
    let effect = |command| {
        user.run(&format!("describe api {command}")).json()["operation_policy"]["effect"].take()
    };
    assert_eq!(
        ["list-http-items", "put-item", "delete-items-id"].map(effect),
        ["read", "remote_resource", "destructive"]
    );
    assert_eq!(
        user.call("search browse the warehouse").data()[0]["command"],
        "api list-http-items"
    );
}

#[test]
fn a_parameter_and_a_field_of_one_name_can_both_be_set() {
    let api = Api::new(&items());
    let request =
        api.sent("put-item --id a --body-id 7 --zip-code 007 --note null --body-body text");
    assert_eq!((&*request.method, &*request.target), ("PUT", "/items/a"));
    assert_eq!(request.body, r#"{"id":7,"body":"text","zipCode":"007","note":"null"}"#);
    let error =
        api.user.call("api put-item --id a --body text").fails("invalid_input", 2, "a JSON object");
    assert!(error["suggestion"].as_str().unwrap().contains("--body-body"));
}

#[test]
fn a_whole_body_passes_through_from_a_word_a_file_or_a_client() {
    let api = Api::new(&items());
    let text = r#"{"z":9007199254740993,"note":null,"more":{"a":[1.5,"2",true,{"b":"é"}]}}"#;
    api.user.write("b.json", format!("\u{feff}{text}\r\n"));
    for given in [format!("'{text}'"), "@b.json".to_owned()] {
        assert_eq!(api.sent(&format!("put-item --id a --body {given}")).body, text);
    }
    api.user.call_with_stdin("api put-item --id a --body @-", text.as_bytes()).data();
    let args = json!({ "id": "a", "note": null, "body": { "zipCode": "1" } });
    api.user.mcp(Way::Stdio, "").run("api put-item", args);
    let bodies =
        Vec::from_iter(api.server.requests().into_iter().skip(2).map(|request| request.body));
    assert_eq!(bodies, [text, r#"{"zipCode":"1","note":null}"#]);
    api.user.call("api put-item --id a --body @absent").fails("invalid_input", 2, "absent");
    api.user.call("api put-item --id a --body '{\"a\":'").fails("invalid_input", 2, "body");
}

#[test]
fn values_stay_within_their_place_in_a_url() {
    let api = Api::new(&items());
    assert_eq!(
        api.sent("list-http-items --tags a,b --with x,y").target,
        "/items?tags=a,b&with=x&with=y"
    );
    assert_eq!(
        api.sent("list-http-items --tags 'a,1' --tags 'b&c=d'").target,
        "/items?tags=a%2C1,b%26c%3Dd"
    );
    assert_eq!(api.sent("delete-items-id --id '../a/b?c#d'").target, "/items/..%2Fa%2Fb%3Fc%23d");
    assert_eq!(api.sent("delete-items-id --id %2e%2e").target, "/items/%252e%252e");
    for value in ["..", ".", "''"] {
        api.user.call(&format!("api delete-items-id --id {value}")).fails(
            "invalid_input",
            2,
            "another resource",
        );
    }
    assert_eq!(api.server.requests().len(), 4);
}

#[test]
fn a_name_that_a_path_repeats_is_one_flag() {
    let api = Api::new(
        &json!({ "openapi": "3.1.0", "paths": { "/{a}/{b}/{a}": { "get": { "operationId": "get" } } } }),
    );
    assert_eq!(api.sent("get --a 1 --b 2").target, "/1/2/1");
}

#[test]
fn schemas_may_refer_to_themselves() {
    let to = |name: &str| json!({ "$ref": format!("#/components/schemas/{name}") });
    let post = |name| json!({ "post": { "requestBody": body("application/json", to(name)) } });
    let mut description =
        described(json!({ "/node": post("Node"), "/a": post("A"), "/all": post("All") }));
    description["components"]["schemas"] = json!({
        "Node": object(json!({ "next": to("Node"), "children": { "type": "array", "items": to("Node") } })),
        "A": object(json!({ "next": to("B") })),
        "B": object(json!({ "next": to("A") })),
        "All": { "allOf": [to("All"), to("Node")] },
    });
    let (api, deep) = (Api::new(&description), r#"{"next":{"next":{"next":{"n":1}}}}"#);
    for command in ["post-node", "post-a", "post-all"] {
        assert_eq!(api.sent(&format!("{command} --body '{deep}'")).body, deep);
        assert_eq!(
            api.sent(&format!("{command} --next '{deep}'")).body,
            format!(r#"{{"next":{deep}}}"#)
        );
    }
}

#[test]
fn forms_files_and_raw_bodies_are_sent_in_their_types() {
    let fields = object(
        json!({ "title": { "type": "string" }, "photo": { "type": "string", "format": "binary" } }),
    );
    let post = |media_type, schema| json!({ "post": { "requestBody": body(media_type, schema) } });
    let api = Api::new(&described(json!({
        "/form": post("application/x-www-form-urlencoded", fields.clone()),
        "/parts": post("multipart/form-data", fields),
        "/raw": post("text/csv", json!({})),
    })));
    api.user.write("cat.png", "a,b\r\n");
    assert_eq!(api.sent("post-form --title 'a&b=c é'").body, "title=a%26b%3Dc%20%C3%A9");
    let parts = api.sent("post-parts --title @cat.png --photo cat.png").body;
    assert!(parts.contains("name=\"title\"\r\n\r\n@cat.png\r\n"), "{parts}");
    assert!(
        parts.contains("filename=\"cat.png\"\r\nContent-Type: image/png\r\n\r\na,b\r\n\r\n--"),
        "{parts}"
    );
    let raw = api.sent("post-raw --body @cat.png");
    assert_eq!((raw.header("content-type"), &*raw.body), (Some("text/csv"), "a,b\r\n"));
    api.user.write(".helve/auth/other.json", "{}");
    api.user.call("api post-parts --photo .helve/auth/other.json").fails(
        "permission_denied",
        77,
        "",
    );
}

#[test]
fn swagger_has_its_own_places_for_the_same_things() {
    let server = Server::json(json!([]));
    let host = server.url.strip_prefix("http://").unwrap();
    let text = format!(
        "swagger: '2.0'\r\nhost: {host}\r\nbasePath: /v2\r\nschemes: [http]\r\npaths:\r\n  /pets:\r\n    post:\r\n      parameters:\r\n\
         \x20       - {{ name: ids, in: query, type: array, items: {{ type: integer }}, collectionFormat: pipes }}\r\n\
         \x20       - {{ name: kind, in: formData, type: string, enum: [no, yes] }}\r\n"
    );
    let user = User::alone();
    user.write(
        "api.yaml",
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    user.call("add openapi api api.yaml").data();
    user.call("api post-pets --ids 1,2 --kind no").data();
    let request = server.requests().remove(0);
    assert_eq!((&*request.target, &*request.body), ("/v2/pets?ids=1%7C2", "kind=no"));
    user.call("api post-pets --ids 1,x").fails("invalid_input", 2, "`x`");
}

#[test]
fn server_variables_have_defaults_and_choices() {
    let (user, server) = (User::alone(), Server::json(json!([])));
    let mut description = described(json!({ "/x": { "get": {} } }));
    description["servers"] = json!([{ "url": format!("{}/{{v}}/", server.url), "variables": { "v": { "default": "v1", "enum": ["v1", "v2"] } } }]);
    user.write("api.json", description.to_string());
    for flags in ["", "--server-var v=v2"] {
        user.call(&format!("add openapi api api.json {flags}")).data();
        user.call("api get-x").data();
    }
    user.call("add openapi api api.json --server-var v=v3").fails(
        "invalid_input",
        2,
        "not one of v1, v2",
    );
    user.call("api get-x").data();
    assert_eq!(server.targets(), ["/v1/x", "/v2/x", "/v2/x"]);
}

#[test]
fn a_credential_goes_where_its_scheme_says_and_is_never_shown() {
    let schemes = json!({
        "bearer": { "type": "http", "scheme": "bearer" },
        "basic": { "type": "http", "scheme": "basic" },
        "header": { "type": "apiKey", "in": "header", "name": "X-Key" },
        "query": { "type": "apiKey", "in": "query", "name": "k" },
        "cookie": { "type": "apiKey", "in": "cookie", "name": "c" },
    });
    let path =
        |name: &String| (format!("/{name}"), json!({ "get": { "security": [{ name: [] }] } }));
    let mut description = described(schemes.as_object().unwrap().keys().map(path).collect());
    description["paths"]["/open"] = json!({ "get": { "security": [] } });
    description["paths"]["/both"] =
        json!({ "get": { "security": [{ "header": [], "query": [] }] } });
    description["components"]["securitySchemes"] = schemes;
    let api = Api::new(&description)
        .env("HELVE_AUTH_API", "me:secret-one")
        .env("HELVE_AUTH_API_QUERY", "secret-two");
    assert_eq!(api.sent("get-bearer").header("authorization"), Some("Bearer me:secret-one"));
    assert_eq!(api.sent("get-basic").header("authorization"), Some("Basic bWU6c2VjcmV0LW9uZQ=="));
    assert_eq!(api.sent("get-cookie").header("cookie"), Some("c=me:secret-one"));
    assert_eq!(api.sent("get-query").query("k").unwrap(), "me:secret-one");
    let both = api.sent("get-both");
    assert_eq!(
        (both.header("x-key"), both.query("k").as_deref()),
        (Some("me:secret-one"), Some("secret-two"))
    );
    assert!(!format!("{:?}", api.sent("get-open")).contains("secret-"));
    assert!(!format!("{:?}", api.user.call("api get-both --dry-run -v")).contains("secret-"));
}

#[test]
fn a_bad_operation_is_skipped_with_a_warning() {
    let (user, server) = (User::alone(), Server::json(json!({})));
    let paths = json!({
        "/good": { "get": {} },
        "/dangling": { "get": { "parameters": [{ "$ref": "#/nowhere" }] } },
        "/odd": { "get": "text" },
    });
    let added = user.import(&described(paths), &server);
    let warnings = added["meta"]["warnings"].to_string();
    assert!(warnings.contains("GET /dangling") && warnings.contains("GET /odd"), "{warnings}");
    assert_eq!(added["data"]["operations"], 1);
    for (text, words) in [
        ("", "empty"),
        ("<html>", "HTML"),
        ("a: 1", "not Swagger 2"),
        ("{\"openapi\":", "JSON"),
        ("a: [", "YAML"),
    ] {
        user.write("bad", text);
        user.call("add openapi api bad").fails("invalid_input", 2, words);
    }
    user.call("api get-good").data();
}

#[test]
fn a_chain_of_32_references_is_the_longest() {
    let (user, server) = (User::alone(), Server::json(json!({})));
    let to = |link: usize| json!({ "$ref": format!("#/links/{link}") });
    let get = |length: usize| json!({ "get": { "parameters": [to(length - 1)] } });
    let mut description = described(json!({ "/within": get(32), "/past": get(33) }));
    let end = json!({ "name": "q", "in": "query" });
    description["links"] = std::iter::once(end).chain((0..32).map(to)).collect();
    let warnings = user.import(&description, &server)["meta"]["warnings"].to_string();
    assert!(warnings.contains("GET /past") && warnings.contains("more than 32"), "{warnings}");
    user.call("api get-within --q a").data();
}

#[test]
fn a_schema_that_is_read_only_in_part_gets_a_warning() {
    let (user, server) = (User::alone(), Server::json(json!({})));
    let post = |schema| json!({ "post": { "requestBody": body("application/json", schema) } });
    let fields = |count| object(Value::from_iter((0..count).map(|n| (format!("f{n}"), json!({})))));
    let parts = |count| json!({ "allOf": vec![fields(1); count] });
    let paths = json!({
        "/fields": post(fields(1024)),
        "/more-fields": post(fields(1025)),
        "/parts": post(parts(256)),
        "/more-parts": post(parts(257)),
    });
    let why = "may lack arguments: a schema is read only up to 256 parts and 1024 fields";
    assert_eq!(
        user.import(&described(paths), &server)["meta"]["warnings"],
        json!([format!("`post-more-fields` {why}"), format!("`post-more-parts` {why}")])
    );
    user.call(r#"api post-more-fields --body '{"f1024":1}'"#).data();
    assert_eq!(server.requests()[0].body, r#"{"f1024":1}"#);
}

#[test]
fn a_part_that_is_a_reference_counts_once() {
    let parts = Value::from_iter((0..256).map(|n| json!({ "$ref": format!("#/parts/{n}") })));
    let request = body("application/json", json!({ "allOf": parts }));
    let mut description = described(json!({ "/wide": { "post": { "requestBody": request } } }));
    let part = |n| object(json!({ format!("f{n}"): { "type": "integer" } }));
    description["parts"] = (0..256).map(part).collect();
    assert_eq!(
        Api::new(&description).sent("post-wide --f0 1 --f199 2").body,
        r#"{"f0":1,"f199":2}"#
    );
}

#[test]
fn a_remote_reference_is_fetched_only_under_the_policy() {
    let far = Server::json(json!({ "q": { "name": "q", "in": "query" } }));
    let user = User::alone();
    user.write("private.json", r#"{"name": "private", "in": "query"}"#);
    let get = |to: String| json!({ "get": { "parameters": [{ "$ref": to }] } });
    let description = described(json!({
        "/near": { "get": {} },
        "/far": get(format!("{}/shared.json#/q", far.url.replace("127.0.0.1", "far.localhost"))),
        "/file": get(format!("file://{}", user.path("private.json").display())),
    }));
    let home = Server::json(description);
    let add = |user: &User| {
        user.call(&format!("add openapi api {}/api.json", home.url)).data()["operations"].take()
    };
    user.rules("allow", &[("deny", json!({ "resources": { "domains": ["far.localhost"] } }))]);
    assert_eq!((add(&user), far.requests().len()), (json!(1), 0));
    user.rules("allow", &[]);
    let user = user.env("HELVE_ALLOW_LOCAL", "0");
    assert_eq!((add(&user), far.requests().len()), (json!(1), 0));
    let user = user.env("HELVE_ALLOW_LOCAL", "1");
    assert_eq!((add(&user), far.requests().len()), (json!(2), 1));
    user.call("api get-far --q 1").data();
    assert_eq!((home.targets().pop().unwrap(), far.requests().len()), ("/far?q=1".to_owned(), 1));
}

#[test]
fn replies_of_every_kind_come_back() {
    let server = Server::start(|request| match request.path() {
        "/none" => Reply::new(204, ""),
        "/text" => Reply::new(200, "plain").header("Content-Type", "text/plain"),
        "/bytes" => Reply::new(200, [0, 255]).header("Content-Type", "image/png"),
        "/rows" => Reply::json(&Value::from_iter(0..30)),
        _ => Reply::new(422, r#"{"detail": "no such colour"}"#),
    });
    let user = User::alone();
    let path = |name| (format!("/{name}"), json!({ "get": {} }));
    user.import(
        &described(["none", "text", "bytes", "rows", "bad"].into_iter().map(path).collect()),
        &server,
    );
    assert_eq!(user.call("api get-none").data(), json!({ "status": 204 }));
    assert_eq!(user.call("api get-text").data()["text"], "plain");
    assert_eq!(user.call("api get-bytes").data()["base64"], "AP8=");
    assert_eq!(user.call("api get-rows").data(), Value::from_iter(0..30));
    user.call("api get-bad").fails("api_error", 1, "no such colour");
}

#[test]
fn an_update_that_fails_or_wants_more_keeps_the_working_copy() {
    let (user, server) = (User::alone(), Server::json(json!({})));
    let write = |url: &str, paths: Value| {
        let mut description = described(paths);
        description["servers"] = json!([{ "url": url }]);
        user.write("api.json", description.to_string());
    };
    write(&server.url, json!({ "/one": { "get": {} } }));
    user.call("add openapi api api.json").data();
    assert_eq!(user.call("sources update").data()["sources"][0]["status"], "unchanged");
    user.write("api.json", "{");
    user.call("sources update").fails("invalid_input", 2, "api: ");
    write(&server.url, json!({}));
    user.call("sources update api").fails("upstream_error", 69, "no operations");
    write("https://elsewhere.example", json!({ "/one": { "get": {} } }));
    user.call("sources update").fails("permission_denied", 77, "elsewhere.example");
    user.call("api get-one").data();

    write(&server.url, json!({ "/two": { "get": {} } }));
    assert_eq!(user.call("sources update").data()["sources"][0]["status"], "updated");
    assert_eq!(user.call("list").column("command"), json!(["get-two"]));
    assert_eq!(user.shell("ls .helve/sources | wc -l").text().trim(), "1");
}

#[test]
fn a_description_cannot_take_the_flags_that_hold_a_call_back() {
    let switch = |name| json!({ "name": name, "in": "query", "schema": { "type": "boolean" } });
    let parameters = ["dryRun", "yes", "help", "arg-yes", "$filter", "filter"].map(switch);
    let api = Api::new(&described(json!({ "/x": { "delete": { "parameters": parameters } } })))
        .env("HELVE_PERMISSION_PROFILE", "confirm");
    assert!(api.user.run("api delete-x --help").text().contains("[sent as `filter`]"));
    assert_eq!(api.user.run("api delete-x --dry-run --yes").json()["args"], json!({}));
    assert_eq!(api.server.requests().len(), 0);
    assert_eq!(
        api.sent("delete-x --yes --arg-dry-run --arg-yes").target,
        "/x?dryRun=true&yes=true"
    );
}

#[test]
fn a_required_field_is_needed_unless_the_whole_body_is_given() {
    let or_null = |schema| json!({ "anyOf": [schema, { "type": "null" }] });
    let mut schema = object(json!({
        "name": { "type": "string" },
        "size": or_null(json!({ "type": "integer", "maximum": 9 })),
        "photo": or_null(json!({ "type": "string", "format": "binary" })),
    }));
    schema["required"] = json!(["name"]);
    let post = |media_type| json!({ "post": { "requestBody": body(media_type, schema.clone()) } });
    let api = Api::new(&described(
        json!({ "/a": post("application/json"), "/b": post("multipart/form-data") }),
    ));
    assert_eq!(
        api.user.run("describe api post-a").json()["args_schema"]["required"],
        json!(["name"])
    );
    api.user.call("api post-a --size 1").fails("invalid_input", 2, "`name` is required");
    api.user.call("api post-a --name n --size 10").fails("invalid_input", 2, "9");
    assert_eq!(api.sent("post-a --body {} --size null").body, r#"{"size":null}"#);
    api.user.write("cat.txt", "purr");
    assert!(api.sent("post-b --name n --photo cat.txt").body.contains("\r\n\r\npurr\r\n"));
}

#[test]
fn a_description_in_several_files_is_not_updated_to_a_part_of_itself() {
    let user = User::alone();
    user.write(
        "api.yaml",
        "openapi: 3.1.0\npaths:\n  /a: { put: {} }\n  /a: { get: {} }\n  /b: { $ref: more/b.yaml }",
    );
    user.write("more/b.yaml", "{ get: { operationId: second } }");
    let added = user.call("add openapi api api.yaml --base-url https://a.example").json();
    assert!(
        added["meta"]["warnings"][0].as_str().unwrap().contains("a key is repeated"),
        "{added}"
    );
    user.shell("rm more/b.yaml").text();
    user.call("sources update").fails("upstream_error", 69, "`api second` would be lost");
    assert_eq!(user.call("list").column("command"), json!(["get-a", "second"]));
    user.call("sources update --yes").data();
    assert_eq!(user.call("list").column("command"), json!(["get-a"]));
}

#[test]
fn descriptions_inside_an_argument_are_shown_up_to_a_limit() {
    let user = User::alone();
    let field = json!({ "type": "string", "description": "x".repeat(200) });
    let inner: Value = (0..100).map(|number| (format!("f{number}"), field.clone())).collect();
    let schema = json!({ "properties": { "inner": { "properties": inner }, "last": field } });
    let body = json!({ "content": { "application/json": { "schema": schema } } });
    let paths = json!({ "/": { "post": { "operationId": "make", "requestBody": body } } });
    user.write("api.json", described(paths).to_string());
    user.call("add openapi api api.json --base-url https://a.example").data();
    let shown = &user.run("describe api make").json()["args_schema"]["properties"];
    assert_eq!([&shown["inner"]["properties"]["f0"], &shown["last"]], [&field; 2]);
    assert_eq!(shown["inner"]["properties"]["f99"], json!({ "type": "string" }));
}
