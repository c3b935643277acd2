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
    let repair = format!("run `secondkey install {}`", host.name());
    if found.iter().all(|(_, entries)| entries.is_empty()) {
        report.add(Level::Absent, format!("not installed; {repair}"));
        return report.0;
    }
    for (event, entries) in &found {
        match entries.as_slice() {
            [] => report.add(Level::Problem, format!("the {} hook is missing; {repair}", event.name)),
            [only] => report.add(Level::Ok, format!("hooks are in {}", only.settings.path.display())),
            [first, second, ..] => report.add(Level::Problem, installed_twice(first, second, &repair)),
        }
    }
    let all = || found.iter().flat_map(|(_, entries)| entries);
    for entry in all() {
        if let Some(fault) = fault(host, entry) {
            report.add(Level::Problem, format!("the {} hook {fault}; {repair}", entry.event.name));
        }
        if let Some(reason) = switches::why_skipped(layout, &files, entry) {
            report.add(Level::Problem, reason);
        }
    }
    if let Some(entry) = all().find(|entry| entry.event.name == entries::call_event(host)) {
        try_out(entry, &mut report);
    }
    let lists: Vec<_> = layout.server_files().iter().map(|path| report.read(host, path)).collect();
    for server in lists.iter().chain(files.iter().map(|file| &file.value)).flat_map(|it| proxied_servers(layout, it)) {
        let advice = "is guarded both ways, so you may be asked twice; the hooks see more, so drop `secondkey mcp --`";
        report.add(Level::Warning, format!("the MCP server {server:?} {advice}"));
    }
    report.0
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

fn try_out(entry: &Entry, report: &mut Report) {
    let program = entry.program();
    if !is_this_program(&program) && program.exists() {
        report.add(Level::Warning, format!("the hooks run {}, which is not this program", program.display()));
        // A project's settings may have come with a cloned repository.
        if entry.settings.scope == Scope::Project {
            return report.add(Level::Problem, "a project's own program is not tried out".into());
        }
    }
    if let Some(folder) = entry.option("--home").filter(|folder| Home::locate().ok() != Some(Home::at(folder))) {
        report.add(Level::Warning, format!("the hooks use another daemon; set SECONDKEY_HOME={folder} to answer it"));
    }
    match probe::prove(entry) {
        Ok(ruling) => {
            let recorded = ruling.map(|decision| format!(" as {decision}")).unwrap_or_default();
            report.add(Level::Ok, format!("a test call was ruled on{recorded}, and unreadable input was denied"));
        }
        Err(cause) => report.add(Level::Problem, format!("the hook does not work: {cause:#}")),
    }
    let home = entry.option("--home").map(Home::at).or_else(|| Home::locate().ok());
    let status = home.and_then(|home| Client::connect(home.operator_socket()).ok()?.request(&GetStatus {}).ok());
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
