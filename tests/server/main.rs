//! Faults that the shipped binary cannot be made to show: a panic, and a queue that another caller holds.
#![allow(clippy::unwrap_used)]

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use deskgym::desks::{BuiltIn, Catalog, Desk, Draw, LevelSpec};
use deskgym::episode::Outcome;
use deskgym::graders::{CodeRunner, ProgramGrader};
use deskgym::interface::Interface;
use deskgym::sandbox::{IsolationMode, RunnerError, Sandbox, SandboxSettings};
use deskgym::server::{self, Service, Settings};
use deskgym::store::{EpisodeFilter, Log};
use deskgym::task::{Domain, Files, Instance, Secret, SeedRule, Seeding, Verdict};
use deskgym::tools::sets;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

static DESK: Desk = Desk {
    name: "test",
    unseeded: SeedRule::Fixed,
    draws_tool_names: true,
    task_id: BuiltIn::numbered,
    families: &[BuiltIn {
        name: "fragile",
        domain: Domain::Math,
        summary: "",
        levels: &[LevelSpec::plain(1, 5); 2],
        default_levels: 2,
        tools: |_| sets::scripts(),
        draw,
    }],
};

fn draw(draw: &mut Draw) -> Option<Instance> {
    assert_eq!(draw.level, 1, "level 2 panics on purpose");
    Some(Instance::program(String::new(), Files::new(), Runs, String::new(), Vec::new()))
}

struct Runs;

#[async_trait]
impl ProgramGrader for Runs {
    async fn grade(&self, source: &str, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        assert_ne!(source, "panic", "this answer panics on purpose");
        runner.run_python(source, &Files::new()).await.map(|_| Verdict::solved("ran"))
    }
}

struct Client(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Client {
    async fn send(&mut self, kind: &str, data: Value) -> Value {
        self.0.send(json!({"type": kind, "data": data}).to_string().into()).await.unwrap();
        let reply = self.0.next().await.unwrap().unwrap();
        serde_json::from_slice::<Value>(&reply.into_data()).unwrap()["data"].take()
    }

    async fn reset(&mut self, task_id: &str) -> Value {
        self.send("reset", json!({"task_id": task_id, "plain_names": true})).await
    }

    async fn submit(&mut self, answer: &str) -> Value {
        self.send("step", json!({"tool": "submit", "args": {"answer": answer}})).await
    }

    async fn python(&mut self, code: &str) -> Value {
        self.send("step", json!({"tool": "python", "args": {"code": code}})).await
    }
}

/// Plays against a server with one slot and a deadline of 3 s, and returns the logged outcomes.
async fn with_server(play: impl AsyncFnOnce(Client, &Service)) -> Vec<Option<Outcome>> {
    let folder = tempfile::tempdir().unwrap();
    let window_s = 1.try_into().unwrap();
    let settings = Settings {
        interface: Interface::Tools,
        seeding: Seeding { secret: Secret::new("test"), window_s, ignore_seed: false, unseeded: None },
        max_sessions: 4,
        idle_limit: Duration::from_secs(600),
        deadline: Duration::from_secs(3),
        token: None,
        allowed_origins: Vec::new(),
        tasks_dir: None,
        is_loopback_only: true,
        is_secret_given: true,
        isolation: IsolationMode::Strict,
    };
    let sandbox = Sandbox::start(&SandboxSettings { max_calls: Some(1), ..SandboxSettings::default() }).await;
    let service = Arc::new(Service::new(
        settings,
        Catalog::new(&[&DESK]),
        sandbox,
        Log::open(folder.path()).unwrap().into(),
    ));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}/ws", listener.local_addr().unwrap());
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let playing = async {
        play(Client(connect_async(url).await.unwrap().0), &service).await;
        drop(stop);
    };
    let (served, ()) =
        tokio::join!(server::run(service.clone(), listener, |_| (), async { _ = stopped.await }), playing);
    served.unwrap();
    let page = service.log.read(|log| log.list_episodes(&EpisodeFilter::default(), None, 10)).unwrap();
    page.episodes.iter().rev().map(|episode| episode.outcome).collect()
}

#[actix_web::test]
async fn a_panic_costs_one_request_and_is_never_a_score() {
    let outcomes = with_server(async |mut client, _| {
        client.reset("fragile-L1").await;
        assert_eq!(client.reset("fragile-L2").await["code"], "EXECUTION_ERROR");
        assert_eq!(client.submit("pass").await["reward"], 1.0, "the open episode survives");
        client.reset("fragile-L1").await;
        let reply = client.submit("panic").await;
        assert_eq!((&reply["code"], &reply["reward"]), (&json!("EXECUTION_ERROR"), &Value::Null));
        client.reset("fragile-L1").await;
        assert_eq!(client.submit("pass").await["reward"], 1.0);
    })
    .await;
    assert_eq!(outcomes, [Outcome::Solved, Outcome::Error, Outcome::Error, Outcome::Solved].map(Some));
}

#[actix_web::test]
async fn a_call_that_waits_past_the_deadline_is_busy_and_is_charged_once() {
    let outcomes = with_server(async |mut client, service| {
        client.reset("fragile-L1").await;
        let files = Files::new();
        tokio::select! {
            biased;
            _ = service.sandbox.run_python("import time; time.sleep(14)", &files) => panic!("the slot was given up"),
            () = async {
                assert_eq!(client.python("print(1)").await["code"], "BUSY");
                assert_eq!(client.python("print(1)").await["code"], "BUSY");
            } => {}
        }
        assert_eq!(client.python("print(1)").await["observation"]["calls_left"], 4);
        assert_eq!(client.submit("pass").await["reward"], 1.0);
    })
    .await;
    assert_eq!(outcomes, [Some(Outcome::Solved)]);
}
