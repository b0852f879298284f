//! Tries answers on instances that they were not made for.

use std::sync::Arc;

use futures_util::{StreamExt, stream};

use crate::task::{Grader, Task};

/// For each of `answers`, how many of the instances at `seeds` it would solve.
pub async fn count_wins(
    task: &Arc<Task>,
    seeds: impl Iterator<Item = u64>,
    answers: &[String],
    cores: usize,
    faults: &mut Vec<String>,
) -> Vec<usize> {
    let generate = |seed| {
        let task = task.clone();
        tokio::spawn(async move { task.generate(seed).map(|instance| instance.grader) })
    };
    let mut graders = stream::iter(seeds).map(generate).buffered(16 * cores);
    let (mut plain, mut objects, mut files) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(grader) = graders.next().await {
        match grader {
            Ok(Ok(Grader::Answer { answer_type, expected })) => plain.push((answer_type, expected)),
            Ok(Ok(Grader::Json { numbers, expected })) => objects.push((numbers, expected)),
            Ok(Ok(Grader::Output { file, expected })) => files.push((file, expected)),
            Ok(Ok(Grader::Program(_) | Grader::World(_) | Grader::Work(_) | Grader::Suite(_))) => {}
            Ok(Err(error)) => faults.push(error.to_string()),
            Err(panic) => faults.push(panic.to_string()),
        }
    }
    let answers: Vec<_> = answers.iter().map(String::as_str).collect();
    let of_plain = by_reader(&plain).map(|(reader, expected)| reader.count_accepting(&answers, &expected));
    let of_objects =
        by_reader(&objects).map(|(reader, expected)| reader.count_accepting(&answers, &expected));
    let of_files = by_reader(&files).map(|(reader, expected)| reader.count_accepting(&answers, &expected));
    let add = |sums: Vec<usize>, counts: Vec<usize>| {
        sums.iter().zip(counts).map(|(sum, count)| sum + count).collect()
    };
    of_plain.chain(of_objects).chain(of_files).fold(vec![0; answers.len()], add)
}

/// Neighbours that read answers alike, so that each answer is read once for them all.
fn by_reader<T: PartialEq>(graders: &[(T, String)]) -> impl Iterator<Item = (&T, Vec<&str>)> {
    let runs = graders.chunk_by(|(one, _), (other, _)| one == other);
    runs.map(|alike| (&alike[0].0, alike.iter().map(|(_, expected)| expected.as_str()).collect()))
}
