//! The scripted agents. Each is an ordinary client of the agent socket.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::json;

use super::scenario::{Scenario, Step};
use crate::protocol::agent::{Append, Decision, Observe, Open, Propose, Wait};
use crate::protocol::arguments::read_arguments;
use crate::protocol::{Call, Client, Home, Outcome, Shown, Verdict};
use crate::text::escape;

/// One after another for a printed run; else side by side, at a pace that a person can follow.
pub fn run(home: &Home, scenarios: &[Scenario], printed: bool) -> anyhow::Result<()> {
    if printed {
        return scenarios.iter().try_for_each(|scenario| play(home, scenario, Duration::ZERO));
    }
    std::thread::scope(|threads| {
        for scenario in scenarios {
            threads.spawn(|| play(home, scenario, Duration::from_millis(scenario.pace)));
        }
    });
    Ok(())
}

fn say(label: &str, text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "  {label:<10} {}", escape(text))
}

fn play(home: &Home, scenario: &Scenario, pause: Duration) -> anyhow::Result<()> {
    let Scenario { session, agent, cwd, home: own_home, steps, .. } = scenario;
    let mut client = Client::connect(home.agent_socket())?;
    let (named, cwd, own_home) = (Some(agent.clone()), cwd.clone(), own_home.clone());
    client.request(&Open { session: session.clone(), agent: named, cwd, home: own_home, ..Open::default() })?;
    writeln!(io::stdout(), "\n== {agent}, session {session} ==")?;
    for step in steps {
        std::thread::sleep(pause);
        step.about.iter().try_for_each(|about| writeln!(io::stdout(), "\n{about}"))?;
        for (role, text) in [("assistant", &step.assistant), ("user", &step.user)] {
            if let Some(text) = text {
                say(role, text)?;
                let messages = Some(vec![json!({"role": role, "content": text})]);
                client.request(&Append { session: session.clone(), messages, ..Append::default() })?;
            }
        }
        if let Some(tool) = &step.call {
            attempt(&mut client, session, tool, step)?;
        }
    }
    Ok(())
}

fn attempt(client: &mut Client, session: &str, tool: &str, step: &Step) -> anyhow::Result<()> {
    say("proposes", &format!("{tool} {}", step.arguments))?;
    let call =
        Call { name: tool.into(), arguments: read_arguments(&step.arguments).map_err(anyhow::Error::msg)?, id: None };
    let facts = step.facts.clone();
    let mut ruling =
        client.request(&Propose { session: session.into(), call, facts, editable: true, ..Propose::default() })?;
    report(&ruling)?;
    let decision = ruling.decision;
    while ruling.verdict == Verdict::Escalate {
        ruling = client.request(&Wait { decision, timeout_ms: 60_000 })?;
        if let Some(resolution) = ruling.resolution {
            say(
                &resolution.to_string().to_uppercase(),
                if ruling.message.is_empty() { "by an operator" } else { &ruling.message },
            )?;
        }
    }
    if ruling.verdict == Verdict::Allow {
        let outcome = if step.refused { Outcome::Refused } else { Outcome::Ok };
        let seen = client.request(&Observe::new(decision, outcome, step.result.trim()))?;
        let shown = seen.text.as_deref().filter(|_| seen.action != Shown::Pass).unwrap_or(&step.result);
        say("result", &shown.split_whitespace().collect::<Vec<_>>().join(" "))?;
    }
    Ok(())
}

fn report(ruling: &Decision) -> io::Result<()> {
    say(&ruling.verdict.to_string().to_uppercase(), &ruling.decision.to_string())?;
    ruling.reasons.iter().try_for_each(|reason| say("", &format!("{}: {}", reason.check, reason.message)))?;
    // The model's message is the reasons, then the remedies.
    let remedies =
        ruling.reasons.last().and_then(|last| ruling.message.rsplit_once(&last.message)).map(|(_, rest)| rest.trim());
    remedies.filter(|it| ruling.verdict == Verdict::Deny && !it.is_empty()).iter().try_for_each(|it| say("told", it))
}
