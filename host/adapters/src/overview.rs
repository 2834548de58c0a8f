//! What `check`, `explain` and the console all say of a policy.

use hookcell::{InterceptorInfo, Layer, Mode, Point};

/// What the profile with this name does, to follow that name in a sentence.
pub fn profile_rule(profile: &str) -> &'static str {
    match profile {
        "sequential/first_deny" => "runs the guards in order, until one denies",
        "parallel/strictest" => "gives each guard the original, and takes the most severe verdict",
        "parallel/unanimous" => "gives each guard the original, and needs a plain allow from all",
        _ => "runs every guard in order, and takes the most severe verdict",
    }
}

/// Whether nothing is bound at `point`, down to the first layer that enforces. Lower ones cannot open it.
pub fn is_closed(point: Point, layers: &[Layer], interceptors: &[InterceptorInfo]) -> bool {
    let enforcing = layers.iter().position(|layer| layer.mode == Mode::Enforce);
    let counts = |one: &InterceptorInfo| enforcing.is_none_or(|layer| one.layer <= layer);
    !(interceptors.iter()).any(|one| counts(one) && one.config.at.contains(point))
}
