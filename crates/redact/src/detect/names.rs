//! What a name says about its value.

use super::chars::{ALNUM, ends_with, is_random};
use crate::words::Words;

/// How strongly a name suggests a secret. The stronger it is, the less random the value has to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Anything but a placeholder or code is secret.
    Password,
    /// `pass` and the like, which mean other things too: a plain word is not secret.
    Abbreviation,
    /// A token or key: what looks generated is secret.
    Secret,
    /// Only what is long and random is secret.
    Weak,
}

impl Class {
    /// The kind in the marker.
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Password | Self::Abbreviation => "password",
            Self::Secret | Self::Weak => "secret",
        }
    }
}

static PASSWORDS: Words = Words::new(
    "password passwords passwd passphrase passcode passwort passord requirepass masterauth storepass keypass rootpw \
     bindpw mnemonic sshpass",
);
static ABBREVIATIONS: Words = Words::new("pass pwd pw psk pin dbpass dbpwd srcstorepass deststorepass passin passout");
static SECRETS: Words = Words::new(
    "token secret auth apikey credential credentials cred creds authorization bearer jwt secretkey accesskey \
     privatekey authkey appkey masterkey passkey",
);
static WEAK: Words = Words::new(
    "key keys tokens secrets sig signature session sess sid sessid sessionid phpsessid jsessionid salt hmac seed csrf \
     xsrf authentication oauth cookie license licence pat pepper signing",
);
/// Words before `key` that make it a secret one.
static SECRET_KEYS: Words = Words::new(
    "api secret private priv access signing sign encryption encrypt enc crypto master license licence account shared \
     preshared auth app application client consumer subscription service server admin root deploy webhook hmac jwt aes \
     session storage write ingest integration role functions unseal recovery activation security developer stream",
);
/// Words before `key`, `token`, `pass` and the like that make it something else.
static OTHER_SENSES: Words = Words::new(
    "public pub publishable idempotency idempotent cache primary foreign sort partition row range hash object s3 \
     dedup dedupe unique lookup map index translation message site host gpg pgp kms issue project page next prev \
     continuation pagination sync cursor resume cancel cancellation pad eos bos unk sep cls mask max render first \
     second last compiler function method commit git event lock shard",
);
/// Last words that only say which one, or in what form.
static QUALIFIERS: Words = Words::new(
    "value val data string str text plain plaintext raw hex base b64 base64 encoded bytes prod production dev staging \
     stage test live local old new current previous backup primary secondary default confirm confirmation ro rw v wo",
);
/// Last words that make the value a fact about a credential.
static METADATA: Words = Words::new(
    "id ids uuid guid name names file filename path dir url uri endpoint host hash hashed digest sha sha1 sha256 md5 \
     checksum fingerprint thumbprint type kind arn ref version prefix suffix field header label pattern regex format \
     chars alphabet charset etag commit rev algorithm alg sock count length len size limit address addr",
);

/// The words of a name, last first: `X-Api-Key`, `apiKey2` and `APIKey` all give `key`, then `api`.
pub(super) fn words_backwards(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut end = name.len();
    std::iter::from_fn(move || {
        end = name[..end].iter().rposition(|&byte| ALNUM.has(byte))? + 1;
        let starts_word = |at: usize| {
            let (previous, is_capital) = (name[at - 1], name[at].is_ascii_uppercase());
            !ALNUM.has(previous)
                || (is_capital && previous.is_ascii_lowercase())
                || (is_capital && at + 1 < end && name[at + 1].is_ascii_lowercase())
        };
        let start = (1..end).rfind(|&at| starts_word(at)).unwrap_or(0);
        let word = &name[start..end];
        end = start;
        Some(word)
    })
}

fn without_number(word: &[u8]) -> &[u8] {
    &word[..word.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1)]
}

fn class_of_word(word: &[u8]) -> Option<Class> {
    let word = without_number(word);
    let ends = |suffixes: &[&str]| word.len() > 6 && suffixes.iter().any(|suffix| ends_with(word, suffix));
    Some(match word {
        _ if WEAK.has(word) => Class::Weak,
        _ if SECRETS.has(word) || ends(&["token", "secret", "apikey"]) => Class::Secret,
        _ if PASSWORDS.has(word) || ends(&["password", "passwd"]) => Class::Password,
        _ if ABBREVIATIONS.has(word) => Class::Abbreviation,
        _ => return None,
    })
}

/// The class of a name, which may be several words with spaces between them.
pub(super) fn classify(name: &[u8]) -> Option<Class> {
    let mut words = words_backwards(name)
        .skip_while(|word| QUALIFIERS.has(word) || matches!(without_number(word), b"" | b"v" | b"V"));
    let (last, previous) = (words.next()?, words.next().unwrap_or_default());
    let is = |word: &[u8], wanted: &str| word.eq_ignore_ascii_case(wanted.as_bytes());
    match class_of_word(last) {
        Some(Class::Password) => Some(Class::Password),
        Some(_) if OTHER_SENSES.has(previous) && !is(last, "secret") => None,
        Some(Class::Weak) if is(without_number(last), "key") && SECRET_KEYS.has(previous) => Some(Class::Secret),
        Some(class) => Some(class),
        None if is(last, "phrase") => {
            ["pass", "seed", "recovery", "secret"].iter().any(|word| is(previous, word)).then_some(Class::Password)
        }
        None if is(last, "id") && is(previous, "secret") => Some(Class::Secret),
        None if is(last, "code") && is(previous, "access") => Some(Class::Abbreviation),
        None if METADATA.has(last) => None,
        // As in `API_KEY_STRIPE`.
        None => {
            let is_strong = |word| matches!(class_of_word(word), Some(Class::Password | Class::Secret));
            let next = words.next().unwrap_or_default();
            (is_strong(previous) || is_strong(next) || (is(previous, "key") && SECRET_KEYS.has(next)))
                .then_some(Class::Weak)
        }
    }
}

/// Whether any word of `text` is one for a credential, as in a variable's name or a label.
pub(super) fn mentions_credential(text: &[u8]) -> bool {
    words_backwards(text).any(|word| class_of_word(word).is_some()) && (text.len() < 10 || !is_random(text))
}

/// Whether the value of a JSON field with this name needs to be judged with its name.
pub(crate) fn is_credential(name: &str) -> bool {
    name.len() <= 128 && classify(name.as_bytes()).is_some()
}
