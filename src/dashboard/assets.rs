//! The style sheet and the scripts, from the binary.

use actix_web::http::header::{self, EntityTag, IfNoneMatch};
use actix_web::web::Path;
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use rust_embed::Embed;

use crate::server::HttpError;

#[derive(Embed)]
#[folder = "static/"]
struct Assets;

pub async fn serve(request: HttpRequest, name: Path<String>) -> Result<HttpResponse, HttpError> {
    let file = Assets::get(&name).ok_or_else(|| HttpError::not_found("Not Found"))?;
    let tag = EntityTag::new_strong(hex::encode(&file.metadata.sha256_hash()[..8]));
    if matches!(request.get_header(), Some(IfNoneMatch::Items(known)) if known.iter().any(|known| known.weak_eq(&tag)))
    {
        return Ok(HttpResponse::NotModified().finish());
    }
    Ok(HttpResponse::Ok()
        .content_type(file.metadata.mimetype())
        .insert_header(header::ETag(tag))
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .body(file.data.into_owned()))
}
