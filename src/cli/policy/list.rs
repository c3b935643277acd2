//! `policy list`.

use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::install::status;
use super::write_json;
use crate::daemon::policies::{DEFAULT, PolicyFile, is_present, named_files};
use crate::protocol::Home;
use crate::protocol::views::PolicyStatus;
use crate::text::escape;

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    status: PolicyStatus,
    folders: Vec<String>,
}

/// What a running daemon has in force, or else what the files say.
pub fn run(json: bool, out: &mut impl Write) -> anyhow::Result<()> {
    let home = Home::locate()?;
    let read = |name: String, path: Option<&Path>| {
        let (policy, problem) = match path.map(PolicyFile::read).transpose() {
            Ok(file) => (file.unwrap_or_default().policy, None),
            Err(error) => (Default::default(), Some(error.to_string())),
        };
        let path = path.map(|path| path.display().to_string());
        Listed { status: PolicyStatus { name, path, shadow: policy.shadow, problem }, folders: policy.folders }
    };
    let policies: Vec<_> = if let Some(running) = status(&home) {
        let with_folders = |status: PolicyStatus| Listed {
            folders: read(String::new(), status.path.as_deref().map(Path::new)).folders,
            status,
        };
        running.policies.into_iter().map(with_folders).collect()
    } else {
        let default = read(DEFAULT.to_owned(), Some(&*home.policy()).filter(|path| is_present(path)));
        [default]
            .into_iter()
            .chain(named_files(&home)?.into_iter().map(|(name, path)| read(name, Some(&path))))
            .collect()
    };
    let width = policies.iter().map(|policy| policy.status.name.chars().count()).max().unwrap_or(0);
    policies.iter().try_for_each(|policy| if json { write_json(out, policy) } else { write_row(out, policy, width) })
}

fn write_row(out: &mut impl Write, Listed { status, folders }: &Listed, width: usize) -> anyhow::Result<()> {
    let mode = if status.shadow { "shadow" } else { "enforce" };
    let path = status.path.as_deref().unwrap_or("the built-in protection alone");
    writeln!(out, "{:width$}  {mode:7}  {}", escape(&status.name), escape(path))?;
    let folders = folders.iter().map(|folder| format!("for {folder}"));
    let mut notes = folders.chain(status.problem.iter().map(|problem| format!("problem: {problem}")));
    Ok(notes.try_for_each(|note| writeln!(out, "{:width$}  {}", "", escape(&note)))?)
}
