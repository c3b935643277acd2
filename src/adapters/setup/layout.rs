//! Where each host keeps its settings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::adapters::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
    /// The administrator's. We only read these.
    System,
}

/// One host's files, as seen from the current folder.
pub struct Layout {
    pub host: Host,
    pub(super) project: PathBuf,
    /// `~/.claude` and the like.
    pub(super) folder: PathBuf,
    /// Where Claude Code keeps `.claude.json`.
    state_folder: PathBuf,
}

impl Layout {
    pub fn locate(host: Host) -> Result<Self> {
        let home = std::env::home_dir().context("this user has no home folder; set HOME")?;
        let moved = variable(match host {
            Host::ClaudeCode => "CLAUDE_CONFIG_DIR",
            Host::Codex => "CODEX_HOME",
            Host::Gemini => "GEMINI_CLI_HOME",
        });
        let folder = match (host, &moved) {
            (Host::ClaudeCode | Host::Codex, Some(folder)) => folder.clone(),
            _ => moved.as_ref().unwrap_or(&home).join(dot_folder(host)),
        };
        Ok(Self { host, project: std::env::current_dir()?, folder, state_folder: moved.unwrap_or(home) })
    }

    /// Whether the host has ever run for this user, or is on the PATH.
    pub fn is_present(&self) -> bool {
        self.folder.is_dir() || on_path(self.host.program()).next().is_some()
    }

    /// The file that `install` writes. Claude Code's is the one kept out of version control, as it names a local path.
    pub(super) fn hooks_file(&self, scope: Scope) -> PathBuf {
        self.folder_of(scope).join(match (self.host, scope) {
            (Host::ClaudeCode, Scope::Project) => "settings.local.json",
            (Host::ClaudeCode, Scope::System) => "managed-settings.json",
            (Host::Codex, _) => "hooks.json",
            _ => "settings.json",
        })
    }

    /// Every file that can hold hooks or switch them off. Later ones override earlier ones.
    pub(super) fn settings_files(&self) -> Vec<(Scope, PathBuf)> {
        let mut files: Vec<(Scope, PathBuf)> = Vec::new();
        for scope in [Scope::User, Scope::Project, Scope::System] {
            let other = match (self.host, scope) {
                (Host::ClaudeCode, Scope::Project) => Some("settings.json"),
                (Host::Codex, _) => Some("config.toml"),
                _ => None,
            };
            for path in other.map(|name| self.folder_of(scope).join(name)).into_iter().chain([self.hooks_file(scope)]) {
                // In the home folder, the project's files are the user's.
                if !files.iter().any(|(_, known)| is_same_file(known, &path)) {
                    files.push((scope, path));
                }
            }
        }
        files
    }

    /// Files that list MCP servers, apart from the settings.
    pub(super) fn server_files(&self) -> Vec<PathBuf> {
        match self.host {
            Host::ClaudeCode => vec![self.state_folder.join(".claude.json"), self.project.join(".mcp.json")],
            Host::Codex | Host::Gemini => Vec::new(),
        }
    }

    fn folder_of(&self, scope: Scope) -> PathBuf {
        let is_mac = cfg!(target_os = "macos");
        match (scope, self.host) {
            (Scope::User, _) => self.folder.clone(),
            (Scope::Project, host) => self.project.join(dot_folder(host)),
            (Scope::System, Host::ClaudeCode) if is_mac => "/Library/Application Support/ClaudeCode".into(),
            (Scope::System, Host::ClaudeCode) => "/etc/claude-code".into(),
            (Scope::System, Host::Codex) => "/etc/codex".into(),
            (Scope::System, Host::Gemini) if is_mac => "/Library/Application Support/GeminiCli".into(),
            (Scope::System, Host::Gemini) => "/etc/gemini-cli".into(),
        }
    }
}

fn dot_folder(host: Host) -> String {
    format!(".{}", host.program())
}

pub(super) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(super) fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&variable("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(program)).filter(|path| path.is_absolute() && path.is_file())
}

pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub(super) fn is_this_program(path: &Path) -> bool {
    std::env::current_exe().is_ok_and(|this| is_same_file(path, &this))
}
