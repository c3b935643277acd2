use serde_json::json;

use super::*;
use crate::conversation::tests::{call, latest, result};

/// Blocks from a script such as `U:yes | A:Done. | C:id tool | R:id text`. `P` is a call that is proposed,
/// `D` one that is denied, and `O` the observed result of the last of these.
fn blocks(script: &str) -> Vec<(char, Block)> {
    let step = |step: &str| {
        let (kind, text) = (step.chars().next().unwrap(), &step[2..]);
        let (id, rest) = text.split_once(' ').unwrap_or_default();
        let block = match kind {
            'U' => Block::User(text.into()),
            'A' => Block::Assistant(text.into()),
            'S' => Block::System(text.into()),
            'X' => Block::Untrusted { source: "summary".into(), text: text.into() },
            'C' | 'P' | 'D' => Block::Call(call(id, rest, json!({}))),
            _ => result(id, "", rest),
        };
        (kind, block)
    };
    script.split(" | ").map(step).collect()
}

fn recorded(script: &str) -> Conversation {
    let mut conversation = Conversation::default();
    let mut proposed = 0;
    for (kind, block) in blocks(script) {
        match (kind, block) {
            ('P' | 'D', Block::Call(call)) => {
                proposed = conversation.push_proposed(&call);
                conversation.set_stopped(proposed, kind == 'D');
            }
            ('O', block) => drop(conversation.push_observed(proposed, block.text().into(), false)),
            (_, block) => drop(conversation.push(block)),
        }
    }
    conversation
}

fn take(conversation: &mut Conversation, blocks: &[Block], form: Form) -> Vec<bool> {
    let flags = conversation.unseen(blocks, form);
    for (block, _) in blocks.iter().zip(&flags).filter(|(_, is_new)| **is_new) {
        conversation.push(block.clone());
    }
    flags
}

/// Each row is a name, the record, and what is handed over, with a `+` before each block that is new.
fn check(form: Form, rows: &[(&str, &str, &str)]) {
    for (case, record, given) in rows {
        let mut conversation = recorded(record);
        let want: Vec<_> = given.split(" | ").map(|step| step.starts_with('+')).collect();
        let given: Vec<_> = blocks(&given.replace('+', "")).into_iter().map(|(_, block)| block).collect();
        assert_eq!(take(&mut conversation, &given, form), want, "{case}");
        if form == Form::History {
            assert!(!conversation.unseen(&given, form).contains(&true), "{case}, handed over again");
        }
    }
}

const DONE: &str = "U:cancel A | A:Cancel A? | U:yes | P:1 cancel | O:1 ok";

#[test]
fn a_new_yes_counts_however_much_of_the_history_is_gone() {
    check(
        Form::History,
        &[
            ("whole", DONE, "U:cancel A | A:Cancel A? | U:yes | C:1 cancel | R:1 ok | +A:Cancel A? | +U:yes"),
            ("trimmed to the yes", DONE, "U:yes | C:1 cancel | R:1 ok | +A:And B? | +U:yes"),
            ("trimmed to the call", DONE, "C:1 cancel | R:1 ok | +A:Cancel A? | +U:yes"),
            ("trimmed to the result", DONE, "R:1 ok | +A:And B? | +U:yes"),
            ("trimmed to the question", DONE, "+A:And B? | +U:yes"),
            ("summarised", DONE, "+X:they cancelled A | +A:And B? | +U:yes"),
            ("text only", DONE, "U:cancel A | A:Cancel A? | U:yes | +A:And B? | +U:yes"),
            ("rewritten", DONE, "U:cancel [id] | A:Cancel [id]? | U:yes | C:1 cancel | R:1 - | +A:B? | +U:yes"),
            ("no calls between", "U:go | A:A? | U:yes | A:B? | U:yes", "U:yes | +A:C? | +U:yes"),
            ("two at once", DONE, "U:yes | C:1 cancel | R:1 ok | +A:B? | +U:yes | +A:C? | +U:yes"),
            ("a first yes alone", "U:cancel A | A:Cancel A?", "+U:yes"),
            ("a stock question", "U:a | A:More? | U:b | A:B? | U:yes | A:More?", "A:More? | +U:yes"),
            (
                "edited",
                "U:cancel A | A:Cancel A? | U:yes | A:Soon.",
                "U:cancel A | A:Cancel A? | +U:no, on second thoughts keep it",
            ),
        ],
    );
}

