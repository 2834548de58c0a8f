//! Judges what needs judging in one message, and says what a deny does: refuse the request, or
//! withhold the turn and go on.

use hookcell::SessionError;

use super::Turns;
use crate::gateway::Refusal;
use crate::gateway::history::Memory;
use crate::gateway::request::decision::{Decision, Refused, judge_input, judge_result};
use crate::gateway::request::emit::Cause;
use crate::models::request::{Kind, Part};

impl Turns<'_> {
    /// `message` has the numbers of its turns. The blocks of its prompt are judged together.
    pub(super) async fn judge_message(
        &mut self,
        memory: &mut Memory<'_>,
        parts: &[Part],
        message: &[usize],
    ) -> Result<(), Refusal> {
        self.settle_refused(memory, parts, message).await?;
        let mut prompt = Vec::new();
        for &number in message {
            if !self.needs_judging(number) {
                continue;
            }
            let turn = &self.turns[number];
            match &parts[turn.part].kind {
                Kind::Prompt => prompt.push(number),
                Kind::Result { is_error, .. } => {
                    let (part, call) = (&parts[turn.part], turn.call.as_ref());
                    match judge_result(self.session, part, call, *is_error).await {
                        Ok(decision) => self.decide(memory, number, decision).await?,
                        Err(stop) => {
                            let decision = Decision::withheld_result(&stop);
                            self.withhold(memory, number, decision, &stop).await?;
                        }
                    }
                }
                _ => self.judge_inputs(memory, parts, &[number]).await?,
            }
        }
        match prompt.is_empty() {
            true => Ok(()),
            false => self.judge_inputs(memory, parts, &prompt).await,
        }
    }

    /// Judges these turns as one input. A deny refuses the request, unless the model has answered them.
    async fn judge_inputs(
        &mut self,
        memory: &mut Memory<'_>,
        parts: &[Part],
        numbers: &[usize],
    ) -> Result<(), Refusal> {
        if numbers.iter().all(|&number| self.was_rejected(number)) {
            return Err(Refusal::denied(
                "blocked: an approver has rejected this message",
            ));
        }
        if !self.turns[numbers[0]].is_latest {
            return Ok(self
                .judge_or_withhold(memory, parts, numbers)
                .await
                .map(drop)?);
        }
        let stop = match judge_input(self.session, &self.parts_of(parts, numbers)).await {
            Ok(decisions) => return Ok(self.decide_each(memory, numbers, decisions).await?),
            Err(stop) => stop,
        };
        let refused = Decision::Refused(Refused {
            ending: self.ending.clone(),
            cause: stop.cause,
            parts: numbers.len(),
        });
        let decisions = vec![refused; numbers.len()];
        self.decide_each(memory, numbers, decisions).await?;
        Err(stop.into())
    }

    /// Judges these turns as one input, and says whether they passed.
    async fn judge_or_withhold(
        &mut self,
        memory: &mut Memory<'_>,
        parts: &[Part],
        numbers: &[usize],
    ) -> Result<bool, SessionError> {
        match judge_input(self.session, &self.parts_of(parts, numbers)).await {
            Ok(decisions) => self
                .decide_each(memory, numbers, decisions)
                .await
                .map(|()| true),
            Err(stop) => {
                for &number in numbers {
                    self.withhold(memory, number, Decision::withheld_message(), &stop)
                        .await?;
                }
                Ok(false)
            }
        }
    }

    /// Takes a second look at what was refused in this message, where withholding it all could be
    /// too much: a fault may have passed, and of several blocks only one may be to blame.
    async fn settle_refused(
        &mut self,
        memory: &mut Memory<'_>,
        parts: &[Part],
        message: &[usize],
    ) -> Result<(), SessionError> {
        let left_behind = message.iter().filter_map(|&number| {
            let refused = self
                .refused(number)
                .filter(|_| !self.needs_judging(number))?;
            Some((number, refused.clone()))
        });
        let left_behind = Vec::from_iter(left_behind);
        for group in left_behind.chunk_by(|a, b| a.1 == b.1) {
            let Refused {
                cause,
                parts: count,
                ..
            } = group[0].1;
            let numbers = Vec::from_iter(group.iter().map(|(number, _)| *number));
            let is_whole = numbers.len() >= count;
            if cause == Cause::Fault || !is_whole && cause != Cause::Person {
                self.judge_or_withhold(memory, parts, &numbers).await?;
            } else if cause == Cause::Policy && count > 1 {
                self.withhold_to_blame(memory, parts, &numbers).await?;
            }
        }
        Ok(())
    }

    /// Withholds those of a denied prompt's blocks that are denied by themselves, or else all.
    async fn withhold_to_blame(
        &mut self,
        memory: &mut Memory<'_>,
        parts: &[Part],
        numbers: &[usize],
    ) -> Result<(), SessionError> {
        let mut all_passed = true;
        for &number in numbers {
            all_passed &= self.judge_or_withhold(memory, parts, &[number]).await?;
        }
        if all_passed {
            let decisions = vec![Decision::withheld_message(); numbers.len()];
            self.decide_each(memory, numbers, decisions).await?;
        }
        Ok(())
    }

    fn parts_of<'p>(&self, parts: &'p [Part], numbers: &[usize]) -> Vec<&'p Part> {
        numbers
            .iter()
            .map(|&n| &parts[self.turns[n].part])
            .collect()
    }
}
