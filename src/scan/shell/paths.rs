//! Paths, resolved without looking at any file system.

use super::text::{SOME_NAME, has_marks, is_mark};

/// No file system takes a longer path.
const MAX_PATH: usize = 4096;

/// A normalised path, which may hold wildcards.
///
/// It starts with `/`; or with `~` or `.` where the session did not say what its home or working folder is; or with
/// `?` where it starts with something unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub text: String,
    /// False if a `*` in it stands for a value that is not known.
    pub known: bool,
}

impl Path {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), known: true }
    }

    /// Where `written` leads from this folder.
    pub fn resolve(&self, written: &str, home: &str) -> Self {
        let written = written.strip_prefix("file://").unwrap_or(written);
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let other_home;
        let (base, rest, known) = match first {
            "" if !written.is_empty() => ("/", rest, true),
            "~" => (home, rest, true),
            "~+" => (self.text.as_str(), rest, self.known),
            "~root" => ("/root", rest, true),
            _ if first.starts_with(is_mark) || first == "~-" => ("?", rest, false),
            _ if first.starts_with('~') && first[1..].chars().all(char::is_alphanumeric) => {
                other_home = format!("/home/{}", &first[1..]);
                (other_home.as_str(), rest, true)
            }
            _ => (self.text.as_str(), written, self.known),
        };
        let mut text = String::with_capacity(base.len() + rest.len() + 1);
        text.push_str(base.trim_end_matches('/'));
        for name in rest.split('/').filter(|name| !matches!(*name, "" | ".")) {
            descend(&mut text, name);
        }
        if text.is_empty() {
            text.push('/');
        }
        if text.len() > MAX_PATH {
            Self { text: "?".to_owned(), known: false }
        } else if has_marks(&text) {
            Self { text: text.replace(is_mark, "*"), known: false }
        } else {
            Self { text, known }
        }
    }

    /// Whether the path is the same in every run of the command.
    pub fn is_exact(&self) -> bool {
        self.known && !self.text.contains(SOME_NAME)
    }

    pub fn is_within(&self, folder: &str) -> bool {
        below(&self.text, folder).is_some()
    }
}

fn descend(path: &mut String, name: &str) {
    match path.rfind('/') {
        _ if name != ".." || path.ends_with("/..") || path == "." || path == "?" => {
            path.push('/');
            path.push_str(name);
        }
        Some(slash) => path.truncate(slash),
        None if path == "~" => "/home".clone_into(path),
        None => {}
    }
    // Other names for the same folders: on macOS, and through Linux's /proc.
    match path.as_str() {
        "/private/etc" | "/private/tmp" | "/private/var" => drop(path.drain(.."/private".len())),
        "/proc/self/root" | "/proc/1/root" | "/System/Volumes/Data" => path.clear(),
        _ => {}
    }
}

/// What is left of `path` below `folder`; empty for the folder itself.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix('/')? };
    (rest != ".." && !rest.starts_with("../")).then_some(rest)
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub fn parent(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None => ".",
    }
}

pub fn has_wildcard(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

/// Matches `*`, `?` and `[…]`, ignoring case as macOS does. A class matches any one character.
///
/// Patterns come from the command and are used once, so compiling them would cost more than it saves.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut p, mut t, mut retry) = (0, 0, None);
    while t < text.len() {
        let class = || memchr::memchr(b']', &pattern[p..]);
        match pattern.get(p) {
            Some(b'*') => (p, retry) = (p + 1, Some((p + 1, t))),
            Some(b'[') if class().is_some() => (p, t) = (p + class().unwrap_or(0) + 1, t + 1),
            Some(byte) if *byte == b'?' || byte.eq_ignore_ascii_case(&text[t]) => (p, t) = (p + 1, t + 1),
            _ => match retry {
                Some((after_star, from)) => (p, t, retry) = (after_star, from + 1, Some((after_star, from + 1))),
                None => return false,
            },
        }
    }
    pattern[p..].iter().all(|byte| *byte == b'*')
}
