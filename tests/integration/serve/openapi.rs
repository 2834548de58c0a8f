//! Holds `/openapi.json` to what the service really takes and sends.

use std::collections::BTreeSet;

use super::*;

const RULES: &str = r#"[[interceptor]]
source = 'builtin:rules'
grant.transform = true
settings.rule = [
  { when = 'tool == "ask"', verdict = { decision = 'deny', reason = 'review', approval = {} } },
  { when = 'tool == "deny"', verdict = { decision = 'deny', reason = 'no', message = 'No.', evidence = { artefact = 'sha256:00' } } },
  { when = 'tool == "rewrite"', verdict = { decision = 'transform', transform = { path = '$target.n', value = 1 } } },
  { verdict = { decision = 'allow', result_labels = ['seen'], warnings = [{ reason = 'noted' }] } },
]"#;

/// A client that checks each exchange against the document.
struct Client<'a> {
    replica: &'a Replica,
    document: Value,
    /// Each route and status that was met.
    seen: BTreeSet<(String, String)>,
}

impl<'a> Client<'a> {
    fn new(replica: &'a Replica) -> Self {
        let mut document = replica.get("/openapi.json").json();
        forbid_undescribed_members(&mut document["components"]["schemas"]);
        // Each point adds members of its own.
        document["components"]["schemas"]["Context"]["additionalProperties"] = true.into();
        Self {
            replica,
            document,
            seen: BTreeSet::new(),
        }
    }

    /// The method and the description of a route's one operation.
    fn operation(&self, route: &str) -> (String, &Value) {
        let mut methods = self.document["paths"][route].as_object().unwrap().iter();
        let (method, operation) = methods.next().unwrap();
        assert!(methods.next().is_none());
        (method.to_uppercase(), operation)
    }

    fn routes(&self) -> Vec<String> {
        Vec::from_iter(self.document["paths"].as_object().unwrap().keys().cloned())
    }

    fn validate(&self, described: &Value, media: &str, text: &str) -> Result<(), String> {
        let mut schema = described["content"][media]["schema"].clone();
        assert!(schema.is_object(), "{media} is not in {described}");
        schema["components"] = self.document["components"].clone();
        let value = match media {
            "application/json" => serde_json::from_str(text).unwrap(),
            _ => json!(text),
        };
        jsonschema::validate(&schema, &value).map_err(|error| error.to_string())
    }

    fn describes_request(&self, route: &str, body: &str) -> bool {
        let described = &self.operation(route).1["requestBody"];
        match body {
            "" => described["required"] != true,
            _ => self.validate(described, "application/json", body).is_ok(),
        }
    }

    fn send(&mut self, route: &str, id: &str, token: &[(&str, &str)], body: &str) -> Reply {
        let (method, operation) = self.operation(route);
        let path = route.replace("{id}", id);
        let reply = self.replica.send(&method, &path, token, body);
        let (responses, status) = (&operation["responses"], reply.status.to_string());
        let status = Some(status).filter(|status| responses.get(status).is_some());
        let status = status.unwrap_or_else(|| "default".to_owned());
        let described = match responses[&status]["$ref"].as_str() {
            Some(reference) => self.document.pointer(&reference[1..]).unwrap(),
            None => &responses[&status],
        };
        match reply.headers.get("content-type") {
            Some(media) => {
                let media = media.to_str().unwrap().split(';').next().unwrap();
                let checked = self.validate(described, media, &reply.text);
                assert_eq!(checked, Ok(()), "{route}: {reply:?}");
            }
            None => assert!(described.is_object() && described.get("content").is_none()),
        }
        self.seen.insert((route.to_owned(), status));
        reply
    }
}

fn forbid_undescribed_members(schema: &mut Value) {
    if schema.get("properties").is_some() {
        schema["additionalProperties"] = false.into();
    }
    if let Some(members) = schema.as_object_mut() {
        members.values_mut().for_each(forbid_undescribed_members);
    }
}

