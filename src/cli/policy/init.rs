//! `policy init`: a commented draft, from tool definitions.

use std::io::Write;

use serde_json::Value;

use super::shortened;
use crate::conversation::Call;
use crate::guard::protection::infer_effect;
use crate::guard::tools::Definition;
use crate::policy::Effect;
use crate::text::escape::is_hidden;

const HEAD: &str = r#"## A draft. The built-in protection always applies, and this file adds to it.
## Lines that start with one # are suggestions: take the # away to use one.
##
##   secondkey policy check FILE --tools TOOLS       finds mistakes
##   secondkey dry-run --policy FILE CONVERSATIONS   shows what it would have stopped
##   secondkey policy install FILE --name default    puts it in force

mode = "enforce"  # "shadow" answers allow, and records what it would have ruled

[escalation]
timeout = "5m"  # then a call that nobody has answered is denied

## Each effect was guessed from the tool's name and arguments. Check them, the reads above all.
##   once     a repeat of the call goes to a person
##   after    one of these tools must have succeeded first
##   from     where an argument's value may come from: user, confirmed, system, fact, tool:NAME
##   confirm  the agent must have recited these arguments, and the user must have said yes
##   learn    stop what the backend has refused before, by the facts that your application sends
"#;

pub fn run(definitions: &[Definition], out: &mut impl Write) -> anyhow::Result<()> {
    anyhow::ensure!(!definitions.is_empty(), "the list of tools is empty");
    let mut tools: Vec<_> = definitions.iter().map(Tool::new).collect();
    tools.sort_by_key(|tool| tool.effect != Effect::Read);
    write!(out, "{HEAD}")?;
    for tool in &tools {
        tool.write_table(&tools, out)?;
    }
    tools.iter().filter(|tool| tool.is_change()).try_for_each(|tool| tool.write_limits(out))
}

struct Tool<'a> {
    definition: &'a Definition,
    effect: Effect,
    /// Names and schemas.
    arguments: Vec<(&'a str, &'a Value)>,
}

impl<'a> Tool<'a> {
    fn new(definition: &'a Definition) -> Self {
        let properties = definition.schema.as_ref().and_then(|schema| schema["properties"].as_object());
        let arguments: Vec<_> =
            properties.into_iter().flatten().map(|(name, schema)| (name.as_str(), schema)).collect();
        let blank = arguments.iter().map(|(name, _)| ((*name).to_owned(), Value::from(""))).collect();
        let call = Call { name: definition.name.clone(), arguments: blank, id: None };
        Self { definition, effect: infer_effect(&call, Some(definition)), arguments }
    }

    fn is_change(&self) -> bool {
        matches!(self.effect, Effect::Write | Effect::Send)
    }

    fn pattern(&self) -> String {
        quoted(&globset::escape(&self.definition.name))
    }

    /// The arguments that say whom or what a call is about.
    fn targets(&self) -> impl Iterator<Item = &'a str> {
        const ENDINGS: &[&str] =
            &["id", "ids", "to", "recipient", "recipients", "email", "account", "iban", "url", "channel", "number"];
        self.arguments.iter().map(|(name, _)| *name).filter(|name| {
            let last_word = name.rfind(['_', '-']).map(|at| at + 1).or_else(|| name.rfind(char::is_uppercase));
            ENDINGS
                .iter()
                .any(|ending| [name, &name[last_word.unwrap_or(0)..]].iter().any(|it| ending.eq_ignore_ascii_case(it)))
        })
    }

    fn numbers(&self) -> impl Iterator<Item = &'a str> {
        let is_number =
            |schema: &Value| schema["type"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("number"));
        self.arguments.iter().filter(move |(_, schema)| is_number(schema)).map(|(name, _)| *name)
    }

    fn write_table(&self, all: &[Tool], out: &mut impl Write) -> anyhow::Result<()> {
        writeln!(out)?;
        if let Some(summary) = self.definition.description.lines().map(str::trim).find(|line| !line.is_empty()) {
            writeln!(out, "## {}", shortened(summary.split_inclusive(". ").next().unwrap_or(summary).trim_end(), 110))?;
        }
        writeln!(out, "[tools.{}]", unquoted(self.pattern()))?;
        writeln!(out, "effect = {}", serde_json::to_string(&self.effect)?)?;
        if !self.is_change() {
            return Ok(());
        }
        writeln!(out, "once = true")?;
        if let Some(lookup) = self.lookup(all) {
            writeln!(out, "# after = [{}]", quoted(&lookup.definition.name))?;
        }
        for target in self.targets() {
            writeln!(out, "# from.{} = [\"user\", \"confirmed\"]", unquoted(quoted(target)))?;
        }
        let agreed: Vec<_> = self.targets().chain(self.numbers()).map(quoted).collect();
        let agreed = if agreed.is_empty() { "true".to_owned() } else { format!("[{}]", agreed.join(", ")) };
        Ok(writeln!(out, "# confirm = {agreed}\n# learn = true")?)
    }

    /// A read that takes the first target of this tool.
    fn lookup<'t>(&self, all: &'t [Tool<'t>]) -> Option<&'t Tool<'t>> {
        let target = self.targets().next()?;
        let plainly_named = |tool: &&Tool| tool.pattern() == quoted(&tool.definition.name);
        all.iter()
            .filter(plainly_named)
            .find(|tool| tool.effect == Effect::Read && tool.targets().any(|it| it == target))
    }

    fn write_limits(&self, out: &mut impl Write) -> anyhow::Result<()> {
        for number in
            self.numbers().filter(|name| name.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '_'))
        {
            let name = quoted(&format!("{}_{number}_limit", self.definition.name));
            writeln!(out, "\n# [[rules]]\n# name = {name}\n# tools = [{}]", self.pattern())?;
            writeln!(out, "# require = \"args.{number} <= 100\"\n# otherwise = \"escalate\"")?;
            writeln!(out, "# message = \"A person checks any {number} over 100.\"")?;
            writeln!(out, "# stops = [{{ args.{number} = 100.01 }}]\n# allows = [{{ args.{number} = 100 }}]")?;
        }
        Ok(())
    }
}

/// A TOML string on one line, in which every character is visible.
fn quoted(text: &str) -> String {
    let spelled = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if is_hidden(letter) => format!("\\U{:08X}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(spelled).collect::<String>())
}

/// A key without its quotes, where TOML lets them go.
fn unquoted(key: String) -> String {
    let bare = &key[1..key.len() - 1];
    let is_bare = !bare.is_empty() && bare.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { bare.to_owned() } else { key }
}
