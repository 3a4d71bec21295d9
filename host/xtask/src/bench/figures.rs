//! Measured numbers, and their form as text.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, bail};

#[derive(Clone)]
pub struct Figure {
    pub build: String,
    pub name: String,
    pub workload: String,
    pub value: u64,
}

/// In the order in which they were measured.
#[derive(Default)]
pub struct Figures(pub Vec<Figure>);

impl Figures {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let mut figures = Self::default();
        text.lines()
            .filter(|line| !line.starts_with('#'))
            .try_for_each(|line| figures.add(line))?;
        Ok(figures)
    }

    /// Adds `BUILD FIGURE WORKLOAD VALUE`, in place of an older value.
    pub fn add(&mut self, line: &str) -> Result<()> {
        let [build, name, workload, value] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("this is not a figure: {line}");
        };
        let value = value.parse().with_context(|| format!("in {line}"))?;
        match self.0.iter_mut().find(|it| it.is(build, name) && it.workload == workload) {
            Some(figure) => figure.value = value,
            None => {
                let [build, name, workload] = [build, name, workload].map(String::from);
                self.0.push(Figure { build, name, workload, value });
            }
        }
        Ok(())
    }

    pub fn row(&self, build: &str, name: &str) -> Vec<&Figure> {
        self.0.iter().filter(|figure| figure.is(build, name)).collect()
    }

    pub fn get(&self, build: &str, name: &str, workload: &str) -> Option<u64> {
        self.row(build, name).into_iter().find(|it| it.workload == workload).map(|it| it.value)
    }
}

impl Figure {
    fn is(&self, build: &str, name: &str) -> bool {
        self.build == build && self.name == name
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {}", self.build, self.name, self.workload, self.value)
    }
}
