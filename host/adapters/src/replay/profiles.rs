//! One policy under each of the profiles.

use hookcell::{Config, Point, Profile};

/// `config` with `profile` at every point. Where it has that profile already, its knob stays.
pub fn with_profile(mut config: Config, profile: Profile) -> Config {
    for point in Point::ALL {
        if config.composition.at(point).name() != profile.name() {
            config.composition = config.composition.with(point, profile);
        }
    }
    config
}
