//! `plot`.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use avrolet::wire::read;
use chrono::{DateTime, NaiveDate, NaiveDateTime};

use super::{LogArgs, Usage, example};
use crate::flat::Columns;
use crate::limits::Limits;
use crate::logs::Merged;
use crate::output::Output;
use crate::plot::{Plot, Scale, Trace};
use crate::report::{self, some_of};
use crate::tree::{Node, Tree};

const MAX_PANELS: usize = 32;
/// A time that is a float is counted in millionths.
const FINE: f64 = 1e6;

/// Draws fields against time, as SVG or PNG
///
/// Every spike is kept, however many records there are. Where data is missing, the line breaks and
/// the ground is shaded.
#[derive(clap::Args)]
#[command(after_help = example(&[
    "plot LOGS --fields ax,ay,temp --out imu.png",
    "plot LOGS --fields fix.alt --from 2027-01-02T14:00:00 --out climb.svg",
]))]
pub struct Args {
    #[command(flatten)]
    logs: LogArgs,
    /// The fields to draw, such as `temp,fix.alt` [default: all numbers]
    #[arg(long, short, value_delimiter = ',')]
    fields: Vec<String>,
    /// The field along the bottom [default: the first timestamp, or else the record's number]
    #[arg(long, value_name = "FIELD")]
    time: Option<String>,
    /// Leave out what is earlier: a time in ISO 8601, or a number
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    from: Option<String>,
    /// Leave out what is later
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    to: Option<String>,
    /// The picture, ending in .svg or .png; `-` gives SVG
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// In pixels
    #[arg(long, default_value_t = 1200, value_parser = clap::value_parser!(u32).range(300..=8000))]
    width: u32,
    /// Of each field's panel, in pixels
    #[arg(long, default_value_t = 180, value_parser = clap::value_parser!(u32).range(60..=1000))]
    height: u32,
}

impl Args {
    pub fn run(self, limits: Limits) -> Result<()> {
        let draw = match self.out.extension().map(|it| it.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => Plot::png,
            Some(extension) if extension == "svg" => Plot::svg,
            _ if crate::input::is_dash(&self.out) => Plot::svg,
            _ => bail!(Usage("--out must end in .svg or .png".into())),
        };
        let files = self.logs.files()?;
        let mut out = Output::create(&self.out, &files)?;
        report::show_progress(&files);
        let logs = Merged::open(files, None, limits)?;
        let tree = Tree::new(logs.schema.schema());
        let columns = Columns::new(&tree, true)?;
        let time = self.time_column(&columns)?;
        let scale = scale(&tree, &columns, time);
        let bound =
            |text: &Option<String>| text.as_deref().map(|it| parse_time(it, scale)).transpose();
        let window = bound(&self.from)?.unwrap_or(i64::MIN)..=bound(&self.to)?.unwrap_or(i64::MAX);
        let chosen = self.chosen(&columns, time)?;
        let panel_of: Vec<_> =
            (0..columns.list.len()).map(|at| chosen.iter().position(|&it| it == at)).collect();
        let mut traces: Vec<_> =
            chosen.iter().map(|&it| (columns.list[it].name.clone(), Trace::default())).collect();

        let (mut number, mut values) = (0, Vec::new());
        let faults = logs.read(|count, mut datums| {
            for _ in 0..count {
                let mut at = time.is_none().then_some(number);
                number += 1;
                let row = columns.row(&mut datums, &mut |column, node, input| {
                    if Some(column) == time {
                        let input = &mut { *input };
                        at = match scale {
                            Scale::Number(FINE) => Some(columns.number(node, input)? * FINE)
                                .filter(|it| it.is_finite())
                                .map(|it| it.round() as i64),
                            _ => Some(read::long(input)?),
                        };
                    }
                    match panel_of[column] {
                        Some(panel) => {
                            columns.number(node, input).map(|it| values.push((panel, it)))
                        }
                        None => tree.skip(node, input),
                    }
                });
                row.map_err(anyhow::Error::msg)?;
                if let Some(at) = at.filter(|at| window.contains(at)) {
                    values.iter().for_each(|&(panel, value)| traces[panel].1.add(at, value));
                }
                values.clear();
            }
            Ok(ControlFlow::Continue(()))
        })?;

        let time = time.map_or("record", |column| &columns.list[column].name);
        let plot = match Plot::new(traces, (time, scale), (self.width, self.height)) {
            Ok(plot) => plot,
            Err(nothing) => return faults.into_result().and(Err(nothing)),
        };
        out.write_all(&draw(&plot)?)?;
        out.commit_after(faults.into_result())
    }

    fn time_column(&self, columns: &Columns<'_>) -> Result<Option<usize>> {
        let Some(name) = &self.time else { return Ok(columns.time().map(|(column, _)| column)) };
        let column = find(columns, name)?;
        ensure!(!columns.list[column].repeats, "{name} lies in an array, so it cannot be the time");
        Ok(Some(column))
    }

    fn chosen(&self, columns: &Columns<'_>, time: Option<usize>) -> Result<Vec<usize>> {
        let mut chosen = Vec::new();
        for name in &self.fields {
            let column = find(columns, name.trim())?;
            chosen.extend(Some(column).filter(|it| !chosen.contains(it)));
        }
        if chosen.is_empty() {
            chosen.extend(numeric(columns).filter(|&column| Some(column) != time));
        }
        ensure!(chosen.len() <= MAX_PANELS, "choose at most {MAX_PANELS} fields with --fields");
        Ok(chosen)
    }
}

fn numeric(columns: &Columns<'_>) -> impl Iterator<Item = usize> {
    (0..columns.list.len()).filter(|&column| columns.is_numeric(column))
}

fn find(columns: &Columns<'_>, name: &str) -> Result<usize> {
    numeric(columns).find(|&column| columns.list[column].name == name).with_context(|| {
        let known = some_of(numeric(columns).map(|column| columns.list[column].name.as_str()));
        format!("the schema has no number \"{name}\"; it has {known}")
    })
}

fn scale(tree: &Tree, columns: &Columns<'_>, time: Option<usize>) -> Scale {
    let Some(time) = time else { return Scale::Number(1.0) };
    let whole = |&node: &usize| matches!(tree[node], Node::Int(_) | Node::Long(_));
    let factor = if columns.list[time].nodes.iter().all(whole) { 1.0 } else { FINE };
    columns.clock(time).map_or(Scale::Number(factor), Scale::Time)
}

fn parse_time(text: &str, scale: Scale) -> Result<i64> {
    let at = match scale {
        Scale::Number(factor) => text.parse().ok().map(|it: f64| (it * factor).round() as i64),
        Scale::Time(clock) => {
            let time = text.trim_end_matches('Z').replace(' ', "T");
            let zoned = DateTime::parse_from_rfc3339(text).map(|time| time.naive_utc());
            let time = zoned
                .or_else(|_| time.parse::<NaiveDateTime>())
                .or_else(|_| NaiveDateTime::parse_from_str(&time, "%FT%R"))
                .or_else(|_| time.parse::<NaiveDate>().map(Into::into));
            time.ok().and_then(|time| clock.ticks(time)).or(text.parse().ok())
        }
    };
    let form = if matches!(scale, Scale::Time(_)) {
        "a time like 2027-01-02T14:30:00"
    } else {
        "a number"
    };
    Ok(at.ok_or_else(|| Usage(format!("\"{text}\" is not {form}")))?)
}
