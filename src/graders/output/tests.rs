use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::graders::Tolerance;

const TABLE: &str = "station,days,p\n007,3,0.5\n012,1,2e-14\n";
const OBJECT: &str = r#"{"id": "Q7", "s": -12, "share": 61.5}"#;

fn table() -> OutputFile {
    let values = vec![Field::integer("days"), Field::number("p", Tolerance::Relative(0.01))];
    OutputFile::table("out.csv", vec![Field::text("station")], values)
}

fn object() -> OutputFile {
    let share = Field::percent("share", Tolerance::Absolute(0.5));
    OutputFile::object("out.json", vec![Field::text("id"), Field::integer("s"), share])
}

fn fault(file: &OutputFile, text: &str, expected: &str) -> String {
    let difference = |given| file.difference(&given, &file.read(expected).unwrap(), 1.0).unwrap_or_default();
    file.read(text).map_or_else(|reason| reason, difference)
}

#[test]
fn a_table_is_read_however_it_was_saved() {
    for text in [
        "p,station,days\n2e-14,012,1\n0.505,007,3",
        "\u{feff}\"station\",\"days\",\"p\"\r\n\"007\",\"3\",\"0.5\"\r\n\"012\",\"1\",\"2E-14\"\r\n\r\n",
        ",station,days,p\n0,007,3.0,.5\n1,012,1.0,0.00000000000002\n",
        ",index,Unnamed: 0,station,days,p\n0,4,4,007,3,0.5\n1,9,9,012,1,2e-14\n",
        "Station, Days, P\r\r\n007, 3, 0.5\r\r\n,,\n012, 1.000e+00, 2e-14\r\r\n",
        "Flood results\n\nstation;days;p\n007;3;0.5\n012;1;2e-14\n",
        "# station,days,p\n007,3.000000000000000000e+00,5.0e-01\n012,1.0e+00,2.0e-14\n",
        "```csv\nstation,days,p\n007,3,0.5\n012,1,2 × 10^−14\n```\n",
        "station\tdays\tp\n007\t3\t0.5\n012\t1\t2e-14\n",
    ] {
        assert_eq!(fault(&table(), text, TABLE), "", "{text:?}");
    }
}

#[test]
fn a_faulty_table_is_told_why() {
    for (text, reason) in [
        (" \n", "the file is empty"),
        ("007,3,0.5\n012,1,2e-14\n", "the header is missing"),
        ("station,days\n007,3\n012,1\n", "the column p is missing"),
        ("station,days,p,p\n007,3,0.5,0.6\n012,1,2e-14,0\n", "the column p is repeated"),
        ("station,days,p,or\n007,3,0.5,4\n012,1,2e-14,2\n", "there is an extra column"),
        ("station,days,p\n007,3,0.5\n012,1,2e-14,0\n", "a row and the header differ in length"),
        ("station,days,p\n007,3,0.5\n", "a row is missing"),
        ("station,days,p\n7,3,0.5\n12,1,2e-14\n", "a row is missing"),
        ("station,days,p\n007,3,0.5\n012,1,2e-14\n013,0,1\n", "there is an extra row"),
        ("station,days,p\n007,3,0.5\n012,1,2e-14\n007,3,0.5\n", "a row is repeated"),
        ("station,days,p\n007,3.5,0.5\n012,1,2e-14\n", "days is not a whole number"),
        ("station,days,p\n007,3,nan\n012,1,2e-14\n", "p holds no number"),
        ("station,days,p\n007,3,1e999\n012,1,2e-14\n", "p is not a finite number"),
        ("station,days,p\n007,3,\n012,1,2e-14\n", "p is empty"),
        ("station,days,p\n007,3,\"0,5\"\n012,1,2e-14\n", "p is not a well-formed number"),
        ("station,days,p\n007,4,0.5\n012,1,2e-14\n", "days is wrong"),
        ("station,days,p\n007,3,0.5051\n012,1,2e-14\n", "p is wrong"),
        ("station,days,p\n007,3,0.5\n012,1,0\n", "p is wrong"),
    ] {
        assert_eq!(fault(&table(), text, TABLE), reason, "{text:?}");
    }
}

#[test]
fn an_object_has_exactly_its_keys() {
    for (text, reason) in [
        ("\u{feff}{\r\n\"share\": \"62 %\", \"S\": -12.0, \"id\": \"q7\"}\r\n", ""),
        (r#"[{"id": "Q7", "s": -12, "share": 61.5}]"#, ""),
        (r#"[{"id": "Q7", "s": -12, "share": 61.5}, {"id": "Q8"}]"#, "the file is not one JSON object"),
        (r#"{"id": "Q7", "s": -12}"#, "the key share is missing"),
        (r#"{"id": "Q7", "s": 0, "s": -12, "share": 61.5}"#, "the key s is repeated"),
        (r#"{"id": "Q7", "s": -12, "share": 61.5, "or": 1}"#, "there is an extra key"),
        (r#"{"id": "Q7", "s": -12, "share": [61.5, 70]}"#, "share is not a single value"),
        (r#"{"id": "Q7", "s": true, "share": 61.5}"#, "s is neither text nor a number"),
        (r#"{"id": "Q7", "s": -12, "share": NaN}"#, "the file is not one JSON object"),
        (r#"{"id": "Q7", "s": -12, "share": 61.5} {}"#, "the file is not one JSON object"),
        (r#"{"id": "Q7", "s": 12, "share": 61.5}"#, "s is wrong"),
    ] {
        assert_eq!(fault(&object(), text, OBJECT), reason, "{text:?}");
    }
}

#[test]
fn a_single_value_may_not_hedge() {
    let file = OutputFile::single("period.txt", Field::number("period", Tolerance::Relative(0.005)));
    assert_eq!(fault(&file, "\u{feff}4.01 days\r\n", "4"), "");
    assert_eq!(fault(&file, "4.03", "4"), "period is wrong");
    assert_eq!(fault(&file, "4\n8\n", "4"), "period holds more than one number");
}

#[test]
fn a_tolerance_can_be_wider_for_one_key() {
    let pick = Field::number("at", Tolerance::Absolute(10.0)).wider_for("S", 2.0);
    let file = OutputFile::table("picks.csv", vec![Field::text("phase")], vec![pick]);
    let reasons = ["P,110\nS,220", "P,111\nS,200", "P,100\nS,221"]
        .map(|rows| fault(&file, &format!("phase,at\n{rows}"), "phase,at\nP,100\nS,200"));
    assert_eq!(reasons, ["", "at is wrong", "at is wrong"]);
}

#[test]
fn a_margin_widens_tolerances_and_leaves_exact_fields_exact() {
    let differs = |text: &str| {
        object().difference(&object().read(text).unwrap(), &object().read(OBJECT).unwrap(), 3.0).is_some()
    };
    assert!(!differs(&OBJECT.replace("61.5", "62.9")));
    assert!(differs(&OBJECT.replace("61.5", "63.1")) && differs(&OBJECT.replace("-12", "-11")));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_never_panics_and_is_never_quoted(cut in 0..38_usize, junk in "[,;\"\r\n{}:é\0-]{0,6}") {
        for (file, text) in [(table(), TABLE), (object(), OBJECT)] {
            let (before, after) = text.split_at(cut.min(text.len()));
            let reason = fault(&file, &format!("{before}{junk}☃{after}"), text);
            prop_assert!(!reason.contains('☃'));
        }
    }
}
