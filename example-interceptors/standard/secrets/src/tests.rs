mod fast_paths;
mod generated;
mod harmless;
mod real_work;
mod syntaxes;

use hookcell_guest::testing::{self, tool_call, tool_result};
use hookcell_guest::{Decision, Result, Value, json};
use masking::Masker;

use crate::Secrets;
use crate::detector::Credentials;
use crate::formats::{FORMATS, Length};

fn mask(text: &str) -> Option<String> {
    Masker::new(&Credentials::without(Vec::new()).unwrap()).mask("", text)
}

fn is_likely_real(text: &str) -> bool {
    let detector = Credentials::without(Vec::new()).unwrap();
    let mut masker = Masker::new(&detector);
    masker.mask("", text);
    masker.found_likely_real()
}

/// Made at run time, so that no scanner takes this file for a leak.
fn fake(length: usize, holds: impl Fn(u8) -> bool) -> String {
    let scattered = (1..).map(|i: usize| (i * 37 % 127) as u8);
    scattered
        .filter(|&b| b.is_ascii_alphanumeric() && holds(b))
        .take(length)
        .map(char::from)
        .collect()
}

fn random(length: usize) -> String {
    fake(length, |_| true)
}

/// `§` stands for the secret.
fn assert_masks(frame: &str, secret: &str, kind: &str) {
    let expected = frame.replace('§', &format!("[REDACTED:{kind}]"));
    assert_eq!(
        mask(&frame.replace('§', secret)).as_ref(),
        Some(&expected),
        "{secret}"
    );
    assert_eq!(mask(&expected), None, "a mask is masked again");
}

#[test]
fn masks_every_format_but_not_its_placeholder() {
    for format in FORMATS {
        let (Length::Exactly(length) | Length::AtLeast(length)) = format.length;
        for prefix in format.prefixes {
            let token = format!("{prefix}{}", fake(length, |b| format.alphabet.holds(b)));
            for frame in [
                "§",
                "Use §.",
                "API_KEY=§",
                r#"{"a": "é\n§\n"}"#,
                r"log: \n§\t",
                "\x1b[32m§",
                "a%20§",
            ] {
                assert_masks(frame, &token, format.kind);
            }
            assert_eq!(mask(&format!("{prefix}{}", "A".repeat(length))), None);
        }
    }
}

#[test]
fn masks_jwts() {
    assert_masks(
        "Cookie: a=§; b",
        &format!("eyJ{}.eyJ{}.{}", random(20), random(40), random(43)),
        "jwt",
    );
}

#[test]
fn masks_all_of_a_github_token_that_holds_a_jwt() {
    let token = format!(
        "ghs_1234_eyJ{}.eyJ{}.{}",
        random(20),
        random(300),
        random(86)
    );
    assert_masks("Use §.", &token, "github");
}

#[test]
fn masks_private_keys_whole_or_cut_off() {
    let block = |label: &str, newline: &str| {
        let line = random(64);
        [
            &format!("-----BEGIN {label}-----"),
            &line,
            &line,
            "QUJD==",
            &format!("-----END {label}-----"),
        ]
        .join(newline)
    };
    for label in [
        "PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
        "PGP PRIVATE KEY BLOCK",
    ] {
        for newline in ["\n", "\r\n", "\\n", "\n  12\t", "\n-"] {
            assert_masks("a\n§\nb", &block(label, newline), "private_key");
        }
        assert_masks(
            "§\nOutput was cut.",
            block(label, "\n").split("\n-----END").next().unwrap(),
            "private_key",
        );
        assert_eq!(
            mask(&format!("if line == '-----BEGIN {label}-----': pass")),
            None
        );
    }
    assert_eq!(mask(&block("PUBLIC KEY", "\n")), None);
}

#[test]
fn masks_passwords_in_urls() {
    for frame in [
        "postgres://app:§@db:5432/x",
        "redis://:§@cache",
        r#"["https:\/\/u:§@h"]"#,
    ] {
        let masked = mask(&frame.replace('§', "p@ss%21w")).unwrap();
        assert!(
            masked.contains(":[REDACTED:url_password]@") && !masked.contains("%21"),
            "{masked}"
        );
    }
}

#[test]
fn masks_values_of_secret_looking_names() {
    for frame in [
        "export AWS_SECRET_ACCESS_KEY=§\n",
        "apiKey: '§',",
        "secret := \"§\"",
        "'token' => '§'",
        "cfg['api_key'] = \"§\"",
        "run --api-key § -v",
        "/?access_token=§&a=1",
        "-H 'Authorization: Bearer §'",
        r#"{"a": {"client_secret": "§"}}"#,
        r#"log {\"password\": \"§\"}"#,
        "  password: §\n",
    ] {
        assert_masks(frame, &random(32), "credential");
    }
    assert_masks("DB_PASSWORD=§", "letmein", "credential");
    assert_masks("password: §", "hunter2", "credential");
}

