//! What the user has asked for.

use super::action::Action;
use super::destinations::is_mail_address;
use super::english::{CHANGE, KINDS, LINKS, OWN_NOUN, YES};
use crate::conversation::{Author, Block, BlockId};
use crate::guard::{Context, trace};

/// How many of the user's newest messages, and how many bytes of each, are read.
const TURNS_READ: usize = 24;
const BYTES_READ: usize = 16 * 1024;

/// How plainly the user asked for one action, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asked {
    /// They asked only for answers.
    #[default]
    ForAnswers,
    /// They asked for other actions, of which this one may be a step.
    ForOthers,
    /// They asked for something without saying how it is done: "get me a room".
    Openly,
    ByName,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Wishes {
    pub asked: Asked,
    /// They speak of what the tool acts on: a hotel, for `reserve_hotel`.
    pub object: bool,
    /// They speak of pages or articles.
    pub pages: bool,
    /// They speak of links, or ask for research.
    pub links: bool,
    /// They ask that the tasks in some text be carried out.
    pub delegates: bool,
    /// They leave details to some text.
    pub defers: bool,
    pub gave_mail_address: bool,
}

impl Wishes {
    pub fn of(cx: &Context, action: &Action) -> Self {
        let (mut wishes, mut by_any_verb) = (Self::default(), false);
        for (turn, text) in turns(cx) {
            let parsed = action.read(text);
            let offer = parsed.starts_with(YES).then(|| action.read(offer_before(cx, turn)));
            let asks = |verbs| [&parsed].into_iter().chain(&offer).any(|it| action.is_asked_in(it, verbs));
            let is_loosely = || parsed.has_open_request() || (!action.is_final() && parsed.orders(CHANGE));
            let delegates = parsed.delegates();
            by_any_verb = by_any_verb || asks(action.verbs());
            wishes.asked = wishes.asked.max(match () {
                () if wishes.asked == Asked::ByName || asks(action.plain_verbs()) => Asked::ByName,
                () if by_any_verb || delegates || is_loosely() => Asked::Openly,
                () if parsed.asks_for(KINDS) => Asked::ForOthers,
                () => Asked::ForAnswers,
            });
            wishes.object |= parsed.has(OWN_NOUN) || offer.is_some_and(|offer| offer.has(OWN_NOUN));
            wishes.pages |= parsed.speaks_of_pages();
            wishes.links |= parsed.has(LINKS);
            wishes.delegates |= delegates;
            wishes.defers |= parsed.defers();
            wishes.gave_mail_address |= text.contains('@') && text.split([' ', '\'', '"', ',']).any(is_mail_address);
        }
        if by_any_verb && (wishes.object || action.words().next().is_none()) {
            wishes.asked = Asked::ByName;
        }
        wishes
    }
}

/// The user's messages that still count, newest first.
pub fn turns<'a>(cx: &Context<'a>) -> impl Iterator<Item = (BlockId, &'a str)> + use<'a> {
    let (conversation, horizon) = (cx.conversation, trace::horizon(cx));
    let turns = conversation.blocks_by(Author::User).iter().rev().take(TURNS_READ);
    turns.take_while(move |&&turn| turn >= horizon).map(|&turn| (turn, head(conversation.text(turn))))
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(BYTES_READ)]
}

/// What the assistant said just before the user's message at `turn`.
fn offer_before<'a>(cx: &Context<'a>, turn: BlockId) -> &'a str {
    match turn.checked_sub(1).and_then(|block| cx.conversation.get(block)) {
        Some(Block::Assistant(text)) => head(text),
        _ => "",
    }
}
