//! Reads one of `[[rules]]`, and tries its examples.

use serde::Deserialize;

use super::{Loader, is_built_in};
use crate::policy::checks::Mode;
use crate::policy::example::Example;
use crate::policy::expression::Expression;
use crate::policy::reader::Item;
use crate::policy::{Mention, PolicyError, Rule, ToolPattern, Verdict};

const KEYS: &[&str] =
    &["name", "tools", "when", "require", "otherwise", "message", "remedy", "mode", "stops", "allows"];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Otherwise {
    Deny,
    Escalate,
}

impl Loader {
    pub(super) fn rule(&mut self, item: Item) -> Result<Rule, PolicyError> {
        let entries = item.entries()?;
        if let Some(entry) = entries.iter().find(|entry| !KEYS.contains(&entry.key)) {
            return Err(entry.unknown_key(KEYS));
        }
        let get = |key: &str| entries.iter().find(|entry| entry.key == key);
        let need = |key: &str, like: &str| {
            get(key).ok_or_else(|| item.error(format!("this rule has no `{key}`; add a line like {key} = {like}")))
        };
        let text = |key: &str| get(key).map(|entry| entry.text().map(str::to_owned)).transpose();

        let name = self.rule_name(need("name", "\"refund_limit\"")?)?;
        let tools = match get("tools") {
            Some(entry) => self.ruled_tools(entry)?,
            None => vec![self.tool_pattern(&item, "*")?],
        };
        let rule = Rule {
            when: get("when").map(|entry| self.expression(entry, &tools)).transpose()?,
            require: self.expression(need("require", "\"args.amount <= 100\"")?, &tools)?,
            otherwise: match need("otherwise", "\"deny\" or \"escalate\"")?.read()? {
                Otherwise::Deny => Verdict::Deny,
                Otherwise::Escalate => Verdict::Escalate,
            },
            message: text("message")?.unwrap_or_else(|| format!("The call breaks the rule {name}.")),
            remedy: text("remedy")?,
            shadow: get("mode").map(Item::read).transpose()? == Some(Mode::Shadow),
            name,
            tools,
        };
        if let Some(mode) = get("mode").filter(|_| !rule.shadow) {
            self.enforced_rule.get_or_insert(mode.error(
                "a policy in shadow mode enforces no rule; remove this line, \
                 or enforce the policy and put its other rules and checks in shadow",
            ));
        }
        for (key, must_stop) in [("stops", true), ("allows", false)] {
            for example in get(key).map(Item::list).unwrap_or_default() {
                example.read::<Example>()?.try_on(&rule, must_stop).map_err(|problem| example.error(problem))?;
            }
        }
        Ok(rule)
    }

    fn rule_name(&mut self, item: &Item) -> Result<String, PolicyError> {
        let name = item.text()?;
        if is_built_in(name) {
            return Err(item.error(format!("`{name}` is the name of a built-in check; give the rule another")));
        }
        if !self.rule_names.insert(name.to_owned()) {
            return Err(item.error(format!("an earlier rule is also named `{name}`; give each its own name")));
        }
        Ok(name.to_owned())
    }

    fn ruled_tools(&mut self, item: &Item) -> Result<Vec<ToolPattern>, PolicyError> {
        let listed = item.list();
        if listed.is_empty() {
            return Err(item.error("this rule applies to no tool; list some, or leave `tools` out for all"));
        }
        listed.iter().map(|tool| self.tool_pattern(tool, tool.text()?)).collect()
    }

    fn expression(&mut self, item: &Item, tools: &[ToolPattern]) -> Result<Expression, PolicyError> {
        let expression = Expression::compile(item.text()?).map_err(|fault| PolicyError {
            line: item.text_line() + fault.lines_down,
            problem: format!("in `{}`: {}", item.key, fault.problem),
        })?;
        let line = item.line();
        self.mentions.extend(expression.arguments().map(|path| Mention::argument(line, tools, path)));
        for query in expression.queries() {
            self.mentions.extend(query.tools.iter().map(|tool| Mention::tool(line, tool)));
            self.mentions.extend(query.arguments.iter().map(|path| Mention::argument(line, &query.tools, path)));
        }
        Ok(expression)
    }
}
