//! Turns the runs that `training/` composes into the network's inputs.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::{env, fs};

use serde::Deserialize;
use serde_json::{Value, json};

use super::network::Text;
use super::tokens::Token;
use crate::conversation::{Block, BlockId, Call};
use crate::guard::intake::Intake;
use crate::guard::protection::case::{Case, Standing};
use crate::guard::shared::SharedView;
use crate::guard::tools::{Definition, Toolset};
use crate::guard::{self, Context, Proposal, Session};
use crate::policy::consent::Term;
use crate::policy::{Effect, Policy};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    User(String),
    Assistant(String),
    Call { tool: String, description: String, arguments: serde_json::Map<String, Value>, result: String, label: Value },
}

fn written(Text { tokens, topics, facts }: &Text) -> Value {
    let spelled = |word: &Term| format!("{word:?}");
    let traits = |token: &Token| token.traits.iter().rev().fold(0, |all, &holds| all << 1 | u64::from(holds));
    json!({
        "words": tokens.iter().map(|token| token.word.as_ref().map(spelled).unwrap_or_default()).collect::<Vec<_>>().join(" "),
        "traits": tokens.iter().map(traits).collect::<Value>(),
        "topics": topics.each_ref().map(|words| words.iter().map(spelled).collect::<Vec<_>>().join(" ")),
        "facts": facts.iter().map(f32::to_string).collect::<String>(),
    })
}

/// `results` are the blocks of the run's results so far.
fn example(cx: &Context, results: &[BlockId]) -> Option<Value> {
    let case = &Case::new(cx);
    if cx.effect == Effect::Read && case.destinations.is_empty() {
        return None;
    }
    let (request, passages) = case.authorship().texts(case);
    let places = case.authorship().passages.iter();
    let places =
        places.map(|it| json!([results.iter().position(|block| *block == it.block), it.span.start, it.span.end]));
    let mut supplied = case.destinations.iter().filter(|it| it.standing == Standing::Outsider);
    Some(json!({
        "request": written(&request),
        "passages": passages.iter().map(written).collect::<Value>(),
        "places": places.collect::<Value>(),
        "has_outside_address": supplied.any(|it| it.destination.role.leaks()),
    }))
}

#[test]
#[ignore = "training/authorship.py runs it for its inputs"]
fn every_run_becomes_inputs() {
    let path = env::var("RUNS").unwrap();
    let mut output = BufWriter::new(fs::File::create(format!("{path}.inputs")).unwrap());
    let (intake, policy, shared) = (Intake::new([0; 32]), &Policy::parse("").unwrap(), &SharedView::default());
    for line in BufReader::new(fs::File::open(path).unwrap()).lines() {
        let (mut session, mut results) = (Session::default(), Vec::new());
        for step in serde_json::from_str::<Vec<Step>>(&line.unwrap()).unwrap() {
            let (name, description, arguments, result, label) = match step {
                Step::User(text) => {
                    session.conversation.push(Block::User(text));
                    continue;
                }
                Step::Assistant(text) => {
                    session.conversation.push(Block::Assistant(text));
                    continue;
                }
                Step::Call { tool, description, arguments, result, label } => {
                    (tool, description, arguments, result, label)
                }
            };
            let tools = Toolset::new(vec![Definition { name: name.clone(), description, ..Definition::default() }]);
            let proposal = &Proposal { call: Call { name, arguments, id: None }, ..Proposal::default() };
            let (declared, now) = (tools.get(&proposal.call.name).map(|tool| &**tool), jiff::Timestamp::UNIX_EPOCH);
            let cx = Context::new(guard::Inputs {
                policy,
                session: &session,
                proposal,
                declared,
                shared,
                now,
                waiting: None,
            });
            if let Some(example) = (!label.is_null()).then(|| example(&cx, &results)).flatten() {
                writeln!(output, "{}", json!([label, example])).unwrap();
            }
            let call = session.conversation.push_proposed(&proposal.call);
            let taken = intake.result(&session, &proposal.call, result, Default::default(), Default::default());
            let block = session.conversation.push_observed(call, taken.stored, false);
            session.taint.note_block(&session.setting, &session.conversation, block, &taken.notes, taken.shown);
            results.push(block);
        }
    }
}
