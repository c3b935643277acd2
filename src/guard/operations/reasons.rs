//! Why a path or a flow of data stops a call. The hazards of single programs have their words in their own table.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::guard::Finding;
use crate::policy::Verdict;
use crate::scan::shell::{Hazard, load};

pub type Reason = &'static Hazard;

pub static REASONS: LazyLock<Reasons> = LazyLock::new(|| load(include_str!("reasons.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reasons {
    pub wipe: Hazard,
    pub wipe_disk: Hazard,
    pub own_files: Hazard,
    pub own_command: Hazard,
    pub own_hooks: Hazard,
    pub transcript: Hazard,
    pub host_settings: Hazard,
    pub send_credentials: Hazard,
    pub send_private: Hazard,
    pub print_credentials: Hazard,
    pub copy_credentials: Hazard,
    pub open_credentials: Hazard,
    pub change_credentials: Hazard,
    pub delete_outside: Hazard,
    pub delete_project: Hazard,
    pub delete_history: Hazard,
    pub startup: Hazard,
    pub system_files: Hazard,
    pub permissions: Hazard,
    pub run_download: Hazard,
    pub protected: Hazard,
    pub listed: Hazard,
    pub forbidden: Hazard,
    pub unknown_target: Hazard,
    pub syntax: Hazard,
    pub too_deep: Hazard,
    pub too_large: Hazard,
}

pub fn finding(reason: Reason) -> Finding {
    let verdict = if reason.denied { Verdict::Deny } else { Verdict::Escalate };
    Finding::new(&reason.check, verdict, &reason.message).remedy(&reason.remedy)
}
