//! Each way of writing a secret down. `§` stands for the secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{assert_masks, fake, is_likely_real, mask, random};

fn assert_all_masked(frames: &[&str]) {
    let secret = random(20);
    let wrong = Vec::from_iter(frames.iter().filter_map(|frame| {
        let (text, expected) = (
            frame.replace('§', &secret),
            frame.replace('§', "[REDACTED:credential]"),
        );
        let masked = mask(&text);
        let is_right = masked.as_ref() == Some(&expected)
            && is_likely_real(&text)
            && mask(&expected).is_none();
        (!is_right).then_some((frame, masked))
    }));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn declarations_with_a_type_or_another_operator() {
    assert_all_masked(&[
        r#"db_password: str = "§""#,
        r#"api_key: Optional[str] = '§'"#,
        r#"const apiKey: string = "§";"#,
        r#"const API_KEY: &'static str = "§";"#,
        r#"private val token: String? = "§""#,
        r#"let secret:String="§""#,
        r#"var apiToken string = "§""#,
        r#"Dim password As String = "§""#,
        r#"char secret[21] = "§";"#,
        r#"NSString *password = @"§";"#,
        r#"SECRET_KEY = b'§'"#,
        r#"password: SecretStr = SecretStr("§")"#,
        r#"var jwtKey = []byte("§")"#,
        r#"#define API_KEY "§""#,
        r##"static TOKEN: &str = r#"§"#;"##,
        r#"env::var("API_KEY").unwrap_or("§".into())"#,
        "DEPLOY_TOKEN ?= §",
        "DEPLOY_TOKEN += §",
        "DEPLOY_TOKEN ::= §",
        r#"$token ??= "§";"#,
        r#"api_key <- "§""#,
        r#"process.env.API_TOKEN || "§""#,
        r#"os.getenv("API_TOKEN") or "§""#,
        "${DB_PASSWORD:-§}",
        r#"if (password === "§") {"#,
        r#"if ("§" != db_password) {"#,
        "token: >-\n  §\nnext: 1",
        "const password =\n    '§';",
        "**Password:** §",
        "API key: §",
        "the password is §.",
        "Password for amy: §",
    ]);
}

#[test]
fn names_and_values_in_separate_fields() {
    assert_all_masked(&[
        "env:\n  - name: DB_PASSWORD\n    value: §\n",
        "  12\t- name: \"API_TOKEN\"\r\n  13\t  value: \"§\"\r\n",
        r#"<add key="SmtpPassword" value="§" />"#,
        r#"<property name="jdbc.password" value='§'/>"#,
        "<property><name>fs.s3a.secret.key</name>\n<value>§</value></property>",
        "<key>APIKey</key>\n\t<string>§</string>",
        r#"{ name = "DB_PASSWORD", value = "§" }"#,
        r#"<add value="§" key="SmtpPassword" />"#,
        "- value: §\n  name: DB_PASSWORD",
        r#"{"name": "DB_PASSWORD", "value": "§"}"#,
        r#"[{"Name": "/prod/db/password", "Type": "SecureString", "Value": "§"}]"#,
        r#"{"db_password": {"sensitive": true, "value": "§"}}"#,
        r#"[{"key": "API_TOKEN", "value": "§"}, {"value": "x7Kq2Zv9Lm4TbW1r"}]"#,
        "ParameterKey=DbPassword,ParameterValue=§",
        "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}",
    ]);
}

#[test]
fn xml_elements() {
    assert_all_masked(&[
        "<server><id>repo</id><password>§</password></server>",
        "<ApiKey>\n  §\n</ApiKey>",
        r#"<wsse:Password Type="text">§</wsse:Password>"#,
        r#"<string name="maps_api_key">§</string>"#,
        "<secret><![CDATA[§]]></secret>",
        r#"<user name="a" password="§"/>"#,
    ]);
}

#[test]
fn arguments_of_calls() {
    assert_all_masked(&[
        "define('DB_PASSWORD', '§');",
        "define( 'AUTH_KEY',    '§' );",
        r#"os.getenv("API_TOKEN", "§")"#,
        r#"config("SECRET_KEY", default="§")"#,
        r#"props.put("password", "§");"#,
        r#"req.Header.Set("Authorization", "Bearer §")"#,
        r#"smtp.login("amy@example.org", "§")"#,
        r#"DriverManager.getConnection(url, "root", "§");"#,
        r#"source.setPassword("§");"#,
        r#"requests.get(url, auth=("deploy", "§"))"#,
        r#"new NetworkCredential("deploy", "§")"#,
    ]);
}

#[test]
fn the_syntax_of_programs() {
    assert_all_masked(&[
        "curl -u deploy:§ https://example.org/api",
        "curl -sS \\\n  --user 'deploy:§' https://example.org",
        "curl https://example.org -udeploy:§",
        "curl -fsSu deploy:§ host",
        "curl -u §: host",
        "htpasswd -b users amy §",
        "CREATE USER shop IDENTIFIED BY §;",
        "mysql -h db -u shop -p§ shop",
        "docker exec db mysqldump -uroot -p'§' shop",
        "sshpass -p § ssh host",
        "redis-cli -h cache -a § ping",
        "docker login -u ci -p § registry",
        "sqlcmd -S db -U sa -P \"§\"",
        "smbclient //host/share -U pat%§",
        "keytool -storepass § -list",
        "openssl pkcs12 -passin pass:§",
        "CREATE ROLE shop LOGIN PASSWORD '§';",
        "alter user shop with password '§';",
        "CREATE USER 'a'@'%' IDENTIFIED BY '§';",
        "machine example.org login pat password §",
        "requirepass §",
        "ENV API_KEY §",
        "aws configure set aws_secret_access_key §",
        "Server=db;Password=§;User Id=sa",
    ]);
    assert_masks("https://§@forge.io/a.git", &random(20), "url_password");
    assert_masks("shop:§@tcp(db:3306)/shop", &random(20), "url_password");
}

#[test]
fn names_with_a_suffix_or_an_owner() {
    assert_all_masked(&[
        "API_KEY_PROD=§",
        "DB_PASSWORD_2=§",
        "password2: §",
        "apiKeyStaging: '§'",
        "GITHUB_TOKEN_FOR_RELEASES=§",
        "api.key.prod=§",
        r#"{"client_secret_eu": "§"}"#,
        "MAPS_KEY=§",
        "stripeKey = '§'",
        "DBPASS=§",
        "DB_PW=§",
    ]);
}

#[test]
fn session_cookies() {
    assert_all_masked(&[
        "> Cookie: theme=dark; sessionid=§; lang=en",
        "< Set-Cookie: sid=§; Path=/; HttpOnly",
        "curl -H 'cookie: connect.sid=§' host",
        "curl -b 'a=1; _shop_session=§' host",
        r#"{"headers": {"set-cookie": ["auth=§; Secure"]}}"#,
        "/cart;jsessionid=§",
    ]);
}

#[test]
fn values_under_a_heading() {
    assert_all_masked(&[
        "user,password,role\namy,§,admin\nbob,§,guest\n",
        "User name,Secret access key\r\n\"Roe, Amy\",§\r\n",
        "id\tapi_key\n1\t§\n",
        "| Service | Token |\n|---|---|\n| ci | `§` |\n",
        " id | password \n----+----------\n  1 | §\n(1 row)\n",
        "+----+-------+\n| id | token |\n+----+-------+\n|  1 | § |\n+----+-------+\n",
        "│ id │ token │\n├────┼───────┤\n│ 1  │ § │\n",
        "NAME   TOKEN                  AGE\nci     §   3d\n",
    ]);
}

#[test]
fn private_keys_in_base64() {
    let pem = |label: &str| {
        format!(
            "-----BEGIN {label}-----\n{}\n{}\n-----END {label}-----\n",
            random(64),
            random(64)
        )
    };
    for label in [
        "PRIVATE KEY",
        "EC PRIVATE KEY",
        "RSA PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
    ] {
        for lead in [
            "",
            "a",
            "ab",
            r#"{"type": "service_account", "private_key": ""#,
        ] {
            let encoded = STANDARD.encode(format!("{lead}{}", pem(label)));
            for frame in [
                "    client-key-data: §\n",
                r#"{"data": {"tls.key": "§"}}"#,
                "A=§",
            ] {
                assert_masks(frame, &encoded, "private_key");
            }
        }
        let encoded = STANDARD.encode(pem(label));
        let lines = Vec::from_iter(
            encoded
                .as_bytes()
                .chunks(76)
                .map(|line| str::from_utf8(line).unwrap()),
        );
        assert_masks("$ base64 id\n§\n$ ls", &lines.join("\n"), "private_key");
    }
    assert_eq!(
        mask(&format!(
            "client-certificate-data: {}",
            STANDARD.encode(pem("CERTIFICATE"))
        )),
        None
    );
}

#[test]
fn the_data_of_a_kubernetes_secret_but_not_of_its_neighbours() {
    let value = STANDARD.encode("postgres://shop:plum@db/shop");
    for frame in [
        "apiVersion: v1\ndata:\n  DATABASE_URL: §\n  port: NTQzMg==\nkind: Secret\n".to_owned(),
        format!("kind: Secret\ndata:\n  url: \"§\"\n---\nkind: ConfigMap\ndata:\n  url: {value}\n"),
        format!(
            "items:\n- data:\n    a: {value}\n  kind: ConfigMap\n- data:\n    a: §\n  kind: Secret\n- data:\n    a: {value}\n"
        ),
    ] {
        assert_masks(&frame, &value, "credential");
    }
}

#[test]
fn tokens_that_are_known_by_their_middle() {
    let hex = fake(32, |b| b.is_ascii_hexdigit());
    for (token, kind) in [
        (format!("abc8Q~{}", random(34)), "azure"),
        (format!("{hex}-us14"), "mailchimp"),
        (format!("{}_{}_mmk", random(6), random(29)), "maxmind"),
        (format!("5830192746:AA{}", random(33)), "telegram"),
        (
            format!("{}.atlasv1.{}", random(14), random(67)),
            "terraform",
        ),
    ] {
        assert_masks("use § here", &token, kind);
    }
}
