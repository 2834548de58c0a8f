//! The approval seam (§9).

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::{
    Answer, ApprovalNote, BoxError, Context, Decision, Emitter, HostError, Json, JsonRef, Point,
    Transform, Verdict, path,
};

/// Asks someone whether a liftable deny may be lifted.
#[async_trait]
pub trait Resolver: Send + Sync {
    /// An error or a panic leaves the action denied. The future is dropped when time runs out.
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError>;

    /// Whether it is to be asked after these answers. If not, the deny stands as with no resolver.
    #[doc(hidden)]
    async fn takes(&self, _answers: &[Answer]) -> bool {
        true
    }
}

/// Makes the context that an approver is shown. An error or a panic leaves the action denied.
pub type Redactor = Arc<dyn Fn(&Context) -> Result<Context, BoxError> + Send + Sync>;

/// What an approver is asked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The identity of `context`, which the resolution must give back.
    pub context_identity: Option<String>,
    /// Where the agent is.
    pub interception_point: Point,
    /// The deny that is put to the approver.
    pub verdict: Verdict,
    /// The verdict of every interceptor that has run. An approval lifts all that deny.
    pub verdicts: Vec<ShownVerdict>,
    /// The context after earlier transforms, and after redaction.
    pub context: Context,
}

/// One interceptor's verdict, as an approver sees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShownVerdict {
    /// The interceptor's place.
    pub index: usize,
    /// The interceptor's name.
    pub name: Arc<str>,
    /// What it said. With a redactor, a transform shows the whole redacted target that it leads to.
    pub verdict: Verdict,
    /// Whether this is a transform that has not been applied, which the approver may pick.
    pub proposal: bool,
}

/// An approver's answer.
#[derive(Clone, Debug)]
pub struct Resolution {
    context_identity: Option<String>,
    choice: Choice,
    by: Option<String>,
}

#[derive(Clone, Debug)]
enum Choice {
    Approve(Verdict),
    Pick(usize),
    Reject(Verdict),
    Unresolved,
    Malformed(HostError),
}

impl ApprovalRequest {
    fn answer(&self, choice: Choice) -> Resolution {
        Resolution {
            context_identity: self.context_identity.clone(),
            choice,
            by: None,
        }
    }

    /// Lets the action go ahead as it was shown.
    pub fn approve(&self) -> Resolution {
        self.approve_with(Verdict::allow())
    }

    /// Lets the action go ahead under `verdict`, an allow or a transform.
    pub fn approve_with(&self, verdict: Verdict) -> Resolution {
        self.answer(Choice::Approve(verdict))
    }

    /// Lets the action go ahead with the proposal of the interceptor at `index`. Redacted values
    /// keep what that interceptor gave them.
    pub fn pick(&self, index: usize) -> Resolution {
        self.answer(Choice::Pick(index))
    }

    /// Leaves the action denied, with `verdict`, a deny.
    pub fn reject(&self, verdict: Verdict) -> Resolution {
        self.answer(Choice::Reject(verdict))
    }

    /// Gives no decision, which leaves the action denied.
    pub fn unresolved(&self) -> Resolution {
        self.answer(Choice::Unresolved)
    }
}

impl Resolution {
    /// Names who answered, for the audit log. The name is cut to 256 bytes.
    #[must_use]
    pub fn by(mut self, name: &str) -> Self {
        let name = name.trim();
        let name = &name[..name.floor_char_boundary(ApprovalNote::MAX_NAME)];
        self.by = (!name.is_empty()).then(|| name.to_owned());
        self
    }

    /// Reads `{"outcome", "context_identity", "verdict", "by"}`. An approval may give `"pick": <index>`
    /// in place of a verdict. A malformed answer is kept, and denies with the contract's reason.
    pub fn from_json(json: &Json) -> Self {
        let identity = json.get("context_identity");
        // Any other type cannot equal an identity, and neither can its text.
        let text = |value: JsonRef<'_>| {
            value
                .as_str()
                .map_or_else(|| format!("\0{value}"), Into::into)
        };
        let context_identity = identity.filter(|value| !value.is_null()).map(text);

        let carried = |verdict: JsonRef<'_>, choice: fn(Verdict) -> Choice| {
            verdict
                .decode()
                .map_or(Choice::Malformed(HostError::VerdictInvalid), choice)
        };
        let outcome = json.get("outcome").and_then(JsonRef::as_str);
        let pick = json.get("pick").map(JsonRef::decode::<usize>);
        let choice = match (outcome.as_deref(), json.get("verdict"), pick) {
            (Some("approve"), Some(verdict), None) => carried(verdict, Choice::Approve),
            (Some("approve"), None, Some(Ok(index))) => Choice::Pick(index),
            (Some("reject"), Some(verdict), None) => carried(verdict, Choice::Reject),
            (Some("unresolved"), None, None) => Choice::Unresolved,
            _ => Choice::Malformed(HostError::ApprovalResolverFailed),
        };
        let resolution = Self {
            context_identity,
            choice,
            by: None,
        };
        resolution.by(&json.get("by").and_then(JsonRef::as_str).unwrap_or_default())
    }
}

