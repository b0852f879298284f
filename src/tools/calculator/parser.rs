//! Text to a tree, with Python's precedence:
//!
//! ```text
//! sum     = product {("+"|"-") product}
//! product = unary {("*"|"/") unary}
//! unary   = ("+"|"-") unary | power
//! power   = atom ["**" unary]
//! atom    = number | "pi" | "e" | name "(" sum {"," sum} ")" | "(" sum ")"
//! ```

use std::f64::consts::{E, PI};

use super::functions::{self, Function};
use super::limits::MAX_DEPTH;
use super::number::{Number, Outcome};
use super::{CalcError, literal};

const MAX_ECHOED_CHARS: usize = 24;

type Operator = fn(&Number, &Number) -> Outcome;
type Parsed = Result<Expression, CalcError>;

pub enum Expression {
    Number(Number),
    Negated(Box<Expression>),
    /// Applied from left to right. It is flat so that a long sum makes no deep tree.
    Chain(Box<Expression>, Vec<(Operator, Expression)>),
    Call(&'static Function, Vec<Expression>),
}

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, rest: text.trim_start(), depth: 0 };
    let expression = parser.sum()?;
    if parser.rest.is_empty() { Ok(expression) } else { Err(parser.fault("expected one of + - * / **")) }
}

struct Parser<'a> {
    text: &'a str,
    /// The unread end of `text`, from the next token on.
    rest: &'a str,
    depth: usize,
}

impl Parser<'_> {
    fn sum(&mut self) -> Parsed {
        self.chain([("+", Number::add), ("-", Number::subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.chain([("*", Number::multiply), ("/", Number::divide)], Self::unary)
    }

    fn chain(&mut self, operators: [(&str, Operator); 2], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some((_, operator)) = operators.into_iter().find(|(symbol, _)| self.take(symbol)) {
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { Expression::Chain(Box::new(first), rest) })
    }

    /// Every cycle of the grammar passes through here, so this alone counts the depth.
    fn unary(&mut self) -> Parsed {
        if self.depth > MAX_DEPTH {
            return Err(CalcError::TooDeep);
        }
        self.depth += 1;
        let expression = if self.take("-") {
            Expression::Negated(Box::new(self.unary()?))
        } else if self.take("+") {
            self.unary()?
        } else {
            self.power()?
        };
        self.depth -= 1;
        Ok(expression)
    }

    fn power(&mut self) -> Parsed {
        let base = self.atom()?;
        if self.take("**") {
            return Ok(Expression::Chain(Box::new(base), vec![(Number::power, self.unary()?)]));
        }
        Ok(base)
    }

    fn atom(&mut self) -> Parsed {
        if self.take("(") {
            let inner = self.sum()?;
            self.expect(")", "expected one of + - * / ** or a closing bracket")?;
            return Ok(inner);
        }
        if let Some((number, rest)) = literal::leading(self.rest)? {
            self.rest = rest.trim_start();
            return Ok(Expression::Number(Number::Exact(number)));
        }
        if !self.rest.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Err(self.fault("expected a number, a name or an opening bracket"));
        }
        // With dots, so that `math.sqrt` is reported whole.
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
        let (name, rest) = self.rest.split_at(self.rest.bytes().take_while(is_in_name).count());
        self.rest = rest.trim_start();
        match name {
            "pi" => Ok(Expression::Number(Number::Float(PI))),
            "e" => Ok(Expression::Number(Number::Float(E))),
            _ => self.call(name),
        }
    }

    fn call(&mut self, name: &str) -> Parsed {
        let function = functions::named(name).ok_or_else(|| CalcError::UnknownName {
            name: name.chars().take(MAX_ECHOED_CHARS).collect(),
            functions: functions::names(),
        })?;
        self.expect("(", "a function's arguments go in brackets")?;
        let mut arguments = vec![self.sum()?];
        while self.take(",") {
            arguments.push(self.sum()?);
        }
        self.expect(")", "expected one of + - * / **, a comma or a closing bracket")?;
        Ok(Expression::Call(function, arguments))
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, symbol: &str, advice: &'static str) -> Result<(), CalcError> {
        if self.take(symbol) { Ok(()) } else { Err(self.fault(advice)) }
    }

    /// Another notation's symbol gets its own advice instead of the `general` one.
    fn fault(&self, general: &'static str) -> CalcError {
        let Some(found) = self.rest.chars().next() else { return CalcError::Unfinished { advice: general } };
        let read = self.text.strip_suffix(self.rest).unwrap_or_default();
        let advice = match found {
            '^' => "use ** for a power",
            '%' => "use mod(a, b) for a remainder, or /100 for a percentage",
            '!' => "use factorial(n)",
            '/' if read.ends_with('/') => "use floor(a/b) instead of //",
            ',' if read.ends_with(|last: char| last.is_ascii_digit()) => {
                "write numbers without commas, as in 1234.5"
            }
            '[' | ']' | '{' | '}' => "use round brackets, and give arguments as in max(1, 2)",
            '=' | '<' | '>' => "give one expression, not an equation or a comparison",
            '×' | '·' | '÷' | '−' => "use the ASCII operators + - * / **",
            _ => general,
        };
        CalcError::Unexpected { found, position: read.chars().count() + 1, advice }
    }
}
