//! The OpenAPI document, built on the same schemas as `/schema`, and Swagger UI to browse it.

use actix_web::HttpResponse;
use actix_web::web::{self, Data, Html, Path, Redirect, ServiceConfig};
use serde_json::{Map, Value, json};

use super::about::{DESCRIPTION, Health, Metadata, NAME};
use super::http::{KEY_HEADER, SESSION_HEADER, StepRequest, StepResponse};
use super::json_rpc::RpcRequest;
use super::openapi_examples::example;
use super::routing::{large_json, route};
use super::task_api::{RangeRequest, SplitRequest, TaskRequest};
use super::token::TOKEN_HEADER;
use super::{HttpError, Service, agent};
use crate::desks::Catalog;
use crate::interface::{Interface, Invalid, Label, ResetRequest, Schemas};
use crate::store::EpisodeFilter;
use crate::task::schema_of;

/// OpenEnv's validator reads this as the version of its protocol, not of the server.
const PROTOCOL_VERSION: &str = "1.0.0";
const SWAGGER_PAGE: &str = include_str!("swagger.html");

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/openapi.json").get(|service: Data<Service>, interface: Data<Interface>| {
            large_json(move || document(**interface, &service.catalog))
        }),
        route("/docs").get(|| async { Html::new(SWAGGER_PAGE) }),
        route("/docs/{file}").get(swagger_file),
        route("/redoc").get(|| async { Redirect::to("docs") }),
    ));
}

async fn swagger_file(file: Path<String>) -> Result<HttpResponse, HttpError> {
    let unpack = move || {
        let config = utoipa_swagger_ui::Config::from("../openapi.json").validator_url("none");
        utoipa_swagger_ui::serve(&file, config.into()).map_err(HttpError::internal)
    };
    let file = web::block(unpack).await.map_err(HttpError::internal)??;
    let file = file.ok_or_else(|| HttpError::not_found("Not Found"))?;
    Ok(HttpResponse::Ok().content_type(file.content_type).body(file.bytes.into_owned()))
}

struct Operation {
    method: &'static str,
    path: &'static str,
    spec: Value,
}

impl Operation {
    fn get(path: &'static str, summary: &str, reply: Value) -> Self {
        let refusal = json!({
            "type": "object",
            "required": ["detail"],
            "properties": {"detail": {"anyOf": [{"type": "string"}, {"type": "array", "items": schema_of::<Invalid>()}]}},
        });
        let responses = json!({
            "200": {"description": "Success", "content": content(reply)},
            "default": {"description": "A refusal, with its cause", "content": content(refusal)},
        });
        Self {
            method: "get",
            path,
            spec: json!({"summary": summary, "parameters": [], "responses": responses}),
        }
    }

    fn post(path: &'static str, summary: &str, body: Value, reply: Value) -> Self {
        let mut operation = Self { method: "post", ..Self::get(path, summary, reply) };
        operation.spec["requestBody"] = json!({"content": content(body)});
        operation
    }

    fn with(self, place: &str, name: &str, description: &str) -> Self {
        self.with_parameter(json!({
            "name": name, "in": place, "description": description, "schema": {"type": "string"},
        }))
    }

    fn requiring(self, place: &str, name: &str, description: &str, schema: Value) -> Self {
        self.with_parameter(json!({
            "name": name, "in": place, "required": true, "description": description, "schema": schema,
        }))
    }

    fn with_parameter(mut self, parameter: Value) -> Self {
        self.spec["parameters"]
            .as_array_mut()
            .into_iter()
            .for_each(|parameters| parameters.push(parameter.clone()));
        self
    }
}

