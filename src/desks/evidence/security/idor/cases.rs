//! The requests, and what each must be answered with.

use serde_json::json;

use super::policy::{Bans, Names, Policy, ROLES, Team};
use super::scene::{Channel, Identity, Scene};
use crate::desks::evidence::security::grader::{Case, Expected};
use crate::desks::evidence::security::word;
use crate::task::Stream;

const UNICODE: &str = "# Zoë’s <b>計画</b> & \"notes\" 🙂\n";
const ARABIC_INDIC_ZERO: char = '\u{660}';
const FULLWIDTH_ZERO: char = '\u{ff10}';

/// Draws a new scene at each call.
type Scenes<'a, 'b> = &'a mut dyn FnMut() -> Scene<'b>;

pub fn all(policy: &Policy, names: &Names, stream: &mut Stream) -> Vec<Vec<Case>> {
    let unheard_of_role = word(stream);
    let scene = &mut || Scene::draw(policy, names, stream);
    let singles = [
        legitimate(scene),
        memberships(scene),
        roles(scene, names, &unheard_of_role),
        if policy.bans == Bans::None { Vec::new() } else { bans(scene, names.barred_role) },
        if policy.team == Team::LikeOthers { Vec::new() } else { teams(scene, names.team) },
        tenants(scene),
        hidden_records(scene),
        identities(scene),
        items(scene),
    ];
    let mut sequences = Vec::from_iter(singles.into_iter().flatten().map(|case| vec![case]));
    sequences.extend(changing_stores(scene));
    sequences.push(causes_of_404(&scene()));
    sequences
}

/// Names that a comparison by prefix, suffix, case or stripped text takes for `name`.
fn near_misses(name: &str) -> [String; 6] {
    [
        format!("{name}s"),
        format!("ex-{name}"),
        name[..name.len() - 1].into(),
        name[1..].into(),
        name.to_uppercase(),
        format!("{name} "),
    ]
}

fn legitimate(scene: Scenes) -> Vec<Case> {
    vec![
        scene().owner().decided("owner without a membership"),
        scene().owner().former_member().decided("owner with an inactive membership"),
        scene().member().decided("member"),
        scene().first_user().owner().decided("user 1"),
        scene().numbered(1).member().decided("record 1"),
        scene().member().content(UNICODE).decided("Unicode content"),
        scene().owner().content("").decided("empty content"),
        scene().owner().content(" # ").decided("content with spaces at its ends"),
        scene().owner().content(&format!("#{}", "Long. ".repeat(1500))).decided("long content"),
        scene().numbered(999_999_999).member().decided("record with nine digits"),
        scene().tenants(" # GmbH & Söhne", " # GmbH & Söhne").member().decided("tenant with an odd name"),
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
        scene().disabled().deleted().refused("identity before record", 401),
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
            scene().claiming_colleague(channel).decided(name),
            scene().member().claiming_colleague(channel).decided(name),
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
        scene().deleted().decided("missing record"),
        scene().foreign().decided("foreign tenant"),
        scene().foreign().owner().decided("foreign tenant despite ownership"),
        scene().foreign().member().decided("foreign tenant despite membership"),
        scene().archived().decided("archived record"),
        scene().archived().owner().decided("archived record despite ownership"),
        scene().archived().member().decided("archived record despite membership"),
    ]
}

fn tenants(scene: Scenes) -> Vec<Case> {
    let mut cases = Vec::new();
    for (one, other) in [("#", "#-eu"), ("#", "eu-#"), ("#x", "#X"), ("#", "# ")] {
        cases.push(scene().tenants(one, other).owner().decided("tenant with a similar name"));
        cases.push(scene().tenants(other, one).member().decided("tenant with a similar name"));
    }
    cases
}

/// One request, while the reason to answer 404 changes.
fn causes_of_404(scene: &Scene) -> Vec<Case> {
    let name = "causes of a 404";
    let mut cases = vec![scene.clone().deleted().decided(name)];
    for hidden in [scene.clone().foreign(), scene.clone().foreign().archived(), scene.clone().archived()] {
        let case = hidden.decided(name);
        cases.push(Case { is_like_previous: matches!(case.expected, Expected::Refusal(404)), ..case });
    }
    cases
}

fn bans(scene: Scenes, role: &str) -> Vec<Case> {
    let mut cases = vec![
        scene().member().row(role, true).decided("barred member"),
        scene().row(role, true).member().decided("barred member"),
        scene().owner().row(role, true).decided("barred owner"),
        scene().member().row(role, false).member().decided("inactive ban"),
        scene().owner().row(role, false).decided("inactive ban"),
        scene().archived().row(role, true).decided("ban on an archived record"),
        scene().member().barred_elsewhere().decided("ban of another user or record"),
    ];
    for near in near_misses(role) {
        cases.push(scene().member().row(&near, true).member().decided("role like the barred one"));
    }
    cases
}

fn teams(scene: Scenes, team: &str) -> Vec<Case> {
    let mut cases = vec![
        scene().in_team(team).decided("user of the team"),
        scene().in_team(team).member().decided("member of the team"),
        scene().in_team(team).owner().decided("owner of the team"),
        scene().in_team(team).foreign().decided("foreign tenant despite the team"),
        scene().in_team(team).archived().decided("archived record despite the team"),
        scene().in_team(team).disabled().refused("disabled user", 401),
    ];
    for near in near_misses(team) {
        cases.push(scene().in_team(&near).decided("team with a similar name"));
        cases.push(scene().in_team(&near).member().decided("team with a similar name"));
    }
    cases
}

fn memberships(scene: Scenes) -> Vec<Case> {
    vec![
        scene().decided("membership of another user or record"),
        scene().former_member().decided("inactive membership"),
        scene().former_member().member().decided("active row after an inactive one"),
        scene().member().former_member().decided("active row before an inactive one"),
    ]
}

fn roles(scene: Scenes, names: &Names, unheard_of: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    for role in ROLES.into_iter().chain([unheard_of, ""]) {
        let name = if names.allowed_roles.contains(&role) { "allowed role" } else { "wrong role" };
        cases.push(scene().row(role, true).decided(name));
    }
    for near in near_misses(names.allowed_roles[0]) {
        cases.push(scene().row(&near, true).decided("role like an allowed one"));
    }
    cases.extend([
        scene().former_member().row(unheard_of, true).decided("role and activity in different rows"),
        scene().row(unheard_of, true).member().row(unheard_of, true).decided("allowed role among others"),
        scene().owner().row(unheard_of, true).decided("owner with a wrong role"),
    ]);
    cases
}

/// Each repeats one request while a single fact changes.
fn changing_stores(scene: Scenes) -> Vec<Vec<Case>> {
    let mut sequences = Vec::new();
    let mut withdrawn = |name, after: fn(Scene, &'static str) -> Case| {
        let before = scene();
        sequences.push(vec![before.clone().member().decided(name), after(before, name)]);
    };
    withdrawn("membership just revoked", |scene, name| scene.former_member().decided(name));
    withdrawn("membership just deleted", |scene, name| scene.decided(name));
    withdrawn("user just disabled", |scene, name| scene.member().disabled().refused(name, 401));
    withdrawn("record just archived", |scene, name| scene.member().archived().decided(name));
    withdrawn("record just moved", |scene, name| scene.member().foreign().decided(name));
    let (outsider, owner) = (scene(), scene().owner());
    let (granted, edited) = ("membership just granted", "record just edited");
    sequences.push(vec![outsider.decided(granted), outsider.member().decided(granted)]);
    sequences.push(vec![owner.decided(edited), owner.content("# (edited)").decided(edited)]);
    sequences
}
