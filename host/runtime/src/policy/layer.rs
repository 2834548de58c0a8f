//! What each file of a layered policy keeps for itself.

use std::path::PathBuf;

use hookcell_core::{Composition, Mode};

use super::approval::ApprovalConfig;
use super::exemption::{Exemption, ExemptionKind, LowerLayers};
use crate::error::Place;
use crate::tools::Tool;

/// One file of a policy, with the settings that hold for its own interceptors alone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layer {
    /// The file. The default policy has none, nor has one that was made in code.
    pub file: Option<PathBuf>,
    /// Whether its interceptors' verdicts are acted on.
    pub mode: Mode,
    /// How they are combined.
    pub composition: Composition,
    /// Who is asked about their liftable denies.
    pub approval: ApprovalConfig,
    /// Its own `[[tool]]` rows.
    pub tools: Vec<Tool>,
    /// Its directory of components.
    pub plugins: Option<PathBuf>,
    /// The keys that must have signed its plugins from a registry.
    pub trusted_keys: Option<Vec<PathBuf>>,
    /// What it lets the layers below it do.
    pub lower_layers: LowerLayers,
    pub(crate) exemptions: Vec<Exemption>,
    /// It only watches, while another layer enforces.
    pub(crate) watches: bool,
}

impl Layer {
    /// Its file, for a message. It is not escaped.
    #[doc(hidden)]
    pub fn name(&self) -> String {
        let file = self.file.as_ref().map(|file| file.display().to_string());
        file.unwrap_or_else(|| "the policy without a file".to_owned())
    }

    /// The guard and the kind of each of its `[[exemption]]` tables.
    #[doc(hidden)]
    pub fn exemptions(&self) -> impl Iterator<Item = (&str, ExemptionKind)> {
        self.exemptions.iter().map(|one| (&*one.guard, one.kind))
    }

    pub(super) fn place(&self, key: &str) -> Place {
        let file = self.file.clone();
        Place {
            file,
            ..Place::default()
        }
        .key(key)
    }
}
