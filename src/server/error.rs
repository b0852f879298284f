//! Why a request was refused, in the shapes that OpenEnv's clients expect.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, ResponseError};
use serde_json::{Value, json};

use crate::interface::{Invalid, native};
use crate::sandbox::RunnerError;
use crate::store::ReadError;

pub const PANIC: &str = "the server panicked; its log has the details";

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("Invalid JSON: {0}")]
    InvalidJson(#[from] serde_json::Error),
    #[error("Unknown message type: {0:.60}; send reset, step, state, mcp or close")]
    UnknownType(String),
    // Clients show only the message, so it repeats what the list of errors says.
    #[error("Invalid message: {0}")]
    Invalid(Invalid),
    #[error("The message is larger than the limit of {} MiB", .limit >> 20)]
    TooLarge { limit: usize },
    #[error("The request's body did not arrive in time")]
    TooSlow,
    #[error("No episode is open in this session; send a reset first")]
    NoEpisode,
    #[error("Tasks that run code are refused: {0}")]
    NoSandbox(String),
    #[error("Tasks that need the shell or Flask are refused: {0}")]
    NoShell(String),
    #[error("The runtime is still being set up; send the reset again")]
    ShellNotReady,
    #[error("The task is still being generated; send the reset again")]
    InstanceNotReady,
    #[error(
        "No result yet: the call is waiting or still running. Send the same action again to get its result; it takes effect once"
    )]
    Busy,
    #[error(
        "No result yet: the server's log is locked, or its disk is full or slow. Send the same again; it takes effect once"
    )]
    LogBehind,
    #[error(
        "No result yet: this replica's hub does not answer, and it chooses levels and weights. Send the same again"
    )]
    HubAway,
    #[error("This server is a replica, where only the owner may name a run: send the server's token")]
    ReplicasRun,
    #[error("The server is shutting down")]
    Stopping,
    #[error("Server at capacity: {0}/{0} sessions active; try again later, or raise DESKGYM_MAX_SESSIONS")]
    Capacity(usize),
    #[error("Unknown or expired session; start one with POST /reset and the header X-Session-Id: new")]
    UnknownSession,
    #[error("{0}")]
    BadSession(&'static str),
    #[error(
        "This needs the server's token: as a bearer token, in X-Deskgym-Token, or as /t/<token> after the host in the base URL. It is DESKGYM_TOKEN or, without that, what `deskgym token` prints on the server"
    )]
    NoToken,
    #[error("This run is the owner's: send the server's token, or name another run")]
    OwnersRun,
    #[error(
        "Several clients share one session, so this step was not graded. Give each its own: reset with the header X-Session-Id: new and send back the id that the reply holds, or give each a cookie jar. A lone client can wait a second and reset again"
    )]
    SharedSession,
    #[error("Server fault: {0}")]
    Fault(String),
}

impl From<Invalid> for Refusal {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}

impl From<RunnerError> for Refusal {
    fn from(error: RunnerError) -> Self {
        match error {
            RunnerError::Busy => Self::Busy,
            RunnerError::Fault(cause) => Self::Fault(cause),
        }
    }
}

impl Refusal {
    pub(super) fn after_panic() -> Self {
        Self::Fault(PANIC.into())
    }

    /// What stands for a step that is refused for its size or depth. A model can write such an action, so it
    /// must cost a call, and not pass for a fault that trainers discard.
    pub(super) fn as_action(&self) -> Option<Value> {
        match self {
            Self::TooLarge { limit } => Some(native::unreadable_action(&format!("over {} MiB", limit >> 20))),
            Self::InvalidJson(error) if error.to_string().starts_with("recursion limit") => {
                Some(native::unreadable_action("nested too deep"))
            }
            _ => None,
        }
    }

    fn codes(&self) -> (&'static str, StatusCode) {
        match self {
            Self::InvalidJson(_) => ("INVALID_JSON", StatusCode::UNPROCESSABLE_ENTITY),
            Self::UnknownType(_) => ("UNKNOWN_TYPE", StatusCode::UNPROCESSABLE_ENTITY),
            Self::Invalid(_) => ("VALIDATION_ERROR", StatusCode::UNPROCESSABLE_ENTITY),
            Self::TooLarge { .. } => ("VALIDATION_ERROR", StatusCode::PAYLOAD_TOO_LARGE),
            Self::TooSlow => ("SESSION_ERROR", StatusCode::REQUEST_TIMEOUT),
            Self::NoEpisode => ("EXECUTION_ERROR", StatusCode::CONFLICT),
            Self::NoSandbox(_) | Self::NoShell(_) => ("EXECUTION_ERROR", StatusCode::NOT_IMPLEMENTED),
            Self::Busy
            | Self::LogBehind
            | Self::HubAway
            | Self::Stopping
            | Self::ShellNotReady
            | Self::InstanceNotReady => ("BUSY", StatusCode::SERVICE_UNAVAILABLE),
            Self::Capacity(_) => ("CAPACITY_REACHED", StatusCode::SERVICE_UNAVAILABLE),
            Self::UnknownSession => ("SESSION_ERROR", StatusCode::NOT_FOUND),
            Self::BadSession(_) => ("SESSION_ERROR", StatusCode::BAD_REQUEST),
            Self::NoToken | Self::OwnersRun | Self::ReplicasRun => {
                ("SESSION_ERROR", StatusCode::UNAUTHORIZED)
            }
            Self::SharedSession => ("SESSION_ERROR", StatusCode::CONFLICT),
            Self::Fault(_) => ("EXECUTION_ERROR", StatusCode::INTERNAL_SERVER_ERROR),
        }
    }

    pub fn to_frame(&self) -> Value {
        let mut data = json!({"message": self.to_string(), "code": self.codes().0});
        match self {
            Self::Invalid(invalid) => data["errors"] = json!([invalid]),
            Self::Capacity(sessions) => {
                data["active_sessions"] = json!(sessions);
                data["max_sessions"] = json!(sessions);
            }
            _ => {}
        }
        json!({"type": "error", "data": data})
    }
}

impl ResponseError for Refusal {
    fn status_code(&self) -> StatusCode {
        self.codes().1
    }

    fn error_response(&self) -> HttpResponse {
        let detail = match self {
            Self::Invalid(invalid) => json!([invalid]),
            Self::InvalidJson(_) => json!([Invalid::new("json_invalid", Some("body"), self, json!({}))]),
            _ => json!(self.to_string()),
        };
        let mut response = HttpResponse::build(self.status_code());
        if self.status_code() == StatusCode::SERVICE_UNAVAILABLE {
            response.insert_header((header::RETRY_AFTER, "1"));
        }
        if self.status_code() == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.json(json!({"detail": detail, "code": self.codes().0}))
    }
}

/// A refusal that only HTTP has.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct HttpError {
    status: StatusCode,
    detail: String,
}

impl HttpError {
    pub fn new(status: StatusCode, detail: impl ToString) -> Self {
        Self { status, detail: detail.to_string() }
    }

    pub fn not_found(detail: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub fn internal(cause: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }
}

impl From<Refusal> for HttpError {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.status_code(), refusal)
    }
}

impl From<ReadError> for HttpError {
    fn from(error: ReadError) -> Self {
        Self::internal(format!("Cannot read the log: {error}"))
    }
}

impl ResponseError for HttpError {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        HttpResponse::build(self.status).json(json!({"detail": self.detail}))
    }
}
