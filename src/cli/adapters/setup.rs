//! What `install`, `uninstall` and `doctor` print.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::adapters::Host;
use crate::adapters::setup::{self, Change, Layout, Level, Scope};
use crate::text::escape::{escape, json_line};

#[derive(clap::Args)]
pub struct Edit {
    /// [default: every agent found]
    host: Option<Host>,
    /// Change the current folder's settings, not the user's
    #[arg(long)]
    project: bool,
    /// Show the change without making it
    #[arg(long)]
    dry_run: bool,
}

impl Edit {
    pub fn install(&self, options: &[String]) -> Result<ExitCode> {
        let changed = self.apply("already installed in", |layout, scope| setup::install(layout, scope, options))?;
        let mut out = io::stdout();
        if changed.contains(&Host::Codex) {
            writeln!(out, "Codex skips these hooks until you trust them: start `codex` and review them under /hooks.")?;
        }
        if !changed.is_empty() {
            writeln!(
                out,
                "Restart running agents. `secondkey doctor` checks the wiring; `secondkey` opens the console."
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }

    pub fn uninstall(&self) -> Result<ExitCode> {
        self.apply("nothing to remove from", setup::uninstall).map(|_| ExitCode::SUCCESS)
    }

    /// The hosts whose settings were written.
    fn apply(&self, unchanged: &str, plan: impl Fn(&Layout, Scope) -> Result<Change>) -> Result<Vec<Host>> {
        let scope = if self.project { Scope::Project } else { Scope::User };
        // All are planned first, so that one unreadable file changes none.
        let planned = layouts(self.host)?.into_iter().map(|layout| Ok((layout.host, plan(&layout, scope)?)));
        let mut written = Vec::new();
        for (host, change) in planned.collect::<Result<Vec<_>>>()? {
            let done = match (change.is_empty(), self.dry_run) {
                (true, _) => unchanged,
                (false, true) => "would change",
                (false, false) => {
                    change.save()?;
                    written.push(host);
                    "changed"
                }
            };
            writeln!(io::stdout(), "{host}: {done} {}", escape(&change.path.to_string_lossy()))?;
            print_entries(&change)?;
        }
        Ok(written)
    }
}

fn print_entries(change: &Change) -> Result<()> {
    for (sign, entries) in [('-', &change.removed), ('+', &change.added)] {
        for (event, handler) in entries {
            writeln!(io::stdout(), "{sign} {:18} {}", escape(event), json_line(handler)?)?;
        }
    }
    Ok(())
}

pub fn doctor(host: Option<Host>, json: bool) -> Result<ExitCode> {
    let mut out = io::stdout();
    let mut levels = Vec::new();
    for layout in layouts(host)? {
        if !json {
            writeln!(out, "{}", layout.host)?;
        }
        for setup::Finding { level, message } in setup::examine(&layout) {
            levels.push(level);
            if json {
                let finding = json!({"host": layout.host.name(), "level": level, "message": message});
                writeln!(out, "{}", json_line(&finding)?)?;
            } else {
                writeln!(out, "  {:8} {}", format!("{level:?}").to_lowercase(), escape(&message))?;
            }
        }
    }
    let is_healthy = levels.contains(&Level::Ok) && !levels.contains(&Level::Problem);
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn layouts(host: Option<Host>) -> Result<Vec<Layout>> {
    let mut layouts = Host::ALL.into_iter().map(Layout::locate).collect::<Result<Vec<_>>>()?;
    layouts.retain(|layout| host.map_or_else(|| layout.is_present(), |host| layout.host == host));
    ensure!(!layouts.is_empty(), "found no coding agent; name one: claude-code, codex or gemini");
    Ok(layouts)
}