/// The form that [`Resolution::from_json`] reads.
impl Serialize for Resolution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("context_identity", &self.context_identity)?;
        let outcome = match self.choice {
            Choice::Approve(_) | Choice::Pick(_) => "approve",
            Choice::Reject(_) => "reject",
            Choice::Unresolved | Choice::Malformed(_) => "unresolved",
        };
        map.serialize_entry("outcome", outcome)?;
        match &self.choice {
            Choice::Approve(verdict) | Choice::Reject(verdict) => {
                map.serialize_entry("verdict", verdict)?
            }
            Choice::Pick(index) => map.serialize_entry("pick", index)?,
            Choice::Unresolved | Choice::Malformed(_) => {}
        }
        if let Some(name) = &self.by {
            map.serialize_entry("by", name)?;
        }
        map.end()
    }
}

/// One question to a resolver.
pub(crate) struct Consultation<'a> {
    pub resolver: &'a dyn Resolver,
    pub emitter: &'a Emitter,
    pub context: &'a Context,
    pub answers: &'a [Answer],
    /// Whether the transforms among `answers` are already in `context`.
    pub folded: bool,
}

impl Consultation<'_> {
    /// Returns the verdict that takes the place of `deny`, and who gave it.
    pub async fn about(&self, deny: &Verdict) -> (Verdict, Option<String>) {
        self.ask(deny)
            .await
            .unwrap_or_else(|(error, why)| (Verdict::from_host(error, why), None))
    }

    async fn ask(
        &self,
        deny: &Verdict,
    ) -> Result<(Verdict, Option<String>), (HostError, &'static str)> {
        let request = self.request(deny)?;
        let reply = AssertUnwindSafe(async { self.resolver.resolve(&request).await })
            .catch_unwind()
            .await;
        let Ok(Ok(Resolution {
            context_identity,
            choice,
            by,
        })) = reply
        else {
            return Err((
                HostError::ApprovalResolverFailed,
                "the resolver failed, or nobody answered in time",
            ));
        };
        if context_identity != request.context_identity {
            return Err((
                HostError::ApprovalIdentityMismatch,
                "the answer is about another context",
            ));
        }
        let (verdict, approved) = match choice {
            Choice::Approve(verdict) => (verdict, true),
            Choice::Reject(verdict) => (verdict, false),
            Choice::Pick(index)
                if request
                    .verdicts
                    .get(index)
                    .is_some_and(|shown| shown.proposal) =>
            {
                (self.answers[index].verdict.clone(), true)
            }
            Choice::Pick(_) => {
                return Err((HostError::VerdictInvalid, "the resolver picked no proposal"));
            }
            Choice::Unresolved => {
                return Err((
                    HostError::ApprovalUnresolved,
                    "the resolver gave no decision",
                ));
            }
            Choice::Malformed(error) => return Err((error, "the resolver's answer is malformed")),
        };
        if verdict.check().is_err() || verdict.permits() != approved {
            return Err((
                HostError::VerdictInvalid,
                "the resolver's verdict is invalid, or contradicts its outcome",
            ));
        }
        Ok((verdict, by))
    }

    fn request(&self, deny: &Verdict) -> Result<ApprovalRequest, (HostError, &'static str)> {
        let context = self.redact(self.context)?;
        let identity = self.emitter.identity.of(&context);
        let mut verdicts = Vec::with_capacity(self.answers.len());
        for (index, answer) in self.answers.iter().enumerate() {
            let (mut verdict, mut proposal) = (answer.verdict.clone(), false);
            if let Decision::Transform(transform) = &mut verdict.decision {
                let proposed = (!self.folded)
                    .then(|| self.context.transformed(transform).ok())
                    .flatten();
                proposal = proposed.is_some();
                // The new value can hold the very data that the redactor hides.
                if self.emitter.redactor.is_some() {
                    let shown = proposed
                        .map_or_else(|| Ok(context.clone()), |after| self.redact(&after))?;
                    *transform = Transform::new(path::ROOT, shown.target().to_json());
                }
            }
            verdicts.push(ShownVerdict {
                index,
                name: Arc::clone(&answer.name),
                verdict,
                proposal,
            });
        }
        Ok(ApprovalRequest {
            context_identity: identity.map_err(|_| {
                (
                    HostError::ContextInvalid,
                    "the context to approve has no identity",
                )
            })?,
            interception_point: context.point(),
            verdict: deny.clone(),
            verdicts,
            context,
        })
    }

    fn redact(&self, context: &Context) -> Result<Context, (HostError, &'static str)> {
        // Annotated again, since an annotation can repeat what was just hidden.
        let shown = |redact: &Redactor| Ok::<_, BoxError>(self.emitter.annotate(redact(context)?)?);
        let redactor = self.emitter.redactor.as_ref();
        match redactor.map(|redact| catch_unwind(AssertUnwindSafe(|| shown(redact)))) {
            None => Ok(context.clone()),
            Some(Ok(Ok(redacted))) => Ok(redacted),
            Some(_) => Err((
                HostError::ApprovalResolverFailed,
                "the context could not be redacted",
            )),
        }
    }
}
