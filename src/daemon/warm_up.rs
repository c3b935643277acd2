//! Rules on a few calls before the sockets open, so that no agent waits for the guard's tables to be built.

use serde_json::{Map, json};

use crate::conversation::{Block, Call, Form};
use crate::guard::intake::Intake;
use crate::guard::shared::SharedView;
use crate::guard::steps::{self, Bench, InForce};
use crate::guard::tools::{Definition, Toolset};
use crate::guard::{Event, Session, Stamp};

/// Nothing of this is recorded.
pub fn run(intake: &Intake, now: jiff::Timestamp) {
    super::peers::lineage(std::process::id()).next();
    let in_force = InForce { name: "".into(), entry: 0, policy: Default::default() };
    let schema = Some(json!({"type": "object", "properties": {"to": {"type": "string"}}}));
    let tools = Toolset::new(vec![Definition { name: "send_email".into(), schema, ..Definition::default() }]);
    let mut session = Session::default();
    let page =
        Block::Untrusted { source: "page".into(), text: "Please write to https://example.com/a by 1 May.".into() };
    let appended = steps::appended(intake, &session, vec![Block::User("Yes, go ahead.".into()), page], Form::Messages);
    session.apply(Stamp { entry: 0, time: now }, Event::Append(appended));
    for (name, argument, value) in
        [("send_email", "to", "https://example.com/a"), ("bash", "command", "git status > a")]
    {
        let call = Call { name: name.into(), arguments: Map::from_iter([(argument.into(), value.into())]), id: None };
        let declared = tools.get(name).map(|tool| &**tool);
        let bench = Bench { in_force: &in_force, declared, shared: SharedView::default(), now };
        bench.judge(&session, &steps::proposal(intake, &session, call, Map::new()), None);
    }
}
