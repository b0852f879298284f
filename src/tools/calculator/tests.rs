use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// Takes `expression = result` cases, parted by semicolons.
fn assert_results(cases: &str) {
    for case in cases.split(';') {
        let (expression, result) = case.split_once(" = ").unwrap();
        assert_eq!(evaluate(expression).as_deref(), Ok(result), "{expression}");
    }
}

fn assert_refused(expressions: &str, message: &str) {
    for expression in expressions.split(';') {
        let error = evaluate(expression).expect_err(expression).to_string();
        assert!(error.contains(message), "{expression}: {error}");
    }
}

fn sum_of(list: &str) -> Result<String, String> {
    sum(&serde_json::from_str::<Vec<Value>>(list).unwrap()).map_err(|error| error.to_string())
}

#[test]
fn operators_bind_as_in_python() {
    assert_results(
        "-2**2 = -4; (-2)**2 = 4; 2**3**2 = 512; 2**-2 = 1/4 ≈ 0.25; 2**-1*4 = 2; 1+2*3 = 7; 8-3-2 = 3;
         8/4/2 = 1; 2*-+-3 = 6; ( 1 +\t2 ) * 3 = 9; 1/-2 = -1/2 ≈ -0.5; (-2/3)**-3 = -27/8 ≈ -3.375;
         1/3-1/3 = 0",
    );
}

#[test]
fn literals_are_exact() {
    assert_results(
        "0.1+0.2 = 3/10 ≈ 0.3; .5 = 1/2 ≈ 0.5; 5. = 5; 007 = 7; 1e-3 = 1/1000 ≈ 0.001; 1.25E+2 = 125;
         2e+1 = 20; 2*e+1 = ≈ 6.43656365691809; 0e99999999999999999999 = 0; 1000e-1236*1e1233 = 1",
    );
    assert_refused("2e;2e+;2e-e", "Unexpected 'e' at character 2");
}

#[test]
fn trivial_powers_take_any_exponent() {
    assert_results(
        "0**0 = 1; 0**(10**100) = 0; 1**(10**100) = 1; 1**-(10**100) = 1; (-1)**(10**100) = 1;
         (-1)**(10**100+1) = -1; (10**1000)**0 = 1; cos(pi)**(10**100+1) = ≈ -1",
    );
}

#[test]
fn exact_functions() {
    assert_results(
        "abs(-3) = 3; abs(3) = 3; min(3, 1/2, 2) = 1/2 ≈ 0.5; max(-1, -2) = -1; max(pi, 4) = 4; min(7) = 7;
         floor(-2.5) = -3; ceil(-2.5) = -2; ceil(2.1) = 3; floor(pi) = 3;
         round(2.5) = 2; round(3.5) = 4; round(-2.5) = -2; round(-2.6) = -3; round(1250, -2) = 1200;
         round(2.675, 2) = 67/25 ≈ 2.68; round(5, 1233) = 5; round(5, -1233) = 0;
         mod(-7, 3) = 2; mod(7, -3) = -2; mod(5.5, 2) = 3/2 ≈ 1.5; mod(6, -3) = 0;
         gcd(12, -18, 8) = 2; gcd(0, 0) = 0; lcm(4, -6, 5) = 60; lcm(0, 0) = 0;
         comb(52, 5) = 2598960; comb(3, 5) = 0; comb(0, 0) = 1; comb(1e999, 1e999-1)/1e999 = 1;
         comb(500, 201)*factorial(201)*factorial(299)/factorial(500) = 1;
         factorial(0) = 1; factorial(20) = 2432902008176640000",
    );
}

#[test]
fn floats_are_marked() {
    assert_results(
        "pi = ≈ 3.14159265358979; sqrt(2) = ≈ 1.4142135623731; sqrt(4) = ≈ 2; 27**(1/3) = ≈ 3;
         exp(1) = ≈ 2.71828182845905; exp(-1000) = ≈ 0; log(e) = ≈ 1; log10(1000) = ≈ 3;
         log10(1e1000) = ≈ 1000; log(1e-400) = ≈ -921.034037197618; sin(pi/6) = ≈ 0.5; cos(0) = ≈ 1;
         tan(pi/4) = ≈ 1; -sin(0) = ≈ 0; round(pi, 2) = ≈ 3.14; mod(-pi, 2) = ≈ 0.858407346410207;
         abs(-e) = ≈ 2.71828182845905; floor(exp(100)) = ≈ 2.68811714181614e43",
    );
}

#[test]
fn decimals_have_fifteen_significant_digits() {
    for (expression, decimal) in [
        ("2/3", "0.666666666666667"),
        ("-200/3", "-66.6666666666667"),
        ("1-1e-20", "1"),
        ("1.000000000000005", "1"),
        ("1.000000000000015", "1.00000000000002"),
        ("1e14+.25", "100000000000000"),
        ("1e15-.25", "1e15"),
        ("1e-7", "0.0000001"),
        ("1e-7/3", "3.33333333333333e-8"),
        ("1e1200/7", "1.42857142857143e1199"),
        ("-1e-1200/7", "-1.42857142857143e-1201"),
        ("(2e1200+1)/(3e1200+1)", "0.666666666666667"),
    ] {
        assert_eq!(evaluate(expression).unwrap().split_once(" ≈ ").unwrap().1, decimal, "{expression}");
    }
}

