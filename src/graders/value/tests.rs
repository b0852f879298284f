use serde_json::{Value, json};

use super::{ValueGrader, ValueReader};

fn check(question: &str, tolerance: Option<f64>, expected: Value, right: &[Value], wrong: &[Value]) {
    let reader = ValueReader::new(question, tolerance);
    for answer in right.iter().chain([&expected, &crate::text::text_of(&expected).into()]) {
        assert!(reader.accepts(answer, &expected, 1.0), "{answer} is {expected}");
    }
    for answer in wrong.iter().chain([&json!(""), &Value::Null]) {
        assert!(!reader.accepts(answer, &expected, 1.0), "{answer} is not {expected}");
    }
}

macro_rules! each {
    ($($answer:tt),* $(,)?) => { &[$(json!($answer)),*] };
}

#[test]
fn a_whole_number_is_exact_however_long() {
    let right = each!["1,234", " 1234.0\n", "+01234", "1.234e3", "Total: 1234.", "$\\boxed{1234}$", [1234], {"answer": "1234"}];
    check(
        "",
        None,
        json!(1234),
        right,
        each![1234.0001, "1234 or 1235", "1,23,4", "-1234", "1234k", [1234, 1], true],
    );
    let long: Value = "123456789012345678901234567890123456789012345".parse().unwrap();
    check(
        "",
        None,
        long,
        &[],
        each!["123456789012345678901234567890123456789012346", "1.2345678901234568e44"],
    );
}

#[test]
fn a_float_allows_for_rounding_alone_unless_there_is_a_tolerance() {
    check("", None, json!(0.1 + 0.2), each!["0.3", ".3"], each!["0.3000001", "3/10", "nan", "1e999999"]);
    check("", None, json!(123_456_789.25), &[], each![123_456_789.26]);
    check("", Some(0.01), json!(10), each![10.01, "9.99"], each![10.011, "inf"]);
    check("", Some(0.5), json!({"a": [1.0]}), each![{"a": [1.4]}], each![{"a": [1.6]}]);
}

#[test]
fn a_number_may_carry_a_unit_that_the_question_names() {
    check("How many hours?", None, json!(3), each!["3 hours", "3h"], each!["3 minutes", "3%"]);
    check("What is Ann's share in percent?", None, json!(3), each!["3%", "3 percent"], each!["3 s"]);
    check("She pays in euros.", None, json!(-3), each!["-€3", "-3 EUR"], each!["-$3", "€3"]);
    check("What is the total?", None, json!(3), each!["$3.00"], each!["3 cents", "3m"]);
    check("Weigh it, in kg.", None, json!(3), each!["3kg", "3 Kilograms"], each!["3 lb", "3 g", "3 pounds"]);
    check("A 2 km walk takes how many days?", None, json!(3), each!["3 days"], each!["3 weeks", "3 mi"]);
    check("Add 2 kg to it, in g.", None, json!(3), each!["3 g", "g = 3 grams"], each!["3 mg"]);
    check("It is 5 m wide. How long?", None, json!(3), each!["3 m", "3 metres"], each!["3 cm"]);
    check("A kg costs £1.50. And two?", None, json!(3), each!["3 pounds"], each!["3 lb"]);
    check("What does a litre of it weigh?", None, json!(3), each!["3 kg"], each!["3 gallons"]);
}

#[test]
fn text_is_read_in_any_case_and_without_marks_around_it() {
    check(
        "",
        None,
        json!("New York"),
        each!["\"new  york\".", "**NEW YORK**", "\\boxed{New York}"],
        each!["York", "New York or Boston"],
    );
    check("", None, json!("It rains."), each!["it rains"], each!["it rains not"]);
    check("", None, json!("007"), &[], each![7]);
    check(
        "",
        None,
        json!("* .\n. ."),
        each!["* .\r\n. .\r\n", "```\n* .\n. .\n```"],
        each![". .\n. .", "* . . .", "*", "."],
    );
    check("", None, json!(true), each!["Yes.", "TRUE"], each!["no", 1, "yes and no"]);
}

#[test]
fn a_list_keeps_its_order() {
    let right = each!["1, 2, 3", "(1, 2, 3)", "1 2 3", "1;2;3", "1\n2\n3\n", ["1", 2.0, 3], "```json\n[1,2,3]\n```", {"a": [1, 2, 3]}];
    check("", None, json!([1, 2, 3]), right, each!["3, 2, 1", "1, 2", "1, 2, 3, 4", "123", "[]"]);
    check(
        "",
        None,
        json!(["O'Neil", "New York"]),
        each!["o'neil, new york", "[\"O'Neil\", 'New York']"],
        each!["O'Neil New York"],
    );
    check(
        "",
        None,
        json!([[1, 2], [3, 4]]),
        each!["(1, 2), (3, 4)", "[(1, 2), (3, 4)]"],
        each!["1, 2, 3, 4"],
    );
    check("", None, json!([]), each!["()"], each!["[0]"]);
}

