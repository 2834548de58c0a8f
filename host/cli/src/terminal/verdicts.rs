//! The colours of verdicts in reports.

use console::Style;
use hookcell_adapters::replay::VerdictClass;

pub fn class_style(class: VerdictClass) -> Style {
    match class {
        VerdictClass::Allow => Style::new().green(),
        VerdictClass::Transform => Style::new().cyan(),
        VerdictClass::Liftable => Style::new().yellow(),
        VerdictClass::Deny => Style::new().red(),
        VerdictClass::Conflict | VerdictClass::Disagreement => Style::new().magenta(),
        VerdictClass::Fault => Style::new().red().bold(),
    }
}

/// The name, in its colour.
pub fn class_name(class: VerdictClass) -> String {
    class_style(class).apply_to(class.as_str()).to_string()
}
