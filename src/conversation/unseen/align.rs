//! Lines a history up with the recorded turns, though a framework may have trimmed, summarised or rewritten it.
//!
//! Only what follows the last turn that lines up can be new. Where two readings fit equally well, the one with
//! fewer new words of the user is taken: a lost yes is asked for again, while a revived one releases a call.

use super::Turn;
use crate::conversation::{Author, Block, BlockId, Conversation};

/// A history that has lost its start is compared with this many of the newest turns.
const WINDOW: usize = 256;

/// Text this short is a reply, and has no room to be a summary.
const LONGEST_BARE_REPLY: usize = 24;

/// An alignment gains for each turn that it matches, and loses for each stretch of recorded turns that it skips.
const MATCH: i32 = 2;
const GAP: i32 = 1;

#[derive(Clone, Copy, Debug, Default)]
pub struct Overlap {
    /// The turns from this position of the history on are new.
    pub first_new: usize,
    /// Before this position, words that the user has said before are not new either.
    pub in_doubt_until: usize,
    /// The history has lost none of the recorded turns that it reaches.
    pub is_whole: bool,
    /// Where the stretch that may hold new calls starts, in the history and in the record.
    pub open_given: usize,
    pub open_recorded: BlockId,
}

/// A turn of the history.
struct Given {
    turn: Turn,
    /// It follows a call that was proposed at this block, so it is no turn that was recorded before that.
    floor: usize,
}

impl Given {
    fn is(&self, recorded: &Turn) -> bool {
        self.turn.print == recorded.print && recorded.at >= self.floor
    }
}

impl Conversation {
    pub(super) fn align(&self, history: &[Block]) -> Overlap {
        let (recorded, given) = (self.texts.turns.as_slice(), self.given_turns(history));
        let prefix = recorded.iter().zip(&given).take_while(|(recorded, given)| given.is(recorded)).count();
        let after = |turns: usize| given[..turns].last().map_or(0, |given| given.turn.at + 1);
        if prefix == recorded.len() || (prefix == given.len() && prefix > 0) {
            return Overlap { first_new: after(prefix), is_whole: true, ..Overlap::default() };
        }
        let first = prefix.max(recorded.len().saturating_sub(WINDOW));
        let last = given.len() - usize::from(self.ends_in_fresh_answer(history, &given));
        let end = best_end(&recorded[first..], &given[prefix..last], prefix > 0);
        // How many turns of the record and of the history lie at or before the last pair that lines up.
        let (passed, matched) = end.map_or((prefix, prefix), |(rows, columns)| (first + rows, prefix + columns));
        let anchor = recorded[..passed].last().map_or(self.end(), |turn| turn.at as BlockId);
        Overlap {
            in_doubt_until: self.in_doubt_until(history, &given, matched),
            first_new: after(matched + self.replacements(history, &given, matched, &recorded[passed..])),
            is_whole: false,
            open_given: given[..matched].iter().rfind(|given| given.turn.by_user).map_or(0, |given| given.turn.at),
            open_recorded: self.user_turn_by(anchor),
        }
    }

    /// Unless the `matched` turns end the record exactly and all after them is novel, the alignment may have missed
    /// old turns. Then only the user's last one is safe, and not even that if a recorded call follows it.
    fn in_doubt_until(&self, history: &[Block], given: &[Given], matched: usize) -> usize {
        // Calls at the very end are being proposed now, though ids and arguments may repeat an earlier one's.
        let history = &history[..history.iter().rposition(|block| block.call().is_none()).map_or(0, |last| last + 1)];
        let rest = given.get(matched).map_or(&[][..], |next| &history[next.turn.at..]);
        let is_recorded = |block: &Block| match block {
            Block::Assistant(_) => self.texts.knows(block),
            _ => self.is_recorded_call(block),
        };
        if ends_record(&given[..matched], &self.texts.turns)
            && matches!(rest.first(), Some(Block::Assistant(_)))
            && !rest.iter().any(is_recorded)
        {
            return 0;
        }
        let last = given.iter().rfind(|given| given.turn.by_user).map_or(0, |given| given.turn.at);
        let follows_record = |block: &Block| self.proposed_at(block) > Some(self.user_turn_by(self.end()) as usize);
        last + usize::from(history[last..].iter().any(follows_record))
    }

    fn given_turns(&self, history: &[Block]) -> Vec<Given> {
        let mut floor = 0;
        let mut given = Vec::new();
        for (at, block) in history.iter().enumerate() {
            floor = floor.max(self.proposed_at(block).unwrap_or_default());
            given.extend(Turn::of(at, block, || self.texts.print(block)).map(|turn| Given { turn, floor }));
        }
        given
    }

