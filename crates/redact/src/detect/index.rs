//! The keywords that trigger a rule, and an index of them that is built at compile time.

use super::command::PROGRAMS;
use super::names::Class;
use super::shapes::SHAPES;

/// The rule that a keyword triggers.
#[derive(Clone, Copy)]
pub(super) enum Trigger {
    /// A row of [`SHAPES`].
    Shape(u16),
    /// A row of [`PROGRAMS`].
    Program(u16),
    /// Part of a name that may be a credential's.
    Name,
    /// Words that announce a credential.
    Phrase(Class),
    /// A function that takes a credential at this position.
    Call(u8, Class),
    Login,
    Piped,
    Url,
    Dsn,
    Webhook,
    Basic,
    Pgpass,
    PrivateKey,
    KeyLines,
    Private,
    Marker,
}

/// Keywords, with `|` between them. Each has at least three bytes, and matches in any ASCII case.
const KEYWORDS: &[(Trigger, &str)] = &[
    (Trigger::Name, "pass|pwd|_pw|-pw|.pw| pw|\"pw|pw=|pw:|tpw|dpw|psk|_pin|secret|token|key|auth|cred|cookie|bearer"),
    (Trigger::Name, "sig=|signature|sess|sid=|jwt|_pat|salt|hmac|mnemonic|phrase|login|code=|_seed|csrf|xsrf|licen"),
    (Trigger::Name, "pepper|signing|appid=|access_code"),
    (
        Trigger::Phrase(Class::Password),
        "identified by|identified with|securestring|mot de passe|mdp|kennwort|contraseña|contrasena|senha|wachtwoord|\
         lösenord|salasana|adgangskode|hasło|haslo|heslo|jelszó|şifre|Şifre|parola|kata sandi|mật khẩu|clave|\
         парол|Парол|ПАРОЛ|лозинка|Лозинка|κωδικός|Κωδικός|ΚΩΔΙΚΟΣ|συνθηματικό|密码|密碼|口令|パスワード|暗証番号|비밀번호|암호|पासवर्ड|كلمة المرور|סיסמה|รหัสผ่าน|\
         CONTRASEÑA|LÖSENORD|HASŁO|JELSZÓ|contrasenya|contrasinal|pasahitza|lozinka|zaporka|geslo|parool|parolă|\
         slaptažodis|lykilorð|fjalëkalim|nenosiri|kata laluan|كلمة السر|كلمة مرور|رمز عبور|گذرواژه|پسورد|پاس ورڈ|סיסמא|\
         পাসওয়ার্ড|கடவுச்சொல்|పాస్‌వర్డ్|პაროლი|գաղտնաբառ|Գաղտնաբառ|패스워드|비번|ﾊﾟｽﾜｰﾄﾞ",
    ),
    (
        Trigger::Phrase(Class::Secret),
        "schlüssel|clé|jeton|chave|chiave|sleutel|klucz|anahtar|ключ|Ключ|токен|Токен|секрет|密钥|秘钥|密鑰|金鑰|令牌|凭证|\
         トークン|キー|シークレット|토큰|키는|키:|시크릿|authenticate with|authenticate using",
    ),
    (Trigger::Call(0, Class::Password), "bcrypt.hash(|hashsync(|hashpw(|checkpw(|password_hash(|hash_password("),
    (
        Trigger::Call(1, Class::Abbreviation),
        "login(|auth(|auth=(|credential(|credentials(|credentials=(|authenticate(|authentication(",
    ),
    (Trigger::Call(2, Class::Password), "connect(|getconnection(|pdo(|mysqli("),
    (Trigger::Call(0, Class::Secret), "fernet(|hmac.new(|secretkeyspec("),
    (Trigger::Call(1, Class::Secret), "jwt.sign(|jwt.verify(|jwt.encode(|jwt.decode(|createhmac("),
    (Trigger::Piped, "chpasswd|sudo -s|-stdin|--with-token|kinit|secret put|secret create|secrets create"),
    (Trigger::Login, "login|log in|logon|sign in|logged in"),
    (Trigger::Url, "://"),
    (Trigger::Dsn, "@tcp(|@unix("),
    (Trigger::Webhook, "hook"),
    (Trigger::Basic, "basic "),
    (Trigger::Pgpass, ":543|:6432:|:5439:|:*:"),
    (Trigger::PrivateKey, "private key|secret key block|static key v1"),
    (Trigger::KeyLines, "private-lines:"),
    (Trigger::Private, "<private"),
    (Trigger::Marker, "[redacted:"),
];

