//! The tokens that providers issue, known by their prefixes.

use super::chars::{ALNUM, ANY_BASE64, Alphabet, BASE64, DOTTED, HEX, UPPER, WORD};

/// A prefix, and what follows it in a token.
pub(super) struct Shape {
    pub(super) kind: &'static str,
    pub(super) prefix: &'static str,
    pub(super) alphabet: Alphabet,
    /// The fewest characters after the prefix. There is no maximum, since providers lengthen their tokens.
    pub(super) least: u8,
    /// What follows the prefix in a real token, with `{a36}` and its like for the random parts.
    #[cfg(test)]
    pub(super) example: &'static str,
}

macro_rules! shapes {
    ($($kind:literal: $($prefix:literal)+, $alphabet:expr, $least:literal, $example:literal;)*) => {
        /// Where one prefix begins another, the longer comes first.
        pub(super) static SHAPES: &[Shape] = &[$($(Shape {
            kind: $kind,
            prefix: $prefix,
            alphabet: $alphabet,
            least: $least,
            #[cfg(test)]
            example: $example,
        },)+)*];
    };
}

shapes! {
    // Code hosts and CI
    "github-token": "ghp_" "gho_" "ghu_" "ghr_", ALNUM, 20, "{a36}";
    "github-token": "ghs_", DOTTED, 20, "{a36}";
    "github-token": "github_pat_", WORD, 30, "{a22}_{a59}";
    "gitlab-token": "glpat-" "gldt-" "glrt-" "glrtr-" "glcbt-" "glptt-" "glft-", DOTTED, 18, "{w20}";
    "gitlab-token": "glimt-" "glagent-" "gloas-" "glsoat-" "glffct-" "glwt-", DOTTED, 18, "{w20}";
    "gitlab-token": "GR1348941", WORD, 20, "{w20}";
    "trigger-key": "tr_prod_" "tr_dev_" "tr_stg_" "tr_pat_", ALNUM, 20, "{a24}";
    "axiom-token": "xaat-" "xapt-", WORD, 36, "{u}";
    "atlassian-token": "ATATT3" "ATCTT3", ANY_BASE64, 40, "{w180}={U8}";
    "bitbucket-token": "ATBB", ALNUM, 24, "{a32}";
    "bitbucket-token": "BBDC-", BASE64, 30, "{b44}";
    "sourcegraph-token": "sgp_", WORD, 32, "{h16}_{h40}";
    "circleci-token": "CCIPAT_" "CCIPRJ_", WORD, 30, "{a22}_{h40}";
    "buildkite-token": "bkua_" "bkct_", DOTTED, 30, "{h40}";
    "sonar-token": "sqp_" "squ_" "sqa_", HEX, 40, "{h40}";
    "octopus-key": "API-", UPPER, 26, "{U30}";
    // Package registries
    "npm-token": "npm_", ALNUM, 30, "{a36}";
    "pypi-token": "pypi-Ag", WORD, 40, "{w150}";
    "rubygems-key": "rubygems_", HEX, 40, "{h48}";
    "crates-token": "cio", ALNUM, 32, "{a32}";
    "nuget-key": "oy2", ALNUM, 43, "{l43}";
    "docker-token": "dckr_pat_" "dckr_oat_", WORD, 20, "{w27}";
    "clojars-token": "CLOJARS_", ALNUM, 50, "{h60}";
    "artifactory-token": "AKCp", ALNUM, 60, "{a69}";
    "artifactory-token": "cmVmdGtu", BASE64, 40, "{a56}";
    "jsr-token": "jsrp_" "jsrw_", ALNUM, 30, "{a35}";
    // Models
    "anthropic-key": "sk-ant-", WORD, 20, "api03-{w93}AA";
    "openai-key": "sk-proj-" "sk-svcacct-" "sk-admin-" "sk-None-", WORD, 20, "{w120}";
    "openrouter-key": "sk-or-", WORD, 30, "v1-{h64}";
    "langfuse-key": "sk-lf-", WORD, 30, "{u}";
    "api-key": "sk-", WORD, 20, "{a48}";
    "huggingface-token": "hf_" "api_org_", ALNUM, 30, "{a34}";
    "groq-key": "gsk_", ALNUM, 40, "{a52}";
    "xai-key": "xai-", ALNUM, 40, "{a80}";
    "perplexity-key": "pplx-", ALNUM, 40, "{a48}";
    "replicate-token": "r8_", WORD, 30, "{a37}";
    "cerebras-key": "csk-", ALNUM, 40, "{l48}";
    "fireworks-key": "fw_", ALNUM, 22, "{a24}";
    "together-key": "tgp_v1_", WORD, 30, "{w43}";
    "nvidia-key": "nvapi-", WORD, 40, "{w64}";
    "anyscale-key": "esecret_", ALNUM, 20, "{l26}";
    "pinecone-key": "pcsk_", WORD, 40, "{a6}_{a63}";
    "langsmith-key": "lsv2_", WORD, 30, "pt_{h32}_{h10}";
    "llamacloud-key": "llx-", ALNUM, 40, "{a48}";
    "tavily-key": "tvly-", WORD, 24, "dev-{a32}";
    "firecrawl-key": "fc-", HEX, 32, "{h32}";
    "jina-key": "jina_", WORD, 40, "{h32}{w28}";
    "voyage-key": "pa-", WORD, 43, "{a43}";
    "runpod-key": "rpa_", ALNUM, 40, "{a46}";
    "wandb-key": "wandb_v1_", WORD, 40, "{a77}";
    "bedrock-key": "ABSK", BASE64, 80, "{b128}";
    "bedrock-key": "bedrock-api-key-", BASE64, 40, "{b200}";
    // Clouds
    "aws-key-id": "AKIA" "ASIA" "ABIA" "ACCA", UPPER, 16, "{U16}";
    "aws-session-token": "IQoJb3JpZ2lu" "FwoGZXIvYXdz" "FQoGZXIvYXdz", BASE64, 40, "{b300}";
    "amazon-token": "amzn.mws.", WORD, 36, "{u}";
    "amazon-token": "Atza|" "Atzr|", WORD, 40, "{w200}";
    "google-api-key": "AIza", WORD, 30, "{w35}";
    "google-api-key": "AQ.Ab", WORD, 40, "{w48}";
    "google-token": "ya29.", DOTTED, 20, "a0{w120}";
    "google-token": "1//0", WORD, 30, "{w98}";
    "google-client-secret": "GOCSPX-", WORD, 20, "{w28}";
    "firebase-key": ":APA91b", WORD, 100, "{w134}";
    "alibaba-key-id": "LTAI", ALNUM, 12, "{a20}";
    "tencent-key-id": "AKID", ALNUM, 32, "{a32}";
    "yandex-key": "AQVN" "y0_A", WORD, 34, "{w38}";
    "digitalocean-token": "dop_v1_" "doo_v1_" "dor_v1_", HEX, 40, "{h64}";
    "heroku-key": "HRKU-", WORD, 30, "{w60}";
    "fly-token": "fo1_", WORD, 40, "{w43}";
    "fly-token": "fm1r_" "fm1a_" "fm2_", ANY_BASE64, 60, "{b200}";
    "cloudflare-token": "cfut_" "cfat_" "cfk_", ALNUM, 40, "{a48}";
    "cloudflare-token": "v1.0-", WORD, 100, "{h24}-{h146}";
    "netlify-token": "nfp_" "nfc_" "nfo_", ALNUM, 30, "{a36}";
    "vercel-token": "vcp_" "vci_" "vca_" "vcr_" "vck_", ALNUM, 24, "{a56}";
    "vercel-token": "vercel_blob_rw_", WORD, 30, "{a16}_{a30}";
    "render-key": "rnd_", ALNUM, 24, "{a28}";
    "deno-token": "ddp_" "ddo_", ALNUM, 30, "{a36}";
    "pulumi-token": "pul-", HEX, 40, "{h40}";
    "openshift-token": "sha256~", WORD, 40, "{w43}";
    "tailscale-key": "tskey-", WORD, 20, "auth-{a12}-{a32}";
    // Secret stores
    "vault-token": "hvs." "hvb." "hvr.", WORD, 24, "{w90}";
    "doppler-token": "dp.pt." "dp.st." "dp.ct." "dp.sa." "dp.scim." "dp.audit.", DOTTED, 36, "{a43}";
    "onepassword-token": "ops_eyJ", ANY_BASE64, 40, "{a250}";
    "age-key": "AGE-SECRET-KEY-1", UPPER, 50, "{U58}";
    "dotenv-key": "dotenv://:key_", HEX, 60, "{h64}";
    // Data
    "supabase-key": "sb_secret_", WORD, 12, "{a22}_{a8}";
    "supabase-token": "sbp_", WORD, 36, "{h40}";
    "planetscale-secret": "pscale_tkn_" "pscale_pw_" "pscale_oauth_", DOTTED, 30, "{w43}";
    "neon-key": "napi_", ALNUM, 48, "{l64}";
    "neon-password": "npg_", ALNUM, 12, "{a12}";
    "aiven-password": "AVNS_", WORD, 16, "{w19}";
    "databricks-token": "dapi" "dose", HEX, 32, "{h32}";
    "mongodb-secret": "mdb_sa_sk_", WORD, 30, "{w40}";
    "xata-key": "xau_", ALNUM, 30, "{a33}";
    "confluent-secret": "cflt", BASE64, 60, "{a60}";
    "prefect-key": "pnu_" "pnb_", ALNUM, 36, "{a36}";
    // Payments
    "stripe-key": "sk_live_" "sk_test_" "rk_live_" "rk_test_" "sk_prod_", ALNUM, 16, "{a99}";
    "webhook-secret": "whsec_", BASE64, 20, "{a32}";
    "square-token": "sq0atp-" "sq0csp-", WORD, 22, "{w43}";
    "square-token": "EAAA", WORD, 56, "{w60}";
    "braintree-token": "access_token$", WORD.and("$"), 40, "production${l16}${h32}";
    "plaid-token": "access-production-" "access-development-" "access-sandbox-", WORD, 36, "{u}";
    "shopify-token": "shpat_" "shpca_" "shppa_" "shpss_", HEX, 32, "{h32}";
    "paddle-key": "pdl_live_apikey_" "pdl_sdbx_apikey_", WORD, 40, "{l26}_{a22}_{a3}";
    "flutterwave-key": "FLWSECK", WORD, 24, "-{h32}-X";
    "mercadopago-token": "APP_USR-", WORD, 50, "{d16}-{d6}-{h32}-{d9}";
    "shippo-token": "shippo_live_" "shippo_test_", HEX, 40, "{h40}";
    "easypost-key": "EZAK" "EZTK", ALNUM, 54, "{a54}";
    "duffel-token": "duffel_live_" "duffel_test_", WORD, 40, "{w43}";
    // Chat and mail
    "slack-token": "xoxb-" "xoxp-" "xoxa-" "xoxr-" "xoxs-" "xoxc-" "xoxe-" "xapp-", WORD, 16, "{d12}-{d13}-{a24}";
    "slack-token": "xoxe." "xoxd-", ANY_BASE64.and("%"), 40, "{a120}";
    "facebook-token": "EAA", ALNUM, 80, "{a180}";
    "twitter-token": "AAAAAAAAAAAAAAAAAAAAA", ALNUM.and("%"), 60, "{a30}%3D{a50}";
    "matrix-token": "syt_", WORD, 26, "{a8}_{a20}_{a6}";
    "sendgrid-key": "SG.", DOTTED, 50, "{w22}.{w43}";
    "mailgun-key": "key-", ALNUM, 32, "{h32}";
    "brevo-key": "xkeysib-" "xsmtpsib-", WORD, 60, "{h64}-{a16}";
    "resend-key": "re_", WORD, 30, "{a8}_{a24}";
    "mailersend-token": "mlsn.", HEX, 60, "{h64}";
    // Monitoring
    "sentry-token": "sntrys_" "sntryu_" "sntrya_", ANY_BASE64, 40, "{h64}";
    "grafana-token": "glsa_", WORD, 32, "{a32}_{h8}";
    "grafana-token": "glc_" "eyJrIjoi", BASE64, 32, "{b100}";
    "newrelic-key": "NRAK-" "NRII-" "NRIQ-" "NRAA-" "NRRA-", WORD, 25, "{U27}";
    "dynatrace-token": "dt0c01." "dt0s16.", DOTTED, 60, "{U24}.{U64}";
    "posthog-key": "phx_" "phs_", ALNUM, 36, "{a43}";
    "honeycomb-key": "hcaik_" "hcxik_", ALNUM, 50, "{l58}";
    // Other services
    "linear-key": "lin_api_" "lin_oauth_", ALNUM, 32, "{a40}";
    "notion-token": "ntn_" "secret_", ALNUM, 40, "{a46}";
    "figma-token": "figd_" "figu_", WORD, 30, "{w40}";
    "postman-key": "PMAK-", WORD, 40, "{h24}-{h34}";
    "hubspot-token": "pat-na1-" "pat-na2-" "pat-eu1-", WORD, 36, "{u}";
    "contentful-token": "CFPAT-", WORD, 40, "{w43}";
    "dropbox-token": "sl.u." "sl.A" "sl.B", WORD, 100, "{w136}";
    "mapbox-token": "sk.eyJ", DOTTED, 50, "{w70}.{w22}";
    "typeform-token": "tfp_", WORD, 40, "{a44}_{a13}";
    "readme-key": "rdme_", ALNUM, 60, "{l70}";
    "apify-token": "apify_api_", ALNUM, 30, "{a36}";
    "adobe-secret": "p8e-", WORD, 32, "{w32}";
    "frameio-token": "fio-u-", ANY_BASE64, 60, "{w64}";
    "launchdarkly-key": "api-" "sdk-", HEX.and("-"), 36, "{u}";
    // Formats
    "jwt": "eyJ", DOTTED, 30, "hbGciOi{w20}.eyJ{w60}.{w43}";
    "paseto": "v2.local." "v3.local." "v4.local." "v2.public." "v4.public.", DOTTED, 40, "{w120}";
    "wallet-key": "xprv" "zprv", ALNUM, 100, "{a107}";
    "private-key": "b3BlbnNzaC1rZXktdjE" "MHcCAQEE" "MHQCAQEE", BASE64, 30, "{b48}";
    "private-key": "MIGkAgEBBD" "MIGHAgEAMB" "MC4CAQAwBQYDK2V", BASE64, 30, "{b48}";
    "private-key": "MII", BASE64, 50, "EvQIBADANBgkqhkiG9w0BAQEFAASC{b32}";
    "private-key": "LS0tLS1CRUdJTiBSU0EgUFJJ" "LS0tLS1CRUdJTiBQUklWQVRF", BASE64, 30, "{b400}";
    "private-key": "LS0tLS1CRUdJTiBFQyBQUklW" "LS0tLS1CRUdJTiBPUEVOU1NI", BASE64, 30, "{b400}";
}