#[test]
fn every_described_response_is_sent_as_described() {
    let dir = directory(&format!("max_context_mb = 1\n{QUEUE}{RULES}"));
    let replica = start(&dir, &[]);
    let mut client = Client::new(&replica);
    for (tool, decision) in [("ls", "allow"), ("deny", "deny"), ("rewrite", "transform")] {
        let context = call("s", 0, tool, &json!({"n": 0}));
        assert!(client.describes_request("/v1/emit", &context));
        let outcome = client.send("/v1/emit", "", &[], &context).json();
        assert_eq!(outcome["verdict"]["decision"], decision, "{outcome}");
    }
    for invalid in ["{}".to_owned(), json!("x".repeat(1 << 20)).to_string()] {
        assert!(!client.describes_request("/v1/emit", &invalid));
        client.send("/v1/emit", "", &[], &invalid);
    }
    for (verb, body) in [
        ("approve", ""),
        ("approve", r#"{"path": "$target.n", "value": null}"#),
        ("reject", ""),
        ("reject", r#"{"message": "No."}"#),
    ] {
        std::thread::scope(|scope| {
            scope.spawn(|| replica.emit(&call("s", 0, "ask", &json!({"n": 0}))));
            let question = next_question(&replica);
            let id = question["id"].as_str().unwrap();
            client.send("/v1/approvals", "", &[APPROVER], "");
            client.send("/v1/approvals/{id}", id, &[APPROVER], "");
            let route = format!("/v1/approvals/{{id}}/{verb}");
            assert!(client.describes_request(&route, body), "{body}");
            assert_eq!(client.send(&route, id, &[APPROVER], body).status, 204);
        });
    }
    for route in ["/healthz", "/readyz", "/metrics", "/openapi.json"] {
        client.send(route, "", &[], "");
    }

    let mut described = BTreeSet::new();
    for route in client.routes() {
        client.send(&route, "x", &[("origin", "null")], "");
        let responses = client.operation(&route).1["responses"].as_object().unwrap();
        described.extend(responses.keys().map(|key| (route.clone(), key.clone())));
    }
    assert_eq!((client.routes().len(), client.seen), (9, described));
}

#[test]
fn an_answer_that_the_description_rules_out_is_refused() {
    let dir = directory(ALLOW);
    let replica = start(&dir, &[]);
    let mut client = Client::new(&replica);
    for (verb, body) in [
        ("approve", r#"{"pick": null}"#),
        ("approve", r#"{"pick": -1}"#),
        ("approve", r#"{"path": null, "value": 1}"#),
        ("approve", r#"{"valeu": 1}"#),
        ("approve", "[]"),
        ("approve", "null"),
        ("reject", "null"),
        ("reject", r#"{"message": 1}"#),
        ("reject", r#"["No."]"#),
    ] {
        let route = format!("/v1/approvals/{{id}}/{verb}");
        assert!(!client.describes_request(&route, body), "{body}");
        let reply = client.send(&route, "x", &[APPROVER], body);
        assert_eq!(refusal(&reply), (422, "bad_answer".into()), "{body}");
    }
}

#[test]
fn each_route_takes_the_tokens_that_it_names() {
    let dir = directory(ALLOW);
    let replica = start(&dir, &["--token-file", "emit"]);
    let mut client = Client::new(&replica);
    for route in client.routes() {
        let named = client.operation(&route).1["security"].clone();
        let named = named.as_array().unwrap();
        for (scheme, token) in [("emitter", EMITTER), ("approver", APPROVER)] {
            let schemes = &client.document["components"]["securitySchemes"];
            assert_eq!(schemes[scheme]["scheme"], "bearer");
            let expected = named.is_empty() || named.contains(&json!({scheme: []}));
            let status = client.send(&route, "x", &[token], "").status;
            assert_eq!(status != 403, expected, "{route} {scheme}");
        }
    }
}