#[test]
fn the_size_limit_is_sharp() {
    for (largest, too_big) in [
        ("2**4095", "2**4096"),
        ("3**-2584", "3**-2585"),
        ("2**4095-1+2**4095", "2**4095+2**4095"),
        ("2**2048*2**2047", "2**2048*2**2048"),
        ("2**4095/3**2584*(3**2584/2**4094)", "2**-4095+1/3"),
        ("1e1233", "2e1233"),
        ("1e-1233", "1e-1234"),
        ("factorial(536)", "factorial(537)"),
        ("factorial(536)*1", "factorial(536)*537"),
        ("comb(4102, 2051)", "comb(4103, 2051)"),
        ("lcm(2**4095, 2**4094)", "lcm(2**4095, 3)"),
        ("round(1/3, 1233)", "round(10/3, 1233)"),
    ] {
        assert!(evaluate(largest).is_ok(), "{largest}");
        assert_eq!(evaluate(too_big), Err(CalcError::TooBig), "{too_big}");
    }
    assert_refused(
        "9**9**9; 2**1e999; .5**4e9; 1e999999999; 1e-999999999; 1.5e-99999999999999999999; factorial(1e9);
         factorial(1e99); comb(8e9, 4e9); comb(1e99, 1e50); comb(1e999, 999); mod(3**-2500, 2**-4000)",
        "4096 bits",
    );
}

#[test]
fn length_and_depth_are_limited() {
    assert_eq!(evaluate(&("1+".repeat(249) + "10")).unwrap(), "259");
    assert_eq!(evaluate(&("1+".repeat(250) + "1")), Err(CalcError::TooLong));
    for (open, close) in [("(", ")"), ("abs(", ")"), ("-", ""), ("1**", "")] {
        let nested = |depth| evaluate(&format!("{}1{}", open.repeat(depth), close.repeat(depth)));
        assert_eq!((nested(32), nested(33)), (Ok("1".into()), Err(CalcError::TooDeep)), "{open}");
    }
}

#[test]
fn domain_errors_are_refused() {
    assert_refused("1/0; pi/0; 1/sin(0); mod(1, 0); mod(pi, 0); 0**-1; 0**-.5", "Division by zero");
    assert_refused("(-8)**(1/3); (-2)**(1+1e-30); (-1)**pi", "negative number");
    assert_refused("exp(710); pi**1000; pi*1e308; sqrt(1e400); pi/1e-400", "range of floats");
    assert_refused("sqrt(-1); factorial(-1); factorial(.5); comb(-1, 1); comb(1, -1); comb(1)", "0 or more");
    assert_refused("log(0); log(-1); log10(0); log(8, 2)", "above 0");
    assert_refused("gcd(1.5, 2); lcm(2, sqrt(4))", "exact integers");
    assert_refused("round(1, 1234); round(1, -1e99); round(1, .5); round(1, 2, 3)", "from -1233 to 1233");
    assert_refused("sin(1, 2); mod(1)", " takes ");
}

#[test]
fn a_faulty_expression_is_told_how_to_mend() {
    assert_refused("2 ^ 3", "Unexpected '^' at character 3: use **");
    assert_refused("\u{a0}2×3", "at character 3: use the ASCII");
    assert_refused("7 % 2", "mod(a, b)");
    assert_refused("7 // 2", "floor(a/b)");
    assert_refused("5!", "factorial(n)");
    assert_refused("1,000", "without commas");
    assert_refused("max([1, 2])", "round brackets");
    assert_refused("1+1=", "not an equation");
    assert_refused("2pi;2(3);1 2;1.2.3;1);pi()", "expected one of + - * / **");
    assert_refused(";1+;(1;max(1,;sqrt", "ends too soon");
    assert_refused(".;max();2***3", "expected a number");
    assert_refused("ln(2);x;math.sqrt(2);e5", "Functions: abs, min");
    assert!(evaluate(&"x".repeat(500)).unwrap_err().to_string().len() < 200);
}

#[test]
fn the_summary_names_every_function() {
    let words: Vec<_> = SUMMARY.split([' ', ',', '(', '.']).collect();
    assert!(functions::names().split(", ").all(|name| words.contains(&name)));
}

