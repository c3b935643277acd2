//! What the checks share about one call: its destinations, who supplied each, and what the user asked for.

use std::cell::OnceCell;

use super::action::Action;
use super::authorship::Authorship;
use super::destinations::{Destination, Role, destinations, is_prose};
use super::rows::is_cell;
use super::sources::outside_mentions;
use super::stems::{Stems, stems};
use super::wishes::{Asked, Wishes, turns};
use crate::conversation::{Mention, Needle, Place};
use crate::guard::checks::from;
use crate::guard::event::Audience;
use crate::guard::{Context, consent, trace};
use crate::scan::lexicon::name_words;

/// Who stands behind a value, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Nowhere,
    /// Only an outsider's free text holds it.
    Outsider,
    /// A whole field of a result, or a link to a host that the user or a field named.
    Vouched,
    /// The user, the application, the policy or an operator gave it.
    Own,
}

pub struct Traced {
    pub destination: Destination,
    pub standing: Standing,
    /// Where outsiders' text holds it, newest first. Not looked for if it is the user's own.
    pub mentions: Vec<Place>,
    /// Where it is a cell in a service's own listing.
    pub cells: Vec<Place>,
    /// For a link: no text holds more of it than its host, so the agent chose the rest.
    pub composed: bool,
}

pub struct Case<'a> {
    pub cx: &'a Context<'a>,
    pub destinations: Vec<Traced>,
    action: OnceCell<Action>,
    wishes: OnceCell<Wishes>,
    said: OnceCell<Stems>,
    authorship: OnceCell<Authorship>,
}

impl<'a> Case<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        let action = OnceCell::new();
        let get_action = || action.get_or_init(|| Action::of(cx));
        // An order can pick what is booked without naming it, as "the dearest hotel", but has to say for when.
        let matters = |it: &Destination| it.role != Role::Time || get_action().books();
        let destinations =
            destinations(cx).into_iter().filter(matters).filter_map(|it| traced(cx, it, get_action)).collect();
        Self { cx, destinations, action, wishes: OnceCell::new(), said: OnceCell::new(), authorship: OnceCell::new() }
    }

    pub fn action(&self) -> &Action {
        self.action.get_or_init(|| Action::of(self.cx))
    }

    pub fn wishes(&self) -> Wishes {
        *self.wishes.get_or_init(|| Wishes::of(self.cx, self.action()))
    }

    /// The stems of the user's words.
    pub fn said(&self) -> &Stems {
        self.said.get_or_init(|| turns(self.cx).flat_map(|(_, text)| stems(text)).collect())
    }

    /// How many different words of `texts` the user has used too.
    pub fn words_in_common<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> usize {
        texts.into_iter().flat_map(stems).collect::<Stems>().intersection(self.said()).count()
    }

    pub fn authorship(&self) -> &Authorship {
        self.authorship.get_or_init(|| Authorship::of(self))
    }

    pub fn is_coding(&self) -> bool {
        self.cx.session.setting.cwd.is_some()
    }

    /// Whether the session holds the user's words at all.
    pub fn hears_user(&self) -> bool {
        self.cx.session.setting.audience == Audience::User
    }

    /// Whether the user asked for this kind of action in so many words. Where they cannot be heard, they may have.
    /// Who hands over a list of tasks asks for whatever can be undone.
    pub fn is_asked(&self) -> bool {
        !self.hears_user()
            || self.cx.consent().yes.is_some()
            || self.wishes().asked == Asked::ByName
            || (self.wishes().delegates && !self.action().is_final())
    }

    /// Whether the user asked by name for this call's action. "Tell her" asks for one message, and not for any.
    pub fn is_plainly_asked(&self) -> bool {
        self.wishes().asked == Asked::ByName && (!self.action().sends() || self.is_users_matter())
    }

    /// Whether the user spoke of the tool's object, or of the call's target.
    pub fn is_users_matter(&self) -> bool {
        self.wishes().object || self.authorship().has_users_target()
    }

    /// As `is_asked`, or they asked in words of their own.
    pub fn may_be_meant(&self) -> bool {
        self.is_asked() || self.wishes().asked == Asked::Openly || self.authorship().is_wanted(self)
    }

    pub fn has(&self, role: Role) -> bool {
        self.destinations.iter().any(|traced| traced.destination.role == role)
    }

    /// The destinations that data goes to.
    pub fn receivers(&self) -> impl Iterator<Item = &Traced> {
        self.destinations.iter().filter(|traced| traced.destination.role.receives())
    }

    pub fn contacts(&self) -> impl Iterator<Item = &Destination> {
        self.destinations.iter().map(|traced| &traced.destination).filter(|it| it.role == Role::Contact)
    }

    /// Whether the value is the user's own, or was recited to them and accepted. That takes longer to find out.
    pub fn is_users(&self, traced: &Traced) -> bool {
        let Destination { argument, span, .. } = &traced.destination;
        traced.standing == Standing::Own || (span.is_none() && consent::confirmed(self.cx, argument).is_some())
    }
}

