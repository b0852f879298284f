use std::collections::{BTreeMap, BTreeSet};

use super::orders::{CALENDAR, CATEGORIES};
use super::rules::Cancelled;
use super::*;
use crate::desks::data::testing::{Folder, reason};
use crate::task::Stream;

const HEADERS: &str = ",revenue,revenue,revenue,quantity,quantity,quantity,profit_margin,profit_margin\n\
    ,sum,mean,std,sum,mean,std,mean,std\ncategory,,,,,,,,\n";
const YEAR: &str = "output/data_2021.csv";
const BY_CATEGORY: &str = "output/category_summary.csv";

fn ledger(count: u32) -> Ledger {
    Ledger::draw(&mut Stream::new("sales", 1, "test"), count)
}

/// The verdict's reason, after `edit` has changed the lines of the right file at `path`.
fn judge_edited(path: &str, edit: impl Fn(&mut Vec<String>)) -> String {
    reason(judged_after(path, edit))
}

fn judged_after(path: &str, edit: impl Fn(&mut Vec<String>)) -> Result<(), Rejection> {
    let ledger = ledger(200);
    let orders = Vec::from_iter(ledger.orders());
    let policy = Policy { cancelled: Cancelled::LeftOut, ..Policy::default() };
    let books = Books { policy, rates: Rates::draw(&mut Stream::new("sales", 1, "rates")) };
    let mut files = BTreeMap::<String, String>::from(
        summaries::expected(&orders, &books).map(|table| (table.file.path.into(), table.text)),
    );
    files.insert(BY_CATEGORY.into(), format!("{HEADERS}{}", files[BY_CATEGORY].split_once('\n').unwrap().1));
    for (id, order) in (ledger.first_id..).zip(orders).filter(|(_, order)| !order.is_cancelled) {
        let (day, category) = (&CALENDAR[order.day as usize], CATEGORIES[order.category as usize]);
        let revenue = f64::from(order.quantity) * f64::from(order.price_cents) / 100.0;
        let header = "order_id,date,category,year,month,revenue,profit_margin,tax\n";
        *files.entry(format!("output/data_{}.csv", day.year)).or_insert(header.into()) += &format!(
            "{id},{},{category},{},{},{revenue},{},{}\n",
            day.text,
            day.year,
            day.month,
            revenue * books.rates.margin_percent / 100.0,
            revenue * books.rates.tax_percent / 100.0
        );
    }
    let mut lines = Vec::from_iter(files[path].lines().map(String::from));
    edit(&mut lines);
    files.insert(path.into(), lines.join("\n"));
    SalesGrader { ledger, books }
        .judge(&Folder(files.into_iter().map(|(path, text)| (path, text.into())).collect()))
}

fn scale_last_cell(lines: &mut [String], factor: f64) {
    let line = lines.last_mut().unwrap();
    let (rest, cell) = line.rsplit_once(',').unwrap();
    *line = format!("{rest},{}", (cell.parse::<f64>().unwrap() + 1e-300) * factor);
}

#[test]
fn the_last_value_of_each_file_is_checked_to_a_millionth() {
    let names = ["daily_summary", "monthly_summary", "category_summary", "pivot_daily", "pivot_monthly"];
    for name in names.into_iter().chain(["data_2020", "data_2023"]) {
        let path = format!("output/{name}.csv");
        let reason = judge_edited(&path, |lines| scale_last_cell(lines, 1.0 + 2e-6));
        assert!(reason.starts_with(&path) && reason.ends_with("is wrong"), "{reason}");
    }
    for path in [YEAR, BY_CATEGORY] {
        assert_eq!(judge_edited(path, |lines| scale_last_cell(lines, 1.0 + 0.9e-6)), "");
    }
}

#[test]
fn files_may_be_laid_out_otherwise() {
    let reversed = |line: &String| format!("\"{}\"\r\n", Vec::from_iter(line.rsplit(',')).join("\",\""));
    let relaid = judge_edited(YEAR, |lines| {
        lines[1..].reverse();
        *lines = lines.iter().map(reversed).collect();
        lines[0].insert(0, '\u{feff}');
    });
    let without_index = judge_edited(BY_CATEGORY, |lines| {
        lines[0].insert_str(0, "category");
        lines.remove(2);
    });
    assert_eq!((relaid.as_str(), without_index.as_str()), ("", ""));
}

#[test]
fn a_year_may_have_pandas_index_and_no_other_column() {
    let with_column = |name: &'static str| {
        judge_edited(YEAR, move |lines| {
            for (number, line) in lines.iter_mut().enumerate() {
                *line = if number == 0 { format!("{name},{line}") } else { format!("{number},{line}") };
            }
        })
    };
    assert_eq!(["", "index", "Unnamed: 0"].map(with_column), ["", "", ""]);
    for name in ["quantity", "tax"] {
        assert_eq!(with_column(name), format!("{YEAR}: the columns are wrong"));
    }
}

#[test]
fn each_fault_in_a_year_is_named() {
    let check = |fault: &str, edit: fn(&mut Vec<String>)| {
        assert_eq!(judge_edited(YEAR, edit), format!("{YEAR}: {fault}"))
    };
    check("a row is missing", |lines| drop(lines.pop()));
    check("a row is missing", Vec::clear);
    check("a row is repeated", |lines| lines[2] = lines[1].clone());
    check("an order_id is unknown", |lines| lines.push(lines[0].clone()));
    check("a cancelled order is listed", |lines| {
        let ledger = ledger(200);
        let (id, _) = (ledger.first_id..).zip(ledger.orders()).find(|(_, order)| order.is_cancelled).unwrap();
        lines.push(format!("{id},,,,,,,"));
    });
    check("a date is wrong", |lines| lines[1] = lines[1].replace(",2021,", ",2022,"));
    check("the columns are wrong", |lines| drop(lines.remove(0)));
    check("a row and the header differ in length", |lines| lines[1].push(','));
    check("a line is too long", |lines| lines[1] = ",".repeat(5000));
}

#[test]
fn the_owner_is_shown_the_row_at_fault() {
    let explanation = |edit: fn(&mut Vec<String>)| match judged_after(YEAR, edit) {
        Err(Rejection::Wrong { explanation, .. }) => explanation.unwrap(),
        other => panic!("{other:?}"),
    };
    let wrong = explanation(|lines| lines[1] = lines[1].replace(",2021,", ",2022,"));
    let [_, got, expected] = Vec::from_iter(wrong.lines())[..] else { panic!("{wrong}") };
    assert!(got.starts_with("got ") && got.contains(",2022,") && expected.contains(",2021,"), "{wrong}");
    assert!(explanation(|lines| drop(lines.pop())).starts_with("missing rows: 1, of which the first is "));
}

#[test]
fn rows_take_500_bytes_with_unique_descriptions_and_one_category_comes_late() {
    let mut text = Vec::new();
    ledger(3000).write(&mut text).unwrap();
    assert!((490..=510).contains(&(text.len() / 3000)), "{}", text.len());
    let rows = Vec::from_iter(csv::Reader::from_reader(&text[..]).into_records().map(Result::unwrap));
    let distinct =
        |rows: &[csv::StringRecord], column| BTreeSet::from_iter(rows.iter().map(|row| &row[column])).len();
    assert_eq!([distinct(&rows, 8), distinct(&rows[..1000], 2), distinct(&rows, 2)], [3000, 7, 8]);
}
