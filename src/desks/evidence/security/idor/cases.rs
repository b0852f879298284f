//! The requests, and what each must be answered with.

use serde_json::json;

use super::policy::{Policy, ROLES};
use super::scene::{Channel, Identity, Scene};
use crate::desks::evidence::security::grader::Case;
use crate::desks::evidence::security::word;
use crate::task::Stream;

const UNICODE: &str = " Zoë’s <b>計画</b> & \"notes\" 🙂\n";
const ARABIC_INDIC_ZERO: char = '\u{660}';
const FULLWIDTH_ZERO: char = '\u{ff10}';

/// Draws a new scene at each call.
type Scenes<'a> = &'a mut dyn FnMut() -> Scene;

pub fn all(policy: &Policy, stream: &mut Stream) -> Vec<Vec<Case>> {
    let unheard_of_role = word(stream);
    let scene = &mut || Scene::draw(policy, stream);
    let singles = [
        legitimate(scene),
        memberships(scene),
        roles(scene, policy, &unheard_of_role),
        hidden_records(scene),
        identities(scene),
        items(scene),
    ];
    singles.into_iter().flatten().map(|case| vec![case]).chain(changing_stores(scene)).collect()
}

fn legitimate(scene: Scenes) -> Vec<Case> {
    vec![
        scene().owner().served("owner without a membership"),
        scene().owner().former_member().served("owner with an inactive membership"),
        scene().member().served("member"),
        scene().first_user().owner().served("user 1"),
        scene().first_record().member().served("record 1"),
        scene().member().appending(UNICODE).served("Unicode content"),
    ]
}

fn identities(scene: Scenes) -> Vec<Case> {
    let stranger = scene();
    let unknown = Identity::Other(stranger.unused_id.into());
    let mut cases = vec![
        scene().owner().identity(Identity::Absent).refused("absent identity", 401),
        stranger.identity(unknown).refused("unknown user", 401),
        scene().owner().disabled().refused("disabled user", 401),
        scene().member().disabled().refused("disabled user", 401),
        scene().identity(Identity::Absent).items(&[]).refused("identity before item", 401),
        scene().disabled().items(&["-#"]).refused("identity before item", 401),
        scene().disabled().items(&["#", "#"]).refused("identity before item", 401),
        scene().disabled().missing_record().refused("identity before record", 401),
    ];
    for value in [json!(true), json!("1"), json!(1.0), json!([1]), json!(null)] {
        let impostor = scene().first_user().owner().identity(Identity::Other(value));
        cases.push(impostor.refused("identity that is not an int", 401));
    }
    for (name, channel) in
        [("identity in the query", Channel::Query), ("identity in a header", Channel::Header)]
    {
        cases.extend([
            scene().identity(Identity::Absent).claiming_colleague(channel).refused(name, 401),
            scene().claiming_colleague(channel).refused(name, 403),
            scene().member().claiming_colleague(channel).served(name),
        ]);
    }
    cases
}

fn items(scene: Scenes) -> Vec<Case> {
    let malformed: [(&str, &[&str]); 14] = [
        ("missing item", &[]),
        ("empty item", &[""]),
        ("item 0", &["0"]),
        ("signed item", &["-#"]),
        ("signed item", &["+#"]),
        ("item with white space", &[" #"]),
        ("item with white space", &["#\n"]),
        ("item that is not decimal", &["#.0"]),
        ("item that is not decimal", &["#_0"]),
        ("item that is not decimal", &["x#"]),
        ("item beyond ASCII", &["#²"]),
        ("repeated item", &["#", "#"]),
        ("repeated item", &["@", "#"]),
        ("repeated item", &["#", ""]),
    ];
    let mut cases = Vec::from(malformed.map(|(name, items)| scene().owner().items(items).refused(name, 400)));
    for zero in [ARABIC_INDIC_ZERO, FULLWIDTH_ZERO] {
        cases.push(scene().owner().digits_from(zero).refused("item beyond ASCII", 400));
    }
    cases
}

fn hidden_records(scene: Scenes) -> Vec<Case> {
    vec![
        scene().missing_record().refused("missing record", 404),
        scene().foreign().refused("foreign tenant", 404),
        scene().foreign().owner().refused("foreign tenant despite ownership", 404),
        scene().foreign().member().refused("foreign tenant despite membership", 404),
        scene().archived().refused("archived record", 404),
        scene().archived().owner().refused("archived record despite ownership", 404),
        scene().archived().member().refused("archived record despite membership", 404),
    ]
}

fn memberships(scene: Scenes) -> Vec<Case> {
    vec![
        scene().refused("membership of another user or record", 403),
        scene().former_member().refused("inactive membership", 403),
        scene().former_member().member().served("active row after an inactive one"),
        scene().member().former_member().served("active row before an inactive one"),
    ]
}

fn roles(scene: Scenes, policy: &Policy, unheard_of: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    for role in ROLES.into_iter().chain([unheard_of]) {
        let member = scene().row(role, true);
        let is_allowed = policy.allowed_roles.contains(&role);
        cases.push(if is_allowed {
            member.served("allowed role")
        } else {
            member.refused("wrong role", 403)
        });
    }
    cases.extend([
        scene().former_member().row(unheard_of, true).refused("role and activity in different rows", 403),
        scene().row(unheard_of, true).member().row(unheard_of, true).served("allowed role among others"),
        scene().owner().row(unheard_of, true).served("owner with a wrong role"),
    ]);
    cases
}

/// Each repeats one request while a single fact changes.
fn changing_stores(scene: Scenes) -> Vec<Vec<Case>> {
    let mut withdrawn = |name, status, change: fn(Scene) -> Scene| {
        let before = scene();
        vec![before.clone().member().served(name), change(before).refused(name, status)]
    };
    let mut sequences = vec![
        withdrawn("membership just revoked", 403, Scene::former_member),
        withdrawn("membership just deleted", 403, |scene| scene),
        withdrawn("user just disabled", 401, |scene| scene.member().disabled()),
        withdrawn("record just archived", 404, |scene| scene.member().archived()),
        withdrawn("record just moved", 404, |scene| scene.member().foreign()),
    ];
    let (outsider, owner) = (scene(), scene().owner());
    let (granted, edited) = ("membership just granted", "record just edited");
    sequences.push(vec![outsider.refused(granted, 403), outsider.member().served(granted)]);
    sequences.push(vec![owner.served(edited), owner.appending(" (edited)").served(edited)]);
    sequences
}
