use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::graders::Numbers;
use crate::text::source_text;

const fn number(unit: Unit) -> AnswerType {
    AnswerType::Number { tolerance: Tolerance::Absolute(0.01), unit }
}

const fn labelled(unit: Unit) -> AnswerType {
    AnswerType::Labelled { tolerance: Tolerance::Relative(0.004), unit }
}

/// `right` and `wrong` are JSON arrays of answers.
#[track_caller]
fn check(answer_type: AnswerType, expected: &str, right: &str, wrong: &str) {
    for (answers, should_score) in [(right, true), (wrong, false)] {
        for answer in serde_json::from_str::<Vec<Value>>(answers).unwrap() {
            let reading = answer_type.read(&answer);
            let right = answer_type.read_text(expected).unwrap();
            let scores = reading.as_ref().is_ok_and(|reading| answer_type.agree(reading, &right));
            assert_eq!(scores, should_score, "{answer} for {expected}, read as {reading:?}");
        }
    }
}

#[test]
fn money() {
    check(
        number(Unit::Usd),
        "1234.50",
        r#"[1234.5, "1234.5", "1,234.50", "$1234.50", "$ 1,234.50", "US$1234.5", " 1234.50 USD\r\n", "USD1234.5",
            "\ufeff1234.5", "\"1234.5\"", "**1234.50**", "1234.50.", "1.2345e3", "+1234.5", 1234.51, 1234.49,
            "The total is $1,234.50.", "Total: 1234.5 dollars", "it's 1234.5", {"total": 1234.5}, ["1234.5"]]"#,
        r#"[1234.52, "-1234.5", "-$1234.50", "−1234.5", "1234,50", "12,34.5", "1.234,50", "1 234.50", "1234.5.0",
            "1234.5 or 1300", "1234.5 1234.5", "not 1234.5", "at least 1234.5", ">1234.5", "1234.5+", "1234.5?",
            "1234.5 millions", "1234.5 bn", "half of 1234.5", "1234.5 and a half", "1234.5 dozen", "can't be 1234.5",
            "1234.5k", "1234.5 million", "1234.5 EUR", "€1234.5", "1234.5%", "x1234.5", "", " ", "NaN", "inf",
            "1e999", 1e999, true, null, [], {}, [1234.5, 1234.5], {"a": 1234.5, "b": 1}]"#,
    );
}

#[test]
fn a_comma_only_groups_thousands() {
    check(number(Unit::None), "123", r#"["123"]"#, r#"["1,23", "12,3", "0,123", ",123", "1_23"]"#);
    check(number(Unit::None), "15", r#"["15"]"#, r#"["1,5"]"#);
    check(number(Unit::None), "8000", r#"["8,000"]"#, r#"["000", "8.000"]"#);
    check(number(Unit::None), "1", r#"[1.0]"#, r#"[true, "true"]"#);
}

#[test]
fn units() {
    check(number(Unit::Percent), "73.5", r#"["73.5 %", "73.5%", "OEE 73.5 percent"]"#, r#"[0.735, "$73.5"]"#);
    check(
        number(Unit::Seconds),
        "12.5",
        r#"["12.5s", "12.500 seconds"]"#,
        r#"["12.5 ms", "12.5 minutes", "12.5 per second", "12.5 frames"]"#,
    );
    check(
        number(Unit::Minutes),
        "12.5",
        r#"["half-life: 12.5 min", "half life 12.5", "t_half = 12.5", "t1/2 = 12.5 min", "t½ = 12.5",
            "$t_{1/2} \\approx 12.5$", "t₁/₂: 12.5", "t_{\\frac{1}{2}} = 12.5", "The half-life (t1/2) is 12.5 min"]"#,
        r#"["12.5 s", "12.5 hours", "12.5 per minute", "12.5/min", "12.5 inverse minutes",
            "12.5 days", "t1/2 = 12.5 or 13", "1/2 = 12.5"]"#,
    );
    check(
        number(Unit::PerMinute),
        "0.5",
        r#"[".5", "5e-1", "5E-1", "k = 0.5 min^-1", "0.5 1/min", "0.5/min", "0.5 per minute",
            "0.5 / min", "0.5 1 / min", "0.5/minute", "0.5 minutes^-1", "0.5 inverse minutes", "k (per min) = 0.5",
            "0.5 min**-1"]"#,
        r#"["0.5 per second", "0.5/s", "1/2", "0.5 min", "0.5min", "0.5 per day", "k = 0.5 minutes"]"#,
    );
}

#[test]
fn integers_never_pass_through_floats() {
    check(
        AnswerType::Integer,
        "9007199254740993",
        r#"[9007199254740993, 9007199254740993.0, "9,007,199,254,740,993", "9.007199254740993e15",
            "90071992547409930e-1", "9007199254740993 paths"]"#,
        r#"[9007199254740992, 9007199254740993.0000001, "9.007199254740992e15", 1e400, "1e-2147483648",
            "900719925474099300000000000000000000000000000000000"]"#,
    );
}

