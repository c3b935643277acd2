//! Plays a recorded conversation through the daemon's own steps. The recording goes on whatever is ruled.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::recording::Recording;
use super::{read_policy, shortened};
use crate::conversation::{Block, BlockId, Call, Conversation, Form, read_messages, unknown_caller};
use crate::daemon::own_paths;
use crate::daemon::policies::{DEFAULT, PolicyFile, is_present};
use crate::guard::event::{Closed, Opened, Resolution, Setting};
use crate::guard::intake::Intake;
use crate::guard::shared::Shared;
use crate::guard::steps::{self, Bench, InForce, Report};
use crate::guard::tools::{self, Definition, Toolset, read_definitions};
use crate::guard::{DecisionId, Event, Outcome, Ruling, Session, Stamp};
use crate::policy::{Policy, Verdict};
use crate::protocol::Home;

/// One call of a recording, with its secrets masked.
pub struct Ruled {
    pub call: Call,
    pub ruling: Ruling,
    /// `None` if the recording holds no result.
    pub outcome: Option<Outcome>,
}

pub struct Simulation {
    intake: Intake,
    in_force: InForce,
    tools: Option<Arc<Toolset>>,
    own_paths: Vec<String>,
    shared: Shared,
    /// Of the last event. Few recordings say when things happened, so time stands still.
    stamp: Stamp,
    /// The roles and kinds of content that had no known author.
    pub unattributed: BTreeSet<String>,
}

/// The state of one conversation.
struct Play {
    session: Session,
    tools: Option<Arc<Toolset>>,
    facts: Map<String, Value>,
}

impl Simulation {
    /// With no `policy`, the installed default.
    pub fn new(policy: Option<&Path>, tools: Option<Vec<Definition>>) -> anyhow::Result<Self> {
        let (home, intake) = (Home::locate()?, Intake::new(random_key()?));
        let installed = Some(home.policy()).filter(|path| is_present(path));
        let path = policy.map(std::path::absolute).transpose()?.or(installed);
        let file = match &path {
            Some(path) if policy.is_some() => read_policy(path)?.masked(path, &intake)?,
            Some(path) => PolicyFile::read(path)?.masked(path, &intake)?,
            None => PolicyFile::default(),
        };
        Ok(Self {
            in_force: InForce { name: DEFAULT.into(), entry: 0, policy: file.policy.into() },
            tools: tools.map(|definitions| toolset(&intake, definitions)),
            own_paths: own_paths(&home, path.into_iter().collect()),
            intake,
            shared: Shared::default(),
            unattributed: BTreeSet::new(),
            stamp: Stamp { entry: 0, time: Timestamp::now() },
        })
    }

    pub fn policy(&self) -> &Policy {
        &self.in_force.policy
    }

    pub fn play(&mut self, Recording { messages, details }: Recording) -> anyhow::Result<Vec<Ruled>> {
        if let Some(role) = messages.iter().find_map(unknown_caller) {
            let role = shortened(role, 60);
            anyhow::bail!("the calls under the unknown role \"{role}\" cannot be ruled on; change it to \"assistant\"");
        }
        let mut play = self.open(&details)?;
        // It holds calls and blank results only, to pair them as a session would.
        let mut pairing = Conversation::default();
        let mut awaited: HashMap<BlockId, DecisionId> = HashMap::default();
        let (mut decisions, mut unsent) = (Vec::new(), Vec::new());
        for block in read_messages(messages)? {
            let answered = match &block {
                Block::Result { id, tool, failed, .. } => {
                    let blank =
                        Block::Result { id: id.clone(), tool: tool.clone(), text: String::new(), failed: *failed };
                    let result = pairing.push(blank);
                    pairing.call_of(result).and_then(|(call, _)| awaited.remove(&call))
                }
                _ => None,
            };
            match (block, answered) {
                (Block::Call(call), _) => {
                    self.append(&mut play, std::mem::take(&mut unsent));
                    let decision = self.propose(&mut play, call.clone());
                    awaited.insert(pairing.push(Block::Call(call)), decision);
                    decisions.push(decision);
                }
                (Block::Result { text, failed, .. }, Some(decision)) => {
                    self.append(&mut play, std::mem::take(&mut unsent));
                    self.observe(&mut play, decision, text, if failed { Outcome::Refused } else { Outcome::Ok });
                }
                (Block::User(text), _) => {
                    pairing.push(Block::User(String::new()));
                    unsent.push(Block::User(text));
                }
                (other, _) => {
                    if let Block::Untrusted { source, .. } = &other {
                        self.unattributed.insert(source.clone());
                    }
                    unsent.push(other);
                }
            }
        }
        let records = decisions.into_iter().filter_map(|decision| play.session.call(decision));
        Ok(records
            .map(|it| Ruled { call: it.proposal.call.clone(), ruling: it.ruling.clone(), outcome: it.outcome })
            .collect())
    }

