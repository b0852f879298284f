//! Sends a submission once, however often it is asked to.

use std::fs;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde_json::Value;

use super::client::Arena;
use super::fields::text;
use super::folder::{Folder, Receipt};

/// The Arena's record of this submission, if it was sent before and arrived.
pub async fn find_earlier(arena: &Arena, folder: &Folder, submission: &Value) -> Result<Option<Value>> {
    let Some(mut receipt) = folder.receipt()? else { return Ok(None) };
    ensure!(
        receipt.request == *submission,
        "{} has changed since it was sent as {}; pack the next submission into another folder",
        folder.submission_path().display(),
        receipt.submission_id
    );
    let found = arena.submission(&receipt.submission_id).await?;
    if let Some(found) = found.as_ref().filter(|_| receipt.reply.is_null()) {
        receipt.reply = found.clone();
        folder.keep_receipt(&receipt)?;
    }
    Ok(found)
}

/// Returns the Arena's record of it.
pub async fn send(arena: &Arena, folder: &Folder, submission: &Value) -> Result<Value> {
    let is_first_try = !folder.receipt_path().exists();
    let mut receipt = Receipt {
        submission_id: text(&submission["submission_id"]),
        sent_at: Timestamp::now(),
        reply: Value::Null,
        request: submission.clone(),
    };
    if is_first_try {
        folder.keep_receipt(&receipt)?;
    }
    match arena.submit(submission).await {
        Ok(reply) => receipt.reply = reply,
        Err(failure) if failure.stored_nothing() => {
            if is_first_try {
                fs::remove_file(folder.receipt_path())?;
            }
            bail!("{failure}\nThis attempt did not spend your slot.")
        }
        Err(failure) => bail!(
            "{failure}\nIt may have stored the submission. \
             Run this command again: it asks first, and sends nothing twice."
        ),
    }
    folder.keep_receipt(&receipt)?;
    Ok(receipt.reply)
}
