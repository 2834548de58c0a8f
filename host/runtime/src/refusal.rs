//! Why a declaration was refused (§7.7.6).

use std::fmt;

/// The contract's bound on a finding's text, in characters.
const MAX_DETAIL: usize = 512;

/// The step at which a declaration was refused. It displays as `declaration_error:<class>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalClass {
    /// The file is no regular file of at most 1 MiB of UTF-8.
    Unreadable,
    /// The text is not one JSON object within the bounds.
    Malformed,
    /// `declaration` is missing, or not an accepted version.
    VersionUnsupported,
    /// `spec` is not one that this host implements.
    SpecUnsupported,
    /// A member does not exist in this version.
    UnknownField,
    /// A member has a wrong type or value.
    InvalidField,
    /// Members contradict one another.
    Inconsistent,
    /// It asks for something that this host does not do.
    SurfaceUnsupported,
    /// It names a provider, resolver or redactor that is not registered.
    ReferenceUnresolved,
    /// It names a kind of binding that is not registered.
    KindUnknown,
    /// A binding's `config` or component cannot be used.
    BindingRejected,
}

impl fmt::Display for RefusalClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = match self {
            Self::Unreadable => "unreadable",
            Self::Malformed => "malformed",
            Self::VersionUnsupported => "version_unsupported",
            Self::SpecUnsupported => "spec_unsupported",
            Self::UnknownField => "unknown_field",
            Self::InvalidField => "invalid_field",
            Self::Inconsistent => "inconsistent",
            Self::SurfaceUnsupported => "surface_unsupported",
            Self::ReferenceUnresolved => "reference_unresolved",
            Self::KindUnknown => "kind_unknown",
            Self::BindingRejected => "binding_rejected",
        };
        write!(f, "declaration_error:{class}")
    }
}

/// One problem with a declaration. It never quotes a binding's `config`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// A JSON pointer into the document.
    pub pointer: String,
    /// What is wrong there.
    pub detail: String,
}

/// Every problem that one step of loading a declaration found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The step.
    pub class: RefusalClass,
    /// At least one.
    pub findings: Vec<Finding>,
}

impl Refusal {
    pub(crate) fn single(class: RefusalClass, pointer: &str, detail: impl fmt::Display) -> Self {
        let mut findings = Findings::default();
        findings.add(pointer, detail);
        Self {
            class,
            findings: findings.0,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.class.fmt(f)?;
        for Finding { pointer, detail } in &self.findings {
            match pointer.as_str() {
                "" => write!(f, "\n{detail}")?,
                _ => write!(f, "\n{pointer}: {detail}")?,
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Findings(Vec<Finding>);

impl Findings {
    pub fn add(&mut self, pointer: impl Into<String>, detail: impl fmt::Display) {
        self.0.push(Finding {
            pointer: pointer.into(),
            detail: detail.to_string().chars().take(MAX_DETAIL).collect(),
        });
    }

    pub fn unless(&mut self, holds: bool, pointer: impl Into<String>, detail: impl fmt::Display) {
        if !holds {
            self.add(pointer, detail);
        }
    }

    pub fn refuse(self, class: RefusalClass) -> Result<(), Refusal> {
        match self.0 {
            findings if findings.is_empty() => Ok(()),
            findings => Err(Refusal { class, findings }),
        }
    }
}
