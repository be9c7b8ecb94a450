//! The Markdown that the sections produce, and its insertion into the page.

use std::fmt::Display;
use std::fs;
use std::process::Command;

pub const DOCS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

/// Replaces the text between a section's two markers.
pub fn replace_section(section: &str, markdown: &str) {
    let path = format!("{DOCS_DIRECTORY}/benchmarks.md");
    let page = fs::read_to_string(&path).unwrap();
    let (start, end) = (format!("<!-- {section} -->\n"), format!("<!-- /{section} -->"));
    let (before, rest) = page.split_once(&start).expect("the section's first marker");
    let (_, after) = rest.split_once(&end).expect("the section's second marker");
    fs::write(path, format!("{before}{start}{}\n{end}{after}", markdown.trim_end())).unwrap();
}

/// A table that also prints its rows as they are added, to show progress.
pub struct Table(String);

impl Table {
    /// Cells are separated by ` | `.
    pub fn new(heading: &str) -> Self {
        let mut table = Self(String::new());
        table.add_row(heading);
        table.0 += &format!("|---|{}\n", "--:|".repeat(heading.matches('|').count()));
        table
    }

    pub fn add_row(&mut self, cells: impl Display) {
        println!("  {cells}");
        self.0 += &format!("| {cells} |\n");
    }

    pub fn finish(self) -> String {
        self.0 + "\n"
    }
}

/// Formats `numbers` as cells. A non-finite number, which was not measured, becomes a dash.
pub fn format_cells(numbers: &[f64]) -> String {
    let format_cell =
        |number: &f64| if number.is_finite() { format!("{number:.1}") } else { "-".into() };
    numbers.iter().map(format_cell).collect::<Vec<_>>().join(" | ")
}

pub fn format_count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{} k", count / 1000),
        _ => format!("{} M", (count / 100_000) as f64 / 10.0),
    }
}

pub fn describe_machine() -> String {
    let run_command = |program: &str, argument: &str| {
        let output = Command::new(program).arg(argument).env("LC_ALL", "C").output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let cpu = run_command("lscpu", "--bytes");
    let get_field =
        |name: &str| cpu.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("?").trim();
    let get_kib = |name: &str| {
        get_field(name).split(' ').next().and_then(|n| n.parse::<u64>().ok()).unwrap_or(0) >> 10
    };
    let vectors =
        ["avx512dq", "avx2", "asimd"].into_iter().find(|flag| get_field("Flags:").contains(flag));
    format!(
        "{} (family {}), {} CPUs, {} KiB of L2 and {} KiB of L3 cache in all, vector unit {}; {}.",
        get_field("Model name:"),
        get_field("CPU family:"),
        get_field("CPU(s):"),
        get_kib("L2 cache:"),
        get_kib("L3 cache:"),
        vectors.unwrap_or("baseline"),
        run_command("rustc", "--version").split(" (").next().unwrap(),
    )
}