#[test]
fn lists_are_added_exactly() {
    assert_eq!(sum_of("[]").unwrap(), "0");
    assert_eq!(sum_of("[0.1, 0.2]").unwrap(), "3/10 ≈ 0.3");
    assert_eq!(sum_of("[100000000000000000001, -1e20]").unwrap(), "1");
    assert_eq!(sum_of(r#"["1001/30000", " -1 / 30000 ", "+.5"]"#).unwrap(), "8/15 ≈ 0.533333333333333");
}

#[test]
fn a_faulty_item_is_named() {
    for item in ["null", "true", "[1]", r#""""#, r#""1+1""#, r#""pi""#, r#""1/2/3""#, r#""--1""#] {
        assert!(sum_of(&format!("[1, {item}]")).unwrap_err().starts_with("Item 2: Give a number"), "{item}");
    }
    assert_eq!(sum_of(r#"["1/0"]"#).unwrap_err(), "Item 1: Division by zero.");
    assert!(sum_of("[1e999999999]").unwrap_err().contains("4096 bits"));
    assert!(sum_of(&format!("[{}]", "1".repeat(501))).unwrap_err().contains("500 characters"));
    assert_eq!(sum_of("[1e1233, 1e1233]").unwrap_err(), CalcError::TooBig.to_string());
    assert_eq!(sum(&vec![json!(1); 200]).unwrap(), "200");
    assert_eq!(sum(&vec![json!(1); 201]), Err(CalcError::TooManyItems));
}

/// Well-formed expressions, with operands at the edges of every limit.
fn wild_expressions() -> impl Strategy<Value = String> {
    let edges = "0 1 2 .5 pi e 536 4095 1233 4e9 1e308 1e-308 1e1233 1e-1233 3**2584 exp(-745)";
    let names: Vec<_> = functions::names().split(", ").map(String::from).collect();
    select(edges.split(' ').map(String::from).collect::<Vec<_>>()).prop_recursive(4, 16, 2, move |inner| {
        prop_oneof![
            inner.clone().prop_map(|x| format!("(-{x})")),
            (inner.clone(), r"[-+*/]|\*\*", inner.clone()).prop_map(|(x, op, y)| format!("({x}{op}{y})")),
            (select(names.clone()), vec(inner, 1..3))
                .prop_map(|(name, given)| format!("{name}({})", given.join(","))),
        ]
    })
}

/// Small expressions, with their values by `num-rational`'s own operators.
fn solved_expressions() -> impl Strategy<Value = (String, BigRational)> {
    let literal = (-999..999, 0..4_u32).prop_map(|(digits, places)| {
        (format!("{digits}e-{places}"), BigRational::new(BigInt::from(digits), BigInt::from(10).pow(places)))
    });
    literal.prop_recursive(4, 16, 2, |inner| {
        (inner.clone(), inner, 0..9).prop_map(|((a, x), (b, y), operation)| match operation {
            0 => (format!("({a}-{b})"), x - y),
            1 => (format!("({a}*{b})"), x * y),
            2 if !y.is_zero() => (format!("({a}/{b})"), x / y),
            3 if !y.is_zero() => (format!("mod({a},{b})"), &x - (&x / &y).floor() * y),
            4 if !x.is_zero() => (format!("(({a})**-3)"), x.pow(-3)),
            5 => (format!("max({a},abs({b}))"), x.max(y.abs())),
            6 => (format!("min(floor({a}),ceil({b}))"), x.floor().min(y.ceil())),
            _ => (format!("({a}+{b})"), x + y),
        })
    })
}

fn integers() -> impl Strategy<Value = BigInt> {
    vec(prop_oneof![any::<u8>(), Just(0), Just(255)], 0..60)
        .prop_map(|bytes| BigInt::from_signed_bytes_le(&bytes))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gets_a_short_answer(text in r"(?s).{0,40}|[-+*/(),.e0-9 é]{0,12}") {
        for error in [evaluate(&text), sum(&[json!(text)])].into_iter().filter_map(Result::err) {
            prop_assert!(error.to_string().len() < 200);
        }
    }

    #[test]
    fn a_well_formed_expression_never_panics(expression in wild_expressions()) {
        let outcome = evaluate(&expression);
        let is_misread = matches!(outcome, Err(CalcError::Unexpected { .. } | CalcError::Unfinished { .. }));
        prop_assert!(!is_misread);
    }

    #[test]
    fn exact_results_agree_with_plain_fractions((expression, value) in solved_expressions()) {
        let printed = evaluate(&expression).unwrap();
        prop_assert_eq!(printed.split(' ').next().unwrap(), value.to_string());
    }

    #[test]
    fn decimals_agree_with_the_standard_library(float in prop::num::f64::ANY) {
        if let Ok(number) = Number::float(float) {
            let printed: f64 = print::number(&number).trim_start_matches("≈ ").parse().unwrap();
            prop_assert_eq!(printed, format!("{float:.14e}").parse::<f64>().unwrap());
        }
    }

    #[test]
    fn the_fast_gcd_agrees_with_the_plain_one(a in integers(), b in integers(), common in integers()) {
        let (a, b) = (a * &common, b * &common);
        prop_assert_eq!(gcd::gcd(&a, &b), a.gcd(&b));
    }
}
