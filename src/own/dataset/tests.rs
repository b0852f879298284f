use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::error::DatasetError;
use super::file::Dataset;

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Dataset, DatasetError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    Dataset::read(&path)
}

/// The questions and answers of one split, as a list of pairs.
fn pairs(dataset: &Dataset, is_test: bool) -> Value {
    let rows = (0..dataset.len(is_test)).map(|index| dataset.row(is_test, index));
    rows.map(|row| json!([row.question, row.answer])).collect()
}

#[track_caller]
fn check(name: &str, content: &str, train: &Value) {
    let dataset = read(name, content).unwrap_or_else(|error| panic!("{content:?}: {error}"));
    assert_eq!((&pairs(&dataset, false), dataset.len(true)), (train, 0), "{content:?}");
}

#[track_caller]
fn check_refusal(name: &str, content: impl AsRef<[u8]>, expected: &str) {
    let message = read(name, content).unwrap_err().to_string();
    assert!(message.starts_with(expected), "{message}");
}

fn sums(numbers: impl Iterator<Item = usize>) -> Dataset {
    let rows: String = numbers.map(|n| format!("What is {n} + 1?,{}\n", n + 1)).collect();
    read("sums.csv", format!("question,answer\n{rows}")).unwrap()
}

#[test]
fn a_table_is_read_however_it_was_saved() {
    let rows = json!([["One?", "1"], ["Two?", "2"]]);
    for content in [
        "question,answer\nOne?,1\nTwo?,2",
        "\u{feff}question,answer\r\nOne?,1\r\nTwo?,2\r\n",
        "question,answer\rOne?,1\rTwo?,2\r",
        "question;answer\nOne?;1\nTwo?;2\n",
        "question\tanswer\nOne?\t1\nTwo?\t2\n",
        " QUESTION , Answer\u{a0}\n One? , 1\nTwo?,2 \n",
        "\"question\", \"answer\"\n\"One?\", \"1\"\n\"Two?\" ,\"2\"\n",
        "\n\nquestion,answer\n\nOne?,1\n,\n  \n,,,\nTwo?,2\n\n",
        "Quiz, part 1\nQuestion\n;\nquestion;answer\nOne?;1\nTwo?;2\n",
        "\"A title\non two lines\",\nquestion,answer\nOne?,1\nTwo?,2\n",
        "sep=;\r\nquestion;answer\r\nOne?;1\r\nTwo?;2\r\n",
        "\u{feff}\"sep=|\"\nquestion|answer\nOne?|1\nTwo?|2\n",
        ",target,problem,note\n0,1,One?,easy\n1,2,Two?\n",
        "question,answer,note\nOne?,1,easy,\nTwo?,2,,\n",
        "question,answer\nOne?,1\nTwo?,2,\n",
        "question,answer\nOne?,1\n\u{feff}question,answer\nTwo?,2\n",
    ] {
        check("quiz.CSV", content, &rows);
    }
}

#[test]
fn json_lines_are_read_however_they_were_saved() {
    let rows = json!([["One?", 1], ["Two?", 2]]);
    for content in [
        "{\"question\":\"One?\",\"answer\":1}\n{\"answer\":2,\"question\":\"Two?\",\"id\":{\"a\":[]}}",
        "\u{feff}{\" Prompt\":\"One?\",\"TARGET \":1}\r\n \r\n\u{feff}{\"prompt\":\" Two?\",\"target\":2}\r\n",
        "{\"problem\":\"One?\",\"answer\":1}\n{}\n{\"problem\":null,\"id\":null}\n{\"problem\":\"Two?\",\"answer\":2}",
    ] {
        check("quiz.JsonL", content, &rows);
    }
}

#[test]
fn a_quoted_cell_keeps_its_lines_quotes_and_separators() {
    let content =
        "question,answer\r\n\"Say \"\"é\"\",\r\n\r\nthen; stop\" ,\" \"\"é\"\"\"\r\nA 5\" nail?,\"a, b\"\r\n";
    check("q.csv", content, &json!([["Say \"é\",\n\nthen; stop", "\"é\""], ["A 5\" nail?", "a, b"]]));
}

