//! Measures the filter, and rewrites the tables and plots of `docs/benchmarks.md`.
//! Arguments name the sections to measure. With none, it measures all.

mod bindings;
mod build;
mod churn;
mod command;
mod expiry;
mod growth;
mod keys;
mod layouts;
mod page;
mod paper;
mod peers;
mod plot;
mod repeats;
mod storage;
mod subjects;
mod sweeps;
mod threads;
mod timing;
mod vectors;

type Section = (&'static str, fn() -> String);

const SECTIONS: [Section; 27] = [
    ("machine", page::describe_machine),
    ("command", command::measure_commands),
    ("peers", peers::measure_peers),
    ("space", paper::plot_space),
    ("paper", paper::reproduce_results),
    ("sizes", sweeps::measure_table_sizes),
    ("widths", sweeps::measure_widths),
    ("kinds", sweeps::measure_kinds),
    ("vectors", vectors::measure_vectors),
    ("batches", sweeps::measure_batch_sizes),
    ("keys", sweeps::measure_key_lengths),
    ("layouts", layouts::measure_widths),
    ("hits", sweeps::measure_hit_rates),
    ("churn", churn::measure_churn),
    ("growth", growth::measure_memory),
    ("growing", growth::measure_speed),
    ("builds", build::measure_builds),
    ("repeats", repeats::measure_speed),
    ("counters", repeats::measure_memory),
    ("merges", repeats::measure_merges),
    ("expiry", expiry::measure_speed),
    ("sweeps", expiry::measure_sweeps),
    ("threads", threads::measure_threads),
    ("storage", storage::measure_storage),
    ("bindings", bindings::measure_languages),
    ("python", bindings::measure_python),
    ("redis", bindings::measure_redis),
];

fn main() {
    let requested: Vec<String> = std::env::args().skip(1).collect();
    if requested == [vectors::TIMES_ONLY] {
        return println!("{}", vectors::measure_times());
    }
    let names = SECTIONS.map(|(name, _)| name);
    if let Some(unknown) = requested.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("unknown section {unknown}: expected one of {}", names.join(", "));
        std::process::exit(2);
    }
    for (index, (name, measure)) in SECTIONS.into_iter().enumerate() {
        if requested.is_empty() || requested.iter().any(|requested| requested == name) {
            println!("[{}/{}] {name}", index + 1, SECTIONS.len());
            page::replace_section(name, &measure());
        }
    }
}