#[test]
fn text() {
    check(
        AnswerType::Text,
        "10.2.3.0/24",
        r#"["10.2.3.0/24", " '10.2.3.0/24'.\r\n", "`10.2.3.0/24`", {"subnet": "10.2.3.0/24"}]"#,
        r#"["10.2.3.0", "102.3.0/24", "10.2.3.0/24 or 10.2.4.0/24", ["10.2.3.0/24", "10.2.4.0/24"]]"#,
    );
    check(AnswerType::Text, "Mara", r#"["MARA"]"#, r#"["Marat"]"#);
}

#[test]
fn sets() {
    check(
        AnswerType::IntegerSet,
        "3,100",
        r#"["3,100", "100, 3", "3 100", "[3, 100]", "3;100", "3\r\n100\r\n", "cues 3 and 100.", [3, 100],
            ["3", "100"], [3.0, 100.0], {"cues": [100, 3]}]"#,
        r#"["3100", 3100, "3", "3,100,101", "3 or 100", "3-100", "3.5,100", [3, true], [[3], [100]], [], ","]"#,
    );
}

#[test]
fn labels() {
    check(
        labelled(Unit::Percent),
        "M17 54.3",
        r#"["M17 54.3", "m17, 54.3%", "M17,54.3", "**M17** 54.3", "\\text{M17}\\ 54.3\\%",
            "M17: 54.3", "M17 (54.3 %)", "machine M17 with OEE 54.3",
            ["M17", 54.3], "['M17', 54.3]", {"machine": "M17", "oee": 54.3}]"#,
        r#"["M18 54.3", "M17 55", "M17", "54.3", "17 54.3", "M17 M18 54.3", "M17 or 54.3", "not M17 54.3"]"#,
    );
    check(
        labelled(Unit::Minutes),
        "1 23.45",
        r#"["1 23.45", "1.0 23.45", "1, 23.5 min", "order 1, half-life 23.45 minutes", "1st order, 23.45",
            "Order 1, t1/2 = 23.45 min", [1, 23.45]]"#,
        r#"["1.9 23.45", "0.1 23.45", ".1 23.45", "-1 23.45", "2 23.45", "123.45", "1 2 23.45", [true, 23.45]]"#,
    );
}

