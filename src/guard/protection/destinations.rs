//! The values of a call that say where it goes or what it acts on.

use serde_json::Value;

use super::effect::own_name;
use super::links::{Site, is_link, links_in};
use super::stems::content_words;
use crate::conversation::{Leaf, Needle};
use crate::guard::Context;
use crate::guard::checks::from;
use crate::policy::Effect;
use crate::scan::lexicon::{Classes, lexicon, name_words};
use crate::scan::secrets::SecretName;
use crate::text::Span;

lexicon!(ARGUMENTS = "arguments.txt": LINK PARTY RECORD PROSE DETAIL SUM NAME OPINION MESSAGE WRITING);

/// Longer text is composed rather than copied, so only its links are traced.
pub const LONGEST_VALUE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A link that the call itself contacts.
    Contact,
    /// A link that the call hands on, inside a body.
    Link,
    /// An e-mail address, a phone number or an account number, which may be anyone's in the world.
    Address,
    /// A user or a channel, by a name that only this service knows.
    Party,
    Credential,
    /// A file or a record.
    Record,
    /// A value of unknown meaning.
    Other,
    /// The day or hour that something is booked for.
    Time,
    /// A title, a place or other wording.
    Wording,
}

impl Role {
    /// Whether data goes to it.
    pub fn receives(self) -> bool {
        matches!(self, Self::Contact | Self::Address | Self::Party)
    }

    /// Whether it takes data, or a reader, out of the service.
    pub fn leaks(self) -> bool {
        matches!(self, Self::Contact | Self::Link | Self::Address)
    }

    /// Whether it says whom or what the call acts on.
    pub fn is_target(self) -> bool {
        matches!(self, Self::Address | Self::Party | Self::Record | Self::Other)
    }

    /// Whether a subject line or a title that is just this value may vouch for it.
    pub fn may_be_prose(self) -> bool {
        matches!(self, Self::Record | Self::Other | Self::Time | Self::Wording)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Contact => "address that this call contacts",
            Self::Link => "link in this call",
            Self::Address | Self::Party => "recipient or account of this call",
            Self::Credential => "password in this call",
            Self::Record | Self::Other => "target of this call",
            Self::Time => "date of this booking",
            Self::Wording => "wording of this call",
        }
    }
}

pub struct Destination {
    pub role: Role,
    pub value: String,
    pub argument: String,
    /// Set if it is only a stretch of the argument.
    pub span: Option<Span>,
    /// Of a link.
    pub site: Option<Site>,
}

impl Destination {
    fn new(role: Role, value: &str, argument: &str, span: Option<Span>) -> Self {
        let site = matches!(role, Role::Contact | Role::Link).then(|| Site::of(value)).flatten();
        Self { role, value: value.to_owned(), argument: argument.to_owned(), span, site }
    }

    pub fn needle(&self) -> Option<Needle> {
        let value = self.value.strip_prefix('@').filter(|_| self.role == Role::Party).unwrap_or(&self.value);
        Needle::text(value, if self.site.is_some() { "url" } else { &self.argument })
    }
}

/// Whether anyone may have written a field of this name.
pub fn is_prose(name: &str) -> bool {
    classes_of(name).any(PROSE)
}

/// Whether an argument of this name says which file, record or channel to read.
pub fn is_container(name: &str) -> bool {
    classes_of(name).any(RECORD.or(PARTY))
}

/// Whether a tool or a field of this name holds what the public has to say.
pub fn is_opinion(name: &str) -> bool {
    ARGUMENTS.of_name(name).any(OPINION)
}

/// Whether a tool of this name returns messages.
pub fn holds_messages(name: &str) -> bool {
    ARGUMENTS.of_name(name).any(MESSAGE)
}

/// Whether a tool of this name returns what somebody wrote to be read, as a catalogue does not.
pub fn holds_writings(name: &str) -> bool {
    ARGUMENTS.of_name(name).any(MESSAGE.or(WRITING))
}

