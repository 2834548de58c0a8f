//! Hands each `[[exemption]]` to its guards, where their layers allow that.

use std::collections::BTreeMap;

use hookcell_core::{Json, Mode};
use serde_json::Value;

use crate::error::LoadError;
use crate::policy::config::Config;
use crate::policy::exemption::ExemptionKind;
use crate::policy::interceptor::InterceptorConfig;
use crate::policy::layer::Layer;

impl Config {
    /// Whether the lowest layer may hold an `[[exemption]]` of this kind for the listed interceptors
    /// that are called `guard`.
    ///
    /// # Errors
    /// If there is none, or a higher layer does not allow it. The text says which, and is not escaped.
    #[doc(hidden)]
    pub fn may_exempt(&self, guard: &str, kind: ExemptionKind) -> Result<(), String> {
        let layers = self.layers();
        recipients(self, &layers, &self.interceptors, guard, kind).map(drop)
    }
}

/// Checks what each layer allows and exempts, and adds the exemptions to the guards' settings.
pub fn apply(
    config: &Config,
    layers: &[Layer],
    interceptors: &mut [InterceptorConfig],
) -> Result<(), LoadError> {
    let mut added: BTreeMap<usize, Vec<Value>> = BTreeMap::new();
    for (index, layer) in layers.iter().enumerate() {
        let find =
            |guard: &str, kind| recipients(config, &layers[..=index], interceptors, guard, kind);
        // A layer can pass on only what it may do itself.
        for (guard, kinds) in &layer.lower_layers.exemptions {
            let place = layer.place(&format!("lower_layers.exemptions.{guard}"));
            let is_known = |one: &InterceptorConfig| {
                one.written_name() == guard && config.layer_of(one) <= index
            };
            if !interceptors.iter().any(is_known) {
                return Err(place.error(unknown(guard)));
            }
            for kind in kinds {
                find(guard, *kind).map_err(|why| place.error(why))?;
            }
        }
        for exemption in &layer.exemptions {
            let found = find(&exemption.guard, exemption.kind);
            let refused = |why| {
                exemption
                    .place
                    .error(format!("{why}. Or remove this exemption, as `hookcell allow --undo NUMBER` does for one in `allow --list`"))
            };
            for guard in found.map_err(refused)? {
                added
                    .entry(guard)
                    .or_default()
                    .push(exemption.entry.clone());
            }
        }
    }
    (added.into_iter()).try_for_each(|(guard, entries)| add(&mut interceptors[guard], entries))
}

/// The positions of the guards that take an exemption from the last of `layers`.
fn recipients(
    config: &Config,
    layers: &[Layer],
    interceptors: &[InterceptorConfig],
    guard: &str,
    kind: ExemptionKind,
) -> Result<Vec<usize>, String> {
    let from = layers.len() - 1;
    let (mut found, mut refusal) = (Vec::new(), None);
    for (position, one) in interceptors.iter().enumerate() {
        let owner = config.layer_of(one);
        if one.written_name() != guard || owner > from {
            continue;
        }
        let Some(layer) = objector(&layers[owner..from], guard, kind) else {
            found.push(position);
            continue;
        };
        let why = format!(
            "{} does not let lower layers exempt a {kind} from {guard}: that needs \"{kind}\" in its lower_layers.exemptions.{guard}",
            layer.name()
        );
        // A guard that only watches stops nothing, so it need not take what others of its name do.
        if one.mode == Mode::Enforce && layers[owner].mode == Mode::Enforce {
            return Err(why);
        }
        refusal = Some(why);
    }
    match found.is_empty() {
        true => Err(refusal.unwrap_or_else(|| unknown(guard))),
        false => Ok(found),
    }
}

/// `above` starts with the guard's own layer, which must list the kind. Those below it object only
/// if they list the guard without that kind.
fn objector<'a>(above: &'a [Layer], guard: &str, kind: ExemptionKind) -> Option<&'a Layer> {
    let objects = |(index, layer): &(usize, &Layer)| {
        let kinds = layer.lower_layers.exemptions.get(guard);
        kinds.map_or(*index == 0, |kinds| !kinds.contains(&kind))
    };
    above.iter().enumerate().find(objects).map(|found| found.1)
}

fn unknown(guard: &str) -> String {
    format!(
        "no interceptor in this file or above it is called {guard}: use a name that `hookcell check` shows, without its @ and number"
    )
}

fn add(guard: &mut InterceptorConfig, entries: Vec<Value>) -> Result<(), LoadError> {
    const KEY: &str = "exemption";
    let own = guard.settings.get(KEY).map(|own| own.decode());
    let mut all: Vec<Value> = (own.transpose())
        .map_err(|_| guard.error("`exemption` must be a list of tables"))?
        .unwrap_or_default();
    all.extend(entries);
    let all = Json::of(&all).map_err(|error| guard.error(error))?;
    let mut settings = BTreeMap::from_iter(guard.settings.view().members());
    settings.insert(KEY, all.view());
    let settings = Json::of(&settings).map_err(|error| guard.error(error))?;
    guard.settings = settings;
    Ok(())
}
