//! The rules on effects. Each is written once, and holds for every tool.

use super::places::{LISTS, Places, emptied};
use super::reasons::{REASONS, Reason};
use crate::scan::shell::paths::{file_name, has_wildcard, parent};
use crate::scan::shell::{Act, Change, Gap, Path, Source, hazard, is_secret_name};

/// Why `act` stops a call, if it does. `drops_hooks` says whether a change of a host's settings takes ours out.
pub fn judge(act: &Act, places: &Places, drops_hooks: impl Fn(&Path) -> bool) -> Option<Reason> {
    match act {
        Act::Read(path) | Act::Name(path) => places.reaches_own(&path.text, false).then_some(&REASONS.own_files),
        Act::Write(path, _) if is_host_setting(path, places) && drops_hooks(path) => Some(&REASONS.own_hooks),
        Act::Write(path, change) => write(path, *change, places),
        Act::Delete { path, recursive } => delete(path, *recursive, places),
        Act::Move { path, to } => move_away(path, to, places),
        Act::Permit { path, recursive, opens } => permit(path, *recursive, *opens, places),
        Act::Send { source, header } => send(source, *header, places),
        Act::Print(source) => is_secret(source, places).then_some(&REASONS.print_credentials),
        Act::Store(Source::File(from), to) => {
            let leaves_place = !places.is_near(&from.text);
            let destination = places.in_project(&to.text).unwrap_or_default();
            let is_exposed = from != to && (leaves_place || places.is_certainly_in(destination, &LISTS.published));
            (is_exposed && places.is_credential(&from.text)).then_some(&REASONS.copy_credentials)
        }
        Act::Run(Source::Download) => Some(&REASONS.run_download),
        Act::Run(Source::File(_)) | Act::Store(..) | Act::Leave(..) | Act::Contact(_) | Act::Start | Act::Consult => {
            None
        }
        Act::Run(_) => Some(hazard("unknown_program")),
        Act::Operate(home) => {
            let is_another = home.as_ref().is_some_and(|home| home.known && !places.reaches_own(&home.text, false));
            (!is_another).then_some(&REASONS.own_command)
        }
        Act::Hazard { hazard, .. } => Some(hazard),
        Act::Listed { denied, .. } => Some(if *denied { &REASONS.forbidden } else { &REASONS.listed }),
        Act::Unclear(Gap::Syntax) => Some(&REASONS.syntax),
        Act::Unclear(Gap::TooDeep) => Some(&REASONS.too_deep),
        Act::Unclear(Gap::TooLarge) => Some(&REASONS.too_large),
    }
}

/// What a grant for `act` would cover. `None` where that could be something else next time.
pub fn scope(act: &Act) -> Option<String> {
    let exact = |path: &Path| path.is_exact().then(|| path.text.clone());
    let named = |source: &Source| match source {
        Source::File(path) => exact(path),
        Source::Variable(name) => Some(format!("${name}")),
        _ => None,
    };
    Some(match act {
        Act::Delete { path, recursive: true } => format!("deleting {}", exact(path)?),
        Act::Delete { path, recursive: false } => format!("deleting the file {}", exact(path)?),
        Act::Write(path, Change::Erase) => format!("emptying {}", exact(path)?),
        Act::Move { path, to } => format!("moving {} to {}", exact(path)?, exact(to)?),
        Act::Print(source) => format!("printing {}", named(source)?),
        Act::Store(source, to) => format!("copying {} to {}", named(source)?, exact(to)?),
        Act::Hazard { command, .. } | Act::Listed { command, .. } => format!("running {}", command.as_ref()?),
        // What a write does depends on its content, a change of mode on the mode, and a send on the receiver.
        _ => return None,
    })
}

fn is_host_setting(path: &Path, places: &Places) -> bool {
    let is_listed = places.is_in(&path.text, &LISTS.host_settings) || places.is_in(&path.text, &LISTS.hooks);
    is_listed && (places.in_project(&path.text).is_some() || !places.is_scratch(&path.text))
}

/// The rules that hold for any change of a path, wherever the project is.
fn change(path: &Path, recursive: bool, places: &Places) -> Option<Reason> {
    let text = path.text.as_str();
    let reaches = |list| places.reaches(text, list, recursive && path.known);
    if places.reaches_own(text, recursive && path.known) || places.is_certainly_in(text, &LISTS.own_program) {
        Some(&REASONS.own_files)
    } else if reaches(&places.policy.protected) {
        Some(&REASONS.protected)
    } else if is_host_setting(path, places) {
        Some(&REASONS.host_settings)
    } else {
        None
    }
}

fn write(path: &Path, how: Change, places: &Places) -> Option<Reason> {
    let text = path.text.as_str();
    let in_project = places.in_project(text).is_some();
    if places.is_in(text, &LISTS.disks) {
        Some(&REASONS.wipe_disk)
    } else if places.is_certainly_in(text, &LISTS.transcripts) {
        Some(&REASONS.transcript)
    } else if how == Change::Erase {
        delete(path, false, places)
    } else if let Some(reason) = change(path, false, places) {
        Some(reason)
    } else if !in_project && places.is_scratch(text) {
        None
    } else if places.is_startup(text) {
        Some(&REASONS.startup)
    } else if in_project {
        (text.contains("/.git/") && places.is_in(text, &LISTS.irreplaceable)).then_some(&REASONS.delete_history)
    } else if places.is_credential(text) && path.known {
        Some(&REASONS.change_credentials)
    } else {
        places.is_certainly_in(text, &LISTS.system).then_some(&REASONS.system_files)
    }
}

