//! A figure's target: reading it, and printing the figure beside it.

use anyhow::{Result, bail, ensure};

use super::cases::BUILDS;
use super::figures::{Figure, Figures};

/// The workloads that code was tuned to. The others are reported apart.
pub const TUNED: [&str; 4] = ["imu", "env", "track", "wave"];

pub struct Target {
    pub builds: Vec<String>,
    pub figure: String,
    rule: Rule,
}

enum Rule {
    Speed { peers: Vec<String>, mean: f64, each: f64 },
    Limit(u64),
    Show,
}

impl Target {
    /// `None` for a line of prose.
    pub fn parse(case: &str, line: &str) -> Result<Option<Self>> {
        let list = |text: &str| text.split(',').map(String::from).collect::<Vec<_>>();
        let flash = format!("{case}.flash");
        let words: Vec<_> = line.split_whitespace().collect();
        let [verb @ ("speed" | "limit" | "flash" | "show"), builds, ref rest @ ..] = words[..]
        else {
            return Ok(None);
        };
        let (figure, rule) = match (verb, rest) {
            ("speed", &[figure, "beats", peers, "mean", mean, ref each @ ..]) => {
                let each = match each {
                    [] => 0.0,
                    ["each", each] => each.parse()?,
                    _ => bail!("expected `each NUMBER` at the end of: {line}"),
                };
                (figure, Rule::Speed { peers: list(peers), mean: mean.parse()?, each })
            }
            ("limit", &[figure, most]) => (figure, Rule::Limit(most.parse()?)),
            ("flash", &[most]) => (flash.as_str(), Rule::Limit(most.parse()?)),
            ("flash", []) => (flash.as_str(), Rule::Show),
            ("show", &[figure]) => (figure, Rule::Show),
            _ => bail!("this is not a target: {line}"),
        };
        let builds = list(builds);
        ensure!(builds.iter().all(|it| BUILDS.contains(&it.as_str())), "unknown build in: {line}");
        Ok(Some(Self { builds, figure: figure.into(), rule }))
    }

    /// Prints the figure beside its target, and counts the misses.
    pub fn judge(&self, build: &str, figures: &Figures) -> Result<usize> {
        let row = figures.row(build, &self.figure);
        ensure!(!row.is_empty(), "no case printed {} for {build}", self.figure);
        let (tuned, others): (Vec<_>, Vec<_>) =
            row.into_iter().partition(|figure| TUNED.contains(&figure.workload.as_str()));
        let mut missed = 0;
        for group in [tuned, others].iter().filter(|group| !group.is_empty()) {
            println!();
            print_row(build, group.iter().map(|figure| &figure.workload));
            print_row(&self.figure, group.iter().map(|figure| figure.value));
            if let Some((met, verdict)) = self.compare(build, group, figures)? {
                println!("{} {verdict}", if met { "ok:" } else { "MISSED:" });
                missed += usize::from(!met);
            }
        }
        Ok(missed)
    }

    fn compare(
        &self,
        build: &str,
        ours: &[&Figure],
        figures: &Figures,
    ) -> Result<Option<(bool, String)>> {
        let (peers, mean, each) = match &self.rule {
            Rule::Show => return Ok(None),
            Rule::Limit(limit) => {
                let most = ours.iter().map(|figure| figure.value).max().unwrap_or(0);
                return Ok(Some((most <= *limit, format!("{most} (target: at most {limit})"))));
            }
            Rule::Speed { peers, mean, each } => (peers, mean, each),
        };
        let theirs = |peer: &str, ours: &Figure| figures.get(build, peer, &ours.workload);
        let ratio = |ours: &&Figure| {
            let best = peers.iter().filter_map(|peer| theirs(peer, ours)).min()?;
            Some(best as f64 / ours.value as f64)
        };
        let Some(ratios) = ours.iter().map(ratio).collect::<Option<Vec<_>>>() else {
            // nanopb has figures for the tuned workloads only.
            ensure!(!TUNED.contains(&ours[0].workload.as_str()), "{build} has no {peers:?}");
            return Ok(None);
        };
        for peer in peers {
            let cell = |ours| theirs(peer, ours).map_or("-".into(), |value| value.to_string());
            print_row(peer, ours.iter().copied().map(cell));
        }
        print_row("ratio", ratios.iter().map(|ratio| format!("{ratio:.2}")));
        let found = geometric_mean(&ratios);
        let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let verdict = format!("mean {found:.2} (target {mean}), least {least:.2} (target {each})");
        Ok(Some((found >= *mean && least >= *each, verdict)))
    }
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    values.iter().product::<f64>().powf(1.0 / values.len() as f64)
}

fn print_row(title: &str, cells: impl Iterator<Item = impl std::fmt::Display>) {
    println!("{title:<26}{}", cells.map(|cell| format!(" {cell:>8}")).collect::<String>());
}
