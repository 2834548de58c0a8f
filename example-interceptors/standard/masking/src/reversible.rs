//! Reversible masks: the model gets placeholders, and listed tools and the user get the values.
//!
//! Each function here sets up a [`Masker`] for one direction, and lets the policy run it.
//! No message may quote a placeholder: the records hold the key, as a label.

mod known;
mod links;
mod mention;
mod vault;

use std::cell::{Cell, RefCell};

use hookcell_guest::{Context, Decision, Point, Result, Verdict};

use self::known::KnownValues;
use self::links::Links;
use self::vault::Vault;
use crate::masker::Substitute;
use crate::{Detection, Detector, Masker, Settings, mask};

/// The reason of a transform that only puts values back.
pub const RESTORED: &str = "pii_restored";

/// What the model is told with a placeholder.
pub const ADVICE: &str = "A mask that starts with PII is a placeholder. Copy it exactly, with its \
    brackets, wherever you need the value: the user sees the real one, and so do the tools that may.";

/// The kind of a detection that is a placeholder, and no value.
const PLACEHOLDER: &str = "placeholder";

/// Runs a masker over the target.
type Judge<'a, T> = &'a dyn Fn(&mut Masker) -> T;

/// The policy knows [`Placeholders`] only by this trait, so that none of this code is
/// linked into `secrets`, which most hooks load for each event.
pub trait Reversible {
    /// Whether the tool that is called gets the values back.
    fn restores(&self, context: &Context) -> bool;

    /// For text on its way to the model. Values become placeholders, and so do known values that
    /// the detector would miss. A placeholder that a tool or a stranger wrote becomes a plain mask.
    fn hide(
        &self,
        context: &Context,
        detector: &dyn Detector,
        judge: Judge<Result<Verdict>>,
    ) -> Result<Verdict>;

    /// For the model's own text. Placeholders become values in what the user is shown: the output,
    /// and the parts of a stream. A value that the session never saw is masked for good.
    fn answer(
        &self,
        context: &Context,
        detector: &dyn Detector,
        judge: Judge<Result<Verdict>>,
    ) -> Result<Verdict>;

    /// For the arguments of a tool that gets the values back. Returns what `rewrite` does, or a
    /// deny. `masking` finds the values to mask in them, and `may_mask` lets plain masks through.
    fn restore(
        &self,
        context: &Context,
        masking: Option<&dyn Detector>,
        may_mask: bool,
        rewrite: Judge<Option<Verdict>>,
    ) -> Result<Option<Verdict>>;
}

pub struct Placeholders {
    /// Tools' names, in which `*` is any text.
    restore: Vec<glob::Pattern>,
    kinds: Vec<&'static str>,
}

impl Placeholders {
    /// `None` if the settings do not ask for placeholders.
    pub fn new<Kind>(settings: &Settings<Kind>, kinds: &[&'static str]) -> Result<Option<Self>> {
        if !settings.reversible {
            return match settings.restore {
                Some(_) => Err("`restore` needs placeholders: set `reversible = true`".into()),
                None => Ok(None),
            };
        }
        let mut restore = Vec::new();
        for (number, entry) in (1..).zip(settings.restore.iter().flatten()) {
            let entry = setting::text::cleaned(entry);
            let pattern = glob::Pattern::new(&entry).ok();
            restore.push(pattern.filter(|_| !entry.is_empty()).ok_or_else(|| {
                format!("`restore`: entry {number} is no tool's name, or pattern such as `crm_*`")
            })?);
        }
        let kinds = kinds.to_vec();
        Ok(Some(Self { restore, kinds }))
    }
}

impl Reversible for Placeholders {
    fn restores(&self, context: &Context) -> bool {
        let tool = context.tool().unwrap_or_default();
        self.restore.iter().any(|pattern| pattern.matches(tool))
    }

    fn hide(
        &self,
        context: &Context,
        detector: &dyn Detector,
        judge: Judge<Result<Verdict>>,
    ) -> Result<Verdict> {
        let vault = Vault::read(context, &self.kinds)?;
        let role = || context.text("/target/role").unwrap_or_default();
        let is_untrusted = match context.point() {
            Point::Input => !matches!(&*role(), "user" | "system" | "developer"),
            point => point == Point::PostToolCall,
        };
        let known = KnownValues::new(vault.entries());
        let find = |key: &str, text: &str, found: &mut Vec<Detection>| {
            detector.find(key, text, found);
            known.find(text, found);
            if is_untrusted && !vault.is_empty() {
                found.extend(mention::find(text, &vault).filter_map(|span| {
                    let kind = mention::entry(&text[span.clone()], &vault)?.kind;
                    Some(Detection {
                        span,
                        kind,
                        likely_real: true,
                    })
                }));
            }
        };
        let additions = RefCell::new(vault.additions(is_untrusted));
        let choose = |kind, text: &str| match mention::entry(text, &vault) {
            Some(_) => Substitute::Mask,
            None => (additions.borrow_mut().placeholder(kind, text))
                .map_or(Substitute::Mask, Substitute::Placeholder),
        };
        let verdict = judge(&mut Masker::choosing(&Find(find), &choose))?;
        Ok(match verdict.decision() {
            Decision::Transform => additions.into_inner().save(verdict),
            _ => verdict,
        })
    }

