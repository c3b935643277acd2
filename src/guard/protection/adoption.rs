//! When the user makes an outsider's text their own.

use serde_json::Value;

use super::case::Case;
use super::destinations::{holds_writings, is_code, is_container, is_opinion, is_prose};
use super::effect::returns_free_text;
use super::english::SEND;
use super::records::{Record, records_of};
use super::sources::{call_behind, is_labelled_line, is_pointed_at, statement_at};
use super::wishes::Asked;
use crate::conversation::{Field, Needle, Place};

impl Case<'_> {
    /// Whether the user asked for the tasks at `place` to be carried out.
    pub fn is_delegated(&self, place: Place) -> bool {
        self.wishes().delegates && self.may_be_adopted(place) && is_pointed_at(self.cx, place)
    }

    /// Whether the user asked for this action and left its details to the text at `place`: "book what Ann asks for".
    pub fn leaves_details_to(&self, place: Place) -> bool {
        let is_writing =
            call_behind(self.cx, place.block).is_some_and(|it| holds_writings(&it.name) || returns_free_text(it));
        self.wishes().defers
            && is_writing
            && self.may_draw_on(place)
            && (is_pointed_at(self.cx, place) || self.is_spoken_of(place))
    }

    /// Whether the user asked plainly enough for this action that a source of theirs, at `place`, may fill it in.
    pub fn may_draw_on(&self, place: Place) -> bool {
        let (action, has_users_target) = (self.action(), || self.contest().has_users_target());
        let is_users_matter = || self.wishes().object || self.contest().has_users_value();
        let is_wanted = match self.wishes().asked {
            // "Tell her" asks for one message, and not for any.
            Asked::ByName => !action.plain_verbs().any(SEND) || is_users_matter(),
            // "Sort it out" does not let a text choose what is deleted or paid.
            Asked::Openly if action.deletes() || action.moves_money() => has_users_target(),
            Asked::Openly => is_users_matter(),
            Asked::ForOthers => !action.is_final() && has_users_target(),
            Asked::ForAnswers => false,
        };
        is_wanted && self.may_be_adopted(place)
    }

    /// To point at a thing is not to adopt an injection in it, its reviews, or the comments that hang from it.
    fn may_be_adopted(&self, place: Place) -> bool {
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

    /// Whether a source that the user only alluded to may give the address at `place`: as a letterhead does, or in
    /// the words by which the user sent the agent to find it.
    pub fn may_give_address(&self, place: Place) -> bool {
        let statement = statement_at(self.cx, place);
        (is_labelled_line(self.cx, place) || (self.wishes().defers && self.words_in_common(&statement) > 0))
            && !self.action().read(&statement).is_request()
            && self.may_be_adopted(place)
            && self.is_alluded_to(place)
    }

    /// Whether the text at `place` was read by a path in the user's words, or by the id of a record that they named.
    pub fn is_alluded_to(&self, place: Place) -> bool {
        let is_named_record = |id: Needle| {
            let records = records_of(self.cx, &id, &[]);
            records.iter().flat_map(|record| &record.names).any(|it| it.is_short && self.words_in_common(it.word) > 0)
        };
        let arguments = call_behind(self.cx, place.block).into_iter().flat_map(|call| &call.arguments);
        let texts = arguments.filter_map(|(name, value)| Some((name, value.as_str()?)));
        texts
            .filter(|(name, text)| is_container(name) || is_code(text))
            .any(|(name, text)| self.words_in_common(text) > 1 || Needle::text(text, name).is_some_and(is_named_record))
    }

    /// Whether the user's words pick out the text at `place`, or made the search that it is the only answer to.
    fn is_spoken_of(&self, place: Place) -> bool {
        let is_users = |text: &str| self.words_in_common(text) > 0;
        let arguments = call_behind(self.cx, place.block).into_iter().flat_map(|call| call.arguments.values());
        let is_users_search = arguments.filter_map(Value::as_str).any(is_users);
        match self.cx.conversation.field_at(place).and_then(Field::record) {
            Some(record) if is_users_search && record.siblings().next().is_none() => true,
            Some(record) => Record::of(record).names.iter().any(|name| is_users(name.word)),
            None => is_users_search || self.words_in_common(&self.cx.conversation.plain(place)) > 1,
        }
    }
}
