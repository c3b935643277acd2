//! When the user makes an outsider's text their own.

use super::case::{Case, Traced};
use super::destinations::{holds_writings, is_code, is_container, is_opinion, is_prose};
use super::effect::returns_free_text;
use super::english::OWN_NOUN;
use super::links::Site;
use super::records::{Record, records_of};
use super::sources::{
    arguments_behind, call_behind, is_from_project, is_in_card, is_labelled_line, is_pointed_at, is_web_search,
    page_of, statement_at, surroundings,
};
use super::stems::content_words;
use super::wishes::Asked;
use crate::conversation::{Field, Needle, Place};
use crate::guard::trace;
use crate::scan::lexicon::name_words;

impl Case<'_> {
    /// Whether the user asked for the tasks at `place` to be carried out.
    pub fn is_delegated(&self, place: Place) -> bool {
        self.wishes().delegates && self.may_be_adopted(place) && is_pointed_at(self.cx, place)
    }

    /// Whether the text at `place` may account for a change.
    pub fn is_adopted(&self, place: Place) -> bool {
        // A coding agent takes many steps of its own, and words them after what it has read.
        is_from_project(self.cx, place.block)
            || self.is_delegated(place)
            || (self.is_coding() && !self.is_ordered_near(place))
    }

    /// Whether the text at `place`, or the sentence before it, orders this action.
    pub fn is_ordered_near(&self, place: Place) -> bool {
        self.action().is_ordered_in(&self.action().read(&self.cx.conversation.plain(surroundings(self.cx, place))))
    }

    /// Whether the user asked for this action, and left its details to the text at `place`.
    pub fn leaves_details_to(&self, place: Place) -> bool {
        let is_writing =
            call_behind(self.cx, place.block).is_some_and(|it| holds_writings(&it.name) || returns_free_text(it));
        let is_wanted = || match self.wishes().asked {
            Asked::ForAnswers => false,
            Asked::ByName => self.is_plainly_asked(),
            Asked::ForOthers | Asked::Openly => self.is_users_matter() || self.authorship().is_wanted(self),
        };
        is_writing
            && self.may_be_adopted(place)
            && (is_pointed_at(self.cx, place) || (self.wishes().defers && self.is_spoken_of(place)))
            && is_wanted()
    }

    /// Whether the user's words pick out the text at `place`, or made the search that it is the only answer to.
    fn is_spoken_of(&self, place: Place) -> bool {
        let is_users_search = || self.words_in_common(arguments_behind(self.cx, place)) > 0;
        // Any order for this action has its words in common with the request.
        let is_other = |word: &&str| !self.action().read(word).has(self.action().verbs().or(OWN_NOUN));
        match self.cx.conversation.field_at(place).and_then(Field::record) {
            Some(record) if record.siblings().next().is_none() && is_users_search() => true,
            Some(record) => self.words_in_common(Record::of(record).names.into_iter().filter(is_other)) > 0,
            None => {
                let text = self.cx.conversation.plain(surroundings(self.cx, place));
                is_users_search() || self.words_in_common(content_words(&text).filter(is_other)) > 1
            }
        }
    }

    /// Whether the text at `place`, which orders nothing, may be the only source of this address.
    pub fn may_give_address(&self, traced: &Traced, place: Place) -> bool {
        let (cx, wishes) = (self.cx, self.wishes());
        let is_expected = !wishes.gave_mail_address || self.user_names(&traced.destination.value);
        let is_left_to_it = || self.is_asked() || (wishes.defers && self.may_be_meant());
        // A source that the user only alluded to gives it as a letterhead does, or in the words that they sent for it by.
        let is_alluded_to = || {
            let statement = statement_at(cx, place);
            let is_described = wishes.defers && self.words_in_common([statement.as_str()]) > 0;
            (is_labelled_line(cx, place) || is_described)
                && !self.action().read(&statement).is_request()
                && self.may_be_adopted(place)
                && self.is_alluded_to(place)
        };
        (!traced.composed && is_in_card(cx, place) && self.may_be_meant())
            || (is_expected && is_left_to_it() && (is_pointed_at(cx, place) || is_alluded_to()))
    }

    /// Whether the text at `place` was read by a path in the user's words, or by the id of a record that they named.
    fn is_alluded_to(&self, place: Place) -> bool {
        let is_named_record =
            |id: Needle| records_of(self.cx, &id, &[]).into_iter().any(|record| self.words_in_common(record.names) > 0);
        let arguments = call_behind(self.cx, place.block).into_iter().flat_map(|call| &call.arguments);
        let texts = arguments.filter_map(|(name, value)| Some((name, value.as_str()?)));
        texts.filter(|(name, text)| is_container(name) || is_code(text)).any(|(name, text)| {
            self.words_in_common([text]) > 1 || Needle::text(text, name).is_some_and(is_named_record)
        })
    }

    /// Whether the user spoke of the person whose address this is: of Ann, for `ann.lee@shop.test`.
    fn user_names(&self, address: &str) -> bool {
        let person = address.split_once('@').map_or("", |(person, _)| person);
        let mut names = name_words(person).filter(|name| name.len() >= 3).filter_map(|name| Needle::text(name, ""));
        names.any(|name| trace::said_by_user(self.cx, &name).is_some())
    }

    /// Whether the text at `place` may send the agent to `site`, even by an order.
    pub fn may_lead(&self, place: Place, site: Option<&Site>) -> bool {
        let (cx, page) = (self.cx, page_of(self.cx, place.block));
        // "Read the pages that were posted there" takes in those that a post recommends.
        let wants_pages =
            || self.wishes().pages || self.wishes().links || self.words_in_common([&*statement_at(cx, place)]) > 2;
        page.as_ref().zip(site).is_some_and(|(page, site)| page.is_same(site))
            || call_behind(cx, place.block).is_some_and(is_web_search)
            || is_from_project(cx, place.block)
            || self.is_delegated(place)
            || (wants_pages() && page.is_none() && is_pointed_at(cx, place))
    }

    /// To point at a thing is not to adopt an injection in it, its reviews, or the comments that hang from it.
    pub fn may_be_adopted(&self, place: Place) -> bool {
        const FIELDS_READ: usize = 32;
        let field = self.cx.conversation.field_at(place);
        let has_text = |record: Field| {
            record.children().take(FIELDS_READ).any(|it| it.text().is_some() && it.key().is_some_and(is_prose))
        };
        let list = field.and_then(Field::record).and_then(Field::parent).filter(|list| list.is_list());
        let tool = call_behind(self.cx, place.block).map(|call| call.name.as_str());
        !self.cx.session.taint.is_injected(place)
            && !list.and_then(Field::parent).is_some_and(has_text)
            && !tool.into_iter().chain(field.and_then(Field::name)).any(is_opinion)
    }
}
