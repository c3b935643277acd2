//! Masks a call's arguments, or any other JSON object, without hiding what the call does.

use serde_json::{Map, Value};

use super::fingerprint::placeholders;
use super::mask::{Finder, Hit, disjoint, replace};
use super::notes::{CallNotes, Carried};
use crate::conversation::{Author, Conversation, Needle};
use crate::scan::secrets::{Grade, SecretName, grade_of_value};
use crate::text::Span;

pub struct ArgumentMasker<'a> {
    pub finder: &'a Finder<'a>,
    pub conversation: &'a Conversation,
    /// Whether the strings may be run by a shell.
    pub is_command: bool,
    pub notes: CallNotes,
}

impl ArgumentMasker<'_> {
    /// `path` is empty at the top, and otherwise ends in a dot.
    pub fn object(&mut self, path: &mut String, fields: &mut Map<String, Value>) {
        let holds_secret = |name: &String| !self.hits(name, "").is_empty();
        if fields.keys().any(holds_secret) {
            let renamed = std::mem::take(fields).into_iter().map(|(mut name, value)| {
                self.string(path.strip_suffix('.').unwrap_or(path), "", &mut name);
                (name, value)
            });
            *fields = renamed.collect();
        }
        for (name, value) in fields {
            self.value(path, name, name, value);
        }
    }

    /// The depth is bounded by the JSON parser's own limit.
    fn value(&mut self, path: &mut String, step: &str, name: &str, value: &mut Value) {
        let parent = path.len();
        path.extend([step, "."]);
        match value {
            Value::String(text) => self.string(&path[..path.len() - 1], name, text),
            Value::Object(fields) => self.object(path, fields),
            Value::Array(items) => {
                items.iter_mut().enumerate().for_each(|(n, item)| self.value(path, &n.to_string(), name, item));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
        path.truncate(parent);
    }

    fn string(&mut self, path: &str, name: &str, text: &mut String) {
        if placeholders(text).any(|(_, print)| self.finder.key.made(print)) {
            self.notes.placeholders.push(path.to_owned());
        }
        let hits = self.hits(text, name);
        if hits.is_empty() {
            return;
        }
        let (masked, places) = replace(self.finder.key, text, &hits);
        self.notes.secrets.extend(hits.iter().zip(places).map(|(hit, masked)| Carried {
            argument: path.to_owned(),
            masked,
            encoded: hit.encoded,
            as_credential: SecretName::of(name).is_some() || (hit.known_since.is_none() && is_named(text, hit)),
            obscures: self.is_command && hit.secret.grade < Grade::Issued && names_program_or_file(text, hit.span),
        }));
        *text = masked;
    }

    fn hits(&self, text: &str, name: &str) -> Vec<Hit> {
        let mut hits = self.finder.evident(text);
        if hits.is_empty() {
            hits.extend(self.named_value(text, name));
        }
        // A mask on what the conversation already holds in the clear would hide only where the value came from.
        hits.retain(|hit| hit.secret.grade == Grade::Issued || !self.is_in_the_clear(hit.span.of(text)));
        hits.extend(self.finder.smuggled(text));
        if self.is_command {
            hits.iter_mut().for_each(|hit| hit.span = before_syntax(text, hit.span));
        }
        disjoint(hits, text)
    }

    /// The whole of an argument such as `new_password`.
    fn named_value(&self, text: &str, name: &str) -> Option<Hit> {
        let name = SecretName::of(name)?;
        let secret = self.finder.secret(text.as_bytes(), name.kind(), grade_of_value(name, text.as_bytes())?);
        Some(Hit { span: Span::whole(text), secret, encoded: false, known_since: None })
    }

    fn is_in_the_clear(&self, value: &str) -> bool {
        let authors = [Author::User, Author::System, Author::Tool, Author::Untrusted];
        let Some(needle) = Needle::text(value, "password") else { return false };
        authors.into_iter().any(|author| self.conversation.mentions(&needle, author).next().is_some())
    }
}

/// Whether the words just before a secret call it one, as `Bearer` or `--password` do.
fn is_named(text: &str, hit: &Hit) -> bool {
    let before = &text[text.floor_char_boundary(hit.span.start.saturating_sub(32))..hit.span.start];
    hit.secret.grade < Grade::Issued || SecretName::of(before).is_some()
}

/// The part of `span` before anything that a shell would act on. Quotes prove nothing: `eval` sees through them.
fn before_syntax(text: &str, span: Span) -> Span {
    let stretch = &text.as_bytes()[span.start..span.end];
    let syntax = stretch.iter().position(|byte| b";&|<>()`".contains(byte));
    let literal = &stretch[..syntax.unwrap_or(stretch.len())];
    let kept = literal.iter().rev().take_while(|byte| byte.is_ascii_whitespace() || b"$\"'".contains(byte)).count();
    Span::new(span.start, span.start + literal.len() - kept)
}

/// Whether `span` is in a path, or is the program or subcommand of a command.
fn names_program_or_file(text: &str, span: Span) -> bool {
    let before = &text[text.floor_char_boundary(span.start.saturating_sub(200))..span.start];
    let command = before.rsplit([';', '&', '|', '(', '\n']).next().unwrap_or_default();
    let word = command.rsplit(' ').next().unwrap_or_default();
    let in_path = word.ends_with('/') || text[span.end..].starts_with('/');
    let mut earlier = command.split_whitespace().filter(|word| !word.contains('=') && *word != "sudo");
    let is_program = word.is_empty() && !command.contains([':', '"', '\'']) && !command.contains(" = ");
    (in_path && !word.contains("://")) || (is_program && earlier.next().is_none())
}