const COUNT: usize = {
    let (mut count, mut row) = (SHAPES.len() + PROGRAMS.len(), 0);
    while row < KEYWORDS.len() {
        let mut rest = KEYWORDS[row].1;
        while !rest.is_empty() {
            (count, rest) = (count + 1, first_keyword(rest).1);
        }
        row += 1;
    }
    count
};
const SLOTS: usize = 1 << 15;
const BUCKETS: usize = 2048;
const NONE: u16 = u16::MAX;

#[derive(Clone, Copy)]
struct Entry {
    keyword: &'static str,
    gram: u32,
    trigger: Trigger,
    next: u16,
}

struct Index {
    /// For each hash of a keyword's first three bytes, a bit for the low bits of each byte that may come next.
    followers: [u8; SLOTS],
    heads: [u16; BUCKETS],
    entries: [Entry; COUNT],
    len: usize,
}

static INDEX: Index = {
    let empty = Entry { keyword: "", gram: 0, trigger: Trigger::Name, next: NONE };
    let mut index = Index { followers: [0; SLOTS], heads: [NONE; BUCKETS], entries: [empty; COUNT], len: 0 };
    let mut row = 0;
    while row < KEYWORDS.len() {
        let (trigger, mut rest) = KEYWORDS[row];
        while !rest.is_empty() {
            let (keyword, tail) = first_keyword(rest);
            index.insert(keyword, trigger);
            rest = tail;
        }
        row += 1;
    }
    // Later entries are tried first, so these go in backwards to be tried in the order of their tables.
    row = PROGRAMS.len();
    while row > 0 {
        row -= 1;
        index.insert(PROGRAMS[row].name, Trigger::Program(row as u16));
    }
    row = SHAPES.len();
    while row > 0 {
        row -= 1;
        index.insert(SHAPES[row].prefix, Trigger::Shape(row as u16));
    }
    index
};

impl Index {
    const fn insert(&mut self, keyword: &'static str, trigger: Trigger) {
        let gram = gram_of(keyword.as_bytes());
        let slot = hash(gram);
        self.followers[slot] |= match keyword.as_bytes() {
            [_, _, _, next, ..] => 1 << (*next % 8),
            _ => u8::MAX,
        };
        self.entries[self.len] = Entry { keyword, gram, trigger, next: self.heads[slot % BUCKETS] };
        self.heads[slot % BUCKETS] = self.len as u16;
        self.len += 1;
    }
}

const fn first_keyword(list: &str) -> (&str, &str) {
    let mut at = 0;
    while at < list.len() {
        if list.as_bytes()[at] == b'|' {
            return (list.split_at(at).0, list.split_at(at + 1).1);
        }
        at += 1;
    }
    (list, "")
}

/// The first three bytes with their case folded.
const fn gram_of(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([0, bytes[0], bytes[1], bytes[2]]) | 0x2020_2000
}

const fn hash(gram: u32) -> usize {
    (gram.wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}

/// Whether a keyword may start with these bytes. This test runs on every byte, so it must be cheap.
#[inline]
pub(super) fn may_start_keyword(bytes: [u8; 4]) -> bool {
    let gram = (u32::from_le_bytes(bytes) | 0x0020_2020) << 8;
    u32::from(INDEX.followers[hash(gram)]) >> (bytes[3] % 8) & 1 == 1
}

/// Whether `text` holds another language's word for a credential.
pub(super) fn holds_phrase(text: &[u8]) -> bool {
    (0..text.len().saturating_sub(3))
        .any(|at| keywords_at(text, at).any(|(trigger, _)| matches!(trigger, Trigger::Phrase(_))))
}

/// The trigger and the end of each keyword that stands at `at`, from which at least three bytes are left.
pub(super) fn keywords_at(text: &[u8], at: usize) -> impl Iterator<Item = (Trigger, usize)> {
    let gram = gram_of(&text[at..]);
    let entry = |index: u16| INDEX.entries.get(usize::from(index));
    std::iter::successors(entry(INDEX.heads[hash(gram) % BUCKETS]), move |last| entry(last.next))
        .filter(move |entry| entry.gram == gram)
        .filter_map(move |entry| {
            let end = at + entry.keyword.len();
            text.get(at..end)?.eq_ignore_ascii_case(entry.keyword.as_bytes()).then_some((entry.trigger, end))
        })
}
