//! `deskgym arena pack`

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use jiff::Timestamp;

use crate::arena::checklist::Status;
use crate::arena::contract::{self, MAX_TOKENS};
use crate::arena::folder::Folder;
use crate::arena::image::Image;
use crate::arena::pack::Plan;
use crate::arena::shares::Shares;
use crate::arena::task_list;
use crate::cli::options::LevelsOption;
use crate::cli::output::print;
use crate::cli::own_tasks::OwnTasks;
use crate::desks::Catalog;
use crate::interface::Interface;

#[derive(clap::Args)]
#[command(mut_arg("levels", |levels| {
    levels.help("The levels to choose from without --tasks, as 7, 4-6, 4,7,10 or all [default: 1-6, and all of your own]")
}))]
pub struct Args {
    /// The name that you will push the image under, on ghcr.io or docker.io
    #[arg(long, value_name = "REF")]
    image: Image,
    /// The Hugging Face dataset that you will upload the task list to
    #[arg(long, value_name = "OWNER/NAME", value_parser = dataset_name)]
    dataset: String,
    /// A file of task ids, as select writes it [default: equal shares of the domains]
    #[arg(long, value_name = "FILE", conflicts_with = "levels")]
    tasks: Option<PathBuf>,
    #[command(flatten)]
    levels: LevelsOption,
    /// The interface that the model is trained on
    #[arg(long, default_value = "tools", ignore_case = true)]
    interface: Interface,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The submission's id, which no account may have used [default: the dataset's owner and the time]
    #[arg(long)]
    id: Option<String>,
    /// The name on the leaderboard
    #[arg(long, default_value = "Deskgym")]
    name: String,
    /// The https address of your source code
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    /// The least completion budget of a task; give the one that you screened with
    #[arg(long, value_name = "N", default_value_t = 8192,
          value_parser = value_parser!(u64).range(1..=MAX_TOKENS))]
    completion_tokens: u64,
    #[command(flatten)]
    own: OwnTasks,
}

/// It may be pasted as its page's address.
fn dataset_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_end_matches('/');
    let name = name.split_once("/datasets/").map_or(name, |(_, name)| name);
    contract::is_dataset(name).then(|| name.to_owned()).ok_or("expected OWNER/NAME")
}

pub fn run(args: Args, catalog: &Catalog) -> Result<()> {
    let catalog = &args.own.with(catalog.clone())?;
    let (task_list, choice_note) = match &args.tasks {
        Some(path) => (task_list::read(path, catalog).map_err(|error| args.own.explain(error))?, None),
        None => {
            let shares = Shares::choose(catalog, args.levels.get(), args.interface)?;
            let note = shares.to_string();
            (shares.chosen, Some(note))
        }
    };
    let owner = args.dataset.split('/').next().unwrap_or_default();
    let plan = Plan {
        id: args
            .id
            .unwrap_or_else(|| format!("{owner}-deskgym-{}", Timestamp::now().strftime("%Y%m%d-%H%M%S"))),
        name: args.name,
        image: args.image,
        dataset: args.dataset,
        source: args.source,
        interface: args.interface,
        task_list,
        least_completion_tokens: args.completion_tokens,
        extra_packages: args.own.sandbox.extra_packages(),
    };
    let folder = Folder::at(&args.out);
    plan.write(&folder)?.with(Status::Warn).for_each(|warning| eprintln!("{warning}"));
    eprintln!("Packed {} in {}. Tasks: {}.", plan.id, folder.path.display(), plan.task_list.len());
    if let Some(note) = choice_note {
        eprintln!("{note}");
    }
    if plan.image.digest.is_some() {
        eprintln!(
            "The image is named by its digest, so it must already have been built and pushed as below."
        );
    }
    if plan.has_own_tasks() {
        eprintln!(
            "Copy your own tasks to tasks/ in the checkout. The public image will hold their source, tests and \
             answers, and a host without Landlock will refuse them."
        );
    }
    eprintln!("Next, in the checkout:\n");
    Ok(print(plan.next_steps(&folder)?.join("\n"))?)
}