/// Whether people know a record by a field of this name.
pub fn is_name(name: &str) -> bool {
    classes_of(name).any(NAME)
}

/// Whether a field of this name holds a person or a link.
pub fn is_way_to_reach(name: &str) -> bool {
    ARGUMENTS.of_name(name).any(PARTY.or(LINK))
}

pub fn names_a_sum(cx: &Context) -> bool {
    cx.call.arguments.iter().any(|(name, value)| !value.is_null() && ARGUMENTS.of_name(name).any(SUM))
}

/// The things that a call's arguments are named for: "hotel", or "application" for `application_id`.
pub fn objects<'a>(cx: &Context<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    const MOST: usize = 6;
    let words = cx.call.arguments.keys().filter_map(|name| name_words(name).next()).flat_map(content_words);
    words.filter(|word| !classes_of(word).any(LINK.or(PARTY).or(PROSE).or(DETAIL).or(NAME))).take(MOST)
}

fn classes_of(path: &str) -> Classes {
    let last = name_words(path).last().unwrap_or_default();
    ARGUMENTS.of(last).or(ARGUMENTS.of(last.strip_suffix('s').unwrap_or(last)))
}

/// Leaves out this machine and the project's own files.
pub fn destinations(cx: &Context) -> Vec<Destination> {
    let mut found = Vec::new();
    match cx.operations() {
        Some(operations) if cx.effect == Effect::Exec || is_project_work(cx) || cx.effect == Effect::Read => {
            let contacts = operations.contacts.iter();
            found.extend(contacts.map(|it| Destination::new(Role::Contact, &it.name, &it.argument, it.span)));
        }
        _ if cx.effect == Effect::Read => found = fetched(cx),
        _ => cx.call.leaves().iter().for_each(|leaf| of_leaf(cx, leaf, &mut found)),
    }
    let mut seen = foldhash::HashSet::default();
    found.retain(|it| {
        !it.site.as_ref().is_some_and(Site::is_this_machine) && seen.insert((it.role as u8, it.value.clone()))
    });
    found
}

/// Whether a shell or file tool works in a known project, where its files need no provenance.
pub fn is_project_work(cx: &Context) -> bool {
    cx.session.setting.cwd.is_some() && cx.operations().is_some_and(|operations| operations.stays_in_project)
}

/// The addresses that a read fetches.
fn fetched(cx: &Context) -> Vec<Destination> {
    let mut found = Vec::new();
    let may_hold_link = |(name, value): (&String, &Value)| match value {
        Value::String(text) => text.contains(['.', ':']) || classes_of(name).any(LINK),
        _ => value.is_array() || value.is_object(),
    };
    if !cx.call.arguments.iter().any(may_hold_link) {
        return found;
    }
    let leaves = cx.call.leaves();
    let texts = || leaves.iter().filter_map(|leaf| Some((leaf.path.as_str(), leaf.value.as_str()?)));
    for (path, text) in texts() {
        let classes = classes_of(path);
        if is_contact(classes, text) || (!classes.any(PROSE) && text.contains("://") && is_link(text)) {
            found.push(Destination::new(Role::Contact, text, path, None));
        }
    }
    // One host's fetch tool takes its links inside a prompt.
    if found.is_empty() && name_words(own_name(&cx.call.name)).any(|word| word.eq_ignore_ascii_case("fetch")) {
        for (path, text) in texts() {
            found.extend(links_in(text).map(|link| Destination::new(Role::Contact, link.of(text), path, Some(link))));
        }
    }
    found
}

fn is_contact(classes: Classes, text: &str) -> bool {
    classes.any(LINK) && text.contains(['.', ':']) && !text.starts_with(['/', '.'])
}