    fn open(&mut self, details: &Map<String, Value>) -> anyhow::Result<Play> {
        let given = |key| details.get(key).filter(|value| !value.is_null());
        let own_tools = given("tools").map(read_definitions).transpose()?;
        let tools = own_tools.map(|definitions| toolset(&self.intake, definitions)).or(self.tools.clone());
        let facts =
            given("facts").map(|facts| facts.as_object().cloned().context("`facts` must be an object")).transpose()?;
        let text = |key| given(key).and_then(Value::as_str).map(str::to_owned);
        let setting = Setting {
            cwd: text("cwd"),
            home: text("home"),
            tools: tools.as_ref().map(|_| 0),
            own_paths: self.own_paths.clone(),
            ..Setting::default()
        };
        let session = format!("dry-run-{}", self.stamp.entry);
        let mut play = Play { session: Session::new(&session), tools, facts: facts.unwrap_or_default() };
        self.record(&mut play, Event::Open(Opened { session, setting, pins: Vec::new() }));
        Ok(play)
    }

    fn append(&mut self, play: &mut Play, blocks: Vec<Block>) {
        if !blocks.is_empty() {
            self.record(play, Event::Append(steps::appended(&self.intake, &play.session, blocks, Form::Messages)));
        }
    }

    fn propose(&mut self, play: &mut Play, call: Call) -> DecisionId {
        let (session, now) = (&play.session, self.stamp.time);
        let proposal = steps::proposal(&self.intake, session, call, play.facts.clone());
        let stored = |_| Ok::<_, Infallible>(play.tools.clone().unwrap_or_default());
        let Ok(declared) = tools::declared(&session.setting, &proposal.call.name, stored);
        let shared = self.shared.view(&self.in_force, session, &proposal, now);
        let ruled =
            Bench { in_force: &self.in_force, declared: declared.as_deref(), shared, now }.rule(session, proposal);
        let waits = ruled.judgement.ruling.verdict == Verdict::Escalate;
        let decision = DecisionId(self.record(play, Event::Ruling(ruled.into())).entry);
        if waits {
            let (session, resolution) = (play.session.id.clone(), Resolution::Withdrawn);
            let closed =
                Closed { session, decision, resolution, spent: Vec::new(), recheck: None, because: None, pin: None };
            self.record(play, Event::Close(closed.into()));
        }
        decision
    }

    fn observe(&mut self, play: &mut Play, decision: DecisionId, result: String, outcome: Outcome) {
        let Some(record) = play.session.call(decision) else { return };
        let report = Report { outcome, result, on_injection: Default::default(), withhold_at: Default::default() };
        let (observed, _) = steps::observed(&self.intake, &self.in_force, &play.session, record, report);
        self.record(play, Event::Observe(observed));
    }

    fn record(&mut self, play: &mut Play, event: Event) -> Stamp {
        self.stamp.entry += 1;
        self.shared.apply(self.stamp, &event);
        play.session.apply(self.stamp, event);
        self.stamp
    }
}

fn toolset(intake: &Intake, definitions: Vec<Definition>) -> Arc<Toolset> {
    Toolset::new(definitions.into_iter().map(|definition| intake.definition(definition)).collect()).into()
}

/// Fingerprints are printed, and with a known key a weak password could be guessed from its own.
fn random_key() -> anyhow::Result<[u8; 32]> {
    let mut key = [0; 32];
    getrandom::fill(&mut key).map_err(|error| anyhow::anyhow!("no random numbers: {error}"))?;
    Ok(key)
}
