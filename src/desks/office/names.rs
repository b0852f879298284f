//! The names of an office's people, firms and goods. All are made up from common parts.

use crate::task::Stream;

const GIVEN_NAMES: [&str; 40] = [
    "Ada", "Amir", "Anna", "Ben", "Carla", "Chen", "Clara", "Dan", "Dev", "Elena", "Emma", "Erik", "Farah",
    "Finn", "Grace", "Hana", "Hugo", "Ian", "Ines", "Ivan", "Jade", "Jon", "Kai", "Lara", "Leo", "Luis",
    "Maya", "Mei", "Nina", "Noah", "Omar", "Paul", "Priya", "Rosa", "Ruth", "Sam", "Sara", "Tom", "Vera",
    "Yuki",
];
const SURNAMES: [&str; 40] = [
    "Adams", "Baker", "Berg", "Brown", "Clark", "Costa", "Cruz", "Diaz", "Evans", "Ford", "Gray", "Green",
    "Hall", "Hart", "Hill", "Ito", "Jones", "Khan", "Kim", "King", "Lane", "Lee", "Lopez", "Meyer", "Mills",
    "Moore", "Novak", "Park", "Patel", "Price", "Reed", "Rossi", "Roy", "Shah", "Silva", "Singh", "Stone",
    "Ward", "West", "Young",
];
const FIRM_STEMS: [&str; 32] = [
    "Alder", "Arden", "Beacon", "Birch", "Bridge", "Castle", "Cedar", "Crest", "Delta", "Elm", "Falcon",
    "Fern", "Forge", "Granite", "Harbor", "Heath", "Iron", "Juniper", "Lake", "Maple", "Meadow", "North",
    "Oak", "Orchard", "Pine", "Quarry", "Ridge", "River", "Slate", "Summit", "Vale", "Willow",
];
const TRADES: [&str; 12] = [
    "Supply",
    "Trading",
    "Foods",
    "Freight",
    "Tools",
    "Print",
    "Metals",
    "Systems",
    "Textiles",
    "Motors",
    "Glass",
    "Packaging",
];
const GOODS: [&str; 24] = [
    "kettle", "lamp", "drill", "router", "monitor", "blender", "heater", "scanner", "chair", "desk", "fan",
    "pump", "printer", "speaker", "camera", "toaster", "ladder", "cabinet", "shelf", "charger", "keyboard",
    "scale", "cooler", "trolley",
];

/// `count` full names, at most 40. No two share a given name or a surname.
pub fn people(stream: &mut Stream, count: usize) -> Vec<String> {
    let pairs = stream.sample(&GIVEN_NAMES, count).into_iter().zip(stream.sample(&SURNAMES, count));
    pairs.map(|(given, surname)| format!("{given} {surname}")).collect()
}

/// Another person, whom a hasty reader takes for `person`: `Anna Berg` gives such as `Anna K. Berg`.
pub fn namesake(stream: &mut Stream, person: &str) -> String {
    person.replacen(' ', &format!(" {}. ", stream.range('A'..='W')), 1)
}

/// `count` firms, at most 32. No two start alike.
pub fn firms(stream: &mut Stream, count: usize) -> Vec<String> {
    let stems = stream.sample(&FIRM_STEMS, count);
    stems.into_iter().map(|stem| format!("{stem} {}", stream.pick(&TRADES))).collect()
}

/// Another firm, which a hasty reader takes for `firm`.
pub fn sister_firm(stream: &mut Stream, firm: &str) -> String {
    format!("{firm} {}", stream.pick(&["East", "West", "Group", "Retail", "Services"]))
}

/// `count` different goods, at most 24.
pub fn goods(stream: &mut Stream, count: usize) -> Vec<&'static str> {
    stream.sample(&GOODS, count)
}
