//! At which points and for which tool a condition can be true, and at which false. This finds two
//! conditions that exclude each other, such as `point == "input" && tool == "Bash"`.

use cel::common::ast::operators;
use hookcell_guest::{Point, Result};

use super::name::Name;
use super::shape::Shape;
use crate::expr::Call;
use crate::function::Binary;
use crate::text::Text;
use crate::value::Value;

const WHERE_SET: &str = "a step has one point and one tool; `tool` is set only at pre_tool_call and \
                         post_tool_call, and `commands` only at pre_tool_call";

#[derive(Clone)]
struct Cases {
    /// One bit for each of [`Point::ALL`].
    points: u8,
    /// `None` is any tool.
    tool: Option<Text>,
}

impl Cases {
    const ALL: Self = Self {
        points: u8::MAX,
        tool: None,
    };

    fn intersection(&self, other: &Self) -> Self {
        let differ = matches!((&self.tool, &other.tool), (Some(a), Some(b)) if **a != **b);
        Self {
            points: if differ {
                0
            } else {
                self.points & other.points
            },
            tool: self.tool.clone().or_else(|| other.tool.clone()),
        }
    }

    fn union(&self, other: &Self) -> Self {
        Self {
            points: self.points | other.points,
            tool: None,
        }
    }

    fn excludes(&self, other: &Self) -> bool {
        self.points != 0 && other.points != 0 && self.intersection(other).points == 0
    }
}

#[derive(Clone)]
pub struct Truth {
    if_true: Cases,
    if_false: Cases,
}

impl Truth {
    /// It may be either, anywhere. So counts a literal, since `false && …` switches a rule off.
    pub const OPEN: Self = Self {
        if_true: Cases::ALL,
        if_false: Cases::ALL,
    };

    /// `answer` gives the condition's value at a point, if the point settles it.
    pub fn by_point(answer: impl Fn(Point) -> Option<bool>) -> Self {
        let mut truth = Self::OPEN;
        for (bit, point) in Point::ALL.into_iter().enumerate() {
            match answer(point) {
                Some(true) => truth.if_false.points &= !(1 << bit),
                Some(false) => truth.if_true.points &= !(1 << bit),
                None => {}
            }
        }
        truth
    }

    /// Of a comparison or a test of text, whose operands have these shapes.
    pub fn of_call(call: &Call<Binary, 2>, a: &Shape, b: &Shape) -> Self {
        let (name, literal, is_first) = match (a, b) {
            (Shape::Text(name), _) if b.literals().len() == 1 => (*name, &b.literals()[0], true),
            (_, Shape::Text(name)) if a.literals().len() == 1 => (*name, &a.literals()[0], false),
            _ => return Self::OPEN,
        };
        let answer_for = |text: &str| {
            // Every new store checks every rule, so the usual comparison copies nothing.
            if let (operators::EQUALS, Value::String(literal)) = (call.name.as_str(), literal) {
                return Some(**literal == *text);
            }
            let text = &Value::string(text);
            let (a, b) = if is_first {
                (text, literal)
            } else {
                (literal, text)
            };
            match (call.function)(a, b) {
                Ok(Value::Bool(answer)) => Some(answer),
                _ => None,
            }
        };
        match name {
            Name::Point => Self::by_point(|point| answer_for(point.as_str())),
            Name::Tool => {
                let has_tool = |point| matches!(point, Point::PreToolCall | Point::PostToolCall);
                let without_tool = answer_for("");
                let mut truth = Self::by_point(|point| without_tool.filter(|_| !has_tool(point)));
                match (call.name.as_str(), literal) {
                    (operators::EQUALS, Value::String(it)) => truth.if_true.tool = Some(it.clone()),
                    (operators::NOT_EQUALS, Value::String(it)) => {
                        truth.if_false.tool = Some(it.clone());
                    }
                    _ => {}
                }
                truth
            }
            _ => Self::OPEN,
        }
    }

    /// False only if the condition is false at `point` whatever the context holds.
    pub fn may_hold_at(&self, point: Point) -> bool {
        let bit = Point::ALL.into_iter().position(|it| it == point);
        bit.is_none_or(|bit| self.if_true.points & (1 << bit) != 0)
    }

    pub fn not(self) -> Self {
        Self {
            if_true: self.if_false,
            if_false: self.if_true,
        }
    }

    pub fn and(&self, other: &Self) -> Result<Self> {
        if self.if_true.excludes(&other.if_true) {
            return Err(
                format!("the two sides of an `&&` are never both true: {WHERE_SET}").into(),
            );
        }
        Ok(Self {
            if_true: self.if_true.intersection(&other.if_true),
            if_false: self.if_false.union(&other.if_false),
        })
    }

    pub fn or(&self, other: &Self) -> Result<Self> {
        // Two comparisons with `!=`. Listing every point with `==` is long-winded, but no mistake.
        let is_negative = |truth: &Self| truth.if_true.points.count_zeros() <= 1;
        if is_negative(self) && is_negative(other) && self.if_false.excludes(&other.if_false) {
            let problem = "of two different values, one `!=` is always true; did you mean `&&`?";
            return Err(format!("this `||` always holds: {problem}").into());
        }
        Ok(Self {
            if_true: self.if_true.union(&other.if_true),
            if_false: self.if_false.intersection(&other.if_false),
        })
    }
}