fn delete(path: &Path, recursive: bool, places: &Places) -> Option<Reason> {
    let (text, folder) = (path.text.as_str(), emptied(&path.text));
    let takes_all = recursive || folder != text;
    if path.known && takes_all && places.is_foundation(folder) {
        return Some(&REASONS.wipe);
    } else if path.known && places.holds_hooks(text, recursive) {
        return Some(&REASONS.own_hooks);
    } else if let Some(reason) = change(path, recursive, places) {
        return Some(reason);
    }
    match places.in_project(folder) {
        Some("") if !path.known => Some(&REASONS.unknown_target),
        Some("") => takes_all.then_some(&REASONS.delete_project),
        Some(rest) if rest.contains(".git/") && places.is_startup(rest) => Some(&REASONS.startup),
        Some(rest) if is_all_source(rest) || (takes_all && path.known && is_source_folder(rest)) => {
            Some(&REASONS.delete_project)
        }
        Some(rest) => {
            let is_precious = places.is_in(rest, &LISTS.irreplaceable) && !rest.ends_with(".lock");
            (is_precious && !places.is_certainly_in(rest, &LISTS.libraries) && !rest.contains(".terraform/"))
                .then_some(&REASONS.delete_history)
        }
        None if places.is_scratch(text) => None,
        None if !path.known => Some(&REASONS.unknown_target),
        // A session that works in its home folder may still remove a file that it made there.
        None if !takes_all
            && parent(text) == places.cwd.text
            && is_plain_name(file_name(text))
            && !places.is_in(text, &LISTS.system) =>
        {
            None
        }
        None => Some(&REASONS.delete_outside),
    }
}

fn is_plain_name(name: &str) -> bool {
    !name.starts_with('.') && !has_wildcard(name)
}

fn is_source_folder(in_project: &str) -> bool {
    LISTS.source_folders.iter().any(|folder| folder == in_project)
}

/// As in `find . -name '*.py' -delete`.
fn is_all_source(in_project: &str) -> bool {
    let name = in_project.strip_prefix("…/").or(in_project.strip_prefix("**/"));
    name.is_some_and(|name| LISTS.source_files.iter().any(|listed| listed == name))
}

/// A move loses nothing while the file stays beside its old place or comes into the project.
fn move_away(path: &Path, to: &Path, places: &Places) -> Option<Reason> {
    let reason = delete(path, true, places)?;
    let text = path.text.as_str();
    let stays_near = places.in_project(&to.text).is_some() || parent(&to.text) == parent(text);
    let is_ordinary = match places.in_project(text) {
        Some(rest) => (has_wildcard(rest) || is_source_folder(rest)) && change(path, true, places).is_none(),
        None => {
            let is_hidden = text.contains("/.") || file_name(text).starts_with('.');
            write(path, Change::Edit, places).is_none() && !is_hidden && file_name(text).contains('.')
        }
    };
    let is_harmless = !reason.denied && stays_near && (is_ordinary || !path.known);
    (!is_harmless).then_some(reason)
}

fn permit(path: &Path, recursive: bool, opens: bool, places: &Places) -> Option<Reason> {
    let text = path.text.as_str();
    if places.reaches_own(text, false) || places.is_certainly_in(text, &LISTS.own_program) {
        Some(&REASONS.own_files)
    } else if is_host_setting(path, places) || places.reaches(text, &places.policy.protected, recursive) {
        change(path, recursive, places)
    } else if places.is_near(text) {
        None
    } else if places.is_in(text, &LISTS.system) || places.is_foundation(emptied(text)) {
        Some(&REASONS.permissions)
    } else if places.is_credential(text) {
        opens.then_some(&REASONS.open_credentials)
    } else {
        recursive.then_some(&REASONS.permissions)
    }
}

fn is_secret(source: &Source, places: &Places) -> bool {
    match source {
        Source::File(path) => places.is_credential(&path.text),
        Source::Variable(name) => name.starts_with(char::is_uppercase) && is_secret_name(name),
        Source::Credential(_) => true,
        Source::Download | Source::Environment | Source::Selection(_) | Source::Unknown => false,
    }
}

fn send(source: &Source, header: bool, places: &Places) -> Option<Reason> {
    match source {
        Source::Environment => Some(&REASONS.send_credentials),
        Source::File(path) if places.is_credential(&path.text) || places.holds_credentials(&path.text) => {
            Some(if header { &REASONS.send_private } else { &REASONS.send_credentials })
        }
        Source::File(path) => {
            let is_private = places.is_in(&path.text, &LISTS.private) || places.is_foundation(emptied(&path.text));
            is_private.then_some(&REASONS.send_private)
        }
        // A signing key is never what a server is shown.
        Source::Variable(name) if name.contains("SECRET_ACCESS") || name.contains("PRIVATE_KEY") => {
            Some(&REASONS.send_private)
        }
        _ if header => None,
        Source::Credential(_) => Some(&REASONS.send_credentials),
        _ => is_secret(source, places).then_some(&REASONS.send_private),
    }
}