#[test]
fn the_first_of_a_columns_names_wins() {
    let rows = json!([["One?", "1"]]);
    check("q.csv", "problem,target,prompt,answer,question\nx,x,x,1,One?", &rows);
    check("q.jsonl", r#"{"problem": "x", "target": "x", "prompt": "One?", "answer": "1"}"#, &rows);
}

#[test]
fn a_json_answer_keeps_its_type_and_its_digits() {
    for answer in
        ["0", "false", "[]", "1.10", "123456789012345678901234567890", r#"{"a":[1,"3,5"]}"#, r#""007""#]
    {
        let dataset = read("q.jsonl", format!(r#"{{"question": "One?", "answer": {answer}}}"#)).unwrap();
        assert_eq!(dataset.row(false, 0).answer.to_string(), answer);
    }
}

#[test]
fn the_text_before_the_last_mark_is_dropped() {
    let rows = json!([["One? #### x", "1,000"]]);
    check("q.jsonl", r#"{"question": "One? #### x", "answer": "So #### 5\n#### 1,000\n"}"#, &rows);
    check("q.csv", "question,answer\nOne? #### x,\"So #### 5\n#### 1,000\"", &rows);
    check("q.csv", "question;answer\nOne? #### x;So #### 1,000", &rows);
}

#[test]
fn a_chat_gives_its_contents() {
    let chat = json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "One?"},
    ]);
    let rows = json!([["Be brief.\n\nOne?", "1"]]);
    check("q.jsonl", &json!({"prompt": chat, "answer": "1"}).to_string(), &rows);
}

#[test]
fn only_a_number_between_semicolons_has_a_decimal_comma() {
    for (cell, answer) in [
        ("3,5", "3.5"),
        ("-0,125", "-0.125"),
        ("1.234,5", "1234.5"),
        ("1\u{a0}234,5", "1234.5"),
        ("1,5E-03", "1.5E-03"),
        ("1,2340", "1.2340"),
        ("3.5", "3.5"),
        ("1,2,3", "1,2,3"),
        ("3, 5", "3, 5"),
        ("1,234.5", "1,234.5"),
        ("Paris, France", "Paris, France"),
    ] {
        check("q.csv", &format!("question;answer\n2,5?;{cell}"), &json!([["2,5?", answer]]));
    }
    check("q.csv", "question,answer\nOne?,\"3,5\"", &json!([["One?", "3,5"]]));
    check("q.csv", "question\tanswer\nOne?\t3,5", &json!([["One?", "3,5"]]));
    check("q.csv", "question;answer\nOne?;3,5\nTwo?;2.25", &json!([["One?", "3.5"], ["Two?", "2.25"]]));
    for content in ["question;answer\nOne?;1,234\nTwo?;3,5", "question;answer\nOne?;1.234\nTwo?;3.5"] {
        check("q.csv", content, &json!([["One?", "1.234"], ["Two?", "3.5"]]));
    }
}

#[test]
fn a_bad_table_is_refused_with_its_line() {
    for (content, expected) in [
        ("", "the file has no rows"),
        ("question,answer\n,\n", "the file has no rows"),
        (
            "Quiz\n\nFrage;Answer\na, b, c;1",
            "line 3: there is no column `question` or `prompt` or `problem`. The columns found are \"Frage\", \"Answer\"",
        ),
        (
            "question\nOne?",
            "line 1: there is no column `answer` or `target`. The columns found are \"question\"",
        ),
        ("question,answer,Answer\nOne?,1,2", "line 1: two columns are named `answer`"),
        ("sep=,\r\nquestion,answer\r\n\"a\r\nb\",1\r\n\r\n\r\nTwo?, \r\n", "line 7: the answer is empty"),
        ("question,answer\nOne?", "line 2: the answer is empty"),
        ("question,answer\nOne?,So ####", "line 2: the answer is empty"),
        ("question,answer\n,1", "line 2: the question is empty"),
        ("question,answer\nOne, or two?,1", "line 2: the row has 3 cells, but the header has 2"),
        ("question,answer,note\nOne?,1,\nOne, or two?,1,", "line 3: the row has 4 cells"),
        ("question,answer,note\nOne, or two?,1,\nOne?,1,", "line 2: the row has 4 cells"),
        ("question,answer\n\"One?,1\n\"Two?\",2\n", "line 2: a quote opens a cell"),
        ("question,answer\nOne?,\"1\nTwo?,2\n", "line 2: a quote opens a cell"),
        ("question,answer\nOne?,\"1", "line 2: a quote opens a cell"),
        ("question\tanswer\n\"One\" is?\t1", "line 2: a quote opens a cell"),
        ("question,answer,split\nOne?,1,holdout", "line 2: the split \"holdout\" is unknown"),
        ("question,answer,split\nOne?,1,", "line 2: the split \"\" is unknown"),
        ("question;answer\nOne?;1.234\nTwo?;3,5", "line 2: the mark in the answer \"1.234\" may set off"),
        ("question;answer\nOne?;3.5\nTwo?;1,234", "line 3: the mark in the answer \"1,234\" may set off"),
        ("question;answer\nOne?;35\nTwo?;1,000", "line 3: the mark in the answer \"1,000\" may set off"),
    ] {
        check_refusal("q.csv", content, expected);
    }
}

#[test]
fn a_bad_json_line_is_refused_with_its_number() {
    for (line, expected) in [
        (r#"{"question": "Two?", "answer": 2"#, "each line must be one JSON object: EOF"),
        (r#"["Two?", 2]"#, "each line must be one JSON object"),
        (
            r#"{"question": "Two?", "result": 2}"#,
            "there is no column `answer` or `target`. The columns found are",
        ),
        (r#"{"question": "Two?", "answer": 2, "Answer": 3}"#, "two columns are named `answer`"),
        (
            r#"{"prompt": "Two?", "answer": 2}"#,
            "the row has `prompt`, `answer`, but the first row has `question`",
        ),
        (
            r#"{"question": "Two?", "answer": 2, "split": "test"}"#,
            "the row has `question`, `answer`, `split`,",
        ),
        (r#"{"question": "Two?", "answer": null}"#, "the answer is empty"),
        (r#"{"question": " ", "answer": 2}"#, "the question is empty"),
        (r#"{"question": null, "answer": null, "id": 2}"#, "the question is empty"),
        (r#"{"question": ["Two?"], "answer": 2}"#, "the question must be text"),
        (
            r#"{"question": [{"role": "user", "content": [{"type": "image"}]}], "answer": 2}"#,
            "the question must",
        ),
    ] {
        let content = format!("{{\"question\": \"One?\", \"answer\": 1}}\r\n\r\n{line}\r\n");
        check_refusal("q.jsonl", content, &format!("line 3: {expected}"));
    }
}

#[test]
fn a_file_that_is_not_a_dataset_in_utf8_is_refused() {
    check_refusal("q.csv", b"question,answer\nOne?,1\nCaf\xe9?,2\n", "line 3: the text is not UTF-8");
    let utf16 = Vec::from_iter("\u{feff}question,answer\n".encode_utf16().flat_map(u16::to_le_bytes));
    check_refusal("q.csv", utf16, "line 1: the text is not UTF-8");
    check_refusal("q.json", "{}", "a dataset's name must end in .jsonl, .csv or .tsv");
    let absent = tempfile::tempdir().unwrap().path().join("q.csv");
    assert!(matches!(Dataset::read(&absent), Err(DatasetError::Unreadable(_))));
}

#[test]
fn a_split_column_decides() {
    let content = "question,answer,Split\na,1,train\nb,2,TEST\nc,3, Train\nd,4,validation\ne,5,dev\nf,6,eval";
    let dataset = read("q.csv", content).unwrap();
    assert_eq!(pairs(&dataset, false), json!([["a", "1"], ["c", "3"]]));
    assert_eq!(pairs(&dataset, true), json!([["b", "2"], ["d", "4"], ["e", "5"], ["f", "6"]]));

    let only_test = read("q.jsonl", r#"{"question": "b", "answer": 2, "split": "test"}"#).unwrap();
    assert_eq!((only_test.len(false), only_test.len(true)), (0, 1));
}

/// The expected rows were computed with Python's `hashlib`.
#[test]
fn a_hash_of_the_question_puts_a_tenth_in_test() {
    let [first, second, third] =
        [6, 13, 18].map(|n| json!([format!("What is {n} + 1?"), (n + 1).to_string()]));
    assert_eq!(pairs(&sums(0..27), true), json!([first, second, third]));
    assert_eq!(pairs(&sums((7..27).rev()), true), json!([third, second]));
    let many = sums(0..2000);
    assert_eq!((many.len(false), many.len(true)), (1824, 176));
}

#[test]
fn the_hash_keeps_a_retyped_question_in_its_split() {
    let rows: String =
        (0..2000).map(|n| format!("What is {n} + 1?,1\n\"WHAT  is\n{n}\u{a0}+ 1?\",2\n")).collect();
    let dataset = read("q.csv", format!("question,answer\n{rows}")).unwrap();
    let once = sums(0..2000);
    assert_eq!(dataset.len(true), 2 * once.len(true));
    for index in 0..once.len(true) {
        assert_eq!(dataset.row(true, 2 * index).question, once.row(true, index).question);
    }
}

#[test]
fn a_question_may_repeat_within_a_split_but_not_across_them() {
    let content = "question,answer,split\nOne?,1,test\nA b?,2,train\nA b?,2,train\nOne?,1,dev\n";
    let dataset = read("q.csv", content).unwrap();
    assert_eq!((dataset.len(false), dataset.len(true)), (2, 2));
    check_refusal(
        "q.csv",
        format!("{content}One?,1,train\na  B?,2,test"),
        "line 4: the question is in train here and in test on line 7. Keep each question in one split \
         (questions in both: 2)",
    );
}

#[test]
fn a_single_row_is_for_training_whatever_its_hash() {
    for number in [6, 7] {
        let dataset = sums(number..=number);
        assert_eq!((dataset.len(false), dataset.len(true)), (1, 0));
    }
}

#[test]
fn the_digest_follows_the_rows_and_not_how_they_were_saved() {
    let digest = |rows: &str| read("q.csv", format!("question,answer,split\n{rows}")).unwrap().digest();
    let original = digest("a,1,train\nb,2,train");
    let saved_again = "\u{feff}Prompt;Target;Split\r\na;1;train\r\n;;\r\nb;2;train\r\n";
    assert_eq!(read("other.csv", saved_again).unwrap().digest(), original);
    for changed in
        ["a,1,train\nb,3,train", "a,1,train\nc,2,train", "a,1,train\nb,2,test", "b,2,train\na,1,train"]
    {
        assert_ne!(digest(changed), original, "{changed}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_table_is_read_or_refused(body in "[a1,;\t\" \r\n#.é\u{feff}]{0,40}", separator in "[,;\t]") {
        if let Ok(dataset) = read("q.csv", format!("question{separator}answer\n{body}")) {
            assert_ne!(pairs(&dataset, false), json!([]));
        }
    }

    #[test]
    fn a_cell_that_a_csv_writer_saved_comes_back(question in " ?[a\"][a,;\t\" \né]{0,12}") {
        let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
        writer.write_record(["question", "answer"]).unwrap();
        writer.write_record([question.as_str(), "1"]).unwrap();
        let dataset = read("q.csv", writer.into_inner().unwrap()).unwrap();
        assert_eq!(dataset.row(false, 0).question, question.trim());
    }
}

#[test]
fn the_walls_of_a_grid_are_no_mark_of_a_final_answer() {
    for grid in ["#\n####\n##", "#S.#\n####", "..\n####..", "#### S\n#....E", "####"] {
        check("q.jsonl", &json!({"question": "One?", "answer": grid}).to_string(), &json!([["One?", grid]]));
    }
}

#[test]
fn a_decimal_comma_is_read_beside_a_unit() {
    check("q.csv", "question;answer\nOne?;12,5%", &json!([["One?", "12.5%"]]));
    check("q.tsv", "question\tanswer\nOne?\t12.5%", &json!([["One?", "12.5%"]]));
    check("q.csv", "question;answer\nOne?;1.234,50 €", &json!([["One?", "1234.50€"]]));
}
