use std::cell::OnceCell;
use std::sync::Arc;

use jiff::Timestamp;

use super::consent::{self, Assessment};
use super::operations::Operations;
use super::shared::SharedView;
use super::tools::Tool;
use super::{DecisionId, Proposal, Session, protection};
use crate::conversation::{BlockId, Call, Conversation};
use crate::policy::{Effect, Policy, ToolPolicy};

/// All that a ruling may depend on.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub policy: &'a Policy,
    pub session: &'a Session,
    pub proposal: &'a Proposal,
    /// The called tool, if the session declared it.
    pub declared: Option<&'a Tool>,
    pub shared: &'a SharedView,
    pub now: Timestamp,
    /// Set when a waiting call is ruled on again.
    pub waiting: Option<DecisionId>,
}

/// The inputs, and what several checks derive from them, each worked out at most once.
pub struct Context<'a> {
    inputs: Inputs<'a>,
    pub call: &'a Call,
    pub conversation: &'a Conversation,
    pub tool_policy: Arc<ToolPolicy>,
    pub effect: Effect,
    consent: OnceCell<Assessment>,
    operations: OnceCell<Option<Operations>>,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Inputs<'a>;

    fn deref(&self) -> &Inputs<'a> {
        &self.inputs
    }
}

impl<'a> Context<'a> {
    pub fn new(inputs: Inputs<'a>) -> Self {
        let call = &inputs.proposal.call;
        let tool_policy = inputs.policy.tool(&call.name);
        let definition = inputs.declared.map(|tool| &tool.definition);
        let effect = tool_policy.effect.unwrap_or_else(|| protection::infer_effect(call, definition));
        let conversation = &inputs.session.conversation;
        Self { inputs, call, conversation, tool_policy, effect, consent: OnceCell::new(), operations: OnceCell::new() }
    }

    /// Blocks from this one on arrived after the call was proposed. A waiting call keeps the yes that it had.
    pub fn proposed_at(&self) -> BlockId {
        let record = self.waiting.and_then(|decision| self.session.call(decision));
        record.map_or(self.conversation.end(), |record| record.proposed_at)
    }

    pub fn consent(&self) -> &Assessment {
        self.consent.get_or_init(|| consent::assess(self))
    }

    /// What the call would do to files and hosts; `None` unless it is to a shell or file tool.
    pub fn operations(&self) -> Option<&Operations> {
        self.operations.get_or_init(|| Operations::of(self)).as_ref()
    }
}