#[test]
fn code_prose_and_identifiers_pass() {
    let hash = fake(64, |b| b.is_ascii_hexdigit());
    for text in [
        "password = input('Password: ')",
        "token = self.tokens[0]",
        "password: String,",
        "Reset password: `ftp://host/reset1`",
        "secret = base64.b64decode(x)",
        "PASSWORD=$DB_PASSWORD TOKEN=${TOKEN:-x} PWD=/home/user1",
        "api_key: <your-key>",
        "api_key = \"YOUR_API_KEY_123\"",
        "password: must be 8 characters",
        "max_tokens=100000000000",
        "if password == other1:",
        "https://u:${PW}@h ssh://git@h:22",
        r#"{"auth-token": "^5.0.2-beta.12", "password": "Enter it here"}"#,
        "sk-learn-is-a-library-for-machine-learning",
        "id 123e4567-e89b-12d3-a456-426614174000",
        &format!("checksum = \"{hash}\" next_page_token={hash} cache_key={hash}"),
    ] {
        assert_eq!(mask(text), None);
    }
}

#[test]
fn a_secret_in_arguments_blocks_the_call_and_one_in_a_result_is_masked() -> Result<()> {
    let secret = random(20);
    let value = json!({"login": {"password": secret}});
    for (settings, decision) in [
        (json!({}), Decision::Escalate),
        (json!({"tool_arguments": "deny"}), Decision::Deny),
    ] {
        let mut secrets = testing::load::<Secrets>(settings)?;
        let call = secrets.run(tool_call("post", value.clone()))?;
        assert_eq!((call.verdict.decision(), &call.target), (decision, &value));
        assert_eq!(call.verdict.reason(), Some("secret_in_arguments"));
        let result = secrets.run(tool_result("get", value.clone()))?;
        assert_eq!(
            result.target,
            json!({"login": {"password": "[REDACTED:credential]"}})
        );
        assert!(!format!("{:?}", [call.verdict, result.verdict]).contains(&secret));
        assert_eq!(
            secrets
                .run(tool_call("post", json!({"a": "b"})))?
                .verdict
                .decision(),
            Decision::Allow
        );
    }
    Ok(())
}

#[test]
fn a_kind_can_be_switched_off_without_hiding_others() -> Result<()> {
    let mut secrets = testing::load::<Secrets>(json!({"disable": ["credential"]}))?;
    let text = |token: &str| Value::from(format!("PASSWORD=letmein TOKEN={token}"));
    let outcome = secrets.run(tool_result("get", text(&format!("ghp_{}", random(36)))))?;
    assert_eq!(outcome.target, text("[REDACTED:github]"));
    assert!(testing::load::<Secrets>(json!({"disable": ["githb"]})).is_err());
    Ok(())
}

#[test]
fn a_file_in_base64_keeps_its_look_alikes_and_what_stands_beside_it_is_masked() {
    let token = format!("ghp_{}", random(36));
    // The token has 39 letters and digits.
    let file = |length: usize| format!("{}/{token}/", "A".repeat(length - 39));
    assert!(mask(&file(4095)).is_some());
    assert_eq!(mask(&file(4096)), None);
    assert_eq!(
        mask(&format!(
            "{token} data:image/png;base64,{}==\n{token}",
            file(4096)
        )),
        Some(format!(
            "[REDACTED:github] data:image/png;base64,{}==\n[REDACTED:github]",
            file(4096)
        ))
    );
    assert!(mask(&format!("{}{token}", "-".repeat(5000))).is_some());
    assert_masks("DB_PASSWORD=§", &random(5000), "credential");
}

#[test]
fn a_value_goes_by_the_nearest_name_above_it() -> Result<()> {
    let secret = random(20);
    let value = |masked: &str| json!({"a": {"password": [{"7": masked, "a": secret}, masked]}, "b": secret, "c": [secret]});
    let outcome = testing::load::<Secrets>(json!({}))?.run(tool_result("get", value(&secret)))?;
    assert_eq!(outcome.target, value("[REDACTED:credential]"));
    Ok(())
}

#[test]
fn a_table_goes_on_after_a_cell_of_several_lines_or_an_empty_one() {
    for frame in [
        "user,note,password\nann,\"two\nlines, quoted\",§\nbob,,§\n",
        "user,password,note\r\nann,§,\"two\r\nlines\"\r\nbob,§,none\r\n",
        "user\tpassword\tnote\nann\t§\t\nbob\t§\tnone\n",
    ] {
        assert_masks(frame, &random(20), "credential");
    }
}
