//! The `[composition]` table.

use std::collections::BTreeMap;

use hookcell_core::{Composition, Knobs, OnApproval, OnConflict, Point, Profile, ProfileError};
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use toml::Spanned;

use super::config::DEFAULT_PROFILE;
use super::toml_source::TomlSource;
use crate::error::LoadError;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CompositionTable {
    /// How verdicts are combined. The default is `sequential/run_all`.
    #[schemars(with = "Option<String>", extend("enum" = Profile::ALL.map(Profile::name)))]
    profile: Option<Spanned<String>>,
    /// Under `sequential/first_deny`: what follows an approval.
    #[schemars(with = "Option<OnApproval>")]
    on_approval: Option<Spanned<OnApproval>>,
    /// Under `parallel/unanimous`: what a disagreement becomes.
    #[schemars(with = "Option<OnConflict>")]
    on_disagreement: Option<Spanned<OnConflict>>,
    /// Under `parallel/strictest`: what two or more transforms become.
    #[schemars(with = "Option<OnConflict>")]
    on_transform_conflict: Option<Spanned<OnConflict>>,
    /// Another profile at single points.
    #[schemars(with = "Option<BTreeMap<Point, CompositionTable>>", transform = only_points)]
    at: Option<BTreeMap<Point, Spanned<CompositionTable>>>,
}

/// schemars lets a map have any key. With the points listed, an editor completes and checks them.
fn only_points(map: &mut Schema) {
    let table = map.insert("additionalProperties".to_owned(), false.into());
    let each = Point::ALL.map(|point| (point.as_str(), table.clone().unwrap_or_default()));
    map.insert("properties".to_owned(), each.into_iter().collect());
}

impl CompositionTable {
    pub fn resolve(
        &self,
        source: &TomlSource<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Composition, LoadError> {
        let general = self.profile(source, "composition", None, warnings)?;
        let chosen = (self.profile.is_some() || self.on_approval.is_some()).then_some(general);
        self.at.iter().flatten().try_fold(
            general.into(),
            |composition: Composition, (point, table)| {
                let key = format!("composition.at.{point}");
                if table.get_ref().at.is_some() {
                    return Err(source
                        .at(table, format!("{key}.at"))
                        .error("`at` goes directly under [composition]"));
                }
                Ok(composition.with(
                    *point,
                    table.get_ref().profile(source, &key, chosen, warnings)?,
                ))
            },
        )
    }

    /// A table that names no profile has that of `outer`, and may set its knob. Where none is
    /// named at all, `on_approval` selects the one profile that has this knob.
    fn profile(
        &self,
        source: &TomlSource<'_>,
        key: &str,
        outer: Option<Profile>,
        warnings: &mut Vec<String>,
    ) -> Result<Profile, LoadError> {
        let outer = outer.unwrap_or(match self.on_approval {
            Some(_) => Profile::FirstDeny {
                on_approval: OnApproval::Stop,
            },
            None => DEFAULT_PROFILE,
        });
        let name = self
            .profile
            .as_ref()
            .map_or(outer.name(), |name| name.get_ref());
        let mut knobs = Knobs {
            on_approval: self.on_approval.as_ref().map(|knob| *knob.get_ref()),
            on_disagreement: self.on_disagreement.as_ref().map(|knob| *knob.get_ref()),
            on_transform_conflict: self
                .on_transform_conflict
                .as_ref()
                .map(|knob| *knob.get_ref()),
        };
        if name == "parallel/unanimous" && knobs.on_transform_conflict.take().is_some() {
            warnings.push(format!(
                "{key}.on_transform_conflict has no effect: under {name} any transform is a disagreement, so on_disagreement decides"
            ));
        }
        let unset = knobs.on_approval.is_none()
            && knobs.on_disagreement.is_none()
            && knobs.on_transform_conflict.is_none();
        if unset && self.profile.is_none() {
            return Ok(outer);
        }
        Profile::named(name, knobs).map_err(|error| {
            let (member, span) = match error {
                ProfileError::ForeignKnob {
                    knob: knob @ "on_approval",
                    ..
                } => (knob, self.on_approval.as_ref().map(Spanned::span)),
                ProfileError::ForeignKnob {
                    knob: knob @ "on_disagreement",
                    ..
                } => (knob, self.on_disagreement.as_ref().map(Spanned::span)),
                ProfileError::ForeignKnob { knob, .. } => {
                    (knob, self.on_transform_conflict.as_ref().map(Spanned::span))
                }
                _ => ("profile", self.profile.as_ref().map(Spanned::span)),
            };
            source
                .at(
                    &Spanned::new(span.unwrap_or_default(), ()),
                    format!("{key}.{member}"),
                )
                .error(error)
        })
    }
}
