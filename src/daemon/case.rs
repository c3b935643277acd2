//! What an operator is shown of one decision or one session.

use std::sync::Arc;

use super::connection::{Reply, blocking, reply};
use super::desk::Desk;
use super::escalations::{case_digest, user_blocks};
use super::sessions::no_such_decision;
use super::{Daemon, limits, quotes};
use crate::conversation::Place;
use crate::guard::event::Ruled;
use crate::guard::shared::SharedView;
use crate::guard::trace::{Trace, trace};
use crate::guard::{Context, DecisionId, ENGINE, Event, Evidence, Inputs, Session, grant, operations};
use crate::protocol::operator::GetSession;
use crate::protocol::rpc::RpcError;
use crate::protocol::views::{Case, EarlierCall, GrantView, Replayed, Row, SessionDetail, SessionSummary};
use crate::protocol::{Resolution, Verdict};

/// How many of the user's last messages a case shows, besides the first.
const ASKED: usize = 2;
const MOST_PLACES: usize = 8;

impl Daemon {
    pub async fn case(self: &Arc<Self>, decision: DecisionId) -> Reply {
        let daemon = self.clone();
        let (ruled, row) = blocking(move || Ok((daemon.ruled(decision)?, daemon.row(decision)?))).await?;
        if row.verdict == Verdict::Escalate && row.resolution.is_none() {
            let session = ruled.session.clone();
            return self
                .at_desk(&session, true, move |desk| {
                    let (session, record) = (desk.session(), desk.call(decision)?);
                    let mut case = desk.daemon.describe(session, *ruled, desk.daemon.row(decision)?, Some(decision))?;
                    // Read in the session's turn, so that the digest is that of what is shown.
                    case.row.digest = case_digest(session, record);
                    case.grant = grant::on_offer(&desk.in_force()?.policy, session, record);
                    reply(&case)
                })
                .await;
        }
        let because =
            move |desk: &mut Desk| Ok(desk.call(decision)?.escalation.as_ref().and_then(|it| it.because.clone()));
        let because = match row.resolution {
            Some(Resolution::Denied | Resolution::Withdrawn) => self.at_desk(&ruled.session, false, because).await?,
            _ => None,
        };
        let daemon = self.clone();
        let describe = blocking(move || {
            let session = daemon.session_before(&ruled, decision)?;
            reply(&Case { because, ..daemon.describe(&session, *ruled, row, None)? })
        });
        describe.await
    }

    pub async fn replay(self: &Arc<Self>, decision: DecisionId) -> Reply {
        let daemon = self.clone();
        let work = blocking(move || {
            let ruled = daemon.ruled(decision)?;
            let session = daemon.session_before(&ruled, decision)?;
            let again = daemon.in_context(&session, &ruled, None, |cx| crate::guard::decide(**cx))?;
            let (recorded, other_engine) = (&ruled.judgement.ruling, ruled.judgement.engine != ENGINE);
            reply(&Replayed {
                decision,
                recorded: recorded.verdict,
                now: again.verdict,
                same: again == *recorded,
                other_engine,
            })
        });
        work.await
    }

    fn ruled(&self, decision: DecisionId) -> Result<Box<Ruled>, RpcError> {
        match self.books.store.event(decision.0)? {
            Some((_, Event::Ruling(ruled))) => Ok(ruled),
            _ => Err(no_such_decision(decision)),
        }
    }

    fn row(&self, decision: DecisionId) -> Result<Row, RpcError> {
        match self.queue.row(decision) {
            Some(row) => Ok(row),
            None => self.books.store.row(decision)?.ok_or_else(|| no_such_decision(decision)),
        }
    }

    /// The session as it stood when the call was ruled on.
    fn session_before(&self, ruled: &Ruled, decision: DecisionId) -> Result<Session, RpcError> {
        let mut session = Session::new(&ruled.session);
        self.books.store.fold_session(&ruled.session, Some(decision.0), |stamp, event| session.apply(stamp, event))?;
        Ok(session)
    }

    fn in_context<T>(
        &self,
        session: &Session,
        Ruled { proposal, judgement, .. }: &Ruled,
        waiting: Option<DecisionId>,
        read: impl FnOnce(&Context) -> T,
    ) -> Result<T, RpcError> {
        let (policy, tool) =
            (self.books.policy(judgement.policy)?, self.books.declared(&session.setting, &proposal.call.name)?);
        let (policy, declared, shared, now) = (&*policy, tool.as_deref(), &judgement.shared, judgement.at);
        Ok(read(&Context::new(Inputs { policy, session, proposal, declared, shared, now, waiting })))
    }

