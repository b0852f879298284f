//! The energy manager's brief: its background, the method, and the drawn rules.

use super::rules::Policy;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::desks::office::names;
use crate::task::Files;

/// None of these bears on a figure, whichever rules are drawn.
const BACKGROUND: [&str; 8] = [
    "The report began as a check on the utility's bill, after a quarter in which nobody could say which hall \
     had caused the rise. Finance now charges each cost centre from it, so two people who work from the same \
     export must come to the same figures, to the last digit.",
    "The gateway in the switch room polls the meters over the site's own network and keeps ninety days of \
     data. Its vendor's dashboard draws a daily chart, but smooths it by a method that we have never been \
     shown. Do not expect this report to agree with that chart.",
    "Supervisors sometimes ask for a figure to be adjusted because a line ran for another department. That \
     is a matter for finance, who settle it after the report is issued. The report says what the meters \
     recorded, however surprising, and carries no remarks.",
    "The meters were bought in several lots, and purchasing took whichever model was in stock. Some type \
     plates differ by a single letter, and the electricians' old wall chart confuses them. The maker's data \
     sheet is the only source for a model's figures.",
    "Until last year the report was kept in a spreadsheet that each holder of the post had altered a little. \
     The auditors could not reproduce it, and asked for the method to be written down. Habits from that \
     spreadsheet have no standing unless they appear here.",
    "Gas, water and compressed air are reported monthly by the facilities team, under a procedure of their \
     own. The roof's solar panels feed the grid through the utility's meter and pass through none of ours, \
     so nothing is netted off for them.",
    "Nobody needs to enter the switch room to prepare the report. If a meter seems to be failing, finish the \
     report by the method as it stands, and then raise a work order, so that an authorised electrician can \
     look at it during the next planned stop.",
    "The utility has proposed a third, shoulder rate and a charge on the month's highest demand. Talks are \
     still going on, and neither is part of our contract. Prices are no concern of this report in any case: \
     finance applies them to the energy that it shows.",
];

/// In the order of reading.
const METHOD: [&str; 3] = [
    "${readings} is the gateway's export. Each row is a reading: the running count of one meter's register, \
     as `${register}`, stamped with its time as `${stamp}`. Unless a rule says otherwise, a stamp is in site \
     time, whatever clock the meter keeps. ${meters} gives each meter's model, and ${data_sheet} each \
     model's figures. A note there overrides its tables, for the model that bears the note's number.",
    "Take each meter by itself. An interval runs from one of its readings to the next in time, among those \
     that the rules keep. Its counts are the later register less the earlier, and its energy in Wh is its \
     counts times the energy of one count. An interval belongs wholly to the site time at which it starts, \
     however long it is.",
    "Apply the rules below in their order to the whole export, each to what those before it left, and work \
     in whole Wh. A meter's peak and off-peak totals are the energy of its peak and off-peak intervals that \
     start on the dates asked about, in site time.",
];

/// Sets `${handbook}` to the brief's file name. The method is spread through the background, which grows with the
/// level.
pub fn write(rulebook: &Rulebook<Policy>, draw: &mut Draw, terms: &mut Terms, files: &mut Files) {
    let background = draw.stream.sample(&BACKGROUND, 3 + usize::from(draw.level) / 3);
    let author = names::people(&mut draw.stream, 1).remove(0);
    let title = format!("Weekly electricity report: how it is prepared\nFrom {author}, energy manager");
    let mut paragraphs = vec![title.as_str()];
    for (place, method) in METHOD.into_iter().enumerate() {
        paragraphs.extend(background.iter().skip(place).step_by(METHOD.len()));
        paragraphs.push(method);
    }
    let handbook = Handbook {
        names: &["energy_brief.txt", "metering_procedure.txt", "reporting_brief.txt"],
        opening: &paragraphs.join("\n\n"),
        site_kind: "plant",
        sites: &["Gdansk", "Izmir", "Kaunas", "Plovdiv", "Tampere", "Tartu"],
    };
    handbook.write(rulebook, draw, terms, files);
}
