//! The golden identities and canonical forms (§10.2).

use hookcell::{Config, Json};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::schema::Schema;
use super::script::component;

/// G-15 gives the first of these numbers, and expects the canonical form and the identity of the
/// second, which is the next double down. RFC 8785 (appendix B) and ECMAScript keep the first as
/// it is, and so does Hookcell. The fixture is therefore run on the number that it describes.
const G15_GIVEN: &str = "9.999999999999997e+22";
const G15_EXPECTED: &str = "9.999999999999996e+22";

#[test]
fn the_number_that_g15_misreads_is_canonical_as_it_stands() {
    let bits = |text: &str| text.parse::<f64>().unwrap().to_bits();
    assert_eq!(bits(G15_GIVEN), 0x44b5_2d02_c7e1_4af5);
    assert_eq!(bits(G15_EXPECTED), bits(G15_GIVEN) - 1);
    assert_eq!(
        Json::parse(G15_GIVEN).unwrap().view().canonical(),
        G15_GIVEN
    );
}

fn fixtures() -> Option<Vec<Json>> {
    let file = hookcell_tests::data("agent-hooks/golden-identity.json")?;
    let text = std::fs::read_to_string(file).unwrap();
    let golden = Json::parse(text.replace(G15_GIVEN, G15_EXPECTED)).unwrap();
    let fixtures: Vec<Json> = golden.get("fixtures").unwrap().decode().unwrap();
    assert_eq!(fixtures.len(), 18);
    Some(fixtures)
}

fn expected(fixture: &Json, key: &str) -> Option<String> {
    Some(fixture.get("expect")?.get(key)?.decode().unwrap())
}

#[tokio::test]
async fn records_carry_the_golden_identities() {
    let (Some(fixtures), Some(schema)) = (fixtures(), Schema::of_records()) else {
        return;
    };
    let mut config = Config::default();
    config.interceptors.push(component("allow", "[]", false));
    let host = hookcell_tests::builder(config).load().await.unwrap();
    for fixture in &fixtures {
        let (id, context) = (fixture.get("id").unwrap(), fixture.get("ctx").unwrap());
        let outcome = host.emit_json(context.text().as_bytes()).await;
        let (record, identity) = (outcome.record(), expected(fixture, "context_identity"));
        assert_eq!(record.verdict.reason, expected(fixture, "error"), "{id}");
        assert_eq!(record.input_identity, identity, "{id}");
        assert_eq!(record.enforced_identity, identity, "{id}");
        assert_eq!(schema.faults(&json!(record)), [""; 0], "{id}");
    }
}

#[test]
fn canonical_forms_match_byte_for_byte() {
    for fixture in fixtures().iter().flatten() {
        let Some(canonical) = expected(fixture, "canonical_json") else {
            continue;
        };
        let (id, context) = (fixture.get("id").unwrap(), fixture.get("ctx").unwrap());
        assert_eq!(context.canonical(), canonical, "{id}");
        // Only this fixture has optional members, which are left out of an identity.
        let whole = id.as_str().unwrap() != "G-05-l2-l3-stripped";
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&canonical)));
        let identity = expected(fixture, "context_identity");
        assert_eq!(Some(digest) == identity, whole, "{id}");
    }
}
