//! Rehearses a submission's admission.

use std::collections::BTreeMap;

use anyhow::Result;
use reqwest::{Client, Url};
use serde_json::{Value, json};

use super::checklist::{Checklist, Status};
use super::contract::{self, MAX_BYTES_OF_ALL_IMAGES, MAX_IMAGE_BYTES, MAX_LAYERS};
use super::fields::items;
use super::folder::{Folder, Pins};
use super::image::Image;
use super::registry::{self, Pulled, Unusable};
use super::rehearsal::Rehearsal;
use super::{hub, modes};
use crate::remote::http::http_client;

const IMAGE: &str = "image";

/// Where the image and the dataset are looked up.
pub struct Remotes<'a> {
    /// In place of the one that the image names.
    pub registry: Option<&'a Url>,
    pub hub: &'a Url,
}

/// An image as the submission names it, as it was looked up, and by its digest.
struct Resolved {
    written: String,
    asked: Image,
    pinned: Image,
}

pub async fn run(
    folder: &Folder,
    url: &Url,
    remotes: Option<Remotes<'_>>,
    on_task: impl Fn(),
) -> Result<Checklist> {
    let submission = folder.submission()?;
    let mut checklist = contract::check(&submission);
    if checklist.has(Status::Fail) {
        checklist.skip("the rest", "nothing else was checked", "mend submission.json, or pack again");
        return Ok(checklist);
    }
    let client = &http_client()?;
    Rehearsal { client, url, submission: &submission }.run(&mut checklist, on_task).await;
    let Some(Remotes { registry, hub }) = remotes else {
        for check in [IMAGE, "dataset"] {
            checklist.skip(check, "it was not looked up", "check without --offline before you submit");
        }
        return Ok(checklist);
    };
    // What was sent must stay as it is, or sending it again would be a conflict.
    let is_sent = folder.receipt_path().exists();
    let pins = if is_sent { Pins::new() } else { folder.pins()? };
    let resolved = check_images(client, registry, &submission, &pins, &mut checklist).await?;
    if let Some(name) = submission["dataset"].as_str() {
        hub::check_dataset(client, hub, name, &mut checklist).await;
    }
    if !is_sent && !checklist.has(Status::Fail) && !resolved.is_empty() {
        pin(folder, submission, pins, &resolved)?;
        for image in &resolved {
            checklist.pass(IMAGE, format!("pinned as {}", image.pinned));
        }
    }
    Ok(checklist)
}

async fn check_images(
    client: &Client,
    registry: Option<&Url>,
    submission: &Value,
    pins: &Pins,
    checklist: &mut Checklist,
) -> Result<Vec<Resolved>> {
    let (mut resolved, mut layers) = (Vec::new(), BTreeMap::new());
    for written in contract::images(submission) {
        // By the tag again, so that an image which was mended and pushed replaces the one pinned before.
        let asked: Image = pins.get(written).map_or(written, String::as_str).parse()?;
        match registry::pull(client, registry, &asked).await {
            Ok(pulled) => {
                check_size(&asked, &pulled, checklist);
                modes::check_image(&asked.to_string(), items(&pulled.variables), submission, checklist);
                layers.extend(pulled.layers);
                resolved.push(Resolved {
                    written: written.into(),
                    pinned: asked.pinned(pulled.digest),
                    asked,
                });
            }
            Err(error) => match error.downcast_ref::<Unusable>() {
                Some(fault) => checklist.fail(IMAGE, format!("{asked} {fault}"), fault.remedy()),
                None => checklist.skip(
                    IMAGE,
                    format!("{asked}: {error:#}"),
                    "check again when the registry can be reached",
                ),
            },
        }
    }
    let bytes = layers.into_values().fold(0, u64::saturating_add);
    if bytes > MAX_BYTES_OF_ALL_IMAGES {
        let remedy = format!("use fewer, within {} GiB in all", MAX_BYTES_OF_ALL_IMAGES >> 30);
        checklist.fail(IMAGE, format!("the images hold {} MiB", bytes >> 20), remedy);
    }
    Ok(resolved)
}

fn check_size(image: &Image, Pulled { layers, .. }: &Pulled, checklist: &mut Checklist) {
    let bytes = layers.iter().map(|&(_, size)| size).fold(0, u64::saturating_add);
    let size = format!("{} MiB compressed, in {} layers", bytes.div_ceil(1 << 20), layers.len());
    if bytes > MAX_IMAGE_BYTES || layers.len() > MAX_LAYERS {
        let remedy = format!("trim it to {} MiB and {MAX_LAYERS} layers", MAX_IMAGE_BYTES >> 20);
        checklist.fail(IMAGE, format!("{image} is too large: {size}"), remedy);
    } else {
        checklist.pass(IMAGE, format!("{image} is public and linux/amd64: {size}"));
    }
}

fn pin(folder: &Folder, mut submission: Value, mut pins: Pins, resolved: &[Resolved]) -> Result<()> {
    let replace = |holder: &mut Value| {
        if let Some(image) = resolved.iter().find(|image| holder["image"] == image.written) {
            holder["image"] = json!(image.pinned.to_string());
        }
    };
    replace(&mut submission);
    submission["tasks"].as_array_mut().into_iter().flatten().for_each(replace);
    for Resolved { written, asked, pinned } in resolved {
        pins.remove(written);
        pins.insert(pinned.to_string(), asked.to_string());
    }
    folder.keep_submission(&submission, &pins)
}
