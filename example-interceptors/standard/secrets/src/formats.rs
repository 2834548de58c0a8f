//! The token formats of providers: a prefix, then a body.

use Alphabet::{Alnum, Base64, Dotted, Hex, Serial, Upper, Url};
use Length::{AtLeast, Exactly};

pub struct Format {
    pub kind: &'static str,
    pub prefixes: &'static [&'static str],
    pub alphabet: Alphabet,
    pub length: Length,
}

#[derive(Clone, Copy)]
pub enum Alphabet {
    Hex,
    /// Capitals and digits.
    Upper,
    /// Capitals and digits, in groups joined by dashes.
    Serial,
    Alnum,
    /// URL-safe base64.
    Url,
    /// URL-safe base64, in parts joined by dots.
    Dotted,
    /// Either kind of base64, with padding.
    Base64,
}

impl Alphabet {
    #[inline]
    pub fn holds(self, b: u8) -> bool {
        match self {
            Hex => b.is_ascii_hexdigit(),
            Upper => b.is_ascii_uppercase() || b.is_ascii_digit(),
            Serial => Upper.holds(b) || b == b'-',
            Alnum => b.is_ascii_alphanumeric(),
            Url => Alnum.holds(b) || matches!(b, b'-' | b'_'),
            Dotted => Url.holds(b) || b == b'.',
            Base64 => Url.holds(b) || matches!(b, b'+' | b'/' | b'='),
        }
    }
}

/// Of the body. Providers lengthen tokens over time, so it is exact only where the prefix says little.
#[derive(Clone, Copy)]
pub enum Length {
    Exactly(usize),
    AtLeast(usize),
}

const fn format(
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    length: Length,
) -> Format {
    Format {
        kind,
        prefixes,
        alphabet,
        length,
    }
}

