//! The Markdown that the sections produce, and its place in the page.

use std::fmt::Display;
use std::fs;
use std::process::Command;

pub const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

/// Replaces what stands between a section's two markers.
pub fn replace(section: &str, markdown: &str) {
    let path = format!("{DOCS}/benchmarks.md");
    let page = fs::read_to_string(&path).unwrap();
    let (start, end) = (format!("<!-- {section} -->\n"), format!("<!-- /{section} -->"));
    let (before, rest) = page.split_once(&start).expect("the section's first marker");
    let (_, after) = rest.split_once(&end).expect("the section's second marker");
    fs::write(path, format!("{before}{start}{}\n{end}{after}", markdown.trim_end())).unwrap();
}

/// A table that also prints its rows as they come, to show progress.
pub struct Table(String);

impl Table {
    /// Cells are separated by ` | `.
    pub fn new(heading: &str) -> Self {
        let mut table = Self(String::new());
        table.row(heading);
        table.0 += &format!("|---|{}\n", "--:|".repeat(heading.matches('|').count()));
        table
    }

    pub fn row(&mut self, cells: impl Display) {
        println!("  {cells}");
        self.0 += &format!("| {cells} |\n");
    }

    pub fn finish(self) -> String {
        self.0 + "\n"
    }
}

/// Numbers as cells. One that was not measured is a dash.
pub fn cells(numbers: &[f64]) -> String {
    let cell = |number: &f64| if number.is_finite() { format!("{number:.1}") } else { "-".into() };
    numbers.iter().map(cell).collect::<Vec<_>>().join(" | ")
}

pub fn amount(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{} k", count / 1000),
        _ => format!("{} M", (count / 100_000) as f64 / 10.0),
    }
}

pub fn machine() -> String {
    let output = |program: &str, argument: &str| {
        let output = Command::new(program).arg(argument).env("LC_ALL", "C").output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let cpu = output("lscpu", "--bytes");
    let field =
        |name: &str| cpu.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("?").trim();
    let kib = |name: &str| {
        field(name).split(' ').next().and_then(|n| n.parse::<u64>().ok()).unwrap_or(0) >> 10
    };
    let vectors =
        ["avx512dq", "avx2", "asimd"].into_iter().find(|flag| field("Flags:").contains(flag));
    format!(
        "{} (family {}), {} CPUs, {} KiB of L2 and {} KiB of L3 cache in all, vector unit {}; {}.",
        field("Model name:"),
        field("CPU family:"),
        field("CPU(s):"),
        kib("L2 cache:"),
        kib("L3 cache:"),
        vectors.unwrap_or("baseline"),
        output("rustc", "--version").split(" (").next().unwrap(),
    )
}