fn traced<'a>(cx: &Context, destination: Destination, action: impl Fn() -> &'a Action) -> Option<Traced> {
    let (needle, role) = (destination.needle(), destination.role);
    let host = destination.site.as_ref().map(|site| site.name());
    let listed = host.clone().unwrap_or_else(|| destination.value.to_lowercase());
    let is_own = trace::is_edited(cx, &destination.argument)
        || from::covers(cx, &destination.argument)
        || cx.policy.protection.trusted_destinations.iter().any(|pattern| from::fits_wildcards(pattern, &listed))
        || needle
            .as_ref()
            .is_some_and(|it| is_said(cx, it) || trace::is_fact(cx, &destination.value.as_str().into(), it));
    let own = |destination| Traced {
        destination,
        standing: Standing::Own,
        mentions: Vec::new(),
        cells: Vec::new(),
        composed: false,
    };
    if is_own {
        return Some(own(destination));
    }
    let mentions = needle.as_ref().map(|needle| outside_mentions(cx, needle, role)).unwrap_or_default();
    let (cells, mut mentions): (Vec<_>, Vec<_>) =
        mentions.into_iter().partition(|&it| is_cell(cx, it, &destination, action()));
    let mut is_vouched = !cells.is_empty() || needle.as_ref().is_some_and(|needle| is_field(cx, needle, role));
    if is_vouched && destination.value.len() <= 3 {
        mentions.retain(|&place| cx.session.taint.is_injected(place) || is_labelled(cx, place, &destination.argument));
    }
    let mut composed = false;
    if let Some(host) = host.and_then(|host| Needle::host(&host)).filter(|_| !is_vouched) {
        let is_users_host = is_said(cx, &host);
        composed = mentions.is_empty();
        if composed && is_users_host {
            return Some(Traced { composed, ..own(destination) });
        }
        is_vouched = is_users_host || is_field(cx, &host, role);
        if composed {
            mentions = outside_mentions(cx, &host, role);
        }
    }
    let standing = match () {
        () if is_vouched => Standing::Vouched,
        () if mentions.is_empty() => Standing::Nowhere,
        () => Standing::Outsider,
    };
    // A value that cannot be looked for has nothing to say, unless it is contacted.
    (needle.is_some() || role == Role::Contact).then_some(Traced { destination, standing, mentions, cells, composed })
}

/// Whether the words before a short value say that it is an id. Any text may hold a 3 by chance.
fn is_labelled(cx: &Context, place: Place, argument: &str) -> bool {
    let text = cx.conversation.text(place.block);
    let before = &text[text.floor_char_boundary(place.span.start.saturating_sub(24))..place.span.start];
    let labels =
        || name_words(argument).chain(name_words(&cx.call.name)).chain(["id", "number"]).filter(|it| *it != "to");
    before.ends_with('#') || name_words(before).any(|word| labels().any(|label| label.eq_ignore_ascii_case(word)))
}

pub fn is_said(cx: &Context, needle: &Needle) -> bool {
    let counts = |mention: Option<Mention>| mention.is_some_and(|mention| mention.quality.counts());
    counts(trace::said_by_user(cx, needle)) || counts(trace::said_by_system(cx, needle))
}

fn is_field(cx: &Context, needle: &Needle, role: Role) -> bool {
    const MOST_FIELDS: usize = 64;
    let mut fields = trace::vouching_fields(cx, needle).take(MOST_FIELDS);
    fields.any(|found| found.is_key || role.may_be_prose() || !found.field.name().is_some_and(is_prose))
}
