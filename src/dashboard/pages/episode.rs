//! One episode, as a conversation, and why it ended as it did.

use askama::Template;

use super::conversation::Conversation;
use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::episode::{Finding, GradedFile};
use crate::server::{HttpError, picture_type};
use crate::store::{Reader, ReviewRow};
use crate::text::clip;

const MAX_FILE_CHARS: usize = 20_000;

#[derive(Template)]
#[template(path = "episode.html")]
struct EpisodePage<'a> {
    context: &'a Context,
    conversation: Conversation,
    review: ReviewRow,
    files: Vec<ShownFile>,
    /// What the episode changed in its state, if the task tells.
    changes: Option<String>,
}

struct ShownFile {
    name: String,
    size: u64,
    address: String,
    content: Content,
    is_whole: bool,
}

enum Content {
    Picture,
    Text(String),
    Binary,
    /// It was over the cap.
    Missing,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    context.allow_carried();
    let no_such = || HttpError::not_found("No episode has this id.");
    let id = context.visit.id.parse().map_err(|_| no_such())?;
    let mut transcript = log.transcript(id)?.ok_or_else(no_such)?;
    let review = transcript.review.take().unwrap_or_default();
    let shown =
        |(number, file)| ShownFile::new(file, context.url(&format!("/api/episodes/{id}/files/{number}")));
    let (changes, files): (Vec<_>, Vec<_>) =
        log.graded_files(id)?.into_iter().enumerate().partition(|(_, file)| file.name == GradedFile::CHANGES);
    let changes = changes.first().map(|(_, file)| String::from_utf8_lossy(&file.bytes).into_owned());
    let files = files.into_iter().map(shown).collect();
    let conversation = Conversation::new(transcript, &context.service.catalog);
    Ok(EpisodePage { context, conversation, review, files, changes }.render()?)
}

impl ShownFile {
    fn new(GradedFile { name, size, bytes }: GradedFile, address: String) -> Self {
        let content = if bytes.is_empty() && size > 0 {
            Content::Missing
        } else if picture_type(&bytes).is_some() {
            Content::Picture
        } else if bytes.contains(&0) {
            Content::Binary
        } else {
            Content::Text(clip(&String::from_utf8_lossy(&bytes), MAX_FILE_CHARS))
        };
        Self { name, size, address, content, is_whole: bytes.len() as u64 == size }
    }
}

impl EpisodePage<'_> {
    /// The whole answer. The episode's own row has only the start and the end of a long one.
    fn given(&self) -> Option<String> {
        let short = self.conversation.episode.answer.as_ref()?;
        let arguments = self.conversation.turns.last().map_or(&[][..], |turn| &turn.arguments);
        if let Some(submitted) = arguments.iter().find(|argument| argument.name == "answer") {
            return Some(submitted.pieces.iter().map(|(_, text)| text.as_str()).collect());
        }
        let start = String::from_iter(short.chars().take(40));
        let in_file = self.files.iter().find_map(|file| match &file.content {
            Content::Text(text) if text.starts_with(&start) => Some(text),
            _ => None,
        });
        Some(in_file.unwrap_or(short).clone())
    }

    fn replay_command(&self) -> String {
        let (context, episode) = (self.context, &self.conversation.episode);
        let mut command = format!("deskgym replay {} --url {}", episode.id, context.origin());
        if !context.visit.access.needs_no_token {
            command += " --token YOUR_TOKEN";
        }
        if context.service.catalog.get(&episode.task_id).is_none_or(|task| task.is_own) {
            let folder = context
                .service
                .settings
                .tasks_dir
                .as_ref()
                .and_then(|folder| shlex::try_quote(folder.to_str()?).ok());
            command += &format!(" --tasks-dir {}", folder.as_deref().unwrap_or("FOLDER"));
        }
        command
    }

    /// The turn at which a finding was made.
    fn turn_of(&self, finding: &Finding) -> Option<u32> {
        self.conversation.turns.iter().find(|turn| turn.findings.contains(finding)).map(|turn| turn.number)
    }
}
