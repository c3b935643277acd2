//! `open`: a session's setting, its tool definitions, and the pins that notice a changed tool.

use serde_json::Value;
use serde_json::value::RawValue;

use super::desk::Desk;
use super::escalations::conflict;
use super::limits;
use crate::guard::event::{Appended, Audience, Entry, Setting, ToolsStored};
use crate::guard::intake::poisoned;
use crate::guard::tools::read_definitions;
use crate::guard::{Event, digest};
use crate::protocol::agent::Open;
use crate::protocol::rpc::RpcError;

/// A ruling may look through every list, so a session that adds tools one by one is held to this many.
const MOST_TOOL_LISTS: usize = 2000;

impl Desk<'_> {
    pub fn open(&mut self, open: Open) -> Result<(), RpcError> {
        let mut setting = self.session().setting.clone();
        for (what, given, kept) in [
            ("agent", open.agent, &mut setting.agent),
            ("policy", open.policy, &mut setting.policy),
            ("cwd", open.cwd, &mut setting.cwd),
            ("home", open.home, &mut setting.home),
            ("server", open.server, &mut setting.server),
        ] {
            if let Some(name) = given {
                limits::check_name(what, &name)?;
                *kept = Some(self.daemon.books.intake.mask(name));
            }
        }
        setting.audience = open.audience.unwrap_or(setting.audience);
        let (before, in_use) = (&self.session().setting, self.session().conversation.end() > 0);
        if setting.cwd != before.cwd {
            setting.first_cwd = before.first_cwd.clone().or_else(|| before.cwd.clone());
        }
        if setting.policy != before.policy && (in_use || before.policy.is_some()) {
            return Err(conflict("a session keeps the policy that it started with; open a new one"));
        }
        if in_use && (setting.audience == Audience::Shared) != (before.audience == Audience::Shared) {
            return Err(conflict("a session in use cannot become, or stop being, shared"));
        }
        self.daemon.policies.choose(&setting)?;

        if let Some(tools) = &open.tools {
            setting.tools = Some(self.store_tools(tools)?);
        }
        if let Some(more) = open.more_tools.as_deref().map(|tools| self.store_tools(tools)).transpose()? {
            setting.more_tools.retain(|earlier| *earlier != more);
            setting.more_tools.push(more);
            if setting.more_tools.len() > MOST_TOOL_LISTS {
                return Err(limits::exceeded(format!("a session can add tools {MOST_TOOL_LISTS} times")));
            }
        }
        let pins = if open.tools.is_some() { self.compare_with_pins(&mut setting)? } else { Vec::new() };
        self.read_descriptions(&setting)?;
        self.settle_in(setting, pins)
    }

    /// The model reads every description, so a poisoned one marks the session whichever tool it then calls.
    fn read_descriptions(&mut self, setting: &Setting) -> Result<(), RpcError> {
        let before = &self.session().setting;
        let is_new = |entry: &&Entry| before.tools != Some(**entry) && !before.more_tools.contains(entry);
        let mut blocks = Vec::new();
        for entry in setting.tools.iter().chain(setting.more_tools.last()).filter(is_new) {
            blocks.extend(poisoned(self.daemon.books.toolset(*entry)?.definitions()));
        }
        if !blocks.is_empty() {
            self.record(Event::Append(Appended { session: self.session().id.clone(), blocks, bookmark: None }))?;
        }
        Ok(())
    }

    fn store_tools(&self, json: &RawValue) -> Result<Entry, RpcError> {
        let (books, digest) = (&self.daemon.books, digest(["tools", json.get()]));
        let bad = |cause: &dyn std::fmt::Display| RpcError::new(RpcError::BAD_PARAMS, format!("tools: {cause}"));
        books.store_once(&digest, || {
            let tools: Value = serde_json::from_str(json.get()).map_err(|error| bad(&error))?;
            limits::check_nesting("tools", [&tools])?;
            limits::check_paths("tools", [("", &tools)])?;
            let definitions = read_definitions(&tools).map_err(|error| bad(&error))?;
            let definitions = definitions.into_iter().map(|definition| books.intake.definition(definition)).collect();
            Ok(Event::Tools(ToolsStored { digest: digest.clone(), definitions }))
        })
    }

    /// Notes in `setting` which tools differ from their pins, and returns pins for those never seen.
    fn compare_with_pins(&self, setting: &mut Setting) -> Result<Vec<(String, String)>, RpcError> {
        let (Some(server), Some(tools)) = (&setting.server, setting.tools) else { return Ok(Vec::new()) };
        let toolset = self.daemon.books.toolset(tools)?;
        let mut digests: Vec<_> = toolset.definitions().map(|tool| (tool.name.clone(), tool.digest())).collect();
        digests.sort();
        let shared = self.daemon.books.shared.lock();
        let differs = |(tool, digest): &&(String, String)| shared.pin(server, tool).is_some_and(|pin| pin != digest);
        setting.changed_tools = digests.iter().filter(differs).map(|(tool, _)| tool.clone()).collect();
        digests.retain(|(tool, _)| shared.pin(server, tool).is_none());
        Ok(digests)
    }
}
