//! What shell and file tools would do, and the rules on that.

mod edits;
mod effects;
mod history;
mod hooks;
mod places;
mod reasons;
mod rules;
#[cfg(test)]
mod tests;
mod tools;

use std::cell::LazyCell;
use std::cmp::Reverse;

pub use self::edits::FileEdit;
use self::effects::Located;
use self::places::{LISTS, Places};
use self::tools::{Kind, Request};
use super::event::Setting;
use super::{Context, Finding, Session};
use crate::conversation::Call;
use crate::policy::shell::Shell;
use crate::scan::shell::{self, Act, Change, Path, Source};
use crate::text::Span;

/// More findings than this on one call would tell a person nothing new.
const MAX_FINDINGS: usize = 16;

/// A host, address or file that a call names.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// A path is absolute where it could be resolved.
    pub name: String,
    pub argument: String,
    pub span: Option<Span>,
}

#[derive(Debug, Default)]
pub struct Operations {
    /// Addresses that it contacts, whether to fetch or to send.
    pub contacts: Vec<Target>,
    /// Whether data from this machine goes to one of them.
    pub sends_data: bool,
    pub reads: Vec<Target>,
    /// Files whose whole content it replaces.
    pub overwrites: Vec<Target>,
    /// Whether all that it changes is ordinary files of the project or of a temporary folder. False if it starts a
    /// program whose ways are not known.
    pub stays_in_project: bool,
    findings: Vec<Finding>,
}

impl Operations {
    pub fn of(cx: &Context) -> Option<Self> {
        Self::under(&cx.session.setting, cx.call, &cx.policy.shell, Some(cx.session))
    }

    /// Without what a policy or earlier calls add.
    pub fn of_call(setting: &Setting, call: &Call) -> Option<Self> {
        Self::under(setting, call, &Shell::default(), None)
    }

    fn under(setting: &Setting, call: &Call, policy: &Shell, session: Option<&Session>) -> Option<Self> {
        let request = Request::of(call, policy)?;
        let places = Places::new(setting, policy);
        let effects = request.effects(&places, &|file| history::left_in(file, session?, &places));
        let findings = findings(&request, &effects, &places);
        let mut operations = Self { stays_in_project: findings.is_empty(), findings, ..Self::default() };
        effects.into_iter().for_each(|located| operations.note(located, &places));
        operations.sends_data &= !operations.contacts.is_empty();
        Some(operations)
    }

    fn note(&mut self, located: Located, places: &Places) {
        let (span, is_local) = (located.span(), located.effect.remote.is_none());
        let target = |name| Target { name, argument: located.argument, span };
        let is_near = |path: &Path| is_local && places.is_near(&path.text);
        match located.effect.act {
            Act::Contact(address) => self.contacts.push(target(address)),
            Act::Send { .. } => (self.sends_data, self.stays_in_project) = (true, false),
            Act::Read(path) if is_local => self.reads.push(target(path.text)),
            Act::Write(path, change) => {
                self.stays_in_project &= is_near(&path);
                self.overwrites.extend((is_local && change != Change::Edit).then(|| target(path.text)));
            }
            Act::Delete { path, .. } | Act::Move { path, .. } | Act::Permit { path, .. } => {
                self.stays_in_project &= is_near(&path)
            }
            Act::Start | Act::Run(_) => self.stays_in_project = false,
            _ => {}
        }
    }
}

fn findings(request: &Request, effects: &[Located], here: &Places) -> Vec<Finding> {
    let unhooked = LazyCell::new(|| hooks::unhooked(request, effects, here));
    let elsewhere = LazyCell::new(|| here.elsewhere());
    let mut stops: Vec<_> = effects
        .iter()
        .filter_map(|located| {
            let places = if located.effect.remote.is_some() { &elsewhere } else { here };
            Some((rules::judge(&located.effect.act, places, |path| unhooked.contains(path))?, located))
        })
        .collect();
    stops.sort_by_key(|(reason, _)| Reverse(reason.denied));
    let mut findings: Vec<Finding> = Vec::new();
    for (reason, located) in stops {
        let scope = rules::scope(&located.effect.act).and_then(|scope| match &located.effect.remote {
            Some(host) => shell::is_spelled_out(host).then(|| format!("{scope} on {host}")),
            None => Some(scope),
        });
        let finding = Finding { scope, ..reasons::finding(reason) }.argument(&located.argument, located.span());
        let is_full = findings.len() >= MAX_FINDINGS;
        match findings
            .iter_mut()
            .find(|earlier| earlier.message == finding.message && (earlier.scope == finding.scope || is_full))
        {
            Some(earlier) => {
                // A grant must not cover a target that nobody was shown.
                earlier.scope.take_if(|scope| Some(&*scope) != finding.scope.as_ref());
                let is_new = earlier.evidence.len() < MAX_FINDINGS && !earlier.evidence.contains(&finding.evidence[0]);
                earlier.evidence.extend(finding.evidence.into_iter().filter(|_| is_new));
            }
            None => findings.push(finding),
        }
    }
    findings
}

pub fn check(cx: &Context) -> Vec<Finding> {
    cx.operations().map(|operations| operations.findings.clone()).unwrap_or_default()
}

pub fn file_edits(cx: &Context) -> Vec<FileEdit> {
    Request::of(cx.call, &cx.policy.shell).map(|request| request.edits()).unwrap_or_default()
}

/// Whether the output of a shell or file call comes from the project, its libraries and temporary files alone.
pub fn reads_only_project(setting: &Setting, call: &Call) -> bool {
    let policy = Shell::default();
    let Some(request) = Request::of(call, &policy).filter(|request| setting.cwd.is_some() && request.kind != Kind::Sql)
    else {
        return false;
    };
    let places = Places::new(setting, &policy);
    let is_near = |path: &str| places.is_near(path) || places.is_certainly_in(path, &LISTS.libraries);
    request.effects(&places, &|_| None).iter().all(|located| match &located.effect.act {
        _ if located.effect.remote.is_some() => false,
        Act::Read(path) => is_near(&path.text) && !places.is_credential(&path.text),
        Act::Print(source) => matches!(source, Source::File(_)),
        Act::Contact(_) | Act::Consult | Act::Hazard { .. } | Act::Unclear(_) => false,
        _ => true,
    })
}
