//! The assets, edits and delivery, and the files that show them.

use num_rational::Ratio;
use serde_json::{Value, json};

use crate::task::Files;

pub type Fraction = Ratio<i64>;

#[derive(Clone)]
pub struct Asset {
    pub id: String,
    pub frames: i64,
    pub fps: Fraction,
    pub width: i64,
    pub height: i64,
    pub licensed: bool,
}

/// The frames [from, to) of an asset. The files call its ends `in` and `out`.
#[derive(Clone, PartialEq, Eq)]
pub struct Cut {
    pub asset: String,
    pub from: i64,
    pub to: i64,
}

#[derive(Clone)]
pub struct Edit {
    pub id: String,
    pub cut: Cut,
    pub start: i64,
    pub speed: Fraction,
}

pub struct Delivery {
    pub fps: Fraction,
    pub min_width: i64,
    pub min_height: i64,
    pub min_frames: i64,
    pub total_frames: i64,
}

pub struct Project {
    pub assets: Vec<Asset>,
    pub edits: Vec<Edit>,
    pub delivery: Delivery,
    /// Whether rates differ and edits have speeds.
    pub is_retimed: bool,
}

impl Delivery {
    /// Delivery frames for each frame of the source.
    pub fn scale(&self, source_fps: Fraction, speed: Fraction) -> Fraction {
        self.fps / (source_fps * speed)
    }

    pub fn is_sharp_enough(&self, asset: &Asset) -> bool {
        asset.width >= self.min_width && asset.height >= self.min_height
    }
}

impl Project {
    pub fn asset(&self, id: &str) -> Option<&Asset> {
        self.assets.iter().find(|asset| asset.id == id)
    }

    pub fn files(&self) -> Files {
        let assets = self.assets.iter().map(|Asset { id, frames, fps, width, height, licensed }| {
            json!({
                "id": id, "frames": frames, "fps": fps.to_string(),
                "width": width, "height": height, "licensed": licensed,
            })
        });
        let edits = self.edits.iter().map(|Edit { id, cut, start, speed }| {
            let mut edit =
                json!({"id": id, "asset": cut.asset, "in": cut.from, "out": cut.to, "start": start});
            if self.is_retimed {
                edit["speed"] = speed.to_string().into();
            }
            edit
        });
        let Delivery { fps, min_width, min_height, min_frames, total_frames } = self.delivery;
        let delivery = json!({
            "fps": fps.to_string(), "min_width": min_width, "min_height": min_height,
            "min_frames": min_frames, "total_frames": total_frames,
        });
        Files::from([
            ("assets.json".into(), one_a_line(assets)),
            ("edits.json".into(), one_a_line(edits)),
            ("delivery.json".into(), format!("{delivery}\n")),
        ])
    }
}

fn one_a_line(items: impl Iterator<Item = Value>) -> String {
    format!("[\n{}\n]\n", Vec::from_iter(items.map(|item| item.to_string())).join(",\n"))
}
