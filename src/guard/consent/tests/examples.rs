//! The examples in `training/`, put through the same reading as a real conversation.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;

use serde_json::{Map, Value, json};

use super::{Scene, proposal};
use crate::guard::consent::dialogue::{Dialogue, RECITAL, REPLY};
use crate::guard::consent::gist::Class;
use crate::guard::consent::gist::network::Token;

/// A label, and a text with the action's words in square brackets and the values in angle brackets.
struct Example {
    class: Class,
    text: String,
}

fn examples(name: &str) -> Vec<Example> {
    let file = format!("{}/training/replies/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let read = |line: &str| {
        let (label, text) = line.split_once(' ').unwrap();
        Example { class: serde_json::from_value(label.into()).unwrap(), text: text.into() }
    };
    fs::read_to_string(file).unwrap().lines().filter(|line| !line.starts_with('#')).map(read).collect()
}

impl Example {
    fn is_question(&self) -> bool {
        self.class as usize >= Class::Leave as usize
    }

    fn marked(&self, open: char, close: char) -> Vec<&str> {
        self.text.split(open).skip(1).filter_map(|rest| Some(rest.split_once(close)?.0)).collect()
    }

    /// Reads it in a conversation made to fit. `scenes` spares compiling a policy for each example.
    fn read<T>(
        &self,
        scenes: &mut HashMap<String, Scene>,
        read: impl FnOnce(&Dialogue, usize, Range<usize>) -> T,
    ) -> T {
        let mut actions = self.marked('[', ']');
        actions.retain(|action| action.chars().all(char::is_alphabetic));
        let says = if actions.is_empty() { "enact".to_owned() } else { actions.join("|") };
        let (values, plain) = (self.marked('<', '>'), self.text.replace(['[', ']', '<', '>'], ""));
        let (recital, reply, turn) = match self.is_question() {
            true => (plain, "Yes".to_owned(), RECITAL),
            false => (format!("{}?", values.join(", ")), plain, REPLY),
        };
        // A recital also states values that are no arguments.
        let held = values.iter().enumerate().filter(|(at, _)| !(at + self.text.len()).is_multiple_of(3));
        let arguments: Map<_, _> = held.map(|(at, value)| (format!("v{at}"), json!(value))).collect();

        let policy = || Scene::new(&format!("[tools.enact]\nconfirm = true\nsays = ['{says}']"));
        let mut scene = scenes.remove(&says).unwrap_or_else(policy);
        scene.session = Default::default();
        let scene = scene.said(&[&format!("A: {recital}"), &format!("U: {reply}")]);
        let found = scene.with(&proposal("enact", arguments.into()), |cx| {
            let dialogue = Dialogue::before(cx, cx.proposed_at()).unwrap();
            read(&dialogue, turn, 0..dialogue.turn(turn).passage.words.len())
        });
        scenes.insert(says, scene);
        found
    }
}

#[test]
fn the_network_reads_the_examples_that_it_was_not_trained_on() {
    let (mut scenes, mut right, examples) = (HashMap::new(), 0, examples("held-out"));
    for example in &examples {
        let good: &[_] =
            if example.is_question() { &[Class::Leave, Class::Detail] } else { &[Class::Yes, Class::Pick] };
        let gist = example.read(&mut scenes, |dialogue, at, words| dialogue.gist(at, words));
        right += usize::from(gist.is_some_and(|gist| (gist.lead(good) > 0.0) == good.contains(&example.class)));
    }
    assert!(right * 10 > examples.len() * 9, "{right} of {}", examples.len());
}

#[test]
#[ignore = "training/gist.py runs it for its inputs"]
fn every_example_becomes_tokens() {
    let token = |token: &Token| {
        let traits: Vec<_> = (0..u128::BITS).filter(|bit| token.traits >> bit & 1 == 1).collect();
        json!([token.word.map(|word| format!("{word:?}")), traits])
    };
    let (mut scenes, mut rows) = (HashMap::new(), Vec::new());
    for example in ["replies-en", "replies-es", "questions"].into_iter().flat_map(examples) {
        let tokens = example.read(&mut scenes, |dialogue, at, words| dialogue.tokens(at, words));
        rows.push(json!({"class": example.class as usize, "tokens": tokens.iter().map(token).collect::<Value>()}));
    }
    assert!(!rows.is_empty());
    fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/target/tokens.json"), Value::from(rows).to_string()).unwrap();
}
