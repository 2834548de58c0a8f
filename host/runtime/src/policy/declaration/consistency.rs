//! Whether a declaration agrees with itself and with this host: steps 7 and 8 of §7.7.6.

use hookcell_core::{Knobs, Point, PointSet, Profile};

use super::document::{DECLARATION_VERSIONS, Document, Surface};
use crate::refusal::{Findings, Refusal, RefusalClass};

const POINTS: &str = "/surface/interception_points";
const CAPABILITIES: &str = "/surface/capabilities";
const VERSIONS: &str = "/surface/declaration_versions";

const FLOOR: [Point; 4] = [
    Point::AgentStartup,
    Point::Input,
    Point::Output,
    Point::AgentShutdown,
];
const PAIRS: [(&str, [Point; 2]); 2] = [
    ("model_calls", [Point::PreModelCall, Point::PostModelCall]),
    ("tool_calls", [Point::PreToolCall, Point::PostToolCall]),
];

pub(super) fn check(document: &Document) -> Result<Profile, Refusal> {
    let mut found = Findings::default();
    let (surface, points) = (&document.surface, document.points());
    for point in FLOOR {
        found.unless(
            points.contains(point),
            POINTS,
            format_args!("must list {point}"),
        );
    }
    for (_, [before, after]) in PAIRS {
        let paired = points.contains(before) == points.contains(after);
        found.unless(
            paired,
            POINTS,
            format_args!("must list both {before} and {after}, or neither"),
        );
    }
    if surface.interception_points.is_some() && surface.capabilities.is_some() {
        check_capabilities(surface, points, "", &mut found);
    }
    let mut capabilities = surface.capabilities.iter().flatten();
    found.unless(
        surface.buffered_output == Some(false)
            || capabilities.all(|one| one != "incremental_output"),
        CAPABILITIES,
        "incremental_output needs buffered_output to be false",
    );
    let versions = surface.declaration_versions.as_ref();
    found.unless(
        versions.is_none_or(|versions| versions.contains(&document.declaration)),
        VERSIONS,
        "must list the document's own version",
    );
    for (index, binding) in document.bindings.iter().enumerate() {
        let is_first = document.bindings[..index]
            .iter()
            .all(|earlier| earlier.id != binding.id);
        found.unless(
            is_first,
            format!("/bindings/{index}/id"),
            "an earlier binding has this id",
        );
        let inside = document
            .points_of(binding)
            .iter()
            .all(|point| points.contains(point));
        found.unless(
            inside,
            format!("/bindings/{index}/at"),
            "names a point outside the surface",
        );
    }
    let profile = profile(document, &mut found);
    found.refuse(RefusalClass::Inconsistent).map(|()| profile)
}

fn profile(document: &Document, found: &mut Findings) -> Profile {
    const AT: &str = "/configuration/composition";
    let written = &document.configuration.composition;
    let knobs = Knobs {
        on_approval: written.on_approval,
        on_disagreement: written.on_disagreement,
        on_transform_conflict: written.on_transform_conflict,
    };
    let name = written
        .profile
        .as_deref()
        .unwrap_or(Profile::default().name());
    let profile = match Profile::named(name, knobs) {
        Ok(profile) => profile,
        Err(error) => {
            found.add(AT, error);
            return Profile::default();
        }
    };
    if let Some(profiles) = &document.surface.profiles {
        let as_recorded = serde_json::json!(profile);
        let offered = profiles
            .get(name)
            .is_some_and(|knobs| match knobs.first_key_value() {
                Some((knob, values)) => values.iter().any(|value| as_recorded[knob] == **value),
                // A knob that the surface leaves out has its default value only.
                None => Profile::ALL.contains(&profile),
            });
        found.unless(
            offered,
            AT,
            "surface.profiles does not list this profile with this knob",
        );
    }
    profile
}

fn check_capabilities(surface: &Surface, points: PointSet, remark: &str, found: &mut Findings) {
    for (name, [before, after]) in PAIRS {
        let stated = surface.capabilities.as_ref();
        let listed = stated.is_none_or(|listed| listed.iter().any(|one| one == name));
        found.unless(
            listed == points.contains(before),
            CAPABILITIES,
            format_args!(
                "must list {name} exactly when the surface has {before} and {after}{remark}"
            ),
        );
    }
}

/// This host has every point, capability, profile and knob value, so little can be missing.
pub(super) fn check_support(document: &Document) -> Result<(), Refusal> {
    let mut found = Findings::default();
    let (surface, configuration) = (&document.surface, &document.configuration);
    let remark = "; the document does not state one of the two, so it has the host's value";
    check_capabilities(surface, document.points(), remark, &mut found);

    let mut versions = surface.declaration_versions.iter().flatten();
    found.unless(
        versions.all(|version| DECLARATION_VERSIONS.contains(&version.as_str())),
        VERSIONS,
        format_args!("this host accepts {}", DECLARATION_VERSIONS.join(" and ")),
    );
    found.unless(
        configuration.posture.tool_seam_host_error.as_deref() != Some("terminate"),
        "/configuration/posture/tool_seam_host_error",
        "this host's posture is continue",
    );
    let timeouts = &configuration.timeouts;
    let general = [
        ("interceptor_ms", timeouts.interceptor_ms),
        ("approval_resolver_ms", timeouts.approval_resolver_ms),
    ];
    let general = general.map(|(key, bound)| (format!("/configuration/timeouts/{key}"), bound));
    let own = (0..)
        .zip(&document.bindings)
        .map(|(index, binding)| (format!("/bindings/{index}/timeout_ms"), binding.timeout_ms));
    for (pointer, bound) in general.into_iter().chain(own) {
        found.unless(
            bound != Some(None),
            pointer,
            "this host bounds every wait: give a number",
        );
    }
    found.refuse(RefusalClass::SurfaceUnsupported)
}
