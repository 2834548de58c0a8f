//! Why a policy did not load.

use std::fmt;
use std::path::{Path, PathBuf};

use hookcell_core::Json;

use crate::metadata::Metadata;
use crate::refusal::{Refusal, RefusalClass};
use crate::text::{printable, printable_lines};

/// A configuration or component that cannot be used. It displays the file, line and key where
/// they are known, then the cause and the way out, all safe for a terminal.
#[derive(Clone, Debug)]
pub struct LoadError {
    place: Box<Place>,
    message: String,
    about_settings: bool,
    refusal: Option<Box<Refusal>>,
    rejected: Option<Box<Rejected>>,
}

/// Settings that a plugin rejected, and the plugin's metadata.
#[derive(Clone)]
struct Rejected(Json, Metadata);

/// Settings may hold secrets, and an error may be logged.
impl fmt::Debug for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rejected").finish_non_exhaustive()
    }
}

/// Where something was configured.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub file: Option<PathBuf>,
    pub line: Option<usize>,
    pub key: Option<String>,
    /// In a declaration, the pointer to a binding.
    pub binding: Option<Box<str>>,
}

impl Place {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self {
            file: Some(path.into()),
            ..Self::default()
        }
    }

    pub fn binding(path: &Path, pointer: String) -> Self {
        Self {
            binding: Some(pointer.into()),
            ..Self::file(path)
        }
    }

    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    pub fn error(&self, message: impl fmt::Display) -> LoadError {
        if let (Some(file), Some(pointer)) = (&self.file, &self.binding) {
            return Refusal::single(RefusalClass::BindingRejected, pointer, message).of(file);
        }
        LoadError {
            refusal: None,
            rejected: None,
            place: Box::new(self.clone()),
            message: message.to_string(),
            about_settings: false,
        }
    }
}

impl Refusal {
    /// This refusal, as the error of loading `file`.
    pub(crate) fn of(self, file: &Path) -> LoadError {
        let error = Place::file(file).error(&self);
        LoadError {
            refusal: Some(Box::new(self)),
            ..error
        }
    }
}

impl LoadError {
    /// The cause and the way out, without the place. It is not escaped.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.place.file.as_deref()
    }

    /// The line at fault, from 1.
    pub fn line(&self) -> Option<usize> {
        self.place.line
    }

    /// The key at fault, such as `interceptor[0].timeout_ms`.
    pub fn key(&self) -> Option<&str> {
        self.place.key.as_deref()
    }

    /// Whether an interceptor started, and then rejected its settings.
    pub fn is_about_settings(&self) -> bool {
        self.about_settings
    }

    /// The settings that an interceptor rejected, and its metadata, whose schema may say why.
    #[doc(hidden)]
    pub fn rejected_settings(&self) -> Option<(&Json, &Metadata)> {
        let Rejected(settings, metadata) = self.rejected.as_deref()?;
        Some((settings, metadata))
    }

    /// For a host declaration, the contract's class of refusal and its findings.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_deref()
    }

    /// The same place, with another message.
    pub(crate) fn reworded(self, message: String) -> Self {
        Self { message, ..self }
    }

    /// Keeps these for [`Self::rejected_settings`], if the error is about them.
    pub(crate) fn with_settings(mut self, settings: &Json, metadata: &Metadata) -> Self {
        let rejected = || Box::new(Rejected(settings.clone(), metadata.clone()));
        self.rejected = self.about_settings.then(rejected);
        self
    }

    pub(crate) fn about_settings(mut self, about_settings: bool) -> Self {
        self.about_settings = about_settings;
        self
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = self.file() {
            let line = self
                .line()
                .map(|line| format!(":{line}"))
                .unwrap_or_default();
            write!(f, "{}{line}: ", printable(&file.to_string_lossy()))?;
        }
        if let Some(key) = self.key() {
            write!(f, "{}: ", printable(key))?;
        }
        f.write_str(&printable_lines(&self.message, "\n  "))
    }
}

impl std::error::Error for LoadError {}
