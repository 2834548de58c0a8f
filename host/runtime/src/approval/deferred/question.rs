//! Makes one question of all that an emission put to the resolver.

use std::time::Duration;

use hookcell_core::{ApprovalRequest, BoxError, ShownVerdict};

use super::objections::Objections;
use crate::approval::queue::PendingApproval;
use crate::approval::webhook::Announcer;

/// One layer's settings.
#[derive(Clone)]
pub(in crate::approval) struct Settings {
    pub timeout: Duration,
    pub answer_ttl: Duration,
    pub max_pending: usize,
    pub announcer: Option<Announcer>,
}

/// One time that the resolver was asked.
pub(super) struct Consultation {
    pub request: ApprovalRequest,
    pub settings: Settings,
    pub objections: Objections,
    /// Whether the action's earlier question had these objections.
    pub was_shown: bool,
}

/// Where layers have different settings, the strictest hold.
pub(super) struct Question {
    pub pending: PendingApproval,
    pub shown: Vec<Objections>,
    pub timeout: Duration,
    pub answer_ttl: Duration,
    pub max_pending: usize,
    pub announcers: Vec<Announcer>,
}

impl Question {
    /// It shows the last consultation's context, which has every rewrite, and the verdicts of all.
    pub fn of(consultations: Vec<Consultation>) -> Result<Self, BoxError> {
        let last = consultations.last().ok_or("nothing was asked")?;
        let (mut request, mut strictest) = (last.request.clone(), last.settings.clone());
        request.verdicts.clear();
        let (mut shown, mut announcers) = (Vec::new(), Vec::<Announcer>::new());
        for mut one in consultations {
            // The profile's own deny is among no interceptor's verdicts.
            if one.request.verdict.host_error().is_some() {
                request.verdict = one.request.verdict;
            }
            for mut verdict in one.request.verdicts {
                verdict.proposal &= one.objections.edit.is_none();
                let number = add_once(&mut request.verdicts, verdict);
                one.objections.numbers.push(number);
            }
            shown.push(one.objections);

            strictest.timeout = strictest.timeout.min(one.settings.timeout);
            strictest.answer_ttl = strictest.answer_ttl.min(one.settings.answer_ttl);
            strictest.max_pending = strictest.max_pending.min(one.settings.max_pending);
            if let Some(announcer) = one.settings.announcer
                && announcers.iter().all(|it| it.webhook != announcer.webhook)
            {
                announcers.push(announcer);
            }
        }
        Ok(Self {
            pending: PendingApproval::new(request, strictest.timeout, Some(strictest.answer_ttl))?,
            shown,
            timeout: strictest.timeout,
            answer_ttl: strictest.answer_ttl,
            max_pending: strictest.max_pending,
            announcers,
        })
    }
}

/// Returns the verdict's place in `list`.
fn add_once(list: &mut Vec<ShownVerdict>, mut new: ShownVerdict) -> usize {
    let is_same = |old: &ShownVerdict| {
        old.name == new.name && old.verdict == new.verdict && old.proposal == new.proposal
    };
    list.iter().position(is_same).unwrap_or_else(|| {
        new.index = list.len();
        list.push(new);
        list.len() - 1
    })
}

/// Drops the edits of a yes that this attempt cannot use, and what was asked about their results.
pub(super) fn forget_edits(consultations: &mut Vec<Consultation>) {
    let is_edited = |one: &Consultation| one.objections.edit.is_some();
    if let Some(first) = consultations.iter().position(is_edited) {
        consultations.truncate(first + 1);
        consultations[first].objections.edit = None;
    }
}