#[rustfmt::skip]
pub const FORMATS: &[Format] = &[
    format("adobe", &["p8e-"], Alnum, Exactly(32)),
    format("age", &["AGE-SECRET-KEY-1"], Upper, Exactly(58)),
    format("airtable", &["pat"], Dotted, Exactly(79)),
    format("alibaba", &["LTAI"], Alnum, Exactly(20)),
    format("anthropic", &["sk-ant-"], Url, AtLeast(32)),
    format("artifactory", &["AKCp"], Alnum, Exactly(69)),
    format("artifactory", &["cmVmd"], Alnum, Exactly(59)),
    format("atlassian", &["ATATT3"], Base64, AtLeast(100)),
    format("aws", &["AKIA", "ASIA", "ABIA", "ACCA"], Upper, Exactly(16)),
    format("aws", &["ABSK", "bedrock-api-key-"], Base64, AtLeast(80)),
    format("aws", &["A3T"], Upper, Exactly(17)),
    format("brevo", &["xkeysib-"], Url, AtLeast(81)),
    format("buildkite", &["bkua_", "bkaa_", "bkaj_"], Dotted, AtLeast(40)),
    format("clojars", &["CLOJARS_"], Alnum, Exactly(60)),
    format("cloudflare", &["cfk_", "cfut_", "cfat_"], Alnum, AtLeast(40)),
    format("cloudflare", &["v1.0-"], Url, Exactly(171)),
    format("crates_io", &["cio"], Alnum, Exactly(32)),
    format("databricks", &["dapi"], Hex, Exactly(32)),
    format("defined_networking", &["dnkey-"], Base64, AtLeast(79)),
    format("digitalocean", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, Exactly(64)),
    format("discord", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Base64, AtLeast(80)),
    format("docker", &["dckr_pat_", "dckr_oat_"], Url, AtLeast(27)),
    format("docker", &["eyJhdXRocyI6"], Base64, AtLeast(40)),
    format("doppler", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct.", "dp.said.", "dp.scim.", "dp.audit."], Dotted, AtLeast(40)),
    format("dropbox", &["sl."], Dotted, AtLeast(130)),
    format("duffel", &["duffel_test_", "duffel_live_"], Base64, AtLeast(43)),
    format("dynatrace", &["dt0c01."], Dotted, AtLeast(89)),
    format("easypost", &["EZAK", "EZTK"], Alnum, Exactly(54)),
    format("facebook", &["EAAM", "EAAC"], Alnum, AtLeast(100)),
    format("figma", &["figd_"], Url, AtLeast(40)),
    format("flutterwave", &["FLWSECK_TEST-", "FLWSECK-"], Url, AtLeast(12)),
    format("fly", &["fo1_"], Url, Exactly(43)),
    format("fly", &["fm1a_", "fm1r_", "fm2_"], Base64, AtLeast(100)),
    format("frame_io", &["fio-u-"], Base64, AtLeast(64)),
    format("github", &["ghp_", "gho_", "ghu_", "ghr_"], Alnum, AtLeast(36)),
    // An installation token may be an app's id and a JWT.
    format("github", &["ghs_"], Dotted, AtLeast(36)),
    format("github", &["github_pat_"], Url, AtLeast(60)),
    format("gitlab", &["glpat-", "gldt-", "glrt-", "glrtr-", "glptt-", "gloas-", "glcbt-"], Dotted, AtLeast(20)),
    format("gitlab", &["glft-", "glimt-", "glagent-", "glwt-", "glsoat-", "glffct-"], Dotted, AtLeast(20)),
    format("gitlab", &["GR1348941"], Url, AtLeast(20)),
    format("google", &["AIza"], Url, Exactly(35)),
    format("google", &["AQ.Ab"], Url, AtLeast(30)),
    format("google", &["GOCSPX-"], Url, AtLeast(28)),
    format("google", &["ya29."], Dotted, AtLeast(40)),
    format("grafana", &["glsa_"], Url, AtLeast(40)),
    format("grafana", &["glc_"], Base64, AtLeast(32)),
    format("grafana", &["eyJrIjoi"], Base64, AtLeast(70)),
    format("groq", &["gsk_"], Alnum, AtLeast(48)),
    format("harness", &["pat.", "sat."], Dotted, Exactly(68)),
    format("heroku", &["HRKU-"], Url, AtLeast(36)),
    format("hookcell", &["hookcell_console_"], Hex, Exactly(64)),
    format("huggingface", &["hf_"], Alnum, AtLeast(34)),
    format("huggingface", &["api_org_"], Alnum, Exactly(34)),
    format("infracost", &["ico-"], Alnum, Exactly(32)),
    format("intra42", &["s-s4t2ud-", "s-s4t2af-"], Hex, Exactly(64)),
    format("jwt", &["ZXlKaGJHY2lPaU", "ZXlKMGVYQWlPaU", "ZXlKcmFXUWlP"], Base64, AtLeast(60)),
    format("linear", &["lin_api_"], Alnum, AtLeast(40)),
    format("mailgun", &["key-"], Hex, Exactly(32)),
    format("netlify", &["nfp_"], Alnum, AtLeast(36)),
    format("new_relic", &["NRAK-"], Upper, Exactly(27)),
    format("new_relic", &["NRII-"], Url, Exactly(32)),
    format("notion", &["ntn_"], Alnum, AtLeast(40)),
    format("npm", &["npm_"], Alnum, AtLeast(36)),
    format("octopus", &["API-"], Upper, Exactly(26)),
    format("onepassword", &["ops_eyJ"], Base64, AtLeast(250)),
    format("onepassword", &["A3-"], Serial, AtLeast(36)),
    format("openrouter", &["sk-or-v1-"], Hex, Exactly(64)),
    format("openai", &["sk-proj-", "sk-svcacct-", "sk-admin-"], Url, AtLeast(40)),
    format("openai", &["sk-"], Alnum, AtLeast(32)),
    format("openshift", &["sha256~"], Url, Exactly(43)),
    format("perplexity", &["pplx-"], Alnum, AtLeast(40)),
    format("planetscale", &["pscale_tkn_", "pscale_pw_"], Dotted, AtLeast(32)),
    format("planetscale", &["pscale_oauth_"], Dotted, AtLeast(32)),
    format("postman", &["PMAK-"], Url, AtLeast(59)),
    format("prefect", &["pnu_"], Alnum, Exactly(36)),
    format("pulumi", &["pul-"], Hex, Exactly(40)),
    format("pypi", &["pypi-AgE"], Url, AtLeast(50)),
    format("readme", &["rdme_"], Alnum, Exactly(70)),
    format("replicate", &["r8_"], Alnum, AtLeast(37)),
    format("rubygems", &["rubygems_"], Hex, Exactly(48)),
    format("scalingo", &["tk-us-"], Url, Exactly(48)),
    format("sendgrid", &["SG."], Dotted, Exactly(66)),
    format("sentry", &["sntrys_", "sntryu_"], Base64, AtLeast(60)),
    format("settlemint", &["sm_aat_", "sm_pat_", "sm_sat_"], Alnum, Exactly(16)),
    format("shippo", &["shippo_live_", "shippo_test_"], Hex, Exactly(40)),
    format("shopify", &["shpat_", "shpca_", "shppa_", "shpss_"], Hex, Exactly(32)),
    format("slack", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], Url, AtLeast(24)),
    format("slack", &["xoxe.xoxb-", "xoxe.xoxp-", "xoxc-", "xwfp-"], Url, AtLeast(24)),
    format("slack", &["hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/"], Base64, AtLeast(40)),
    format("slack", &["xoxo-"], Url, AtLeast(24)),
    format("sonar", &["squ_", "sqp_", "sqa_"], Alnum, Exactly(40)),
    format("sourcegraph", &["sgp_"], Url, AtLeast(40)),
    format("square", &["sq0atp-", "sq0csp-"], Url, AtLeast(22)),
    format("square", &["EAAA"], Url, Exactly(60)),
    format("stripe", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "sk_prod_", "rk_prod_"], Alnum, AtLeast(16)),
    format("stripe", &["sk_org_"], Url, AtLeast(24)),
    format("stripe", &["whsec_"], Base64, AtLeast(32)),
    format("supabase", &["sbp_"], Hex, Exactly(40)),
    format("supabase", &["sb_secret_"], Url, AtLeast(30)),
    format("tailscale", &["tskey-"], Url, AtLeast(30)),
    format("teams", &["IncomingWebhook/"], Base64, AtLeast(69)),
    format("twilio", &["SK"], Hex, Exactly(32)),
    format("typeform", &["tfp_"], Dotted, AtLeast(59)),
    format("vault", &["hvs.", "hvb.", "hvr."], Url, AtLeast(24)),
    format("xai", &["xai-"], Alnum, AtLeast(60)),
    format("yandex", &["AQVN"], Url, Exactly(36)),
];
