//! Where spans go, and what a collector in trouble does to a host.

use std::net::TcpListener;

use hookcell::Config;
use hookcell_tests::gateway::Answer;

use super::*;

const HEADERS: (&str, &str) = ("OTEL_EXPORTER_OTLP_HEADERS", "x-key=made%20up");
const AN_HOUR: &str = "3600000";

#[test]
fn the_standard_variables_are_followed_and_a_drain_sends_what_waits() {
    let home = home(POLICY);
    for (variable, given, path) in [
        (ENDPOINT, "/otlp/", "/otlp/v1/traces"),
        (ENDPOINT, "/v1/traces", "/v1/traces"),
        (
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
            "/spans?a=1",
            "/spans?a=1",
        ),
    ] {
        let collector = Collector::start();
        let url = format!("{}{given}", collector.url());
        let env = [
            (variable, &*url),
            HEADERS,
            ("OTEL_SERVICE_NAME", "guards"),
            ("OTEL_RESOURCE_ATTRIBUTES", "service.name=other,team=shop"),
            ("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip"),
            ("OTEL_BSP_SCHEDULE_DELAY", AN_HOUR),
        ];
        let server = serve(&home, &env);
        server.emit(&context(0, "search"));
        assert!(collector.spans().is_empty());
        drain(server);

        let (resource, request) = (collector.numbered(0).resource, collector.0.last());
        assert_eq!(
            [&resource["service.name"], &resource["team"]],
            ["guards", "shop"]
        );
        assert_eq!(request.target, path);
        assert_eq!(request.header("x-key"), Some("made up"));
        assert_eq!(
            request.header("content-type"),
            Some("application/x-protobuf")
        );
    }
}

#[test]
fn what_is_switched_off_or_unsupported_sends_nothing_and_the_host_still_guards() {
    let (collector, home) = (Collector::start(), home(POLICY));
    for (variable, value, warning) in [
        ("OTEL_SDK_DISABLED", "TRUE", ""),
        ("OTEL_TRACES_EXPORTER", "none", ""),
        ("OTEL_TRACES_SAMPLER", "always_off", ""),
        (ENDPOINT, "", ""),
        (
            ENDPOINT,
            "localhost",
            "OTEL_EXPORTER_OTLP_ENDPOINT must be an http or https URL",
        ),
        ("OTEL_TRACES_EXPORTER", "zipkin", "must be otlp or none"),
        (
            "OTEL_EXPORTER_OTLP_PROTOCOL",
            "grpc",
            "is grpc, and only http/protobuf is supported",
        ),
    ] {
        let server = serve(&home, &[(ENDPOINT, collector.url()), (variable, value)]);
        assert!(!is_allowed(&server.emit(&context(0, "wire"))));
        let log = drain(server);
        assert!(log.contains(warning), "{log}");
        assert_eq!(
            log.contains("no traces are exported"),
            !warning.is_empty(),
            "{log}"
        );
        assert_eq!(collector.0.connections(), 0, "{variable}");
    }
}

#[test]
fn the_policys_endpoint_replaces_the_environments_and_gets_none_of_its_headers() {
    let (named, other, home) = (Collector::start(), Collector::start(), home(POLICY));
    let server = serve(&home, &[(ENDPOINT, other.url()), HEADERS]);
    server.emit(&context(0, "search"));
    other.child(&other.numbered(0), "no-wires");

    let policy = format!("traces.endpoint = '{}'\n{POLICY}", named.url());
    std::fs::write(home.path().join("hookcell.toml"), policy).unwrap();
    eventually("the reload", || {
        server.log().find("the policy was reloaded")
    });
    server.emit(&context(1, "search"));
    named.numbered(1);
    assert_eq!(named.0.last().header("x-key"), None);
    assert!(drain(server).contains("are not used"));
    assert_eq!(other.spans().len(), 2);
}

#[test]
fn an_endpoint_that_is_no_plain_url_is_refused_without_being_quoted() {
    for url in [
        "localhost:4318",
        "",
        "grpc://a.test",
        "https://me:hunter2@a.test",
        "https://a.test?key=hunter2",
    ] {
        let error =
            Config::from_toml(&format!("traces.endpoint = '{url}'"), "hookcell.toml").unwrap_err();
        assert_eq!(
            (error.key(), error.line()),
            (Some("traces.endpoint"), Some(1))
        );
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

/// The request's timeout is an hour, so a host that waited for it would never finish this test.
#[test]
fn a_collector_that_hangs_holds_up_no_verdict_and_no_exit() {
    let (silent, home) = (TcpListener::bind("127.0.0.1:0").unwrap(), home(POLICY));
    let url = format!("http://{}", silent.local_addr().unwrap());
    let env = [
        (ENDPOINT, &*url),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", AN_HOUR),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "8"),
    ];
    let server = serve(&home, &env);
    server.emit(&context(0, "search"));
    let _unanswered = silent.accept().unwrap();
    for sequence in 1..50 {
        let tool = ["search", "wire"][sequence as usize % 2];
        assert_eq!(
            is_allowed(&server.emit(&context(sequence, tool))),
            tool == "search"
        );
    }
    assert!(drain(server).contains("the last spans may be lost"));
}

#[test]
fn spans_beyond_the_queue_are_dropped_while_the_collector_is_slow() {
    let (release, released) = std::sync::mpsc::channel::<()>();
    let (collector, home) = (Collector::start(), home(POLICY));
    collector.0.answer(Answer::json("{}").after(released));
    let env = [
        (ENDPOINT, collector.url()),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", AN_HOUR),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "8"),
    ];
    let server = serve(&home, &env);
    server.emit(&context(0, "search"));
    collector.numbered(0);
    for sequence in 1..50 {
        assert!(is_allowed(&server.emit(&context(sequence, "search"))));
    }
    drop(release);
    collector.numbered(1);
    drain(server);
    assert!(collector.spans().len() <= 2 + 8);
}

#[test]
fn a_collector_that_refuses_is_reported_once_and_used_again() {
    let (collector, home) = (Collector::start(), home(POLICY));
    for _ in 0..3 {
        collector.0.answer(Answer::json("{}").status(401));
    }
    let server = serve(&home, &[(ENDPOINT, collector.url())]);
    for sequence in 0..4 {
        assert!(is_allowed(&server.emit(&context(sequence, "search"))));
        collector.numbered(sequence);
    }
    eventually("the recovery", || server.log().find("takes spans again"));
    assert_eq!(server.log().matches("it answered 401").count(), 1);
}