#[test]
fn an_object_has_each_key_once_and_no_other() {
    let right = each!["{'Count': 2, 'is_late': True}", "count: 2\nis_late: yes", "is_late=true, count=2"];
    let wrong = each![
        {"count": 2},
        {"count": 2, "is_late": true, "other": 1},
        {"count": 1, "Count": 2, "is_late": true},
        "{\"count\": 1, \"count\": 2, \"is_late\": true}",
        "count: 1, count: 2, is_late: true",
    ];
    check("", None, json!({"count": 2, "is_late": true}), right, wrong);
}

#[test]
fn a_wrong_answer_is_named_by_its_decoy_and_one_near_the_answer_is_found() {
    let decoys = vec![("halved it".into(), json!(6.5)), ("gave a word".into(), json!("none"))];
    let mut grader = ValueGrader { reader: ValueReader::new("", None), expected: json!(13), decoys };
    assert_eq!(grader.judge(&json!("6.50")).decoy.as_deref(), Some("halved it"));
    assert_eq!(grader.judge(&json!("None")).decoy.as_deref(), Some("gave a word"));
    assert_eq!(grader.judge(&json!(7)).decoy, None);
    assert_eq!(grader.method_too_close(), None);
    grader.reader = ValueReader::new("", Some(3.5));
    assert_eq!(grader.method_too_close(), Some("halved it"));
}

#[test]
fn latex_and_markdown_around_an_answer_do_not_count() {
    let right = each![
        r"\boxed{\$1{,}800}",
        r"\( \boxed{1800} \)",
        r"\[1,\!800\]",
        r"$\boxed{1800\text{ dollars}}$.",
        "#### 1800"
    ];
    check(
        "In dollars?",
        None,
        json!(1800),
        right,
        each![r"\boxed{1800}, \boxed{9}", r"\sqrt{1800}", r"1800\pi"],
    );
    check("", None, json!("O'Brien"), each![r"\boxed{\text{O'Brien}}", "O’Brien"], &[]);
    check("", None, json!([3, 1, 2]), each!["[3, 1, 2].", "**[3, 1, 2]**"], &[]);
    check("", None, json!({"a": 1, "b": 2, "c": 3}), each!["{'a': 1, 'b': 2,\n 'c': 3}."], &[]);
    check("", None, json!("(B)"), each!["B", "**(b)**"], each!["(B) or (C)", "(C)"]);
    check("", None, json!("B"), each!["(B)"], each!["B)("]);
}

#[test]
fn a_mark_without_its_pair_is_part_of_the_answer() {
    check("", None, json!("f"), each!["'f'"], each!["f'", "f*"]);
    check("", None, json!("ls"), each!["`ls`"], each!["ls *", "ls ."]);
}

#[test]
fn maths_is_read_in_any_spacing() {
    check("", None, json!("$10-4 n$"), each!["10-4n", r"\boxed{10 - 4n}"], each!["1 0-4n", "10+4n"]);
    check("", None, json!(r"\frac{1}{2}"), each![r"$\dfrac{1}{2}$", "1/2"], each!["2/1", "12"]);
    check("", None, json!("1/2"), each![r"\frac{1}{2}"], each![r"-\frac{1}{2}"]);
    check(
        "",
        None,
        json!(r"\left( 3, \frac{\pi}{2} \right)"),
        each![r"(3,\frac{\pi}{2})"],
        each![r"[3,\frac{\pi}{2})"],
    );
    check("", None, json!("rm a/ b"), &[], each!["rm a/b"]);
}

#[test]
fn an_item_on_a_line_of_its_own_may_hold_a_comma() {
    check("", None, json!(["Paris, France", "Oslo, Norway"]), each!["Paris, France\nOslo, Norway"], &[]);
    check("", None, json!([1200, 3400]), each!["1,200\n3,400"], each!["1,200"]);
    check("", None, json!([1, 2, 3]), each!["1, 2,\n3"], &[]);
}

#[test]
fn a_large_float_is_not_let_off_by_whole_units() {
    check("", None, json!(12_345_678_901_234.5), &[], each![12_345_678_901_235.5]);
    check("", Some(0.01), json!(12_345_678_901_234.5), &[], each![12_345_678_901_235.5]);
}

#[test]
fn text_is_handed_on_without_its_marks_and_in_its_own_case() {
    let read = |answer: &str, model| ValueReader::new("", None).read_like(&answer.into(), &model).unwrap();
    assert_eq!(read("Oslo\n", json!("Oslo")), "Oslo");
    assert_eq!(read("**oslo**.", json!("Oslo")), "oslo");
    assert_eq!(read("Bergen\n", json!("Oslo")), "Bergen");
    assert_eq!(read("a\nb", json!("a\nb\n")), "a\nb\n");
    assert_eq!(read("['Bergen', 'Oslo']", json!(["Oslo", "Bergen"])), json!(["Bergen", "Oslo"]));
}