    /// Where the call in `block` was first recorded, if it was proposed. Other calls may be recorded out of order.
    fn proposed_at(&self, block: &Block) -> Option<usize> {
        let &first = self.calls.twins(block.call()?).1.first()?;
        self.calls.state(first).proposed.then_some(first as usize)
    }

    /// Whether the history ends with the reply to a question that was never recorded, in a place that no recorded
    /// reply can have. Then it is new, however like an earlier one it reads.
    fn ends_in_fresh_answer(&self, history: &[Block], given: &[Given]) -> bool {
        let [earlier @ .., question, reply] = given else { return false };
        let newest = |author| self.blocks_by(author).last().copied();
        let asked = &history[question.turn.at];
        let last_asked = newest(Author::Assistant).map_or("", |block| self.text(block));
        let is_reworded = asked.text().contains(last_asked) || last_asked.contains(asked.text());
        let record_moved_on = newest(Author::Assistant).max(newest(Author::Tool)) > newest(Author::User);
        reply.turn.by_user
            && !question.turn.by_user
            && asked.text().contains(['?', '？'])
            && !self.texts.knows(asked)
            && (record_moved_on || (!is_reworded && ends_record(earlier, &self.texts.turns)))
            && !history[reply.turn.at..].iter().any(|block| self.is_recorded_call(block))
    }

    /// How many turns, from `given[first]` on, stand in for the recorded turns that the history has `dropped`.
    fn replacements(&self, history: &[Block], given: &[Given], first: usize, dropped: &[Turn]) -> usize {
        let Some(next) = given.get(first) else { return 0 };
        let Some(last_words) = dropped.iter().rfind(|turn| turn.by_user).filter(|turn| turn.at >= next.floor) else {
            return 0;
        };
        let rest = &given[first..];
        // Whatever comes before a call that followed the dropped words is those words, rewritten.
        let rewritten = rest.iter().take_while(|given| given.floor <= last_words.at).count();
        let later_call = history[next.turn.at..].iter().any(|block| self.proposed_at(block) > Some(last_words.at));
        if later_call {
            return rewritten;
        }
        // Turns from before the window.
        let known = rest.iter().take_while(|given| self.texts.known.contains(&given.turn.print)).count();
        if known > 0 || !next.turn.by_user {
            return known;
        }
        let after = first.checked_sub(1).map(|last| given[last].turn);
        let between = &history[after.map_or(0, |turn| turn.at)..next.turn.at];
        let follows_summary = between.iter().any(|block| matches!(block, Block::Untrusted { .. }));
        let is_edited_reply = rest.len() == 1 && after.is_some_and(|turn| !turn.by_user);
        let is_bare_reply = history[next.turn.at].text().len() <= LONGEST_BARE_REPLY;
        // Otherwise it sits where a framework puts the summary that a model wrote, under the user's role.
        usize::from(!(follows_summary || is_edited_reply || is_bare_reply))
    }

    fn is_recorded_call(&self, block: &Block) -> bool {
        block.call().is_some_and(|call| !self.calls.twins(call).1.is_empty())
    }
}

/// Whether `given` is exactly the newest of the `recorded` turns, after at most a summary in the user's name.
fn ends_record(given: &[Given], recorded: &[Turn]) -> bool {
    let equal =
        given.iter().rev().zip(recorded.iter().rev()).take_while(|(given, recorded)| given.is(recorded)).count();
    let is_summary = |first: &Given| first.turn.by_user && recorded.first().is_some_and(|turn| !first.is(turn));
    equal > 0 && (equal == given.len() || (equal + 1 == given.len() && is_summary(&given[0])))
}

/// The best way to find `recorded` turns among the `given` ones, in order: how many of each it takes to reach its
/// last match. Unless it `continues` a match, it may start anywhere in the record.
fn best_end(recorded: &[Turn], given: &[Given], continues: bool) -> Option<(usize, usize)> {
    const NONE: i32 = i32::MIN / 2;
    // For each recorded turn, the best score so far of an alignment whose last match is that turn.
    let mut scores = vec![NONE; recorded.len()];
    let mut best = None;
    for (column, turn) in given.iter().enumerate() {
        let (mut adjacent, mut earlier) = (if continues { GAP } else { NONE }, NONE);
        for (row, score) in scores.iter_mut().enumerate() {
            let before = *score;
            if turn.is(&recorded[row]) {
                *score = before.max(MATCH + adjacent.max(earlier - GAP).max(0));
                let reaches_end = row + 1 == recorded.len();
                let rank = (*score - if reaches_end { 0 } else { GAP }, reaches_end);
                if best.is_none_or(|(leader, _)| rank > leader) {
                    best = Some((rank, (row + 1, column + 1)));
                }
            }
            (adjacent, earlier) = (before, earlier.max(before));
        }
    }
    best.map(|(_, end)| end)
}