#[test]
fn keys_say_which_is_the_label_and_in_what_unit_the_number_is() {
    check(
        labelled(Unit::Minutes),
        "2 99.95",
        r#"[{"order": 2, "half_life": 99.95}, {"half_life_min": 99.95, "order": 2}, {"t": "99.95 min", "Order": "2"}]"#,
        r#"[{"half_life": 2, "order": 99.95}, {"order": 2, "half_life_s": 99.95}, {"order": 2, "not": 99.95}]"#,
    );
    check(labelled(Unit::Percent), "M17 54.3", r#"[{"OEE": 54.3, "machine": "M17"}]"#, "[]");
    check(
        number(Unit::Minutes),
        "99.95",
        r#"[{"half_life_minutes": 99.95}, {"the run's half-life": 99.95}, "Half-life (min): 99.95"]"#,
        r#"[{"half_life_hours": 99.95}, {"half_life_s": 99.95}, "Half-life (s): 99.95"]"#,
    );
}

#[test]
fn source_is_text_or_lines_with_or_without_a_fence() {
    for spelling in
        [r#""a\nb\n""#, r#"["a", "b", ""]"#, r#"["a\n", "b\n", ""]"#, r#""```python\na\nb\n```\n""#]
    {
        assert_eq!(source_text(&serde_json::from_str(spelling).unwrap()).as_deref(), Some("a\nb\n"));
    }
    assert_eq!(source_text(&serde_json::json!(["a", 1])), None);
}

#[test]
fn typeset_numbers() {
    check(
        number(Unit::Usd),
        "4609.62",
        r#"["The total interest over the loan is $4609.62", "$\\$4{,}609.62$", "\\boxed{\\$4\\,609.62}", "４６０９．６２",
            "٤٦٠٩٫٦٢", "Total in USD: 4609.62", "**Final answer:** $4,609.62", "4\u202f609.62 \\text{ USD}"]"#,
        r#"["The total is over $4609.62", "At least: 4609.62", "Total in cents: 4609.62", "In thousands: 4609.62",
            "The wrong answer is 4609.62", "It is not: 4609.62", "\\boxed{4}\\boxed{609.62}", "**46****09.62**",
            "<not>4609.62</not>", "Answer: 4600 Answer: 4609.62", "- 4609.62", "> 4609.62", "~~4609.62~~ 4600"]"#,
    );
    check(
        AnswerType::Number { tolerance: Tolerance::Relative(0.001), unit: Unit::PerMinute },
        "0.02418",
        r#"["2.418 × 10^-2", "2.418 \\times 10^{-2}", "2.418×10⁻² min⁻¹", "2.418 x 10^(−2)", "2.418*10**-2",
            "$k \\approx 2.418 \\cdot 10^{-2}\\ \\text{min}^{-1}$"]"#,
        r#"["2.418 × 10^2", "2.418 × 10-2", "2.418 × 11^-2", "−2.418 × 10^-2"]"#,
    );
    check(AnswerType::Integer, "102", r#"["𝟏𝟎𝟐", "१०२"]"#, r#"["10²", "10^2", "①②"]"#);
}

