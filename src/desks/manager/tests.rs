use serde_json::json;

use super::*;
use crate::graders::Goal;

const FAR: &str = "2099-12-31";

type Step = Box<dyn Fn(&mut Board) -> Result<String, String>>;

fn board(level: Level) -> Board {
    Board::new(level, date(2030, 6, 15))
}

fn add(title: &str, priority: &str, deadline: &str, depends_on: &[&str]) -> Step {
    let [title, priority, deadline, depends_on] =
        [json!(title), json!(priority), json!(deadline), json!(depends_on)];
    Box::new(move |board| board.add(&title, &priority, &deadline, &depends_on))
}

fn complete(title: &str) -> Step {
    let title = json!(title);
    Box::new(move |board| board.complete(&title))
}

fn list() -> Step {
    Box::new(|board| Ok(board.list()))
}

fn scores(level: Level, steps: &[Step]) -> Vec<i32> {
    let mut board = board(level);
    let play = |step: &Step| {
        step(&mut board).unwrap();
        let thousandths = level.thousandths(board.progress());
        assert_eq!(board.verdict().is_solved(), thousandths == 1000);
        thousandths
    };
    steps.iter().map(play).collect()
}

#[test]
fn the_23_scores_of_the_originals_transcripts_are_reproduced() {
    let easy = [
        add("Buy groceries", "Low", "", &[]),
        add("Call dentist", "Normal", "", &[]),
        add("Review PR", "High", "", &[]),
        list(),
    ];
    assert_eq!(scores(Level::Easy, &easy), [110, 220, 330, 1000]);
    let medium = [
        add("Fix critical bug", "High", FAR, &[]),
        add("Deploy hotfix", "High", "2020-01-01", &[]),
        add("Write release notes", "Normal", FAR, &[]),
        add("Standup prep", "Low", FAR, &[]),
        complete("Fix critical bug"),
        complete("Deploy hotfix"),
    ];
    assert_eq!(scores(Level::Medium, &medium), [210, 420, 560, 770, 860, 710]);
    let hard = [
        add("Reproduce bug", "High", FAR, &[]),
        add("Write tests", "Normal", FAR, &[]),
        add("Write fix", "High", FAR, &["Reproduce bug"]),
        add("Code review", "Normal", FAR, &["Write fix", "Write tests"]),
        add("Deploy", "Low", FAR, &["Code review"]),
        complete("Reproduce bug"),
        complete("Write tests"),
        complete("Write fix"),
        complete("Code review"),
        complete("Deploy"),
    ];
    assert_eq!(scores(Level::Hard, &hard), [186, 310, 508, 656, 804, 869, 946, 990, 990, 1000]);
    let violation =
        [add("Task A", "High", FAR, &[]), add("Task B", "Normal", FAR, &["Task A"]), complete("Task B")];
    assert_eq!(scores(Level::Hard, &violation), [186, 322, 142]);
}

#[test]
fn a_list_counts_toward_the_goal_only_after_the_adds() {
    let low = |title| add(title, "Low", "", &[]);
    let steps = [list(), low("a"), low("b"), low("c"), list(), add("d", "High", "", &[]), list()];
    assert_eq!(scores(Level::Easy, &steps), [120, 230, 340, 450, 850, 450, 1000]);
}

#[test]
fn a_refused_command_changes_nothing() {
    let mut board = board(Level::Hard);
    for step in [add("a", "high", " 2030-06-15 ", &[]), complete(" A ")] {
        step(&mut board).unwrap();
    }
    let before = format!("{board:?}");
    assert_eq!(board.view()["violations"], json!([]), "a deadline of today is not missed");
    for (step, remedy) in [
        (add(" ", "Low", FAR, &[]), "A title is text"),
        (add(&"x".repeat(201), "Low", FAR, &[]), "A title is text"),
        (add("A", "Low", FAR, &[]), "already a task"),
        (add("b", "Urgent", FAR, &[]), "Low, Normal or High"),
        (add("b", "Low", "2030-02-30", &[]), "real date"),
        (add("b", "Low", "tomorrow", &[]), "real date"),
        (add("b", "Low", FAR, &["a", "A"]), "twice"),
        (add("b", "Low", FAR, &["b"]), "no task \"b\""),
        (complete("b"), "no task \"b\""),
        (complete("a"), "complete already"),
    ] {
        let message = step(&mut board).unwrap_err();
        assert!(message.contains(remedy), "{message}");
        assert_eq!(format!("{board:?}"), before);
    }
}

#[test]
fn a_late_and_early_completion_records_one_violation_of_each_kind() {
    let mut board = board(Level::Hard);
    let steps = [
        add("a", "", "", &[]),
        add("b", "", "", &[]),
        add("c", "", "2030-06-14", &["a", "b"]),
        complete("c"),
    ];
    for step in steps {
        step(&mut board).unwrap();
    }
    let expected =
        ["DEP VIOLATION: \"c\" was completed before \"a\".", "DEADLINE MISSED: \"c\" was due on 2030-06-14."];
    assert_eq!(board.view()["violations"], json!(expected));
}
