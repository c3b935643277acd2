//! Finds secrets by their shape or by the name that they are assigned to.

mod assigned;
mod issued;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use assigned::{SecretName, grade_of_value};

use crate::text::Span;

/// How sure it is that a value is a secret, and so what may be done about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    /// Named as a password, but it could be an ordinary word anywhere else.
    Weak,
    /// Named as a secret, and unlike a word.
    #[default]
    Strong,
    /// A provider's key or a private key: its shape alone tells.
    Issued,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    pub span: Span,
    pub grade: Grade,
    pub kind: &'static str,
}

/// What a literal of the search may be the start of.
#[derive(Clone, Copy)]
enum Cue {
    Provider(issued::Provider),
    PrivateKey,
    WebToken,
    Url,
    Name,
    UserOption,
}

/// The literals that start a secret or its name, looked up by their first three bytes.
///
/// An automaton over this many literals waits for one table look-up a byte. These look-ups do not depend on each other.
struct Cues {
    /// For each bucket, one more than the position of its list; zero if it has none.
    buckets: Box<[u8; 1 << 14]>,
    /// Longest first.
    lists: Vec<Vec<(&'static str, Cue)>>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let fixed = [("PRIVATE KEY", Cue::PrivateKey), ("eyJ", Cue::WebToken), ("://", Cue::Url)];
    let options = [" -u ", " --user ", " -p"].map(|option| (option, Cue::UserOption));
    let names = ["pass", "pwd", "token", "secret", "key", "credential", "authorization", "bearer"];
    let providers = issued::providers().map(|provider| (provider.prefix, Cue::Provider(provider)));
    let mut all: Vec<_> =
        fixed.into_iter().chain(options).chain(names.map(|it| (it, Cue::Name))).chain(providers).collect();
    all.sort_by_key(|(literal, _)| std::cmp::Reverse(literal.len()));
    let mut cues = Cues { buckets: Box::new([0; 1 << 14]), lists: Vec::new() };
    for (literal, cue) in all {
        let list = &mut cues.buckets[bucket(literal.as_bytes())];
        if *list == 0 {
            cues.lists.push(Vec::new());
            *list = cues.lists.len() as u8;
        }
        cues.lists[usize::from(*list) - 1].push((literal, cue));
    }
    cues
});

/// The same in any ASCII case.
fn bucket(start: &[u8]) -> usize {
    let bytes = u32::from_le_bytes([start[0], start[1], start[2], 0]) | 0x20_2020;
    (bytes.wrapping_mul(0x9E37_79B1) >> 18) as usize
}

impl Cues {
    fn at(&self, text: &[u8], at: usize) -> Option<(Span, Cue)> {
        let list = usize::from(self.buckets[bucket(text.get(at..at + 3)?)]).checked_sub(1)?;
        let is_here = |literal: &str| {
            text.get(at..at + literal.len()).is_some_and(|it| it.eq_ignore_ascii_case(literal.as_bytes()))
        };
        let &(literal, cue) = self.lists[list].iter().find(|(literal, _)| is_here(literal))?;
        Some((Span::whole(literal).shifted(at), cue))
    }

    fn next(&self, text: &[u8], from: usize) -> Option<(Span, Cue)> {
        let mut likely = text[from..].windows(3).enumerate().filter(|(_, start)| self.buckets[bucket(start)] != 0);
        likely.find_map(|(offset, _)| self.at(text, from + offset))
    }
}

/// The secrets in `text`, in order. They do not overlap.
pub fn find(text: &[u8]) -> Vec<Found> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some((cue, meaning)) = CUES.next(text, from) {
        from = cue.end;
        let secret = match meaning {
            Cue::Provider(provider) => provider.key_at(text, cue),
            Cue::WebToken => issued::web_token(text, cue),
            Cue::Url => assigned::in_url(text, cue.end),
            Cue::Name => assigned::after_name(text, cue),
            Cue::UserOption => assigned::after_option(text, cue),
            Cue::PrivateKey => match issued::private_key(text, cue.end, &mut found) {
                Some(end) => {
                    from = end;
                    None
                }
                None => assigned::after_name(text, cue),
            },
        };
        if let Some(secret) = secret {
            from = secret.span.end;
            found.push(secret);
        }
    }
    found
}

