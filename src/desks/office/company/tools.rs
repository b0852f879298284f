//! The tools through which an agent sees and changes the company.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::action::Action;
use super::search;
use super::state::Company;
use super::values;
use crate::sandbox::RunnerError;
use crate::task::{Context, Effect, OtherNames, Reach, Reply, Tool, ToolSpec, Tools};
use crate::tools::calc::Calc;
use crate::tools::{Lenient, TypedTool, submit, tool};

const MAX_QUERY_CHARS: usize = 300;
const MAX_READ: usize = 10;

/// The tools that read, and then `actions`. Call it once for a family, as it keeps their names for good.
pub fn tools(actions: &[&'static Action]) -> Tools {
    let reading = [tool::<Handbook>(), tool::<Search>(), tool::<Read>(), tool::<Calc>()];
    reading.into_iter().chain(actions.iter().copied().map(ActionTool::of)).chain([tool::<Submit>()]).collect()
}

/// A string or a number as it was typed, and nothing for null.
fn typed(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.as_str()),
        Value::Null => Some(""),
        _ => None,
    }
}

fn wrong_argument(name: &str, wanted: &str) -> Result<Effect, RunnerError> {
    Ok(Reply::mistake("wrong argument", format!("{name:?} must be {wanted}.")).into())
}

/// Show the handbook's rules for your job.
#[derive(Deserialize, JsonSchema)]
pub struct Handbook {}

#[async_trait]
impl TypedTool for Handbook {
    const NAME: &str = "handbook";
    const IS_QUICK: bool = true;
    const REACH: Reach = Reach::Nothing;
    const OTHER_NAMES: Option<OtherNames> = Some(OtherNames {
        tool: &["handbook", "open_handbook", "get_policy", "show_rules"],
        parameters: &[],
    });

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(Reply::done(&*context.state::<Company>()?.handbook).into())
    }
}

/// List a table's records, without their text.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// The table's name.
    table: Lenient<String>,
    /// Words that a record must all hold. Commas part alternatives. Leave it out to list all.
    #[serde(default)]
    query: Lenient<String>,
    /// From 1.
    #[serde(default)]
    page: Lenient<u32>,
}

#[async_trait]
impl TypedTool for Search {
    const NAME: &str = "search";
    const IS_QUICK: bool = true;
    const REACH: Reach = Reach::Nothing;
    const OTHER_NAMES: Option<OtherNames> = Some(OtherNames {
        tool: &["search", "find_records", "list_records", "look_up"],
        parameters: &[
            &["table", "source", "register"],
            &["query", "words", "filter"],
            &["page", "page_number"],
        ],
    });

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let names = context.parameter_names.clone();
        let books = &context.state::<Company>()?.books;
        let Some(table) = typed(&self.table).and_then(|name| search::table_named(books, name)) else {
            let tables = Vec::from_iter(books.tables().map(|table| table.name)).join(", ");
            return wrong_argument(names[0], &format!("one of {tables}"));
        };
        let Some(query) = typed(&self.query).filter(|query| query.chars().nth(MAX_QUERY_CHARS).is_none())
        else {
            return wrong_argument(names[1], &format!("text of at most {MAX_QUERY_CHARS} characters"));
        };
        let Some(page) =
            typed(&self.page).and_then(|page| if page.is_empty() { Some(1) } else { values::count(page) })
        else {
            return wrong_argument(names[2], "a whole number from 1");
        };
        Ok(Reply::of_command(search::page(table, &search::matches(books, table, query), page as usize))
            .into())
    }
}

/// Show whole records, with their text.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    #[schemars(description = format!("Up to {MAX_READ} ids, with commas between them."))]
    ids: Lenient<String>,
}

#[async_trait]
impl TypedTool for Read {
    const NAME: &str = "read";
    const IS_QUICK: bool = true;
    const REACH: Reach = Reach::Nothing;
    const OTHER_NAMES: Option<OtherNames> = Some(OtherNames {
        tool: &["read", "open_records", "get_records", "fetch"],
        parameters: &[&["ids", "records", "keys"]],
    });

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let Some(ids) = self.ids() else {
            return wrong_argument(
                context.parameter_names[0],
                &format!("1 to {MAX_READ} ids, with commas between them"),
            );
        };
        let books = &context.state::<Company>()?.books;
        let shown =
            |id: &String| books.find(id).map(search::whole).ok_or_else(|| format!("There is no {id}."));
        let records: Result<Vec<_>, _> = ids.iter().map(shown).collect();
        Ok(Reply::of_command(records.map(|records| records.join("\n\n"))).into())
    }
}

impl Read {
    fn ids(&self) -> Option<Vec<String>> {
        let texts = match &*self.ids {
            Value::Array(items) => items.iter().take(MAX_READ + 1).map(typed).collect::<Option<_>>()?,
            one => vec![typed(one)?],
        };
        let words = texts
            .into_iter()
            .flat_map(|text| text.split([',', ';', ' ', '\n']))
            .filter(|word| !word.is_empty());
        let ids: Vec<_> = words.take(MAX_READ + 1).map(values::id).collect::<Option<_>>()?;
        (1..=MAX_READ).contains(&ids.len()).then_some(ids)
    }
}

/// End the episode, once the whole job is done.
#[derive(Deserialize, JsonSchema)]
struct Submit {}

#[async_trait]
impl TypedTool for Submit {
    const NAME: &str = submit::NAME;
    const REACH: Reach = Reach::Nothing;
    const OTHER_NAMES: Option<OtherNames> =
        Some(OtherNames { tool: &["submit", "finish", "done", "sign_off"], parameters: &[] });

    async fn call(self, _: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(Effect::Submitted { reply: Reply::done("Submitted."), answer: None })
    }
}

struct ActionTool {
    action: &'static Action,
    spec: ToolSpec,
    other_names: OtherNames,
}

impl ActionTool {
    fn of(action: &'static Action) -> Arc<dyn Tool> {
        let parameters = action.parameters.iter();
        let properties =
            Map::from_iter(parameters.clone().map(|each| (each.names[0].to_owned(), each.schema())));
        let required =
            Vec::from_iter(parameters.clone().filter(|each| each.is_required()).map(|each| each.names[0]));
        let spec = ToolSpec {
            name: action.names[0].into(),
            description: action.description.into(),
            input_schema: json!({"type": "object", "properties": properties, "required": required}),
        };
        let parameters = Vec::from_iter(parameters.map(|each| each.names)).leak();
        Arc::new(Self { action, spec, other_names: OtherNames { tool: action.names, parameters } })
    }
}

#[async_trait]
impl Tool for ActionTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(
        &self,
        arguments: Map<String, Value>,
        context: &mut Context<'_>,
    ) -> Result<Effect, RunnerError> {
        let parameters = self.action.parameters;
        let given = Vec::from_iter(
            parameters.iter().map(|each| arguments.get(each.names[0]).map_or(Some(""), typed)),
        );
        let call = match given.iter().position(Option::is_none) {
            Some(place) => Err(place),
            None => self.action.read(given.into_iter().flatten()),
        };
        match call {
            Ok(call) => Ok(context.state::<Company>()?.perform(&call).into()),
            Err(place) => wrong_argument(context.parameter_names[place], &parameters[place].kind.wanted()),
        }
    }

    fn is_quick(&self) -> bool {
        true
    }

    fn other_names(&self) -> Option<OtherNames> {
        Some(self.other_names)
    }
}