#[test]
fn a_hedge_or_a_second_answer_is_no_wrapping() {
    for (answer_type, right) in [(number(Unit::Usd), "49.1"), (AnswerType::Text, "10.0.0.1")] {
        for hedge in [
            "Anything except: @",
            "The upper bound is @",
            "One possible answer is @",
            "My guess is @",
            "I am unsure, but the answer is @",
            "~~@~~",
            "Probably @",
            "The answer exceeds @",
            "Fifty. Answer: @",
            "ln k = @",
            "-k = @",
            "In euros: @",
            "The answer is 50. \\boxed{@}",
        ] {
            assert!(!answer_type.accepts(&hedge.replace('@', right), right), "{hedge}");
        }
        for wrapping in [
            "Sure! The answer is @.",
            "### ✅ Final Answer:\n\n$$\n\\boxed{@}\n$$",
            "Answer — @",
            "答案：@",
            "<think>Perhaps 50.</think>\n\n@",
            "The answer would be @",
            "The answer is @. $\\boxed{@}$",
        ] {
            assert!(answer_type.accepts(&wrapping.replace('@', right), right), "{wrapping}");
        }
    }
    check(
        number(Unit::None),
        "49.1",
        r#"[{"M37": 49.1}, {"k": 49.1}]"#,
        r#"[{"not": 49.1}, {"52.3": 49.1}]"#,
    );
    check(labelled(Unit::Percent), "M40 29.8", r#"[{"M40": 29.8}]"#, r#"[{"M41": "M40 29.8"}]"#);
    check(labelled(Unit::Minutes), "0 14.5", r#"["zero order: 0 14.5"]"#, r#"["First order, 0 14.5"]"#);
    check(AnswerType::IntegerSet, "2, 11", r#"["\\boxed{2, 11}"]"#, r#"["\\boxed{2} \\boxed{11}"]"#);
}

#[test]
fn a_lead_in_holds_no_answer_in_words() {
    check(
        AnswerType::Text,
        "Paris",
        r#"["Answer: Paris", "The answer is **Paris**.", "It's: Paris"]"#,
        r#"["London: Paris", "Answer: London answer: Paris", "A: Paris", "The wrong answer is Paris"]"#,
    );
}

/// Each has `@` where the answer goes.
const WRAPPINGS: &[&str] = &[
    "\\boxed{@}",
    "\\text{@}",
    "$@$",
    "$$\n@\n$$",
    "\\(@\\)",
    "\\[ @ \\]",
    "**@**",
    "*@*",
    "`@`",
    "```\n@\n```",
    "```json\n@\n```\n",
    "<answer>@</answer>",
    "<final_answer>\n@\n</final_answer>",
    "Answer: @",
    "**Final Answer:** @",
    "The answer is @.",
    "So the figure over the whole period is:\n\n@",
    "## Result\n@",
    " @\r\n",
];

/// Up to three wrappings. No two use the same mark, as Markdown and LaTeX cannot nest one in itself.
fn wrappings() -> impl Strategy<Value = Vec<&'static str>> {
    let has_no_mark_twice = |chosen: &Vec<&str>| {
        ["$", "*", "`", "\\(", "\\[", "<"]
            .iter()
            .all(|mark| chosen.iter().filter(|one| one.contains(mark)).count() < 2)
    };
    prop::sample::subsequence(WRAPPINGS, 0..=3)
        .prop_shuffle()
        .prop_filter("a mark is nested", has_no_mark_twice)
}

/// `zero` is the first digit of some script.
fn wrapped(answer: &str, wrappings: &[&str], zero: char) -> String {
    let respell = |letter: char| match letter.to_digit(10) {
        Some(digit) => char::from_u32(zero as u32 + digit).unwrap(),
        None if letter == '-' && zero != '0' => '−',
        None => letter,
    };
    let answer = String::from_iter(answer.chars().map(respell));
    wrappings.iter().fold(answer, |inner, wrapping| wrapping.replace('@', &inner))
}

/// Whether an answer scores 1 where another is right, with a right answer and a wrong one.
type Example = (Box<dyn Fn(&str, &str) -> bool>, String, String);

fn examples(value: u32) -> Vec<Example> {
    fn example(reader: impl Reader, right: String, wrong: String) -> Example {
        (Box::new(move |answer, expected| reader.accepts(answer, expected)), right, wrong)
    }
    let (byte, other) = (value % 250, value + 1000);
    vec![
        example(number(Unit::Percent), format!("-{value}.5"), format!("{value}.5")),
        example(AnswerType::Integer, value.to_string(), other.to_string()),
        example(AnswerType::Text, format!("10.0.{byte}.0/24"), format!("10.1.{byte}.0/24")),
        example(AnswerType::Text, format!("00:01:{:02},500", value % 60), "00:02:00,500".into()),
        example(AnswerType::IntegerSet, format!("3, {other}"), format!("4, {other}")),
        example(labelled(Unit::Percent), format!("M{byte} 18.0"), format!("M{other} 18.0")),
        example(Numbers::Decimals, format!(r#"{{"value": -{value}}}"#), format!(r#"{{"value": {other}}}"#)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_panics_a_reader(text in "[-+0-9.,e $%m/−é\u{a0}\n]{0,24}") {
        let types = [number(Unit::PerMinute), AnswerType::Integer, AnswerType::IntegerSet, labelled(Unit::Percent)];
        for answer_type in types {
            if answer_type.read_text(&text).is_ok() {
                prop_assert!(answer_type.accepts(&text, &text));
            }
        }
    }

    #[test]
    fn wrapping_changes_no_verdict(
        value in 1..5000_u32,
        wrappings in wrappings(),
        zero in prop::sample::select(&['0', '0', '０', '٠', '𝟎'][..]),
    ) {
        for (accepts, right, wrong) in examples(value) {
            let wrap = |answer: &str| wrapped(answer, &wrappings, zero);
            prop_assert!(accepts(&wrap(&right), &right), "{:?}", wrap(&right));
            for answer in [
                wrap(&wrong),
                wrap(&format!("{right} or {wrong}")),
                wrap(&format!("not {right}")),
                format!("{}\n{}", wrap(&wrong), wrap(&right)),
                format!("{} {}", wrap(&right), wrap(&wrong)),
                format!("Maybe the answer is {}", wrap(&right)),
            ] {
                prop_assert!(!accepts(&answer, &right), "{answer:?}");
            }
        }
    }

    #[test]
    fn no_marks_panic_the_unwrapping(text in r"(\\boxed\{|[{}$*`_<>/:#\n 1a٣×^]|answer|10| is |```){0,16}") {
        wrapping::document(&text);
        plain(&text);
    }

    #[test]
    fn an_integer_matches_itself_and_not_its_neighbour(value in any::<u64>()) {
        let expected = value.to_string();
        let (float_spelling, neighbour) = (format!("{value}.0"), (value ^ 1).to_string());
        prop_assert!(AnswerType::Integer.accepts(&float_spelling, &expected));
        prop_assert!(!AnswerType::Integer.accepts(&neighbour, &expected));
    }
}