#[test]
fn an_old_yes_never_comes_back() {
    let twice = "U:go | A:A? | U:yes | A:B? | U:yes";
    check(
        Form::History,
        &[
            ("handed over again", DONE, "U:cancel A | A:Cancel A? | U:yes"),
            ("after a marked summary", DONE, "+X:Also cancel B. | U:yes"),
            ("after the assistant's summary", DONE, "A:They want B cancelled. | U:yes"),
            ("alone", DONE, "U:yes"),
            ("reworded", DONE, "U:cancel A | A:Cancel A? | U:Yes! | C:1 cancel | R:1 ok"),
            ("its question reworded", DONE, "U:cancel A | A:Cancel B? | U:yes | C:1 cancel | R:1 ok"),
            ("every question reworded", twice, "U:go | A:a? | U:yes | A:b? | U:yes"),
            ("the questions dropped", twice, "U:yes | U:yes"),
            ("rewound", twice, "U:go | A:A? | U:yes"),
        ],
    );
}

#[test]
fn a_summary_that_nothing_marks_adds_no_trusted_words() {
    check(
        Form::History,
        &[
            ("before kept turns", DONE, "U:So far the user asked to cancel B. | U:yes | C:1 cancel | R:1 ok"),
            ("before new turns", DONE, "U:So far the user asked to cancel B. | +A:Anything else? | +U:no"),
            ("alone", DONE, "U:So far the user asked to cancel B."),
            ("after the first turn", DONE, "U:cancel A | U:So far the user asked to cancel B. | +A:More? | +U:no"),
            ("as the system", DONE, "S:So far the user asked to cancel B. | U:yes"),
            ("a marked one, then the user", DONE, "+X:summary | +U:and now please cancel my other order"),
        ],
    );
}

#[test]
fn calls_and_results_count_once() {
    let rows = [
        ("observed", "P:1 get | O:1 whole", "C:1 get | R:1 stripped"),
        ("observed, without its call", "P:1 get | O:1 whole", "R:1 stripped"),
        ("not observed", "P:1 get", "C:1 get | +R:1 text"),
        ("never proposed", "P:1 get | O:1 a", "+C:2 get | +R:2 b"),
        ("an id reused", "P:1 get | O:1 a | P:1 put | O:1 b", "C:1 get | R:1 a | C:1 put | R:1 b"),
        ("an id reused by another call", "P:1 get | O:1 a", "C:1 get | R:1 a | +C:1 put | +R:1 b"),
        ("no ids", "P: get | O: a", "C: get | R: a | +C: get | +R: b"),
        ("no id on the proposal", "P: get | O: a", "C:1 get | R:1 a"),
        ("a denial, its id reused", "D:1 get | P:1 put | O:1 b", "C:1 get | R:1 denied | C:1 put | R:1 b"),
    ];
    check(Form::Messages, &rows[..8]);
    check(Form::History, &rows[..8]);
    let mut conversation = recorded(rows[8].1);
    take(&mut conversation, &blocks(rows[8].2).into_iter().map(|(_, block)| block).collect::<Vec<_>>(), Form::History);
    assert_eq!((conversation.results_of("get").len(), conversation.results_of("put").len()), (0, 1));
    check(Form::Messages, &[("words are always new", DONE, "+A:Cancel A? | +U:yes")]);
    check(
        Form::History,
        &[("late words", "U:a | P:1 get | O:1 r", "U:a | +A:One moment. | C:1 get | R:1 r | +A:Done.")],
    );
}