/// The provider's key or web token that `value` starts with.
fn issued_at(text: &[u8], value: Span) -> Option<Found> {
    match CUES.at(text, value.start)? {
        (cue, Cue::Provider(provider)) => provider.key_at(text, cue),
        (cue, Cue::WebToken) => issued::web_token(text, cue),
        _ => None,
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Letters and digits that look random, made at run time so that no scanner takes this file for a leak.
    pub fn noise(length: usize) -> String {
        let mut chance = fastrand::Rng::with_seed(length as u64);
        "q7Z".chars().chain(std::iter::repeat_with(|| chance.alphanumeric())).take(length).collect()
    }

    fn found(text: &str) -> Vec<(&str, Grade)> {
        find(text.as_bytes()).iter().map(|secret| (secret.span.of(text), secret.grade)).collect()
    }

    #[test]
    fn every_provider_key_is_found_bare_assigned_and_after_an_escape() {
        for provider in issued::providers().filter(|provider| !provider.prefix.ends_with('/')) {
            let body = if provider.prefix.starts_with('A') { noise(16).to_uppercase() } else { noise(16) };
            let key = format!("{}{}", provider.prefix, &body.repeat(4)[..provider.shortest]);
            for text in [format!("use {key}."), format!("TOKEN={key}\n"), format!(r#""a\n{key}""#)] {
                assert_eq!(found(&text), [(key.as_str(), Grade::Issued)], "{text}");
            }
        }
    }

    #[test]
    fn a_value_is_found_by_its_name() {
        let value = noise(14);
        for shape in [
            "DB_PASSWORD=@\nPORT=1",
            "export PGPASSWORD='@'",
            r#"{"clientSecret": "@", "a": 1}"#,
            r#"{"body": "{\"api_key\": \"@\"}"}"#,
            "  password: @\r\n",
            "postgres://app:@\u{40}db.internal/x",
            "Server=db;Password=@;Pooling=true",
            "https://api.test/v1?access_token=@&page=2",
            "Authorization: Bearer @",
            "curl -u admin:@ https://x.test",
            "mysql -u root -p@ shop",
            "login --password @ --verbose",
            "My password is @.",
            "set the password for my account to '@', please",
            "<password>@</password>",
            "**Password:** `@`",
            "const API_KEY: &str = \"@\";",
        ] {
            let text = shape.replacen('@', &value, 1);
            assert_eq!(found(&text), [(value.as_str(), Grade::Strong)], "{shape}");
        }
    }

    #[test]
    fn code_and_prose_about_secrets_hold_none() {
        for text in [
            "password = get_password2(user)",
            "self.token = other.token2_value",
            "fn sign(secret_key: Ed25519KeyPair, token: Base64UrlToken) {",
            r#"PASSWORD="$(cat /run/pw1)" TOKEN=${TOKEN_2} secret=`pass show a1`"#,
            r#"{"next_page_token": "CiAKGjBpNDd2Nmp2Zml2", "max_tokens": 4096, "key": "a1b2c3d4e5f6g7"}"#,
            "password: /run/secrets/db1",
            "The password is incorrect. Send the password to bob2@example.com",
            "api_key = 'your_api_key_123'",
            "if password == other1234 {",
            "const BAD_PASSWORD: u32 = 0xC00002DF; // the flags to pass to `sha256_init`",
            "task-0123456789abcdefghijklmnop and sk-learn-is-a-library-for-python",
            "http://169.254.0.1:8080#a1@x.test ssh://git@host:22/x",
            "password:\n  minimum8: true",
            "mkdir -pv build2024 && docker run -u 1000:1000 -p8080:8080 img",
            "bypass=abc123def compass: north123",
        ] {
            assert_eq!(found(text), [], "{text}");
        }
    }

    #[test]
    fn a_private_key_is_found_line_by_line_even_when_escaped_or_cut_short() {
        let lines = [noise(64), noise(63), noise(22) + "=="];
        let header = ["-----BEGIN RSA PRIVATE", "KEY-----"].join(" ");
        for (line_break, footer) in [("\n", "-----END"), ("\\n", "-----END"), ("\r\n  12\t", "")] {
            let text = format!("{header}{line_break}{}{line_break}{footer}", lines.join(line_break));
            assert_eq!(found(&text), lines.each_ref().map(|line| (line.as_str(), Grade::Issued)));
        }
    }

    #[test]
    fn a_stand_in_with_a_providers_prefix_is_no_real_key() {
        let key = ["AKIA", "QQ7Z22ABCEXAMPLE"].concat();
        assert_eq!(found(&key), [(key.as_str(), Grade::Strong)]);
    }
}
