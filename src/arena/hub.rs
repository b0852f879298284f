//! The Hugging Face Hub: whether a dataset is public.

use anyhow::{Context, Result, bail};
use reqwest::{Client, StatusCode, Url};
use serde_json::Value;

use super::checklist::Checklist;
use super::dataset::ROWS_FILE;
use super::web;

const CHECK: &str = "dataset";

pub async fn check_dataset(client: &Client, hub: &Url, name: &str, checklist: &mut Checklist) {
    let upload = "upload it with the hf upload line that pack prints";
    let lacks_rows = |about: &Value| {
        about["siblings"]
            .as_array()
            .is_some_and(|files| !files.iter().any(|file| file["rfilename"] == ROWS_FILE))
    };
    match look_up(client, hub, name).await {
        Err(error) => {
            checklist.skip(CHECK, format!("{name}: {error:#}"), "check again when the Hub can be reached")
        }
        Ok(about) if about.is_null() || about["private"] == true || about["disabled"] == true => {
            let remedy = format!("{upload}, and make it public in its settings");
            checklist.fail(CHECK, format!("{name} is private, disabled or not there"), remedy)
        }
        // The Hub says `false`, or how access is granted.
        Ok(about) if about["gated"] == true || about["gated"].is_string() => {
            checklist.fail(CHECK, format!("{name} is gated"), "turn access requests off in its settings")
        }
        Ok(about) if lacks_rows(&about) => {
            checklist.warn(CHECK, format!("{name} has no {ROWS_FILE}"), upload)
        }
        Ok(_) => checklist.pass(CHECK, format!("{name} is public")),
    }
}

/// Without a token, as anyone sees it. Null if they cannot.
async fn look_up(client: &Client, hub: &Url, name: &str) -> Result<Value> {
    let response =
        web::get(client, &web::under(hub, &format!("api/datasets/{name}")), "application/json", None).await?;
    match response.status() {
        StatusCode::OK => web::json(response).await.context("the Hub did not describe it"),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => Ok(Value::Null),
        status => bail!("the Hub answered {status}"),
    }
}
