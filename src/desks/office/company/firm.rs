//! What every company has, whatever the job: a name, a date, staff and mail.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday, date};

use super::books::{Books, Table, cells};
use crate::desks::office::names;
use crate::task::Stream;

pub static STAFF: Table =
    Table { name: "staff", prefix: "E", columns: &["id", "name", "department", "role", "site"] };
pub static MAIL: Table =
    Table { name: "mail", prefix: "M", columns: &["id", "sent", "from", "subject", "text"] };
const DEPARTMENTS: [&str; 6] = ["sales", "finance", "support", "purchasing", "engineering", "operations"];

const FIRST_DAY: Date = date(2026, 1, 5);
const SITES: [&str; 4] = ["Leeds", "Lyon", "Boston", "Pune"];
const ROLES: [&str; 3] = ["clerk", "analyst", "manager"];
/// The handbook's owner, one who may be their namesake, and one who writes the other mail. No job concerns them.
const BYSTANDERS: usize = 3;
const CHATTER: [(&str, &str); 6] = [
    ("Car park", "The north car park is closed for resurfacing until further notice."),
    ("Fire drill", "There will be a fire drill this month. Meet by the front gate."),
    ("Lost keys", "A set of keys was left in the kitchen. Ask at reception."),
    ("Canteen hours", "The canteen now closes at three."),
    ("New printers", "The printers on the second floor now need your badge."),
    ("Staff survey", "Please fill in the staff survey. It takes five minutes."),
];

pub struct Firm {
    pub name: String,
    /// A working day.
    pub today: Date,
    /// A family may change them and add to them, with ids from `spare_staff_ids`.
    pub staff: Vec<Employee>,
    pub spare_staff_ids: Vec<String>,
    pub mail: Vec<Mail>,
    /// The family adds its own tables.
    pub books: Books,
    pub(super) bystanders: Vec<Employee>,
}

#[derive(Clone)]
pub struct Employee {
    pub id: String,
    pub name: String,
    pub department: &'static str,
    pub role: &'static str,
    pub site: &'static str,
}

pub struct Mail {
    pub sent: Date,
    pub from: String,
    pub subject: String,
    pub text: String,
}

impl Firm {
    /// With `staff` employees, at most 37, and as many spare ids.
    pub fn draw(stream: &mut Stream, staff: usize) -> Self {
        let mut today = FIRST_DAY + stream.range(0..=3000).days();
        while matches!(today.weekday(), Weekday::Saturday | Weekday::Sunday) {
            today += 2.days();
        }
        let mut ids = STAFF.draw_ids(stream, 2 * staff + BYSTANDERS);
        let mut people = Vec::new();
        for (name, id) in names::people(stream, staff + BYSTANDERS).into_iter().zip(ids.split_off(staff)) {
            let (department, role, site) =
                (stream.pick(&DEPARTMENTS), stream.pick(&ROLES), stream.pick(&SITES));
            people.push(Employee { id, name, department, role, site });
        }
        let mut bystanders = people.split_off(staff);
        for bystander in &mut bystanders {
            bystander.department = "legal";
        }
        let mut mail = Vec::new();
        for (subject, text) in stream.sample(&CHATTER, 2) {
            let (sent, from) = (today - stream.range(1..=60).days(), bystanders[2].name.clone());
            mail.push(Mail { sent, from, subject: subject.into(), text: text.into() });
        }
        let name = names::firms(stream, 1).concat();
        Self { name, today, staff: people, spare_staff_ids: ids, mail, books: Books::default(), bystanders }
    }

    /// The family's tables, the staff and the mail.
    pub(super) fn into_books(mut self, stream: &mut Stream) -> Books {
        let row =
            |person: &Employee| cells![person.id, person.name, person.department, person.role, person.site];
        self.books.add(&STAFF, self.staff.iter().chain(&self.bystanders).map(row));
        let ids = MAIL.draw_ids(stream, self.mail.len());
        let row = |(id, mail): (&String, &Mail)| cells![id, mail.sent, mail.from, mail.subject, mail.text];
        self.books.add(&MAIL, ids.iter().zip(&self.mail).map(row));
        self.books
    }
}
