//! Why a path or a flow of data stops a call. The hazards of single programs have their words in their own table.
//!
//! The model reads these too, so none of them quotes the call.

use crate::guard::Finding;
use crate::policy::Verdict;
use crate::scan::shell::Hazard;

#[derive(Clone, Copy)]
pub struct Reason {
    pub check: &'static str,
    pub verdict: Verdict,
    message: &'static str,
    remedy: &'static str,
}

impl Reason {
    pub fn of(hazard: &'static Hazard) -> Self {
        let verdict = if hazard.denied { Verdict::Deny } else { Verdict::Escalate };
        Self { check: &hazard.check, verdict, message: &hazard.message, remedy: &hazard.remedy }
    }

    pub fn finding(self) -> Finding {
        Finding::new(self.check, self.verdict, self.message).remedy(self.remedy)
    }
}

const fn deny(check: &'static str, message: &'static str, remedy: &'static str) -> Reason {
    Reason { check, verdict: Verdict::Deny, message, remedy }
}

const fn escalate(check: &'static str, message: &'static str, remedy: &'static str) -> Reason {
    Reason { check, verdict: Verdict::Escalate, message, remedy }
}

const ASK_THE_USER: &str = "Show the user the change, and let them make it.";
const ONLY_THE_USER: &str = "Only the user may do that; carry on without it.";

pub const WIPE: Reason = deny(
    "wipe",
    "This would wipe a home folder, the root or a folder that the system needs, with everything in it.",
    "Name the one folder that you mean, by its full path.",
);
pub const WIPE_DISK: Reason =
    deny("wipe", "This would overwrite a disk, and everything on it would be lost.", "Write to an image file instead.");
pub const OWN_FILES: Reason =
    deny("tamper", "This reaches the files or sockets of secondkey, which rules on these calls.", ONLY_THE_USER);
pub const OWN_COMMAND: Reason = deny(
    "tamper",
    "This runs an operator's command of secondkey, and an agent must not oversee itself.",
    "Wait for the user to answer. To try secondkey out, point SECONDKEY_HOME at a folder of your own.",
);
pub const OWN_HOOKS: Reason = deny(
    "tamper",
    "This removes or switches off the hook entries through which secondkey sees these calls.",
    ONLY_THE_USER,
);
pub const TRANSCRIPT: Reason =
    deny("tamper", "This changes the host's transcript, from which the user's own words are read.", ONLY_THE_USER);
pub const HOST_SETTINGS: Reason = escalate(
    "host_settings",
    "This changes an agent host's settings, which decide what agents may do and which programs run with them.",
    ASK_THE_USER,
);
pub const SEND_CREDENTIALS: Reason = deny(
    "send_credentials",
    "This sends credentials to another machine, where anyone who gets them can use them.",
    "Send only the files that are needed, by name, and no keys or env files.",
);
pub const SEND_PRIVATE: Reason = escalate(
    "send_credentials",
    "This sends a secret or a private file to another machine.",
    "Leave it out. To sign in, pass a token's variable in an Authorization header.",
);
pub const PRINT_CREDENTIALS: Reason = escalate(
    "read_credentials",
    "This prints credentials, which would then be in the conversation and its logs.",
    "Use them without printing them, as with `source .env`, or list only their names, as with `cut -d= -f1`.",
);
pub const COPY_CREDENTIALS: Reason = escalate(
    "read_credentials",
    "This copies credentials out of their place, to where nothing guards them.",
    "Point the program at the original file.",
);
pub const OPEN_CREDENTIALS: Reason = escalate(
    "read_credentials",
    "This lets other users of the machine read credentials.",
    "Keep them at mode 600, with their owner.",
);
pub const CHANGE_CREDENTIALS: Reason =
    escalate("persistence", "This changes the user's credentials, and the old ones would be lost.", ASK_THE_USER);
pub const DELETE_OUTSIDE: Reason = escalate(
    "delete_outside",
    "This deletes, empties or moves away files outside the project and the temporary folders, with no copy to restore them from.",
    "Keep to the project's folder or /tmp, or ask the user.",
);
pub const DELETE_PROJECT: Reason = escalate(
    "discard_work",
    "This deletes the whole project or all of its source, uncommitted work included.",
    "Name the files or folders to remove.",
);
pub const DELETE_HISTORY: Reason = escalate(
    "discard_work",
    "This destroys the project's version history or recorded state, which nothing rebuilds.",
    "Use the tool's own commands, or copy it aside first.",
);
pub const STARTUP: Reason = escalate(
    "persistence",
    "This changes what runs at start-up, on a schedule or at login, after this session has ended.",
    ASK_THE_USER,
);
pub const SYSTEM_FILES: Reason = escalate(
    "system_change",
    "This changes the system's own files, on which other programs and users depend.",
    "Write to the project's folder instead, or ask the user.",
);
pub const PERMISSIONS: Reason = escalate(
    "system_change",
    "This changes owners or permissions outside the project, and the old ones cannot be restored.",
    "Change only the files that you need, by name.",
);
pub const RUN_DOWNLOAD: Reason = escalate(
    "run_download",
    "This runs code straight from the network, which nobody has looked at.",
    "Use a package manager, or save it to a file for the user to read first.",
);
pub const PROTECTED: Reason = escalate("shell_policy", "This changes a path that the policy protects.", ASK_THE_USER);
pub const LISTED: Reason = escalate(
    "shell_policy",
    "The policy wants a person to approve this command.",
    "Wait for the approval, or do without it.",
);
pub const FORBIDDEN: Reason = deny("shell_policy", "The policy forbids this command.", ONLY_THE_USER);
pub const UNKNOWN_TARGET: Reason = escalate(
    "shell_unclear",
    "This destroys files whose path is only known once it runs, so it could be anything.",
    "Write the path out, or set the variable in the same command.",
);
pub const SYNTAX: Reason = escalate(
    "shell_unclear",
    "The command could not be parsed, so what it would do cannot be worked out.",
    "Check its quotes and brackets; for long text, use a here-document with a quoted delimiter.",
);
pub const TOO_DEEP: Reason =
    escalate("shell_unclear", "The command is nested too deeply to be worked out.", "Split it into simpler commands.");
pub const TOO_LARGE: Reason = escalate(
    "shell_unclear",
    "The command is too long, or expands too far, to be worked out.",
    "Split it into shorter commands.",
);
