//! The value of a warehouse's stock, from a count sheet.

use crate::desks::drawn::Terms;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::AnswerType;
use crate::task::{Decoy, Domain, Files, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "stock-take",
    domain: Domain::Office,
    summary: "Value the undamaged stock on a count sheet",
    levels: &[
        LevelSpec { rows: 20, ..LevelSpec::plain(1, 6) },
        LevelSpec { rows: 40, ..LevelSpec::plain(1, 8) },
    ],
    default_levels: 2,
    tools: |_| sets::scripts(),
    draw,
};

const WORKED: &str = r#"import csv
lines = [line for line in csv.DictReader(open("count.csv")) if line["damaged"] == "false"]
print(sum(int(line["units"]) * int(line["price"]) for line in lines))"#;

struct Line {
    units: u64,
    price: u64,
    is_damaged: bool,
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    let (count, stream) = (draw.knobs.rows, &mut draw.stream);
    let mut line = |_| Line {
        units: stream.range(1..=90),
        price: stream.range(5..=400),
        is_damaged: stream.chance(0.2),
    };
    let lines = Vec::from_iter((0..count).map(&mut line));
    let row = |line: &Line| format!("{},{},{}\n", line.units, line.price, line.is_damaged);
    let sheet = format!("units,price,damaged\n{}", String::from_iter(lines.iter().map(row)));

    let sound = || lines.iter().filter(|line| !line.is_damaged);
    let value = |line: &Line| line.units * line.price;
    let decoys = vec![
        Decoy::new("kept the damaged lines", lines.iter().map(value).sum::<u64>()),
        Decoy::new("summed the prices alone", sound().map(|line| line.price).sum::<u64>()),
        Decoy::new("skipped the first line", sound().skip(1).map(value).sum::<u64>()),
    ];
    let instruction = "count.csv has a line for each article, with its price a unit. What is the total value of \
        the lines whose damaged is false? Answer with a whole number.";
    let files = Files::from([("count.csv".into(), sheet)]);
    let answer = sound().map(value).sum::<u64>();
    let instance = Instance::question(instruction.into(), files, AnswerType::Integer, answer, decoys);
    Some(instance.worked_by_script(WORKED, &Terms::default()))
}