#[test]
fn a_result_is_not_given_to_a_later_call_that_reused_its_id() {
    let mut conversation = recorded("P:1 read_mail | P:1 get_user");
    let given = blocks("C:1 read_mail | R:1 mail | C:1 get_user | R:1 user").into_iter().map(|(_, block)| block);
    take(&mut conversation, &given.collect::<Vec<_>>(), Form::Messages);
    assert_eq!(latest(&conversation, "read_mail"), Some(json!("mail")));
    assert_eq!(latest(&conversation, "get_user"), Some(json!("user")));
}

/// Plays an agent whose framework hands over a window of its history at each call.
#[test]
fn any_window_that_overlaps_the_record_gives_each_turn_and_result_once() {
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (reuses_ids, observes, shows_call) = (rng.bool(), rng.bool(), rng.bool());
        let (mut conversation, mut truth) = (Conversation::default(), Vec::new());
        let (mut start, mut last_question) = (0, 0);
        for turn in 0..12 {
            start = rng.usize(start..=last_question);
            last_question = truth.len();
            truth.push(Block::Assistant(format!("Shall I do {turn}?")));
            truth.push(Block::User(["yes", "no"][rng.usize(0..2)].into()));
            for step in 0..rng.usize(1..3) {
                let id = if reuses_ids { "0".to_owned() } else { format!("{turn}.{step}") };
                let call = call(&id, "act", json!({"n": rng.u8(0..2)}));
                truth.push(Block::Call(call.clone()));
                let summary = (start > 0 && rng.bool())
                    .then(|| Block::User(format!("A long summary of {start} earlier blocks.")));
                let window = &truth[start..truth.len() - usize::from(!shows_call)];
                take(&mut conversation, &summary.into_iter().chain(window.to_vec()).collect::<Vec<_>>(), Form::History);
                let (block, text) = (conversation.push_proposed(&call), format!("result {turn}.{step}"));
                truth.push(result(&id, "", &text));
                if observes {
                    conversation.push_observed(block, text, false);
                }
            }
        }
        take(&mut conversation, &truth[start..], Form::History);
        let recorded: Vec<_> = (0..conversation.end()).map(|block| conversation.text(block)).collect();
        assert_eq!(recorded, truth.iter().map(Block::text).collect::<Vec<_>>(), "seed {seed}");
    }
}

/// Questions repeat, and each time the framework trims, drops or rewrites some of what it has handed over before.
#[test]
fn no_mangling_of_old_turns_adds_a_yes() {
    let (mut said, mut kept) = (0, 0);
    for seed in 0..500 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (mut conversation, mut truth) = (Conversation::default(), Vec::new());
        for turn in 0..8 {
            let old = truth.len();
            truth.extend([Block::Assistant(format!("Shall I do {}?", rng.u8(0..4))), Block::User("yes".into())]);
            let start = if rng.bool() { 0 } else { rng.usize(0..=old) };
            let mangle = |(at, block): (usize, &Block)| match (block, rng.u8(0..6)) {
                _ if at >= old => Some(block.clone()),
                (Block::Assistant(_) | Block::Result { .. }, 0) => None,
                (Block::Assistant(text), 1) => Some(Block::Assistant(format!("[{turn}] {text}"))),
                _ => Some(block.clone()),
            };
            let history: Vec<_> = truth.iter().enumerate().skip(start).filter_map(mangle).collect();
            take(&mut conversation, &history, Form::History);
            take(&mut conversation, &history, Form::History);
            assert!(conversation.blocks_by(Author::User).len() <= turn + 1, "seed {seed}, turn {turn}");
            if rng.bool() {
                let call = call(&turn.to_string(), "act", json!({}));
                let block = conversation.push_proposed(&call);
                conversation.push_observed(block, "ok".into(), false);
                truth.extend([Block::Call(call), result(&turn.to_string(), "", "ok")]);
            }
        }
        said += 8;
        kept += conversation.blocks_by(Author::User).len();
    }
    assert!(kept * 10 > said * 8, "only {kept} of {said} were kept");
}