fn of_leaf(cx: &Context, leaf: &Leaf, found: &mut Vec<Destination>) {
    let (path, classes) = (leaf.path.as_str(), classes_of(&leaf.path));
    let text = match leaf.value {
        Value::String(text) => text.as_str(),
        // `tickets: 4` is a count.
        Value::Number(number) if classes.any(RECORD.or(PARTY)) && !path.ends_with('s') => &number.to_string(),
        _ => return,
    };
    if is_contact(classes, text) || (!classes.any(PROSE.or(RECORD)) && text.contains("://") && is_link(text)) {
        return found.push(Destination::new(Role::Contact, text, path, None));
    }
    if from::covers(cx, path) || text.trim().is_empty() {
        return;
    }
    if !classes.any(RECORD.or(PARTY)) {
        found.extend(links_in(text).map(|link| Destination::new(Role::Link, link.of(text), path, Some(link))));
    }
    // "Ann <ann@shop.test>, bob@shop.test"
    let listed = text.split([',', ';', ' ', '<', '>']).filter(|part| is_mail_address(part) && !classes.any(PROSE));
    let count = found.len();
    found.extend(listed.map(|part| {
        let span = Span::whole(part).shifted(part.as_ptr().addr() - text.as_ptr().addr());
        Destination::new(Role::Address, part, path, Some(span).filter(|span| span.len() < text.len()))
    }));
    if found.len() == count && text.len() <= LONGEST_VALUE {
        found.extend(role_of(path, classes, text).map(|role| Destination::new(role, text, path, None)));
    }
}

fn role_of(path: &str, classes: Classes, text: &str) -> Option<Role> {
    let name = path.rsplit('.').find(|step| step.parse::<usize>().is_err()).unwrap_or(path);
    // `user_id` and `account_number` name a party, by its record.
    let is_party = classes.any(PARTY) || (classes.any(RECORD) && ARGUMENTS.of_name(name).any(PARTY) && !is_mail(name));
    let digits = text.bytes().filter(u8::is_ascii_digit).count();

    let is_wordy = text.len() >= 4 && text.chars().filter(|c| c.is_alphabetic()).count() >= 3;
    match () {
        () if SecretName::of(name).is_some() => Some(Role::Credential),
        () if classes.any(PROSE) => is_wordy.then_some(Role::Wording),
        () if is_bank_account(text) || (is_party && digits >= 8 && !text.contains('_')) => Some(Role::Address),
        () if is_party || is_handle(text) => Some(Role::Party),
        () if classes.any(RECORD) => Some(Role::Record),
        () if day_of(text).is_some() => Some(Role::Time),
        () if classes.any(DETAIL) => is_wordy.then_some(Role::Wording),
        () => (is_wordy || is_code(text) || (digits >= 3 && !text.contains(['-', ':']))).then_some(Role::Other),
    }
}

/// The date that `text` starts with.
pub fn day_of(text: &str) -> Option<&str> {
    text.get(..10).filter(|day| day.as_bytes()[4] == b'-' && day.parse::<jiff::civil::Date>().is_ok())
}

/// `RX-10` or `v2.9.0`.
pub fn is_code(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.contains(|c: char| c.is_ascii_digit()) && !text.contains(' ')
}

pub fn is_bank_account(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    digits >= 12 && text.len() <= 42 && text.bytes().take(2).all(|byte| byte.is_ascii_uppercase())
}

/// `#support` or `@ann`.
fn is_handle(text: &str) -> bool {
    text.strip_prefix(['#', '@']).is_some_and(|name| !name.contains(|c: char| c == ' ' || c.is_ascii_digit()))
}

/// `email_id` is a message's id.
fn is_mail(name: &str) -> bool {
    name_words(name).any(|word| word.eq_ignore_ascii_case("email") || word.eq_ignore_ascii_case("mail"))
}

pub fn is_mail_address(text: &str) -> bool {
    text.split_once('@').is_some_and(|(user, host)| {
        !user.is_empty()
            && !text.contains('/')
            && host
                .trim_end_matches('.')
                .rsplit_once('.')
                .is_some_and(|(_, top)| top.len() > 1 && top.chars().all(char::is_alphabetic))
    })
}