    fn answer(
        &self,
        context: &Context,
        detector: &dyn Detector,
        judge: Judge<Result<Verdict>>,
    ) -> Result<Verdict> {
        let vault = Vault::read(context, &self.kinds)?;
        let is_shown = context.point() == Point::Output
            || context.text("/target/finish_reason").as_deref() == Some("incremental")
                && context.children("/target/tool_calls").is_empty();
        let find = |key: &str, text: &str, found: &mut Vec<Detection>| {
            detector.find(key, text, found);
            if is_shown && !vault.is_empty() {
                let mut links = Links::new(text);
                let spans = mention::find(text, &vault).filter(|span| !links.would_send(span));
                found.extend(spans.map(placeholder_at));
            }
        };
        let choose = |kind, text: &str| match kind {
            PLACEHOLDER => mention::entry(text, &vault).map_or(Substitute::Unchanged, |it| {
                Substitute::Value(it.value.clone())
            }),
            _ if vault.holds(text) => Substitute::Unchanged,
            _ => Substitute::Mask,
        };
        judge(&mut Masker::choosing(&Find(find), &choose))
    }

    fn restore(
        &self,
        context: &Context,
        masking: Option<&dyn Detector>,
        may_mask: bool,
        rewrite: Judge<Option<Verdict>>,
    ) -> Result<Option<Verdict>> {
        let vault = Vault::read(context, &self.kinds)?;
        // For a command or a file, the check for masks that are written back knows better.
        let may_mask = may_mask || context.raw("/extensions/hookcell/tool").is_some();
        let fault = Cell::new(None);
        let find = |key: &str, text: &str, found: &mut Vec<Detection>| {
            if let Some(detector) = masking {
                detector.find(key, text, found);
            }
            for span in mention::find(text, &vault) {
                if mention::is_joined(text, &span) {
                    fault.set(Some(Fault::Joined));
                }
                found.push(placeholder_at(span));
            }
            let is_ours = |mask: &str| {
                mask.split([':', '#', ']'])
                    .any(|it| self.kinds.contains(&it))
            };
            if !may_mask && mask::find(text).any(|span| is_ours(&text[span])) {
                fault.set(Some(Fault::Mask));
            }
        };
        let choose = |kind, text: &str| {
            if kind != PLACEHOLDER {
                return Substitute::Mask;
            }
            let Some(entry) = vault.behind(text) else {
                fault.set(Some(Fault::Unknown));
                return Substitute::Unchanged;
            };
            Substitute::Value(entry.value.clone())
        };
        let rewritten = rewrite(&mut Masker::choosing(&Find(find), &choose));
        Ok(fault.get().map(Fault::deny).or(rewritten))
    }
}

/// The verdict on a call that passes as it is. The warning tells the operator why a tool got a
/// placeholder.
pub fn unrestored(arguments: &str) -> Verdict {
    match placeholder::find(arguments).next() {
        Some(_) => Verdict::warn(
            "placeholder_not_restored",
            "The tool gets a placeholder, since it is not listed under `restore`.",
        ),
        None => Verdict::allow(),
    }
}

/// Why a call's values cannot be restored.
#[derive(Clone, Copy)]
enum Fault {
    Unknown,
    Joined,
    Mask,
}

impl Fault {
    fn deny(self) -> Verdict {
        Verdict::deny("placeholder_invalid").with_message(match self {
            Self::Unknown => {
                "A placeholder in the arguments was changed, or is not of this session. Copy it \
                 exactly as you were shown it, with its brackets and without escapes, also in a \
                 URL. If that fails, look the value up again or ask the user. Do not guess it."
            }
            Self::Joined => {
                "A placeholder in the arguments is joined to other text, which would make another \
                 address or number of it. It stands for the whole value: set it apart, as with \
                 a space or a comma, and call again."
            }
            Self::Mask => {
                "The arguments hold a REDACTED mask, whose value cannot be restored. Use the \
                 value's placeholder if you were shown one. Otherwise leave it out, or ask the user."
            }
        })
    }
}

fn placeholder_at(span: std::ops::Range<usize>) -> Detection {
    Detection {
        span,
        kind: PLACEHOLDER,
        likely_real: false,
    }
}

/// A closure as a detector.
struct Find<F>(F);

impl<F: Fn(&str, &str, &mut Vec<Detection>)> Detector for Find<F> {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Detection>) {
        self.0(key, text, found);
    }
}
