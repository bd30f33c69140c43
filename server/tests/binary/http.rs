use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::space::{Space, list, text, until_file};

fn serving() -> Space {
    let space = Space::new();
    space.cli(&["status"]).exits(0);
    space
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[track_caller]
pub fn assert_has(object: &Value, wanted: &str) {
    let missing: Vec<_> = wanted.split(' ').filter(|key| !keys(object).contains(key)).collect();
    assert!(missing.is_empty(), "{missing:?} missing from {object}");
}

#[test]
fn every_route_but_health_needs_the_token() {
    let space = serving();
    let document = space.get("/api/openapi.json");
    let paths = &document["paths"];
    assert!(keys(paths).len() >= 20);
    let documented = keys(paths).into_iter().flat_map(|path| {
        keys(&paths[path]).into_iter().map(move |method| (method.to_uppercase(), path))
    });
    // The pages and the server functions are in no document, so they are found in the source.
    let in_source = |pattern: &str| {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
        space.sh(&format!(
            r#"cd '{root}'; grep -rhoE '{pattern}"[^"]+' app/src server/src | cut -d'"' -f2"#
        ))
    };
    let (routes, functions) = (in_source(r"\.route\("), in_source("endpoint = "));
    assert!(routes.contains("/fleet") && functions.contains("execute"), "{routes} {functions}");
    let others: Vec<_> =
        (routes.lines().map(str::to_owned).filter(|path| !path.starts_with("/assets/")))
            .chain(functions.lines().map(|name| format!("/api/page/{name}")))
            .chain(["/nowhere".to_owned()])
            .collect();
    let others = others
        .iter()
        .flat_map(|path| ["GET", "POST"].map(|method| (method.to_owned(), path.as_str())));
    for (method, path) in documented.chain(others) {
        let status = |headers: &[(&str, &str)]| {
            space.request(&method, &path.replace(['{', '}'], ""), headers, "").status()
        };
        let expected = if path == "/api/health" { 200 } else { 401 };
        assert_eq!(
            [status(&[]), status(&[("Authorization", "Bearer wrong")])],
            [expected; 2],
            "{method} {path}"
        );
    }
    assert_eq!(
        space.request("GET", &format!("/api/runs?token={}", space.token()), &[], "").status(),
        401
    );
    for secret in ["token", "server.json"] {
        assert_eq!(
            fs::metadata(space.home().join(secret)).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
}

#[test]
fn the_host_must_be_loopback_and_the_origin_equal_to_it() {
    let space = serving();
    let bearer = format!("Bearer {}", space.token());
    let cases = [
        ("localhost:9999", Some("http://localhost:9999"), 200),
        ("[::1]:1", None, 200),
        ("localhost:9999", Some("http://localhost:3000"), 403),
        ("localhost:9999", Some("null"), 403),
        ("example.com", Some("http://example.com"), 403),
        ("localhost.example.com", None, 403),
    ];
    for (host, origin, expected) in cases {
        let headers: Vec<_> = [("Authorization", &*bearer), ("Host", host)]
            .into_iter()
            .chain(origin.map(|origin| ("Origin", origin)))
            .collect();
        let response = space.request("GET", "/api/runs", &headers, "");
        assert_eq!(response.status(), expected, "{host} {origin:?}");
        assert!(!response.headers().contains_key("access-control-allow-origin"));
        assert!(response.headers().contains_key("content-security-policy"));
    }
}

#[test]
fn the_cookie_is_not_the_token_allows_only_reads_and_outlasts_a_restart() {
    let space = serving();
    let signed_in = space.request("GET", &format!("/?token={}", space.token()), &[], "");
    let set = signed_in.headers()["set-cookie"].to_str().unwrap();
    assert!(set.contains("HttpOnly") && !set.contains(&space.token()), "{set}");
    let cookie = set.split(';').next().unwrap();
    let value = cookie.split_once('=').unwrap().1;

    space.crash();
    space.cli(&["status"]).exits(0);
    assert_eq!(
        space
            .request("GET", "/api/runs", &[("Cookie", &format!("other=1; {cookie}"))], "")
            .status(),
        200
    );
    for extra in [
        ("Accept", "*/*"),
        ("x-orca-dag-key", value),
        ("Authorization", &format!("Bearer {value}")),
    ] {
        assert_eq!(
            space.request("POST", "/api/run-stop", &[("Cookie", cookie), extra], "").status(),
            401
        );
    }
    let page = space.request("GET", "/", &[("Cookie", cookie)], "");
    let secrets =
        signed_in.body().split(|c: char| !c.is_ascii_hexdigit()).filter(|word| word.len() == 64);
    let mut write_keys = secrets.filter(|key| {
        space
            .request("POST", "/api/run-stop", &[("Cookie", cookie), ("x-orca-dag-key", key)], "")
            .status()
            == 200
    });
    assert!(!page.body().contains(write_keys.next().expect("signing in gives the page its key")));
}

#[test]
fn the_originals_routes_work_on_the_local_engine() {
    let space = Space::new();
    let run = space.apply(&format!(
        "tasks:\n  - {{ id: a, spec: hello }}\n  - {{ id: b, needs: a, gate: Go?, run: '{}' }}",
        until_file("never")
    ));
    assert_has(
        &space.get("/api/runs")["runs"][0],
        "id objective coordinator_handle consumer_generation legacy created_at updated_at",
    );
    assert_eq!(space.get("/api/run-status")["running"], false);

    let start = json!({ "runId": run, "defaultHarness": "false", "harnessByTask": { "a": "cat", "task_of_another_run": "x" }, "maxConcurrency": 2 });
    assert_eq!(space.api("POST", "/api/run", &start).1["running"], true);
    let dag = space.until_state(&run, "waiting").0;
    assert_has(&dag, "runId state branch nodes edges gates generatedAt");
    assert_has(
        &dag["nodes"][0],
        "id label status reason spec result createdAt completedAt dispatchId assigneeHandle",
    );
    assert_eq!(dag["edges"], json!([{ "id": "a__b", "source": "a", "target": "b" }]));
    assert_eq!(dag["gates"][0]["options"], json!(["approved", "rejected"]));
    assert_eq!(space.get(&format!("/api/dag?run={run}"))["nodes"], dag["nodes"]);
    assert_eq!(dag["nodes"][0]["result"], "hello");

    let resolve = format!("/api/gates/{}/resolve", text(&dag["gates"][0]["id"]));
    assert_eq!(
        space.api("POST", &resolve, &json!({ "runId": run, "resolution": "approved" })),
        (200, json!({ "ok": true }))
    );
    let status = space.get("/api/run-status");
    assert_has(&status, "running runId coordinatorHandle error startedAt lastTick busy");
    assert_has(
        &status["attempts"][0],
        "taskId harness mode dispatchId handle failureCount lastHeartbeatAt",
    );
    assert_eq!(
        space.api("POST", "/api/reset", &json!({ "confirmAllRuns": true })).1["code"],
        "run_active"
    );
    assert_eq!(space.api("POST", "/api/run-stop", &Value::Null).0, 200);
    assert_eq!(space.dag(&run).state(), "stopped");

    assert_eq!(
        space.api("POST", "/api/runs", &json!({ "objective": "Next" })).1["run"]["objective"],
        "Next"
    );
    assert_eq!(space.get("/api/terminals"), json!({ "terminals": [] }));
    assert_eq!(space.get("/api/models/Claude"), json!({ "harness": "claude", "models": [] }));
    assert_eq!(space.api("POST", "/api/reset", &json!({ "confirmAllRuns": true })).0, 200);
    assert!(list(&space.dag(&run).0["nodes"]).is_empty());
}

#[test]
fn errors_have_a_code_and_a_fitting_status() {
    let space = Space::new();
    let run = space.apply("tasks: [{ id: a, run: 'true' }]");
    let cases = [
        ("GET", "/api/dag", Value::Null, 400, "run_required"),
        ("GET", "/api/dag?run=nope", Value::Null, 404, "run_not_found"),
        ("POST", "/api/run", json!({}), 400, "run_required"),
        ("POST", "/api/run", json!("text"), 400, "bad_request"),
        ("POST", "/api/run", json!({ "runId": run, "maxConcurrency": 65 }), 400, "bad_setting"),
        ("POST", "/api/runs", json!({ "objective": " " }), 400, "bad_setting"),
        ("POST", "/api/reset", json!({}), 400, "confirm_required"),
        ("POST", "/api/plans", json!({ "plan": "tasks: 1" }), 400, "bad_plan"),
        (
            "POST",
            "/api/gates/nope/resolve",
            json!({ "runId": run, "resolution": "approved" }),
            404,
            "item_not_found",
        ),
        ("DELETE", "/api/runs", Value::Null, 405, "method_not_allowed"),
        ("GET", "/api/nope", Value::Null, 404, "not_found"),
    ];
    for (method, path, body, status, code) in cases {
        let (got, error) = space.api(method, path, &body);
        assert_eq!((got, text(&error["code"])), (status, code), "{method} {path}: {error}");
        assert_ne!(text(&error["error"]), "");
    }
    assert_eq!(space.dag(&run).state(), "idle");
}

#[test]
fn the_config_is_used_keeps_unknown_keys_and_is_never_overwritten_when_broken() {
    const FILE: &str = ".orca-dag.config.json";
    let space = Space::new();
    space.write(FILE, "\u{feff}{\r\n \"theirs\": [1],\r\n \"defaultHarness\": \"echo default\", \"harnessByTask\": { \"b\": \"echo own\" }, \"maxConcurrency\": 2\r\n}");
    let (run, dag) = space.run("tasks: [{ id: a, spec: x }, { id: b, spec: x }]", "completed");
    assert_eq!([dag.result("a"), dag.result("b")], ["default", "own"]);

    let saved = space.api("PUT", "/api/config", &json!({ "layout": "force", "runId": run })).1;
    assert_eq!(
        keys(&saved),
        ["theirs", "defaultHarness", "harnessByTask", "maxConcurrency", "layout", "runId"]
    );
    assert_eq!(serde_json::from_str::<Value>(&space.read(FILE)).unwrap(), space.get("/api/config"));

    space.write(FILE, "{ \"layout\": \"force\", }");
    let (status, error) = space.api("PUT", "/api/config", &json!({ "layout": "layered-tb" }));
    assert!(status == 409 && text(&error["error"]).contains("line 1"), "{error}");
    space.cli(&["run", &space.plan_file("tasks: [{ id: a, spec: x }]")]).exits(2).says(FILE);
    space.cli(&["doctor"]).exits(1).says(FILE);
    assert_eq!(space.read(FILE), "{ \"layout\": \"force\", }");
}
