//! Finds out whether a host's hooks are installed, will be run, and work.

use serde_json::Value;

use super::entries::{self, Entry};
use super::layout::is_this_program;
use super::settings::{self, Settings};
use super::{Layout, Scope, probe, switches};
use crate::adapters::Host;
use crate::protocol::operator::GetStatus;
use crate::protocol::{Client, Home};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// The host has none of our hooks.
    Absent,
    Warning,
    /// Calls can go unguarded, or cannot be ruled on.
    Problem,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Finding {
    pub level: Level,
    pub message: String,
}

#[derive(Default)]
struct Report(Vec<Finding>);

impl Report {
    /// Most faults show in every entry, and are told once.
    fn add(&mut self, level: Level, message: String) {
        let finding = Finding { level, message };
        if !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }

    fn read(&mut self, host: Host, path: &std::path::Path) -> Value {
        settings::read(host, path).unwrap_or_else(|error| {
            self.add(Level::Problem, format!("{error:#}"));
            Value::Null
        })
    }
}

pub fn examine(layout: &Layout) -> Vec<Finding> {
    let host = layout.host;
    let mut report = Report::default();
    let read = |(scope, path): (Scope, std::path::PathBuf)| Settings { scope, value: report.read(host, &path), path };
    let files: Vec<_> = layout.settings_files().into_iter().map(read).collect();
    let find = |event| (event, files.iter().flat_map(|file| entries::find(file, event)).collect::<Vec<_>>());
    let found: Vec<_> = entries::events(host).into_iter().map(find).collect();
    let all = || found.iter().flat_map(|(_, entries)| entries);
    let gate = all().find(|entry| entry.event.name == entries::call_event(host));
    let Some(leading) = gate.or(all().next()) else {
        report.add(Level::Absent, format!("not installed; run `secondkey install {}`", host.name()));
        return report.0;
    };
    let repair = repair(host, leading);
    for (event, entries) in &found {
        match entries.as_slice() {
            [] => report.add(Level::Problem, format!("the {} hook is missing; {repair}", event.name)),
            [only] => report.add(Level::Ok, format!("hooks are in {}", only.settings.path.display())),
            [first, second, ..] => report.add(Level::Problem, installed_twice(first, second, &repair)),
        }
    }
    for entry in all() {
        if entries::is_shared(entry.handler) {
            report.add(Level::Warning, format!("the {} hook {}", entry.event.name, entries::SHARED));
        }
        if wiring(entry) != wiring(leading) {
            report.add(Level::Problem, format!("the hooks differ in their program, daemon or policy; {repair}"));
        }
        if let Some(fault) = fault(host, entry) {
            report.add(Level::Problem, format!("the {} hook {fault}; {repair}", entry.event.name));
        }
        if let Some(reason) = switches::why_skipped(layout, &files, entry) {
            report.add(Level::Problem, reason);
        }
    }
    if let Some(caveat) = switches::blurs_authors(host, &files) {
        report.add(Level::Warning, caveat);
    }
    if let Some(entry) = gate {
        try_out(layout, entry, &mut report);
    }
    let lists: Vec<_> = layout.server_files().iter().map(|path| report.read(host, path)).collect();
    for server in lists.iter().chain(files.iter().map(|file| &file.value)).flat_map(|it| proxied_servers(layout, it)) {
        let advice = "is guarded both ways, so you may be asked twice; the hooks see more, so drop `secondkey mcp --`";
        report.add(Level::Warning, format!("the MCP server {server:?} {advice}"));
    }
    report.0
}

/// With the entry's own options, since `install` replaces them.
fn repair(host: Host, entry: &Entry) -> String {
    let mut words = vec!["secondkey", "install", host.name()];
    words.extend((entry.settings.scope == Scope::Project).then_some("--project"));
    for name in ["--policy", "--on-injection", "--withhold-at", "--socket"] {
        words.extend(entry.option(name).into_iter().flat_map(|value| [name, value]));
    }
    format!("run `{}`", shlex::try_join(words).unwrap_or_default())
}

/// What all of a host's hooks must agree on, or a call and its result would not meet in one session.
fn wiring<'a>(entry: &'a Entry) -> impl PartialEq + 'a {
    let program = entry.program();
    (program.canonicalize().unwrap_or(program), entry.home(), entry.option("--socket"), entry.option("--policy"))
}

fn installed_twice(first: &Entry, second: &Entry, repair: &str) -> String {
    let (one, other) = (first.settings.path.display(), second.settings.path.display());
    if first.settings.path == second.settings.path {
        format!("the {} hook is installed twice in {one}; {repair}", first.event.name)
    } else {
        format!("the hooks are installed twice, in {one} and in {other}, so each call is ruled on twice; remove one")
    }
}

fn fault(host: Host, entry: &Entry) -> Option<&'static str> {
    let checks = [
        (entry.words.get(2).is_none_or(|named| named != host.name()), "speaks another host's dialect"),
        (!entries::matches_all(entry.group) || !entry.handler["if"].is_null(), "has a matcher, and misses calls"),
        (entry.handler["async"] == true, "is async, and cannot stop anything"),
        (entry.outwaits_host(host), "waits longer than the host does"),
        (entry.event.fails_closed && !entry.fails_closed(host), "does not fail closed"),
    ];
    checks.into_iter().find_map(|(found, fault)| found.then_some(fault))
}

fn try_out(layout: &Layout, entry: &Entry, report: &mut Report) {
    let program = entry.program();
    let is_another_program = !is_this_program(&program);
    if is_another_program && program.exists() {
        report.add(Level::Warning, format!("the hooks run {}, which is not this program", program.display()));
    }
    let other_home = entry.home().filter(|home| Home::locate().ok().as_ref() != Some(home));
    if let Some(folder) = other_home.as_ref().map(|home| home.state.display()) {
        report.add(Level::Warning, format!("the hooks use another daemon; set SECONDKEY_HOME={folder} to answer it"));
    }
    // A project's settings may have come with a cloned repository, and a daemon's policy can name a program too.
    if entry.settings.scope == Scope::Project && (is_another_program || other_home.is_some()) {
        let finding =
            format!("{} names another program or daemon, which is not tried out", entry.settings.path.display());
        return report.add(Level::Problem, finding);
    }
    match probe::prove(entry, &layout.project) {
        Ok(ruling) => {
            let recorded = ruling.map(|decision| format!(" as {decision}")).unwrap_or_default();
            report.add(Level::Ok, format!("a test call was ruled on{recorded}, and unreadable input was denied"));
        }
        Err(cause) => report.add(Level::Problem, format!("the hook does not work: {cause:#}")),
    }
    let status =
        entry.home().and_then(|home| Client::connect(home.operator_socket()).ok()?.request(&GetStatus {}).ok());
    for problem in status.into_iter().flat_map(|status| status.policies).filter_map(|policy| policy.problem) {
        report.add(Level::Problem, format!("a policy's last edit is not in force: {problem}"));
    }
}

fn proxied_servers<'a>(layout: &Layout, file: &'a Value) -> impl Iterator<Item = &'a String> {
    let this_project = &file["projects"][layout.project.to_string_lossy().as_ref()];
    let lists = [&file["mcpServers"], &file["mcp_servers"], &this_project["mcpServers"]];
    let servers = lists.into_iter().filter_map(Value::as_object).flatten();
    servers.filter(|(_, server)| entries::invocation(server, "mcp").is_some()).map(|(name, _)| name)
}
