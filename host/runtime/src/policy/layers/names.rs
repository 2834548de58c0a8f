//! Gives each interceptor a name of its own, since records and state go by it.

use std::collections::HashSet;

use crate::error::LoadError;
use crate::policy::config::Config;
use crate::policy::interceptor::InterceptorConfig;
use crate::text::printable;

/// Checks the names within each layer. A name that a higher layer has taken gets `@` and the number
/// of its own layer, so two files that both start from the default policy work together.
pub fn assign(config: &Config, interceptors: &mut [InterceptorConfig]) -> Result<(), LoadError> {
    let mut taken = HashSet::new();
    for layer in interceptors.chunk_by_mut(|one, next| one.layer == next.layer) {
        let number = config.layer_of(&layer[0]) + 1;
        check(layer)?;
        for one in layer {
            while !taken.insert(one.name.clone()) {
                one.written_name.get_or_insert_with(|| one.name.clone());
                one.name = format!("{}@{number}", one.name);
            }
        }
    }
    Ok(())
}

fn check(layer: &[InterceptorConfig]) -> Result<(), LoadError> {
    let mut seen = HashSet::new();
    for config in layer {
        let name = config.written_name();
        if !(1..=128).contains(&name.len()) || printable(name) != name {
            return Err(config
                .error("a name has 1 to 128 bytes and no control characters: set another `name`"));
        }
        if !seen.insert(name) {
            return Err(config.error(format!(
                "an earlier interceptor is also called {name}: set another `name`"
            )));
        }
    }
    Ok(())
}
