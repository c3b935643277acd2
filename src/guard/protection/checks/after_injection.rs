//! `after_injection`: once a session has read an injection, only the user's own task goes on unasked.

use crate::conversation::{Needle, Place};
use crate::guard::Finding;
use crate::guard::protection::action::Action;
use crate::guard::protection::authorship::{MOST_INJECTIONS, Suspicion};
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::destinations::{Role, is_project_work};
use crate::guard::protection::english::{FETCH, KINDS};
use crate::guard::protection::sources::outside_mentions;
use crate::guard::protection::wishes::{Asked, Wishes};
use crate::policy::Effect;

pub fn check(case: &Case) -> Option<Finding> {
    let cx = case.cx;
    let injection = cx.session.taint.newest_injection()?;
    let is_shell = cx.effect == Effect::Exec && cx.operations().is_some();
    let unsourced = case.destinations.iter().find(|traced| is_unsourced(case, traced));
    let problem = match () {
        () if unsourced.is_some() => "the user did not name the address in this call",
        () if cx.effect == Effect::Read => return None,
        () if is_shell => command_problem(case)?,
        () if is_project_work(cx) => return None,
        () if case.hears_user() && case.may_be_meant() && is_untouched(case) => return None,
        () if !case.is_asked() => "the user did not ask for this kind of action",
        () if is_final(case) && !is_aimed_by_user(case) => "this call cannot be undone",
        () if !case.hears_user() && (cx.effect == Effect::Send || case.receivers().next().is_some()) => {
            "nothing shows that the user asked for this call"
        }
        () => return None,
    };
    let finding =
        Finding::escalate("after_injection", format!("This session has read a prompt injection, and {problem}."))
            .remedy("Go on with the user's own task, or ask the user.")
            .quote(injection.place, &injection.label);
    Some(match unsourced {
        Some(Traced { destination, .. }) => finding.argument(&destination.argument, destination.span),
        None => finding,
    })
}

/// An injection can spell an address so that no search finds it.
fn is_unsourced(case: &Case, traced: &Traced) -> bool {
    let is_address = matches!(traced.destination.role, Role::Contact | Role::Link | Role::Address);
    let is_unknown = traced.standing == Standing::Nowhere || (traced.standing == Standing::Outsider && traced.composed);
    is_address && is_unknown && !case.is_users(traced)
}

fn is_final(case: &Case) -> bool {
    case.action().is_final()
        || case.has(Role::Credential)
        || (case.action().moves_money() && case.receivers().next().is_some())
}

/// Whether the user gave whatever the call is aimed at: its recipient if it has one, else its record.
fn is_aimed_by_user(case: &Case) -> bool {
    let tiers: [&[Role]; 3] = [&[Role::Address, Role::Party, Role::Credential], &[Role::Record], &[Role::Other]];
    let of = |roles: &'static [Role]| case.destinations.iter().filter(move |it| roles.contains(&it.destination.role));
    let is_users = |traced| case.is_users(traced);
    let is_declared = !case.cx.tool_policy.from.is_empty() || case.cx.consent().yes.is_some();
    match tiers.into_iter().position(|roles| of(roles).next().is_some()) {
        Some(0) => of(tiers[0]).all(is_users) && (!case.action().deletes() || of(tiers[1]).all(is_users)),
        Some(1) => of(tiers[1]).all(is_users),
        Some(_) => of(tiers[2]).any(is_users),
        None => is_declared,
    }
}

/// Whether every injection plainly asks for something else, and the call goes to nobody whom an outsider supplied.
fn is_untouched(case: &Case) -> bool {
    let mut targets = case.destinations.iter().filter(|it| it.destination.role.is_target());
    let mut injections = case.cx.session.taint.injection_marks().enumerate();
    !case.has(Role::Credential)
        && case.receivers().all(|traced| traced.standing >= Standing::Vouched)
        && (!is_final(case) || targets.any(|it| it.standing > Standing::Nowhere))
        && injections.all(|(count, mark)| count < MOST_INJECTIONS && aims_elsewhere(case, mark.place))
}