    fn describe(
        &self,
        session: &Session,
        ruled: Ruled,
        row: Row,
        waiting: Option<DecisionId>,
    ) -> Result<Case, RpcError> {
        let read = |cx: &Context| (traces(cx), operations::file_edits(cx), cx.proposed_at());
        let (traces, file_edits, proposed_at) = self.in_context(session, &ruled, waiting, read)?;
        let Ruled { proposal, judgement, .. } = ruled;
        let findings = judgement.ruling.findings;

        let (said, said_since) = (user_blocks(session, 0), user_blocks(session, proposed_at).to_vec());
        let before = &said[..said.len() - said_since.len()];
        let mut asked: Vec<_> =
            before.first().into_iter().chain(&before[before.len().saturating_sub(ASKED)..]).copied().collect();
        asked.dedup();
        let cited = findings.iter().flat_map(|finding| &finding.evidence).filter_map(|evidence| match evidence {
            Evidence::Quote { place, .. } => Some(*place),
            Evidence::Argument { .. } | Evidence::Decision(_) => None,
        });
        let places =
            cited.chain(traced_places(&traces)).chain(asked.iter().chain(&said_since).copied().map(quotes::opening));

        // An earlier call may have been erased since.
        let earlier_call = |decision| {
            Some(EarlierCall { row: self.row(decision).ok()?, call: self.ruled(decision).ok()?.proposal.call })
        };
        let answer =
            row.answer.as_ref().filter(|answer| answer.edited).map(|answer| self.books.store.event(answer.entry));
        let edited = match answer.transpose()?.flatten() {
            Some((_, Event::Answer(answered))) => answered.edit.map(|(edited, _)| edited.call.arguments),
            _ => None,
        };
        Ok(Case {
            agent: session.setting.agent.clone(),
            cwd: session.setting.cwd.clone(),
            policy: self.policy_name(session),
            effect: judgement.ruling.effect,
            quotes: quotes::covering(session, places),
            earlier: findings
                .iter()
                .flat_map(|finding| finding.earlier_calls())
                .take(MOST_PLACES)
                .filter_map(earlier_call)
                .collect(),
            editable: proposal.editable,
            call: proposal.call,
            facts: proposal.facts,
            grant: None,
            because: None,
            row,
            edited,
            findings,
            traces,
            asked,
            said_since,
            file_edits,
        })
    }

    fn policy_name(&self, session: &Session) -> String {
        let chosen = self.policies.choose(&session.setting).map(|in_force| in_force.name.to_string());
        chosen.unwrap_or_else(|_| session.setting.policy.clone().unwrap_or_default())
    }

    pub async fn summary(self: &Arc<Self>, session: &str) -> Result<SessionSummary, RpcError> {
        let (store, session) = (self.books.store.clone(), session.to_owned());
        let unknown = RpcError::new(RpcError::NOT_FOUND, format!("there is no session {session:?}"));
        blocking(move || store.session(&session)?.ok_or(unknown)).await
    }

    pub async fn session_detail(self: &Arc<Self>, GetSession { session, before, limit }: GetSession) -> Reply {
        let summary = self.summary(&session).await?;
        let work = self.at_desk(&session, true, move |desk| {
            let (session, in_force, now) = (desk.session(), desk.in_force(), desk.now);
            let end = before.unwrap_or(u32::MAX).min(session.conversation.end());
            let page = end.saturating_sub(limit.min(limits::PAGE) as u32)..end;
            let stopped =
                page.clone().filter_map(|block| session.call_at(block)).filter(|it| !it.ruling.findings.is_empty());
            let traced = stopped.filter_map(|record| {
                let (policy, shared) = (&*in_force.as_ref().ok()?.policy, &SharedView::default());
                let (proposal, waiting) = (&record.proposal, Some(record.decision));
                Some(traces(&Context::new(Inputs { policy, session, proposal, declared: None, shared, now, waiting })))
            });
            let live_grants = session.grants.iter().filter(|grant| grant.is_live(now));
            reply(&SessionDetail {
                summary,
                cwd: session.setting.cwd.clone(),
                policy: desk.daemon.policy_name(session),
                grants: live_grants
                    .map(|it| GrantView {
                        decision: it.decision,
                        covers: it.sentence(),
                        by: it.by.clone(),
                        until: it.until,
                    })
                    .collect(),
                marks: session.taint.marks().to_vec(),
                digest: Some(marks_digest(session)),
                traces: traced.flatten().collect(),
                blocks: quotes::covering(session, page.map(quotes::opening)),
            })
        });
        work.await
    }
}

/// Changes with every mark that the session gains or loses.
pub fn marks_digest(session: &Session) -> String {
    crate::guard::digest([&session.id, &serde_json::json!(session.taint.marks()).to_string()])
}

fn traces(cx: &Context) -> Vec<Trace> {
    let mut traces: Vec<_> = cx.call.leaves().iter().map(|leaf| trace(cx, leaf)).collect();
    traces.iter_mut().for_each(|trace| trace.places.truncate(MOST_PLACES));
    traces
}

fn traced_places(traces: &[Trace]) -> impl Iterator<Item = Place> {
    traces.iter().flat_map(|trace| trace.places.iter().chain(&trace.rival)).copied()
}