fn content(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

fn document(interface: Interface, catalog: &Catalog) -> Value {
    let mut paths = Map::new();
    let operations = episode_operations(interface)
        .chain(agent_operations())
        .chain(task_operations())
        .chain(other_operations())
        .chain(figure_operations())
        .chain(log_operations());
    for Operation { method, path, mut spec } in operations {
        if let Some(body) = spec.get_mut("requestBody") {
            body["content"]["application/json"]["example"] = example(path, interface, catalog);
        }
        paths.entry(path).or_insert_with(|| json!({}))[method] = spec;
    }
    let description = format!(
        "{DESCRIPTION}. OpenEnv's clients use the WebSocket at `/ws`. Where a request needs the server's \
         token, give it under Authorize."
    );
    // A private Space takes `Authorization` for its own token, so the document names the other header.
    let token = json!({
        "type": "apiKey",
        "in": "header",
        "name": TOKEN_HEADER,
        "description": "`DESKGYM_TOKEN` or, without that, what `deskgym token` prints on the server.",
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": NAME, "version": PROTOCOL_VERSION, "description": description},
        "servers": [{"url": "."}],
        "components": {"securitySchemes": {"token": token}},
        // The empty choice says that some requests need no token.
        "security": [{"token": []}, {}],
        "paths": paths,
    })
}

fn episode_operations(interface: Interface) -> impl Iterator<Item = Operation> {
    let Schemas { action, observation, state, .. } = interface.schemas();
    let (mut step, mut envelope) = (schema_of::<StepRequest>(), schema_of::<StepResponse>());
    step["properties"]["action"] = action;
    envelope["properties"]["observation"] = observation;
    let key = "Any text that is new for this step. The last step, sent again with its key, gets the same \
               reply and costs no call.";
    let session = "As a reset returned it. A reset sends `new` for a session of its own. Without it, a cookie names the session.";
    [
        Operation::post("/reset", "Start an episode", schema_of::<ResetRequest>(), envelope.clone()),
        Operation::post("/step", "Take an action", step, envelope).with("header", KEY_HEADER, key),
        Operation::get("/state", "The episode's progress", state),
    ]
    .into_iter()
    .map(move |operation| operation.with("header", SESSION_HEADER, session))
}

fn agent_operations() -> [Operation; 3] {
    let keyed = |operation: Operation| {
        operation.requiring(
            "path",
            "key",
            "As in the URL that starting the episode gave",
            json!({"type": "string"}),
        )
    };
    let (any, object) = (|| json!({}), || json!({"type": "object"}));
    [
        Operation::post(
            "/agent/episodes",
            "Start an episode for an agent that speaks standard MCP",
            schema_of::<ResetRequest>(),
            schema_of::<agent::Started>(),
        ),
        keyed(Operation::post("/agent/episodes/{key}/mcp", "Standard MCP for one episode", object(), any())),
        keyed(Operation::post(
            "/agent/episodes/{key}/finish",
            "End the episode, and get its reward",
            any(),
            object(),
        )),
    ]
}

fn task_operations() -> impl Iterator<Item = Operation> {
    let object = || json!({"type": "object"});
    [
        Operation::get("/{env_name}/splits", "The splits", json!({"type": "array"})),
        Operation::post("/{env_name}/tasks", "A split's tasks", schema_of::<SplitRequest>(), object()),
        Operation::post(
            "/{env_name}/num_tasks",
            "Count a split's tasks",
            schema_of::<SplitRequest>(),
            object(),
        ),
        Operation::post("/{env_name}/task", "One task", schema_of::<TaskRequest>(), object()),
        Operation::post("/{env_name}/task_range", "A range of tasks", schema_of::<RangeRequest>(), object()),
    ]
    .into_iter()
    .map(|operation| {
        operation.requiring("path", "env_name", "The environment", json!({"type": "string", "enum": [NAME]}))
    })
}

fn other_operations() -> [Operation; 7] {
    let object = || json!({"type": "object"});
    [
        Operation::get("/health", "Whether the server is up", schema_of::<Health>()),
        Operation::get("/ready", "Whether it takes new episodes", schema_of::<Health>()),
        Operation::get("/metadata", "Name and description", schema_of::<Metadata>()),
        Operation::get(
            "/schema",
            "JSON Schemas of the action, the observation and the state",
            schema_of::<Schemas>(),
        ),
        Operation::get("/list_environments", "The environment's name", schema_of::<Vec<String>>()),
        Operation::post("/mcp", "JSON-RPC", schema_of::<RpcRequest>(), object()),
        Operation::get("/api/tools", "A task's tools, as MCP lists them", object()).requiring(
            "query",
            "task_id",
            "The task",
            json!({"type": "string"}),
        ),
    ]
}

fn figure_operations() -> [Operation; 4] {
    let object = || json!({"type": "object"});
    let of_task = |operation: Operation| {
        operation
            .with("query", "task_id", "Only this task")
            .with("query", "interface", "Only this interface")
            .with("query", "split", "Only this split")
    };
    let of_view = |operation: Operation| {
        of_task(operation).with("query", "run", "Only this run").with(
            "query",
            "family_version",
            "A version's number, current or earlier",
        )
    };
    [
        of_view(Operation::get("/api/stats", "Solve rates and verdicts by task", object())),
        of_view(Operation::get("/api/curve", "The solve rate, its trend and the levels of -Lauto", object()))
            .with("query", "axis", "step or time"),
        of_task(Operation::get("/api/compare", "Two runs, task by task", object()))
            .requiring("query", "a", "The run to compare with", schema_of::<Label>())
            .requiring("query", "b", "The other run", schema_of::<Label>())
            .with("query", "step_a", "Only these of the first run's steps, such as 90-99")
            .with("query", "step_b", "Only these of the other's"),
        Operation::get("/api/weights", "A sampling weight for each task of a run", object())
            .requiring("query", "run", "The run", schema_of::<Label>())
            .with("query", "round", "Every request with this number gets the first one's answer")
            .with("query", "levels", "Such as 4-6 or all, or auto for the ids that end in -Lauto"),
    ]
}

fn log_operations() -> [Operation; 6] {
    let object = || json!({"type": "object"});
    let of_episode = |operation: Operation| {
        operation.requiring("path", "id", "The log's id", json!({"type": "integer", "minimum": 1}))
    };
    let delete_run = Operation {
        method: "delete",
        ..Operation::get("/api/runs/{name}", "Delete a run for good", object())
    };
    [
        filtered(Operation::get("/api/export", "Download episodes", json!({}))).with(
            "query",
            "format",
            "jsonl, csv, chat, tool-calls or atif",
        ),
        filtered(Operation::get("/api/episodes", "Logged episodes, newest first", object()))
            .with("query", "limit", "Episodes a page, up to 1000")
            .with("query", "cursor", "The `next` of the page before"),
        of_episode(Operation::get("/api/episodes/{id}", "One episode with its steps", object())),
        of_episode(Operation::get("/api/episodes/{id}/files/{number}", "A file that was graded", json!({})))
            .requiring(
                "path",
                "number",
                "Its place in the review's files, from 0",
                json!({"type": "integer", "minimum": 0}),
            ),
        Operation::get("/api/runs", "The runs", object()),
        delete_run.requiring("path", "name", "The run", schema_of::<Label>()),
    ]
}

/// Adds the filters, which the command line documents already.
fn filtered(operation: Operation) -> Operation {
    let flags = <EpisodeFilter as clap::Args>::augment_args(clap::Command::new(""));
    flags.get_arguments().fold(operation, |operation, flag| {
        operation.with("query", flag.get_id().as_str(), &flag.get_help().unwrap_or_default().to_string())
    })
}
