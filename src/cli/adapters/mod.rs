//! The commands that connect agents: `install`, `uninstall`, `doctor`, `hook` and `mcp`.

mod setup;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use crate::adapters::{Address, Host, Target, hook, mcp};
use crate::daemon::policies::{DEFAULT, installed_path};
use crate::protocol::Home;
use crate::text::escape;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add the hooks to a coding agent's settings
    #[command(after_help = "Examples:
  secondkey install                      every agent found on this machine
  secondkey install claude-code
  secondkey install codex --project --policy strict
  secondkey install gemini --on-injection strip --dry-run")]
    Install {
        #[command(flatten)]
        edit: setup::Edit,
        #[command(flatten)]
        choice: TargetChoice,
    },
    /// Take the hooks out of a coding agent's settings
    #[command(after_help = "Examples:
  secondkey uninstall                    every agent
  secondkey uninstall codex --project")]
    Uninstall(setup::Edit),
    /// Check that the hooks are installed, switched on and working; exit 1 if not
    #[command(after_help = "Examples:
  secondkey doctor                       run it in your project, whose settings count too
  secondkey doctor codex --json")]
    Doctor {
        /// [default: every agent found]
        host: Option<Host>,
        /// One JSON object a line
        #[arg(long)]
        json: bool,
    },
    /// Guard a stdio MCP server
    #[command(after_help = "Examples, as the server's command in an MCP client:
  secondkey mcp -- mcp-server-git --repository .
  secondkey mcp --name files --policy strict -- mcp-server-filesystem /srv/docs")]
    Mcp {
        /// The name under which its tool definitions are remembered [default: made from the command]
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        choice: TargetChoice,
        /// The server's own command
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Answer one hook event from standard input; coding agents run this
    #[command(
        args_override_self = true,
        after_help = r#"Exit 0 lets the agent go on. Exit 2 denies, and says why.

Example:
  echo '{"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Bash",
         "tool_input": {"command": "ls"}}' | secondkey hook claude-code"#
    )]
    Hook {
        host: Host,
        /// How long the host waits for this hook, which denies a little earlier [default: the host's default]
        #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
        timeout: Option<u32>,
        #[command(flatten)]
        choice: TargetChoice,
    },
}

#[derive(clap::Args)]
pub struct TargetChoice {
    /// Rule by this named policy
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// What to do with a result that holds an injection [default: withhold]
    #[arg(long, value_name = "ACTION", value_parser = ["withhold", "strip"])]
    on_injection: Option<String>,
    /// The severity from which that is done [default: block]
    #[arg(long, value_name = "SEVERITY", value_parser = ["flag", "review", "block"])]
    withhold_at: Option<String>,
    /// Use the daemon at this agent socket, and never start one
    #[arg(long, value_name = "PATH", conflicts_with = "home")]
    socket: Option<PathBuf>,
    /// As SECONDKEY_HOME, which agents do not always pass on
    #[arg(long, value_name = "FOLDER")]
    home: Option<PathBuf>,
}

impl TargetChoice {
    fn target(self) -> Result<Target> {
        let address = match (self.socket, self.home) {
            (Some(socket), _) => Address::Socket(socket),
            (None, Some(folder)) => Address::Home(Home::at(folder)),
            (None, None) => Address::Home(Home::locate()?),
        };
        Ok(Target {
            address,
            policy: self.policy,
            on_injection: serde_json::from_value(self.on_injection.into())?,
            withhold_at: serde_json::from_value(self.withhold_at.into())?,
        })
    }

    /// Only a warning, since the policy may be installed next. Another user's policies cannot be seen from here.
    fn missing_policy(&self) -> Option<String> {
        let name = self.policy.as_deref().filter(|name| *name != DEFAULT && self.socket.is_none())?;
        let home = self.home.as_ref().map(Home::at).or_else(|| Home::locate().ok())?;
        let (is_missing, name) = (!installed_path(&home, name).exists(), escape(name));
        let remedy = format!("until you run `secondkey policy install FILE --name {name}`");
        is_missing
            .then(|| format!("no policy is named `{name}`, so the hooks will stop every prompt and call {remedy}"))
    }

    /// The same choice, spelled so that it holds in any folder and environment.
    fn options(self) -> Result<Vec<String>> {
        let inherited = std::env::var_os("SECONDKEY_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let place = self.socket.map(|it| ("--socket", it)).or(self.home.or(inherited).map(|it| ("--home", it)));
        let named =
            [("--policy", self.policy), ("--on-injection", self.on_injection), ("--withhold-at", self.withhold_at)];
        let mut options: Vec<_> =
            named.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).flatten().collect();
        if let Some((option, path)) = place {
            let path = std::path::absolute(path)?.into_os_string().into_string();
            options.extend([option.into(), path.map_err(|path| anyhow::anyhow!("{} is not UTF-8", path.display()))?]);
        }
        Ok(options)
    }
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Install { edit, choice } => {
                let warning = choice.missing_policy();
                let code = edit.install(&choice.options()?)?;
                if let Some(warning) = warning {
                    eprintln!("secondkey: {warning}");
                }
                Ok(code)
            }
            Self::Uninstall(edit) => edit.uninstall(),
            Self::Doctor { host, json } => setup::doctor(host, json),
            Self::Mcp { name, choice, command } => mcp::run(&command, name, &choice.target()?),
            Self::Hook { host, timeout, choice } => {
                let timeout = timeout.map_or(host.default_timeout(), |seconds| Duration::from_secs(seconds.into()));
                // No `?` here: a hook that exits with 1 lets the tool run.
                Ok(hook::run(host, choice.target(), timeout))
            }
        }
    }
}
