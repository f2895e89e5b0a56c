//! `--verbose`: shows what the library logs of its decisions.

use super::terminal;

struct Notes;

impl log::Log for Notes {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("postfx")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            terminal::labelled("note", 36, &record.args().to_string());
        }
    }

    fn flush(&self) {}
}

pub fn start() {
    log::set_logger(&Notes).expect("there is no other logger");
    log::set_max_level(log::LevelFilter::Info);
}
