//! What looks like a secret and is none, or is one that somebody made up.

use super::{fake, is_likely_real, mask, random};

fn assert_unchanged(texts: &[&str]) {
    let changed = Vec::from_iter(texts.iter().filter_map(|text| mask(text)));
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn code_passes() {
    assert_unchanged(&[
        "user = create(email=mail2, password=password2)",
        "login(user1, password=other1)",
        "password = new_password1",
        "if (typeof password === 'function' || typeof opts.password == 'object') {",
        "csrfToken: req.body?.csrfToken,",
        "oauthToken: ctx?.rpc?.tkn,",
        "$token = $req->hdrs->xsrf;",
        r#"KEY_TOKEN = re.compile(r"^[\w.]+$")"#,
        r"password: z.string().regex(/^[\w!@#]+$/),",
        r#"password=os.environ["DB_PW"]or"x""#,
        r#"password = pwgen(16,r"!@#$%")"#,
        r#"create_engine("postgresql://scott:tiger@localhost/test")"#,
        "sign_in(password: @password)",
        "password: :password_digest,",
        "password = *passwordPtr",
        "password: Option<&'a str>,",
        "password: SecretStr | None = None",
        "token = tokens[i+1].value",
        "self.password = args.password2",
        r#"PASSWORD=os.environ["DB_PASSWORD"]"#,
        r#"url = "?token=" + token1 + "&a=""#,
        r#"e.password=t[2]||null,e.token=n(r,!0),e.host=t[3]"#,
        r#"password = f"{prefix}{n:04d}""#,
        r#"TOKEN_RE = "[A-Za-z0-9_]{20,40}""#,
        r#"token = /^[!#$%&*+.^_|~A-Za-z0-9]+$/; secret = b"\x9b\x1e\x43\x6b""#,
        "config.PrivateKey = testEd25519PrivateKey",
        "pub const RPN_TOKEN_AND: WMIQ_RPN_TOKEN_FLAGS = 1;",
        "static TOKEN: LazyLock<String> = LazyLock::new(issue);",
        "// the program identified by 'sequence'",
        "const AUTH_TAG_MISMATCH: NTSTATUS = 0xC000A002_u32 as _;",
        "const STENCIL_PASS = 0x0B96;",
        r#"env = append(env, "PWD="+tc.dir2)"#,
        "--- PASS: TestX509Ed25519/v3+zone (0.00s)",
        r#"fields = ["password", "address1"]"#,
        "connect(\n    user, password, host\n    user1, secret2, host3\n)",
        "docker run -u 1000:1000 image; mysql -p shop2024; mkdir -p build2024",
        "docker run --name mysql -p3306:3306 mysql:8",
    ]);
}

#[test]
fn coordinates_of_packages_pass() {
    assert_unchanged(&[
        "implementation 'io.jsonwebtoken:jjwt-api:0.12.6'",
        "[INFO] +- io.jsonwebtoken:jjwt-impl:jar:0.12.6:runtime",
        "com.example.oauth:oauth2-oidc-sdk:11.10",
        "org.linguafranca.pwdb:KeePassJava2:2.1.4",
        "image: registry/vault-secret:v2024.03.1-rc1",
        "registry-auth-token: 5.0.2(debug@4.3.4)",
    ]);
}

#[test]
fn labels_pass() {
    assert_unchanged(&[
        r#"{"login": "Anmelden", "password": "Passwort"}"#,
        r#"{"password": "Contraseña", "newPassword": "Wachtwoord", "oldPassword": "パスワード"}"#,
        "password: 'Mot de passe'",
        "password: Salasana",
        r#"RESET_PASSWORD = "reset_password""#,
        r#"CHANGE_PASSWORD: 'auth/changePassword'"#,
        r#"password = "current-password""#,
        r#"password = "must not be too short""#,
        "<password>Password</password>",
        "| Setting | Password |\n|---|---|\n| a | required |\n",
    ]);
}

#[test]
fn names_of_secrets_pass() {
    assert_unchanged(&[
        "existingSecret: \"shop-postgresql-auth-v2\"\n",
        "secretName: shop-tls-2024",
        "imagePullSecret: regcred-eu-west-1",
        "secret: \"shop-db-credentials-v2\"",
        "secretKey: postgres-password",
        "secret: shop-tls-7f9c6bd8k5",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:ShopDb-x7Kq2Z",
        "passwordSecret: 'shop-k8s-db-01'",
        "API_SECRET=projects/482910/secrets/shop-api/versions/3",
        "aws secretsmanager get-secret-value --secret-id prod/db-2024",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db-v2\n      key: password\n- name: BUILD\n  value: build2024",
    ]);
}

#[test]
fn references_and_placeholders_pass() {
    assert_unchanged(&[
        "password: ${{ secrets.DB_PASSWORD }}",
        "password: \"{{ vault_db_password }}\"",
        "PASSWORD=$(cat /run/secrets/db1)",
        "PASSWORD=%DB_PASSWORD% TOKEN=@TOKEN_VALUE@",
        "password = \"${var.db1_password}\"",
        "curl -u \"$USER:$API_TOKEN2\" -u user:password host",
        "mysql -p$MYSQL_PWD1 -p\"${PASS}\"",
        "API_KEY=sk-...a1B2c3D4 TOKEN=<your-token-here> SECRET=REPLACE_ME_123456",
        "https://user:<password>@host https://x:{token}@host",
        concat!("AKIA", "IOSFODNN7EXAMPLE"),
    ]);
}

#[test]
fn stock_passwords_pass() {
    assert_unchanged(&[
        "DATABASE_URL=postgres://postgres:postgres@localhost:5432/test npm test",
        "broker = \"amqp://guest:guest@localhost:5672//\"",
        "mysql://shop:shop@127.0.0.1/shop mongodb://root:example@mongo:27017 redis://:admin123@[::1]",
        "docker run -e POSTGRES_PASSWORD=postgres -e MINIO_ROOT_PASSWORD=minioadmin image",
        r#"login("amy", password="wrongpassword")"#,
    ]);
    assert!(mask("postgres://admin:admin@db.shop.io/shop").is_some());
}

#[test]
fn hashes_and_identifiers_pass() {
    let (hash, data) = (fake(40, |b| b.is_ascii_hexdigit()), random(60));
    assert_unchanged(&[
        &format!(
            "password_hash = \"{hash}\" token_id: {hash} API_KEY_SHA256={hash} CACHE_KEY={hash}"
        ),
        &format!(r#"{{"src/token.rs": "{hash}", "key": "{hash}", "password": "$2b$12${data}"}}"#),
        &format!("Refresh the token {hash}"),
        &format!("Version=4.0.0.0, PublicKeyToken={}", &hash[..16]),
        &format!("token: 0x{hash}"),
        &format!("[\"sha512-{data}Pwd9A==\", \"{data}\"]"),
        &format!("{data}+AIza{}/{data}", random(35)),
        &format!(r#"{{"AWS::IAM::AccessKey": "{hash}"}}"#),
        "PWD=/tmp/tmp.x8Kq2Zv7Lm",
        &format!("docker pull shop/secret:{hash}"),
        "session_id: 3f2b8c1e-9a47-4d05-b6e3-7c1d0f5a2e98",
        "Set-Cookie: theme=solarized-dark; Expires=Wed, 21 Oct 2026 07:28:00 GMT",
    ]);
}

#[test]
fn what_a_person_made_up_is_masked_but_not_likely_real() {
    let wrong = Vec::from_iter(
        [
            "password: Demo1234x",
            "password: Summer2024!",
            "Authorization: Basic dXNlcjpwYXNz",
            "resetToken: '3f2b8c1e-9a47-4d05-b6e3-7c1d0f5a2e98'",
            "DB_PASSWORD=letmein",
            "E   assert login(password='s3cr3tP@ss!') is True",
            "  -   \"password\": \"Sup3rS3cret!\",",
            "Login { password: \"Str0ng!Passw0rd#1\" }",
            "password = 'Tr0ub4dor&3'",
            "password = \"correct horse battery staple\"",
            "postgres://app:correct-horse-7@db/app",
            "api_key='abc123def456ghi789'",
            "token: \"a1b2c3d4e5f6g7h8\"",
            &format!("FAKE_API_KEY={}", random(32)),
            concat!("ghp_", "1234567890abcdefghijklmnopqrstuvwxyz"),
            concat!("eyJhbGciOiJIUzI1NiJ9", ".eyJzdWIiOiIxIn0.signature"),
        ]
        .into_iter()
        .filter(|text| mask(text).is_none() || is_likely_real(text))
        .map(str::to_owned),
    );
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(!is_likely_real("password: Demo1234"));
}
