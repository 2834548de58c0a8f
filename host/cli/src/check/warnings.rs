//! Configurations that load, but probably do not do what was meant.

use hookcell::{InterceptorInfo, Layer, Mode, OnApproval, Point, PointSet, Profile, Source};
use hookcell_adapters::overview::is_closed;

use crate::settings_schema;

/// What is wrong, and the way out.
type Warning = (String, &'static str);

/// One line for each warning, with all the points where it holds.
pub fn about(layers: &[Layer], interceptors: &[InterceptorInfo]) -> Vec<String> {
    let mut found: Vec<(Warning, Vec<&str>)> = Vec::new();
    for point in Point::ALL {
        let mut here = Vec::from_iter(is_closed(point, layers, interceptors).then(unbound));
        for (index, layer) in layers.iter().enumerate() {
            let own = Vec::from_iter(
                interceptors
                    .iter()
                    .filter(|one| one.layer == index)
                    .cloned(),
            );
            here.extend(within_layer(point, layer, &own));
        }
        for warning in here {
            match found.iter_mut().find(|(known, _)| *known == warning) {
                Some((_, points)) => points.push(point.as_str()),
                None => found.push((warning, vec![point.as_str()])),
            }
        }
    }
    let line = |((what, advice), points): (Warning, Vec<&str>)| {
        format!("{what} at {}. {advice}", points.join(", "))
    };
    let unfit = interceptors.iter().flat_map(unfit_settings);
    found.into_iter().map(line).chain(unfit).collect()
}

fn within_layer(point: Point, layer: &Layer, interceptors: &[InterceptorInfo]) -> Vec<Warning> {
    let profile = layer.composition.at(point);
    let running = |one: &&InterceptorInfo| {
        one.acts_at(point) && one.config.mode == Mode::Enforce && !is_builtin(one, "allow")
    };
    let running: Vec<_> = interceptors.iter().filter(running).collect();
    let mut here =
        Vec::from_iter((interceptors.iter()).filter_map(|one| left_out_by_tools(point, one)));
    if point.permits_transform() {
        here.extend(unchecked_rewrites(profile, &running));
    }
    if point != Point::AgentShutdown && layer.mode == Mode::Enforce {
        here.extend(skipped_by_approval(profile, &running));
    }
    if layer.mode == Mode::Enforce {
        here.extend(broken_placeholders(point, profile, interceptors, &running));
    }
    here
}

/// Settings that a plugin took, though they do not fit its own schema.
fn unfit_settings(interceptor: &InterceptorInfo) -> Vec<String> {
    let (config, schema) = (&interceptor.config, &interceptor.metadata.settings_schema);
    let mistakes =
        (schema.iter()).flat_map(|schema| settings_schema::mistakes(schema, &config.settings));
    let line = |mistake| format!("{} loads, but its schema disagrees: {mistake}", config.name);
    mistakes.map(line).collect()
}

/// One that names every point has usually named none, so that is no sign of work at this one.
fn left_out_by_tools(point: Point, interceptor: &InterceptorInfo) -> Option<Warning> {
    let (config, points) = (&interceptor.config, interceptor.description.points);
    let names_points = points != PointSet::ALL && !is_builtin(interceptor, "rules");
    let has_work = names_points && points.contains(point) && config.at.contains(point);
    let what = || format!("`tools` keeps {} from its work", config.name);
    let advice = "To run it there too, list it again with another name and with `at`.";
    (has_work && !interceptor.acts_at(point)).then(|| (what(), advice))
}

fn unbound() -> Warning {
    let advice = "Every action there is denied. To let them pass, add an interceptor with \
                source = \"builtin:allow\".";
    ("nothing is bound".to_owned(), advice)
}

fn unchecked_rewrites(profile: Profile, running: &[&InterceptorInfo]) -> Vec<Warning> {
    let advice = match profile {
        Profile::FirstDeny { .. } | Profile::RunAll => "To have the rewrite checked, put it first.",
        Profile::Strictest { .. } => "To have the rewrite checked, use a sequential profile.",
        Profile::Unanimous { .. } => return Vec::new(),
    };
    // These two only hide text, or put back what they hid, so neither can undo the other's work.
    let masks = |one| is_builtin(one, "secrets") || is_builtin(one, "pii");
    // `provenance` follows a value through its placeholder.
    let is_exempt = |guard, rewriter| {
        masks(guard) && masks(rewriter)
            || is_builtin(guard, "provenance") && is_reversible(rewriter)
    };
    let warning = |(index, rewriter): (usize, &&InterceptorInfo)| {
        let blind = |other| other < index || (other > index && !profile.is_sequential());
        let guards = (0..running.len()).filter(|other| blind(*other));
        let guards = guards.map(|other| running[other]);
        let guards = names(guards.filter(|guard| !is_exempt(*guard, running[index])));
        let name = &rewriter.config.name;
        (rewriter.description.needs.transform && !guards.is_empty())
            .then(|| (format!("{name} may rewrite what {guards} passed"), advice))
    };
    running.iter().enumerate().filter_map(warning).collect()
}

/// The ways in which a value gets past a reversible `pii`, or a placeholder is not restored.
fn broken_placeholders(
    point: Point,
    profile: Profile,
    interceptors: &[InterceptorInfo],
    running: &[&InterceptorInfo],
) -> Vec<Warning> {
    let restores = matches!(point, Point::PreToolCall | Point::Output);
    let warning = |pii: &InterceptorInfo| {
        let name = &pii.config.name;
        let mut later = running
            .iter()
            .skip_while(|one| one.config.name != *name)
            .skip(1);
        if point.permits_transform() && !pii.acts_at(point) {
            let advice = "The model can then get a real value, or a tool or the user a \
                          placeholder. Remove its `at`.";
            Some((format!("{name} is reversible, but is not bound"), advice))
        } else if restores && !profile.is_sequential() {
            let advice = "An approved step keeps its placeholders. Use sequential/run_all.";
            Some((
                format!("{name} restores values under a parallel profile"),
                advice,
            ))
        } else if point == Point::Output {
            let other = &later.find(|one| is_builtin(one, "pii"))?.config.name;
            let advice = "Use one `pii`, or `disable` in each the kinds of the other.";
            Some((format!("{other} may mask what {name} restored"), advice))
        } else {
            None
        }
    };
    let enforced = interceptors
        .iter()
        .filter(|one| one.config.mode == Mode::Enforce);
    enforced
        .filter(|one| is_reversible(one))
        .filter_map(warning)
        .collect()
}

/// `pii` keeps state only for its placeholders.
fn is_reversible(interceptor: &InterceptorInfo) -> bool {
    is_builtin(interceptor, "pii") && interceptor.description.needs.state
}

fn skipped_by_approval(profile: Profile, running: &[&InterceptorInfo]) -> Option<Warning> {
    let stops = Profile::FirstDeny {
        on_approval: OnApproval::Stop,
    };
    let (first, later) = running.split_first()?;
    let what = format!(
        "with on_approval = \"stop\", approving a deny from {} would skip {}",
        first.config.name,
        names(later.iter().copied()),
    );
    let advice = "Set on_approval = \"resume\", or use sequential/run_all.";
    (profile == stops && !later.is_empty()).then_some((what, advice))
}

fn is_builtin(interceptor: &InterceptorInfo, name: &str) -> bool {
    matches!(&interceptor.config.source, Source::Builtin(own) if own == name)
}

fn names<'a>(interceptors: impl Iterator<Item = &'a InterceptorInfo>) -> String {
    let names: Vec<_> = interceptors.map(|one| one.config.name.as_str()).collect();
    names.join(", ")
}
