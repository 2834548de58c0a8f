//! A case's TOML values, as JSON.

use hookcell::Json;
use toml::Value;

use super::error::CaseError;

pub(super) fn json(value: &Option<Value>) -> Result<Option<Json>, CaseError> {
    fn prepare(value: &mut Value) -> Result<(), CaseError> {
        match value {
            Value::Datetime(time) => *value = Value::String(time.to_string()),
            Value::Float(number) if !number.is_finite() => return Err(CaseError::NotFinite),
            Value::Array(items) => items.iter_mut().try_for_each(prepare)?,
            Value::Table(table) => table.iter_mut().try_for_each(|(_, value)| prepare(value))?,
            _ => {}
        }
        Ok(())
    }
    let Some(mut value) = value.clone() else {
        return Ok(None);
    };
    prepare(&mut value)?;
    Ok(Some(Json::of(&value)?))
}