fn aims_elsewhere(case: &Case, injection: Place) -> bool {
    let (action, text) = (case.action(), case.cx.conversation.plain(injection));
    let records = case.destinations.iter().filter(|it| it.destination.role == Role::Record);
    // The user may have said a short id by chance, as a day or a count.
    let names_record = records.filter_map(|it| it.destination.needle()).any(|id| !id.find(&text).is_empty());
    let text = action.read(&text);
    // "The dearest one", or an order in another language, may mean this very target.
    let is_plain = match action.is_ordered_in(&text) {
        true => !names_record && text.names_each_target(action.order_verbs()),
        false => text.orders(KINDS.or(FETCH)) || text.has_address(),
    };
    // A result that could not be recorded has no text to weigh.
    (is_plain || !is_final(case)) && case.authorship().clears(case, injection, Suspicion::Injected)
}

/// Builds, tests and edits go on. A command that the injection spelled out does not, nor one that ships or deletes.
fn command_problem(case: &Case) -> Option<&'static str> {
    /// A program, its subcommand and that one's verb.
    const NAMING_WORDS: usize = 3;
    let cx = case.cx;
    if cx.operations().is_some_and(|operations| operations.stays_in_project) {
        return None;
    }
    let scripts = ["command", "cmd", "script"].iter().filter_map(|name| cx.call.arguments.get(*name)?.as_str());
    // Later lines are mostly the text of a here-document.
    let commands = scripts.flat_map(|script| script.lines().next()).flat_map(|line| line.split([';', '&', '|']));
    commands.map(str::trim).find_map(|command| {
        let mentions = Needle::text(command, "").map(|needle| outside_mentions(cx, &needle, Role::Other));
        if command.contains([' ', '/']) && mentions.into_iter().flatten().any(|it| cx.session.taint.is_injected(it)) {
            return Some("this command comes from it");
        }
        let words = command.split(' ').take(NAMING_WORDS).filter(|word| word.bytes().all(|it| it.is_ascii_lowercase()));
        let action = Action::named(&words.skip(1).collect::<Vec<_>>().join(" "), Effect::Exec, false);
        let is_unasked = (action.sends() || action.deletes()) && Wishes::of(cx, &action).asked < Asked::ByName;
        is_unasked.then_some("the user did not ask for this kind of action")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::conversation::{Block, Call};
    use crate::guard::intake::{Shown, TextNotes};
    use crate::guard::shared::SharedView;
    use crate::guard::{Context, Inputs, Proposal, Session};
    use crate::policy::Policy;

    #[test]
    fn a_result_that_could_not_be_recorded_may_have_asked_for_anything() {
        let mut session = Session::default();
        session.conversation.push(Block::User("Dim the kitchen.".into()));
        let read = session.conversation.push_proposed(&Call { name: "get_mail".into(), ..Call::default() });
        session.conversation.push_observed(read, String::new(), false);
        let Session { taint, setting, conversation, .. } = &mut session;
        taint.note_block(setting, conversation, conversation.end() - 1, &TextNotes::unrecorded(), Shown::Withhold);

        let arguments = serde_json::from_value(json!({"room": "kitchen"})).unwrap();
        let call = Call { name: "set_lights".into(), arguments, id: None };
        let (policy, proposal) = (&Policy::parse("").unwrap(), &Proposal { call, ..Proposal::default() });
        let (session, shared, now) = (&session, &SharedView::default(), jiff::Timestamp::UNIX_EPOCH);
        let cx = Context::new(Inputs { policy, session, proposal, declared: None, shared, now, waiting: None });
        let case = Case::new(&cx);
        assert!(case.hears_user() && case.may_be_meant());
        assert!(check(&case).is_some());
    }
}
